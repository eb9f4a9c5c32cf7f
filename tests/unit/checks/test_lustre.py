"""Lustre is only a record in the catalog."""

import pytest

from tests.unit.checks.probes.peers import Peer
from volready.agent.common.errors import UsageError
from volready.agent.needs.syntax import parse_server
from volready.checks.host.mounts import MountTable


def test_it_needs_its_helper_and_a_module_that_loads_on_demand(node):
    report = node.check("--require=lustre")
    assert report.reasons() == {
        "lustre.binary.mount.lustre": "BinaryMissing",
        "lustre.module.lustre": "ModuleMissing",
    }
    assert "add lustre-client-utils" in node.run("--require=lustre", command="fix")[1]
    assert node.program("/usr/sbin/mount.lustre").module("lustre").check("--require=lustre").status == 0
    assert node.modprobe_conf("blacklist lustre").check("--require=lustre").reasons() == {
        "lustre.module.lustre": "ModuleNotLoadable"
    }


def test_its_server_is_probed(node):
    with Peer(lambda client: None) as peer:
        report = node.check(f"--server=lustre://{peer.endpoint}/fs", "--timeout=20s")
    assert report[f"lustre.server.{peer.endpoint}/fs"]["status"] == "pass"


def test_its_mounts_count_as_network_mounts():
    assert MountTable("1 1 0:1 / /fs rw - lustre 10.77.0.2@tcp:/fs rw").is_network("/fs")


def test_a_config_file_may_replace_it(node, tmp_path):
    (tmp_path / "own.yaml").write_text("families: {lustre: {programs: [lctl]}}\nrequire: lustre")
    assert list(node.check(f"--config={tmp_path}/own.yaml").reasons()) == ["lustre.binary.lctl"]


@pytest.mark.parametrize(
    ("nids", "hosts"),
    [("a@tcp:", "a"), ("a@tcp1", "a"), ("a@tcp:b@tcp:", "a,b"), ("10.77.0.1@TCP0,b@tcp1:", "10.77.0.1,b")],
)
def test_a_url_takes_the_mount_source_as_it_is(nids, hosts):
    assert parse_server(f"lustre://{nids}/fs") == parse_server(f"lustre://{hosts}/fs")


@pytest.mark.parametrize(
    ("url", "hint"), [("lustre://a@o2ib:/fs", "--require lustre"), ("lustre://me:hush@tcp/fs", "no user")]
)
def test_other_networks_and_passwords_are_refused(url, hint):
    with pytest.raises(UsageError, match=hint) as error:
        parse_server(url)
    assert "hush" not in str(error.value)
