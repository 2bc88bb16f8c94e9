from pathlib import Path

import pytest

from support import plaflow, workflow, write

BASIC = "load: iris\ntrain: pla\n"


def problems(text, *arguments):
    said = plaflow("run", write("flow.yaml", text), *arguments, code=2).stderr
    assert not Path("runs").exists()
    return said


def test_every_problem_is_listed_at_once_with_its_place():
    said = problems("load: iris\nsplitt: {test: 50}\ntrain:\n  - {use: pla, eta: fast}\n  - pockit\n").splitlines()
    assert said[0] == "error: 3 problems"
    assert said[1].startswith("flow.yaml:2:1:") and "Did you mean 'split'?" in said[1]
    assert said[2].startswith("flow.yaml:4:21: train.pla.eta: expected a number, not 'fast'")
    assert said[3].startswith("flow.yaml:5:5:") and "Did you mean 'pocket'?" in said[3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ("- pla", "not a mapping"),
        ("train: pla", "`load` is missing"),
        (BASIC + "train: pocket", "3:1: duplicate key 'train'"),
        (BASIC + "seed: -1", "3:7: seed: expected a number greater than or equal to 0"),
        (BASIC + "name: ../up", "cannot name a file"),
        (BASIC + "split: {test: 0.2, folds: 3}", "either `test` or `folds`"),
        (BASIC + "split: {test: 0.2}\ntest: iris", "not both"),
        (BASIC + "split: {test: 150}", "too few to hold out 150"),
        (BASIC + "require: {test.accuracy: 0.9}", "needs test rows"),
        (BASIC + "require: {train.acuracy: 0.9}", "Did you mean 'train.accuracy'?"),
        (BASIC + "require: {train.accuracy: 90}", "90% is 0.9"),
        (BASIC + "sweep: {train.pla.eta: 1}", "expected a list"),
        (BASIC + "sweep: {train.pla.eta: [1, -1]}", "3:28: train.pla.eta: expected a number greater than 0"),
        (BASIC + "sweep: {train.plla.eta: [1]}", "Did you mean 'pla'?"),
        (BASIC + "schedule: {cron: '61 * * * *'}", "not a cron time"),
        (BASIC + "schedule: {cron: '0 3 * * *', timezone: Europe/Pariss}", "Did you mean 'Europe/Paris'?"),
        (BASIC + "plugins: [absent.py]", "there is no file"),
        (BASIC + "---\n" + BASIC, "one workflow"),
        ("load: iris\ntrain: [pla, pla]", "two steps are called 'pla'"),
        ("load: iris\ntrain: {use: pla, eta: true}", "expected a number, not 'true'"),
        ("load: iris\ntrain: {use: pla, eta: .nan}", "expected a number"),
        ("load: iris\ntrain: {use: pla, order: shufle}", "Did you mean 'shuffle'?"),
        ("load: iris\ntrain: {use: pla, max_epoch: 5}", "Did you mean 'max_epochs'?"),
        ("load: iris\ntrain: {pla: {eta: 1}}", "{use: pla, OPTION: VALUE}"),
        ("load: iris\ntrain:\n\t- pla", "Indent with spaces"),
        ("load: !!python/object/apply:os.getcwd []\ntrain: pla", "no `!` tags"),
        ("load: {use: csv}\ntrain: pla", "`path` is missing"),
        ("load: {use: iris, features: [petal_lenght]}\ntrain: pla", "Did you mean 'petal_length'?"),
        ("load: {use: inline, rows: [[1, 2, 0], [1, 1]]}\ntrain: pla", "row 2 has 2 values"),
        ("load: {use: inline, rows: [[1, a], [2, a]]}\ntrain: pla", "only one class"),
    ],
)
def test_a_problem_names_its_cause(text, expected):
    assert expected in problems(text)


def test_a_bad_setting_is_named():
    assert "--set train.pla.eta: train.pla.eta: expected a number" in problems(BASIC, "--set", "train.pla.eta=x")
    assert "expected PATH=VALUE" in problems(BASIC, "--set", "eta")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
WIDE_GRID = ", ".join(f"train.pla.{key}: {list(range(1, 101))}" for key in ("eta", "margin", "x0", "max_epochs"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#" * (2 << 20), "at most 1 MB"),
        ("load: " + "[" * 5000, "50 levels"),
        (LAUGHS, "100,000 values"),
        (BASIC + f"sweep: {{{WIDE_GRID}}}", "100,000,000 points"),
        (BASIC + "repeat: 1000000000", "1,000,000,000 trials"),
        ("load: {use: line, n: 10000000000000}\ntrain: pla", "640.0 TB"),
        (
            "load: {use: hyperplane, dimensions: 99}\ntransform: {use: polynomial, degree: 9}\ntrain: pla",
            "TB of memory",
        ),
    ],
    ids=["size", "depth", "aliases", "grid", "repeats", "points", "degree"],
)
def test_too_much_is_refused_with_its_size(text, expected):
    assert expected in problems(text)


def test_validate_knows_what_the_listed_classes_rule_out():
    def validated(code, threshold="f1", **options):
        load = {"use": "iris", "classes": ["setosa", "versicolor", "virginica"], **options}
        return plaflow("validate", workflow(load=load, train="logistic", threshold=threshold), code=code).output

    assert "there are 3 classes, and it needs two" in validated(2)
    assert "Did you mean 'setosa'" in validated(2, positive="setoza")
    assert "is valid" in validated(0, positive="Setosa")
    assert "is valid" in validated(0, threshold=None)
