"""`--save`: all that an answer was made from, masked, in a file that gives that answer again."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any, TypeVar, get_args

from volready.agent.common.documents import parse_documents
from volready.agent.common.errors import UsageError
from volready.agent.common.masking import redact, without
from volready.agent.common.objects import Object, Ref, at, list_at, mapping_at, ref_of, text_at, texts_at
from volready.agent.explain.messages import Message, Moment, Stage, read_message
from volready.agent.explain.model import Source
from volready.agent.explain.shareable import Shareable
from volready.agent.explain.targets import Subjects
from volready.checks.catalog import Catalog
from volready.checks.errors.model import Phase
from volready.checks.model import Reason

MARK = '{"kind": "VolreadyExplanation",'  # how the file starts
VERSION = 1
_T = TypeVar("_T")


def _key(*parts: Any) -> str:
    return json.dumps(parts)


class Recorder:
    """A Source that remembers what it was asked."""

    def __init__(self, source: Source) -> None:
        self._source, self.catalog = source, source.catalog
        self._reads: dict[str, Any] = {}

    def _kept(self, key: str, found: _T) -> _T:
        self._reads[key] = found
        return found

    def get(self, ref: Ref) -> Object | None:
        return self._kept(_key("get", *ref), self._source.get(ref))

    def is_missing(self, ref: Ref) -> bool:
        return self._kept(_key("missing", *ref), self._source.is_missing(ref))

    def find(self, kind: str, *, namespace: str = "", name: str = "") -> list[Object]:
        key = _key("find", kind, namespace, name)
        return self._kept(key, self._source.find(kind, namespace=namespace, name=name))

    def knows_all(self, kind: str, namespace: str = "") -> bool:
        self.find(kind, namespace=namespace)
        return self._kept(_key("whole", kind, namespace), self._source.knows_all(kind, namespace))

    def driver_pods(self) -> tuple[list[Object], bool]:
        pods, self._reads[_key("whole", "drivers")] = self._source.driver_pods()
        return self._kept(_key("drivers"), pods), self._reads[_key("whole", "drivers")]

    def messages(self, ref: Ref) -> list[Message]:
        return self._kept(_key("messages", *ref), self._source.messages(ref))

    def log(self, pod: Ref, container: str, names: tuple[str, ...]) -> list[Message]:
        # One name is enough to tell volumes apart, and a handle may hold a password.
        key = _key("log", *pod, container, names[0])
        return self._kept(key, self._source.log(pod, container, names))

    def dump(self, subjects: Subjects, credentials: Collection[str]) -> str:
        """JSON, with one read on each line so that it can be looked through before it is shared."""

        def mask(text: str) -> str:
            return without(credentials, redact(text))

        shareable = Shareable(self.catalog, mask)

        def saved(value: Any) -> Any:
            if isinstance(value, list):
                return [saved(each) for each in value]
            if not isinstance(value, Message):
                return shareable.part_of(value)
            plain = {each.name: getattr(value, each.name) for each in fields(value) if each.name != "hits"}
            return plain | {
                "text": without(credentials, value.text),
                "values": {name: mask(text) for name, text in value.values.items()},
                "stage": value.stage.name,
                "agent_says": value.agent_says and value.agent_says.name,
            }

        reads = ",\n".join(
            f"{json.dumps(without(credentials, key))}: {json.dumps(saved(value))}"
            for key, value in self._reads.items()
            if value
        )
        asked = replace(subjects, headline=mask(subjects.headline), notes=list(map(mask, subjects.notes)))
        head = json.dumps({"version": VERSION, **vars(asked)})[1:-1]
        return f'{MARK} {head}, "reads": {{\n{reads}\n}}}}\n'


class SavedSource:
    """A Source that knows what a Recorder was asked, and nothing else."""

    def __init__(self, text: str, origin: str, catalog: Catalog) -> None:
        self.catalog = catalog
        document = next(parse_documents(text, origin))
        if at(document, "version") != VERSION:
            raise UsageError(f"{origin}: it was saved by another version of volready; use that one")
        self._reads = mapping_at(document, "reads")
        try:
            refs = [_ref(each) for each in list_at(document, "refs")]
            self._messages = {
                key: [self._message(each) for each in list_at(found)]
                for key, found in self._reads.items()
                if key.startswith(('["messages"', '["log"'))
            }
        except (KeyError, TypeError, ValueError, OverflowError):
            raise UsageError(f"{origin}: a name or a message in it is damaged; save it again") from None
        headline, notes = text_at(document, "headline"), texts_at(document, "notes")
        self.subjects = Subjects(refs, headline, notes, at(document, "is_brief") is True)
        self._objects = {ref_of(item): item for key in self._reads for item in self._objects_at(key)}

    def _objects_at(self, key: str) -> list[Object]:
        found = list_at(self._reads, key)
        return [each for each in found if text_at(each, "kind") and mapping_at(each, "metadata")]

    def _message(self, saved: Object) -> Message:
        text = text_at(saved, "text")
        clock, seconds, order = saved["moment"]
        again = None if saved.get("agent_says") or not text else read_message(text, "", self.catalog.rules)
        return replace(
            Message(text, Stage[saved["stage"]], hits=again.hits if again else ()),
            values={key: text_at(value) for key, value in mapping_at(saved, "values").items()},
            about=_ref(saved["about"]),
            moment=Moment(str(clock), float(seconds), int(order)),
            agent_says=Reason[saved["agent_says"]] if saved.get("agent_says") else None,
            lasted=float(saved["lasted"]),
            passed=saved["passed"] is True,
            count=int(saved["count"]),
            phase=saved["phase"] if saved["phase"] in get_args(Phase) else "",
            innermost=int(saved["innermost"]),
        )

    def get(self, ref: Ref) -> Object | None:
        return next(iter(self._objects_at(_key("get", *ref))), None) or self._objects.get(ref)

    def is_missing(self, ref: Ref) -> bool:
        return _key("missing", *ref) in self._reads

    def find(self, kind: str, *, namespace: str = "", name: str = "") -> list[Object]:
        return self._objects_at(_key("find", kind, namespace, name))

    def all_of(self, kind: str) -> list[Object]:
        return [item for ref, item in self._objects.items() if ref.kind == kind]

    def knows_all(self, kind: str, namespace: str = "") -> bool:
        return _key("whole", kind, namespace) in self._reads

    def driver_pods(self) -> tuple[list[Object], bool]:
        return self._objects_at(_key("drivers")), _key("whole", "drivers") in self._reads

    def messages(self, ref: Ref) -> list[Message]:
        return self._messages.get(_key("messages", *ref), [])

    def log(self, pod: Ref, container: str, names: tuple[str, ...]) -> list[Message]:
        return self._messages.get(_key("log", *pod, container, names[0]), [])


def _ref(parts: Any) -> Ref:
    return Ref(*map(str, parts))
