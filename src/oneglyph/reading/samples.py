"""What is measured of a symbol's ink, on a page and in a key alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from oneglyph.arrays import Floats, Indices, Pixels
from oneglyph.model.model import Model
from oneglyph.pictures.preparation import Preparation

_FRAME = Preparation(40)
_ZONES = 8
_SLOPES = [
    np.array(each, np.float32) / 2
    for each in (
        [[-1, 0, 1]],
        [[-1], [0], [1]],
        [[-0.7, 0, 0], [0, 0, 0], [0, 0, 0.7]],
        [[0, 0, -0.7], [0, 0, 0], [0.7, 0, 0]],
    )
]
_DETAILS = 2 * len(_SLOPES) * _ZONES**2


@dataclass(frozen=True)
class Samples:
    """A row for each symbol."""

    embeddings: Floats
    details: Floats
    """Where its edges face which way. Print repeats these, and an embedding overlooks them."""
    shapes: Floats
    """Log width, log height, and how far below the middle of its line or picture it lies."""
    marks: Floats
    """How clearly it has a loose part above its body, below it, and anywhere."""
    settings: Indices
    """Equal for symbols whose sizes compare: those of one page, in lines of one size."""

    @classmethod
    def of(cls, inks: Iterable[Pixels], model: Model) -> "Samples":
        """Sizes are in the inks' pixels, until `placed`."""
        framed, sizes, marks, preparation = [], [], [], model.spec.preparation

        def prepared() -> Iterator[Pixels]:
            for ink in inks:
                solid = (ink > 80).view(np.uint8)
                sizes.append(cv2.boundingRect(solid)[2:])
                marks.append(_marks(solid))
                framed.append(_FRAME.frame(ink))
                yield (
                    framed[-1]
                    if preparation == _FRAME
                    else preparation.frame(np.pad(ink, max(ink.shape) // 4))
                )

        embeddings = model.embed_prepared(prepared())
        shapes = np.pad(np.log(np.reshape(sizes, (-1, 2)).clip(1)), ((0, 0), (0, 1)))
        details = [_details(framed[n : n + 256]) for n in range(0, len(framed), 256)]
        return cls(
            embeddings,
            np.vstack([np.empty((0, _DETAILS), np.float32), *details]),
            shapes.astype(np.float32),
            np.array(marks, np.float32).reshape(-1, 3),
            np.zeros(len(framed), np.int64),
        )

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.settings)

    def __getitem__(self, rows: Indices | slice) -> "Samples":
        return Samples(*(each[rows] for each in vars(self).values()))

    def placed(self, units: Floats, drops: Floats, settings: Indices) -> "Samples":
        """With sizes in those units, and that far below the middle."""
        shapes = np.column_stack([self.shapes[:, :2] - np.log(units)[:, None], drops])
        return replace(self, shapes=shapes.astype(np.float32), settings=settings)


def likeness(model: Model, first: Floats, second: Floats) -> Floats:
    """Of embeddings, on a scale that suits any model: 0 is a toss-up, and 1 is twins."""
    calibration = model.spec.calibration
    return (
        model.spec.head.scores(first, second) - calibration.pair_threshold
    ) / calibration.twin_lead


def evenly(count: int, most: int) -> Indices:
    """The places of at most so many of `count` things, spread over all of them."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _marks(solid: Pixels) -> tuple[float, float, float]:
    if cv2.connectedComponents(solid)[0] < 3:  # Much quicker than with their measures.
        return 0, 0, 0
    blobs = cv2.connectedComponentsWithStats(solid)[2][1:].tolist()
    *others, (_, top, _, height, area) = sorted(blobs, key=lambda each: each[cv2.CC_STAT_AREA])
    above = sum(mass for _, y, _, tall, mass in others if y + tall / 2 < top + height / 5)
    below = sum(mass for _, y, _, tall, mass in others if y + tall / 2 > top + height * 4 / 5)
    loose = sum(each[cv2.CC_STAT_AREA] for each in others)
    above, below, loose = (each / (each + area / 30) for each in (above, below, loose))
    return above, below, loose


def _details(framed: list[Pixels]) -> Floats:
    """As one tall picture, which OpenCV filters much faster than many small ones."""
    # An empty zone keeps each from its neighbours.
    zone = _FRAME.size // _ZONES
    apart = np.pad(framed, ((0, 0), (0, zone), (0, 0)))
    tall = cv2.GaussianBlur(
        np.pad(apart.reshape(-1, _FRAME.size), ((zone, 0), (0, 0))), (3, 3), 0.8
    )
    size = _ZONES, (_ZONES + 1) * len(framed) + 1
    faces = [
        # Eight bits cut off the edges that face the other way.
        cv2.resize(
            cv2.blur(cv2.filter2D(tall, -1, 2 * sign * slope), (3, 3)),
            size,
            interpolation=cv2.INTER_AREA,
        )
        for slope in _SLOPES
        for sign in (1, -1)
    ]
    details = np.sqrt(
        np.stack(faces, axis=2)[1:].reshape(len(framed), -1)[:, :_DETAILS], dtype=np.float32
    )
    details -= details.mean(axis=1, keepdims=True)
    unit: Floats = details / (np.linalg.norm(details, axis=1, keepdims=True) + 1e-6)
    return unit
