import sys

import joblib
import polars as pl
from sklearn.linear_model import Perceptron

table = pl.read_csv(sys.argv[1])
X, y = table.drop("label").to_numpy(order="c"), table["label"].to_numpy()
model = Perceptron(max_iter=50, tol=None, shuffle=False).fit(X, y)
joblib.dump(model, "model.joblib")
print((model.predict(X) != y).sum())
