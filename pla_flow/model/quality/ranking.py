"""Which results of a run are the best. Those that are within chance of the best are a tie."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from pla_flow.components.report import Report
from pla_flow.components.results import SummaryRow
from pla_flow.errors import DataError
from pla_flow.model.quality.metrics import confusion_cells, has_rare_class, is_uneven, metric_titles, ratio_counts
from pla_flow.model.quality.uncertainty import Answers, difference
from pla_flow.text.names import joined, listing
from pla_flow.text.summaries import judged_part, row_title

_MOST_PAIRED = 30  # the scores of this many models are held at once
_MOST_NAMED = 5


@dataclass(frozen=True)
class Ranking:
    measure: str  # a key of each summary row, such as `test.auc`
    rows: list[SummaryRow]  # the highest first; a sweep over the data keeps the run's order
    best: list[SummaryRow]  # the winner, or all that tie; empty for a sweep over the data
    sentence: str  # empty if there was nothing to compare

    @property
    def measure_name(self) -> str:
        return _name_of(self.measure)


def rank_results(run: Report) -> Ranking:
    """Rank the run's trainers and sweep points, by a measure that suits its classes."""
    trials: dict[str, list[Any]] = {}
    for result in run.results:
        trials.setdefault(row_title(result), []).append(result)
    measure = _measure(run, trials)
    if candidates := run.manifest.get("selection"):
        winner = row_title(run.summary[0])
        sentence = f"The winner is {winner}, selected among {len(candidates):,} on the training rows alone."
        return Ranking(measure, run.summary, run.summary, sentence if len(candidates) > 1 else "")
    if len(run.summary) == 1:
        return Ranking(measure, run.summary, run.summary, "")
    if paths := _swept_data(run.summary):
        sentence = f"The sweep over {joined(paths)} changes the data, so these results have no winner."
        return Ranking(measure, run.summary, [], sentence)
    rows = sorted(run.summary, key=lambda row: -row[measure]["mean"])
    chance = _ChanceMargins(run, trials, measure, rows)
    top = rows[0][measure]["mean"]
    best = [rows[0], *(row for row in rows[1:] if top - row[measure]["mean"] <= chance.margin(row) + 1e-12)]
    return Ranking(measure, rows, best, _sentence(measure, rows, best))


def _measure(run: Report, trials: dict[str, list[Any]]) -> str:
    """Choose the measure to rank by. With uneven classes, the most accurate model may never find the rare class."""
    part = judged_part(run.summary)
    for name in run.summary[0].get("added_metrics", ()):
        if all(f"{part}.{name}" in row for row in run.summary):
            return f"{part}.{name}"
    sizes = _class_sizes(next(iter(trials.values())), part)
    if not has_rare_class(sizes) and not ("held_out" in run.summary[0] and is_uneven(sizes)):
        return f"{part}.accuracy"
    if len(sizes) > 2:
        return f"{part}.f1"
    has_auc = all(result[part]["auc"] is not None for own in trials.values() for result in own)
    return f"{part}.auc" if has_auc else f"{part}.balanced_accuracy"


def _class_sizes(results: list[Any], part: str) -> list[int]:
    sizes: dict[int, int] = {}
    for result in results:
        for true, _, count in confusion_cells(result[part]):
            sizes[true] = sizes.get(true, 0) + count
    return list(sizes.values())


def _swept_data(summary: Sequence[SummaryRow]) -> list[str]:
    """Give the swept options that change the rows or their labels. A choice of columns does neither."""
    values: dict[str, set[str]] = {}
    for row in summary:
        for path, value in row["params"].items():
            section, _, option = path.partition(".")
            if section in ("load", "test", "split") and option not in ("features", "ignore"):
                values.setdefault(path, set()).add(repr(value))
    return [path for path, seen in values.items() if len(seen) > 1]


