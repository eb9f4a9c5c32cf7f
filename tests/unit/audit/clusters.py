"""Saved clusters in which each object has its age."""

from tests.lab.harness.manifests import manifest
from tests.lab.prediction import objects
from tests.lab.prediction.objects import DEFAULT_CLASS, HOSTNAME
from tests.unit.fleet.builders import NOW
from tests.unit.predict.clusters import EBS, csi_node
from volready.agent.common.objects import CLUSTER_KINDS
from volready.agent.kube.times import format_time

DAY = 86400


def ago(seconds):
    return format_time(NOW - seconds)


def stored(item, age=3 * DAY, status=None, **metadata):
    """As the API server would have it."""
    own = item["metadata"] | metadata
    own |= {"uid": f"uid-{item['kind']}-{own['name']}", "creationTimestamp": ago(age)}
    if item["kind"] not in CLUSTER_KINDS:
        own.setdefault("namespace", "shop")
    return item | {"metadata": own} | ({"status": status} if status else {})


def node(name, *drivers, age=3 * DAY, version="v1.30.2", spec=None, limit=25):
    """With its CSINode, and no agent."""
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": ago(0), "lastTransitionTime": ago(age)}
    status = {"conditions": [ready], "nodeInfo": {"kubeletVersion": version}}
    return [
        stored(manifest("Node", name, spec=spec or {}), age, status, labels={HOSTNAME: name}),
        stored(csi_node(name, *drivers, allocatable={"count": limit}), age),
    ]


def storage_class(name="disks", provisioner=EBS, is_default=False, age=3 * DAY, waits=True):
    item = objects.storage_class(provisioner, waits, DEFAULT_CLASS if is_default else None)
    return stored(item, age, name=name)


def bound(name="data", source=None, status=None, namespace="shop", **metadata):
    """A claim and its volume."""
    holder = {"namespace": namespace, "name": name}
    source = source or objects.csi(EBS, f"vol-{name}")
    volume = objects.volume(source, f"pv-{name}", storageClassName="disks", claimRef=holder)
    claim = objects.claim(name, "disks", volumeName=f"pv-{name}")
    own = {"phase": "Bound", "capacity": {"storage": "1Gi"}} | (status or {})
    return [
        stored(claim, status=own, namespace=namespace, **metadata),
        stored(volume, status={"phase": "Bound"}),
    ]


def pending(name="data", of_class="disks", age=3 * DAY, **metadata):
    return stored(objects.claim(name, of_class), age, {"phase": "Pending"}, **metadata)


def running(*volumes, name="app", on="n1", status=None, owner="ReplicaSet", metadata=None, **spec):
    state = {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": "app", "state": {"running": {}}}],
    }
    owners = [{"kind": owner, "name": "app-5d9c7"}] if owner else []
    item = objects.pod(*volumes, name=name, node=on, **spec)
    return stored(item, status=state | (status or {}), ownerReferences=owners, **metadata or {})


def waiting(*volumes, name="new", on="n1", age=3600, why="", reason="Unschedulable", **metadata):
    """`why` is the scheduler's word, for a pod without a node."""
    status = {"phase": "Pending"}
    if why:
        status["conditions"] = [{"type": "PodScheduled", "status": "False", "reason": reason, "message": why}]
    return stored(objects.pod(*volumes, name=name, node=None if why else on), age, status, **metadata)


def event(kind, name, reason, message, age=30):
    about = {"kind": kind, "namespace": "shop", "name": name, "uid": f"uid-{kind}-{name}"}
    fields = {"involvedObject": about, "reason": reason, "message": message, "lastTimestamp": ago(age)}
    return stored(manifest("Event", f"{name}.{reason.lower()}", type="Warning", **fields), age)


def controller(replicas=1, ready=1):
    item = objects.workload("Deployment", name="disks-controller", own={"replicas": replicas})
    item["spec"]["template"]["spec"]["containers"] = [
        {"name": "csi-provisioner", "image": "csi-provisioner:v5"},
        {"name": "driver", "image": "disks:v1", "args": [f"--drivername={EBS}"]},
    ]
    return stored(item, status={"replicas": replicas, "readyReplicas": ready}, namespace="kube-system")


HEALTHY = [
    *node("n1", EBS),
    *node("n2", EBS),
    storage_class(is_default=True),
    stored(manifest("CSIDriver", EBS, api=objects.STORAGE)),
    *bound(),
    running(objects.uses()),
    stored(objects.secret("other")),
]
