"""Families, drivers and rules from the config file, through the commands."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.lab.harness.manifests import persistent_volume
from tests.unit.checks.probes.peers import Peer
from tests.unit.explain import samples
from tests.unit.explain.samples import failed
from tests.unit.trees import volready
from volready.agent.common.errors import UsageError
from volready.agent.daemon.needs import NeedsTracker
from volready.agent.needs.config import Config
from volready.agent.needs.config_file import parse_config
from volready.agent.needs.derive import derive
from volready.agent.volumes.reader import read_volume
from volready.checks.model import Need, Reason
from volready.checks.mounts.trial import diagnose

CONFIG = """\
families:
  beegfs:
    title: BeeGFS
    programs: [beegfs-ctl]
    modules: [beegfs]
    port: 8008
    fsTypes: beegfs
    packages:
      beegfs-ctl: beegfs-utils
      beegfs.ko: {debian: beegfs-client-dkms, rhel: beegfs-client}
drivers:
  store.example.com: {family: beegfs, address: {hosts: mgmt}}
rules:
  - says: array {name} is in maintenance
    reason: VolumeUnhealthy
    confidence: certain
    means: The array is in maintenance.
    fix: Ask the storage team about {name}.
"""
VOLUME = persistent_volume("v", {"csi": {"driver": "store.example.com", "volumeAttributes": {"mgmt": "m"}}})


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    return f"--config={tmp_path / 'config.yaml'}"


@pytest.mark.parametrize("need", ["BeeGFS", "csi:store.example.com"])
def test_a_family_is_checked_and_repaired(node, config, need):
    report = node.check(config, f"--require={need}")
    assert report.reasons() == {
        "beegfs.binary.beegfs-ctl": "BinaryMissing",
        "beegfs.module.beegfs": "ModuleMissing",
    }
    assert report["beegfs.binary.beegfs-ctl"]["fix"] == "apt-get install beegfs-utils"
    script = node.run(config, f"--require={need}", command="fix")[1]
    assert "add beegfs-utils" in script and "add beegfs-client-dkms" in script
    assert node.check(config, f"--require={need}", "--ignore=beegfs").status == 0
    assert node.program("/usr/bin/beegfs-ctl").module("beegfs").check(config, f"--require={need}").status == 0


def test_its_servers_get_a_tcp_connect(node, config):
    def status():
        report = node.check(config, f"--server=beegfs://{peer.endpoint}", "--timeout=20s")
        return report[f"beegfs.server.{peer.endpoint}"]["status"]

    with Peer() as peer:
        assert status() == "pass"
    assert status() == "fail"


def test_needs_keeps_all_of_it_and_finds_the_drivers_server(config, tmp_path):
    (tmp_path / "pv.json").write_text(json.dumps(VOLUME))
    written = volready("needs", config, "-f", tmp_path / "pv.json")[1]
    assert [each["url"] for each in yaml.safe_load(written)["servers"]] == ["beegfs://m"]
    assert parse_config(written, "x").catalog.families == parse_config(CONFIG, "x").catalog.families
    (tmp_path / "config.yaml").write_text(written)
    assert volready("needs", config)[1] == written
    assert "in maintenance" in written


def test_an_address_that_cannot_be_probed_is_not_dropped_in_silence():
    catalog = parse_config("drivers: {store.example.com: {address: {hosts: mgmt}}}", "x").catalog
    (need,), (note,) = derive([VOLUME], catalog=catalog)
    assert (need.server, "not probed" in note) == (None, True)


def test_an_agent_takes_a_published_family_once_it_knows_it():
    tracker = NeedsTracker(Config(), from_cluster=True)
    assert "unknown family" in tracker.publish("servers: ['beegfs://m']", "needs").notes[0]
    tracker.configure(parse_config(CONFIG, "x"))
    assert [need.family for need in tracker.current.needs] == ["beegfs"]
    tracker.configure(Config())
    assert tracker.current.needs == []


def test_a_rule_is_tried_before_ours(config, tmp_path):
    def first_cause(flag):
        return json.loads(volready("explain", flag, "-o", "json", "-f", tmp_path / "log")[1])["causes"][0]

    (tmp_path / "log").write_text(failed("array $x7 is in maintenance: mount.nfs: Connection refused"))
    assert first_cause("--config=/dev/null")["reason"] == "ServerUnreachable"
    cause = first_cause(config)
    assert (cause["reason"], cause["confidence"]) == ("VolumeUnhealthy", "certain")
    assert (cause["message"], cause["fix"]) == (
        "The array is in maintenance.",
        "Ask the storage team about '$x7'.",
    )
    catalog = parse_config(CONFIG, "x").catalog
    assert diagnose("array a is in maintenance", Need("nfs"), catalog)[0] is Reason.VolumeUnhealthy


def test_explain_knows_your_driver(config, tmp_path):
    (tmp_path / "in").write_text(f"{json.dumps(VOLUME)}\n{failed('context deadline exceeded', 'v')}")
    assert "store.example.com" in volready("explain", config, "-f", tmp_path / "in")[1]
    assert read_volume(VOLUME, parse_config(CONFIG, "x").catalog).family == "beegfs"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("families:\n  nfs: {}", ":2: nfs: that name is taken"),
        ("families:\n  a: {}\n  A: {}", ":3: A: that name is taken"),
        ("families:\n  a.b: {}", ":2: a.b: a family's name"),
        ("families:\n  a:\n    title: Bee GFS", ":3: title: it becomes part of a condition's name"),
        ("families:\n  a:\n    title: nfs", ":3: title: another family has that title"),
        ("families:\n  a:\n    port: 70000", ":3: port: a port is a number"),
        ("families:\n  a:\n    fsTypes: ext4", ":3: fsTypes: ext4 is a local filesystem"),
        ("families:\n  a:\n    programs: [/bin/x]", "a program is given by its plain name"),
        ("families:\n  a:\n    packages: {x: -y}", "a package is given by its plain name"),
        ("families:\n  a:\n    prot: 1", ":3: unknown key 'prot'; did you mean 'port'"),
        ("rules:\n- says: x\n  reason: DiskFul", ":3: unknown reason 'DiskFul'; did you mean 'DiskFull'"),
        ("rules:\n- reason: DiskFull", ":2: rules: missing the key 'says'"),
        ("rules:\n- reason: DiskFull\n  says: a <nope>", ":3: says: .* unknown term <nope>"),
        ("rules:\n- reason: DiskFull\n  says: a {b} c {b}", ":3: says: each {name}"),
        ("rules:\n- reason: DiskFull\n  says: a ... b ... c", ":3: says: more than one gap"),
        ("rules:\n- reason: ObjectMissing\n  says: gone\n  missing: Secret", ":4: missing: every phrase"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, error):
    with pytest.raises(UsageError, match=error):
        parse_config(text, "config.yaml")


@given(st.text('ab {}<>:_.~"É1', max_size=14), st.text("a{}0.", max_size=6))
def test_any_rule_is_refused_or_works(phrase, template):
    entry = {"says": phrase, "reason": "DiskFull", "subject": template, "fix": template}
    with suppress(UsageError):
        catalog = parse_config(json.dumps({"rules": [entry]}), "x").catalog
        assert samples.explain(failed(phrase), catalog=catalog).causes
