from pla_flow.toolkit import KernelName
from pla_flow_plugins.trainers.pla import Pla


class Dual(Pla, name="dual"):
    """The dual form: one coefficient for each row, reported as `details.alpha`, and a kernel that can bend the line.

    With no limit set, it stops at `max_epochs: 1000`.
    """

    kernel: KernelName = "linear"
