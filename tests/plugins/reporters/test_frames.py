"""Each frame describes one model. These tests recount what the figures and the page are given, with NumPy alone."""

import json
import pkgutil
import re
from typing import NamedTuple

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.path import Path as Outline
from matplotlib.text import Text

import pla_flow
from pla_flow_plugins import trainers
from pla_flow_plugins.reporters.plotting.palette import colour_of
from pla_flow_plugins.reporters.training import animation
from pla_flow_plugins.reporters.training.playback import Playback
from support import EXAMPLES, inline, run_dir, stored

GREY = "#888888"


class Picture(NamedTuple):
    """One frame of a figure or a page. Places run from 0 to 1000."""

    caption: str
    places: np.ndarray  # of the rows, class by class
    boxed: np.ndarray
    ringed: np.ndarray
    bands: list  # each has a colour and its outlines
    solid: list
    dashed: list
    limits: np.ndarray | None = None


def of_axes(axes):
    low, high = limits = np.transpose([axes.get_xlim(), axes.get_ylim()])

    def placed(points):
        return 1000 * (points - low) / (high - low)

    def lines(*labels):
        return [placed(line.get_xydata()) for line in axes.lines if line.get_label() in labels]

    rows = [placed(line.get_xydata()) for line in axes.lines if not line.get_label()]
    styles = {line.get_label(): line.get_linestyle() for line in axes.lines}
    assert styles.get("before the update", "--") == "--" and styles.get("after the update", "-") == "-"
    bands = [(to_hex(patch.get_facecolor()), outlines_of(patch.get_path(), placed)) for patch in axes.patches]
    boxed, ringed = (np.vstack([np.zeros((0, 2)), *lines(label)]) for label in ("boxed", "ringed"))
    solid, dashed = lines("after the update", "the model returned"), lines("before the update")
    return Picture(axes.get_title().replace("\n", " "), np.vstack(rows), boxed, ringed, bands, solid, dashed, limits)


def of_grid(figure):
    """With one-vs-rest, the first panel of a row has the heading that names the class."""
    pictures, heading = [], ""
    for axes in figure.axes:
        heading = next((text.get_text() for text in axes.texts if "the rest" in text.get_text()), heading)
        picture = of_axes(axes)
        is_of_all = "all classes" in picture.caption
        pictures.append(picture if is_of_all else picture._replace(caption=f"{heading} {picture.caption}"))
    return pictures


def outlines_of(path, placed):
    return np.split(placed(path.vertices), np.flatnonzero(path.codes == Outline.MOVETO)[1:])


def of_page(playback, frame):
    def parts(path):
        return [np.array(part.split(), float).reshape(-1, 2) for part in path.split("M")[1:]]

    places = np.reshape(frame.get("points") or playback["frames"][0]["points"], (-1, 2))
    bands = [(colour.lower(), parts(path)) for colour, path, _ in frame["regions"]]
    dashed = [part for line in frame["lines"] if line["dashed"] for part in parts(line["path"])]
    ringed = places[[] if frame["ringed"] is None else [frame["ringed"]]]
    by_class = places[np.argsort(playback["labels"], kind="stable")]
    caption = f"{playback['title']} {frame['caption']}"
    return Picture(caption, by_class, places[frame["wrong"]], ringed, bands, parts(frame["lines"][0]["path"]), dashed)


class Shown(NamedTuple):
    kept: pla_flow.KeptModel
    figure: object
    playbacks: list
    pictures: dict  # a list for the grid, the player and perhaps the animation
    errors: int  # as the run reports them


@pytest.fixture
def show(monkeypatch):
    grids, film = [], []
    draw_grid, draw_frame = Playback.draw, animation.draw_frame

    def keep_grid(self, kept):
        grids.append((kept, draw_grid(self, kept)))
        return grids[-1][1]

    def keep_frame(axes, *arguments, **keywords):
        draw_frame(axes, *arguments, **keywords)
        film.append(of_axes(axes))

    monkeypatch.setattr(Playback, "draw", keep_grid)
    monkeypatch.setattr(animation, "draw_frame", keep_frame)

    def show(file=None, animated=False, **steps):
        report = ["metrics", "playback", "html", *[{"use": "animation", "frames": 6}] * animated]
        folder = run_dir(file, "--set", f"report={report}") if file else run_dir(**steps, report=report)
        page = (folder / "report.html").read_text(encoding="utf-8")
        playbacks = json.loads(re.search(r'<script id="playbacks".*?>(.*?)</script>', page, re.S)[1])
        kept, figure = grids[-1]
        pictures = {
            "grid": of_grid(figure),
            "player": [of_page(playback, frame) for playback in playbacks for frame in playback["frames"]],
            **({"animation": film} if animated else {}),
        }
        [result] = stored(folder / "metrics.json")["results"]
        return Shown(kept, figure, playbacks, pictures, result["train"]["errors"])

    return show


