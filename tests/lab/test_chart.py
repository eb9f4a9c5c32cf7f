"""The image and the chart, installed by Helm 4 on two real kubelets.

The tests are in the order that needs the fewest rollouts. Those of the plain manifest must come last.
"""

import contextlib
import json
import re

import pytest
import yaml

from tests.lab.harness import manifests
from tests.lab.harness.chart import CHART, IMAGE, MANIFEST, NAMESPACE, ChartNode, Release, is_ready, name_of
from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.observe import (
    ALWAYS_THERE,
    MOUNT,
    SECRETS_READY,
    Check,
    History,
    TrialPod,
    assert_agent_follows_the_node,
    fetch,
    own_conditions,
    wait_for_log,
    wait_until_healthy,
)
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.prometheus import Prometheus
from tests.lab.harness.wait import wait_for
from tests.lab.test_volumes_in_use import loop_disk

ACCOUNT = f"system:serviceaccount:{NAMESPACE}:volready-"
NFS_READY, LOCAL_READY = "volready/NFSReady", "volready/LocalReady"
NO_AGENT = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "no-agent", "operator": "DoesNotExist"}]}]}
TOKEN = {"agent": {"credentials": "serviceAccount", "maxUnavailable": 2}}
CHANGED = {
    "agent": {
        "config": {"require": ["local:/srv"]},
        "exposeMetrics": True,
        "maxUnavailable": 2,
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": NO_AGENT}},
    },
    "controller": {"auditEvery": "20s"},
    "shareNeedsWithNodes": True,
}


@pytest.fixture(scope="module")
def cluster():
    with Network() as network, Cluster(network, NEW, True, audit=True, flags=History.FLAGS) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def node1(cluster):
    with ChartNode(cluster, "node1") as node:
        yield node


@pytest.fixture(scope="module")
def node2(cluster):
    """Its taint keeps off all but the agent."""
    with ChartNode(cluster, "node2", kubelet_flags=["--register-with-taints=own=true:NoExecute"]) as node:
        yield node


@pytest.fixture(scope="module")
def release(cluster, node1, node2):
    return Release(cluster)


@contextlib.contextmanager
def existing(cluster, *objects):
    cluster.apply(objects)
    try:
        yield
    finally:
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        cluster.kubectl("delete", "--ignore-not-found", "-f", "-", input=listed)


def nfs_volume(cluster, name, **spec):
    """Nothing listens at its address."""
    source = {"nfs": {"server": cluster.network.address, "path": f"/{name}"}}
    return manifests.persistent_volume(name, source, **spec)


def wait_for_only(node, *types):
    wanted = {*ALWAYS_THERE, *types}
    wait_for(f"just {wanted}", lambda: own_conditions(node.cluster, node.name).keys() == wanted)


def test_it_reports_the_hosts_binaries_and_not_the_images(release, node1, node2):
    release.ensure({})
    assert "WARNING" not in release.notes
    wait_until_healthy(node1)
    in_pod = ("exec", name_of(release.agent(node2)), "--")
    assert release.kubectl(*in_pod, "sh", "-c", "find /bin /sbin /usr -type f | sort").split() == [
        "/bin/mount",
        "/bin/sh",
    ]
    assert_agent_follows_the_node(node2)

    needs = ("--require", "rbd,glusterfs,nfs", "--kubelet-version", "1.25")
    command = ("volready", "check", "--host-root=/proc/1/root", "-o", "json", *needs)
    on_host = Check(node2, *needs)
    assert on_host["rbd.binary.rbd"]["status"] == "pass"
    assert json.loads(release.kubectl(*in_pod, *command, check=False))["findings"] == on_host.findings


def test_a_node_is_checked_from_elsewhere_in_its_agents_pod_or_in_a_new_one(release, cluster, node2):
    release.ensure({})
    needs = ("--require", "rbd,local:/absent", "--kubelet-version", "1.25")
    on_host = Check(node2, *needs)
    argv = [VOLREADY, "check", "node/node2", "-o", "json", f"--kubeconfig={cluster.kubeconfig()}", *needs]
    for flags in ([], [f"--image={IMAGE}"]):
        done = cluster.network.run([*argv, *flags], check=False)
        assert (done.returncode, "started the pod" in done.stderr) == (1, bool(flags)), done.stderr
        assert json.loads(done.stdout)["findings"] == on_host.findings
        assert not release.pods("one-shot")


