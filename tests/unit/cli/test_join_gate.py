"""`check` never says a bare "Ready" for what it did not check."""

import io
import json
import os
import sys
from pathlib import Path

import pytest

from tests.unit.checks.probes.peers import closed_port
from tests.unit.trees import volready
from volready.agent.common.files import read_text
from volready.agent.needs import options
from volready.checks import Need, Status, check_node, verdict
from volready.checks.model import Requirement

UNIT = "/etc/systemd/system/kubelet.service"
RBD = "rbd.binary.rbd"


@pytest.fixture
def gate(node, tmp_path):
    """Checks a node that lacks only the program rbd, for these entries of a config file."""
    node.module("rbd")

    def check(*entries, flags=(), **keys):
        (tmp_path / "needs.yaml").write_text(json.dumps({"require": entries, **keys}))
        return node.check("--config", tmp_path / "needs.yaml", *flags)

    return check


def rbd_on(*terms):
    return {"family": "rbd", "nodeAffinity": terms}


@pytest.mark.parametrize("term", ["pool=db", "pool!=db", "pool", "!pool", "cores>8", "zone notin (a)"])
def test_a_need_that_may_apply_is_unknown_until_it_is_met(gate, node, term):
    report = gate(rbd_on(term))
    assert (report.status, report[RBD]["status"]) == (3, "unknown")
    assert "--node-labels" in report[RBD]["message"]
    node.program("/usr/bin/rbd")
    assert gate(rbd_on(term), flags=["--fail-if-empty", "--strict"]).status == 0


@pytest.mark.parametrize(
    ("terms", "status"),
    [
        (["pool=db"], 1),
        (["pool=web"], 0),
        (["pool=db,zone=a"], 3),
        (["pool=web,zone=a"], 0),
        (["pool=web", "zone=a"], 3),
        (["pool=db", "zone=a"], 1),
        (["kubernetes.io/os=windows"], 0),
    ],
)
def test_the_labels_in_the_kubelets_unit_are_known_and_others_are_not(gate, node, terms, status):
    node.file(UNIT, "[Service]\nExecStart=/usr/bin/kubelet --node-labels=pool=db\n")
    assert gate(rbd_on(*terms)).status == status


@pytest.mark.parametrize(("labels", "status"), [("zone=a", 1), ("x=, zone=a", 1), ("zone=b", 0), ("", 0)])
def test_node_labels_are_all_that_the_node_gets(gate, labels, status):
    assert gate(rbd_on("zone=a"), flags=["--node-labels", labels]).status == status


@pytest.mark.parametrize("labels", ["zone", "a b=c", "zone=a b", "zone=a,zone=b"])
def test_bad_node_labels(node, labels):
    status, _, err = node.run("--node-labels", labels)
    assert (status, "--node-labels" in err) == (2, True)


def test_fix_follows_node_labels(gate, node, tmp_path):
    gate(rbd_on("zone=a"))
    for labels, repairs in (("zone=a", True), ("zone=b", False)):
        flags = ("--config", tmp_path / "needs.yaml", "--kubelet-version=1.25", "--node-labels", labels)
        assert ("ceph-common" in node.run(*flags, command="fix")[1]) is repairs


def test_an_image_does_not_know_its_nodes_name(gate, node):
    node.remove("/proc")
    need = rbd_on("kubernetes.io/hostname=n2")
    assert gate(need)[RBD]["status"] == "unknown"
    assert gate(need, flags=["--node-labels", "pool=db"])[RBD]["status"] == "unknown"
    assert RBD not in gate(need, flags=["--node-name=n3"])


def test_a_certain_need_outranks_a_possible_one(gate):
    assert gate("rbd", rbd_on("zone=a"))[RBD]["status"] == "fail"
    assert gate({"family": "rbd", "advisory": True}, rbd_on("zone=a")).status == 3


def test_a_server_that_may_be_needed_is_probed(gate, node):
    node.program("/usr/bin/rbd")
    with closed_port() as dead:
        report = gate(servers=[{"url": f"rbd://{dead}", "nodeSelector": {"zone": "a"}}])
    assert (report.status, report.reasons("unknown")) == (3, {f"rbd.server.{dead}": "ServerUnreachable"})


