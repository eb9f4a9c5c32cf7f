"""A cluster with three kubelets, on which scenarios are predicted and then played.

The lab's CSI plugin has no controller, so this does what its provisioner and attacher would.
"""

import contextlib
import io
import json
import re
from collections import defaultdict
from typing import NamedTuple

from tests.lab.harness.cluster import NEW, OLD, Cluster
from tests.lab.harness.csi import CsiPlugin
from tests.lab.harness.manifests import manifest, persistent_volume
from tests.lab.harness.network import Network
from tests.lab.harness.node import KUBELET, Node
from tests.lab.harness.process import LAB
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.objects import STORAGE, ZONE, csi, only
from tests.lab.prediction.scenarios import ATTACHED, FEW, GLUSTER, ON_ONE, PLAIN, REPOSITORY, STOPPABLE, TAINT
from volready.agent.cli import main
from volready.agent.common.objects import CLUSTER_KINDS
from volready.agent.kube.paths import path_of

PATIENCE = 300
VERDICTS = ("fail", "warn", "unknown", "pass")
NODES = {
    "node1": ("a", [], {}),
    "node2": ("b", ["/usr/sbin/mount.glusterfs"], {}),
    # Today's controller manager attaches no rbd volume.
    "node3": ("b", ["/usr/bin/rbd"], {"enableControllerAttachDetach": False}),
}
# Each driver's CSIDriver spec, and its nodes with their limits.
DRIVERS = {
    PLAIN: (
        {"attachRequired": False, "volumeLifecycleModes": ["Persistent", "Ephemeral"]},
        {"node1": 0, "node2": 0},
    ),
    ATTACHED: ({"attachRequired": True}, {"node1": 0, "node2": 0}),
    STOPPABLE: ({"attachRequired": True}, {"node1": 0, "node2": 0}),
    ON_ONE: ({"attachRequired": False}, {"node1": 3}),
    FEW: ({"attachRequired": False}, {"node1": 0, "node2": 2}),
}


class Result(NamedTuple):
    predictions: list  # the JSON's workloads in the scenario's namespace, worst first
    running: list  # the nodes of the pods that run
    said: str  # by the API server and in events
    pods: list  # for each pod that then exists: its prediction, and the causes that `explain` gives


class VersionedNode(Node):
    version = OLD

    def start_kubelet(self, **changes):
        self.run(["ln", "-sf", LAB / f"kubernetes-{self.version}/bin/kubelet", KUBELET])
        super().start_kubelet(**changes)


@contextlib.contextmanager
def staged(scenarios):
    """With only the drivers and paths that these scenarios need."""
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(Network())
        cluster = stack.enter_context(Cluster(network, NEW, controllers=True, audit=True))
        gluster = stack.enter_context(Gluster(network))
        gluster.create("files")
        nodes = {}
        for name, (zone, without, config) in NODES.items():
            flags = (f"--node-labels={ZONE}={zone}",)
            node = VersionedNode(cluster, name, without, kubelet_flags=flags, kubelet_config=config)
            nodes[name] = stack.enter_context(node)
        stage = Stage(cluster, nodes, gluster.address)
        stage.patch("Node", "node3", {"spec": {"taints": [TAINT]}})
        objects = [
            each
            for scenario in scenarios
            for each in stage.objects(scenario, [*scenario.given, *scenario.objects])
        ]
        drivers = [name for name in DRIVERS if name == PLAIN or name in json.dumps(objects)]
        for name in drivers:
            stage.install_driver(stack, name)
        for node in nodes.values():
            stage.prepare(stack, node, objects, drivers)
        stage.wait_for_agents()
        yield stage


