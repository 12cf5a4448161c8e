import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from mammoview.batch.progress import Cancelled
from mammoview.batch.running import Batch, recipe
from mammoview.exchange.lesion_table import Record
from mammoview.imaging.files import read_image
from mammoview.library import curation
from mammoview.library.curation import Curator
from mammoview.library.entries import remeasured
from mammoview.library.importing import add_source
from mammoview.library.searching import open_search
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError
from mammoview.store.library import Library
from tests import making
from tests.making import read_rows, rows_of, write_rows


def contents(library):
    return {entry.id: (entry, entry.features.tobytes()) for entry in library}


def test_adding_twice_adds_nothing_and_a_change_is_shown_and_stored(table, tmp_path, command):
    path, rows = tmp_path / "a.mvlib", rows_of(table)
    assert "6 added" in command("library", "add", path, table)[1]
    assert "0 added, 0 updated, 6 already there" in command("library", "add", path, table)[1]
    rows[0]["diagnosis"], rows[1]["mask"], rows[2]["id"], rows[3]["diagnosis"] = "malignant", "", "alias", ""
    rows[4]["image"], rows[4]["mask"] = rows[0]["image"], rows[0]["mask"]
    status, out, errors = command("library", "add", path, write_rows(tmp_path / "t.csv", rows))
    assert (
        "diagnosis from benign to malignant" in out,
        "contour (Dice 0." in out,
        "0 added, 2 updated, 3 already" in out,
    ) == (True,) * 3
    assert (status, "for another image" in errors) == (1, True)
    stored = Library(path).entries(row["id"] for row in rows)
    assert [stored[rows[n]["id"]].labels.diagnosis for n in (0, 3)] == ["malignant", "malignant"]
    assert (len(Library(path)), stored[rows[1]["id"]].origin) == (6, "automatic")


def test_a_stopped_import_resumes(table, tmp_path):
    def stop(done, total):
        if done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        add_source(tmp_path / "a.mvlib", table, batch=Batch(progress=stop))
    report = add_source(tmp_path / "a.mvlib", table)
    assert (report.unchanged, report.added) == (3, 3)


def test_features_of_another_version_are_recomputed_from_the_crops(table, tmp_path):
    add_source(path := tmp_path / "a.mvlib", table)
    before = Library(path).references().features
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET version = 0, features = x'00000000'")
    assert open_search(path).library.features == pytest.approx(before)
    assert Library(path).ids(stale=True) == []


