from pla_flow import DistanceKernel, hookimpl


class Cauchy(DistanceKernel, name="cauchy"):
    width: float = 1.0

    def from_distance2(self, distance2):
        return 1 / (1 + distance2 / self.width)


@hookimpl
def plaflow_components():
    return [Cauchy]
