"""`volready audit` on a real cluster with no agent: while it is healthy, and once it has many problems."""

import json
import sys
import time
from typing import NamedTuple

import pytest

from tests.lab.harness.cluster import NEW, Cluster
from tests.lab.harness.csi import DRIVER, CsiPlugin
from tests.lab.harness.manifests import manifest
from tests.lab.harness.network import Network
from tests.lab.harness.node import Node
from tests.lab.harness.wait import wait_for
from tests.lab.prediction import objects
from tests.lab.prediction.objects import DEFAULT_CLASS, HOSTNAME, STATIC, from_secret, only, uses
from tests.lab.test_explain_objects import longhorn_definition, provisioner
from volready.agent.common.objects import CLUSTER_KINDS
from volready.agent.kube.paths import path_of
from volready.agent.kube.times import format_time

# An object's age cannot be set, so the command's clock is put forward.
LATER = """
import sys, time
from volready.agent.cli import main
clock = time.time
time.time = lambda: clock() + int(sys.argv[1])
sys.exit(main(sys.argv[2:]))
"""
TENANT = "system:serviceaccount:shop:owner"
PATIENCE = 180
FILLED = {"roomy": 1, "filling": 15, "full": 16}  # MiB of 16
SAVED_KINDS = (
    "nodes,csinodes,csidrivers,sc,pv,pvc,volumeattachments,pods,deploy,sts,ds,cronjobs,jobs,events,"
    "resourcequotas,secrets,configmaps,volumes.longhorn.io"
)

# Each problem's status, id and subject.
SEEDED = [
    ("fail", "claim.class-missing", "shop/classless"),
    ("fail", "claim.no-matching-volume", "shop/big"),
    ("fail", "object.missing", "Secret shop/absent"),
    ("fail", "object.missing", "PersistentVolumeClaim shop/absent"),
    ("fail", "path.wrong-type", ""),
    ("fail", "driver.not-registered", "absent.csi.test"),
    ("fail", "driver.provisioner-absent", "other/orphan"),
    ("fail", "driver.controller-down", "down.csi.test"),
    ("fail", "claim.over-quota", ""),
    ("fail", "claim.deletion-stuck", "shop/doomed"),
    ("fail", "replicas.none-healthy", "faulted"),
    ("fail", "volume.unhealthy", "shop/roomy"),
    ("fail", "volume.full", "shop/full"),
    ("warn", "volume.filling", "shop/filling"),
    ("warn", "replicas.degraded", "degraded"),
    ("warn", "object.deleted-while-in-use", "Secret shop/keys"),
    ("warn", "driver.missing-on-node", DRIVER),
    ("warn", "attachment.few-slots", DRIVER),
    ("warn", "class.several-defaults", "StorageClass"),
    ("warn", "class.provisioner-gone", "StorageClass nobody"),
    ("info", "volume.released", "left"),
    ("info", "claim.unused", "other/spare"),
    ("info", "claim.scaled-down", "other/db-app-0"),
]


class Answer(NamedTuple):
    status: int
    problems: list
    notes: str

    @property
    def found(self):
        return [(each["status"], each["id"], each["subject"]) for each in self.problems]


def run(cluster, *args, later=400, **options):
    return cluster.network.run([sys.executable, "-c", LATER, str(later), *args], check=False, **options)


def audit(cluster, *args, identity="admin", later=400):
    source = [] if "--cluster-file" in args else ["--kubeconfig", cluster.kubeconfig(identity)]
    done = run(cluster, "audit", "-o", "json", *source, *args, later=later)
    assert done.stdout, done.stderr
    document = json.loads(done.stdout)
    return Answer(done.returncode, document["problems"], " ".join(document["notes"]))


def in_namespace(namespace, items):
    for each in items:
        if each["kind"] not in CLUSTER_KINDS:
            each["metadata"]["namespace"] = namespace
    return items


