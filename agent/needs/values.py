"""What a need's filesystem, features and mount options may look like, whoever gives them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from volready.agent.common.errors import UsageError, quoted, suggestion
from volready.checks.host_needs import PATH_TYPES
from volready.checks.mount_options import split_options

MAX_ITEMS = 64

_CREDENTIAL = r"(?i)(?:pass(?:word|wd|phrase)?2?|pwd|sas|user(?:name)?|.*(?:key|secret|token|password))="
_PLAIN_OPTION = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}(?:=[A-Za-z0-9_.:/+-]{0,128})?"
# All that the checks, the probes and trial mounts read. No list of credentials' names could be complete.
_READ_OPTION = (
    r"(?:(?:nfs)?vers|minorversion|(?:mount)?port)=[0-9.]{1,8}|v[234](?:\.[0-9])?|vers=default"
    r"|(?:mount)?proto=(?:tcp|udp|rdma)6?|tcp|udp|rdma|(?:no)?(?:lock|resvport)|seal|guest"
    r"|sec=(?:(?:none|null|sys|krb5[ip]?|ntlm(?:v2|ssp)?i?):?){1,8}|xprtsec=(?:none|m?tls)"
    r"|ms_mode=(?:legacy|(?:prefer-)?(?:crc|secure))|mount(?:host|addr)=[A-Za-z0-9_.:-]{1,128}"
    r"|nconnect=[0-9]{1,2}|read_from_replica=(?:no|balance|localize)|iocharset=utf8"
)


def parse_fs_type(text: str) -> str:
    # It becomes part of a program's name, mkfs.<type>.
    if not re.fullmatch(r"(?:[a-z0-9_]{1,16}(?:[.-][a-z0-9_]{1,16}){0,2})?", text.lower()):
        raise UsageError(f"{quoted(text)} is not a filesystem type, such as ext4")
    return text.lower()


def parse_features(items: Iterable[str]) -> tuple[str, ...]:
    features = sorted({word.strip().lower() for item in items for word in item.split(",")} - {""})
    for feature in features:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,62}", feature):
            raise UsageError(f"{quoted(feature)} is not a feature's name, such as exclusive-lock")
    if len(features) > MAX_ITEMS:
        raise UsageError(f"more than the limit of {MAX_ITEMS} features")
    return tuple(features)


def parse_pool(text: str) -> str:
    part = r"\w[\w.+:-]{0,126}"
    if not re.fullmatch(rf"|lvm:[\w*][\w.+*-]{{0,126}}(/{part})?|zfs:{part}(/{part}){{0,8}}", text, re.ASCII):
        raise UsageError(f"{quoted(text)} is not a pool, such as lvm:vg0, lvm:vg0/thin or zfs:tank/volumes")
    return text


def parse_path_type(text: str) -> str:
    for known in PATH_TYPES:
        if known.lower() == text.lower():
            return known
    hint = suggestion(text[:40], [each for each in PATH_TYPES if each])
    raise UsageError(f"{quoted(text)} is not a hostPath's type; {hint}")


def options_that_matter(items: Iterable[str]) -> tuple[str, ...]:
    """What is copied from a Kubernetes object, whose other options may be credentials or parts of one."""
    return tuple(option for option in split_options(items) if re.fullmatch(_READ_OPTION, option))[:MAX_ITEMS]


def is_plain_option(option: str) -> bool:
    """Fit to be taken from the controller's ConfigMap: simple in form, and not a credential."""
    return bool(re.fullmatch(_PLAIN_OPTION, option)) and not re.match(_CREDENTIAL, option)


def parse_options(items: Iterable[str]) -> tuple[str, ...]:
    options = split_options(items)
    for option in options:
        if len(option) > 256 or not option.isprintable() or option.startswith("-"):
            raise UsageError("a mount option is at most 256 printable characters, and starts with no dash")
        if re.match(_CREDENTIAL, option):
            raise UsageError(
                f"leave out the mount option {quoted(option.partition('=')[0])}: volready never logs in"
            )
    if len(options) > MAX_ITEMS:
        raise UsageError(f"more than the limit of {MAX_ITEMS} mount options")
    return tuple(options)
