"""What was left out while needs were derived, and of which objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from volready.agent.common.errors import UsageError
from volready.agent.common.objects import Object, text_at, title_of
from volready.agent.needs.addresses import NotChecked
from volready.checks.text import listing, printable

MAX_NOTES = 50


def has_uid(item: Object) -> bool:
    """Whether a cluster has held it, so that it was not written by hand."""
    return bool(text_at(item, "metadata", "uid"))


class Notes:
    def __init__(self, *, learnt: bool) -> None:
        self._learnt = learnt
        self._titles: dict[str, list[str]] = defaultdict(list)  # by note

    def add(self, note: str, titles: Iterable[str]) -> None:
        self._titles[note] += titles

    @contextmanager
    def reading(self, item: Object) -> Iterator[None]:
        """A mistake made by hand is an error, but one odd object in a cluster must not hide the rest."""
        try:
            yield
        except NotChecked as error:
            self.add(str(error), [title_of(item)])
        except UsageError as error:
            if not (self._learnt or has_uid(item)):
                place = ": ".join(filter(None, (item["origin"], title_of(item))))
                raise UsageError(f"{place}: {error}") from None
            self.add(f"skipped, fully or in part: {error}", [title_of(item)])

    def summary(self) -> list[str]:
        notes = [
            printable(f"{listing(sorted(set(titles)))}: {note}")
            for note, titles in sorted(self._titles.items())
        ]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more notes are not shown"]
        return notes
