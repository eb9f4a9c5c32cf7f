"""`check node/NAME` and `fix node/NAME`, with the real image on a real kubelet."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests import foreign_system
from tests.lab.harness import images, manifests
from tests.lab.harness.chart import NAMESPACE, ChartNode, Release, name_of
from tests.lab.harness.cluster import NEW, OLD, Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import wait_for

pytestmark = pytest.mark.full
GLUSTER = ("--require=glusterfs", "--kubelet-version=1.25")
OURS = "volready -I -(c|m volready.agent --relayed)"  # the command lines of what runs in the pods
HELPER = "/usr/sbin/mount.glusterfs"
WAITING = ("check", "node/node1", "--require=local:/absent", "--wait=20m")
# The rights that docs/security.md lists.
IN_AGENT = [
    {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]},
    {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["get", "create"]},
]
IN_OWN_POD = [*IN_AGENT, {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "create", "delete"]}]


@pytest.fixture(scope="module", params=[NEW, OLD])
def node(request):
    """Its taint keeps off any pod that does not tolerate it."""
    with (
        Network() as network,
        Cluster(network, request.param, True) as cluster,
        ChartNode(cluster, "node1", kubelet_flags=["--register-with-taints=own=true:NoExecute"]) as node,
    ):
        yield node


@pytest.fixture(autouse=True)
def nothing_is_left(node):
    yield
    assert short_lived(node.cluster) == []
    wait_for(
        "its processes to end",
        lambda: not node.run(["pgrep", "-f", OURS], check=False).stdout,
    )


def short_lived(cluster):
    return cluster.get("/api/v1/pods?labelSelector=app.kubernetes.io/component=one-shot")["items"]


def allowed(cluster, name, rules):
    cluster.grant(user := f"system:serviceaccount:default:{name}", rules)
    return cluster.kubeconfig(user)


def laptop(node, *args, program=(VOLREADY,), kubeconfig=None, input=None):
    env = {"KUBECONFIG": kubeconfig or node.cluster.kubeconfig()}
    return node.cluster.network.run([*program, *args], env=env, check=False, input=input, timeout=600)


def start_waiting(node, program=(VOLREADY,)):
    running = node.cluster.network.spawn([*program, *WAITING], env={"KUBECONFIG": node.cluster.kubeconfig()})
    wait_for("its first round", lambda: "waiting, " in running.output(), 300, explain=running.tail)
    return running


def with_constant(assignment):
    code = f"from volready.agent import cli; from volready.agent.remote import command, pods; {assignment}"
    return (sys.executable, "-c", f"{code}; raise SystemExit(cli.main())")


def assert_as_on_the_node(node, status, *args, **options):
    here = node.volready("check", "-o", "json", *args, input=options.get("input"))
    there = laptop(node, "check", "node/node1", "-o", "json", *args, **options)
    assert (there.returncode, here.returncode) == (status, status), there.stderr + there.stdout
    assert json.loads(there.stdout) == json.loads(here.stdout)
    return there


def test_with_no_agent_a_pod_gives_the_nodes_own_answer(node):
    kubeconfig = allowed(node.cluster, "operator", IN_OWN_POD)
    windows = foreign_system.command("win32")
    done = assert_as_on_the_node(node, 0, *GLUSTER, kubeconfig=kubeconfig, program=windows)
    assert "started the pod kube-system/" in done.stderr
    with node.lacking(HELPER):
        assert "BinaryMissing" in assert_as_on_the_node(node, 1, *GLUSTER, "--timeout=1.5s").stdout


def test_files_are_read_on_the_laptop(node):
    config = """
        require:
        - {family: local, path: /absent/é, nodeSelector: {kubernetes.io/hostname: node1}}
        - {family: local, path: /elsewhere, nodeSelector: {pool: db}}
    """
    done = assert_as_on_the_node(node, 1, "--config=-", input=config)
    assert "/absent/" in done.stdout and "/elsewhere" not in done.stdout
    assert (
        "/elsewhere"
        in assert_as_on_the_node(node, 1, "--config=-", "--node-labels=pool=db", input=config).stdout
    )
    odd = manifests.manifest("StorageClass", "odd", api="storage.k8s.io/v1", provisioner="a.invalid/odd")
    volume = manifests.persistent_volume("data", {"nfs": {"server": "127.0.0.1", "path": "/data"}})
    done = assert_as_on_the_node(node, 1, "-f", "-", input=f"{json.dumps(odd)}\n---\n{json.dumps(volume)}")
    assert json.loads(done.stdout)["notes"]


def test_the_default_config_is_the_nodes(node):
    node.write("/etc/volready/config.yaml", "require: ['local:/absent']")
    try:
        assert "/absent" in assert_as_on_the_node(node, 1).stdout
        assert_as_on_the_node(node, 0, "--config=/dev/null")
    finally:
        node.remove("/etc/volready/config.yaml")
    done = laptop(node, "check", "node/node1", "--require=nsf")
    assert done.returncode == 2 and "'nfs'" in done.stderr


@contextlib.contextmanager
def repairable(node):
    """The helper is gone, and the node's apt-get, which has no network, would bring it back."""
    with node.restoring(HELPER, "/usr/bin/apt-get"):
        node.run(["mv", HELPER, "/opt/helper"])
        script = f'#!/bin/sh\ncase "$*" in *install*glusterfs-client*) cp -p /opt/helper {HELPER};; esac\n'
        node.write("/usr/bin/apt-get", script, 0o755)
        yield lambda: node.run(["test", "-e", HELPER], check=False).returncode == 0


