"""What Helm and promtool make of the chart, with no cluster."""

import dataclasses
import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.lab.harness.cache import run
from tests.lab.harness.chart import CHART, HELM, MANIFEST
from tests.lab.harness.process import CHECKOUT
from volready import __version__
from volready.agent.needs import config_file as config
from volready.agent.volumes.placement import pod_selector
from volready.checks.model import Need

MONITORING = {"podMonitor": True, "prometheusRule": True, "grafanaDashboard": True, "labels": {"team": "a"}}
ARCH = "kubernetes.io/arch"
WORKLOADS = ("DaemonSet/agent", "Deployment/controller", "Job/cleanup")
SCHEMA = json.loads((CHART / "values.schema.json").read_text())


def template(values, version="1.30.0", helm=4, flags=()):
    argv = [
        HELM[helm],
        "template",
        "any",
        CHART,
        f"--kube-version={version}",
        "--namespace=123",
        "--values=-",
        *flags,
    ]
    return subprocess.run(argv, input=json.dumps(values), capture_output=True, text=True, timeout=120)


def render(values, **options):
    """The objects, by "Kind/name" without the name's "volready-"."""
    done = template(values, **options)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {f"{each['kind']}/{each['metadata']['name'].removeprefix('volready-')}": each for each in objects}


def pod_spec(workload):
    return workload["spec"]["template"]["spec"]


def fits(workload, labels):
    selector = pod_selector(pod_spec(workload))
    return Need("base", selector=selector).applies_to(labels | {"kubernetes.io/os": "linux"})


def arguments(workload):
    return pod_spec(workload)["containers"][0]["args"]


@pytest.mark.parametrize("helm", HELM)
def test_the_chart_passes_lint_and_keeps_a_numeric_namespace_as_text(helm):
    run(HELM[helm], "lint", "--strict", CHART)
    objects = render({"monitoring": MONITORING}, helm=helm).values()
    places = [place for each in objects for place in (each["metadata"], *each.get("subjects", ()))]
    assert {place.get("namespace") for place in places} == {"123", None}


def test_the_plain_manifest_is_in_step(tmp_path):
    run("make", "-C", CHECKOUT, "manifest", f"HELM={HELM[4]}", f"MANIFEST={tmp_path}/new.yaml")
    assert MANIFEST.read_text() == (tmp_path / "new.yaml").read_text(), "run make manifest"
    assert "helm.sh/hook" not in MANIFEST.read_text()


def test_the_packaged_chart_has_the_programs_version_and_its_files(tmp_path):
    run(HELM[4], "package", CHART, "--destination", tmp_path)
    with tarfile.open(tmp_path / f"volready-{__version__}.tgz") as archive:
        assert yaml.safe_load(archive.extractfile("volready/Chart.yaml"))["appVersion"] == __version__
        assert {"volready/files/alerts.yaml", "volready/values.schema.json"} <= set(archive.getnames())


def test_every_value_is_in_the_schema_and_the_docs():
    page = (CHECKOUT / "docs/daemonset.md").read_text()
    for name, value in yaml.safe_load((CHART / "values.yaml").read_text()).items():
        if isinstance(value, dict):
            assert SCHEMA["properties"][name]["properties"].keys() == value.keys()
        names = [f"{name}.{key}" for key in value] if isinstance(value, dict) else [name]
        assert [each for each in names if f"`{each}`" not in page] == []


