"""In a real browser, `play` gives the numbers of `run` for each example of two features, and so does its download."""

from functools import cache

import pytest

from browsers import playing
from pla_flow.experiment.trials.runner import runner_for
from pla_flow.workflow import read_workflow
from support import EXAMPLES, example, metrics, result, write

OF_TWO_FEATURES = ["caltech", "centroid", "iris", "line", "parabola", "rules", "six_points", "xor"]
NUMBERS = ("updates", "epochs", "converged", "weights", "bias")


def test_no_example_of_two_features_is_left_out():
    files = sorted(EXAMPLES.glob("*.yaml"))
    columns = {file.stem: runner_for(read_workflow(example(file.name))).first_rows(0).raw_train.names for file in files}
    assert [name for name, features in columns.items() if len(features) == 2] == OF_TWO_FEATURES


@cache
def first_results(name):
    """Each trainer's result in the first repeat, at the first point of the sweep."""
    found = {}
    for one in metrics(EXAMPLES / f"{name}.yaml", "--set", "report=[metrics]", "--set", "repeat=1")["results"]:
        found.setdefault(one["trainer"], one)
    return found


def numbers(found):
    if "classes" in found["details"]:  # the page shows the first class against the rest
        return {key: found["details"]["classes"][0][key] for key in NUMBERS}
    return {key: found[key] for key in NUMBERS} | {"errors": found["train"]["errors"]}


@pytest.mark.slow_except("iris")
@pytest.mark.parametrize("name", OF_TWO_FEATURES)
def test_the_page_and_its_download_give_the_numbers_of_run(page, name):
    results = first_results(name)
    with playing(EXAMPLES / f"{name}.yaml") as address:
        page.open(address)
        first, *others = results
        assert page.each("#trainer", "node.value") == [first]
        for trainer in [first, *others, *([first] if others else [])]:  # going back must lose no option
            page.choose("#trainer", trainer)
            page.settle()
            expected, shown = numbers(results[trainer]), page.evaluate("lastAnswer.result")
            assert shown | expected == shown
            if expected["updates"]:
                assert f"{expected['updates']:,} update" in page.text("#outcome")
            download = write("downloads/play.yaml", page.download())
            assert numbers(result(download, "--set", "report=[metrics]")) == shown
    assert numbers(result(download)) == shown  # with its pictures
