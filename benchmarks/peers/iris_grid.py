"""The iris workflow as a plain script: train, draw nine updates, write the metrics."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import train_test_split

frame = load_iris(as_frame=True).frame
X, y = frame.iloc[:, [0, 2]].to_numpy(), np.where(frame["target"] == 0, 1, -1)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=50, stratify=y, random_state=1)

# scikit-learn keeps no history, so feed it each mistake by itself.
model, updates = Perceptron(eta0=0.2), []
w, bias = np.ones(2), 1.0
for _ in range(10):
    for x, label in zip(X_train, y_train, strict=True):
        if label * (x @ w + bias) <= 0:
            model.partial_fit([x], [label], classes=[-1, 1])
            w, bias = model.coef_[0].copy(), model.intercept_[0]
            updates.append((x, w, bias))

figure, panels = plt.subplots(3, 3, figsize=(10, 9), sharex=True, sharey=True)
gx, gy = np.meshgrid(np.linspace(4, 8.2, 100), np.linspace(0.5, 7.2, 100))
for axes, number in zip(panels.flat, np.linspace(0, len(updates) - 1, 9).round().astype(int), strict=True):
    x, w, bias = updates[number]
    axes.contourf(gx, gy, gx * w[0] + gy * w[1] + bias > 0, levels=[-1, 0.5, 2], colors=["C1", "C0"], alpha=0.15)
    axes.scatter(*X_train[y_train > 0].T, marker="o", label="setosa")
    axes.scatter(*X_train[y_train < 0].T, marker="x", label="other")
    axes.scatter(*x, s=200, facecolors="none", edgecolors="black")
    axes.set_title(f"update {number + 1}: {np.sum(np.sign(X_train @ w + bias) != y_train)} errors")
figure.supxlabel("sepal length")
figure.supylabel("petal length")
figure.legend(*axes.get_legend_handles_labels(), loc="lower right", ncols=2)
figure.savefig("playback.png", dpi=110)

called = model.predict(X_test)
precision, recall, f1, _ = precision_recall_fscore_support(y_test, called, average="binary")
scores = {"accuracy": accuracy_score(y_test, called), "precision": precision, "recall": recall, "f1": f1}
Path("metrics.json").write_text(text := json.dumps(scores | {"confusion": confusion_matrix(y_test, called).tolist()}))
print(text)
