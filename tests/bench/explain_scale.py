"""Time and peak memory of `volready explain -f` as its input grows.

Run it from the repository's root: python -m tests.bench.explain_scale
"""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

from tests.lab.harness.manifests import claim_source, pod
from tests.unit.explain.samples import mount_output
from tests.unit.needs.objects import fleet

MB = 1_000_000
PREFIX = "May 01 12:00:00 node1 kubelet[77]: "
# The child reports its own peak: getrusage would give it this large parent's.
CHILD = """
import sys, time
from volready.agent.cli import main
status = main(["explain", "-f", sys.argv[1]])
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(status, time.process_time(), int(peak) / 1024, file=sys.stderr)
"""


def error(number):
    text = json.dumps(mount_output("nfs", "files.test:/srv", "mount.nfs: Connection timed out"))
    head = f"{PREFIX}E0501 12:00:00.000001 77 pod_workers.go:1]"
    return f'{head} "Error syncing" err={text} pod="app/web-{number}"\n'


def error_on_its_own_volume(number):
    """No two messages are the same, since the pod's folder and the volume differ too."""
    uid = f"{number:08x}-0000-4000-8000-000000000000"
    return error(number).replace("/pods/1/", f"/pods/{uid}/").replace("data", f"pvc-{uid}")


def held_elsewhere(count):
    """Pods that each wait for a claim that a pod on another node holds."""
    lines = []
    for number in range(count):
        for name, node in ((f"old-{number}", "a"), (f"new-{number}", "b")):
            item = pod(name, claim_source(f"c{number}"), node=node) | {"status": {"phase": "Pending"}}
            lines.append(json.dumps(item))
        said = 'Multi-Attach error for volume "data" Volume is already exclusively attached to one node'
        lines.append(f"default  1m  Warning  FailedAttachVolume  pod/new-{number}  {said}")
    return "\n".join(lines)


def busy_log(number):
    """One line in twenty is an error, on one of a hundred pods. No other line repeats."""
    if number % 20 == 0:
        return error(number // 20 % 100)
    what = ("SyncLoop (PLEG): event for pod", "operationExecutor.MountVolume started for volume")[number % 2]
    return (
        f'{PREFIX}I0501 12:00:00.000001 77 kubelet.go:1] "{what}" pod="app/web-{number}" id="{number:064x}"\n'
    )


# Each aims at one place where a pattern could backtrack.
HOSTILE = (
    "a" * 50,
    "a/",
    "mount ",
    ": ",
    "secret: ",
    'secrets "',
    "rbd iscsi disk not found ",
    "\\",
    " ",
    "://a:",
)


def log_of(line_at, size):
    lines, total = [], 0
    while total < size:
        lines.append(line_at(len(lines)))
        total += len(lines[-1])
    return "".join(lines)


def hostile_line(number):
    filler = HOSTILE[number % len(HOSTILE)]
    return f"MountVolume.SetUp failed {number} {filler * (8000 // len(filler))} command not found: mount\n"


def journal_line(number):
    """As a node's journal: mostly other programs, and one volume error in 20,000 lines."""
    if number % 20_000 == 0:
        return error(number)
    if number % 3 == 0:
        return busy_log(number + 1)
    said = (
        f"systemd[1]: run-containerd-runc-{number:064x}.mount: Deactivated successfully.",
        f'containerd[9]: time="12:00:00" level=error msg="failed to get the state of task {number:064x}"',
    )
    return f"May 01 12:00:00 node1 {said[number % 3 - 1]}\n"


def sosreport():
    """96 MB in 18,000 files: two journals, the output of commands, and a great many files of the kernel."""
    journal = log_of(journal_line, 35 * MB)
    files = {"sos_commands/logs/journalctl_--no-pager": journal, "var/log/syslog": journal}
    for number in range(500):
        output = f"process{number} 77 root mem REG 252,1 /usr/lib/libmount.so.1\n"
        files[f"sos_commands/process/command_{number}"] = output * (32_000 // len(output))
    for number in range(17_498):
        files[f"{('proc', 'sys', 'etc')[number % 3]}/{number // 30}/setting{number}"] = "value 1\n" * 72
    return files


def report_sosreport():
    files = sosreport()
    size = sum(map(len, files.values()))
    with tempfile.TemporaryDirectory() as top:
        with tarfile.open(packed := Path(top, "sosreport.tar.xz"), "w:xz", preset=0) as archive:
            for name, text in files.items():
                (path := Path(top, "sosreport", name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
                (member := tarfile.TarInfo(f"sosreport/{name}")).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        measure("sosreport, 18,000 files", Path(top, "sosreport"), size)
        measure("the same as .tar.xz", packed, size)


def report(label, text, expected_status=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        path.write_text(text)
        measure(label, path, len(text), expected_status)


def measure(label, path, size, expected_status=0):
    child = subprocess.run([sys.executable, "-c", CHILD, path], capture_output=True, text=True, check=True)
    status, seconds, peak = child.stderr.splitlines()[-1].split()
    assert int(status) == expected_status, child.stderr
    print(f"{label:<34}{size / MB:6.1f} MB {float(seconds):6.2f} s CPU {float(peak):5.0f} MiB", flush=True)


def main():
    report("one error", error(0))
    for label, line_at, sizes in (
        ("busy kubelet log", busy_log, (5, 50)),
        ("only errors, each on a new pod", error, (5, 50)),
        ("only errors, no two the same", error_on_its_own_volume, (5, 50)),
        ("hostile 8 kB lines", hostile_line, (1, 5)),
    ):
        for size in sizes:
            report(label, log_of(line_at, size * MB))
    for size in (1, 5):
        report("headings without end", "Volumes:\n Events:\n" * (size * MB // 18))
    for count in (400, 4_000):
        report(f"{count:,} Multi-Attach events", held_elsewhere(count))
    for count in (1_000, 10_000):
        items = {"apiVersion": "v1", "kind": "List", "items": list(fleet(count))}
        report(f"{count:,} PVs in a YAML List", yaml.dump(items, Dumper=yaml.CSafeDumper))
    report_sosreport()
    aliases = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    report("alias bomb, refused", f"kind: List\na0: &a0 [x, x]\n{aliases}", 2)
    report("one endless line, refused", "x" * 135 * MB, 2)


if __name__ == "__main__":
    main()
