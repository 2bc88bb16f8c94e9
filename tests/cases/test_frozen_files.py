"""Each public file is read, trained on and predicted as release 0.2.0 did. The digests are in frozen_files.json.

Those of sms.tsv are newer, because `words` now has stand-ins for its links and e-mail addresses.
"""

import hashlib
import json
from pathlib import Path

import pytest

from support import TRUTHS, inspect, plaflow, run_dir, slow_if, stored

FROZEN = stored(Path(__file__).with_name("frozen_files.json"))
LABELS = {
    "attrition.csv": "Attrition",
    "credit_data.csv": "Status",
    "lending_club.csv": "Class",
    "mit_toy.tsv": 0,
}


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def results_of(file):
    label = LABELS.get(file.name, TRUTHS.get(file.name, {}).get("label"))
    options = {} if label is None or file.name.startswith(("a1a", "heart")) else {"label": label}
    found = inspect(file, **options)
    features = [[feature[key] for key in ("name", "kind", "missing", "mean")] for feature in found["features"]]
    load = {"use": found["loader"], "path": file, **options}
    train = {"use": "averaged", "max_epochs": 1}
    run = run_dir(load=load, split={"test": 0.2}, transform=["impute", "standardize"], train=train, report="metrics")
    [result] = stored(run / "metrics.json")["results"]
    return {
        "left out": [column["name"] for column in found["ignored"]],
        "read": digest([found["rows"], found["classes"], features]),
        "trained": digest([result["weights"], result["bias"], result["test"]["confusion"]]),
        "predicted": digest(plaflow("predict", run, file).stdout),
    }


LARGE = ("a1a.t", "adult", "more/")


@pytest.mark.parametrize("name", [slow_if(name.startswith(LARGE), name) for name in FROZEN])
def test_a_public_file_gives_the_released_results(name, data):
    assert results_of(data / name) == FROZEN[name]
