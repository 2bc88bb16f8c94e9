"""The `idx` loader, for MNIST's format."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from support import metrics, peak_megabytes, plaflow, result, run_dir, stored, workflow, write

TYPES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
IMAGES, LABELS = "a-images-idx3-ubyte", "a-labels-idx1-ubyte"
LOAD = {"use": "idx", "path": IMAGES, "labels": LABELS}


def idx(array, kind="u1"):
    array = np.asarray(array)
    return (
        bytes([0, 0, TYPES[kind], array.ndim])
        + np.array(array.shape, ">u4").tobytes()
        + array.astype(">" + kind).tobytes()
    )


@pytest.fixture
def images():
    """Sixty images of 4 by 5 pixels. The class is the row that is bright."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 100, (60, 4, 5)), np.arange(60) % 3
    X[np.arange(60), y] += 155
    write(IMAGES, idx(X))
    write(LABELS, idx(y))
    return X, y


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_number_type_is_read(kind, pack):
    extreme = {"u1": 255, "i1": -128, "i2": -30_000, "i4": 2**31 - 1, "f4": -0.375, "f8": 0.1}[kind]
    write(IMAGES, pack(idx([[[1, extreme], [3, 4]]] * 2, kind)))
    write(LABELS, pack(idx([7, 9], kind)))
    found = json.loads(plaflow("inspect", IMAGES, "--json").stdout)
    assert (found["loader"], found["classes"]) == ("idx", {"7": 1, "9": 1})
    means = {feature["name"]: feature["mean"] for feature in found["features"]}
    assert means == {"pixel0": 1, "pixel1": extreme, "pixel2": 3, "pixel3": 4}


@pytest.mark.slow_except("transform1")
@pytest.mark.parametrize("transform", [[], ["standardize"], ["polynomial"]])
def test_bytes_train_the_same_models_as_the_numbers_in_a_csv_file(images, transform):
    X, y = images
    header = ",".join([*(f"pixel{at}" for at in range(20)), "label"])
    np.savetxt("a.csv", np.column_stack([X.reshape(60, -1), y]), "%d", ",", header=header, comments="")
    train = [{"use": name, "max_epochs": 2} for name in ("multiclass", "voted", "passive_aggressive")]
    train.append({"use": "dual", "kernel": "poly", "max_epochs": 2})
    answers = []
    for load in (LOAD, {"use": "csv", "path": "a.csv"}):
        run = run_dir(load=load, split={"test": 0.2}, transform=transform, train=train)
        for file in (IMAGES, "a.csv"):
            answers.append([plaflow("predict", run, file, "--model", step["use"]).stdout for step in train])
    assert answers[1:] == answers[:1] * 3


def test_the_draft_runs_and_its_model_predicts_and_is_evaluated(images):
    write("digits.idx", Path(IMAGES).read_bytes())
    plaflow("new", "workflow", "digits.idx", "--set", f"labels={LABELS}")
    run = run_dir("digits.yaml", "--set", "report=[metrics]")
    lines = plaflow("predict", run, "digits.idx").stdout.splitlines()
    assert [line[0] for line in lines[1:]] == list(map(str, images[1]))
    for given in ([IMAGES], ["digits.idx", "--set", f"labels={LABELS}"]):
        assert json.loads(plaflow("evaluate", run, *given, "--json").stdout)["models"][0]["accuracy"] == 1


def test_the_draft_for_large_images_draws_their_weights():
    write(IMAGES, idx(np.random.default_rng(0).integers(0, 256, (30, 28, 28))))
    write(LABELS, idx(np.arange(30) % 3))
    plaflow("new", "workflow", IMAGES, "-o", "digits.yaml")
    assert "report: [metrics, weights, html]" in Path("digits.yaml").read_text()


def test_a_test_step_has_its_own_labels(images):
    write("b-images.idx3-ubyte", idx(images[0][:10]))
    write("b-labels.idx1-ubyte", idx(np.zeros(10)))
    assert result(load=LOAD, test={"path": "b-images.idx3-ubyte"}, train="multiclass")["test"]["accuracy"] == 0.4


def test_labels_that_were_found_by_name_count_as_an_input_of_the_run(images):
    run = run_dir(load={"use": "idx", "path": IMAGES}, train="multiclass")
    assert LABELS in json.dumps(stored(run / "manifest.json"))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (IMAGES, lambda old: old[:-21], "sizes 60 x 4 x 5, but it ends after 58 rows"),
        (IMAGES, lambda old: old[:9], "it ends in its header"),
        (IMAGES, lambda old: gzip.compress(old)[:-30], "Is it complete?"),
        (IMAGES, lambda old: old + old, "more numbers than the 60 x 4 x 5"),
        (IMAGES, lambda old: old[:4] + b"\xff" * 12 + old[16:], "it ends after 0 rows"),
        (IMAGES, lambda old: idx(np.zeros((0, 4, 5))), "is empty"),
        (IMAGES, lambda old: idx(np.arange(60)), "so it holds labels"),
        (IMAGES, lambda old: b"", "is not an IDX file"),
        (IMAGES, lambda old: idx(np.full((60, 2), np.nan), "f4"), "row 1"),
        (LABELS, lambda old: b"label\n1\n", f"{LABELS} is not an IDX file"),
        (LABELS, lambda old: idx(np.zeros((60, 4, 5))), "20 numbers for each row, so it does not hold labels"),
        (LABELS, lambda old: idx(np.arange(59) % 3), f"has 60 images, but {LABELS} has 59 labels"),
    ],
)
def test_a_wrong_file_is_refused(images, file, change, message):
    write(file, change(Path(file).read_bytes()))
    assert message in plaflow("run", workflow(load=LOAD, train="multiclass"), code=2).output


def test_other_mistakes_name_a_way_out(images):
    write("small.idx", idx(np.zeros((2, 3, 3))))
    run = run_dir(load=LOAD, train="multiclass")
    assert "9 pixels in each image, and the training data had 20" in plaflow("predict", run, "small.idx", code=2).output
    assert "--set labels=FILE" in plaflow("inspect", "small.idx", code=2).output
    assert "Set `use: idx`" in plaflow("inspect", IMAGES, "--set", "use=csv", code=2).output


@pytest.mark.slow
def test_sixty_thousand_digits_are_not_turned_into_floats():
    write(IMAGES, idx(np.ones((60_000, 28, 28), np.uint8)))
    write(LABELS, idx(np.arange(60_000) % 2))
    flow = workflow(load=LOAD, split={"test": 0.1}, train={"use": "pla", "max_steps": 2})
    assert peak_megabytes("run", flow) < 300  # as float64, the pixels alone would take 376 MB


@pytest.mark.slow
def test_the_real_digits(data):
    load = {"use": "idx", "path": data / "more" / "t10k-images-idx3-ubyte.gz", "positive": "0", "negative": "1"}
    [found] = metrics(load=load, train="pla")["results"]
    assert found["train"]["rows"] == 980 + 1135
    assert found["train"]["accuracy"] == 1


@pytest.mark.parametrize("packed", [IMAGES, LABELS])
def test_the_labels_are_found_if_only_one_file_was_unpacked(images, packed):
    write(f"{packed}.gz", gzip.compress(Path(packed).read_bytes()))
    Path(packed).unlink()
    found = json.loads(plaflow("inspect", next(Path().glob(f"{IMAGES}*")), "--json").stdout)
    assert found["classes"] == {"0": 20, "1": 20, "2": 20}
