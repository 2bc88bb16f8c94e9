"""The structured perceptron, from a file to tags."""

import itertools
import json
import random
from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import pla_flow
from pla_flow.compiling import jit
from pla_flow.toolkit import RowInfo, Sequences
from pla_flow_plugins.sequences.tagger import Tagger
from support import DATA, EXAMPLES, metrics, plaflow, predictions, refusal, result, run_dir, stored, workflow, write

STEPS = {"transform": "window", "train": {"use": "structured", "max_epochs": 3}}
NAMES = {"PER": ["Ann", "Bo", "Cy", "May"], "LOC": ["Ulm", "Rio", "York", "May"]}
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def sentences(count, seed=0):
    chance, found = random.Random(seed), []
    for _ in range(count):
        found.append(pairs := [])
        for _ in range(chance.randint(1, 3)):
            pairs.append((chance.choice(["the", "NA", "saw", "5.0", "#", '"', f"w{chance.randrange(99)}"]), "O"))
            kind = chance.choice(list(NAMES))
            pairs += [(chance.choice(NAMES[kind]), f"{place}-{kind}") for place in "BI"[: chance.randint(0, 2)]]
    return found


def conll(name, given):
    write(name, "\n".join("".join(f"{word} {tag}\n" for word, tag in pairs) for pairs in given))
    return {"use": "conll", "path": name}


def tags_of(model, file, *arguments):
    return [line["prediction"] for line in predictions(model, file, *arguments)]


def spans_of(tags):
    """An I- tag that continues nothing starts a span, as in conlleval and seqeval."""
    spans = []
    for at, tag in enumerate(tags):
        if tag.startswith("I-") and at and tags[at - 1][2:] == tag[2:]:
            spans[-1][1] = at
        elif tag != "O":
            spans.append([at, at, tag[2:]])
    return set(map(tuple, spans))


def span_f1(true, given):
    pairs = [(spans_of(one), spans_of(other)) for one, other in zip(true, given, strict=True)]
    return 2 * sum(len(one & other) for one, other in pairs) / sum(len(one) + len(other) for one, other in pairs)


def best_path(scores, transitions):
    """Try every path. Of equal ones, the first when read backwards wins."""

    def total(path):
        return sum(
            own[label] + transitions[before][label]
            for own, before, label in zip(scores, (-1, *path), path, strict=False)
        )

    paths = [path[::-1] for path in itertools.product(range(len(scores[0])), repeat=len(scores))]
    return max(paths, key=total), {path: total(path) for path in paths}


@pytest.mark.parametrize("compiled", [False, True])
def test_viterbi_finds_the_best_of_all_paths(compiled):
    rng = np.random.default_rng(0)
    for trial in range(60):
        tokens, labels = int(rng.integers(1, 7)), int(rng.integers(2, 5))
        table = rng.integers(-2, 3, (tokens + labels + 2, labels)) * 1.0  # whole numbers give many ties
        table[:tokens] *= rng.choice([1, 5]) if trial % 2 else rng.random((tokens, labels))
        table[tokens] = 0
        model = Tagger(tokens, labels, np.arange(table.size), table.ravel(), np.zeros(0))
        data = pla_flow.Dataset(np.eye(tokens))
        vars(data)["info"] = RowInfo(tokens, sequences=Sequences.of_lengths([tokens]))
        with jit.forced(compiled=compiled):
            tags, margins = model.label_sequences(data)
        path, totals = best_path(table[:tokens], table[tokens + 1 :])
        assert tuple(tags) == path if trial % 2 else totals[tuple(tags)] == pytest.approx(totals[path])
        for at, label in enumerate(tags):
            rival = max(total for other, total in totals.items() if other[at] != label)
            lead = margins[at, label] - (margins[at, 1 - label] if labels == 2 else 0)
            assert lead == pytest.approx(totals[path] - rival)


