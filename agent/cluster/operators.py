"""The objects that a controller will make from a manifest, such as a Certificate's Secret."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from volready.agent.cluster.kinds import Endpoints, KeyHolder
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, name_of, namespace_of, text_at
from volready.agent.volumes.meta import ApiObject
from volready.agent.volumes.pods import containers_of, pod_spec

EVERYWHERE = "*"  # in place of a namespace
_TLS = ("tls.crt", "tls.key")
# Kinds that make one Secret, and where they name it. Without that, it is named after them.
_NAMED_AT = {
    "OnePasswordItem": (),
    "KafkaUser": (),
    "ObjectBucketClaim": (),
    "ClusterSecret": (),
    "ClusterExternalSecret": ("spec", "externalSecretSpec", "target", "name"),
    "DopplerSecret": ("spec", "managedSecret", "name"),
    "InfisicalSecret": ("spec", "managedSecretReference", "secretName"),
} | dict.fromkeys(
    ("VaultStaticSecret", "VaultDynamicSecret", "VaultPKISecret"), ("spec", "destination", "name")
)
_BUILT_IN_GROUP = r"(?:apps|batch|policy|autoscaling|extensions|[\w.]+\.k8s\.io)/.*|v1|"


def promised_by(item: Object) -> Iterator[ApiObject]:
    kind, name, spec = item["kind"], name_of(item), mapping_at(item, "spec")
    notes = mapping_at(item, "metadata", "annotations")
    namespace = (
        EVERYWHERE if kind in ("Bundle", "ClusterExternalSecret", "ClusterSecret") else namespace_of(item)
    )

    def made(
        name: str, keys: Iterable[str] = (), *, kind: str = "Secret", is_whole: bool = False
    ) -> KeyHolder:
        return KeyHolder(ref=Ref(kind, namespace, name), keys=tuple(sorted(keys)), has_no_other_keys=is_whole)

    if kind == "Certificate":
        yield made(text_at(spec, "secretName"), (*_TLS, "ca.crt"))
    elif kind == "ExternalSecret" and text_at(spec, "target", "creationPolicy") not in ("Merge", "None"):
        template = mapping_at(spec, "target", "template")
        keys = {*mapping_at(template, "data")}
        if not keys or text_at(template, "mergePolicy") == "Merge":
            keys |= {text_at(each, "secretKey") for each in list_at(spec, "data")}
        is_whole = bool(keys) and not (spec.get("dataFrom") or template.get("templateFrom"))
        yield made(text_at(spec, "target", "name") or name, keys, is_whole=is_whole)
    elif kind == "SealedSecret":
        keys = {*mapping_at(spec, "encryptedData"), *mapping_at(spec, "template", "data")}
        yield made(name, keys, is_whole=bool(keys))
    elif kind == "SopsSecret":
        for each in list_at(spec, "secretTemplates"):
            yield made(text_at(each, "name"), {*mapping_at(each, "data"), *mapping_at(each, "stringData")})
    elif kind == "SecretProviderClass":
        for each in list_at(spec, "secretObjects"):
            yield made(
                text_at(each, "secretName"), (text_at(entry, "key") for entry in list_at(each, "data"))
            )
    elif kind == "Bundle":
        for key, target in (("configMap", "ConfigMap"), ("secret", "Secret")):
            if at(spec, "target", key):
                yield made(name, [text_at(spec, "target", key, "key")], kind=target)
    elif kind == "Ingress" and {"cert-manager.io/issuer", "cert-manager.io/cluster-issuer"} & notes.keys():
        yield from (made(text_at(each, "secretName"), _TLS) for each in list_at(spec, "tls"))
    elif kind == "Service":
        yield from (
            made(text_at(notes, key), _TLS) for key in notes if key.endswith("/serving-cert-secret-name")
        )
        if spec.get("selector"):
            yield Endpoints(ref=Ref("Endpoints", namespace, name))
    elif kind in _NAMED_AT:
        yield made(text_at(item, *_NAMED_AT[kind]) or name)
        if kind == "ObjectBucketClaim":
            yield made(name, kind="ConfigMap")


def hints_in(item: Object) -> set[str]:
    """Names of what it may make: a Job's words, as in a Helm hook, or the name of an operator's resource."""
    if item["kind"] == "Job":
        said = [
            [at(each, "command"), at(each, "args"), [at(v, "value") for v in list_at(each, "env")]]
            for each in containers_of({"spec": pod_spec(item)})
        ]
        return set(re.findall(r"[a-z0-9][a-z0-9.-]*", json.dumps(said).replace("\\n", " ")))
    is_custom = not re.fullmatch(_BUILT_IN_GROUP, text_at(item, "apiVersion"))
    if not is_custom or not re.search(
        r"(?i)cluster$|user$|secret|sql|db$|^kafka$|^elasticsearch$|volume$|password", item["kind"]
    ):
        return set()
    return {name_of(item), f"{name_of(item)}-", text_at(item, "spec", "secretName")}
