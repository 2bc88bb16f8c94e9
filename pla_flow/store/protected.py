"""The files of a run, and the files that it was made from. No other output may replace them."""

from contextlib import suppress
from pathlib import Path

from pla_flow.errors import PlaflowError
from pla_flow.store.run_folder import OWN_FILES, RunFolder, run_of
from pla_flow.system.paths import files_of


def belongs_to_a_run(file: Path) -> bool:
    """Whether plaflow wrote this file for a run. Letter case is ignored, as it is on Windows and macOS."""
    if file.name.lower() in ("latest", ".owner.json", ".promoted.json") and file.with_name(".owner.json").exists():
        return True
    file = file.resolve()
    for folder in file.parents[:2]:
        with suppress(PlaflowError):
            written = [name.lower() for name in RunFolder(folder).manifest.get("files", [])]
            inside = file.relative_to(folder)
            return inside.parts[0].lower() in OWN_FILES or inside.as_posix().lower() in written
    return False


def sources_of(model: Path) -> list[Path]:
    """If a model file is inside a run, give that run's data, workflow and plugin files."""
    if (run := run_of(model)) is None:
        return []
    try:
        manifest = run.manifest
    except PlaflowError:
        return []
    names = [*manifest["fingerprint"]["inputs"], *manifest["fingerprint"]["plugins"]]
    if manifest["file"]:
        names += [Path(manifest["file"]).name, manifest["file"]]
    # The project may have moved together with its runs, or the runs may have moved alone.
    bases = {Path(manifest["base"]["absolute"]), (run.path.parent / manifest["base"]["relative"]).resolve()}
    return [file for base in bases for name in names for file in files_of(base / name)]