@pytest.mark.parametrize("how", ["always", "never"])
def test_the_example_has_the_weights_of_a_naive_loop(how, monkeypatch):
    monkeypatch.setenv("PLAFLOW_JIT", how)
    text = (EXAMPLES / "tagger.conll").read_text()
    given = [[line.split() for line in part.splitlines()] for part in text.split("\n\n")]
    labels = sorted({tag for pairs in given for _, tag in pairs})
    weights, sums = Counter(), Counter()
    for pairs in given * 10:
        scores = [[weights[f"c0={word}", label] for label in labels] for word, _ in pairs]
        path = best_path(scores, [[weights[before, label] for label in labels] for before in (*labels, "(start)")])[0]
        for sign, tags in ((1, [tag for _, tag in pairs]), (-1, [labels[at] for at in path])):
            for (word, _), before, tag in zip(pairs, ["(start)", *tags], tags, strict=False):
                weights[f"c0={word}", tag] += sign
                weights[before, tag] += sign
        sums.update(weights)
    run = run_dir(EXAMPLES / "tagger.yaml")
    shown = json.loads(plaflow("explain", run, "--json").stdout)
    for label in labels:
        expected = {
            name: total / 50 for (name, own), total in sums.items() if own == label and "=" in name and total > 0
        }
        assert {one["feature"]: one["weight"] for one in shown["features"][label]} == pytest.approx(expected)
        for before in (*labels, "(start)"):
            assert shown["transitions"][before][label] == pytest.approx(sums[before, label] / 50)
    saved = stored(run / "models/structured.json")["model"]["state"]["weights"]
    assert all(saved) and len(saved) == sum(map(bool, sums.values()))


@needs_data
def test_parts_of_speech():
    load = {"use": "conll", "path": DATA / "more/ewt_train.conllu.gz", "label": "upos"}
    found = result(load=load, test={"path": DATA / "more/ewt_test.conllu.gz"}, transform="window", train="structured")
    assert found["train"]["rows"] == 204_577 and found["test"]["accuracy"] >= 0.945
    assert "span_f1" not in found["test"]


@needs_data
def test_names():
    load, test = {"use": "conll", "path": DATA / "more/uner_dev.iob2.gz"}, DATA / "more/uner_test.iob2.gz"
    run = run_dir(load=load, test={"path": test}, transform="window", train="structured")
    [found] = stored(run / "metrics.json")["results"]
    lines = predictions(run, test, "--keep", "c2", "--keep", "sequence")
    parts = [list(part) for _, part in itertools.groupby(lines, lambda line: line["sequence"])]
    true, given = ([[line[key] for line in part] for part in parts] for key in ("c2", "prediction"))
    assert found["test"]["span_f1"] >= 0.53
    assert found["test"]["span_f1"] == pytest.approx(span_f1(true, given), abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_no_batch_or_block_changes_a_tag(seed, monkeypatch):
    run = run_dir(load=conll("train.conll", sentences(20, seed)), **STEPS)
    new = sentences(15, seed + 10)
    conll("new.conll", new)
    arguments = run, "new.conll", "--keep", "sequence", "--keep", "token"
    whole = predictions(*arguments)
    chance = random.Random(seed)
    for _ in range(3):
        monkeypatch.setattr("pla_flow.model.predictor._BLOCK_CELLS", chance.randint(1, 60))
        monkeypatch.setattr("pla_flow_plugins.sequences.conll._CHUNK_BYTES", chance.randint(20, 90))
        monkeypatch.setattr("pla_flow_plugins.sequences.conll._BATCH_TOKENS", chance.randint(1, 20))
        monkeypatch.setattr("pla_flow_plugins.sequences.window._MOST_REMEMBERED", chance.randint(1, 20))
        assert predictions(*arguments) == whole
    model, words = pla_flow.load_model(run), [[word for word, _ in pairs] for pairs in new]
    one_by_one = list(map(model.predict, words))
    assert model.predict([[], *words]) == [[], *one_by_one]
    assert list(itertools.chain(*one_by_one)) == [line["prediction"] for line in whole]


def test_a_broken_line_in_a_late_batch_leaves_no_output(monkeypatch):
    run = run_dir(load=conll("train.conll", sentences(10)), **STEPS)
    monkeypatch.setattr("pla_flow_plugins.sequences.conll._CHUNK_BYTES", 20)
    monkeypatch.setattr("pla_flow_plugins.sequences.conll._BATCH_TOKENS", 5)
    done = plaflow("predict", run, write("new.conll", "Ann\nsaw\n\n" * 50 + "Bo Cy\n"), code=2)
    assert "line 151" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("token", "view", "expected"),
    [
        ("İzmir", "lower", "izmir"),
        ("Cafe\u0301", "suffix2", "fé"),
        ("Cafe\u0301", "shape", "Xx"),
        ("किताबें", "shape", "c"),
        ("الْكِتَابُ", "shape", "c"),
        ("می\u200cروم", "shape", "c"),
        ("Größe-3", "shape", "Xx-d"),
    ],
)
def test_views_of_other_languages(token, view, expected):
    model = pla_flow.load_model(run_dir(load=conll("a.conll", [[(token, "A"), (token, "B")]]), **STEPS))
    [window] = model.preparation.transforms
    assert [own["values"] for own in window.views if own["view"] == view] == [[expected]]


