"""The queue of disagreements, with no window."""

import pytest

from mammoview.library.writer import LibraryWriter
from mammoview.model.edits import Place
from mammoview.model.errors import MammoviewError
from mammoview.review.to_library import views_to_add
from mammoview.review.visibility import Mode
from mammoview.store.assessments import AssessedImage
from mammoview.store.library import Library
from mammoview.studies.agreement.queue import DisagreementQueue
from mammoview.studies.agreement.settling import Choice, Rule
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows
from tests.review.test_approvals import add_to_library, select


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sent.mvann"


@pytest.fixture
def bob(start, images, tmp_path):
    return start("bob", tmp_path / "bob.sqlite").open(images)


@pytest.fixture
def ann(start, images, bob, file):
    """She has Bob's file. They differ on the diagnosis of one mass, and agree on a second."""
    ann = start("ann").open(images)
    for program, radius, diagnosis in ((ann, 8, "benign"), (bob, 10, "malignant")):
        program.draw(radius, diagnosis=diagnosis)
        program.draw(radius / 2, (48, 48), diagnosis="benign")
    bob.send_to(ann, file)
    return ann


def queue_of(program):
    program.queue = DisagreementQueue(program.review)
    program.queue.source.open()
    return program.settle().queue


def settle(program, rule, reader="", **words):
    program.queue.choose(rule, reader)
    for label, word in words.items():
        program.queue.choose_word(label, word)
    program.queue.settle()  # Before the worker has answered.
    program.settle()


def states(program):
    return [finding.state for finding in program.settle().queue.findings]


def consensus_in(program):
    return [outline for outline in program.outlines if outline.is_consensus]


def test_the_worst_comes_first_and_a_tie_waits_for_a_choice(ann):
    ann.draw(4, (20, 50))
    queue = queue_of(ann)
    assert [one.difference for one in queue.findings] == ["not marked by bob", "diagnosis, Dice 0.78", "Dice 0.78"]
    queue.settle_all(Choice(Rule.STAPLE))
    assert states(ann) == ["open", "open", "STAPLE"]

    settle(ann, Rule.MAJORITY)
    assert "choose a reader" in ann.said[-1]
    settle(ann, Rule.READER, "bob")
    settle(ann, Rule.MAJORITY)
    assert "tied on Diagnosis" in ann.said[-1]
    settle(ann, Rule.MAJORITY, diagnosis="malignant")
    assert states(ann) == ["no finding", "majority", "STAPLE"]
    assert queue.readers == ["ann", "bob"]


def test_undo_takes_back_a_step_that_is_being_worked_out_and_not_the_one_before(ann):
    queue = queue_of(ann)
    settle(ann, Rule.READER, "bob")
    assert states(ann) == ["bob's", "open"]
    queue.settle_all(Choice(Rule.READER, "ann"))
    queue.undo()
    assert states(ann) == ["bob's", "open"]

    queue.choose(Rule.READER, "ann")
    queue.settle()
    queue.undo()
    assert states(ann) == ["bob's", "open"]
    queue.undo()
    assert states(ann) == ["open", "open"]


def test_it_is_undone_redone_and_there_after_a_restart_and_no_reading_changes(ann, start, images):
    before = [(one.id, one.contour, one.labels) for one in ann.outlines]
    queue = queue_of(ann)
    queue.settle_all(Choice(Rule.READER, "bob"))
    ann.settle()
    assert [(one.id, one.contour, one.labels) for one in ann.outlines if not one.is_consensus] == before
    queue.undo()
    assert states(ann) == ["open", "open"]
    queue.redo()
    ann.settle()

    again = start("ann").open(images)
    queue_of(again).reopen()
    assert states(again) == ["open", "bob's"]


def test_a_later_edit_brings_it_back_and_a_note_does_not(ann, bob, file):
    queue_of(ann).settle_all(Choice(Rule.MAJORITY, "ann"))
    ann.settle()
    bob.review.labelling.type_notes("look again")
    bob.send_to(ann, file)
    assert states(ann) == ["majority", "majority"]

    bob.review.correct("Redraw", circle(6, (48, 48)))
    bob.send_to(ann, file)
    assert states(ann) == ["majority", "changed since it was settled"]
    assert len(consensus_in(ann)) == 1


@pytest.mark.parametrize("change", ["deleted", "a third reader"])
def test_a_deletion_or_another_readers_contour_ends_it(ann, bob, file, start, images, tmp_path, change):
    queue_of(ann).settle_all(Choice(Rule.MAJORITY))
    ann.settle()
    if change == "deleted":
        bob.review.delete()
        bob.send_to(ann, file)
    else:
        cat = start("cat", tmp_path / "cat.sqlite").open(images)
        cat.draw(5, (48, 48))
        cat.send_to(ann, file)
    assert ("changed since it was settled" if change == "deleted" else "has a further reader") in states(ann)
    assert consensus_in(ann) == []


