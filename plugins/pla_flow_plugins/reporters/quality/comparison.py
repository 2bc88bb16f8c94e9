from pydantic import Field

from pla_flow import Report, StepError
from pla_flow.toolkit import title_of
from pla_flow_plugins.reporters.plotting.bases import DrawingReporter
from pla_flow_plugins.separability.verdict import decide_separability


class Comparison(DrawingReporter, name="comparison"):
    """Draw trainers and sweep points side by side: accuracy with its spread, and a histogram of updates.

    For each swept number, `comparison-PATH` plots metrics against it, and updates beside Novikoff's bound.
    """

    metrics: list[str] = Field([], max_length=3, description="What to plot against it. Default: accuracy and updates.")

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.quality.comparison_figure import comparison_figure
        from pla_flow_plugins.reporters.quality.sweep_figure import sweep_figure

        titles = (title_of(row["trainer"], row["params"]) for row in run.summary)
        with self.drawing(run, [run.name, *titles], self.name) as save:
            save(comparison_figure(run.name, run.results))
        metrics = self._metrics_for(run)
        for path in _swept_paths(run):
            rows = [row for row in run.summary if type(row["params"].get(path)) in (int, float)]
            if len({row["params"][path] for row in rows}) > 2:
                with self.drawing(run, [run.name, path], f"{self.name}-{path}") as save:
                    save(sweep_figure(run.name, path, rows, metrics, _bounds(run, path)))

    def _metrics_for(self, run: Report) -> list[str]:
        accuracy = "test.accuracy" if _is_measured(run, "test.accuracy") else "train.accuracy"
        for name in self.metrics:
            if not _is_measured(run, name):
                raise StepError(f"comparison: the results have no metric {name!r}. Name one such as {accuracy}.")
        return self.metrics or [accuracy, "updates"]


def _is_measured(run: Report, metric: str) -> bool:
    return all(isinstance(row.get(metric), dict) and "mean" in row[metric] for row in run.summary)


def _swept_paths(run: Report) -> list[str]:
    return list(dict.fromkeys(path for row in run.summary for path in row["params"]))


def _bounds(run: Report, path: str) -> dict[float, float]:
    """Give Novikoff's bound at each value, if the path changes the rows and is all that does."""
    if [swept for swept in _swept_paths(run) if not swept.startswith("train.")] != [path]:
        return {}
    bounds = {}
    for kept in run.kept():
        is_covered = kept.trainer.outside_theorem() is None and kept.trainer.has_bias() and kept.fit.converged
        is_quick = len(kept.train.class_names) == 2 and kept.train.width <= 200
        if is_covered and is_quick and (bound := decide_separability(kept.train.against_rest(1)).mistake_bound):
            bounds[kept.params[path]] = bound
    return bounds