def test_blank_tokens_are_tagged_alike_from_a_file_and_in_python():
    write("a.tsv", "a\tX\n \tGAP\n10\xa0000\tNUM\n\n\xa0\tGAP\nb c\tY\n\na\tX\n\n \tGAP\n\n" * 3)
    plaflow("new", "workflow", "a.tsv")
    run = run_dir("a.yaml")
    lines = predictions(run, "a.tsv", "--keep", "token")[:3]
    assert [(line["token"], line["prediction"]) for line in lines] == [("a", "X"), (" ", "GAP"), ("10\xa0000", "NUM")]
    scores = pla_flow.load_model(run).decision_function(["a", "\xa0", "10\xa0000"]).max(axis=1)
    assert scores.tolist() == [float(line["score"]) for line in lines]


def test_the_penn_treebanks_tags_are_written_as_they_are():
    pairs = [("(", "-LRB-"), ("--", ":"), (",", ","), ('"', "''"), ("$", "$"), (")", "-RRB-")]
    run = run_dir(load=conll("a.conll", [pairs] * 5), **STEPS)
    lines = predictions(run, "a.conll", "--keep", "token")
    assert [(line["token"], line["prediction"]) for line in lines] == pairs * 5


def test_jobs_change_no_result():
    file = workflow(load=conll("train.conll", sentences(20)), split={"folds": 2}, repeat=2, **STEPS)
    assert metrics(file, "--jobs", 1)["results"] == metrics(file, "--jobs", 2)["results"]


@pytest.mark.parametrize("split", [{"test": 0.3}, {"folds": 3}, {"test": 0.3, "stable": True}])
def test_a_split_keeps_sequences_whole(split):
    given = sentences(30)
    run = run_dir(load=conll("train.conll", given), split=split, report="predictions", **STEPS)
    lines = pd.read_csv(run / "predictions-structured.csv")
    lines["sentence"] = np.repeat(range(30), list(map(len, given)))[lines["row"]]
    assert (lines.groupby("sentence")["part"].nunique() == 1).all()
    assert (lines["sentence"].diff() != 0).sum() == 30 and "test" in set(lines["part"])


def test_a_table_gives_the_same_tags_though_its_sequences_are_mixed(monkeypatch):
    given = sentences(20)
    rows = [(step, at, *pair) for at, pairs in enumerate(given) for step, pair in enumerate(pairs)]
    frame = pd.DataFrame(rows, columns=["step", "visit", "word", "tag"]).sort_values("step", kind="stable")
    frame.drop(columns="step").to_csv("log.csv", index=False)
    expected = np.array(tags_of(run_dir(load=conll("train.conll", given), **STEPS), "train.conll"))[
        frame.index
    ].tolist()
    run = run_dir(load={"use": "csv", "path": "log.csv", "sequence": "visit"}, **STEPS)
    monkeypatch.setattr("pla_flow.model.predictor._BLOCK_CELLS", 10)
    assert tags_of(run, "log.csv", "--keep", "visit") == expected
    assert pla_flow.load_model(run).predict(frame).tolist() == expected


def test_a_blank_cell_continues_a_sequence_but_not_into_the_next_file():
    write("logs/a.csv", "visit,event,state\nv1,open,new\n,pay,done\nv2,open,new\n,quit,lost\n")
    write("logs/b.csv", "visit,event,state\nv1,open,new\n,pay,done\n")
    assert "6 rows in 3 sequences" in plaflow("inspect", "logs", "--set", "sequence=visit").stdout
    write("logs/b.csv", "visit,event,state\n,open,new\nv1,pay,done\n")
    said = plaflow("inspect", "logs", "--set", "sequence=visit", code=2).stderr
    assert "b.csv, line 2: the `sequence` column is blank" in said


def test_numbers_and_other_columns_count():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"run": np.arange(300) // 6, "event": rng.choice(["a", "b"], 300), "load": rng.choice([0.5, 9.5], 300)}
    )
    frame["state"] = np.where(frame.groupby("run")["load"].shift() > 5, "hot", "cold")
    frame.to_csv("log.csv", index=False)
    plaflow("new", "workflow", "log.csv", "--set", "sequence=run")
    run = run_dir("log.yaml")
    assert stored(run / "metrics.json")["results"][0]["test"]["accuracy"] > 0.95
    assert pla_flow.load_model(run).predict([("a", 9.5), {"event": "b", "load": 0.5}]) == ["cold", "hot"]


