"""What is asked of the API server, by `explain` and by the agent's events on pods."""

import copy
import subprocess
import sys

import pytest

from tests.lab.harness.manifests import claim, claim_source, endpoints, manifest, persistent_volume, pod
from tests.unit.explain.samples import PASSWORD, explain_pod, failed, gist
from volready.agent.cluster.live import AS_TABLE
from volready.agent.cluster.targets import Question
from volready.agent.daemon import pod_events
from volready.agent.explain.inquiry import explain_live
from volready.agent.kube.errors import ApiError
from volready.agent.report.explanation import as_json
from volready.checks.model import Aspect, Finding, Need, Reason, Status

PODS = "/api/v1/namespaces/default/pods"
EVENTS = "/api/v1/namespaces/default/events"
NFS = {"nfs": {"server": "tenant.test", "path": "/"}}
NO_HELPER = Finding(
    "nfs.binary.x", Status.FAIL, "mount.nfs", "no mount.nfs", Reason.BinaryMissing, "install it"
)


class Api:
    kubectl_flags = ()

    def __init__(self, objects=None):
        self.objects, self.asked, self.events = objects or {}, [], {}

    def get(self, path, params=None, accept=None):
        self.asked.append((path, accept))
        found = self.objects.get(path, 404)
        if isinstance(found, int):
            raise ApiError(found, "refused")
        return copy.deepcopy(found)

    def list(self, path, params=None):
        return self.get(path) if path in self.objects else []

    def create(self, path, body):
        self.asked.append((path, None))
        if self.events.setdefault(body["metadata"]["name"], body) is not body:
            raise ApiError(409, "exists")


def waiting(volume, name="web"):
    item = pod(name, volume, node="node1") | {"status": {"phase": "Pending"}}
    item["metadata"]["uid"] = f"uid-{name}"
    return item


def event(uid, message):
    return {
        "involvedObject": {"kind": "Pod", "name": "web", "uid": uid},
        "reason": "FailedMount",
        "message": message,
    }


def test_of_a_secret_only_a_table_row_is_asked_for_and_none_of_it_printed():
    secret, path = (
        manifest("PartialObjectMetadata", "tls", "default"),
        "/api/v1/namespaces/default/secrets/tls",
    )
    secret["metadata"] |= {"uid": "1", "annotations": {"last-applied": PASSWORD}}
    api = Api({f"{PODS}/web": waiting({"secret": {"secretName": "tls"}}), path: secret})
    assert PASSWORD not in as_json(explain_pod(api, "default", "web"))
    assert [accept for asked, accept in api.asked if "secrets" in asked] == [AS_TABLE]


def test_an_optional_or_unused_secret_may_be_missing():
    optional = waiting({"secret": {"secretName": "tls", "optional": True}})
    optional["spec"]["volumes"].append({"name": "unused", "secret": {"secretName": "other"}})
    causes = gist(explain_pod(Api({f"{PODS}/web": optional}), "default", "web"))
    assert "ObjectMissing" not in [reason for reason, *_ in causes]


@pytest.mark.parametrize("status", [403, 500])
def test_an_object_that_cannot_be_read_is_not_called_missing(status):
    objects = {f"{PODS}/web": waiting({"secret": {"secretName": "tls"}}), "/api/v1/nodes/node1": status}
    report = explain_pod(Api(objects | {"/api/v1/namespaces/default/secrets/tls": status}), "default", "web")
    assert gist(report) == [("Undetermined", "pod", "possible")]
    assert [note for note in report.notes if "get secrets in default" in note]


def test_the_events_of_an_earlier_pod_of_the_same_name_do_not_count():
    events = [
        event("earlier", failed("no fc disk found")),
        event("uid-web", failed("mount.nfs: Connection refused")),
    ]
    api = Api({f"{PODS}/web": waiting(NFS), EVENTS: events, "/api/v1/nodes/node1": manifest("Node", "node1")})
    assert gist(explain_pod(api, "default", "web")) == [("ServerUnreachable", "tenant.test", "likely")]


def test_a_sweep_asks_for_each_thing_once():
    pods = [waiting({"secret": {"secretName": "tls"}}, f"web-{n}") for n in range(50)]
    api = Api({"/api/v1/pods": pods, EVENTS: [], "/api/v1/nodes/node1": manifest("Node", "node1")})
    (cause,) = explain_live(api, Question(), "").causes
    assert (cause.subject, len(cause.pods), len(api.asked)) == ("Secret default/tls", 50, 7)


def test_the_agent_does_not_load_the_diagnosis():
    script = "import sys, volready.agent.daemon.pod_events; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "daemon.lookups" in loaded and "agent.cluster" not in loaded and "checks.errors" not in loaded


class Agent:
    def __init__(self, api, host=(NO_HELPER,), current=()):
        self.now, self.checked = 0.0, []

        def check(needs):
            self.checked += needs
            return list(host)

        self.events = pod_events.PodEvents(
            api, "node1", check=check, findings=lambda: list(current), clock=lambda: self.now
        )

    def run_for(self, seconds):
        for _ in range(int(seconds / pod_events.STEP)):
            self.now += pod_events.STEP
            self.events.step()


