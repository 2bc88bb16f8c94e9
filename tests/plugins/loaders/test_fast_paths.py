"""Arrow parses plain JSON and ARFF. It must give the table, or the refusal, that reading row by row gives."""

import json
import random

import pytest

import pla_flow
from pla_flow_plugins.loaders.arff import Arff
from pla_flow_plugins.loaders.json import Json
from pla_flow_plugins.loaders.tabular.formats import arff_source, json_source
from support import predictions, run_dir, write


def outcome(loader, carried):
    try:
        table = loader.load(pla_flow.Context(carried=carried))
    except pla_flow.DataError as error:
        return str(error)
    return {
        "names": table.names,
        "numbers": (table.numbers.whole() + 0.0).astype(str).tolist(),
        "categories": [(column.values, column.codes.tolist()) for column in table.categories],
        "labels": (table.class_names, table.labels.indices.tolist()),
        "lines": table.info.numbers.tolist(),
        "carried": {name: cells.tolist() for name, cells in table.info.cells.items()},
        "ignored": table.source.ignored,
    }


def calls_of(monkeypatch, owner, name):
    """Count the calls that return, so that a test can tell whether the fast path was taken."""
    function, returned = getattr(owner, name), []

    def counting(*arguments):
        returned.append(function(*arguments))
        return returned[-1]

    monkeypatch.setattr(owner, name, counting)
    return returned


JSON_COLUMNS = [
    lambda rng: rng.gauss(0, 1) * 10 ** rng.randint(-12, 12),
    lambda rng: rng.randrange(-50, 50),
    lambda rng: rng.choice([1, 2.5, 3.0]),
    lambda rng: rng.random() < 0.5,
    lambda rng: rng.choice(["red", "Köln", "NA", "", 'say "hi"', "a\nb", "😀"]),
    lambda rng: rng.choice(["1.5", "$2", "007", "n/a"]),
    lambda rng: f"2024-01-{rng.randint(10, 28)}",
    lambda rng: None,
]
ODD_VALUES = [2**53 + 1, 10**30, float("nan"), float("inf"), "word", 7, True, [1], {"in": 1}, "\udc00", '},{"', -0.0]


def random_json(rng):
    columns = {f"k{at}": rng.choice(JSON_COLUMNS) for at in range(1, rng.randint(2, 5))}
    columns = {"k0": JSON_COLUMNS[1], **columns}
    labels = rng.choice([["a", "b"], [0, 1], [True, False], [0.5, 1.0]])
    gaps = rng.choice([0, 0.1])
    rows = []
    for _ in range(rng.choice([1, 30, 260])):
        row = {key: None if rng.random() < gaps else draw(rng) for key, draw in columns.items() if rng.random() >= gaps}
        rows.append(row | {"y": rng.choice(labels)})
    if rng.random() < 0.4:
        rows[-1][rng.choice([*columns, "y", "late"])] = rng.choice(ODD_VALUES)
    indent = rng.choice([None, None, 1])
    texts = [json.dumps(row, indent=indent) for row in rows]
    if rng.random() < 0.15:
        texts[-1] = rng.choice(["null", "3", "[]", texts[-1][:-1], '{"y": 1, "y": 0}', '{"k0": 01}', "{}"])
    if rng.random() < 0.5:
        return rng.choice(["\n", "\r\n", "\n\n"]).join(texts) + rng.choice(["", "\n"])
    return "[" + rng.choice([",", ",\n"]).join(texts) + rng.choice(["]", "]\n", "]\n", ""])