@pytest.mark.parametrize(
    "entries", [[], ["csi"], ["local"], ["flex"], ["csi:no.such.test"], ["own"]], ids=str
)
@pytest.mark.parametrize("flags", [[], ["--fail-if-empty"]], ids=str)
def test_nothing_checked_fails(gate, entries, flags):
    report = gate(*entries, families={"own": {}}, flags=[*flags, "--ignore=all", "--wait=1h"])
    assert (report.status, report["base.needs"]["status"], report.document["ready"]) == (1, "fail", False)


def test_needs_that_select_other_nodes_fail_only_on_request(gate):
    report = gate(rbd_on("metadata.name=n2"))
    assert (report.status, report["base.needs"]["status"]) == (0, "warn")
    assert gate(rbd_on("metadata.name=n2"), flags=["--fail-if-empty", "--ignore=base.needs"]).status == 1


@pytest.mark.parametrize(
    "entry", ["csi:driver.longhorn.com", "csi:no.such.test", "csi:csi.trident.netapp.io", "local", "own"]
)
def test_what_is_not_understood_is_unknown_beside_needs_that_are_met(gate, node, entry):
    node.program("/usr/bin/rbd")
    assert gate("rbd").status == 0
    assert gate("rbd", entry, families={"own": {}}, flags=["--ignore=all"]).status == 3
    assert gate("rbd", entry, families={"own": {}}, ignore=["csi.needs,local.needs,own.needs"]).status == 0


def manifest(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}


def csi_volume(driver):
    return manifest("PersistentVolume", "data", spec={"csi": {"driver": driver, "volumeHandle": "a"}})


@pytest.mark.parametrize(
    ("objects", "alone", "beside"),
    [
        ([manifest("Service", "web")], 1, 3),
        ([manifest("PersistentVolume", "data", spec={"nsf": {"server": "a"}})], 1, 3),
        ([csi_volume("driver.longhorn.com")], 1, 3),
        ([manifest("StorageClass", "fast", provisioner="ebs.csi.aws.org")], 1, 3),
        ([csi_volume("vault.example.com")], 1, 0),
        ([manifest("CSIDriver", "vault.example.com")], 0, 0),
        ([manifest("CSIDriver", "xbs.csi.aws.com")], 0, 0),
    ],
    ids=["none", "type", "misspelt", "misspelt-class", "own", "installed", "installed-and-alike"],
)
def test_manifests_that_give_nothing_to_check(node, objects, alone, beside):
    node.module("rbd").program("/usr/bin/rbd").file("/objects.json", json.dumps(objects))
    assert node.check("-f", node.path("/objects.json")).status == alone
    assert node.check("-f", node.path("/objects.json"), "--require=rbd").status == beside


def test_an_empty_config_passes_only_as_the_default_one(node, monkeypatch):
    shipped = Path(__file__).parents[3] / "packaging/systemd/config.yaml"
    node.module("rbd").program("/usr/bin/rbd").file("/none.yaml", "require: []")
    assert node.check("--config", shipped).status == 1
    assert node.check("--config", shipped, "--require=rbd").status == 3
    assert node.check("--config", node.path("/none.yaml")).status == 1
    for family in ("rbd", "secrets"):
        assert node.check("--config", node.path("/none.yaml"), "--require", family).status == 0
    monkeypatch.setattr(options, "DEFAULT_CONFIG", str(shipped))
    assert volready("check", "--host-root", node.root, "--fault=node", "--wait=270s")[0] == 0
    assert node.check("--config", shipped, "--require=rbd").status == 0


@pytest.mark.parametrize("name", ["vault.example.com", "xbs.csi.aws.com"])
def test_a_real_driver_that_is_not_in_the_table_passes(gate, node, name):
    assert gate({"driver": name, "fromCluster": True}).status == 0
    assert gate(f"csi:{name}", drivers={name: {}}).status == 0
    assert gate(f"csi:{name}").status == 1
    node.file(f"/var/lib/kubelet/plugins_registry/{name}-reg.sock")
    assert gate(f"csi:{name}", flags=["--fail-if-empty", "--strict"]).status == 0


def test_the_agents_config_check_points_out_a_misspelt_driver(node):
    status, _, err = node.run("--check-config", "--require=nfs,csi:driver.longhorn.com", command="agent")
    assert (status, "did you mean 'driver.longhorn.io'?" in err) == (3, True)
    assert node.run("--check-config", "--require=local,csi:driver.longhorn.io", command="agent")[0] == 0


