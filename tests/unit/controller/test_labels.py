import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.fleet.builders import NOW, node
from volready.agent.common.names import WITHDRAWN
from volready.agent.controller.labels import WithdrawalLimit, choose_withdrawals, metadata_patch
from volready.agent.controller.publisher import probe_period
from volready.agent.controller.silence import SilentAgents, unknown_conditions
from volready.agent.volumes.placement import labels_named_by

LABEL = "volready/rbd"


def rbd_node(name, status, label=None, **details):
    conditions = {"RBDReady": status} if status else {}
    return node(name, labels={LABEL: label} if label else {}, **conditions, **details)


@pytest.mark.parametrize(
    ("status", "label", "becomes"),
    [
        ("True", None, "true"),
        ("True", "false", "true"),
        ("False", None, "false"),
        ("False", "yes", "false"),
        ("False", "true", "true"),  # not without leave
        ("Unknown", "true", "true"),
        ("Unknown", "false", "false"),
        ("Unknown", None, None),
        (("True", "NotInUse", ""), None, None),
        ("Maybe", "true", "true"),
        (None, "true", "true"),
    ],
)
def test_a_label_follows_its_condition(status, label, becomes):
    patch = metadata_patch(rbd_node("a", status, label), (), ())
    assert patch == ({} if becomes == label else {"labels": {LABEL: becomes}})


def test_a_servers_fault_steers_nothing():
    assert metadata_patch(rbd_node("a", "True", "true", RBDReachable="False"), ["rbd"], ["rbd"]) == {}


def test_a_withdrawal_is_remembered_until_the_repair():
    withdrawal = metadata_patch(rbd_node("a", "False", "true"), ["rbd"], ())
    assert withdrawal == {"labels": {LABEL: "false"}, "annotations": {WITHDRAWN: "rbd"}}
    assert metadata_patch(rbd_node("a", "Unknown", "false", withdrawn="rbd"), (), ()) == {}
    repair = metadata_patch(rbd_node("a", "True", "false", withdrawn="rbd"), (), ())
    assert repair == {"labels": {LABEL: "true"}, "annotations": {WITHDRAWN: None}}


@pytest.mark.parametrize(
    ("text", "of_ten"), [("25%", 3), ("0", 0), ("0%", 0), ("100 %", 10), ("4", 4), ("1%", 1)]
)
def test_limit(text, of_ten):
    assert WithdrawalLimit.parse(text).of(10) == of_ten


@pytest.mark.parametrize("text", ["", "101%", "-1", "0.5", "half"])
def test_bad_limit(text):
    assert WithdrawalLimit.parse(text) is None


def test_the_first_to_fail_are_withdrawn_and_never_ready_nodes_do_not_count():
    nodes = [rbd_node(f"bare{n}", "False", "false") for n in range(50)]
    nodes += [rbd_node(f"n{n}", "False", "true", since=NOW - n) for n in range(7)]
    nodes += [rbd_node("gone", "False", "false", withdrawn="rbd")]
    assert choose_withdrawals(nodes, WithdrawalLimit(25, True)) == ({"n6": ["rbd"]}, {"rbd": 6})


@given(st.lists(st.lists(st.sampled_from(["True", "False", "Unknown"]), min_size=8, max_size=8), max_size=8))
def test_no_history_takes_more_than_the_limit(history):
    state = [("true", "")] * 8
    for statuses in history:
        nodes = [
            rbd_node(str(n), statuses[n], label, withdrawn=mark) for n, (label, mark) in enumerate(state)
        ]
        allowed = choose_withdrawals(nodes, WithdrawalLimit(25, True)).allowed
        patches = [metadata_patch(each, allowed.get(each.name, ()), ()) for each in nodes]
        state = [
            (patch.get("labels", {}).get(LABEL, label), patch.get("annotations", {}).get(WITHDRAWN, mark))
            for patch, (label, mark) in zip(patches, state, strict=True)
        ]
        assert [label for label, _ in state].count("true") >= 6
        assert all(
            label == "true" for (label, _), status in zip(state, statuses, strict=True) if status == "True"
        )


def test_labels_named_by_volumes_and_classes():
    expressions = [{"key": LABEL}, {"key": "zone"}]
    volume = {
        "spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": expressions}]}}}
    }
    storage_class = {"allowedTopologies": [{"matchLabelExpressions": expressions}]}
    assert labels_named_by(volume) == labels_named_by(storage_class) == {LABEL}
    assert labels_named_by({"spec": {}}) == set()


@pytest.mark.parametrize("skew", [-86400, 0, 86400])
def test_silence_is_timed_on_our_own_clock(skew):
    silence = SilentAgents(900)
    first, second = (rbd_node("a", "True", heard=NOW + skew + n).report for n in (0, 300))
    seen = [(first, 0), (first, 899), (second, 900), (second, 1799), (second, 1800)]
    assert [silence.is_silent(*each) for each in seen] == [False, False, False, False, True]


def test_agents_get_time_to_return_after_an_outage():
    silence, quiet = SilentAgents(900), rbd_node("a", "True").report
    silence.is_silent(quiet, 0)
    silence.outage_ended(2000)
    assert [silence.is_silent(quiet, now) for now in (2001, 2449, 2450)] == [False, False, True]


def test_a_node_without_an_agent_or_already_marked_is_left_alone():
    silence = SilentAgents(900)
    nodes = [node("a"), rbd_node("b", ("Unknown", "AgentSilent", ""))]
    assert not any(silence.is_silent(each.report, now) for now in (0, 5000) for each in nodes)


def test_marking_moves_a_transition_time_only_with_the_status():
    marks = unknown_conditions(node("a", RBDReady="False", NFSReady="Unknown").report, "now")
    assert [(each["status"], each.get("lastTransitionTime")) for each in marks] == [
        ("Unknown", "now"),
        ("Unknown", None),
    ]
    assert not any("lastHeartbeatTime" in each for each in marks)


@pytest.mark.parametrize(
    ("nodes", "published", "period"),
    [(0, None, 30), (300, 30, 30), (301, 30, 60), (300, 60, 60), (300, 90, 30), (5000, None, 510)],
)
def test_probe_period(nodes, published, period):
    assert probe_period(nodes, published) == period
