"""The manifests that are to be applied, and what will come of them."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from volready.agent.cluster.kinds import read_object
from volready.agent.cluster.operators import EVERYWHERE, hints_in, promised_by
from volready.agent.cluster.outline import Outline, read_outline
from volready.agent.common.errors import UsageError
from volready.agent.common.objects import CLUSTER_KINDS, Object, Ref, mapping_at, ref_of, text_at
from volready.agent.volumes.installs import classes_in, installed_by
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.workloads import Workload
from volready.checks.catalog import Catalog


def in_namespace(item: Object, namespace: str) -> Object:
    """With the name and the namespace that the API server would give it."""
    metadata = mapping_at(item, "metadata")
    is_global = item["kind"] in (*CLUSTER_KINDS, "Namespace")
    placed = {
        "name": text_at(metadata, "name") or text_at(metadata, "generateName"),
        "namespace": "" if is_global else text_at(metadata, "namespace") or namespace,
    }
    return item | {"metadata": metadata | placed}


class Manifests:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.objects: dict[Ref, ApiObject] = {}  # in the order of the input
        self.outlines: dict[Ref, Outline] = {}  # of every manifest, also of the kinds that are not read
        self.drivers: set[str] = set()  # the CSI drivers that they bring to nodes
        self._by_kind: dict[tuple[str, str], dict[Ref, None]] = defaultdict(dict)  # and namespace
        self._promised: dict[Ref, tuple[ApiObject, Ref]] = {}  # each with its maker
        self._hints: dict[tuple[str, str], Ref] = {}  # by namespace and name

    def add(self, item: Object, namespace: str, origin: str) -> None:
        item = in_namespace(item, namespace)
        self.outlines[ref_of(item)] = read_outline(item)
        self._note_what_it_makes(item)
        typed = read_object(item, self._catalog)
        if not typed:
            return
        ref = typed.ref
        if not ref.name:
            raise UsageError(f"{origin}: a {ref.kind} has no metadata.name")
        self.objects[ref] = typed
        for scope in ("", ref.namespace):
            self._by_kind[ref.kind, scope][ref] = None
        if isinstance(typed, Workload):
            self.drivers.update(installed_by(item, self._catalog))
            if typed.spec.driver and ref.kind == "DaemonSet":
                self.drivers.update(typed.spec.driver.names)
        elif ref.kind == "ConfigMap":
            with suppress(UsageError):  # then it is no class
                for storage_class in classes_in(item):
                    self.add(storage_class, namespace, origin)

    def _note_what_it_makes(self, item: Object) -> None:
        ref, promised = ref_of(item), list(promised_by(item))
        for each in promised:
            self._promised[each.ref] = each, ref
        if not promised:
            self._hints |= {(ref.namespace, name): ref for name in hints_in(item)}

    def _promise(self, ref: Ref) -> tuple[ApiObject, Ref] | None:
        return self._promised.get(ref) or self._promised.get(ref._replace(namespace=EVERYWHERE))

    def get(self, ref: Ref) -> ApiObject | None:
        """One of them, or one that a controller will make from them."""
        if ref in self.objects or not self._promised:
            return self.objects.get(ref)
        promise = self._promise(ref)
        return replace(promise[0], ref=ref) if promise else None

    def refs_of(self, kind: str, namespace: str) -> list[Ref]:
        return list(self._by_kind.get((kind, namespace), ()))

    def maker_of(self, ref: Ref) -> Ref | None:
        promise = None if ref in self.objects else self._promise(ref)
        return promise[1] if promise else None

    def possible_maker(self, ref: Ref) -> Ref | None:
        """An operator names what it makes after its resource: the Cluster db has the Secret db-app."""
        names = [ref.name, *(ref.name[: found.end()] for found in re.finditer("-", ref.name))]
        makers = (self._hints.get((ref.namespace, name)) for name in names)
        return next(filter(None, makers), None) if ref.namespace else None
