"""The printed steps are run word for word in a shell, on a real cluster with two kubelets.

Each test writes a file first. Afterwards the problem is gone, and a pod reads the file.
"""

import contextlib
import io
import json
import time
from unittest import mock

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.csi import CsiPlugin
from tests.lab.harness.csi.storage import Storage
from tests.lab.harness.manifests import manifest
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import holds_for, wait_for
from tests.lab.prediction import objects
from tests.lab.prediction.objects import STORAGE, deployment, pod, stateful_set, uses
from volready.agent.cli import main
from volready.agent.cluster import store
from volready.agent.kube.paths import path_of

DATA = "the only copy"
OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"


@pytest.fixture(scope="module")
def storage():
    with (
        Network() as network,
        Cluster(network, NEW, controllers=True) as cluster,
        Node(cluster, "node1") as first,
        Node(cluster, "node2") as second,
        Storage(first, second) as storage,
    ):
        waits = {"volumeBindingMode": "WaitForFirstConsumer"}
        cluster.apply(
            [
                storage.storage_class("disk"),
                storage.storage_class("kept", reclaimPolicy="Retain"),
                storage.storage_class("local", parameters={"local": "true"}, **waits),
            ]
        )
        yield storage


class Shop:
    """One test's namespace."""

    def __init__(self, storage, name, folder):
        self.storage, self.cluster, self.name, self.folder = storage, storage.cluster, name, folder
        self.cluster.apply(manifest("Namespace", name))
        wait_for(
            "the account", lambda: self.cluster.get(f"/api/v1/namespaces/{name}/serviceaccounts/default")
        )

    def kubectl(self, *args, **options):
        return self.cluster.kubectl("-n", self.name, *args, **options).stdout

    def apply(self, *items):
        self.kubectl("apply", "-f", "-", input=json.dumps(manifest("List", "", items=items)))

    def get(self, kind, name):
        is_global = kind in ("PersistentVolume", "VolumeAttachment", "Node")
        return self.cluster.get(path_of(kind, "" if is_global else self.name, name))

    def volume_of(self, claim="data"):
        return self.get("PersistentVolumeClaim", claim)["spec"]["volumeName"]

    def running_pod(self, node=None):
        def find():
            for each in self.cluster.get(path_of("Pod", self.name))["items"]:
                is_up = each["status"]["phase"] == "Running" and "deletionTimestamp" not in each["metadata"]
                if is_up and node in (None, each["spec"]["nodeName"]):
                    return each["metadata"]["name"]
            return None

        return wait_for("a running pod", find, 180, explain=lambda: self.kubectl("get", "events"))

    def write(self, mount="/v0"):
        self.kubectl("exec", self.running_pod(), "--", "sh", "-c", f"echo {DATA} > {mount}/file")

    def read(self, mount="/v0", node=None):
        return self.kubectl(
            "exec", self.running_pod(node), "--", "sh", "-c", f"cat {mount}/file || :"
        ).strip()

    def causes(self, *args, later=900):
        """By id. It is asked `later` seconds from now, as some faults need age."""
        flags = ["-n", self.name, "-o", "json", f"--kubeconfig={self.cluster.kubeconfig('admin')}"]
        with (
            mock.patch.object(store.Cluster, "now", time.time() + later),
            self.cluster.network.entered(),
            contextlib.redirect_stdout(io.StringIO()) as output,
        ):
            main([*args, *flags])
        answer = json.loads(output.getvalue())
        holders = answer.get("workloads", [answer])
        return {x["id"]: x for each in holders for x in each.get("causes", each.get("problems"))}

    def problems(self, **options):
        """What audit holds against the namespace."""
        found = self.causes("audit", **options)
        return {id: each for id, each in found.items() if each["status"] in ("fail", "warn")}

    def shell(self, command, check=True):
        script = f'cd "{self.folder}"; PATH="{self.cluster.bin}:{VOLREADY.parent}:$PATH"; {command}'
        env = {"KUBECONFIG": str(self.cluster.kubeconfig("admin")), "HOME": str(self.cluster.directory)}
        return self.cluster.network.run(script, check=check, env=env, timeout=400)

    def follow(self, cause):
        for step in cause["steps"]:
            if step["command"]:
                # The lab's driver runs in no pod, so the search for one finds nothing.
                may_fail = step["command"].startswith(("volready explain", "kubectl get pods -A"))
                self.shell(step["command"], check=not may_fail)

    def policy_of(self, volume):
        return self.get("PersistentVolume", volume)["spec"]["persistentVolumeReclaimPolicy"]


