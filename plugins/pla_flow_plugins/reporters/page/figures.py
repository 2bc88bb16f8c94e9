"""The figures that are embedded in the page."""

import base64
import io
from collections.abc import Iterator

from pla_flow import KeptModel, Report
from pla_flow_plugins.reporters.plotting.bases import user_words
from pla_flow_plugins.reporters.plotting.canvas import save, styled
from pla_flow_plugins.reporters.training.boundary import Boundary

_MOST_FIGURES = 100
_SHOWN_FIRST = ("boundary", "comparison", "effects")


def figures_of(run: Report, models: list[KeptModel], *, with_effects: bool) -> Iterator[dict[str, str]]:
    """Yield these models' boundaries, and then the run's other figures. A missing boundary is drawn now."""
    files = {file.stem: file for ending in ("svg", "png") for file in sorted(run.folder.glob(f"*.{ending}"))}
    files = {stem: file for stem, file in files.items() if with_effects or not stem.startswith("effects-")}
    for kept in models:
        stem = f"boundary-{kept.id}"
        yield _embedded(stem, files.pop(stem).read_bytes() if stem in files else _boundary(run, kept))
    for stem in sorted(files, key=lambda stem: not stem.startswith(_SHOWN_FIRST))[:_MOST_FIGURES]:
        yield _embedded(stem, files[stem].read_bytes())


def _boundary(run: Report, kept: KeptModel) -> bytes:
    drawn = io.BytesIO()
    with styled(user_words(kept), run.say):
        save(Boundary().draw(kept), drawn, "png")
    return drawn.getvalue()


def _embedded(name: str, content: bytes) -> dict[str, str]:
    kind = "png" if content.startswith(b"\x89PNG") else "svg+xml"
    if kind == "png":
        from PIL import Image

        smaller = io.BytesIO()  # with only 200 colours, the file is a third of the size
        Image.open(io.BytesIO(content)).convert("RGB").quantize(200, Image.Quantize.FASTOCTREE).save(smaller, "png")
        content = smaller.getvalue()
    return {"name": name, "source": f"data:image/{kind};base64,{base64.b64encode(content).decode()}"}
