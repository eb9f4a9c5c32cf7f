"""Say why a pod is stuck: the cause, whose fault it is, the evidence and the fix.

examples:
  volready explain web-0 -n shop
  volready explain deploy/web                  or sts/db, ds/x, job/x, pvc/data, pv/x, node/n1, -l app=web
  volready explain -A                          every stuck pod, grouped by cause
  kubectl describe pod web-0 | volready explain -f -
  volready explain -f pod.txt pv.yaml kubelet.log
  volready explain -f must-gather.tgz          or a folder, .gz, .xz or .zip
  volready explain pvc/data --save data.json -o markdown

With -f it opens no connection. It exits 0 whenever it could read its input.
"""

from __future__ import annotations

import argparse
import os
from contextlib import closing

from volready.agent.cli import options
from volready.agent.cluster.targets import Question, parse_target
from volready.agent.common.errors import UsageError
from volready.agent.explain.inquiry import explain_files, explain_live
from volready.agent.kube.options import connect
from volready.agent.needs.options import load_catalog
from volready.agent.report.explanation import FORMATS, Explanation
from volready.checks.catalog import Catalog


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "object", nargs="*", metavar="OBJECT", help="a pod's NAME, or KIND/NAME; default: every stuck pod"
    )
    options.add_selector_argument(parser, "the pods and claims with these labels, such as app=web")
    options.add_scope_arguments(
        parser, "default: the context's namespace", all_help="every stuck pod in the cluster"
    )
    options.add_file_argument(
        parser, "read saved descriptions, events, manifests, logs, folders or archives; - is standard input"
    )
    options.add_output_argument(parser, *FORMATS)
    parser.add_argument(
        "--save", metavar="FILE", help="also write what was read, masked, for -f to read back"
    )
    options.add_config_argument(parser, "a config file with your own drivers, families and rules")
    options.add_cluster_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.config == "-" and "-" in args.filename:
        raise UsageError("standard input (-) can be read only once")
    target, catalog = parse_target(args.object, args.selector), load_catalog(args.config)
    if args.save is not None:
        _check_save(args.save, args.filename)
    if args.filename:
        report = explain_files(args.filename, target, args.namespace or "", catalog, args.save)
    else:
        report = _ask_cluster(args, target, catalog)
    print(FORMATS[args.output](report))
    return 0


def _check_save(path: str, inputs: list[str]) -> None:
    if path in ("", "-"):
        raise UsageError("--save needs the name of a file; the answer goes to standard output")
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise UsageError(f"--save would overwrite {path}, which is also an input")


def _ask_cluster(args: argparse.Namespace, target: Question, catalog: Catalog) -> Explanation:
    if args.all_namespaces and target.within("any").namespace and target.name:
        raise UsageError("-A goes through every stuck pod; for one object, give its namespace with -n")
    with closing(connect(args)) as client:
        namespace = args.namespace or client.credentials.namespace or "default"
        return explain_live(client, target, "" if args.all_namespaces else namespace, catalog, args.save)