class Stage:
    def __init__(self, cluster, nodes, gluster):
        self.cluster, self.nodes, self._gluster = cluster, nodes, gluster
        self._kubeconfig, self._refusals = cluster.kubeconfig(), {}

    def install_driver(self, stack, name):
        spec, limits = DRIVERS[name]
        for node, limit in limits.items():
            stack.enter_context(CsiPlugin(self.nodes[node], name=name))
            path = path_of("CSINode", "", node)
            wait_for(name, lambda path=path: name in json.dumps(self.cluster.get(path)["spec"]))
            if limit:  # an entry cannot be changed, only removed and added
                entries = self.cluster.get(path)["spec"]["drivers"]
                own = next(each for each in entries if each["name"] == name) | {
                    "allocatable": {"count": limit}
                }
                self.patch("CSINode", node, {"spec": {"drivers": [{"name": name, "$patch": "delete"}]}})
                self.patch("CSINode", node, {"spec": {"drivers": [own]}})
        self.cluster.request("DELETE", path_of("CSIDriver", "", name))
        self.create(manifest("CSIDriver", name, api=STORAGE, spec=spec))

    def prepare(self, stack, node, objects, drivers):
        """Make its folders, and start its agent."""
        specs = [each["spec"] for each in objects if "local" in each.get("spec", {})]
        paths = [each["local"]["path"] for each in specs if node.name in json.dumps(each["nodeAffinity"])]
        node.run(["mkdir", "-p", REPOSITORY, *(path for path in paths if path.startswith("/srv"))])
        node.run(["git", "init", "-q", REPOSITORY])
        needs = ["glusterfs", *(f"local:{path}" for path in paths)]
        needs += [f"csi:{name}" for name in drivers if node.name in DRIVERS[name][1]]
        servers = [f"--server=glusterfs://{self._gluster}/{name}" for name in ("files", "absent")]
        flags = ["--require=rbd"] if node.name == "node3" else ["--require", ",".join(needs), *servers]
        stack.callback(node.start_agent(*flags).stop)

    def wait_for_agents(self):
        self.nodes["node3"].wait_for_condition("volready/RBDReady", "False")
        for name in ("node1", "node2"):
            self.nodes[name].wait_for_condition("volready/GlusterFSReachable", "False", timeout=PATIENCE)
            self.nodes[name].wait_for_condition("volready/CSIReady", "True")

    def objects(self, scenario, items):
        text = re.sub(r"\bNAME\b", scenario.name, json.dumps(items)).replace(GLUSTER, self._gluster)
        return json.loads(text)

    def create(self, item, namespace=""):
        home = "" if item["kind"] in CLUSTER_KINDS else item["metadata"].get("namespace") or namespace
        status, body = self.cluster.request("POST", path_of(item["kind"], home), item)
        if status not in (201, 409):
            assert namespace and status in (403, 422), body
            self._refusals[namespace] = body["message"]

    def patch(self, kind, name, body, subresource=""):
        status, answer = self.cluster.request("PATCH", path_of(kind, "", name) + subresource, body)
        assert status in (200, 404), answer

    def items(self, kind):
        return self.cluster.get(path_of(kind))["items"]

    def predict(self, *args, kubeconfig=None):
        return self.ask("predict", *args, kubeconfig=kubeconfig)

    def ask(self, *args, kubeconfig=None):
        """The exit status and the JSON. In this process, as a hundred starts would be slow."""
        with self.cluster.network.entered(), contextlib.redirect_stdout(io.StringIO()) as output:
            status = main([*map(str, args), "-o", "json", f"--kubeconfig={kubeconfig or self._kubeconfig}"])
        return status, json.loads(output.getvalue())

    def saved(self, scenario):
        path = self.cluster.directory / f"{scenario.name}.json"
        path.write_text(
            json.dumps(
                {"apiVersion": "v1", "kind": "List", "items": self.objects(scenario, scenario.objects)}
            )
        )
        return path

    def apply(self, scenarios, part):
        for scenario in scenarios:
            for item in self.objects(scenario, getattr(scenario, part)):
                self.create(item, scenario.name)

    def set_up(self, scenarios):
        for scenario in scenarios:
            self.create(manifest("Namespace", scenario.name))
        for scenario in scenarios:
            account = f"/api/v1/namespaces/{scenario.name}/serviceaccounts/default"
            wait_for("a service account", lambda account=account: self.cluster.get(account))
        self.apply(scenarios, "given")
        counts = {each.name: sum(item["kind"] == "Pod" for item in each.given) for each in scenarios}
        self.settle([each._replace(pods=counts[each.name], stuck="") for each in scenarios])
        wait_for("the quotas", lambda: all("used" in each["status"] for each in self.items("ResourceQuota")))

    def deploy(self, scenarios):
        self.set_up(scenarios)
        answers = [self.predict("-f", self.saved(each), "-n", each.name)[1] for each in scenarios]
        self.apply(scenarios, "objects")
        return self._results(scenarios, [each for answer in answers for each in answer["workloads"]])

    def drain(self, scenarios):
        self._start_on_node1(scenarios)
        for scenario in (each for each in scenarios if each.then_gone):
            kind, name = scenario.then_gone.split("/")
            self.cluster.request("DELETE", path_of(kind, scenario.name, name))
        _, answer = self.predict("--drain", "node1")
        old = self._pod_uids()
        self.cluster.kubectl(
            "drain", "node1", "--ignore-daemonsets", "--delete-emptydir-data", timeout=PATIENCE
        )
        results = self._results(scenarios, answer["workloads"], old)
        self.patch("Node", "node1", {"spec": {"unschedulable": False}})
        return results

    def upgrade(self, scenarios):
        self._start_on_node1(scenarios)
        _, answer = self.predict("--kubelet-version", NEW)
        old, node = self._pod_uids(), self.nodes["node1"]
        self.cluster.kubectl(
            "drain", "node1", "--ignore-daemonsets", "--delete-emptydir-data", timeout=PATIENCE
        )
        node.version = NEW
        node.restart_kubelet()
        self.patch("Node", "node1", {"spec": {"unschedulable": False}})
        return self._results(scenarios, answer["workloads"], old)

    def _start_on_node1(self, scenarios):
        self._clear()
        self.set_up(scenarios)
        self.patch("Node", "node2", {"spec": {"unschedulable": True}})
        self.apply(scenarios, "objects")
        self.settle([each._replace(stuck="") for each in scenarios])
        self.patch("Node", "node2", {"spec": {"unschedulable": False}})
        wait_for(
            "node2 to take pods",
            lambda: not self.cluster.get(path_of("Node", "", "node2"))["spec"].get("taints"),
        )

    def _clear(self):
        """Earlier stages' pods would hold attachments, and be drained too."""

        def is_empty():
            found = [
                each
                for kind in ("CronJob", "Job", "Deployment", "StatefulSet", "DaemonSet", "Pod")
                for each in self._named(kind)
            ]
            for kind, namespace, name in found:
                self.cluster.request(
                    "DELETE", path_of(kind, namespace, name), {"propagationPolicy": "Background"}
                )
            return not found

        wait_for("the earlier pods to go", is_empty, PATIENCE)

    def _named(self, kind):
        return [(kind, each["metadata"]["namespace"], each["metadata"]["name"]) for each in self.items(kind)]

    def _pod_uids(self):
        return {each["metadata"]["uid"] for each in self.items("Pod")}

    def _results(self, scenarios, workloads, old=()):
        seen = self.settle(scenarios, old)
        ranked = sorted(workloads, key=lambda each: VERDICTS.index(each["verdict"]))
        return {
            name: Result(
                [each for each in ranked if f" {name}/" in each["name"]], *outcome, self._both_answers(name)
            )
            for name, outcome in seen.items()
        }

    def _both_answers(self, namespace):
        pods = self.cluster.get(path_of("Pod", namespace))["items"]
        names = [each["metadata"]["name"] for each in pods if "deletionTimestamp" not in each["metadata"]]
        return [
            (
                self.predict(f"pod/{name}", "-n", namespace)[1]["workloads"][0],
                self.ask("explain", name, "-n", namespace)[1]["causes"],
            )
            for name in names
        ]

    def settle(self, scenarios, old=()):
        """Wait until all of each scenario's pods run, or Kubernetes has said why one cannot."""
        seen = {}

        def is_decided(scenario):
            running, said = seen[scenario.name]
            if len(running) >= scenario.pods:
                return True
            # Where only some pods are stuck, the others must get the time to start.
            is_last = len(running) == scenario.pods - 1 or scenario.name in self._refusals
            return bool(scenario.stuck and re.search(scenario.stuck, said) and is_last)

        def are_decided():
            self._provision()
            self.attach()
            seen.update(self._observe(scenarios, old))
            return all(map(is_decided, scenarios))

        with contextlib.suppress(AssertionError):  # each scenario's own test says what is missing
            wait_for("the scenarios", are_decided, PATIENCE)
        return seen

    def _observe(self, scenarios, old):
        running, said = defaultdict(list), defaultdict(list)
        for pod in (each for each in self.items("Pod") if each["metadata"]["uid"] not in old):
            namespace, status = pod["metadata"]["namespace"], pod["status"]
            running[namespace] += [pod["spec"]["nodeName"]] if status["phase"] == "Running" else []
            # A series of events keeps its first text, but the condition has the scheduler's latest.
            said[namespace] += (each.get("message", "") for each in status.get("conditions", []))
        for event in (each for each in self.items("Event") if each["involvedObject"].get("uid") not in old):
            if event.get("source", {}).get("component") != "volready":
                said[event["metadata"]["namespace"]].append(event.get("message", ""))
        names = (each.name for each in scenarios)
        return {
            name: (running[name], "\n".join([self._refusals.get(name, ""), *said[name]])) for name in names
        }

    def _provision(self):
        for claim in self.items("PersistentVolumeClaim"):
            metadata, spec = claim["metadata"], claim["spec"]
            notes = metadata.get("annotations", {})
            if notes.get("volume.kubernetes.io/storage-provisioner") != PLAIN or spec.get("volumeName"):
                continue
            name = f"pvc-{metadata['uid']}"
            parameters = self.cluster.get(path_of("StorageClass", "", spec["storageClassName"])).get(
                "parameters", {}
            )
            secret = {key.rpartition("-")[2]: value for key, value in parameters.items()}
            fields = {key: spec[key] for key in ("accessModes", "storageClassName")}
            fields["claimRef"] = {key: metadata[key] for key in ("namespace", "name", "uid")}
            if node := notes.get("volume.kubernetes.io/selected-node"):
                zone = self.cluster.get(path_of("Node", "", node))["metadata"]["labels"][ZONE]
                fields["nodeAffinity"] = {"required": only(ZONE, zone)}
            source = csi(PLAIN, name, **({"nodePublishSecretRef": secret} if secret else {}))
            self.create(persistent_volume(name, source, capacity=spec["resources"]["requests"], **fields))

    def attach(self):
        running = [each for each in self.items("Deployment") if each["status"].get("readyReplicas")]
        attachers = [ATTACHED, STOPPABLE] if STOPPABLE in json.dumps(running) else [ATTACHED]
        for each in self.items("VolumeAttachment"):
            if each["spec"]["attacher"] in attachers and not each["status"]["attached"]:
                self.patch(
                    "VolumeAttachment", each["metadata"]["name"], {"status": {"attached": True}}, "/status"
                )