def scores_by_numpy(model, X):
    if hasattr(model, "models"):
        return np.column_stack([scores_by_numpy(part, X) for part in model.models])
    if model.name == "voted":
        voters = np.cumsum([model.first, *(model.rows[model.order] * model.steps[:, None])], axis=0)
        return np.where(X @ voters[:, :-1].T + voters[:, -1] > 0, 1, -1) @ model.counts
    if model.name == "kernel":
        if model.kernel.name == "rbf":
            kernel = np.exp(-model.kernel.gamma * ((X[:, None] - model.support) ** 2).sum(axis=2))
        else:
            kernel = (model.kernel.gamma * X @ model.support.T + model.kernel.coef0) ** model.kernel.degree
        return kernel @ model.coefficients + model.bias
    linear = model.as_linear()
    return X @ linear.weights.T + linear.bias


def predicted(model, X, threshold=None):
    scores = scores_by_numpy(model, X)
    if threshold is not None:
        return ((scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]) >= threshold).astype(int)
    if scores.ndim == 2:
        return scores.argmax(axis=1)
    return (scores >= 0 if model.tie_is_positive() else scores > 0).astype(int)


def colours_at(picture, places):
    colours = [set() for _ in places]
    for colour, outlines in picture.bands:
        inside = sum(Outline(outline).contains_points(places) for outline in outlines) % 2
        for at in np.flatnonzero(inside):
            colours[at].add(colour)
    return colours


