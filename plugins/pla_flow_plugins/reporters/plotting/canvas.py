"""The style and the layout that every figure shares: a title and notes above the axes, and a key below."""

import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple

from pla_flow_plugins.reporters.plotting.labels import paragraph, short, told_apart
from pla_flow_plugins.reporters.plotting.palette import GREY, INK, NOTE_GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.axis import Axis as Axis
    from matplotlib.figure import Figure as Figure
    from matplotlib.gridspec import GridSpec as GridSpec
else:  # Reporters use these names in annotations only, so listing the reporters need not import matplotlib.
    Axes = Axis = Figure = GridSpec = Any

_STYLE: Any = {
    "text.parse_math": False,  # a label such as $5-$10 is not a formula
    "text.usetex": False,
    "text.color": INK,
    "font.size": 11,
    "figure.dpi": 110,
    "savefig.dpi": "figure",
    "savefig.bbox": "standard",
    "axes.titlesize": 11,
    "axes.titley": 1.0,  # with a fixed place, matplotlib need not measure every tick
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
ROUND_STEPS = [1, 2, 5, 10]  # the distances between ticks, times a power of ten
_one_at_a_time = threading.RLock()  # matplotlib's style is global, so only one thread may draw
_UNDATED: dict[str, Any] = {"svg": {"metadata": {"Date": None}}, "pdf": {"metadata": {"CreationDate": None}}}


@contextmanager
def styled(words: Iterable[str], say: Callable[[str], None]) -> Iterator[None]:
    """Set the style, with fonts that can show the user's words. Draw and save the figure inside this block."""
    import matplotlib

    from pla_flow_plugins.reporters.plotting.fonts import families_for

    families, lacking = families_for("".join(words))
    if lacking:
        say(
            f"No installed font has the characters {lacking[:8]}, so figures show boxes for them. "
            "Install one that does, such as Noto (on Debian, fonts-noto-cjk or fonts-noto-core), and run again."
        )
    with _one_at_a_time, matplotlib.rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class KeyEntry(NamedTuple):
    label: str
    look: dict[str, Any]  # the properties of a matplotlib line


def save(figure: Figure, target: Path | IO[bytes], format: str) -> None:
    figure.savefig(target, format=format, **_UNDATED.get(format, {"pil_kwargs": {"compress_level": 2}}))


def blank_figure(
    title: str, size: tuple[float, float], *, notes: Sequence[str] = (), key: Sequence[KeyEntry] = ()
) -> tuple[Figure, float, float]:
    """Start a figure without axes. Also return the bottom and top of the free space, as fractions of the height."""
    from matplotlib.figure import Figure

    width, height = size
    lines = textwrap.wrap(paragraph(notes), int(width * 13.5))
    labels = told_apart([entry.label for entry in key])
    key_columns = _key_columns(labels, width)
    above = 0.5 + 0.19 * len(lines)
    below = 0.1 + 0.25 * math.ceil(len(key) / key_columns)
    total = height + above + below
    figure = Figure((width, total))
    figure.text(0.5, 1 - 0.12 / total, short(title, int(width * 9.5)), ha="center", va="top", size=13)
    figure.text(0.5, 1 - 0.42 / total, "\n".join(lines), ha="center", va="top", size=9.5, color=NOTE_GREY)
    if key:
        add_key(figure, key, labels, loc="lower center", ncols=key_columns, columnspacing=1.4)
    return figure, below / total, 1 - above / total


def add_key(figure: Figure, key: Sequence[KeyEntry], labels: Sequence[str], **layout: Any) -> None:
    from matplotlib.lines import Line2D

    figure.legend([Line2D([], [], **entry.look) for entry in key], labels, **layout)


def _key_columns(labels: list[str], width: float) -> int:
    room = width * 12  # characters
    lengths = [len(label) + 8 for label in labels]  # 8 for the line or marker before the label
    if sum(lengths) < room:
        return max(1, len(labels))
    return max(1, min(len(labels), int(room / max(lengths))))


def chart(title: str, size: tuple[float, float], *, notes: Sequence[str] = (), key: Sequence[KeyEntry] = ()) -> Figure:
    """Start a figure whose axes are laid out to fit their labels."""
    figure, bottom, top = blank_figure(title, size, notes=notes, key=key)
    figure.set_layout_engine("constrained", rect=(0.01, bottom, 0.97, top - bottom), hspace=0.08)
    return figure


def small_multiples(
    title: str, count: int, height: float = 4.6, *, notes: Sequence[str] = (), key: Sequence[KeyEntry] = ()
) -> tuple[Figure, list[Axes]]:
    """Start a chart of one large panel, or of several smaller ones."""
    across = panels_across(count)
    down = math.ceil(count / across)
    size = (8.4, height) if count == 1 else (10.5, height * (0.75 * down))
    figure = chart(title, size, notes=notes, key=key)
    panels = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def panels_across(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def line_key(label: str, **look: Any) -> KeyEntry:
    return KeyEntry(label, look)


def log_scale(axes: Axes, which: Literal["x", "y"], tick_format: str) -> None:
    """Make an axis logarithmic. Only the main ticks get labels, and these are plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(tick_format)
    axis.set_minor_formatter("")


def limit_ticks(axis: Axis, most: int, **options: Any) -> None:
    """Divide the axis into at most this many intervals. The options are those of matplotlib's MaxNLocator."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(most, **options))


def percent_axis(axis: Axis) -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1))


def count_axis(axis: Axis) -> None:
    """Put a few ticks at whole numbers."""
    limit_ticks(axis, 4, integer=True, steps=ROUND_STEPS, min_n_ticks=1)
    axis.set_major_formatter("{x:,.0f}")
