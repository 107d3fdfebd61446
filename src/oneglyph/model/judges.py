"""The page reader's costs: tiny networks that weigh evidence, fitted on made-up documents."""

import json
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from oneglyph.arrays import Floats

SHIPPED_JUDGES = Path(__file__).with_name("judges.json")


@dataclass(frozen=True)
class Judge:
    layers: tuple[Floats, ...]
    """Each is [inputs + 1, outputs], with the biases last. A ReLU lies between two."""

    def __call__(self, evidence: Floats) -> Floats:
        """[..., features] gives a logit for each."""
        values = evidence.reshape(-1, evidence.shape[-1]).astype(np.float32, copy=False)
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        logits: Floats = values @ self.layers[-1][:-1] + self.layers[-1][-1]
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
        def rounded(layer: Floats) -> list[list[float]]:
            return [[float(f"{each:.5g}") for each in row] for row in layer.tolist()]

        return (
            json.dumps(
                {name: list(map(rounded, each.layers)) for name, each in vars(self).items()},
                separators=(",", ":"),
            )
            + "\n"
        )


@cache
def shipped_judges() -> Judges:
    table = json.loads(SHIPPED_JUDGES.read_bytes())
    layers = (
        [np.array(layer, np.float32) for layer in table[each.name]] for each in fields(Judges)
    )
    return Judges(*(Judge(tuple(each)) for each in layers))
