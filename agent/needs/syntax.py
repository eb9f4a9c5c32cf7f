"""The short forms that flags and the config file share: families, server URLs and durations."""

from __future__ import annotations

import re
from collections.abc import Mapping

from volready.agent.common.errors import UsageError, quoted, suggestion
from volready.agent.volumes.servers import MAX_PATH, check_decoded, make_server
from volready.checks.catalog import BUILT_IN, FAMILIES, Catalog, Family
from volready.checks.model import Need, Server

DRIVER_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
MAX_SECONDS = 7 * 86400

_UNITS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"


def parse_family(text: str, known: Mapping[str, Family]) -> str:
    name = text.strip().lower()
    for family in known.values():
        if name in (family.name, *family.other_names):
            return family.name
    if len(name) < 64 and re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", name):
        raise UsageError(f"unknown family {quoted(text)}; for a CSI driver, write csi:{name}")
    raise UsageError(f"unknown family {quoted(text)}; {suggestion(name[:40], known)}")


def parse_driver(text: str) -> str:
    if not re.fullmatch(DRIVER_NAME, text):
        raise UsageError(f"{quoted(text)} is not a CSI driver's name, such as nfs.csi.k8s.io")
    return text


def parse_path(family: str, text: str) -> str:
    """A local volume's path, or a flex driver's name."""
    if family == "flex":
        # It picks an executable, so it must not be able to leave the plugin folder.
        if not re.fullmatch(r"(?:[A-Za-z0-9][\w.-]{0,252}/)?[A-Za-z0-9][\w.-]{0,252}", text, re.ASCII):
            raise UsageError(f"{quoted(text)} is not a flex driver's name, such as vendor/name")
        return text
    check_decoded(text)
    if family != "local":
        raise UsageError(f"only local and flex take a path, not {family}; for a server, give its URL")
    if not text.startswith("/") or ".." in text.split("/") or not text.isprintable() or len(text) > MAX_PATH:
        raise UsageError(f"{quoted(text)} is not an absolute path without '..', such as /mnt/disks/ssd1")
    return text.rstrip("/") or "/"


def parse_require(text: str, catalog: Catalog = BUILT_IN) -> list[Need]:
    """Families, csi:NAME, local:/path and flex:vendor/name, with commas between them."""
    if "://" in text:
        raise UsageError("a URL names a server: give it with --server, or under 'servers'")
    words = [word.strip() for word in text.split(",") if word.strip()]
    if not words:
        raise UsageError(f"no family given; choose from {', '.join(catalog.families)}")
    return [_parse_one(word, catalog) for word in words]


def _parse_one(word: str, catalog: Catalog) -> Need:
    if "@" in word and not word.lower().startswith("local:"):
        raise UsageError(f"unknown family {quoted(word)}")
    name, colon, detail = word.partition(":")
    family = parse_family(name, catalog.families)
    if not colon:
        return Need(family)
    if family != "csi":
        return Need(family, path=parse_path(family, detail.strip()))
    return driver_need(detail.strip(), catalog)


def driver_need(name: str, catalog: Catalog) -> Need:
    from volready.checks.drivers import find_driver

    # The kubelet tells letter cases apart, so only a name that we know is respelt.
    for spelling in (parse_driver(name), name.lower()):
        if driver := find_driver(spelling, catalog.drivers):
            return Need(driver.family, driver=spelling)
    return Need("csi", driver=name)


def parse_server(url: str, catalog: Catalog = BUILT_IN) -> Need:
    """family://host[:port][,host...][/path]"""

    url = _without_lustre_networks(url.strip())
    if "@" in url or "?" in url:
        raise UsageError(
            "a server's URL takes no user, password or query: volready never logs in "
            "(in a path, write @ as %40 and ? as %3F)"
        )
    scheme, found, rest = url.partition("://")
    if not found:
        raise UsageError(f"{quoted(url.partition(':')[0])} does not start a server's URL; {_url_hint(url)}")
    named = catalog.families.get(scheme.strip().lower())
    if named and not named.probe:
        if named.is_users:
            raise UsageError(
                f"the family {named.name} has no port to probe; give it a 'port' under 'families'"
            )
        raise UsageError(f"{named.name} has no servers to probe; name it with --require, or under 'require'")
    family = parse_family(scheme, {name: each for name, each in catalog.families.items() if each.probe})
    hosts, slash, path = rest.partition("/")
    if not hosts:
        raise UsageError(f"the URL names no host; write {family}://HOST/PATH")
    from urllib.parse import unquote

    return Need(family, server=make_server(catalog.families[family], hosts.split(","), slash + unquote(path)))


def _without_lustre_networks(url: str) -> str:
    """A mount's source, such as a@tcp:b@tcp:/fs, names each host with its network."""
    nid = r"[\w.-]{1,253}@(?:tcp|o2ib|kfi|gni|efa)[0-9]{0,4}"
    source = re.fullmatch(rf"lustre://({nid}(?:[:,]{nid})*):?(/.*)?", url, re.IGNORECASE | re.ASCII)
    if not source:
        return url
    nids = (each.lower().partition("@") for each in re.split("[:,]", source[1]))
    hosts = [host for host, _, network in nids if network.startswith("tcp")]
    if not hosts:
        raise UsageError("only Lustre's tcp networks can be probed; use --require lustre, and name no server")
    return f"lustre://{','.join(hosts)}{source[2] or ''}"


def _url_hint(text: str) -> str:
    if mount_source := re.fullmatch(r"([\w.-]{1,253}):(/[\w./-]{0,200})", text):
        name, path = mount_source.groups()
        guess = f"{name.lower()}:/{path}" if name.lower() in FAMILIES else f"nfs://{name}{path}"
        return f"did you mean '{guess}'?"
    if re.fullmatch(r"(//|\\\\)[\w.$/\\-]{1,200}", text):
        return "did you mean 'smb:" + text.replace("\\", "/") + "'?"
    return "write FAMILY://HOST/PATH, such as nfs://files/export"


def server_url(family: str, server: Server) -> str:
    from urllib.parse import quote

    path = "/" + quote(server.path.lstrip("/"), safe="/:$+=,") if server.path else ""
    return f"{family}://{','.join(map(str, server.endpoints))}{path}"


def parse_duration(text: str) -> float:
    """Seconds, from 30s, 500ms, 5m, 1h30m or a bare number of seconds. More than zero."""
    compact = text.strip().lower().replace(" ", "")
    if re.fullmatch(_NUMBER, compact):
        compact += "s"
    part = rf"({_NUMBER})(ms|s|m|h)"
    if not re.fullmatch(rf"(?:{part}){{1,4}}", compact):
        raise UsageError(f"{quoted(text)} is not a duration, such as 500ms, 30s, 5m or 1h")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, compact))
    if not 0.001 <= seconds <= MAX_SECONDS:
        raise UsageError(f"the duration {quoted(text)} is not between 1ms and {MAX_SECONDS // 3600}h")
    return seconds


def parse_ignore(text: str, catalog: Catalog = BUILT_IN) -> list[str]:
    """Findings' ids, with commas between them."""
    ids = [word.strip() for word in text.split(",") if word.strip()]
    for index, each in enumerate(ids):
        if not re.fullmatch(r"[!-~]+", each):
            raise UsageError(f"{quoted(each)} is not a finding's id, such as rbd.binary.rbd")
        family, dot, rest = each.partition(".")
        if each.lower() != "all" and family.lower() != "mounts":
            ids[index] = parse_family(family, catalog.families) + dot + rest
    return ids
