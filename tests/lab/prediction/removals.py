"""Helm releases and their changes. Each has a namespace of its own, which stands for NAME."""

from dataclasses import dataclass, field

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import claim as any_claim
from tests.lab.prediction.objects import config_map, deployment, ephemeral, stateful_set, uses

ERASED, RETAINED = "erased", "retained"  # the classes
HELM_KEEP = {"helm.sh/resource-policy": "keep"}
OTHERS_KEEP = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}
DESTROYED, LEFT, REPLACED = "data.destroyed", "data.left-behind", "data.replaced"


def claim(name="data", of_class=ERASED):
    return any_claim(name, of_class)


def marked(item, annotations):
    return item | {"metadata": item["metadata"] | {"annotations": annotations}}


def placed(item, namespace):
    return item | {"metadata": item["metadata"] | {"namespace": namespace}}


def app(name="data", of_class=ERASED, marks=None):
    return [marked(claim(name, of_class), marks or {}), deployment(uses(name))]


def database(replicas=2, name="app", template="data", **policy):
    item = stateful_set(claim(template), replicas=replicas, name=name)
    if replicas is None:
        del item["spec"]["replicas"]
    if policy:
        item["spec"]["persistentVolumeClaimRetentionPolicy"] = policy
    return [item]


@dataclass
class Scenario:
    name: str
    before: list
    after: list | None  # None is an uninstall
    expected: dict  # the id for each claim; a name that ends in - stands for its start
    prepare: list = field(default_factory=list)  # arguments for kubectl, after the install
    has_previous: bool = True
    follows_advice: bool = False
    in_ci: bool = False


ANNOTATE = ["annotate", "pvc/data", "helm.sh/resource-policy=keep"]
HOOK = {"helm.sh/hook": "pre-install,pre-upgrade"}
OWN_NAMESPACE = [manifest("Namespace", "NAME-own"), placed(marked(claim(), HELM_KEEP), "NAME-own")]
BOTH = ("data-app-0", "data-app-1")

SCENARIOS = [
    Scenario("unchanged", app(), [*app(), config_map()], {}, in_ci=True),
    Scenario("claim-renamed", app(), app("new"), {"data": DESTROYED}, in_ci=True),
    Scenario("renamed-retained", app(of_class=RETAINED), app("new"), {"data": REPLACED}),
    Scenario("renamed-kept", app(marks=HELM_KEEP), app("new"), {"data": REPLACED}),
    Scenario("renamed-kept-later", app(), app("new"), {"data": REPLACED}, prepare=ANNOTATE),
    Scenario(
        "renamed-wrong-case", app(marks={"helm.sh/resource-policy": "Keep"}), app("new"), {"data": DESTROYED}
    ),
    Scenario("renamed-others-keep", app(marks=OTHERS_KEEP), app("new"), {"data": DESTROYED}),
    Scenario("renamed-with-advice", app(), app("new"), {"data": DESTROYED}, follows_advice=True, in_ci=True),
    Scenario("persistence-off", app(), [deployment({"emptyDir": {}})], {"data": DESTROYED}),
    Scenario(
        "claim-is-a-hook",
        [marked(claim(), HOOK | HELM_KEEP)],
        [marked(claim(), HOOK | HELM_KEEP)],
        {"data": DESTROYED},
        has_previous=False,
    ),
    Scenario("scaled-down", database(3), database(2), {"data-app-2": LEFT}, has_previous=False),
    Scenario(
        "scaled-down-deleting",
        database(3, whenScaled="Delete"),
        database(1, whenScaled="Delete"),
        {"data-app-1": DESTROYED, "data-app-2": DESTROYED},
        has_previous=False,
        in_ci=True,
    ),
    Scenario(
        "scaled-with-new-policy", database(2), database(1, whenScaled="Delete"), {"data-app-1": DESTROYED}
    ),
    Scenario("scaled-without-policy", database(2, whenScaled="Delete"), database(1), {"data-app-1": LEFT}),
    Scenario(
        "replicas-left-out",
        database(2, whenScaled="Delete"),
        database(None, whenScaled="Delete"),
        {"data-app-1": DESTROYED},
    ),
    Scenario("scaled-up", database(1, whenScaled="Delete"), database(2, whenScaled="Delete"), {}),
    Scenario("set-renamed", database(), database(name="db"), dict.fromkeys(BOTH, REPLACED)),
    Scenario(
        "set-renamed-deleting",
        database(whenDeleted="Delete"),
        database(name="db", whenDeleted="Delete"),
        dict.fromkeys(BOTH, DESTROYED),
    ),
    Scenario("namespace-pruned", OWN_NAMESPACE, OWN_NAMESPACE[1:], {"data": DESTROYED}),
    Scenario("uninstall", app(), None, {"data": DESTROYED}),
    Scenario("uninstall-retained", app(of_class=RETAINED), None, {"data": LEFT}),
    Scenario("uninstall-kept", app(marks=HELM_KEEP), None, {"data": LEFT}, in_ci=True),
    Scenario("uninstall-kept-any-case", app(marks={"helm.sh/resource-policy": "Keep"}), None, {"data": LEFT}),
    Scenario("uninstall-kept-too-late", app(), None, {"data": DESTROYED}, prepare=ANNOTATE, in_ci=True),
    Scenario("uninstall-others-keep", app(marks=OTHERS_KEEP), None, {"data": DESTROYED}),
    Scenario("uninstall-set", database(), None, dict.fromkeys(BOTH, LEFT)),
    Scenario("uninstall-set-deleting", database(whenDeleted="Delete"), None, dict.fromkeys(BOTH, DESTROYED)),
    Scenario("uninstall-set-when-scaled", database(whenScaled="Delete"), None, dict.fromkeys(BOTH, LEFT)),
    Scenario(
        "uninstall-ephemeral",
        [deployment(ephemeral(of_class=ERASED))],
        None,
        {"app-": "data.ephemeral-destroyed"},
    ),
    Scenario("uninstall-namespace", OWN_NAMESPACE, None, {"data": DESTROYED}),
]
