"""Reads `require`."""

from pla_flow.text.names import listing, suggestion
from pla_flow.workflow.nodes import Node, Problems
from pla_flow.workflow.options import check
from pla_flow.workflow.plan import METRICS, Requirement
from pla_flow.workflow.sections import Bounds

_COUNTS = ("updates", "epochs", "errors")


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
