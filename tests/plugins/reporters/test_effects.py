"""The reporter `effects`."""

import json
import re
import sys
from subprocess import check_output

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pla_flow
from pla_flow_plugins.reporters.quality.effects.charts import HeatMap
from pla_flow_plugins.reporters.quality.effects.layout import drawing_of
from pla_flow_plugins.reporters.quality.effects.reporter import Effects, charts_of
from support import plaflow, run_dir, words_in, workflow


def patients(count=1500):
    rng = np.random.default_rng(0)
    age, ward = rng.integers(18, 90, count), rng.choice(["north", "south", "$5-$10 <b>"], count)
    days = rng.choice([-9, np.nan, *range(18)], count)
    odds = (age - 50) / 20 * np.where(ward == "north", 2, 0) + 2 * (days == -9) - 2 * np.isnan(days)
    return pd.DataFrame({"age": age, "ward": ward, "days": days}), rng.random(count) < 1 / (1 + np.exp(-odds))


def charts(fit, X, y):
    found = []

    class KeepsCharts(Effects, name="keeps_charts"):
        def report(self, run):
            found.extend(charts_of(next(run.kept()), 100).shown)
            super().report(run)

    pla_flow.draw(KeepsCharts(), fit, X, y)
    return {chart.title: chart for chart in found}


def test_charts_show_what_the_model_adds_with_bands_marks_and_a_heat_map():
    X, y = patients()
    fit = pla_flow.fit("additive", X, y, pairs=[["age", "ward"]])
    found = charts(fit, X, y)
    days, ward = found["days"], found["ward"].bars
    assert days.marks.names == ["-9", "missing"] and days.xs[0] == 0
    scores = fit.model.decision_function(pd.DataFrame({"age": 50, "ward": "north", "days": [0, -9, np.nan]}))
    assert days.marks.effects - days.effects[0] == pytest.approx(scores[1:] - scores[0])
    assert all((own.margins > 0).all() for own in (days, days.marks, ward, found["age"]))

    [pair] = [chart for chart in found.values() if isinstance(chart, HeatMap)]
    table = pd.DataFrame(pair.effects, pair.row_names, pair.column_names)
    north = table["north"] if "north" in table else table.loc["north"]
    assert north.iloc[0] < -0.5 and north.iloc[-1] > 0.5

    for chart in found.values():
        for width in (320, 900):
            drawing = drawing_of(chart, width, 1.0)
            points = [point for shape in (*drawing.areas, *drawing.lines) for point in shape.points]
            points += [text[:2] for text in drawing.texts]
            assert all(0 <= x <= width and 0 <= y <= drawing.height for x, y in points)


def test_every_column_is_drawn_under_the_name_that_other_figures_use():
    X = np.random.default_rng(0).normal(size=(200, 33))
    np.savetxt("rows.csv", np.column_stack([X, X.sum(axis=1) > 0]), delimiter=",", fmt="%.3g")
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, train="logistic", report={"use": "effects", "format": "svg"})
    files = sorted(run.glob("*.svg"))
    assert [file.name for file in files] == ["effects-logistic.svg", "effects-logistic_part02.svg"]
    titles = [text for file in files for text in words_in(file) if text.startswith("column ")]
    assert sorted(titles) == sorted(f"column {number}" for number in range(1, 34))


def test_each_class_has_its_charts_and_the_run_says_what_is_left_out():
    file = workflow(load="iris", train="additive", report={"use": "effects", "format": "svg", "charts": 5})
    done = plaflow("run", file)
    assert re.search(r"least important \d+ charts of \d+ are left out", " ".join(done.output.split()))
    [picture] = run_dir(file).glob("*.svg")
    classes = [text for text in words_in(picture) if text.startswith("for ")]
    assert len(classes) == 5 and len(set(classes)) > 1


def test_a_png_needs_no_matplotlib():
    X, y = patients(300)
    X.assign(sick=y).to_csv("rows.csv", index=False)
    file = workflow(load={"use": "csv", "path": "rows.csv", "label": "sick"}, train="additive", report="effects")
    code = f"import pla_flow, sys; print(pla_flow.run({json.dumps(str(file))}).run_dir, 'matplotlib' in sys.modules)"
    folder, imported = check_output([sys.executable, "-c", code], text=True).splitlines()[-1].rsplit(maxsplit=1)
    assert imported == "False"
    with Image.open(f"{folder}/effects-additive.png") as picture:
        assert (0, 0x72, 0xB2) in {colour for _, colour in picture.getcolors(1 << 20)}


def test_a_model_that_uses_no_column_has_no_figure():
    X, y = np.ones((40, 1)), np.arange(40) % 2
    with pytest.raises(pla_flow.WorkflowError, match="because the model uses no column"):
        pla_flow.draw("effects", pla_flow.fit("additive", X, y), X, y)
