"""Classes that differ in one detail: another dot, bar, tail or fill, or a part that is missing."""

from collections.abc import Sequence

import cv2
import numpy as np

from oneglyph.arrays import Pixels
from oneglyph.training.synthetic.compounds import Shape, any_of
from oneglyph.training.synthetic.hands import bent, filled

_GROUP = 16
_LEAST_CHANGE = 0.07  # Of the ink. Less than that is lost in wear.


def near_miss_family(shapes: Sequence[Shape], rng: np.random.Generator) -> list[Shape]:
    """Four drawings, each as it is and with three different changes."""
    family = []
    for base in rng.choice(len(shapes), 4, replace=False):
        own = [plain := bent(shapes[base](rng), 0, rng)]
        for change in rng.permutation(len(_CHANGES)) if (plain > 127).any() else ():
            changed = _CHANGES[change](plain.copy(), rng)
            is_new = all(
                cv2.absdiff(changed, each).sum() > _LEAST_CHANGE * plain.sum() for each in own
            )
            if is_new and changed.sum() > plain.sum() / 4 and len(own) < 4:
                own.append(changed)
        family += [any_of([each]) for each in own if each.any()]
    return family


def look_alikes(inks: Sequence[Pixels]) -> list[list[Pixels]]:
    """The inks in groups, each of one ink and those that are most like it."""
    inks = [each for each in inks if each.any()]
    small = np.array(
        [cv2.resize(each, (8, 8), interpolation=cv2.INTER_AREA).ravel() for each in inks]
    )
    likeness = np.corrcoef(small + np.linspace(0, 1, small.shape[1]))
    groups, left = [], np.arange(len(inks))
    while len(left):
        order = left[np.argsort(-likeness[left[len(left) // 2], left])]
        groups.append([inks[n] for n in order[:_GROUP]])
        left = np.sort(order[_GROUP:])
    return groups


def _pen(ink: Pixels) -> int:
    return int(np.clip(1.5 * cv2.distanceTransform(ink // 128, cv2.DIST_L2, 3).max() - 1, 2, 7))


def _point_on(ink: Pixels, rng: np.random.Generator) -> Pixels:
    points = np.argwhere(ink > 127)[:, ::-1]
    point: Pixels = points[rng.integers(len(points))]
    return point


def _dot(ink: Pixels, rng: np.random.Generator) -> Pixels:
    """Where there is most room within the shape's box."""
    left, top, width, height = cv2.boundingRect(ink)
    room = cv2.distanceTransform((ink < 64).view(np.uint8), cv2.DIST_L2, 3)
    x, y = cv2.minMaxLoc(room[top : top + height, left : left + width].clip(max=12))[3]
    return cv2.circle(ink, (left + x, top + y), _pen(ink) // 2 + 3, (255,), cv2.FILLED)


def _bar(ink: Pixels, rng: np.random.Generator) -> Pixels:
    middle, reach = _point_on(ink, rng), np.array([rng.integers(9, 22), rng.integers(-6, 7)])
    return cv2.line(ink, (middle - reach).tolist(), (middle + reach).tolist(), (255,), _pen(ink))


def _tail(ink: Pixels, rng: np.random.Generator) -> Pixels:
    points, angle = np.argwhere(ink > 127)[:, ::-1], rng.uniform(0, 2 * np.pi)
    start = points[(points @ [np.cos(angle), np.sin(angle)]).argmax()]
    angle += rng.uniform(-1.4, 1.4)
    end = start + rng.uniform(14, 24) * np.array([np.cos(angle), np.sin(angle)])
    return cv2.line(ink, start.tolist(), end.astype(int).tolist(), (255,), _pen(ink))


def _fill(ink: Pixels, rng: np.random.Generator) -> Pixels:
    return filled(ink)


def _half_fill(ink: Pixels, rng: np.random.Generator) -> Pixels:
    return np.maximum(ink, _fragment(filled(ink), rng, 0.5))


def _gap(ink: Pixels, rng: np.random.Generator) -> Pixels:
    return cv2.circle(
        ink, _point_on(ink, rng).tolist(), int(rng.integers(11, 17)), (0,), cv2.FILLED
    )


def _fragment(ink: Pixels, rng: np.random.Generator, share: float = 0.35) -> Pixels:
    """What a wrong cut leaves."""
    view = np.rot90(ink, rng.choice([0, 0, 1, 2, 2, 3]))
    view[:, : int(np.quantile(np.nonzero(view)[1], share))] = 0
    return ink


_CHANGES = (_dot, _bar, _tail, _tail, _fill, _half_fill, _gap, _fragment)