@pytest.mark.parametrize("sample", ["v1-full.yaml", "v1-short.yaml"])
def test_a_config_file_means_the_same_as_values(sample):
    keys = SCHEMA["properties"]["agent"]["properties"]["config"]["properties"]
    assert keys.keys() == {field.name for field in dataclasses.fields(config._File)}
    given = yaml.load((CHECKOUT / "tests/unit/needs/samples" / sample).read_text(), yaml.BaseLoader)
    given |= {"version": 1}
    rendered = render({"agent": {"config": given}})["ConfigMap/agent"]["data"]["config.yaml"]
    assert config.parse_config(rendered, "chart") == config.parse_config(json.dumps(given), "file")


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"agents": {}}, "agents"),
        ({"image": {"repository": "registry.example:5000/volready:1.0"}}, "repository"),
        ({"image": {"architectures": ["aarch64"]}}, "architectures"),
        ({"agent": {"credentials": "node"}}, "credentials"),
        ({"agent": {"config": {"requires": ["nfs"]}}}, "requires"),
        ({"agent": {"config": {"interval": "soon"}}}, "interval"),
        ({"agent": {"maxUnavailable": "0%"}}, "maxUnavailable"),
        ({"agent": {"podLabels": {"app.kubernetes.io/name": "x"}}}, "app.kubernetes.io/name"),
        ({"controller": {"maxWithdrawn": "101%"}}, "maxWithdrawn"),
        ({"controller": {"enabled": False}, "monitoring": {"prometheusRule": True}}, "controller.enabled"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(values, named):
    done = template(values)
    assert done.returncode != 0 and named in done.stderr


TOKEN = {"credentials": "serviceAccount"}
POLICIES = {"controller", "controller-objects", "cleanup"}


@pytest.mark.parametrize(
    ("version", "agent", "confined"),
    [
        ("1.29.9", TOKEN, set()),
        ("v1.30.0-eks-1", TOKEN, {"agent", *POLICIES}),
        ("1.34.3", TOKEN | {"admissionPolicy": False}, set()),
        ("1.34.3", {}, POLICIES),
    ],
)
def test_the_policies_come_where_they_can_work(version, agent, confined):
    objects = render({"agent": agent}, version=version).values()
    bindings = [each for each in objects if each["kind"] == "ValidatingAdmissionPolicyBinding"]
    assert {each["spec"]["policyName"].removeprefix("volready-") for each in bindings} == confined


@pytest.mark.parametrize(
    ("values", "has_token"),
    [
        ({}, False),
        ({"agent": TOKEN}, True),
        ({"agent": TOKEN, "valuesVersion": None}, False),  # as with --reuse-values from 0.1.0
    ],
)
def test_agents_get_a_token_only_when_asked(values, has_token):
    objects = render(values)
    assert pod_spec(objects["DaemonSet/agent"])["automountServiceAccountToken"] is has_token
    assert ("--kubelet-credentials" not in arguments(objects["DaemonSet/agent"])) is has_token
    subjects = [subject["name"] for each in objects.values() for subject in each.get("subjects", ())]
    assert ("volready-agent" in subjects) is has_token


@pytest.mark.parametrize(
    ("values", "address"),
    [
        ({}, "127.0.0.1:9642"),
        ({"controller": {"exposeMetrics": None}}, "127.0.0.1:9642"),
        ({"controller": {"exposeMetrics": True}}, ":9642"),
        ({"agent": {"exposeMetrics": True}}, ":9642"),
        ({"monitoring": {"prometheusRule": True}}, ":9642"),
    ],
)
def test_the_controllers_metrics_are_open_only_for_monitoring(values, address):
    assert f"--listen={address}" in arguments(render(values)["Deployment/controller"])


def test_parts_that_are_off_take_their_rights_with_them():
    def readers(values):
        binding = render(values).get("RoleBinding/needs-reader", {})
        return [subject["name"] for subject in binding.get("subjects", ())]

    assert readers({}) == []
    assert readers({"agent": TOKEN}) == ["volready-agent"]
    assert readers({"agent": {"enabled": False}}) == []
    assert readers({"agent": {"enabled": False}, "shareNeedsWithNodes": True}) == ["system:nodes"]
    assert "ClusterRole/agent" not in render({"agent": {"credentials": "kubelet"}})
    assert not [name for name in render({"agent": {"enabled": False}}) if name.endswith("/agent")]

    alone = render({"controller": {"enabled": False}})
    assert not [name for name in alone if name.endswith(("/controller", "/needs-reader"))]
    # It would wait for the ConfigMap for ever, and never drop a condition.
    assert "--from-cluster" not in arguments(alone["DaemonSet/agent"])

    rules = render({"controller": {"cephConfigMaps": []}})["ClusterRole/controller"]["rules"]
    assert not [rule for rule in rules if "configmaps" in rule["resources"]]


def test_values_reach_the_pods():
    image = {"repository": "registry.example:5000/volready", "tag": "1.0@sha256:" + "a" * 64}
    placed = {"nodeSelector": {"pool": "a"}, "podLabels": {"team": "a"}, "podAnnotations": {"note": "b"}}
    values = {"image": image, "imagePullSecrets": [{"name": "pull"}]}
    values["agent"] = placed | {"podEvents": False, "port": 19641}
    values["controller"] = placed | {"maxWithdrawn": 0, "staleAfter": "1h"}
    objects = render(values)
    for name in WORKLOADS:
        spec, metadata = pod_spec(objects[name]), objects[name]["spec"]["template"]["metadata"]
        assert spec["containers"][0]["image"] == "{repository}:{tag}".format(**image)
        assert spec["imagePullSecrets"] == [{"name": "pull"}]
        assert spec["nodeSelector"] == {"kubernetes.io/os": "linux", "pool": "a"}
        assert (metadata["labels"]["team"], metadata["annotations"]["note"]) == ("a", "b")
    assert {"--no-pod-events", "--listen=127.0.0.2:19641"} <= set(arguments(objects["DaemonSet/agent"]))
    assert {"--max-withdrawn=0", "--stale-after=1h"} <= set(arguments(objects["Deployment/controller"]))


def test_a_system_priority_class_comes_with_the_quota_that_gke_asks_for():
    def quotas(values):
        return {
            name.partition("/")[2]: each["spec"]["scopeSelector"]["matchExpressions"][0]["values"]
            for name, each in render(values).items()
            if each["kind"] == "ResourceQuota"
        }

    assert quotas({}) == {"agent": ["system-node-critical"]}
    values = {
        "agent": {"priorityClassName": "high"},
        "controller": {"priorityClassName": "system-cluster-critical"},
    }
    assert quotas(values) == dict.fromkeys(("controller", "cleanup"), ["system-cluster-critical"])  # noqa: RUF024


def test_agents_keep_off_nodes_without_a_host():
    nodes = [{}, {"eks.amazonaws.com/compute-type": "fargate"}, {"type": "virtual-kubelet"}]
    agent = render({})["DaemonSet/agent"]
    assert [fits(agent, each | {ARCH: "amd64"}) for each in nodes] == [True, False, False]


def requiring(*terms):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


POOLS = [{"matchExpressions": [{"key": "pool", "operator": "In", "values": [name]}]} for name in "ab"]


@pytest.mark.parametrize("helm", HELM)
@pytest.mark.parametrize(
    ("image", "placed", "expected"),
    [
        ({}, {}, ["amd64"]),
        ({"architectures": None}, {}, ["amd64"]),  # as with --reuse-values from 0.1.0
        ({"architectures": ["amd64", "arm64"]}, {}, ["amd64", "arm64"]),
        ({"architectures": []}, {}, ["amd64", "arm64", "s390x"]),
        ({}, {"affinity": None, "nodeSelector": None}, ["amd64"]),
        ({}, requiring(*POOLS), ["amd64"]),
        ({}, requiring(POOLS[0]), []),
        ({}, {"nodeSelector": {ARCH: "arm64"}}, ["arm64"]),
    ],
)
def test_pods_keep_off_processors_that_have_no_image(image, placed, expected, helm):
    objects = render({"image": image, "agent": placed, "controller": placed}, helm=helm)
    for name in WORKLOADS:
        nodes = ({ARCH: each, "pool": "b"} for each in ("amd64", "arm64", "s390x"))
        assert [node[ARCH] for node in nodes if fits(objects[name], node)] == expected, name


def test_the_rest_of_an_affinity_is_kept():
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}
    given = requiring({})["affinity"] | {"podAntiAffinity": apart}
    affinity = pod_spec(render({"controller": {"affinity": given}})["Deployment/controller"])["affinity"]
    assert affinity["nodeAffinity"].pop("preferredDuringSchedulingIgnoredDuringExecution")
    assert affinity == json.loads(json.dumps(given))


