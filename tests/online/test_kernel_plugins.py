"""A kernel is a plugin: it is named, swept, saved and loaded as the built-in ones are."""

import math

import numpy as np
import pytest

import pla_flow
from pla_flow import DistanceKernel, Kernel
from pla_flow.testing import check_kernel
from pla_flow_plugins.trainers import Dual, Laplacian, Linear, Poly, Rbf
from support import plaflow, predictions, refusal, run_dir, stored, write

X = np.random.default_rng(0).uniform(0, 2, (30, 3))
Y = (np.abs(X[:, 0] - 1) > 0.5).astype(int)
IRIS = {"use": "iris", "features": [0, 2]}


def plugin(body, head="between(self, x, z)", base="Kernel"):
    lines = [
        "import math",
        "import numpy as np",
        f"from pla_flow import {base}, hookimpl",
        f'class Mine({base}, name="mine"):',
        "    gamma: float = 0.25",
        "    width: float = 1.0",
        f"    def {head}:",
        f"        {body}",
        "@hookimpl",
        "def plaflow_components():",
        "    return [Mine]",
    ]
    return [str(write("mine.py", "\n".join(lines)))]


def cauchy():
    body = "return 1 / (self.gamma + distance2 / self.width)"
    return plugin(body, "from_distance2(self, distance2)", "DistanceKernel")


class Overlap(Kernel, name="overlap"):
    """The histogram intersection."""

    scale: float = 1.0

    def between(self, x, z):
        total = 0.0
        for j in range(len(x)):
            total += min(x[j], z[j])
        return self.scale * total


def assert_scores(fit, kernel):
    steps = fit.details["alpha"] * (2 * Y - 1)
    expected = [sum(step * (kernel(x, z) + 1) for step, x in zip(steps, X, strict=True)) for z in X]
    assert fit.updates > 3 and fit.model.decision_function(X) == pytest.approx(expected)


def test_laplacian_falls_with_the_euclidean_distance(either_way):
    fit = pla_flow.fit("dual", X, Y, kernel="laplacian", gamma=0.7)
    assert_scores(fit, lambda x, z: math.exp(-0.7 * math.dist(x, z)))


def test_a_kernel_of_two_rows_given_in_python(either_way):
    fit = pla_flow.fit("dual", X, Y, kernel=Overlap(scale=2), max_epochs=20)
    assert_scores(fit, lambda x, z: 2 * np.minimum(x, z).sum())
    pla_flow.save_model(fit, "model.json", plugins=[Overlap])
    again = pla_flow.load_model("model.json", plugins=[Overlap])
    assert again.decision_function(X).tolist() == fit.model.decision_function(X).tolist()


def test_a_kernel_of_two_rows_gives_what_its_faster_form_gives():
    class Square(Kernel, name="square"):
        def between(self, x, z):
            dot = x[0] * z[0] + x[1] * z[1] + x[2] * z[2]
            return (dot + 1) * (dot + 1)

    fits = [pla_flow.fit("passive_aggressive", X, Y, kernel=kernel, max_epochs=3) for kernel in (Square, "poly")]
    assert np.array_equal(*(fit.model.decision_function(X) for fit in fits))


def test_options_may_stand_beside_the_kernel_or_inside_it():
    ways = [{"kernel": "poly", "degree": 3}, {"kernel": {"use": "poly", "degree": 3}}, {"kernel": Poly(degree=3)}]
    scores = {tuple(pla_flow.fit(Dual(max_epochs=5, **way), X, Y).model.decision_function(X)) for way in ways}
    assert len(scores) == 1


def test_a_users_kernel_is_swept_saved_loaded_and_reproduced():
    train = {"use": "dual", "kernel": "mine", "max_epochs": 3}
    sweep = {"train.dual.kernel.width": [0.01, 5]}
    folder = run_dir(plugins=cauchy(), load=IRIS, train=train, sweep=sweep, report="metrics")
    narrow, wide = stored(folder / "metrics.json")["results"]
    assert narrow["updates"] != wide["updates"]
    model = folder / "models/dual-1.json"
    assert stored(model)["model"]["models"][0]["state"]["kernel"] == {"use": "mine", "gamma": 0.25, "width": 0.01}

    write("new.csv", ",".join(stored(model)["features"]) + "\n5.1,1.4\n")
    assert "--plugin mine.py" in plaflow("predict", model, "new.csv", code=2).stderr
    assert "setosa" in str(predictions(model, "new.csv", "--plugin", "mine.py"))
    plaflow("reproduce", folder)


