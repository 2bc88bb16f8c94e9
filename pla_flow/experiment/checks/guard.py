"""Keeps a run on bad data from replacing a good model as `latest`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pla_flow.cells.spelling import normalised
from pla_flow.components.results import LOWER_IS_BETTER, DataFacts, SummaryRow
from pla_flow.data.table import Table
from pla_flow.errors import PlaflowError, first_sentence
from pla_flow.experiment.checks.used_rows import new_to, record_training_rows, tested_rows
from pla_flow.experiment.trials.runner import TrialRunner
from pla_flow.model.classes import relabelled
from pla_flow.model.quality.uncertainty import Answers, difference
from pla_flow.store.model_files import open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.store.run_store import RunStore, settings_of
from pla_flow.text.names import counted, joined, listing
from pla_flow.text.summaries import row_title
from pla_flow.workflow import Workflow
from pla_flow.workflow.plan import Requirement, Variant

_Z = 3.09  # by chance alone, one run in 1,000 is worse by this many standard errors
_SMALLEST_DROP = 0.01  # among very many rows, even a drop that does not matter is beyond chance
_USEFUL_AUC = 0.6
_STRONG_AUC = 0.7
_FEWEST_TO_COMPARE = 10
_MOST_SCORES = 2_000_000  # rows times classes
_SAMPLED_ROWS = 2000
_ROUNDING = 1e-12


def facts_of(table: Table) -> DataFacts:
    return {
        "rows": len(table),
        "classes": table.class_sizes(),
        "filled": table.filled_columns,
        "blank": _blank_shares(table.sample(_SAMPLED_ROWS)),
    }


def _blank_shares(table: Table) -> dict[str, float]:
    blanks = {name: len(table) - filled for name, filled in table.filled_text_cells().items()}
    if not table.numbers.sparse:
        blanks |= zip(table.number_names, np.isnan(table.numbers.whole()).sum(axis=0).tolist(), strict=True)
    return {name: round(count / len(table), 3) for name, count in blanks.items() if count}


@dataclass
class Guard:
    """Compares a run with `latest`. It collects why the run is unmet, and notes on what it could not check."""

    workflow: Workflow
    runner: TrialRunner
    run: RunFolder
    summary: list[SummaryRow]
    unmet: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def record_rows(self) -> None:
        """Store what later runs need to know of this run's rows."""
        plan = self.workflow.plan
        numbers = list(dict.fromkeys(variant.setup for variant in self._kept()))
        if not numbers or not (plan.setups[numbers[0]].split or plan.setups[numbers[0]].test):
            return
        if self._max_drops() or self.run.manifest["fingerprint"]["inputs"]:
            record_training_rows(self.run, (self.runner.raw_rows(number)[0] for number in numbers))
        folds = plan.setups[numbers[0]].folds
        if test := self.runner.raw_rows(numbers[0], 0 if folds else None)[1]:
            self.run.record(tested=tested_rows(test, folds, plan.repeat))

    def check(self, facts: DataFacts) -> None:
        if not (path := RunStore(self.run.path.parent).latest):
            return
        latest = RunFolder(path)
        is_guarded = self._has_new_data_for_same_task(latest)
        if is_guarded and "data" in latest.manifest:
            self.unmet += _changes(latest.manifest["data"], facts, self._left_out_by_edits(latest))
        elif is_guarded:
            self._skip("its classes, rows and blank cells", "`latest` has no record of them")
        is_guarded = is_guarded and not self.unmet
        if not is_guarded and not self._max_drops():
            return
        for variant in self._kept():
            self._check_model(variant, latest, is_guarded=is_guarded)

    def _kept(self) -> list[Variant]:
        return [variant for variant in self.workflow.plan.variants if self.run.model_path(variant.id).exists()]

    def _max_drops(self) -> list[Requirement]:
        return [wanted for wanted in self.workflow.requirements if wanted.bounds.max_drop is not None]

    def _skip(self, what: str, why: str) -> None:
        if (note := f"This run was not compared with `latest` by {what}, because {why}.") not in self.notes:
            self.notes.append(note)

    def _has_new_data_for_same_task(self, latest: RunFolder) -> bool:
        now = self.run.manifest
        is_unnamed = now["file"] is None and now["name"] == "workflow"  # all such runs from Python share one folder
        if is_unnamed or latest.manifest["fingerprint"]["inputs"] == now["fingerprint"]["inputs"]:
            return False
        if not _load_alike(latest, self.run):
            self._skip("its data or its model", "`load` was edited")
            return False
        return True

    def _left_out_by_edits(self, latest: RunFolder) -> set[str]:
        """Give the columns that may be absent because of an edit: those of `split`, and unused texts and dates."""
        if latest.manifest["fingerprint"]["workflow"] == self.run.manifest["fingerprint"]["workflow"]:
            return set()
        names = {name for name, spec in self.runner.loaded(0, 0)[0].source.specs.items() if spec.holds}
        if split := self.workflow.plan.setups[0].split:
            names.update(filter(None, (split.group, split.time)))
        return set(map(normalised, names))

    def _check_model(self, variant: Variant, latest: RunFolder, *, is_guarded: bool) -> None:
        then, now = _row_of(variant, latest.manifest.get("summary", []), self.summary)
        drops = [wanted for wanted in self._max_drops() if wanted.step in (None, variant.step)]
        on_same_rows = [wanted for wanted in drops if wanted.metric.startswith("test.")]
        pair = None
        if then is None:
            self._skip(f"the model {variant.title}", "`latest` has no such model")
            return
        if is_guarded or on_same_rows:
            try:
                pair = self._answers(variant, latest, then, is_guarded=is_guarded)
            except PlaflowError as error:
                self._skip("its model", f"`latest`'s model cannot score the new rows ({first_sentence(error)})")
        found = list(_worse(*pair[:2])) if pair and is_guarded else []
        for wanted in drops:
            if pair and wanted in on_same_rows:
                found += _drop_on_same_rows(wanted, *pair)
            else:
                found += _drop_in_summary(wanted, then, now or {})
        self.unmet += [f"{variant.title}: {text}" for text in found]

    def _answers(
        self, variant: Variant, latest: RunFolder, then: SummaryRow, *, is_guarded: bool
    ) -> tuple[Answers, Answers, bool] | None:
        """Check the old model's ranking, and give both models' answers on the test rows that neither trained on.

        The last value says whether those are all the test rows.
        """
        ids = {title: id for id, title in latest.manifest["models"].items()}
        id = ids.get(row_title(then))
        old = open_model(latest.path, id, self.workflow.registry)
        train, test = self.runner.raw_rows(variant.setup)
        rows = (test or train).sample(_MOST_SCORES // len(old.classes))
        by_old = Answers.of(old, relabelled(rows, old.class_names, "those of `latest`"))
        if is_guarded and (broken := list(_broken_ranking(by_old, then))):
            # A weak model can fail in one later period though the labels are right, so it must fail on the rest too.
            if test and test.info.keys_are_times and then.get("test.auc", {}).get("mean", 1) < _STRONG_AUC:
                earlier = relabelled(train.sample(len(rows)), old.class_names, "those of `latest`")
                broken = list(_broken_ranking(Answers.of(old, earlier), then))
            self.unmet += broken
        elif is_guarded and by_old.classes > 2:
            self.unmet += _exchanged_labels(by_old, old.class_names)
        if not test:
            reason = "its model is trained on all rows. To hold some out, use `split: {test: 0.2, stable: true}`"
        elif list(map(normalised, old.class_names)) != list(map(normalised, rows.class_names)):
            reason = "its classes are different"
        elif (is_new := new_to(latest, old.preparation.schema, rows)) is None:
            reason = "`latest` has no record of its training rows"
        elif is_new.sum() < min(_FEWEST_TO_COMPARE, len(rows)):
            reason = "`latest` was trained on nearly all of them. With `stable: true` under `split`, it would not be"
        else:
            by_new = Answers.of(open_model(self.run.model_path(variant.id), None, self.workflow.registry), rows)
            return by_old.take(is_new), by_new.take(is_new), bool(is_new.mean() > 0.9)
        self._skip("scores on the same test rows", reason)
        return None


def _load_alike(a: RunFolder, b: RunFolder) -> bool:
    before, after = (run.manifest["fingerprint"] for run in (a, b))
    if before["workflow"] == after["workflow"]:
        return True
    old, new = map(_load_settings, (a, b))
    if before["versions"]["plaflow"] != after["versions"]["plaflow"]:  # each version writes out its own defaults
        return all(old[key] == new[key] for key in old.keys() & new.keys())
    return old == new


def _load_settings(run: RunFolder) -> dict[str, Any]:
    settings = settings_of(run)
    swept = {path: values for path, values in (settings.get("sweep") or {}).items() if path.startswith("load.")}
    return {**settings["load"], **swept}


def _row_of(
    variant: Variant, then: list[SummaryRow], now: list[SummaryRow]
) -> tuple[SummaryRow | None, SummaryRow | None]:
    """Give a model's summary in `latest` and in this run. If each has only one model, its name does not matter."""
    if len(then) == len(now) == 1:
        return then[0], now[0]
    old, new = ({row_title(row): row for row in rows} for rows in (then, now))
    return old.get(variant.title), new.get(variant.title)


def _changes(then: DataFacts, now: DataFacts, excused: set[str]) -> Iterator[str]:
    before, after = ([name for name, size in facts["classes"].items() if size] for facts in (then, now))
    if list(map(normalised, before)) != list(map(normalised, after)):
        yield f"the classes are {listing(after)}, and those of `latest` are {listing(before)}"
    if now["rows"] < then["rows"] / 2:
        yield f"there are {now['rows']:,} rows, and `latest` had {then['rows']:,}"
    present = excused.union(map(normalised, now["filled"]))
    if lost := [name for name in then["filled"] if normalised(name) not in present]:
        yield f"features that `latest` has are completely blank, or gone: {listing(lost)}"
    for name, blank in now["blank"].items():
        if "blank" in then and name in then["filled"] and name not in lost:
            was = then["blank"].get(name, 0)
            if was <= 0.5 and 1 - blank < (1 - was) / 4:
                yield f"{name!r} is blank in {blank:.0%} of the rows, and in `latest` it was blank in {was:.0%}"


def _broken_ranking(old: Answers, then: SummaryRow) -> Iterator[str]:
    """Say if the old model ranks the new rows badly. That shows changed labels, which a new model would learn."""
    is_tested = "test.auc" in then
    recorded = then.get("test.auc") or then.get("train.auc")
    if recorded is None or (auc := old.value("auc")) is None:
        return
    # This is the standard error of the AUC of a ranking by chance. Rows of one group can make it larger.
    sizes = np.bincount(old.y)
    sizes = sizes[sizes > 0]
    errors = np.sqrt((len(old.y) + 1) / (12 * sizes * (len(old.y) - sizes)))
    error = max(old.standard_error("auc"), errors[0] if len(sizes) == 2 else math.hypot(*errors) / len(sizes))
    was = recorded["mean"]
    facts = f"`latest`'s model had an AUC of {was:.3f}, and has {auc:.3f} on {counted(len(old.y), 'new row')}"
    has_collapsed = is_tested and was >= _USEFUL_AUC and auc - 0.5 < (was - 0.5) / 3
    if was > 0.5 and auc < 0.5 - _Z * error:
        yield f"{facts}. It ranks them the wrong way round, so check whether the labels are swapped"
    elif has_collapsed and was - auc > _Z * math.hypot(error, error / 2):  # the recorded AUC has a smaller error too
        yield f"{facts}. That is close to guessing, so check the labels and the most important columns"


def _exchanged_labels(old: Answers, names: Sequence[str]) -> Iterator[str]:
    """Among many classes, a few labels can change places while the mean AUC stays high.

    The old model then gives most rows of each such class to the next one, in a circle. A weak model does not do that:
    it gives the rows of a rare class to a common one, and keeps the common one's own rows.
    """
    goes_to = {}
    for label in range(len(names)):
        counts = np.bincount(old.predicted[old.y == label], minlength=len(names))
        other = int(counts.argmax())
        if counts[other] - counts[label] > _Z * math.sqrt(counts[other] + counts[label]):
            goes_to[label] = other
    while outside := [label for label in goes_to if goes_to[label] not in goes_to or label not in goes_to.values()]:
        for label in outside:
            del goes_to[label]
    if goes_to:
        moves = joined([f"{names[other]!r} for the rows of {names[label]!r}" for label, other in goes_to.items()])
        yield f"`latest`'s model mostly predicts {moves}. Check whether these labels are swapped"


def _worse(old: Answers, new: Answers) -> Iterator[str]:
    """Say if the new model is clearly worse. With many classes the AUC stays near 1, so compare accuracy too."""
    for metric in ("auc", *(["accuracy"] if new.classes > 2 else []), *list(new.ratios)[:1]):
        if (found := difference(old, new, metric)) and found.drop > max(found.margin(_Z), _SMALLEST_DROP):
            yield (
                f"on the same {counted(len(new.y), 'test row')}, {metric} is {found.second:.3f}. "
                f"That is worse than `latest`'s {found.first:.3f}, beyond chance"
            )
            return


def _drop_on_same_rows(wanted: Requirement, old: Answers, new: Answers, has_all_rows: bool) -> Iterator[str]:
    """Check `max_drop`. If only some of the test rows can be used, the drop must also be beyond chance."""
    allowed = wanted.bounds.max_drop or 0
    found = difference(old, new, wanted.metric.removeprefix("test."))
    if found and found.drop > allowed + _ROUNDING and (has_all_rows or found.drop > found.margin(_Z)):
        rows = counted(len(new.y), "test row")
        yield f"on the same {rows}, {_too_far(wanted, found.second, found.first)}"


def _drop_in_summary(wanted: Requirement, then: SummaryRow, now: SummaryRow) -> Iterator[str]:
    if wanted.metric in then and wanted.metric in now:
        was, value = then[wanted.metric]["mean"], now[wanted.metric]["mean"]
        drop = value - was if wanted.metric.rpartition(".")[2] in LOWER_IS_BETTER else was - value
        if drop > (wanted.bounds.max_drop or 0) + _ROUNDING:
            yield _too_far(wanted, value, was)


def _too_far(wanted: Requirement, value: float, was: float) -> str:
    return f"{wanted.metric} is {value:.6g}, more than {wanted.bounds.max_drop:g} worse than `latest`'s {was:.6g}"
