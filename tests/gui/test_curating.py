"""Checking a library lesion by lesion, in the real window."""

import numpy as np
import pytest

from mammoview.library.history import Step
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import MammoviewError
from mammoview.store.library import Library
from tests.headless import Hold
from tests.making import circle


@pytest.fixture
def gallery(app):
    app.keys("Ctrl+3")
    gallery = app.window.go("Library").gallery
    app.choose(gallery.order, "diameter_mm")
    gallery.view.setFocus()
    return gallery


def test_save_and_next_corrects_flags_and_skips_what_is_checked(app, gallery, library):
    store = Library(library)
    first, second, third = gallery.listed[:3]
    before = store.entries([first])[first]
    app.pick(gallery.view, 1)
    app.keys("Ctrl+Shift+Y", "Esc", "Ctrl+Return")
    dialog = app.dialog
    assert dialog.lesion.entry.id == first

    app.keys("3", "F", window=dialog)
    app.drag(*circle(30, dialog.viewer.panes[0].focus.centre, 40).points, pane=dialog.viewer.panes[0])
    app.keys("Ctrl+Return", window=dialog)
    after = store.entries([first])[first]
    assert after.labels.diagnosis == "normal"
    assert after.contour.area == pytest.approx(np.pi * 30**2, rel=0.01)
    assert dialog.lesion.entry.id == third
    assert dialog.progress.text() == f"2 of {len(store)} checked"

    app.keys("Esc", window=dialog)
    assert store.checked_ids() == {first, second}
    assert gallery.selected == [third]
    assert gallery.progress.text() == f"2 of {len(store)} checked"
    app.choose(gallery.which, "checked")
    assert set(gallery.listed) == {first, second}
    assert gallery.view.cards.card_at(0).ticked

    app.keys("Ctrl+Z")
    assert store.entries([first])[first] == before


def test_in_the_gallery_it_moves_the_selection_until_all_listed_are_checked(app, gallery, library):
    store = Library(library)
    first, second, *others = gallery.listed
    app.session.library.edit(lambda writer: writer.check(others))
    app.settle()
    app.choose(gallery.which, "unchecked")
    app.pick(gallery.view, 1)
    app.keys("Ctrl+Return")
    assert store.checked_ids() == {second, *others}
    assert gallery.selected == [first]

    app.keys("Ctrl+R")
    app.press("Save and next", app.dialog)
    assert len(store.checked_ids()) == len(store)
    assert app.message == "Every lesion that is listed is checked."
    assert gallery.listed == []


def test_a_second_press_flags_nothing_unseen_and_a_failure_loses_nothing(app, gallery, library, monkeypatch):
    first, second = gallery.listed[:2]
    app.press("Check one by one")
    dialog = app.dialog
    hold = Hold(monkeypatch, Step, "update")
    app.keys("Ctrl+Return", "Ctrl+Return", window=dialog, settle=False)
    hold.wait()
    hold.release()
    app.settle()
    assert Library(library).checked_ids() == {first}

    def fail(*_, **__):
        raise MammoviewError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(LibraryWriter, "revise", fail)
        app.keys("3", "Ctrl+Return", window=dialog)
    assert "disk is full" in dialog.problem.text()
    app.keys("Esc", window=dialog)
    assert Library(library).entries([second])[second].labels.diagnosis == "normal"
    assert Library(library).checked_ids() == {first}
