"""The report's form gives the label, probability and reasons of `predict`, or no answer.

To try more tables, set PLAFLOW_SEEDS to a range such as 100:300.
"""

import csv
import json
import os
import unicodedata
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import pla_flow_plugins.reporters.page
from browsers import PHONE, PROJECTOR
from pla_flow.toolkit import words_of
from random_tables import ODD_NUMBERS, ROWS, random_columns
from support import plaflow, predictions, run_dir

SEEDS = range(*map(int, os.environ.get("PLAFLOW_SEEDS", "0:4").split(":")))
# No two of these always occur together. Such words have equal effects, and `predict` names them in any order.
WORDS = [
    *("free", "Free", "prize", "prizes", "call", "you", "the", "Straße", "STRASSE", "İzmir", "ΟΔΟΣ", "ﬁne", "Café"),
    *("Cafe\u0301", "東", "£", "🎉", "0800123456", "١٢٣٤٥", "a@b.org", "www.x.com/a", "__proto__", "𝐟𝐫𝐞𝐞"),
]
NEW_WORDS = ["東京", "£5", "prized", "calls", "constructor", "</script>", "🫨", "free\u200bprize", "a@b", "\n", "NA"]
DECISIONS = [{}, {"calibrate": True}, {"threshold": 0.3}, {"calibrate": True, "threshold": "f1"}]

# Types each row as a user would, and gives what the form then shows.
TYPE_ROWS = """(rows) => rows.map((row) => {
  for (const box of document.querySelectorAll("#row-fields > div")) {
    const label = box.firstChild, name = Object.keys(row).find((name) => label.textContent.startsWith(name));
    const control = document.getElementById(label.htmlFor), cell = row[name];
    if (control.role === "group") {
      for (const tick of control.querySelectorAll("input")) {
        if (tick.checked !== cell.split(";").includes(tick.parentNode.textContent)) tick.click();
      }
    } else if (control.options) {
      const texts = [...control.options].map((option) => option.textContent);
      const at = texts.indexOf(cell || "(missing)");
      control.selectedIndex = at < 0 ? texts.indexOf("(another value)") : at;
    } else {
      control.value = control.type === "date" ? cell.slice(0, 10) : cell;
    }
  }
  document.getElementById("row-form").dispatchEvent(new Event("input"));
  const value = (selector) => document.querySelector(`#row-form ${selector}`)?.value;
  if (!value(".prediction")) return null;
  const shown = {prediction: value(".prediction"), probability: value(".probability"), score: value(".score data")};
  document.querySelectorAll("#row-form .reason").forEach((line, at) => {
    shown[`reason_${at + 1}`] = line.firstChild.textContent;
    shown[`effect_${at + 1}`] = line.lastChild.value;
  });
  return {...shown, other_effects: value(".rest data") ?? "0", constant: value(".constant data")};
})"""


def write_csv(name, rows, separator=","):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def trained(rows, labels, load=None, separator=",", **keys):
    write_csv("train.csv", [row | {"y": y} for row, y in zip(rows, labels, strict=True)], separator)
    load = {"use": "csv", "path": "train.csv", "label": "y", "features": list(rows[0])} | (load or {})
    return run_dir(load=load, split={"test": 0.2}, report="html", **keys)


def show(page, run, size=PROJECTOR):
    page.resize(size)
    page.visit((run / "report.html").resolve().as_uri())


def typed(page, rows):
    return page.evaluate(f"({TYPE_ROWS})({json.dumps(rows)})")


def comparable(answer):
    """Give its texts and its numbers. Reasons of no effect are left out, since rounding errors put them in order."""
    numbers = {key: float(value) for key, value in answer.items() if not key.startswith(("prediction", "reason"))}
    reasons = {key: text for key, text in answer.items() if key.startswith("reason")}
    texts = {key: text for key, text in reasons.items() if abs(numbers[key.replace("reason", "effect")]) > 1e-9}
    return (answer["prediction"], texts), numbers


