"""Results in words, for the terminal and for pages."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from pla_flow.text.formats import json_line

_Row = dict[str, Any]
_MOST_RECALLS = 6


class _SummaryColumn(NamedTuple):
    heading: str
    cell_of: Callable[[_Row], str]


def title_of(step: str, params: dict[str, Any]) -> str:
    """Name a trainer and its sweep point: `pla (eta=0.1, load.positive=setosa)`."""
    own = f"train.{step}."
    settings = [
        f"{path.removeprefix(own)}={value if isinstance(value, str) else json_line(value)}"
        for path, value in params.items()
    ]
    return f"{step} ({', '.join(settings)})" if settings else step


def row_title(row: _Row) -> str:
    return title_of(row["trainer"], row["params"])


def joined(names: Sequence[str]) -> str:
    """Give `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def aims_to_converge(row: _Row) -> bool:
    """Whether convergence, updates and epochs say anything about a summary row's trainer."""
    return bool(row.get("aims_to_converge", True))


def auc_interval(row: _Row) -> list[float] | None:
    """Give the 95% interval of a summary row's test AUC. It is known for two classes of a user's own data."""
    interval: list[float] | None = row.get("held_out", {}).get("auc_interval")
    return interval


def merged_notes(notes: Iterable[str], summary: list[_Row]) -> list[str]:
    """Make one note of those that say the same thing about several of the summary's rows."""
    titles = sorted(map(row_title, summary), key=len, reverse=True)
    subjects: dict[tuple[bool, str], list[str]] = {}
    for note in dict.fromkeys(notes):
        title = next((title for title in titles if note.startswith((f"{title} ", f"{title}:"))), "")
        subjects.setdefault((bool(title), note.removeprefix(title)), []).append(title)
    merged = []
    for (_, rest), names in subjects.items():
        # `is` and `predicts` need a singular subject.
        each = "Each of " if len(names) > 1 and not rest.startswith((":", " did ", " made ")) else ""
        merged.append(each + joined(names) + rest)
    return merged


def summary_table(summary: list[_Row]) -> list[list[str]]:
    """Give a heading and one row of text for each summary row. Several trials show as mean ± deviation."""
    many = any(row["trials"] > 1 for row in summary)
    has_held_out = any("held_out" in row for row in summary)
    count_style = ",.1f" if many else ",.0f"
    columns = [
        _SummaryColumn("trainer", row_title),
        _SummaryColumn("converged", _converged_count if many else _converged),
        _metric("updates", count_style, with_deviation=many),
        _metric("epochs", count_style, with_deviation=many),
    ]
    for part in ("train", "test"):
        if not any(f"{part}.accuracy" in row for row in summary):
            continue
        if not many and not has_held_out:  # with held-out rows, the interval and baseline take this space
            columns.append(_metric(f"{part}.errors", count_style))
        columns.append(_metric(f"{part}.accuracy", ".4f", with_deviation=many))
    if has_held_out:
        columns += [
            _SummaryColumn("95% interval", _interval),
            _held_out_mean("baseline", "test.baseline_accuracy"),
            _held_out_mean("AUC", "test.auc"),
            *map(_recall, _uneven_classes(summary)),
        ]
    heading = [column.heading for column in columns]
    return [heading] + [[column.cell_of(row) for column in columns] for row in summary]


def _converged(row: _Row) -> str:
    return "yes" if row["converged"]["mean"] else "no"


def _converged_count(row: _Row) -> str:
    return f"{round(row['converged']['mean'] * row['trials']):,} of {row['trials']:,}"


def _metric(metric: str, style: str, *, with_deviation: bool = False) -> _SummaryColumn:
    def cell_of(row: _Row) -> str:
        if metric not in row:
            return ""
        mean = format(row[metric]["mean"], style)
        return f"{mean} ± {row[metric]['std']:{style}}" if with_deviation else mean

    return _SummaryColumn(metric.replace(".", " "), cell_of)


def _interval(row: _Row) -> str:
    if "held_out" not in row:
        return ""
    low, high = row["held_out"]["interval"]
    return f"{low:.3f} to {high:.3f}"


def _held_out_mean(heading: str, metric: str) -> _SummaryColumn:
    return _SummaryColumn(
        heading, lambda row: f"{row[metric]['mean']:.4f}" if "held_out" in row and metric in row else ""
    )


def _recall(class_name: str) -> _SummaryColumn:
    def cell_of(row: _Row) -> str:
        recalls = row.get("held_out", {}).get("recall", {})
        return f"{recalls[class_name]:.3f}" if class_name in recalls else ""

    return _SummaryColumn(f"recall {class_name[:20]}", cell_of)


def _uneven_classes(summary: list[_Row]) -> list[str]:
    names = []
    for row in summary:
        held_out = row.get("held_out")
        if held_out and held_out["uneven"] and len(held_out["recall"]) <= _MOST_RECALLS:
            names += held_out["recall"]
    return list(dict.fromkeys(names))[:_MOST_RECALLS]