def storage_class(name, provisioner=STATIC, **fields):
    item = objects.storage_class(provisioner, **fields)
    item["metadata"]["name"] = name
    return item


def bound(name, source, **spec):
    return [
        objects.volume(source, name, storageClassName="", **spec),
        objects.claim(name, "", volumeName=name),
    ]


def local(name):
    return bound(name, {"local": {"path": f"/srv/{name}"}}, where=only(HOSTNAME, "node1"))


def in_use(name):
    return [*local(name), objects.pod(uses(name), name=name)]


def healthy_objects(plugin):
    cron_job = objects.workload("CronJob", uses("nightly"), name="nightly")
    cron_job["spec"]["schedule"] = "0 0 30 2 *"
    return [
        storage_class("manual", annotations=DEFAULT_CLASS),
        objects.secret(),
        objects.secret("other"),
        objects.pod(from_secret(), name="with-keys"),
        *in_use("roomy"),
        *in_use("doomed"),
        *bound("web", plugin.source()),
        objects.deployment(uses("web"), name="web", strategy="RollingUpdate"),
        *local("nightly"),
        cron_job,
        objects.pod(name="too-big", on="no-such-node"),
    ]


def broken_in_shop():
    return [
        objects.claim("classless", "gone"),
        objects.pod(uses("classless"), name="classless"),
        storage_class("by-hand", waits=False, annotations=DEFAULT_CLASS),
        objects.claim("big", "by-hand", "5Ti"),
        objects.deployment(from_secret("absent"), name="keyless", replicas=2),
        objects.pod(uses("absent"), name="claimless"),
        objects.pod({"hostPath": {"path": "/srv/absent", "type": "Directory"}}, name="pathless"),
        *bound("driverless", objects.csi("absent.csi.test", "a")),
        objects.pod(uses("driverless"), name="driverless"),
        *in_use("full"),
        *in_use("filling"),
    ]


def broken_elsewhere():
    records = [
        manifest("Volume", name, api="longhorn.io/v1beta2", status={"robustness": name})
        for name in ("faulted", "degraded")
    ]
    greedy = objects.stateful_set(objects.claim("huge", "manual", "9Ti"), name="greedy")
    greedy["metadata"]["name"] = "greedy"
    return [
        storage_class("nobody", "nobody.csi.test", waits=False),
        objects.claim("orphan", "nobody"),
        storage_class("down", "down.csi.test"),
        provisioner("down", image="localhost/absent:1"),
        *records,
        *bound("faulted", objects.csi("driver.longhorn.io", "faulted")),
        *bound("degraded", objects.csi("driver.longhorn.io", "degraded")),
        *local("spare"),
        *local("left"),
        *local("db-app-0"),
        objects.stateful_set(objects.claim("db", ""), replicas=0),
        greedy,
    ]


def wait_until_running(cluster, count):
    def running():
        pods = cluster.get(path_of("Pod", "shop"))["items"]
        return sum(each["status"]["phase"] == "Running" for each in pods) >= count

    wait_for(f"{count} running pods", running, PATIENCE)


def wait_until_measured(cluster, *claims):
    def measured():
        summary = json.dumps(cluster.get("/api/v1/nodes/node1/proxy/stats/summary"))
        return all(f'"pvcRef": {{"name": "{name}"' in summary for name in claims)

    wait_for("the kubelet's statistics", measured, PATIENCE)


