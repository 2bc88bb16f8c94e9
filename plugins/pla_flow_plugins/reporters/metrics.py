from pla_flow import Report, Reporter
from pla_flow.toolkit import json_text


class Metrics(Reporter, name="metrics"):
    """Write every result and their summary to `metrics.json`."""

    def report(self, run: Report) -> None:
        document = {"format": 1, "workflow": run.name, "results": run.results, "summary": run.summary}
        run.write("metrics.json", json_text(document))
