"""A trained network, run by ONNX Runtime."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.errors import BlankPictureError, ModelError, PictureError
from oneglyph.model.named import model_path
from oneglyph.model.spec import ModelSpec
from oneglyph.pictures.decoding import Picture, is_one_picture
from oneglyph.pictures.workers import WORKERS, Prepared, in_order, prepared_if_small
from oneglyph.results import Verification
from oneglyph.runtime import Session, session_of

NO_SYMBOL = "it does not look like a written symbol; for photographs there is the model 'photo'"

_BATCH_PIXELS = 32 * 48 * 48  # Small batches keep the feature maps in the cache.


@dataclass(frozen=True)
class Embedded:
    """A picture's embedding, or the reason why it has none."""

    path: str | None
    outcome: Floats | PictureError
    note: str | None = None

    def embedding(self) -> Floats:
        """The embedding, or an exception that names the picture."""
        if isinstance(self.outcome, PictureError):
            raise type(self.outcome)(self.outcome.naming(self.path))
        return self.outcome


class Model:
    """Embeds pictures and scores how alike they are. It is safe to share between threads."""

    def __init__(self, content: bytes) -> None:
        try:
            self._session = session_of(content)
        except Exception as error:  # Its exceptions share no other base.
            raise ModelError("not a model file (ONNX Runtime cannot read it)") from error
        self.spec = ModelSpec.from_metadata(self._session.get_modelmeta().custom_metadata_map)
        self.width: int = self._session.get_outputs()[0].shape[1]
        self.content = content
        self._batch_size = max(2, _BATCH_PIXELS // self.spec.preparation.size**2)

    @classmethod
    def load(cls, model: "str | os.PathLike[str] | Model" = "glyph") -> "Model":
        """The shipped `glyph`, `photo` for photographs, or a file that `oneglyph train` wrote."""
        if isinstance(model, Model):
            return model
        try:
            return cls(model_path(model).read_bytes())
        except OSError as error:
            advice = "name a model file, glyph or photo"
            raise ModelError(f"{model}: {error.strerror} ({advice})") from error
        except ModelError as error:
            raise ModelError(f"{model}: {error}") from error

    @cached_property
    def fingerprint(self) -> str:
        """Differs between any two model files."""
        return hashlib.sha256(self.content).hexdigest()

    def verify(self, first: Picture, second: Picture) -> Verification:
        """Say whether two pictures show the same symbol."""
        embeddings, both = [], self._embed_batch([first, second])
        for each in both:
            if not isinstance(each.outcome, BlankPictureError):
                embeddings.append(each.embedding()[None])
        if len(embeddings) < 2:
            return Verification(same=False, probability=0.0, score=None, reason="blank")
        score = float(self.spec.head.scores(*embeddings)[0, 0])
        probability = self.spec.calibration.same_probability(score)
        return Verification(
            probability > 0.5, probability, score, note=both[0].note or both[1].note
        )

    def scores(self, queries: Iterable[Picture], examples: Iterable[Picture]) -> Floats:
        """[queries, examples]; higher means more alike. Each picture is embedded once."""
        return self.spec.head.scores(self.embed(queries), self.embed(examples))

    def embed(self, pictures: Iterable[Picture]) -> Floats:
        """[pictures, width]. A blank or unreadable picture raises `PictureError`."""
        rows = [each.embedding() for batch in self.embed_batches(pictures) for each in batch]
        return np.array(rows, dtype=np.float32).reshape(-1, self.width)

    def embed_batches(self, pictures: Iterable[Picture | Prepared]) -> Iterator[list[Embedded]]:
        """Embed any number of pictures in order, on all cores and in bounded memory."""
        if is_one_picture(pictures):
            raise PictureError("expected several pictures, such as a list; this is one")
        source = (
            each if isinstance(each, Prepared) else prepared_if_small(each, self.spec.preparation)
            for each in pictures
        )
        # Batches start small, so that a handful of large photographs is shared out too.
        sizes = (min(self._batch_size, 2 * number) for number in itertools.count(1))
        batches = iter(lambda: list(itertools.islice(source, next(sizes))), [])
        opening = list(itertools.islice(batches, 2))
        if len(opening) < 2:
            yield from map(self._embed_batch, opening)
            return
        with ThreadPoolExecutor(WORKERS) as pool:
            tasks = itertools.chain(opening, batches)
            yield from in_order(pool, self._embed_batch, tasks, ahead=WORKERS)

    def embed_prepared(self, prepared: Iterable[Pixels]) -> Floats:
        """Embed what `spec.preparation` made. The network runs while an iterator makes more."""
        source = iter(prepared)
        batches = iter(lambda: list(itertools.islice(source, self._batch_size)), [])
        with ThreadPoolExecutor(WORKERS) as pool:
            parts = pool.map(self._run, map(np.stack, batches))
            return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def _embed_batch(self, jobs: Sequence[Picture | Prepared]) -> list[Embedded]:
        prepared = [
            each if isinstance(each, Prepared) else Prepared.of(each, self.spec.preparation)
            for each in jobs
        ]
        usable = [each.outcome for each in prepared if isinstance(each.outcome, np.ndarray)]
        embeddings = iter(self._run(np.stack(usable)) if usable else ())
        return [
            Embedded(each.path, each.outcome)
            if isinstance(each.outcome, PictureError)
            else Embedded(
                each.path,
                self._doubted(next(embeddings), each.belief),
                NO_SYMBOL if each.belief < 0.5 else None,
            )
            for each in prepared
        ]

    def _doubted(self, embedding: Floats, belief: float) -> Floats:
        """A shorter embedding scores lower against all. Slight doubt changes next to nothing."""
        return (
            embedding * (1 - (1 - belief) ** 2 * 0.8)
            if self.spec.head.kind == "cosine"
            else embedding
        )

    def _run(self, prepared: Pixels) -> Floats:
        return embed_with(self._session, prepared)


def embed_with(session: Session, prepared: Pixels) -> Floats:
    channels_first = prepared[:, None] if prepared.ndim == 3 else prepared.transpose(0, 3, 1, 2)
    ink = channels_first.astype(np.float32, order="C") / 255
    embeddings: Floats = session.run(None, {"ink": ink})[0]
    return embeddings
