"""Time and CPU of a round with many silent servers, and with many mounts. Needs root and the lab.

usage: python -m tests.bench.servers_and_mounts
"""

import contextlib
import os
import statistics
import sys
import time

from tests.lab.harness.machine import Machine
from tests.lab.harness.network import Network
from tests.lab.harness.process import CHECKOUT
from tests.lab.harness.servers.gluster import Gluster
from tests.unit.checks.probes.peers import Peer, need
from volready.checks.host.node import Inspector
from volready.checks.host.touch import MountPath, touch
from volready.checks.mounts.existing import check_mounts
from volready.checks.probes import check_servers

PODS = "/var/lib/kubelet/pods"


def measure(what, action, runs):
    """The median wall time, and the mean CPU time with children."""
    walls, before = [], sum(os.times()[:4])
    for _ in range(runs):
        start = time.monotonic()
        action()
        walls.append(time.monotonic() - start)
    cpu = (sum(os.times()[:4]) - before) / runs
    print(f"{what}: {statistics.median(walls) * 1000:.0f} ms, CPU {cpu * 1000:.0f} ms", flush=True)


def silent_servers():
    with contextlib.ExitStack() as stack:
        needs = [need("nfs", stack.enter_context(Peer()).endpoint) for _ in range(200)]
        measure("200 silent servers, timeout 1 s", lambda: check_servers(needs, timeout=1), 5)


def mounts_on_this_machine():
    def round_():
        (finding,) = check_mounts(Inspector().look(), 3)
        assert finding.status.name == "PASS", finding

    measure("one volume mounted for 1,000 pods", round_, 20)
    spots = [MountPath(number, "server", f"{PODS}/{number}/volumes/a/b") for number in range(1, 1001)]
    measure("the same mounts, each touched as a volume of its own", lambda: touch(spots), 5)


def main():
    silent_servers()
    with Network() as network, Gluster(network) as gluster, Machine(network, "node") as node:
        gluster.create("v")
        node.run(f"mkdir -p /var/log/glusterfs; mount -t glusterfs {gluster.address}:v /mnt")
        node.run(f'for n in $(seq 1000); do mount -m --bind /mnt "{PODS}/$n/volumes/a/b"; done')
        inside = [sys.executable, "-m", __spec__.name, "inside"]
        print(node.run(inside, env={"PYTHONPATH": CHECKOUT}).stdout, end="")


if __name__ == "__main__":
    mounts_on_this_machine() if sys.argv[1:] == ["inside"] else main()
