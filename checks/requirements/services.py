"""Daemons that a mount talks to."""

from __future__ import annotations

from volready.checks.host import services
from volready.checks.host.node import Host
from volready.checks.host.services import listeners, started_at, starts_at_boot, unit_state
from volready.checks.host.units import DEFAULT_PATH
from volready.checks.model import Finding, Reason, Repair
from volready.checks.requirements import failed, passed
from volready.checks.requirements.programs import in_folders
from volready.checks.text import id_part

HOST_FOLDERS = DEFAULT_PATH.split(":")
TALOS_CONTAINERS = "/usr/local/lib/containers"


def on_host(host: Host, name: str) -> Finding:
    """A program that runs with the host's files: a daemon, or what a CSI driver starts by chroot."""
    where = f"in the host's usual folders ({DEFAULT_PATH})"
    found = in_folders(host.without_container(), name, HOST_FOLDERS, where)
    if found.reason is Reason.BinaryMissing and (path := in_talos_service(host, name)):
        message = f"{name} is not {where}: its Talos extension has it only in a container, at {path}"
        fix = (
            f"have the driver run {name} in that container (nsenter), "
            "or change to a Talos release whose extension puts it on the host"
        )
        return failed(found.id, name, Reason.BinaryNotVisible, message, fix)
    return found


def in_talos_service(host: Host, name: str) -> str:
    """Where the container of a Talos extension's service has a program, or nothing."""
    if not host.kernel.is_talos:
        return ""
    for container in host.node.names(TALOS_CONTAINERS):
        for folder in HOST_FOLDERS:
            if host.node.exists(path := f"{TALOS_CONTAINERS}/{container}{folder}/{name}"):
                return path
    return ""


def service(host: Host, name: str) -> Finding:
    """One that must be running, or be started by its socket."""
    id = f"service.{id_part(name)}"
    if host.is_image or listeners(host) is None:
        if starts_at_boot(host.node, name) and unit_state(host.node, f"{name}.service") != "masked":
            return passed(id, name, f"{name} starts at boot", passive=not host.is_image)
        return not_running(host, name, "is not set to start at boot")
    if started_at(host, name):
        return passed(id, name, f"{name} is running")
    state = unit_state(host.node, f"{name}.service")
    sockets = services.socket_addresses(host.node, f"{name}.socket")
    if state == "installed" and sockets & (listeners(host) or set()):
        return passed(id, name, f"{name} starts on demand, through {name}.socket")
    if state == "absent" and services.runs_without_unit(host, name):
        return passed(id, name, f"{name} is running")
    return not_running(host, name, "is not running")


def not_running(host: Host, name: str, how: str, *, unit: str = "") -> Finding:
    """The failure of a daemon, with the way to start it on this node."""
    id, message = f"service.{id_part(name)}", f"{name} {how}"
    unit = unit or f"{name}.service"
    state, repair = unit_state(host.node, unit), None
    if state == "masked":
        message += f": {unit} is masked"
        fix = f"if that block is not deliberate: systemctl unmask {unit} && systemctl enable --now {unit}"
    elif services.is_talos_extension(host.node, name):
        fix = f"see why with 'talosctl logs ext-{name}', then: talosctl service ext-{name} restart"
    elif state == "absent" and not any(host.node.exists(f"{folder}/{name}") for folder in HOST_FOLDERS):
        message += ": it is not installed"
        fix, repair = host.distro.install(name), Repair("install", name)
    elif state == "installed" and services.has_systemd(host, host.node):
        fix, repair = f"systemctl enable {'' if host.is_image else '--now '}{unit}", Repair("start", unit)
    else:
        fix = f"start {name}, and have this node's init system start it at boot"
    return failed(id, name, Reason.ServiceNotRunning, message, fix, repair)
