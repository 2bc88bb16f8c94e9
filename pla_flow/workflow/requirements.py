"""Reads `require`, and checks that the run will have the metrics that `require` and `select` ask for."""

from collections.abc import Iterator

from pla_flow.cells.spelling import label_text
from pla_flow.components.registry import added_metrics
from pla_flow.text.names import find_class, listing, suggestion
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.plan import Requirement, Setup, Variant, metric_names
from pla_flow.workflow.sections import Bounds, Heading

_CHANGES_THE_TASK = ("split.", "test.", *(f"load.{key}." for key in ("positive", "negative", "label", "path", "n")))
_COUNTS = ("updates", "epochs", "mistakes", "errors", "log_loss")


def read_requirements(node: Node | None, ids: list[str], tested: bool, problems: Problems) -> list[Requirement]:
    if node is None:
        return []
    if not isinstance(node.value, dict):
        problems.add(node.place, "require: expected metrics with bounds, as in {test.accuracy: 0.9}")
        return []
    found, metrics = [], metric_names()
    for key, item in node.value.items():
        step, _, metric = ("", "", key) if key in metrics else key.partition(".")
        if metric not in metrics or step not in ("", *ids):
            near = suggestion(key, [*metrics, *(f"{id}.{name}" for id in ids for name in metrics)])
            problems.add(item.start, f"require: unknown metric {key!r}.{near} The metrics are {listing(metrics)}.")
            continue
        if metric.startswith("test.") and not tested:
            problems.add(item.start, f"require: {key} needs test rows. Add `split` or `test`.")
        if bounds := check(Bounds, _as_bounds(item, metric), f"require.{key}", problems):
            if not metric.endswith(_COUNTS) and max(bounds.min or 0, bounds.max or 0) > 1:
                problems.add(item.place, f"require.{key}: this is a share from 0 to 1, so 90% is 0.9")
            found.append(Requirement(step or None, metric, bounds))
    return found


def _as_bounds(node: Node, metric: str) -> Node:
    """Expand the short forms: a number is a minimum, and `converged` takes true or false."""
    if isinstance(node.value, bool) and metric == "converged":
        return Node.of({"min": 1} if node.value else {"max": 0}, node.place)
    return node if isinstance(node.value, dict) else node.holding({"min": node})


def check_choosing(
    root: Node, heading: Heading, variants: list[Variant], requirements: list[Requirement], problems: Problems
) -> None:
    found = list(_about_sequences(heading, variants))
    for key, message in found or (
        *_about_probabilities(heading, variants, requirements),
        *_about_rows(heading, variants),
    ):
        problems.add(root.value[key].place, message)


def check_classes(root: Node, heading: Heading, setups: list[Setup], problems: Problems) -> None:
    """Where `classes` lists the labels, some mistakes show before any data is read."""
    for load in (setup.load for setup in setups if setup and setup.load.classes):
        classes = list(dict.fromkeys(map(label_text, load.classes or ())))
        named = {key: label for key in ("positive", "negative") if (label := getattr(load, key)) is not None}
        for key, label in named.items():
            if find_class(label, classes) is None:
                message = f"load.{key}: {label!r} is not among `classes`, which are {listing(classes, 30)}."
                problems.add((root.get("load") or root).place, message + suggestion(label, classes))
        if heading.threshold is not None and len(classes) > 2 and not named:
            problems.add(root.value["threshold"].place, threshold_needs_two(len(classes)))


def threshold_needs_two(classes: int) -> str:
    return f"threshold: there are {classes:,} classes, and it needs two. Set `positive` under `load`."


def _about_probabilities(
    heading: Heading, variants: list[Variant], requirements: list[Requirement]
) -> Iterator[tuple[str, str]]:
    """Give the workflow's key and the message for each problem."""
    without = []
    if not heading.calibrate:
        without = [variant.step for variant in variants if not variant.trainer.scores_are_log_odds()]
    way_out = "has no probabilities. Add `calibrate: true`, or train `logistic`."
    for wanted in requirements:
        if wanted.metric.endswith("log_loss") and (lacking := [id for id in without if wanted.step in (None, id)]):
            yield "require", f"require: for {wanted.metric}, {lacking[0]} {way_out}"
    if heading.select and heading.select.by == "log_loss" and without:
        yield "select", f"select: for log_loss, {without[0]} {way_out}"
    if isinstance(heading.threshold, float) and len(without) < len(variants) and not 0 < heading.threshold < 1:
        yield "threshold", "threshold: the model has probabilities, so give one from 0 to 1"


def _about_sequences(heading: Heading, variants: list[Variant]) -> Iterator[tuple[str, str]]:
    is_set = {"threshold": heading.threshold is not None, "calibrate": heading.calibrate}
    tagger = next((variant.step for variant in variants if variant.trainer.needs_sequences), None)
    for key in filter(is_set.get, is_set):
        if tagger:
            yield key, f"{key}: {tagger} chooses the labels of a whole sequence together, not row by row. Remove it."
        elif heading.select and heading.select.by in added_metrics():
            yield key, f"{key}: this cannot be used with `select` by {heading.select.by}. Remove one of them."


def _about_rows(heading: Heading, variants: list[Variant]) -> Iterator[tuple[str, str]]:
    swept = variants[0].params if variants else {}
    if heading.select and (unlike := [path for path in swept if f"{path}.".startswith(_CHANGES_THE_TASK)]):
        yield "select", f"select: candidates must share their rows, so do not sweep {unlike[0]}"
    has_inner_folds = heading.select or heading.calibrate or not isinstance(heading.threshold, float | None)
    if has_inner_folds and any(variant.trainer.continues_from() for variant in variants):
        yield "train", "a saved model may have seen the rows that inner folds hold out. Remove `init`."
