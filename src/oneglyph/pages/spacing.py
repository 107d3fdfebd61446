"""How far apart a page's symbols stand, which tells the gaps within one from those between two."""

from collections.abc import Sequence

import numpy as np

from oneglyph.pages.pieces import Piece

# In symbol sizes. Chosen on composed pages.
_SPACINGS = np.arange(0.05, 0.65, 0.05).tolist()
_WIDE, _WIDE_SHARE = 1.8, 0.1


def spacing_of(lines: Sequence[Sequence[Piece]]) -> float:
    """The widest gap across which all pieces can be joined, with few results too wide."""
    cores = [np.array([each.core for each in line]) for line in lines]
    room = float(np.ptp(np.concatenate(cores))) + 1  # The lines are laid end to end.
    starts, ends = np.concatenate([each + n * room for n, each in enumerate(cores)]).T
    order = np.argsort(starts)
    starts, reach = starts[order], np.maximum.accumulate(ends[order])
    spacing = 0.0
    for gap in _SPACINGS:
        firsts = np.flatnonzero(np.append(True, starts[1:] - reach[:-1] > gap))
        widths = np.maximum.reduceat(reach, firsts) - starts[firsts]
        if widths[widths > _WIDE].sum() > _WIDE_SHARE * widths.sum():
            break
        spacing = gap
    return spacing
