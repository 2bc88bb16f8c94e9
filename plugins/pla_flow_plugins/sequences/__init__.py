"""Tags sequences: the loader `conll`, the transform `window`, the trainer `structured` and the span metrics."""

from pla_flow import Table, hookimpl
from pla_flow.toolkit import Ratio
from pla_flow_plugins.sequences.conll import Conll
from pla_flow_plugins.sequences.spans import SPAN_METRICS
from pla_flow_plugins.sequences.structured import Structured
from pla_flow_plugins.sequences.tagger import Tagger
from pla_flow_plugins.sequences.window import Window, WindowCoding

_FEWEST_TO_SPLIT = 5  # sequences
_FEWEST_FOR_STABLE = 100


@hookimpl
def plaflow_components() -> list[type]:
    return [Conll, Window, WindowCoding, Structured, Tagger]


@hookimpl
def plaflow_metrics() -> list[Ratio]:
    return SPAN_METRICS


@hookimpl
def plaflow_draft(table: Table) -> list[str] | None:
    if not (sequences := table.info.sequences):
        return None
    if len(sequences) < _FEWEST_TO_SPLIT:
        split = ["# There are too few sequences to hold any out with `split`."]
    else:
        stable = ", stable: true" if len(sequences) >= _FEWEST_FOR_STABLE else ""
        split = ["# Hold out a fifth of the sequences, to measure the model fairly.", f"split: {{test: 0.2{stable}}}"]
    steps = "[impute, standardize, window]" if table.number_names else "window"
    return [
        *split,
        "",
        "# Each token's neighbours, prefixes, suffixes and shape.",
        f"transform: {steps}",
        "",
        "# The averaged perceptron, which chooses the labels of a whole sequence together.",
        "train: structured",
        "",
        "report: [metrics, html]",
    ]
