"""Judges a host by data alone: a CSI driver's, or that of a family without a file here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from volready.checks.families import iscsi
from volready.checks.host.modprobe import ModuleIndex
from volready.checks.host.modules import Loading, State
from volready.checks.host.node import Host
from volready.checks.host_needs import HostNeeds, Module, version_of
from volready.checks.model import Finding, Need, Reason
from volready.checks.requirements import failed, multipath, passed, warned
from volready.checks.requirements.block import formatting
from volready.checks.requirements.disks import disk_links
from volready.checks.requirements.modules import fuse, module, state_of
from volready.checks.requirements.programs import mount_helper
from volready.checks.requirements.services import on_host, service

HUGEPAGES = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    family = host.catalog.families[needs[0].family]
    if family.needs == HostNeeds():
        yield passed("host", family.name, f"{family.name} lists no host requirements", passive=True)
    yield from check_host_needs(host, family.needs, needs)


def check_host_needs(host: Host, wanted: HostNeeds, needs: Sequence[Need]) -> Iterator[Finding]:
    programs = {name: _program(host, name, needs[0].driver) for name in wanted.programs}
    yield from programs.values()
    for each in wanted.modules:
        yield from _brought_module(host, each) if each.load == "driver" else _module(host, each)
        yield from _module_version(host, each)
    if wanted.fuse_device:
        yield from fuse(host.without_container())
    if wanted.disk_links:
        yield from disk_links(host, wanted.disk_links)
    for name in wanted.services:
        if name != iscsi.DAEMON:
            yield service(host, name)
        elif "iscsiadm" not in programs or programs["iscsiadm"].reason is not Reason.BinaryMissing:
            yield from iscsi.initiator(host.without_container())
    if wanted.multipathd:
        yield from multipath.check(host, wanted, needs)
    if wanted.hugepages and not host.is_image:
        yield _hugepages(host, wanted.hugepages)
    if wanted.mkfs:
        yield from formatting(host, needs, on_host)


def _program(host: Host, name: str, driver: str) -> Finding:
    # On Talos alone, Longhorn mounts in the kubelet's container.
    by_kubelet = (driver, name) == ("driver.longhorn.io", "mount.nfs") and "talos" in host.kernel.release
    return mount_helper(host, "nfs") if by_kubelet else on_host(host, name)


def _module(host: Host, wanted: Module) -> Iterator[Finding]:
    loading = Loading(wanted.load)
    states = {
        name: state_of(host, name, loading, filesystem=name, on_host=True)
        for name in wanted.choices(host.kernel.release)
    }
    name = next((name for name in states if states[name].usable), wanted.name)
    yield from module(host, name, loading, filesystem=name, on_host=True)


def _brought_module(host: Host, wanted: Module) -> Iterator[Finding]:
    name, id = wanted.name, f"module.{wanted.name}"
    state = state_of(host, name, Loading.BY_NAME, filesystem=name, on_host=True).state
    if state is State.LOADABLE and wanted.version:
        # The kernel's own DRBD is 8.4, so only a module from elsewhere can be new enough.
        file = ModuleIndex(host.node, host.kernel.release).files(name)[0]
        state = State.ABSENT if f"/{host.kernel.release}/kernel/" in file else state
    if state in (State.LOADED, State.BUILT_IN, State.LOADABLE):
        yield passed(id, name, f"kernel module {name} {state.value}")
    elif host.node.read_text("/proc/sys/kernel/modules_disabled").strip() == "1":
        message = (
            f"kernel module {name} is not loaded, and kernel.modules_disabled stops the driver loading it"
        )
        yield failed(
            id, name, Reason.ModuleNotLoadable, message, f"install {name}, and load it early at boot"
        )
    else:
        title = f"{name} {wanted.version}" if wanted.version else name
        message = f"kernel module {title} is not loaded; whether the driver can bring it was not checked"
        fix = f"install {title}, or let the driver do so; to build it, that needs the kernel's headers"
        yield warned(id, name, Reason.ModuleMissing, message, fix)


def _module_version(host: Host, wanted: Module) -> Iterator[Finding]:
    name, id = wanted.name, f"version.{wanted.name}"
    places = (f"/sys/module/{name}/version", f"/proc/{name}") if wanted.version else ()
    if have := next(filter(None, (version_of(host.node.read_text(path))[:3] for path in places)), None):
        message = f"the loaded {name} is version {'.'.join(map(str, have))}"
        if have[0] >= wanted.version:
            yield passed(id, name, message)
        else:
            fix = f"install {name} {wanted.version}; once nothing uses the old one, run 'rmmod {name}'"
            yield failed(id, name, Reason.ClientTooOld, f"{message}; the driver needs {wanted.version}", fix)


def _hugepages(host: Host, mebibytes: int) -> Finding:
    count = host.node.read_text(HUGEPAGES).strip()
    have, pages = 2 * int(count) if count.isdigit() else 0, (mebibytes + 1) // 2
    if have >= mebibytes:
        return passed("hugepages", "hugepages", f"{have} MiB are in 2 MiB huge pages")
    message = f"the driver needs {mebibytes} MiB in 2 MiB huge pages, and the node has {have}"
    fix = f"set vm.nr_hugepages={pages} in /etc/sysctl.d, run 'sysctl --system', and restart the kubelet"
    return failed("hugepages", "hugepages", Reason.KernelFeatureMissing, message, fix)
