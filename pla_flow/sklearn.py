"""Any registered trainer as a scikit-learn classifier. Needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np

from pla_flow.components.fit import Fit
from pla_flow.experiment.in_memory import fit_in_memory, registry_with, steps_from
from pla_flow.model.loading import loader_for_rows

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError("pla_flow.sklearn needs scikit-learn: install plaflow with its `sklearn` extra") from error

from pla_flow.components.bases import Trainer, Transform
from pla_flow.components.context import Context
from pla_flow.data.arrays import Array, is_frame
from pla_flow.model.predictor import Predictor


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`options` are the trainer's, as in a workflow. A search can set one of them as `options__eta`.

    `transform_steps` and `load` are a workflow's `transform` and `load`. A DataFrame is read as a file would be.

    After fitting, `fit_` is the Fit. `coef_` and `intercept_` are there if the model is a hyperplane.
    """

    fit_: Fit[Predictor]

    def __init__(
        self,
        trainer: Any = "pla",
        options: dict[str, Any] | None = None,
        *,
        transform_steps: Any = (),
        load: dict[str, Any] | None = None,
        random_state: int | None = 0,
        plugins: tuple[str, ...] = (),
    ) -> None:
        self.trainer = trainer
        self.options = options
        self.transform_steps = transform_steps
        self.load = load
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._checked(X, y, reset=True)
        return self._train(*self._steps(), X, y, sample_weight, None, None)

    @available_if(lambda self: self._steps()[0].can_continue())  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on exactly where the last call ended, for one epoch unless `options` sets a limit."""
        start = self.fit_.model if self.__sklearn_is_fitted__() else None
        if start is None and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if start is not None and classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as on the first call: {self.classes_!r}")
        X, y = self._checked(X, y, reset=start is None)
        trainer, transforms = self._steps()
        if not any(key.startswith("max_") for key in self.options or {}) and "max_epochs" in type(trainer).model_fields:
            trainer = trainer.model_copy(update={"max_epochs": 1})
        classes = self.classes_ if start else unique_labels(classes)
        return self._train(trainer, transforms, X, y, sample_weight, classes, start)

    def __sklearn_is_fitted__(self) -> bool:
        return "fit_" in vars(self)

    def _checked(self, X: Any, y: Any, *, reset: bool) -> tuple[Any, Array]:
        if is_frame(X):
            validate_data(self, X, y, reset=reset, skip_check_array=True)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(self, X, y, reset=reset, **self._array_checks())
        check_classification_targets(y)
        return X, y

    def _array_checks(self) -> dict[str, Any]:
        finite = "allow-nan" if self.transform_steps else True
        return {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": finite}

    def _steps(self) -> tuple[Trainer, list[Transform]]:
        return steps_from(self.trainer, self.options or {}, self.transform_steps, registry_with(self.plugins))

    def _train(
        self,
        trainer: Trainer,
        transforms: list[Transform],
        X: Any,
        y: Array,
        weights: Any,
        classes: Any,
        start: Predictor | None,
    ) -> Self:
        classes = unique_labels(y) if classes is None else classes
        if len(classes) < 2:
            raise ValueError("y has one class, and training needs two")
        if not (known := np.isin(y, classes)).all():
            raise ValueError(f"y has the label {y[known.argmin()]!r}, which is not in classes")
        if weights is not None:
            weights = np.full(len(y), weights) if np.isscalar(weights) else np.array(weights, dtype=float)
            if not weights.any():
                raise ValueError("sample_weight is zero for every row. Give some a weight.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        self.calls_: int = self.calls_ + 1 if start else 0
        indices = np.searchsorted(classes, y)
        loader = loader_for_rows(X, indices, weights, self.load or {})
        context = Context(seed, self.calls_)
        context.resume = self.fit_.checkpoint if start else None
        self.fit_ = fit_in_memory(trainer, transforms, loader, indices, context, list(range(len(classes))), start)
        self.classes_, self.n_iter_ = classes, self.fit_.epochs
        return self

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(
            self, X, reset=False, **({"skip_check_array": True} if is_frame(X) else self._array_checks())
        )

    @property
    def coef_(self) -> Array:
        return np.atleast_2d(self.fit_.model.weights)

    @property
    def intercept_(self) -> Array:
        return np.atleast_1d(self.fit_.model.bias)

    def decision_function(self, X: Any) -> Array:
        X = self._new_rows(X)
        return self.fit_.model.decision_function(X)

    @available_if(lambda self: self._steps()[0].scores_are_log_odds())  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        X = self._new_rows(X)
        return self.fit_.model.predict_proba(X)

    def predict(self, X: Any) -> Array:
        X = self._new_rows(X)
        return np.asarray(self.classes_[self.fit_.model.predict(X)])
