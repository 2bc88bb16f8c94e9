"""The page for someone who must decide. Its numbers are those of `metrics.json`, or a recount from `predict`."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from support import EXAMPLES, latest, plaflow, predictions, process, run_dir, stored, workflow, write

WIDTHS = (390, 768, 844, 1280)


def loans(rows=1500, seed=1):
    """About a tenth are bad. A missing income has the largest effect."""
    rng = np.random.default_rng(seed)
    rate, income, term = (
        rng.uniform(5, 25, rows).round(2),
        rng.uniform(20, 60, rows).round(),
        rng.integers(2, size=rows),
    )
    has_gap = rng.random(rows) < 0.06
    odds = -5.5 + 0.16 * rate + 0.5 * term + 2.5 * has_gap
    return pd.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "rate": rate,
            "income": np.where(has_gap, np.nan, income),
            "term": np.array(["short", "long"])[term],
            "loan": np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "bad", "good"),
        }
    )


def loan_steps(positive="bad", **more):
    loans().to_csv("loans.csv", index=False)
    loans(600, seed=2).to_csv("new.csv", index=False)
    load = {"use": "csv", "path": "loans.csv", "positive": positive}
    rows = {} if "split" in more else {"test": {"use": "csv", "path": "new.csv"}}
    return {"load": load, **rows, "train": "additive", "report": ["metrics", "predictions", "html"], **more}


def source(run):
    return (run / "report.html").read_text(encoding="utf-8").replace("<wbr>", "")


def text(markup):
    return " ".join(html.unescape(re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", " ", markup, flags=re.S)).split())


def table(page, name):
    markup = re.search(rf'id="{name}".*?</thead>(.*?)</table>', page, re.S)[1]
    return [list(map(text, re.findall(r"<t[dh].*?</t[dh]>", line, re.S))) for line in markup.split("</tr>")[:-1]]


def cutoffs(run):
    return json.loads(re.search(r'<script id="cut-data".*?>(.*?)</script>', source(run))[1])


def confusion(run):
    return np.sum([result["test"]["confusion"] for result in stored(run / "metrics.json")["results"]], axis=0)


LINEAR = {"transform": ["impute", "standardize"], "train": {"use": "averaged", "max_epochs": 5}}
SETTINGS = {
    "default": {},
    "number": {"threshold": 0.137},
    "tuned": {"threshold": {"recall": 0.7}, **LINEAR},
    "calibrated": {"calibrate": True, **LINEAR},
    "folds": {"split": {"folds": 3}, "calibrate": True, "threshold": "f1", **LINEAR},
    "rare negative": {"positive": "good"},
}


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_each_number_is_a_stored_one_or_a_recount(settings):
    steps = loan_steps(**settings)
    run = run_dir(**steps)
    page, data = source(run), cutoffs(run)
    bad = int(settings.get("positive") != "good")
    counts = confusion(run)
    assert [[int(cell.replace(",", "")) for cell in line[1:]] for line in table(page, "confusion")] == counts.tolist()
    assert data["stops"][data["own"]][1:3] == [counts[bad, bad], counts[1 - bad, bad]]
    assert (data["sought"], data["others"]) == (counts[bad].sum(), counts[1 - bad].sum())
    assert f"Its AUC is {stored(run / 'metrics.json')['summary'][0]['test.auc']['mean']:.3f}" in page

    if "split" in settings:
        rows = pd.read_csv(next(run.glob("predictions-*.csv")))
    else:
        rows = pd.DataFrame(predictions(run, "new.csv")).assign(label=loans(600, seed=2).loan)
    values, is_bad = rows.get("probability", rows.score).astype(float).to_numpy(), (rows.label == "bad").to_numpy()
    assert len(data["stops"]) > 60
    for at, (cut, caught, false_alarms, _) in enumerate(data["stops"]):
        flagged = rows.prediction == "bad" if at == data["own"] else (values >= float(cut)) == bad
        assert [caught, false_alarms] == [(flagged & is_bad).sum(), (flagged & ~is_bad).sum()]

    tenth = len(rows) // 10
    held = is_bad[np.argsort(-values if bad else values)[:tenth]].sum()
    assert f"holds {held / is_bad.sum():.0%} of the rows where loan is bad. That tenth is {tenth} of" in page
    assert f"{len(rows):,} held-out rows, and it has {held} of those {is_bad.sum()} rows." in page
    assert "It is right on" not in page

    assert ('id="calibration"' in page) == ("probability" in rows)
    if "probability" in rows:
        risks, groups = values if bad else 1 - values, table(page, "calibration")
        for span, size, expected, actual in groups:
            low, high = (float(end) / 100 for end in re.findall(r"[\d.]+", span))
            inside = (low <= risks) & (risks < high)
            assert [size, actual] == [f"{inside.sum():,}", f"{is_bad[inside].sum()}"]
            assert float(expected) == pytest.approx(risks[inside].sum(), abs=0.0501)
        assert sum(int(group[1].replace(",", "")) for group in groups) == len(rows)

    _, caught, false_alarms, setting = data["stops"][len(data["stops"]) // 2]
    steps.pop("threshold", None)
    file = workflow(**steps | {"report": "metrics"})
    write(file, f"{file.read_text()}threshold: {setting}\n")
    assert confusion(run_dir(file))[[bad, 1 - bad], bad].tolist() == [caught, false_alarms]


def drafted(frame, *options):
    frame.to_csv("rows.csv", index=False)
    plaflow("new", "workflow", "rows.csv", *options)
    return run_dir("rows.yaml")


def test_a_drafted_page_has_its_parts_in_order_and_no_row():
    page = source(drafted(loans()))
    headings = re.findall(r"<h2>(.*?)</h2>", page)
    assert headings[:4] == ["Choose a cut-off", "What matters", "Where it fails", "What was left out"]
    assert "What was left out id row numbers" in text(page)
    assert 'id="playbacks"' not in page and "<img" not in page
    [income] = re.findall(r'<svg[^>]*"The effect of income".*?</svg>', page)
    assert ">missing<" in income and re.search(r"income \S+ \(a missing cell has the largest effect: \+", text(page))


def test_the_terminal_and_the_page_agree_on_the_top_tenth():
    said = plaflow("run", workflow(**loan_steps(split={"test": 451}))).output
    share = re.search(r"hold (\d+%) of that class", " ".join(said.split()))[1]
    page = source(latest())
    assert f"holds {share} of the rows where loan is bad. That tenth is 46 of the 451" in page


def test_a_drafted_page_needs_no_matplotlib():
    drafted(loans(300))
    imported = process("run", "rows.yaml", "--set", "report=html", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "jinja2" in imported and "matplotlib" not in imported


def test_every_column_has_a_chart_or_a_reason():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 13)).round(2)).add_prefix("x")
    frame.assign(y=frame.sum(axis=1) + rng.normal(size=400) > 0).to_csv("rows.csv", index=False)
    steps = {"load": {"use": "csv", "path": "rows.csv"}, "split": {"test": 0.2}, "report": "html"}
    for most in (13, 4):
        page = source(run_dir(**steps, train={"use": "additive", "pairs": 0, "max_columns": most}))
        drawn = re.findall(r'"The effect of (x\d+)"', page)
        unused = re.findall(r"x\d+", re.search(r'id="left-out".*?</section>', page, re.S)[0])
        assert len(drawn) == most and sorted(drawn + unused) == sorted(frame.columns)


def messages(classes):
    """Each class has a word of its own, but `topic_01` mostly uses that of `topic_00`."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=60 * classes)
    words = np.where((labels == 1) & (rng.random(len(labels)) < 0.8) & (classes > 2), 0, labels)
    fillers = rng.choice(["please", "help", "today", "my", "card", "again", "why", "now"], (len(labels), 5))
    texts = [f"{' '.join(filler)} word{chr(97 + word)}" for filler, word in zip(fillers, words, strict=True)]
    names = [f"topic_{label:02}_with_a_name_that_goes_on_and_on" for label in labels]
    pd.DataFrame({"text": texts, "topic": names}).to_csv("rows.csv", index=False)
    steps = {"transform": {"use": "words", "columns": ["text"]}, "train": {"use": "logistic", "max_epochs": 5}}
    return run_dir(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.3}, **steps, report=["metrics", "html"])


