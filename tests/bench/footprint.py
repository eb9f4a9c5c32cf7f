"""volready beside node-problem-detector and kubeadm, on real nodes, in one run.

Run it as root, on an otherwise idle machine: make bench NPD=/path/to/node-problem-detector
"""

import argparse
import contextlib
import json
import os
import random
import socket
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

from tests.lab.harness.artefacts import artefact
from tests.lab.harness.cluster import NEW, OLD, Cluster
from tests.lab.harness.machine import Machine
from tests.lab.harness.network import Network
from tests.lab.harness.node import KUBECONFIG, KUBELET, Node
from tests.lab.harness.observe import fetch
from tests.lab.harness.servers.gluster import Gluster
from tests.lab.harness.wait import wait_for

HELPER = "/usr/sbin/mount.glusterfs"
OURS, THEIRS = "volready/GlusterFSReady", "HelperProblem"
OUR_PORT, NPD_PORT, FLOOR_PORT = 9641, 20257, 9642
SCRAPE_EVERY = 30
NODES = 3
MIB = 1 << 20
SILENT_SERVERS, TIMEOUT = 200, 3

# Runs on the node, so that entering its namespaces is not timed. The commands take turns.
STOPWATCH = """
import json, resource, subprocess, sys, time
commands, runs = json.loads(sys.argv[1]), int(sys.argv[2])
def cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
def once(argv):
    start, used = time.perf_counter(), cpu()
    subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, cpu() - used
print(json.dumps([[once(argv) for argv in commands] for _ in range(runs + 1)][1:]))
"""
# Floors: what is spent before anything is checked.
LIBRARIES_ONLY = """
import signal, ssl, urllib3, prometheus_client
ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
signal.pause()
"""
NO_CHECKS = """
import sys
from functools import partial
from volready.agent.common import health, web
from volready.agent.kube import client, credentials, watch
(kubeconfig, node, port), threads = sys.argv[1:], health.Health()
api = client.Client(credentials.from_kubeconfig(kubeconfig))
follow = partial(watch.follow, api, on_list=list, on_event=lambda *_: None, on_error=sys.exit)
web.start(("127.0.0.1", int(port)), threads, str, tuple)
threads.start("pods", partial(follow, "/api/v1/pods", {"fieldSelector": f"spec.nodeName={node}"}))
follow("/api/v1/nodes", {"fieldSelector": f"metadata.name={node}"})
"""
ONLY_VERSION = f"import argparse, dataclasses, subprocess, typing; subprocess.run(['{KUBELET}', '--version'])"
MAKE_PODS = """
import ctypes, os, sys
mount = ctypes.CDLL(None).mount
for pod in range(int(sys.argv[1]), int(sys.argv[2])):
    for volume in ("secret/a", "secret/b", "projected/token", "empty-dir/scratch"):
        path = f"/var/lib/kubelet/pods/{pod}/volumes/kubernetes.io~{volume}"
        os.makedirs(path)
        assert mount(b"tmpfs", path.encode(), b"tmpfs", 0, b"size=4k") == 0
        os.symlink(".", f"{path}/..data")
"""


