"""Any registered trainer as a scikit-learn classifier. Needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("pla_flow.sklearn needs scikit-learn: install plaflow with its `sklearn` extra") from error

from pla_flow.core.arrays import Array
from pla_flow.core.components import Trainer
from pla_flow.core.context import Context
from pla_flow.core.predictor import Predictor
from pla_flow.runner.arrays import fit_arrays, trainer_from

_CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`options` are the trainer's, as in a workflow. A search can set one of them as `options__eta`.

    After fitting, `fit_` is the Fit. `coef_` and `intercept_` are there if the model is a hyperplane.
    """

    def __init__(
        self,
        trainer: str = "pla",
        options: dict[str, Any] | None = None,
        *,
        random_state: int | None = 0,
        plugins: tuple[str, ...] = (),
    ) -> None:
        self.trainer = trainer
        self.options = options
        self.random_state = random_state
        self.plugins = plugins

    def set_params(self, **params: Any) -> Self:
        single = {key: params.pop(key) for key in list(params) if key.startswith("options__")}
        super().set_params(**params)
        if single:
            self.options = (self.options or {}) | {key.removeprefix("options__"): v for key, v in single.items()}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_CHECKS)
        check_classification_targets(y)
        return self._train(self._trainer({}), X, y, unique_labels(y), None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on from the current weights, for one epoch unless `options` sets a limit."""
        start = self.fit_.model if hasattr(self, "fit_") else None
        if start is None and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if start is not None and classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as on the first call: {self.classes_!r}")
        X, y = validate_data(self, X, y, reset=start is None, **_CHECKS)
        check_classification_targets(y)
        trainer = self._trainer({})
        if not trainer.can_continue:
            raise ValueError(f"{trainer} cannot continue from a model, so it has no partial_fit")
        if not any(key.startswith("max_") for key in self.options or {}) and hasattr(trainer, "max_epochs"):
            trainer = self._trainer({"max_epochs": 1})
        return self._train(trainer, X, y, self.classes_ if start else unique_labels(classes), start)

    def _trainer(self, more: dict[str, Any]) -> Trainer:
        return trainer_from(self.trainer, (self.options or {}) | more, self.plugins)

    def _train(self, trainer: Trainer, X: Any, y: Array, classes: Array, start: Predictor | None) -> Self:
        if len(classes) < 2:
            raise ValueError("y has one class, and training needs two")
        if not (known := np.isin(y, classes)).all():
            raise ValueError(f"y has the label {y[known.argmin()]!r}, which is not in classes")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        self.calls_: int = self.calls_ + 1 if start else 0
        indices = np.searchsorted(classes, y)
        self.fit_ = fit_arrays(
            trainer, X, indices, Context(seed, self.calls_), classes=list(range(len(classes))), start=start
        )
        self.classes_, self.n_iter_ = classes, self.fit_.epochs
        return self

    @property
    def coef_(self) -> Array:
        return np.atleast_2d(self.fit_.model.weights)

    @property
    def intercept_(self) -> Array:
        return np.atleast_1d(self.fit_.model.bias)

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.fit_.model.decision_function(validate_data(self, X, reset=False, **_CHECKS))

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(self.classes_[self.fit_.model.predict(validate_data(self, X, reset=False, **_CHECKS))])
