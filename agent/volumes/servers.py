"""A storage server, from the hosts and the path that a volume or a user gives."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from volready.agent.common.errors import UsageError, quoted
from volready.checks.catalog import Family
from volready.checks.model import Endpoint, Server

MAX_ENDPOINTS = 32
MAX_PATH = 1024


def addresses_of(item: dict[str, Any]) -> list[str]:
    """Of Endpoints. The kubelet reads neither notReadyAddresses nor the ports."""
    # Not at the top: that loads json, and every `check` imports this file.
    from volready.agent.common.objects import list_at, text_at

    addresses = [each for subset in list_at(item, "subsets") for each in list_at(subset, "addresses")]
    return sorted({text_at(each, "ip") for each in addresses})[:MAX_ENDPOINTS]


def parse_endpoint(text: str) -> Endpoint:
    """A name or an address, with or without a port."""
    host, port = text.strip().lower(), ""
    if bracketed := re.fullmatch(r"\[([^\]]*)\](?::(.*))?", host):
        host, port = bracketed[1], bracketed[2] or ""
    elif host.count(":") == 1:
        host, _, port = host.partition(":")
    if port and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
        # Not shown: in user:password without a host, the password stands where the port would.
        raise UsageError("a port is a number from 1 to 65535")
    if ":" in host or re.fullmatch(r"[0-9.]+", host):
        try:
            from ipaddress import ip_address

            host = str(ip_address(host if re.fullmatch(r"[0-9a-f:.]+(%[\w.-]{1,15})?", host, re.A) else ""))
        except ValueError:
            shown = quoted(host) if ":" not in host else "the host"
            raise UsageError(f"{shown} is not a valid IP address; IPv6 is written [fd00::1]:2049") from None
    elif len(host) > 254 or not re.fullmatch(r"(?:[a-z0-9_][a-z0-9_-]{0,62}(?:\.|\Z))+", host):
        raise UsageError(f"{quoted(host)} is not a host name or an address")
    return Endpoint(host, int(port or 0))


def make_server(family: Family, hosts: Iterable[str], path: str = "") -> Server:
    endpoints = tuple(dict.fromkeys(map(parse_endpoint, hosts)))
    if not 0 < len(endpoints) <= MAX_ENDPOINTS:
        raise UsageError(f"a server has from 1 to {MAX_ENDPOINTS} hosts")
    check_decoded(path)
    if not path.isprintable() or len(path) > MAX_PATH:
        raise UsageError(f"a server's path is printable text of at most {MAX_PATH} characters")
    return Server(endpoints, "/" + path.strip("/") if path and family.rooted_paths else path.strip("/"))


def check_decoded(path: str) -> None:
    if "\ufffd" in path:  # what is left of a byte that was not UTF-8
        raise UsageError(f"the path {quoted(path)} is not UTF-8; save the file as UTF-8")
