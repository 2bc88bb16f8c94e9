import itertools
from collections.abc import Collection, Iterable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, StrictInt

from pla_flow import Array, Context, DataError, Dataset, Fit, Model, Trainer
from pla_flow.toolkit import AdditiveModel, FeatureColumn, column_cells, find_column, listing, row_blocks
from pla_flow_plugins.trainers.additive import terms
from pla_flow_plugins.trainers.additive.clusters import cluster_cells, is_clusters
from pla_flow_plugins.trainers.additive.effects import effects_of
from pla_flow_plugins.trainers.additive.knots import NumberAxis, coarser, number_axis
from pla_flow_plugins.trainers.additive.likelihood import Rows
from pla_flow_plugins.trainers.additive.monotone import made_exact, solve_monotone, trend
from pla_flow_plugins.trainers.additive.selection import add_pairs, keep_best_columns
from pla_flow_plugins.trainers.additive.solver import Solver, first_bias

_MOST_COLUMNS = 10_000
_MOST_EFFECTS = 100_000  # columns times scores
_SAMPLE_ROWS = 30_000  # on which knots, smoothing, pairs and columns are chosen
_PAIR_KNOTS = 9
# How far from the solution a coefficient may stay, in squared standard errors.
_TOLERANCE = 0.001
_TOLERANCE_WITH_L2 = 1e-17

Pair = Annotated[list[str], Field(min_length=2, max_length=2)]


class Additive(Trainer, name="additive"):
    """A readable model for tables: a curve for each number, a level for each category, and a few tables for pairs.

    It is one sigmoid neuron, or one softmax layer, and gives probabilities. It learns how smooth each curve must be, so
    it needs no step size, epochs or sweep. Give it the columns as they are, with their gaps and with no scaling.
    """

    multiclass: ClassVar[bool] = True
    sparse: ClassVar[bool] = True
    takes_gaps: ClassVar[bool] = True

    pairs: Literal["auto"] | Annotated[StrictInt, Field(ge=0, le=100)] | list[Pair] = Field(
        "auto",
        description="Pairs of columns whose effects depend on each other. `auto` takes those that the data supports, "
        "a number takes that many of the best, and a list such as [[age, sex]] names them.",
    )
    monotone: Literal["auto"] | dict[str, Literal["up", "down"]] = Field(
        {},
        description="As in {debt: up}: the positive class never gets less likely as that number grows. `auto` finds a "
        "direction for every number. Gaps, and codes such as -9 or 999, keep their own levels.",
    )
    max_columns: int | None = Field(
        None, ge=1, description="Use only this many columns: the best on the training rows."
    )
    class_weight: Literal["balanced"] | None = Field(
        None, description="Weigh rows so that every class has the same total weight."
    )
    l2: float | None = Field(
        None, ge=0.01, description="One fixed penalty for all terms, as 1/C in scikit-learn. Default: learn each one's."
    )

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        from threadpoolctl import threadpool_limits

        columns = context.columns() or [FeatureColumn(name, "number", at) for at, name in enumerate(data.feature_names)]
        classes = len(data.class_names)
        _check_size(len(columns), classes)
        cells = dict(zip(columns, column_cells(data.features, columns), strict=True))
        rows = Rows(cells | cluster_cells(data.info), data.y, self._row_weights(data), classes)
        # The bits of a matrix product depend on how many threads share it.
        with threadpool_limits(1, "blas"):
            solver, signs = self._solved(rows, columns, context)
            bias, effects = effects_of(solver)
            model = AdditiveModel(data.width, bias, made_exact(effects, signs))
        used = [[axis.column.name for axis in effect.axes] for effect in effects]
        details = {
            "columns": [names[0] for names in used if len(names) == 1],
            "pairs": [names for names in used if len(names) == 2],
            "monotone": {column.name: "up" if sign > 0 else "down" for column, sign in signs.items()},
        }
        return Fit(model, stop="finished", converged=False, details=details)

    def _solved(
        self, rows: Rows, columns: list[FeatureColumn], context: Context
    ) -> tuple[Solver, dict[FeatureColumn, int]]:
        signs, named_pairs = self._given_signs(rows), self._named_pairs(rows)
        sample = _sample(rows, context)
        candidates = _Candidates(sample, signs)
        shares = (steps / (steps + 30) for steps in itertools.count())  # the number of steps is not known
        solver = Solver(sample, self.l2 and 1 / self.l2, lambda: context.progress(next(shares)))
        sides = [candidates.sides(pair) for pair in named_pairs]
        solver.set_terms([*candidates.terms, *(terms.pair_term(*two) for two in sides if len(two) == 2)])
        solver.learn(8)
        if self.pairs and not named_pairs:
            add_pairs(solver, candidates.sides(columns), self.pairs if isinstance(self.pairs, int) else None)
        if self.max_columns:
            keep_best_columns(solver, self.max_columns, {column for pair in named_pairs for column in pair})
        if sample is not rows:
            solver.coefficients[:, :1] += first_bias(rows) - first_bias(sample)
            solver.set_terms(solver.terms, rows)
        solver.solve(_TOLERANCE_WITH_L2 if self.l2 else _TOLERANCE)
        curves = {term.columns[0]: term for term in solver.terms if len(term.axes) == 1 and len(term.axes[0].knots) > 1}
        signs = {column: signs[column] or trend(solver, term) for column, term in curves.items() if column in signs}
        if signs:
            solve_monotone(solver, signs, _TOLERANCE)
        return solver, signs

    def _given_signs(self, rows: Rows) -> dict[FeatureColumn, int]:
        """Give 1 for up, -1 for down, and 0 where the direction is still to be found."""
        if self.monotone and rows.classes > 2:
            raise DataError(
                f"monotone: it needs two classes, and there are {rows.classes}. "
                "Remove it, or name one class with `positive` under `load`."
            )
        if self.monotone == "auto":
            return {column: 0 for column in rows.cells if column.kind == "number"}
        signs = {_column(name, rows, "monotone"): 1 if way == "up" else -1 for name, way in self.monotone.items()}
        for column in signs:
            if column.kind != "number":
                raise DataError(f"monotone: {column.name!r} is not a number, so its values have no order. Remove it.")
        return signs

    def _named_pairs(self, rows: Rows) -> list[list[FeatureColumn]]:
        pairs = {}
        for names in self.pairs if isinstance(self.pairs, list) else []:
            pair = [_column(name, rows, "pairs") for name in names]
            if pair[0] == pair[1] or any(column.kind == "words" for column in pair):
                raise DataError(f"pairs: [{', '.join(names)}] must be two different columns of numbers or categories.")
            pairs[frozenset(pair)] = pair
        if self.max_columns and (count := len(frozenset().union(*pairs))) > self.max_columns:
            raise DataError(f"max_columns: `pairs` names {count} columns. Raise it to {count}, or name fewer pairs.")
        return list(pairs.values())

    def _row_weights(self, data: Dataset) -> Array | None:
        """The size of the weights says how much data there is, and so how smooth the curves must be.

        Whole numbers that start from 1 count copies of a row. Others are scaled to their effective number of rows.
        """
        given = data.row_weights
        if given is None and not self.class_weight:
            return None
        are_counts = given is not None and given.min() == 1 and (given == np.round(given)).all()
        copies = given if given is not None and are_counts else np.ones(len(data))
        weights = np.ones(len(data)) if given is None else given / given.max()
        if self.class_weight:
            weights = weights / np.bincount(data.y, weights)[data.y]
        return np.asarray(weights * weights.sum() / (weights**2 / copies).sum())

    def aims_to_converge(self) -> bool:
        return False

    def remarks(self, fit: Fit[Any]) -> list[str]:
        said = []
        if self.max_columns:
            said.append(f"It kept only these columns: {listing(fit.details['columns'], 10)}.")
        if pairs := [" with ".join(pair) for pair in fit.details["pairs"]]:
            said.append(f"These columns act in pairs: {listing(pairs, 4)}.")
        for way, side in (("up", "for"), ("down", "against")):
            if names := [name for name, own in fit.details["monotone"].items() if own == way]:
                said.append(f"Higher values of {listing(names, 7)} speak {side} the positive class.")
        return said

    def scores_are_log_odds(self) -> bool:
        return True

    def balances_classes(self) -> bool:
        return self.class_weight == "balanced"


