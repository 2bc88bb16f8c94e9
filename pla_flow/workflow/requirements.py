"""Reads `require`, and checks that it and `select` can be answered."""

from pla_flow.text.names import listing, suggestion
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.plan import METRICS, Requirement, Variant
from pla_flow.workflow.sections import Bounds, Heading

_CHANGES_THE_TASK = ("split.", "test.", *(f"load.{key}." for key in ("positive", "negative", "label", "path", "n")))
_COUNTS = ("updates", "epochs", "errors", "log_loss")


def read_requirements(node: Node | None, ids: list[str], tested: bool, problems: Problems) -> list[Requirement]:
    if node is None:
        return []
    if not isinstance(node.value, dict):
        problems.add(node.place, "require: expected metrics with bounds, as in {test.accuracy: 0.9}")
        return []
    found = []
    for key, item in node.value.items():
        place = item.key_place or item.place
        step, _, metric = ("", "", key) if key in METRICS else key.partition(".")
        if metric not in METRICS or step not in ("", *ids):
            near = suggestion(key, [*METRICS, *(f"{id}.{name}" for id in ids for name in METRICS)])
            problems.add(place, f"require: unknown metric {key!r}.{near} The metrics are {listing(METRICS)}.")
            continue
        if metric.startswith("test.") and not tested:
            problems.add(place, f"require: {key} needs test rows. Add `split` or `test`.")
        if isinstance(item.value, bool) and metric == "converged":
            item = Node.of({"min" if item.value else "max": int(item.value)}, item.place)
        mapping = item if isinstance(item.value, dict) else item.holding({"min": item})
        if bounds := check(Bounds, mapping, f"require.{key}", problems):
            if not metric.endswith(_COUNTS) and max(bounds.min or 0, bounds.max or 0) > 1:
                problems.add(item.place, f"require.{key}: this is a share from 0 to 1, so 90% is 0.9")
            found.append(Requirement(step or None, metric, bounds))
    return found


def check_choosing(
    root: Node, heading: Heading, variants: list[Variant], requirements: list[Requirement], problems: Problems
) -> None:
    without = [v.step for v in variants if not heading.calibrate and not v.trainer.scores_are_log_odds()]
    way_out = "has no probabilities. Add `calibrate: true`, or train `logistic`."
    for wanted in requirements:
        if wanted.metric.endswith("log_loss") and (lacking := [id for id in without if wanted.step in (None, id)]):
            problems.add(root.value["require"].place, f"require: for {wanted.metric}, {lacking[0]} {way_out}")
    if heading.select and heading.select.by == "log_loss" and without:
        problems.add(root.value["select"].place, f"select: for log_loss, {without[0]} {way_out}")
    swept = [path for variant in variants[:1] for path in variant.params]
    if heading.select and (unlike := [path for path in swept if f"{path}.".startswith(_CHANGES_THE_TASK)]):
        problems.add(
            root.value["select"].place, f"select: candidates must share their rows, so do not sweep {unlike[0]}"
        )
    if isinstance(heading.threshold, float) and len(without) < len(variants) and not 0 < heading.threshold < 1:
        problems.add(root.value["threshold"].place, "threshold: the model has probabilities, so give one from 0 to 1")
    continues = any(variant.trainer.continues_from() for variant in variants)
    if continues and (heading.select or heading.calibrate or not isinstance(heading.threshold, float | None)):
        problems.add(
            root.value["train"].place, "a saved model may have seen the rows that inner folds hold out. Remove `init`."
        )
