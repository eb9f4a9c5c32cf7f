"""In a dump, a line counts only if what wrote it mounts, attaches or provisions."""

import json

import pytest

from tests.unit.cluster.test_bundles import tar, zipped
from tests.unit.explain import samples
from volready.agent.cli import main

KLOG = "E0501 12:00:00.000001 77 file.go:1] "
DENIED = samples.mount_output("nfs", "files.test:/srv", "mount.nfs: access denied by server while mounting")
KUBELET_SAYS = f"{KLOG}Operation failed: {json.dumps(DENIED)}\n"
DRIVER_SAYS = f"{KLOG}could not format the disk: mkfs.xfs: executable file not found in $PATH\n"
NOISE = f"{KLOG}modprobe: FATAL: Module overlay9 not found in directory /lib/modules/6.1\n"
RUNNING = {
    "phase": "Running",
    "conditions": [{"type": "Ready", "status": "True"}],
    "containerStatuses": [{"name": "app", "state": {"running": {}}}],
}


def journal(program, text):
    return "".join(f"May 01 12:00:00 n1 {program}[77]: {line}\n" for line in text.splitlines())


def dumped(pod, text):
    return (
        f"==== START logs for container main of pod {pod} ====\n{text}==== END logs for container main ====\n"
    )


def pod(name, status=RUNNING):
    metadata = {"name": name, "namespace": "shop", "uid": f"uid-{name}"}
    return {"metadata": metadata, "spec": {"containers": [{"name": "app"}]}, "status": status}


def event(name, uid):
    target = {"kind": "Pod", "namespace": "shop", "name": name, "uid": uid}
    metadata = {"name": "e", "namespace": "shop", "uid": "e"}
    return {"metadata": metadata, "involvedObject": target, "reason": "FailedMount", "message": DENIED}


def listed(kind, items):
    return json.dumps({"kind": f"{kind}List", "apiVersion": "v1", "items": items}, indent=2) + "\n"


@pytest.fixture(params=["folder", "tar", "zip"])
def run(request, tmp_path, capsys):
    def run(files, *command):
        path, files = tmp_path / "csi-trouble", {name: text.encode() for name, text in files.items()}
        if request.param == "folder":
            for name, data in files.items():
                (path / name).parent.mkdir(exist_ok=True, parents=True)
                (path / name).write_bytes(data)
        else:
            pack = tar if request.param == "tar" else zipped
            path.write_bytes(pack({f"csi-trouble/{name}": data for name, data in files.items()}))
        status = main([*(command or ("explain", "-f")), str(path), "-o", "json"])
        output = capsys.readouterr()
        return output.err if status == 2 else json.loads(output.out)

    return run


