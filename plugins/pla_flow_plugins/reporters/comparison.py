from pla_flow import Report, title_of
from pla_flow_plugins.drawing.options import Illustrator


class Comparison(Illustrator, name="comparison"):
    """Draw trainers and sweep points side by side: accuracy with its spread, and a histogram of updates."""

    def report(self, run: Report) -> None:
        from pla_flow_plugins.drawing.comparison import comparison_figure

        titles = (title_of(row["trainer"], row["params"]) for row in run.summary)
        with self.drawing(run, [run.name, *titles], self.name) as save:
            save(comparison_figure(run.name, run.results))
