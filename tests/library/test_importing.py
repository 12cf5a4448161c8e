import os
import sqlite3
from contextlib import closing

import pytest
import tifffile

from mammoview.batch.progress import Cancelled
from mammoview.batch.resuming import first_format_recipe
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record
from mammoview.imaging.masks import fill
from mammoview.library.importing import add_source
from mammoview.library.searching import open_search
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import FileError
from mammoview.store.library import Library
from tests import making
from tests.headless import ring_row, small_cases
from tests.making import rows_of, write_rows


def test_adding_twice_adds_nothing_and_a_change_is_shown_and_stored(table, tmp_path, command):
    path = tmp_path / "a.mvlib"
    rows = rows_of(table)
    assert "6 added" in command("library", "add", path, table)[1]
    assert "0 added, 0 updated, 6 already there" in command("library", "add", path, table)[1]
    rows[0]["diagnosis"] = "malignant"
    rows[1]["mask"] = ""
    rows[2]["id"] = "alias"
    rows[3]["diagnosis"] = ""
    rows[4]["image"] = rows[0]["image"]
    rows[4]["mask"] = rows[0]["mask"]
    status, out, _ = command("library", "add", path, write_rows(tmp_path / "t.csv", rows))
    assert "diagnosis from benign to malignant" in out
    assert "contour (Dice 0." in out
    assert "1 added, 2 updated, 3 already" in out
    assert f"another lesion called {rows[4]['id']!r}" in out
    assert status == 0
    stored = Library(path).entries(row["id"] for row in rows)
    assert [stored[rows[n]["id"]].labels.diagnosis for n in (0, 3)] == ["malignant", "malignant"]
    assert len(Library(path)) == 7
    assert stored[rows[1]["id"]].origin == "automatic"


def test_a_stopped_import_resumes(table, tmp_path):
    def stop(done, total):
        if done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        add_source(tmp_path / "a.mvlib", table, batch=Batch(progress=stop))
    report = add_source(tmp_path / "a.mvlib", table)
    assert report.unchanged == 3
    assert report.added == 3


def test_features_of_another_version_are_recomputed_from_the_crops(table, tmp_path):
    add_source(path := tmp_path / "a.mvlib", table)
    before = Library(path).references().features
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET version = 0, features = x'00000000'")
    assert open_search(path).library.features == pytest.approx(before)
    assert Library(path).stale_ids() == []


def test_bringing_features_up_to_date_keeps_an_edit_made_meanwhile(table, tmp_path):
    add_source(path := tmp_path / "a.mvlib", table)
    library = Library(path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET version = 1")
    old = next(iter(library))
    LibraryWriter(library, "me").recontour(old.id, making.circle(20, old.contour.centroid), "drawn")
    redrawn = next(iter(library)).features
    library.update_features({old.id: old.features})
    assert next(iter(library)).features.tolist() == redrawn.tolist()


def test_a_table_imported_by_the_first_release_is_still_known_as_done():
    """Or importing it again would put its rows back over the corrections made since."""
    assert (
        first_format_recipe(Record("row 2", "one", click=(3.0, 4.0), patient="p"), " network")
        == "8d51ebbb7eafd66205c96b2f"
    )


def test_a_newer_format_and_another_database_are_refused_untouched(library, tmp_path):
    for path, sql, word in (
        (library, "PRAGMA user_version = 99", "newer"),
        (tmp_path / "b.db", "CREATE TABLE t (x)", "not a mammoview"),
    ):
        with closing(sqlite3.connect(path)) as database:
            database.execute(sql)
        before = path.read_bytes()
        with pytest.raises(FileError, match=word):
            Library(path, create=True)
        assert path.read_bytes() == before


def test_false_marks_become_normal_rows_away_from_the_masses(table, tmp_path, command):
    command("library", "add", tmp_path / "a.mvlib", table, "--prompt", "click", "--normal", 3)
    entries = list(Library(tmp_path / "a.mvlib"))
    normal, masses = (
        [one for one in entries if (one.labels.diagnosis == "normal") == wanted] for wanted in (True, False)
    )
    assert len(masses) == 6
    assert 5 <= len(normal) <= 9
    assert {one.origin for one in entries} == {"automatic"}
    assert not any(
        mass.contour.contains(one.contour.centroid) for one in normal for mass in masses if mass.image == one.image
    )


def test_another_tables_lesion_of_the_same_id_overwrites_nothing(tmp_path):
    small_cases(tmp_path)
    path = tmp_path / "l.mvlib"
    tables = {
        "shape": ring_row("1", "", patient="p1", diagnosis="malignant", proof="biopsy"),
        "other shape": ring_row("1", "", 9, patient="p1"),
        "image": ring_row("1", "A-CC.dcm", patient="p2"),
        "same image": ring_row("1", "A-CC.dcm", 5, (45, 45), patient="p2"),
    }
    for added in (1, 0):
        for name, row in tables.items():
            table = write_rows(tmp_path / f"{name}.csv", [row | {"notes": added}])
            assert add_source(path, table).added == added
    assert [entry.labels.diagnosis for entry in Library(path)] == ["malignant", "", "", ""]


def test_a_mask_of_the_same_name_size_and_time_in_another_folder_is_read(tmp_path):
    small_cases(tmp_path)
    for radius in (5, 12):
        mask = tmp_path / str(radius) / "m.tif"
        mask.parent.mkdir()
        tifffile.imwrite(mask, fill(making.circle(radius, (20, 20)), (64, 64)).astype("u1") * 255)
        os.utime(mask, (1.7e9, 1.7e9))
        add_source(
            tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", [{"id": "m", "image": "A-CC.dcm", "mask": mask}])
        )
    (entry,) = Library(tmp_path / "l.mvlib")
    assert entry.contour.box.size == pytest.approx([24, 24], abs=1.5)


def test_synthetic_rows_are_refused_by_a_real_library(tmp_path, command):
    small_cases(tmp_path)
    table = write_rows(
        tmp_path / "t.csv", [ring_row("real", "A-CC.dcm"), ring_row("made", "B-CC.dcm", synthetic="yes")]
    )
    status, _, errors = command("library", "add", tmp_path / "l.mvlib", table)
    assert status == 1
    assert "synthetic and real" in errors
    assert Library(tmp_path / "l.mvlib").ids() == ["real"]


def test_two_readers_contours_of_one_mass_vote_once(tmp_path):
    small_cases(tmp_path)
    rows = [ring_row(author, "A-CC.dcm", radius, author=author) for author, radius in (("one", 8), ("two", 9))]
    report = add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", rows))
    assert [entry.excluded for entry in Library(tmp_path / "l.mvlib")] == [False, True]
    assert any("votes once" in flag.cause for flag in report.flagged)

    add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", [rows[0], rows[1] | {"approved": "yes"}]))
    assert [entry.excluded for entry in Library(tmp_path / "l.mvlib")] == [True, False]
