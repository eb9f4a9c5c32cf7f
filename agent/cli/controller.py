"""Publish the cluster's needs, turn conditions into labels, and mark silent agents' conditions Unknown."""

from __future__ import annotations

import argparse
import re
import signal
import threading
import time

from volready import __version__
from volready.agent.cli import options
from volready.agent.common import log, web
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.conditions.node import HEARTBEAT
from volready.agent.conditions.report import SILENT_SECONDS
from volready.agent.controller.auditor import Auditor
from volready.agent.controller.labels import WithdrawalLimit
from volready.agent.controller.metrics import controller_metrics
from volready.agent.controller.service import Controller
from volready.agent.kube.client import PAGE_BYTES
from volready.agent.kube.options import connect
from volready.agent.needs.options import load_catalog

EXAMPLES = """\
Several may run: the one that holds the Lease writes.
It needs no access to any host, and stopping it removes nothing.

examples:
  volready controller
  volready controller --max-withdrawn 2 --stale-after 30m
  volready controller --audit-every 5m"""


def _limit(text: str) -> WithdrawalLimit:
    if (limit := WithdrawalLimit.parse(text)) is not None:
        return limit
    raise argparse.ArgumentTypeError(
        f"'{text}' is neither a number of nodes nor a percentage from 0% to 100%"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_config_argument(parser, "a config file with your own drivers and families")
    options.add_namespace_argument(parser)
    parser.add_argument(
        "--max-withdrawn",
        metavar="25%",
        type=_limit,
        default="25%",
        help="the most nodes that may lose one family's label at a time: a percentage or a number",
    )
    parser.add_argument(
        "--stale-after",
        metavar="15m",
        type=options.duration,
        default=SILENT_SECONDS,
        help="how long an agent may be silent before its conditions turn Unknown",
    )
    parser.add_argument(
        "--audit-every",
        metavar="5m",
        type=options.duration,
        help="also run `volready audit` so often, and export what it finds as metrics; default: never",
    )
    options.add_listen_argument(parser, 9642)
    parser.add_argument(
        "--listen-probes",
        metavar="HOST:PORT",
        type=options.listen_address,
        help="also serves /healthz and /readyz here, without /metrics",
    )
    options.add_cluster_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", args.needs_namespace):
        raise UsageError(f"--needs-namespace: '{args.needs_namespace}' is not a namespace's name")
    if args.audit_every and args.config == "-":
        raise UsageError("--audit-every reads the config file for each audit, so --config cannot be -")
    catalog = load_catalog(args.config)
    client = connect(args, page_bytes=PAGE_BYTES, attended=False)
    stop, signals = threading.Event(), []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    log.info(f"volready {__version__} controller is starting")
    if args.stale_after < 2 * HEARTBEAT:
        log.warning(f"agents report every {HEARTBEAT:g}s, so this --stale-after may mark live ones as silent")
    flags = {"config": args.config, "kubeconfig": args.kubeconfig, "context": args.context}
    auditor = Auditor(args.audit_every, flags) if args.audit_every else None
    controller = Controller(
        client,
        stop,
        namespace=args.needs_namespace,
        stale_after=args.stale_after,
        limit=args.max_withdrawn,
        catalog=catalog,
        auditor=auditor,
    )
    if args.listen:
        web.start(
            args.listen, controller.health, controller.not_ready, lambda: controller_metrics(controller)
        )
    if args.listen_probes:
        probes = {
            "/healthz": web.probe_page(controller.health.problem),
            "/readyz": web.probe_page(controller.not_ready),
        }
        controller.health.start("probes", lambda: web.serve(args.listen_probes, probes))
    while not signals:
        if controller.health.crashed:
            raise UnavailableError(controller.health.crashed)
        time.sleep(0.5)
    stop.set()
    if auditor:
        auditor.end()
    controller.election.resign()
    return 0