@pytest.fixture
def shop(storage, tmp_path):
    return Shop(storage, f"shop-{tmp_path.name.replace('_', '-')[-24:].strip('-')}".lower(), tmp_path)


def claim(of_class="disk", **details):
    return objects.claim(of_class=of_class, **details)


def harmful(cause):
    return [each["command"] for each in cause["steps"] if each["command"] and each["risk"] != "none"]


@pytest.mark.parametrize(
    "kind",
    ["StatefulSet", *(pytest.param(each, marks=pytest.mark.full) for each in ("Deployment", "Pod"))],
)
def test_a_claim_that_was_deleted_by_mistake(shop, kind):
    name, mount = ("data-app-0", "/data") if kind == "StatefulSet" else ("data", "/v0")
    if kind == "StatefulSet":
        shop.apply(stateful_set(claim(), on="node1"))
    else:
        shop.apply(claim(), deployment(uses(), on="node1") if kind == "Deployment" else pod(uses()))
    shop.write(mount)
    volume = shop.volume_of(name)
    assert shop.problems() == {}

    shop.kubectl("delete", "pvc", name, "--wait=false")
    assert shop.problems(later=0)["claim.deletion-erases-data"]["status"] == "warn"
    cause = shop.causes("explain", f"pvc/{name}", later=0)["claim.deletion-erases-data"]
    # Whoever skips the first step, or may not run it, stops no pod.
    assert [shop.shell(each, check=False).returncode for each in harmful(cause)] == [1]
    shop.follow(cause)

    assert (shop.read(mount), shop.volume_of(name), shop.policy_of(volume)) == (DATA, volume, "Delete")
    assert shop.problems() == {}


@pytest.mark.full
def test_without_the_steps_that_claim_loses_its_data(shop):
    shop.apply(claim(), pod(uses()))
    shop.write()
    file = shop.storage.backend / "volumes" / shop.volume_of() / "file"
    assert file.exists()
    shop.kubectl("delete", "pvc/data", "pod/app", "--wait=false")
    wait_for("the data to be erased", lambda: not file.exists(), 120)


@pytest.mark.parametrize("asked", ["pv", pytest.param("pvc", marks=pytest.mark.full)])
def test_a_released_volume_is_bound_again(shop, asked):
    shop.apply(claim("kept"), pod(uses(), on="node1"))
    shop.write()
    volume = shop.volume_of()
    shop.kubectl("delete", "pod/app", "pvc/data")
    wait_for("the release", lambda: shop.get("PersistentVolume", volume)["status"]["phase"] == "Released")
    rival = claim("kept", name=shop.name, volumeName=volume)
    shop.cluster.kubectl("apply", "-f", "-", input=json.dumps(rival))

    if asked == "pv":
        cause = shop.causes("explain", f"pv/{volume}")["volume.released"]
    else:
        shop.apply(claim("kept", volumeName=volume))
        (cause,) = shop.causes("explain", "pvc/data").values()
    shop.follow(cause)
    shop.apply(pod(uses(), on="node1"))

    assert shop.read() == DATA
    assert (
        shop.cluster.get(path_of("PersistentVolumeClaim", "default", shop.name))["status"]["phase"]
        == "Pending"
    )
    # Steps that have gone out of date take nothing from the claim that has the volume now.
    assert shop.shell(cause["steps"][0]["command"], check=False).returncode == 1
    assert shop.causes("explain", f"pv/{volume}") == {}


