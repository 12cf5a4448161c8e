"""Each test holds a worker, or its answer, and acts before it arrives."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from mammoview.imaging.formats.dicom import Dicom
from mammoview.retrieval.measured import Measured
from mammoview.review import answers, outlining, scanning
from mammoview.review.images import ImageCache
from mammoview.review.visibility import Mode
from mammoview.store.annotations import AnnotationStore
from tests import making
from tests.headless import Hold, ring_row, small_cases, stored_outlines
from tests.making import circle, write_rows


@pytest.fixture
def program(start, tmp_path, library):
    """On the first of two phantoms."""
    for seed, patient in ((1, "A"), (2, "B")):
        making.phantom(seed).save(tmp_path / f"{patient}.dcm", patient)
    return start().open(tmp_path / "A.dcm", tmp_path / "B.dcm").with_answers(library)


def click(program, phantom, mass=0):
    program.review.outline_at(program.image(), tuple(phantom.masses[mass][0].centroid.tolist()))


def test_references_found_for_one_patient_never_reach_the_next(program, phantom, monkeypatch):
    hold = Hold(monkeypatch, answers, "find_matches", after=True)
    click(program, phantom)
    hold.wait(program)
    program.review.open_case(program.case("B"))
    hold.release()
    program.settle()
    assert program.answers.matches is None


def test_measures_of_one_outline_never_stand_for_the_next(program, phantom, monkeypatch):
    seen = []
    program.answers.measured.connect(lambda: seen.append(program.answers.measurements))
    hold = Hold(monkeypatch, answers, "measure_on", after=True)
    program.draw(20, phantom.masses[0][0].centroid)
    hold.wait()
    second = program.draw(30, phantom.masses[1][0].centroid)
    hold.release()
    program.settle()
    assert [found.views[0].contour for found in seen if found] == [second.contour]


def test_references_of_an_old_contour_are_not_shown_for_the_corrected_one(program, phantom, monkeypatch):
    centre = phantom.masses[0][0].centroid
    shown = []
    program.answers.matched.connect(lambda: shown.append(program.answers.matches))
    search = Hold(monkeypatch, answers, "find_matches", after=True)
    program.draw(20, centre)
    search.wait(program)
    measuring = Hold(monkeypatch, answers, "measure_on")
    program.review.correct("Redraw", circle(40, centre))
    measuring.wait()
    search.release()
    program.until(lambda: not program.answers._searching.busy)
    assert not any(shown)
    measuring.release()
    assert program.settle().answers.matches


def test_a_search_that_ends_after_blind_reading_began_is_not_shown(program, phantom, monkeypatch):
    shown = []
    hold = Hold(monkeypatch, answers, "find_matches", after=True)
    click(program, phantom)
    hold.wait(program)
    program.review.visibility.switch(Mode.BLIND, True)
    program.answers.matched.connect(lambda: shown.append(program.answers.matches))
    hold.release()
    program.settle()
    assert [matches.answer.neighbours for matches in shown if matches] == [()]


def test_a_click_answered_in_the_next_case_belongs_to_its_own_with_its_undo(program, phantom, monkeypatch):
    hold = Hold(monkeypatch, outlining, "segment")
    first_image = program.image().identity
    click(program, phantom)
    hold.wait()
    program.review.open_case(program.case("B"))
    hold.release()
    program.settle()
    assert program.review.selected is None
    program.review.undo()
    program.settle()
    assert [outline.image for outline in stored_outlines()] == [first_image]

    program.go("A").review.undo()
    assert program.outlines == []


def test_keys_pressed_before_a_click_is_answered_go_to_its_finding(program, phantom, monkeypatch):
    click(program, phantom, 0)
    program.settle().review.labelling.relabel(diagnosis="benign", shape="oval")
    hold = Hold(monkeypatch, outlining, "segment")
    click(program, phantom, 1)
    hold.wait()
    program.review.labelling.relabel(diagnosis="malignant")
    program.review.labelling.step_label("shape")
    program.review.delete()
    hold.release()
    labels = [(outline.labels.diagnosis, outline.labels.shape) for outline in program.settle().outlines]
    assert labels == [("benign", "oval"), ("malignant", "round")]


def test_a_click_is_credited_to_the_reader_who_made_it(program, phantom, monkeypatch):
    first_reader = program.review.reader
    hold = Hold(monkeypatch, outlining, "segment")
    click(program, phantom)
    hold.wait()
    program.review.set_reader("somebody else")
    hold.release()
    assert [outline.reader for outline in program.settle().outlines] == [first_reader]


def test_other_sizes_of_one_click_never_replace_another_contour(program, phantom, monkeypatch):
    click(program, phantom, 0)
    program.settle()
    click(program, phantom, 1)
    first, second = program.settle().outlines
    hold = Hold(monkeypatch, outlining, "candidates")
    program.review.step_size(1)
    hold.wait()
    program.review.select(first.id)
    hold.release()
    assert program.settle().outlines == [first, second]


def test_undo_takes_back_another_size_that_is_on_its_way_and_not_the_click(program, phantom):
    click(program, phantom, 0)
    (clicked,) = program.settle().outlines
    program.review.step_size(1)
    program.review.undo()
    assert [one.contour for one in program.settle().outlines] == [clicked.contour]


def test_an_image_decoded_for_one_case_never_hangs_in_the_next(start, tmp_path, monkeypatch):
    def hold_an_image_of(patient):
        return Hold(monkeypatch, ImageCache, "load", only_if=lambda _, view, frame: view.header.patient == patient)

    program = start().open(small_cases(tmp_path / "images", "ABCDE"))
    images = program.review.images
    left = hold_an_image_of("C")
    program.review.open_case(program.case("C"))
    left.wait()
    wanted = hold_an_image_of("E")
    program.review.open_case(program.case("E"))
    wanted.wait()
    seen = set()
    images.pane_changed.connect(lambda index: seen.add(images.panes[index].image.header.patient))
    left.release()
    program.until(lambda: seen)
    wanted.release()
    program.settle()
    assert seen == {"E"}
    assert {one.image.header.patient for one in program.review.findings.images.values()} == {"E"}


def test_a_read_of_the_store_does_not_wipe_out_an_edit_made_since(start, tmp_path, monkeypatch):
    program = start().open(small_cases(tmp_path / "images"))
    program.draw(diagnosis="benign")
    program.settle()
    hold = Hold(monkeypatch, AnnotationStore, "edits_on", after=True)
    program.review.refresh()
    hold.wait()
    program.review.labelling.relabel(diagnosis="malignant")
    seen = set()
    program.review.findings_changed.connect(lambda: seen.add(program.outlines[0].labels.diagnosis))
    hold.release()
    program.settle()
    assert "benign" not in seen


def test_edits_made_while_a_save_is_under_way_are_saved_too(start, tmp_path, monkeypatch):
    program = start().open(small_cases(tmp_path / "images"))
    hold = Hold(monkeypatch, AnnotationStore, "write")
    program.draw()
    hold.wait()
    program.review.labelling.relabel(diagnosis="malignant")
    program.review.set_done(program.review.case, True)
    hold.release()
    program.settle()
    assert [outline.labels.diagnosis for outline in stored_outlines()] == ["malignant"]
    assert start().open(tmp_path / "images").review.is_done(program.review.case)


def test_a_row_is_not_shown_before_its_corrections_are_read(start, tmp_path, monkeypatch):
    small_cases(tmp_path, "A")
    table = write_rows(tmp_path / "t.csv", [ring_row("1", "A-CC.dcm", diagnosis="benign")])
    first = start().open(table)
    first.review.labelling.relabel(diagnosis="malignant")
    first.close()

    again = start()
    seen = set()
    again.review.findings_changed.connect(lambda: seen.update(one.labels.diagnosis for one in again.outlines))
    hold = Hold(monkeypatch, AnnotationStore, "edits_on")
    again.review.open([table])
    hold.wait(again)
    again.until(lambda: not again.review._row_queue.busy)
    hold.release()
    again.settle()
    assert seen == {"malignant"}


def test_rows_that_the_scan_reaches_after_their_image_is_up_are_shown(start, tmp_path, monkeypatch):
    small_cases(tmp_path, "AB")
    rows = [ring_row("first", "A-CC.dcm"), *(ring_row(number, "B-CC.dcm") for number in range(8))]
    table = write_rows(tmp_path / "t.csv", [*rows, ring_row("late", "A-CC.dcm", centre=(45, 45))])
    monkeypatch.setattr(scanning, "_BATCH_SECONDS", 0)
    program = start()
    hold = Hold(monkeypatch, scanning, "_next_batch", only_if=lambda _: program.review.case)
    program.review.open([table])
    hold.wait(program)
    program.until(lambda: program.outlines)
    hold.release()
    assert [outline.row.name for outline in program.settle().outlines] == ["first", "late"]


def test_a_label_reaches_the_view_that_was_not_decoded_yet(start, tmp_path, monkeypatch, command):
    small_cases(tmp_path, "A")
    rows = [ring_row(view, f"A-{view}.dcm", lesion="1", diagnosis="benign") for view in ("CC", "MLO")]
    table = write_rows(tmp_path / "t.csv", rows)
    hold = Hold(monkeypatch, Dicom, "read", only_if=lambda reader, *_: reader.header.view == "MLO")
    program = start()
    program.review.open([table])
    program.until(lambda: program.review.selected)
    program.review.labelling.relabel(diagnosis="malignant")
    hold.release()
    assert [outline.labels.diagnosis for outline in program.settle().outlines] == ["malignant", "malignant"]
    command("export", table, "-o", tmp_path / "out")
    assert [row["diagnosis"] for row in making.read_rows(tmp_path / "out" / "lesions.csv")] == ["malignant"] * 2


def test_the_library_that_was_chosen_last_is_the_one_that_opens(program, library, tmp_path, monkeypatch):
    from mammoview.library.snapshot import LibrarySnapshot

    opened = []
    program.library.changed.connect(lambda: opened.append(program.library.snapshot.library.path.name))
    hold = Hold(monkeypatch, LibrarySnapshot, "read", after=True)
    program.library.choose(tmp_path / "slow.mvlib", create=True)
    hold.wait()
    program.library.choose(library)
    hold.release()
    program.settle()
    assert opened == [library.name]


def test_a_library_replaced_on_disk_is_read_again_before_it_answers(program, phantom, library, tmp_path):
    with closing(sqlite3.connect(library)) as database, database:
        database.execute("UPDATE lesions SET diagnosis = iif(diagnosis = 'benign', 'malignant', 'benign')")
    click(program, phantom)
    matches = program.settle().answers.matches
    assert [one.diagnosis for one in matches.answer.neighbours] == [
        matches.entries[one.id].labels.diagnosis for one in matches.answer.neighbours
    ]
    assert any("changed by another program" in text for text in program.said)

    library.unlink()
    program.answers.set_options(replace(program.answers.options, k=5))
    assert program.settle().library.snapshot is None
    assert program.answers.matches.answer.neighbours == ()


def test_a_second_click_before_the_first_is_answered_makes_no_second_finding(program, phantom):
    x, y = phantom.masses[0][0].centroid.tolist()
    program.review.outline_at(program.image(), (x, y))
    program.review.outline_at(program.image(), (x + 9, y + 4))
    assert len(program.settle().outlines) == 1


def test_keys_pressed_on_a_click_that_finds_no_mass_go_to_the_outline_if_it_is_kept(program, phantom, monkeypatch):
    monkeypatch.setattr(Measured, "holds_mass", lambda _: False)
    click(program, phantom)
    program.review.labelling.relabel(diagnosis="normal")
    program.settle().review.keep_no_mass()
    assert [outline.labels.diagnosis for outline in program.outlines] == ["normal"]


def test_a_click_is_outlined_once_from_its_press_and_a_press_alone_adds_nothing(program, phantom, monkeypatch):
    prompts = []
    segment = outlining.segment
    monkeypatch.setattr(outlining, "segment", lambda *arguments: prompts.append(arguments[1]) or segment(*arguments))
    first, second = (tuple(contour.centroid.tolist()) for contour, _ in phantom.masses[:2])
    program.review.expect_click(program.image(), second)
    assert program.settle().outlines == []

    program.review.expect_click(program.image(), first)
    click(program, phantom)
    assert program.settle().review.selected.contour.contains(first)
    assert prompts == [second, first]
