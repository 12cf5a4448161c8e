"""The strip's tiles, and the gallery of references."""

import numpy as np
import pydicom
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtTest import QTest

from mammoview.gui.widgets.card_grid import page_grid
from mammoview.gui.widgets.cards import tick_area
from mammoview.model.edits import Place
from tests.gui.driver import LEFT, RIGHT


@pytest.fixture
def clicked(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    return app


def chosen(app):
    return app.session.answers.chosen_references(app.lesion)


def tiles(wall):
    return [card.pictures[0].tile for card in wall.cards]


@pytest.mark.parametrize(("width", "height", "views"), [(1920, 1070, 1), (1920, 1070, 2), (1536, 1900, 1)])
def test_a_page_holds_eight_references_at_300_pixels(width, height, views):
    grid = page_grid(width, height, 16, views)
    assert grid.cells - 1 >= 8
    assert grid.side >= 300
    assert page_grid(2 * width, 2 * height, 16, views).side > 1.3 * grid.side


def test_the_strip_grows_shows_whole_cards_and_takes_a_tick(clicked):
    strip = clicked.review.strip
    view = strip.references
    small = view.side_of(0)
    clicked.window.resize(1920, 1200)
    clicked.settle()
    assert view.side_of(0) > 1.5 * small
    assert clicked.cards[0].pictures[0].image.width() == view.side_of(0)
    assert view.viewport().width() % view.card_size(0).width() == 0

    box = tick_area(view.pictures_in(QRectF(view.visualRect(view.cards.index(1))), 1))
    QTest.mouseClick(view.viewport(), LEFT, pos=box.center().toPoint())
    assert chosen(clicked) == [clicked.cards[1].key]
    assert clicked.review.beside is None

    strip.options.k.setValue(5)
    assert strip.options.isChecked()
    assert strip.options.text() == "Search options: 1 set"


def test_one_zoom_and_window_for_all_with_pages_context_and_label_keys(clicked):
    app = clicked
    app.keys("F8")
    gallery = app.review.galleries.page
    wall = gallery.wall
    assert not app.review.viewer.isVisible()
    before = tiles(wall)
    app.wheel(2, pane=wall)
    assert np.allclose([old.field_mm / new.field_mm for old, new in zip(before, tiles(wall))], 1.44)
    before = tiles(wall)
    app.drag(QPointF(400, 100), QPointF(400, 160), pane=wall, button=RIGHT)
    assert all(new.pixels.mean() < old.pixels.mean() - 10 for old, new in zip(before, tiles(wall)))
    app.keys("Home", "Shift+G")
    assert all(np.ptp(tile.outline, axis=0).max() > 0.45 for tile in tiles(wall))

    last_on_first_page = wall.places[-1]
    app.keys("Right")
    assert wall.places[0] == last_on_first_page + 1
    app.keys("PgUp", "Down", "Shift+I", "2")
    assert gallery.details.context.context.view.entry.id == app.cards[0].key
    assert chosen(app) == [app.cards[0].key]
    assert wall.cards[0].caption == "malignant"
    app.keys("Esc", "Esc")
    assert app.review.viewer.isVisible()
    assert app.lesion is not None


def test_its_own_window_follows_the_selection_and_hides_what_the_modes_hide(clicked):
    app = clicked
    app.keys("Shift+F8")
    window = app.review.galleries.window
    assert window.isWindow()
    assert app.review.viewer.isVisible()
    app.keys("Down", "Ctrl+T", window=window)
    assert window.wall.cards == []
    assert window.verdict.headline.text() == "Your call?"
    assert not window.details.isVisible()
    app.keys("Ctrl+T", "J", window=window)
    assert "Patient" not in window.title.text()
    app.keys("Ctrl+B", window=window)
    assert window.wall.cards == []
    assert window.verdict.headline.text() == ""

    app.keys("Ctrl+B", window=window)
    outline = app.lesion
    app.state.case_editor.history.do("Kind", {Place(outline.finding, "kind", outline.image): "asymmetry"})
    assert window.wall.cards == []
    assert "not a mass" in window.notice.text()
    assert "not a mass" in app.review.strip.notice.text()

    window.resize(700, 500)
    app.keys("Esc", window=window)
    assert not window.isVisible()
    window.resize(650, 400)
    app.settle()
    app.keys("Shift+F8")
    assert window.height() == 500
    window.close()


def test_views_keep_one_order_and_the_next_case_never_gets_these_references(launch, phantom, library, tmp_path):
    (tmp_path / "cases").mkdir()
    for number, (patient, view) in enumerate((("A", "CC"), ("A", "MLO"), ("B", "CC"))):
        path = tmp_path / "cases" / f"{patient}-{view}.dcm"
        phantom.save(path, patient)
        dataset = pydicom.dcmread(path)
        pixels = dataset.pixel_array.copy()
        pixels[0, 0] += number  # So that they are three images.
        dataset.PixelData = pixels.tobytes()
        dataset.ViewPosition = view
        dataset.pop("ViewCodeSequence", None)
        dataset.StudyInstanceUID = f"1.2.{ord(patient)}"
        dataset.SOPInstanceUID = f"1.2.3.{number}"
        dataset.save_as(path)
    app = launch(tmp_path / "cases", library=library)
    for known in sorted(app.state.findings.images.values(), key=lambda one: one.image.header.view):
        app.state.draw(known.image, phantom.masses[1][0])
    app.keys("9", "F8")
    wall = app.review.galleries.page.wall
    assert app.state.findings.image_of(app.lesion).header.view == "MLO"
    assert [one.corner.split()[-1] for one in wall.cards[0].pictures] == ["CC", "MLO"]

    app.keys("N", settle=False)
    assert wall.cards == []
    app.settle()
    assert app.review.galleries.covers_images
    assert "No mass is selected" in app.review.galleries.page.notice.text()
