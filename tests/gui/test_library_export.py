"""Library > Export library."""

import csv

import pytest
from PySide6.QtWidgets import QComboBox, QDialog

from mammoview.gui.library import exporting
from mammoview.store.library import Library


@pytest.fixture
def app(launch, demo, tmp_path):
    Library(tmp_path / "few.mvlib", create=True).put(list(Library(demo[1]))[:4])
    return launch(library=tmp_path / "few.mvlib")


def is_asking(app):
    return any(dialog.isVisible() for dialog in app.window.findChildren(QDialog))


def test_the_lesions_that_are_not_excluded_are_written_in_the_chosen_format(app, tmp_path):
    app.keys("Ctrl+3")
    gallery = app.window.go("Library").gallery
    excluded, *others = gallery.listed
    gallery.select(excluded)
    app.keys("Ctrl+Shift+X", "Ctrl+Shift+L")
    app.choose(app.dialog.findChild(QComboBox), "coco")
    app.press("Choose folder", app.dialog)
    app.give_file(tmp_path)

    (folder,) = tmp_path.glob("few-coco-*")
    labels = csv.DictReader((folder / "labels.csv").read_text("utf-8-sig").splitlines())
    assert sorted(row["id"] for row in labels) == sorted(others)
    assert len(list(folder.glob("*.json"))) == 1
    assert app.message == f"The library is exported to {folder}. Lesions: 3. Left out: 1."


@pytest.mark.parametrize("mode", ["Ctrl+B", "Ctrl+T"])
def test_it_is_hidden_with_the_librarys_contents(app, mode):
    action = app.session.commands["library.export"]
    app.keys(mode, "Ctrl+3", "Ctrl+Shift+L")
    assert not action.isVisible()
    assert not is_asking(app)

    app.keys(mode, "Ctrl+Shift+L")
    assert action.isVisible()
    assert is_asking(app)


def test_quitting_meanwhile_asks_first(app, tmp_path):
    exporting._export(app.session, tmp_path / "few.mvlib", "table", tmp_path)
    assert not app.window.close()
    app.window.findChild(QDialog).reject()
    app.settle()
    assert list(tmp_path.glob("few-table-*/lesions.csv"))


def test_it_asks_for_a_library_first(launch):
    app = launch()
    app.keys("Ctrl+Shift+L")
    assert app.message == "Open the library to export first."