def test_a_text_has_its_words_for_and_against():
    page = text(source(messages(2)))
    assert re.search(r"Words for topic_01\w+ wordb \+", page) and re.search(r"Words against topic_01\w+ worda -", page)


def test_many_classes_have_the_worst_ones_and_the_confused_pairs():
    run = messages(14)
    page, counts = source(run), confusion(run)
    f1 = 2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))
    worst = table(page, "worst")
    assert [f1[int(line[0][6:8])] for line in worst] == sorted(f1)[:10]
    for name, found, wrongly, score in worst:
        at = int(name[6:8])
        right = counts[at, at]
        assert [found, wrongly] == [f"{right} of {counts[at].sum()}", f"{counts[:, at].sum() - right}"]
        assert score == f"{f1[at]:.2f}"
    true, given, rows = table(page, "pairs")[0]
    most = (counts - np.diag(counts.diagonal())).max()
    assert rows == f"{most} of {counts[int(true[6:8])].sum()}" and counts[int(true[6:8]), int(given[6:8])] == most
    lines = table(page, "confusion")
    shown = [int(re.search(r"topic_(\d+)", line[0])[1]) for line in lines]
    assert [list(map(int, line[1:-1])) for line in lines] == counts[np.ix_(shown, shown)].tolist()
    assert [sum(map(int, line[1:])) for line in lines] == counts[shown].sum(axis=1).tolist()
    assert page.count("<h3>Words for") == 14


