"""Which credentials the agent uses, and which Node is its own."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Mapping, Sequence

from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.kube.credentials import Credentials, from_kubeconfig, in_cluster
from volready.agent.kube.errors import ApiError
from volready.checks.host import spawn
from volready.checks.host.node import Host
from volready.checks.host.tree import Tree

# If the kubelet does not say: kubeadm, managed services, k3s, RKE2, k0s, MicroK8s, Talos.
USUAL_KUBECONFIGS = (
    "/etc/kubernetes/kubelet.conf",
    "/var/lib/kubelet/kubeconfig",
    "/var/lib/rancher/k3s/agent/kubelet.kubeconfig",
    "/var/lib/rancher/rke2/agent/kubelet.kubeconfig",
    "/var/lib/k0s/kubelet.conf",
    "/var/snap/microk8s/current/credentials/kubelet.config",
    "/etc/kubernetes/kubeconfig-kubelet",
)


class NoCredentialsError(UnavailableError):
    """Normal on a node that has not joined yet."""


def find_credentials(args: argparse.Namespace, current: Callable[[], Host]) -> Credentials:
    """--kubeconfig, else the pod's service account, else the kubelet's own."""
    if args.kubeconfig:
        return from_kubeconfig(args.kubeconfig, context=args.context)
    if args.context:
        raise UsageError("--context needs --kubeconfig")
    if args.kubelet_credentials:
        return _kubelet_credentials(current, is_required=True)
    return in_cluster() or _kubelet_credentials(current)


def connection_problem(args: argparse.Namespace, error: Exception) -> str:
    """Why the agent cannot start reporting. The chart's agent also names the value that helps."""
    is_charts = args.kubelet_credentials and "KUBERNETES_SERVICE_HOST" in os.environ
    is_servers_fault = isinstance(error, ApiError) and error.status not in (0, 401, 403)
    if is_servers_fault or not is_charts:
        return str(error)
    return (
        f"cannot use the kubelet's credentials: {error}. If this lasts while the Node is Ready, "
        "set the chart's value agent.credentials=serviceAccount; see docs/troubleshooting.md"
    )


def find_node_name(args: argparse.Namespace, credentials: Credentials, host: Host) -> str:
    return args.node_name or os.environ.get("NODE_NAME") or credentials.node_name() or host.node_name


def _kubelet_credentials(current: Callable[[], Host], *, is_required: bool = False) -> Credentials:
    def files() -> Tree:
        # A new Tree each time: rotation swaps a link, and a restart moves the kubelet's whole root.
        host = current()
        view = host.node if host.outdated else host.view
        return Tree(view.root, view.mount_namespace)

    def locate(path: str) -> str:
        tree = files()
        return tree.locate(path) if tree.exists(path) else tree.root + path

    def run(argv: Sequence[str], env: Mapping[str, str], timeout: float) -> tuple[int, str, str]:
        """An exec plugin runs where the kubelet would run it, and so outside any sandbox of ours."""
        kubelet, tree = current().kubelet, files()
        paths = (os.path.join(folder, argv[0]) for folder in kubelet.path)
        program = next(filter(tree.exists, paths), argv[0])
        if not (program.startswith("/") and tree.exists(program)):
            raise FileNotFoundError(f"{argv[0]} is not on the kubelet's PATH")
        try:
            return spawn.run(tree, [program, *argv[1:]], {**kubelet.env, **env}, timeout=timeout)
        except spawn.CannotRunError as error:
            raise OSError(str(error)) from None

    named = current().kubelet.file_flag("kubeconfig")
    path = next(filter(files().exists, [named] if named else USUAL_KUBECONFIGS), None)
    if path is None:
        what = f"{named} does not exist" if named else "none is in the usual places"
        advice = "" if is_required else "; or give one with --kubeconfig"
        raise NoCredentialsError(f"the kubelet has no kubeconfig yet ({what}){advice}")
    return from_kubeconfig(path, locate=locate, run=run)