@pytest.mark.parametrize(("beside", "gamma"), [({}, 0.25), ({"gamma": 1.0}, 1.0), ({"gamma": 3}, 3)])
def test_a_kernels_own_default_holds_unless_the_trainer_sets_it(beside, gamma):
    folder = run_dir(plugins=cauchy(), load=IRIS, train={"use": "dual", "kernel": "mine", "max_epochs": 1} | beside)
    assert stored(folder / "models/dual.json")["model"]["models"][0]["state"]["kernel"]["gamma"] == gamma
    plaflow("reproduce", folder)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"kernel": "rfb"}, "train.dual.kernel: unknown kernel 'rfb'. Did you mean 'rbf'?"),
        ({"kernel": {"use": "rbf", "gama": 2}}, "train.dual.kernel.gama: rbf has no option 'gama'"),
        ({"kernel": {"use": "rbf", "gamma": -2}}, "train.dual.kernel.gamma: expected a number greater than 0"),
        ({"kernel": {"use": "rbf", "gamma": 2}, "gamma": 3}, "`gamma` is also given beside `kernel`"),
        ({"kernel": {"gamma": 2}}, "train.dual.kernel: expected a kernel's name"),
        ({"kernel": 3}, "train.dual.kernel: expected a kernel's name"),
    ],
)
def test_a_wrong_option_is_named(options, said):
    assert said in refusal(load=IRIS, train={"use": "dual"} | options)


@pytest.mark.parametrize(
    ("body", "head", "said"),
    [
        ("return 1.0", "between(self, x)", ["`def between(self, x, z)`", "line 7"]),
        ("return x * z", "between(self, x, z)", ["must return one number", "line 7"]),
        ("x[0] * z[0]", "between(self, x, z)", ["returned nothing", "line 7"]),
        ("if x[0] > 5: return x[0] * z[0]", "between(self, x, z)", ["returned nothing", "line 7"]),
        ("return x[5] * z[5]", "between(self, x, z)", ["IndexError", "line 8"]),
        ("x[0] = 1; return 1.0", "between(self, x, z)", ["read-only", "line 8"]),
        ("return self.widht", "between(self, x, z)", ["widht", "line 8"]),
        ("return 1.0", "kernel(self, x, z)", ["needs a method `between`"]),
    ],
)
def test_a_misuse_gets_a_message_with_its_line(body, head, said):
    with pytest.raises(pla_flow.PlaflowError) as error:
        pla_flow.fit("dual", [[6.0, 1], [1, 2], [3, 3]], [0, 1, 1], kernel="mine", plugins=plugin(body, head))
    assert all(words in str(error.value) for words in said), error.value


def test_a_kernel_that_cannot_be_compiled_still_runs(caplog):
    plugins = plugin("return np.exp(-np.abs(x - z).sum())")
    assert_scores(pla_flow.fit("dual", X, Y, kernel="mine", plugins=plugins), lambda x, z: np.exp(-abs(x - z).sum()))
    assert "the kernel 'mine' cannot be compiled" in caplog.text and "mine.py, line 7" in caplog.text


def test_check_kernel():
    class Lopsided(Kernel, name="lopsided"):
        """It depends on the order of the rows."""

        def between(self, x, z):
            return x[0] * z[1]

    class Endless(DistanceKernel, name="endless"):
        """It divides by 0 for a row and itself."""

        def from_distance2(self, distance2):
            return 1 / distance2

    for good in (Linear, Poly, Rbf, Laplacian, Overlap):
        check_kernel(good())
    for bad, said in ((Lopsided, "change places"), (Endless, "division by zero")):
        with pytest.raises(AssertionError, match=said):
            check_kernel(bad())


def test_plugins_shows_how_to_use_a_kernel():
    plaflow("new", "plugin", "near", "--kind", "kernel")
    assert "kernel: {use: near, width: 1.0}" in plaflow("plugins", "near", "--plugin", "near.py").stdout