def test_json_is_the_same_table_either_way(monkeypatch):
    batches = calls_of(monkeypatch, json_source, "_batch")
    fast = 0
    for seed in range(300):
        rng = random.Random(seed)
        loader = Json(path=write("a.json", random_json(rng)), **rng.choice([{}, {}, {"text": ["k1"]}]))
        carried = rng.choice([(), ("k1",)])
        monkeypatch.setattr(json_source, "BLOCK_BYTES", rng.choice([3000, 1 << 19]))
        batches.clear()
        found = outcome(loader, carried)
        fast += bool(batches)
        with monkeypatch.context() as row_by_row:
            row_by_row.setattr(json_source, "_row_type", lambda *_: None)
            assert found == outcome(loader, carried), seed
    assert fast > 150


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_arrow_parses_all_of_a_large_json_file(monkeypatch, form):
    rows = [json.dumps({"x": at / 8, "colour": "red" if at % 3 else "blue", "y": at % 2}) for at in range(100_000)]
    between = "\n" if form == "{}" else ","
    batches = calls_of(monkeypatch, json_source, "_batch")
    Json(path=write("a.json", form.format(between.join(rows)))).load(pla_flow.Context())
    assert sum(len(batch.lines) for batch in batches) == len(rows)


ARFF_COLUMNS = [
    ("numeric", ["1.5", "-0.25", "1e-3", "12", "?"]),
    ("real", ["1.234", "5.678", "+2", ".5"]),
    ("integer", ["1", "20", "007", "?"]),
    ("{red,'dark red',NA,1.10}", ["red", "'red'", "'dark red'", '"dark red"', "NA", "1.10", "?"]),
    ("{'a,b',c}", ["'a,b'", "c"]),
    ("string", ["one", "'it\\'s'", "'?'", "''", "Köln", "?", "o'clock"]),
    ("date yyyyMMdd", ["20240101", "20240202"]),
]
ODD_CELLS = ["", "word", "nan", "inf", "0x10", "1 2", "'3'", "'open", "{", "% note", "4 % note, more", "1,2", "NA"]


def random_arff(rng):
    columns = [ARFF_COLUMNS[0], *rng.choices(ARFF_COLUMNS, k=rng.randint(1, 4)), ("{no,yes}", ["no", "yes"])]
    lines = ["@relation r", *(f"@attribute k{at} {kind}" for at, (kind, _) in enumerate(columns)), "@data"]
    rows = [[rng.choice(cells) for _, cells in columns] for _ in range(rng.choice([3, 90]))]
    if rng.random() < 0.4:
        rows[-1][rng.randrange(len(columns))] = rng.choice(ODD_CELLS)
    separator = rng.choice([",", ",", ", ", " ,\t"])
    lines += map(separator.join, rows)
    if rng.random() < 0.5:
        lines.insert(-2, rng.choice(["", "  ", "% a, b", " % c", "{0 1}", ",,"]))
    return rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n", "\n%\n%\n"])


def test_arff_is_the_same_table_either_way(monkeypatch):
    def refuse(*_):
        raise arff_source.NotPlain

    batches = calls_of(monkeypatch, arff_source.ArffSource, "_plain_batch")
    fast = 0
    for seed in range(300):
        rng = random.Random(seed)
        loader = Arff(path=write("a.arff", random_arff(rng)))
        carried = rng.choice([(), ("k1",)])
        monkeypatch.setattr(arff_source, "BLOCK_BYTES", rng.choice([700, 1 << 20]))
        batches.clear()
        found = outcome(loader, carried)
        fast += bool(batches)
        with monkeypatch.context() as row_by_row:
            row_by_row.setattr(arff_source.ArffSource, "_plain_batch", refuse)
            assert found == outcome(loader, carried), seed
    assert fast > 100


@pytest.mark.parametrize("row", ["1.250", "{0 1.250}"])
def test_a_point_in_arff_is_a_decimal_point_whatever_the_training_file_had(row):
    model = run_dir(load={"use": "csv", "path": write("a.csv", "kg;y\n0,5;a\n2,5;b\n")}, train="pla")
    found = predictions(model, write("new.arff", f"@relation r\n@attribute kg real\n@data\n{row}\n"))
    assert found == predictions(model, write("new.csv", "kg;z\n1,25;0\n"))
