"""Converts a file to Vowpal Wabbit's format, trains on four fifths, and prints the accuracy on the rest.

wabbit.py FILE PASSES. The file has the columns `text` and `label`, which is 0 or 1.
"""

import sys

import numpy as np
import polars as pl
from vowpalwabbit import Workspace

file, passes = sys.argv[1:]
words = pl.col("text").str.to_lowercase().str.replace_all(r"[^\w ]+", " ")
table = pl.read_csv(file).select("label", line=pl.format("{} | {}", 2 * pl.col("label") - 1, words))
is_test = np.random.default_rng(0).random(len(table)) < 0.2
for name, rows in (("train.vw", ~is_test), ("test.vw", is_test)):
    table.filter(rows).select("line").write_csv(name, include_header=False, quote_style="never")
repeats = f"--passes {passes} --cache --kill_cache --holdout_off" if int(passes) > 1 else ""
Workspace(f"-d train.vw {repeats} --loss_function logistic --quiet -f texts.model").finish()
Workspace("-d test.vw --testonly --quiet -i texts.model -p scores.txt").finish()
print(np.mean((np.loadtxt("scores.txt") > 0) == table["label"].to_numpy()[is_test]))
