"""Pictures and tables that show why each update happened."""

import pandas as pd
import pytest

from support import EXAMPLES, inline, result, run_dir, words_in

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
LI_HANG = inline([[3, 3], [4, 3], [1, 1]], [1, 1, -1])


def words(reporter, stem="playback-pla", file=None, **steps):
    step = reporter | {"format": "svg"}
    folder = run_dir(file, "--set", f"report={step}") if file else run_dir(**steps, report=step)
    return words_in(folder / f"{stem}.svg")


def test_the_playback_shows_the_updates_that_are_asked_for():
    said = words({"use": "playback", "updates": [1, 2]}, load=LI_HANG, train={"use": "pla", "order": "restart"})
    assert [text for text in said if text.startswith("update ")] == ["update 1: 1 error", "update 2: 1 error"]


def test_a_panel_says_when_its_line_is_out_of_view():
    def panels_without_a_line(limits):
        return words({"use": "playback", "limits": limits}, file=EXAMPLES / "iris.yaml").count(
            "the line is out of view"
        )

    assert panels_without_a_line([[0, 8], [-5, 8]]) == 0 and panels_without_a_line([[7, 8], [2.5, 3]]) == 9


def test_xor_shows_its_whole_cycle_and_and_counts_the_points_on_the_line():
    said = words({"use": "playback"}, load=inline(CORNERS, [-1, 1, 1, -1]), train="pla")
    numbers = [int(text.split()[1].strip(":").replace(",", "")) for text in said if text.startswith("update ")]
    assert {number % 4 for number in numbers} == {0, 1, 2, 3} and "cycles every 4 updates" in " ".join(said)
    said = words({"use": "playback"}, load=inline(CORNERS, [-1, -1, -1, 1]), train="pla")
    clean = [text for text in said if ": 0 errors" in text]
    assert len(clean) > 1 and all("on the line" in text for text in clean[:-1])


@pytest.mark.parametrize("order", ["cyclic", "restart", "shuffle", "random"])
def test_the_trace_of_every_visit_replays_the_training(order):
    steps = {"load": {"use": "line", "n": 12}, "train": {"use": "pla", "order": order, "init": "ones", "max_epochs": 9}}
    visits = pd.read_csv(run_dir(**steps, report={"use": "trace", "visits": True}) / "trace-pla.csv")
    before, found = visits.shift()[1:], result(**steps)
    assert visits.loc[0, ["w_x", "w_y", "bias"]].tolist() == [1, 1, 1]
    visits = visits[1:]
    scores = before["w_x"] * visits["x"] + before["w_y"] * visits["y"] + before["bias"]
    assert visits["score"].tolist() == pytest.approx(scores.tolist())
    assert visits["update"].notna().equals(visits["label"] * scores <= 0)
    assert visits["update"].groupby((visits["step"] - 1) // 12).count().tolist() == found["mistakes_by_epoch"]


def test_the_margin_the_witness_and_the_bound_are_drawn():
    assert {"margin", "support rows"} <= set(
        words({"use": "boundary"}, "boundary-max_margin", load=LI_HANG, train="max_margin")
    )
    assert "why no hyperplane" in " ".join(words({"use": "separability"}, "witness-pla", load="iris", train="pla"))
    steps = {"load": "hyperplane", "train": "pla", "sweep": {"load.margin": [0.01, 0.1, 0.5]}}
    assert "Novikoff" in " ".join(words({"use": "comparison"}, "comparison-load.margin", **steps))


def test_labels_that_differ_only_in_the_middle_stay_apart():
    labels = [f"{'department of ' * 3}{middle}{' and its branches' * 3}" for middle in ("north", "south")]
    said = " ".join(words({"use": "boundary"}, "boundary-pla", load=inline([[1], [2]], labels), train="pla"))
    assert "north" in said and "south" in said


def test_the_witness_names_the_classes():
    load = inline(CORNERS, ["same", "different", "different", "same"])
    assert {"same", "different"} <= set(words({"use": "separability"}, "witness-pla", load=load, train="pla"))
    assert {"the rest", "the class"} <= set(words({"use": "separability"}, "witness-pla", load="iris", train="pla"))


def test_the_witness_says_when_its_axes_are_transformed():
    steps = {"load": inline(CORNERS, [-1, 1, 1, -1]), "transform": "standardize", "train": "pla"}
    assert "after the transforms" in " ".join(words({"use": "separability"}, "witness-pla", **steps))
