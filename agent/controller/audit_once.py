"""Audits the cluster once, and prints the counts as JSON. auditor.py runs it as a process of its own."""

from __future__ import annotations

import argparse
import gc
import json
import os
import sys
from collections import Counter, defaultdict
from contextlib import closing

from volready.agent.audit.coverage import NOT_READ
from volready.agent.audit.run import audit
from volready.agent.cluster.live import LiveOrigin
from volready.agent.cluster.store import Cluster
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.objects import Object, Ref
from volready.agent.kube.client import PAGE_BYTES
from volready.agent.kube.options import connect
from volready.agent.needs.options import load_catalog
from volready.agent.volumes.model import CLAIM, Claim
from volready.agent.volumes.workloads import Pod


def count_problems(cluster: Cluster) -> Object:
    """No name from the cluster is a key, so a tenant cannot add to the number of series."""
    problems: Counter[tuple[str, str, str]] = Counter()
    pods: dict[str, set[Ref]] = defaultdict(set)
    claims: dict[str, set[Ref]] = defaultdict(set)
    unread = ""
    for entry in audit(cluster).entries:
        cause = entry.cause
        status = "ignored" if entry.is_ignored else entry.status
        problems[cause.id, status, cause.reason.name] += 1
        if cause.id == NOT_READ.id:
            unread = cause.subject
        if status not in ("fail", "warn"):
            continue
        for ref in cause.objects:
            found = cluster.existing(ref) if ref.kind in ("Pod", CLAIM) else None
            if isinstance(found, Pod) and found.is_stuck and status == "fail":
                pods[cause.id].add(ref)
            elif isinstance(found, Claim) and found.phase == "Pending":
                claims[cause.id].add(ref)
    return {
        "problems": [[*key, count] for key, count in problems.items()],
        "stuck_pods": {id: len(refs) for id, refs in pods.items()},
        "pending_claims": {id: len(refs) for id, refs in claims.items()},
        "unread": unread,
    }


def main() -> None:
    os.nice(10)
    gc.disable()  # what is read has no cycles, and a large cluster is slow to search for some
    args = argparse.Namespace(**json.loads(sys.argv[1]))
    try:
        catalog = load_catalog(args.config)
        with closing(connect(args, page_bytes=PAGE_BYTES, attended=False)) as client:
            print(json.dumps(count_problems(Cluster(LiveOrigin(client, catalog), catalog))))
    except (UnavailableError, UsageError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