def test_on_openshift_only_the_agent_gets_constraints_and_the_rest_name_no_identity():
    openshift = ["--api-versions=security.openshift.io/v1"]
    objects = render({"agent": {"credentials": "kubelet"}}, flags=openshift)
    assert objects.keys() - render({"agent": {"credentials": "kubelet"}}).keys() == {"RoleBinding/agent-scc"}
    assert "RoleBinding/agent-scc" not in render({"agent": {"enabled": False}}, flags=openshift)
    for name in ("Deployment/controller", "Job/cleanup"):
        # restricted-v2 refuses a pod whose own are outside its namespace's range.
        assert not re.search("runAsUser|runAsGroup|fsGroup|seLinux", json.dumps(objects[name]))


def test_the_config_alone_restarts_the_agents():
    before, after = (
        render({"agent": {"config": each}})["DaemonSet/agent"] for each in ({}, {"timeout": "5s"})
    )
    assert before["spec"]["template"] != after["spec"]["template"]


def test_monitoring_ships_the_tested_files_and_can_reach_both_programs():
    objects = render({"monitoring": MONITORING})
    monitor, rule, dashboard = (
        objects[name]
        for name in ("PodMonitor/monitoring", "PrometheusRule/monitoring", "ConfigMap/dashboard")
    )
    assert all(each["metadata"]["labels"]["team"] == "a" for each in (monitor, rule, dashboard))
    assert rule["spec"] == yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert dashboard["data"]["volready.json"] == (CHART / "files/dashboard.json").read_text()
    for workload in (objects["DaemonSet/agent"], objects["Deployment/controller"]):
        labels = workload["spec"]["template"]["metadata"]["labels"]
        assert monitor["spec"]["selector"]["matchLabels"].items() <= labels.items()
        port = pod_spec(workload)["containers"][0]["ports"][0]
        assert port["name"] == monitor["spec"]["podMetricsEndpoints"][0]["port"]
        assert not any("127.0.0." in argument for argument in arguments(workload))


