"""Ways to give, or not quite to give, the service account `hook` the right to create a Secret.

HERE stands for the namespace.
"""

from typing import NamedTuple

from tests.lab.harness.manifests import manifest

RBAC = "rbac.authorization.k8s.io"


class Case(NamedTuple):
    may_create: bool
    objects: list


def granted(name, role="Role", binding="RoleBinding", account="hook", **rule):
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]} | rule
    subject = {"kind": "ServiceAccount", "name": account, "namespace": "HERE"}
    reference = {"apiGroup": RBAC, "kind": role, "name": name}
    return [
        manifest("ServiceAccount", "hook"),
        manifest(binding, name, api=f"{RBAC}/v1", roleRef=reference, subjects=[subject]),
        manifest(role, name, api=f"{RBAC}/v1", rules=[rule]),
    ]


RIGHTS = {
    "by-role": Case(True, granted("writer")),
    "by-cluster-role": Case(True, granted("writer", "ClusterRole", "ClusterRoleBinding")),
    "by-stars": Case(True, granted("all", "ClusterRole", apiGroups=["*"], resources=["*"], verbs=["*"])),
    "by-built-in-role": Case(True, granted("cluster-admin", "ClusterRole")[:2]),
    "only-reads": Case(False, granted("reader", verbs=["get", "list"])),
    "other-resource": Case(False, granted("writer", resources=["configmaps"])),
    "other-account": Case(False, granted("writer", account="other")),
    "other-name": Case(False, granted("writer", resourceNames=["other"])),
    "role-is-absent": Case(False, granted("writer")[:2]),
}
