"""Explains saved text. Nothing here opens a connection."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from volready.agent.common.archives import Bundle
from volready.agent.common.errors import UsageError
from volready.agent.common.files import MIB
from volready.agent.common.masking import redact
from volready.agent.common.objects import Object, Ref, namespace_of, ref_of
from volready.agent.common.progress import Progress
from volready.agent.explain.inquiry import Inquiry
from volready.agent.explain.model import Report
from volready.agent.explain.pasted import lines
from volready.agent.explain.pasted.reader import PasteReader
from volready.agent.explain.pasted.store import PastedSource
from volready.agent.explain.saved import MARK, SavedSource
from volready.agent.explain.targets import Question, Subjects, selected, subjects_of
from volready.agent.volumes.selectors import Term
from volready.agent.volumes.workloads import WORKLOADS, pods_of
from volready.checks.catalog import BUILT_IN, Catalog
from volready.checks.text import listing

MAX_SKIPPED_DOCUMENTS = 10  # that get a note
Inputs = Iterable[tuple[str, Iterator[str]]]  # named streams of lines


def inquire_files(paths: Sequence[str], target: Question, namespace: str, catalog: Catalog) -> Inquiry:
    size = 0
    for path in paths:
        with suppress(OSError, ValueError):  # reading it will say what is wrong
            size += (own := os.path.getsize(path))
            if own > lines.MAX_INPUT:
                raise lines.too_large(path)
    is_plain = all(os.path.isfile(path) and not path.endswith(("gz", "xz", ".zip")) for path in paths)
    store = PastedSource(catalog)

    def inputs() -> Inputs:
        for path in paths:
            bundle, before = Bundle(path, lines.MAX_INPUT), progress_made[0]
            for name, file in bundle:
                yield name, lines.read_lines(file, name, advance)
            if bundle.skipped:
                store.notes[f"Not read as text: {listing(bundle.skipped)}."] = None
            if progress_made[0] == before:
                store.notes[f"{bundle.name} {'holds no text' if bundle.skipped else 'is empty'}."] = None

    def advance(amount: int) -> None:
        progress_made[0] += amount
        progress.advance(amount)

    progress_made = [0]
    with Progress("Reading", size if is_plain else 0) as progress:
        return _inquire(inputs(), store, target, namespace)


def explain_lines(
    inputs: Inputs, *, pod: str = "", namespace: str = "", catalog: Catalog = BUILT_IN
) -> Report:
    return _inquire(inputs, PastedSource(catalog), Question("Pod" if pod else "", pod), namespace).report()


def _inquire(inputs: Inputs, store: PastedSource, target: Question, namespace: str) -> Inquiry:
    """`namespace` is also for commands in the text that name none."""
    errors, saved = list[str](), list[tuple[str, SavedSource]]()
    for origin, raw in inputs:
        if (first := next(raw, None)) is None:
            continue
        if first.startswith(MARK):
            saved.append((origin, SavedSource(_whole(origin, chain([first], raw)), origin, store.catalog)))
            continue
        reader = PasteReader(lines.Lines(chain([first], raw)), origin, store, namespace)
        reader.read()
        errors += map(redact, reader.errors[: MAX_SKIPPED_DOCUMENTS - len(errors)])
    if len(saved) == 1 and store.is_empty:
        source = saved[0][1]
        return Inquiry(source, _pick(source, source.subjects, target, namespace))
    if saved and store.is_empty:
        raise UsageError(f"{listing([name for name, _ in saved])}: give one file of --save at a time")
    if errors and store.is_empty:
        raise UsageError(errors[0])
    store.notes |= {f"{name} was not used: give a file of --save by itself.": None for name, _ in saved}
    store.notes |= {f"Skipped a document: {error}": None for error in errors}
    subjects = _pick(store, Subjects(store.subjects()), target, namespace)
    return Inquiry(store, subjects, store.notes, store.credentials)


def _whole(origin: str, raw: Iterator[str]) -> str:
    kept, size = [], 0
    for line in raw:
        kept.append(line)
        if (size := size + len(line)) > lines.MAX_DOCUMENT:
            raise UsageError(f"{origin}: larger than the limit of {lines.MAX_DOCUMENT // MIB} MiB")
    return "".join(kept)


def _pick(source: PastedSource | SavedSource, every: Subjects, target: Question, namespace: str) -> Subjects:
    def list_pods(within: str, _node: str, _selector: Term) -> list[Object]:
        known = {ref_of(each): each for each in source.all_of("Pod")}
        for ref in every.refs:  # of some pods there are only messages
            metadata = {"name": ref.name, "namespace": ref.namespace}
            known.setdefault(ref, {"kind": ref.kind, "metadata": metadata})
        return [each for ref, each in known.items() if ref.kind == "Pod" and _is_in(ref, within)]

    if target.selector:
        return selected(target.selector, namespace, source, list_pods)
    if not target.kind:
        return every
    named = (*every.refs, *map(ref_of, source.all_of(target.kind)))
    refs = [each for each in named if (each.kind, each.name) == (target.kind, target.name)]
    if not refs and target.kind in WORKLOADS:  # its pods are enough
        pods = pods_of(target.within(namespace), source, list_pods(namespace, "", ()))
        refs = [target.within(namespace_of(each)) for each in pods]
    picked = [subjects_of(each, source, list_pods) for each in dict.fromkeys(refs) if _is_in(each, namespace)]
    if not picked:
        kind = "pod" if target.kind == "Pod" else target.kind
        raise UsageError(f"the input says nothing about a {kind} named '{target.name}'")
    return Subjects(
        [ref for each in picked for ref in each.refs],
        " ".join(filter(None, (each.headline for each in picked))),
        every.notes,
        picked[0].is_brief,
    )


def _is_in(ref: Ref, namespace: str) -> bool:
    return not namespace or ref.namespace in (namespace, "")
