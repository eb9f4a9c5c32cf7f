"""Reads a CSI volume's attributes, or a class's parameters, as its driver's data says."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from volready.agent.common.masking import redact_address
from volready.agent.common.objects import Object, json_at, list_at, mapping_at, text_at
from volready.checks.drivers import Address, Pool, any_match, find_driver

MAX_HANDLE = 1024


def folded(attributes: Object) -> dict[str, str]:
    return {key.lower(): text_at(value) for key, value in attributes.items()}


def from_handle(source: Object) -> dict[str, str]:
    """What a volumeHandle adds to the attributes. Only these parts of it are kept: it may hold a secret."""
    handle = text_at(source, "volumeHandle")
    driver = find_driver(text_at(source, "driver")) if 0 < len(handle) <= MAX_HANDLE else None
    match = re.fullmatch(driver.handle, handle, re.ASCII) if driver and driver.handle else None
    stated = folded(mapping_at(source, "volumeAttributes")) if match else {}
    parts = folded(match.groupdict()) if match else {}
    return {key: value for key, value in parts.items() if not stated.get(key)}


def topology_keys(spec: Object) -> list[str]:
    """The labels in a PersistentVolume spec's node affinity, or in a class's allowed topologies."""
    terms = list_at(spec, "nodeAffinity", "required", "nodeSelectorTerms") + list_at(
        spec, "allowedTopologies"
    )
    return [
        text_at(expression, "key")
        for term in terms
        for expression in list_at(term, "matchExpressions") + list_at(term, "matchLabelExpressions")
    ]


def usage(spec: Object, access_modes: Iterable[str], volume_mode: str) -> dict[str, str]:
    """The settings that count as attributes when a variant is chosen."""
    topology = "".join(f"{key}," for key in topology_keys(spec))
    return {"accessmodes": ",".join(access_modes), "volumemode": volume_mode, "topology": topology}


def first_of(keys: Iterable[str], attributes: Mapping[str, str]) -> str:
    return next(filter(None, (attributes.get(key.lower()) for key in keys)), "")


def read_address(address: Address, attributes: Mapping[str, str]) -> tuple[tuple[str, ...], str]:
    """A server's hosts and path."""
    if any_match(address.unless, attributes):
        return (), ""
    values = [redact_address(attributes.get(key.lower(), "")) for key in address.hosts]
    path = redact_address(first_of(address.path, attributes))
    for value in values:
        share = re.match(r"//([^/]+)/*([^/]*)", value.replace("\\", "/"))
        if share := share or re.match(r"([^/,\s]+):(/(?!/)[^,]*)", value):
            return (share[1],), path or (share[2] if address.path or value[0] in "/\\" else "")
    hosts = split_hosts(each for value in values for each in _listeners(value) or [value])
    if address.template and not hosts:
        known = folded(address.defaults) | {key: value for key, value in attributes.items() if value}
        with suppress(KeyError):
            hosts = (re.sub(r"\{([\w-]+)\}", lambda use: known[use[1].lower()], address.template),)
    return hosts, path


def _listeners(value: str) -> list[str]:
    """From a JSON list of address, port and hostname, as Ceph's NVMe gateways are given."""
    if not re.match(r"\[\s*\{", value):
        return []
    found = []
    for each in list_at(json_at(value)):
        host, port = text_at(each, "address"), text_at(each, "port")
        host = text_at(each, "hostname") if host in ("", "0.0.0.0", "::") else host
        host = f"[{host}]" if ":" in host else host
        found.append(f"{host}:{port}" if host and port else host)
    return found


def split_hosts(values: Iterable[str]) -> tuple[str, ...]:
    """From lists as drivers write them: a,b or ["a", "b"], and tcp://a for NVMe."""
    words = (
        redact_address(word.strip("\"'"))
        for value in values
        for word in re.split(
            r"[,\s]+", value[1:-1] if re.fullmatch(r"""\[\s*(["'].*)?\]""", value, re.S) else value
        )
    )
    # A bare number is an iSCSI portal's group tag. Other transports than TCP cannot be probed.
    hosts = (word.removeprefix("tcp://") for word in words if word and not word.isdigit())
    return tuple(sorted({host for host in hosts if not re.match(r"(rdma|fc)://", host)}))


def read_pool(pool: Pool, attributes: Mapping[str, str]) -> str:
    """As KIND:NAME. A simple regular expression becomes a name with *; any other is left as it is."""
    name, pattern = first_of(pool.name, attributes), first_of([pool.pattern], attributes)
    name = name.replace(".*", "*") if pool.pattern else name  # such a driver matches the name too
    if not name and (simple := re.fullmatch(r"(\^?)((?:[\w-]|\.\*){1,64})(\$?)", pattern)):
        start, middle, end = simple.groups()
        name = ("" if start else "*") + middle.replace(".*", "*") + ("" if end else "*")
    # lvmd has a default for a class that names no device class.
    return f"{pool.kind}:{name or pattern}" if name or pattern or pool.kind == "lvmd" else ""