def assert_agrees(page, run, rows, separator=","):
    """`predict` must take each row that the form answers. Give the form's answers."""
    answers = typed(page, rows)
    mark = ["--set", f"decimal='{',' if separator == ';' else '.'}'"]
    files = defaultdict(list)  # a file must not mix 55 with 55%
    for row, answer in zip(rows, answers, strict=True):
        if answer:
            files["%" in str(row)].append((row, answer))
    for answered in files.values():
        write_csv("new.csv", [{"id": at} | row for at, (row, _) in enumerate(answered)], separator)
        lines = predictions(run, "new.csv", "--explain", 5, "--allow-drift", *mark)
        for (row, answer), line in zip(answered, lines, strict=True):
            (texts, numbers), (right_texts, right_numbers) = comparable(answer), comparable(line)
            assert texts == right_texts, row
            assert numbers == pytest.approx(right_numbers, rel=1e-9, abs=1e-9), row
    return answers


def labels_for(rng, lean, count):
    cuts = np.quantile(lean, np.arange(1, count) / count)
    return np.array(["low", "mid", "top", "max"])[np.digitize(lean, cuts)]


def offered(page):
    """Give what each field offers: its choices, or its type."""
    choices = "[...control.querySelectorAll('option, label')].map((choice) => choice.textContent)"
    return page.each("#row-fields [id^=row-field]", f"((control) => [control.type, {choices}])(node)")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_form_agrees_with_predict_on_random_tables(page, seed):
    rng = np.random.default_rng(seed)
    columns, decimal = random_columns(rng)
    separator, count = ";" if decimal == "," else ",", 3 if seed % 3 == 2 else 2
    rows = [{name: str(column.cells[at]) for name, column in columns.items()} for at in range(ROWS)]
    labels = labels_for(rng, sum(column.lean for column in columns.values()) + rng.logistic(size=ROWS), count)
    load = {"missing": [-999]} | {column.option: [name] for name, column in columns.items() if column.option}
    steps = [
        {"train": {"use": "additive", "pairs": 6}},
        {"train": {"use": "logistic", "max_epochs": 5}, "transform": [{"use": "impute", "flag": True}, "bins"]},
    ][seed % 2]
    run = trained(rows, labels, load, separator, **steps, **DECISIONS[seed % (4 if count == 2 else 2)])
    show(page, run)

    def cell(kind, choices):
        if kind == "text":
            return f"{rng.normal() * rng.choice([30, 3000]) + 1.5:.2f}".replace(".", decimal)
        if kind == "select-one":
            return {"(missing)": "", "(another value)": "Jena"}.get(choice := str(rng.choice(choices)), choice)
        if choices:
            return ";".join(choice for choice in choices if rng.random() < 0.4)
        moment = datetime(1965, 1, 1) + timedelta(minutes=int(rng.integers(4 * 10**7)))
        return rng.choice(["", *[moment.isoformat()[: 10 if kind == "date" else 16]] * 5])

    names = [
        next(filter(text.startswith, columns)) for text in page.each("#row-fields > div > label", "node.innerText")
    ]
    fields = dict(zip(names, offered(page), strict=True))
    unused = {name: rows[0][name] for name in columns if name not in fields}
    usual = [unused | {name: cell(*field) for name, field in fields.items()} for _ in range(30)]
    number = next(name for name, (kind, _) in fields.items() if kind == "text")
    texts = [*(cell for cell in ODD_NUMBERS if isinstance(cell, str)), "1234567890125", "1e-7", "1e300"]
    answers = assert_agrees(page, run, usual + [usual[0] | {number: text} for text in texts], separator)
    assert sum(map(bool, answers[:30])) >= 28  # a number of at most 1 may need its % sign


@pytest.mark.parametrize(
    ("words", "count", "trainer"),
    [
        ({}, 2, "additive"),
        ({"ngrams": 3, "min_count": 3, "value": "count"}, 2, "logistic"),
        ({"ngrams": 2, "min_count": 4, "char_ngrams": 3, "value": "tfidf"}, 4, "logistic"),
    ],
)
def test_the_form_agrees_with_predict_on_free_text(page, words, count, trainer):
    rng = np.random.default_rng(count)
    leans = dict(zip(WORDS, rng.normal(size=len(WORDS)), strict=True))
    texts = [rng.choice(WORDS, rng.integers(3, 9)) for _ in range(300)]
    labels = labels_for(rng, [sum(map(leans.get, text)) + rng.logistic() for text in texts], count)
    train = {"use": "logistic", "max_epochs": 3, "class_weight": "balanced"} if trainer != "additive" else trainer
    transform = {"use": "words", "columns": ["note"], **words}
    run = trained([{"note": " ".join(text)} for text in texts], labels, transform=transform, train=train)
    show(page, run)
    new = [rng.choice([" ", ", ", ""]).join(rng.choice(WORDS + NEW_WORDS, rng.integers(12))) for _ in range(80)]
    assert all(assert_agrees(page, run, [{"note": text} for text in [*new, *NEW_WORDS, "?", "null"]]))


