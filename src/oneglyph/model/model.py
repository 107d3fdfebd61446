"""A trained network, run by ONNX Runtime."""

import hashlib
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from oneglyph.arrays import Floats, Pixels
from oneglyph.errors import BlankPictureError, ModelError, PictureError
from oneglyph.model.named import model_path
from oneglyph.model.spec import ModelSpec
from oneglyph.pictures.decoding import Picture, file_size, is_one_picture, name_of
from oneglyph.results import Verification

# ONNX Runtime sends telemetry unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_BATCH_PIXELS = 32 * 48 * 48  # Small batches keep the feature maps in the cache.
_LARGE_FILE_BYTES = 20_000

_Job: TypeAlias = tuple[str | None, Callable[[], Pixels | PictureError]]
"""A picture's path, and a call that prepares it."""


@dataclass(frozen=True)
class Embedded:
    """A picture's embedding, or the reason why it has none."""

    path: str | None
    outcome: Floats | PictureError

    def embedding(self) -> Floats:
        """The embedding, or an exception that names the picture."""
        if isinstance(self.outcome, PictureError):
            raise type(self.outcome)(self.outcome.naming(self.path))
        return self.outcome


class Model:
    """Embeds pictures and scores how alike they are. It is safe to share between threads."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Whole batches run side by side instead, which scales better for networks this small.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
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
        embeddings = []
        for each in self._embed_batch([self._job(first), self._job(second)]):
            if not isinstance(each.outcome, BlankPictureError):
                embeddings.append(each.embedding()[None])
        if len(embeddings) < 2:
            return Verification(same=False, probability=0.0, score=None, reason="blank")
        score = float(self.spec.head.scores(*embeddings)[0, 0])
        probability = self.spec.calibration.same_probability(score)
        return Verification(probability > 0.5, probability, score)

    def scores(self, queries: Iterable[Picture], examples: Iterable[Picture]) -> Floats:
        """[queries, examples]; higher means more alike. Each picture is embedded once."""
        return self.spec.head.scores(self.embed(queries), self.embed(examples))

    def embed(self, pictures: Iterable[Picture]) -> Floats:
        """[pictures, width]. A blank or unreadable picture raises `PictureError`."""
        rows = [each.embedding() for batch in self.embed_batches(pictures) for each in batch]
        return np.array(rows, dtype=np.float32).reshape(-1, self.width)

    def embed_batches(self, pictures: Iterable[Picture]) -> Iterator[list[Embedded]]:
        """Embed any number of pictures in order, on all cores and in bounded memory."""
        if is_one_picture(pictures):
            raise PictureError("expected several pictures, such as a list; this is one")
        source = map(self._job, pictures)
        # Batches start small, so that a handful of large photographs is shared out too.
        sizes = (min(self._batch_size, 2 * number) for number in itertools.count(1))
        batches = iter(lambda: list(itertools.islice(source, next(sizes))), [])
        opening = list(itertools.islice(batches, 2))
        if len(opening) < 2:
            yield from map(self._embed_batch, opening)
            return
        workers = _worker_count()
        with ThreadPoolExecutor(workers) as pool:
            pending: deque[Future[list[Embedded]]] = deque()
            for batch in itertools.chain(opening, batches):
                pending.append(pool.submit(self._embed_batch, batch))
                if len(pending) > workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def embed_inks(self, inks: Iterable[Pixels]) -> Floats:
        """Embed maps of ink that has been found already, where 0 is paper and 255 is ink."""
        return self.embed_prepared(map(self.spec.preparation.frame, inks))

    def embed_prepared(self, prepared: Iterable[Pixels]) -> Floats:
        """Embed what `spec.preparation` made. The network runs while an iterator makes more."""
        source = iter(prepared)
        batches = iter(lambda: list(itertools.islice(source, self._batch_size)), [])
        with ThreadPoolExecutor(_worker_count()) as pool:
            parts = pool.map(self._run, map(np.stack, batches))
            return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def _job(self, picture: Picture) -> _Job:
        """Leave a large file to a worker, and prepare any other picture now.

        Small files are mostly Python's work, so threads would only queue for the interpreter. An
        array or image may be reused for the caller's next picture, as video and TIFF readers do.
        """
        if file_size(picture) > _LARGE_FILE_BYTES:
            return name_of(picture), lambda: self._prepare(picture)
        prepared = self._prepare(picture)
        return name_of(picture), lambda: prepared

    def _prepare(self, picture: Picture) -> Pixels | PictureError:
        try:
            return self.spec.preparation.read(picture)
        except PictureError as error:
            # A fresh copy, since a traceback would keep the decoded pixels alive.
            return type(error)(str(error))

    def _embed_batch(self, jobs: list[_Job]) -> list[Embedded]:
        prepared = [(path, prepare()) for path, prepare in jobs]
        usable = [each for _, each in prepared if not isinstance(each, PictureError)]
        embeddings = iter(self._run(np.stack(usable)) if usable else ())
        return [
            Embedded(path, each if isinstance(each, PictureError) else next(embeddings))
            for path, each in prepared
        ]

    def _run(self, prepared: Pixels) -> Floats:
        channels_first = prepared[:, None] if prepared.ndim == 3 else prepared.transpose(0, 3, 1, 2)
        ink = channels_first.astype(np.float32, order="C") / 255
        embeddings: Floats = self._session.run(None, {"ink": ink})[0]
        return embeddings


def _worker_count() -> int:
    # Preparation holds the interpreter lock part of the time, so more threads would only queue.
    return min(4, os.cpu_count() or 1)
