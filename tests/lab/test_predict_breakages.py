"""`predict`'s warnings and blocked drains, against real kubelets and real evictions."""

import pytest

from tests.lab.harness.wait import wait_for
from tests.lab.prediction.breakages import BUDGETS, PLACEMENTS, SUB_PATHS
from tests.lab.prediction.stage import PATIENCE, staged

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]


def each_of(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda each: each.name)


@pytest.fixture(scope="module")
def stage():
    with staged([*SUB_PATHS, *PLACEMENTS]) as found:
        yield found


@pytest.fixture(scope="module")
def results(stage):
    return stage.deploy([*SUB_PATHS, *PLACEMENTS])


def verdict_of(result):
    worst = result.predictions[0]
    return " ".join([worst["verdict"], *(each["reason"] for each in worst["causes"][:1])])


def pods_in(stage, scenario):
    return [each for each in stage.items("Pod") if each["metadata"]["namespace"] == scenario.name]


@each_of(SUB_PATHS)
def test_a_sub_path_is_an_empty_folder_exactly_where_that_was_predicted(stage, results, scenario):
    assert verdict_of(results[scenario.name]) == scenario.expected
    assert results[scenario.name].running == ["node1"]
    (pod,) = pods_in(stage, scenario)
    mounted = f"/var/lib/kubelet/pods/{pod['metadata']['uid']}/volume-subpaths/v0/*/0"
    kind = stage.nodes["node1"].run(["sh", "-c", f"stat -c %F {mounted}"]).stdout.strip()
    assert kind == ("regular file" if scenario.expected == "pass" else "directory")


def test_a_daemon_stays_pending_on_the_node_without_a_slot(results):
    result = results["daemons-over-the-limit"]
    assert (verdict_of(result), result.running) == ("warn AttachLimit", ["node1"])
    assert "exceed max volume count" in result.said


def test_the_scheduler_ignores_a_volumes_match_fields(results):
    result = results["affinity-by-field"]
    assert (verdict_of(result), result.running) == ("warn TopologyMismatch", ["node2"])


@pytest.fixture(scope="module")
def drained(stage):
    """What was predicted, and the pods that a drain then left on the node."""
    stage.set_up(BUDGETS)
    stage.patch("Node", "node2", {"spec": {"unschedulable": True}})
    stage.apply(BUDGETS, "objects")
    stage.settle(BUDGETS)
    stage.patch("Node", "node2", {"spec": {"unschedulable": False}})

    def are_counted():
        # Of two budgets that take one pod, the controller keeps only one up to date.
        budgets = stage.items("PodDisruptionBudget")
        statuses = [each["status"] for each in budgets if each["metadata"]["namespace"] != "budgets-overlap"]
        is_open = not any(each["spec"].get("taints") for each in stage.items("Node")[:2])
        return is_open and all(each["currentHealthy"] == each["expectedPods"] for each in statuses)

    wait_for("the budgets", are_counted, PATIENCE)
    _, answer = stage.predict("--drain", "node1")
    flags = ("--ignore-daemonsets", "--pod-selector=app=app", "--timeout=90s")
    stage.cluster.kubectl("drain", "node1", *flags, check=False, timeout=PATIENCE)
    staying = [
        each["metadata"]["namespace"]
        for each in stage.items("Pod")
        if each["spec"].get("nodeName") == "node1" and "deletionTimestamp" not in each["metadata"]
    ]
    return answer["workloads"], staying


@each_of(BUDGETS)
def test_a_drain_hangs_exactly_where_that_was_predicted(drained, scenario):
    workloads, staying = drained
    causes = [cause for each in workloads if f" {scenario.name}/" in each["name"] for cause in each["causes"]]
    predicted = [
        each["id"] for each in causes if each["id"].startswith("eviction.") and each["status"] == "fail"
    ]
    assert set(predicted) == ({scenario.expected} if scenario.expected else set())
    assert len(predicted) == staying.count(scenario.name)
