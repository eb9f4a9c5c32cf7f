"""What `predict` passes on the word of the cluster alone, against what real kubelets then do."""

import json
import re

import pytest

from tests.lab.harness.manifests import manifest
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.objects import (
    bound,
    config_map,
    deployment,
    from_config_map,
    from_secret,
    only,
    pod,
    uses,
    workload,
)
from tests.lab.prediction.scenarios import Scenario
from tests.lab.prediction.without_agents import SCENARIOS, staged_without_agents
from tests.unit.predict.roles import RIGHTS
from volready.agent.kube.paths import path_of


@pytest.fixture(scope="module")
def stage():
    with staged_without_agents() as found:
        yield found


@pytest.fixture(scope="module")
def results(stage):
    return stage.deploy(SCENARIOS)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: each.name)
def test_the_cluster_does_what_was_predicted(results, scenario):
    (worst, *_), running, said, _ = results[scenario.name]
    reasons = [each["reason"] for each in worst["causes"][:1]]
    assert " ".join([worst["verdict"], *reasons]) == scenario.expected, worst
    if scenario.stuck:
        assert re.search(scenario.stuck, said) and not running, said
    else:
        assert len(running) == scenario.pods, said


def test_the_scheduler_renames_the_zone_of_an_in_tree_disk(stage):
    disk = {"awsElasticBlockStore": {"volumeID": "aws://a/vol-0123456789abcdef0"}}
    where = only("failure-domain.beta.kubernetes.io/zone", "a")
    scenario = Scenario("old-zone", "", [pod(uses())], given=bound(disk, where=where))
    stage.set_up([scenario])
    status, answer = stage.predict("-f", stage.saved(scenario), "-n", scenario.name)
    assert (status, answer["workloads"][0]["nodes"]) == (0, ["node1"])
    stage.apply([scenario], "objects")
    path = path_of("Pod", scenario.name, "app")
    wait_for("the pod to get that node", lambda: stage.cluster.get(path)["spec"].get("nodeName") == "node1")


def test_a_config_map_that_loses_a_key_stops_the_next_pod(stage):
    given = [config_map(old="1"), deployment(from_config_map(key="old"))]
    scenario = Scenario("renamed-key", "", [config_map(new="1")], "non-existent config key", given=given)
    stage.set_up([scenario])
    stage.settle([scenario._replace(stuck="")])
    flags = "-n", scenario.name
    assert stage.predict("-f", stage.saved(scenario._replace(objects=given[:1])), *flags)[0] == 0
    status, answer = stage.predict("-f", stage.saved(scenario), *flags)
    assert (status, [each["name"] for each in answer["workloads"]]) == (1, ["Deployment renamed-key/app"])

    old = {each["metadata"]["uid"] for each in stage.items("Pod")}
    stage.cluster.kubectl("replace", "-f", stage.saved(scenario), *flags)
    stage.cluster.kubectl("delete", "pods", "--all", "--wait=false", *flags)
    running, said = stage.settle([scenario], old)[scenario.name]
    assert scenario.stuck in said and not running


@pytest.mark.parametrize("name", RIGHTS)
def test_a_hook_may_make_a_secret_only_if_the_api_server_lets_it(stage, name):
    roles = json.loads(json.dumps(RIGHTS[name].objects).replace('"HERE"', f'"{name}"'))
    objects = [*roles, workload("Job", name="hook", serviceAccountName="hook"), pod(from_secret())]
    scenario = Scenario(name, "", objects)
    stage.create(manifest("Namespace", name))
    _, answer = stage.predict("-f", stage.saved(scenario), "-n", name)

    stage.cluster.kubectl("apply", "-n", name, "-f", stage.saved(scenario._replace(objects=roles)))
    as_hook = f"--as=system:serviceaccount:{name}:hook"
    made = stage.cluster.kubectl("create", "secret", "generic", "keys", "-n", name, as_hook, check=False)
    assert made.returncode == 0 or "forbidden" in made.stderr
    assert answer["workloads"][-1]["verdict"] == ("fail" if made.returncode else "warn")


def test_a_kustomize_folder_is_judged_as_kubectl_applies_it(stage, tmp_path, monkeypatch):
    scenario = Scenario("overlay", "", [])
    stage.set_up([scenario])
    monkeypatch.setenv("PATH", str(stage.cluster.bin))
    overlay = {
        "namespace": scenario.name,
        "namePrefix": "prod-",
        "resources": ["../base"],
        "configMapGenerator": [{"name": "settings", "literals": ["mode=a"]}],
    }
    files = {
        "base/kustomization.yaml": {"resources": ["app.json"]},
        "base/app.json": deployment(from_config_map(key="mode")),
        "prod/kustomization.yaml": overlay,
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    assert stage.predict("-k", tmp_path / "base", "-n", scenario.name)[0] == 1
    status, answer = stage.predict("-f", tmp_path)
    entries = [(each["name"], each["file"]) for each in answer["workloads"]]
    assert (status, entries) == (0, [("Deployment overlay/prod-app", str(tmp_path / "base/app.json"))])

    monkeypatch.undo()
    stage.cluster.kubectl("apply", "-k", tmp_path / "prod")
    assert stage.settle([scenario])[scenario.name][0]