def test_with_no_values_nfs_is_checked_while_a_volume_needs_it(release, cluster, node1, node2):
    release.ensure({})
    wait_for_only(node1)
    with existing(cluster, nfs_volume(cluster, "first")):
        for node in (node1, node2):
            wait_for(NFS_READY, lambda node=node: node.condition(NFS_READY), explain=release.describe)
        wait_for("its label", lambda: "volready/nfs" in node1.labels())
    for node in (node1, node2):
        wait_for_only(node)


def test_the_defaults_expose_nothing(release, node1, node2):
    release.ensure({})
    assert release.exposure(node1, node2.name) == release.exposure(node2, node1.name) == set()


def condition(type, **fields):
    return {"status": {"conditions": [{"type": type, **fields}]}}


def annotation(name, value):
    return {"metadata": {"annotations": {name: value}}}


OWN = condition("volready/BaseReady", status="False")
OWNER = {"apiVersion": "v1", "kind": "Namespace", "name": "gone", "uid": "1"}
REFUSED = {
    "another node": ("node2", OWN, "only to the Node that its pod runs on"),
    "Ready": ("node1", condition("Ready", status="False"), "only the conditions that start with volready/"),
    "Ready removed": ("node1", condition("Ready", **{"$patch": "delete"}), "only the conditions"),
    "a foreign condition": ("node1", condition("NetworkUnavailable", status="True"), "only the conditions"),
    "no conditions": ("node1", {"status": {"conditions": None}}, "only the conditions"),
    "a label": ("node1", {"metadata": {"labels": {"volready/rbd": "true"}}}, "labels, annotations"),
    "a label removed": ("node1", {"metadata": {"labels": {"kubernetes.io/os": None}}}, "labels, annotations"),
    "an annotation": ("node1", OWN | {"metadata": {"annotations": {"a": "b"}}}, "labels, annotations"),
    "another of ours": ("node1", annotation("volready/withdrawn", "rbd"), "labels, annotations"),
    "a long report": ("node1", annotation("volready/report", "\u00e9" * 4097), "at most 8 KiB"),
    "an owner": ("node1", {"metadata": {"ownerReferences": [OWNER]}}, "other metadata"),
    "capacity": ("node1", {"status": {"capacity": {"cpu": "99"}}}, "nothing in a Node's status but"),
    "addresses removed": ("node1", {"status": {"addresses": None}}, "nothing in a Node's status but"),
}


def test_the_policies_confine_the_controller_to_what_is_volreadys(release, cluster):
    release.ensure({})
    token = cluster.token(ACCOUNT + "controller")

    def patch(body):
        return cluster.request("PATCH", "/api/v1/nodes/node2/status?dryRun=All", body, token=token)

    assert patch(OWN | {"metadata": {"labels": {"volready/rbd": "true"}}})[0] == 200
    for case in REFUSED.keys() - {"another node", "a label", "another of ours"}:
        status, answer = patch(REFUSED[case][1])
        assert status == 403 and "ValidatingAdmissionPolicy" in answer["message"], (case, answer)
    config_maps = f"/api/v1/namespaces/{NAMESPACE}/configmaps?dryRun=All"
    status, answer = cluster.request("POST", config_maps, {"metadata": {"name": "other"}}, token=token)
    assert status == 403 and "only its own" in answer["message"]


def test_a_stuck_pod_gets_its_event(release, cluster, node1):
    release.ensure({})
    assert_stuck_pod_gets_its_event(release, node1, "first")


def assert_stuck_pod_gets_its_event(release, node, name):
    cluster, source = node.cluster, {"glusterfs": {"endpoints": "gluster", "path": "vol1"}}
    pod = manifests.pod(name, manifests.claim_source(name), node=node.name)
    with existing(cluster, pod, *manifests.claimed_volume(name, source)):
        wait_for(
            "the agent's event",
            lambda: "PluginRemoved" in {event["reason"] for event in cluster.events("Pod", name)},
            explain=release.describe,
        )
    wait_for_only(node)


def test_the_policy_confines_an_agents_token_to_its_own_conditions_and_report(release, cluster, node1):
    release.ensure(TOKEN)
    token = release.agent_token(node1)

    def patch(node, body, token=token):
        return cluster.request("PATCH", f"/api/v1/nodes/{node}/status?dryRun=All", body, token=token)

    for allowed in (OWN, annotation("volready/report", "x" * 8192), annotation("volready/report", None)):
        assert patch("node1", allowed)[0] == 200
    for case, (node, body, why) in REFUSED.items():
        status, answer = patch(node, body)
        assert status == 403 and why in answer["message"], (case, answer)
        assert patch(node, body, token=cluster.token())[0] == 200, case
    status, answer = patch("node1", OWN, token=cluster.token(ACCOUNT + "agent"))  # bound to no pod
    assert status == 403 and "its pod runs on" in answer["message"]


