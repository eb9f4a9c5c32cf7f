"""The controller's audit, with the chart's own rights, as Prometheus sees it through the shipped alerts."""

import json
import time

import pytest
import yaml

from tests.lab.controller_lab import ACCOUNT, PORT, grant, install_rights, metric, page, running_controller
from tests.lab.harness.chart import CHART
from tests.lab.harness.cluster import Cluster
from tests.lab.harness.manifests import claim, manifest, pod
from tests.lab.harness.network import Network
from tests.lab.harness.prometheus import Prometheus
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.objects import DEFAULT_CLASS, STATIC, STORAGE, from_secret, uses
from tests.lab.test_chart_files import render
from tests.unit.fleet.builders import node_object

SUCCESS = "volready_audit_last_success_timestamp_seconds"
FAILURES = "volready_audit_failures_total"
TWO_DEFAULTS = {"id": "class.several-defaults", "status": "warn", "reason": "InvalidVolumeSpec"}


@pytest.fixture
def cluster():
    flags = ["--disable-admission-plugins=ServiceAccount"]
    with Network() as network, Cluster(network, audit=True, flags=flags) as cluster:
        install_rights(cluster)
        cluster.apply(node_object("n1"))
        yield cluster


def allow_the_audit(cluster):
    rules = render({"controller": {"auditEvery": "5m"}})["ClusterRole/controller"]["rules"]
    cluster.apply(grant("audit", ACCOUNT, rules))


def default_class(name):
    item = manifest("StorageClass", name, api=STORAGE, provisioner=STATIC)
    item["metadata"]["annotations"] = DEFAULT_CLASS
    return item


def test_an_audit_counts_as_a_success_only_with_its_rights(cluster):
    cluster.apply([default_class("a"), default_class("b")])
    with running_controller(cluster, "--audit-every=1s") as controller:
        wait_for("a failed audit", lambda: metric(cluster, FAILURES), 120, explain=controller.tail)
        assert metric(cluster, SUCCESS) == 0
        assert "could not list pods" in controller.output()
        assert page(cluster, "/readyz")[0] == 200

        allow_the_audit(cluster)
        succeeded = wait_for("an audit", lambda: metric(cluster, SUCCESS), 120, explain=controller.tail)
        assert abs(succeeded - time.time()) < 60
        assert metric(cluster, "volready_audit_problems", **TWO_DEFAULTS) == 1

        cluster.kubectl("delete", "storageclass", "b")
        wait_for("its end", lambda: metric(cluster, "volready_audit_problems", **TWO_DEFAULTS) is None, 120)


@pytest.mark.full  # the audit passes over what is under a minute old
def test_stuck_pods_and_claims_reach_the_alerts_and_the_dashboard(cluster):
    allow_the_audit(cluster)
    accepted = claim("accepted", storageClassName="absent")
    accepted["metadata"]["annotations"] = {"volready/ignore": "claim.class-missing"}
    cluster.apply(
        [
            pod("web", uses("absent")),
            pod("keys", from_secret(), node="n1"),
            claim("data", storageClassName="gone"),
            accepted,
        ]
    )
    rules = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"][1]["rules"]
    queries = {rule["alert"]: rule["expr"] for rule in rules}
    panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
    with (
        running_controller(cluster, "--audit-every=20s") as controller,
        Prometheus(cluster.network, [f"127.0.0.1:{PORT}"]) as prometheus,
    ):

        def firing():
            return {name for name, query in queries.items() if prometheus.labels(query)}

        def said():
            return f"{page(cluster, '/metrics')[1]}\n{controller.tail()}"

        wait_for(
            "alerts", lambda: firing() == {"VolreadyPodsStuck", "VolreadyClaimsPending"}, 240, explain=said
        )
        assert metric(cluster, "volready_audit_stuck_pods", id="object.missing") == 1, said()
        assert metric(cluster, "volready_audit_pending_claims", id="claim.class-missing") == 1, said()
        for target in (target for panel in panels for target in panel.get("targets", ())):
            assert "volready_audit" not in target["expr"] or prometheus.labels(target["expr"]), target
    refused = [
        each for each in cluster.requests(ACCOUNT) if each.get("responseStatus", {}).get("code") == 403
    ]
    lacking = {each["objectRef"]["resource"] for each in refused if each["verb"] != "watch"}
    assert lacking <= {"secrets"}
