"""Read, check and embed the pictures that are offered to a gallery."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from oneglyph.arrays import Pixels
from oneglyph.errors import OneglyphError, PictureError
from oneglyph.gallery.labels import new_label
from oneglyph.gallery.store import NewExample
from oneglyph.model.model import Model
from oneglyph.pictures.decoding import Picture, as_file, decode, digest, name_of
from oneglyph.pictures.folders import normalise

# One transaction's worth: few waits for the disk, little memory, and short waits for other writers.
_CHUNK_PICTURES, _CHUNK_BYTES = 1000, 64_000_000

_log = logging.getLogger(__name__)


@dataclass
class Offer:
    """A picture on its way in. It ends up with an example to store, or with an error."""

    label: str
    path: str | None
    example: NewExample | None = None
    error: OneglyphError | None = None


def take_in(model: Model, labelled: Iterable[tuple[str, Picture]]) -> Iterator[list[Offer]]:
    offers: list[Offer] = []
    decoded: list[tuple[Offer, bytes, Pixels]] = []
    size = 0
    for label, picture in labelled:
        offers.append(offer := Offer(label, name_of(picture)))
        try:
            offer.label = new_label(label)
            content = as_file(picture)
            decoded.append((offer, content, pixels := decode(content)))
            size += len(content) + pixels.nbytes
        except OneglyphError as error:
            offer.error = error
        if len(offers) >= _CHUNK_PICTURES or size >= _CHUNK_BYTES:
            _embed(model, decoded)
            yield offers
            offers, decoded, size = [], [], 0
    _embed(model, decoded)
    yield offers


def _embed(model: Model, decoded: list[tuple[Offer, bytes, Pixels]]) -> None:
    batches = model.embed_batches(pixels for _, _, pixels in decoded)
    embedded = [each for batch in batches for each in batch]
    for (offer, content, pixels), each in zip(decoded, embedded, strict=True):
        if each.note:
            _log.warning("%s: %s", offer.path or f"an example of {offer.label!r}", each.note)
        if isinstance(outcome := each.outcome, PictureError):
            offer.error = outcome
        else:
            name = normalise(Path(offer.path or "").name).encode(errors="replace").decode()
            offer.example = NewExample(
                offer.label, name, content, digest(pixels), outcome.tobytes()
            )
