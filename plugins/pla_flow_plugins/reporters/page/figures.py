"""The other reporters' figures, embedded in the page."""

import base64
import io
from collections.abc import Iterator

from pla_flow import Report

_MOST_FIGURES = 100
_SHOWN_FIRST = ("online", "boundary", "comparison", "effects")


def figures_of(run: Report, *, with_effects: bool) -> Iterator[dict[str, str]]:
    files = {file.stem: file for ending in ("svg", "png") for file in sorted(run.folder.glob(f"*.{ending}"))}
    stems = [stem for stem in files if with_effects or not stem.startswith("effects-")]
    for stem in sorted(stems, key=lambda stem: not stem.startswith(_SHOWN_FIRST))[:_MOST_FIGURES]:
        yield _embedded(stem, files[stem].read_bytes())


def _embedded(name: str, content: bytes) -> dict[str, str]:
    kind = "png" if content.startswith(b"\x89PNG") else "svg+xml"
    if kind == "png":
        from PIL import Image

        smaller = io.BytesIO()  # with only 200 colours, the file is a third of the size
        Image.open(io.BytesIO(content)).convert("RGB").quantize(200, Image.Quantize.FASTOCTREE).save(smaller, "png")
        content = smaller.getvalue()
    return {"name": name, "source": f"data:image/{kind};base64,{base64.b64encode(content).decode()}"}
