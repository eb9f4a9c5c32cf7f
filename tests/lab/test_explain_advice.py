"""Advice about claims and volumes is run word for word on a real cluster, and the data stays with its owner.

The controller manager really erases a hostPath volume, if its path has /tmp/ in it.
"""

import json
import re

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.manifests import claim, claim_source, manifest, persistent_volume, pod
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import holds_for, wait_for

DATA = "the only copy"


@pytest.fixture(scope="module")
def cluster():
    with Network() as network, Cluster(network, NEW, controllers=True) as cluster, Node(cluster):
        cluster.apply([manifest("Namespace", "shop"), manifest("Namespace", "other")])
        wait_for("the account", lambda: cluster.get("/api/v1/namespaces/shop/serviceaccounts/default"))
        yield cluster


class Storage:
    """A volume that a pod of shop has written to, and a claim of another namespace that would fit it."""

    def __init__(self, cluster, name, policy):
        self.cluster, self.name = cluster, name
        self.folder = cluster.directory / "tmp" / name
        self.folder.mkdir(parents=True)
        source = {"hostPath": {"path": str(self.folder)}}
        volume = persistent_volume(name, source, storageClassName=name, persistentVolumeReclaimPolicy=policy)
        write = ["sh", "-c", f"echo {DATA} > /data/file; exec sleep 9999"]
        cluster.apply([volume, self.claim("shop"), self.pod("writer", command=write)])
        wait_for("the data", self.has_data)
        cluster.apply(self.claim("other"))

    def claim(self, namespace):
        return claim(self.name, namespace=namespace, storageClassName=self.name)

    def pod(self, role, **spec):
        return pod(f"{self.name}-{role}", claim_source(self.name), namespace="shop", **spec)

    def has_data(self):
        file = self.folder / "file"
        return file.exists() and DATA in file.read_text()

    def phase(self):
        volume = self.cluster.get(f"/api/v1/persistentvolumes/{self.name}")
        return volume["status"]["phase"] if volume else "gone"

    def claim_phase(self, namespace):
        path = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{self.name}"
        return self.cluster.get(path)["status"]["phase"]

    def delete_claim(self):
        self.cluster.kubectl("delete", "pvc", self.name, "-n", "shop", "--wait=false")

    def stop_pods(self):
        pods = [f"{self.name}-{role}" for role in ("writer", "next")]
        self.cluster.kubectl("delete", "pod", *pods, "-n", "shop", "--ignore-not-found")

    def assert_its_owner_reads_it(self):
        reader = self.pod("reader")
        self.cluster.apply([self.claim("shop"), reader])
        name = reader["metadata"]["name"]
        wait_for("the reader", lambda: self.cluster.pod_phase(name, "shop") == "Running")
        assert DATA in self.cluster.kubectl("exec", name, "-n", "shop", "--", "cat", "/data/file").stdout
        assert self.claim_phase("other") == "Pending"


def volready(cluster, *args, **options):
    command = [VOLREADY, *args, "-o", "json", "--kubeconfig", cluster.kubeconfig("admin")]
    answer = json.loads(cluster.network.run(command, check=False, **options).stdout)
    return (answer["workloads"][0] if "workloads" in answer else answer)["causes"]


def commands_in(causes):
    return [found for each in causes for found in re.findall(r"kubectl patch .*?(?= ; |$)", each["fix"])]


def run_as_printed(cluster, command, check=True):
    script = f'PATH="{cluster.bin}:$PATH"; export HOME="{cluster.directory}"; {command}'
    return cluster.network.run(script, check=check, env={"KUBECONFIG": str(cluster.kubeconfig("admin"))})


@pytest.mark.parametrize("source", ["live", pytest.param("pasted", marks=pytest.mark.full)])
def test_a_claim_that_is_being_deleted_keeps_its_data_and_gets_it_back(cluster, source):
    storage = Storage(cluster, source, "Delete")
    storage.delete_claim()
    cluster.apply(storage.pod("next"))
    stuck = [f"{source}-next", "-n", "shop"]

    def description():
        text = cluster.kubectl("describe", "pod", *stuck).stdout
        return text if "is being deleted" in text else None

    text = wait_for("the scheduler's refusal", description)
    if source == "live":
        causes = volready(cluster, "explain", *stuck)
    else:
        causes = volready(cluster, "explain", "-f", "-", input=text)
    assert [each["reason"] for each in causes] == ["ClaimUnbound"]
    (keep,) = commands_in(causes)
    run_as_printed(cluster, keep)
    storage.stop_pods()
    wait_for("the release", lambda: storage.phase() == "Released")

    for command in ("explain", "predict"):
        offered = volready(cluster, command, f"pvc/{source}", "-n", "other")
        assert offered and not commands_in(offered)
    (reserve,) = commands_in(volready(cluster, "explain", f"pv/{source}"))
    run_as_printed(cluster, reserve)
    wait_for("the reservation", lambda: storage.phase() == "Available")
    holds_for("the other claim waits", lambda: storage.claim_phase("other") == "Pending", 3)
    storage.assert_its_owner_reads_it()

    # Advice that has gone out of date takes nothing from the claim that has the volume now.
    assert run_as_printed(cluster, reserve, check=False).returncode != 0
    assert (storage.phase(), storage.claim_phase("shop")) == ("Bound", "Bound")


def test_a_claim_that_is_made_again_gets_its_released_volume(cluster):
    storage = Storage(cluster, "again", "Retain")
    storage.delete_claim()
    storage.stop_pods()
    wait_for("the release", lambda: storage.phase() == "Released")
    cluster.apply(storage.claim("shop"))
    (reserve,) = commands_in(volready(cluster, "explain", "pvc/again", "-n", "shop"))
    assert commands_in(volready(cluster, "predict", "pvc/again", "-n", "shop")) == [reserve]
    run_as_printed(cluster, reserve)
    storage.assert_its_owner_reads_it()


def test_without_the_advice_this_cluster_erases_the_data(cluster):
    storage = Storage(cluster, "erased", "Delete")
    storage.delete_claim()
    storage.stop_pods()
    wait_for("the volume to go", lambda: storage.phase() == "gone")
    assert not storage.has_data()


def test_without_a_claim_ref_this_cluster_gives_the_data_to_another_namespace(cluster):
    storage = Storage(cluster, "taken", "Retain")
    storage.delete_claim()
    storage.stop_pods()
    wait_for("the release", lambda: storage.phase() == "Released")
    cluster.kubectl("patch", "pv", "taken", "-p", '{"spec":{"claimRef":null}}')
    wait_for("the other claim to take it", lambda: storage.claim_phase("other") == "Bound")
