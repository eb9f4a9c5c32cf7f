"""Mounts that will not go away: those of deleted pods, and those whose CSI driver is gone."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress

from volready.checks.host.node import Host
from volready.checks.host.pods import pod_names, pod_processes
from volready.checks.model import Reason, Status
from volready.checks.mounts.in_use import MountFault, Use, still_mounted

SETTLE = 120.0  # for a pod to start, or to stop and have its volumes unmounted
CSI = "kubernetes.io~csi"
MAX_RECORD_BYTES = 1 << 16


def left_behind(host: Host, uses: list[Use]) -> Iterator[MountFault]:
    """One for each volume of a deleted pod. Every sign must agree, as the fix is to unmount."""
    by_pod: dict[str, dict[str, list[Use]]] = {}
    for use in uses:
        if (use.plugin or use.is_subpath) and use.pod:
            by_pod.setdefault(use.pod, {}).setdefault(use.volume, []).append(use)
    # The kubelet removes a pod's logs within a minute of its deletion, mounts or not.
    if not by_pod or (with_logs := host.once("pod names", lambda: pod_names(host.view))) is None:
        return
    suspects = {pod for pod in by_pod if pod not in with_logs and _is_deleted(host, pod)}
    if suspects:
        suspects -= {pod for pod, _ in pod_processes(f"{host.node.root}/proc")}
    for pod in sorted(suspects):
        for mounts in by_pod[pod].values():
            if left := list(still_mounted(host, mounts)):
                point = shlex.quote(left[-1].mount.point)
                fix = (
                    f"see why: journalctl -u kubelet | grep {shlex.quote(pod)}; once nothing uses it: "
                    f"umount {point}. Never delete the pod's folder first: that deletes the volume's data"
                )
                message = f"volume {left[0].volume} is still mounted for a pod that was deleted"
                yield MountFault(Status.FAIL, Reason.UnmountStuck, message, fix, left)


def _is_deleted(host: Host, pod: str) -> bool:
    known = host.known_pods()
    if known and known.is_present(pod):
        return False
    with suppress(OSError):
        folder = f"{host.view.locate(f'{host.kubelet.root_dir}/pods')}/{pod}"
        # A pod that waits for its volumes has no logs either. It has not had a container.
        if not known and not os.listdir(f"{folder}/containers"):
            return False
        plugins = os.listdir(f"{folder}/volumes")
        changed = max((os.lstat(f"{folder}/volumes/{each}").st_mtime for each in plugins), default=0.0)
        return time.time() - changed > SETTLE
    return False


def driver_troubles(host: Host, uses: list[Use]) -> dict[str, MountFault]:
    """By the driver's name. Nothing need ask for the driver: its objects are often deleted with it."""
    if not host.kubelet.process:
        return {}
    by_driver: dict[str, list[Use]] = {}
    for use in uses:
        is_csi = use.plugin == CSI and use.mount.point.endswith(f"/{use.volume}/mount")
        if is_csi and (name := _driver_of(host, use)):
            by_driver.setdefault(name, []).append(use)
    if not by_driver:
        return {}
    from volready.checks.drivers import find_driver  # both are slow to import, and most nodes do without
    from volready.checks.requirements.registration import registration_for_mounts

    troubles = {}
    for name, own in by_driver.items():
        driver = find_driver(name, host.catalog.drivers)
        found = registration_for_mounts(host, name, driver.folder if driver else "")
        if found.reason and (found.status is Status.FAIL or found.reason is Reason.Transient):
            message = f"{found.message}; volumes of it are mounted"
            fix = found.fix
            if found.reason is Reason.DriverNotRegistered:
                message += ", so their pods will stay Terminating when deleted"
                fix = f"if it was removed, install it again until those pods are gone; else {fix}"
            troubles[name] = MountFault(found.status, found.reason, message, fix, own)
    return troubles


def _driver_of(host: Host, use: Use) -> str:
    """The kubelet notes it beside the mount point, to know whom to ask for the unmount."""

    def read() -> str:
        import json

        path = f"{host.view.root}{os.path.dirname(use.mount.point)}/vol_data.json"
        with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
            return str(json.loads(file.read(MAX_RECORD_BYTES))["driverName"])
        return ""

    return host.cache.get(("driver of", use.mount.point), read, inputs=lambda _: use.mount, keep=bool)