class _ChanceMargins:
    """Says how far behind the leader chance alone could put a result. The results were scored on the same rows."""

    def __init__(self, run: Report, trials: dict[str, list[Any]], measure: str, ranked: list[SummaryRow]) -> None:
        self.trials = trials
        self.part, _, self.metric = measure.partition(".")
        self.leader = row_title(ranked[0])
        # The more results there are, the further ahead one can be by chance. So the lead must be larger.
        self.level = 1 - 0.05 / max(2, len(ranked) - 1)
        self.draws_rows = run.manifest.get("draws_rows", False)
        split = run.workflow.get("split") or {}
        divides_again = bool(split.get("folds") or (split and not split.get("time")))
        self.rows_vary = ranked[0]["trials"] > 1 and (self.draws_rows or divides_again)
        self.answers = {} if self.rows_vary else self._answers(run, set(map(row_title, ranked[:_MOST_PAIRED])))

    def _answers(self, run: Report, titles: set[str]) -> dict[str, Answers]:
        answers = {}
        with suppress(DataError):  # the run's data has changed since, so only its counts are left
            for kept in run.kept():
                data = kept.test if self.part == "test" else kept.train
                if data and kept.title in titles:
                    rows = kept.scored(data)
                    classes, groups = len(data.class_names), data.info.groups
                    ratios = ratio_counts(data, rows.indices)
                    answers[kept.title] = Answers(
                        data.y, rows.indices, rows.scores, rows.decision, classes, groups, ratios
                    )
        return answers

    def margin(self, row: SummaryRow) -> float:
        title = row_title(row)
        own = {(result["repeat"], result["fold"]): result for result in self.trials[title]}
        pairs = [(one, own[key]) for one in self.trials[self.leader] if (key := (one["repeat"], one["fold"])) in own]
        if not pairs or (self.rows_vary and len(pairs) == 1):
            return math.inf  # failed trials left nothing to judge by
        leads = np.array([one[self.part][self.metric] - other[self.part][self.metric] for one, other in pairs])
        spread = float(leads.var(ddof=1)) if len(leads) > 1 else 0.0
        variance = spread / len(leads)
        first = pairs[0][0]
        step = 1 / self._deciding_rows(first)  # one row can move the measure this far, so such a lead shows nothing
        if not self.rows_vary:
            variance += self._error_of_rows(title, *pairs[0]) ** 2
            return _quantile(self.level, None) * math.sqrt(variance) + step
        if not self.draws_rows or first["fold"] is not None:
            # Trials on one set of rows overlap, so they are not independent. The correction is Nadeau and Bengio's.
            sets = len({result["repeat"] for result, _ in pairs}) if self.draws_rows else 1
            variance += spread * first[self.part]["rows"] / first["train"]["rows"] / sets
        return _quantile(self.level, len(leads) - 1) * math.sqrt(variance) + step / len(leads)

    def _error_of_rows(self, title: str, leader: Any, other: Any) -> float:
        """Give the standard error of the lead, by comparing row by row. Without the rows, give a larger estimate."""
        first, second = self.answers.get(self.leader), self.answers.get(title)
        if first and second and len(first.y) == len(second.y) and (found := difference(first, second, self.metric)):
            return found.error
        shares = [result[self.part][self.metric] for result in (leader, other)]
        return math.sqrt(sum(share * (1 - share) for share in shares) / self._deciding_rows(leader))

    def _deciding_rows(self, result: Any) -> float:
        """Say how many rows the measure depends on. Except for accuracy, the smallest class decides that."""
        sizes = _class_sizes([result], self.part)
        if self.metric == "accuracy":
            return sum(sizes)
        return min(sizes) * (1 if self.metric == "auc" else len(sizes))


def _quantile(level: float, degrees: int | None) -> float:
    """Give a quantile of Student's t distribution or, with no `degrees` of freedom, of the normal distribution."""
    if degrees is None:
        from statistics import NormalDist

        return NormalDist().inv_cdf(level)
    from scipy.special import stdtrit

    return float(stdtrit(degrees, level))


def _name_of(measure: str) -> str:
    """F1 ranks the results only if there are more than two classes. It is then a mean over the classes."""
    metric = measure.partition(".")[2]
    return "macro-F1" if metric == "f1" else metric_titles()[metric]


def _sentence(measure: str, rows: list[SummaryRow], best: list[SummaryRow]) -> str:
    by = f"By {_name_of(measure)} on the {'test' if measure.startswith('test.') else 'training'} rows"
    if len(best) == 1:
        return f"{by}, the best of {len(rows):,} is {row_title(best[0])}. Its lead is beyond chance."
    values = {row[measure]["mean"] for row in best}
    why = "they are equal" if len(values) == 1 else "they are within chance of each other"
    if len(best) == len(rows) > 2:
        return f"{by}, all {len(rows):,} tie: {why}."
    titles = list(map(row_title, best))
    names = joined(titles) if len(best) <= _MOST_NAMED else listing(titles, _MOST_NAMED - 1)
    return f"{by}, {names} tie{'' if len(best) == len(rows) else f' for the best of {len(rows):,}'}: {why}."
