"""Faults of the objects on a real cluster, through every command that can tell of them."""

import contextlib

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.objects import bound, csi, deployment, from_secret, pod, secret, uses
from tests.lab.prediction.scenarios import PLAIN, STOPPABLE, Scenario
from tests.lab.prediction.stage import Stage
from volready.agent.kube.paths import path_of

DOWN = "driver.controller-down"


@pytest.fixture(scope="module")
def stage():
    with contextlib.ExitStack() as stack:
        network = stack.enter_context(Network())
        cluster = stack.enter_context(Cluster(network, NEW, controllers=True))
        nodes = {name: stack.enter_context(Node(cluster, name)) for name in ("node1", "node2")}
        found = Stage(cluster, nodes, "")
        for name in (PLAIN, STOPPABLE):
            found.install_driver(stack, name)
        yield found


def create(stage, namespace, objects):
    scenario = Scenario(namespace, "", objects)
    stage.set_up([scenario])
    stage.apply([scenario], "objects")


def phase(stage, namespace, name):
    stage.attach()
    return stage.cluster.get(path_of("Pod", namespace, name))["status"]["phase"]


def wait_until_it_runs(stage, namespace, name):
    wait_for(f"{name} to run", lambda: phase(stage, namespace, name) == "Running", 180)


def failing(workloads):
    return [cause["id"] for each in workloads for cause in each["causes"] if cause["status"] == "fail"]


def both_answers(stage, namespace, name):
    """The ids of what `explain` is certain of, and of what `predict` fails."""
    causes = stage.ask("explain", name, "-n", namespace)[1]["causes"]
    workloads = stage.predict(f"pod/{name}", "-n", namespace)[1]["workloads"]
    return [each["id"] for each in causes if each["confidence"] == "certain"], failing(workloads)


def test_a_pod_with_one_volume_twice_hangs_and_both_commands_say_why(stage):
    objects = [
        *(each for name in ("twice", "once") for each in bound(csi(PLAIN, name), name)),
        *(each for name in "ab" for each in bound(csi(PLAIN, "same"), name)),
        pod(uses("twice"), uses("twice"), name="claim", on="node1"),
        pod(uses("a"), uses("b"), name="handle", on="node1"),
    ]
    create(stage, "twice", objects)
    for name in ("claim", "handle"):
        path = path_of("Pod", "twice", name)
        wait_for("the kubelet", lambda path=path: stage.cluster.get(path)["status"].get("containerStatuses"))
    stage.create(pod(uses("once"), name="control", on="node1"), "twice")
    wait_until_it_runs(stage, "twice", "control")

    assert both_answers(stage, "twice", "control") == ([], [])
    for name in ("claim", "handle"):
        assert both_answers(stage, "twice", name) == ([f"pod.same-{name}-twice"],) * 2
        assert phase(stage, "twice", name) == "Pending"


def test_a_running_pod_whose_secret_is_deleted_would_not_start_again(stage):
    create(stage, "deleted", [secret(), pod(from_secret())])
    wait_until_it_runs(stage, "deleted", "app")
    assert both_answers(stage, "deleted", "app") == ([], [])

    stage.cluster.request("DELETE", path_of("Secret", "deleted", "keys"))
    assert both_answers(stage, "deleted", "app") == (["object.deleted-while-in-use"],) * 2
    notes = stage.ask("explain", "app", "-n", "deleted")[1]["notes"]
    assert "no longer applies" not in " ".join(notes)


def test_an_attacher_that_is_scaled_to_zero_is_known_to_every_command(stage):
    controller = deployment(name="controller", on="node2")
    attacher = {"name": "csi-attacher", "env": [{"name": "DRIVER_NAME", "value": STOPPABLE}]}
    controller["spec"]["template"]["spec"]["containers"][0] |= attacher
    volumes = [each for name in "ab" for each in bound(csi(STOPPABLE, name), name)]

    def of_the_cluster():
        drained = stage.predict("--drain", "node1", "-n", "down")[1]["workloads"]
        return failing(drained), [each["id"] for each in stage.ask("status")[1]["driversDown"]]

    def scale(replicas):
        stage.cluster.kubectl("scale", "deploy/controller", "-n", "down", f"--replicas={replicas}")
        path = path_of("Deployment", "down", "controller")
        wait_for("the scale", lambda: stage.cluster.get(path)["status"].get("readyReplicas", 0) == replicas)

    stage.patch("Node", "node2", {"spec": {"unschedulable": True}})
    create(stage, "down", [*volumes, deployment(uses("a"))])
    pods = path_of("Pod", "down")
    app = wait_for(
        "the pod", lambda: [each for each in stage.cluster.get(pods)["items"] if each["spec"].get("nodeName")]
    )
    stage.patch("Node", "node2", {"spec": {"unschedulable": False}})
    wait_for("node2", lambda: not stage.cluster.get(path_of("Node", "", "node2"))["spec"].get("taints"))
    assert of_the_cluster() == ([], [])  # no controller is seen, as in a managed cluster
    stage.create(controller, "down")
    wait_until_it_runs(stage, "down", app[0]["metadata"]["name"])
    assert of_the_cluster() == ([], [])

    scale(0)
    assert of_the_cluster() == ([DOWN], [DOWN])
    stage.create(pod(uses("b"), name="late", on="node1"), "down")
    wait_for("the attachment", lambda: len(stage.items("VolumeAttachment")) == 2)
    assert both_answers(stage, "down", "late") == ([DOWN], [DOWN])
    assert phase(stage, "down", "late") == "Pending"

    scale(1)
    wait_until_it_runs(stage, "down", "late")
    assert both_answers(stage, "down", "late") == ([], [])