@pytest.fixture
def named(tmp_path, capsys):
    def named(text):
        (path := tmp_path / "named.txt").write_text(text)
        assert main(["explain", "-f", str(path), "-o", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    return named


def faults(report):
    return [each["reason"] for each in report["causes"] if each["fault"] != "none"]


QUIET = {
    "var/log/pods/shop_web-0_1/app/0.log": KUBELET_SAYS,
    "namespaces/shop/pods/web-0/app/app/logs/current.log": DRIVER_SAYS,
    "sos_commands/kubernetes/pods/kubectl_--namespace_shop_logs_web-0": KUBELET_SAYS,
    "shop/web-0/logs.txt": dumped("shop/web-0", KUBELET_SAYS),
    "kube-system/kube-controller-manager-n1/logs.txt": dumped(
        "kube-system/kube-controller-manager-n1", NOISE
    ),
    "kube-system/disk-csi-node-abcde/logs.txt": dumped("kube-system/disk-csi-node-abcde", NOISE),
    "sos_commands/logs/journalctl_--no-pager": journal("backup", DENIED) + journal("containerd", NOISE),
    "services/kubelet.log": NOISE,
    "usr/share/doc/nfs/README": DENIED,
    "event-filter.html": f"<td>{KUBELET_SAYS}</td>",
    "app/errors.txt": DRIVER_SAYS,
}


@pytest.mark.parametrize("path", QUIET)
def test_what_has_no_part_in_a_volume_gives_no_cause_and_a_note(run, path):
    report = run({path: QUIET[path]})
    assert faults(report) == []
    assert any(note.startswith("Skipped, as not about mounting") for note in report["notes"])


@pytest.mark.parametrize("text", [KUBELET_SAYS, DRIVER_SAYS, NOISE, journal("backup", DENIED)])
def test_a_file_that_is_named_is_read_whole(named, text):
    assert faults(named(text))


TELLING = {
    "sos_commands/logs/journalctl_--no-pager": journal("kubelet", NOISE + KLOG + DENIED + "\n" + NOISE),
    "var/log/syslog": journal("start.sh", KUBELET_SAYS),
    "var/lib/rancher/rke2/agent/logs/kubelet.log": NOISE + KUBELET_SAYS,
    "nodes/n1/journal.json": json.dumps({"MESSAGE": KUBELET_SAYS, "_HOSTNAME": "n1"}),
    "seen.txt": DENIED,
    "lib/events.json": listed("Event", [event("web-0", "uid-web-0")]),
    "cluster-resources/events/shop.json": json.dumps([event("web-0", "uid-web-0")], indent=2),
    "var/log/pods/kube-system_disk-csi-node-abcde_1/plugin/0.log": NOISE + DRIVER_SAYS,
    "namespaces/storage/pods/node-abcde/csi-driver/csi-driver/logs/current.log": DRIVER_SAYS,
    "kube-system/disk-csi-node-fghij/logs.txt": dumped("kube-system/disk-csi-node-fghij", DRIVER_SAYS),
}


@pytest.mark.parametrize("path", TELLING)
def test_a_failure_is_found_amid_the_noise(run, named, path):
    alone = named(DRIVER_SAYS if DRIVER_SAYS in TELLING[path] else DENIED)
    assert faults(run(QUIET | {path: TELLING[path]})) == faults(alone) != []


def test_the_logs_within_one_file_of_cluster_info_dump_are_told_apart(named):
    text = dumped("shop/web-0", NOISE.rstrip()) + dumped("kube-system/disk-csi-node-abcde", DRIVER_SAYS)
    report = named(text + listed("Event", [event("web-0", "uid-web-0")]))
    assert sorted(faults(report)) == sorted(faults(named(DRIVER_SAYS)) + faults(named(DENIED)))


def test_a_comment_in_a_config_file_is_no_error(named):
    assert faults(named(f"section {{\n\t# {NOISE.removeprefix(KLOG)}}}\n")) == []


def test_healthy_pods_share_one_line_that_counts_only_them(run):
    pods = [*(pod(f"web-{number}") for number in range(6)), pod("planned", status={})]
    report = run({"shop/pods.json": listed("Pod", pods)})
    assert [note for note in report["notes"] if "stuck" in note] == [
        "Not stuck, with all volumes mounted: 6 pods."
    ]


@pytest.mark.parametrize(("uid", "is_found"), [("uid-db-0", True), ("an-earlier-pod", False)])
def test_objects_need_no_kind_and_an_event_is_of_one_pod(run, uid, is_found):
    stuck = pod("db-0", {"phase": "Pending"})
    files = {"config/pod/shop/db-0.json": stuck, "events/shop.json": {"items": [event("db-0", uid)]}}
    report = run({name: json.dumps(item, indent=2) for name, item in files.items()})
    assert report["causes"][0]["pods"] == ["shop/db-0"]
    assert bool(faults(report)) == is_found


def test_a_small_binary_file_is_not_taken_for_a_broken_tar(run):
    assert faults(run({"firmware/table": "TABL" + "\0" * 60, "seen.txt": DENIED}))


def test_audit_refuses_only_a_broken_file_that_may_hold_what_it_reads(run):
    files = {
        "pods.json": listed("Pod", [pod("web-0")]),
        "redacted.yaml": "kind: ConfigMap\nmetadata:\n  name: a\ndata:\n  address: ***HIDDEN***:80\n",
        "other.yaml": "kind: Widget\nspec: [\n",
    }
    notes = run(files, "audit", "--cluster-file")["notes"]
    assert ["other.yaml" in note for note in notes if note.startswith("Skipped a document")] == [True]
    assert "pvs.yaml" in run(
        files | {"pvs.yaml": "kind: PersistentVolume\nspec: [\n"}, "audit", "--cluster-file"
    )


def test_a_controller_that_starts_without_a_cloud_is_no_fault(named):
    assert faults(named(f"{KLOG}Failed to start service controller: no cloud provider provided")) == []
    assert faults(named(f"{KLOG}Failed to provision volume: no cloud provider provided"))


def test_an_operators_event_is_no_volume_error(run):
    target = {"kind": "Deployment", "namespace": "shop", "name": "operator"}
    waits = event("", "") | {
        "involvedObject": target,
        "reason": "Degraded",
        "message": 'secret "a" not found',
    }
    assert faults(run({"shop/events.json": listed("Event", [waits])})) == []


@pytest.mark.parametrize(("last_time", "is_found"), [("11:59:00", True), ("11:30:00", False)])
def test_a_pod_has_gone_if_the_dump_lacks_it_and_its_warnings_have_stopped(run, last_time, is_found):
    newest = pod("web-0")
    newest["metadata"]["creationTimestamp"] = "2024-05-01T12:00:00Z"
    warning = event("db-0", "uid-db-0") | {"lastTimestamp": f"2024-05-01T{last_time}Z"}
    report = run({"shop/pods.json": listed("Pod", [newest]), "shop/events.json": listed("Event", [warning])})
    assert bool(faults(report)) == is_found
    assert any("shop/db-0" in note for note in report["notes"]) != is_found
