import numpy as np
from hypothesis import strategies as st

from oneglyph.datasets.prepared import PreparedSet


@st.composite
def prepared_sets(draw):
    """Empty pictures in uneven classes. Each group has two classes with three or more."""
    group = st.tuples(
        st.lists(st.integers(3, 6), min_size=2, max_size=4), st.lists(st.integers(1, 6), max_size=4)
    )
    groups = [large + rest for large, rest in draw(st.lists(group, min_size=1, max_size=3))]
    sizes = np.concatenate(groups).astype(int)
    total = sizes.sum()
    return PreparedSet(
        np.zeros((total, 8, 8), np.uint8),
        [""] * total,
        [b""] * total,
        sizes,
        np.repeat(np.arange(len(groups)), [len(each) for each in groups]),
        [f"group {number}" for number in range(len(groups))],
    )
