"""Choosing among readers' contours, and what exports and libraries then take."""

import pytest

from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import MammoviewError
from mammoview.retrieval.measured import measure_on
from mammoview.review import merging
from mammoview.review.to_library import propose, views_to_add
from mammoview.store.library import Library
from mammoview.store.pseudonyms import reader_pseudonym
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sent.mvann"


@pytest.fixture
def colleague(start, images, tmp_path):
    return start("colleague", tmp_path / "colleague.sqlite").open(images)


@pytest.fixture
def writer(tmp_path):
    return LibraryWriter(Library(tmp_path / "l.mvlib", create=True), "me")


def select(program, author):
    program.review.select(next(one.id for one in program.outlines if one.author == author))
    return program.review


def add_to_library(program, writer):
    findings = program.review.findings
    views = views_to_add(findings, program.review.selected)
    measurers = [lambda view=view: measure_on(findings.image_of(view), view.contour) for view in views]
    writer.accept(propose(writer, list(zip(views, measurers))).proposals)


def test_a_row_keeps_its_names_and_pathology_under_an_approved_contour(start, colleague, images, file, command, writer):
    rows = [
        ring_row(view, f"A-{view}.dcm", lesion="m", diagnosis="malignant", proof="biopsy") for view in ("CC", "MLO")
    ]
    table = write_rows(images / "t.csv", rows)
    drawn = colleague.draw(10, diagnosis="benign", proof="opinion", margin="obscured")
    me = start().open(table)
    colleague.send_to(me, file)
    select(me, "colleague").approve()
    me.settle()

    command("export", table, "-o", file.with_name("out"))
    cc = read_rows(file.with_name("out") / "lesions.csv")[0]
    assert [cc[name] for name in ("id", "lesion", "author")] == ["CC", "m", reader_pseudonym("colleague")]
    assert [cc[name] for name in ("diagnosis", "proof", "margin")] == ["malignant", "biopsy", "obscured"]
    add_source(writer, table)
    assert writer.stored("CC").contour == drawn.contour
    assert [entry.labels.voting_diagnosis for entry in writer.library] == ["malignant", "malignant"]


def test_a_colleagues_correction_shows_the_row_as_it_is_today(start, colleague, images, file):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    colleague.open(table).review.correct("Redraw", circle(10, (20, 20)))
    me = start().open(write_rows(table, [ring_row("1", "A-CC.dcm", diagnosis="malignant")]))
    colleague.send_to(me, file)
    assert [outline.labels.diagnosis for outline in me.outlines] == ["malignant", "malignant"]


def test_two_approvals_of_one_mass_are_a_conflict_and_only_one_holds(start, colleague, images, file):
    me = start().open(images)
    for program, radius in ((me, 8), (colleague, 9)):
        program.draw(radius)
        program.review.approve()
    colleague.send_to(me, file)
    assert [outline.approved for outline in me.outlines] == [True, False]
    assert colleague.send_to(me, file).conflicts == 1

    merging.settle(me.review, me.conflicts[0], take_other=True)
    assert [outline.approved for outline in me.outlines] == [False, True]


def test_an_approved_contour_with_the_opposite_diagnosis_is_not_added_in_my_findings_place(
    start, colleague, images, file, writer
):
    me = start().open(images)
    me.draw(8, diagnosis="malignant", proof="biopsy")
    colleague.draw(9, diagnosis="benign", proof="biopsy")
    colleague.send_to(me, file)
    select(me, "colleague").approve()
    select(me, me.review.reader)
    with pytest.raises(MammoviewError, match="do not agree"):
        add_to_library(me, writer)


def test_a_view_deleted_from_my_copy_is_not_added_from_the_original(start, colleague, images, file, writer):
    colleague.draw(view="CC", diagnosis="malignant")
    colleague.draw(view="MLO")
    colleague.review.links.toggle_views()
    me = start().open(images)
    colleague.send_to(me, file)
    select(me, "colleague").labelling.relabel(diagnosis="benign")
    me.review.delete()
    select(me, me.review.reader)
    add_to_library(me, writer)
    assert [entry.labels.diagnosis for entry in writer.library] == ["benign"]


def test_a_row_added_in_the_window_is_known_to_an_import_of_its_table(start, images, writer):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    me = start().open(table)
    add_to_library(me, writer)
    for radius, diagnosis in ((10, "malignant"), (11, "normal")):
        me.review.correct("Redraw", circle(radius, (20, 20)))
        me.review.labelling.relabel(diagnosis=diagnosis)
        me.settle()
        add_source(writer, table)
        assert [entry.labels.diagnosis for entry in writer.library] == [diagnosis]


def test_unlinking_views_reaches_the_library(start, images, writer):
    me = start().open(images)
    me.draw(view="CC")
    me.draw(view="MLO")
    for _ in range(2):
        me.review.links.toggle_views()
        add_to_library(me, writer)
    assert len({entry.mass for entry in writer.library}) == 2


def test_a_note_on_an_approved_contour_does_not_make_its_opinion_mine(start, colleague, images, file, writer):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="malignant", proof="biopsy")])
    colleague.draw(10, diagnosis="benign")
    me = start().open(table)
    colleague.send_to(me, file)
    select(me, "colleague").approve()
    me.review.labelling.type_notes("good")
    me.settle()
    add_source(writer, table)
    assert writer.stored("1").labels.diagnosis == "malignant"


def test_an_approved_contour_takes_the_place_of_one_row_only(start, colleague, images, file, command):
    table = write_rows(images / "t.csv", [ring_row("one", "A-CC.dcm"), ring_row("two", "A-CC.dcm", centre=(34, 20))])
    colleague.draw(12, (24, 20))
    me = start().open(table)
    colleague.send_to(me, file)
    select(me, "colleague").approve()
    me.settle()
    command("export", table, "-o", file.with_name("out"))
    assert {row["id"] for row in read_rows(file.with_name("out") / "lesions.csv")} == {"one", "two"}


def test_a_row_added_in_the_window_and_then_deleted_stops_voting(start, images, writer):
    table = write_rows(images / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    me = start().open(table)
    add_to_library(me, writer)
    me.review.delete()
    me.settle()
    add_source(writer, table)
    assert [entry.excluded for entry in writer.library] == [True]
