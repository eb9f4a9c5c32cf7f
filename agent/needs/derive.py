"""From Kubernetes objects to needs, by the kubelet's rules. No I/O."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from volready.agent.common.errors import UsageError, quoted
from volready.agent.common.manifests import KINDS
from volready.agent.common.objects import (
    Object,
    Ref,
    list_at,
    mapping_at,
    name_of,
    namespace_of,
    pick,
    text_at,
    title_of,
)
from volready.agent.needs import installs, objects, placement, syntax, values
from volready.agent.needs.addresses import NotChecked, ServerAddresses, server_of
from volready.agent.needs.merge import merge, without_paths
from volready.agent.volumes import selectors
from volready.agent.volumes.installs import classes_in, device_classes_in, drivers_on, installed_by
from volready.agent.volumes.model import Claim, Volume
from volready.agent.volumes.placement import class_selector, pod_selector, volume_selector
from volready.agent.volumes.pods import POD_SPEC_AT, claim_templates, has_own_users, pod_spec
from volready.agent.volumes.reader import (
    CLAIM,
    claims_of,
    class_name_of,
    endpoints_of,
    is_default_class,
    read_claim,
    read_class,
    read_volume,
    takes_default_class,
    volume_of_class,
)
from volready.agent.volumes.selectors import Selector
from volready.agent.volumes.slim import slim_workload
from volready.agent.volumes.sources import read_provisioner, read_source
from volready.checks.catalog import ALWAYS_REQUIRED, BUILT_IN, Catalog
from volready.checks.drivers import find_driver
from volready.checks.host_needs import ID_MAPPED, STARTS_WHEN_READY, TO_BE_INSTALLED
from volready.checks.model import Need
from volready.checks.text import listing, printable

MAX_NOTES = 50
MAX_SELECTOR_VALUES = 50_000  # over all needs of one driver
_NOT_HERE = selectors.from_labels({"kubernetes.io/os": "windows"})


def derive(
    items: Iterable[Object], *, learnt: bool = True, catalog: Catalog = BUILT_IN
) -> tuple[list[Need], list[str]]:
    """The sorted, distinct needs of some objects, whole or slimmed, and notes on what was left out.

    `learnt` objects come from the cluster: there pods count for nothing, and no object raises an error.
    """
    inventory = Inventory(learnt=learnt, catalog=catalog)
    for item in items:
        inventory.add(item)
    return inventory.derive()


def references(item: Object) -> list[Ref]:
    """What `derive` also wants to see: a Gluster volume's Endpoints, or ceph-csi's ConfigMaps."""
    if item.get("kind") == "DaemonSet":
        return placement.config_maps_of(item)
    return endpoints_of(item)


def needs_of(volume: Volume, catalog: Catalog) -> list[Need]:
    """What the node that mounts one volume must have, apart from a way to its server."""
    inventory = Inventory(learnt=True, catalog=catalog)
    pool = volume.pool if volume.pv else ""  # a tenant must not ask about the node's pools
    inventory.add_volume(replace(volume, hosts=None, endpoints=None, ceph_cluster="", pool=pool))
    return inventory.derive()[0]


def _with_feature(need: Need, feature: str) -> Need:
    return replace(need, features=tuple(sorted({*need.features[: values.MAX_ITEMS - 1], feature})))


class Inventory:
    """Collects objects in any order, keeping little of each, and then derives their needs once."""

    def __init__(self, *, learnt: bool, catalog: Catalog = BUILT_IN) -> None:
        self._learnt = learnt
        self._catalog = catalog
        self._kept: dict[str, list[Object]] = defaultdict(list)
        self._addresses = ServerAddresses(learnt=learnt)
        self._claimed_in: dict[str, str] = {}  # a volume's name to its claim's namespace
        self._claim_by_ref: dict[Ref, Claim] = {}
        self._used_classes: set[str] = set()
        self._claims: dict[str | None, dict[Claim, Object]] = defaultdict(dict)  # by class; None: the default
        self._device_classes: dict[str, set[str]] = defaultdict(set)  # TopoLVM's, with their pools
        self._installers: dict[str, list[Object]] = defaultdict(list)  # by driver
        self._drivers_of_volumes: set[str] = set()
        self._daemon_sets: dict[str, list[Object]] = {}
        self._needs: list[Need] = []
        self._notes: dict[str, list[str]] = defaultdict(list)

    def add(self, item: Object, origin: str = "") -> None:
        kind = text_at(item, "kind")
        if not self._learnt:
            self._add_namespaced(kind, item, origin)
        slimmed = objects.slim(item)
        if slimmed is None:
            return
        if kind in ("Endpoints", "ConfigMap"):
            self._addresses.add(slimmed)
        else:
            self._kept[kind].append(slimmed | {"origin": origin})

    def add_volume(self, volume: Volume) -> None:
        with self._reading(item := {"kind": "PersistentVolume", "metadata": {"name": volume.pv_name}}):
            self._add(item, volume, (), False)

    def _add_namespaced(self, kind: str, item: Object, origin: str) -> None:
        """What tenants write counts only when the operator hands it to us."""
        if kind == CLAIM:
            self._claimed_in[read_claim(item).volume_name] = namespace_of(item)
            self._claim_by_ref[Ref(CLAIM, namespace_of(item), name_of(item))] = read_claim(item)
            self._add_claim(item, item, origin)
        elif kind in POD_SPEC_AT:
            for template in claim_templates(item):
                self._add_claim(template, item, origin)
            self._kept["Pod"].append(slim_workload(item) | {"origin": origin})
            if kind in ("DaemonSet", "Deployment") and not self._is_live(item):
                for driver in installed_by(item, self._catalog):
                    self._installers[driver].append(item | {"origin": origin})
        elif kind == "ConfigMap":
            with self._reading(item | {"origin": origin}):
                for name, pool in device_classes_in(item):
                    self._device_classes[name].add(pool)
                for storage_class in [] if self._is_live(item) else classes_in(item):
                    self.add(storage_class, origin)
        elif kind not in KINDS and (found := installs.described_volume(item, self._catalog)):
            with self._reading(item := item | {"origin": origin}):
                self._add(item, read_provisioner(*found, self._catalog), (), False)

    def _add_claim(self, item: Object, owner: Object, origin: str) -> None:
        claim = read_claim(item)
        self._used_classes.add(claim.class_name)
        if claim.access_modes and not claim.volume_name:
            metadata = pick(mapping_at(owner, "metadata"), "name", "namespace", "uid")
            of_class = self._claims[None if takes_default_class(item) else claim.class_name]
            of_class.setdefault(claim, {"kind": owner["kind"], "metadata": metadata, "origin": origin})

    def derive(self) -> tuple[list[Need], list[str]]:
        classes = {name_of(each): each for each in self._kept["StorageClass"]}
        in_tree_classes = set()
        regions = {text_at(node, "metadata", "labels", objects.REGION) for node in self._kept["Node"]} - {""}
        region = regions.pop() if len(regions) == 1 else ""
        for item in self._kept["PersistentVolume"]:
            namespace, class_name = self._claimed_in.get(name_of(item), ""), class_name_of(item)
            volume = read_volume(item, self._catalog, namespace, classes.get(class_name), region)
            if volume.type != "csi":
                in_tree_classes.add(class_name)
            with self._reading(item):
                self._add_persistent_volume(item, volume)
        for pod in self._kept["Pod"]:
            for spec in list_at(pod, "spec", "volumes"):
                with self._reading(pod):
                    volume = read_source(mapping_at(spec), self._catalog, namespace_of(pod))
                    self._add(pod, volume, pod_selector(pod["spec"]) if volume.family else (), False)
            if has_own_users(pod):
                with self._reading(pod):
                    self._add_id_mapped(pod, classes)
        self._drivers_of_volumes = {need.driver for need in self._needs}
        registered = {name for node in self._kept["Node"] for name in drivers_on(node)}
        installed = registered | {name_of(each) for each in self._kept["CSIDriver"]}
        for storage_class in self._kept["StorageClass"]:
            # Whatever made those volumes is no CSI driver, and their needs are already added.
            is_built_in = read_class(storage_class).provisioner.startswith("kubernetes.io/")
            if is_built_in or name_of(storage_class) not in in_tree_classes:
                with self._reading(storage_class):
                    self._add_class(storage_class, installed)
        covered = {need.driver for need in self._needs}
        for driver in self._kept["CSIDriver"]:
            if name_of(driver) not in covered:
                with self._reading(driver):
                    volume = read_provisioner(name_of(driver), {}, self._catalog)
                    self._add(driver, volume, (), self._is_live(driver))
        coming = self._add_installs() - self._drivers_of_volumes - registered
        by_driver: dict[str, list[Need]] = defaultdict(list)
        for need in merge(self._needs):
            by_driver[need.driver].append(need)
        placed = by_driver.pop("", [])
        for name, needs in by_driver.items():
            needs = [_with_feature(need, TO_BE_INSTALLED) for need in needs] if name in coming else needs
            placed += self._where_it_runs(name, needs)
        return merge(placed), self._summary_of_notes()

    def _add_id_mapped(self, pod: Object, classes: dict[str, Object]) -> None:
        """The NFS volumes of a pod that runs in a user namespace, as far as the manifests show them."""
        volumes = [
            read_source(mapping_at(each), self._catalog, "") for each in list_at(pod, "spec", "volumes")
        ]
        for claim in filter(None, map(self._claim_by_ref.get, claims_of(pod).values())):
            named = (each for each in self._kept["PersistentVolume"] if name_of(each) == claim.volume_name)
            if item := next(named, None):
                volumes.append(read_volume(item, self._catalog))
            elif claim.class_name in classes:
                volumes.append(volume_of_class(classes[claim.class_name], self._catalog, claim))
        for volume in (each for each in volumes if each.family == "nfs" and not each.is_guess):
            mapped = replace(volume, features=(*volume.features, ID_MAPPED))
            self._add(pod, mapped, pod_selector(pod["spec"]), False)

    def _add_installs(self) -> set[str]:
        """Adds the drivers that only a workload shows. Returns all that the manifests would install."""
        if self._learnt:
            return set()
        declared = {name_of(each): each for each in self._kept["CSIDriver"]}
        claimed = [each for name in declared for each in self._daemon_sets_of(name)]
        workloads = [(name, each) for name, found in self._installers.items() for each in found]
        for each in self._kept["DaemonSet"]:
            if not self._is_live(each) and each not in claimed:
                workloads += [(name, each) for name in installs.run_by(each, self._catalog)]
        covered = {need.driver for need in self._needs}
        for name, workload in workloads:
            if name not in covered:
                with self._reading(workload):
                    where = pod_selector(pod_spec(workload)) if workload["kind"] == "DaemonSet" else ()
                    self._add(workload, read_provisioner(name, {}, self._catalog), where, False)
        live = {name for name, each in declared.items() if self._is_live(each)}
        live.update(
            read_class(each).provisioner for each in self._kept["StorageClass"] if self._is_live(each)
        )
        return {*declared, *(name for name, _ in workloads)} - live

    def _is_live(self, item: Object) -> bool:
        """Whether it comes from a cluster, directly or saved to a file."""
        return self._learnt or bool(text_at(item, "metadata", "uid"))

    @contextmanager
    def _reading(self, item: Object) -> Iterator[None]:
        """A mistake made by hand is an error, but one odd object in a cluster must not hide the rest."""
        try:
            yield
        except NotChecked as error:
            self._notes[str(error)].append(title_of(item))
        except UsageError as error:
            if not self._is_live(item):
                place = ": ".join(filter(None, (item["origin"], title_of(item))))
                raise UsageError(f"{place}: {error}") from None
            self._notes[f"skipped, fully or in part: {error}"].append(title_of(item))

    def _add_persistent_volume(self, item: Object, volume: Volume) -> None:
        assert volume.pv
        if not volume.type:
            raise UsageError("its spec has no volume source, such as nfs or csi")
        if not volume.pv.is_retired:
            self._used_classes.add(volume.pv.class_name)
        self._add(item, volume, volume_selector(item), volume.pv.is_retired)

    def _add_class(self, storage_class: Object, installed: set[str]) -> None:
        volume, selector = volume_of_class(storage_class, self._catalog), class_selector(storage_class)
        if selector is None:
            return
        has_driver = not volume.driver or volume.driver in installed
        by_default = self._claims[None] if is_default_class(storage_class) else {}
        if self._is_live(storage_class):
            advisory = not has_driver or not (by_default or name_of(storage_class) in self._used_classes)
        elif advisory := not has_driver and not self._is_csi_driver(volume, storage_class):
            note = f"only a warning, as nothing shows that {quoted(volume.driver)} is a CSI driver"
            self._notes[note].append(title_of(storage_class))
        self._add(storage_class, volume, selector, advisory)
        # A claim can ask for another protocol, as ReadWriteMany does of Longhorn.
        for claim, owner in (self._claims[name_of(storage_class)] | by_default).items():
            if (asked := volume_of_class(storage_class, self._catalog, claim)).family != volume.family:
                self._add(owner, asked, selector, advisory)

    def _is_csi_driver(self, volume: Volume, storage_class: Object) -> bool:
        """Other provisioners have names of the same form, such as nfs-storage."""
        is_redirected = volume.driver != read_class(storage_class).provisioner
        is_known = volume.features or find_driver(volume.driver, self._catalog.drivers)
        has_volumes = volume.driver in self._drivers_of_volumes
        return bool(is_redirected or is_known or has_volumes or self._daemon_sets_of(volume.driver))

    def _add(self, item: Object, volume: Volume, selector: Selector | None, advisory: bool) -> None:
        """A detail that cannot be used is dropped alone: the family is needed all the same."""
        if volume.not_checked:
            raise NotChecked(volume.not_checked)
        if selector is None or volume.family in ("", *ALWAYS_REQUIRED):
            return
        family = self._catalog.families[volume.family]
        if volume.driver or volume.family == "csi":
            syntax.parse_driver(volume.driver)
        fs_type, path, server = "", "", None
        features: tuple[str, ...] = ()
        with self._reading(item):
            fs_type, features = values.parse_fs_type(volume.fs_type), values.parse_features(volume.features)
        with self._reading(item):
            if volume.family in ("local", "flex") and not volume.driver:
                path = syntax.parse_path(volume.family, volume.path)
            elif (hosts := self._addresses.hosts(volume, self._daemon_sets_of)) is not None:
                if not family.probe:
                    raise NotChecked(f"its server is not probed: the family {family.name} has no port")
                if not hosts:
                    raise UsageError("it names no server")
                server = server_of(family, hosts, volume)
        need = Need(
            volume.family,
            driver=volume.driver,
            server=server,
            fs_type=fs_type,
            options=values.options_that_matter(volume.mount_options),
            features=features,
            path=path,
            selector=selector,
            advisory=advisory,
            learnt=self._learnt,
            sources=(title_of(item),),
        )
        if volume.pool:
            with self._reading(item):
                self._add_pool(item, need, volume.pool)
        if volume.is_guess:
            self._needs.append(replace(need, family="csi", server=None, options=()))
        self._needs.append(replace(need, advisory=True) if volume.is_guess else need)

    def _add_pool(self, item: Object, need: Need, pool: str) -> None:
        kind, _, name = pool.partition(":")
        if kind == "lvmd":
            if len(found := self._device_classes[name]) != 1:
                return
            (pool,) = found
        try:
            values.parse_pool(pool)
        except UsageError:
            raise NotChecked(
                f"{quoted(pool.partition(':')[2])} is no plain name, so no pool is checked"
            ) from None
        # In a cluster, a class's volumes simply go to the nodes that have its pool.
        is_optional = item["kind"] == "StorageClass" and self._is_live(item) and not need.selector
        self._needs.append(replace(need, pool=pool, advisory=need.advisory or is_optional))

    def _daemon_sets_of(self, driver: str) -> list[Object]:
        if driver not in self._daemon_sets:
            data = find_driver(driver, self._catalog.drivers)
            self._daemon_sets[driver] = placement.daemon_sets_of(driver, data, self._kept["DaemonSet"])
        return self._daemon_sets[driver]

    def _where_it_runs(self, driver: str, needs: list[Need]) -> list[Need]:
        sources = [source for need in needs for source in need.sources]
        try:
            where = placement.place_driver(driver, self._daemon_sets_of(driver), self._kept["Node"])
            if where is None:
                # It stays listed, so that an agent does not learn it from a pod instead.
                self._notes[f"{driver} runs on no Linux node"] += sources
                return [replace(without_paths(need), selector=_NOT_HERE) for need in needs]
            # Else the result would grow with the number of volumes times the number of nodes.
            is_large = (
                selectors.is_long(where.certain)
                or selectors.size(where.certain) * len(needs) > MAX_SELECTOR_VALUES
            )
            if is_large and len(fewer := merge(map(without_paths, needs))) < len(needs):
                self._notes[f"{driver} avoids many nodes, so only its servers are listed"] += sources
                needs = fewer
            managers = [each for each in self._installers[driver] if each["kind"] == "DaemonSet"]
            needs = [*needs, *installs.host_path_needs(needs, self._daemon_sets_of(driver) or managers)]
            needs += [each for need in needs for each in installs.inferred_needs(need, self._catalog)]
            needs = [
                _with_feature(need, STARTS_WHEN_READY) if need.family in where.awaited else need
                for need in needs
            ]
            placed = [replace(need, selector=selectors.both(need.selector, where.certain)) for need in needs]
            if where.possible != where.certain:
                self._notes[
                    f"only a warning where DaemonSets of {driver} in several namespaces disagree"
                ] += sources
                placed += [
                    replace(need, selector=selectors.both(need.selector, where.possible), advisory=True)
                    for need in merge(map(without_paths, needs))
                ]
            return placed
        except UsageError as error:
            self._notes[f"only a warning, as it is unclear where {driver} runs: {error}"] += sources
            return [replace(need, advisory=True) for need in needs]

    def _summary_of_notes(self) -> list[str]:
        notes = [
            printable(f"{listing(sorted(set(titles)))}: {note}")
            for note, titles in sorted(self._notes.items())
        ]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more notes are not shown"]
        return notes
