"""Edits, undo and merges of a library, field by field."""

import shutil
import threading
from dataclasses import replace

import pytest

from mammoview.library import writer as writer_module
from mammoview.library.history import Step
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.model.contour import Contour
from mammoview.model.labels import Labels
from mammoview.store.library import Library
from mammoview.store.pseudonyms import reader_pseudonym
from tests.headless import Hold, ring_row, small_cases
from tests.making import circle, write_rows

ROWS = [
    ring_row("a", "A-CC.dcm", diagnosis="benign"),
    ring_row("b", "A-MLO.dcm", diagnosis="benign"),
    ring_row("c", "B-CC.dcm", diagnosis="benign"),
]


@pytest.fixture
def source(tmp_path):
    return write_rows(small_cases(tmp_path) / "t.csv", ROWS)


@pytest.fixture
def mine(source, tmp_path):
    add_source(tmp_path / "mine.mvlib", source)
    return LibraryWriter(Library(tmp_path / "mine.mvlib"), "me")


@pytest.fixture
def theirs(mine, tmp_path):
    """A copy of it."""
    return LibraryWriter(Library(shutil.copy(mine.library.path, tmp_path / "theirs.mvlib")), "colleague")


def contents(library):
    return {entry.id: (entry, entry.features.tobytes()) for entry in library}


def diagnoses(writer):
    return [entry.labels.diagnosis for entry in writer.library]


def test_corrections_outlast_a_merge_with_an_untouched_copy_in_either_direction(mine, theirs):
    mine.recontour("a", circle(11, (20, 20)), "drawn")
    mine.relabel(["a"], diagnosis="malignant")
    mine.exclude(["b"])
    mine.remove(["c"])
    corrected = contents(mine.library)
    report = mine.merge(theirs.library)
    assert contents(mine.library) == corrected
    assert report.conflicts == []
    assert "removed from this library by hand" in report.skipped[0].cause

    assert theirs.merge(mine.library).conflicts == []
    assert contents(theirs.library).items() >= corrected.items()
    assert {change.author for change in theirs.stored("a").changes} == {reader_pseudonym("me")}


def test_edits_of_different_fields_combine_and_those_of_one_are_listed_until_settled(mine, theirs):
    mine.relabel(["a"], diagnosis="malignant", shape="oval")
    theirs.relabel(["a"], diagnosis="normal", margin="obscured")
    (conflict,) = mine.merge(theirs.library).conflicts
    labels = mine.stored("a").labels
    assert [labels.diagnosis, labels.shape, labels.margin] == ["malignant", "oval", "obscured"]
    assert len(mine.merge(theirs.library).conflicts) == 1

    mine.settle([conflict], take_incoming=False)
    assert mine.merge(theirs.library).conflicts == []
    assert theirs.merge(mine.library).conflicts == []
    assert diagnoses(theirs)[0] == "malignant"


def test_libraries_that_were_imported_apart_and_disagree_are_in_conflict(mine, source, tmp_path, command):
    mine.relabel(["a"], diagnosis="malignant")
    other = tmp_path / "other.mvlib"
    add_source(other, write_rows(source, [row | {"diagnosis": "normal"} for row in ROWS[:2]]))
    assert "2 in conflict" in command("library", "merge", mine.library.path, other)[1]
    assert diagnoses(mine) == ["malignant", "benign", "benign"]
    command("library", "merge", mine.library.path, other, "--take-incoming")
    assert diagnoses(mine) == ["normal", "normal", "benign"]


def test_a_row_updated_by_an_import_is_newer_than_a_copy_from_before(mine, theirs, source):
    add_source(mine, write_rows(source, [ROWS[0] | {"diagnosis": "malignant"}]))
    assert mine.merge(theirs.library).conflicts == []
    assert diagnoses(mine)[0] == "malignant"


def test_an_import_updates_what_the_table_changed_and_keeps_what_was_set_by_hand(mine, source):
    mine.relabel(["a"], diagnosis="malignant")
    mine.remove(["c"])
    report = add_source(mine, write_rows(source, [row | {"margin": "obscured"} for row in ROWS]))
    assert [(entry.labels.diagnosis, entry.labels.margin) for entry in mine.library] == [
        ("malignant", "obscured"),
        ("benign", "obscured"),
    ]
    assert [conflict.field for conflict in report.conflicts] == ["diagnosis"]
    add_source(mine, source, take_incoming=True)
    assert diagnoses(mine) == ["benign"] * 3


def test_another_spelling_of_a_label_is_no_conflict(mine, source):
    mine.relabel(["a"], margin="indistinct", shape="oval")
    report = add_source(mine, write_rows(source, [ROWS[0] | {"margin": "ILL_DEFINED", "shape": "ROUND"}]))
    assert [conflict.field for conflict in report.conflicts] == ["shape"]


def test_an_undone_edit_is_not_brought_back_by_a_copy_that_has_it(mine, tmp_path):
    mine.relabel(["a"], diagnosis="malignant")
    copy = Library(shutil.copy(mine.library.path, tmp_path / "copy.mvlib"))
    mine.undo()
    mine.merge(copy)
    assert diagnoses(mine)[0] == "benign"


