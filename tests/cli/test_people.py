"""People stay out of the features, the test score and the files that get shared."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import pla_flow
from pla_flow.toolkit import words_of
from support import inspect, metrics, plaflow, predictions, result, run_dir, workflow


def names(count):
    letters = np.random.default_rng(1).choice(list("abcdefghijklmnop"), (count, 2, 6))
    return np.array([" ".join(map("".join, parts)).title() for parts in letters])


def addresses(count):
    return np.array([f"{name.lower().replace(' ', '.')}@example.org" for name in names(count)])


def visits(people=150, each=6, **columns):
    """Each person has one random label, so nothing can be learned about new people."""
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(people), each))
    rows = {name: np.asarray(values)[who] for name, values in columns.items()}
    return pd.DataFrame({**rows, "x": rng.normal(size=len(who)).round(3), "y": rng.choice(["no", "yes"], people)[who]})


def draft(frame, *arguments):
    frame.to_csv("rows.csv", index=False)
    plaflow("new", "workflow", "rows.csv", *arguments)
    return yaml.safe_load(Path("rows.yaml").read_text(encoding="utf-8"))


def drafted_accuracy():
    everything = metrics("rows.yaml", "--set", "repeat=3")
    return np.mean([one["test"]["accuracy"] for one in everything["results"]])


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("email", addresses(150)),
        ("customer_name", names(150)),
        ("顧客", [f"K{at:x}z" for at in range(150)]),
        ("kunde", np.arange(150) + 1001),
        ("asiakas", np.random.default_rng(2).integers(10**6, 10**7, 150)),
    ],
)
def test_random_labels_of_people_are_not_learned(heading, values):
    drafted = draft(visits(**{heading: values}))
    assert drafted["load"]["features"] == ["x"] and drafted["split"]["group"] == heading
    assert 0.35 < drafted_accuracy() < 0.65


@pytest.mark.parametrize("heading", ["customer_name", "LastName"])
def test_names_stay_out_though_the_label_does_not_follow_them(heading):
    frame = visits(**{heading: names(150), "product_name": names(12)[np.arange(150) % 12]})
    assert draft(frame.assign(y=["no", "yes"] * 450))["load"]["features"] == ["product_name", "x"]


def test_too_few_people_to_know_by_their_values_get_a_warning():
    visits(25, 8, wer=names(25)).to_csv("rows.csv", index=False)
    flow = workflow(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.2}, train="logistic")
    said = plaflow("run", flow).stderr
    assert "'wer' alone gives the label away" in said and "`group`" in said


def test_the_split_groups_by_the_coarsest_id():
    frame = visits(50, 18, customer_id=np.arange(50) + 500, town=[f"T{at % 25}x" for at in range(50)])
    frame = frame.sort_values("customer_id")
    frame.insert(0, "order_id", np.arange(900) // 2)
    assert draft(frame)["split"]["group"] == "customer_id"
    assert drafted_accuracy() < 0.7


def test_an_id_that_the_label_follows_goes_before_a_coarser_one():
    frame = visits(customer_id=np.arange(150))
    frame.insert(0, "product_id", np.arange(900) % 40)
    assert draft(frame)["split"]["group"] == "customer_id"


def test_thousands_of_names_are_a_group_too():
    assert draft(visits(5000, 3, nom=names(5000)))["split"]["group"] == "nom"


def test_a_name_goes_with_its_address_and_a_salary_stays():
    frame = visits(email=addresses(150), name=names(150), salary=np.random.default_rng(3).integers(30_000, 90_000, 150))
    assert draft(frame)["load"]["features"] == ["salary", "x"]
    frame.assign(y=frame["x"] > 0).to_csv("other.csv", index=False)
    assert [column["name"] for column in inspect("other.csv")["ignored"]] == ["email", "name"]


def test_no_address_or_name_reaches_a_shared_file():
    draft(visits(email=addresses(150), name=names(150)))
    run = run_dir("rows.yaml")
    shared = [plaflow("export", run, "--to", target).stdout for target in ("python", "sql")]
    shared += [file.read_text(encoding="utf-8") for file in (run / "report.html", *run.glob("models/*"))]
    assert not [value for value in (*addresses(150), *names(150)) if any(value in text for text in shared)]


def test_a_named_column_stays_a_feature_with_a_warning():
    drafted = draft(visits(who=names(150)), "--set", "features=[who, x]")
    assert drafted["load"]["features"] == ["who", "x"] and "group" not in drafted["split"]
    assert "Add `group: who`" in plaflow("run", "rows.yaml").output


def test_a_plain_workflow_leaves_people_out():
    visits(who=names(150)).to_csv("rows.csv", index=False)
    flow = workflow(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.2}, train="logistic")
    assert result(flow)["test"]["accuracy"] < 0.65


def test_real_categories_and_measurements_stay():
    rng = np.random.default_rng(0)
    town, days = rng.integers(0, 60, 900), rng.integers(0, 150, 900)
    by_town = rng.random(900) < rng.uniform(0.2, 0.8, 60)[town]
    for label in (by_town, days > 70):
        pd.DataFrame({"town": names(60)[town], "days": days, "y": label}).to_csv("rows.csv", index=False)
        assert inspect("rows.csv")["ignored"] == []


@pytest.mark.parametrize(
    ("file", "label", "kept"),
    [
        ("more/flights.csv.gz", "late", {"dest"}),
        ("adult.data", -1, {"c13"}),
        ("more/lending_club.csv", "Class", {"addr_state", "sub_grade"}),
    ],
)
def test_the_categories_of_real_files_stay(data, file, label, kept):
    plaflow("new", "workflow", data / file, "--set", f"label={label}", "-o", "real.yaml")
    drafted = yaml.safe_load(Path("real.yaml").read_text(encoding="utf-8"))
    assert kept <= set(drafted["load"]["features"]) and "group" not in drafted["split"]


def jobs():
    frame = visits(300, 1, job=["cook", "nurse", "clerk"] * 100, tags=["jazz;folk", "folk"] * 150)
    frame["y"] = np.where((frame["job"] == "cook") ^ (frame["x"] > 1), "yes", "no")
    frame.loc[:3, ["job", "tags"]] = ["astronaut", "folk;zydeco"]
    return frame


def test_a_drafted_model_stores_no_rare_value():
    frame = jobs()
    draft(frame, "--set", "lists=[tags]")
    run = run_dir("rows.yaml")
    plaflow("export", run, "--to", "python", "-o", "model.py")
    shared = [plaflow("explain", run, "--json").stdout, plaflow("export", run, "--to", "sql").stdout]
    files = [Path("model.py"), run / "report.html", *run.glob("models/*")]
    for text in [*shared, *(file.read_text(encoding="utf-8") for file in files)]:
        assert "cook" in text and "astronaut" not in text and "zydeco" not in text

    rows = [{"job": "astronaut", "tags": "folk;zydeco", "x": 0.5}, {"job": "diver", "tags": "folk;ska", "x": 0.5}]
    pd.DataFrame(rows).to_csv("new.csv", index=False)
    scores = [float(row["score"]) for row in predictions(run, "new.csv")]
    scores += [*pla_flow.load_model(run).decision_function(rows), *map(runpy.run_path("model.py")["score"], rows)]
    assert scores == pytest.approx([scores[0]] * 6, abs=1e-5)


def test_a_column_of_only_rare_values_has_no_effect():
    frame = jobs().drop(columns="tags").assign(code=[f"c{at // 3}x" for at in range(300)])
    draft(frame, "--set", "features=[job, code, x]", "--set", "label=y")
    run = run_dir("rows.yaml")
    assert "c17x" not in plaflow("export", run, "--to", "sql").stdout + plaflow("explain", run, "--json").stdout
    assert len(predictions(run, "rows.csv")) == 300


def test_the_draft_of_a_tiny_file_still_learns():
    frame = pd.DataFrame({"pet": ["cat", "dog", "eel", "hen"] * 4, "y": ["fur", "fur", "none", "none"] * 4})
    draft(frame)
    assert result("rows.yaml")["train"]["accuracy"] == 1
    assert "must store rare values" in Path("rows.yaml").read_text(encoding="utf-8")


MESSAGES = [
    "Write to Ann.Müller+x@mail.example.org, please",
    "see HTTPS://example.org/ann?id=7 or WWW.example.org",
    "awww. meet @ 5 or a@b",
    "请写信ann@example.org谢谢",
    "www.a.b",
    "",
]


def test_an_address_or_a_link_is_one_word():
    expected = list(map(words_of, MESSAGES))
    assert expected[:3] == [
        ["write", "to", "(e-mail address)", "please"],
        ["see", "(link)", "or", "(link)"],
        ["awww", "meet", "5", "or", "a", "b"],
    ]
    column = pla_flow.TextColumn.of("text", [(MESSAGES, np.arange(len(MESSAGES)))])
    assert [[column.words[code] for code in codes] for codes in np.split(column.codes, column.starts[1:-1])] == expected


def scores_everywhere(model, texts):
    rows = [{"text": text} for text in texts]
    Path("new.json").write_text(json.dumps(rows))
    code = {}
    exec(plaflow("export", model, "--to", "python").stdout, code)
    scores = [float(row["score"]) for row in predictions(model, "new.json")]
    assert pla_flow.load_model(model).decision_function(rows) == pytest.approx(scores, abs=1e-5)
    assert list(map(code["score"], rows)) == pytest.approx(scores, abs=1e-5)
    return scores


def test_words_store_no_address():
    pd.DataFrame({"text": MESSAGES[:4] * 5, "y": [1, 0, 0, 1] * 5}).to_csv("rows.csv", index=False)
    words = {"use": "words", "columns": ["text"], "ngrams": 2}
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, transform=words, train="logistic")
    assert "example" not in next(run.glob("models/*")).read_text(encoding="utf-8")
    address, link = scores_everywhere(run, ["bo@other.net", "http://other.net"])
    assert address > 0 > link


def test_a_model_of_format_2_still_cuts_addresses_into_words():
    model = Path(__file__).parent.parent / "store" / "addresses-2.json"
    address, words, link = scores_everywhere(model, ["ann@example.org", "ann example org", "www.ann.example.org"])
    assert address == words != link
