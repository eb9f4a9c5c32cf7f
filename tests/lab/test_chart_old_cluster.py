"""The chart on a cluster too old for the admission policy, installed by Helm 3. Its agents have no token."""

import json
import subprocess

import pytest

from tests.lab.harness import manifests
from tests.lab.harness.chart import NAMESPACE, ChartNode, Release, is_ready
from tests.lab.harness.cluster import OLD, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.node import KUBECONFIG
from tests.lab.harness.observe import BASE_READY, MOUNT, SECRETS_READY, own_conditions, wait_until_healthy
from tests.lab.harness.process import CHECKOUT
from tests.lab.harness.wait import wait_for
from volready import __version__

RELEASED = "ea13c68"


@pytest.fixture(scope="module")
def node():
    with (
        Network() as network,
        Cluster(network, OLD, controllers=True, audit=True) as cluster,
        ChartNode(cluster, without=["/usr/bin/rbd"]) as node,
    ):
        yield node


@pytest.fixture(scope="module")
def release(node):
    return Release(node.cluster, helm=3)


def test_the_agent_follows_the_clusters_needs_as_its_node(release, node):
    release.ensure({})
    wait_until_healthy(node)
    source = {"rbd": {"monitors": ["127.0.0.1:6789"], "image": "disk"}}
    node.cluster.apply(manifests.persistent_volume("disk", source))
    node.wait_for_condition("volready/RBDReady", "False", "BinaryMissing")
    users = {record["user"]["username"] for record in node.cluster.requests(user_agent="volready/")}
    assert users == {node.identity, f"system:serviceaccount:{NAMESPACE}:volready-controller"}

    def may_list(name, identity=node.identity):
        question = ("auth", "can-i", "list", f"configmaps{name}")
        return release.kubectl(*question, identity=identity, check=False).startswith("yes")

    assert may_list("/volready-needs") and not may_list("/other") and not may_list("")
    assert not may_list("/volready-needs", "system:node:node2")  # no agent runs there


def test_the_defaults_expose_nothing(release, node):
    release.ensure({})
    assert release.exposure(node, "node2") == set()


def test_a_credential_plugin_runs_on_the_host_and_its_failure_names_the_value_to_set(release, node):
    """As on EKS and GKE. The image has no such program."""
    release.ensure({})
    api = "client.authentication.k8s.io/v1beta1"
    user = {"exec": {"apiVersion": api, "command": "cloud-login"}}
    answer = {
        "apiVersion": api,
        "kind": "ExecCredential",
        "status": {"token": node.cluster.token(node.identity)},
    }
    with node.restoring(KUBECONFIG):
        node.write(KUBECONFIG, node.cluster.kubeconfig(user=user).read_text(), 0o600)
        pod = release.replace_agent(node)

        def log():
            return release.kubectl("logs", pod, check=False)

        wait_for("the advice", lambda: "agent.credentials=serviceAccount" in log(), explain=release.describe)
        assert "cloud-login: not found" in log() and not is_ready(release.agent(node))
        node.write("/usr/bin/cloud-login", f"#!/bin/sh\necho '{json.dumps(answer)}'\n", 0o755)
        wait_for("the agent to report", lambda: is_ready(release.agent(node)), explain=release.describe)


@pytest.mark.parametrize("fault", ["tmpfs", pytest.param("mount", marks=pytest.mark.full)])
def test_the_agent_starts_on_a_node_that_cannot_mount_a_secret(release, node, fault):
    release.ensure({})
    wait_until_healthy(node)
    with node.restoring(MOUNT):
        node.pause(node.agent_pid())  # so that only a new agent can report the fault
        if fault == "tmpfs":
            node.break_tmpfs()
        else:
            node.remove(MOUNT)
        release.kubectl("delete", "pod", "-l", "app.kubernetes.io/component=agent", "--grace-period=1")
        node.wait_for_condition(
            *(
                (SECRETS_READY, "False", "TmpfsUnavailable")
                if fault == "tmpfs"
                else (BASE_READY, "False", "BinaryMissing")
            )
        )
    wait_until_healthy(node)


def test_uninstalling_leaves_nothing(release, node):
    """These agents keep their rights to the last, so only waiting for them keeps the Node clean."""
    release.ensure({})
    wait_for("labels", node.labels)
    release.uninstall_past_a_slow_agent(node)
    wait_for("nothing to be left", lambda: release.leftovers() == [], explain=release.describe)
    assert own_conditions(node.cluster, node.name) == {}
    assert node.labels() == {}


@pytest.mark.full
def test_an_upgrade_that_reuses_the_old_defaults_closes_what_they_opened(release, node, tmp_path):
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASED, "packaging/chart"])
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive, check=True)
    values = {"image": {"tag": __version__}}
    release.upgrade(values, chart=tmp_path / "packaging/chart")
    release.ensure(values)
    assert release.exposure(node, "node2") == {
        "a mounted token",
        "another Node",
        "another node's pods",
        "metrics",
    }

    release.upgrade(values, reuse=True)
    release.ensure(values)
    assert release.exposure(node, "node2") == set()
    assert "--set valuesVersion=2" in release.notes
    wait_until_healthy(node)

    values |= {"valuesVersion": 2}
    release.upgrade(values, reuse=True)
    release.ensure(values)
    assert "a mounted token" in release.exposure(node, "node2") and "WARNING" in release.notes
