"""The figures that the page carries inside itself."""

import base64
import io
from collections.abc import Iterator

from PIL import Image

from pla_flow import KeptModel, Report
from pla_flow_plugins.reporters.plotting.bases import words_of
from pla_flow_plugins.reporters.plotting.canvas import save, styled
from pla_flow_plugins.reporters.training.boundary_figure import boundary_figure

_MOST_FIGURES = 100
_SHOWN_FIRST = ("comparison", "effects")


def figures_of(run: Report, models: list[KeptModel]) -> Iterator[dict[str, str]]:
    """Give a boundary for each model, drawn now if the run has none, and then the run's other figures."""
    files = {file.stem: file for ending in ("svg", "png") for file in sorted(run.folder.glob(f"*.{ending}"))}
    for kept in models:
        stem = f"boundary-{kept.id}"
        yield _embedded(stem, files.pop(stem).read_bytes() if stem in files else _boundary(run, kept))
    for stem in sorted(files, key=lambda stem: not stem.startswith(_SHOWN_FIRST))[:_MOST_FIGURES]:
        yield _embedded(stem, files[stem].read_bytes())


def _boundary(run: Report, kept: KeptModel) -> bytes:
    drawn = io.BytesIO()
    with styled(words_of(kept), run.say):
        save(boundary_figure(kept), drawn, "png")
    return drawn.getvalue()


def _embedded(name: str, content: bytes) -> dict[str, str]:
    kind = "png" if content.startswith(b"\x89PNG") else "svg+xml"
    if kind == "png":
        content = _with_palette(content)
    return {"name": name, "source": f"data:image/{kind};base64,{base64.b64encode(content).decode()}"}


def _with_palette(png: bytes) -> bytes:
    """A palette makes it a third of the size."""
    smaller = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("RGB").quantize(200, Image.Quantize.FASTOCTREE).save(smaller, "png")
    return smaller.getvalue()
