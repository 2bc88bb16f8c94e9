"""The slides of `steps`, read back from the figures that it saves."""

import re
from decimal import Decimal
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import pla_flow
from support import EXAMPLES, inline, plaflow, run_dir, workflow, write

LI_HANG = inline([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
BLOBS = {"use": "blobs", "n": 30, "centres": [[-1, -1], [1, 1]]}
PRICES = inline([[2019, 101000], [2020, 101900], [2022, 100500], [2023, 101200]], [1, 1, -1, -1])
SMALLEST_TYPE = 14  # points, on a slide that is 7.5 inches high


class Column(NamedTuple):
    number: int
    words: str
    sums: dict  # for each weight: x, old, step and new
    axes: object


class Slide:
    def __init__(self, figure):
        self.figure = figure
        renderer = FigureCanvasAgg(figure).get_renderer()
        figure.draw(renderer)
        texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
        self.boxes = [(text, text.get_window_extent(renderer)) for text in texts]
        self.words = " ".join(text.get_text() for text in figure.texts)
        self.columns = list(map(self._column, figure.axes))

    def _column(self, axes):
        box = axes.get_position()
        heights = {text.get_text(): text.get_position()[1] for text in self.figure.texts}
        lines = {}
        for text in self.figure.texts:
            x, y = text.get_position()
            if box.x0 - 1e-6 <= x <= box.x1 and y > heights["= new w"] - 1e-6:
                lines.setdefault(round(y, 4), []).append(text.get_text())
        words = " ".join(" ".join(cells) for y, cells in lines.items() if y > box.y1)
        names, *rows = (cells for y, cells in lines.items() if y < box.y0)
        numbers = [[Decimal(cell.replace("−", "-")) for cell in row] for row in rows]
        sums = dict(zip(names, zip(*numbers, strict=True), strict=True))
        return Column(int(re.match(r"Update ([\d,]+)", words)[1].replace(",", "")), words, sums, axes)


@pytest.fixture
def slides(monkeypatch):
    """Each slide that is saved from now on."""
    saved, save = [], Figure.savefig

    def save_and_keep(figure, *arguments, **options):
        save(figure, *arguments, **options)
        if figure.get_figheight() == 7.5:
            saved.append(Slide(figure))

    monkeypatch.setattr(Figure, "savefig", save_and_keep)
    return saved


def columns_of(slides):
    return [column for slide in slides for column in slide.columns]


def check_sums(slides, trace):
    columns = columns_of(slides)
    weights = [name for name in trace.columns if name.startswith("w_")]
    for column in columns:
        for name, (_, old, step, new) in column.sums.items():
            assert old + step == new
            truth = trace["bias" if name == "b" else weights[int(name[1:]) - 1]]
            assert float(new) == pytest.approx(truth[column.number - 1], abs=0.005 * truth.abs().max())
    for earlier, later in pairwise(columns):
        if later.number == earlier.number + 1:
            assert [cells[3] for cells in earlier.sums.values()] == [cells[1] for cells in later.sums.values()]


def arrows_of(axes):
    """The tail and the tip of each arrow, in pixels."""
    names = ("old w", "step", "new w")
    patches = [patch for patch in axes.patches if patch.get_label() in names]
    return {patch.get_label(): axes.transData.transform(patch._posA_posB) for patch in patches}


def unit(ends):
    return (ends[-1] - ends[0]) / np.linalg.norm(ends[-1] - ends[0])


def check_arrows(slides):
    right_angles = 0
    for column in columns_of(slides):
        arrows = arrows_of(column.axes)
        if len(arrows) == 3:
            old, step, new = arrows["old w"], arrows["step"], arrows["new w"]
            assert np.array([old[0], old[1], step[1]]) == pytest.approx(np.array([new[0], step[0], new[1]]))
        assert all(column.axes.bbox.contains(*point) for ends in arrows.values() for point in ends)
        for line in column.axes.lines:
            if (name := line.get_label().replace("line", "w")) in arrows:
                along = unit(column.axes.transData.transform(line.get_xydata()))
                assert along @ unit(arrows[name]) == pytest.approx(0, abs=0.005)
                right_angles += 1
    assert right_angles


def check_layout(slides):
    for slide in slides:
        page = slide.figure.bbox
        assert page.size == pytest.approx([1920, 1080])
        for text, box in slide.boxes:
            assert text.get_fontsize() >= SMALLEST_TYPE
            assert page.contains(*box.min) and page.contains(*box.max), text
        for (one, first), (other, second) in combinations(slide.boxes, 2):
            assert not first.padded(-1).overlaps(second.padded(-1)), (one, other)
        for axes in slide.figure.axes:
            assert axes.bbox.height > 0.23 * page.height
            assert not any(box.overlaps(axes.bbox) for text, box in slide.boxes if text in slide.figure.texts)


FEW = {"use": "steps", "slides": 2}
CASES = {
    "pla": (BLOBS, {"use": "pla", "eta": 0.1, "max_epochs": 5}, []),
    "pocket on four features": ({"use": "iris", "positive": "versicolor"}, {"use": "pocket", "max_updates": 40}, []),
    "ten features": ({"use": "hyperplane", "n": 40, "dimensions": 10}, {"use": "averaged", "max_epochs": 2}, []),
    "one feature": (inline([[1], [2], [3], [4]], [0, 0, 0, 1]), {"use": "voted"}, []),
    "unlike scales": (
        inline([[-9, 20], [8, 90], [7, -80], [-6, -95], [9, 30]], [1, 1, -1, -1, -1]),
        {"use": "pla"},
        [],
    ),
    "tiny steps": (BLOBS, {"use": "pla", "eta": 1e-7, "max_epochs": 3}, []),
    "no bias": (BLOBS, {"use": "pla", "x0": 0, "max_epochs": 3}, []),
    "transforms": (PRICES, {"use": "pla", "init": "random"}, ["standardize"]),
    "early stopping": (BLOBS, {"use": "pla", "early_stopping": True, "order": "shuffle"}, []),
    "dual": (LI_HANG, {"use": "dual"}, []),
    "passive_aggressive": (BLOBS, {"use": "passive_aggressive", "max_epochs": 2}, []),
    "adaline": (BLOBS, {"use": "adaline", "max_epochs": 2}, []),
    "logistic": (BLOBS, {"use": "logistic", "max_epochs": 2}, []),
    "winnow": (BLOBS, {"use": "winnow", "max_epochs": 3}, []),
}


@pytest.mark.slow_except("[pla", "logistic", "dual", "transforms")
@pytest.mark.parametrize(("load", "train", "transform"), CASES.values(), ids=CASES)
def test_the_sums_the_arrows_and_the_layout_are_right(slides, load, train, transform):
    folder = run_dir(load=load, train=train, transform=transform, report=[FEW, "trace"])
    trace = pd.read_csv(folder / f"trace-{train['use']}.csv")
    assert columns_of(slides)[-1].number == len(trace)
    check_sums(slides, trace)
    check_arrows(slides)
    check_layout(slides)
    is_perceptron = train["use"] in ("pla", "pocket", "averaged", "voted", "dual")
    assert all(("eta·y·x" in slide.words) == is_perceptron for slide in slides)


@pytest.mark.slow_except("pla")
@pytest.mark.parametrize("trainer", ["pla", "passive_aggressive", "adaline"])
def test_the_words_agree_with_the_visits(slides, trainer):
    report = [FEW, {"use": "trace", "visits": True}]
    folder = run_dir(load=BLOBS, train={"use": trainer, "max_epochs": 2}, report=report)
    visits = pd.read_csv(folder / f"trace-{trainer}.csv").dropna(subset="update").set_index("update")
    for column in columns_of(slides):
        visit, words = visits.loc[column.number], column.words.replace("−", "-")
        y = int(re.search(r"y = ([+-]1)", words)[1])
        assert f"Row {int(visit['row']) + 1} " in words and y == (1 if visit["label"] > 0 else -1)
        assert float(re.search(r"score (?:is )?([-\d.e]+)", words)[1]) == pytest.approx(visit["score"], rel=0.005)
        assert ("wrong side" in words) == (y * visit["score"] < 0)
        assert ("right side" in words) == (y * visit["score"] > 0)
        factor = float(re.search(r"add (\S+)·x", words)[1])
        for x, _, step, _ in column.sums.values():
            assert float(step) == pytest.approx(factor * float(x), rel=0.02, abs=10.0 ** step.as_tuple().exponent)


def test_the_books_example_and_its_arrows_on_one_scale(slides):
    run_dir(load=LI_HANG, train={"use": "pla", "order": "restart"}, report="steps")
    first, second, third = slides[0].columns
    assert first.words == "Update 1: add 1·x Row 1 has y = +1, but its score is 0, which counts as a mistake."
    assert second.words == "Update 2: add −1·x Row 3 has y = −1, but its score is 7, so it is on the wrong side."
    assert second.sums == {"w1": (1, 3, -1, 2), "w2": (1, 3, -1, 2), "b": (1, 1, -1, 0)}
    arrows = [np.diff(arrows_of(column.axes)["new w"], axis=0)[0] for column in (first, second, third)]
    assert np.array(arrows) * 3 / arrows[0][0] == pytest.approx(np.array([[3, 3], [2, 2], [1, 1]]))
    assert "update 7 of 7, converged" in slides[-1].words


def test_in_a_projection_the_arrows_have_the_lengths_of_the_weights(slides):
    run_dir(load={"use": "iris", "positive": "setosa"}, train={"use": "pla", "init": "ones"}, report=FEW)
    scales = []
    for column in slides[0].columns:
        _, *vectors = np.array([cells for name, cells in column.sums.items() if name != "b"], float).T
        arrows = arrows_of(column.axes)
        for name, vector in zip(("old w", "step", "new w"), vectors, strict=True):
            scales.append(np.linalg.norm(np.diff(arrows[name], axis=0)) / np.linalg.norm(vector))
    assert scales == pytest.approx([scales[0]] * 9)


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({}, [*range(1, 10), 75, 76, 77]),
        ({"start": 20, "slides": 1, "last": False}, [20, 21, 22]),
        ({"start": 73, "slides": 1}, [73, 74, 75, 76, 77]),
        ({"start": 500}, [75, 76, 77]),
    ],
)
def test_options_choose_the_updates(slides, options, numbers):
    changes = ["--set", "train={use: pla, init: ones}", "--set", f"report={ ({'use': 'steps'} | options) }"]
    said = plaflow("run", EXAMPLES / "six_points.yaml", *changes).output
    assert [column.number for column in columns_of(slides)] == numbers
    assert ("has no update 500. It made 77 updates." in said) == (options.get("start") == 500)


