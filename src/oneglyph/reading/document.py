"""Read pages together, so that each helps the others, in memory that stays flat."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from oneglyph.arrays import Floats, Indices
from oneglyph.errors import ModelError
from oneglyph.layout.outlines import regions_from
from oneglyph.model.judges import shipped_judges
from oneglyph.model.model import Model
from oneglyph.reading.choosing import choice_evidence, first_matcher
from oneglyph.reading.groups import Groups
from oneglyph.reading.key import Key
from oneglyph.reading.lessons import Lessons
from oneglyph.reading.matching import Matcher, Matches, chances_of
from oneglyph.reading.page import Found, PageReader, Proposed
from oneglyph.reading.samples import Samples, evenly
from oneglyph.reading.words import separator_for, word_numbers
from oneglyph.results import Box, Candidate, Classification, Page, Symbol

_REMEMBERED = 600  # Symbols of earlier pages.
_UNKNOWN_ABOVE = 0.75  # "None of these" also covers a badly cut symbol, whose label may be right.
_UNKNOWN, _BLANK = Classification(None, reason="unknown"), Classification(None, reason="blank")


def check_reads_pages(model: Model) -> None:
    if model.spec.preparation.colour:
        raise ModelError("a model for photographs cannot read pages")


class Document:
    def __init__(self, key: Key, *, top: int = 3, closed: bool = False) -> None:
        check_reads_pages(key.model)
        self._key, self._top, self._closed, self._judges = key, top, closed, shipped_judges()
        self._groups = Groups(key.model, lambda evidence, *_: self._judges.group(evidence))
        self._earlier = Samples.of([], key.model)

    def find(self, pages: Sequence[PageReader]) -> list[Found]:
        """Choose each page's symbols."""
        return [page.best(logits) for page, logits in zip(pages, self.weigh(pages), strict=True)]

    def weigh(self, pages: Sequence[PageReader]) -> list[Floats]:
        """For each page, the logit that each of its proposals is a symbol."""
        matcher = first_matcher([each.proposed for each in pages if each.proposed], self._key)

        def logits(page: Proposed) -> Floats:
            if not matcher:
                return page.proposals.logits
            return self._judges.choice(choice_evidence(page, matcher, self._judges.label))

        return [logits(each.proposed) if each.proposed else np.empty(0) for each in pages]

    def label(
        self, found: Sequence[Found], confirmed: Mapping[int, str] | None = None
    ) -> list[Classification]:
        """An answer for each symbol of the pages. Those `confirmed`, by place, teach the rest."""
        is_inked = np.concatenate([each.is_inked for each in found])
        symbols = Samples.joined([*(each.samples for each in found), self._earlier])
        told = [(confirmed or {}).get(place) for place in np.flatnonzero(is_inked).tolist()]
        answers = iter(self._answers(symbols, told))
        self._earlier = symbols[evenly(len(symbols), _REMEMBERED)]
        return [next(answers) if each else _BLANK for each in is_inked.tolist()]

    def page(self, empty: Page, parts: Sequence[Found], answers: Sequence[Classification]) -> Page:
        """Fill a page with the symbols of its parts, which follow each other."""
        symbols: list[Symbol] = []
        regions = list(empty.regions)
        for part in parts:
            own = answers[len(symbols) : len(symbols) + len(part.lines)]
            lines = part.lines + (symbols[-1].line if symbols else 0)
            seen = part.view.boxes_from_page(part.boxes.astype(float))
            words = word_numbers(seen, lines, part.spaces, self._judges.space)
            is_unknown = np.array([each.reason == "unknown" for each in own], bool)
            groups = iter(
                self._groups.assign(part.samples[np.flatnonzero(is_unknown[part.is_inked])])
            )
            for answer, line, word, box in zip(
                own, lines.tolist(), words, part.boxes.tolist(), strict=True
            ):
                group = next(groups) if answer.reason == "unknown" else None
                said = answer.label, answer.probability, answer.reason, None, answer.candidates
                symbols.append(
                    Symbol(
                        empty.path,
                        *said,
                        page=empty.number,
                        line=line,
                        word=word,
                        box=Box(*box),
                        group=group,
                    )
                )
            regions += regions_from(part.boxes, lines, part.regions, part.view)
        separator = separator_for(self._key.gallery.labels)
        return replace(empty, symbols=tuple(symbols), regions=tuple(regions), separator=separator)

    def _answers(self, symbols: Samples, told: list[str | None]) -> list[Classification]:
        """For as many of the first symbols as `told` is long."""
        model, judges = self._key.model, self._judges
        if not told or not (examples := self._key.examples_for(symbols.embeddings)):
            return [_UNKNOWN] * len(told)
        numbers = {label: number for number, label in enumerate(examples.labels)}
        confirmed = np.full(len(symbols), -1)
        confirmed[: len(told)] = [numbers.get(each or "", -1) for each in told]
        # A confirmed symbol may be its own example, which says nothing about the key.
        witnesses = np.flatnonzero((confirmed < 0) | (confirmed >= 0).all())
        matcher = Matcher(model, examples, symbols[witnesses])
        matches = matcher.match(symbols, self._top)
        lessons = Lessons(model, symbols, matcher, matches, confirmed)
        logits = judges.label(matches.evidence)
        for judge in (judges.first_lesson, judges.second_lesson):
            logits = logits + judge(lessons.evidence(logits))
        return self._classifications(logits[: len(told)], matches, examples.labels)

    def _classifications(
        self, logits: Floats, matches: Matches, labels: list[str]
    ) -> list[Classification]:
        chances, none = chances_of(
            logits - logits.max(axis=1, keepdims=True) + 50 if self._closed else logits
        )
        order: Indices = np.argsort(-logits, axis=1, kind="stable")[:, : self._top]
        calibration = self._key.model.spec.calibration
        scores = calibration.pair_threshold + matches.likeness * calibration.twin_lead
        tables = (
            np.take_along_axis(each[: len(order)], order, 1).tolist()
            for each in (matches.labels, chances, scores)
        )
        answers = []
        for doubt, *row in zip(none.tolist(), *tables, strict=True):
            listed = tuple(
                Candidate(labels[n], chance, score) for n, chance, score in zip(*row, strict=True)
            )
            if doubt > _UNKNOWN_ABOVE:
                answers.append(Classification(None, reason="unknown", candidates=listed))
            else:
                answers.append(
                    Classification(None, listed[0].label, listed[0].probability, candidates=listed)
                )
        return answers
