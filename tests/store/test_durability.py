"""Work survives a kill, a full disk, a read-only folder, a lock and a damaged file."""

import os
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest

from mammoview.model.errors import FileError
from mammoview.store import database
from mammoview.store.library import Library
from tests.headless import ring_row, small_cases, stored_outlines
from tests.making import circle, write_rows

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


def script(name, *arguments):
    words = [sys.executable, "-m", "tests.store.victims", name, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@posix
def test_two_hundred_kills_lose_no_finished_edit_and_no_library(table, tmp_path):
    result = script("kills", table, tmp_path, 200)
    assert result.returncode == 0, result.stderr
    kills, edits, lesions = map(int, result.stdout.split())
    assert kills == 200
    assert edits > 200
    assert lesions >= 300


@posix
def test_a_read_only_folder_loses_nothing_and_says_so(library):
    result = script("read_only", library)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("read-only") + result.stdout.count("Permission denied") == 2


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


def test_on_a_full_disk_work_goes_on_and_is_stored_later(start, images, disk):
    program = start().open(images)
    program.review.draw(program.image(), circle(10, (20, 20), 5000))
    annotations = program.settle().review.annotations
    assert "disk is full" in annotations.problem
    assert len(program.go("B").go("A").outlines) == 1
    assert not annotations.finish()
    disk.full = False
    assert annotations.finish()
    assert stored_outlines() == program.outlines


def test_on_a_full_disk_a_library_stays_as_it_was(library, disk):
    store = Library(library)
    before = store.ids()
    entry = next(iter(store))
    with pytest.raises(FileError, match="disk is full"), store.writing() as rows:
        rows.delete(entry)
        for number in range(9):
            rows.put(replace(entry, id=f"new{number}"))
    assert store.ids() == before


def test_a_locked_store_is_named_and_even_a_mark_keeps_the_program_from_quitting(start, images):
    program = start().open(images)
    program.draw()
    annotations = program.settle().review.annotations
    blocker = sqlite3.connect(annotations.store.path)
    blocker.execute("BEGIN IMMEDIATE")
    program.review.case_editor.mark(program.image(), (5, 5), present=True)
    assert not annotations.finish()
    assert "second mammoview" in annotations.problem
    blocker.close()
    assert annotations.finish()
    again = start().open(images)
    assert again.review.findings.marks(again.image()).added == ((5, 5),)


@pytest.mark.parametrize("size", [0, 50, 6000])
def test_a_cut_off_store_stops_commands_and_is_set_aside_by_the_review(start, images, home, command, tmp_path, size):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    program = start().open(table)
    program.review.labelling.relabel(diagnosis="malignant")
    program.close()
    os.truncate(home / "annotations.sqlite", size)
    damaged = (home / "annotations.sqlite").read_bytes()

    for arguments in (("export", "-o", tmp_path / "out"), ("features", "-o", tmp_path / "f.csv")):
        status, _, errors = command(arguments[0], table, *arguments[1:])
        assert status == 1
        assert "annotations.sqlite" in errors
        assert command(arguments[0], table, *arguments[1:], "--as-written")[0] == 0

    again = start().open(table)
    (aside,) = home.glob("annotations-damaged-*.sqlite")
    assert aside.name in again.said[0]
    assert aside.read_bytes() == damaged


def test_what_can_be_read_of_a_damaged_store_is_rescued(start, images, home):
    program = start().open(images)
    for number in range(40):
        program.review.draw(program.image(), circle(5 + number / 9, (20, 20), 60))
    program.close()
    path = home / "annotations.sqlite"
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 4096 * 3 // 4 * 4096)
        file.write(b"\xff" * 4096 * 2)

    again = start().open(images)
    assert "rescued" in again.said[0]
    assert 30 <= len(again.outlines) < 40


def test_a_store_from_a_newer_release_is_left_alone_and_said_to_be_unread(start, images, home):
    program = start().open(images)
    program.draw()
    program.close()
    connection = sqlite3.connect(home / "annotations.sqlite")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    assert "are not shown" in start().open(images).said[0]
    assert list(home.glob("*damaged*")) == []
