"""One style for every figure, in colours that colour-blind readers can tell apart."""

import textwrap
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os.path import commonprefix
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pla_flow_plugins.reporters.plotting.fonts import families_for
from pla_flow_plugins.reporters.plotting.palette import GREY, INK

_STYLE: Any = {
    "text.parse_math": False,  # a label such as $5-$10 is text
    "text.usetex": False,
    "text.color": INK,
    "font.size": 11,
    "figure.dpi": 110,
    "savefig.dpi": "figure",
    "savefig.bbox": "standard",
    "axes.titlesize": 11,
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
    "legend.frameon": False,
    "legend.fontsize": 10,
    "svg.hashsalt": "plaflow",
}
_one_at_a_time = threading.RLock()  # the style is global, so two threads would restore each other's
_UNDATED: dict[str, Any] = {"svg": {"metadata": {"Date": None}}, "pdf": {"metadata": {"CreationDate": None}}}


@contextmanager
def styled(words: Iterable[str], say: Callable[[str], None]) -> Iterator[None]:
    """Draw and save inside this, with fonts that can show the user's words."""
    families, lacking = families_for("".join(words))
    if lacking:
        say(
            f"No installed font has the characters {lacking[:8]}, so figures show boxes for them. "
            "Install one that does, such as Noto (on Debian, fonts-noto-cjk or fonts-noto-core), and run again."
        )
    with _one_at_a_time, matplotlib.rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def save(figure: Figure, target: Path | IO[bytes], format: str) -> None:
    figure.savefig(target, format=format, **_UNDATED.get(format, {"pil_kwargs": {"compress_level": 2}}))


def short(text: str, most: int = 32) -> str:
    text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    # Long names that differ usually do so at the end.
    return text if len(text) <= most else text[: (most - 1) // 2] + "…" + text[-(most // 2) :]


def told_apart(texts: Sequence[str], most: int = 32) -> list[str]:
    """Shorten texts so that different ones stay different: around where they differ or, failing that, by a number."""
    shortened = [short(text, most) for text in texts]
    for same in {text for text, count in Counter(shortened).items() if count > 1}:
        places = [at for at, text in enumerate(shortened) if text == same]
        start = max(0, len(commonprefix([texts[at] for at in places])) - most // 3)  # noqa: RUF071
        parts = ["…" * bool(start) + short(texts[at][start : start + most - 2], most) + "…" for at in places]
        for number, (at, part) in enumerate(zip(places, parts, strict=True), 1):
            shortened[at] = part if parts.count(part) == 1 else f"{same} ({number})"
    return shortened


def sheet(
    title: str, size: tuple[float, float], *, note: str = "", key: Sequence[tuple[Artist, str]] = ()
) -> tuple[Figure, float, float]:
    """Start a figure with a title and note above and a key below. Give where the room between starts and ends."""
    width, height = size
    lines = textwrap.wrap(note, int(width * 13.5))
    labels = told_apart([label for _, label in key])
    across = max(1, min(len(key), int(width * 12 / (max(map(len, labels), default=0) + 8))))
    if sum(len(label) + 8 for label in labels) < width * 12:
        across = max(1, len(key))
    above, below = 0.5 + 0.19 * len(lines), 0.1 + 0.25 * -(-len(key) // across)
    total = height + above + below
    figure = Figure((width, total))
    figure.text(0.5, 1 - 0.12 / total, short(title, int(width * 9.5)), ha="center", va="top", size=13)
    figure.text(0.5, 1 - 0.42 / total, "\n".join(lines), ha="center", va="top", size=9.5, color="#555555")
    if key:
        figure.legend([handle for handle, _ in key], labels, loc="lower center", ncols=across, columnspacing=1.4)
    return figure, below / total, 1 - above / total


def chart(title: str, size: tuple[float, float], **extras: Any) -> Figure:
    """Start a figure whose axes are laid out to fit their labels."""
    figure, bottom, top = sheet(title, size, **extras)
    figure.set_layout_engine("constrained", rect=(0.01, bottom, 0.97, top - bottom))
    return figure


def small_multiples(title: str, count: int, height: float = 4.6, **extras: Any) -> tuple[Figure, list[Axes]]:
    """Start a chart of one large panel, or of several smaller ones."""
    across = min(count, 3 if count != 4 else 2)
    down = -(-count // across)
    figure = chart(title, (8.4 if count == 1 else 10.5, height * (1 if count == 1 else 0.75 * down)), **extras)
    panels = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def line_key(label: str, **look: Any) -> tuple[Artist, str]:
    return Line2D([], [], **look), label


def count_axis(axis: Axis) -> None:
    """Put a few ticks at whole numbers."""
    axis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")