def test_no_right_goes_unused(release, cluster, node1):
    release.ensure(TOKEN)
    assert_stuck_pod_gets_its_event(release, node1, "second")
    for component, roles in {
        "agent": ["clusterrole/volready-agent", "role/volready-needs-reader"],
        "controller": ["clusterrole/volready-controller", "role/volready-controller"],
    }.items():
        rules = [
            r
            for role in json.loads(release.kubectl("get", *roles, "-o", "json"))["items"]
            for r in role["rules"]
        ]
        granted = {(verb, resource) for r in rules for verb in r["verbs"] for resource in r["resources"]}
        asked = {
            (
                record["verb"],
                "/".join(filter(None, map(record["objectRef"].get, ("resource", "subresource")))),
            )
            for record in cluster.requests(ACCOUNT + component, user_agent="volready/")
        }
        assert asked == granted
        assert not any(resource == "secrets" for _, resource in granted)
    refused = [
        record
        for component in ("agent", "controller")
        for record in cluster.requests(ACCOUNT + component, user_agent="volready/")
        if record.get("responseStatus", {}).get("code") == 403
    ]
    assert not refused


def test_without_tmpfs_a_running_agent_reports_but_a_token_keeps_a_new_one_from_starting(release, node2):
    release.ensure(TOKEN)
    with node2.restoring(MOUNT):
        node2.break_tmpfs()
        node2.wait_for_condition(SECRETS_READY, "False", "TmpfsUnavailable")
        pod = release.replace_agent(node2)
        wait_for(
            "its token's volume to fail",
            lambda: "kube-api-access" in node2.cluster.pod_events(pod, NAMESPACE),
        )
        assert node2.cluster.pod_phase(pod, NAMESPACE) == "Pending"
        assert node2.condition(SECRETS_READY)["reason"] == "TmpfsUnavailable"
    wait_until_healthy(node2)


def test_new_values_reach_the_agents_and_the_rolling_update_causes_no_transition(
    release, cluster, node1, node2
):
    """The agents also lose their tokens, as in an upgrade from the old default."""
    release.ensure(TOKEN)
    with existing(cluster, nfs_volume(cluster, "kept")):
        for node in (node1, node2):
            wait_for_only(node, NFS_READY, "volready/NFSReachable")
            node.wait_for_condition("volready/NFSReachable", "False")
        with pytest.raises(ConnectionRefusedError):
            fetch(cluster.network, "/metrics", address=node1.address)
        histories = [History(cluster, node.name) for node in (node1, node2)]
        old = set(map(name_of, release.pods("agent")))

        release.ensure(CHANGED)

        assert not old & set(map(name_of, release.pods("agent")))
        assert fetch(cluster.network, "/metrics", address=node1.address)[0] == 200
        for node, history in zip((node1, node2), histories, strict=True):
            node.wait_for_condition(LOCAL_READY, "True")
            assert history.transitions().keys() == {LOCAL_READY}


@contextlib.contextmanager
def full_volume(node):
    anywhere = {"required": NO_AGENT}
    with loop_disk(node) as device:
        node.run(f"mkdir -p /mnt/full; mount {device} /mnt/full; cat /dev/zero > /mnt/full/all || true")
        source = {"local": {"path": "/mnt/full"}, "nodeAffinity": anywhere}
        with TrialPod(node, source, through_claim=True) as pod:
            pod.wait_until_running()
            yield
        node.cluster.kubectl("delete", f"pvc/{pod.name}", f"pv/{pod.name}")
        node.run("umount /mnt/full")


def test_every_query_of_the_alerts_and_the_dashboard_finds_real_metrics(release, cluster, node1, node2):
    release.ensure(CHANGED)
    targets = [f"{node.address}:9641" for node in (node1, node2)]
    targets += [f"{pod['status']['podIP']}:9642" for pod in release.pods("controller")]
    rules = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"][0]["rules"]
    panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
    volumes = [nfs_volume(cluster, name) for name in ("a", "b")]
    with (
        Prometheus(cluster.network, targets) as prometheus,
        existing(cluster, *volumes),
        full_volume(node1),
        node2.lacking(MOUNT),
    ):
        for target in (target for panel in panels for target in panel.get("targets", ())):
            query = target["expr"].replace("$__rate_interval", "1m")
            (labels, *_) = wait_for(query, lambda query=query: prometheus.labels(query))
            assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= labels.keys(), query

        for rule in rules:
            # Without its thresholds an alert's query gives what it would fire on.
            query = re.sub(r" (>|==) \d+|^absent", "", rule["expr"]).replace("unless", "and")
            (labels, *_) = wait_for(query, lambda query=query: prometheus.labels(query))
            assert set(re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))) <= labels.keys(), query

        queries = {rule["alert"]: rule["expr"] for rule in rules}
        pages = wait_for("a page", lambda: prometheus.labels(queries["VolreadyServerUnreachable"]))
        assert pages == [{"job": "volready", "family": "nfs", "hosts": cluster.network.address}]
        assert not prometheus.labels(queries["VolreadyNodesCannotReachServer"])
        assert not prometheus.labels(queries["VolreadyControllerDown"])
    wait_until_healthy(node2)


