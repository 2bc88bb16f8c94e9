"""Says in words what the scores on the test rows mean: what a model finds, and where it is weak."""

from collections.abc import Iterator, Sequence

from pla_flow.components.fit import Fit
from pla_flow.components.report import scored_rows
from pla_flow.components.results import Result, SummaryRow
from pla_flow.experiment.trials.runner import TrialRunner
from pla_flow.model.predictor import Predictor
from pla_flow.model.quality.metrics import ClassCounts, class_counts, has_rare_class, top_tenth
from pla_flow.text.names import counted, joined, listing
from pla_flow.text.summaries import auc_interval, is_brief, merged_notes, row_title

_WORST_CLASSES = 3  # how many are named
_USEFUL_AUC = 0.65
_MOST_TRAINERS = 6
_FEWEST_TO_JUDGE = 20  # test rows


def _ranks_well(row: SummaryRow) -> bool:
    """Whether its AUC is clearly useful. A model of two classes can rank well even if its accuracy is poor."""
    interval = auc_interval(row)
    return interval is not None and interval[0] > 0.5 and row["test.auc"]["mean"] > _USEFUL_AUC


def answer_lines(
    runner: TrialRunner, fits: dict[int, Fit[Predictor]], results: list[Result], summary: list[SummaryRow]
) -> Iterator[str]:
    if len(summary) != 1 or len(fits) != 1:
        return
    [row], [(number, fit)] = summary, fits.items()
    variant = runner.plan.variants[number]
    first_repeat = [result for result in results if result["repeat"] == 0]
    if is_brief(summary) and first_repeat:
        data = runner.loaded(variant.setup, 0)[0]
        names = data.class_names
        label = repr(data.source.label) if data.source.label else "the label"
        counts = class_counts([test for result in first_repeat if (test := result["test"])], len(names))
        columns = counted(len(fit.model.schema.needed().features), "column")
        yield f"It predicts {label} from {columns}. {_rows(first_repeat, counts)}"
        if sequences := data.info.sequences:
            yield f"The rows of {data.source.name} are the tokens of {counted(len(sequences), 'sequence')}."
        if runner.plan.repeat > 1:
            yield "The counts below are those of the first repeat."
        if len(names) > 2:
            yield _worst_classes(counts, names)
        else:
            index = counts.actual.index(min(counts.actual)) if row["held_out"]["uneven"] else 1
            misses_most = 2 * counts.right[index] < counts.actual[index]
            if misses_most and has_rare_class(counts.actual) and _ranks_well(row) and row["trials"] == 1:
                yield _top_tenth(runner, variant.setup, fit.model, index)
            yield _found(counts, index, names[index])
            if index != 1:
                yield f"The positive class is {names[1]!r}."
    yield from variant.trainer.remarks(fit)


def _rows(results: list[Result], counts: ClassCounts) -> str:
    tested = sum(counts.actual)
    if results[0]["fold"] is not None:
        return f"It was tested on {counted(tested, 'row')}, in {counted(len(results), 'fold')}."
    return f"It trained on {counted(results[0]['train']['rows'], 'row')}, and was tested on {tested:,} more."


def _found(counts: ClassCounts, index: int, name: str) -> str:
    found = counts.right[index]
    return (
        f"It finds {found:,} of the {counted(counts.actual[index], 'test row')} of class {name!r}, "
        f"and wrongly flags {counts.predicted[index] - found:,} of the other {counts.actual[1 - index]:,}."
    )


def _top_tenth(runner: TrialRunner, setup: int, predictor: Predictor, index: int) -> str:
    test = runner.prepared(setup, 0, None).test
    assert test
    scores = scored_rows(predictor.model, predictor.decision, test).scores * (1 if index else -1)
    is_top = top_tenth(scores)
    share = is_top[test.y == index].mean()
    rows = f"The {is_top.mean():.0%} of the test rows that it ranks as most likely {test.class_names[index]!r}"
    return f"{rows} hold {share:.0%} of that class."


def _worst_classes(counts: ClassCounts, names: Sequence[str]) -> str:
    missed = [at for at, size in enumerate(counts.actual) if counts.right[at] < size]
    if not missed:
        return "It gets every test row right."
    missed.sort(key=lambda at: (counts.right[at] / counts.actual[at], -counts.actual[at]))
    worst = [f"{names[at]!r} ({counts.right[at]:,} of {counts.actual[at]:,})" for at in missed[:_WORST_CLASSES]]
    return f"Of the {len(names):,} classes, it finds the smallest share of the test rows for {joined(worst)}."


def about_scores(summary: list[SummaryRow], *, has_threshold: bool) -> list[str]:
    has_answer = len(summary) == 1 and is_brief(summary)
    notes, advice = [], []
    for row in [row for row in summary if "held_out" in row][:_MOST_TRAINERS]:
        held = row["held_out"]
        least_found = min(held["recall"], key=held["recall"].get)
        if not (held["uneven"] and _ranks_well(row)):
            if weaknesses := list(_weaknesses(row, has_answer=has_answer)):
                notes.append(f"{row_title(row)} {', and '.join(weaknesses)}.")
        elif held["recall"][least_found] < 0.5:
            advice.append(f"To find more rows of class {least_found!r}, add `threshold: balanced_accuracy`.")
        elif row["test.accuracy"]["mean"] < row["test.baseline_accuracy"]["mean"]:
            notes.append(
                f"{row_title(row)} is less accurate than the baseline, because it flags rows to find the rare class."
            )
    return merged_notes(notes if has_threshold else notes + advice, summary)


def _weaknesses(row: SummaryRow, *, has_answer: bool) -> Iterator[str]:
    held = row["held_out"]
    has_enough_rows = held["rows"] >= _FEWEST_TO_JUDGE
    never = held["never_predicted"]
    are_named = has_answer and held["positive"] is None and len(never) <= _WORST_CLASSES
    if never and has_enough_rows and not are_named:
        yield f"never predicts {listing(map(repr, never))} on the test rows"
    baseline = row["test.baseline_accuracy"]["mean"]
    is_no_better = row["test.accuracy"]["mean"] <= baseline
    if held["interval"][0] <= baseline and (has_enough_rows or is_no_better):
        how = "no better" if is_no_better else "not clearly better"
        yield f"is {how} than the baseline: always answering the commonest class has an accuracy of {baseline:.4f}"
