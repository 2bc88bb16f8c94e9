"""The drafted workflow for free text, as a whole command with all its reports."""

import shutil
from pathlib import Path

import numpy as np
from drafts import drafted
from harness import heading, misses, plaflow, race, row, script
from inputs import DATA, SEED, metrics

PEER = "`CountVectorizer` and `SGDClassifier`"
LETTERS = {"latin": "etaoinshrdlcumwfgypb", "cyrillic": "етаоинсхрдлцумвфгыпб"}


def reviews_file(alphabet, count=200_000, length=80, known=50_000):
    """Words are drawn by Zipf's law, and each has a leaning."""
    rng = np.random.default_rng(SEED)
    letters, sizes = rng.choice(list(LETTERS[alphabet]), (known, 9)), 2 + np.log10(np.arange(known) + 9) * 1.2
    words = np.array(["".join(own[: int(size)]) for own, size in zip(letters, sizes, strict=True)], dtype=object)
    shares, leanings = 1 / np.arange(1, known + 1), rng.standard_normal(known)
    lengths = rng.integers(length // 2, length * 3 // 2, count)
    drawn = np.split(rng.choice(known, lengths.sum(), p=shares / shares.sum()), np.cumsum(lengths)[:-1])
    scores = np.array([leanings[np.unique(own)].sum() for own in drawn]) + rng.standard_normal(count)
    rows = [(" ".join(words[own]), good) for own, good in zip(drawn, scores > np.median(scores), strict=True)]
    lines = "".join(f"{text.capitalize()}.,{int(good)}\n" for text, good in rows)
    (path := Path(f"reviews-{alphabet}.csv")).write_text(f"text,label\n{lines}", encoding="utf-8")
    return path


def compared(title, against, ours, theirs, target):
    """Each side holds out its own random fifth of the rows."""
    accuracy, their_accuracy = metrics(ours.result)["results"][0]["test"]["accuracy"], float(theirs.result)
    row(f"{title}: accuracy {accuracy:.4f} / {their_accuracy:.4f}", against, ours, theirs, target)
    if accuracy < their_accuracy - 0.01:
        misses.append(f"accuracy, {title}")


def texts():
    heading("The drafted workflow on 200,000 texts of about 80 words")
    data = reviews_file("latin")
    peers = script("texts.py", data, "text", "label"), script("wabbit.py", data, 10), script("wabbit.py", data, 1)
    ours, counting, wabbit, one_pass = race(plaflow("run", drafted(data), "--json"), *peers, rounds=2)
    compared("`run`", PEER, ours, counting, 3)
    if ours.megabytes > counting.megabytes / 2:
        misses.append("texts in half the memory")
    compared("`run`", "Vowpal Wabbit, 10 passes", ours, wabbit, 2)
    compared("`run`", "Vowpal Wabbit, 1 pass", ours, one_pass, 0)

    predict = plaflow("predict", f"runs/{data.stem}/latest", data, "-o", "ours.csv")
    row("`predict`", PEER, *race(predict, script("predict_texts.py", data), rounds=1), 2)


def other_texts():
    """These have no target. On the two small files, the draft trains many times, to select or to calibrate."""
    heading("The drafted workflow on other texts")
    files = {"200,000 texts in Cyrillic letters": (reviews_file("cyrillic"), "text", "label")}
    if DATA.is_dir():
        sms, banking = (Path(shutil.copy(DATA / "more" / name, ".")) for name in ("sms.tsv", "banking77_train.csv.gz"))
        files |= {"SMS spam": (sms, "text", "label"), "Banking77": (banking, "text", "category")}
    for title, (data, *columns) in files.items():
        ours, theirs = race(plaflow("run", drafted(data), "--json"), script("texts.py", data, *columns), rounds=1)
        compared(title, PEER, ours, theirs, 0)
