"""The playground's page, in Chromium and Firefox."""

import socket

import pytest
import yaml

from browsers import PHONE, PROJECTOR, playing
from support import ROOT, result, wait_until, write

RULE = """
from pla_flow import Rule, hookimpl
class Timid(Rule, name="timid"):
    size: float = 0.25
    def step(self, row):
        return self.size * row.label if row.mistake else 0.0
plaflow_components = hookimpl(lambda: [Timid])
"""
HOUSES = """
load:
  use: inline
  columns: ["<b>year</b>", price, sold]
  rows: [[2019, 101001, "<i>no</i>"], [2020, 101004, "<i>no</i>"],
         [2022, 101002, "</script>"], [2023, 101006, "</script>"]]
transform: [standardize]
train: {use: pla}
"""
NEEDED = (
    "#opening, #actions > *, #shapes button, #tools button, #trainer, #options label, #more summary, #plot, #key span,"
    "#outcome, #verdict, #offer, #curve, #transport button, #caption, #why, #state div, #notes"
)
either_screen = pytest.mark.parametrize(
    ("size", "pointer"), [(PROJECTOR, "mouse"), (PHONE, "touch")], ids=["projector", "phone"]
)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    plugin = write(tmp_path_factory.mktemp("play") / "timid.py", RULE)
    with playing("--plugin", plugin, env={"PLAFLOW_JIT": "never"}) as address:  # or it would compile every trainer
        yield address


@pytest.fixture(scope="module")
def six_points():
    with playing(ROOT / "workflows" / "six_points.yaml") as address:
        yield address


def points(page):
    page.settle()
    drawn = page.each("#plot .mark", "1")
    held = page.evaluate("state.points")
    assert len(drawn) == len(held)
    return held


def place_of(page, row, right=0, down=0):
    page.centre("#plot")
    box = page.each("#plot .mark", "node.getBoundingClientRect()")[row]
    return box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down


def use(page, selector, pointer="mouse"):
    page.click(selector, pointer)
    page.settle()


def load(page, name, pointer="mouse"):
    use(page, f"#shapes [value={name}]", pointer)
    return points(page)


def choose(page, selector, value):
    page.choose(selector, value)
    page.settle()


def downloaded_points(page):
    return [[x, y, int(label)] for x, y, label in yaml.safe_load(page.download())["load"]["rows"]]


def update_in_view(page):
    page.settle()
    return page.evaluate("lastAnswer.update")


def out_of_view(page):
    """List what a user at a projector would have to scroll to."""
    hidden = "(box => box.bottom > innerHeight || box.right > innerWidth || box.top < 0)(node.getBoundingClientRect())"
    scrolls = "node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1"
    found = page.each(NEEDED, f"{hidden} && node.outerHTML")
    found += page.each("html, .column, #judgement, #key, #notes", f"({scrolls}) && node.textContent.slice(0, 300)")
    return list(filter(None, found))


@pytest.mark.slow
def test_everything_is_in_view_on_a_projector_with_each_trainer(page, address):
    page.open(address)
    load(page, "XOR")
    for trainer in page.each("#trainer option", "node.value"):
        choose(page, "#trainer", trainer)
        assert not out_of_view(page), trainer
        use(page, "#back")
        assert not out_of_view(page), trainer


@pytest.mark.slow_except("projector")
@either_screen
def test_points_are_added_dragged_and_erased_and_each_edit_is_undone(page, address, size, pointer):
    page.open(address, size)
    drawings = [points(page), load(page, "XOR", pointer)]

    use(page, "#tools [value='-1']", pointer)
    page.drag(page.centre("#plot"), pointer=pointer)
    drawings.append(points(page))
    assert drawings[-1][:4] == drawings[-2] and drawings[-1][4][2] == -1

    page.drag(place_of(page, 4), place_of(page, 4, 30, 5), place_of(page, 4, 60, 40), pointer=pointer)
    drawings.append(points(page))
    (x, y, _), (old_x, old_y, _) = drawings[-1][4], drawings[-2][4]
    assert len(drawings[-1]) == 5 and x > old_x and y < old_y

    use(page, "#tools [value='0']", pointer)
    page.drag(place_of(page, 0), pointer=pointer)
    drawings.append(points(page))
    assert drawings[-1] == drawings[-2][1:]

    use(page, "#reset", pointer)
    assert points(page) == drawings[0]
    for drawing in reversed(drawings):
        use(page, "#undo", pointer)
        assert points(page) == drawing
    for drawing in drawings[1:]:
        use(page, "#redo", pointer)
        assert points(page) == drawing
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


@either_screen
def test_a_near_miss_grabs_the_point(page, address, size, pointer):
    page.open(address, size)
    before = load(page, "XOR", pointer)
    page.drag(place_of(page, 0, 12), pointer=pointer)
    assert points(page) == before
    x, y = place_of(page, 0)
    page.drag((x + 12, y), (x + 40, y), (x + 62, y), pointer=pointer)
    assert points(page)[1:] == before[1:] and place_of(page, 0) == pytest.approx((x + 50, y), abs=2)


