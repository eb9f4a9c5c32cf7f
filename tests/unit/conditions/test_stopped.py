"""When a node whose agent has stopped is no longer believed: by every command, and by the controller."""

import pytest

from tests.unit.reports import NOW, checked, reported
from volready.agent.conditions.pods import AgentPods, by_node, pod_namespaces, read_agent_pod
from volready.agent.conditions.report import NodeReport
from volready.agent.controller.silence import SilentAgents
from volready.agent.kube.times import format_time
from volready.checks.model import Need

STOPPED = {"stopped": format_time(NOW)}
IN_A_POD = {"pod_namespace": "volready"}


def pods(*states):
    """Each came into its state at NOW."""
    items = [
        {
            "metadata": {"creationTimestamp": format_time(NOW)},
            "spec": {"nodeName": "n1"},
            "status": {
                "phase": "Pending" if state == "pulling" else "Running",
                "containerStatuses": [{"state": {"running" if state == "running" else "waiting": {}}}],
            },
        }
        for state in states
    ]
    return AgentPods({"volready": by_node(map(read_agent_pod, items))})


def report(**details):
    return NodeReport.read(reported("n1", checked(Need("base")), **details))


def first_minute(holds):
    """Of those that are looked at, each a second past the minute."""
    return next(minute for minute in range(30) if holds(60 * minute + (minute > 0)))


@pytest.mark.parametrize(
    ("details", "seen", "silent_after", "marked_after"),
    [
        pytest.param({}, None, 15, 15, id="a service that hangs"),
        pytest.param(STOPPED, None, 2, 2, id="a service that stopped"),
        pytest.param({"stopped": format_time(NOW - 1)}, None, 15, 15, id="a heartbeat since it stopped"),
        pytest.param(IN_A_POD, pods("running"), 15, 15, id="a pod that hangs"),
        pytest.param(IN_A_POD, pods("crashing", "running"), 15, 15, id="a second pod runs"),
        pytest.param(IN_A_POD, pods(), 2, 2, id="a pod that was killed and is gone"),
        pytest.param(IN_A_POD, pods("crashing"), 2, 2, id="a pod that was killed and does not start"),
        pytest.param(IN_A_POD, AgentPods({}), 15, 15, id="pods that may not be listed"),
        pytest.param(IN_A_POD | STOPPED, pods(), 2, 2, id="a pod that stopped and is gone"),
        pytest.param(IN_A_POD | STOPPED, pods("pulling"), 2, 15, id="a slow image pull"),
        pytest.param(IN_A_POD | STOPPED, AgentPods({}), 2, 15, id="perhaps a slow image pull"),
    ],
)
def test_minutes_until_it_is_silent(details, seen, silent_after, marked_after):
    node, controller = report(**details), SilentAgents(900)
    assert first_minute(lambda seconds: node.agent(NOW + seconds, seen) == "silent") == silent_after
    assert first_minute(lambda seconds: controller.is_silent(node, seconds, seen)) == marked_after


def test_each_restart_has_its_own_two_minutes():
    controller = SilentAgents(900)
    seen = [(report(**STOPPED), 0), (report(), 100), (report(**STOPPED), 110), (report(**STOPPED), 229)]
    assert not any(controller.is_silent(*each) for each in seen)
    assert controller.is_silent(report(**STOPPED), 230)


def test_nodes_cannot_choose_a_path_or_many_requests():
    named = ["", "../secrets", "volready", "volready", *(f"n{n}" for n in range(100))]
    assert pod_namespaces(named) == {"volready", "n0", "n1", "n2"}
