"""A kernel perceptron on MNIST's test digits, against NumPy, and at the size of MNIST's training set."""

import gzip
import sys
from pathlib import Path

import numpy as np
from harness import call, command, heading, misses, race, row
from inputs import DATA

import pla_flow

OPTIONS = {"kernel": "poly", "degree": 4, "max_epochs": 1}


def t10k():
    def read(name, header):
        return np.frombuffer(gzip.decompress((DATA / "more" / name).read_bytes()), np.uint8, offset=header)

    return read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 784), read("t10k-labels-idx1-ubyte.gz", 8)


def numpy_digits(X, y, new):
    """All ten classes use one Gram matrix, and new rows meet only the support rows."""

    def kernel(A, B):
        values = A @ B.T
        values += 1
        values *= values
        values *= values
        return values

    gram, signs = kernel(X, X), np.where(y[:, None] == np.arange(10), 1.0, -1.0)
    alpha, bias = np.zeros((10, len(X))), np.zeros(10)
    for i, sign in enumerate(signs):
        alpha[:, i] = steps = sign * (sign * (alpha @ gram[i] + bias) <= 0)
        bias += steps
    support = np.flatnonzero(alpha.any(axis=0))
    return (kernel(new, X[support]) @ alpha[:, support].T + bias).argmax(axis=1)


def digits():
    if not DATA.is_dir():
        print("\nThe digits are not there, so they are left out.")
        return
    heading("Kernels on digits")
    pixels, y = t10k()
    for kind, X, target in (("pixels from 0 to 1", pixels / 255, 2), ("centred: no zeros", pixels / 255 - 0.13, 1)):
        ours, theirs = race(
            call(lambda X=X: pla_flow.fit("dual", X[:4000], y[:4000], **OPTIONS).model.predict(X[4000:])),
            call(lambda X=X: numpy_digits(X[:4000], y[:4000], X[4000:])),
        )
        assert np.array_equal(ours.result, theirs.result)
        row(f"degree 4, 4,000 trained and 6,000 scored, {kind}", "NumPy on a Gram matrix", ours, theirs, target)


def many_digits():
    if not DATA.is_dir():
        return
    large = command(sys.executable, Path(__file__))()
    print(
        f"\nOne epoch at degree 4 on 60,000 shifted digits ({large.result.strip()}), as a whole process: "
        f"{large.seconds:.3g} s and {large.megabytes:,.0f} MB (target: under 120 s and 2,000 MB)."
    )
    if large.seconds > 120 or large.megabytes > 2000:
        misses.append("60,000 digits")


def shifted():
    pixels, y = t10k()
    shifts = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1))
    images = np.concatenate([np.roll(pixels.reshape(-1, 28, 28), shift, (1, 2)) for shift in shifts])
    order = np.random.default_rng(0).permutation(len(images))
    return images[order], np.tile(y, len(shifts))[order]


if __name__ == "__main__":
    images, labels = shifted()
    print(f"{pla_flow.fit('dual', images.reshape(-1, 784) / 255, labels, **OPTIONS).updates:,} updates")
