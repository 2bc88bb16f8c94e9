"""The base of the fitted transforms that change only categories or text."""

from pla_flow import Curve, FittedTransform


class Recoding(FittedTransform):
    def curves(self, width: int) -> list[tuple[int, Curve]]:
        return [(at, Curve.line(1)) for at in range(width)]

    def as_scaling(self) -> tuple[float, float]:
        return 0.0, 1.0

    def keeps_units(self) -> bool:
        return True
