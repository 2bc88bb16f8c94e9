"""Prints a stored run."""

from collections.abc import Sequence

from pla_flow.cli.terminal import show, show_table, tell
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.names import listing
from pla_flow.text.summaries import summary_table

_MOST_ROWS = 60


def show_run(folder: RunFolder, notes: Sequence[str] = ()) -> None:
    if summary := folder.manifest.get("summary"):
        show_table(summary_table(summary[:_MOST_ROWS]))
        if len(summary) > _MOST_ROWS:
            show(f"... and {len(summary) - _MOST_ROWS:,} more rows, in the run's files")
        positives = {row["held_out"]["positive"] for row in summary if "held_out" in row}
        lines = [f"The positive class is {name!r}." for name in positives if name and len(positives) == 1]
        if lines := lines + folder.manifest.get("weights", []):
            show("\n" + "\n".join(lines))
        show()
    for note in notes:
        tell(note + "\n\n")
    show(f"{folder.path}/")
    show("  " + listing((file.relative_to(folder.path).as_posix() for file in folder.files()), 24))
