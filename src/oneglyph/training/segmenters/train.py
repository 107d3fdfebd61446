"""Train a segmenter on pictures that are composed as it goes, and write it as an ONNX file."""

import logging
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from oneglyph.files import check_writable, replacing
from oneglyph.training.export import MODEL_MARK, segmenter_file
from oneglyph.training.hardware import best_hardware
from oneglyph.training.loop import CHECKPOINT_SECONDS
from oneglyph.training.optimisers import Muon, linear_rate
from oneglyph.training.segmenters.finder import FinderLessons
from oneglyph.training.segmenters.ink import InkLessons

_FIRST_STOCK = 40
_RATES = 0.02, 3e-3  # Muon's for the filters, and Adam's for the rest.
_REPORT_STEPS = 250

_log = logging.getLogger(__name__)


def train_segmenter(
    lessons: FinderLessons | InkLessons, out: Path, *, seed: int = 0, steps: int | None = None
) -> None:
    """An interrupted run goes on from `out` + ".checkpoint"."""
    check_writable(out, "a model", MODEL_MARK)
    checkpoint, steps = out.with_name(f"{out.name}.checkpoint"), steps or lessons.steps
    cv2.setNumThreads(1)

    # Composing takes longer than learning, so each step adds to a stock, and draws from that.
    @lru_cache(lessons.stock + 200)
    def composed(number: int) -> list[Any]:
        return lessons.compose(np.random.default_rng([seed, number]))

    def batch(step: int) -> dict[str, Tensor]:
        rng, newest = np.random.default_rng([seed, step, 1]), step + _FIRST_STOCK
        examples = []
        for number in rng.integers(max(0, newest - lessons.stock), newest, lessons.batch).tolist():
            pictures = composed(number)
            examples.append(lessons.example(pictures[rng.integers(len(pictures))], rng))
        stacks = {
            name: np.array([each[name] for each in examples], np.float32) for name in examples[0]
        }
        return {name: torch.from_numpy(each).to(device) for name, each in stacks.items()}

    with best_hardware() as hardware, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        device = hardware.device
        network = lessons.network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        filters = {each for each in network.parameters() if each.ndim == 4} - {network.head.weight}
        optimisers = [
            Muon(
                [each for each in network.parameters() if each in filters], lr=1, weight_decay=0.02
            ),
            torch.optim.AdamW([each for each in network.parameters() if each not in filters]),
        ]
        parts, first = [network, *optimisers], 0
        if checkpoint.exists():
            first, states = torch.load(checkpoint, map_location=device, weights_only=True)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
            _log.info("resuming from step %d of %d", first, steps)

        saved_at, totals = time.monotonic(), defaultdict[str, float](float)
        for step in range(first, steps):
            truth = batch(step)
            maps, tones = network(truth["grey"][:, None])
            losses = lessons.losses(maps, tones, truth)
            torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
            for optimiser, rate in zip(optimisers, _RATES, strict=True):
                optimiser.param_groups[0]["lr"] = rate * linear_rate(step, steps)
                optimiser.step()
                optimiser.zero_grad()
            for name, loss in losses.items():
                totals[name] += loss.item() / _REPORT_STEPS
            if (step + 1) % _REPORT_STEPS == 0:
                means = ", ".join(f"{name} {total:.3f}" for name, total in totals.items())
                _log.info("step %d/%d: %s", step + 1, steps, means)
                totals.clear()
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                with replacing(checkpoint) as file:
                    torch.save((step + 1, [each.state_dict() for each in parts]), file)
                saved_at = time.monotonic()
        content = segmenter_file(network, lessons.input_shape, {"seed": seed, "steps": steps})
    with replacing(out) as file:
        file.write(content)
    checkpoint.unlink(missing_ok=True)
    _log.info("wrote %s", out)
