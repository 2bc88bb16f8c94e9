"""docs/inside.md describes the folders and files that there are."""

import re

from support import ROOT

PAGE = (ROOT / "docs" / "inside.md").read_text(encoding="utf-8")
PACKAGES = ("pla_flow", "plugins/pla_flow_plugins")


def layout():
    """Give the full path of each line of the tree."""
    parents = []
    for indent, name in re.findall(r"^    ( *)(\S+) ", PAGE.partition("## The layout")[2], re.MULTILINE):
        parents[len(indent) // 2 :] = [name]
        yield ROOT.joinpath(*parents)


def test_the_layout_lists_every_folder_and_nothing_that_is_gone():
    folders = {file.parent for package in PACKAGES for file in (ROOT / package).rglob("*") if file.is_file()}
    listed = set(layout())
    assert {folder for folder in folders if folder.name != "__pycache__"} - listed == set()
    assert [path for path in listed if not path.exists()] == []


def test_every_path_in_the_text_exists():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", PAGE)
    places = [ROOT / "pla_flow", ROOT / "plugins"]
    assert paths
    assert [path for path in paths if not (ROOT / path).exists() and not any(any(p.rglob(path)) for p in places)] == []
