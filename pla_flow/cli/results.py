"""Prints a stored run."""

from collections.abc import Sequence

from pla_flow.cli.terminal import show, show_table, tell
from pla_flow.components.results import SummaryRow
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.names import listing
from pla_flow.text.summaries import summary_table

_MOST_ROWS = 60


def show_run(folder: RunFolder, notes: Sequence[str] = ()) -> None:
    if summary := folder.manifest.get("summary"):
        _show_results(summary, folder.manifest.get("weights", []))
    for note in notes:
        tell(note + "\n\n")
    show(f"{folder.path}/")
    show("  " + listing((file.relative_to(folder.path).as_posix() for file in folder.files()), 24))


def _show_results(summary: list[SummaryRow], weights: list[str]) -> None:
    show_table(summary_table(summary[:_MOST_ROWS]))
    if len(summary) > _MOST_ROWS:
        show(f"... and {len(summary) - _MOST_ROWS:,} more rows, in the run's files")
    lines = []
    positives = {row["held_out"]["positive"] for row in summary if "held_out" in row}
    if len(positives) == 1 and (positive := positives.pop()):
        lines.append(f"The positive class is {positive!r}.")
    lines += weights
    if lines:
        show("\n" + "\n".join(lines))
    show()
