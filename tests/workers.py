"""People at work on one gallery file, and a plain model of what it should hold.

Run as a script with a folder and a count, it kills so many of them in mid-work.
"""

import copy
import json
import os
import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import cv2
from symbols import draw, page_of
from typer.testing import CliRunner
from variations import saved

from oneglyph import Gallery, Model
from oneglyph.cli import app
from oneglyph.errors import GalleryError
from oneglyph.pictures.decoding import NamedBytes
from oneglyph.results import Box
from oneglyph.review.marks import Edit
from oneglyph.review.review import Review

LABELS = "abcd"
PAGES = {"one.png": [[0, 1, 2, 3, 4]], "two.png": [[5, 6, 7, 8]]}


@dataclass
class Expected:
    pages: dict = field(default_factory=dict)
    """Each page's symbols by their ids, with their labels if they are confirmed."""
    examples: set = field(default_factory=set)
    """Each is its label, and the symbol that it was cut from or the file that it was."""

    def stored(self):
        return self.pages, Counter(label for label, _ in self.examples)

    def unconfirm(self, page, mark):
        self.examples.discard((self.pages[page][mark], mark))

    def labels(self):
        confirmed = {label for marks in self.pages.values() for label in marks.values() if label}
        return confirmed | {label for label, _ in self.examples}


def stored(path):
    """As `Expected.stored`, after checking that the file agrees with itself."""
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        assert not database.execute(
            "SELECT 1 FROM marks m JOIN examples e ON e.id = example WHERE m.label IS NOT e.label"
            " UNION SELECT 1 FROM examples e WHERE is_cut AND label IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM marks WHERE example = e.id AND page IS NOT NULL)"
            " UNION SELECT 1 FROM examples WHERE id NOT IN (SELECT example FROM pictures)"
        ).fetchall()
        pages = {page: {} for (page,) in database.execute("SELECT id FROM pages WHERE name > ''")}
        for page, mark, label in database.execute(
            "SELECT page, id, label FROM marks WHERE NOT is_deleted"
        ):
            pages.get(page, {})[mark] = label
        labels = database.execute("SELECT label FROM examples WHERE label IS NOT NULL")
        return pages, Counter(label for (label,) in labels)


class Client:
    """A browser tab: what it last saw of the pages and the history may be out of date."""

    def __init__(self, path, model):
        self.gallery = Gallery.open(path, model=model)
        self.review = Review(self.gallery)
        self.look()

    def look(self):
        self.seen = [self.review.store.with_marks(each.id) for each in self.review.store.pages()]
        self.undo, self.redo = self.gallery.history.to_undo, self.gallery.history.to_redo


class Team:
    """`act` does one random thing, and changes `now` as the file should have changed."""

    def __init__(self, path, model, rng):
        self.path, self.rng = path, rng
        self.clients = [Client(path, model) for _ in range(2)]
        self.now, self.past, self.future = Expected(), [], []
        self.outcomes = Counter()

    def act(self):
        client, before = self.rng.choice(self.clients), copy.deepcopy(self.now)
        weights = {
            "edit": 10,
            "search": 1,
            "page": 2,
            "drop": 0.3,
            "add": 2,
            "rename": 2,
            "remove": 1,
            "undo": 3,
            "redo": 2,
        }
        (name,) = self.rng.choices(list(weights), list(weights.values()))
        latest = client.gallery.history.to_undo
        try:
            getattr(self, f"_{name}")(client)
        except GalleryError as error:
            self.now = before
            self.outcomes[type(error).__name__] += 1
        else:
            self.outcomes[name] += 1
            if name not in ("undo", "redo") and client.gallery.history.to_undo != latest:
                self.past, self.future = [*self.past, before], []
        if self.rng.random() < 0.6:
            client.look()

    def _either(self, client, command, call, *arguments):
        """From Python or from the command line."""
        if self.rng.random() < 0.6:
            return call()
        result = CliRunner().invoke(app, ["gallery", command, str(self.path), *map(str, arguments)])
        if result.exception:
            raise result.exception
        return None

    def _edit(self, client):
        if not client.seen:
            return
        page, marks = self.rng.choice(client.seen)
        if not (shown := [each for each in marks if not each.is_deleted]):
            return
        mark, label = self.rng.choice(shown), self.rng.choice([*LABELS, None])
        if (kind := self.rng.random()) < 0.1:
            edit = Edit(draw=(Box(0, 0, self.rng.randint(9, 40), 30),), revision=page.revision)
        elif kind < 0.2:
            edit = Edit(delete=(mark.id,), revision=page.revision)
        else:
            edit = Edit(confirm=(mark.id,), label=label, revision=page.revision)
        client.review.edit(page.id, edit)
        own = self.now.pages[page.id]
        if edit.draw:
            own[max(each.id for each in client.review.store.with_marks(page.id)[1])] = None
            return
        # It was accepted, so it must not have overwritten what its sender had not seen.
        assert own[mark.id] == mark.label or (edit.confirm and own[mark.id] == label)
        old, before = own[mark.id], {each for each, _ in self.now.examples}
        if edit.delete:
            self.now.unconfirm(page.id, mark.id)
            del own[mark.id]
        elif own[mark.id] != label:
            self.now.unconfirm(page.id, mark.id)
            own[mark.id] = label
            if label and not mark.is_drawn:  # The drawn boxes hold bare paper.
                self.now.examples.add((label, mark.id))
        if old in before - {each for each, _ in self.now.examples}:  # That was its last example.
            left = [
                each for each in client.review.store.with_marks(page.id)[1] if each.label == old
            ]
            self.now.examples |= {(old, each.id) for each in left[:1] if not each.is_drawn}

    def _search(self, client):
        for page, _ in client.seen[:1]:
            client.review.find_again(page.id)
            confirmed = {mark: label for mark, label in self.now.pages[page.id].items() if label}
            self.now.pages[page.id] = dict.fromkeys(self._ids(client, page.id)) | confirmed

    def _page(self, client):
        name = self.rng.choice(list(PAGES))
        # Each copy is drawn a little larger, so that no two symbols share an example.
        scale = 0.6 + self.outcomes["drop"] / 20
        picture = cv2.resize(page_of(PAGES[name]), None, fx=scale, fy=scale)
        (page,) = client.review.add_pages(NamedBytes(saved(picture), name), "ltr")
        self.now.pages.setdefault(page.id, dict.fromkeys(self._ids(client, page.id)))

    def _ids(self, client, page):
        return [each.id for each in client.review.store.with_marks(page)[1] if not each.is_deleted]

    def _drop(self, client):
        for page, _ in client.seen[:1]:
            client.review.store.remove(page.id)
            del self.now.pages[page.id]

    def _add(self, client):
        label, symbol = self.rng.choice(LABELS), self.rng.randrange(20, 23)
        client.gallery.add(label, draw(symbol))
        self.now.examples.add((label, f"file {symbol}"))

    def _rename(self, client):
        old, new = self.rng.sample(LABELS, 2)
        self._either(
            client,
            "rename",
            lambda: client.gallery.rename(old, new, merge=True),
            old,
            new,
            "--merge",
        )
        assert old in self.now.labels()
        self.now.examples = {
            (new if each == old else each, source) for each, source in self.now.examples
        }
        for marks in self.now.pages.values():
            marks.update({mark: new for mark, label in marks.items() if label == old})

    def _remove(self, client):
        label = self.rng.choice(LABELS)
        self._either(client, "remove", lambda: client.gallery.remove(label), label)
        self.now.examples = {each for each in self.now.examples if each[0] != label}

    def _undo(self, client):
        if step := client.undo:
            self._either(client, "undo", lambda: client.gallery.history.undo(step.id), step.id)
            self.future.append(self.now)
            self.now = self.past.pop()

    def _redo(self, client):
        if step := client.redo:
            self._either(client, "redo", lambda: client.gallery.history.redo(step.id), step.id)
            self.past.append(self.now)
            self.now = self.future.pop()