def test_a_comparison_comes_first_and_a_tie_has_no_winner():
    page = source(run_dir(EXAMPLES / "six_points.yaml", "--set", "report=html"))
    assert "all 3 tie" in page and page.count('<tr class="best">') == 3
    assert page.index('id="results"') < page.index('id="player"') and 'id="cutoff"' not in page


def test_a_sweep_over_the_data_has_no_winner():
    page = source(run_dir(EXAMPLES / "caltech.yaml", "--set", "repeat=3", "--set", "report=html"))
    assert "have no winner" in page and 'class="best"' not in page


def test_trainers_on_a_rare_class_are_compared_by_auc():
    trainers = [{"use": "pla", "max_updates": 1}, "least_squares", {"use": "logistic", "max_epochs": 3}]
    run = run_dir(**loan_steps(transform=LINEAR["transform"], train=trainers))
    best = max(stored(run / "metrics.json")["summary"], key=lambda row: row["test.auc"]["mean"])
    page = source(run)
    assert page.index("By AUC on the test rows") < page.index(f"A closer look at {best['trainer']}")
    assert f"Its AUC is {best['test.auc']['mean']:.3f}" in page


def test_a_model_without_updates_is_in_the_player_of_a_lesson():
    run = run_dir(load={"use": "blobs", "n": 60}, train="least_squares", report=["metrics", "html"])
    [playback] = json.loads(re.search(r'<script id="playbacks".*?>(.*?)</script>', source(run))[1])
    [result] = stored(run / "metrics.json")["results"]
    assert [frame["errors"] for frame in playback["frames"]] == [result["train"]["errors"]]


def test_folds_with_and_without_probabilities_share_no_cutoff():
    loans(400).to_csv("rows.csv", index=False)
    steps = {"split": {"folds": 2}, "transform": LINEAR["transform"], "select": {"by": "auc", "folds": 2}}
    train = [{"use": "logistic", "max_epochs": 2}, "least_squares"]
    load = {"use": "csv", "path": "rows.csv", "positive": "bad"}
    run = run_dir(load=load, **steps, train=train, report=["metrics", "html"])
    assert len({result["trainer"] for result in stored(run / "metrics.json")["results"]}) == 2
    assert 'id="cutoff"' not in source(run) and 'id="confusion"' in source(run)


def test_the_page_that_report_rebuilds_is_the_same():
    run = run_dir(**loan_steps(threshold="f1"))
    first = source(run)
    (run / "report.html").unlink()
    plaflow("report", run, "html")
    assert source(run) == first


def show(page, run, width):
    page.resize((width, 720))
    page.visit((run / "report.html").resolve().as_uri())


