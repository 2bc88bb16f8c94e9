"""From labels to class indices: spelling, order, `positive` and `negative`."""

from collections.abc import Sequence

import numpy as np

from pla_flow.core.arrays import dense, distinct
from pla_flow.core.components import Loader
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import DataError
from pla_flow.core.names import in_order, is_number, label_text, listing, match_names, suggestion

_MOST_CLASSES = 1000


def indexed(data: Dataset) -> Dataset:
    """Give `y` as indices into class names that are spelt one way and sorted."""
    if not data.labelled:
        raise DataError(f"{data.source.name} has no labels, so nothing can be trained or tested on it")
    if data.class_names:
        values, codes = list(data.class_names), data.y
        if codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= len(values):
            raise DataError(f"{data.source.name}: with class_names, y must hold indices into them, from 0")
    else:
        found, codes = distinct(data.y)
        values = list(found)
    names = [label_text(value) for value in values]
    for code, (value, name) in enumerate(zip(values, names, strict=True)):
        if not name or (not isinstance(value, str) and name in ("None", "nan", "<NA>", "NaT", "inf", "-inf")):
            place = data.place(int((codes == code).argmax()))
            raise DataError(f"{place}: the label is missing (NaN) or infinite. Fill it in or remove the row.")
    ordered = in_order(set(names))
    place_of = {name: place for place, name in enumerate(ordered)}
    y = codes if names == ordered else np.array([place_of[name] for name in names])[codes]
    return data.replace(y=y.astype(np.int64, copy=False), class_names=tuple(ordered))


def require_classes(data: Dataset, *, many: bool) -> None:
    """Refuse labels that are all the same, or that look like measurements."""
    names, source = data.class_names, data.source
    labels = f"the label column {source.label!r}" if source.label else "the label"
    if len(names) < 2:
        trouble = f"{labels} has only one class, {names[0]!r}, and training needs two."
    else:
        measured = all(map(is_number, names)) and any("." in name for name in names)
        mostly_different = len(names) > len(data) / 2 and len(names) >= (4 if measured else 8)
        if many or not (mostly_different or len(names) > (20 if measured else _MOST_CLASSES)):
            return
        trouble = (
            f"{labels} does not look like classes: it has {len(names):,} different values in {len(data):,} rows "
            f"({listing(names, 4)}). If they are classes, set `many_classes: true`."
        )
    likely = _class_like_columns(data) if source.label else []
    way_out = f" These columns look like classes: {listing(likely)}. Name one with `label`." if likely else ""
    raise DataError(f"{source.name}: {trouble}{way_out}" + "".join(f"\n{note}" for note in source.notes))


def _class_like_columns(data: Dataset) -> list[str]:
    sample = dense(data.part(slice(None, None, max(1, len(data) // 2000)))[:, :500])
    counts = [len(np.unique(column[~np.isnan(column)])) for column in sample.T]
    most = max(2, min(12, len(sample) // 2))
    return [name for name, count in zip(data.feature_names, counts, strict=False) if 2 <= count <= most]


def chosen(data: Dataset, loader: Loader) -> Dataset:
    """Apply `positive` and `negative`. With two classes, index 1 is the positive one."""
    names = data.class_names
    positive, negative = (_find(data, option, getattr(loader, option)) for option in ("positive", "negative"))
    if positive is not None and positive == negative:
        raise DataError(f"`positive` and `negative` are both {names[positive]!r}. Name two different classes.")
    if positive is not None and negative is not None:
        pair = names[negative], names[positive]
        if len(rows := np.flatnonzero((data.y == positive) | (data.y == negative))) < len(data):
            if not len(rows):
                raise DataError(f"{data.source.name} has no rows of the classes {listing(pair)}")
            data = data.take(rows).replace(positions=np.arange(len(rows)))
        return data.replace(y=(data.y == positive).astype(np.int64), class_names=pair)
    if (one := negative if positive is None else positive) is None:
        return data
    rest = names[1 - one] if len(names) == 2 else f"not {names[one]}"
    if positive is None:
        return data.replace(y=(data.y != one).astype(np.int64), class_names=(names[one], rest))
    return data.replace(y=(data.y == one).astype(np.int64), class_names=(rest, names[one]))


def _find(data: Dataset, option: str, label: str | None) -> int | None:
    if label is None:
        return None
    [found] = match_names([label_text(label)], data.class_names)
    if found is None:
        raise DataError(
            f"{option}: {data.source.name} has no class {label!r}.{suggestion(label, data.class_names)} "
            f"The classes are {listing(data.class_names, 30)}."
        )
    return found


def relabelled(data: Dataset, classes: Sequence[str]) -> Dataset:
    """Give test rows the training data's class indices. Letter case and a final full stop may differ."""
    exact = match_names(data.class_names, classes)
    loose = match_names([label_text(n.rstrip(".")) for n in data.class_names], [n.rstrip(".") for n in classes])
    places = [loosely if exactly is None else exactly for exactly, loosely in zip(exact, loose, strict=True)]
    if None in places:
        code = places.index(None)
        raise DataError(
            f"{data.place(int((data.y == code).argmax()))}: the label {data.class_names[code]!r} is not among "
            f"the training labels, which are {listing(map(repr, classes))}. Spell them alike in both."
        )
    return data.replace(y=np.array(places)[data.y], class_names=tuple(classes))
