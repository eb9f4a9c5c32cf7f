"""Say whether volumes will mount, and on which nodes, before a deploy, a drain or an upgrade."""

from __future__ import annotations

import argparse
import gc
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing

from volready.agent.cli import options
from volready.agent.common.errors import UnavailableError, UsageError, quoted
from volready.agent.common.objects import Ref
from volready.agent.explain.targets import Question, kind_named
from volready.agent.kube.errors import ApiError
from volready.agent.kube.options import connect, has_cluster
from volready.agent.needs.files import read_objects
from volready.agent.needs.options import load_catalog
from volready.agent.predict import questions, upgrade
from volready.agent.predict.clusters import ClusterView, SavedCluster
from volready.agent.predict.model import Forecast
from volready.agent.predict.nodes import NodeTable
from volready.agent.predict.render import as_json, as_junit, as_text
from volready.agent.predict.world import World, normalised
from volready.agent.volumes.selectors import parse_term
from volready.checks.text import printable

EXAMPLES = """\
examples:
  volready predict -f app.yaml                   before a deploy; also a folder, or - for Helm's output
  volready predict deploy/web pvc/data -n shop   what exists already
  volready predict --drain node1,node2           which pods would not come back; or --drain -l zone=a
  volready predict --kubelet-version 1.31        what that upgrade would break
  volready predict -f app.yaml --cluster-file cluster.yaml -o junit

exit status: 0 all would mount, 1 something would not, 3 something is not known, 2 bad usage"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "object", nargs="*", metavar="KIND/NAME", help="a workload, pod, claim or PersistentVolume"
    )
    options.add_file_argument(parser, "manifests that are to be applied: files, folders, or - for stdin")
    options.add_scope_arguments(parser, "for objects that name none; default: the context's")
    parser.add_argument(
        "--drain", nargs="*", action="extend", metavar="NODE,...", help="the nodes that are to be drained"
    )
    options.add_selector_argument(parser, "drain the nodes with these labels")
    options.add_version_argument(parser, "the version of every kubelet")
    parser.add_argument(
        "--cluster-file",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="judge against saved objects (kubectl get -o yaml), and open no connection",
    )
    parser.add_argument(
        "--offline", action="store_true", help="judge the manifests alone, and open no connection"
    )
    options.add_output_argument(parser, "text", "json", "junit")
    options.add_strict_argument(parser, "fail on warnings too")
    options.add_config_argument(parser, "a config file with your own drivers and families")
    options.add_cluster_arguments(parser)


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    catalog, named = load_catalog(args.config), _named(args.object)
    with ExitStack() as stack:
        gc.disable()  # what is read has no cycles, and a large cluster is slow to search for some
        stack.callback(gc.enable)
        cluster, namespace = _cluster(args, stack)
        world = World(cluster, catalog)
        read_objects(args.filename, lambda item, origin: world.add(normalised(item, namespace), origin))
        forecast = _answer(args, world, [each.within(namespace) for each in named])
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 0
    render = {"json": as_json, "junit": as_junit}.get(args.output)
    for piece in render(forecast, args.strict) if render else as_text(forecast, args.strict, width):
        print(piece)
    return options.EXIT_STATUS[forecast.status(args.strict)]


def _is_drain(args: argparse.Namespace) -> bool:
    return args.drain is not None or args.selector is not None


def _check_usage(args: argparse.Namespace) -> None:
    if [args.config, *args.filename, *args.cluster_file].count("-") > 1:
        raise UsageError("standard input (-) can be read only once")
    if not (args.object or args.filename or _is_drain(args) or args.kubelet_version):
        raise UsageError(
            "give -f FILE, KIND/NAME, --drain NODE or --kubelet-version V\nSee 'volready predict --help'."
        )
    if _is_drain(args) and (args.object or args.filename):
        raise UsageError("--drain and -l ask about nodes; give them without -f or KIND/NAME")
    if _is_drain(args) and not ("".join(args.drain or ()).strip(", ") or args.selector):
        raise UsageError("--drain needs the nodes' names, or -l with their labels")
    if sum(map(bool, (args.cluster_file, args.offline, args.kubeconfig or args.context))) > 1:
        raise UsageError("give only one of --cluster-file, --offline and --kubeconfig or --context")
    if args.offline and not args.filename:
        raise UsageError("--offline judges manifests; give them with -f")


def _named(words: Sequence[str]) -> list[Question]:
    if len(words) > 1 and kind_named(words[0]):
        words = [f"{words[0]}/{name}" for name in words[1:]]
    found = []
    for word in words:
        kind, _, name = word.partition("/")
        if not name or kind_named(kind) in ("", "Node"):
            raise UsageError(
                f"cannot predict {quoted(word)}: give KIND/NAME, where KIND is pod, deploy, sts, ds, job, "
                "cronjob, rs, rc, pvc or pv; a file goes after -f, and a node after --drain"
            )
        found.append(Question(kind_named(kind), name))
    return found


def _cluster(args: argparse.Namespace, stack: ExitStack) -> tuple[ClusterView, str]:
    """With the namespace of objects that name none."""
    namespace = args.namespace or "default"
    if args.cluster_file:
        saved = SavedCluster()
        read_objects(args.cluster_file, lambda item, _: saved.add(normalised(item, namespace)))
        return saved, namespace
    if args.offline or (args.filename and not has_cluster(args)):
        return SavedCluster("No cluster was read, so only the manifests were weighed."), namespace
    from volready.agent.predict.live import LiveCluster

    client = stack.enter_context(closing(connect(args)))
    live, namespace = LiveCluster(client), args.namespace or client.credentials.namespace or "default"
    if args.filename and not args.object:
        try:
            live.find("Node")
        except UnavailableError as error:
            if isinstance(error, ApiError) and error.status == 404:  # something answers, and is no cluster
                raise
            print(f"volready: note: {printable(str(error))}", file=sys.stderr)
            return SavedCluster("The cluster did not answer, so only the manifests were weighed."), namespace
    return live, namespace


def _answer(args: argparse.Namespace, world: World, named: list[Ref]) -> Forecast:
    version = args.kubelet_version.text if args.kubelet_version else ""
    if named or args.filename:
        return _before_deploy(world, named, version)
    namespace = args.namespace or ""
    if _is_drain(args):
        forecast = _before_drain(args, world, version)
    else:
        forecast = upgrade.before_upgrade(world, version, namespace)
    forecast.why_unjudged = questions.doubt_about(world, namespace)
    return forecast


def _before_drain(args: argparse.Namespace, world: World, version: str) -> Forecast:
    selector = parse_term(args.selector) if args.selector else ()
    table = NodeTable(world, version)
    words = " ".join(args.drain or ()).replace(",", " ").split()
    drained = questions.nodes_to_drain(world, table, [word.removeprefix("node/") for word in words], selector)
    return questions.before_drain(world, table, drained, args.namespace or "")


def _before_deploy(world: World, named: list[Ref], version: str) -> Forecast:
    forecast = questions.before_deploy(world, NodeTable(world, version), named)
    if version and not named:
        judged = {each.name for each in forecast.predictions}
        forecast.predictions += (
            each for each in upgrade.in_manifests(world, version) if each.name not in judged
        )
        if any(ref.kind == "StorageClass" for ref in world.manifests):  # their plugins were judged
            forecast.why_unjudged = ""
    return forecast
