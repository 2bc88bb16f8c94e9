"""NLTK's averaged perceptron, with its own features: train DATA MODEL, or tag DATA MODEL OUTPUT."""

import pickle
import random
import sys
from pathlib import Path

from nltk.tag.perceptron import PerceptronTagger
from sentences import sentences_of, write_tags

action, data, model, *output = sys.argv[1:]
if action == "train":
    random.seed(0)
    tagger = PerceptronTagger(load=False)
    tagger.train([list(zip(words, tags, strict=True)) for words, tags in sentences_of(data)], nr_iter=10)
    Path(model).write_bytes(pickle.dumps(tagger))
else:
    tagger = pickle.loads(Path(model).read_bytes())
    write_tags(output[0], ([tag for _, tag in tagger.tag(words)] for words, _ in sentences_of(data)))
