import json

import jsonschema
import pytest
import yaml

from support import EXAMPLES, metrics, plaflow, predictions, result, run_dir, write


@pytest.mark.parametrize("label", ["no", "on", "010", "1:30", "1.10", "True"])
def test_text_stays_as_it_was_typed(label):
    write(
        "flow.yaml",
        f"name: {label.replace(':', '-')}\nload: {{use: csv, path: rows.csv, positive: {label}}}\ntrain: pla\n",
    )
    write("rows.csv", f"x,y\n1,{label}\n2,{label}\n8,zz\n9,zz\n")
    folder = run_dir("flow.yaml")
    assert folder.parent.name == label.replace(":", "-")
    assert float(predictions(folder, "rows.csv")[0]["score"]) > 0


def test_exponents_are_numbers_and_anchors_merge():
    write("flow.yaml", "load: iris\ntrain:\n- &a {use: pla, eta: 1e-3, max_updates: 1}\n- {<<: *a, id: b, eta: 2E0}\n")
    small, large = metrics("flow.yaml")["results"]
    assert (small["bias"][0], large["bias"][0]) == (0.001, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_workflow_is_read_as_editors_save_it(encoding):
    write("flow.yaml", "# Größe\r\nname: café\r\nload: iris\r\ntrain: {use: pla, max_epochs: 1}\r\n".encode(encoding))
    assert metrics("flow.yaml")["workflow"] == "café"


def test_paths_start_from_the_workflow_and_the_stored_one_runs_anywhere():
    write("project/data/rows.csv", "1,a\n2,a\n8,b\n9,b\n")
    write("project/flow.yaml", "load: {use: csv, path: data/rows.csv}\ntrain: pla\nsweep: {train.pla.x0: [1, 5]}\n")
    first = run_dir("project/flow.yaml", "--set", "train.pla.eta=0.5")
    assert yaml.safe_load((first / "workflow.yaml").read_text())["train"][0]["tie"] == "mistake"
    again = run_dir(first / "workflow.yaml", "--out", "elsewhere")
    assert (again / "metrics.json").read_bytes() == (first / "metrics.json").read_bytes()


def test_set_replaces_a_sweep_over_the_same_path():
    write("flow.yaml", "load: {use: iris, positive: setosa}\ntrain: pla\nsweep: {train.pla.eta: [1, 2]}\n")
    assert result("flow.yaml", "--set", "train.pla.eta=4")["bias"] == 4


def test_the_schema_accepts_the_examples_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(
        json.loads(plaflow("schema", "--plugin", EXAMPLES / "centroid.py").stdout)
    )
    validator.check_schema(validator.schema)
    for file in EXAMPLES.glob("*.yaml"):
        validator.validate(yaml.safe_load(file.read_text(encoding="utf-8")))
    for train in (
        "pockit",
        {"use": "pla", "etta": 1},
        {"use": "pla", "order": "up"},
        {"use": "centroid", "shift": "x"},
    ):
        assert not validator.is_valid({"load": "iris", "train": train})


def test_an_empty_value_removes_a_key_and_what_is_swept_under_it():
    write(
        "flow.yaml", "load: line\nsplit: {}\ntrain: {use: pla, max_updates: 1, eta: 3}\nsweep: {split.test: [5, 9]}\n"
    )
    found = result("flow.yaml", "--set", "split=", "--set", "train.pla.eta=")
    assert found["test"] is None and abs(found["bias"]) == 1
