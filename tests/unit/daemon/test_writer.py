import copy

import pytest

from volready.agent.conditions.details import VolumeUse
from volready.agent.conditions.node import HEARTBEAT
from volready.agent.conditions.report import NodeReport
from volready.agent.daemon import writer as writer_module
from volready.agent.daemon.annotator import Annotator
from volready.agent.daemon.findings import CurrentFindings
from volready.agent.daemon.writer import REWORD_GAP, ConditionWriter
from volready.agent.kube.client import ApiError
from volready.checks.model import Aspect, Finding, Reason, Status

RBD = "volready/RBDReady"
OLD = "2020-01-01T00:00:00Z"


class FakeApi:
    def __init__(self, *conditions):
        self.conditions = {each["type"]: each for each in ({"type": "Ready", "status": "True"}, *conditions)}
        self.patches, self.events, self.down = [], [], False
        self.annotations, self.annotated = {}, 0

    @property
    def node(self):
        metadata = {
            "uid": "u",
            "resourceVersion": str(len(self.patches)),
            "annotations": dict(self.annotations),
        }
        return {"metadata": metadata, "status": {"conditions": copy.deepcopy(list(self.conditions.values()))}}

    def patch(self, path, body):
        if self.down:
            raise ApiError(0, "no answer")
        annotations = body.get("metadata", {}).get("annotations", {})
        self.annotations |= annotations
        self.annotated += len(annotations)
        self.patches.append(body.get("status", {}).get("conditions", []))
        for entry in self.patches[-1]:
            self.conditions[entry["type"]] = entry
            if "$patch" in entry:
                del self.conditions[entry["type"]]
        return self.node

    def create(self, path, body):
        self.events.append((body["type"], body["reason"]))


@pytest.fixture
def current():
    current = CurrentFindings()
    current.expect(Aspect.READY, ["rbd"], whole=False)
    return current


def start(api, current, clock, annotator=None):
    writer = ConditionWriter(api, "n1", current, clock, annotator)
    writer.observe(api.node)
    return writer


def post(current, ok, message="seen", provisional=False):
    status, reason = (Status.PASS, None) if ok else (Status.FAIL, Reason.BinaryMissing)
    current.post(
        "rbd", Aspect.READY, [Finding("rbd.x", status, "rbd", message, reason)], provisional=provisional
    )


def test_nothing_is_written_before_it_was_checked_with_every_source_asked(current, clock):
    api = FakeApi()
    writer = start(api, current, clock)
    writer.step()
    post(current, True, provisional=True)
    writer.step()
    assert api.patches == []
    post(current, True)
    writer.step()
    assert [[entry["type"] for entry in patch] for patch in api.patches] == [[RBD]]
    assert api.events == []


def test_idle_it_writes_once_in_five_minutes_with_jitter(current, clock):
    api = FakeApi()
    writer = start(api, current, clock)
    post(current, True)
    pauses = []
    for _ in range(20):
        pauses.append(writer.step())
        clock.now += pauses[-1] / 2
        writer.step()
        clock.now += pauses[-1] / 2 + 0.001
    assert len(api.patches) == len(set(pauses)) == 20
    assert all(0.9 * HEARTBEAT <= pause <= HEARTBEAT for pause in pauses)


def test_the_transition_time_moves_only_with_the_status_even_across_a_restart(current, clock):
    api = FakeApi({"type": RBD, "status": "False", "reason": "ModuleMissing", "lastTransitionTime": OLD})
    writer = start(api, current, clock)
    post(current, False)
    writer.step()
    assert (api.conditions[RBD]["reason"], api.conditions[RBD]["lastTransitionTime"], api.events) == (
        "BinaryMissing",
        OLD,
        [],
    )
    for ok in (True, False):
        post(current, ok)
        writer.step()
    assert api.conditions[RBD]["lastTransitionTime"] != OLD
    assert api.events == [("Normal", "ChecksPassed"), ("Warning", "BinaryMissing")]


def test_a_jump_of_the_wall_clock_changes_no_transition_and_no_schedule(current, clock, monkeypatch):
    api = FakeApi({"type": RBD, "status": "True", "lastTransitionTime": OLD})
    writer = start(api, current, clock)
    post(current, True)
    writer.step()
    monkeypatch.setattr(writer_module.time, "time", lambda: 86400.0)
    writer.step()
    clock.now += HEARTBEAT
    writer.step()
    assert (len(api.patches), api.conditions[RBD]["lastTransitionTime"]) == (2, OLD)


