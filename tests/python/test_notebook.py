"""A model from `fit` is drawn, saved and exported as a run's is."""

import json
import pickle
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest

import pla_flow
from pla_flow.toolkit import confusion_matrix
from support import ROOT, plaflow, result, run_dir, stored, write

X, Y = [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"]


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_real_kernel():
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output for output in outputs) == 2


def test_a_fit_is_saved_for_the_commands():
    model = pla_flow.fit("logistic", X, Y, transform="standardize").model
    pla_flow.save_model(model, "model.json")
    assert pla_flow.load_model("model.json").decision_function(X).tolist() == model.decision_function(X).tolist()
    assert plaflow("export", "model.json", "--to", "sql").stdout == pla_flow.export(model, "sql")
    assert len(json.loads(plaflow("explain", "model.json", "--json").stdout)["columns"]) == 2


def test_a_playback_without_a_history_says_how_to_get_one():
    with pytest.raises(pla_flow.WorkflowError, match='history="sample"'):
        pla_flow.draw("playback", pla_flow.fit("pla", X, Y), X, Y)


def test_many_weights_are_stored_only_for_kept_models_unless_asked():
    steps = {"load": {"use": "hyperplane", "dimensions": 101}, "train": "pla", "repeat": 2}
    for asked, expected in ((False, [True, False]), (True, [True, True])):
        run = pla_flow.run(steps | {"store_weights": asked})
        assert [found["weights"] is not None for found in stored(run.run_dir / "metrics.json")["results"]] == expected
    found = result(load={"use": "blobs", "centres": [[at] * 40 for at in range(3)]}, train="pla")
    assert len(found["weights"]) == 3 and found["details"]["classes"][0]["weights"] is None


def test_a_fit_is_explained_as_the_same_run_is():
    frame = pd.DataFrame({"size": np.arange(40) * 10.0, "coat": list("rrrt") * 10, "pet": list("ab") * 20})
    model = pla_flow.fit("pla", frame[["size", "coat"]], frame["pet"], max_epochs=3).model
    pla_flow.save_model(pickle.loads(pickle.dumps(model)), "model.json")
    run = pla_flow.run({"load": frame, "train": {"use": "pla", "max_epochs": 3}})
    assert plaflow("explain", "model.json", "--json").stdout == plaflow("explain", run.run_dir, "--json").stdout


def test_a_pickled_model_has_no_training_rows():
    rows = np.random.default_rng(0).normal(size=(1000, 5))
    assert len(pickle.dumps(pla_flow.fit("pla", rows, rows[:, 0] > 0).model)) < rows.nbytes / 5


@pytest.mark.parametrize("load", [{"positive": "a"}, {"positive": "a", "negative": "c"}, {"features": [0, 2]}])
def test_a_fit_is_drawn_among_the_rows_that_its_load_chose(load):
    rows, labels = np.arange(18).reshape(6, 3) ** 2, list("aabbcc")
    fit = pla_flow.fit("pla", rows, labels, load=load)
    picture = pla_flow.draw("boundary", fit, rows, labels, format="svg", folder="out")
    assert f"in {4 if 'negative' in load else 6}" in picture.path.read_text()


@pytest.mark.slow
def test_a_trial_of_1000_classes_stores_under_a_megabyte():
    write("rows.csv", "x,label\n" + "".join(f"{row % 997},c{row % 1000}\n" for row in range(4000)))
    steps = {"load": {"use": "csv", "path": "rows.csv"}, "train": {"use": "pla", "max_epochs": 1}}
    folder = run_dir(**steps, split={"test": 0.25}, report=["metrics", "confusion"])
    assert sum(Path(folder, name).stat().st_size for name in ("metrics.json", "results.jsonl")) < 1e6
    [found] = stored(folder / "metrics.json")["results"]
    matrix = confusion_matrix(found["test"], 1000)
    assert matrix.sum(axis=1).tolist() == [1] * 1000 and matrix.trace() == 1000 - found["test"]["errors"]
