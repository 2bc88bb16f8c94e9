from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pla_flow import Dataset, Detail, Fit, KeptModel, Model, Report
from pla_flow.toolkit import json_text
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter, words_of
from pla_flow_plugins.reporters.training.findings import Finding, Proof, TrainerOutcome, outcome_of
from pla_flow_plugins.separability.verdict import Verdict

_MOST_SAID = 12


class _Problem(NamedTuple):
    positive: int  # the class that is set against the rest
    data: Dataset
    fit: Fit[Model] | None  # None if the classes were trained together


class _Key(NamedTuple):
    """Trainers that agree in these share a verdict."""

    setup: int
    positive: int
    has_bias: bool


@dataclass(frozen=True)
class _Entry:
    """What is kept of a finding. Its rows are not, since a sweep may have many sets of them."""

    verdict: Verdict
    facts: dict[str, Any]
    outcomes: list[TrainerOutcome] = field(default_factory=list)


class Separability(DrawingReporter, name="separability"):
    """Prove that a hyperplane can separate the training rows, or show the few rows that rule it out.

    `separability.json` has the widest margin and Novikoff's bound on the updates, or a witness. Where the rows
    are separable, a figure shows each trainer's weights turning towards the separator, as in the proof. Where they
    are not, `witness-ID.png` shows where the classes' hulls meet.
    """

    history: ClassVar[Detail] = "sample"

    def report(self, run: Report) -> None:
        entries: dict[_Key, _Entry] = {}
        for kept in run.kept():
            self._examine(run, kept, entries)
        _write_and_say(run, list(entries.values()))

    def _examine(self, run: Report, kept: KeptModel, entries: dict[_Key, _Entry]) -> None:
        overlapping, proofs = [], []
        for positive, data, fit in _problems(kept):
            key = _Key(kept.setup, positive, kept.trainer.has_bias())
            if key not in entries:
                finding = Finding.of(kept, data)
                entries[key] = _Entry(finding.verdict, finding.as_json())
                if finding.verdict.witness and key.has_bias:
                    overlapping.append(finding)
            if fit is None:
                continue
            verdict = entries[key].verdict
            outcome = outcome_of(kept, fit, verdict)
            entries[key].outcomes.append(outcome)
            if verdict.separable and _has_hyperplanes_to_show(fit):
                proofs.append(Proof(data.class_names, fit.history, verdict, outcome.outside_theorem))
        if kept.trainer.multiclass and len(kept.train.class_names) > 2:
            run.say(f"The verdicts are for each class against the rest. {kept.title} can converge without that.")
        self._draw(run, kept, overlapping, proofs)

    def _draw(self, run: Report, kept: KeptModel, overlapping: list[Finding], proofs: list[Proof]) -> None:
        if overlapping:
            from pla_flow_plugins.reporters.training.witness_figure import witness_figure

            with self.drawing(run, words_of(kept), f"witness-{kept.id}") as save:
                save(witness_figure(kept, overlapping))
        if proofs:
            from pla_flow_plugins.reporters.training.separability_figure import proof_figure

            with self.drawing(run, words_of(kept), f"{self.name}-{kept.id}") as save:
                save(proof_figure(kept, proofs))


def _problems(kept: KeptModel) -> Iterator[_Problem]:
    data = kept.train
    if data.row_weights is not None:
        data = data.take(np.flatnonzero(data.row_weights))
    class_count = len(kept.train.class_names)
    if class_count == 2:
        yield _Problem(1, data.against_rest(1), kept.fit)
        return
    for index in range(class_count):
        yield _Problem(index, data.against_rest(index), kept.fit.parts[index] if kept.fit.parts else None)


def _has_hyperplanes_to_show(fit: Fit[Model]) -> bool:
    return len(fit.history) > 0 and fit.history[0].model.as_linear() is not None


def _write_and_say(run: Report, entries: list[_Entry]) -> None:
    results = [entry.facts | {"trainers": list(map(asdict, entry.outcomes))} for entry in entries]
    run.write("separability.json", json_text({"format": 1, "results": results}))
    for entry in entries[:_MOST_SAID]:
        remarks = [f"  {outcome.remark}" for outcome in entry.outcomes[:_MOST_SAID]]
        run.say("\n".join([entry.facts["verdict"], *remarks]))
    if len(entries) > _MOST_SAID:
        run.say(f"{len(entries) - _MOST_SAID:,} more verdicts are in separability.json.")
