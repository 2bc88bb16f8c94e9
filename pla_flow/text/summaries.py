"""Results in words, for the terminal and for pages."""

from typing import Any

from pla_flow.text.formats import json_line


def title_of(step: str, params: dict[str, Any]) -> str:
    """Name a trainer and its sweep point: `pla (eta=0.1, load.positive=setosa)`."""
    own = f"train.{step}."
    settings = [
        f"{path.removeprefix(own)}={value if isinstance(value, str) else json_line(value)}"
        for path, value in params.items()
    ]
    return f"{step} ({', '.join(settings)})" if settings else step


def summary_table(summary: list[dict[str, Any]]) -> list[list[str]]:
    """Give a heading and one row of text for each summary row. Several trials show as mean ± deviation."""
    many = any(row["trials"] > 1 for row in summary)
    parts = [part for part in ("train", "test") if any(f"{part}.accuracy" in row for row in summary)]

    def number(row: dict[str, Any], metric: str, style: str) -> str:
        if metric not in row:
            return ""
        mean, deviation = row[metric]["mean"], row[metric]["std"]
        return f"{mean:{style}} ± {deviation:{style}}" if many else f"{mean:{style}}"

    def converged(row: dict[str, Any]) -> str:
        count = round(row["converged"]["mean"] * row["trials"])
        return f"{count:,} of {row['trials']:,}" if many else "yes" if count else "no"

    count = ",.1f" if many else ",.0f"
    columns = {"updates": count, "epochs": count}
    for part in parts:
        columns |= {f"{part}.accuracy": ".4f"} if many else {f"{part}.errors": count, f"{part}.accuracy": ".4f"}
    heading = ["trainer", "converged", *(metric.replace(".", " ") for metric in columns)]
    return [heading] + [
        [title_of(row["trainer"], row["params"]), converged(row), *(number(row, *c) for c in columns.items())]
        for row in summary
    ]
