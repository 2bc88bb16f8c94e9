from functools import partial
from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Context, Dataset, Fit, Model
from pla_flow_plugins.walking.driver import fit_by_walking
from pla_flow_plugins.walking.options import Order, Walker, order_option
from pla_flow_plugins.walking.pocket import PocketCourse


class Pocket(Walker, name="pocket"):
    """Walk as `pla` does, and return the weights that made the fewest training errors.

    With no limit set, it stops at `max_updates: 10000`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_updates", 10_000)
    keeps: ClassVar[str] = "pocket"

    keep: Literal["first", "last"] = Field("first", description="Which to keep among equally good weights.")
    ratchet: bool = Field(
        False,
        description="Gallant's rule: consider only weights with a longer run of correct visits than the pocket's.",
    )
    order: Order = order_option("random")

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        course = partial(PocketCourse, keep_last=self.keep == "last", ratchet=self.ratchet)
        return fit_by_walking(self, data, context, course)

    def way_forward(self, go_on: str) -> str:
        return f"That is usual when no line separates the rows: it kept its best. To improve it, {go_on}."