class _Candidates:
    """The term of each column that is not constant, and what is needed to make pairs of them."""

    def __init__(self, rows: Rows, monotone: Collection[FeatureColumn]) -> None:
        self._rows = rows
        # More rows can show finer steps. A very wide table gets few knots, so that its cost stays bounded.
        knots = int(min(np.clip(np.sqrt(len(rows)) / 2, 20, 64), max(6, 8000 / len(rows.cells))))
        self._numbers = dict[FeatureColumn, NumberAxis]()
        self.terms = list[terms.Term]()
        for column, cells in rows.cells.items():
            if column.kind == "number":
                self._numbers[column] = number_axis(column, cells, rows.y, knots, is_monotone=column in monotone)
                term = terms.curve_term(self._numbers[column], cells)
            elif column.kind == "words":
                term = terms.words_term(column)
            else:
                term = terms.category_term(
                    column, cells, terms.Part.CLUSTER if is_clusters(column) else terms.Part.CATEGORY
                )
            self.terms += [term] if term else []

    def sides(self, columns: Iterable[FeatureColumn]) -> list[terms.Side]:
        """Leave out the columns that cannot be in a pair: texts, and constant ones."""
        sides = [
            terms.number_side(coarser(self._numbers[column], _PAIR_KNOTS), self._rows.cells[column])
            if column.kind == "number"
            else terms.category_side(column, self._rows.cells[column])
            for column in columns
            if column.kind != "words"
        ]
        return [side for side in sides if len(side.spectrum)]


def _column(name: str, rows: Rows, option: str) -> FeatureColumn:
    columns = [column for column in rows.cells if not is_clusters(column)]
    return columns[find_column(name, [column.name for column in columns], option)]


def _check_size(columns: int, classes: int) -> None:
    if columns > (most := min(_MOST_COLUMNS, _MOST_EFFECTS // classes)):
        raise DataError(
            f"additive: the data has {columns:,} columns, and with {classes:,} classes it takes at most {most:,}. "
            "Name fewer under `features`, or use `logistic`."
        )


def _sample(rows: Rows, context: Context) -> Rows:
    """A rare class keeps all its rows. Sampling by class changes only the bias of the model."""
    if len(rows) <= 1.5 * _SAMPLE_ROWS:
        return rows
    sizes = np.bincount(rows.y)
    chances = np.maximum(_SAMPLE_ROWS / len(rows), _SAMPLE_ROWS / 4 / rows.classes / np.maximum(sizes, 1))
    drawn = []
    for block in row_blocks(len(rows), 1):
        own = chances[rows.y[block]]
        drawn.append(block.start + np.flatnonzero(context.rng.random(len(own)) < own))
    return rows.take(np.concatenate(drawn))
