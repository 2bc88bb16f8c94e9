"""The rules of Windows and macOS: met for real there, and imitated elsewhere."""

import json
import os
import threading
from pathlib import Path

import pytest

from support import (
    WINDOWS,
    as_on_windows,
    latest,
    plaflow,
    predictions,
    process,
    refusal,
    run_dir,
    stored,
    without_links,
    workflow,
    write,
)

ROWS = "x,y\n1,a\n2,a\n8,b\n9,b\n"
FLOW = {"load": {"use": "csv", "path": "rows.csv"}, "train": "pla"}


@pytest.fixture(autouse=True)
def rows(in_empty_folder):
    write("rows.csv", ROWS)


def refuse_at_first(monkeypatch, method, times):
    """Refuse each path so often, as Windows does while another program has it open. Give the refusals."""
    real = getattr(Path, method)
    refused = []

    def busy(path, *rest):
        is_stored = "runs" in path.parts or path.suffix == ".part"
        if is_stored and refused.count(path) < times:
            refused.append(path)
            raise PermissionError(13, "Access is denied", str(path))
        return real(path, *rest)

    monkeypatch.setattr(Path, method, busy)
    return refused


def test_a_whole_life_needs_no_links(monkeypatch):
    without_links(monkeypatch)
    first = run_dir(**FLOW)
    assert Path("runs/flow/latest").read_text() == f"{first.name}\n"
    assert [row["prediction"] for row in predictions("runs/flow/latest", "rows.csv")] == list("aabb")
    assert "Nothing has changed" in plaflow("run", "flow.yaml", "--if-changed").stderr

    onward = workflow("onward.yaml", **FLOW | {"train": {"use": "pla", "init": {"model": "runs/flow/latest"}}})
    assert stored(run_dir(onward) / "metrics.json")["results"][0]["updates"] == 0
    assert "Nothing has changed" in plaflow("run", onward, "--if-changed").stderr
    second, third = (run_dir("flow.yaml", "--set", f"train.pla.eta={eta}") for eta in (2, 3))
    assert latest() == third and "Running" in plaflow("run", onward, "--if-changed").stderr

    plaflow("runs", "promote", first)
    plaflow("runs", "prune", "flow", "--keep", 1)
    assert latest() == first and [run.exists() for run in (first, second, third)] == [True, False, True]
    assert plaflow("reproduce", "runs/flow/latest").stdout == "identical\n"
    assert plaflow("reproduce", "runs/onward/latest").stdout == "identical\n"
    assert predictions("runs/flow/latest/models/pla.json", "rows.csv") == predictions(first, "rows.csv")
    plaflow("report", "runs/flow/latest", "trace")
    assert list(first.glob("trace*"))
    assert "would overwrite" in plaflow("export", first, "--to", "sql", "-o", "runs/flow/latest", code=2).stderr


@pytest.mark.parametrize("links", [True, False])
def test_a_scanner_that_opens_each_new_file_fails_nothing(monkeypatch, links):
    if not links:
        without_links(monkeypatch)
    as_on_windows(monkeypatch, "pla_flow.store.files")
    refusals = [refuse_at_first(monkeypatch, method, 2) for method in ("replace", "rename", "read_bytes")]
    old, new = run_dir(**FLOW), run_dir(**FLOW)
    plaflow("runs", "prune", "--keep", 1)
    plaflow("predict", "runs/flow/latest", "rows.csv", "-o", "out.csv")
    assert all(refusals) and latest() == new and not old.exists()


def test_an_output_that_stays_open_in_a_spreadsheet_is_named(monkeypatch):
    run = run_dir(**FLOW)
    monkeypatch.setattr("pla_flow.store.files._SECONDS_TO_RETRY", 0.05)
    if not WINDOWS:
        refuse_at_first(monkeypatch, "replace", 10**6)
    with write("out.csv", "old").open():
        said = plaflow("predict", run, "rows.csv", "-o", "out.csv", code=1).stderr
    assert "out.csv: another program has it open" in said and "Close it" in said
    assert Path("out.csv").read_text() == "old" and not list(Path().glob(".*.part"))


def test_a_reader_waits_while_latest_is_between_two_links():
    run_dir(**FLOW)
    draft = Path("runs/flow/latest").rename("runs/flow/.latest.0.part")
    swap = threading.Timer(0.4, draft.rename, ["runs/flow/latest"])
    swap.start()
    plaflow("runs", "show", "runs/flow/latest")
    swap.join()


@pytest.mark.parametrize("name", ["CON", "nul", "Aux", "com1", "LPT9", "com²", "prn.old", "nul .x"])
def test_a_device_s_name_names_nothing(name):
    assert "cannot name a file on Windows" in refusal(**FLOW, name=name)
    assert "cannot name a file on Windows" in refusal(**FLOW | {"train": {"use": "pla", "id": name}})
    assert "cannot name a file on Windows" in plaflow("new", "plugin", name, "--kind", "rule", code=2).stderr


