"""Any registered trainer as a scikit-learn classifier. Needs the `sklearn` extra."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np

from pla_flow.components.bases import Trainer, Transform
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.fitted import Preparation
from pla_flow.data.arrays import Array
from pla_flow.data.frames import framed, is_arrow_table, is_frame
from pla_flow.errors import DataError, PlaflowError
from pla_flow.experiment.in_memory import GivenRows, fit_in_memory, registry_with, steps_from
from pla_flow.model.effects.feature_map import FeatureMap
from pla_flow.model.predictor import Predictor
from pla_flow.online.rule.base import Rule

try:
    import joblib
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError("pla_flow.sklearn needs scikit-learn: install plaflow with its `sklearn` extra") from error

_Steps = tuple[Trainer, list[Transform]]
_SET_BY_Y = frozenset({"label", "positive", "negative", "classes"})


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`options` are the trainer's, as in a workflow. A search can set one of them as `options__eta`.

    `transform_steps` and `load` are a workflow's `transform` and `load`. A DataFrame is read as a file would be.

    After fitting, `fit_` is the Fit. `coef_` and `feature_importances_` have an entry for each column of X.

    >>> classifier = Classifier("pla", {"eta": 0.5}).fit([[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> classifier.coef_.tolist(), classifier.predict([[0, 0]]).tolist()
    ([[0.5, 0.5]], ['no'])
    """

    fit_: Fit[Predictor]
    calls_: int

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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.options, Mapping):
            params |= {f"options__{name}": value for name, value in self.options.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        single = {key: params.pop(key) for key in list(params) if key.startswith("options__")}
        super().set_params(**params)
        if single:
            self.options = (self.options or {}) | {key.removeprefix("options__"): v for key, v in single.items()}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._takes_gaps
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._checked(X, y, reset=True)
        self._train(self._steps(), X, y, sample_weight, unique_labels(y), None)
        self._only_batch: str | None = None
        return self

    @available_if(lambda self: self._steps()[0].can_continue())  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Continue exactly where the last call ended, for one epoch unless `options` sets a limit.

        >>> classifier = Classifier("pla").partial_fit([[3, 3]], ["yes"], classes=["no", "yes"])
        >>> classifier.partial_fit([[1, 1]], ["no"]).coef_.tolist()
        [[2.0, 2.0]]
        """
        start = self.fit_.model if self.__sklearn_is_fitted__() else None
        if start is None and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if start is not None and classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as on the first call: {self.classes_!r}")
        X, y = self._checked(X, y, reset=start is None)
        trainer, transforms = self._steps()
        if trainer.balances_classes():
            raise ValueError(
                "partial_fit cannot use class_weight, since one batch does not show how common each class is. "
                "Remove it, and pass each row's weight as sample_weight."
            )
        if start is not None and sample_weight is not None and not np.any(sample_weight):
            return self  # a row of weight 0 would be skipped in any other batch too
        classes = self.classes_ if start else unique_labels(classes)
        given = self.options or {}
        has_limit = any(key.startswith("max_") for key in given) or "max_epochs" not in type(trainer).model_fields
        changes: dict[str, Any] = {} if has_limit else {"max_epochs": 1}
        # A rule with `update` counts the rows that it has seen. If it gets the same table again, that must count as
        # another epoch, and not as new rows. So the table is recognised by its hash.
        counts_rows = isinstance(trainer, Rule) and trainer.is_written("update")
        may_be_table = counts_rows and (start is None or self._only_batch) and len(np.unique(y)) == len(classes)
        batch = joblib.hash((X, y)) if may_be_table else None
        same_rows = start is not None and batch is not None and batch == self._only_batch
        order = trainer.model_dump(include={"order"}, exclude_unset=True).get("order", "cyclic")
        is_one_pass = counts_rows and not has_limit and order == "cyclic"
        if is_stream := is_one_pass and not same_rows:
            changes["order"] = "cyclic"
        elif is_one_pass and self.calls_ == 0:  # the first call treated the table as a stream, so start again
            start, changes["max_epochs"] = None, 2
        steps = trainer.model_copy(update=changes), transforms
        self._train(steps, X, y, sample_weight, classes, start, same_rows=same_rows, is_stream=is_stream)
        self.calls_ = max(self.calls_, int(same_rows))
        self._only_batch = batch if start is None or same_rows else None
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "fit_" in vars(self)

    def _checked(self, X: Any, y: Any, *, reset: bool) -> tuple[Any, Array]:
        X = framed(X) if is_arrow_table(X) else X
        if is_frame(X):
            validate_data(self, X, y, reset=reset, skip_check_array=True)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(self, X, y, reset=reset, **self._array_checks())
        check_classification_targets(y)
        return X, y

    def _array_checks(self) -> dict[str, Any]:
        finite = "allow-nan" if self.transform_steps or self._takes_gaps else True
        return {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": finite}

    @property
    def _takes_gaps(self) -> bool:
        """Whether it takes NaN. This is asked at each prediction, so it does not build the steps."""
        steps = self.transform_steps if isinstance(self.transform_steps, list | tuple) else [self.transform_steps]
        transforms = [step.get("use") if isinstance(step, Mapping) else step for step in steps]
        if any(self._declares("transform", step, "fills_gaps") for step in transforms):
            return True
        return self._declares("trainer", self.trainer, "takes_gaps")

    def _declares(self, kind: str, step: Any, flag: str) -> bool:
        try:
            component = _class_of(kind, step, tuple(self.plugins)) if isinstance(step, str) else step
        except PlaflowError:
            return False  # `fit` reports it
        return bool(getattr(component, flag, False))

    def _steps(self) -> _Steps:
        return steps_from(self.trainer, self.options or {}, self.transform_steps, registry_with(self.plugins))

    def _train(
        self,
        steps: _Steps,
        X: Any,
        y: Array,
        weights: Any,
        classes: Any,
        start: Predictor | None,
        *,
        same_rows: bool = False,
        is_stream: bool = False,
    ) -> None:
        if len(classes) < 2:
            raise ValueError("y has one class, and training needs two")
        if not (known := np.isin(y, classes)).all():
            raise ValueError(f"y has the label {y[known.argmin()]!r}, which is not in classes")
        if weights is not None:
            weights = np.full(len(y), weights) if np.isscalar(weights) else np.array(weights, dtype=float)
            if not weights.any():
                raise ValueError("sample_weight is zero for every row. Give some rows a weight above 0.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        calls: int = self.calls_ + 1 if start else 0
        if taken := _SET_BY_Y.intersection(self.load or {}):
            raise ValueError(f"load.{min(taken)}: scikit-learn takes the classes from y. To pick one, pass y == LABEL.")
        # The pipeline gets class indices, since scikit-learn has its own rules for sorting and comparing labels.
        indices = list(range(len(classes)))
        given = GivenRows(X, np.searchsorted(classes, y), weights, self.load or {})
        checkpoint = self.fit_.checkpoint if start else None
        context = Context(seed, calls, resume=checkpoint, same_rows=same_rows, is_stream=is_stream)
        fit = fit_in_memory(*steps, given, context, indices, start and replace(start, classes=indices))
        self.fit_ = replace(fit, model=_answering_in(classes.tolist(), fit.model))
        self.classes_, self.n_iter_ = classes, fit.epochs
        self.calls_ = calls

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        X = framed(X) if is_arrow_table(X) else X
        checks = {"skip_check_array": True} if is_frame(X) else self._array_checks()
        return validate_data(self, X, reset=False, **checks)

    @property
    def coef_(self) -> Array:
        """The weight of each column of X, or 0 if it was left out. It is absent unless each has one weight."""
        model = self.fit_.model
        weights = np.atleast_2d(model.weights)
        if not _has_one_feature_for_each_column(model.preparation):
            raise AttributeError("there is no coef_, since the features are not X's columns. Use fit_.model.weights.")
        coef = np.zeros((len(weights), self.n_features_in_))
        coef[:, self._used_columns()] = weights
        return coef

    @property
    def feature_importances_(self) -> Array:
        """The importance of each column of X, as `plaflow explain` gives it. The terms of one column add up."""
        try:
            cards = self.fit_.model.scorecards()
        except DataError as error:
            raise AttributeError(str(error)) from error
        places = dict(zip(self.fit_.model.preparation.schema.features, self._used_columns(), strict=True))
        importances = np.zeros(self.n_features_in_)
        for term in (term for card in cards for term in card.terms):
            importances[[places[name] for name in term.columns]] += term.spread / len(cards)
        return importances

    def _used_columns(self) -> list[int]:
        """Give the position of each column that the model uses."""
        schema = self.fit_.model.preparation.schema
        return schema.locate(schema.columns or schema.features, "X")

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
        return np.asarray(self.fit_.model.predict(X)).astype(self.classes_.dtype)


@cache
def _class_of(kind: str, name: str, plugins: tuple[Any, ...]) -> object:
    return registry_with(plugins).find(kind, name).cls


def _has_one_feature_for_each_column(preparation: Preparation) -> bool:
    if not preparation.transforms:  # the usual case, which should be quick for many columns too
        return not preparation.schema.categories
    try:
        origins = FeatureMap(preparation).feature_origins()
    except DataError:
        return False
    return [origin.name for origin in origins] == list(preparation.schema.features)


def _answering_in(classes: list[Any], model: Predictor) -> Predictor:
    """Give the model the caller's classes. It was trained on their indices, so forget those as labels."""
    schema = replace(model.preparation.schema, label_spec=None)
    return replace(model, classes=classes, preparation=replace(model.preparation, schema=schema))
