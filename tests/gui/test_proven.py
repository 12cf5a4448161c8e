"""A CMMD folder as a way to a digital library."""

import pytest
from PySide6.QtWidgets import QComboBox, QDialog

from mammoview.store.library import Library
from tests import cmmd
from tests.making import circle, phantom

ROWS = [
    ("D1-0001", "L", "mass", "Malignant"),
    ("D1-0002", "L", "calcification", "Benign"),
    ("D1-0003", "R", "both", "Benign"),
    ("D1-0003", "L", "mass", "Malignant"),
]
HERE = (18, 18)
THERE = (44, 44)


@pytest.fixture
def folder(tmp_path):
    cmmd.write_results(tmp_path, ROWS)
    for patient, sides in (("D1-0001", "LR"), ("D1-0002", "L"), ("D1-0003", "LR")):
        cmmd.study(tmp_path / "images", patient, sides)
    return tmp_path / "images"


@pytest.fixture
def own(tmp_path):
    return Library(tmp_path / "own.mvlib", create=True)


@pytest.fixture
def app(launch, folder, own):
    return launch(folder, library=own.path)


def draw(app, position, centre=HERE):
    images = [one.image for one in app.state.findings.images.values()]
    app.state.draw(next(image for image in images if image.header.position == position), circle(8, centre, 24))
    app.settle()


def add(app, position, centre=HERE):
    draw(app, position, centre)
    app.keys("A")


def answer(app, start):
    box = app.dialog.findChild(QComboBox)
    box.setCurrentIndex(box.findText(next(text for text in map(box.itemText, range(9)) if text.startswith(start))))
    app.press("Go on")


def results(library):
    return sorted(f"{one.side} {one.view} {one.labels.diagnosis} {one.labels.proof}".strip() for one in library)


def diagnoses(app):
    return [one.labels.diagnosis for one in app.outlines]


def test_a_click_and_a_key_start_a_library_with_a_proven_digital_mass(launch, tmp_path):
    one = phantom(1)
    cmmd.write_results(tmp_path / "set", ROWS)
    cmmd.image(tmp_path / "set" / "a.dcm", "D1-0001", "L", "CC", one.pixels.astype("u2") * 16, one.pixel_mm)
    app = launch(tmp_path / "set")
    app.click(one.masses[1][0].centroid, settle=False)
    app.keys("A")
    app.give_file(tmp_path / "new.mvlib")
    (entry,) = Library(tmp_path / "new.mvlib")
    assert entry.labels.voting_diagnosis == "malignant"
    assert entry.patient == "D1-0001@CMMD"
    assert entry.modality == "digital"
    assert entry.dataset == "CMMD"


def test_two_views_are_one_mass_and_each_breast_has_its_own_result(app, own):
    add(app, "L CC")
    assert "Now click it in L MLO" in app.message
    add(app, "L MLO")
    assert results(own) == ["L CC malignant biopsy", "L MLO malignant biopsy"]
    assert len({entry.mass for entry in own} - {""}) == 1
    assert app.state.case.title == "D1-0003"
    assert app.review.cases.progress.text() == "1 of 3 done"

    draw(app, "R CC")
    add(app, "R MLO")
    assert results(own)[2:] == ["R CC benign biopsy", "R MLO benign biopsy"]
    assert "the mass in the left breast" in app.message
    assert len({entry.mass for entry in own}) == 2


def test_going_on_at_once_loses_nothing(app, own):
    draw(app, "L CC")
    app.keys("A", "Y", settle=False)
    app.settle()
    assert results(own) == ["L CC malignant biopsy"]
    assert app.state.case.title == "D1-0002"


def test_undo_leads_back_and_takes_it_out_of_the_library(app, own):
    add(app, "L CC")
    add(app, "L MLO")
    app.keys("Ctrl+Z")
    assert app.state.case.title == "D1-0001"
    assert app.review.cases.progress.text() == "0 of 3 done"
    assert diagnoses(app) == ["malignant", ""]
    assert results(own) == ["L CC malignant biopsy"]
    app.keys("Ctrl+Z", "Ctrl+Z")
    assert results(own) == []
    app.keys("Ctrl+Shift+Z", "Ctrl+Shift+Z", "Ctrl+Shift+Z")
    assert results(own) == ["L CC malignant biopsy", "L MLO malignant biopsy"]