def test_an_inside_tag_needs_its_start_unless_training_had_none():
    given = [[("New", "B-LOC"), ("York", "I-LOC")], [("in", "O"), ("Ulm", "B-LOC")]]
    model = pla_flow.load_model(run_dir(load=conll("a.conll", given), **STEPS))
    assert "I-LOC" not in [
        tags[-1] for tags in model.predict([["York"], ["in", "in", "York"]]) if "B-LOC" not in tags[:-1]
    ]
    model = pla_flow.load_model(run_dir(load=conll("a.conll", [*given, [("York", "I-LOC")]]), **STEPS))
    assert model.predict(["York"]) == ["I-LOC"]


def test_select_require_and_evaluate_take_span_metrics():
    load, test = conll("train.conll", sentences(30)), conll("test.conll", [*sentences(15, 1), [("1", "I-LST")]])
    choosing = {"sweep": {"transform.window.views": [{}, {"length": [0]}]}, "select": {"by": "span_f1", "folds": 2}}
    run = run_dir(load=load, test=test, require={"test.span_f1": 0.2}, **choosing, **STEPS)
    schema = json.loads(plaflow("schema").stdout)
    assert jsonschema.Draft202012Validator(schema).is_valid({"load": load, **choosing, **STEPS})
    [found] = stored(run / "metrics.json")["results"]
    [scored] = json.loads(plaflow("evaluate", run, "test.conll", "--json").stdout)["models"]
    assert scored["span_f1"] == found["test"]["span_f1"]
    assert scored["intervals"]["span_f1"][0] < scored["span_f1"] < scored["intervals"]["span_f1"][1]
    assert "span F1" in plaflow("evaluate", run_dir(load=load, **STEPS), "test.conll").stdout


def test_the_guard_passes_more_data_and_stops_swapped_labels():
    file = workflow(load=conll("train.conll", sentences(150)), split={"test": 0.3, "stable": True}, **STEPS)
    plaflow("run", file)
    conll("train.conll", sentences(170))
    assert "not compared" not in plaflow("run", file).output
    swapped = {"B-PER": "O", "O": "B-LOC", "B-LOC": "B-PER", "I-PER": "I-LOC", "I-LOC": "I-PER"}
    conll("train.conll", [[(word, swapped[tag]) for word, tag in pairs] for pairs in sentences(170)])
    assert "`latest`" in plaflow("run", file, code=3).output


def test_the_draft_runs_and_its_page_suits_a_tagger():
    conll("names.txt", sentences(30))
    plaflow("new", "workflow", "names.txt")
    page = (run_dir("names.yaml") / "report.html").read_text(encoding="utf-8")
    assert "span F1 is" in page and "Score a row" not in page


def test_what_cannot_apply_is_refused_by_name():
    load = conll("train.conll", sentences(10))
    assert "threshold: structured" in refusal(load=load, threshold=0.5, **STEPS)
    assert "calibrate: structured" in refusal(load=load, calibrate=True, **STEPS)
    assert "`sequence: COLUMN`" in refusal(load="iris", **STEPS)
    assert "`sequence: COLUMN`" in refusal(load="iris", train="structured")
    assert "no view 'stem'" in refusal(
        load=load, transform={"use": "window", "views": {"stem": [0]}}, train="structured"
    )
    assert "boundary: no figure" in plaflow("run", workflow(load=load, report="boundary", **STEPS)).output
    run = run_dir(load=load, **STEPS)
    for target in ("python", "sql", "onnx", "points"):
        assert "tags sequences" in plaflow("export", run, "--to", target, "-o", "out", code=2).stderr
    with pytest.raises(pla_flow.DataError, match="list of tokens"):
        pla_flow.load_model(run).predict("Ann saw Bo")


@pytest.mark.slow
def test_sequences_of_one_token_and_of_a_million():
    run = run_dir(load=conll("train.conll", [[("a", "X")], [("b", "Y")]]), train="structured")
    assert tags_of(run, write("one.txt", "b")) == ["Y"]
    lines = plaflow("predict", run, write("long.txt", "a\nb\n" * 500_000)).stdout.splitlines()
    assert len(lines) == 1_000_001 and lines[-1].startswith("Y,")
    assert "has no tokens" in plaflow("predict", run, write("empty.conll", ""), code=2).stderr
    assert Path(run, "models/structured.json").stat().st_size < 2000


def test_several_taggers_are_compared_by_span_f1_on_the_page_and_in_the_figure():
    sweep = {"train.structured.max_epochs": [1, 2]}
    run = run_dir(load=conll("a.txt", sentences(30)), sweep=sweep, report=["html", "comparison"], **STEPS)
    assert "Span F1 on the training rows" in (run / "report.html").read_text(encoding="utf-8")
    assert (run / "comparison.png").exists()
