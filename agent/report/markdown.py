"""Keeps text from the cluster from becoming a link, a mention or markup."""

from __future__ import annotations

import re

from volready.checks.text import printable


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{printable(text)}{pad}{fence}"


def code_block(line: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence}sh\n{printable(line)}\n{fence}"


def escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return code(found[1]) if found[1] else f"\\{found[0]}"

    return re.sub(r"((?<!\S)\S{0,500}?(?:@|://|#\d|www\.)\S*)|[\\`*_\[\]<>~&$|]", escape, printable(text))