def test_base_and_secrets_are_no_storage_need(gate):
    assert "base.needs" not in gate("secrets")
    assert gate("base,secrets", flags=["--fail-if-empty"]).status == 1


def test_a_bare_check_says_so_in_every_format_and_keeps_its_exit_status(node):
    for output in ("text", "json", "junit", "npd"):
        status, out, _ = node.run("--strict", "-o", output)
        assert (status, "no storage need was checked" in out.lower(), "all passed" in out) == (0, True, False)


def test_a_misspelt_driver_is_pointed_out_beside_needs_that_are_met(gate, node):
    node.program("/usr/bin/rbd")
    report = gate("rbd", "csi:driver.longhorn.com", flags=["--fail-if-empty"])
    finding = report["csi.needs.driver.longhorn.com"]
    assert (report.status, finding["status"]) == (3, "unknown")
    assert "did you mean 'driver.longhorn.io'?" in finding["message"]


def test_servers_that_were_left_out_are_named(node):
    with closed_port() as dead:
        report = node.check(f"--server=nfs://{dead}", "--fault=node")
    assert "no server was probed" in report.document["notes"][0]


def test_the_library_drops_no_need_in_silence(node):
    def findings(key):
        need = Need("rbd", selector=((Requirement(key, "In", ("a",)),),))
        return check_node([need], host_root=str(node.root), kubelet_version="1.25", timeout=None)

    assert verdict(findings("zone")) is Status.UNKNOWN
    elsewhere = findings("metadata.name")
    assert verdict(elsewhere, strict=True) is Status.PASS
    assert [each.status for each in elsewhere if each.id == "rbd.selector"] == [Status.WARN]


def test_a_server_of_a_family_without_a_port(node, tmp_path):
    (tmp_path / "own.yaml").write_text("families: {own: {}}")
    status, _, err = node.run("--config", tmp_path / "own.yaml", "--server=own://127.0.0.1")
    assert (status, "own has no port" in err) == (2, True)
    assert "local has no servers" in node.run("--server=local://127.0.0.1")[2]


@pytest.mark.parametrize("command", ["status", "explain", "controller"])
def test_a_bad_default_config_is_only_a_note_where_it_holds_no_needs(command, tmp_path, monkeypatch):
    (bad := tmp_path / "config.yaml").write_text("requrie: [nfs]")
    monkeypatch.setattr(options, "DEFAULT_CONFIG", str(bad))
    absent = tmp_path / "absent"
    err = volready(command, "--kubeconfig", absent)[2]
    assert "note: the config file is ignored" in err and str(absent) in err
    status, _, err = volready(command, "--kubeconfig", absent, "--config", bad)
    assert (status, "requrie" in err, str(absent) in err) == (2, True, False)


def test_a_bad_default_config_stops_check(node, tmp_path, monkeypatch):
    (bad := tmp_path / "config.yaml").write_text("requrie: [nfs]")
    monkeypatch.setattr(options, "DEFAULT_CONFIG", str(bad))
    assert volready("check", "--host-root", node.root)[0] == 2


def test_reading_standard_input_leaves_it_open(monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, b"require: nfs\n")
    os.close(writer)
    with io.TextIOWrapper(io.BufferedReader(io.FileIO(reader))) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert read_text("-") == "require: nfs\n"
        assert (stdin.closed, stdin.readline()) == (False, "")


def test_a_misspelt_driver_is_pointed_out_whatever_its_family(gate):
    report = gate({"family": "iscsi", "driver": "driver.longhorn.com"}, flags=["--fail-if-empty"])
    assert (report.status, report["iscsi.needs.driver.longhorn.com"]["required"]) == (1, True)


def test_a_sites_own_driver_is_not_taken_for_a_misspelling(gate, node):
    node.program("/usr/bin/rbd")
    entry = {"driver": "vault.csi.example.com", "neededBy": "PersistentVolume data"}
    report = gate("rbd", entry, flags=["--strict"])
    assert (report.status, report["csi.needs.vault.csi.example.com"]["status"]) == (0, "warn")


def test_a_driver_whose_protocol_is_not_named_is_not_enough(gate):
    report = gate("csi:csi.trident.netapp.io")
    assert (report.status, list(report.reasons())) == (1, ["base.needs"])
