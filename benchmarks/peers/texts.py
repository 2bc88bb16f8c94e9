"""Trains on the words of four fifths of a file, saves the model, and prints its accuracy on the rest.

texts.py FILE TEXT LABEL. A .tsv file has no header, and its label comes first.
"""

import sys

import joblib
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

file, text, label = sys.argv[1:]
if file.endswith(".tsv"):
    table = pl.read_csv(file, separator="\t", has_header=False, quote_char=None, new_columns=[label, text])
else:
    table = pl.read_csv(file)
is_test = np.random.default_rng(0).random(len(table)) < 0.2
words = CountVectorizer(binary=True, min_df=2)
X, y = words.fit_transform(table[text].filter(~is_test)), table[label].to_numpy()
model = SGDClassifier(loss="log_loss", random_state=0, n_jobs=-1).fit(X, y[~is_test])
joblib.dump((words, model), "texts.joblib")
print(model.score(words.transform(table[text].filter(is_test)), y[is_test]))
