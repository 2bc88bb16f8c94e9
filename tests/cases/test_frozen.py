"""The example workflows give the numbers of the first release that had them. The digests are in frozen.json."""

import hashlib
import json
from pathlib import Path

import pytest

import pla_flow
from support import EXAMPLES, slow_if, stored

FROZEN = stored(Path(__file__).with_name("frozen.json"))
KEYS = ("trainer", "params", "repeat", "fold", "stop", "converged", "updates", "epochs", "weights", "bias")
# Release 0.1.0 scaled one-hot columns too, as this does once they are plain numbers.
CHANGES = {"csv.yaml": {"transform": ["impute", {"use": "polynomial", "degree": 1}, "standardize"]}}
SLOW = ("caltech.yaml", "rules.yaml", "winnow.yaml")  # they have many trials, or compile many rules


@pytest.mark.parametrize("name", [slow_if(name in SLOW, name) for name in FROZEN])
def test_an_example_gives_the_released_numbers(name):
    results = pla_flow.run(EXAMPLES / name, set={"report": "metrics"} | CHANGES.get(name, {})).results
    for found in results:
        if found["trainer"] == "least_squares":  # its last digits depend on the CPU and on the version of LAPACK
            found.update(weights=[round(weight, 9) for weight in found["weights"]], bias=round(found["bias"], 9))
    numbers = [[*(r[key] for key in KEYS), *(r[p] and r[p]["confusion"] for p in ("train", "test"))] for r in results]
    assert hashlib.sha256(json.dumps(numbers).encode()).hexdigest()[:16] == FROZEN[name]
