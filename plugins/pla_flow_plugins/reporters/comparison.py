from pla_flow import Report
from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.options import DrawingReporter


class Comparison(DrawingReporter, name="comparison"):
    """Draw trainers and sweep points side by side: accuracy with its spread, and a histogram of updates."""

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.comparison_figure import comparison_figure

        titles = (title_of(row["trainer"], row["params"]) for row in run.summary)
        with self.drawing(run, [run.name, *titles], self.name) as save:
            save(comparison_figure(run.name, run.results))