def test_the_cutoff_follows_the_mouse_a_finger_and_the_keys(page):
    run = run_dir(**loan_steps())
    risks = np.array([float(row["probability"]) for row in predictions(run, "new.csv")])
    is_bad = (loans(600, seed=2).loan == "bad").to_numpy()

    def checked_cut():
        cut = float(page.text("#cut-yaml").removeprefix("threshold: "))
        flagged = risks >= cut
        counts = [(flagged & is_bad).sum(), (~flagged & is_bad).sum(), (flagged & ~is_bad).sum()]
        assert page.text("#caught, #missed, #false-alarms") == " ".join(map(str, counts))
        return cut

    show(page, run, 390)
    cuts = [checked_cut()]
    for selector, pointer, pixels in (("#cut", "mouse", -30), ("#cut", "touch", -60), ("#cut-chart", "touch", -90)):
        x, y = page.centre(selector)
        page.drag((x, y), (x - 20, y), (x + pixels, y), pointer=pointer)
        cuts.append(checked_cut())
    x, y = page.centre("#cut-chart")
    page.drag((x, y), (x - 110, y))
    cuts.append(checked_cut())
    page.press("Left")
    cuts.append(checked_cut())
    assert cuts[0] == 0.5 and cuts == sorted(set(cuts), reverse=True)

    page.choose("#miss-cost", 7)
    page.choose("#flag-cost", 1)
    page.click("#cut-cheapest")
    costs = [7 * (is_bad.sum() - caught) + wrong for _, caught, wrong, _ in cutoffs(run)["stops"]]
    flagged = risks >= checked_cut()
    assert 7 * (is_bad & ~flagged).sum() + (flagged & ~is_bad).sum() == min(costs)
    assert page.text("#cut-cost").startswith(f"The errors cost {min(costs)} here. No cut-off")
    page.click("#cut-reset")
    assert checked_cut() == 0.5


def awkward():
    """Six uneven classes and long names, some of which look like markup."""
    rng = np.random.default_rng(0)
    names = ["</text><img src=x>", "<script>alert(1)</script>", "{{ 7*7 }}", "long" * 30, "e", "f"]
    size = rng.normal(size=400).round(2)
    labels = np.digitize(size + rng.normal(size=400) / 2, [-1.5, -1, 0, 1, 1.5])
    columns = {names[0]: size, names[3]: rng.choice(names[:4], 400), "<b>y": np.array(names)[labels]}
    pd.DataFrame(columns).to_csv("rows.csv", index=False)
    train = {"use": "additive", "pairs": 0}
    return run_dir(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.3}, train=train, report="html")


PAGES = {
    "two classes": lambda: run_dir(**loan_steps()),
    "awkward names": awkward,
    "many classes": lambda: messages(14),
    "a comparison": lambda: run_dir(EXAMPLES / "six_points.yaml", "--set", "report=[html, comparison]"),
}


@pytest.mark.parametrize("make", PAGES.values(), ids=PAGES)
def test_nothing_overflows_and_charts_keep_their_size(page, make):
    run = make()
    for width in WIDTHS:
        show(page, run, width)
        page.each("details", "node.open = true")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert max(page.each("table, img, svg, input", "node.getBoundingClientRect().right")) <= width
        assert min(page.each("#results td:first-child", "node.clientWidth")) > 80
        assert all(size > 330 for size in page.each(".chart", "node.getBoundingClientRect().width"))
    assert not page.each("img[src=x], main b:not([id], [style])", "node.outerHTML")
    assert make is not awkward or "<script>alert(1)</script>" in page.text("#failures")


UPDATE_COUNTER = """
from pla_flow import Reporter, hookimpl

@hookimpl
def plaflow_components():
    return [Count]

class Count(Reporter, name="count"):
    def report(self, run):
        run.write("count.txt", str(sum(len(kept.fit.history) for kept in run.kept())))
"""


@pytest.mark.parametrize(
    ("trainer", "split"), [("logistic", {"test": 0.2}), ("pla", {"test": 0.2}), ("logistic", None)]
)
def test_updates_are_recorded_only_for_a_page_that_has_a_player(trainer, split):
    write("count.py", UPDATE_COUNTER)
    write("rows.csv", "a,b,y\n" + "".join(f"{at % 7}.5,{at % 5}.5,{int(at % 7 > 3)}\n" for at in range(60)))
    load = {"use": "csv", "path": "rows.csv"}
    run = run_dir(plugins=["count.py"], load=load, split=split, train=trainer, report=["html", "count"])
    has_player = trainer == "pla" or not split
    assert ('id="playbacks"' in source(run)) == has_player
    assert (int((run / "count.txt").read_text(encoding="utf-8")) > 0) == has_player
