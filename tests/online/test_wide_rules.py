"""The optional parts of a rule: state, sums, zeros and many classes, and what a misuse of them is told."""

import math
import re

import numpy as np
import pytest
from scipy.sparse import csr_array

import pla_flow
from pla_flow import MulticlassRule, Rule, testing
from support import ROOT, write

IN_TURN = {"order": "cyclic", "max_epochs": 2}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 4)) * (RNG.random((30, 4)) < 0.6)
Y = X[:, :3].argmax(axis=1)
VISITS = list(zip(np.column_stack([X, np.ones(30)]), Y, strict=True)) * 2


def weights_of(cls, y, form=np.array, **options):
    model = pla_flow.fit(cls, form(X), y, **IN_TURN, **options).model
    return np.append(model.weights, np.expand_dims(model.bias, -1), axis=-1)


def class_in_the_guide(name):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8"), re.DOTALL)
    scope = {"__name__": __name__}
    exec(next(block for block in blocks if f"class {name}(" in block), scope)
    return scope[name]


@pytest.mark.slow_except("interpreted")
def test_the_guides_adam_is_the_papers(either_way):
    w, m, v = np.zeros((3, 5))
    for t, (x, label) in enumerate(VISITS, 1):
        g = (1 / (1 + math.exp(-w @ x)) - (label == 1)) * x
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        w = w - 0.01 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    for form in (np.array, csr_array):
        assert weights_of(class_in_the_guide("Adam"), Y == 1, form) == pytest.approx(w, abs=1e-9)


def softmax_slopes(w, x, label):
    shares = np.exp(w @ x)
    return np.outer((np.arange(3) == label) - shares / shares.sum(), x)


@pytest.mark.slow_except("interpreted")
def test_the_guides_softmax_is_gradient_descent(either_way):
    softmax, w = class_in_the_guide("Softmax"), np.zeros((3, 5))
    for x, label in VISITS:
        w = w + 0.1 * softmax_slopes(w, x, label)
    assert weights_of(softmax, Y) == pytest.approx(w, abs=1e-9)
    shares = np.exp(w @ VISITS[0][0])
    assert pla_flow.fit(softmax, X, Y, **IN_TURN).model.predict_proba(X)[0] == pytest.approx(shares / shares.sum())


@pytest.mark.slow_except("interpreted")
def test_many_classes_with_shrinking_and_momentum(either_way):
    class Momentum(class_in_the_guide("Softmax"), name="momentum"):
        first_state = (0, 0, 0)  # whole numbers, of which only the last is used

        def shrink(self, row):
            return 0.5

        def update(self, feature, step):
            speed = 0.9 * feature.state[2] + step * feature.value
            return feature.weight + speed, (0, 1, speed)

    w, speed, states = np.zeros((3, 5)), np.zeros((3, 5)), []
    for x, label in VISITS:
        speed = np.where(x != 0, 0.9 * speed + 0.1 * softmax_slopes(w, x, label), speed)
        states.append(w := w * [0.5, 0.5, 0.5, 0.5, 1] + speed * (x != 0))
    assert weights_of(Momentum, Y, returns="average") == pytest.approx(np.mean(states, axis=0), abs=1e-9)


class SummingMira(MulticlassRule, name="summing_mira"):
    """Works out `norm2` for itself."""

    def summand(self, feature):
        return feature.value * feature.value

    def step(self, row):
        return min(1.0, (1 - row.score) / row.feature_sum) if row.mistake else 0.0


@pytest.mark.slow_except("interpreted")
def test_with_many_classes_the_sum_covers_the_own_class_and_the_rival(either_way):
    assert weights_of(SummingMira, Y, tie="first").tolist() == weights_of("mira", Y, tie="first").tolist()


class Alma(Rule, name="alma"):
    """Reads the squared length of the weights, to which a row's zeros add too."""

    updates_zeros = True

    def summand(self, feature):
        return feature.weight * feature.weight

    def step(self, row):
        return row.label / (1 + row.feature_sum) if row.mistake else 0.0


@pytest.mark.slow_except("interpreted")
def test_with_updates_zeros_the_sum_covers_the_zeros_too(either_way):
    w = np.zeros(5)
    for x, label in VISITS:
        if (sign := 1 if label == 1 else -1) * (w @ x) <= 0:
            w = w + sign * x / (1 + w @ w)
    for form in (np.array, csr_array):
        assert weights_of(Alma, Y == 1, form) == pytest.approx(w, abs=1e-9)


def test_an_option_may_not_take_the_name_of_a_shared_one():
    class Clashing(Alma, name="clashing"):
        order: int = 2

    with pytest.raises(pla_flow.StepError, match=r"(?s)option `order`.*another name"):
        pla_flow.fit(Clashing, X, Y == 1)