def seed(cluster):
    cluster.apply([*in_namespace("shop", broken_in_shop()), *in_namespace("other", broken_elsewhere())])
    wait_for(
        "a bound volume",
        lambda: cluster.get(path_of("PersistentVolume", "", "left"))["status"]["phase"] == "Bound",
    )
    cluster.kubectl("delete", "pvc/doomed", "secret/keys", "-n", "shop", "--wait=false")
    cluster.kubectl("delete", "pvc/left", "-n", "other")
    # An entry of a CSINode cannot be changed, only removed and added.
    path = path_of("CSINode", "", "node1")
    (entry,) = cluster.get(path)["spec"]["drivers"]
    for change in ({"name": DRIVER, "$patch": "delete"}, entry | {"allocatable": {"count": 1}}):
        assert cluster.request("PATCH", path, {"spec": {"drivers": [change]}})[0] == 200
    # As the external health monitor writes it.
    about = {"kind": "PersistentVolumeClaim", "namespace": "shop", "name": "roomy"}
    said = {"reason": "VolumeConditionAbnormal", "message": "The disk has failed", "type": "Warning"}
    cluster.apply(
        manifest(
            "Event", "abnormal", "shop", involvedObject=about, lastTimestamp=format_time(time.time()), **said
        )
    )
    wait_until_measured(cluster, "full", "filling")
    warnings = ('secret \\"absent', "type check failed", "exceeded quota", "unbound imm", "ErrImageNeverPull")
    wait_for(
        "the warnings",
        lambda: all(x in json.dumps(cluster.get(path_of("Event"))) for x in warnings),
        PATIENCE,
    )
    cluster.kubectl("uncordon", "node2")
    wait_for(
        "node2 to take pods", lambda: not cluster.get(path_of("Node", "", "node2"))["spec"].get("taints")
    )


@pytest.fixture(scope="module")
def lab():
    """The cluster with its problems, and the answers from before it had them."""
    with (
        Network() as network,
        Cluster(network, NEW, controllers=True, audit=True) as cluster,
        Node(cluster, kubelet_config={"volumeStatsAggPeriod": "2s"}) as node,
        Node(cluster, "node2"),
        CsiPlugin(node) as plugin,
    ):
        cluster.kubectl("cordon", "node2")
        node.run("mkdir -p /srv/doomed")
        for name, size in FILLED.items():
            node.run(f"""
                mkdir -p /srv/{name}; mount -t tmpfs -o size=16m none /srv/{name}
                dd if=/dev/zero of=/srv/{name}/data bs=1M count={size}
            """)
        quota = in_namespace("other", [objects.quota(**{"requests.storage": "1Ti"})])
        cluster.apply(
            [longhorn_definition(), manifest("Namespace", "shop"), manifest("Namespace", "other"), *quota]
        )
        for namespace in ("shop", "other"):
            account = f"/api/v1/namespaces/{namespace}/serviceaccounts/default"
            wait_for("a service account", lambda account=account: cluster.get(account))
        cluster.apply(in_namespace("shop", healthy_objects(plugin)))
        healthy = {"while it starts": audit(cluster, "--strict", later=0)}
        wait_until_running(cluster, 4)
        wait_until_measured(cluster, "roomy")
        healthy["once it has settled"] = audit(cluster, "--strict")
        cluster.kubectl("rollout", "restart", "deploy/web", "-n", "shop")
        healthy["in a rollout"] = audit(cluster, "--strict", later=0)
        cluster.kubectl("rollout", "status", "deploy/web", "-n", "shop", timeout=PATIENCE)
        seed(cluster)
        yield cluster, healthy


@pytest.fixture(scope="module")
def cluster(lab):
    return lab[0]


@pytest.fixture(scope="module")
def whole(cluster):
    return audit(cluster)


def has(answer, status, id, subject):
    return any((status, id) == each[:2] and subject in each[2] for each in answer.found)


@pytest.mark.parametrize("when", ["while it starts", "once it has settled", "in a rollout"])
def test_a_healthy_cluster_shows_nothing(lab, when):
    answer = lab[1][when]
    assert (answer.status, answer.found) == (0, [])
    assert "No agent runs on 2 of 2 nodes" in answer.notes


@pytest.mark.parametrize(("status", "id", "subject"), SEEDED)
def test_each_seeded_problem_is_shown(whole, status, id, subject):
    assert has(whole, status, id, subject), whole.found


