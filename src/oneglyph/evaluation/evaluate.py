"""Measure a model file on a data set."""

import logging
import os
from pathlib import Path, PurePosixPath
from typing import get_args

from oneglyph.datasets.dataset import Dataset
from oneglyph.datasets.prepared import PreparedSet
from oneglyph.errors import DataError, needs_extra
from oneglyph.evaluation.episodes import Score, score_of
from oneglyph.evaluation.protocols import ProtocolName, Subject, run_protocol
from oneglyph.model.model import Model
from oneglyph.results import Evaluation

_log = logging.getLogger(__name__)


def evaluate(
    data: str | os.PathLike[str] | Dataset,
    *,
    model: str | os.PathLike[str] | Model = "glyph",
    protocol: ProtocolName | None = None,
    way: int = 20,
    shot: int = 1,
    seed: int = 0,
    report: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Run a protocol: by default `official` on Omniglot, and `episodes` on anything else.

    `report` names an HTML file to write, with charts and the worst mistakes.
    """
    if protocol is not None and protocol not in get_args(ProtocolName):
        raise DataError(f"no protocol '{protocol}': there are {', '.join(get_args(ProtocolName))}")
    if way < 2 or shot < 1:
        raise DataError("way must be at least 2, and shot at least 1")
    if report is not None:
        with needs_extra("train", "A report"):
            from oneglyph.evaluation.page import check_report_path
            from oneglyph.evaluation.report import write_report
        check_report_path(Path(report))

    loaded, dataset = Model.load(model), Dataset.load(data)
    protocol = protocol or ("official" if dataset.omniglot_folder else "episodes")
    if protocol in ("official", "verification") and (way, shot) != (20, 1):
        raise DataError(f"the protocol '{protocol}' is fixed: it takes no way or shot")
    _check_split(loaded, protocol)
    outcome = run_protocol(protocol, dataset, subject_of(loaded), way=way, shot=shot, seed=seed)
    classes = {PurePosixPath(name).parent.as_posix() for name in outcome.data.names}
    if namesakes := classes.intersection(loaded.spec.training.get("classes", ())):
        _log.warning(
            "%d of these classes are named like ones that the model trained on; "
            "if they are the same symbols, this is not a one-shot figure",
            len(namesakes),
        )
    if report is not None:
        write_report(Path(report), outcome, dataset.name, loaded.spec.training)
    return outcome.evaluation


def subject_of(model: Model) -> Subject:
    """The model as the protocols see it. It refuses classes that it trained on."""

    def scorer(data: PreparedSet) -> Score:
        seen = model.spec.trained_on(data.digests)
        if any(seen):
            classes = len(set(data.picture_classes[seen].tolist()))
            raise DataError(
                f"the model trained on {classes} of these classes (such as "
                f"{data.names[seen.index(True)]}), so its score would measure memory, "
                "not one-shot recognition"
            )
        return score_of(model.embed_prepared(data.pictures), model.spec.head)

    return Subject(model.spec.preparation, scorer, model.spec.calibration.sharpness)


def _check_split(model: Model, protocol: ProtocolName) -> None:
    split = model.spec.training.get("omniglot_split")
    if protocol == "between-alphabets" and split not in (None, "vinyals"):
        raise DataError(
            "this model's settings were chosen on alphabets that 'between-alphabets' tests on; "
            'train one with data.split = "vinyals"'
        )