@pytest.mark.full
def test_a_stale_attachment(shop):
    shop.apply(claim(), pod(uses(), on="node1"))
    shop.write()
    volume = shop.volume_of()
    shop.kubectl("delete", "pod/app")
    wait_for("the detach", lambda: f"attachments/{volume}@node1" not in shop.storage.contents(), 120)
    spec = {"attacher": shop.storage.name, "nodeName": "node2", "source": {"persistentVolumeName": volume}}
    shop.apply(manifest("VolumeAttachment", shop.name, api=STORAGE, spec=spec))
    wait_for("the attach", lambda: shop.get("VolumeAttachment", shop.name)["status"]["attached"])
    assert shop.problems(later=0) == {}
    stale = shop.problems()["attachment.stale"]

    shop.apply(pod(uses(), on="node1"))
    wait_for("the refusal", lambda: "already attached to node2" in shop.kubectl("get", "events"))
    assert shop.causes("explain", "pod/app")["attachment.not-detached"]["steps"] == stale["steps"]
    shop.follow(stale)
    assert shop.read() == DATA
    assert shop.problems() == {}

    # Had the diagnosis been wrong, and the volume mounted on that node, nothing would have been detached.
    (detach,) = harmful(stale)
    refused = shop.shell(detach.replace("node2", "node1"), check=False)
    assert refused.returncode == 1 and volume in refused.stdout


@pytest.mark.full
def test_a_deletion_that_a_finished_pod_holds_up(shop):
    write = ["sh", "-c", f"echo {DATA} > /v0/file"]
    shop.apply(claim(), pod(uses(), name="job", command=write, restartPolicy="Never"))
    wait_for("the job", lambda: shop.cluster.pod_phase("job", shop.name) == "Succeeded", 120)
    volume = shop.volume_of()
    shop.kubectl("delete", "pvc/data", "--wait=false")
    holds_for("the claim stays", lambda: shop.get("PersistentVolumeClaim", "data"), 3)

    assert "claim.deletion-stuck" not in shop.problems(later=0)
    cause = shop.problems()["claim.deletion-stuck"]
    assert "pod job" in cause["message"]
    shop.follow(cause)
    assert not shop.get("PersistentVolumeClaim", "data")

    wait_for("the release", lambda: shop.get("PersistentVolume", volume)["status"]["phase"] == "Released")
    shop.follow(shop.causes("explain", f"pv/{volume}")["volume.released"])
    shop.apply(pod(uses()))
    assert shop.read() == DATA


@pytest.mark.full
def test_an_attachment_that_stays_terminating(shop):
    shop.apply(claim(), pod(uses()))
    shop.write()
    with shop.storage.failing("ControllerUnpublishVolume", message="the array is locked"):
        shop.kubectl("delete", "pod/app")
        wait_for(
            "the error", lambda: "is locked" in shop.kubectl("get", "volumeattachments", "-o", "json"), 120
        )
        cause = shop.problems()["attachment.deletion-stuck"]
    assert "the array is locked" in str(cause["evidence"])
    shop.follow(cause)
    assert shop.problems() == {}
    shop.apply(pod(uses()))
    assert shop.read() == DATA


@pytest.mark.full
def test_a_resize_that_the_storage_refuses(shop):
    shop.apply(claim(), pod(uses()))
    shop.write()
    path = path_of("PersistentVolumeClaim", shop.name, "data")
    with shop.storage.failing("ControllerExpandVolume", "OUT_OF_RANGE", "at most 16Gi"):
        shop.apply(claim(size="100Ti"))
        wait_for("the refusal", lambda: "at most 16Gi" in shop.kubectl("get", "events"))
        assert shop.problems(later=0) == {}
        assert "resize.stuck" in shop.problems()
        # As csi-resizer does after such a code.
        status = {"allocatedResourceStatuses": {"storage": "ControllerResizeInfeasible"}}
        assert shop.cluster.request("PATCH", f"{path}/status", {"status": status})[0] == 200
        cause = shop.causes("explain", "pod/app", later=0)["resize.failed"]
        assert shop.problems(later=0)["resize.failed"]["steps"] == cause["steps"]
        shop.follow(cause)
    wait_for("the new size", lambda: shop.cluster.get(path)["status"]["capacity"] == {"storage": "2Gi"}, 180)
    assert shop.read() == DATA
    assert shop.problems() == {}