def test_the_alerts_fire_as_they_should():
    cases = Path(__file__).with_name("test_chart_alerts.yaml")
    run("promtool", "check", "rules", CHART / "files/alerts.yaml")
    run("promtool", "test", "rules", cases)
    for group in yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"]:
        for rule in group["rules"]:
            assert f"alertname: {rule['alert']}\n" in cases.read_text()


def test_the_ids_that_alerts_name_exist():
    source = "".join(each.read_text() for each in (CHECKOUT / "agent/faults").glob("*.py"))
    patterns = re.findall(r'id=~"(\w+)\[\.\]\((.+)\)"', (CHART / "files/alerts.yaml").read_text())
    ids = [f"{subject}.{name}" for subject, names in patterns for name in names.split("|")]
    assert ids and [each for each in ids if f'"{each}"' not in source] == []


@pytest.mark.parametrize("helm", HELM)
def test_only_the_audit_lets_the_controller_read_pods_and_nothing_lets_it_read_secrets(helm):
    def settings(**values):
        objects = render({"controller": values}, helm=helm)
        controller = objects["Deployment/controller"]
        return (
            {name for rule in objects["ClusterRole/controller"]["rules"] for name in rule["resources"]},
            [each for each in arguments(controller) if "audit" in each],
            pod_spec(controller)["containers"][0]["resources"]["limits"]["memory"],
        )

    for off in ({}, {"auditEvery": None}):
        resources, *rest = settings(**off)
        assert "pods" not in resources and rest == [[], "256Mi"]
    resources, *rest = settings(auditEvery="5m")
    assert "pods" in resources and rest == [["--audit-every=5m"], "640Mi"]
    assert not resources & {"*", "secrets", "pods/log", "nodes/proxy"}
    assert settings(auditEvery="5m", resources={"limits": {"memory": "1Gi"}})[2] == "1Gi"


def test_your_own_drivers_and_families_reach_the_controller():
    driver, family = {"a.example": {"family": "nfs"}}, {"beegfs": {"port": 8008}}
    values = {
        "agent": {"config": {"require": ["nfs"], "drivers": driver}},
        "controller": {"config": {"families": family}},
    }
    objects = render(values)
    assert yaml.safe_load(objects["ConfigMap/controller"]["data"]["config.yaml"]) == {
        "drivers": driver,
        "families": family,
    }
    assert "--config=/etc/volready/config.yaml" in arguments(objects["Deployment/controller"])
    assert pod_spec(objects["Deployment/controller"])["volumes"][0]["configMap"] == {
        "name": "volready-controller"
    }
    assert "ConfigMap/controller" not in render({})


@pytest.mark.parametrize(("value", "replicas"), [(2, 2), (0, 0), (None, 1)])
def test_the_controllers_replicas(value, replicas):
    assert (
        render({"controller": {"replicas": value}})["Deployment/controller"]["spec"]["replicas"] == replicas
    )
