"""CRFsuite's averaged perceptron on `window`'s default features: train DATA MODEL, or tag DATA MODEL OUTPUT."""

import sys
from functools import cache
from itertools import groupby

import pycrfsuite
from sentences import sentences_of, write_tags


@cache
def views_of(word):
    """Each different word is looked at only once."""
    lower = word.lower()
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "c" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    own = [f"t={word}", *(f"p{n}={lower[:n]}" for n in (1, 2, 3, 4)), *(f"s{n}={lower[-n:]}" for n in (1, 2, 4, 5))]
    return lower, "".join(kind for kind, _ in groupby(kinds)), lower[-3:], own


def features_of(words):
    edge = [("(none)",) * 3] * 2
    views = edge + list(map(views_of, words)) + edge
    return [
        [
            *own[3],
            *(f"w-2={far_left[0]}", f"w-1={left[0]}", f"w={own[0]}", f"w+1={right[0]}", f"w+2={far_right[0]}"),
            *(f"h-1={left[1]}", f"h={own[1]}", f"h+1={right[1]}"),
            *(f"s3-1={left[2]}", f"s3={own[2]}", f"s3+1={right[2]}"),
        ]
        for far_left, left, own, right, far_right in zip(*(views[at:] for at in range(5)), strict=False)
    ]


action, data, model, *output = sys.argv[1:]
if action == "train":
    trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10, "epsilon": 0}, verbose=False)
    for words, tags in sentences_of(data):
        trainer.append(features_of(words), tags)
    trainer.train(model)
else:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    write_tags(output[0], (tagger.tag(features_of(words)) for words, _ in sentences_of(data)))
