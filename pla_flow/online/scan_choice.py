"""Picks the quickest of the scans that suits a rule and its rows."""

import numpy as np

from pla_flow.online.learners import Primal
from pla_flow.online.rows import WideRows
from pla_flow.online.scans import EveryRow, FourRows, MistakesOnly
from pla_flow.online.state import TrainingState

_NEAR_CACHE_CELLS = 130_000
_LAST_CACHE_CELLS = 2_500_000
_FOUR_ROWS_FROM = 40  # the CPU overlaps the sums of narrower rows by itself


def scan_for(state: TrainingState, *, shuffled: bool, reads_norm: bool) -> EveryRow:
    is_wide = isinstance(state.stored.rows, WideRows) and state.data.width >= _FOUR_ROWS_FROM
    kind = EveryRow
    if state.options.mistakes_only and state.adds_rows:
        kind = MistakesOnly
    elif is_wide and isinstance(state.learner, Primal):
        kind = FourRows
    look_ahead = _look_ahead(len(state.data), state.step_work, shuffled=shuffled)
    return kind(look_ahead, reads_norm or None, np.zeros(1, np.int8))


def _look_ahead(rows: int, width: int, *, shuffled: bool) -> int | None:
    """Fetching by hand pays on rows that are shuffled or wide, or that stream from main memory."""
    streaming = width > 8 and rows * width > _LAST_CACHE_CELLS
    if rows * width < _NEAR_CACHE_CELLS or not (shuffled or width > 24 or streaming):
        return None
    return max(1, min(48, 800 // width))
