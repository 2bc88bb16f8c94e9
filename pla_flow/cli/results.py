"""Prints a stored run."""

from collections.abc import Sequence

from pla_flow.cli.terminal import show, show_table, tell
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.names import listing
from pla_flow.text.summaries import summary_table

_MOST_ROWS = 60
_MOST_WEIGHTS = 12


def show_run(folder: RunFolder, notes: Sequence[str] = ()) -> None:
    if summary := folder.manifest.get("summary"):
        show_table(summary_table(summary[:_MOST_ROWS]))
        if len(summary) > _MOST_ROWS:
            show(f"... and {len(summary) - _MOST_ROWS:,} more rows, in the run's files")
        if folder.manifest["trials"] == len(summary) <= 6 and not summary[0]["params"]:
            _show_weights(folder)
        show()
    for note in notes:
        tell(note + "\n\n")
    show(f"{folder.path}/")
    show("  " + listing((file.relative_to(folder.path).as_posix() for file in folder.files()), 24))


def _show_weights(folder: RunFolder) -> None:
    """A textbook's answer is the weights, so show them where they fit on a line."""
    results = {result["trainer"]: result for result in folder.results()}
    lines = [
        f"{id}: weights ({', '.join(f'{weight:.8g}' for weight in weights)}), bias {results[id]['bias']:.8g}"
        for id in folder.manifest["models"]
        if id in results and (weights := results[id]["weights"])
        if len(weights) <= _MOST_WEIGHTS and not isinstance(weights[0], list)
    ]
    if lines:
        show("\n" + "\n".join(lines))