def stopwatch(place, commands, runs):
    """For each command, the median seconds from start to exit, and of CPU."""
    argv = [sys.executable, "-c", STOPWATCH, json.dumps(commands, default=str), runs]
    rounds = json.loads(place.run(argv, timeout=900).stdout)
    return [tuple(map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]


def compare(what, ours, theirs, unit, target=None):
    verdict = f"; at most {target}: {'met' if ours <= target * theirs else 'MISSED'}" if target else ""
    print(f"{what}: {ours:.3g} {unit} against {theirs:.3g}, ratio {ours / theirs:.2f}{verdict}", flush=True)


def python_of(volready):
    return [volready.parents[1] / "libexec/volready", "-I", "-c"]


def start_npd(node, binary, server):
    plugins = {
        "Helper": f"test -x {HELPER}",
        "Rbd": "command -v rbd",
        "Fuse": "grep -qw fuse /proc/filesystems",
        "Glusterd": f"timeout 3 bash -c '</dev/tcp/{server}/24007'",
        "Tmpfs": "grep -qw tmpfs /proc/filesystems",
    }
    for name, line in plugins.items():
        node.write(f"/opt/npd/{name}", f"#!/bin/sh\n{line} || exit 1\n", 0o755)
    config = {
        "plugin": "custom",
        "source": "bench",
        "pluginConfig": {"invoke_interval": "30s", "timeout": "5s"},
        "conditions": [{"type": f"{name}Problem", "reason": "Fine", "message": "fine"} for name in plugins],
        "rules": [
            {
                "type": "permanent",
                "condition": f"{name}Problem",
                "reason": "Broken",
                "path": f"/opt/npd/{name}",
            }
            for name in plugins
        ],
    }
    node.write("/opt/npd/config.json", json.dumps(config))
    node.install("/opt/npd/npd", binary)
    address = f"https://{node.cluster.network.address}"
    return node.spawn(
        [
            "/opt/npd/npd",
            "--config.custom-plugin-monitor=/opt/npd/config.json",
            f"--hostname-override={node.name}",
            f"--apiserver-override={address}?inClusterConfig=false&auth={KUBECONFIG}",
        ]
    )


def cpu_seconds(process):
    """Its own, and that of the children that it has waited for."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory(process):
    """With its children: the RSS in MiB, and the part of it that no file backs."""
    parent, sizes = psutil.Process(process.pid), []
    for each in (parent, *parent.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes.append(each.memory_info())
    return sum(each.rss for each in sizes) / MIB, sum(each.rss - each.shared for each in sizes) / MIB


class Watched(NamedTuple):
    kind: str
    node: Node
    process: object
    port: int = 0  # of its metrics


def idle(watched, seconds):
    before, start, samples = [cpu_seconds(each.process) for each in watched], time.monotonic(), []
    while time.monotonic() - start < seconds:
        next_scrape = time.monotonic() + SCRAPE_EVERY
        assert all(fetch(each.node, "/metrics", port=each.port)[0] == 200 for each in watched if each.port)
        time.sleep(random.uniform(0, SCRAPE_EVERY / 2))
        samples.append([memory(each.process) for each in watched])
        time.sleep(max(0, next_scrape - time.monotonic()))
    hours, rows = (time.monotonic() - start) / 3600, {}
    for each, then, own in zip(watched, before, zip(*samples, strict=True), strict=True):
        later = own[len(own) // 2 :]
        row = (cpu_seconds(each.process) - then) / hours, *map(statistics.mean, zip(*later, strict=True))
        rows.setdefault(each.kind, []).append(row)
        figures = "{:.2f} s of CPU an hour, {:.1f} MiB, of which {:.1f} anonymous".format(*row)
        print(f"{each.kind} on {each.node.name}: {figures}")
    medians = {kind: list(map(statistics.median, zip(*own, strict=True))) for kind, own in rows.items()}
    theirs = medians.pop("detector")
    for kind, (cpu, rss, _) in medians.items():
        compare(f"{kind}, CPU per idle hour", cpu, theirs[0], "s", 0.3 if kind == "agent" else None)
        compare(f"{kind}, RSS", rss, theirs[1], "MiB", 1.0 if kind == "agent" else None)


def fault_to_condition(title, node, faults):
    delays = {OURS: [], THEIRS: []}
    for index in range(faults):
        node.wait_for_condition(OURS, "True")
        node.wait_for_condition(THEIRS, "False")
        # Spread evenly over the peer's period, which has just begun.
        time.sleep(30 * (index + random.random()) / faults)
        with node.lacking(HELPER):
            start, pending = time.monotonic(), {OURS: "False", THEIRS: "True"}
            while pending:
                shown = node.cluster.conditions(node.name)
                for name in [name for name, status in pending.items() if shown[name]["status"] == status]:
                    delays[name].append(time.monotonic() - start)
                    del pending[name]
                time.sleep(0.05)
    compare(f"{title}, fault to condition, mean", *map(statistics.mean, delays.values()), "s", 0.1)


def agents(network, volready, args):
    with (
        Cluster(network, OLD, controllers=True) as cluster,
        Gluster(network) as gluster,
        contextlib.ExitStack() as stack,
    ):
        programs = [("agent", volready)] * NODES + [("other agent", args.other)] * bool(args.other)
        watched = []
        for number, (kind, program) in enumerate(programs, 1):
            node = stack.enter_context(Node(cluster, f"node{number}", shared=[program.parents[1]]))
            as_kubeadms = yaml.safe_dump(json.loads(node.read(KUBECONFIG)))
            node.write(KUBECONFIG, as_kubeadms, 0o600)
            agent = node.spawn([program, "agent", "--require=rbd", f"--server=glusterfs://{gluster.address}"])
            npd = start_npd(node, args.npd, gluster.address)
            watched += [Watched(kind, node, agent, OUR_PORT), Watched("detector", node, npd, NPD_PORT)]
        first, python = watched[0].node, python_of(volready)
        no_checks = first.spawn([*python, NO_CHECKS, KUBECONFIG, first.name, FLOOR_PORT])
        watched.append(Watched("floor: watches and metrics", first, no_checks, FLOOR_PORT))
        watched.append(Watched("floor: libraries", first, first.spawn([*python, LIBRARIES_ONLY])))
        for node in {each.node for each in watched}:
            node.wait_for_condition("volready/GlusterFSReachable", "True")
            node.wait_for_condition(THEIRS, "False")
        wait_for(
            "the floor's metrics", lambda: fetch(first, "/metrics", port=FLOOR_PORT), explain=no_checks.tail
        )
        time.sleep(15)  # starting is not idling
        idle(watched, args.idle)
        if args.faults:
            nodes = {each.kind: each.node for each in watched if each.port == OUR_PORT}
            with ThreadPoolExecutor() as pool:
                list(pool.map(partial(fault_to_condition, faults=args.faults), nodes, nodes.values()))


def start_to_exit(network, volready, args):
    programs = {"check": volready} | ({"other check": args.other} if args.other else {})
    checks = {name: [program, "check", "--require", "rbd,glusterfs"] for name, program in programs.items()}
    shared = [program.parents[1] for program in programs.values()]

    def race(title, commands, peer, target):
        times = dict(zip(commands, stopwatch(node, list(commands.values()), args.runs), strict=True))
        for name in (each for each in times if each != peer):
            for index, measure in enumerate(("start to exit", "CPU")):
                goal = target if (name, index) == ("check", 0) else None
                compare(
                    f"{title}, {name} against {peer}, {measure}",
                    times[name][index],
                    times[peer][index],
                    "s",
                    goal,
                )
        return times

    with Cluster(network, NEW) as cluster, Node(cluster, "joining", shared=shared) as node:
        assert all("glusterfs" in node.run(argv, check=False).stdout for argv in checks.values())
        if args.other:
            race("beside a kubelet", checks, "other check", 1.0)
        node.stop_kubelet()  # as before a join: one is installed, and does not run
        join = "join phase preflight 127.0.0.1:1 --token abcdef.0123456789abcdef".split()  # noqa: SIM905
        kubeadm = [cluster.bin / "kubeadm", *join, "--discovery-token-unsafe-skip-ca-verification"]
        assert "Running pre-flight checks" in node.run(kubeadm, check=False).stdout
        floors = {
            "floor: python": [*python_of(volready), "pass"],
            "floor: python and kubelet --version": [*python_of(volready), ONLY_VERSION],
        }
        times = race("before a join", {**checks, **floors, "kubeadm": kubeadm}, "kubeadm", 1.5)
        if args.other:
            compare(
                "before a join, check against other check",
                times["check"][0],
                times["other check"][0],
                "s",
                1.0,
            )


def silent_servers(machine, volready):
    with contextlib.ExitStack() as stack, machine.entered():
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(SILENT_SERVERS)
        ]
        urls = [f"--server=glusterfs://127.0.0.1:{each.getsockname()[1]}/vol" for each in listeners]
        ((seconds, _),) = stopwatch(machine, [[volready, "check", f"--timeout={TIMEOUT}s", *urls]], 3)
    compare(f"{SILENT_SERVERS} silent servers, against one timeout", seconds, TIMEOUT, "s", 2)


def many_mounts(machine, volready):
    costs, pods = [], 0
    for count in (0, 250, 2500):
        machine.run([sys.executable, "-c", MAKE_PODS, pods, count], timeout=900)
        pods = count
        costs.append(stopwatch(machine, [[volready, "check", "--require", "secrets"]], 15)[0][1])
        print(f"check with {count} pods and {4 * count} mounts: {costs[-1]:.3f} s of CPU")
    compare("cost of ten times the mounts", costs[2], costs[1], "s", 10)


def scale(network, volready, args):
    with Machine(network.add_host("crowded"), "crowded") as machine:
        silent_servers(machine, volready)
        many_mounts(machine, volready)


PARTS = {"agents": agents, "check": start_to_exit, "scale": scale}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--npd", help="a node-problem-detector binary")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument(
        "--other", type=Path, help="bin/volready of another bundle, to measure beside this one"
    )
    parser.add_argument(
        "--idle", type=int, default=660, help="seconds; the default spans a repeat of the trial mount"
    )
    parser.add_argument("--faults", type=int, default=6)
    parser.add_argument("--runs", type=int, default=30, help="of each command that is timed")
    args = parser.parse_args()
    if "agents" in (args.only or PARTS) and not args.npd:
        parser.error("give --npd, or --only check")
    volready = artefact("folder") / "bin/volready"
    for part in args.only or PARTS:
        with Network() as network:
            PARTS[part](network, volready, args)


if __name__ == "__main__":
    main()
