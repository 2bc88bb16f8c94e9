"""2,000 shuffles of one file. scikit-learn cannot stop on a clean epoch, so it gets the usual need, 6."""

import sys

import numpy as np
from sklearn.linear_model import Perceptron

rows, rng, scores = np.loadtxt(sys.argv[1]), np.random.default_rng(0), []
for _ in range(2000):
    rows = rng.permutation(rows)
    X, y = rows[:, :-1], rows[:, -1]
    scores.append(Perceptron(max_iter=6, tol=None, shuffle=False).fit(X, y).score(X, y))
print(np.mean(scores))
