"""A model from `fit` is drawn, saved and exported as a run's is."""

import json

import nbclient
import nbformat
import pytest

import pla_flow
from support import ROOT, plaflow, result, stored

X, Y = [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"]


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