def test_a_right_click_and_arrow_keys_on_controls_change_nothing(page, address):
    page.open(address)
    before = page.evaluate("state")
    for selector in ("#shapes [value=line]", "#tools [value='1']"):
        page.each(selector, "node.focus()")
        page.press("Down", "Right", "Up", "Up", "Left")
    page.each("#trainer", "node.focus()")
    page.press("Right", "Left", "Right")
    page.each("#plot", "node.addEventListener('contextmenu', (event) => event.preventDefault())")  # no pop-up menu
    x, y = page.centre("#plot")
    for place in ((x - 200, y - 200), place_of(page, 0)):
        page.drag(place, (x, y), button=2)
    assert page.evaluate("state") == before and page.each("#undo", "node.ariaDisabled") == ["true"]


def test_scrolling_on_a_phone_never_edits(page, address):
    page.open(address, PHONE)
    before = load(page, "XOR", "touch")
    page.each("#plot", "['down', 'move'].map(n => node.addEventListener('pointer' + n, e => times[n] ??= e.timeStamp))")

    def swipe_up_from(x, y):
        """Return False if the machine was so busy that the finger rested first, which is a drag."""
        page.evaluate("times = {}")
        page.drag((x, y), (x + 2, y - 40), (x + 4, y - 90), (x + 5, y - 150), pointer="touch")
        if page.evaluate("times.move - times.down") >= 300 and points(page) != before:
            page.press("Control+z")
            return False
        return True

    for start in (lambda: page.centre("#plot"), lambda: place_of(page, 0)):
        page.evaluate("scrollTo(0, 0)")
        wait_until(lambda start=start: swipe_up_from(*start()))
        assert points(page) == before
        if page.name == "chromium":  # Firefox gives the page a driven finger's events, but does not scroll by them
            page.wait_for("scrollY > 0")
        page.wait_for("new Promise((still) => (y => setTimeout(() => still(y === scrollY), 150))(scrollY))")
    page.evaluate("scrollTo(0, 0)")
    page.wheel(page.centre("#plot"), 200)
    page.wait_for("scrollY > 0")
    assert points(page) == before


def test_a_held_point_follows_the_finger_upwards_and_the_page_stays(page, address):
    page.open(address, PHONE)
    load(page, "XOR", "touch")
    x, y = place_of(page, 0)
    scrolled = page.evaluate("scrollY")
    page.drag((x, y), (x, y - 30), (x, y - 80), pointer="touch", hold=400)
    assert page.evaluate("scrollY") == scrolled and place_of(page, 0) == pytest.approx((x, y - 80), abs=2)


def test_the_keyboard_alone_edits_undoes_and_resets(page, address):
    page.open(address)
    start = points(page)
    page.each("#plot", "node.focus()")
    page.press("a", "Shift+Up", "Shift+Up", "f")
    assert points(page) == [*start, [0, 0.4, -1]] and "Point 21 of 21: x 0, y 0.4" in page.text("#spoken")
    page.press("n", "Delete")
    edited = points(page)
    assert edited == [*start[1:], [0, 0.4, -1]]
    page.press("Shift+R")
    assert points(page) == start
    page.press("Control+z")
    assert points(page) == edited
    page.press(*["Control+z"] * 3, "Control+y")
    assert points(page) == [*start, [0, 0.4, 1]]


def test_left_steps_back_and_leaves_a_new_point_in_place(page, address):
    page.open(address)
    load(page, "AND")
    for add in (lambda: page.drag(place_of(page, 3, -30)), lambda: page.press("a")):
        add()
        added = points(page)
        page.press("Left")
        assert update_in_view(page) == page.evaluate("lastAnswer.updates") and points(page) == added
    assert len(added) == 6


@pytest.mark.slow
@either_screen
def test_next_is_the_next_update(page, six_points, size, pointer):
    page.open(six_points, size)
    assert "77 updates" in page.text("#outcome")
    use(page, "#first", pointer)
    for number in range(1, 78):
        assert update_in_view(page) == number and f"pdate {number}:" in page.text("#caption")
        assert len(page.each("#plot .wrong", "1")) == page.evaluate(f"lastAnswer.curve.errors[{number - 1}]")
        if number < 4:
            page.click("#forward", pointer)
        else:
            page.press("Right")
    assert update_in_view(page) is None and not page.each("#plot .wrong", "1")
    use(page, "#back", pointer)
    assert update_in_view(page) == 77


def test_next_skips_none_of_the_first_thousand_updates(page, address):
    page.open(address)
    load(page, "XOR")
    assert page.evaluate("lastAnswer.updates") > 1000
    choose(page, "#slider", 997)
    for number in (998, 999, 1000):
        assert update_in_view(page) == number
        page.click("#forward")