def test_a_message_that_keeps_changing_is_rate_limited(current, clock):
    api = FakeApi()
    writer = start(api, current, clock)
    for index in range(5):
        post(current, False, f"{index} inodes")
        writer.step()
    clock.now += REWORD_GAP
    writer.step()
    assert [patch[0]["message"] for patch in api.patches] == ["0 inodes", "4 inodes"]


def test_conditions_are_pruned_only_after_every_source_was_read(current, clock):
    api = FakeApi({"type": "volready/NFSReady", "status": "True"}, {"type": RBD, "status": "False"})
    writer = start(api, current, clock)
    for aspect in Aspect:
        writer.step()
        assert "volready/NFSReady" in api.conditions
        current.expect(aspect, ["rbd"] if aspect is Aspect.READY else [], whole=True)
    writer.step()
    assert list(api.conditions) == ["Ready", RBD]


def test_an_outage_is_retried_with_growing_pauses_and_only_the_latest_state_is_written(current, clock):
    api = FakeApi()
    api.down = True
    writer = start(api, current, clock)
    post(current, True)
    pauses = []
    for _ in range(8):
        pauses.append(writer.step())
        clock.now += pauses[-1] + 0.001
    assert pauses[0] <= 1 < 15 <= pauses[-1] <= 30
    assert "no answer" in writer.problem
    api.down = False
    post(current, False)
    writer.step()
    assert ([patch[0]["status"] for patch in api.patches], writer.problem) == (["False"], "")


def test_a_lagging_watch_causes_no_second_write_but_another_writers_change_does(current, clock):
    api = FakeApi()
    before = api.node
    writer = start(api, current, clock)
    post(current, False)
    writer.step()
    writer.observe(before)
    writer.step()
    assert (len(api.patches), len(api.events)) == (1, 1)
    writer.observe(api.patch("", {"status": {"conditions": [{"type": RBD, "status": "Unknown"}]}}))
    assert (writer.step(), api.conditions[RBD]["status"]) == (REWORD_GAP, "Unknown")  # no write storm
    clock.now += REWORD_GAP
    writer.step()
    assert api.conditions[RBD]["status"] == "False"


def test_events_that_fail_delay_no_condition_and_are_sent_later(current, clock, monkeypatch):
    def refuse(path, body):
        raise ApiError(500, "etcd for events is down")

    api = FakeApi()
    writer = start(api, current, clock)
    with monkeypatch.context() as patch:
        patch.setattr(api, "create", refuse)
        for ok, status in ((False, "False"), (True, "True")):
            post(current, ok)
            writer.step()
            assert (api.conditions[RBD]["status"], writer.problem) == (status, "")
    clock.now += REWORD_GAP
    assert (writer.step(), writer.step() > 0, len(api.events)) == (0, True, 2)


def test_the_annotation_goes_with_the_conditions_and_only_when_it_changes(current, clock):
    api, use = FakeApi(), []
    writer = start(api, current, clock, Annotator(volumes=lambda: use))
    post(current, True)
    shown = []
    for percent in (81, 84, 79, 80, 86):
        use[:] = [VolumeUse("shop/data", percent, 1)]
        clock.now += REWORD_GAP
        writer.step()
        clock.now += HEARTBEAT
        writer.step()
        shown.append(NodeReport.read(api.node).details.use[0].space)
    assert shown == [80, 80, 80, 80, 85]
    assert (len(api.patches), api.annotated) == (6, 2)


def test_a_restart_marks_and_unmarks_the_report_and_keeps_what_is_not_checked_yet(current, clock):
    api = FakeApi()
    writer = start(api, current, clock)
    post(current, False)
    writer.step()
    before = api.node
    writer.stop()
    clock.now += HEARTBEAT
    writer.step()
    assert NodeReport.read(api.node).stopped_at() is not None
    start(api, CurrentFindings(), clock).step()
    assert NodeReport.read(api.node).stopped_at() is None
    assert (api.node["status"], api.annotations) == (before["status"], before["metadata"]["annotations"])