def distances(places, parts):
    """From each place to the nearest of the lines."""
    nearest = np.full(len(places), np.inf)
    for part in parts:
        start, along = part[:-1], np.diff(part, axis=0)
        offsets = places[:, None] - start
        share = np.clip((offsets * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(offsets - share[..., None] * along, axis=2).min(axis=1))
    return nearest


def recount(picture, kept):
    """Check one frame against the weights that its caption names, and return its count of errors."""
    names = kept.train.class_names
    own = next((at for at, name in enumerate(names) if f"{name} against the rest" in picture.caption), None)
    fit = kept.fit if own is None else kept.fit.parts[own]
    X, y = pla_flow.dense(kept.train.X), kept.train.y if own is None else (kept.train.y == own).astype(int)
    number, errors = re.search(r"(?:update ([\d,]+)|the model returned): (\d+) error", picture.caption).groups()
    updates = {f"{update.number:,}": update for update in (*fit.history.gains, *fit.history)}
    update = updates[number] if number else None
    model, threshold = (update.model, None) if update else (fit.model, kept.decision.threshold)
    calls = predicted(model, X, threshold)
    places = np.empty((len(y), 2))
    places[np.argsort(y, kind="stable")] = picture.places

    assert int(errors) == (calls != y).sum()
    np.testing.assert_allclose(picture.boxed, places[calls != y])
    np.testing.assert_allclose(picture.ringed, places[[update.row] if update else []])
    if second := re.search(r"(?:pocket|mean) (\d+)", picture.caption):
        assert int(second[1]) == (predicted(update.returned, X) != y).sum()

    colours = [colour_of(index).lower() for index in range(len(names))]
    colours = colours if own is None else [GREY, colours[own]]
    expected = [{colours[call]} for call in calls]
    if len(colours) > 3 and X.shape[1] > 2:  # this view shades the errors, and not the classes
        expected = [{GREY} if is_wrong else set() for is_wrong in calls != y]
    # A curve is traced on a grid, so a row right beside it may fall on either side. So may a tie.
    scores = scores_by_numpy(model, X)
    is_tied = scores == 0 if scores.ndim == 1 else np.ptp(np.sort(scores)[:, -2:], axis=1) == 0
    is_clear = (distances(places, picture.solid) > 12) & (np.abs(places - 500) < 500).all(axis=1) & ~is_tied
    shaded = colours_at(picture, places)
    assert all(shaded[row] == expected[row] for row in np.flatnonzero(is_clear)), picture.caption

    if picture.limits is not None and X.shape[1] == 2 and not kept.preparation.transforms:
        check_lines(picture.solid, picture.limits, model, threshold)
        if update and update.before:
            check_lines(picture.dashed, picture.limits, update.before, None)
    return int(errors)


def check_lines(parts, limits, model, threshold):
    """The prediction changes across each line, and there is a line if the corners' predictions differ."""
    low, high = limits
    corners = np.array([low, high, [low[0], high[1]], [high[0], low[1]]])
    assert parts or len(set(predicted(model, corners, threshold))) == 1
    around = 10 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(0, 6.28, 0.2)])
    for part in parts if model.as_linear() else sorted(parts, key=len)[-1:]:
        middle = part[len(part) // 2 - 1 : len(part) // 2 + 1].mean(axis=0)
        assert len(set(predicted(model, low + (middle + around) / 1000 * (high - low), threshold))) > 1


def recount_all(shown):
    for pictures in shown.pictures.values():
        assert [recount(picture, shown.kept) for picture in pictures][-1] == shown.errors


def clouds(seed, classes=2, width=2, rows=36):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    X = rng.standard_normal((rows, width)) + 1.2 * rng.standard_normal((classes, width))[y]
    return inline(X.tolist(), [f"class {label}" for label in y])


RULES = ["pla", "pocket", "averaged", "voted", "dual", "rcd", "multiclass", "passive_aggressive"]
RULES += ["adaline", "pegasos", "logistic", "winnow", "mira", "arow", "ftrl"]
CASES = [({"use": name}, {}, {}) for name in RULES]
CASES += [
    ({"use": "pla"}, {}, {"threshold": 0.7}),
    ({"use": "logistic"}, {"width": 4}, {"threshold": "f1", "transform": "standardize"}),
    ({"use": "multiclass"}, {}, {"threshold": -0.5}),
    ({"use": "dual", "kernel": "rbf"}, {}, {"threshold": 0.2}),
    ({"use": "dual", "kernel": "poly"}, {"width": 3}, {"transform": "standardize"}),
    ({"use": "dual", "early_stopping": True}, {}, {}),
    ({"use": "pocket", "ratchet": True}, {}, {"transform": "standardize"}),
    ({"use": "pocket"}, {"width": 5}, {}),
    ({"use": "pla", "tie": "positive"}, {"width": 1}, {}),
    ({"use": "averaged"}, {}, {"transform": "polynomial"}),
    ({"use": "pla"}, {"classes": 3}, {}),
    ({"use": "pocket"}, {"classes": 3, "width": 4}, {"transform": "standardize"}),
    ({"use": "multiclass"}, {"classes": 4}, {"transform": "standardize"}),
    ({"use": "multiclass"}, {"classes": 3, "width": 4}, {}),
    ({"use": "multiclass"}, {"classes": 4, "width": 4}, {}),
]


@pytest.mark.slow_except("-pla", "-pocket")
@pytest.mark.parametrize("seed", range(len(CASES)), ids=[f"{at}-{case[0]['use']}" for at, case in enumerate(CASES)])
def test_boxes_shading_and_caption_follow_from_the_frames_weights(show, seed):
    train, shape, steps = CASES[seed]
    recount_all(show(load=clouds(seed, **shape), train=train | {"max_epochs": 3}, animated=seed % 8 == 6, **steps))


def test_every_trainer_that_makes_updates_is_recounted():
    names = [module.name for module in pkgutil.iter_modules(trainers.__path__) if module.name != "kernels"]
    assert {name for name in names if len(fitted(name).history)} == set(RULES)


def fitted(name):
    return pla_flow.fit(name, [[0.0, 1.0], [1.0, 0.0], [2.0, 0.0]], [0, 1, 1], history="sample")


def test_iris_ends_on_the_finished_model_with_no_row_boxed(show):
    shown = show(EXAMPLES / "iris.yaml", animated=True)
    recount_all(shown)
    for pictures in shown.pictures.values():
        last = pictures[-1]
        assert last.caption.endswith("update 14: 0 errors") and not len(last.boxed) and last.solid and last.dashed


def test_the_iris_grid_is_a_slide_with_large_data_and_one_size_of_type(show):
    shown = show(EXAMPLES / "iris.yaml")
    figure = shown.figure
    assert figure.get_figwidth() / figure.get_figheight() == pytest.approx(16 / 9)
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    assert {text.get_fontsize() for text in texts} == {13} and not any(" = " in text.get_text() for text in texts)
    for text in [*figure.texts, *figure.legends[0].texts]:
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())
    for picture in shown.pictures["grid"]:
        assert picture.limits[0, 1] >= 0 and np.ptp(picture.places, axis=0).min() > 700