@pytest.mark.full
def test_growing_the_volumes_of_a_stateful_set(shop):
    def of_size(size):
        made = stateful_set(claim(size=size), replicas=2)
        made["spec"]["persistentVolumeClaimRetentionPolicy"] = {"whenDeleted": "Delete"}
        return made

    def states():
        return shop.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.uid} {.items[*].status.phase}")

    shop.apply(of_size("1Gi"))
    wait_for("both pods", lambda: states().count("Running") == 2, 120)
    shop.write("/data")
    before, file = states(), shop.folder / "larger.json"
    file.write_text(json.dumps(of_size("2Gi")))
    assert shop.shell(f"kubectl apply -n {shop.name} -f {file}", check=False).returncode == 1

    (cause,) = [each for each in shop.causes("predict", "-f", str(file)).values() if each["status"] == "fail"]
    shop.follow(cause)
    shop.apply(of_size("2Gi"))

    sizes = ["get", "pvc", "-o", "jsonpath={.items[*].status.capacity.storage}"]
    wait_for("the new size", lambda: shop.kubectl(*sizes) == "2Gi 2Gi", 180)
    assert (states(), shop.read("/data")) == (before, DATA)
    assert shop.problems() == {}


@contextlib.contextmanager
def third_node(shop, name):
    """It is powered off on leaving. Only it takes new pods until then."""
    storage = shop.storage
    with Node(shop.cluster, name) as node, CsiPlugin(node, name=storage.name, backend=str(storage.backend)):
        shop.cluster.kubectl("cordon", "node1", "node2")
        try:
            yield
        finally:
            shop.cluster.kubectl("uncordon", "node1", "node2")
            node.stop_kubelet()


@pytest.mark.full
def test_a_dead_node_holds_the_volume_of_a_stateful_set(shop):
    unreachable = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    impatient = [unreachable | {"tolerationSeconds": 1}]
    with third_node(shop, "dead"):
        shop.apply(stateful_set(claim(), tolerations=impatient, terminationGracePeriodSeconds=5))
        shop.write("/data")
    wait_for("the eviction", lambda: "deletionTimestamp" in shop.get("Pod", "app-0")["metadata"], 180)

    (cause,) = shop.causes("explain", "pod/app-0", later=0).values()
    assert cause["id"] == "attachment.held-by-dead-node"
    assert shop.problems()[cause["id"]]["steps"] == cause["steps"]
    shop.follow(cause)

    assert shop.read("/data") == DATA
    assert OUT_OF_SERVICE not in json.dumps(shop.get("Node", "dead")["spec"])
    assert shop.problems() == {}
    shop.cluster.kubectl("delete", "node", "dead")


@pytest.mark.full
@pytest.mark.parametrize("kind", ["StatefulSet", "Deployment"])
def test_a_local_volume_whose_node_is_gone(shop, kind):
    name, mount = ("data-app-0", "/data") if kind == "StatefulSet" else ("data", "/v0")
    node = f"gone-{kind.lower()}"
    with third_node(shop, node):
        shop.apply(
            *(
                [stateful_set(claim("local"))]
                if kind == "StatefulSet"
                else [claim("local"), deployment(uses())]
            )
        )
        shop.write(mount)
        volume, old_pod = shop.volume_of(name), shop.running_pod()
    shop.cluster.kubectl("delete", "node", node)
    shop.kubectl("delete", "pod", old_pod, "--force")  # as the pod collector would, a minute later
    wait_for("the refusal", lambda: "FailedScheduling" in shop.kubectl("get", "events"))

    cause = shop.causes("explain", f"{kind}/app")["volume.node-gone"]
    assert {"volume.node-gone"} <= shop.problems().keys()
    shop.follow(cause)

    assert shop.read(mount) == ""
    assert shop.volume_of(name) != volume
    # The old disk still has its data, for the day that the machine comes back.
    assert shop.policy_of(volume) == "Retain"
    assert (shop.storage.backend / "volumes" / volume / "file").read_text().strip() == DATA
    # Run again, the step leaves the new claim alone.
    assert [shop.shell(each, check=False).returncode for each in harmful(cause)] == [1]
    assert "deletionTimestamp" not in shop.get("PersistentVolumeClaim", name)["metadata"]