def answering(node, answer, *args):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{answer}\n".encode())
        argv = node.cluster.network.command([VOLREADY, *args, f"--kubeconfig={node.cluster.kubeconfig()}"])
        return subprocess.run(argv, stdin=terminal, capture_output=True, text=True, timeout=600, env={})
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_fix_changes_the_node_only_when_told_to(node):
    fix = ("fix", "node/node1", *GLUSTER)
    with repairable(node) as is_repaired:
        printed = laptop(node, *fix)
        assert printed.returncode == 0 and "glusterfs-client" in printed.stdout, printed.stderr
        declined = answering(node, "n", *fix, "--apply")
        assert declined.returncode == 1 and "[y/N]" in declined.stderr, declined.stderr
        assert "glusterfs-client" in declined.stdout and "[y/N]" not in declined.stdout
        assert not is_repaired()
        applied = answering(node, "y", *fix, "--apply")
        assert applied.returncode == 0 and "\nReady: " in applied.stdout, applied.stdout + applied.stderr
        assert is_repaired()
    with repairable(node) as is_repaired:
        assert laptop(node, *fix, "--apply", "--yes").returncode == 0 and is_repaired()
    with repairable(node) as is_repaired:
        node.run(["sh"], input=printed.stdout)
        assert is_repaired()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_removes_the_pod(node, how):
    # A test run in the background may have inherited signals that are ignored.
    running = start_waiting(node, ("env", "--default-signal", VOLREADY))
    assert len(short_lived(node.cluster)) == 1
    assert running.stop(how) == 130, running.output()


def test_the_pod_of_a_killed_run_ends_and_the_next_run_removes_it(node):
    start_waiting(node).stop(signal.SIGKILL)
    (pod,) = short_lived(node.cluster)
    assert pod["spec"]["activeDeadlineSeconds"] < 3600
    path = f"/api/v1/namespaces/kube-system/pods/{name_of(pod)}"
    assert node.cluster.request("PATCH", path, {"spec": {"activeDeadlineSeconds": 1}})[0] == 200
    wait_for("the pod to end", lambda: node.cluster.get(path)["status"]["phase"] == "Failed")
    assert laptop(node, "check", "node/node1").returncode == 0


@pytest.mark.parametrize(
    ("image", "complaint"),
    [("127.0.0.1:1/volready:1", "cannot get the image"), (images.PAUSE, "could not start")],
)
def test_a_wrong_image_is_no_verdict(node, image, complaint):
    done = laptop(node, "check", "node/node1", f"--image={image}")
    assert (done.returncode, done.stdout) == (3, "") and complaint in done.stderr, done.stderr


