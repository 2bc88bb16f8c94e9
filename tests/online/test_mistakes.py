"""The count of wrong predictions during training, and its curve."""

from typing import ClassVar

import numpy as np
import pytest

import naive
import pla_flow
from pla_flow import Reporter
from pla_flow.toolkit import summary_table
from rule_checks import FORMS

NOISY = {"use": "line", "n": 60, "noise": 0.1}


def whole_rows(width, count=40):
    rng = np.random.default_rng(width)
    return rng.integers(-1, 2, (count, width)).astype(float), rng.choice([-1, 1], count)


@pytest.mark.slow_except("interpreted")
@pytest.mark.parametrize(("name", "width"), [("pla", 2), ("pla", 45), ("passive_aggressive", 45), ("logistic", 2)])
@pytest.mark.parametrize("more", [{}, {"tie": "positive"}, {"margin": 2.0}, {"margin": 2.0, "tie": "negative"}])
def test_the_running_count_is_a_plain_loops(either_way, name, width, more):
    X, y = whole_rows(width)
    options = {"order": "shuffle", "max_epochs": 30 if width == 2 else 2, **more}
    trainer = pla_flow.fit(name, X, y, **options).call.trainer
    running = np.cumsum([0, *naive.rule(trainer, X.tolist(), y.tolist(), options)[0].mispredicted])
    for form in FORMS[:2] if width == 2 else FORMS[:1]:
        fit = pla_flow.fit(trainer, form(X), y, history="sample")
        rows, counts = fit.mistake_curve["rows"], fit.mistake_curve["mistakes"]
        assert fit.mistakes == pla_flow.fit(trainer, form(X), y).mistakes == running[-1]
        assert min(len(running), 256) <= len(rows) <= 514 and rows[-1] == len(running) - 1
        assert counts == running[rows].tolist()


@pytest.mark.parametrize("options", [{"order": "restart"}, {"order": "random"}, {"kernel": "rbf"}, {"returns": "vote"}])
def test_a_perceptron_updates_once_for_each_mistake(either_way, options):
    fit = pla_flow.fit("pla", *whole_rows(3), max_epochs=5, **options)
    assert fit.mistakes == fit.updates > 0


@pytest.mark.parametrize("name", ["pla", "averaged"])
def test_one_vs_rest_adds_up_its_classes(name):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = rng.normal(size=(90, 2)) + 20 * (y == 0)[:, None]
    fit = pla_flow.fit(name, X, y, max_epochs=20, history="sample")
    assert fit.mistakes == sum(part["mistakes"] for part in fit.details["classes"]) == fit.mistake_curve["mistakes"][-1]
    assert fit.mistake_curve["rows"][-1] == 1800
    middle = fit.mistake_curve["rows"][100]
    assert fit.mistake_curve["mistakes"][100] == pla_flow.fit(name, X, y, max_steps=middle).mistakes


class Ends(Reporter, name="ends"):
    """Writes where each curve ends."""

    reads_mistake_curves: ClassVar[bool] = True

    def report(self, run):
        for kept in run.kept():
            run.write(f"{kept.id}.txt", repr([curve["mistakes"][-1] for curve in kept.mistake_curves()]))


def test_a_reporter_gets_a_curve_for_each_repeat_and_only_then_are_they_stored():
    steps = {"load": NOISY, "train": [{"use": "adaline", "max_epochs": 2}, "least_squares"], "repeat": 3}
    plain, reported = pla_flow.run(steps), pla_flow.run(steps | {"report": Ends()})
    counts = [result["mistakes"] for result in plain.results if result["trainer"] == "adaline"]
    assert (reported.run_dir / "adaline.txt").read_text() == repr(counts)
    assert (reported.run_dir / "least_squares.txt").read_text() == "[]"
    assert plain.summary[0]["mistakes"]["mean"] == pytest.approx(np.mean(counts))
    assert not any("mistake_curve" in result for result in plain.results)


def test_the_table_of_results_has_the_mistakes_only_if_a_reporter_asks_for_them():
    steps = {"load": NOISY, "train": [{"use": "adaline", "max_epochs": 2}, "least_squares"]}
    plain, reported = pla_flow.run(steps), pla_flow.run(steps | {"report": Ends()})
    assert "mistakes" not in summary_table(plain.summary)[0]
    heading, *rows = summary_table(reported.summary)
    assert [row[heading.index("mistakes")] for row in rows] == [f"{plain.results[0]['mistakes']:,}", ""]
