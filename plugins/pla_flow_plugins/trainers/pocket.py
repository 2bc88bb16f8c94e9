from typing import ClassVar, Literal

from pydantic import Field

from pla_flow.toolkit import Order, Returns
from pla_flow_plugins.trainers.pla import Pla


class Pocket(Pla, name="pocket"):
    """Update as `pla` does, and return the weights that made the fewest training errors.

    With no limit set, it stops at `max_updates: 10000`.
    """

    default_limit: ClassVar[tuple[str, int]] = ("max_updates", 10_000)

    keep: Literal["first", "last"] = Field("first", description="Which to keep among equally good weights.")
    ratchet: bool = Field(
        False,
        description="Gallant's rule: consider only weights with a longer run of correct visits than the pocket's.",
    )
    order: Order = "random"
    returns: Returns = "pocket"

    def pocket_rules(self) -> tuple[bool, bool]:
        return self.keep == "last", self.ratchet