@pytest.mark.parametrize(
    ("train", "why"),
    [
        ("pegasos", "its weights also shrink"),
        ("multiclass", "it has one weight vector for each class"),
        ({"use": "dual", "kernel": "rbf"}, "its model has no weight vector"),
        ("least_squares", "it made no updates"),
        ({"use": "pla", "max_updates": 0}, "it made no updates"),
    ],
)
def test_a_trainer_without_such_sums_gets_a_note(slides, train, why):
    said = plaflow("run", workflow(load=LI_HANG, train=train, report="steps")).output
    assert f"because {why}" in said and not slides


def test_a_plugins_rule_gets_its_own_words_and_step(slides):
    write(
        "own.py",
        "from pla_flow import Rule, hookimpl\n\n"
        "class Timid(Rule, name='timid'):\n"
        "    '''Take ever smaller steps.'''\n"
        "    eta: float = 1.0\n"
        "    def step(self, row):\n"
        "        return self.eta * row.label / row.t if row.mistake else 0.0\n\n"
        "@hookimpl\n"
        "def plaflow_components():\n"
        "    return [Timid]\n",
    )
    run_dir(plugins=["own.py"], load=LI_HANG, train={"use": "timid", "max_updates": 3}, report="steps")
    [slide] = slides
    assert "Take ever smaller steps." in slide.words and "eta·y·x" not in slide.words
    assert slide.columns[1].words.startswith("Update 2: add −0.333·x")


