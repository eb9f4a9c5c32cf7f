"""`volready predict` against what a real scheduler and real kubelets then do."""

import re

import pytest

from tests.agreement_of_commands import assert_agreement
from tests.lab.harness.manifests import rule
from tests.lab.prediction.objects import claim, from_secret, pod, secret, uses
from tests.lab.prediction.scenarios import DEPLOYS, DRAINS, UPGRADES, WITH_DEFAULT_CLASS, Scenario
from tests.lab.prediction.stage import staged

STAGES = (("deploy", DEPLOYS), ("deploy", WITH_DEFAULT_CLASS), ("drain", DRAINS), ("upgrade", UPGRADES))
SCENARIOS = [each for _, scenarios in STAGES for each in scenarios]
READER = "system:serviceaccount:default:reader"


@pytest.fixture(scope="module")
def chosen(request):
    """Only the scenarios whose tests are to run are played."""
    asked = (getattr(item, "callspec", None) for item in request.session.items if item.path == request.path)
    names = {each.id for each in asked if each}
    return [each for each in SCENARIOS if each.name in names]


@pytest.fixture(scope="module")
def stage(chosen):
    with staged(chosen) as found:
        yield found


@pytest.fixture(scope="module")
def results(stage, chosen):
    found = {}
    for action, scenarios in STAGES:
        if playing := [each for each in scenarios if each in chosen]:
            found |= getattr(stage, action)(playing)
    return found


every_scenario = pytest.mark.parametrize(
    "scenario",
    [pytest.param(each, id=each.name, marks=() if each.in_ci else pytest.mark.full) for each in SCENARIOS],
)


@pytest.mark.timeout(3600)
@every_scenario
def test_the_cluster_does_what_was_predicted(results, scenario):
    predictions, running, said, _ = results[scenario.name]
    # Before an upgrade, only what would break is listed.
    assert predictions or scenario in UPGRADES
    worst = predictions[0] if predictions else {"verdict": "pass", "causes": []}
    reasons = [each["reason"] for each in worst["causes"][:1]]
    assert " ".join([worst["verdict"], *reasons]) == scenario.expected, worst
    all_run = len(running) >= scenario.pods
    assert all_run or (scenario.stuck and re.search(scenario.stuck, said)), said
    if worst["verdict"] in ("pass", "fail"):
        assert all_run == (worst["verdict"] == "pass"), said
    if predictions and worst["verdict"] != "fail":
        assert set(running) <= {*worst["nodes"], *worst["uncheckedNodes"]}


@pytest.mark.timeout(3600)
@every_scenario
def test_explain_and_predict_agree_on_the_pods_that_exist(results, scenario):
    *_, pods = results[scenario.name]
    for prediction, causes in pods:
        assert_agreement(prediction, causes)
    if scenario.fault:
        assert scenario.fault in [each["id"] for _, causes in pods for each in causes[:1]]


def test_it_only_reads_and_names_the_rights_that_it_lacks(stage):
    objects = [claim(), pod(from_secret(key="key")), pod(uses(), name="claimant")]
    scenario = Scenario("rights", "", objects, given=[secret()])
    stage.set_up([scenario])
    flags = ("-f", stage.saved(scenario), "-n", scenario.name)
    kubeconfig = stage.cluster.kubeconfig(READER)

    status, answer = stage.predict(*flags, kubeconfig=kubeconfig)
    assert (status, [each["verdict"] for each in answer["workloads"]]) == (3, ["unknown", "unknown"])
    lacking = {cause["subject"] for each in answer["workloads"] for cause in each["causes"]}
    assert {"get secrets in rights", "list nodes", "get storageclasses"} <= lacking

    stage.cluster.grant(READER, [rule("nodes", "list"), rule("secrets", "get")])
    assert stage.predict(*flags, kubeconfig=kubeconfig)[1]["workloads"][0]["verdict"] == "pass"
    requests = stage.cluster.requests(READER)
    assert {each["verb"] for each in requests} == {"get", "list"}
    of_secrets = [each["requestURI"] for each in requests if each["objectRef"]["resource"] == "secrets"]
    assert of_secrets and all(
        re.search(r"/keys\?includeObject=(None|Metadata)$", each) for each in of_secrets
    )
