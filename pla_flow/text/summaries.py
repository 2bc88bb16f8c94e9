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
    held_out = [row["held_out"] for row in summary if "held_out" in row]
    if held_out:  # the errors make room for what puts the accuracy in perspective
        columns = {metric: style for metric, style in columns.items() if not metric.endswith(".errors")}
    shown = [name for held in held_out if held["uneven"] and len(held["recall"]) <= 6 for name in held["recall"]]
    classes = list(dict.fromkeys(shown))[:6]

    def perspective(row: dict[str, Any]) -> list[str]:
        if not (held := row.get("held_out")):
            return [""] * (3 + len(classes)) if held_out else []
        baseline, auc = (f"{row[m]['mean']:.4f}" if m in row else "" for m in ("test.baseline_accuracy", "test.auc"))
        recalls = [f"{held['recall'][name]:.3f}" if name in held["recall"] else "" for name in classes]
        return ["{:.3f} to {:.3f}".format(*held["interval"]), baseline, auc, *recalls]

    heading = ["trainer", "converged", *(metric.replace(".", " ") for metric in columns)]
    heading += ["95% interval", "baseline", "AUC", *(f"recall {name[:20]}" for name in classes)] if held_out else []
    return [heading] + [
        [
            title_of(row["trainer"], row["params"]),
            converged(row),
            *(number(row, *c) for c in columns.items()),
            *perspective(row),
        ]
        for row in summary
    ]
