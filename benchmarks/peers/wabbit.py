"""Converts a file of texts and labels 0 and 1 for Vowpal Wabbit, trains on four fifths, and prints the rest's accuracy.

wabbit.py FILE
"""

import sys

import numpy as np
import polars as pl
from vowpalwabbit import Workspace

words = pl.col("text").str.to_lowercase().str.replace_all(r"[^\w ]+", " ")
table = pl.read_csv(sys.argv[1]).select("label", line=pl.format("{} | {}", 2 * pl.col("label") - 1, words))
is_test = np.random.default_rng(0).random(len(table)) < 0.2
for name, rows in (("train.vw", ~is_test), ("test.vw", is_test)):
    table.filter(rows).select("line").write_csv(name, include_header=False, quote_style="never")
Workspace(f"-d train.vw {sys.argv[2]} --loss_function logistic --quiet -f texts.model").finish()
Workspace("-d test.vw --testonly --quiet -i texts.model -p scores.txt").finish()
print(np.mean((np.loadtxt("scores.txt") > 0) == table["label"].to_numpy()[is_test]))