def test_a_name_that_only_begins_like_a_device_s_is_taken():
    assert run_dir(**FLOW | {"train": {"use": "pla", "id": "com10"}}, name="console").parent.name == "console"


@pytest.mark.skipif(WINDOWS, reason="Windows cannot hold such a file")
def test_a_file_named_like_a_device_has_runs_that_windows_can_hold():
    assert run_dir(workflow("aux.yaml", **FLOW)).parent.name == "aux_"


def also_spelt(file, name):
    """Give the file a second name, unless the file system ignores letter case by itself."""
    other = file.with_name(name)
    if not other.exists():
        os.link(file, other)
    return other


def test_a_workflow_typed_in_another_case_keeps_its_runs():
    file = workflow(**FLOW, name="flow")
    run_dir(file)
    assert run_dir(also_spelt(file, "Flow.YAML")).parent.name == "flow"


def test_output_replaces_no_file_of_a_run_in_another_case():
    other, run = run_dir(**FLOW), run_dir(**FLOW)
    for file in (other / "manifest.json", other / "metrics.json", run.with_name(".owner.json")):
        output = also_spelt(file, file.name.upper())
        assert "would overwrite" in plaflow("predict", run, "rows.csv", "-o", output, code=2).stderr


def test_a_folder_of_data_has_one_hash_on_every_system_and_after_browsing():
    write("parts/a.csv", ROWS)
    write("parts/B/c.csv", ROWS)
    run = run_dir(load={"use": "csv", "path": "parts"}, train="pla")
    assert stored(run / "manifest.json")["fingerprint"]["inputs"]["parts"].startswith("0852fddb9cb5e1ed")
    write("parts/.DS_Store", "the window's size")
    assert "Nothing has changed" in plaflow("run", "flow.yaml", "--if-changed").stderr


def test_commands_to_paste_are_quoted_for_windows(monkeypatch):
    as_on_windows(monkeypatch, "pla_flow.cli.terminal")
    assert 'plaflow run "my flow.yaml"' in plaflow("new", "workflow", "rows.csv", "-o", "my flow.yaml").stdout
    assert f'plaflow run "{Path("a&b/iris.yaml")}"' in plaflow("new", "examples", "a&b").stdout
    unmet = workflow(**FLOW, require={"updates": {"max": 0}})
    assert 'promote "my runs' in plaflow("run", unmet, "--out", "my runs", code=3).stderr


@pytest.mark.parametrize("setting", [r"load.path=new\table.csv", r"load={use: csv, path: new\table.csv}"])
def test_a_setting_keeps_its_backslashes(setting):
    write(r"new\table.csv", ROWS + "10,b\n")
    assert "5 rows" in plaflow("run", workflow(**FLOW), "--set", setting).stderr


def test_backslashes_lost_to_double_quotes_are_explained():
    file = write("flow.yaml", r'{load: {use: csv, path: "new\table.csv"}, train: pla}')
    assert "single quotes" in plaflow("run", file, code=2).stderr


def test_a_run_continues_from_its_own_latest_without_links(monkeypatch):
    without_links(monkeypatch)
    for init in ("zeros", {"model": "runs/flow/latest"}, {"model": "runs/flow/latest/models/pla.json"}):
        folder = run_dir(load="iris", train={"use": "pla", "max_epochs": 1, "init": init})
        assert plaflow("reproduce", folder).stdout == "identical\n"


def test_a_folder_s_files_come_in_one_order_without_explorer_s_own():
    write("parts/a.csv", "x\n1\n")
    write("parts/B.csv", "x\n9\n")
    write("parts/desktop.ini", "[.ShellClassInfo]\n")
    assert [row["prediction"] for row in predictions(run_dir(**FLOW), "parts")] == ["b", "a"]


def test_nothing_depends_on_the_default_encoding():
    write("rows.csv", ROWS.replace("a", "西").replace("b", "é"))
    env = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}
    file = workflow(**FLOW, report=["metrics", "predictions", "trace", "html"])
    assert "\\u897f" in process("run", file, env=env, encoding="cp1252").stderr
    assert json.loads(process("runs", "show", "flow", "--json", env=env).stdout)["status"] == "ok"
    # The predictions are UTF-8. The notes beside them name the classes too, in the terminal's encoding.
    shown = process("predict", "runs/flow/latest", "rows.csv", env=env, encoding="utf-8", errors="replace").stdout
    assert [line[0] for line in shown.splitlines()[1:]] == list("西西éé")
    for file in latest().glob("[!.]*.*"):
        assert "\r" not in file.read_bytes().decode(), file.name
