import sys

import joblib
import polars as pl

model = joblib.load("model.joblib")
scores = model.decision_function(pl.read_csv(sys.argv[1]).drop("label").to_numpy())
pl.DataFrame({"prediction": model.classes_[(scores > 0).astype(int)], "score": scores}).write_csv("theirs.csv")
