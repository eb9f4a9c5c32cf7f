"""Probes from many nodes at once against the kernel's own targets, LIO and nvmet."""

import pytest

from tests.lab.agreement.guest import NVMET
from tests.unit.checks.probes.peers import check, from_many_nodes, need
from volready.checks.model import Endpoint
from volready.checks.probes import iscsi

pytestmark = pytest.mark.full

TARGET, PORT = "iqn.2024-01.test.lab:lio", 3261
LIO = f"""
    modprobe iscsi_target_mod
    mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
    mkdir -p /sys/kernel/config/target/iscsi/{TARGET}/tpgt_1/np/0.0.0.0:{PORT}
    cd /sys/kernel/config/target/iscsi/{TARGET}/tpgt_1
    echo 0 > attrib/authentication; echo 1 > attrib/generate_node_acls; echo 1 > enable
"""


@pytest.fixture(scope="module")
def targets(guest):
    guest.run(LIO)
    guest.run(f"[ ! -d /sys/kernel/config/nvmet/ports/1 ] || exit 0\n{NVMET}")
    with guest.network.entered():
        yield guest
    guest.halt()


def verdicts(one):
    return {verdict for verdict, _ in from_many_nodes(one)}


def test_lio(targets, monkeypatch):
    one = need("iscsi", Endpoint(targets.address, PORT), path=TARGET)
    assert f"offers {TARGET}" in check(one).message
    assert from_many_nodes(one) == {("PASS", check(one).message): 50}
    # The control: with one session id for all, LIO takes each login for a restart of the last.
    monkeypatch.setattr(iscsi, "_new_session_id", lambda: b"\x80fixed")
    assert verdicts(one) != {"PASS"}


def test_nvmet(targets):
    assert verdicts(need("nvme", targets.address)) == {"PASS"}
