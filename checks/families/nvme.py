"""NVMe over TCP, which only CSI drivers use.

- The modules `nvme_fabrics` and `nvme_tcp` (Linux 5.0).
- The host NQN and ID in /etc/nvme are valid, and agree with open connections.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from volready.checks.host.modules import Loading, State
from volready.checks.host.node import Host
from volready.checks.model import Finding, Need, Reason, Repair, Status
from volready.checks.requirements import failed, passed, warned
from volready.checks.requirements.modules import module, state_of

NQN_FILE, ID_FILE = "/etc/nvme/hostnqn", "/etc/nvme/hostid"
FIRST_KERNEL, ONE_ID_PER_NQN = (5, 0), (6, 5)
MAX_NQN = 223
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    for finding in module(host, "nvme_tcp", Loading.BY_NAME, on_host=True):
        if finding.status is Status.FAIL and () < host.kernel.version < FIRST_KERNEL:
            message = f"kernel {host.kernel.release} has no NVMe/TCP, which came with Linux 5.0"
            fix = "boot a newer kernel"
            finding = replace(finding, reason=Reason.KernelFeatureMissing, message=message, fix=fix)
        yield finding
    fabrics = state_of(host, "nvme_fabrics", Loading.BY_NAME, on_host=True)
    if not host.is_image and fabrics.state is State.LOADABLE:
        message = "nvme_fabrics is not loaded: 'nvme connect' does not load it, and not every driver does"
        fix = host.distro.load_module("nvme_tcp")
        found = warned("module.nvme_fabrics", "nvme_fabrics", Reason.ModuleNotLoadable, message, fix)
        if state_of(host, "nvme_tcp", Loading.BY_NAME, on_host=True).usable:
            yield replace(found, repair=Repair("load", "nvme_tcp"))
    yield _identity(host)


def check_for_drivers(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    if host.node.exists(NQN_FILE):  # without one, a driver uses its own
        yield _identity(host)


def nqn_file(host: Host) -> Iterator[Finding]:
    """For a driver that makes no NQN of its own. `check_for_drivers` judges a file that is there."""
    if not (host.is_image or host.node.exists(NQN_FILE)):
        message = f"{NQN_FILE} does not exist, so the driver has no name to register this node by"
        fix = f"mkdir -p /etc/nvme && nvme gen-hostnqn >> {NQN_FILE}, then restart the driver's pod"
        yield failed("initiator", NQN_FILE, Reason.InitiatorIdentity, message, fix)


def _identity(host: Host) -> Finding:
    """A pass has the NQN as its subject. libnvme reads a file's first line, and 36 characters of the ID."""
    id, new = "initiator", host.catalog.families["nvme"].new_initiator
    fix = f"if a target admits this node by an NQN, put that one back; else allow a new one there: {new}"
    nqn, host_id = (host.node.read_text(path).partition("\n")[0] for path in (NQN_FILE, ID_FILE))
    if host_id and not _UUID.match(host_id):
        return failed(
            id, ID_FILE, Reason.InitiatorIdentity, f"{ID_FILE} holds no UUID", f"uuidgen > {ID_FILE}"
        )
    if not nqn and (host.is_image or (host.node.read_bytes(NQN_FILE) is None and host.node.exists(NQN_FILE))):
        return passed(id, "", f"no host NQN was read from {NQN_FILE}", passive=True)
    if not nqn:
        message = f"{NQN_FILE} holds no host NQN, so a target that lists its hosts will refuse this node"
    elif not re.fullmatch(rf"nqn\.[!-~]{{1,{MAX_NQN - 4}}}", nqn):
        message = f"the host NQN '{nqn}' is not valid, and strict targets refuse it"
    elif host.is_image:
        message = f"every node made from this image will share the host NQN {nqn}"
        fix = f"have {NQN_FILE} and {ID_FILE} made at first boot"
    elif clash := host_id and _clash(host, nqn, host_id[:36].lower()):
        fix = f"put that pair into {NQN_FILE} and {ID_FILE}, or drain the node and disconnect it"
        return failed(id, NQN_FILE, Reason.InitiatorIdentity, clash, fix)
    else:
        return passed(id, nqn, f"the host NQN is {nqn}")
    return warned(id, NQN_FILE, Reason.InitiatorIdentity, message, fix)


def _clash(host: Host, nqn: str, host_id: str) -> str:
    if host.kernel.version < ONE_ID_PER_NQN:
        return ""
    for name in host.node.names("/sys/class/nvme"):
        used = [
            host.node.read_text(f"/sys/class/nvme/{name}/{each}").strip() for each in ("hostnqn", "hostid")
        ]
        if all(used) and (used[0] == nqn) != (used[1] == host_id):
            return (
                f"{name} is connected as {used[0]} with the ID {used[1]}; the kernel refuses another pairing"
            )
    return ""
