"""The page reader's costs: tiny networks that weigh evidence, fitted on made-up documents."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from oneglyph.arrays import Floats

SHIPPED_JUDGES = Path(__file__).with_name("judges.json")


@dataclass(frozen=True)
class Judge:
    """A weighted sum of the evidence, with a few bends: one hidden layer beside the sum."""

    weights: Floats
    """[features + 2, 1 + hidden]: for the sum and the hidden units. The last two rows are their
    biases, and their weights in the verdict."""

    def __call__(self, evidence: Floats) -> Floats:
        """[..., features] gives a logit for each."""
        flat = evidence.reshape(-1, evidence.shape[-1]).astype(np.float32, copy=False)
        units = flat @ self.weights[:-2] + self.weights[-2]
        hidden = units[:, 1:]
        hidden[:] = (hidden + np.sqrt(hidden * hidden + 2)) / 2  # A smooth ReLU.
        logits: Floats = units @ self.weights[-1]
        return logits.reshape(evidence.shape[:-1])


@dataclass(frozen=True)
class Judges:
    dirt: Judge
    """Whether a piece of ink is no writing."""
    shape: Judge
    """Whether a run of pieces is one symbol, without a key."""
    choice: Judge
    """The same, with what the key makes of it."""
    label: Judge
    """Whether a symbol has a label, by the key alone."""
    first_lesson: Judge
    second_lesson: Judge
    """The same, with what the document's other symbols seem to be."""
    group: Judge
    """Whether two groups of symbols are one."""
    space: Judge
    """Whether a word ends between two symbols."""

    def to_json(self) -> str:
        table = {
            name: [[float(f"{each:.5g}") for each in row] for row in judge.weights.tolist()]
            for name, judge in vars(self).items()
        }
        return json.dumps(table, separators=(",", ":")) + "\n"


@cache
def shipped_judges() -> Judges:
    table = json.loads(SHIPPED_JUDGES.read_bytes())
    return Judges(**{name: Judge(np.array(each, np.float32)) for name, each in table.items()})
