"""Lists and phrases keep their own names: in a drafted workflow, in `explain` and in a chart."""

import json

import pla_flow
from support import plaflow, predictions, run_dir, write


def test_a_choice_of_two_words_stays_one_feature():
    tags = ["Hip Hop, jazz", "jazz", "Hip Hop", "folk, jazz"]
    rows = [f'"{tags[at % 4]}",we heard a song number {at} on the radio today,{at % 2}\n' for at in range(40)]
    write("rows.csv", "tags,note,y\n" + "".join(rows))
    plaflow("new", "workflow", "rows.csv", "--set", "lists=[tags]")
    explained = json.loads(plaflow("explain", run_dir("rows.yaml"), "--json").stdout)
    columns = {column["column"]: column for column in explained["columns"]}
    assert {choice["choice"] for choice in columns["tags"]["choices"]} == {"Hip Hop", "jazz", "folk"}
    assert columns["note"]["kind"] == "words"


def test_a_chart_names_a_phrase_as_explain_does():
    rows = [{"note": "not good"}, {"note": "good"}] * 5
    fit = pla_flow.fit("logistic", rows, [0, 1] * 5, transform={"use": "words", "columns": ["note"], "ngrams": 2})
    [term] = fit.model.scorecards()[0].terms
    assert term.levels().names == ["good", "not", "not good"]


def test_a_reason_names_the_absent_choice_that_matters():
    write("rows.csv", "extras,y\n" + "Spa;Parking,no\nSpa,no\nParking,yes\nWifi,yes\n" * 10)
    run = run_dir(load={"use": "csv", "path": "rows.csv", "lists": "extras"}, train="logistic")
    reasons = [row["reason_1"] for row in predictions(run, "rows.csv", "--explain", 1)]
    assert reasons[1:3] == ["extras has Spa", "extras lacks Spa"]
