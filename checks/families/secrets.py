"""Secret, projected and downward API volumes.

- What every mount needs, and a trial tmpfs and `subPath` mount in a throw-away namespace.
- No existing volume has its files on disk.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from volready.checks.host import spawn
from volready.checks.host.mounts import MountTable
from volready.checks.host.node import Host
from volready.checks.host.processes import may_mount, read_proc
from volready.checks.host.tree import OffLimitsError
from volready.checks.model import Finding, Need, Reason, Status
from volready.checks.requirements import failed, passed, unknown, warned
from volready.checks.requirements.programs import locate, on_path
from volready.checks.requirements.rootdir import pods_folder, root_dir
from volready.checks.text import listing

TMPFS, SUBPATH, VOLUMES = "tmpfs", "subpath", "volumes"
# What Bottlerocket makes of a privileged pod. Each denial would go to the audit log.
OWN_LABEL, CONFINED_TYPE = "/proc/self/attr/current", ":control_t:"
SIZE = "size=1048576"
NOSWAP_KERNEL, NOSWAP_KUBELET = (6, 4), (1, 31)
NO_CANONICALIZE_SINCE = (1, 22)  # older kubelets got that flag only in a late patch release
_unavailable = partial(failed, TMPFS, TMPFS, Reason.TmpfsUnavailable)
SECRET_PLUGINS = ("kubernetes.io~secret", "kubernetes.io~projected")


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    mount = on_path(host, "mount")
    yield mount
    yield from root_dir(host)
    with suppress(OffLimitsError):  # root_dir has said so
        if mount.status is Status.PASS:
            yield from _tmpfs(host)
        yield from _existing_volumes(host)


def _tmpfs(host: Host) -> list[Finding]:
    process = host.kubelet.process
    if process and not host.evidence.see(may_mount, process.folder):
        fix = "give its unit or container that capability"
        return [_unavailable("the kubelet may not mount: it lacks CAP_SYS_ADMIN", fix)]
    if not host.live or not (host.view.mount_namespace or spawn.is_own(host.view)):
        return [_passive(host, "this is not a running node" if os.geteuid() == 0 else "that needs root")]
    if CONFINED_TYPE in host.evidence.see(read_proc, OWN_LABEL):
        return [_passive(host, "SELinux would deny it to this pod; the type super_t may mount")]
    mount, folder = locate(host, "mount", host.kubelet.path), pods_folder(host)
    assert mount
    try:
        return host.cache.get(
            "tmpfs",
            lambda: _trial(host, mount.path, folder),
            inputs=lambda _: (process, host.view.signature(mount.path), folder, host.mounts.holding(folder)),
            keep=lambda findings: all(each.status is Status.PASS for each in findings),
        )
    except spawn.NoAnswerError as error:
        return [
            unknown(TMPFS, TMPFS, f"the trial tmpfs mount gave {error}", "look for stuck mount processes")
        ]
    except spawn.CannotRunError as error:
        return [_passive(host, str(error))]


def _trial(host: Host, mount: str, folder: str) -> list[Finding]:
    """Mount over an existing folder, in a private namespace: nothing is made, so nothing can be left."""

    def attempt(options: str) -> spawn.Result:
        argv = [mount, "-n", "-t", "tmpfs", "-o", options, "tmpfs", folder]
        return spawn.run(host.view, argv, host.kubelet.program_env, action="mount")

    # Newer kubelets take noswap for granted on a new kernel, except in a user namespace.
    noswap = host.kernel.version >= NOSWAP_KERNEL and "4294967295" in host.node.read_text("/proc/1/uid_map")
    try:
        first = attempt(f"{SIZE},noswap" if noswap else SIZE)
    except spawn.CannotEnterError as error:
        return [_passive(host, str(error))]  # which is remembered, as a security module logs each refusal
    plain = attempt(SIZE) if noswap and first.status != 0 else first
    if plain.status != 0:
        fix = "see dmesg and the audit log, and check the mount program and the limit fs.mount-max"
        return [_unavailable(f"a trial tmpfs mount failed: {plain.complaint}", fix)]
    if first.status != 0 and (version := host.kubelet_version) and version.release >= NOSWAP_KUBELET:
        message = f"tmpfs refuses the noswap option, which this kubelet uses: {first.complaint}"
        fix = "boot a kernel whose tmpfs takes noswap"
        return [failed(TMPFS, "tmpfs", Reason.KernelFeatureMissing, message, fix)]
    return [passed(TMPFS, "tmpfs", f"a trial tmpfs mount at {folder} worked"), *_subpath(host, mount, plain)]


def _subpath(host: Host, mount: str, trial: spawn.Result) -> Iterator[Finding]:
    words = trial.stdout.split()
    if "subpath=works" in words:
        yield passed(SUBPATH, "subPath", "a trial bind mount of a file, as for a subPath, worked")
    elif "subpath=fails" in words:
        message = f"pods with a subPath cannot start: {mount} fails to bind a file: {trial.complaint}"
        fix = (
            "see 'mount --version': util-linux 2.41.0 has this bug, so install a later or an earlier release"
        )
        is_old = (version := host.kubelet_version) and version.release < NO_CANONICALIZE_SINCE
        yield (warned if is_old else failed)(SUBPATH, "subPath", Reason.BinaryBroken, message, fix)


def _passive(host: Host, why: str) -> Finding:
    if host.kernel.filesystems:
        has_tmpfs = "tmpfs" in host.kernel.filesystems
    elif built := host.kernel.config("TMPFS"):
        has_tmpfs = built == "y"
    else:
        message = "neither /proc/filesystems nor a kernel's configuration says whether there is tmpfs"
        return unknown(TMPFS, "tmpfs", message, "give a root that has proc/ or an installed kernel")
    if has_tmpfs:
        return passed(TMPFS, "tmpfs", f"the kernel has tmpfs (no trial mount was made: {why})", passive=True)
    return _unavailable("the kernel has no tmpfs", "boot a kernel with CONFIG_TMPFS")


def _existing_volumes(host: Host) -> Iterator[Finding]:
    pods = f"{host.kubelet.root_dir}/pods"
    try:
        pods = host.view.resolve(pods)
        on_disk = host.evidence.see(_secrets_on_disk, host.view.root, pods, host.mounts)
    except OSError:
        return  # there are no pods yet, or only root may look
    if on_disk:
        message = f"a Secret's files are on disk, not in a tmpfs: {listing(on_disk, 2)}"
        fix = "find what unmounted the tmpfs, delete those pods, and replace the Secrets that they held"
        yield failed(VOLUMES, pods, Reason.SecretOnDisk, message, fix)
    else:
        yield passed(VOLUMES, pods, "no secret or projected volume has its files on disk")


def _secrets_on_disk(root: str, pods: str, mounts: MountTable) -> list[str]:
    return [
        volume
        for uid in sorted(os.listdir(root + pods))
        for plugin in SECRET_PLUGINS
        for volume in _volumes_on_disk(root, f"{pods}/{uid}/volumes/{plugin}", mounts)
    ]


def _volumes_on_disk(root: str, folder: str, mounts: MountTable) -> Iterator[str]:
    """Only names and devices are looked at, never a Secret's content."""
    with suppress(OSError):  # pods come and go meanwhile
        for volume in (f"{folder}/{name}" for name in os.listdir(root + folder)):
            mount = mounts.holding(volume)
            if mount is None or mount.fs_type in ("tmpfs", "ramfs") or mounts.is_network(mount.point):
                continue
            with suppress(OSError):
                # An empty folder is a mount point from before a reboot, and one on another
                # device has had its tmpfs mounted since we read the table.
                device = os.lstat(f"{root}{volume}/..data").st_dev
                if mount.point == volume or device == os.stat(root + folder).st_dev:
                    yield volume
