from typing import ClassVar

from pla_flow import Detail, Report, Reporter, Trainer


class Html(Reporter, name="html"):
    """Write `report.html`: one page, under 3 MB, that works offline and on a phone.

    For a model of your own data, it has a cut-off to drag, what matters, where the model fails and what was left out.
    It also holds the model, for a form that scores a typed row. With several results, their comparison comes first.
    Its player of the updates, if it has one, shows a sample of your rows as points. It does not name your computer.
    """

    history: ClassVar[Detail] = "sample"
    collects: ClassVar[bool] = True
    collected_in: ClassVar[str | None] = "report.html"

    def history_of(self, trainer: Trainer, *, tests_users_data: bool) -> Detail:
        """A page for a decision has a player only if the trainer aims to converge."""
        return "none" if tests_users_data and not trainer.aims_to_converge() else self.history

    def report(self, run: Report) -> None:
        from pla_flow_plugins.reporters.page.compose import page_of  # imports jinja2

        run.write("report.html", page_of(run))
