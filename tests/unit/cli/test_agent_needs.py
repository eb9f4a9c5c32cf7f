"""A `check` or `fix` that names no needs takes those of the agent beside it."""

from dataclasses import replace

import pytest

from tests.unit.released.support import SAMPLES
from volready.agent.daemon.lock import NodeLock
from volready.agent.daemon.needs import NeedsTracker
from volready.agent.daemon.saved_needs import PATH, NeedsSaver, read_agent_needs
from volready.agent.needs.config import Config
from volready.agent.needs.config_file import parse_config
from volready.checks.host.tree import Tree
from volready.checks.model import Need


@pytest.fixture
def start(node):
    alive = []  # a tracker that is collected lets go of the file, as a dead agent does

    def start(config):
        assert NodeLock(Tree(str(node.root))).take()
        tracker = NeedsTracker(config, from_cluster=False)
        NeedsSaver(Tree(str(node.root)), tracker)
        alive.append(tracker)
        return tracker

    return start


def notes(report):
    return " ".join(report.document["notes"])


def test_the_file_follows_the_agent(node, start):
    tracker = start(Config())
    assert "has not read all sources (node, pods)" in notes(node.check())
    tracker.node_seen({}, had_kubelet=False, is_ready=False)
    tracker.learn((Need("rbd", learnt=True, sources=("PersistentVolume é😀",)),), whole=True)
    report = node.check()
    assert (report.status, report["rbd.binary.rbd"]["sources"]) == (1, ["PersistentVolume é😀"])
    assert notes(report) == f"used the needs of the agent that runs here ({PATH}): rbd"
    _, script, said = node.run("--kubelet-version=1.25", command="fix")
    assert "ceph-common" in script and "used the needs of the agent" in said
    assert node.check("--require=base").status == 0
    tracker.learn((), whole=True)
    assert node.check().status == 0


def test_every_key_of_a_config_survives_and_the_clusters_needs_stay_marked(node, start):
    config = parse_config((SAMPLES / "config.yaml").read_text(), "sample")
    tracker = start(config)
    tracker.node_seen({"pool": "web"}, had_kubelet=False, is_ready=False)
    saved = read_agent_needs(Tree(str(node.root))).config
    assert set(saved.needs) == {replace(need, selector=()) for need in tracker.current.needs}
    assert any(need.learnt for need in saved.needs)
    assert (saved.ignore, saved.catalog.drivers) == (config.ignore, config.catalog.drivers)


def test_the_agents_families_and_ignores_are_used(node, start):
    start(parse_config("families: {own: {programs: [a, b]}}\nrequire: own\nignore: own.binary.b", "test"))
    assert list(node.check().reasons()) == ["own.binary.a"]


def test_a_file_that_no_agent_holds_is_not_used(node):
    report = node.file(PATH, "# unread:\nrequire: rbd\n").check()
    assert (report.status, notes(report)) == (0, "")
    assert NodeLock(Tree(str(node.root))).take()  # as an agent that saves nothing does
    report = node.check()
    assert (report.status, "were not used" in notes(report)) == (0, True)


def test_a_failed_save_leaves_no_old_needs_in_use(node, start):
    tracker = start(Config((Need("rbd"),)))
    node.path(f"{PATH}.new").mkdir()
    tracker.configure(Config((Need("nfs"),)))
    assert "were not used" in notes(node.check())
