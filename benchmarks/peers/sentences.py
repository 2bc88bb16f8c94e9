"""Reads and writes the files of the other taggers."""

import gzip
from itertools import groupby
from pathlib import Path


def sentences_of(path):
    """Give each sentence's words and tags, from CoNLL-U or from the columns number, word and tag."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for is_filled, run in groupby(lines, lambda line: line != "\n"):
            rows = [line.rstrip("\n").split("\t") for line in run if is_filled and line[0] != "#"]
            if rows := [row for row in rows if row[0].isdigit()]:
                yield [row[1] for row in rows], [row[3 if len(row) == 10 else 2] for row in rows]


def write_tags(path, sentences):
    with Path(path).open("w", encoding="utf-8") as file:
        file.write("prediction\n")
        file.writelines("\n".join(tags) + "\n" for tags in sentences)
