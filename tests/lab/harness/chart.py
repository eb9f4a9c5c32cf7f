"""The shipped Containerfile and Helm chart, on lab nodes.

with Cluster(network, controllers=True) as cluster, ChartNode(cluster, "node1") as node:
    release = Release(cluster)
    release.ensure({"agent": {"podEvents": False}})
    release.agent(node)["status"]["phase"]
"""

import functools
import json
import shutil
import sysconfig
from pathlib import Path

import yaml

from tests.lab.harness.artefacts import artefact
from tests.lab.harness.cache import cached, run
from tests.lab.harness.node import Node
from tests.lab.harness.observe import fetch
from tests.lab.harness.process import CHECKOUT, LAB
from tests.lab.harness.wait import wait_for
from volready import __version__
from volready.agent.common.names import PREFIX

CHART = CHECKOUT / "packaging/chart"
CONTAINERFILE = CHECKOUT / "packaging/Containerfile"
MANIFEST = CHECKOUT / "packaging/volready.yaml"
HELM = {major: LAB / f"helm-{major}/bin/helm" for major in (3, 4)}
IMAGE = f"volready:{__version__}"
NAMESPACE = "node-checks"  # not the programs' default, so that a flag left out shows
GLIBC = ("libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1", "libutil.so.1")
KINDS = (
    "pods,daemonsets,deployments,replicasets,jobs,configmaps,secrets,serviceaccounts,"
    "leases,roles,rolebindings,clusterroles,clusterrolebindings"
)


def _write_base(root):
    """All that the Containerfile asks of a base, glibc, and a `mount` that the node may lack."""
    libraries = Path("/lib", sysconfig.get_config_var("MULTIARCH"))
    loaders = [*Path("/lib64").glob("ld-linux*"), *Path("/lib").glob("ld-linux*")]
    files = {path: path for path in (*(libraries / name for name in GLIBC), *loaders)}
    files |= {Path("/bin", name): shutil.which("busybox") for name in ("sh", "mount")}
    for path, source in files.items():
        target = root / path.relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


@functools.cache
def image_archive():
    """IMAGE, built with no registry."""
    tarball = artefact("tarball")

    def build(folder):
        work = folder / "work"
        _write_base(work / "base")
        storage = ("--storage-driver=vfs", f"--root={work}/storage", f"--runroot={work}/run")
        buildah = functools.partial(run, "buildah", *storage)
        container = buildah("from", "scratch").strip()
        buildah("add", container, work / "base", "/")
        buildah("commit", "--rm", container, "localhost/base")
        offline = ("--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base")
        buildah("build", *offline, f"--file={CONTAINERFILE}", f"--tag={IMAGE}", tarball.parent)
        buildah("push", IMAGE, f"docker-archive:{folder}/image.tar:{IMAGE}")
        shutil.rmtree(work)

    return cached("artefact-image", (tarball, CONTAINERFILE.read_text(), GLIBC), build) / "image.tar"


class ChartNode(Node):
    """A Node that holds the image, and gives its pods addresses of their own."""

    def _start(self):
        super()._start()
        self.give_pods_addresses()
        self.import_image(image_archive())

    def break_tmpfs(self):
        """Inside restoring("/usr/bin/mount"). The real mount is made to pass an option that tmpfs rejects."""
        self.install("/opt/mount", "/usr/bin/mount")
        script = '#!/bin/sh\ncase "$*" in *tmpfs*) set -- -o refused "$@";; esac\nexec /opt/mount "$@"\n'
        self.write("/usr/bin/mount", script, 0o755)

    def agent_pid(self):
        """The pod's agent, as the node numbers it; None if there is none."""
        found = self.run(["pgrep", "--oldest", "--full", "volready.agent agent --host-root"], check=False)
        return found.stdout.strip() or None

    def labels(self):
        labels = self.cluster.get(f"/api/v1/nodes/{self.name}")["metadata"]["labels"]
        return {key: value for key, value in labels.items() if key.startswith(PREFIX)}