@pytest.mark.slow_except("phone")
@either_screen
def test_the_curve_scrubs_and_play_runs_to_the_finished_model(page, six_points, size, pointer):
    page.open(six_points, size)
    use(page, "#slider", pointer)
    assert 35 < update_in_view(page) < 43
    choose(page, "#slider", 74)
    page.click("#play", pointer)
    page.wait_for("lastAnswer.update === null")
    assert page.text("#play") == "Play" and page.each("#slider", "node.value") == ["77"]


@pytest.mark.slow_except("projector")
@either_screen
def test_one_click_leads_from_xor_to_a_kernel(page, address, size, pointer):
    page.open(address, size)
    load(page, "XOR", pointer)
    assert "No straight line" in page.text("#verdict") and len(page.each("#plot .proof", "1")) == 4
    assert size == PHONE or not out_of_view(page)
    use(page, "#offer", pointer)
    assert page.evaluate("lastAnswer.result.errors") == 0 and not page.each("#plot :is(.proof, .wrong)", "1")
    assert page.each("#result", "node.dataset.kind") == ["separated"] and "not separable" not in page.text("#result")
    assert size == PHONE or not out_of_view(page)
    assert result(write("play.yaml", page.download()))["train"]["errors"] == 0


def test_each_trainer_keeps_its_options_and_the_download_gives_the_same_numbers(page, address):
    page.open(address)
    choose(page, "#trainer", "timid")
    page.each("[name=size]", "(node.focus(), node.select())")
    page.press(*"0.05")
    choose(page, "[name=order]", "shuffle")
    choose(page, "#trainer", "pocket")
    choose(page, "#trainer", "timid")
    assert page.each("[name=size], [name=order]", "node.value") == ["0.05", "shuffle"]
    found, shown = result(write("play.yaml", page.download())), page.each("#state dd", "Number(node.innerText)")
    assert shown == pytest.approx([*found["weights"], found["bias"]], rel=1e-5)
    assert f"{found['updates']} update" in page.text("#outcome")


def test_the_drawing_downloads_while_an_error_shows(page, address):
    page.open(address)
    load(page, "empty")
    page.drag(page.centre("#plot"))
    (point,) = points(page)
    assert page.each("#result", "node.dataset.kind") == ["error"]
    assert downloaded_points(page) == [point]


@pytest.mark.slow
def test_the_drawing_outlives_the_engine(page):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with playing(port=port) as address:
        page.open(address)
        load(page, "XOR")
        choose(page, "#trainer", "pocket")
    page.drag(page.centre("#plot"))
    drawing = points(page)
    assert len(drawing) == 5 and "does not answer" in page.text("#outcome")
    assert downloaded_points(page) == drawing
    with playing(port=port):
        page.wait_for("'result' in lastAnswer")
        page.reload()
        assert points(page) == drawing and page.each("#trainer", "node.value") == ["pocket"]


def test_years_against_prices_can_be_dragged_and_names_stay_text(page):
    with playing(write("houses.yaml", HOUSES)) as address:
        page.open(address)
        x, y = place_of(page, 0)
        page.drag((x, y), (x + 10, y - 5), (x + 23, y - 17))
        assert place_of(page, 0) == pytest.approx((x + 23, y - 17), abs=2)
        year, price, _ = points(page)[0]
        assert 2019 < year < 2020 and 101_001 < price < 101_002
        assert "<b>year</b>" in page.each("#plot text", "node.textContent") and not page.each("b, i", "1")
        assert "<i>no</i>" in page.text("#tools") and "</script>" in page.text("#key")
        assert not out_of_view(page)


def test_max_margin_shows_its_margin_and_logistic_offers_no_kernel(page, address):
    page.open(address)
    assert page.each("[name=kernel]", "1")
    choose(page, "#trainer", "logistic")
    assert page.each("#options label", "1") and not page.each("[name=kernel]", "1")
    choose(page, "#trainer", "max_margin")
    assert "margin is" in page.text("#outcome") and "0 updates" not in page.text("main")
    assert page.each("#play, #back, #forward", "node.ariaDisabled") == ["true"] * 3


@pytest.mark.slow
def test_an_edited_plugin_trains_and_what_cannot_be_shown_is_said_at_the_top(page):
    plugin = write("timid.py", RULE)
    load = {"use": "inline", "columns": ["a", "b", "label"], "rows": [[a, a % 3, int(a > 4)] for a in range(10)]}
    steps = {"plugins": ["timid.py"], "load": load, "split": {"test": 0.2}, "train": {"use": "timid"}}
    with playing(write("mine.yaml", yaml.safe_dump(steps))) as address:
        page.open(address)
        assert "without the 2 test rows" in page.text("#notes") and not out_of_view(page)
        weights = page.evaluate("lastAnswer.result.weights")
        write(plugin, RULE.replace("return self.size", "return 2 * self.size"))
        use(page, "#last")
        assert page.evaluate("lastAnswer.result.weights") == [2 * weight for weight in weights]
