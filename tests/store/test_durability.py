"""Work survives a kill, a full disk, a read-only folder and a second instance."""

import os
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest

from mammoview.exchange.annotation_file import read_annotations, write_annotations
from mammoview.model.errors import FileError
from mammoview.model.labels import Labels
from mammoview.model.lesion import Lesion
from mammoview.review.desk import Desk
from mammoview.store import database
from mammoview.store.library import Library
from tests.making import circle

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


def lesion(radius=10, **fields):
    return Lesion("image", circle(radius, count=12), **{"author": "a"} | fields)


def script(name, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "tests.victims", name, *map(str, arguments)], capture_output=True, text=True
    )


@posix
def test_two_hundred_kills_lose_no_finished_edit_and_no_library(table, tmp_path):
    result = script("kills", table, tmp_path, 200)
    assert result.returncode == 0, result.stderr
    kills, edits, lesions = map(int, result.stdout.split())
    assert (kills, edits > 200, lesions > 100) == (200, True, True)


@posix
def test_a_read_only_folder_loses_nothing_and_says_so(library):
    result = script("read_only", library)
    assert (result.returncode, result.stdout.count("read-only") + result.stdout.count("Permission denied")) == (0, 2), (
        result.stderr
    )


@pytest.fixture
def disk(monkeypatch):
    """While `disk.full`, SQLite cannot grow a file, and fails as it does on a full disk."""
    connect = database.Format.connect

    class Disk:
        full = True

    def limited(self, *arguments, **options):
        connection = connect(self, *arguments, **options)
        connection.execute(f"PRAGMA max_page_count = {1 if Disk.full else 10**6}")
        return connection

    monkeypatch.setattr(database.Format, "connect", limited)
    return Disk


def test_on_a_full_disk_work_goes_on_and_is_stored_later(disk):
    desk, large = Desk(), Lesion("image", circle(10, count=5000))
    desk.put("add", large)
    assert ("disk is full" in desk.problem, desk.lesions("image"), desk.save()) == (True, [large], False)
    disk.full = False
    assert (desk.save(), Desk().lesions("image")) == (True, [large])


def test_on_a_full_disk_a_library_stays_as_it_was(library, disk):
    store = Library(library)
    before = store.ids()
    entry = next(iter(store))
    with pytest.raises(FileError, match="disk is full"):
        store.write({before[1]: None, **{f"new{n}": replace(entry, id=f"new{n}") for n in range(9)}})
    assert store.ids() == before


def test_two_instances_keep_each_others_work():
    one, other, shared = Desk(), Desk(), lesion()
    one.put("add", shared)
    other.put("add", lesion(20))
    assert len(other.lesions("image")) == 2
    one.put("label", shared.changed(labels=Labels("benign")))
    other.put("label", shared.changed(labels=Labels("malignant")))
    assert (other.rescued, sorted(each.labels.diagnosis for each in Desk().lesions("image"))) == (
        1,
        ["", "benign", "malignant"],
    )


def test_a_locked_store_is_named_and_nothing_is_lost():
    desk = Desk()
    desk.put("add", lesion())
    blocker = sqlite3.connect(desk.store.path)
    blocker.execute("BEGIN IMMEDIATE")
    desk.put("add", lesion(20))
    assert "second mammoview" in desk.problem
    blocker.close()
    assert (desk.save(), len(Desk().lesions("image"))) == (True, 2)


def test_readers_exchange_and_merge_without_losing_a_contour(tmp_path):
    anna, ben, first = (
        Desk(tmp_path / "a.db", "a"),
        Desk(tmp_path / "b.db", "b"),
        lesion(labels=Labels("benign", notes="é")),
    )

    def send(sender, receiver):
        write_annotations(tmp_path / "x.mvann", sender.everything())
        return receiver.merge(read_annotations(tmp_path / "x.mvann"))

    anna.put("add", first)
    assert (send(anna, ben), send(anna, ben), ben.lesions("image")) == ((1, 0), (0, 0), [first])
    ben.correct("brush", first, circle(12))
    anna.correct("brush", first, circle(11))
    assert (send(ben, anna), send(anna, ben)) == ((1, 0), (0, 1))
    assert anna.lesions("image") == ben.lesions("image")
    assert [(one.author, round(one.contour.box.x1)) for one in anna.lesions("image")] == [("a", 11), ("b", 12)]
    ben.history.undo()
    assert ben.lesion(first.id) == first
    (tmp_path / "x.mvann").write_text('{"format": "mammoview annotations", "version": 1, "lesions": [{"id": 3}]}')
    with pytest.raises(FileError, match=r"x\.mvann"):
        read_annotations(tmp_path / "x.mvann")