def test_bringing_features_up_to_date_keeps_an_edit_made_meanwhile(table, tmp_path):
    add_source(path := tmp_path / "a.mvlib", table)
    library = Library(path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE vectors SET version = 1")
    old = next(iter(library))
    Curator(library).recontour(old, making.circle(20, old.contour.centroid), "me", "drawn")
    redrawn = next(iter(library)).features
    library.update_features({old.id: old.features})
    assert next(iter(library)).features.tolist() == redrawn.tolist()


def test_a_table_imported_by_the_first_release_is_still_known_as_done():
    """Or importing it again would put its rows back over the corrections made since."""
    assert recipe(Record("row 2", "one", click=(3.0, 4.0), patient="p"), " network") == "8d51ebbb7eafd66205c96b2f"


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


def test_every_edit_and_merge_can_be_undone(library, table, tmp_path):
    add_source(tmp_path / "b.mvlib", table)
    curator, other = curation.Curator(Library(library)), Library(tmp_path / "b.mvlib")
    ids, before = curator.library.ids(), contents(curator.library)
    first = next(iter(other))
    other.write({ids[9]: replace(first, id=ids[9]), first.id: None})
    entry = curator.library.entries(ids[:1])[ids[0]]
    curator.relabel(ids[:3], diagnosis="normal")
    curator.exclude(ids[3:5])
    curator.remove(ids[5:8])
    curator.recontour(entry, Contour(entry.contour.points + 6), "me", "corrected")
    report = curator.merge(other)
    after = contents(curator.library)
    assert (report.added, len(after), after[ids[9]]) == (6, len(before) + 3, before[ids[9]])
    assert after[ids[0]][1] != before[ids[0]][1]
    while curator.history.undo():
        pass
    assert contents(curator.library) == before
    while curator.history.redo():
        pass
    assert contents(curator.library) == after


def test_duplicates_and_atypical_cases_are_listed(library):
    store = Library(library)
    entries = list(store)
    search = open_search(store)
    trials = search.pool().calibration(15).trials
    typical = entries[trials.rows[np.where(trials.truth, 1, trials.score).argmin()]]
    assert curation.duplicates(store, search) == {}
    twin = remeasured(replace(entries[0], id="twin"), Contour(entries[0].contour.points + 2))
    store.write({"twin": twin, typical.id: replace(typical, labels=replace(typical.labels, diagnosis="malignant"))})
    assert set(curation.duplicates(store, open_search(store))) == {"twin", entries[0].id}
    assert curation.atypical(open_search(store))[typical.id] == "looks benign"


def test_false_marks_become_normal_rows_away_from_the_masses(table, tmp_path, command):
    command("library", "add", tmp_path / "a.mvlib", table, "--prompt", "click", "--normal", 3)
    entries = list(Library(tmp_path / "a.mvlib"))
    normal, masses = (
        [one for one in entries if (one.labels.diagnosis == "normal") == wanted] for wanted in (True, False)
    )
    assert (len(masses), 5 <= len(normal) <= 9, {one.origin for one in entries}) == (6, True, {"automatic"})
    assert not any(
        mass.contour.contains(one.contour.centroid) for one in normal for mass in masses if mass.image == one.image
    )


def test_evaluate_writes_its_summary_tables_figures_and_report(library, tmp_path, command):
    store = Library(library)
    store.write(
        {
            e.id: replace(e, labels=replace(e.labels, diagnosis="normal"))
            for e in store
            if e.labels.margin == "spiculated"
        }
    )
    assert command("evaluate", library, "-o", tmp_path / "out")[0] == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    area = summary["malignancy"]["learned"]["auc"]
    assert (
        summary["synthetic"],
        0.5 < area["low"] < area["value"] < area["high"],
        summary["mass"]["learned"]["az"] > 0.6,
    ) == (True,) * 3
    errors = read_rows(tmp_path / "out" / "tables" / "errors.csv")
    assert summary["malignancy"]["reliability"]["cancers_with_decided_benign_vote"] == sum(
        row["Proven"] == "malignant" for row in errors
    )
    assert len(read_rows(tmp_path / "out" / "tables" / "fractal_table_2.csv")) == 31
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert ("SYNTHETIC" in page, page.count("<img")) == (True, len(list((tmp_path / "out" / "figures").iterdir())))


def test_a_shape_only_library_answers_and_evaluates(data, tmp_path, command):
    source, path = data / "contours" / "lesions.csv", tmp_path / "a.mvlib"
    for arguments in (
        ("library", "add", path, source),
        ("query", path, source, "-o", tmp_path / "q.jsonl"),
        ("evaluate", path, "-o", tmp_path),
    ):
        assert command(*arguments)[0] == 0
    fractal = json.loads((tmp_path / "summary.json").read_text())["fractal_paper"]
    assert fractal["dimensions"]["fd_ruler_1d"]["All"] >= 0.89
    assert fractal["combinations"]["FD, Fcc"]["All"] >= 0.92
    patient = {row["id"]: row["patient"] for row in read_rows(source)}
    lines = map(json.loads, (tmp_path / "q.jsonl").read_text().splitlines())
    assert not any(patient[line["id"]] == patient[one["id"]] for line in lines for one in line["neighbours"])


def test_no_two_images_of_the_demo_are_the_same(demo):
    assert len({read_image(path).identity for path in demo[0].iterdir()}) == 16
