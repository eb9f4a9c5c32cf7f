"""Connects to the cluster that the flags choose. Cheap to import: the client is loaded only to connect."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from volready.agent.kube.client import Client


def has_cluster(args: argparse.Namespace) -> bool:
    """Whether there is any kubeconfig or service account for `connect` to try."""
    from volready.agent.kube.credentials import in_cluster
    from volready.agent.kube.kubeconfig import default_files

    return bool(args.kubeconfig or args.context or any(map(os.path.getsize, default_files())) or in_cluster())


def connect(args: argparse.Namespace, *, page_bytes: int = 0, attended: bool = True) -> Client:
    """A client with the operator's kubeconfig or, in a pod that has none, its service account."""
    from volready.agent.kube.client import Client
    from volready.agent.kube.credentials import from_kubeconfig, in_cluster
    from volready.agent.kube.kubeconfig import default_files

    named = args.kubeconfig or args.context or default_files()
    own = None if named else in_cluster()
    credentials = own or from_kubeconfig(args.kubeconfig, context=args.context, attended=attended)
    client = Client(credentials, page_bytes=page_bytes)
    if args.kubeconfig and default_files() not in ([], [os.path.abspath(args.kubeconfig)]):
        client.kubectl_flags += ["--kubeconfig", os.path.abspath(args.kubeconfig)]
    if args.context:
        client.kubectl_flags += ["--context", args.context]
    return client
