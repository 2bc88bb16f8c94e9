import numpy as np
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron
from sklearn.model_selection import train_test_split

X, y = load_iris(return_X_y=True)
X, y = X[:, [0, 2]], y == 0
scores = []
for seed in range(100):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=50, stratify=y, random_state=seed)
    scores.append(
        Perceptron(eta0=0.2, max_iter=10, tol=None, shuffle=False).fit(X_train, y_train).score(X_test, y_test)
    )
print(np.mean(scores))
