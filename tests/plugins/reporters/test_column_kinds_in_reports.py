"""Reports on tables whose columns are not all numbers."""

from datetime import date, timedelta

from PIL import Image

from support import run_dir, write


def bookings(*features):
    days = [date(2023, 1, 1) + timedelta(day) for day in range(60)]
    rows = [f"{day},{day.day % 5},{'ab'[day.day % 2]},{int(day.weekday() > 4)}\n" for day in days]
    write("rows.csv", "booked,guests,room,late\n" + "".join(rows))
    return {"use": "csv", "path": "rows.csv", "label": "late", "features": list(features)}


def test_a_date_and_a_number_are_drawn_as_a_projection():
    report = [{"use": "boundary", "format": "svg"}, "playback"]
    folder = run_dir(load=bookings("booked", "guests"), train="pla", report=report)
    assert "distance from the boundary" in (folder / "boundary-pla.svg").read_text(encoding="utf-8")
    assert Image.open(folder / "playback-pla.png").width > 500


def test_the_page_gives_the_kind_of_each_feature_that_is_not_a_number():
    folder = run_dir(load=bookings("booked", "guests", "room"), train={"use": "pla", "max_updates": 3}, report="html")
    assert "guests, room (category), booked (date)" in (folder / "report.html").read_text(encoding="utf-8")
