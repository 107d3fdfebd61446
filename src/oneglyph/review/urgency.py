"""Which symbol the user should look at next."""

import numpy as np

from oneglyph.arrays import Floats
from oneglyph.model.spec import ModelSpec

_MOST_DOUBTFUL = 1000
_OWN_WORTH = 0.3


def urgencies(doubts: Floats, embeddings: Floats, spec: ModelSpec) -> Floats:
    """A doubtful symbol with doubtful look-alikes comes first, since settling it settles them."""
    chosen = np.argsort(-doubts)[:_MOST_DOUBTFUL]
    scores = spec.head.scores(embeddings[chosen], embeddings[chosen])
    low, high = spec.calibration.score_between(0.4), spec.calibration.twin_score
    likeness = ((scores - low) / max(high - low, 1e-6)).clip(0, 1)
    np.fill_diagonal(likeness, 0)
    result: Floats = _OWN_WORTH * doubts
    result[chosen] += doubts[chosen] * (likeness @ doubts[chosen])
    return result
