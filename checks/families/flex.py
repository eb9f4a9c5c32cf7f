"""FlexVolume drivers. They are never run, so a failing `init` is not seen.

- The driver is in the kubelet's plugin dir, and can start. A script's missing `jq` is a warning.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from volready.checks.host.kubelet import DEFAULT_FLEX_DIR
from volready.checks.host.node import Host
from volready.checks.model import Finding, Need, Reason, Status
from volready.checks.requirements import asked_for, failed, passed
from volready.checks.requirements.programs import in_folders, locate, on_path
from volready.checks.text import id_part

USUAL_DIRS = (
    DEFAULT_FLEX_DIR,
    "/etc/kubernetes/volumeplugins",
    "/etc/kubernetes/kubelet-plugins/volume/exec",
    "/var/lib/kubelet/volumeplugins",
    "/var/lib/kubelet/volume-plugins",
    "/home/kubernetes/flexvolume",
    "/opt/libexec/kubernetes/kubelet-plugins/volume/exec",
    "/usr/libexec/k0s/kubelet-plugins/volume/exec",
)


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    plugin_dir = host.kubelet.flex_dir(host.view).rstrip("/")
    drivers = asked_for(needs, lambda need: [need.path] if need.path else [])
    if not drivers:
        yield passed("driver", plugin_dir, f"no driver was named; they belong in {plugin_dir}", passive=True)
    for driver, sources in drivers.items():
        yield from (replace(each, sources=sources) for each in _driver(host, plugin_dir, driver))


def _driver(host: Host, plugin_dir: str, driver: str) -> Iterator[Finding]:
    id, name, own = f"driver.{id_part(driver)}", driver.rpartition("/")[2], driver.replace("/", "~")
    folder, path = f"{plugin_dir}/{own}", f"{plugin_dir}/{own}/{name}"
    fix = f"install the driver as {path}"
    if host.kubelet_unreadable or host.view.exists(path) or host.view.link_target(path):
        found = in_folders(host, name, [folder], f"in {folder}")
        # No package holds it, so the usual advice and repair do not apply.
        program = locate(host, name, [folder]) if found.status is Status.FAIL else None
        broken = program and program.flaw != "mode"
        yield replace(found, id=id, subject=driver, repair=None, fix=f"{fix} again" if broken else found.fix)
        script = host.view.read_bytes(path, 1 << 16) or b""
        calls_jq = script.startswith(b"#!") and re.search(rb"^[^#\n]*[|(`]\s*jq\s", script, re.MULTILINE)
        needs_jq = calls_jq and not host.view.exists(f"{folder}/jq")
        if needs_jq and (jq := on_path(host, "jq")).status is Status.FAIL:
            yield replace(jq, status=Status.WARN, message=f"{path} calls jq, but {jq.message}")
    elif host.node.exists(path):
        message = f"{path} is on the host, but not in the kubelet's mount namespace"
        yield failed(id, driver, Reason.PathNotVisible, message, f"mount {plugin_dir} into its container")
    elif other := next((each for each in USUAL_DIRS if host.node.exists(f"{each}/{own}/{name}")), None):
        message = f"{driver} is installed in {other}, but this kubelet's plugin dir is {plugin_dir}"
        yield failed(id, driver, Reason.WrongKubeletDir, message, fix)
    else:
        yield failed(id, driver, Reason.DriverNotRegistered, f"there is no flex driver at {path}", fix)
