"""The playground's engine, asked over HTTP as its page asks it."""

import json
import random
import re
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

from browsers import playing
from pla_flow.components.registry import Registry
from pla_flow.play import time_limit
from pla_flow.play.server import server_for
from pla_flow.play.session import Session
from pla_flow.play.start import Start, start_from
from pla_flow.workflow import read_workflow
from support import EXAMPLES, plaflow, result, workflow, write

XOR = [[0, 0, -1], [0, 1, 1], [1, 0, 1], [1, 1, -1]]
RULE = """
from pla_flow import Rule, hookimpl
class Timid(Rule, name="timid"):
    def step(self, row):
        return {size} * row.label if row.mistake else 0.0
plaflow_components = hookimpl(lambda: [Timid])
"""


class Client:
    def __init__(self, address):
        self.address = address
        self.setup = json.loads(re.search(r'<script id="setup"[^>]*>(.*?)</script>', self.send()[1], re.S)[1])
        self.shapes = {shape["name"]: shape["points"] for shape in self.setup["shapes"]}
        self.trainers = {trainer["id"]: trainer for trainer in self.setup["trainers"]}

    def send(self, body=None, **headers):
        connection = HTTPConnection(urlsplit(self.address).netloc)
        connection.request(*(("POST", "/train", json.dumps(body)) if body else ("GET", "/", None)), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def ask(self, points=None, trainer=None, options=None, **more):
        """What is not given is as the page starts."""
        trainer = trainer or self.setup["trainers"][0]["id"]
        body = {
            "points": self.setup["shapes"][0]["points"] if points is None else points,
            "trainer": trainer,
            "options": self.trainers[trainer]["options"] if options is None else options,
        }
        return json.loads(self.send(body | more, **{"X-Token": self.setup["token"]})[1])

    def download(self, points, trainer):
        """Put the workflow together as the page does."""
        parts, trainer = self.setup["download"], self.trainers[trainer]
        rows = "".join(f"    - [{x}, {y}, {parts['labels'][label > 0]}]\n" for x, y, label in points)
        train = json.dumps({"use": trainer["use"], **trainer["options"]})
        return write("elsewhere/play.yaml", f"train: {train}\n{parts['head']}{rows}")


@contextmanager
def served(file=None):
    flow = read_workflow(file) if file else None
    session = Session(flow.registry, start_from(flow)) if flow else Session(Registry(), Start())
    with server_for(0, session) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield Client(f"http://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def client():
    with served() as client:
        yield client


def numbers(found):
    shared = {key: found[key] for key in ("updates", "epochs", "converged", "weights", "bias")}
    return shared | {"errors": found["train"]["errors"]}


def names(answer):
    return {control["name"] for control in answer["controls"]}


@pytest.mark.parametrize(
    "train",
    [
        {"use": "pla", "init": "random", "order": "shuffle", "max_epochs": 20_000},
        {"use": "pocket", "id": "mine", "init": [1, 2, 3, 4, 5, 6], "order": [3, 1, 4, 1, 5], "max_updates": 50},
        {"use": "logistic", "early_stopping": {"fraction": 0.3}},
    ],
)
def test_a_workflow_keeps_its_names_seed_transforms_and_options_on_the_page_and_in_the_download(train):
    load = {"use": "iris", "features": ["petal_width", "sepal_length"], "negative": "virginica"}
    file = workflow(seed=7, load=load, split={"test": 0.4}, transform=["standardize", "polynomial"], train=train)
    with served(file) as client:
        setup, id = client.setup, train.get("id", train["use"])
        assert setup["axes"] == load["features"] and setup["classes"] == ["virginica", "not virginica"]
        assert setup["notes"] == [
            "The points are the training rows, without the 60 test rows.",
            "The weights are for the features after the transforms (standardize, polynomial).",
        ]
        assert client.ask()["result"] == numbers(result(file))
        edited = [*client.shapes["workflow"][1:], [1e-7, 5.25, -1]]
        shown = client.ask(edited)["result"]
    assert shown == numbers(result(client.download(edited, id))) != numbers(result(file))


def test_names_stay_text_in_the_page_and_the_download():
    columns, classes = ["</script><b>", "label"], ['a: "b" #', "007"]
    rows = [[0, 0, classes[0]], [1, 2, classes[1]]]
    file = workflow(load={"use": "inline", "columns": [*columns, "y"], "rows": rows}, train="pla")
    with served(file) as client:
        assert client.setup["axes"] == columns and sorted(client.setup["classes"]) == sorted(classes)
        assert client.ask()["result"] == numbers(result(client.download(client.shapes["workflow"], "pla")))


@pytest.mark.parametrize(
    ("keys", "note", "differs"),
    [
        ({"repeat": 3}, "first of 3 repeats", False),
        ({"split": {"folds": 3}}, "3 folds", False),
        ({"sweep": {"train.pla.eta": [0.5, 2]}}, "train.pla.eta = 0.5", False),
        ({"threshold": 0.3, "calibrate": True}, "threshold is not used", True),
        ({"load": {"use": "iris", "positive": "setosa"}}, "without petal_length, petal_width", True),
        ({"load": {"use": "iris", "features": [0, 1]}}, "setosa against the rest", False),
        ({"load": {"use": "blobs", "n": 900}}, "400 of the 900 rows", True),
        ({"load": {"use": "csv", "path": "rows.csv", "label": "y", "weight": "w"}}, "weights of the rows", True),
        ({"load": {"use": "csv", "path": EXAMPLES / "exam.csv"}, "transform": "impute"}, "without course", True),
        ({"load": {"use": "csv", "path": EXAMPLES / "exam.csv"}, "transform": "impute"}, "empty cell", True),
    ],
)
def test_the_page_says_what_it_cannot_show(keys, note, differs):
    write("rows.csv", "a,b,w,y\n0.5,1,1,no\n1.5,3,2,yes\n2.5,4,3,yes\n")
    with served(workflow(**{"load": "blobs", "train": "pla"} | keys)) as client:
        notes = " ".join(client.setup["notes"])
        assert note in notes and ("numbers differ" in notes) == differs
        assert "error" not in client.ask(quick=True)


def test_a_workflow_with_one_feature_is_refused():
    file = workflow(load={"use": "iris", "features": [0]}, train="pla")
    assert "two columns of numbers" in plaflow("play", file, "--no-browser", code=2).stderr


def test_an_edited_plugin_is_loaded_again():
    write("timid.py", RULE.format(size=0.25))
    with served(workflow(plugins=["timid.py"], load={"use": "blobs", "n": 20}, train="timid")) as client:
        weights = client.ask()["result"]["weights"]
        write("timid.py", "def broken(:")
        assert "timid.py" in client.ask()["error"]
        write("timid.py", RULE.format(size=0.5) + "# edited")
        answer = client.ask()
        assert answer["result"]["weights"] == [2 * weight for weight in weights] and "trainers" in answer
        assert "trainers" not in client.ask()
        offer = client.ask(options={"removed": 1, "max_epochs": 9})["verdict"]["offer"]
        assert (offer["trainer"], offer["options"]) == ("timid", {"max_epochs": 9})
        assert answer["result"] == numbers(result(client.download(client.shapes["workflow"], "timid")))


def test_only_options_that_apply_are_offered(client):
    def offered(trainer, **options):
        return names(client.ask(XOR, trainer, options, quick=True))

    of_kernels = {"kernel", "degree", "gamma", "coef0"}
    assert not offered("logistic") & of_kernels and not offered("max_margin")
    assert offered("pla") & of_kernels == offered("dual") & of_kernels == {"kernel"}
    assert offered("pla", kernel="rbf") & (of_kernels | {"init"}) == {"kernel", "gamma"}
    assert offered("pla", kernel="poly") >= of_kernels
    assert offered("pocket") - offered("pocket", returns="last") == {"keep", "ratchet"}
    assert offered("pla", eta=-1) == offered("pla")  # while a number is being typed
    main = [(c["label"], c["value"]) for c in client.ask(XOR, "pla", {})["controls"] if c["main"]]
    assert main == [("Boundary", None), ("Step size", 1), ("Order of the points", "cyclic"), ("Most epochs", 1000)]


@pytest.mark.slow_except("dual", "logistic", "additive")
@pytest.mark.parametrize("trainer", sorted(set(Registry().names("trainer")) - {"structured"}))
def test_every_offered_choice_trains(client, trainer, monkeypatch):
    """Each choice is tried from the defaults, and from a few random mixes of choices."""
    monkeypatch.setenv("PLAFLOW_JIT", "never")
    points, chance = [[x / 5, y / 5, label] for x, y, label in client.shapes["line"]], random.Random(trainer)

    def neighbours(options):
        answer = client.ask(points, trainer, options, quick=True)
        assert "error" not in answer, options
        assert sum(control["main"] for control in answer["controls"]) <= 4
        return [
            {name: value for name, value in options.items() if name not in choice["drops"]}
            | {control["name"]: choice["value"]}
            for control in answer["controls"]
            for choice in control["choices"] or ()
        ]

    offered = names(client.ask(points, trainer, {}, quick=True))
    options = {name: 3 for name in ("max_epochs", "searches") if name in offered}
    for _ in range(3):
        nearby = neighbours(options)
        for other in nearby:
            neighbours(other)
        for _ in range(4 if nearby else 0):
            options = chance.choice(neighbours(options))


def test_no_update_of_six_points_is_skipped():
    with served(EXAMPLES / "six_points.yaml") as client:
        curve = client.ask()["curve"]
        assert curve["updates"] == list(range(1, 78))
        rows, weights = np.array(client.shapes["workflow"]), np.ones(3)
        inputs, labels = np.column_stack([rows[:, :2], np.ones(6)]), rows[:, 2]
        for number, errors in zip(curve["updates"], curve["errors"], strict=True):
            answer = client.ask(update=number)
            [frame] = answer["playback"]["frames"]
            weights += labels[frame["ringed"]] * inputs[frame["ringed"]]
            assert answer["update"] == number and list(map(float, frame["weights"])) == weights[:2].tolist()
            assert errors == np.count_nonzero((inputs @ weights > 0) != (labels > 0))
            assert re.search(f"{errors} of the 6" if errors else "No point is wrong|All 6", answer["verdict"]["text"])


def test_each_of_the_first_thousand_updates_can_be_shown_and_then_a_sample(client):
    answer = client.ask(client.shapes["circles"])
    updates = answer["curve"]["updates"]
    assert updates[:1000] == list(range(1, 1001)) and updates[-1] == answer["updates"] > 10_000 > 2 * len(updates)
    assert [client.ask(client.shapes["circles"], update=n)["update"] for n in (1000, 10**9)] == [1000, updates[-1]]


@pytest.mark.parametrize("trainer", ["pla", "max_margin"])
def test_xor_has_its_witness_marked_and_a_kernel_in_one_click(client, trainer):
    points = [*XOR, [5, 0.5, -1]]
    verdict = client.ask(points, trainer)["verdict"]
    assert verdict["kind"] == "impossible" and f"{len(verdict['rows'])} marked points" in verdict["text"]
    assert client.ask([points[row] for row in verdict["rows"]])["verdict"]["kind"] == "impossible"
    curved = client.ask(points, verdict["offer"]["trainer"], verdict["offer"]["options"])
    assert curved["result"]["errors"] == 0 and curved["verdict"]["kind"] == "separated"
    assert "not" not in curved["verdict"]["text"] and curved["verdict"]["rows"] == []


@pytest.mark.parametrize(("origin", "size"), [((0, 0), (1, 1)), ((2000, 101_000), (20, 900)), ((0, 0), (1e-6, 1e-6))])
def test_the_offered_kernel_works_for_random_labels_at_any_scale(client, origin, size):
    rng = np.random.default_rng(0)
    points = [[*place, (-1) ** row] for row, place in enumerate((origin + rng.random((40, 2)) * size).tolist())]
    offer = client.ask(points, "pla", {"max_epochs": 2})["verdict"]["offer"]
    assert client.ask(points, offer["trainer"], offer["options"], quick=True)["result"]["errors"] == 0


def test_no_kernel_is_offered_for_two_classes_in_one_place(client):
    verdict = client.ask([*XOR[:3], [0, 1, -1]], "dual", {"kernel": "rbf", "max_epochs": 5})["verdict"]
    assert (verdict["kind"], verdict["rows"], verdict["offer"]) == ("impossible", [1, 3], None)


def test_a_line_that_training_did_not_reach_is_said_to_exist(client):
    verdict = client.ask(client.shapes["line"], "pla", {"max_updates": 2})["verdict"]
    assert verdict["kind"] == "stopped" and "Allow more updates" in verdict["text"] and not verdict["rows"]
    assert verdict["offer"]["trainer"] == "max_margin"


def test_max_margin_shows_its_margin(client):
    outcome = client.ask([[0, 0, -1], [3, 4, 1]], "max_margin")["outcome"]
    assert "margin is 2.5" in outcome and "updates" not in outcome


@pytest.mark.parametrize("rows", [[[2001, 101_000], [2019, 101_090]], [[1e-9, 1.7e12], [3e-9, 1.7e12]]])
def test_points_of_any_scale_can_be_placed_finely(rows):
    with served(workflow(load={"use": "inline", "rows": [[*rows[0], 0], [*rows[1], 1]]}, train="pla")) as client:
        for axis, ((low, high), decimals) in enumerate(
            zip(client.setup["limits"], client.setup["decimals"], strict=True)
        ):
            assert all(low < row[axis] < high for row in rows) and 300 <= (high - low) * 10.0**decimals <= 3000
            assert len({point[axis] for point in client.shapes["blobs"]}) > 50
        assert "error" not in client.ask(client.shapes["XOR"], quick=True)


SLOW = """
import time, numba
from pla_flow import Fit, LinearModel, Trainer, hookimpl
class Slow(Trainer, name="slow"):
    by: str = "{by}"
    def fit(self, data, context):
        began = time.thread_time()
        if self.by == "waiting":
            time.sleep(0.6)
        while self.by != "waiting" and time.thread_time() < began + 0.6:
            if self.by == "compiling":
                numba.njit(lambda x: x + 1)(1)
        context.progress(1)
        return Fit(LinearModel([1.0, 1.0], 0.0))
plaflow_components = hookimpl(lambda: [Slow])
"""


@pytest.mark.parametrize("by", ["compiling", "waiting", "working"])
def test_only_work_counts_against_the_time_limit(by, monkeypatch):
    monkeypatch.setattr(time_limit, "_MOST_SECONDS", 0.4)
    write("slow.py", SLOW.format(by=by))
    with served(workflow(plugins=["slow.py"], load={"use": "blobs", "n": 10}, train="slow")) as client:
        assert ("Training took more than" in client.ask(quick=True).get("error", "")) == (by == "working")


def test_a_second_playground_takes_another_port():
    session = Session(Registry(), Start())
    with server_for(0, session) as first, pytest.MonkeyPatch.context() as patch:
        port = first.server_port
        patch.setattr("pla_flow.play.server.USUAL_PORT", port)
        with server_for(None, session) as second:
            assert second.server_port != port
        assert "--port" in plaflow("play", "--no-browser", "--port", port, code=2).stderr
        first.server_close()
        with server_for(None, session) as restarted:
            assert restarted.server_port == port


def test_only_its_own_page_may_ask_and_only_for_bounded_training():
    with playing() as address:
        client = Client(address)
        token = {"X-Token": client.setup["token"]}
        good = {"points": [[0, 0, -1], [1, 1, 1]], "trainer": "pla", "options": {}}
        assert address.startswith("http://127.0.0.1:") and "Converged" in client.send(good, **token)[1]
        for status, _ in (client.send(good), client.send(good, Origin="null", **token), client.send(Host="other.test")):
            assert status == 403
        for change in (
            {"options": {"init": {"model": "runs"}}},
            {"options": {"init": "runs/latest"}},
            {"options": {"order": {"file": "order.txt"}}},
            {"options": {"max_epochs": 10**9}},
            {"trainer": "none"},
            {"plugins": ["timid.py"]},
            {"points": good["points"] * 251},
        ):
            answer = json.loads(client.send(good | change, **token)[1])
            assert set(answer) - {"controls"} == {"error"} and "Traceback" not in answer["error"]
