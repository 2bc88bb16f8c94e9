from typing import ClassVar

from pla_flow.toolkit import Order, Returns
from pla_flow_plugins.trainers.pla import Pla


class Averaged(Pla, name="averaged"):
    """Update as `pla` does, and return the mean of the weights after every step. The best perceptron for new rows.

    It runs all its epochs: with no limit set, `max_epochs: 20`.
    """

    for_teaching = False
    default_limit: ClassVar[tuple[str, int]] = ("max_epochs", 20)

    order: Order = "shuffle"
    returns: Returns = "average"
