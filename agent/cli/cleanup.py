"""Remove the conditions and labels that volready wrote, and what a trial of `verify` left.

Stop the agents first, or they write them again. A trial that is still running is left alone.
"""

from __future__ import annotations

import argparse
import sys
import time
from contextlib import closing, suppress

from volready.agent.cli import options
from volready.agent.cli.verify import new_report
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.daemon.identity import NoCredentialsError, find_credentials, find_node_name
from volready.agent.daemon.lock import is_held
from volready.agent.fleet.cleanup import (
    delete_lease,
    delete_needs,
    remove_conditions,
    remove_labels,
    running_pods,
)
from volready.agent.kube.client import Client
from volready.agent.kube.kubeconfig import default_files
from volready.agent.kube.options import connect
from volready.agent.report.trial import leftover_lines
from volready.agent.verify.earlier import find_earlier, remove_earlier
from volready.agent.verify.ledger import Ledger
from volready.checks.text import listing, printable

EXAMPLES = """\
examples:
  volready cleanup                   this node, with the credentials that its agent uses
  volready cleanup --node-name n1    one node, from anywhere
  volready cleanup --all-nodes       the whole cluster, and the controller's ConfigMap and Lease
  volready cleanup --trials          only what `volready verify` left"""
TRIAL_SECONDS = 300.0


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_node_arguments(parser, version=False)
    options.add_namespace_argument(options.add_identity_arguments(parser))
    parser.add_argument("--all-nodes", action="store_true", help="every node in the cluster")
    parser.add_argument("--trials", action="store_true", help="only what trials left, and nothing on nodes")
    options.add_scope_arguments(parser, "where to look for trials, if you may not look everywhere")
    options.add_wait_argument(
        parser, "wait this long for the chart's pods to stop, or a trial's objects to go"
    )
    parser.add_argument(
        "--force", action="store_true", help="also remove labels that a PV, class or DaemonSet refers to"
    )


def run(args: argparse.Namespace) -> int:
    if args.all_nodes and args.node_name:
        raise UsageError("give --all-nodes or --node-name, not both")
    if args.trials:
        if args.all_nodes or args.node_name:
            raise UsageError("--trials removes nothing from nodes: leave out --all-nodes and --node-name")
        with closing(connect(args)) as client:
            return _remove_trials(args, find_earlier(client, args.namespace or ""))
    trials = _trials_in_passing(args)
    status = _remove_trials(args, trials) if trials else 0
    try:
        _clean_nodes(args)
    except (UsageError, NoCredentialsError):  # this machine is no node
        if args.all_nodes or not trials:
            raise
    return status


def _trials_in_passing(args: argparse.Namespace) -> list[Ledger]:
    """Only with a person's kubeconfig: a node or the chart's hook has no rights to them."""
    with suppress(UsageError, UnavailableError):
        if (args.kubeconfig or default_files()) and not (args.node_name or args.kubelet_credentials):
            return find_earlier(connect(args), args.namespace or "")
    return []


def _remove_trials(args: argparse.Namespace, trials: list[Ledger]) -> int:
    report = new_report(args)
    remove_earlier(trials, args.wait or TRIAL_SECONDS, lambda: False, report)
    lines = [*map(printable, report.notes), *leftover_lines(report)]
    print("\n".join(lines) or "No trial has left anything.")
    return 3 if report.leftovers else 0


def _clean_nodes(args: argparse.Namespace) -> None:
    client, name = (connect(args), None) if args.all_nodes else _one_node(args)
    if args.wait:
        _wait_for_pods(client, args.needs_namespace, args.wait)
    # Conditions go first: a running controller would make labels of them again.
    conditions, nodes = remove_conditions(client, name)
    labelled, notes = remove_labels(client, node=name, force=args.force)
    where = name or f"{nodes} nodes"
    verdict = f"Removed {conditions} conditions from {where}, and labels from {labelled} nodes."
    if args.all_nodes:
        if delete_needs(client, args.needs_namespace):
            verdict += " Removed the controller's ConfigMap."
        delete_lease(client, args.needs_namespace)
    print(*map(printable, (verdict, *notes)), sep="\n")


def _wait_for_pods(client: Client, namespace: str, seconds: float) -> None:
    deadline, pods = time.monotonic() + seconds, running_pods(client, namespace)
    if pods:
        print(f"waiting for {len(pods)} pods to stop", file=sys.stderr)
    while pods and time.monotonic() < deadline:
        time.sleep(1 + len(pods) / 500)  # a large cluster's list is costly
        pods = running_pods(client, namespace)
    if pods:  # a pod on a dead node terminates for ever, which must not stop an uninstall
        late = printable(listing(pods, 10))
        print(f"still running after {seconds:g} s, and may write again: {late}", file=sys.stderr)


def _one_node(args: argparse.Namespace) -> tuple[Client, str]:
    if sys.platform != "linux":
        if not args.node_name:
            raise UsageError("this machine is no Linux node: give --node-name, --all-nodes or --trials")
        return connect(args), args.node_name
    host = options.inspector(args).look()
    if args.node_name and args.context:
        return connect(args), args.node_name
    try:
        credentials = connect(args).credentials if args.kubeconfig else find_credentials(args, lambda: host)
    except (NoCredentialsError, UsageError):
        if not args.node_name or args.kubeconfig:
            raise
        return connect(args), args.node_name  # not on a node, or not as root
    name = find_node_name(args, credentials, host)
    if args.node_name and not args.kubeconfig and credentials.node_name() not in (None, name):
        with suppress(UsageError):
            return connect(args), name  # a kubelet may not change another node
    if (not args.node_name or name == host.node_name) and is_held(host.node):
        raise UnavailableError("an agent is running on this node, and would write them again: stop it first")
    return Client(credentials), name
