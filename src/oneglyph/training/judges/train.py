"""Read made-up documents stage by stage, and fit each stage's judge on what the last one gave."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oneglyph.arrays import Flags, Floats, Indices, sigmoid
from oneglyph.files import check_writable, replacing
from oneglyph.gallery.gallery import Gallery
from oneglyph.layout.layout import Layout, Proposals, lay_out
from oneglyph.layout.runs import best_way
from oneglyph.layout.scale import Writing
from oneglyph.layout.view import View
from oneglyph.model.judges import Judge, Judges
from oneglyph.model.model import Model
from oneglyph.reading.choosing import choice_evidence, first_matcher
from oneglyph.reading.groups import Groups
from oneglyph.reading.key import Key
from oneglyph.reading.lessons import Lessons
from oneglyph.reading.matching import Matcher, Matches
from oneglyph.reading.page import Proposed
from oneglyph.reading.samples import Samples
from oneglyph.reading.words import space_evidence
from oneglyph.results import Box
from oneglyph.training.judges.fitting import fit_choice, fit_yes_or_no
from oneglyph.training.judges.truth import Truth
from oneglyph.training.synthetic.alphabets import Library
from oneglyph.training.synthetic.documents import compose_document

DOCUMENTS = 1200
_CONFIRMED_SHARE = 0.15  # Of the documents, in which a user has confirmed some symbols.

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Document:
    pages: list[tuple[Proposed, Truth]]
    matcher: Matcher


@dataclass(frozen=True)
class _Symbols:
    samples: Samples
    classes: Indices
    """-1 for what is no symbol."""


def train_judges(
    library: Library, model: Model, out: Path, *, seed: int = 0, documents: int = DOCUMENTS
) -> None:
    check_writable(out, "a file of judges", '{"dirt"')
    judges = fitted_judges(model, *read_documents(library, model, seed, documents))
    with replacing(out) as file:
        file.write(judges.to_json().encode())
    _log.info("wrote %s", out)


def read_documents(
    library: Library, model: Model, seed: int, count: int
) -> tuple[Judge, Judge, list[_Document]]:
    """The two judges that need no key, and the documents with what those propose."""
    laid_out, keys = [], []
    for number in range(count):
        rng = np.random.default_rng([seed, number, 2])
        composed, pages = compose_document(library, rng), []
        for place, page in enumerate(each for each in composed.pages if each.symbols):
            # The search for the scale takes long, so its errors are made up.
            size = float(
                np.median([each.size for each in page.symbols]) * np.exp(rng.normal(0, 0.2))
            )
            is_light = page.ink.any() and np.average(page.grey, weights=page.ink) > np.median(
                page.grey
            )
            if layout := lay_out(
                page.grey, View(Box(0, 0, *page.grey.shape[::-1])), Writing(size, bool(is_light))
            ):
                pages.append(
                    (
                        layout,
                        Truth.of(
                            page, layout, composed.classes, set() if place else composed.in_key
                        ),
                    )
                )
        laid_out.append(pages)
        keys.append(composed.key)
    dirt, shape = _shape_judges([each for pages in laid_out for each in pages])

    documents = []
    for pages, key in zip(laid_out, keys, strict=True):
        proposed = [
            (Proposed(layout, Proposals.of(layout, layout.runs(), shape, dirt), model), truth)
            for layout, truth in pages
        ]
        proposed = [each for each in proposed if len(each[0].proposals.likeliest)]
        with Gallery(model=model) as gallery:
            gallery.add_many((str(letter), picture) for letter, picture in key)
            if matcher := first_matcher([each for each, _ in proposed], Key(gallery)):
                documents.append(_Document(proposed, matcher))
    return dirt, shape, documents


def _shape_judges(pages: list[tuple[Layout, Truth]]) -> tuple[Judge, Judge]:
    dirt, shape = [], []
    for layout, truth in pages:
        runs = layout.runs()
        dirt.append((runs.evidence[runs.lasts == runs.firsts + 1], truth.is_dirt))
        shape.append((runs.evidence, truth.owners(runs)[1]))
    return fit_yes_or_no("dirt", dirt), fit_yes_or_no("shape", shape)


def fitted_judges(model: Model, dirt: Judge, shape: Judge, documents: list[_Document]) -> Judges:
    blind = [
        _symbols(each, [page.proposals.likeliest for page, _ in each.pages]) for each in documents
    ]
    cases = []
    for matcher, symbols in _with_excerpts(model, documents, blind):
        matches = matcher.match(symbols.samples)
        cases.append(_cases(matcher, matches, symbols, matches.evidence, 0 * matches.likeness))
    label = fit_choice("label", cases)

    evidence = [
        [choice_evidence(page, each.matcher, label) for page, _ in each.pages] for each in documents
    ]
    choices = []
    for document, own in zip(documents, evidence, strict=True):
        for (page, truth), rows in zip(document.pages, own, strict=True):
            owners, is_right = truth.owners(page.proposals.runs)
            choices.append((rows[~truth.is_example[owners]], is_right[~truth.is_example[owners]]))
    choice = fit_yes_or_no("choice", choices)
    picks = [
        [
            best_way(
                page.proposals.runs, sigmoid(choice(rows)), page.proposals.dirt, page.layout.weights
            )
            for (page, _), rows in zip(document.pages, own, strict=True)
        ]
        for document, own in zip(documents, evidence, strict=True)
    ]
    read = [_symbols(*each) for each in zip(documents, picks, strict=True)]
    first, second = _lesson_judges(model, documents, read, label)
    spaces = [
        _space_cases(page, truth, pick)
        for document, own in zip(documents, picks, strict=True)
        for (page, truth), pick in zip(document.pages, own, strict=True)
        if len(pick) > 1
    ]
    return Judges(
        dirt,
        shape,
        choice,
        label,
        first,
        second,
        _group_judge(model, blind),
        fit_yes_or_no("space", spaces),
    )


def _symbols(document: _Document, picks: list[Indices]) -> _Symbols:
    samples, classes = [], []
    for (page, truth), pick in zip(document.pages, picks, strict=True):
        owners, is_right = (each[pick] for each in truth.owners(page.proposals.runs))
        counts = ~truth.is_example[owners]
        samples.append(page.samples(pick[counts]))
        classes.append(np.where(is_right, truth.classes[owners], -1)[counts])
    return _Symbols(Samples.joined(samples), np.concatenate(classes))


def _with_excerpts(
    model: Model, documents: list[_Document], read: list[_Symbols]
) -> Iterator[tuple[Matcher, _Symbols]]:
    """Each document, and then a word or a single symbol of it as if that were all."""
    rng = np.random.default_rng(0)
    for document, symbols in zip(documents, read, strict=True):
        if count := len(symbols.classes):
            excerpt = slice(first := int(rng.integers(count)), first + int(16 ** rng.random()))
            for part in (slice(None), excerpt):
                own = _Symbols(symbols.samples[part], symbols.classes[part])
                yield Matcher(model, document.matcher.examples, own.samples), own


def _label_numbers(matcher: Matcher, symbols: _Symbols) -> Indices:
    numbers = {int(label): number for number, label in enumerate(matcher.examples.labels)}
    return np.array([numbers.get(each, -1) for each in symbols.classes.tolist()], np.int64)


def _cases(
    matcher: Matcher, matches: Matches, symbols: _Symbols, evidence: Floats, logits: Floats
) -> tuple[Floats, Floats, Indices]:
    is_right = matches.labels == _label_numbers(matcher, symbols)[:, None]
    return evidence, logits, (is_right.argmax(axis=1) + 1) * is_right.any(axis=1)


def _lesson_judges(
    model: Model, documents: list[_Document], read: list[_Symbols], label: Judge
) -> list[Judge]:
    rng, states, logits = np.random.default_rng(0), [], []
    for matcher, symbols in _with_excerpts(model, documents, read):
        matches = matcher.match(symbols.samples)
        share = rng.uniform(0, 0.3) * (rng.random() < _CONFIRMED_SHARE)
        confirmed = np.where(
            rng.random(len(symbols.classes)) < share, _label_numbers(matcher, symbols), -1
        )
        states.append(
            (
                matcher,
                matches,
                symbols,
                Lessons(model, symbols.samples, matcher, matches, confirmed),
            )
        )
        logits.append(label(matches.evidence))
    judges = []
    for name in ("first lesson", "second lesson"):
        cases = [
            _cases(matcher, matches, symbols, lessons.evidence(own), own)
            for (matcher, matches, symbols, lessons), own in zip(states, logits, strict=True)
        ]
        judges.append(judge := fit_choice(name, cases))
        logits = [own + judge(evidence) for evidence, own, _ in cases]
    return judges


def _group_judge(model: Model, documents: list[_Symbols]) -> Judge:
    rng, cases = np.random.default_rng(0), []
    for symbols in (each for each in documents if len(each.classes)):
        # With a key, only a few classes are left to group.
        share = rng.uniform(0.05, 0.5) if rng.random() < 0.4 else 1
        is_unknown = rng.random(symbols.classes.max() + 2) < share
        if len(kept := np.flatnonzero(is_unknown[symbols.classes] & (symbols.classes >= 0))) > 1:
            cases.append(_group_cases(model, symbols.samples[kept], symbols.classes[kept]))
    return fit_yes_or_no("group", cases)


def _group_cases(model: Model, samples: Samples, classes: Indices) -> tuple[Floats, Flags]:
    """The groups grow as the truth says, and each pair on the way is a case."""
    evidences, truths = [], []

    def verdict(evidence: Floats, members: Indices, pairs: Indices) -> Floats:
        first, second = classes[np.unique(members, return_index=True)[1]][pairs].T
        evidences.append(evidence)
        truths.append(first == second)
        return np.where(first == second, evidence[:, 0] + 9, -1)

    Groups(model, verdict).assign(samples)
    return np.concatenate(evidences), np.concatenate(truths)


def _space_cases(page: Proposed, truth: Truth, pick: Indices) -> tuple[Floats, Flags]:
    found, owners = page.found(pick), truth.owners(page.proposals.runs)[0][pick]
    evidence = space_evidence(found.boxes.astype(float), found.lines, found.spaces)
    # Only between true neighbours, or parts of one symbol.
    counts = (
        (np.diff(found.lines) == 0)
        & (np.diff(truth.lines[owners]) == 0)
        & np.isin(np.diff(owners), [0, 1])
    )
    return evidence[counts], (truth.starts_word[owners[1:]] & (np.diff(owners) == 1))[counts]
