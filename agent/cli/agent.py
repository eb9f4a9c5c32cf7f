"""Keep this node's volready/ conditions up to date. Runs until it is stopped; SIGHUP reloads the config."""

from __future__ import annotations

import argparse
import ctypes
from dataclasses import replace

from volready.agent.cli import options
from volready.agent.common.errors import UnavailableError
from volready.agent.daemon.main import Agent, read_config
from volready.agent.daemon.stopped import report_stopped
from volready.agent.needs import coverage
from volready.checks.model import Status
from volready.checks.selection import own_labels, select

EXAMPLES = """\
With no needs given, the agent learns them from the volumes of the pods on its node.
Its credentials are --kubeconfig, else the pod's service account, else the kubelet's own.

examples:
  volready agent
  volready agent --require rbd --server glusterfs://a,b/vol1
  volready agent --from-cluster          also follow the needs that the controller publishes"""

M_ARENA_MAX = -8


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_needs_arguments(parser)
    options.add_node_arguments(parser)
    group = options.add_identity_arguments(parser)
    options.add_namespace_argument(group)
    group = parser.add_argument_group("running")
    group.add_argument(
        "--interval", metavar="30s", type=options.duration, help="time between checks when nothing changes"
    )
    options.add_timeout_argument(group)
    options.add_listen_argument(group, 9641)
    group.add_argument("--no-pod-events", action="store_true", help="write no events on stuck pods")
    group.add_argument(
        "--check-config",
        action="store_true",
        help="only read the config: exit 2 if it is bad, 3 if a need in it is not understood",
    )
    group.add_argument(
        "--report-stopped",
        action="store_true",
        help="only tell the Node that its agent has stopped, as after a kill",
    )


def run(args: argparse.Namespace) -> int:
    if args.check_config:
        _check_config(args)
        return 0
    if args.report_stopped:
        report_stopped(args, options.inspector(args))
        return 0
    # glibc would give each of our mostly idle threads a heap of its own.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)
    Agent(args, options.inspector(args)).run()
    return 0


def _check_config(args: argparse.Namespace) -> None:
    config = read_config(args)
    # An empty source is no mistake here: the agent then learns from its pods.
    config = replace(config, gaps=tuple(gap for gap in config.gaps if not gap.is_empty), is_named=False)
    host = options.inspector(args).look(config.catalog)
    selection = select(config.needs, own_labels(host, args.node_name or ""))
    gaps = coverage.Coverage(host, config, selection, probed=True).findings()
    missed = [gap for gap in coverage.ignoring(gaps, config.ignore) if gap.status is Status.UNKNOWN]
    if missed:
        raise UnavailableError("\n".join(f"{gap.message}\nFix: {gap.fix}" for gap in missed))
