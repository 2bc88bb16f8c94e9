"""Pictures of rows with more than two features, where a few far rows must not squeeze the rest."""

import json
import re

import numpy as np
import pytest

from support import inline, run_dir, words_in

LEFT_OUT = "because they are far from the others"


def clouds(negatives=100, positives=100, distance=2):
    y = np.repeat([0, 1], [negatives, positives])
    return np.random.default_rng(0).standard_normal((len(y), 3)) + distance * y[:, None], y


def with_outliers(rows):
    X, y = clouds()
    X[rows] *= 500
    return X, y


def drawn(X, y, reporter, train="pla", **options):
    report = [{"use": reporter, "format": "svg", **options}, "html"]
    return run_dir(load=inline(X.tolist(), y.tolist()), train={"use": train, "max_epochs": 2}, report=report)


def playback_in(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    [playback] = json.loads(re.search(r'<script id="playbacks".*?>(.*?)</script>', page, re.S)[1])
    return playback


def places(frame):
    return np.reshape(frame["points"], (-1, 2))


def in_view(frame):
    return ((places(frame) >= 0) & (places(frame) <= 1000)).all(axis=1)


def test_the_boundary_shows_the_bulk_and_counts_the_rest():
    said = words_in(drawn(*with_outliers([150, 160, 170]), "boundary") / "boundary-pla.svg")
    assert "leaves out 3 of the 200 rows" in " ".join(said)
    ticks = [float(text.replace("−", "-")) for text in said if re.fullmatch(r"−?[\d.]+", text)]
    assert max(map(abs, ticks)) < 20


@pytest.mark.parametrize("train", ["pla", "multiclass", "dual"])
def test_the_player_and_the_playback_fill_the_plot_and_count_the_rest(train):
    folder = drawn(*with_outliers([150, 160, 170]), "playback", train)
    playback = playback_in(folder)
    outside = [int((~in_view(frame)).sum()) for frame in playback["frames"]]
    assert re.search(rf"leaves out (up to )?{max(outside)} of the 200 rows", playback["note"])
    assert max(outside) < 10
    assert np.ptp(places(playback["frames"][0])[:100], axis=0).min() > 300
    assert LEFT_OUT in " ".join(words_in(folder / f"playback-{train}.svg"))


def test_an_outlier_that_caused_the_update_stays_in_view():
    frames = playback_in(drawn(*with_outliers([0]), "playback"))["frames"]
    assert frames[0]["ringed"] == 0
    assert all(in_view(frame)[frame["ringed"]] for frame in frames)
    assert not all(in_view(frame)[0] for frame in frames)


@pytest.mark.parametrize("rows", [clouds(), clouds(200, 4, distance=50)], ids=["no outliers", "a rare, far class"])
def test_ordinary_rows_are_all_in_view(rows):
    folder = drawn(*rows, "boundary")
    assert LEFT_OUT not in " ".join(words_in(folder / "boundary-pla.svg"))
    assert all(in_view(frame).all() for frame in playback_in(folder)["frames"])


def test_two_features_are_never_cut():
    X, y = with_outliers([150, 160, 170])
    assert in_view(playback_in(drawn(X[:, :2], y, "boundary"))["frames"][0]).all()


def test_the_note_says_when_too_many_rows_are_wrong_to_box():
    assert "are not boxed" in playback_in(drawn(*clouds(200, 200), "boundary"))["note"]
    assert "are not boxed" not in playback_in(drawn(*clouds(50, 50), "boundary"))["note"]


def test_the_witness_outlines_convex_hulls():
    X = np.random.default_rng(0).standard_normal((200, 30))
    picture = (drawn(X, np.arange(200) % 2, "separability") / "witness-pla.svg").read_text(encoding="utf-8")
    outlines = re.findall(r'<path d="([^"]*)"[^>]*fill-opacity: 0\.15', picture)
    assert len(outlines) == 2
    for outline in outlines:
        corners = np.array(re.findall(r"[\d.]+", outline), float).reshape(-1, 2)
        edges = np.roll(corners, -1, axis=0) - corners
        following = np.roll(edges, -1, axis=0)
        turns = edges[:, 0] * following[:, 1] - edges[:, 1] * following[:, 0]
        assert (turns <= 0).all() or (turns >= 0).all()
