"""The shapes of what a run stores. docs/runs.md describes each key."""

from typing import Any, NotRequired, TypeAlias, TypedDict

# A trainer and sweep point: `trainer`, `params`, `trials`, and the statistics of each metric under its name.
SummaryRow: TypeAlias = dict[str, Any]

LOWER_IS_BETTER = ("errors", "error_rate", "log_loss", "updates", "epochs", "mistakes")
Z_95 = 1.96  # a 95% interval reaches this many standard errors to each side


class StoredConfusion(TypedDict):
    confusion: list[list[int]] | None
    confusion_cells: NotRequired[list[list[int]]]  # used instead when there are many classes


class Scores(StoredConfusion):
    rows: int
    errors: int
    error_rate: float
    accuracy: float
    precision: float
    recall: float
    f1: float
    balanced_accuracy: float
    baseline_accuracy: float
    auc: float | None
    average_precision: float | None
    log_loss: NotRequired[float]


class MistakeCurve(TypedDict):
    """The running count of mistakes, at up to 514 points. It starts at 0 rows, and ends where training did."""

    rows: list[int]  # seen so far; a row counts at each visit
    mistakes: list[int]


class Outcome(TypedDict):
    """How one fit went."""

    stop: str
    converged: bool
    updates: int
    epochs: int
    mistakes: NotRequired[int]  # only from a trainer that learns one row at a time
    weights: list[Any] | None
    bias: Any
    details: dict[str, Any]


class TrialKey(TypedDict):
    trainer: str
    params: dict[str, Any]
    repeat: int
    fold: int | None


class Result(TrialKey, Outcome):
    """One trial, as in `metrics.json`."""

    train: Scores
    test: Scores | None
    mistakes_by_epoch: NotRequired[list[int]]
    mistake_curve: NotRequired[MistakeCurve]
    decision: NotRequired[dict[str, Any]]
    auc_error: NotRequired[float]  # the standard error of the test AUC


class Candidate(TypedDict):
    """A trainer and sweep point, with its mean of the `select` metric."""

    trainer: str
    params: dict[str, Any]
    value: float


class DataFacts(TypedDict):
    rows: int
    classes: dict[str, int]
    filled: list[str]
    blank: dict[str, float]  # the share of blank cells in each column that has some; older runs lack it


class TestedRows(TypedDict):
    """Hashes of the test rows: of their cells and labels, and of their places in the files."""

    cells: str
    places: str


class Fingerprint(TypedDict):
    workflow: str
    inputs: dict[str, str]
    plugins: dict[str, str]
    versions: dict[str, str]


class Provenance(TypedDict):
    name: str
    file: str | None
    base: dict[str, str]
    host: str
    git: dict[str, Any] | None
    trials: int
    fingerprint: Fingerprint


class Manifest(Provenance):
    status: str
    started: str
    finished: NotRequired[str]
    error: NotRequired[str | None]
    unmet: NotRequired[list[str]]
    models: NotRequired[dict[str, str]]
    files: NotRequired[list[str]]
    hashes: NotRequired[dict[str, str]]
    data: NotRequired[DataFacts]
    draws_rows: NotRequired[bool]  # whether each repeat gets new rows
    tested: NotRequired[TestedRows]
    selection: NotRequired[list[Candidate]]
    answer: NotRequired[list[str]]
    weights: NotRequired[list[str]]
    notes: NotRequired[list[str]]
    summary: NotRequired[list[SummaryRow]]
