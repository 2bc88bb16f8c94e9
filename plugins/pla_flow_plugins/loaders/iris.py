from pathlib import Path
from typing import ClassVar

from pla_flow import Context, Dataset, Loader, Source


class Iris(Loader, name="iris"):
    """Fisher's 150 iris flowers: setosa, versicolor and virginica.

    The features are `sepal_length`, `sepal_width`, `petal_length` and `petal_width`, in cm. Measured by
    Edgar Anderson and published by R. A. Fisher in 1936; this is the corrected copy, as in R and scikit-learn.
    """

    for_teaching = True
    self_contained: ClassVar[bool] = True

    def load(self, context: Context) -> Dataset:
        lines = Path(__file__).with_suffix(".csv").read_text(encoding="ascii").splitlines()
        header, *rows = (line.split(",") for line in lines)
        source = Source("iris", label=header[-1], columns=tuple(header), named=True)
        return Dataset([row[:-1] for row in rows], [row[-1] for row in rows], feature_names=header[:-1], source=source)