class Release:
    def __init__(self, cluster, helm=4):
        self.cluster, self.values, self.notes = cluster, None, ""
        self._helm = [HELM[helm], f"--kubeconfig={cluster.kubeconfig()}", f"--namespace={NAMESPACE}"]
        home = cluster.directory / "helm"
        self._env = {"HOME": home, "KUBECACHEDIR": home}
        # Every breach of the strictest level is noted in the audit log.
        labels = {"pod-security.kubernetes.io/audit": "restricted"}
        cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": labels}})

    def ensure(self, values):
        """Install or upgrade, unless these values are in force, and wait until every pod is new and ready."""
        if values != self.values:
            self.upgrade(values)
        wait_for("the rollout", self._rolled_out, 240, explain=self.describe)

    def upgrade(self, values, *, chart=CHART, reuse=False):
        stored = "--reuse-values" if reuse else "--reset-values"
        argv = [*self._helm, "upgrade", "--install", "volready", chart, stored, "--values=-"]
        self.notes = self.cluster.network.run(argv, input=json.dumps(values), env=self._env).stdout
        self.values = values

    def hooks(self):
        text = self.cluster.network.run([*self._helm, "get", "hooks", "volready"], env=self._env).stdout
        return list(filter(None, yaml.safe_load_all(text)))

    def _rolled_out(self):
        apps = f"/apis/apps/v1/namespaces/{NAMESPACE}"
        daemon_set = self.cluster.get(f"{apps}/daemonsets/volready-agent")
        status = daemon_set["status"]
        assert status.get("observedGeneration") == daemon_set["metadata"]["generation"]
        assert status.get("updatedNumberScheduled") == status["desiredNumberScheduled"]
        deployment = self.cluster.get(f"{apps}/deployments/volready-controller")
        assert deployment["status"].get("observedGeneration") == deployment["metadata"]["generation"]
        assert deployment["status"].get("updatedReplicas") == len(self.pods("controller"))
        pods = self.pods("agent")
        assert len(pods) == status["desiredNumberScheduled"] and self.pods("controller")
        return all(map(is_ready, pods + self.pods("controller")))

    def start_uninstall(self, *flags):
        self.values = None
        return self.cluster.network.spawn([*self._helm, "uninstall", "volready", *flags], env=self._env)

    def pods(self, component):
        selector = f"labelSelector=app.kubernetes.io/component={component}"
        return self.cluster.get(f"/api/v1/namespaces/{NAMESPACE}/pods?{selector}")["items"]

    def agent(self, node):
        return next((pod for pod in self.pods("agent") if pod["spec"].get("nodeName") == node.name), None)

    def agent_token(self, node):
        """What the node's kubelet can always get for the agent's pod, whether or not it is mounted."""
        pod = self.agent(node)
        bound = (f"--bound-object-name={name_of(pod)}", f"--bound-object-uid={pod['metadata']['uid']}")
        return self.kubectl("create", "token", "volready-agent", "--bound-object-kind=Pod", *bound).strip()

    def exposure(self, node, other_node):
        """What the chart opens to the node's agent or to any pod, beyond what a kubelet has."""
        token, cluster = self.agent_token(node), self.cluster
        not_ready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
        status = f"/api/v1/nodes/{other_node}/status?dryRun=All"
        pods = f"/api/v1/pods?fieldSelector=spec.nodeName={other_node}"
        found = {
            "a mounted token": "serviceaccount" in node.read(f"/proc/{node.agent_pid()}/mountinfo"),
            "another Node": cluster.request("PATCH", status, not_ready, token=token)[0] != 403,
            "another node's pods": cluster.request("GET", pods, token=token)[0] != 403,
        }
        (controller,) = self.pods("controller")
        address = controller["status"]["podIP"]
        found["metrics"] = any(
            self._serves_metrics(*target)
            for target in [(address, 9642), (address, 9643), (node.address, 9641)]
        )
        return {name for name, is_open in found.items() if is_open}

    def _serves_metrics(self, address, port):
        try:
            return fetch(self.cluster.network, "/metrics", address=address, port=port)[0] == 200
        except ConnectionRefusedError:
            return False

    def replace_agent(self, node):
        """Delete the node's agent, and give the name of the pod that takes its place."""
        old = name_of(self.agent(node))
        self.cluster.request("DELETE", f"/api/v1/namespaces/{NAMESPACE}/pods/{old}")
        wait_for("a new agent", lambda: self.agent(node) and name_of(self.agent(node)) != old)
        return name_of(self.agent(node))

    def kubectl(self, *args, **options):
        return self.cluster.kubectl(f"--namespace={NAMESPACE}", *args, **options).stdout

    def leftovers(self, more_kinds=""):
        return [
            name
            for name in self.kubectl("get", KINDS + more_kinds, "-o", "name").split()
            if "volready" in name
        ]

    def describe(self):
        logs = ("logs", "--prefix", "--tail=15", "--ignore-errors", "-l", "app.kubernetes.io/name=volready")
        return self.kubectl("get", "pods,events", check=False) + self.kubectl(*logs, check=False)

    def uninstall_past_a_slow_agent(self, node):
        """One agent lingers for its whole grace period, and nothing may be cleaned until it is gone."""
        node.pause(node.agent_pid())
        helm = self.start_uninstall()

        def cleaning():
            return helm.poll() is not None or not node.condition("volready/BaseReady")

        wait_for("the cleanup", cleaning, 240, explain=self.describe)
        assert not node.agent_pid(), f"the cleanup did not wait for the agent\n{helm.output()}"
        assert helm.wait(240) == 0, helm.output()
        return helm.output()


def name_of(item):
    return item["metadata"]["name"]


def is_ready(pod):
    statuses = pod["status"].get("containerStatuses", [])
    return bool(statuses) and statuses[0]["ready"] and "deletionTimestamp" not in pod["metadata"]
