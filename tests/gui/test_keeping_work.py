"""Nothing that is drawn or typed in the window is lost, or lands on another record."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QLabel

from mammoview.batch.running import Batch
from mammoview.library.history import Step
from mammoview.library.writer import LibraryWriter
from mammoview.model.labels import Labels
from mammoview.review import outlining
from mammoview.review.sharing import save_annotations
from mammoview.store.home import reader_name
from mammoview.store.library import Library
from mammoview.studies.film.regions import Region, Side
from mammoview.studies.film.simulation import simulate_pairs
from tests.headless import Hold, small_cases, stored_outlines
from tests.making import circle


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def open_dialogs(app):
    return [dialog for dialog in app.window.findChildren(QDialog) if dialog.isVisible()]


def test_undo_in_the_next_case_takes_its_ruler_and_nothing_of_the_patient_before(launch, tmp_path):
    app = launch(small_cases(tmp_path / "images"))
    app.keys("F")
    app.drag(*circle(9, (20, 20), 12).points)
    app.keys("7", "8")
    QTest.keyClicks(app.review.panel.notes, "call back")
    app.keys("Return", "N", "R")
    app.drag((5, 5), (50, 50))
    app.keys("P", "N")
    assert len(app.review.editor.rulers(app.panes[0].image)) == 1
    app.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert app.review.editor.rulers(app.panes[0].image) == []
    assert [(outline.labels.birads, outline.labels.notes) for outline in stored_outlines()] == [("0", "call back")]


def test_a_click_just_before_quitting_is_stored(app, phantom):
    app.click(phantom.masses[0][0].centroid, settle=False)
    assert app.window.close()
    assert len(stored_outlines()) == 1


def test_a_drag_begun_on_one_contour_does_not_end_on_the_one_that_a_click_then_selects(app, phantom, monkeypatch):
    app.click(phantom.masses[0][0].centroid)
    hold = Hold(monkeypatch, outlining, "segment")
    app.click(phantom.masses[1][0].centroid, settle=False)
    hold.wait()
    app.keys("V", settle=False)
    corner = app.lesion.contour.points[0]
    app.hold_button(corner)
    hold.release()
    app.settle()
    before = app.outlines
    app.let_go(corner + 15)
    assert len(before) == 2
    assert app.outlines == before


def test_a_diagnosis_without_proof_is_asked_for_it_before_it_votes(app, phantom, library):
    app.click(phantom.masses[0][0].centroid)
    app.keys("2", "A")
    assert Library(library).entries([app.lesion.id]) == {}
    app.choose(app.dialog.findChild(QComboBox), "biopsy")
    app.press("Add", app.dialog)
    assert Library(library).entries([app.lesion.id])[app.lesion.id].labels.proof == "biopsy"
    assert app.lesion.labels.proof == "biopsy"


def test_blind_reading_closes_an_open_reference_hides_the_library_and_outlasts_a_restart(app, launch, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.pick(app.review.strip.references, 0)
    assert open_dialogs(app)
    app.session.commands["blind"].trigger()
    assert open_dialogs(app) == []
    app.window.close()

    again = launch()
    again.window.open([app.session.library.snapshot.library.path])
    again.settle()
    assert again.lesion
    assert again.cards == []
    assert "Blind reading" in words(again.window.statusBar())
    for name in ("Library", "Evaluate"):
        workspace = again.window.go(name)
        again.settle()
        assert "Hidden while you read blind" in words(workspace)
        assert "malignant" not in words(workspace)


def test_teaching_mode_gives_no_suggestion_before_the_call(app, phantom):
    app.keys("Ctrl+T")
    app.click(phantom.masses[1][0].centroid)
    app.keys("Shift+L")
    assert app.lesion.labels.margin == ""
    app.keys("9", "Return", "9", "Return")
    app.keys("Shift+L")
    assert app.lesion.labels.margin == "spiculated"


def test_a_ruler_on_a_reference_is_there_when_it_is_opened_again(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.pick(app.review.strip.references, 0)
    pane = app.review.beside.viewer.panes[1]
    app.drag(pane.focus.centre, pane.focus.centre + 20, pane=pane)
    app.press("Close", app.review.beside)
    app.pick(app.review.strip.references, 0)
    viewer = app.review.beside.viewer
    assert [len(viewer.editor.rulers(pane.image)) for pane in viewer.panes] == [0, 1]


def test_a_merge_lists_its_conflict_and_the_window_settles_it(launch, start, tmp_path):
    images = small_cases(tmp_path / "images")
    file = tmp_path / "sent.mvann"
    laptop = start(store=tmp_path / "laptop.sqlite").open(images)
    laptop.draw()
    app = launch(images)

    def send():
        save_annotations(laptop.review.annotations.source(), None, file)
        app.drop(file)

    send()
    app.keys("1")
    laptop.review.labelling.relabel(diagnosis="malignant")
    send()
    (row,) = app.dialog.rows
    assert [row.lesion, row.field] == ["Mass 1 · L CC", "Diagnosis"]
    app.press("Later")
    assert app.lesion.labels.diagnosis == "benign"
    app.press("Settle the conflict: diagnosis")
    app.press("Take the other")
    assert app.lesion.labels.diagnosis == "malignant"
    assert not app.review.panel.conflict.isVisible()


@pytest.fixture
def curating(app):
    """In the Library, with its second lesion selected."""
    app.keys("Ctrl+3")
    workspace = app.window.go("Library")
    app.pick(workspace.gallery.view, 1)
    workspace.gallery.view.setFocus()
    return workspace


def test_recontouring_right_after_a_relabel_keeps_both_and_escape_keeps_the_drawing(
    app, curating, library, monkeypatch
):
    before = curating.entry
    hold = Hold(monkeypatch, Step, "update")
    app.keys("3", "Ctrl+R", settle=False)
    hold.wait()
    hold.release()
    app.settle()
    dialog = app.dialog
    app.keys("F", window=dialog)
    app.drag(*circle(30, dialog.viewer.panes[0].focus.centre, 40).points, pane=dialog.viewer.panes[0])
    app.keys("Esc", window=dialog)
    after = Library(library).entries([before.id])[before.id]
    assert after.labels.diagnosis == "normal"
    assert after.contour.area == pytest.approx(np.pi * 30**2, rel=0.01)


def test_quick_keys_in_the_library_act_on_what_is_selected_now(app, curating, library):
    first = curating.entry
    app.pick(curating.gallery.view, 2, settle=False)
    (second,) = curating.gallery.selected
    before = Library(library).entries([second])[second].labels
    app.keys("7", "7", "Ctrl+R", settle=False)
    app.settle()
    entries = Library(library).entries([first.id, second])
    assert entries[first.id] == first
    assert before.birads == ""
    assert entries[second].labels.birads == "2"
    assert app.dialog.editor.current.contour.area == pytest.approx(entries[second].contour.area)


def test_a_library_merge_lists_its_conflict_and_the_window_settles_it(app, curating, library, tmp_path):
    key = curating.entry.id
    theirs = LibraryWriter(Library(shutil.copy(library, tmp_path / "theirs.mvlib")), "colleague")
    theirs.relabel([key], birads="5")
    app.keys("7")
    app.window.libraries.merge(theirs.library.path)
    app.settle()
    assert [(row.lesion, row.kept, row.other) for row in app.dialog.rows] == [(key, "0", "5")]
    app.press("Take the other")
    assert curating.entry.labels.birads == "5"


def test_what_is_drawn_on_a_pair_outlasts_the_next_pair_a_new_fit_and_a_restart(launch, tmp_path):
    simulate_pairs(tmp_path / "pairs", 2, batch=Batch(jobs=1))

    def compare():
        app = launch()
        view = app.window.go("Compare").view
        app.drop(tmp_path / "pairs" / "pairs.csv")
        return app, view

    app, view = compare()
    centre = view.editor.box(Side.FFDM).centre
    ring = circle(80, centre, 30)
    app.keys("F")
    app.drag(*ring.points, pane=view.viewer.panes[0])
    app.keys("R")
    app.drag(centre, centre + 100, pane=view.viewer.panes[1])
    app.keys("K")
    app.click(centre + 300, pane=view.viewer.panes[0])
    app.keys("N", "Ctrl+Z")
    assert view.editor.contour(Side.FILM) is None
    app.keys("P")
    app.press("Landmarks")
    for pane in view.viewer.panes:
        for offset in (-200, 200):
            app.click(centre + offset, pane=pane)
    app.press("Fit to landmarks")
    app.window.close()

    app, view = compare()
    assert view.editor.contour(Side.FILM).area == pytest.approx(ring.area, rel=0.01)
    assert view.editor.points(Region.LINE, Side.FILM)[1] == pytest.approx(centre + 100)
    assert view.editor.regions.marks(Side.FILM).added == (pytest.approx(centre + 300, abs=2),)
    assert [len(points) for points in view.editor.regions.landmarks()] == [2, 2]


@pytest.mark.parametrize("name", ["Zoë O'Neil", 'Doe, "J"; a=b\\c', "%100 #1"])
def test_commands_know_the_reader_by_the_name_given_in_preferences(launch, name):
    app = launch()
    app.keys("Ctrl+,")
    app.dialog.author.setText(name)
    app.press("Save")
    assert reader_name() == name


@pytest.mark.parametrize("damage", ['recent="[[\\"/ca', "screen_mm=wide", "\0\0\0[\nno equals sign"])
def test_damaged_settings_are_set_aside_and_what_can_be_read_is_kept(launch, case, home, damage):
    home.mkdir(exist_ok=True)
    (home / "settings.ini").write_text(f"[General]\nauthor=Reader Two\n{damage}")
    app = launch(case)
    (aside,) = home.glob("settings-damaged-*.ini")
    assert aside.name in words(app.dialog)
    assert app.panes[0].ready
    assert app.state.reader == reader_name() == "Reader Two"


def type_on(text):
    """As a keyboard does: each key goes to whatever has the focus by then."""
    for letter in text:
        QTest.keyClick(QApplication.activeModalWidget() or QApplication.focusWidget(), letter)


def test_the_undo_of_the_notes_field_holds_no_other_lesions_note(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.keys("8")
    type_on("secret")
    app.keys("Ctrl+A", "Backspace", "Return")
    app.click(phantom.masses[1][0].centroid)
    app.keys("8", "Ctrl+Z")
    assert not any(outline.labels.notes for outline in app.outlines)


@pytest.mark.parametrize("mode", ["J", "Ctrl+T"])
def test_a_note_typed_while_notes_are_hidden_is_a_note(app, phantom, mode):
    app.click(phantom.masses[0][0].centroid)
    app.keys("2", mode)
    app.session.commands["label.notes"].trigger()  # In teaching mode its digit would begin a rating.
    type_on("13 mm, by eye")
    assert app.lesion.labels == Labels("malignant", notes="13 mm, by eye")
    assert "13" not in app.review.panel.notes.displayText()


def test_a_note_begun_before_the_click_is_answered_is_whole(app, phantom):
    app.state.outline_at(app.panes[0].ready, tuple(phantom.masses[0][0].centroid.tolist()))
    app.keys("8", settle=False)
    type_on("my note")
    assert app.lesion.labels.notes == "my note"


def test_a_note_with_nothing_selected_gives_no_commands(app):
    app.keys("8")
    type_on("my note")
    assert not app.state.is_done(app.state.case)
    QTest.keyClick(app.dialog, Qt.Key.Key_Return)
    assert not open_dialogs(app)


def test_the_wheel_changes_no_label(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.keys("2")
    app.wheel(-1, pane=app.review.panel.labels.boxes["diagnosis"])
    assert app.lesion.labels.diagnosis == "malignant"


def test_the_suggestion_for_one_lesion_is_never_accepted_for_the_next(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    assert app.window.session.answers.suggested_words
    app.state.outline_at(app.panes[0].ready, tuple(phantom.masses[1][0].centroid.tolist()))
    app.keys("Shift+L", settle=False)
    app.settle()
    assert [outline.labels for outline in app.outlines] == [Labels(), Labels()]


def test_a_new_name_in_preferences_is_asked_whether_the_work_is_theirs(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.keys("Ctrl+,")
    app.dialog.author.setText("new name")
    app.dialog.accept()
    app.settle()
    app.press("It is mine", app.dialog)
    assert [outline.author for outline in app.outlines] == ["new name"]


def test_keys_are_commands_again_once_escape_has_left_a_note(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.keys("8")
    type_on("note")
    app.keys("Esc", ".", "2")
    assert app.lesion.labels == Labels("malignant", notes="note")