def test_the_form_agrees_with_predict_on_pairs_special_values_and_days_between(page):
    rng = np.random.default_rng(0)

    def row():
        ordered = datetime(2022, 1, 1) + timedelta(minutes=int(rng.integers(10**6)))
        days, plan, age = rng.uniform(0, 20), rng.choice(["basic", "gold", ""]), rng.integers(20, 70)
        age = rng.choice([age, -9, ""], p=[0.7, 0.2, 0.1])
        sent = (ordered + timedelta(days)).isoformat()[:16] if rng.random() < 0.9 else ""
        lean = (days - 10) * (0.4 if plan == "gold" else -0.3) + (3 if age == "-9" else 0) * (1 if plan else -1)
        return {"ordered": ordered.isoformat()[:16], "sent": sent, "plan": plan, "age": age}, lean + rng.logistic()

    rows, leans = zip(*(row() for _ in range(1500)), strict=True)
    calendar = {"use": "calendar", "parts": ["hour", "weekday", "month", "day"], "between": [["ordered", "sent"]]}
    run = trained(rows, labels_for(rng, leans, 2), transform=calendar, train={"use": "additive", "pairs": 4})
    show(page, run)
    ordered, sent = map(datetime.fromisoformat, page.each("#row-fields [type^=date]", "node.value"))
    assert 8 <= (sent - ordered).days <= 11
    answers = assert_agrees(page, run, [row()[0] for _ in range(60)])
    said = " ".join(text for answer in answers for text in answer.values())
    assert all(part in said for part in (" and ", "age = -9", "days from ordered to sent is missing"))


@pytest.mark.slow
def test_each_character_is_cut_into_words_as_in_python(page):
    rows = [{"note": "win a prize now" if at % 2 else "see you at home"} for at in range(20)]
    show(page, trained(rows, ["ham", "spam"] * 10, transform={"use": "words", "columns": ["note"]}, train="logistic"))
    codes = [code for code in [*range(0x20100), *range(0x2F800, 0x33500), *range(0xE0000, 0xE0200)] if code >> 11 != 27]
    odd = [chr(code) for code in codes if unicodedata.category(chr(code)) != "Lo" or code % 7 == 0]
    texts = [" ".join(f"a{char}b {char}1234" for char in odd[at : at + 500]) for at in range(0, len(odd), 500)]
    source = Path(pla_flow_plugins.reporters.page.__file__).with_name("form_scoring.js").read_text(encoding="utf-8")
    spelling = "JSON.parse(document.getElementById('row-model').textContent).spelling"
    found = page.evaluate(
        f"(() => {{{source}; const how = {spelling}; return {json.dumps(texts)}.map((text) => wordsOf(text, how))}})()"
    )
    for text, words in zip(texts, found, strict=True):
        assert words == words_of(text)


