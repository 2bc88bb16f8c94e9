"""Random tables, written in random dialects."""

import csv
import io
import random

import numpy as np
import pytest
from click.testing import CliRunner

import pla_flow
from pla_flow.cli import cli
from pla_flow_plugins.loaders.csv import Csv
from pla_flow_plugins.loaders.tabular.formats import delimited
from support import predictions, run_dir, write

WORDS = ["Köln", "New York", "red, dark", "a;b", 'say "hi"', "two\nlines", "tab\there", "#1", "5 o'clock", "x|y"]
NAMES = ["size", "Amount\n(EUR)", "price, net", "größe", "the weight", 'length "in"', "a;b"]


def spelt(number, mark, style, rng):
    text = f"{abs(number):,.2f}" if style["grouped"] else f"{abs(number):.2f}"
    text = text.translate(str.maketrans(",.", ".,")) if mark == "," else text
    text = style["unit"].format(text.removesuffix(f"{mark}00") if rng.random() < 0.5 and abs(number) < 999 else text)
    return text if number >= 0 else style["negative"].format(text)


def random_table(rng):
    """Give the file's bytes, and the columns that it holds."""
    separator, count = rng.choice(",;\t|"), rng.choice([25, 60, 700])
    mark = rng.choice(".,") if separator != "," else "."
    names = rng.sample(NAMES, rng.randint(2, 5))
    columns, cells = {}, []
    for at, name in enumerate(names):
        if at and rng.random() < 0.4:
            values = rng.choices(["plain", "other"], k=count)
            for _ in range(rng.choice([1, 1, 9])):
                values[rng.randrange(count)] = rng.choice(WORDS)
            cells.append(values)
        else:
            style = {
                "grouped": rng.random() < 0.4,
                "unit": rng.choice(["{}", "{}", "${}", "{} kg", "{}%", "{} €"]),
                "negative": rng.choice(["-{}", "({})"]),
            }
            values = [float(rng.randrange(1, 900)) for _ in range(count)]
            for _ in range(rng.choice([1, 1, count])):  # often the only cell that shows the marks, and anywhere
                values[rng.randrange(count)] = rng.randrange(-9_000_000, 9_000_000) / 100 + 0.0
            values[rng.randrange(count)] = np.nan if at else 1.25
            cells.append([rng.choice(["", "NA", "?"]) if x != x else spelt(x, mark, style, rng) for x in values])
        columns[" ".join(name.split())] = values
    columns["y"] = ["yes", "no", *rng.choices(["yes", "no"], k=count - 2)]
    out, line_end = io.StringIO(newline=""), rng.choice(["\n", "\r\n"])
    out.write(rng.choice(["", "", f"Sales report{line_end}{line_end}", f"# exported today{line_end}"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow([*names, "y"])
    for row in zip(*cells, columns["y"], strict=True):
        writer.writerow(row)
        out.write(line_end * (rng.random() < 0.02))
    text = out.getvalue().removesuffix(line_end * (rng.random() < 0.3))
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.encode(encoding), columns


@pytest.fixture
def small_batches(monkeypatch):
    def use(size):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        monkeypatch.setattr(delimited, "BYTES_PER_COLUMN", 0)

    return use


@pytest.mark.parametrize("seed", range(120))
def test_a_table_is_read_back_exactly_in_batches_of_any_size(seed, small_batches):
    rng = random.Random(seed)
    content, columns = random_table(rng)
    small_batches(rng.choice([1 + len(content) // 40, 997, 1 << 22]))
    table = Csv(path=write("rows.csv", content)).load(pla_flow.Context())
    found = dict(zip(table.number_names, table.numbers.whole().T, strict=True))
    found |= {column.name: np.array(column.values)[column.codes] for column in table.categories}
    found["y"] = np.array(table.class_names)[table.labels.indices]
    assert found.keys() == columns.keys()
    for name, values in columns.items():
        np.testing.assert_array_equal(found[name], values, name)


def spoilt(line, rng):
    at = rng.randrange(len(line))
    return rng.choice(
        [
            line[:at] + rng.choice(['"', ",", ";", "#", " ", '""', "%", "\t"]) + line[at:],
            line[:at] + line[at + 1 :],
            line[: at + 1],
            '"' + line,
            line + '"',
            "#" + line,
        ]
    )


@pytest.mark.slow
def test_predict_gives_a_row_for_each_row_or_refuses(small_batches):
    def rows(rng, count):
        return [f"t{i}x,{rng.randrange(99)}.5,{rng.choice(['red', 'blue'])},{rng.randrange(9)}" for i in range(count)]

    header = "ticket,x,colour,z"
    training = [f"{row},{'ab'[i % 2]}" for i, row in enumerate(rows(random.Random(0), 40))]
    load = {"use": "csv", "path": write("train.csv", "\n".join([f"{header},y", *training]))}
    model = run_dir(load=load, transform="impute", train={"use": "pla", "max_epochs": 3})
    codes = []
    for seed in range(150):
        rng = random.Random(seed)
        lines = rows(rng, rng.choice([3, 30, 400]))
        clean = predictions(model, write("clean.csv", "\n".join([header, *lines])))
        changed = rng.sample(range(len(lines)), rng.choice([1, 2]))
        for at in changed:
            lines[at] = spoilt(lines[at], rng)
        small_batches(rng.choice([500, 1 << 22]))
        done = CliRunner().invoke(cli, ["predict", str(model), str(write("new.csv", "\n".join([header, *lines])))])
        found = list(csv.DictReader(io.StringIO(done.stdout)))
        codes.append(done.exit_code)
        if done.exit_code:
            assert done.exit_code == 2 and not done.stdout and "new.csv" in done.stderr, (seed, done.stderr)
        else:
            assert len(found) == len(lines), (seed, [lines[at] for at in changed])
            assert all(found[at] == clean[at] for at in range(len(lines)) if at not in changed), seed
    assert set(codes) == {0, 2}
