"""One whole round of checks, for the commands that run once."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from volready.agent.cli.node_labels import find_labels
from volready.agent.common.errors import UnavailableError, near_miss
from volready.agent.needs import coverage
from volready.agent.needs.config import Config
from volready.agent.report.result import CheckResult
from volready.checks import runner
from volready.checks.host.node import Host, Inspector
from volready.checks.model import Finding
from volready.checks.selection import NodeLabels, Selection, check_selection, select
from volready.checks.text import listing


def run_round(
    args: argparse.Namespace,
    inspector: Inspector,
    config: Config,
    *,
    probe: bool,
    deep: bool = False,
    fail_if_empty: bool = False,
) -> CheckResult:
    """Without `probe` no server is contacted, and only the node is checked."""
    if not config.is_named:
        from volready.agent.daemon.saved_needs import with_agent_needs  # only a bare check pays for it

        config = with_agent_needs(config, inspector)
    timeout = (args.timeout or config.timeout or runner.DEFAULT_TIMEOUT) if probe else None

    def attempt(host: Host) -> CheckResult:
        notes = list(config.notes)
        has_selectors = any(need.selector for need in config.needs)
        selection = select(config.needs, find_labels(args, host, notes) if has_selectors else NodeLabels({}))
        notes += _notes(selection, len(config.needs), probed=probe, deep=deep)
        findings = check_selection(host, selection, timeout, survey=not config.needs, deep=deep)
        covered = coverage.Coverage(host, config, selection, probed=probe)
        gaps = covered.findings()
        empty = covered.nothing_checked(fail_if_empty=fail_if_empty)
        if empty and not fail_if_empty:
            gaps.append(empty)
        notes += _unused_ignores(config.ignore, [*findings, *gaps])
        findings = runner.ignoring(findings, config.ignore) + coverage.ignoring(gaps, config.ignore)
        if empty and fail_if_empty:
            findings.append(empty)  # whatever --ignore says
        return CheckResult(
            host,
            args.node_name or host.node_name,
            findings,
            survey=not config.needs,
            notes=notes,
            ignore=config.ignore,
            is_empty=covered.is_empty,
        )

    try:
        return runner.with_steady_kubelet(inspector, config.catalog, attempt)
    except runner.KubeletRestartingError as error:
        raise UnavailableError(str(error)) from None


def _unused_ignores(ids: Sequence[str], findings: Sequence[Finding]) -> list[str]:
    return [
        f"no finding has the ignored id '{id}'{near_miss(id, (each.id for each in findings))}"
        for id in ids
        if not any(runner.is_named(finding, id) for finding in findings)
    ]


def _notes(selection: Selection, total: int, *, probed: bool, deep: bool) -> list[str]:
    servers = [need.server for need in (*selection.certain, *selection.possible) if need.server]
    notes = []
    if selection.elsewhere:
        notes.append(f"{len(selection.elsewhere)} of {total} needs select other nodes, and were not checked")
    if selection.possible:
        notes.append(
            f"{len(selection.possible)} of {total} needs select by labels that are not known "
            f"({listing(selection.open_keys)}), and were checked in case they apply"
        )
    if servers and not probed:
        notes.append("only the node was checked: no server was probed")
    if deep and not any(server.path for server in servers):
        notes.append(
            "--deep had nothing to mount: name an export or a volume, as in --server nfs://files/export"
        )
    return notes
