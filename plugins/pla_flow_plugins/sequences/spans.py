"""Spans, such as names, that tags like `B-PER` and `I-PER` mark. They are read as the CoNLL shared tasks read them."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pla_flow import Array, Dataset, Table
from pla_flow.toolkit import Ratio, Sequences

_TAG = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.DOTALL)
_CONTINUING, _UNFINISHED = "IMEL", "BIM"  # some schemes write M for I, L for E (the end), and U for S (a single token)


class Scheme(NamedTuple):
    """What each label says about spans."""

    is_inside: Array  # whether the label is part of a span
    is_continuing: Array  # whether it is meant to follow another token of its span
    # Whether a label (the column) continues the span of the label before it (the row). The last row is for no label.
    joins: Array

    @classmethod
    def of(cls, labels: Sequence[str]) -> "Scheme | None":
        """Give None unless the labels mark spans. Any label with no such prefix is outside, as `O` is."""
        tags = [_TAG.fullmatch(label) for label in labels]
        others = sum(tag is None for tag in tags)
        has_kinds = any(tag and tag[2] and tag[1] in "BI" for tag in tags)
        is_bare = {"B", "I"} <= set(labels) or {"B", "E", "S"} <= set(labels)
        if not (has_kinds and others <= len(labels) / 2) and not (is_bare and set(labels) <= set("BIOESLUM")):
            return None
        kinds = np.array([(tag[2] or "") if tag else "" for tag in tags])
        is_continuing = np.array([tag is not None and tag[1] in _CONTINUING for tag in tags])
        is_unfinished = np.array([tag is not None and tag[1] in _UNFINISHED for tag in tags])
        joins = is_unfinished[:, None] & is_continuing & (kinds[:, None] == kinds)
        is_inside = np.array([tag is not None for tag in tags])
        return cls(is_inside, is_continuing, np.vstack([joins, np.zeros(len(labels), bool)]))


def _labels_before(labels: Array, sequences: Sequences) -> Array:
    """Give -1 at the start of a sequence."""
    return np.asarray(np.append(labels, -1)[sequences.neighbours(-1)])


def allowed_transitions(y: Array, labels: Sequence[str], sequences: Sequences) -> Array:
    """Say which label (the column) may follow which (the row). The last row is the start of a sequence.

    A tag such as `I-PER` needs the start of its span, unless training had it without one.
    A label that training never had is never given.
    """
    allowed = np.tile(np.bincount(y, minlength=len(labels)) > 0, (len(labels) + 1, 1))
    if scheme := Scheme.of(labels):
        needs_start = scheme.is_continuing.copy()
        needs_start[y[~scheme.joins[_labels_before(y, sequences), y]]] = False
        allowed &= scheme.joins | ~needs_start
    return allowed


def _spans(labels: Array, names: Sequence[str], scheme: Scheme, sequences: Sequences) -> Array:
    """At the first row of each span, give a number above 0 for its length and kind. Other rows get 0."""
    order = sequences.order
    is_joined = scheme.joins[_labels_before(labels, sequences), labels][order]
    firsts = np.flatnonzero(~is_joined)
    lengths = np.diff(firsts, append=len(order))
    kinds = np.unique([name[2:] for name in names], return_inverse=True)[1]
    first_labels = labels[order[firsts]]
    spans = np.zeros(len(order), np.int64)
    spans[order[firsts]] = (lengths * len(names) + kinds[first_labels]) * scheme.is_inside[first_labels]
    return spans


def _counts(share_of_true: float, rows: Dataset | Table, predicted: Array) -> tuple[Array, Array] | None:
    """The right spans are divided by the true ones (recall), the predicted ones (precision) or their mean (F1)."""
    if not (sequences := rows.info.sequences) or not (scheme := Scheme.of(rows.class_names)):
        return None
    true, given = (_spans(labels, rows.class_names, scheme, sequences) for labels in (rows.y, predicted))
    return (true > 0) & (true == given), share_of_true * (true > 0) + (1 - share_of_true) * (given > 0)


SPAN_METRICS = [
    Ratio("span_f1", "span F1", partial(_counts, 0.5)),
    Ratio("span_precision", "span precision", partial(_counts, 0.0)),
    Ratio("span_recall", "span recall", partial(_counts, 1.0)),
]