def test_a_row_is_typed_by_keyboard_on_a_phone_and_the_users_words_stay_text(page):
    rng = np.random.default_rng(1)
    name, towns = '</script><b>"pay"', ["<img src=x onerror=alert(1)>", "it's " + "long" * 30, "__proto__"]
    pays = rng.integers(1000, 5000, 200)
    rows = [{name: f"{pay}.5", "town": towns[at % 3]} for at, pay in enumerate(pays)]
    run = trained(rows, np.where(pays > 3000, "<i>rich</i>", "poor"), transform="standardize", train="logistic")
    show(page, run, PHONE)
    assert page.each("#row-fields [id^=row-field]", "node.labels[0].textContent") == [name, "town"]
    start = page.each("#row-field-0", "node.value")
    assert float(*start) == pytest.approx(np.median(pays), rel=0.05)

    page.click("#row-field-0")
    page.press("Control+a", *"4900", "Enter", "Tab", "Home", "Down")
    assert "The model predicts that y is <i>rich</i>." in page.text("#row-verdict")
    assert page.each("#row-form .reason span", "node.textContent") == [f"{name} = 4900", "town = __proto__"]
    page.press("Down")
    assert page.each("#row-form :is(b, i, img)", "1") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]

    page.press("Shift+Tab", "Control+a", *"4,900")
    assert page.text("#row-verdict") == f"There is no answer. Correct {name}."
    assert "with a decimal point and no thousands mark" in page.text("#row-note-0")
    assert page.text("#row-reasons") == ""
    page.press("Control+a", *"4.900")
    assert "The point is read as a decimal mark. For 4900, leave it out. Training had" in page.text("#row-note-0")
    page.press("Control+a", "Delete")
    assert f"There is no answer. Fill in {name}." in page.text("#row-verdict")
    page.press("Tab", "Tab", "Enter")
    assert page.each("#row-field-0", "node.value") == start


def test_a_category_of_many_values_is_searched(page):
    rows = [{"shop": f"shop {at // 2}"} for at in range(40_000)]
    labels = np.where(np.arange(40_000) // 2 % 3, "stays", "goes")
    run = trained(rows, labels, {"text": ["shop"]}, train={"use": "logistic", "max_epochs": 1})
    show(page, run)
    assert len(offered(page)[0][1]) < 210
    page.choose("#row-fields [type=search]", "P 19998")
    [answer] = assert_agrees(page, run, [{"shop": "shop 19998"}])
    assert answer["reason_1"] == "shop = shop 19998"


def test_a_row_on_the_boundary_gets_no_answer(page):
    show(page, trained([{"x": "1"}, {"x": "-1"}] * 5, ["up", "down"] * 5, train="pla"))
    assert [answer and answer["prediction"] for answer in typed(page, [{"x": x} for x in "20"])] == ["up", None]
    assert "boundary" in page.text("#row-verdict")


@pytest.mark.parametrize(
    ("row", "keys", "cause"),
    [
        (lambda at: {f"x{column}": at * column % 7 for column in range(201)}, {}, "reads 201 columns"),
        (lambda at: {"x": at % 7, "z": at % 5}, {"transform": "polynomial"}, "only if the model is a sum"),
        (lambda at: {"code": f"c{at // 2}" + "x" * 13_000}, {"load": {"text": ["code"]}}, "more than 1.2 MB"),
    ],
)
def test_a_model_with_no_form_says_what_to_use(row, keys, cause):
    run = trained(list(map(row, range(200))), list("ab") * 100, train={"use": "logistic", "max_epochs": 1}, **keys)
    text = (run / "report.html").read_text(encoding="utf-8")
    assert cause in text
    assert "plaflow predict RUN FILE" in text
    assert "row-model" not in text


@pytest.mark.slow
def test_report_rebuilds_the_same_form():
    rng = np.random.default_rng(0)
    rows = [{"x": x} for x in rng.normal(size=100)]
    run = trained(rows, rng.choice(["a", "b"], 100), train="logistic", calibrate=True, threshold="f1")

    def model():
        return (run / "report.html").read_text(encoding="utf-8").split('id="row-model"')[1].split("</script>")[0]

    before = model()
    (run / "report.html").unlink()
    plaflow("report", run, "html")
    assert model() == before


def test_unnamed_columns_are_called_as_in_the_figures(page):
    Path("rows.csv").write_text("".join(f"{at % 7}.5,{at % 5}.5,{int(at % 7 > 2)}\n" for at in range(60)))
    show(page, run_dir(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.2}, train="logistic", report="html"))
    [answer] = typed(page, [{"column 1": "6.5", "column 2": "2.5"}])
    assert (answer["prediction"], answer["reason_1"]) == ("1", "column 1 = 6.5")
    assert "predicts that the label is 1" in page.evaluate("document.getElementById('row-verdict').textContent")
    assert typed(page, [{"column 1": "", "column 2": "2.5"}]) == [None]
    assert "Fill in column 1." in page.evaluate("document.getElementById('row-verdict').textContent")
