"""Curves, words, and the workflow that is drafted from them."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import pla_flow
from pla_flow.toolkit import words_of
from support import plaflow, predictions, result, run_dir, stored

TEXTS = st.lists(st.text("abAB12 .,'_é£\n免费ßि\u2019", max_size=30), min_size=4, max_size=12)


@given(TEXTS, TEXTS, st.integers(1, 3), st.integers(1, 2), st.sampled_from(["presence", "count", "tfidf"]))
def test_words_are_scikit_learns_features(texts, new, ngrams, min_count, value):
    texts = [*texts, "ab ab", "ab"]
    step = {"use": "words", "columns": ["text"], "ngrams": ngrams, "min_count": min_count, "value": value}
    model = pla_flow.fit(
        "pla", pd.DataFrame({"text": texts}), np.arange(len(texts)) % 2, transform=step, max_epochs=1
    ).model
    settings = {"tokenizer": words_of, "token_pattern": None, "lowercase": False, "binary": value == "presence"}
    theirs = (TfidfVectorizer if value == "tfidf" else CountVectorizer)(
        ngram_range=(1, ngrams), min_df=min_count, **settings
    )
    expected = pd.DataFrame(theirs.fit(texts).transform(new).toarray(), columns=theirs.get_feature_names_out())
    data = model.preparation.apply(model.table_of(pd.DataFrame({"text": new})))
    names = [name.removeprefix("text: ") for name in data.feature_names]
    assert sorted(names) == sorted(expected) and data.X.toarray() == pytest.approx(expected[names].to_numpy())


@pytest.mark.parametrize("length", [1, 3])
def test_char_ngrams_are_scikit_learns_if_five_rows_have_them(length):
    rng = np.random.default_rng(0)
    texts = ["".join(letters) for letters in rng.choice(list("abcé  "), (120, 14))]
    texts = [" ".join(word for word in text.split() if len(word) > 1) for text in texts]
    step = {"use": "words", "columns": ["text"], "char_ngrams": length, "value": "count"}
    model = pla_flow.fit("pla", {"text": texts[:80]}, np.arange(80) % 2, transform=step, max_epochs=1).model
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(length, length), min_df=5).fit(texts[:80])
    expected = pd.DataFrame(theirs.transform(texts[80:]).toarray(), columns=theirs.get_feature_names_out())
    data = model.preparation.apply(model.table_of(pd.DataFrame({"text": texts[80:]})))
    found = pd.DataFrame(data.X.toarray(), columns=data.feature_names).filter(like="#")
    found.columns = [name.removeprefix("text: #").replace("<", " ").replace(">", " ") for name in found]
    assert found.T.groupby(level=0).sum().T.to_dict("list") == expected.to_dict("list")


def test_char_ngrams_score_a_new_word_and_explanations_name_whole_words():
    texts = ["my refund", "refunds please", "my card", "cards please"] * 5 + ["zygmunt@example.org"] * 5 + ["quixote"]
    pd.DataFrame({"text": texts, "y": [1, 1, 0, 0] * 5 + [0] * 6}).to_csv("rows.csv", index=False)
    step = {"use": "words", "columns": ["text"], "char_ngrams": 3}
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, transform=step, train="logistic", report="effects")
    saved = next(run.glob("models/*")).read_text(encoding="utf-8")
    assert "#fun" in saved and not any(part in saved for part in ("zyg", "xam", "uix", "#mai"))

    pd.DataFrame({"text": ["refunded", "cardz", "refund", "zzz"], "n": 1}).to_csv("new.csv", index=False)
    rows = predictions(run, "new.csv", "--explain", 1)
    assert [row["prediction"] for row in rows[:2]] == ["1", "0"]
    assert [row["reason_1"] for row in rows[:2]] == ["text has refunded", "text has cardz"]
    [column] = json.loads(plaflow("explain", run, "--json").stdout)["columns"]
    effects = {word["word"]: word["effect"] for word in column["words"]}
    assert effects.keys() == {"my", "please", "refund", "refunds", "card", "cards", "(e-mail address)"}
    assert effects["refund"] == pytest.approx(float(rows[2]["score"]) - float(rows[3]["score"]), abs=1e-4)


def test_words_of():
    assert words_of("Don’t pay £5, call 0800123456: 免费 हिंदी") == [
        "don",
        "t",
        "pay",
        "£",
        "5",
        "call",
        "(long number)",
        "免",
        "费",
        "हिंदी",
    ]


WORDS = st.sampled_from(["a", "A", "abcdefg", "abcdefgh", "Abcdefgh", "x" * 5000, "É", "免费", "’", "12345", "\0"])


@given(st.lists(st.lists(WORDS | st.text(max_size=9)).map(" ".join), min_size=1))
def test_a_column_is_cut_as_each_of_its_texts_is(either_way, texts):
    assert_cut_alike(texts, [*range(len(texts)), 0, -1])


PARTS = st.sampled_from(["a", "é", "免", " ", "\n", ".", "@", "a@b.c", "wWw.", "ww", "http://", ":/"])


@given(st.lists(st.lists(PARTS, max_size=9).map("".join), min_size=1))
def test_addresses_are_found_in_a_column_as_in_each_of_its_texts(texts):
    assert_cut_alike(texts, list(range(len(texts))))


def test_thousands_of_different_words_stay_apart(either_way):
    words = np.array([f"w{number:x}" + "long" * (number % 3) for number in range(3000)])
    assert_cut_alike(list(map(" ".join, np.random.default_rng(0).choice(words, (8, 1500)))), list(range(8)))


def assert_cut_alike(texts, rows):
    column = pla_flow.TextColumn.of("text", [(texts, np.array(rows))] * 2)
    found = [[column.words[code] for code in codes] for codes in np.split(column.codes, column.starts[1:-1])]
    assert found == [words_of([*texts, ""][row]) for row in rows] * 2


def test_free_text_under_features_becomes_words():
    rng = np.random.default_rng(0)
    drawn = rng.choice([f"word{letter}" for letter in "abcdefghijklmnopqrst"], (6000, 8))
    pd.DataFrame({"message": map(" ".join, drawn), "x": 1.5, "y": (drawn == "worda").any(axis=1)}).to_csv(
        "r.csv", index=False
    )
    found = result(load={"use": "csv", "path": "r.csv", "features": ["message"]}, split={"test": 0.2}, train="pla")
    assert found["test"]["accuracy"] == 1 and len(found["weights"]) == 20


def random_texts(rows, length, words):
    """Some words come twice in one row and in no other, and some rows are empty."""
    rng = np.random.default_rng(0)
    names = np.array(list(map("".join, product("abcdefghijklmnopq", repeat=4)))[:words], object)
    texts = [" ".join(names[rng.integers(words, size=rng.integers(length))]) for _ in range(rows)]
    return [f"{text} only{at} only{at}" if at % 50 == 1 else text for at, text in enumerate(texts)]


@pytest.mark.slow_except("interpreted", "averaged")
@pytest.mark.parametrize("trainer", ["averaged", "logistic", "arow"])
def test_words_train_and_score_exactly_as_their_matrix_of_ones_does(either_way, trainer):
    texts, y = random_texts(60, 40, 200), np.arange(60) % 2
    of_words = pla_flow.fit(trainer, {"text": texts}, y, transform={"use": "words", "columns": ["text"]}, max_epochs=2)
    X = CountVectorizer(binary=True, min_df=2).fit_transform(texts)
    of_matrix = pla_flow.fit(trainer, X, y, max_epochs=2)
    assert of_words.model.weights.tolist() == of_matrix.model.weights.tolist()
    assert of_words.model.decision_function({"text": texts}).tolist() == of_matrix.model.decision_function(X).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("steps", [{}, {"transform": {"use": "words", "columns": ["text"]}}])
def test_a_file_of_several_batches_and_many_words_has_scikit_learns_vocabulary(steps):
    texts = random_texts(9000, 80, 70_000)  # more words than 16 bits can number
    pd.DataFrame({"text": texts, "y": np.arange(9000) % 2}).to_csv("r.csv", index=False)
    run = run_dir(load={"use": "csv", "path": "r.csv", "features": ["text"]}, train="logistic", **steps)
    model = pla_flow.load_model(run)
    theirs = CountVectorizer(binary=True, min_df=2)
    X = theirs.fit_transform(texts)
    [vocabulary] = model.preparation.transforms[0].vocabularies
    assert vocabulary.terms == theirs.get_feature_names_out().tolist()
    assert vocabulary.counts == X.sum(axis=0).A1.tolist()
    assert model.decision_function({"text": texts}) == pytest.approx(X @ model.weights + model.bias)


def test_the_draft_for_very_many_texts_takes_the_last_weights_of_fewer_epochs():
    drawn = np.random.default_rng(0).choice([f"word{letter}" for letter in "abcdefghijklmnopqrst"], (110_000, 6))
    pd.DataFrame({"text": map(" ".join, drawn), "y": (drawn == "worda").any(axis=1)}).to_csv("r.csv", index=False)
    plaflow("new", "workflow", "r.csv")
    assert "max_epochs: 14, l2: 4, returns: last" in Path("r.yaml").read_text(encoding="utf-8")
    assert result("r.yaml", "--set", "report=metrics")["test"]["accuracy"] == 1


def test_bins_learn_a_bend_and_a_flag_learns_a_gap():
    rng = np.random.default_rng(0)
    x, gap = rng.uniform(-3, 3, 3000), rng.random(3000) < 0.2
    X, y = np.where(gap, np.nan, x)[:, None], (np.abs(x) > 1.5) | gap
    model = pla_flow.fit("logistic", X, y, transform=[{"use": "impute", "flag": True}, "bins"]).model
    assert model.predict([[-99], [-2], [0], [1], [2], [np.nan]]).tolist() == [True, True, False, False, True, True]


@pytest.mark.parametrize(("count", "classes"), [(17, 2), (300, 2), (300, 4)])
def test_the_drafted_workflow_runs(count, classes):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, classes - 0.4, count).round(3)
    pd.DataFrame({"x": x, "kind": rng.choice(["p", "q"], count), "y": np.array(list("zyxw"))[x.astype(int)]}).to_csv(
        "r.csv", index=False
    )
    plaflow("new", "workflow", "r.csv")
    plaflow("run", "r.yaml")
    [row] = stored("runs/r/latest/metrics.json")["summary"]
    rarest = pd.read_csv("r.csv")["y"].value_counts().idxmin()
    assert row["test.auc"]["mean"] > 0.95 and row["held_out"]["positive"] == (rarest if classes == 2 else None)


@pytest.mark.slow
def test_spam_in_three_commands(data):
    plaflow("new", "workflow", data / "more/sms.tsv")
    plaflow("run", "sms.yaml")
    assert stored("runs/sms/latest/metrics.json")["summary"][0]["test.accuracy"]["mean"] >= 0.98
    [column] = json.loads(plaflow("explain", "runs/sms/latest", "--json").stdout)["columns"]
    assert {"free", "txt", "call"} <= {word["word"] for word in column["words"] if word["effect"] > 0}