def test_a_margin_and_a_constant_input_are_told_truly(slides):
    run_dir(load=LI_HANG, train={"use": "pla", "margin": 50, "x0": 2, "max_updates": 3}, report="steps")
    second = slides[0].columns[1]
    assert "Its score 25 is on the right side, but inside the margin of 50." in second.words
    assert second.sums["w0"] == (2, 2, 2, 4) and "The bias is w0 times the constant input 2." in slides[0].words


def test_large_numbers_fit_and_the_notes_say_what_the_pictures_cannot_show(slides):
    folder = run_dir(load=PRICES, train={"use": "pla", "max_updates": 6}, report=["steps", "trace"])
    check_sums(slides, pd.read_csv(folder / "trace-pla.csv"))
    check_layout(slides)
    assert "the arrows are stretched" in slides[1].words and "Some lines lie outside" in slides[1].words


@pytest.mark.slow
def test_each_class_has_its_slides_and_long_names_fit(slides):
    names = ["Очень длинное название класса $1$", "W" * 60, "非常に長いクラスの名前がここにあります"]
    rows = [f"{x},{x * x % 7},{names[x % 3]}" for x in range(12)]
    file = write("rows.csv", "\n".join([f"{'M' * 70},{'ширина ' * 9},kind", *rows]))
    train = {"use": "pocket", "max_updates": 3, "class_weight": "balanced"}
    folder = run_dir(load={"use": "csv", "path": file}, train=train, report=FEW | {"slides": 1})
    assert len(slides) == len(list(folder.glob("steps-pocket-?.png"))) == 3
    assert all("updates 1 to 3 of 3" in slide.words and "The row on line" in slide.words for slide in slides)
    check_layout(slides)


def test_a_later_report_gives_one_pdf_or_pictures_that_the_page_shows():
    folder = run_dir(load=LI_HANG, train={"use": "pla", "order": "restart"})
    plaflow("report", folder, "steps", "--set", "steps.format=pdf")
    pdf = (folder / "steps-pla.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 3 and b"/MediaBox [ 0 0 960 540 ]" in pdf
    plaflow("report", folder, "steps", "html")
    assert Image.open(folder / "steps-pla-3.png").size == (1920, 1080)
    assert "steps-pla-3" in (folder / "report.html").read_text(encoding="utf-8")


def test_draw_gives_the_first_slide(slides):
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    picture = pla_flow.draw("steps", pla_flow.fit("pla", X, y, history="all"), X, y, slides=1)
    assert picture.path.name == "steps-pla-1.png" and slides[0].columns[0].sums["w1"] == (3, 0, 3, 3)
