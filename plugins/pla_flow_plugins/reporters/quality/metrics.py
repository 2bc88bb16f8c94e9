from pla_flow import Report, Reporter
from pla_flow.toolkit import json_text


class Metrics(Reporter, name="metrics"):
    """Write every result and their summary to `metrics.json`."""

    def report(self, run: Report) -> None:
        document = {"format": 1, "workflow": run.name, "results": run.results, "summary": run.summary}
        if selection := run.manifest.get("selection"):
            document |= {"selected": {key: selection[0][key] for key in ("trainer", "params")}, "selection": selection}
        run.write("metrics.json", json_text(document))
