"""An evaluation as a page to look at."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from oneglyph.arrays import Flags, Floats
from oneglyph.evaluation.page import Cell, Page
from oneglyph.evaluation.protocols import Outcome
from oneglyph.evaluation.verification import roc_curve
from oneglyph.results import Estimate

_MISTAKES = 20


def write_report(path: Path, outcome: Outcome, data: str, training: dict[str, Any]) -> None:
    result = outcome.evaluation
    page = Page(f"{data}: {result.protocol}")
    page.paragraph(
        f"Accuracy {result.accuracy} over {result.trials:,} trials, {result.task}. "
        "Intervals are 95%."
    )
    if result.roc_auc:
        page.paragraph(f"ROC AUC {result.roc_auc}; equal error rate {result.equal_error_rate}.")
    if len(result.by_group) > 1:
        _groups(page, result.by_group, "run" if result.protocol == "official" else "alphabet")
    _roc(page, *(outcome.pairs or _episode_pairs(outcome)))
    if outcome.answers:
        _mistakes(page, outcome)
    if training.get("history"):
        _learning_curves(page, training["history"])
    page.write(path)


def _groups(page: Page, groups: dict[str, Estimate], noun: str) -> None:
    names = sorted(groups, key=lambda name: groups[name].value)
    with page.chart(f"Accuracy by {noun}", size=(8, 0.8 + 0.25 * len(names))) as axes:
        axes.hlines(
            names, [groups[name].low for name in names], [groups[name].high for name in names]
        )
        axes.plot([groups[name].value for name in names], names, "o")
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _episode_pairs(outcome: Outcome) -> tuple[Floats, Flags]:
    """Each query with each class of its episode, from the first episodes of each group."""
    tables = [each.scores[:50] for each in outcome.answers]
    same = [np.broadcast_to(np.eye(table.shape[1], dtype=bool), table.shape) for table in tables]
    return np.concatenate(tables, axis=None), np.concatenate(same, axis=None)


def _roc(page: Page, scores: Floats, same: Flags) -> None:
    _, false_rate, true_rate = roc_curve(scores, same)
    with page.chart("ROC", size=(5, 4)) as axes:
        axes.plot(false_rate, true_rate)
        axes.set(xlabel="different pairs called the same", ylabel="same pairs called the same")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))


def _mistakes(page: Page, outcome: Outcome) -> None:
    wrong = []
    for group in outcome.answers:
        margins, chosen, episodes = group.margins, group.rival_scores.argmax(axis=2), group.episodes
        for episode, place in np.argwhere(margins <= 0):
            examples = episodes.support[episode, [chosen[episode, place], place], 0]
            wrong.append((margins[episode, place], episodes.queries[episode, place], *examples))
    data = outcome.data
    rows: dict[int, list[Cell]] = {}
    for margin, *pictures in sorted(wrong):
        if len(rows) < _MISTAKES:
            cells: list[Cell] = [(data.pictures[each], data.names[each]) for each in pictures]
            rows.setdefault(data.picture_classes[pictures[0]], [*cells, f"{-margin:.3f}"])
    page.heading("The worst mistakes")
    page.paragraph("One for each class, as the network saw them." if rows else "There were none.")
    if rows:
        page.table(["Query", "Chosen example", "Right example", "Lost by"], rows.values())


def _learning_curves(page: Page, history: list[dict[str, float]]) -> None:
    steps = [entry["step"] for entry in history]
    with page.chart("Learning curves") as axes:
        axes.plot(steps, [entry["accuracy"] for entry in history], "o-")
        axes.set_xlabel("step")
        axes.set_ylabel("validation accuracy", color="C0")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        losses = axes.twinx()
        losses.plot(steps, [entry["loss"] for entry in history], "s--", color="C1")
        losses.set_ylabel("training loss", color="C1")
