import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zoneinfo
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from pla_flow.schedule.timetable import due
from pla_flow.workflow.sections import Schedule
from support import as_on_windows, needs_posix, plaflow, process, start, wait_until, workflow, write


def scheduled(file="flow.yaml", cron="30 2 * * *", train="pla", **more):
    load = {"use": "iris", "positive": "versicolor"}
    return workflow(file, load=load, train=train, schedule={"cron": cron, "timezone": "Europe/Berlin", **more})


def statuses(*arguments):
    return [run["status"] for run in json.loads(plaflow("runs", "list", "--json", *arguments).stdout)]


def tick(file, now, code=0):
    return plaflow("schedule", "tick", file, "--now", now, code=code)


@pytest.mark.parametrize(
    ("cron", "day", "expected"),
    [
        ("30 2 * * *", "2027-03-28", ["01:00"]),
        ("30 2 * * *", "2027-10-31", ["00:30"]),
        ("30 * * * *", "2027-03-28", [f"0{hour}:30" for hour in range(5)]),
        ("30 * * * *", "2027-10-31", [f"0{hour}:30" for hour in range(5)]),
    ],
)
def test_each_time_fires_once_when_the_clocks_change(cron, day, expected):
    schedule, midnight = Schedule(cron=cron, timezone="Europe/Berlin"), datetime.fromisoformat(day).replace(tzinfo=UTC)
    minutes = [midnight + timedelta(minutes=minute, seconds=1) for minute in range(300)]
    assert [f"{now:%H:%M}" for now in minutes if due(schedule, now - timedelta(minutes=1), now)] == expected


def test_next_shows_the_coming_times():
    shown = plaflow("schedule", "next", scheduled(), "--now", "2027-03-27T00:00Z", "-n", 3).stdout.split()[::3]
    assert shown == ["2027-03-27T02:30+01:00", "2027-03-28T03:00+02:00", "2027-03-29T02:30+02:00"]


def test_ticks_run_once_for_a_repeated_hour_and_once_for_many_missed_days():
    file = scheduled()
    for now, runs in [
        ("10-31T00:10", 0),
        ("10-31T00:30", 1),
        ("10-31T01:30", 1),
        ("11-09T12:00", 2),
        ("11-09T12:01", 2),
    ]:
        tick(file, f"2027-{now}Z")
        assert statuses() == ["ok"] * runs


def test_two_ticks_at_once_make_one_run():
    file = scheduled()
    for ticking in [start("schedule", "tick", file, "--now", "2027-06-01T00:30Z") for _ in range(2)]:
        assert ticking.communicate() and ticking.returncode == 0
    assert statuses() == ["ok"]


def test_a_failure_or_a_broken_edit_is_logged_and_the_schedule_goes_on():
    tick(scheduled(train="plaa"), "2027-06-01T00:30Z", code=2)
    for minute in (30, 31):
        tick(write("flow.yaml", "load: [\n"), f"2027-06-02T00:{minute}Z", code=2)
    tick(scheduled(), "2027-06-02T09:00Z")
    log = Path("runs/schedule.log").read_text()
    assert "unknown trainer 'plaa'" in log and log.count("not valid YAML") == 1 and statuses() == ["ok"]


def test_if_changed_and_keep():
    for day, eta in enumerate([1, 1, 2, 3], 1):
        tick(scheduled(train={"use": "pla", "eta": eta}, if_changed=True, keep=2), f"2027-06-0{day}T00:30Z")
    assert Path("runs/schedule.log").read_text().count("unchanged") == 1 and statuses() == ["ok", "ok"]


@needs_posix("signals")
def test_start_runs_workflows_side_by_side_never_twice_at_once_and_stops_cleanly():
    endless = scheduled("endless.yaml", "* * * * *", {"use": "pla", "max_epochs": 10**12})
    with start("schedule", "start", endless, scheduled("quick.yaml", "* * * * *")) as running:
        wait_until(lambda: {"running", "ok"} <= set(statuses()))
        later = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
        assert "Nothing is due" in tick(endless, later).stderr
        running.send_signal(signal.SIGTERM)
        said = running.communicate(timeout=60)[1]
    assert running.returncode == 0, said
    assert statuses("endless") == ["interrupted"]


