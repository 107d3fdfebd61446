from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from strategies import prepared_sets

from oneglyph.training.distortion import AFFINE_DRAWS, affine_maps, distort
from oneglyph.training.recipe import DistortionSettings, Recipe
from oneglyph.training.sampling import ClassSampler, PairSampler

IDENTITY = np.eye(2, 3)


@given(prepared_sets(), st.integers(0, 99))
def test_a_label_is_one_class_in_one_orientation(data, seed):
    recipe = Recipe.load("quick").changed({"distortion": {"chance": 0.0}})
    batch = ClassSampler([data], recipe).batch(0, np.random.default_rng(seed))
    seen = [
        (label, data.picture_classes[picture], *(matrix + 0.0).ravel())
        for label, picture, matrix in zip(batch.labels, batch.pictures, batch.maps, strict=True)
    ]
    assert len(seen) == 128
    assert len(set(seen)) == len({each[0] for each in seen}) == len({each[1:] for each in seen})


@given(prepared_sets())
def test_each_epoch_shows_each_pair_once_plain_and_eight_times_distorted(data):
    changes = {"sampling": {"pairs": 20, "batch": 10}, "distortion": {"chance": 1.0}}
    sampler = PairSampler(data, Recipe.load("koch").changed(changes), seed=0)
    epochs = []
    for numbers in (range(18), range(18, 36)):
        batches = [sampler.batch(number, None) for number in numbers]
        pairs = np.concatenate([each.pictures for each in batches]).reshape(-1, 2)
        maps = np.concatenate([each.maps for each in batches]).reshape(-1, 2, 2, 3)
        is_plain = (maps == IDENTITY).all(axis=(1, 2, 3))
        assert (sampler.batches_per_epoch, is_plain.sum()) == (18, 20)
        plain = Counter(map(tuple, pairs[is_plain]))
        assert Counter(map(tuple, pairs)) == {pair: 9 * count for pair, count in plain.items()}
        assert (maps[~is_plain, 0] != maps[~is_plain, 1]).any(axis=(1, 2)).all()
        epochs.append([each.tobytes() for each in maps])
    assert epochs[0] != epochs[1]
    assert sorted(epochs[0]) == sorted(epochs[1])


def test_each_distortion_keeps_to_its_range_and_chance():
    draws = np.random.default_rng(0).random((5000, AFFINE_DRAWS))
    turned = affine_maps(draws, DistortionSettings(chance=0.5, rotation=10.0))
    angles = np.degrees(np.arctan2(turned[:, 1, 0], turned[:, 0, 0]))
    assert (angles.min(), angles.max()) == pytest.approx((-10, 10), abs=0.1)
    assert (angles == 0).mean() == pytest.approx(0.5, abs=0.03)
    sizes = 1 / affine_maps(draws, DistortionSettings(scale=0.2))[:, 0, 0]
    assert (sizes.min(), sizes.max()) == pytest.approx((0.8, 1.2), abs=0.01)
    shifts = affine_maps(draws, Recipe.load("koch").distortion)[:, :, 2] * 105 / 2
    assert np.abs(shifts).max() == pytest.approx(2, abs=0.02)


def test_pens_vary_both_ways_and_paper_stays_empty():
    ink = torch.zeros(200, 1, 32, 32)
    ink[..., 6:26, 15:18] = torch.tensor([0.5, 1, 0.5])
    maps, rng = np.tile(IDENTITY, (200, 1, 1)), np.random.default_rng(0)
    torch.testing.assert_close(distort(ink, maps, DistortionSettings(), rng), ink)
    varied = distort(ink, maps, DistortionSettings(pen=1.0), rng)
    amounts = varied.sum(dim=(1, 2, 3)) / ink[0].sum()
    assert amounts.min() < 0.8 < 1.5 < amounts.max()
    assert varied[..., :10].max() == 0
