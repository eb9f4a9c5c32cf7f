"""The labeller while its watch lags, which a real API server cannot be made to show on demand."""

import copy
import threading

import pytest

from tests.unit.fleet.builders import NOW, node_object
from volready.agent.controller.api_errors import ApiErrorLog
from volready.agent.controller.labeller import MAX_REFUSALS, NodeLabeller, WatchedNode
from volready.agent.controller.labels import WithdrawalLimit
from volready.agent.controller.watched import WatchedObjects
from volready.agent.kube.errors import ApiError

LABEL = "volready/rbd"


class LaggingCluster:
    """Enforces resourceVersion as the API server does. The mirror hears only what a test tells it."""

    def __init__(self, *nodes, stale_after=900):
        self.nodes, self.patches, self.refusal = {}, [], None
        self.mirror = WatchedObjects(self, ApiErrorLog(), "/nodes", WatchedNode.read, lambda *_: None)
        self.mirror._on_list(map(self.put, nodes))
        self.labeller = NodeLabeller(
            self, ApiErrorLog(), self.mirror, set, stale_after=stale_after, limit=WithdrawalLimit(1, False)
        )

    def put(self, node):
        old = self.nodes.get(node["metadata"]["name"], {"metadata": {"resourceVersion": "0"}})
        node["metadata"]["resourceVersion"] = str(int(old["metadata"]["resourceVersion"]) + 1)
        self.nodes[node["metadata"]["name"]] = node
        return copy.deepcopy(node)

    def patch(self, path, body):
        node = self.nodes[path.split("/")[-2]]
        self.patches.append(body)
        if self.refusal is not None:
            raise ApiError(self.refusal, "no")
        if body["metadata"].get("resourceVersion") not in (None, node["metadata"]["resourceVersion"]):
            raise ApiError(409, "changed")
        for field in ("labels", "annotations"):
            node["metadata"][field] |= body["metadata"].get(field, {})
        node["status"] = body.get("status", node["status"])
        return self.put(node)

    def round(self):
        self.labeller._round(threading.Event())


def eligible(name, status, **details):
    return node_object(name, labels={LABEL: "true"}, RBDReady=status, **details)


def test_a_heartbeat_that_the_watch_has_not_shown_yet_wins():
    cluster = LaggingCluster(eligible("live", "True"), eligible("dead", "True"), stale_after=0)
    cluster.round()
    cluster.put(eligible("live", "True", heard=NOW + 300))
    cluster.round()
    statuses = {name: node["status"]["conditions"][0]["status"] for name, node in cluster.nodes.items()}
    assert statuses == {"live": "True", "dead": "Unknown"}


def test_our_own_withdrawal_counts_before_the_watch_shows_it():
    cluster = LaggingCluster(eligible("a", "True"), eligible("b", "False"))
    cluster.round()
    cluster.mirror._on_event("MODIFIED", cluster.put(eligible("a", "False", since=NOW - 60)))
    cluster.round()
    assert [node["metadata"]["labels"][LABEL] for node in cluster.nodes.values()] == ["true", "false"]
    assert cluster.labeller.held == {"rbd": 1}


def test_nothing_is_written_while_the_watch_is_broken():
    cluster = LaggingCluster(eligible("a", "False"))
    cluster.mirror._on_error(ApiError(0, "no answer"))
    cluster.round()
    assert not cluster.patches


@pytest.mark.parametrize(("status", "tries"), [(403, MAX_REFUSALS), (500, 1), (0, 1)])
def test_a_refusing_server_is_not_asked_for_every_node(status, tries):
    cluster = LaggingCluster(*(node_object(f"n{n}", RBDReady="True") for n in range(50)))
    cluster.refusal = status
    with pytest.raises(ApiError):
        cluster.round()
    assert len(cluster.patches) == tries
