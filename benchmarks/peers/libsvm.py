import sys

import joblib
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import Perceptron

X, y = load_svmlight_file(sys.argv[1])
X.indices, X.indptr = X.indices.astype("int32"), X.indptr.astype("int32")
model = Perceptron(max_iter=20, tol=None, shuffle=False).fit(X, y)
joblib.dump(model, "model.joblib")
print(model.score(X, y))
