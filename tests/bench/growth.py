"""How the CPU time of `predict` grows for ten times the objects, in three shapes. It needs no lab.

Run it from the repository's root: python -m tests.bench.growth [COUNT [ANOTHER_VOLREADY]]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab.harness.process import VOLREADY
from tests.lab.prediction.objects import claim, deployment, local, pod, storage_class, uses, volume
from tests.unit.predict.clusters import TWO_NODES, node


def owned(item, owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"name": owner["metadata"]["name"]}
    return item | {"metadata": item["metadata"] | {"ownerReferences": [reference | {"controller": True}]}}


def deployments_with_their_pods(count):
    manifests = []
    for index in range(count):
        own = deployment({"emptyDir": {}}, name=f"app-{index}")
        replicas = owned(own | {"kind": "ReplicaSet", "metadata": {"name": f"app-{index}-a"}}, own)
        manifests += [own, replicas, owned(pod({"emptyDir": {}}, name=f"app-{index}-a-b"), replicas)]
    return manifests, TWO_NODES


def pending_claims_beside_free_volumes(count):
    manifests, free = [], []
    for index in range(count):
        manifests += [claim(f"data-{index}"), pod(uses(f"data-{index}"), name=f"app-{index}")]
        free.append(local(f"n{index % 2 + 1}", f"disk-{index}") | {"status": {"phase": "Available"}})
    return manifests, [*TWO_NODES, storage_class(), *free]


def nodes_that_each_fail_in_their_own_words(count):
    nodes = [
        node(f"n{index}", NFSReady=("False", "BinaryBroken", f"mount.nfs: cannot start, error {index}"))
        for index in range(count)
    ]
    share = volume({"nfs": {"server": "files", "path": "/a"}})
    return [share, claim(volumeName="NAME"), deployment(uses())], nodes


SHAPES = (
    deployments_with_their_pods,
    pending_claims_beside_free_volumes,
    nodes_that_each_fail_in_their_own_words,
)


def cpu_seconds(program, shape, count):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("manifests.json", "cluster.json")]
        for path, items in zip(paths, shape(count), strict=True):
            listed = {"apiVersion": "v1", "kind": "List", "items": items}
            path.write_text(json.dumps(listed).replace("NAME", "own"))
        argv = [program, "predict", "-n", "default", "-f", paths[0], "--cluster-file", paths[1]]
        _, status, usage = os.wait4(subprocess.Popen(argv, stdout=subprocess.DEVNULL).pid, 0)
    assert os.waitstatus_to_exitcode(status) != 2, "the input was refused"
    return usage.ru_utime + usage.ru_stime


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{'CPU seconds, less those for one object':<44}{count:>8}{count * 10:>8}{'growth':>8}")
    for program in (VOLREADY, *sys.argv[2:]):
        print(program)
        for shape in SHAPES:
            start_up, few, many = (
                min(cpu_seconds(program, shape, size) for _ in range(rounds))
                for size, rounds in ((1, 3), (count, 3), (count * 10, 1))
            )
            few, many = few - start_up, many - start_up
            print(
                f"{shape.__name__.replace('_', ' '):<44}{few:>8.2f}{many:>8.2f}{many / few:>8.1f}", flush=True
            )


if __name__ == "__main__":
    main()
