"""A plan as a POSIX shell script that can be run twice."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from volready.agent.repair.plan import RepairPlan
from volready.checks.host import spawn
from volready.checks.host.node import Host
from volready.checks.model import Finding
from volready.checks.text import printable, shorten

MAX_COMMENT = 1000  # room for any fix: one that is cut short could lose its warning


class Unattended(NamedTuple):
    """A package manager, told to ask nothing, remove nothing, and keep changed configuration files."""

    prepare: tuple[str, ...]
    install: str
    reinstall: str
    dry_run: str  # says what an install would do
    upgrades: str  # matches that output if something would be upgraded
    has: str = ""  # succeeds for an installed package; the plan has read dpkg's list already


_APT = "apt-get install -y --no-install-recommends --no-remove -o Dpkg::Options::=--force-confold"
MANAGERS = {
    "apt-get": Unattended(
        prepare=("export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1", "apt-get update -q || true"),
        install=f"{_APT} --no-upgrade",
        reinstall=f"{_APT} --reinstall",
        dry_run="apt-get install -s --no-install-recommends --no-upgrade",
        upgrades=r"^Inst [^ ]+ \[",
    ),
    **{
        name: Unattended(
            prepare=(),
            install=f"{name} install -y",
            reinstall=f"{name} reinstall -y",
            dry_run=f"{name} install --assumeno",
            upgrades="^Up(grad|dat)ing( for dependencies)?:",
            has="rpm -q",
        )
        for name in ("dnf", "yum", "tdnf")
    },
    "zypper": Unattended(
        prepare=(),
        install="zypper -n install --no-recommends",
        reinstall="zypper -n install --force",
        dry_run="zypper -n install --dry-run",
        upgrades="be upgraded",
        has="rpm -q",
    ),
    "apk": Unattended(
        prepare=("apk update || true",),
        install="apk add",
        reinstall="apk fix",
        dry_run="apk add --simulate",
        upgrades="Upgrading ",
        has="apk info -e",
    ),
    "pacman": Unattended(
        prepare=(),
        install="pacman -S --noconfirm --needed",
        reinstall="pacman -S --noconfirm",
        dry_run="pacman -S --print-format %n",
        upgrades=".",
        has="pacman -Q",
    ),
}


def is_running_node(host: Host) -> bool:
    """False for an image, even one with the builder's /proc in it: its modules must not enter this kernel."""
    return host.live and bool(host.node.mount_namespace or not host.node.root)


def comment(text: str) -> str:
    """Text may come from the cluster. Spelt out on one line, it cannot end the comment."""
    return f"# {shorten(printable(text), MAX_COMMENT)}"


def body(host: Host, plan: RepairPlan) -> str:
    """The script as it runs inside the node's root."""
    # One package that cannot be had must not keep the other repairs from being made.
    steps = ["failed=0", *_packages(host, plan), *_modules(host, plan), *_units(host, plan), "exit $failed"]
    blocks = steps if plan.steps else []
    for message, advice in dict.fromkeys((finding.message, advice) for finding, advice in plan.left):
        blocks.append(comment(f"Not repaired here: {message}") + "\n" + comment(f"  To do: {advice}"))
    return "\n\n".join(blocks)


def script(host: Host, plan: RepairPlan, title: str) -> str:
    """The whole script. It enters any other root first, so a pipe to sh cannot change the wrong one."""
    text = body(host, plan)
    if plan.steps and not spawn.is_own(host.node):
        namespace = host.node.mount_namespace
        enter = ["nsenter", f"--mount={namespace}"] if namespace else ["chroot", host.node.root]
        text = f"{shlex.join(enter)} /bin/sh <<'END'\n{text}\nEND"
    return "\n\n".join(filter(None, (f"#!/bin/sh\n{comment(title)}", text)))


def _block(findings: Iterable[Finding], *commands: str) -> str:
    comments = dict.fromkeys(comment(finding.message) for finding in findings)
    return "\n".join((*comments, " &&\n    ".join(commands) + " || failed=1"))


def _packages(host: Host, plan: RepairPlan) -> Iterator[str]:
    if not (host.distro.packager and (plan.install or plan.reinstall)):
        return
    manager = MANAGERS[host.distro.packager.program]
    # Piped to sh, the rest of the script is on standard input.
    lines = list(manager.prepare)
    if plan.install:
        lines += [
            "add() {",
            *_installed_already(manager, plan.attached),
            *_upgrade_guard(manager, plan.attached),
            f'    {manager.install} "$1" </dev/null',
            "}",
        ]
    if lines:
        yield "\n".join(lines)
    for package, findings in plan.install.items():
        yield _block(findings, f"add {shlex.quote(package)}")
    for package, findings in plan.reinstall.items():
        yield _block(findings, f"{manager.reinstall} {shlex.quote(package)} </dev/null")


def _installed_already(manager: Unattended, attached: str) -> Iterator[str]:
    """Installing a package that is there would not bring a deleted file back."""
    if manager.has:
        yield f'    if {manager.has} "$1" >/dev/null 2>&1; then'
        if attached:
            yield '        echo "reinstalling $1 may restart its daemons: drain the node first." >&2'
            yield "        return 1"
        else:
            yield f'        {manager.reinstall} "$1" </dev/null'
            yield "        return"
        yield "    fi"


def _upgrade_guard(manager: Unattended, attached: str) -> Iterator[str]:
    if attached:
        yield "    " + comment(f"Volumes are in use ({attached}), so nothing may be upgraded under them.")
        dry_run = f'LC_ALL=C {manager.dry_run} "$1" </dev/null'
        yield f"    if {dry_run} | grep -E {shlex.quote(manager.upgrades)}; then"
        yield '        echo "$1 would upgrade installed packages: drain the node first." >&2'
        yield "        return 1"
        yield "    fi"


def _modules(host: Host, plan: RepairPlan) -> Iterator[str]:
    for name, findings in plan.load.items():
        now = [f"modprobe -b {name}"] if is_running_node(host) else []
        at_boot = ("mkdir -p /etc/modules-load.d", f"echo {name} > /etc/modules-load.d/volready-{name}.conf")
        yield _block(findings, *now, *at_boot)


def _units(host: Host, plan: RepairPlan) -> Iterator[str]:
    for unit, findings in plan.start.items():
        yield _block(findings, f"systemctl enable {'--now ' if is_running_node(host) else ''}{unit}")
