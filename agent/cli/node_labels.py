"""This node's labels, for a command that runs once: from the kubelet, the Node and --node-labels."""

from __future__ import annotations

import argparse
from contextlib import closing

from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.kube.options import connect
from volready.checks.host.node import Host
from volready.checks.selection import NodeLabels, own_labels

API_SECONDS = 5.0  # the Node's labels are welcome, but not worth a long wait
UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"  # a taint: the cloud's labels are to come


def find_labels(args: argparse.Namespace, host: Host, notes: list[str]) -> NodeLabels:
    labels = own_labels(host, args.node_name or "")
    if args.from_cluster or (args.node_labels is None and (args.kubeconfig or host.kubelet.process)):
        try:
            labels = _registered_labels(args, host)
        except (UnavailableError, UsageError) as error:
            notes.append(f"the Node's labels could not be read: {error}")
    if args.node_labels is None:
        return labels
    return NodeLabels({**labels.values, **args.node_labels}, is_whole=True)


def _registered_labels(args: argparse.Namespace, host: Host) -> NodeLabels:
    # Not at the top: the HTTP client is slow to import.
    from volready.agent.common.objects import list_at, mapping_at, text_at
    from volready.agent.daemon.identity import find_credentials
    from volready.agent.kube.client import Client
    from volready.agent.kube.paths import api_path

    if args.from_cluster or args.kubeconfig:
        client = connect(args)
    else:
        kubelets = argparse.Namespace(kubeconfig=None, context=None, kubelet_credentials=True)
        client = Client(find_credentials(kubelets, lambda: host), timeout=API_SECONDS)
    with closing(client):
        name = args.node_name or client.credentials.node_name() or host.node_name
        node = client.get(api_path("nodes", name))
    labels = mapping_at(node, "metadata", "labels")
    is_new = any(text_at(taint, "key") == UNINITIALIZED for taint in list_at(node, "spec", "taints"))
    values = {"kubernetes.io/hostname": name, **labels, "metadata.name": name}
    return NodeLabels(values, is_whole=bool(labels) and not is_new)
