"""Means that courses publish. docs/trainers.md credits them."""

import pytest

from support import EXAMPLES, metrics


def summary(*arguments, **keys):
    return metrics(*arguments, **keys)["summary"]


@pytest.mark.slow
def test_ntu_questions_16_and_17(data):
    rows = summary(
        load={"use": "csv", "path": data / "hw1_15_train.dat"},
        train={"use": "pla", "tie": "negative", "order": "shuffle_once"},
        sweep={"train.pla.eta": [1, 0.5]},
        repeat=2000,
    )
    assert [row["updates"]["mean"] for row in rows] == pytest.approx([40, 40], abs=1.2)


@pytest.mark.slow
def test_ntu_questions_18_to_20(data):
    q18, q20, q19 = summary(
        load={"use": "csv", "path": data / "hw1_18_train.dat"},
        test={"use": "csv", "path": data / "hw1_18_test.dat"},
        train=[
            {"use": "pocket", "tie": "negative"},
            {"use": "pla", "tie": "negative", "order": "random", "max_updates": 50},
        ],
        sweep={"train.pocket.max_updates": [50, 100]},
        repeat=2000,
    )
    assert 0.127 <= q18["test.error_rate"]["mean"] <= 0.136
    assert 0.335 <= q19["test.error_rate"]["mean"] <= 0.39
    assert 0.111 <= q20["test.error_rate"]["mean"] <= 0.118


@pytest.mark.slow
def test_ntu_2023(data):
    [row] = summary(
        load={"use": "csv", "path": data / "hw1_train_2023spring.dat"},
        train={"use": "pla", "order": "random", "tie": "positive", "stop_after_correct": 1024},
        repeat=1000,
    )
    assert row["updates"]["median"] == pytest.approx(450, abs=20)


def test_caltech_homework():
    ten, hundred = summary(EXAMPLES / "caltech.yaml", "--set", "report=metrics")
    assert ten["trials"] == hundred["trials"] == 2000
    assert 8 <= ten["updates"]["mean"] <= 13 and 0.10 <= ten["test.error_rate"]["mean"] <= 0.117
    assert 85 <= hundred["updates"]["mean"] <= 150 and 0.012 <= hundred["test.error_rate"]["mean"] <= 0.015


def test_the_line_recipe():
    [row] = summary(EXAMPLES / "line.yaml", "--set", "repeat=500", "--set", "report=metrics")
    assert 0.38 <= row["converged"]["mean"] <= 0.54
    assert 0.022 <= row["train.error_rate"]["mean"] <= 0.036


def test_the_parabola_recipe():
    pla = "train={use: pla, order: random, max_steps: 1000}"
    [row] = summary(EXAMPLES / "parabola.yaml", "--set", "repeat=500", "--set", "report=metrics", "--set", pla)
    assert 0.062 <= row["train.error_rate"]["mean"] <= 0.080