@pytest.mark.slow
def test_check_trainer_takes_a_rule_with_class_steps():
    testing.check_trainer(class_in_the_guide("Softmax")(max_epochs=3))


STEP = "def step(self, row):\n    return row.label\n"
UPDATE = f"{STEP}def update(self, feature, step):\n"


MISUSES = [
    ("Rule", f"{UPDATE}    return 1.0, (2.0, 3.0)  # here", "declare `first_state"),
    ("Rule", f"{UPDATE}    z, n = feature.state  # here\n    return z, n", "declare `first_state"),
    ("Rule", f"{UPDATE}    return feature.weight  # here", r"must return \(weight, state\)"),
    ("Rule", f"first_state = (0.0, 0.0)\n{UPDATE}    return 1.0, (1.0, 2.0, 3.0)  # here", "tuple of length 2"),
    ("Rule", f"first_state = (0.0, 0.0)\n{UPDATE}    return 1.0, 2.0  # here", "tuple of length 2"),
    ("Rule", f"{STEP}def update(self, feature):  # here\n    pass", r"update\(self, feature, step\)"),
    ("Rule", f"{STEP}def summand(self, feature):\n    return 1.0, 2.0  # here", "must return a number"),
    ("Rule", "def step(self, row):\n    return row.feature_sum  # here", "Add the method `summand"),
    ("Rule", "def step(self, row):\n    return row.y  # here", "(?s)a Visit has no `y`.*It has label, score"),
    ("Rule", f"{UPDATE}    return feature.t, 0  # here", r"feature\.row\.t"),
    ("Rule", f"{UPDATE}    feature.weight += step  # here", "cannot assign"),
    ("Rule", "k: int = 0\ndef step(self, row):\n    self.k += 1  # here", "cannot assign"),
    ("Rule", "def step(self, row):\n    return self.eta  # here", "`eta: float = 1.0`"),
    ("Rule", "def step(self, row):\n    return sqrt(2)  # here", "NameError"),
    ("MulticlassRule", "def class_steps(self, row, steps):\n    steps = -row.scores  # here", "not replace it"),
    ("MulticlassRule", "def step(self, row):  # here\n    pass\ndef class_steps(self, row, steps):\n    pass", "both"),
    ("Rule", "def class_steps(self, row, steps):  # here\n    pass", "only a MulticlassRule"),
    ("MulticlassRule", "def class_steps(self, row, steps):\n    return row.scores  # here", "must return nothing"),
    ("MulticlassRule", "def class_steps(self, row, steps):\n    steps[row.label + 1] = 1  # here", "IndexError"),
]


@pytest.mark.parametrize(
    ("jit", "base", "body", "expected"),
    [*(("never", *misuse) for misuse in MISUSES), *(("always", *MISUSES[at]) for at in (0, 3, 8, -2, -1))],
)
def test_a_misuse_is_told_with_its_line(monkeypatch, caplog, jit, base, body, expected):
    monkeypatch.setenv("PLAFLOW_JIT", jit)
    lines = [
        "from pla_flow import *",
        "plaflow_components = hookimpl(lambda: [Mine])",
        f"class Mine({base}, name='mine'):",
        *(f"    {line}" for line in body.splitlines()),
    ]
    number = next(number for number, line in enumerate(lines, 1) if line.endswith("# here"))
    with pytest.raises(pla_flow.StepError, match=expected) as caught:
        pla_flow.fit("mine", X, Y == 1, plugins=[write("mine.py", "\n".join(lines))])
    assert f"line {number}" in str(caught.value) and "# here" in str(caught.value)
    assert "cannot be compiled" not in caplog.text


def test_a_rule_without_a_step_is_refused():
    class OnlyUpdate(Rule, name="only_update"):
        def update(self, feature, step):
            return 1.0, 0.0

    with pytest.raises(pla_flow.StepError, match="no method `step`"):
        pla_flow.fit(OnlyUpdate(), X, Y == 1)


def test_class_steps_may_change_its_array_in_place():
    class InPlace(MulticlassRule, name="in_place"):
        def class_steps(self, row, steps):
            steps[row.label] = 1
            steps *= 2

    fit = pla_flow.fit(InPlace(max_steps=1), [[1.0], [2.0], [3.0]], [0, 1, 2])
    assert fit.model.weights.tolist() == [[2], [0], [0]]


def test_a_counter_in_the_rule_is_warned_about(caplog):
    class Counting(Rule, name="counting"):
        _visits: int = 0

        def step(self, row):
            self._visits += 1
            return row.label / self._visits

    pla_flow.fit(Counting(max_epochs=1), X, Y == 1)
    assert "self._visits += 1" in caplog.text and "carries over" in caplog.text
