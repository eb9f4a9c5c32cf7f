"""What the controller keeps of Endpoints, which any tenant can write."""

from types import SimpleNamespace

from tests.lab.harness.manifests import endpoints, persistent_volume
from volready.agent.controller.api_errors import ApiErrorLog
from volready.agent.controller.sources import Sources
from volready.agent.controller.watched import WatchedObjects
from volready.agent.volumes.servers import MAX_ENDPOINTS

MANY = [f"10.77.{n // 250}.{n % 250}" for n in range(1000)]


def gluster(name):
    return persistent_volume(name, {"glusterfs": {"endpoints": name, "endpointsNamespace": "default"}})


def test_only_the_endpoints_that_volumes_name_are_kept(monkeypatch):
    cluster = {
        "persistentvolumes": [gluster("e1")],
        "endpoints": [endpoints(f"e{number}", MANY) for number in range(20)],
    }
    watches = {}

    def start(watch, health):
        resource = watch._request[1].rpartition("/")[2]
        watches[resource] = watch
        watch._on_list(iter(cluster.get(resource, ())))

    def addresses():
        found = (each for each in sources.objects() if each["kind"] == "Endpoints")
        return {each["metadata"]["name"]: len(each["subsets"][0]["addresses"]) for each in found}

    monkeypatch.setattr(WatchedObjects, "start", start)
    sources = Sources(SimpleNamespace(), ApiErrorLog(), None, lambda: None)
    assert (addresses(), len(watches["endpoints"].values())) == ({"e1": MAX_ENDPOINTS}, 1)
    first = watches["endpoints"]
    watches["persistentvolumes"]._on_event("ADDED", gluster("e2"))
    assert (addresses().keys(), first.stop.is_set()) == ({"e1", "e2"}, True)