@pytest.fixture
def crontab():
    """A `crontab` command that keeps its table in this folder, so that the user's own is never touched."""
    table = Path("table").resolve()
    script = f"""#!/bin/sh
case "$1" in
  -l) cat '{table}' 2>/dev/null || {{ echo "${{FAULT:-no crontab for you}}" >&2; exit 1; }} ;;
  -r) rm '{table}' ;;
  *) cat > '{table}' ;;
esac
"""
    write("bin/crontab", script).chmod(0o755)
    return table, {"PATH": f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.slow
@needs_posix("cron")
def test_install_and_remove_touch_only_their_line(crontab):
    table, env = crontab
    file, others = scheduled('it\'s 100% "odd" $x/flow.yaml', "* * * * *"), b"MAILTO=me\n\n# caf\xe9\n0 0 * * * true\n"
    process("schedule", "install", file, env=env | {"FAULT": "not allowed"}, code=1)
    assert not table.exists()
    table.write_bytes(others)
    for _ in range(2):
        process("schedule", "install", file, "--out", "my runs", env=env)
    line = table.read_bytes().removeprefix(others).decode()
    assert line == process("schedule", "install", file, "--out", "my runs", "--print").stdout
    shutil.rmtree("my runs")
    command = line.removeprefix("* * * * * ").replace("\\%", "%")
    bare = {name: os.environ[name] for name in os.environ.keys() & {"PYTHONPATH"}}
    mail = partial(subprocess.run, command, shell=True, cwd="/", env=bare, capture_output=True, text=True)
    done = mail()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert statuses("--out", "my runs") == ["ok"]
    write(file, "load: [")
    assert "not valid YAML" in mail().stderr
    file.unlink()
    process("schedule", "remove", file, env=env)
    assert table.read_bytes() == others


def test_one_tick_of_a_fast_clock_holds_nothing_up():
    file = scheduled()
    for now in ("05-31T20:00", "06-01T08:01", "05-31T20:02"):
        tick(file, f"2027-{now}Z")
    before = len(statuses())
    tick(file, "2027-06-01T00:30Z")
    assert len(statuses()) == before + 1


@needs_posix("zone files")
@pytest.mark.parametrize("zone", ["Europe/Berlin", ":Europe/Berlin", ":FILE", "FILE", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_each_form_of_tz_has_summer_time(zone, monkeypatch):
    berlin = next(file for folder in zoneinfo.TZPATH if (file := Path(folder, "Europe/Berlin")).exists())
    monkeypatch.setenv("TZ", zone.replace("FILE", str(berlin)))
    file = workflow(load="iris", train="pla", schedule={"cron": "0 4 * * *"})
    shown = plaflow("schedule", "next", file, "--now", "2027-03-27T00:00Z", "-n", 2).stdout.split()[::3]
    assert shown == ["2027-03-27T04:00+01:00", "2027-03-28T04:00+02:00"]


@needs_posix("systemd")
def test_the_service_takes_any_interpreter_and_mentions_lingering(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/a$b/python")
    text = plaflow("schedule", "install", scheduled("c\rd/flow.yaml"), "--systemd").stdout
    assert 'ExecStart="/bin/sh" "-c" "exec \\"$$@\\"" "plaflow" "/a$$b/python"' in text
    assert "c\\x0dd/flow.yaml" in text and "loginctl enable-linger" in text


@needs_posix("systemd")
def test_the_service_quotes_its_paths():
    text = plaflow("schedule", "install", scheduled('100% "$x"/flow.yaml'), "--systemd").stdout
    assert '100%% \\"$$x\\"/flow.yaml" "--out"' in text and '"schedule" "start"' in text


def test_on_windows_install_says_what_to_use(monkeypatch):
    as_on_windows(monkeypatch, "pla_flow.cli.schedule", "pla_flow.cli.terminal")
    file = scheduled("my flow.yaml")
    for form in ([], ["--print"], ["--systemd"]):
        said = plaflow("schedule", "install", file, *form, code=2).stderr
        assert 'plaflow schedule start "my flow.yaml" --out runs' in said and "Task Scheduler" in said
        assert "pythonw.exe" in said and f'schedule tick --quiet "{file.resolve()}"' in said
    assert "Task Scheduler" in plaflow("schedule", "remove", file, code=2).stderr


@needs_posix("tzset")
@pytest.mark.parametrize("day", ["2027-03-26", "2027-10-29"])
@pytest.mark.parametrize("cron", ["30 2 * * *", "30 * * * *"])
def test_a_zone_with_no_file_to_read_has_summer_time(day, cron):
    def times(**zone):
        file = workflow(load="iris", train="pla", schedule={"cron": cron, **zone})
        return plaflow("schedule", "next", file, "--now", f"{day}T00:00Z", "-n", 80).stdout

    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            patch.setattr("pla_flow.schedule.timetable.os", SimpleNamespace(environ={"TZ": "?"}))
            assert times() == times(timezone="Europe/Berlin")
    finally:
        time.tzset()


def test_the_log_has_a_run_s_own_words_whatever_the_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    tick(scheduled(train="größe西"), "2027-06-01T00:30Z", code=2)
    assert "unknown trainer 'größe西'" in Path("runs/schedule.log").read_text(encoding="utf-8")


@pytest.mark.parametrize("child_dies_too", [True, False])
def test_a_killed_tick_leads_to_exactly_one_complete_run(child_dies_too):
    write("waiting.py", WAITING)
    file = workflow(plugins="waiting.py", load="line", train="pla", schedule={"cron": "0 3 * * *", "timezone": "UTC"})
    with start("schedule", "tick", file, "--now", "2027-06-01T03:00Z") as ticking:
        child = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        ticking.kill()
    if child_dies_too:
        os.kill(child, 9)
    write("go", "")
    wait_until(lambda: "running" not in statuses())
    for minute in (5, 6):
        tick(file, f"2027-06-01T03:0{minute}Z")
    assert statuses() == (["ok", "incomplete"] if child_dies_too else ["ok"])


WAITING = """
import os, pathlib, time
from pla_flow import hookimpl

@hookimpl
def plaflow_run_started():
    pathlib.Path("pid").write_text(str(os.getpid()))
    while not os.path.exists("go"):
        time.sleep(0.01)
"""
