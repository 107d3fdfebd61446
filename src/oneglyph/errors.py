"""The exceptions that oneglyph raises on purpose. Each message is one line meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class OneglyphError(Exception):
    """The base of all of oneglyph's exceptions."""

    def naming(self, path: str | None) -> str:
        """The message, with the file that it is about."""
        return f"{path}: {self}" if path else str(self)


class PictureError(OneglyphError):
    """A picture cannot be read."""


class BlankPictureError(PictureError):
    """A picture was read, but there is no symbol in it."""


class ModelError(OneglyphError):
    """A model file cannot be used."""


class GalleryError(OneglyphError):
    """A key or gallery cannot be read or changed as asked."""


class MissingError(GalleryError):
    """What a request names is not there."""


class StaleError(GalleryError):
    """A change was asked for without knowing of a later one, which it would overwrite."""


class DataError(OneglyphError):
    """A data set cannot be used for the training or evaluation that was asked for."""


class TrainingError(OneglyphError):
    """A recipe is wrong, or a run gave no usable model."""


class DivergedError(TrainingError):
    """A run diverged or collapsed."""


@contextmanager
def needs_extra(extra: str, job: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise OneglyphError(
            f"{job} needs {error.name}, which comes with the '{extra}' extra: "
            f"run pip install '.[{extra}]' in oneglyph's source folder"
        ) from error
