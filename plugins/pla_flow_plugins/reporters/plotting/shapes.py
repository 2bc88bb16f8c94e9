"""Pictures as plain shapes, for figures that must be quick. Sizes are in pixels, and y grows downwards."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pla_flow_plugins.reporters.plotting.canvas import ROUND_STEPS, save, styled
from pla_flow_plugins.reporters.plotting.palette import INK

Point = tuple[float, float]
Align = Literal["left", "center", "right"]

_LAST_CYRILLIC = "\u045f"  # matplotlib's own font has the characters up to here
_OVERSAMPLING = 2  # Pillow draws rough edges, so shapes are drawn this much larger and then scaled down
_DOTS_PER_INCH = 72  # so that a pixel is one of matplotlib's points


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str
    width: float = 1


class FilledArea(NamedTuple):
    points: Sequence[Point]
    colour: str


class Text(NamedTuple):
    x: float
    y: float  # of its middle
    text: str
    align: Align = "center"
    size: int = 12
    colour: str = INK


@dataclass
class Drawing:
    """The areas are painted first, then the lines, and then the texts."""

    width: int
    height: int
    areas: list[FilledArea] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def add_box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.areas.append(FilledArea([(left, top), (right, top), (right, bottom), (left, bottom)], colour))


@dataclass(frozen=True)
class PixelScale:
    """Puts the values from `low` to `high` at the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return float(self.start + min(max(share, 0), 1) * (self.end - self.start))

    def ticks(self, room: float, *, whole: bool = False) -> list[tuple[float, str]]:
        """Give the pixels and labels of round values that are at least `room` pixels apart."""
        least = max((self.high - self.low) * room / abs(self.end - self.start), int(whole))
        power = math.floor(math.log10(least))
        step = next(step * 10.0**power for step in ROUND_STEPS if step * 10.0**power >= least)
        values = [at * step for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return [(self(value), f"{value:,.12g}") for value in values]


Rows = Sequence[Sequence[Drawing]]


def paint(rows: Rows, path: Path, say: Callable[[str], None]) -> None:
    """Write rows of drawings as one picture. Pillow is used if it can be, since matplotlib is slow to import."""
    size = max(sum(one.width for one in row) for row in rows), sum(map(_height, rows))
    words = "".join(text.text for row in rows for drawing in row for text in drawing.texts)
    if path.suffix == ".png" and max(words.replace("…", "")) <= _LAST_CYRILLIC and _font_file().is_file():
        _paint_with_pillow(rows, size, path)
    else:
        with styled([words], say):
            _paint_with_matplotlib(rows, size, path)


def _height(row: Sequence[Drawing]) -> int:
    return max(drawing.height for drawing in row)


def _placed(rows: Rows) -> Iterator[tuple[int, int, Drawing]]:
    top = 0
    for row in rows:
        left = 0
        for drawing in row:
            yield left, top, drawing
            left += drawing.width
        top += _height(row)


@cache
def _font_file() -> Path:
    spec = find_spec("matplotlib")
    return Path((spec and spec.origin) or "").parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"


@cache
def _text_mask(text: str, size: int, align: Align) -> tuple[Any, int, int]:
    """Give a text's pixels, and the offset of their corner. It is cached, since most labels occur many times."""
    from PIL import Image, ImageDraw

    font, anchor = _font(size), {"left": "lm", "center": "mm", "right": "rm"}[align]
    left, top, right, bottom = font.getbbox(text, anchor=anchor)
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, font, anchor)
    return mask, left, top


@cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.truetype(str(_font_file()), size, layout_engine=ImageFont.Layout.BASIC)


def _paint_with_pillow(rows: Rows, size: tuple[int, int], path: Path) -> None:
    from PIL import Image, ImageDraw

    def enlarged(points: Sequence[Point]) -> list[Point]:
        return [(_OVERSAMPLING * x, _OVERSAMPLING * y) for x, y in points]

    picture = Image.new("RGB", size, "white")
    for left, top, drawing in _placed(rows):
        if drawing.areas or drawing.lines:
            tile = Image.new("RGB", (_OVERSAMPLING * drawing.width, _OVERSAMPLING * drawing.height), "white")
            pen = ImageDraw.Draw(tile)
            for area in drawing.areas:
                pen.polygon(enlarged(area.points), area.colour)
            for line in drawing.lines:
                pen.line(enlarged(line.points), line.colour, round(_OVERSAMPLING * line.width))
            picture.paste(tile.reduce(_OVERSAMPLING), (left, top))
    for left, top, drawing in _placed(rows):
        for text in drawing.texts:
            mask, across, down = _text_mask(text.text, text.size, text.align)
            picture.paste(text.colour, (left + round(text.x) + across, top + round(text.y) + down), mask)
    picture.save(path, compress_level=1)


def _paint_with_matplotlib(rows: Rows, size: tuple[int, int], path: Path) -> None:
    """Unlike Pillow, matplotlib writes SVG and PDF, and finds fonts for any alphabet."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Polygon
    from matplotlib.transforms import Affine2D

    width, height = size
    figure = Figure((width / _DOTS_PER_INCH, height / _DOTS_PER_INCH), _DOTS_PER_INCH)
    for left, top, drawing in _placed(rows):
        place = Affine2D().translate(left, top - height).scale(1 / width, -1 / height) + figure.transFigure
        for area in drawing.areas:
            figure.add_artist(Polygon(area.points, color=area.colour, linewidth=0.3, transform=place))
        for line in drawing.lines:
            xs, ys = zip(*line.points, strict=True)
            figure.add_artist(Line2D(xs, ys, linewidth=line.width, color=line.colour, transform=place))
        for x, y, text, align, points, colour in drawing.texts:
            figure.text(x, y, text, ha=align, va="center_baseline", size=points, color=colour, transform=place)
    save(figure, path, path.suffix[1:])
