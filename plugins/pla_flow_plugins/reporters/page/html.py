from typing import ClassVar

from pla_flow import Detail, Report, Reporter


class Html(Reporter, name="html"):
    """Write `report.html`: one page, under 3 MB, that works offline and on a phone.

    It starts with how good the model is, and any advice. Then come the results, a player of the updates, the figures,
    the data, the workflow and the versions. It shows a sample of your rows as points. It does not name your computer.
    """

    history: ClassVar[Detail] = "sample"
    collects: ClassVar[bool] = True

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.page.compose import page_of  # imports jinja2 and matplotlib

        run.write("report.html", page_of(run))