def test_a_reader_who_finished_a_study_without_a_finding_has_missed_its_mass(ann, bob, file):
    ann.go("B").draw()
    assert len(queue_of(ann).findings) == 2
    record = AssessedImage(bob.go("B").image("MLO").identity, "").record("bob")
    bob.review.annotations.set({Place(record, "category L", bob.image("MLO").identity): "1"}, "bob")
    bob.send_to(ann, file)
    assert ann.queue.findings[0].missed_by == ("bob",)


def test_hiding_a_colleagues_outline_does_not_take_it_out_of_the_agreement(ann):
    select(ann, "bob").delete()
    assert [len(finding.opinions) for finding in queue_of(ann).findings] == [2, 2]


def test_it_travels_in_a_merge_and_two_that_differ_are_a_conflict(ann, bob, file):
    ann.send_to(bob, file)
    queue_of(ann).settle_all(Choice(Rule.MAJORITY, "ann"))
    queue_of(bob).settle_all(Choice(Rule.MAJORITY, "bob"))
    ann.settle()
    bob.settle()
    assert bob.send_to(ann, file).conflicts == 1
    assert states(ann) == ["settled in two ways", "majority"]
    assert {one.labels.diagnosis for one in consensus_in(ann)} == {"benign"}

    settle(ann, Rule.READER, "bob")
    assert ann.send_to(bob, file).conflicts == 0
    assert states(bob) == ["bob's", "majority"]


@pytest.mark.parametrize("mode", [Mode.BLIND, Mode.TEACHING])
def test_blind_reading_and_teaching_hide_it(ann, mode):
    queue = queue_of(ann)
    settle(ann, Rule.READER, "ann")
    ann.review.visibility.switch(mode, True)
    assert queue.findings == []
    assert consensus_in(ann) == []
    ann.review.visibility.switch(mode, False)
    assert states(ann) == ["ann's", "open"]


def test_the_later_of_an_approval_and_a_consensus_holds(ann):
    queue = queue_of(ann)
    settle(ann, Rule.READER, "ann")
    select(ann, "bob").approve()
    assert states(ann) == ["bob's, approved", "open"]
    assert consensus_in(ann) == []

    queue.select(queue.findings[0].key)
    settle(ann, Rule.READER, "ann")
    assert [one.author for one in ann.outlines if one.approved] == ["consensus"]
    select(ann, "consensus").delete()
    assert states(ann) == ["bob's, approved", "open"]


def test_the_library_takes_it_from_my_outline_and_refuses_what_is_no_finding(ann, tmp_path):
    writer = LibraryWriter(Library(tmp_path / "l.mvlib", create=True), "ann")
    select(ann, "ann")
    add_to_library(ann, writer)
    queue_of(ann)
    settle(ann, Rule.READER, "bob")
    settle(ann, Rule.NO_FINDING)
    add_to_library(ann, writer)
    assert [one.labels.diagnosis for one in writer.library if not one.excluded] == ["malignant"]
    with pytest.raises(MammoviewError, match="no finding"):
        views_to_add(ann.review.findings, ann.outlines[1])


def test_linked_views_are_settled_to_one_diagnosis_and_exported_as_one_lesion(
    start, bob, images, file, command, tmp_path
):
    ann = start().open(images)
    for program, diagnosis in ((ann, "benign"), (bob, "malignant")):
        program.draw(view="CC", diagnosis=diagnosis)
        program.draw(view="MLO")
        program.review.links.toggle_views()
    bob.send_to(ann, file)
    queue = queue_of(ann)
    settle(ann, Rule.READER, "bob")
    settle(ann, Rule.MAJORITY)
    assert [one.labels.diagnosis for one in consensus_in(ann)] == ["malignant"] * 2
    queue.choose_word("diagnosis", "benign")
    queue.settle()
    ann.settle()

    command("export", images, "-o", tmp_path / "out")
    rows = read_rows(tmp_path / "out" / "lesions.csv")
    assert [row["diagnosis"] for row in rows] == ["benign"] * 2
    assert rows[0]["lesion"] == rows[1]["lesion"] != ""
    assert len(views_to_add(ann.review.findings, consensus_in(ann)[0])) == 2


def test_readers_of_one_given_table_are_compared_only_in_what_they_set(start, bob, images, file, command, tmp_path):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="malignant", proof="biopsy")])
    ann = start().open(table)
    ann.review.labelling.relabel(margin="obscured")
    bob.open(table).review.labelling.relabel(margin="spiculated")
    bob.send_to(ann, file)
    (finding,) = queue_of(ann).findings
    assert finding.difference == "margin"
    assert finding.words("diagnosis") == {}

    settle(ann, Rule.READER, "bob")
    command("export", table, "-o", tmp_path / "out")
    (row,) = read_rows(tmp_path / "out" / "lesions.csv")
    assert [row[name] for name in ("id", "diagnosis", "proof", "margin")] == ["1", "malignant", "biopsy", "spiculated"]

    bob.review.undo()
    bob.send_to(ann, file)
    assert consensus_in(ann) == []