def kill_at_work(folder, count):
    """After each kill the file holds what was last acknowledged, or the one action after that."""
    cv2.setNumThreads(0)  # Threads do not survive a fork.
    model, rng, path = Model.load(), random.Random(0), folder / "g"
    with Gallery.open(path, model=model) as gallery:
        gallery.add("a", draw(30))
        list((review := Review(gallery)).add_pages(page_of(PAGES["one.png"]), "ltr"))
        opened = review._open
    interrupted = 0
    for number in range(count):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            _work(path, model, opened, random.Random(number), os.fdopen(writer, "w", 1))
        os.close(writer)
        with os.fdopen(reader) as said:
            lines = [said.readline()]
            time.sleep(rng.uniform(0, 0.04))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            lines += [each for each in said if each.endswith("\n")]
        interrupted += Path(f"{path}-journal").exists()
        with Gallery.open(path, model=model) as gallery:
            states = [_state(path)]
            # The action after the last acknowledged one may have been saved too.
            for verb, back in (("undo", "redo"), ("redo", "undo")):
                if step := getattr(gallery.history, f"to_{verb}"):
                    getattr(gallery.history, verb)(step.id)
                    states.append(_state(path))
                    getattr(gallery.history, back)(step.id)
            assert lines[-1].strip() in states
    with Gallery.open(path, model=model) as gallery:
        while step := gallery.history.to_undo:
            gallery.history.undo(step.id)
    assert stored(path) == ({}, {})
    print(interrupted)


def _state(path):
    return json.dumps(stored(path), sort_keys=True)


def _work(path, model, opened, rng, acknowledge):
    gallery = Gallery.open(path, model=model)
    review, history = Review(gallery), gallery.history
    review._open = opened  # Or most kills would come while the page is laid out.

    def confirm():
        page, marks = review.store.with_marks(1)
        chosen = tuple(each.id for each in rng.sample(marks, 2))
        review.edit(1, Edit(chosen, rng.choice([*LABELS, None]), revision=page.revision))

    actions = [
        confirm,
        confirm,
        lambda: gallery.add(rng.choice(LABELS), draw(rng.randrange(20, 40))),
        lambda: gallery.rename(*rng.sample(LABELS, 2), merge=True),
        lambda: gallery.remove(rng.choice(LABELS)),
        lambda: history.to_undo.id > 2 and history.undo(history.to_undo.id),
        lambda: history.to_redo and history.redo(history.to_redo.id),
    ]
    for _ in range(10_000):
        print(_state(path), file=acknowledge)
        try:
            rng.choice(actions)()
        except GalleryError as error:
            assert "no label" in str(error)  # noqa: PT017
    os._exit(1)


if __name__ == "__main__":
    kill_at_work(Path(sys.argv[1]), int(sys.argv[2]))
