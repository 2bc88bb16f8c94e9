"""`weights` as images."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from support import plaflow, result, workflow, write

CSV = {"use": "csv", "path": "pixels.csv", "label": "label"}
IDX = {"use": "idx", "path": "images", "labels": "labels"}


@pytest.fixture
def images(monkeypatch):
    """Write images of 3 by 4 pixels in both formats. Give the list that takes each image that is drawn."""
    y = np.arange(30, dtype=np.uint8) % 3
    X = np.random.default_rng(0).integers(0, 100, (30, 3, 4), np.uint8)
    X[np.arange(30), y] += 150
    write("images", b"\0\0\x08\x03" + np.array(X.shape, ">u4").tobytes() + X.tobytes())
    write("labels", b"\0\0\x08\x01" + np.array(y.shape, ">u4").tobytes() + y.tobytes())
    header = ",".join(["label", *(f"p{at}" for at in range(12))])
    np.savetxt("pixels.csv", np.column_stack([y, X.reshape(30, 12)]), "%d", ",", header=header, comments="")
    drawn = []

    def keep(figure, *_, **__):
        drawn.extend(image.get_array() for axes in figure.axes for image in axes.images)

    monkeypatch.setattr(Figure, "savefig", keep)
    return drawn


@pytest.mark.parametrize(
    ("load", "options", "train"),
    [(IDX, {}, "multiclass"), (CSV, {"shape": [3, 4]}, "pla"), (IDX | {"positive": "1"}, {}, "pla")],
)
def test_each_class_is_an_image_of_its_weights(images, load, options, train):
    found = result(load=load, train=train, report=["metrics", {"use": "weights", **options}])
    assert np.array_equal(images, np.reshape(found["weights"], (-1, 3, 4)))


def test_a_pixel_that_is_no_feature_is_a_gap_in_its_own_place(images):
    found = result(load=IDX | {"positive": "1", "features": [6, 1]}, train="pla", report=["metrics", "weights"])
    [image] = images
    assert image.count() == 2 and [image[1, 2], image[0, 1]] == found["weights"]


@pytest.mark.parametrize(
    ("load", "options", "transform", "said"),
    [
        (IDX, {"shape": "none"}, [], None),
        (IDX, {}, ["polynomial"], None),
        (IDX, {"shape": [3, 4]}, ["polynomial"], "is not a pixel"),
        (CSV, {"shape": [4, 4]}, [], "needs 16 columns, and the data has 12"),
    ],
)
def test_features_that_make_no_image_get_bars_or_a_reason(images, load, options, transform, said):
    flow = workflow(load=load, transform=transform, train="multiclass", report={"use": "weights", **options})
    output = " ".join(plaflow("run", flow).output.split())
    assert not images
    assert said in output if said else "no figure" not in output
