"""Results, and the one JSON form that Python, the command line and the HTTP API share."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Direction: TypeAlias = Literal["ltr", "rtl", "columns-ltr", "columns-rtl"]
"""Lines that run left to right or right to left, or columns that follow each other so."""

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
    note: str | None = None
    """A doubt about the picture itself, in plain words."""

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "label": self.label,
            "probability": _rounded(self.probability),
            "reason": self.reason,
            "error": self.error,
            "candidates": [candidate.to_json() for candidate in self.candidates],
        } | ({"note": self.note} if self.note else {})


class Box(NamedTuple):
    """In the page's pixels. As for Pillow's `crop`, right and bottom lie just outside."""

    left: int
    top: int
    right: int
    bottom: int


class Point(NamedTuple):
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Line:
    """Where the symbols with this `line` number lie."""

    number: int
    baseline: tuple[Point, ...]
    """From left to right as the symbols stand, whichever way they are read; down a column."""
    outline: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class Region:
    """A block of writing, such as a column."""

    outline: tuple[Point, ...]
    lines: tuple[Line, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Symbol(Classification):
    """The answer for one symbol of a page. Pages, lines and a line's words count from 1."""

    page: int
    line: int
    word: int
    box: Box
    group: int | None = None
    """Equal for unknown symbols that look alike: a proposed new label."""

    @property
    def text(self) -> str:
        return f"[?{self.group or ''}]" if self.label is None else self.label

    def to_json(self) -> dict[str, Any]:
        place = {"page": self.page, "line": self.line, "word": self.word, "box": list(self.box)}
        return Classification.to_json(self) | place | {"group": self.group}


@dataclass(frozen=True, slots=True)
class Page:
    """One page's symbols in reading order, or the `error` that kept it from being read."""

    path: str | None
    number: int
    """Its place in its file."""
    width: int = 0
    height: int = 0
    symbols: tuple[Symbol, ...] = ()
    error: str | None = None
    direction: Direction = "ltr"
    separator: str = " "
    """Between the labels of a word: nothing if most of the key's labels are single letters."""
    regions: tuple[Region, ...] = ()

    @property
    def lines(self) -> list[list[list[Symbol]]]:
        """Each line's words' symbols."""
        return [
            [list(word) for _, word in itertools.groupby(line, lambda each: each.word)]
            for _, line in itertools.groupby(self.symbols, lambda each: each.line)
        ]

    @property
    def text(self) -> str:
        return "\n".join(map(self.text_of, self.lines))

    def text_of(self, words: list[list[Symbol]]) -> str:
        texts = (self.separator.join(each.text for each in word) for word in words)
        return f"{self.separator} {self.separator}".join(texts)

    def to_json(self) -> list[dict[str, Any]]:
        """A row for each symbol, or one row for the error."""
        if self.error is None:
            return [symbol.to_json() for symbol in self.symbols]
        place = {"page": self.number} | dict.fromkeys(("line", "word", "box", "group"))
        return [Classification(self.path, error=self.error).to_json() | place]


@dataclass(frozen=True, slots=True)
class Transcription:
    pages: tuple[Page, ...]

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for page in self.pages for symbol in page.symbols]

    @property
    def text(self) -> str:
        """A line for each line, and an empty one between pages."""
        return "\n\n".join(page.text for page in self.pages)


@dataclass(frozen=True, slots=True)
class Verification:
    """Whether two pictures show the same symbol. A blank picture is the same as nothing."""

    same: bool
    probability: float
    """The chance that they are the same, if that was as likely as not beforehand."""
    score: float | None
    reason: Literal["blank"] | None = None
    note: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "same": self.same,
            "probability": _rounded(self.probability),
            "score": _rounded(self.score),
            "reason": self.reason,
        } | ({"note": self.note} if self.note else {})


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
    id: int | None = None
    """The new example's."""

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "label": self.label,
            "added": self.added,
            "resembles": self.resembles,
            "error": self.error,
            "id": self.id,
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


@dataclass(frozen=True, slots=True)
class SymbolErrors:
    """How far transcriptions are from the true ones."""

    by_file: dict[str, tuple[int, int]]
    """Symbols that are wrong, missing or extra, and the number of true symbols."""

    @property
    def rate(self) -> float:
        errors, symbols = map(sum, zip(*self.by_file.values(), strict=True))
        return float(errors / symbols)

    def to_json(self) -> dict[str, Any]:
        errors, symbols = map(sum, zip(*self.by_file.values(), strict=True))
        by_file = {
            name: {"errors": one, "symbols": all} for name, (one, all) in self.by_file.items()
        }
        totals = {"symbols": symbols, "errors": errors, "symbol_error_rate": _rounded(self.rate)}
        return totals | {"by_file": by_file}


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, _DIGITS)
