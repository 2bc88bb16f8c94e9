"""Free text to a model, as whole commands."""

from pathlib import Path

import numpy as np
from harness import heading, plaflow, race, row, script
from inputs import SEED, metrics, workflow


def save_reviews(count=200_000, length=80, known=50_000):
    """Words are drawn by Zipf's law, and each has a leaning. Vowpal Wabbit gets its own format, ready made."""
    rng = np.random.default_rng(SEED)
    letters, sizes = rng.choice(list("etaoinshrdlcumwfgypb"), (known, 9)), 2 + np.log10(np.arange(known) + 9) * 1.2
    words = np.array(["".join(own[: int(size)]) for own, size in zip(letters, sizes, strict=True)], dtype=object)
    shares, leanings = 1 / np.arange(1, known + 1), rng.standard_normal(known)
    lengths = rng.integers(length // 2, length * 3 // 2, count)
    drawn = np.split(rng.choice(known, lengths.sum(), p=shares / shares.sum()), np.cumsum(lengths)[:-1])
    scores = np.array([leanings[np.unique(own)].sum() for own in drawn]) + rng.standard_normal(count)
    rows = [(" ".join(words[own]), good) for own, good in zip(drawn, scores > np.median(scores), strict=True)]
    Path("reviews.csv").write_text(
        "text,label\n" + "".join(f"{text.capitalize()}.,{int(good)}\n" for text, good in rows)
    )
    Path("reviews.vw").write_text("".join(f"{2 * int(good) - 1} | {text}\n" for text, good in rows))


def texts():
    heading("200,000 texts of about 80 words, 10 epochs")
    save_reviews()
    load = {"use": "csv", "path": "reviews.csv", "features": ["text"]}
    for trainer in ("averaged", "logistic"):
        file = workflow(trainer, load=load, train={"use": trainer, "max_epochs": 10})
        ours, counting, wabbit = race(
            plaflow("run", file, "--json"),
            script("texts.py", "reviews.csv"),
            script("wabbit.py", "reviews.vw"),
            rounds=2,
        )
        assert metrics(ours.result)["results"][0]["train"]["accuracy"] > float(counting.result) - 0.02
        row(f"`{trainer}`", "`CountVectorizer` and `SGDClassifier`", ours, counting, 3)
        row(f"`{trainer}`", "Vowpal Wabbit", ours, wabbit, 2)