def test_nothing_else_is_held_to_be_broken(whole):
    expected = {id for _, id, _ in SEEDED}
    assert [each for each in whole.found if each[0] in ("fail", "unknown") and each[1] not in expected] == []
    assert whole.status == 1


def test_a_stuck_pod_gets_the_cause_that_explain_gives(cluster, whole):
    for name in ("classless", "claimless", "pathless", "driverless"):
        done = run(cluster, "explain", name, "-n", "shop", "-o", "json", "--kubeconfig", cluster.kubeconfig())
        first = json.loads(done.stdout)["causes"][0]
        told = [(each["id"], each["fix"]) for each in whole.problems if f"shop/{name}" in each["pods"]]
        assert (first["id"], first["fix"]) in told


def test_saved_objects_give_the_same_but_for_fullness(cluster, whole):
    saved = json.loads(cluster.kubectl("get", SAVED_KINDS, "-A", "-o", "json").stdout)
    saved["items"].append(
        manifest("Event", "later", "shop", reason="Later", lastTimestamp=format_time(time.time() + 400))
    )
    path = cluster.directory / "saved.json"
    path.write_text(json.dumps(saved))
    answer = audit(cluster, "--cluster-file", path, later=0)
    assert set(answer.found) == {
        each for each in whole.found if each[1] not in ("volume.full", "volume.filling")
    }
    assert "fullness was not checked" in answer.notes


def test_a_user_of_one_namespace_gets_that_and_the_names_of_the_rest(cluster):
    cluster.token(TENANT)
    cluster.kubectl("create", "rolebinding", "owner", "-n", "shop", "--clusterrole=edit", f"--user={TENANT}")
    config = cluster.kubeconfig(TENANT)
    cluster.network.run(
        [
            cluster.bin / "kubectl",
            f"--kubeconfig={config}",
            "config",
            "set-context",
            "--current",
            "--namespace=shop",
        ]
    )
    done = run(cluster, "audit", "-o", "json", "--kubeconfig", config)
    document = json.loads(done.stdout)
    answer = Answer(done.returncode, document["problems"], " ".join(document["notes"]))
    assert (answer.status, document["namespace"]) == (1, "shop")
    assert has(answer, "fail", "object.missing", "Secret shop/absent")
    assert has(answer, "warn", "object.deleted-while-in-use", "Secret shop/keys")
    assert any("shop/classless" in each["pods"] and each["status"] == "fail" for each in answer.problems)
    for resource in ("persistentvolumes", "storageclasses", "nodes", "volumeattachments"):
        assert has(answer, "unknown", "audit.not-read", resource)
    assert "you may not get nodes/proxy" in answer.notes
    assert "other/" not in done.stdout
    assert {each["verb"] for each in cluster.requests(TENANT)} == {"get", "list"}


def test_lists_of_names_give_the_same_as_a_request_for_each_secret(cluster, whole):
    """As in a large cluster."""
    script = f"from volready.agent.cluster import store; store.MAX_GETS = 0\n{LATER}"
    flags = ["audit", "-o", "json", "--kubeconfig", cluster.kubeconfig()]
    done = cluster.network.run([sys.executable, "-c", script, "400", *flags], check=False)
    assert Answer(done.returncode, json.loads(done.stdout)["problems"], "").found == whole.found


def test_the_report_names_the_server_and_its_version(cluster):
    report = run(cluster, "audit", "-o", "markdown", "--kubeconfig", cluster.kubeconfig()).stdout
    assert f"**API server:** `v{NEW}" in report
    assert f"**Cluster:** `https://{cluster.network.address}" in report


def test_the_steps_leave_one_default_class(cluster, whole):
    (problem,) = (each for each in whole.problems if each["id"] == "class.several-defaults")
    repair, _, undo = (each["command"].split()[1:] for each in problem["steps"])
    cluster.kubectl(*repair)
    assert not has(audit(cluster), "warn", "class.several-defaults", "")
    cluster.kubectl(*undo)
    assert has(audit(cluster), "warn", "class.several-defaults", "")
