"""Prepare many pictures side by side, in order and in bounded memory."""

import itertools
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import cv2

from oneglyph.arrays import Pixels
from oneglyph.errors import OneglyphError, PictureError
from oneglyph.pictures.decoding import Picture, file_size, name_of
from oneglyph.pictures.preparation import Preparation

Task = TypeVar("Task")
Result = TypeVar("Result")

WORKERS = min(4, os.cpu_count() or 1)
"""More would only wait for the one thread that hands out the work and takes the results."""

_LARGE_FILE_BYTES = 20_000
_FEWEST_FOR_PROCESSES = 2000  # Files. Fewer are done in the time that processes need to start.
_FILES_A_TASK = 128


@dataclass(frozen=True)
class Prepared:
    """A picture as the network sees it, or the reason why it cannot be used."""

    path: str | None
    outcome: Pixels | PictureError
    belief: float = 1.0
    """The chance that it shows a symbol at all."""

    @classmethod
    def of(cls, picture: Picture, preparation: Preparation) -> "Prepared":
        try:
            return cls(name_of(picture), *preparation.read(picture))
        except PictureError as error:
            # A fresh copy, since a traceback would keep the decoded pixels alive.
            return cls(name_of(picture), type(error)(str(error)))


def prepared_if_small(picture: Picture, preparation: Preparation) -> Picture | Prepared:
    """Leave a large file to a thread, and prepare any other picture now.

    Small files are mostly Python's work, so threads would only queue for the interpreter. An
    array or image may be reused for the caller's next picture, as video and TIFF readers do.
    """
    return picture if file_size(picture) > _LARGE_FILE_BYTES else Prepared.of(picture, preparation)


def in_order(
    pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], *, ahead: int
) -> Iterator[Result]:
    """As `pool.map`, which would take all tasks at once."""
    pending: deque[Future[Result]] = deque()
    for task in tasks:
        pending.append(pool.submit(work, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def prepared_if_many(
    paths: Iterator[str], preparation: Preparation
) -> Iterator[Picture | Prepared]:
    """`prepared_if_small` in processes, if there are enough files to pay for them.

    They import the main module again, so this is for our own commands and not for a user's script.
    """
    opening = list(itertools.islice(paths, _FEWEST_FOR_PROCESSES))
    files = itertools.chain(opening, paths)
    if len(opening) < _FEWEST_FOR_PROCESSES or WORKERS == 1:
        yield from files
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    tasks = iter(lambda: list(itertools.islice(files, _FILES_A_TASK)), [])
    with ProcessPoolExecutor(WORKERS, get_context("spawn"), _start_worker) as pool:
        # Ctrl-C is this process's business, and workers that start now inherit ignoring it.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(WORKERS):
            pool.submit(os.getpid)
        signal.signal(signal.SIGINT, handler)
        work = partial(_prepare_all, preparation)
        try:
            yield from itertools.chain.from_iterable(in_order(pool, work, tasks, ahead=2 * WORKERS))
        except BrokenExecutor as error:
            raise OneglyphError("a helping process was killed, perhaps for memory") from error


def _prepare_all(preparation: Preparation, paths: list[str]) -> list[Picture | Prepared]:
    return [prepared_if_small(path, preparation) for path in paths]


def _start_worker() -> None:
    """It ends with its parent, even if that is killed."""
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    cv2.setNumThreads(1)
    threading.Thread(target=follow_parent, daemon=True).start()
