"""Node selectors: in the syntax of `kubectl -l`, from Kubernetes objects, and combined."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, cast

from volready.agent.common.errors import UsageError, quoted
from volready.agent.common.objects import at, list_at, mapping_at, text_at, texts_at
from volready.checks.model import Requirement

Term = tuple[Requirement, ...]  # all must hold
Selector = tuple[Term, ...]  # any one must hold; none means every node

MAX_PRODUCT = 10_000

_KEY = r"(?:[a-z0-9][a-z0-9.-]{0,252}/)?[A-Za-z0-9][A-Za-z0-9_.-]{0,62}"
_VALUE = r"[A-Za-z0-9_.-]{0,253}"  # a node's name may be longer than a label
_SIGNS = {"=": "In", "==": "In", "!=": "NotIn", ">": "Gt", "<": "Lt", "in": "In", "notin": "NotIn"}


def requirement(key: str, operator: str, values: Iterable[str] = ()) -> Requirement:
    values = tuple(sorted(set(values)))
    if not re.fullmatch(_KEY, key):
        raise UsageError(f"{quoted(key)} is not a label's key")
    for value in values:
        if not re.fullmatch(_VALUE, value):
            raise UsageError(f"{quoted(value)} is not a label's value")
    if operator in ("Gt", "Lt"):
        fits = len(values) == 1 and bool(re.fullmatch(r"-?[0-9]{1,18}", values[0]))
    else:
        fits = operator in (("In", "NotIn") if values else ("Exists", "DoesNotExist"))
    if not fits:
        raise UsageError(f"the operator {quoted(operator)} does not fit the values of {key}")
    return Requirement(key, cast(Any, operator), values)


def from_labels(labels: Mapping[str, str]) -> Selector:
    term = tuple(requirement(key, "In", [value]) for key, value in sorted(labels.items()))
    return (term,) if term else ()


def read_label_selector(selector: Any) -> Term:
    """From a LabelSelector. An empty one selects everything."""
    exact = [
        Requirement(key, "In", (text_at(value),))
        for key, value in mapping_at(selector, "matchLabels").items()
    ]
    expressions = (
        Requirement(text_at(each, "key"), each["operator"], tuple(texts_at(each, "values")))
        for each in list_at(selector, "matchExpressions")
        if at(each, "operator") in ("In", "NotIn", "Exists", "DoesNotExist")
    )
    return (*exact, *expressions)


def holds(term: Term, labels: Mapping[str, str]) -> bool:
    return all(each.holds(labels) for each in term)


def parse_term(text: str) -> Term:
    """Such as `zone in (a,b),disk=ssd,!spot`."""
    found = []
    rest = " ".join(text.split()) + ","
    clause = re.compile(
        r" ?(!?) ?([^ ,=!<>()]+)(?: (?i:(in|notin)) ?\(([^()]*)\)| ?(==|!=|[=<>]) ?([^ ,]*))? ?,"
    )
    position = 0
    while position < len(rest):
        match = clause.match(rest, position)
        if not match or (match[1] and (match[3] or match[5])):
            raise UsageError(f"{quoted(text)} is not a selector, such as 'zone in (a,b),disk=ssd,!spot'")
        negated, key, word, members, sign, value = match.groups()
        if word:
            found.append(requirement(key, _SIGNS[word.lower()], map(str.strip, members.split(","))))
        elif sign:
            found.append(requirement(key, _SIGNS[sign], [value]))
        else:
            found.append(requirement(key, "DoesNotExist" if negated else "Exists"))
        position = match.end()
    return tuple(sorted(set(found)))


def format_term(term: Term) -> str:
    return ",".join(map(_format_requirement, term))


def _format_requirement(each: Requirement) -> str:
    if not each.values:
        return each.key if each.operator == "Exists" else f"!{each.key}"
    if len(each.values) > 1:
        return f"{each.key} {each.operator.lower()} ({','.join(each.values)})"
    return each.key + {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}[each.operator] + each.values[0]


def size(selector: Selector) -> int:
    return sum(len(each.values) or 1 for term in selector for each in term)


def is_long(selector: Selector) -> bool:
    return size(selector) > 100


def both(first: Selector, second: Selector) -> Selector:
    """The nodes that each of the two selects."""
    if not first or not second:
        return first or second
    if len(first) * len(second) > MAX_PRODUCT:
        raise UsageError(f"the node selectors combine to more than the limit of {MAX_PRODUCT:,} terms")
    return tuple(sorted({tuple(sorted({*one, *other})) for one in first for other in second}))


def either(selectors: Iterable[Selector]) -> Selector:
    """The nodes that any of them selects. Terms that differ only in one list of values become one."""
    terms: set[Term] = set()
    for selector in selectors:
        if not selector:
            return ()
        terms.update(selector)
    for key in ("metadata.name", *_commonest_keys(terms)):
        values: dict[Term, set[str]] = defaultdict(set)
        for term in list(terms):
            if listed := next((each for each in term if each.key == key and each.operator == "In"), None):
                terms.remove(term)
                values[tuple(each for each in term if each != listed)].update(listed.values)
        for rest, members in values.items():
            terms.add(tuple(sorted({*rest, Requirement(key, "In", tuple(sorted(members)))})))
    return tuple(sorted(terms))


def _commonest_keys(terms: Iterable[Term]) -> list[str]:
    """The few keys with the most distinct values: folding by every key would take quadratic time."""
    seen: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for term in terms:
        for each in term:
            seen[each.key].add(each.values)
    return sorted(seen, key=lambda key: (-len(seen[key]), key))[:4]