def test_an_undone_merge_can_be_done_again(mine, theirs):
    theirs.relabel(["a"], diagnosis="malignant")
    mine.merge(theirs.library)
    mine.undo()
    assert diagnoses(mine)[0] == "benign"
    mine.merge(theirs.library)
    assert diagnoses(mine)[0] == "malignant"


def test_undo_leaves_what_another_program_has_changed_since(mine):
    mine.relabel(["a", "b"], diagnosis="malignant")
    LibraryWriter(mine.library, "other").relabel(["a"], margin="obscured")
    LibraryWriter(mine.library, "other").relabel(["b"], diagnosis="normal")
    mine.undo()
    assert diagnoses(mine) == ["benign", "normal", "benign"]
    assert mine.stored("a").labels.margin == "obscured"


def test_every_edit_and_merge_can_be_undone(library, tmp_path):
    writer = LibraryWriter(Library(library), "me")
    ids = writer.library.ids()
    before = contents(writer.library)
    other = Library(tmp_path / "other.mvlib", create=True)
    other.put([replace(writer.stored(ids[20]), id=key, image=f"new {key}") for key in (ids[9], "new")])

    writer.relabel(ids[:3], diagnosis="normal")
    writer.exclude(ids[3:5])
    writer.remove(ids[5:8])
    writer.recontour(ids[0], Contour(writer.stored(ids[0]).contour.points + 6), "corrected")
    assert writer.merge(other).added == 2
    after = contents(writer.library)
    assert len(after) == len(before) - 1
    assert after[ids[9]] == before[ids[9]]
    assert after[ids[0]][1] != before[ids[0]][1]

    while writer.undo():
        pass
    assert contents(writer.library) == before
    while writer.redo():
        pass
    assert contents(writer.library) == after


def test_a_label_set_while_a_new_contour_is_being_measured_stays(mine, monkeypatch):
    hold = Hold(monkeypatch, writer_module, "remeasured", after=True)
    redrawing = threading.Thread(target=mine.recontour, args=("a", circle(11, (20, 20)), "drawn"))
    redrawing.start()
    hold.wait()
    mine.relabel(["a"], diagnosis="malignant")
    hold.release()
    redrawing.join()
    assert mine.stored("a").labels.diagnosis == "malignant"
    assert mine.stored("a").contour == circle(11, (20, 20))


def test_an_import_that_ends_while_an_undo_runs_is_recorded(mine, source, monkeypatch):
    mine.relabel(["a"], diagnosis="malignant")
    more = write_rows(source.with_name("more.csv"), [ring_row("d", "B-MLO.dcm")])
    stored = threading.Event()
    may_end = threading.Event()
    take_in = mine.take_in

    def take_in_and_wait(name, incoming, combiner, **options):
        def then_wait():
            yield from incoming
            stored.set()
            may_end.wait()

        take_in(name, then_wait(), combiner, **options)

    monkeypatch.setattr(writer_module, "_ROWS_A_COMMIT", 1)
    monkeypatch.setattr(mine, "take_in", take_in_and_wait)
    importing = threading.Thread(target=add_source, args=(mine, more))
    importing.start()
    assert stored.wait(60)
    hold = Hold(monkeypatch, Step, "taken_back", after=True)
    undoing = threading.Thread(target=mine.undo)
    undoing.start()
    hold.wait()
    may_end.set()
    importing.join(0.3)  # Long enough to end, if nothing makes it wait for the undo.
    hold.release()
    undoing.join()
    importing.join()

    assert diagnoses(mine) == ["benign", "benign", "benign", ""]
    assert mine.undo().name == "Import"
    assert mine.library.ids() == ["a", "b", "c"]


def test_a_lesion_removed_from_a_copy_is_excluded_once(mine, theirs):
    theirs.remove(["a"])
    assert "removed it from the other" in mine.merge(theirs.library).updated["a"][0]
    assert mine.stored("a").excluded
    mine.exclude(["a"], False)
    mine.merge(theirs.library)
    assert not mine.stored("a").excluded


def test_another_tables_contour_of_a_mass_does_not_vote_beside_it(mine, source):
    add_source(mine, write_rows(source.with_name("other.csv"), [ring_row("z", "A-CC.dcm", 9, diagnosis="malignant")]))
    assert [entry.id for entry in mine.library if entry.excluded] == ["z"]


@pytest.mark.parametrize("is_known", [True, False])
def test_an_approval_made_in_a_copy_takes_the_vote_in_a_merge(mine, theirs, source, is_known):
    rival = ring_row("z", "A-CC.dcm", 9, author="colleague")
    if is_known:
        add_source(mine, write_rows(source.with_name("other.csv"), [rival]))
    add_source(theirs, write_rows(source.with_name("other.csv"), [rival | {"approved": "yes"}]))
    assert not mine.merge(theirs.library).conflicts
    assert [entry.id for entry in mine.library if entry.excluded] == ["a"]


def test_a_label_of_format_1_may_be_somebodys_work_so_an_import_lists_it(mine, source):
    mine.library.put([replace(mine.stored("a"), source="", recipe="", labels=Labels("malignant"))])
    assert [conflict.field for conflict in add_source(mine, source).conflicts] == ["diagnosis"]
