from typing import ClassVar

from pla_flow import Detail, Report, Reporter


class Html(Reporter, name="html"):
    """Write `report.html`: one page, under 3 MB, that works offline and on a phone.

    It opens with the answer and any advice. It has the results, a player of the updates, the figures, the data,
    the workflow and its provenance. It shows a sample of the rows as points, and names no host.
    """

    history: ClassVar[Detail] = "sample"
    collects: ClassVar[bool] = True

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.page.compose import page_of

        run.write("report.html", page_of(run))