def test_adding_a_mass_that_has_its_labels_already_can_be_undone(app, own, tmp_path):
    add(app, "L CC")
    other = Library(tmp_path / "other.mvlib", create=True)
    app.session.library.choose(other.path)
    app.settle()
    app.keys("A")
    assert results(other) == ["L CC malignant biopsy"]
    app.keys("Ctrl+Z")
    assert results(other) == []
    assert results(own) == ["L CC malignant biopsy"]


def test_a_second_mass_in_a_later_session_is_asked_about(launch, folder, own):
    first = launch(folder, library=own.path)
    add(first, "L CC")
    app = launch(folder, library=own.path)
    add(app, "L CC", THERE)
    assert len(own) == 1
    answer(app, "Lesion 2")
    assert diagnoses(app) == ["", "malignant"]
    assert results(own) == ["L CC", "L CC malignant biopsy"]
    app.keys("Ctrl+Z")
    assert diagnoses(app) == ["malignant", ""]
    assert results(own) == ["L CC malignant biopsy"]
    app.keys("A")
    answer(app, "I cannot tell")
    assert results(own) == ["L CC"]


def test_a_mass_that_only_the_library_still_has_is_asked_about(app, own):
    add(app, "L CC")
    app.keys("Del")
    app.dialog.reject()
    add(app, "L CC", THERE)
    answer(app, "Lesion")
    assert results(own) == ["L CC", "L CC malignant biopsy"]


def test_views_that_were_unlinked_are_not_linked_again(app, own):
    draw(app, "L CC")
    draw(app, "L MLO")
    app.keys("9", "9", "A")
    answer(app, "Lesion 1")
    assert results(own) == ["L CC malignant biopsy"]


def test_no_result_goes_to_an_unlisted_breast_or_to_one_with_calcifications(app, own):
    add(app, "R CC")
    app.keys("N")
    add(app, "L CC")
    assert results(own) == ["L CC", "R CC"]


def test_a_readers_label_is_only_replaced_if_they_say_so(app, own):
    draw(app, "L CC")
    app.keys("1", "A")
    app.press("Cancel")
    assert diagnoses(app) == ["benign"]
    assert results(own) == []
    app.keys("A")
    answer(app, "Replace")
    assert results(own) == ["L CC malignant biopsy"]


@pytest.mark.parametrize("mode", ["Ctrl+B", "Ctrl+T"])
def test_results_are_hidden_from_a_blind_reader_and_a_pupil(app, own, mode):
    cases = app.review.cases
    cases.filter.setText("malignant")
    assert len(cases.listed) == 2
    assert "Left breast: malignant mass" in app.review.panel.case_results.text()
    app.keys(mode)
    assert cases.listed == []
    assert "malignant" not in str(cases.words(app.state.case)) + app.review.panel.case_results.text()
    add(app, "L CC")
    assert app.review.panel.result.text() == ""
    assert not any(dialog.isVisible() for dialog in app.window.findChildren(QDialog))
    assert "malignant" not in str(results(own) + diagnoses(app))


def test_done_leads_to_her_other_breast_first_and_only_once(app):
    app.keys("N", "N")
    add(app, "R CC")
    app.keys("Y")
    assert "the mass in the left breast" in app.message
    assert app.review.cases.progress.text() == "0 of 3 done"
    app.keys("Y")
    assert app.review.cases.progress.text() == "1 of 3 done"


def test_views_that_are_opened_apart_are_still_one_mass(launch, folder, own):
    views = launch(folder).state.case.views
    for position in ("L CC", "L MLO"):
        path = next(view.header.path for view in views if view.header.position == position)
        app = launch(path, library=own.path)
        add(app, position)
    assert len(own) == 1
    app.press("Go on")
    assert results(own) == ["L CC malignant biopsy", "L MLO malignant biopsy"]
    assert len({entry.mass for entry in own}) == 1
    assert next(iter(own)).mass


def test_a_mass_that_is_taken_back_does_not_go_on_voting_unnoticed(app, own):
    add(app, "L CC")
    app.keys("3")
    assert "The library still has this lesion's old diagnosis" in app.message
    app.keys("Del")
    app.press("Exclude it there too")
    assert [entry.excluded for entry in own] == [True]


def test_adding_twice_is_one_step_of_undo(app, own):
    add(app, "L CC")
    app.keys("A")
    assert "already" in app.message
    app.keys("Ctrl+Z")
    assert results(own) == []
