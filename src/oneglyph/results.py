"""Results, and the one JSON form that Python and the command line share."""

from dataclasses import dataclass
from typing import Any, Literal

_DIGITS = 4


@dataclass(frozen=True, slots=True)
class Candidate:
    """A label that a picture may have."""

    label: str
    probability: float
    score: float
    """Higher means more alike. Its range depends on the model."""

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "probability": _rounded(self.probability),
            "score": _rounded(self.score),
        }


@dataclass(frozen=True, slots=True)
class Classification:
    """The answer for one picture. Without a label, `reason` or `error` says why."""

    path: str | None
    label: str | None = None
    probability: float | None = None
    """The chance that `label` is right."""
    reason: Literal["unknown", "blank"] | None = None
    error: str | None = None
    candidates: tuple[Candidate, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "label": self.label,
            "probability": _rounded(self.probability),
            "reason": self.reason,
            "error": self.error,
            "candidates": [candidate.to_json() for candidate in self.candidates],
        }


@dataclass(frozen=True, slots=True)
class Verification:
    """Whether two pictures show the same symbol. A blank picture is the same as nothing."""

    same: bool
    probability: float
    """The chance that they are the same, if that was as likely as not beforehand."""
    score: float | None
    reason: Literal["blank"] | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "same": self.same,
            "probability": _rounded(self.probability),
            "score": _rounded(self.score),
            "reason": self.reason,
        }


@dataclass(frozen=True, slots=True)
class Addition:
    """What became of a picture that was offered to a gallery."""

    path: str | None
    label: str
    added: bool
    """False if the label had this picture already, or if there is an `error`."""
    resembles: str | None = None
    """Another label with an example that looks just like this one."""
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "label": self.label,
            "added": self.added,
            "resembles": self.resembles,
            "error": self.error,
        }


@dataclass(frozen=True, slots=True)
class Estimate:
    """A measured share between 0 and 1, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2%} ({self.low:.1%} to {self.high:.1%})"

    def to_json(self) -> dict[str, Any]:
        return {name: _rounded(getattr(self, name)) for name in ("value", "low", "high")}


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A model's result on one protocol."""

    protocol: str
    task: str
    trials: int
    accuracy: Estimate
    by_group: dict[str, Estimate]
    roc_auc: Estimate | None = None
    equal_error_rate: Estimate | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "protocol": self.protocol,
            "task": self.task,
            "trials": self.trials,
            "accuracy": _rounded(self.accuracy.value),
            "interval": [_rounded(self.accuracy.low), _rounded(self.accuracy.high)],
            "roc_auc": self.roc_auc and self.roc_auc.to_json(),
            "equal_error_rate": self.equal_error_rate and self.equal_error_rate.to_json(),
            "by_group": {name: each.to_json() for name, each in self.by_group.items()},
        }


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, _DIGITS)
