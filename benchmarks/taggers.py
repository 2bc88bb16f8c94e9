"""Tagging, from file to result as whole commands. It reads the treebank files from the folder in $TAGGING_DATA."""

import csv
import json
import os
from itertools import chain, islice
from pathlib import Path

from harness import HERE, heading, plaflow, race, row, script
from inputs import workflow
from peers.sentences import sentences_of

DATA = Path(os.environ.get("TAGGING_DATA", HERE.parent.parent / "shared" / "data" / "more")).resolve()
COPIES = 5  # of the training file, which make a million tokens


def ours_training(name, file):
    load = {"use": "conll", "path": file}
    return plaflow("run", workflow(name, load=load, transform="window", train="structured"))


def ours_tagging(name, file):
    return plaflow("predict", f"runs/{name}/latest", file, "-o", "plaflow.csv")


def tags_in(file, sentences):
    with Path(file).open(encoding="utf-8") as lines:
        tags = iter([line["prediction"] for line in csv.DictReader(lines)])
    return [list(islice(tags, len(sentence))) for sentence in sentences]


def scores(test, metric, *names):
    true = [tags for _, tags in sentences_of(test)]
    return [metric(true, tags_in(f"{name}.csv", true)) for name in names]


def accuracy(true, given):
    right = [one == other for one, other in zip(chain(*true), chain(*given), strict=True)]
    return sum(right) / len(right)


def taggers():
    heading("Parts of speech: 204,577 training tokens, 10 epochs")
    train, test = DATA / "ewt_train.conllu.gz", DATA / "ewt_test.conllu.gz"
    Path("long.conllu.gz").write_bytes(train.read_bytes() * COPIES)
    ours, theirs = race(ours_training("upos", train), script("crfsuite_tagger.py", "train", train, "crfsuite"))
    row("training", "CRFsuite", ours, theirs, 3)
    row("training", "NLTK", ours, script("nltk_tagger.py", "train", train, "nltk")(), 3)
    for work, file, target in (("tagging 1,022,885 tokens", "long.conllu.gz", 5), ("tagging 25,094 tokens", test, 0)):
        ours, theirs = race(
            ours_tagging("upos", file), script("crfsuite_tagger.py", "tag", file, "crfsuite", "crfsuite.csv")
        )
        row(work, "CRFsuite", ours, theirs, target)
        row(work, "NLTK", ours, script("nltk_tagger.py", "tag", file, "nltk", "nltk.csv")(), target)
    found = scores(test, accuracy, "plaflow", "crfsuite", "nltk")
    print("\nTest accuracy: plaflow {:.4f}, CRFsuite {:.4f}, NLTK {:.4f}.".format(*found))
    assert found[0] >= found[1]


def spans():
    """seqeval scores both taggers, and must agree with `evaluate`."""
    from seqeval.metrics import f1_score

    train, test = DATA / "uner_dev.iob2.gz", DATA / "uner_test.iob2.gz"
    ours_training("names", train)()
    ours_tagging("names", test)()
    script("crfsuite_tagger.py", "train", train, "crfsuite")()
    script("crfsuite_tagger.py", "tag", test, "crfsuite", "crfsuite.csv")()
    found = scores(test, f1_score, "plaflow", "crfsuite")
    [own] = json.loads(plaflow("evaluate", "runs/names/latest", test, "--json")().result)["models"]
    assert abs(own["span_f1"] - found[0]) < 1e-12
    print("\nSpan F1 on names: plaflow {:.4f}, CRFsuite {:.4f}.".format(*found))
