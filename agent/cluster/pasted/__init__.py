"""Makes a cluster of saved objects and pasted text. Nothing here opens a connection."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from volready.agent.cluster.pasted import lines
from volready.agent.cluster.pasted.collector import Collector
from volready.agent.cluster.pasted.reader import PasteReader
from volready.agent.cluster.saved import MARK, Subjects, read_saved
from volready.agent.cluster.store import Cluster
from volready.agent.common.archives import Bundle
from volready.agent.common.documents import parse_documents
from volready.agent.common.errors import DocumentError, UsageError
from volready.agent.common.files import MIB, display_name
from volready.agent.common.masking import redact
from volready.agent.common.progress import Progress
from volready.checks.catalog import Catalog
from volready.checks.text import listing

MAX_SKIPPED_DOCUMENTS = 10  # that get a note
_DUMPED_LOG = "==== START logs for container"  # in the output of `kubectl cluster-info dump`
Inputs = Iterable[tuple[str, Iterator[str]]]  # named streams of lines


def open_inputs(paths: Sequence[str], notes: dict[str, None]) -> Inputs:
    """The text in files, folders and archives."""
    size = 0
    for path in paths:
        with suppress(OSError, ValueError):  # reading it will say what is wrong
            size += (own := os.path.getsize(path))
            if own > lines.MAX_INPUT:
                raise lines.too_large(path)
    is_plain = all(os.path.isfile(path) and not path.endswith(("gz", "xz", ".zip")) for path in paths)
    with Progress("Reading", size if is_plain else 0) as progress:
        for path in paths:
            bundle, before = Bundle(path, lines.MAX_INPUT), progress.done
            for name, file in bundle:
                yield name, lines.read_lines(file, name, progress.advance)
            if bundle.skipped:
                notes[f"Not read as text: {listing(bundle.skipped)}."] = None
            if progress.done == before:
                notes[f"{bundle.name} {'holds no text' if bundle.skipped else 'is empty'}."] = None


def read_pasted(inputs: Inputs, collector: Collector, namespace: str) -> Subjects:
    """Gives everything that there is to explain. `namespace` is for commands in the text that name none."""
    errors: list[str] = []
    saved: dict[str, str] = {}
    for name, raw in inputs:
        if (first := next(raw, None)) is None:
            continue
        if first.startswith(MARK):
            saved[name] = _whole(name, chain([first], raw))
            continue
        reader = PasteReader(lines.Lines(chain([first], raw)), name, collector, namespace)
        reader.read()
        errors += map(redact, reader.errors[: MAX_SKIPPED_DOCUMENTS - len(errors)])
    if collector.is_empty and len(saved) > 1:
        raise UsageError(f"{listing(list(saved))}: give one file of --save at a time")
    if collector.is_empty and saved:
        name, text = saved.popitem()
        return read_saved(text, name, collector.cluster)
    if collector.is_empty and errors:
        raise UsageError(errors[0])
    collector.notes |= {f"{name} was not used: give a file of --save by itself.": None for name in saved}
    collector.notes |= {f"Skipped a document: {error}": None for error in errors}
    return Subjects(collector.finish())


def _whole(name: str, raw: Iterator[str]) -> str:
    kept = _head(raw)
    if next(raw, None) is not None:
        raise UsageError(f"{name}: larger than the limit of {lines.MAX_DOCUMENT // MIB} MiB")
    return "".join(kept)


def _head(raw: Iterator[str]) -> list[str]:
    """As many lines as one document may have."""
    kept, size = [], 0
    for line in raw:
        kept.append(line)
        size += len(line)
        if size > lines.MAX_DOCUMENT:
            break
    return kept


def read_cluster_files(
    paths: Sequence[str], namespace: str, catalog: Catalog, *, with_messages: bool = False
) -> Cluster:
    """As a whole cluster: an object that they leave out is missing, if they hold others of its kind."""
    collector = Collector(catalog, namespace, with_events=with_messages)
    for path in paths:
        has_objects = False
        for name, raw in open_inputs([path], {}):
            head = _head(raw)
            if head and head[0].startswith(MARK):
                if len(paths) > 1:
                    raise UsageError(f"{name}: give a file of --save by itself")
                read_saved("".join(head), name, collector.cluster)
                return collector.cluster
            has_objects |= _read_member(name, head, raw, collector, is_given=name == display_name(path))
        if not has_objects:  # a kubectl that failed leaves its pipe empty
            raise UsageError(f"{display_name(path)}: holds no Kubernetes object; use 'kubectl get -o yaml'")
    if with_messages:
        collector.finish()
    return collector.cluster


def _read_member(name: str, head: list[str], rest: Iterator[str], into: Collector, *, is_given: bool) -> bool:
    """Whether it has an object. A broken document is refused: what it holds would seem to be missing."""
    before, error = into.object_count, None
    following = next(rest, None)
    if following is None and (is_given or name.lower().endswith((".yaml", ".yml", ".json"))):
        try:
            if sum(map(into.add_document, parse_documents("".join(head), name))):
                return True
        except DocumentError as found:
            error = None if any(line.startswith(_DUMPED_LOG) for line in head) else found
    reader = PasteReader(lines.Lines(chain(head, [following or ""], rest)), name, into)
    reader.read()
    if error and (reader.errors or (into.object_count == before and is_given)):
        raise error
    return into.object_count > before