@pytest.mark.slow_except("{}")
@pytest.mark.parametrize("options", [{}, {"keep": "last"}, {"kernel": "linear"}], ids=str)
def test_a_pockets_player_stops_at_each_gain_and_shows_the_pocket(show, options):
    steps = {"load": clouds(3, rows=80), "train": {"use": "pocket", "max_updates": 3000, **options}}
    shown = show(**steps)
    X, y = shown.kept.train.X, shown.kept.train.y
    trace = np.genfromtxt(run_dir(**steps, report="trace") / "trace-pocket.csv", delimiter=",", names=True)
    weights = np.column_stack([trace[name] for name in ("w_c0", "w_c1", "bias")])
    errors = ((weights[:, :2] @ X.T + weights[:, 2:] > 0) != y).sum(axis=1)
    fewest = np.minimum.accumulate([y.sum(), *errors])
    gains = (np.flatnonzero(np.diff(fewest)) + 1).tolist()

    frames = shown.playbacks[0]["frames"]
    assert [frame["number"] for frame in frames if frame["gain"]] == gains and len(gains) > 2
    for frame in frames[:-1]:
        pocket = np.array([*frame["returned"]["weights"], frame["returned"]["bias"]], float)
        assert ((X @ pocket[:2] + pocket[2] > 0) != y).sum() == fewest[frame["number"]]
    new = [picture.caption for picture in shown.pictures["grid"] if "new pocket" in picture.caption]
    assert len(new) == min(8, len(gains)) and all(re.search(r"pocket \(.+, .+, .+\)", text) for text in new)
    recount_all(shown)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_the_duals_player_shows_the_alphas_that_give_its_weights(show, early_stopping):
    shown = show(load=clouds(5, rows=12), train={"use": "dual", "max_epochs": 6, "early_stopping": early_stopping})
    X, y = shown.kept.train.X, 2 * shown.kept.train.y - 1
    for frame in shown.playbacks[0]["frames"]:
        alphas = {alpha["row"]: float(alpha["value"]) for alpha in frame["alphas"]}
        weights = sum(alphas.get(f"row {at + 1}", 0) * y[at] * X[at] for at in range(len(y)))
        assert not frame["number"] or dict(frame["facts"])["caused by"] in alphas
        assert weights == pytest.approx(np.array(frame["weights"], float), rel=1e-4)
    assert all(any(text.get_text().startswith("α=") for text in axes.texts) for axes in shown.figure.axes)


@pytest.mark.parametrize("trainer", ["pla", "averaged", "pocket", "dual"])
def test_the_last_update_of_a_long_run_has_the_line_before_it(trainer):
    rows = clouds(3, rows=80)["rows"]
    X, y = [row[:2] for row in rows], [row[2] for row in rows]
    limits = {"max_updates": 1003, "max_epochs": 10_000}
    sampled, whole = (pla_flow.fit(trainer, X, y, **limits, history=detail).history for detail in ("sample", "all"))
    assert len(sampled) < len(whole) == 1003 and sampled[-1].before.to_json() == whole[-2].model.to_json()


def test_the_books_sums_are_in_the_player(show):
    shown = show(load=inline([[3, 3], [4, 3], [1, 1]], [1, 1, -1]), train={"use": "pla", "order": "restart"})
    first, second = (" ".join(frame["why"]) for frame in shown.playbacks[0]["frames"][:2])
    assert "(0, 0, 0) + 1·(3, 3, 1) = (3, 3, 1)" in first and "(3, 3, 1) − 1·(1, 1, 1) = (2, 2, 0)" in second
