"""What the user asks about, spelt as for kubectl."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from volready.agent.cluster.store import Cluster
from volready.agent.common.errors import UsageError, near_miss, quoted, suggestion
from volready.agent.common.objects import Ref, scope_of
from volready.agent.volumes.model import CLAIM
from volready.agent.volumes.selectors import Term, parse_term

_SHORT_NAMES = {
    "Pod": "po",
    "Deployment": "deploy",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "Job": "job",
    "CronJob": "cj",
    "ReplicaSet": "rs",
    "ReplicationController": "rc",
    CLAIM: "pvc",
    "PersistentVolume": "pv",
    "Node": "no",
}
_KINDS = {
    word: kind for kind, short in _SHORT_NAMES.items() for word in (short, kind.lower(), f"{kind.lower()}s")
}
_GROUPS = ("", "v1", "apps", "v1.apps", "batch", "v1.batch")


@dataclass(frozen=True)
class Question:
    """An object, a selector, or neither: everything that is stuck."""

    kind: str = ""
    name: str = ""
    selector: Term = ()

    def within(self, namespace: str) -> Ref:
        return Ref(self.kind, scope_of(self.kind, namespace), self.name)


def parse_target(words: Sequence[str], selector: str | None = None) -> Question:
    """NAME, KIND/NAME or KIND NAME, as kubectl spells them."""
    if selector is not None:
        if words and not (len(words) == 1 and kind_named(words[0]) == "Pod"):
            raise UsageError("give an object's name or a selector (-l), not both")
        return Question(selector=parse_term(selector))
    if len(words) == 2 and kind_named(words[0]):
        words = ["/".join(words)]
    if len(words) > 1:
        raise UsageError("name one object, or none for every stuck pod; files go after -f")
    if not words:
        return Question()
    word, slash, name = words[0].rpartition("/")
    if not name or not (kind := kind_named(word) if slash else "Pod"):
        raise UsageError(
            f"cannot explain {quoted(words[0])}: give a pod's NAME, or KIND/NAME where KIND is pod, deploy, "
            "sts, ds, job, cronjob, rs, rc, pvc, pv or node; a namespace goes after -n, a file after -f"
        )
    return Question(kind, name)


def kind_named(word: str) -> str:
    resource, _, group = word.lower().partition(".")
    return _KINDS.get(resource, "") if group in _GROUPS else ""


def require_namespace(cluster: Cluster, namespace: str) -> bool:
    """Refuses a misspelt one, in which every list is empty. Says whether it is known to exist."""
    exists = cluster.has_namespace(namespace) if namespace else True
    if exists is False:
        where = "" if cluster.origin.is_live else " in the cluster files"
        raise UsageError(
            f"there is no namespace '{namespace}'{where}{near_miss(namespace, cluster.namespaces())}"
        )
    return bool(exists)


def no_such_object(cluster: Cluster, ref: Ref) -> UsageError:
    names = [each.name for each in cluster.scan(ref.kind, ref.namespace)]
    names += (each.name for each in cluster.manifests.refs_of(ref.kind, ref.namespace))
    hint = f"; {suggestion(ref.name, names)}" if 0 < len(names) <= 20 else near_miss(ref.name, names)
    where = f" in namespace {ref.namespace}" if ref.namespace else ""
    if where and not hint:
        hint = "; name its namespace with -n"
    return UsageError(f"there is no {'pod' if ref.kind == 'Pod' else ref.kind} '{ref.name}'{where}{hint}")
