"""One run of `explain`, the same for a live cluster and for text."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from volready.agent.common.files import write_private
from volready.agent.common.masking import without
from volready.agent.common.objects import Ref
from volready.agent.common.progress import Progress
from volready.agent.explain.answer import answer
from volready.agent.explain.case import Case
from volready.agent.explain.model import Cause, Report, Source
from volready.agent.explain.saved import Recorder, SavedSource
from volready.agent.explain.targets import Subjects
from volready.checks.errors.rules import Confidence
from volready.checks.model import Reason


@dataclass
class Inquiry:
    source: Source
    subjects: Subjects
    # The source adds to these two as it reads.
    notes: Collection[str] = ()
    credentials: Collection[str] = field(default_factory=set)

    def report(self, save: str | None = None) -> Report:
        recorder = Recorder(self.source)
        source = self.source if save is None else recorder
        with Progress("Explaining", len(self.subjects.refs)) as progress:
            report = answer(source, self.subjects, progress.advance)
        own = [*self.subjects.notes, *self.notes]
        if not (report.causes or report.headline or report.notes[len(self.subjects.notes) :]):
            report.causes.append(_nothing_found(source))
        report.notes = list(dict.fromkeys([*own, *report.notes]))
        report = self._masked(report)
        if save is not None:
            text = recorder.dump(replace(self.subjects, notes=own), self.credentials)
            write_private(save, text)
            saved = SavedSource(text, save, source.catalog)
            if _gist(Inquiry(saved, saved.subjects).report()) != _gist(report):
                report.notes.append(f"{save} gives other causes: masking took away some of the evidence.")
        return report

    def _masked(self, report: Report) -> Report:
        def mask(text: str) -> str:
            return without(self.credentials, text)

        causes = [replace(cause, evidence=tuple(map(mask, cause.evidence))) for cause in report.causes]
        return Report(causes, list(map(mask, report.notes)), report.headline)


def _gist(report: Report) -> list[tuple[Reason, Confidence]]:
    return [(each.reason, each.confidence) for each in report.causes]


def _nothing_found(source: Source) -> Cause:
    return Case(source, Ref(), {}, []).cause(
        Reason.Undetermined,
        Confidence.POSSIBLE,
        "The input shows no stuck pod, and no volume error that volready knows.",
        subject="input",
        fix="Give it the output of the command below, or the kubelet's log.",
        check="kubectl describe pod {pod} -n {namespace} | volready explain -f -",
    )
