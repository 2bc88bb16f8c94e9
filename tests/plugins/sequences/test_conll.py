"""The loader `conll`."""

import gzip

import pytest

from pla_flow import Context
from pla_flow_plugins.sequences.conll import Conll
from support import inspect, plaflow, write


def word(id, form, upos):
    return "\t".join([id, form, "_", upos, *"______"]) + "\n"


def read(content, name="data.txt", **options):
    table = Conll(path=write(name, content), **options).load(Context())
    tokens, found = table.categories[0], {}
    for key, code, label in zip(table.info.sequences.keys, tokens.codes, table.y, strict=True):
        found.setdefault(key, []).append(f"{tokens.values[code]}/{table.class_names[label]}")
    return list(found.values())


def test_conllu_has_only_its_words():
    first = ["# text = a\tb\n", word("1-2", "del", "_"), word("1", "#", "SYM"), word("2", '"', "PUNCT")]
    second = [word("1", "10 000", "NUM"), word("1.1", "gone", "VERB"), word("2", "NA", "X")]
    assert read("".join([*first, "\n\n", *second])) == [["#/SYM", '"/PUNCT'], ["10 000/NUM", "NA/X"]]


@pytest.mark.parametrize("gap", [" ", "\t", "   "])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_columns(gap, ending, encoding):
    lines = ["-DOCSTART- -X- O", "", "# # O", "Köln N B", " ", "", "5.0 C O", "-DOCSTART- -X- O", "#tag N O"]
    text = ending.join(line.replace(" ", gap) for line in lines)
    assert read(gzip.compress(text.encode(encoding))) == [["#/O", "Köln/B"], ["5.0/O"], ["#tag/O"]]


def test_columns_by_position():
    text = "# sent_id = 1\n1 a X O\n2 b Y B\n\n1 c X O\n"
    assert read(text) == [["a/O", "b/B"], ["c/O"]]
    assert read(text, label=2, features=[3]) == [["O/X", "B/Y"], ["O/X"]]
    assert read(text, ignore="c1") == [["X/O", "Y/B"], ["X/O"]]
    assert read("schön A\ngrüße B\n".encode("cp1252"), encoding="cp1252") == [["schön/A", "grüße/B"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a X\nb Y\n\nc\nd X\n", "line 4: 'c' has 1 cell"),
        (word("1", "a", "X") + word("2", "b", "Y") + "3\tc\n", "line 3"),
        (word("1", "a", "X") + word("2", "b", "Y") + word("x", "c", "Y"), "line 3"),
        ("", "has no tokens"),
        ("# only a remark\n\n", "has no tokens"),
        ("a\nb\n", "only one column"),
    ],
)
def test_a_broken_file_is_refused(text, expected):
    assert expected in plaflow("inspect", write("data.conll", text), code=2).stderr


def test_a_table_with_blank_lines_is_not_taken_for_sentences():
    assert inspect(write("a.txt", "1.5 2 x\n2.5 3 y\n\n3.5 1 x\n\n4.5 2 y\n5.5 3 x\n1.5 1 y\n"))["loader"] == "csv"
    assert inspect(write("b.txt", "a X\nb Y\n\nc X\n\nd Y\ne X\n"))["loader"] == "conll"