def volume_objects(source, holder="data"):
    volume = persistent_volume("pv", source, claimRef={"namespace": "default", "name": holder})
    claims = "/api/v1/namespaces/default/persistentvolumeclaims"
    return {f"{claims}/data": claim("data", "pv"), "/api/v1/persistentvolumes/pv": volume}


def messages(api):
    return [(each["reason"], each["message"]) for each in api.events.values()]


def test_a_stuck_pod_gets_one_event_even_from_a_restarted_agent():
    api = Api()
    for _ in range(2):
        agent = Agent(api)
        agent.events.saw(waiting(NFS))
        agent.run_for(500)
    assert messages(api) == [("BinaryMissing", 'Volume "data" cannot mount: no mount.nfs. Fix: install it')]
    assert len(api.asked) == 2
    assert set(agent.checked) == {Need("nfs", learnt=True)}  # not the tenant's server


def test_an_expired_event_is_written_again():
    agent = Agent(api := Api())
    agent.events.saw(waiting(NFS))
    agent.run_for(60)
    api.events.clear()
    agent.run_for(1000)
    assert len(api.events) == 1


def test_a_pod_that_starts_or_goes_or_has_no_known_cause_gets_none():
    agent = Agent(api := Api())
    for name in ("starts", "deleted", "unlisted"):
        agent.events.saw(waiting(NFS, name))
    agent.run_for(pod_events.FIRST_LOOK - pod_events.STEP)
    running = waiting(NFS, "starts") | {"status": {"containerStatuses": [{"state": {"running": {}}}]}}
    agent.events.saw(waiting(NFS, "deleted"), deleted=True)
    assert len(list(agent.events.listed([running, waiting({"secret": {"secretName": "tls"}})]))) == 2
    agent.run_for(600)
    assert api.asked == []


def test_a_flood_of_stuck_pods_is_rate_limited_and_none_is_lost():
    agent = Agent(api := Api())
    for number in range(100):
        agent.events.saw(waiting(NFS, f"web-{number}"))
    agent.run_for(60)
    assert len(api.events) == pod_events.EVENTS_PER_MINUTE
    agent.run_for(300)
    assert len(api.events) == 100


def test_missing_endpoints_are_named_but_forbidden_ones_are_not():
    objects = volume_objects({"glusterfs": {"endpoints": "bricks", "path": "a"}})
    for status, count in ((403, 0), (404, 1)):
        agent = Agent(api := Api(objects | {"/api/v1/namespaces/default/endpoints/bricks": status}), host=())
        agent.events.saw(waiting(claim_source("data")))
        agent.run_for(20)
        assert sum("Endpoints default/bricks do not exist" in text for _, text in messages(api)) == count


@pytest.mark.parametrize(
    ("holder", "source", "told"), [("data", "pv", 1), ("data", "other", 0), ("theirs", "pv", 0)]
)
def test_a_dead_server_is_told_only_to_the_pod_whose_volume_it_serves(holder, source, told):
    sources = (f"PersistentVolume {source}",)
    dead = Finding(
        "nfs.server.a", Status.FAIL, "a", "dead", Reason.NoRoute, aspect=Aspect.REACHABLE, sources=sources
    )
    agent = Agent(api := Api(volume_objects(NFS, holder)), host=(), current=[dead])
    agent.events.saw(waiting(claim_source("data")))
    agent.run_for(20)
    assert len(api.events) == told
    assert all(need.server is None for need in agent.checked)


def test_one_namespaces_flood_does_not_keep_another_waiting():
    agent = Agent(api := Api())
    for number in range(200):
        agent.events.saw(waiting(NFS, f"web-{number}"))
    agent.run_for(30)
    other = waiting(NFS, "other")
    other["metadata"]["namespace"] = "other"
    agent.events.saw(other)
    agent.run_for(60)
    assert any(name.startswith("other.") for name in api.events)


@pytest.mark.parametrize(
    ("failing", "reason", "path", "blamed"),
    [
        ("192.0.2.1/gone", "RemotePathMissing", "gone", True),
        ("192.0.2.1/gone", "RemotePathMissing", "/gone/folder", True),
        ("192.0.2.1/gone", "RemotePathMissing", "fine", False),
        ("192.0.2.1/gone", "VolumeNotStarted", "gone-not", False),
        ("192.0.2.1/gone", "ServerUnreachable", "fine", True),
    ],
)
def test_a_missing_volume_is_not_blamed_on_pods_that_use_another_of_its_server(failing, reason, path, blamed):
    condition = {"type": "volready/GlusterFSReachable", "status": "False", "reason": reason}
    node = manifest("Node", "node1", status={"conditions": [condition | {"message": f"{failing}: seen"}]})
    objects = volume_objects({"glusterfs": {"endpoints": "bricks", "path": path}}) | {
        f"{PODS}/web": waiting(claim_source("data")),
        "/api/v1/nodes/node1": node,
        "/api/v1/namespaces/default/endpoints/bricks": endpoints("bricks", ["192.0.2.1"]),
    }
    objects["/api/v1/namespaces/default/persistentvolumeclaims/data"]["status"] = {"phase": "Bound"}
    causes = explain_pod(Api(objects), "default", "web").causes
    assert any("GlusterFSReachable" in line for cause in causes for line in cause.evidence) == blamed
