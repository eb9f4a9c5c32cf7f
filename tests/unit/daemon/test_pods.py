import threading

import pytest

from tests.lab.harness.wait import wait_for
from volready.agent.daemon.needs import PODS, NeedsTracker
from volready.agent.daemon.pods import PodWatcher
from volready.agent.kube.client import ApiError
from volready.agent.needs.config import Config

CLAIMS, VOLUMES = "/api/v1/namespaces/app/persistentvolumeclaims", "/api/v1/persistentvolumes"
OBJECTS = {
    f"{CLAIMS}/data": {"spec": {"volumeName": "files"}, "status": {"phase": "Bound"}},
    f"{CLAIMS}/grab": {"spec": {"volumeName": "not-ours"}, "status": {"phase": "Pending"}},
    f"{VOLUMES}/files": {
        "kind": "PersistentVolume",
        "metadata": {"name": "files"},
        "spec": {"nfs": {"server": "files", "path": "/x"}, "claimRef": {"namespace": "app", "name": "data"}},
    },
}


class FakeApi:
    def get(self, path):
        if path not in OBJECTS:
            raise ApiError(403, "no relationship found")
        return OBJECTS[path]


def watched(*volumes):
    tracker = NeedsTracker(Config(), from_cluster=False)
    pods = PodWatcher(FakeApi(), "n1", tracker, None)
    pods._on_list(
        iter(
            [{"metadata": {"name": "p", "namespace": "app", "uid": "u"}, "spec": {"volumes": list(volumes)}}]
        )
    )
    pods._learn()
    return tracker


def learn(*volumes):
    tracker = watched(*volumes)
    return [need.family for need in tracker.current.needs], PODS not in tracker.current.unread


def claim(name):
    return {"name": name, "persistentVolumeClaim": {"claimName": name}}


def test_needs_come_from_bound_volumes_and_never_from_inline_ones():
    assert learn(claim("data"), {"name": "i", "rbd": {"monitors": ["m"], "image": "i"}}) == (["nfs"], True)


@pytest.mark.parametrize("name", ["..", "a/b", "grab"])
def test_a_tenants_names_do_not_keep_the_source_unread(name):
    assert learn(claim("data"), claim(name)) == (["nfs"], True)


def test_a_refusal_does():
    assert learn(claim("data"), claim("refused")) == (["nfs"], False)


def test_an_empty_answer_is_an_error_and_not_an_unbound_claim(monkeypatch):
    monkeypatch.setitem(OBJECTS, f"{CLAIMS}/data", {})
    assert learn(claim("data")) == ([], False)


def test_a_pod_with_many_claims_has_them_all_read(monkeypatch):
    for number in range(20):
        name = f"c{number}"
        spec = {"local": {"path": f"/{name}"}, "claimRef": {"namespace": "app", "name": name}}
        bound = {"spec": {"volumeName": name}, "status": {"phase": "Bound"}}
        monkeypatch.setitem(OBJECTS, f"{CLAIMS}/{name}", bound)
        monkeypatch.setitem(
            OBJECTS,
            f"{VOLUMES}/{name}",
            {"kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec},
        )
    assert learn(claim("grab"), *(claim(f"c{number}") for number in range(20))) == (["local"] * 20, True)


def test_a_list_that_never_ends_does_not_keep_results_off_the_node(monkeypatch):
    monkeypatch.setattr("volready.agent.daemon.pods.LIST_PATIENCE", 0)
    tracker = NeedsTracker(Config(), from_cluster=False)
    threading.Thread(target=PodWatcher(FakeApi(), "n1", tracker, None).run, daemon=True).start()
    wait_for("the pods to be given up on", lambda: PODS not in tracker.current.untried, 30)
    assert PODS in tracker.current.unread


@pytest.mark.parametrize(("bound", "status"), [(64, "unknown"), (1, "warn")])
def test_claims_beyond_the_limit_are_unknown_only_if_the_pod_may_start(bound, status, monkeypatch):
    for name in (f"c{number}" for number in range(bound)):
        spec = {"local": {"path": "/a"}, "claimRef": {"namespace": "app", "name": name}}
        volume = {"kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
        claimed = {"spec": {"volumeName": name}, "status": {"phase": "Bound"}}
        monkeypatch.setitem(OBJECTS, f"{CLAIMS}/{name}", claimed)
        monkeypatch.setitem(OBJECTS, f"{VOLUMES}/{name}", volume)
    assert watched(*(claim(f"c{number}") for number in range(64))).current.unread_claims("local") == []
    needed = watched(*(claim(f"c{number}") for number in range(65))).current
    (finding,) = needed.unread_claims("local")
    assert (finding.status.value, "app/p" in finding.message) == (status, True)
    assert needed.unread_claims("base") == []
