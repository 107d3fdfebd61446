"""The protocols: which pictures are asked about, and how. docs/evaluation.md defines them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from oneglyph.arrays import Flags, Floats, Indices
from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.official import official_runs
from oneglyph.datasets.pairs import draw_pairs
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.datasets.splits import (
    TEST_ALPHABETS,
    VALIDATION_ALPHABETS,
    alphabets,
    is_vinyals_test,
)
from oneglyph.evaluation import intervals
from oneglyph.evaluation.episodes import Answers, Episodes, Score, answer, draw_episodes
from oneglyph.evaluation.verification import best_threshold, equal_error_rate, roc_auc, score_pairs
from oneglyph.pictures.preparation import Preparation
from oneglyph.results import Estimate, Evaluation

ProtocolName: TypeAlias = Literal[
    "official", "validation", "all-drawers", "episodes", "verification", "between-alphabets"
]

EPISODES = 2000
PAIRS = 10_000


@dataclass(frozen=True)
class Subject:
    """What is being measured: anything that can score prepared pictures."""

    preparation: Preparation
    scorer: Callable[[PreparedSet], Score]
    sharpness: float = 1.0


@dataclass(frozen=True)
class Outcome:
    """A result, with the details that a report shows."""

    evaluation: Evaluation
    data: PreparedSet
    answers: list[Answers] = field(default_factory=list)
    pairs: tuple[Floats, Flags] | None = None
    """Each pair's score, and whether it is a same pair."""


def run_protocol(
    protocol: ProtocolName, dataset: Dataset, subject: Subject, *, way: int, shot: int, seed: int
) -> Outcome:
    def prepared(part: Dataset) -> PreparedSet:
        return PreparedSet.of(part, subject.preparation, to_measure=True)

    match protocol:
        case "official":
            return _official(prepared(official_runs(dataset)), subject)
        case "verification":
            parts = (alphabets(dataset, names) for names in (VALIDATION_ALPHABETS, TEST_ALPHABETS))
            validation, test = map(prepared, parts)
            return _verification(validation, test, subject, seed)
        case "validation":
            data = prepared(alphabets(dataset, VALIDATION_ALPHABETS))
        case "all-drawers":
            data = prepared(alphabets(dataset, TEST_ALPHABETS))
        case "between-alphabets":
            evaluation_set = alphabets(dataset, TEST_ALPHABETS | VALIDATION_ALPHABETS)
            data = prepared(evaluation_set.where(is_vinyals_test)).with_turned_classes().ungrouped()
        case "episodes":
            data = prepared(dataset).ungrouped()
    return run_episodes(protocol, data, subject, way=way, shot=shot, seed=seed)


def run_episodes(
    protocol: str,
    data: PreparedSet,
    subject: Subject,
    *,
    way: int = 20,
    shot: int = 1,
    seed: int = 0,
) -> Outcome:
    """Random episodes within each group, averaged over the groups."""
    score = subject.scorer(data)
    drawn = draw_episodes(data, count=EPISODES, way=way, shot=shot, seed=seed)
    answers = [answer(episodes, score, sharpness=subject.sharpness) for episodes in drawn]
    groups = {
        each.episodes.group: (each.right, data.picture_classes[each.episodes.queries])
        for each in answers
    }
    task = f"{max(episodes.queries.shape[1] for episodes in drawn)}-way {shot}-shot"
    trials = sum(each.right.size for each in answers)
    return Outcome(Evaluation(protocol, task, trials, *_accuracies(groups)), data, answers)


def _accuracies(groups: dict[str, tuple[Flags, Indices]]) -> tuple[Estimate, dict[str, Estimate]]:
    by_group = {name: intervals.mean_of_groups([group]) for name, group in groups.items()}
    return intervals.mean_of_groups(list(groups.values())), by_group


def _official(data: PreparedSet, subject: Subject) -> Outcome:
    score = subject.scorer(data)
    answers = []
    for run, classes in data.classes_by_group(min_size=2).items():
        examples = data.class_starts[classes][None]
        answers.append(answer(Episodes(run, examples + 1, examples[..., None]), score))
    right = np.concatenate([run.right.ravel() for run in answers])
    by_run = {run.episodes.group: intervals.binomial(run.right) for run in answers}
    result = Evaluation("official", "20-way 1-shot", right.size, intervals.binomial(right), by_run)
    return Outcome(result, data, answers)


def _verification(
    validation: PreparedSet, test: PreparedSet, subject: Subject, seed: int
) -> Outcome:
    rng = np.random.default_rng(seed)
    tuning = draw_pairs(validation, PAIRS, rng)
    threshold = best_threshold(score_pairs(tuning, subject.scorer(validation)), tuning.same)

    pairs = draw_pairs(test, PAIRS, rng)
    scores, same = score_pairs(pairs, subject.scorer(test)), pairs.same
    right = (scores >= threshold) == same
    classes = test.picture_classes[pairs.pictures[:, 0]]
    members = {
        name: test.class_groups[classes] == number for number, name in enumerate(test.group_names)
    }
    result = Evaluation(
        "verification",
        "same or different",
        PAIRS,
        *_accuracies({name: (right[part], classes[part]) for name, part in members.items()}),
        roc_auc=intervals.of_statistic(lambda part: roc_auc(scores[part], same[part]), classes),
        equal_error_rate=intervals.of_statistic(
            lambda part: equal_error_rate(scores[part], same[part]), classes
        ),
    )
    return Outcome(result, test, pairs=(scores, same))
