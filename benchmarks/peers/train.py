import sys

import joblib
import pandas as pd
from sklearn.linear_model import Perceptron

X = pd.read_csv(sys.argv[1])
y = X.pop("label")
model = Perceptron(max_iter=50, tol=None, shuffle=False).fit(X, y)
joblib.dump(model, "model.joblib")
print((model.predict(X) != y).sum())