def test_a_service_and_a_pod_on_one_node_take_turns(release, cluster, node2):
    release.ensure(CHANGED)
    wait_until_healthy(node2)
    wait_for_only(node2, LOCAL_READY)
    history = History(cluster, node2.name)

    # On every address, so that the two want the same port.
    flags = ("--require=local:/srv", "--from-cluster", f"--needs-namespace={NAMESPACE}", "--listen=:9641")
    service = node2.start_agent(*flags)
    try:
        wait_for_log(service, "standing by")
        assert is_ready(release.agent(node2))
        cluster.kubectl("label", "node", node2.name, "no-agent=true")
        wait_for_log(service, "taking over")
        wait_for_log(service, "listening on")
        wait_for("the service to write", lambda: fetch(node2, "/readyz")[0] == 200)
        assert "still using the last ones" not in service.output()

        cluster.kubectl("label", "node", node2.name, "no-agent-")
        wait_for("the pod to be ready", lambda: release.agent(node2) and is_ready(release.agent(node2)))
        pod = name_of(release.agent(node2))
        wait_for("it to stand by", lambda: "standing by" in release.kubectl("logs", pod))
        assert "reporting on Node" not in release.kubectl("logs", pod)
    finally:
        service.stop()
    wait_for("the pod to take over", lambda: "reporting on Node" in release.kubectl("logs", pod))
    wait_for("the pod to write", lambda: fetch(node2, "/readyz", address=node2.address)[0] == 200)
    assert release.agent(node2)["status"]["containerStatuses"][0]["restartCount"] == 0
    assert not history.transitions()


def test_uninstalling_leaves_only_the_label_that_a_volume_refers_to(release, cluster, node1, node2):
    release.ensure(CHANGED)
    term = {"matchExpressions": [{"key": "volready/base", "operator": "In", "values": ["true"]}]}
    pinned = nfs_volume(cluster, "pinned", nodeAffinity={"required": {"nodeSelectorTerms": [term]}})
    policies = ",validatingadmissionpolicies,validatingadmissionpolicybindings"
    assert {"configmap/volready-needs", "daemonset.apps/volready-agent"} <= set(release.leftovers(policies))
    wait_for("labels", lambda: all(len(node.labels()) > 2 for node in (node1, node2)))
    cluster.kubectl("annotate", "--overwrite", "node", node2.name, "volready/report={}")
    with existing(cluster, pinned):
        output = release.uninstall_past_a_slow_agent(node2)
    assert "kept the label volready/base" in output
    wait_for("nothing to be left", lambda: release.leftovers(policies) == [], explain=release.describe)
    for node in (node1, node2):
        assert own_conditions(cluster, node.name) == {}
        assert node.labels().keys() == {"volready/base"}
        assert "volready" not in str(cluster.get("node", node.name)["metadata"]["annotations"])

    breaches = {
        record["objectRef"]["name"]
        for record in cluster.requests("admin", user_agent="Helm")
        if "pod-security.kubernetes.io/audit-violations" in record.get("annotations", {})
    }
    assert breaches == {"volready-agent"}


def apply_manifest(cluster, release, nodes):
    assert release.values is None, "the chart is still installed"
    cluster.kubectl("apply", "-f", MANIFEST)
    for node in nodes:
        wait_until_healthy(node)
        wait_for("the controller's label", lambda node=node: node.labels().get("volready/secrets") == "true")


def test_the_plain_manifest_installs(release, cluster, node1, node2):
    apply_manifest(cluster, release, (node1, node2))


@pytest.mark.full
def test_the_plain_manifest_uninstalls_as_documented(release, cluster, node1, node2):
    apply_manifest(cluster, release, (node1, node2))
    cluster.kubectl("delete", "-f", MANIFEST)
    cluster.network.run(
        [VOLREADY, "cleanup", "--all-nodes", "--wait=1m", f"--kubeconfig={cluster.kubeconfig()}"]
    )
    for node in (node1, node2):
        assert own_conditions(cluster, node.name) == node.labels() == {}
