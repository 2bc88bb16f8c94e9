"""Writes the predictions of the model that texts.py saved: predict_texts.py FILE."""

import sys

import joblib
import polars as pl

words, model = joblib.load("texts.joblib")
X = words.transform(pl.read_csv(sys.argv[1])["text"])
pl.DataFrame({"prediction": model.predict(X), "probability": model.predict_proba(X)[:, 1]}).write_csv("theirs.csv")
