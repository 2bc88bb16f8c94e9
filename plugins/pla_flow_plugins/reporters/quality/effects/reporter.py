import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from pla_flow import DataError, KeptModel, Report
from pla_flow.toolkit import PairTerm, Term, counted, first_sentence
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter
from pla_flow_plugins.reporters.plotting.canvas import panels_across
from pla_flow_plugins.reporters.plotting.labels import paragraph, short, shown_name
from pla_flow_plugins.reporters.plotting.palette import NOTE_GREY
from pla_flow_plugins.reporters.plotting.shapes import Drawing, Text, paint
from pla_flow_plugins.reporters.quality.columns import ranked_columns
from pla_flow_plugins.reporters.quality.effects.charts import BarChart, Chart, CurveChart, HeatMap, chart_of, reach_of
from pla_flow_plugins.reporters.quality.effects.layout import drawing_of

_CHARTS_IN_A_FILE = 30
_CHART_WIDTH, _LEAST_WIDTH = 380, 760


class Charts(NamedTuple):
    shown: list[Chart]
    total: int


def charts_of(kept: KeptModel, most: int) -> Charts:
    """Give a chart for each column or pair and each class, the most important first. It may raise a DataError."""
    columns = ranked_columns(kept)
    classes = kept.train.class_names if len(columns[0].terms) > 1 else [""]
    terms = [(term, name) for column in columns for term, name in zip(column.terms, classes, strict=True)]
    chosen = sorted(sorted(range(len(terms)), key=lambda at: -terms[at][0].spread)[:most])
    return Charts([named_chart(kept, *terms[at]) for at in chosen], len(terms))


def named_chart(kept: KeptModel, term: Term, class_name: str) -> Chart:
    names = [axis.name for axis in term.axes] if isinstance(term, PairTerm) else [term.column]
    return chart_of(term, [shown_name(kept, name) for name in names], class_name and short(class_name, 22))


def how_to_read(charts: Sequence[Chart], class_names: Sequence[str]) -> str:
    curves = [chart for chart in charts if isinstance(chart, CurveChart)]
    bars = [chart.bars for chart in charts if isinstance(chart, BarChart)]
    has_bands = any(curve.margins is not None for curve in curves) or any(own.margins is not None for own in bars)
    has_pairs = any(isinstance(chart, HeatMap) for chart in charts)
    favoured = f"the class '{short(class_names[1], 24)}'" if len(class_names) == 2 else "the chart's class"
    return paragraph(
        [
            "What each column adds to the score, compared with its average. The most important come first.",
            f"An effect above 0 makes {favoured} more likely.",
            "Bands and thin lines are 95% intervals." if has_bands else "",
            "Grey ticks show where the rows lie." if any(len(curve.usual) for curve in curves) else "",
            "Squares are gaps and special values." if any(curve.marks.names for curve in curves) else "",
            "A heat map is what a pair adds beyond its two columns." if has_pairs else "",
        ]
    )


class Effects(DrawingReporter, name="effects"):
    """Draw what each of your own columns adds to the score: a curve for a number, and bars for categories or words.

    A pair is a heat map, and the effects of `additive` have 95% bands. A file holds up to 30 charts.
    """

    charts: int = Field(
        300,
        ge=1,
        description="The most charts to draw. With more than two classes, a column has one for each.",
    )

    def report(self, run: Report) -> None:
        for kept in run.kept():
            try:
                charts = charts_of(kept, self.charts)
            except DataError as error:
                run.say(f"effects: no figure for {kept.title}, because {first_sentence(error)}.")
            else:
                self._write(run, kept, charts)

    def _write(self, run: Report, kept: KeptModel, charts: Charts) -> None:
        shown, reach = charts.shown, reach_of(charts.shown)
        left_out = ""
        if len(shown) < charts.total:
            left_out = f"The least important {counted(charts.total - len(shown), 'chart')} of {charts.total:,} "
            left_out += f"{'is' if charts.total - len(shown) == 1 else 'are'} left out."
            run.say(f"effects: {kept.title}: {left_out} For all, use `{{use: effects, charts: {charts.total}}}`.")
        parts = [shown[start : start + _CHARTS_IN_A_FILE] for start in range(0, len(shown), _CHARTS_IN_A_FILE)]
        for number, part in enumerate(parts, 1):
            across = panels_across(len(part))
            width = max(_LEAST_WIDTH, across * _CHART_WIDTH)
            title = f"{short(kept.step, 40)}: effects" + (f", part {number} of {len(parts)}" if len(parts) > 1 else "")
            heading = _heading(title, paragraph([how_to_read(part, kept.train.class_names), left_out]), width)
            drawings = [drawing_of(chart, width // across, reach) for chart in part]
            rows = [drawings[start : start + across] for start in range(0, len(drawings), across)]
            ending = f"_part{number:02}" if number > 1 else ""
            paint([[heading], *rows], run.file(f"{self.name}-{kept.id}{ending}.{self.format}"), run.say)


def _heading(title: str, notes: str, width: int) -> Drawing:
    lines = textwrap.wrap(notes, int(width / 7.4))
    texts = [Text(width / 2, 48 + 19 * at, line, size=13, colour=NOTE_GREY) for at, line in enumerate(lines)]
    return Drawing(width, 52 + 19 * len(lines), texts=[Text(width / 2, 22, title, size=18), *texts])
