"""The "checked" flag: set, undone, merged, and lapsing."""

import shutil
import time
from pathlib import Path

import pytest

from mammoview.library.checking import next_unchecked
from mammoview.library.importing import add_source
from mammoview.library.listing import listing
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.library.writer import LibraryWriter, Revision
from mammoview.store.library import Library
from mammoview.store.pseudonyms import reader_pseudonym
from tests.headless import ring_row, small_cases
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
def theirs(mine):
    return copy_of(mine)


def copy_of(writer):
    path = shutil.copy(writer.library.path, writer.library.path.with_name("theirs.mvlib"))
    return LibraryWriter(Library(path), "colleague")


def test_saving_and_checking_is_one_step_that_says_who_and_when(mine, command):
    before = mine.stored("a")
    started = time.time()
    mine.revise(Revision("a", {"margin": "obscured"}, circle(11, (20, 20)), "drawn"), check=True)
    after = mine.stored("a")
    assert after.checked is True
    assert after.checked_by == reader_pseudonym("me")
    assert started <= after.checked_at <= time.time()
    assert after.labels.margin == "obscured"
    assert after.contour == circle(11, (20, 20))
    assert "1 of 3 checked" in command("library", "info", mine.library.path)[1]

    mine.undo()
    assert mine.stored("a") == before
    mine.redo()
    assert mine.stored("a") == after


def test_toggling_checks_the_rest_and_then_unchecks_all(mine):
    mine.check(["a"])
    first = mine.stored("a")
    mine.toggle_checked(["a", "b"])
    assert mine.library.checked_ids() == {"a", "b"}
    assert mine.stored("a") == first
    mine.toggle_checked(["a", "b"])
    assert mine.library.checked_ids() == set()


def test_lists_and_the_next_unchecked_follow_the_given_order_and_go_round(mine):
    mine.check(["b"])
    snapshot = LibrarySnapshot.read(mine.library)
    assert listing(snapshot, "checked", "", "").ids.tolist() == ["b"]
    assert listing(snapshot, "unchecked", "", "").ids.tolist() == ["a", "c"]
    assert next_unchecked(mine.library, ["c", "b", "a"]) == "c"
    assert next_unchecked(mine.library, ["c", "b", "a"], after="c") == "a"
    assert next_unchecked(mine.library, ["c", "b", "a"], after="a") == "c"
    assert next_unchecked(mine.library, ["gone", "b"]) == ""


def test_checks_and_unchecks_merge_both_ways(mine, theirs):
    mine.revise(Revision("a", {"shape": "oval"}), check=True)
    mine.check(["c"])
    theirs.check(["b", "c"])
    assert mine.merge(theirs.library).conflicts == []
    assert theirs.merge(mine.library).conflicts == []
    assert list(mine.library) == list(theirs.library)
    assert mine.library.checked_ids() == {"a", "b", "c"}
    assert theirs.stored("a").checked_by == reader_pseudonym("me")

    theirs.check(["a"], checked=False)
    assert theirs.merge(mine.library).updated == {}
    assert mine.merge(theirs.library).updated == {"a": ["no longer checked"]}


@pytest.mark.parametrize("revision", [Revision("a", {"shape": "oval"}), Revision("a", {}, circle(11, (20, 20)))])
def test_a_merge_that_changes_the_lesion_clears_the_flag_until_it_is_undone(mine, theirs, revision):
    mine.check(["a", "b"])
    checked = mine.stored("a")
    theirs.revise(revision)
    theirs.exclude(["b"])
    assert theirs.merge(mine.library).conflicts == []
    assert theirs.library.checked_ids() == {"b"}  # Nobody has seen "a" as it is there.

    assert mine.merge(theirs.library).updated["a"][-1] == "no longer checked"
    assert mine.library.checked_ids() == {"b"}
    assert mine.merge(theirs.library).updated == {}
    mine.undo()
    assert mine.stored("a") == checked


def test_a_blend_of_two_checked_versions_is_unchecked(mine, theirs):
    mine.revise(Revision("a", {"shape": "oval"}), check=True)
    theirs.revise(Revision("a", {"margin": "obscured"}), check=True)
    mine.check(["b"])
    theirs.revise(Revision("b", {"margin": "obscured"}), check=True)
    mine.merge(theirs.library)
    assert not mine.stored("a").checked
    assert mine.stored("b").checked_by == reader_pseudonym("colleague")


def test_taking_the_other_value_of_a_conflict_clears_the_flag(mine, theirs):
    mine.revise(Revision("a", {"shape": "oval"}), check=True)
    theirs.relabel(["a"], shape="round")
    conflicts = mine.merge(theirs.library).conflicts
    assert mine.stored("a").checked
    mine.settle(conflicts, take_incoming=True)
    assert not mine.stored("a").checked


def test_an_import_clears_the_flag_only_where_it_changes_something(mine, source):
    mine.check(["a", "b", "c"])
    write_rows(source, [ROWS[0] | {"diagnosis": "malignant"}, *ROWS[1:]])
    add_source(mine.library.path, source)
    assert mine.library.checked_ids() == {"b", "c"}


def test_the_curators_own_edit_keeps_the_flag_and_anothers_clears_it(mine):
    mine.check(["a", "b"])
    theirs = copy_of(mine)
    mine.relabel(["a"], shape="oval")
    theirs.relabel(["b"], shape="oval")
    assert theirs.library.checked_ids() == {"a"}
    theirs.merge(mine.library)
    assert theirs.library.checked_ids() == {"a"}
    assert theirs.stored("a").labels.shape == "oval"


def test_a_released_library_is_unchecked_and_takes_the_flag(tmp_path):
    released = Path(__file__).parents[1] / "released" / "0.1.0" / "library.mvlib"
    library = Library(shutil.copy(released, tmp_path))
    assert library.checked_ids() == set()
    assert not any(entry.checked for entry in library)
    LibraryWriter(library, "me").check(library.ids()[:1])
    assert [entry.checked for entry in library] == [True, False]
