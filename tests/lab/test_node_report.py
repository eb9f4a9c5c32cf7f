"""A real agent's report on a real Node, and what becomes of it when the agent stops."""

import json
import signal
import time

import pytest

from tests.lab.controller_lab import install_rights, labels, operator, running_controller
from tests.lab.harness.chart import ChartNode, Release
from tests.lab.harness.cluster import NEW, OLD, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.observe import BASE_READY, History, running_agent, wait_until_healthy
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import holds_for, wait_for
from volready.agent.conditions.report import STOPPED_SECONDS, NodeReport
from volready.checks.model import Need, Reason, Status

BEYOND_THE_LIMIT = STOPPED_SECONDS + 45  # the controller looks every 30 s


@pytest.fixture(scope="module", params=[OLD, pytest.param(NEW, marks=pytest.mark.full)])
def node(request):
    with (
        Network() as network,
        Cluster(network, request.param, flags=History.FLAGS) as cluster,
        Node(cluster) as node,
    ):
        yield node


def report_of(node):
    return NodeReport.read(node.cluster.get(f"/api/v1/nodes/{node.name}"))


def agents(cluster):
    """As `volready status` sees them."""
    return {
        each["name"]: each["agent"]
        for each in json.loads(operator(cluster, "status", "-o", "json").stdout)["nodes"]
    }


def test_with_the_kubelets_credentials_it_reports_each_path_and_its_own_end(node):
    def soon():
        return report_of(node).agent(time.time() + STOPPED_SECONDS + 1)

    flags = ("--require", "local:/usr", "--require", "local:/absent")
    with running_agent(node, *flags) as first:
        wait_until_healthy(node)
        node.wait_for_condition("volready/LocalReady", "False")
        here, absent, other = (
            report_of(node).check(Need("local", path=each)) for each in ("/usr", "/absent", "/etc")
        )
        assert (here.status, absent.troubles[0].reason, other.status) == (
            Status.PASS,
            Reason.PathMissing,
            Status.UNKNOWN,
        )
        history = History(node.cluster, node.name)
        node.run([VOLREADY, "agent", "--report-stopped"])
        assert soon() == "reporting"

        assert first.stop(signal.SIGTERM) == 0
        assert (agents(node.cluster), soon()) == ({node.name: "reporting"}, "silent")

        with running_agent(node, *flags) as second:
            wait_for("the new agent to take the mark away", lambda: soon() == "reporting")
            second.stop(signal.SIGKILL)
            node.run([VOLREADY, "agent", "--report-stopped"])
            assert soon() == "silent"
            assert history.transitions() == {}


@pytest.mark.full
def test_a_service_that_stopped_is_silent_after_two_minutes():
    with (
        Network() as network,
        Cluster(network, NEW) as cluster,
        Node(cluster) as node,
        running_agent(node) as agent,
    ):
        install_rights(cluster)
        wait_until_healthy(node)
        with running_controller(cluster):
            wait_for("a label", lambda: labels(cluster, "volready/base") == {node.name: "true"})
            agent.stop(signal.SIGTERM)
            holds_for("the condition", lambda: node.condition(BASE_READY)["status"] == "True", 100)
            node.wait_for_condition(BASE_READY, "Unknown", "AgentSilent", timeout=BEYOND_THE_LIMIT - 100)
            assert operator(cluster, "status").returncode == 3
            assert labels(cluster, "volready/base") == {node.name: "true"}


@pytest.mark.full
def test_a_pod_that_is_gone_is_silent_and_one_that_waits_for_its_image_moves_no_condition():
    with (
        Network() as network,
        Cluster(network, NEW, controllers=True, flags=History.FLAGS) as cluster,
        ChartNode(cluster, "killed") as killed,
        ChartNode(cluster, "updated") as updated,
    ):
        release = Release(cluster)
        release.ensure({})
        wait_until_healthy(killed)
        wait_until_healthy(updated)
        wait_for("labels", lambda: killed.labels() and updated.labels())
        history, before = History(cluster, updated.name), updated.labels()
        victim = release.agent(killed)["metadata"]["name"]
        container = {
            "name": release.agent(killed)["spec"]["containers"][0]["name"],
            "image": "localhost/late",
        }
        spec = {
            "nodeSelector": {"kubernetes.io/hostname": updated.name},
            "containers": [container | {"imagePullPolicy": "Never"}],
        }

        killed.pause(killed.agent_pid())  # so that it cannot say that it stopped
        release.kubectl(
            "patch", "daemonset/volready-agent", "-p", json.dumps({"spec": {"template": {"spec": spec}}})
        )
        release.kubectl("delete", "pod", victim, "--force", "--grace-period=0", "--ignore-not-found")
        wait_for("the old agent to stop", lambda: report_of(updated).details.stopped, 120)
        stopped = time.monotonic()

        holds_for("the condition", lambda: killed.condition(BASE_READY)["status"] == "True", 30)
        wait_for("status to know by itself", lambda: agents(cluster)["killed"] == "silent", STOPPED_SECONDS)
        killed.wait_for_condition(BASE_READY, "Unknown", "AgentSilent", timeout=BEYOND_THE_LIMIT)
        assert not report_of(killed).details.stopped
        left = stopped + BEYOND_THE_LIMIT - time.monotonic()
        holds_for("the labels", lambda: updated.labels() == before, max(1, left))
        assert release.agent(updated)["status"]["phase"] == "Pending"
        assert agents(cluster) == {"killed": "silent", "updated": "silent"}
        assert history.transitions() == {}
