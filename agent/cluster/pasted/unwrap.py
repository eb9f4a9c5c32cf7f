"""Joins the lines of a message that a terminal, a frame or a mail program has broken, also inside words."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from volready.agent.cluster.messages.reading import MAX_LENGTH
from volready.agent.common.masking import secret_spans
from volready.checks.errors.matching import classify
from volready.checks.errors.rules import Tier, all_rules, terms
from volready.checks.model import Reason

MIN_WIDTH = 16

# The kubelet's and the drivers' words that no rule needs.
_WORDS = """rpc code desc setup setupat mountdevice waitforattach teardown mounting command arguments output
warning normal kubelet internal unavailable failedprecondition exit status while dialing transport controller
scheduler attachdetach succeeded successfully assigned over"""
MESSAGE_START = r"(?:Mount|Unmount|Attach|Map)Volume\.|Unable to (?:attach or )?mount|Multi-Attach"
_OWN_LINE = re.compile(rf"\s*(?:Mounting (?:command|arguments):|Output:|{MESSAGE_START})")
_LABELLED = re.compile(r"\s*[\w.()-]{2,80}: ")  # as a tool starts its lines
_TAIL, _HEAD = re.compile(r"[A-Za-z]{1,40}$"), re.compile(r"[A-Za-z]{1,40}")


@cache
def _vocabulary() -> frozenset[str]:
    texts = [_WORDS, *(wording for term in terms().values() for wording in term.wordings)]
    for rule in all_rules():
        texts += [rule.entry.codes, *(each.text for each in (*rule.says, *rule.needs, *rule.unless))]
    return frozenset(re.findall("[a-z]+", " ".join(texts).lower()))


def _is_mid_word(line: str, following: str) -> bool | None:
    """By the words on both sides of the break. None if they do not tell."""
    tail, head = _TAIL.search(line[-40:]), _HEAD.match(following)
    if not head or not tail:
        return None
    known, left, right = _vocabulary(), tail[0].lower(), head[0].lower()
    are_words = left in known and right in known and (len(left) > 1 or left == "a") and len(right) > 1
    return None if (left + right in known) == are_words else not are_words


def unwrap(lines: list[str]) -> list[str]:
    """The lines hold more than white space, and have none at their ends.

    A line as long as the longest was cut where it hit the edge, or happens to end there. The words at the
    break mostly tell. Where they leave doubt, the reading that a rule knows best wins.
    """
    width = max(map(len, lines))
    if len(lines) < 2 or width < MIN_WIDTH:
        return lines
    breaks = [
        (line, rest) for line, rest in pairwise(lines) if len(line) == width and not _OWN_LINE.match(rest)
    ]
    signs = [rest.startswith(" ") or _is_mid_word(line, rest) for line, rest in breaks]
    is_ragged = any(
        width - len(rest.split(maxsplit=1)[0]) <= len(line) < width - 2 and not _is_own(rest)
        for line, rest in pairwise(lines)
    )
    is_cut = not is_ragged and (True in signs or (len(signs) > 1 and False not in signs))
    ways = (_at_the_edge, _by_the_words, _between_words)
    in_credentials = {number for number in range(len(lines) - 1) if _cuts_a_credential(lines, number, width)}
    readings = [_joined(lines, width, way, in_credentials) for way in (ways if is_cut else ways[::-1])]
    if readings[0] == readings[1] == readings[2]:
        return readings[0]
    return min(readings, key=_doubt)


def _doubt(lines: list[str]) -> tuple[int, ...]:
    _, error, hits = classify(text := "\n".join(lines)[:MAX_LENGTH])
    known = sum(len(word) for word in re.findall("[a-z]+", text.lower()) if word in _vocabulary())
    is_open = not hits or hits[0].rule.reason is Reason.Undetermined
    return hits[0].rule.tier if hits else len(Tier), not error.phase, -known, is_open


def _at_the_edge(line: str, rest: str, width: int) -> bool:
    return True


def _by_the_words(line: str, rest: str, width: int) -> bool:
    return _is_mid_word(line, rest) is not False and not _LABELLED.match(rest)


def _between_words(line: str, rest: str, width: int) -> bool:
    """Even then a word that is longer than a line is cut."""
    return len(line.rpartition(" ")[2]) + len(rest.partition(" ")[0]) > width


def _lost_a_space(before: str, rest: str) -> bool:
    """Punctuation shows it: a lone mark, a colon before a clause, or the outside of a quote."""
    if rest.startswith(" "):
        return False
    if before.endswith(":") and rest.partition(" ")[0] in _vocabulary() and " " in rest:
        return True
    is_beside_quote = re.fullmatch(r'[A-Za-z]"|"[A-Za-z]', before[-1] + rest[0]) and not _is_quoted(before)
    return bool(is_beside_quote) or before.endswith((" :", " ="))


def _is_cut_short(before: str, rest: str) -> bool:
    """Nothing that breaks between words would break here: in "can't", a number, "word:" or a quote."""
    around = f"{before[-8:]}\n{rest[:2]}"
    return bool(re.search(r"n'\nt\b|n\n't| \d+\n\d|[a-z]\n: ", around)) or (
        '"' in (before[-1], rest[0]) and _is_quoted(before)
    )


def _cuts_a_credential(lines: list[str], number: int, width: int) -> bool:
    """Whether masking would miss a part of one, unless this line is joined to the next with no space."""
    if len(lines[number]) < width:
        return False
    before = "".join(each.ljust(width) for each in lines[max(0, number - 6) : number + 1])[-200:]
    after = "".join(each.ljust(width) for each in lines[number + 1 : number + 4])[:200]
    first = re.split(r"[\s:,.]", after, maxsplit=1)[0].lower()
    cut = len(before)
    near = [
        (start, end) for start, end in secret_spans(before + after) if cut - 40 < end and start < cut + 40
    ]
    if any(start <= cut < end for start, end in near):
        return first not in _vocabulary()
    # The cut may also be in what shows it to be one: its name, or the rest of its URL.
    apart = secret_spans(f"{before} {after}") if near else []
    starts = (start if start < cut else start + 1 for start, _ in near)
    return any(not any(left <= start < right for left, right in apart) for start in starts)


def _is_quoted(before: str) -> bool:
    return before[-MAX_LENGTH:].count('"') % 2 == 1


def _is_own(line: str) -> bool:
    return bool(_OWN_LINE.match(line) or _LABELLED.match(line))


def _joined(
    lines: list[str], width: int, is_glued: Callable[[str, str, int], bool], in_credentials: set[int]
) -> list[str]:
    joined = lines[:1]
    for number, (line, rest) in enumerate(pairwise(lines)):
        is_at_edge = len(line) + len(rest.split(maxsplit=1)[0]) >= width
        if _OWN_LINE.match(rest):
            joined.append(rest)
        elif number in in_credentials:
            joined[-1] += rest
        elif is_at_edge and _lost_a_space(joined[-1], rest):
            joined[-1] += f" {rest}"
        elif re.search(r"\w-$", line[-2:]) or (
            len(line) == width and (_is_cut_short(joined[-1], rest) or is_glued(line, rest, width))
        ):
            joined[-1] += rest
        elif (is_at_edge and not _LABELLED.match(rest)) or (width - 3 < len(line) and rest.startswith(" ")):
            joined[-1] += f" {rest}"
        else:
            joined.append(rest)
    return joined
