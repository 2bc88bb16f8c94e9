"""Results in words, for the terminal and for pages."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from pla_flow.text.formats import json_line
from pla_flow.text.names import joined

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


def row_title(row: Mapping[str, Any]) -> str:
    """Give the title of a summary row, a result or a candidate."""
    return title_of(row["trainer"], row["params"])


def judged_part(summary: list[_Row]) -> str:
    """Say which scores the rows can be compared by: `test` if all of them have test scores, or else `train`."""
    return "test" if summary and all("test.accuracy" in row for row in summary) else "train"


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
        each = "Each of " if len(names) > 1 and not rest.startswith((":", " did ")) else ""
        merged.append(each + joined(names) + rest)
    return merged


def is_brief(summary: list[_Row]) -> bool:
    """Whether the run is about how well a model does on a user's new rows, and not about how it trained."""
    return any("held_out" in row for row in summary) and not any(map(aims_to_converge, summary))


def showing_convergence(summary: list[_Row]) -> list[_Row]:
    """Give the rows whose convergence is shown: those that aim to converge or, in an exercise with one, all rows."""
    aiming = list(filter(aims_to_converge, summary))
    return summary if aiming and not any("held_out" in row for row in summary) else aiming


def summary_table(summary: list[_Row]) -> list[list[str]]:
    """Give a heading and one row of text for each summary row. Several trials show as mean ± deviation."""
    many = any(row["trials"] > 1 for row in summary)
    columns = [_SummaryColumn("trainer", row_title), *_convergence_columns(summary, many=many)]
    if any(row.get("shows_mistakes") for row in summary):  # a reporter such as `online` asked for them
        columns.append(_count("mistakes", many=many))
    if any("held_out" in row for row in summary):
        columns += _held_out_columns(summary, many=many)
    else:
        for part in ("train", "test"):
            if any(f"{part}.accuracy" in row for row in summary):
                columns += [] if many else [_metric(f"{part}.errors", ",.0f")]
                columns.append(_metric(f"{part}.accuracy", ".4f", with_deviation=many))
    columns[1:1] = _added_columns(summary, many=many)
    heading = [column.heading for column in columns]
    return [heading] + [[column.cell_of(row) for column in columns] for row in summary]


def _added_columns(summary: list[_Row], *, many: bool) -> Iterable[_SummaryColumn]:
    """The metrics that plugins add."""
    part = judged_part(summary)
    titles = {name: title for row in summary for name, title in row.get("added_metrics", {}).items()}
    for at, (name, title) in enumerate(titles.items()):
        column = _metric(f"{part}.{name}", ".4f", with_deviation=many and at == 0)
        yield column._replace(heading=title if part == "test" else f"train {title}")


def _convergence_columns(summary: list[_Row], *, many: bool) -> list[_SummaryColumn]:
    if not (shown := set(map(id, showing_convergence(summary)))):
        return []

    def where_shown(column: _SummaryColumn) -> _SummaryColumn:
        return column._replace(cell_of=lambda row: column.cell_of(row) if id(row) in shown else "")

    counts = [_count("updates", many=many), _count("epochs", many=many)]
    return list(map(where_shown, [_SummaryColumn("converged", _converged_count if many else _converged), *counts]))


def _held_out_columns(summary: list[_Row], *, many: bool) -> list[_SummaryColumn]:
    """Give the columns for a user's own data. The measure that suits the classes comes first, except for rules."""
    train, test = (_metric(f"{part}.accuracy", ".4f", with_deviation=many) for part in ("train", "test"))
    interval = _interval(lambda row: row.get("held_out", {}).get("interval"))
    baseline = _held_out_mean("baseline", "test.baseline_accuracy")
    auc, f1 = _held_out_mean("AUC", "test.auc"), _held_out_mean("macro-F1", "test.f1")
    recalls = list(map(_recall, _uneven_classes(summary)))
    held_out = [row["held_out"] for row in summary if "held_out" in row]
    has_many_classes = any(part["positive"] is None for part in held_out)
    if all(map(aims_to_converge, summary)):
        return [train, test, interval, baseline, auc, *([f1] if has_many_classes and summary[1:] else []), *recalls]
    if has_many_classes:
        return [f1, test, interval, baseline, train]
    if not any(part["uneven"] for part in held_out) or not any(map(auc_interval, summary)):
        return [test, interval, baseline, auc, train]
    # For one model, a sentence gives the rows that it finds.
    return [auc, _interval(auc_interval), test, baseline, *(recalls if summary[1:] else [train])]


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


def _count(metric: str, *, many: bool) -> _SummaryColumn:
    return _metric(metric, ",.1f" if many else ",.0f", with_deviation=many)


def _interval(ends_of: Callable[[_Row], list[float] | None]) -> _SummaryColumn:
    return _SummaryColumn("95% interval", lambda row: " to ".join(f"{end:.3f}" for end in ends_of(row) or ()))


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