def test_a_command_that_does_not_end_is_given_up(node):
    program = with_constant("command.CHECK_SECONDS = 5 - 20 * 60")
    done = laptop(node, *WAITING, program=program)
    assert done.returncode == 3 and "has not ended in 5 s" in done.stderr, done.stderr


def test_a_crash_in_the_pod_is_no_verdict(node):
    done = laptop(
        node, "check", "node/node1", program=with_constant("command.RELAYED_FLAG = '--no-such-flag'")
    )
    assert done.returncode == 3 and "gave no verdict" in done.stderr, done.stderr


def test_a_node_that_runs_no_pod_is_given_up(node):
    node.cluster.apply(manifests.manifest("Node", "bare"))
    try:
        done = laptop(node, "check", "node/bare", program=with_constant("pods.START_SECONDS = 1"))
    finally:
        node.cluster.request("DELETE", "/api/v1/nodes/bare")
    assert done.returncode == 3 and "has not started in 1 s" in done.stderr, done.stderr
    done = laptop(node, "check", "node/bare")
    assert done.returncode == 2 and "there is no node 'bare'" in done.stderr


def test_a_refusal_names_its_cause(node):
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    node.cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": "strict", "labels": labels}})
    wait_for("its account", lambda: node.cluster.get("/api/v1/namespaces/strict/serviceaccounts/default"))
    done = laptop(node, "check", "node/node1", "-n", "strict")
    assert done.returncode == 3 and "PodSecurity" in done.stderr and "With -n" in done.stderr, done.stderr
    no_exec = [rule for rule in IN_OWN_POD if "pods/exec" not in rule["resources"]]
    done = laptop(node, "check", "node/node1", kubeconfig=allowed(node.cluster, "no-exec", no_exec))
    assert done.returncode == 3 and '"pods/exec"' in done.stderr, done.stderr


def test_a_tenants_pod_does_not_pass_for_the_agent(node):
    pod = manifests.pod("lookalike", {"emptyDir": {}}, node=node.name)
    pod["metadata"]["labels"] = {"app.kubernetes.io/name": "volready", "app.kubernetes.io/component": "agent"}
    pod["spec"]["containers"][0]["name"], pod["spec"]["tolerations"] = "agent", [{"operator": "Exists"}]
    node.cluster.apply(pod)
    try:
        wait_for("the pod", lambda: node.cluster.pod_phase("lookalike") == "Running")
        done = laptop(node, "check", "node/node1")
    finally:
        node.cluster.request("DELETE", "/api/v1/namespaces/default/pods/lookalike?gracePeriodSeconds=0")
    assert done.returncode == 0 and "started the pod kube-system/" in done.stderr, done.stderr


@pytest.fixture
def release(node):
    release = Release(node.cluster)
    agent = {"config": {"require": ["local:/absent"]}, "credentials": "kubelet"}
    release.ensure({"agent": agent, "controller": {"tolerations": [{"operator": "Exists"}]}})
    node.wait_for_condition("volready/LocalReady", "False")
    yield release
    release.start_uninstall().wait(240)


def test_the_agents_pod_is_used_and_not_disturbed(node, release):
    agent, kubeconfig = node.agent_pid(), allowed(node.cluster, "viewer", IN_AGENT)
    done = assert_as_on_the_node(node, 1, kubeconfig=kubeconfig)
    assert "/absent" in done.stdout and done.stderr == ""
    with repairable(node) as is_repaired:
        printed = laptop(node, "fix", "node/node1", *GLUSTER, kubeconfig=kubeconfig)
        assert "glusterfs-client" in printed.stdout and not is_repaired()
        applied = laptop(node, "fix", "node/node1", *GLUSTER, "--apply", "--yes")
        assert f"started the pod {NAMESPACE}/" in applied.stderr and is_repaired(), applied.stderr
    start_waiting(node).stop(signal.SIGKILL)
    wait_for("the check to end", lambda: not node.run(["pgrep", "-f", "wait=1200"], check=False).stdout)
    assert node.agent_pid() == agent
