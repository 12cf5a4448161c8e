"""Library, Evaluate, Compare, Slides and the archive, in the real window."""

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from mammoview.batch.running import Batch
from mammoview.gui.widgets.table import Table
from mammoview.store.library import Library
from mammoview.studies.film.regions import Side
from mammoview.studies.film.simulation import simulate_pairs
from tests import making
from tests.gui.driver import LEFT
from tests.making import circle, write_rows
from tests.servers import PASSWORD, USER


def test_the_library_is_filtered_edited_and_restored(app, library):
    app.keys("Ctrl+3")
    workspace = app.window.go("Library")
    store = Library(library)
    gallery = workspace.gallery
    count = len(store)
    QTest.keyClicks(gallery.filter, "spiculated")
    app.choose(gallery.order, "diameter_mm")
    references = app.session.library.snapshot.references
    assert set(references.margin[gallery.listing.rows]) == {"spiculated"}
    assert (np.diff(references.feature("diameter_mm")[gallery.listing.rows]) >= 0).all()
    app.pick(gallery.view, 1)
    before = workspace.entry
    app.qtbot.waitUntil(lambda: bool(gallery.view.cards.card_at(1).pictures), timeout=20_000)
    gallery.view.setFocus()
    app.keys("3", "Ctrl+Shift+X", "Ctrl+R")
    dialog = app.dialog
    app.keys("F", window=dialog)
    app.drag(*circle(30, dialog.viewer.panes[0].focus.centre, 40).points, pane=dialog.viewer.panes[0])
    app.press("Save to library")
    after = store.entries([before.id])[before.id]
    assert after.labels.diagnosis == "normal"
    assert after.excluded
    assert after.origin == "drawn"
    assert after.contour.centroid == pytest.approx(before.contour.box.centre, abs=0.1)
    app.keys("Del")
    assert len(store) == count - 1
    app.qtbot.waitUntil(lambda: bool(workspace.map.points), timeout=20_000)
    assert len(workspace.map.points.thin.data) == pytest.approx(count / 10, abs=2)
    app.keys(*["Ctrl+Z"] * 4)
    assert store.entries([before.id])[before.id] == before


def test_importing_from_the_window_reports_and_can_be_undone(launch, table, tmp_path):
    app = launch()
    app.keys("Ctrl+3", "Ctrl+I")
    app.dialog.findChild(QLineEdit).setText(
        str(write_rows(tmp_path / "t.csv", [*making.rows_of(table), {"id": "bad", "image": "gone"}]))
    )
    app.press("Import", app.dialog)
    app.give_file(tmp_path / "new.mvlib")
    assert "6 added" in app.message
    assert "row 8" in app.window.banner.details[0]
    assert len(app.window.go("Library").gallery.listing.rows) == 6
    app.keys("Ctrl+Z")
    assert len(Library(tmp_path / "new.mvlib")) == 0


def test_evaluate_shows_every_section_opens_a_case_and_exports(app, tmp_path):
    app.keys("Ctrl+4")
    view = app.window.go("Evaluate").view
    titles = [section.title for section in view.report.sections]
    for row, section in enumerate(view.report.sections):
        view.contents.setCurrentRow(row)
        app.qtbot.waitUntil(
            lambda section=section: len(view.findChildren(pg.PlotWidget)) == len(section.charts), timeout=20_000
        )
    app.press("Export report")
    app.give_file(tmp_path)
    assert len(list(tmp_path.glob("mammoview-report-*/report.html"))) == 1
    view.contents.setCurrentRow(titles.index("Reliability and errors"))
    app.qtbot.waitUntil(lambda: not view.is_drawing, timeout=20_000)
    errors = view.findChildren(Table)[-1]
    wrong = errors.item(0, 0).text()
    app.pick(errors, 0)
    assert app.window.go("Library").entry.id == wrong


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    simulate_pairs(folder, 2, batch=Batch(jobs=1))
    return folder


def test_a_pair_is_aligned_blended_and_measured_on_both(launch, pairs):
    app = launch()
    app.keys("Ctrl+2")
    compare = app.window.go("Compare")
    app.drop(pairs / "ffdm", pairs / "film")
    view = compare.view
    panel = compare.panel
    film, ffdm = view.viewer.panes
    assert view.quality.text()[:7] == "Aligned"
    assert panel.textures.rowCount() == 12
    assert view.editor.pair.film.spacing.row_mm == pytest.approx(0.05)
    centre = view.editor.box(Side.FILM).centre
    before = panel.textures.item(0, 1).text()
    app.choose(panel.levels, "32")
    assert float(panel.textures.item(0, 1).text()) == pytest.approx(float(before) / 8, rel=0.1)
    app.wheel(5, film, at=film.point(centre))
    assert ffdm.to_widget(centre) == pytest.approx(film.to_widget(centre), abs=1)
    app.keys("F")
    app.drag(*circle(80, centre, 60).points, pane=film)
    app.drag(*circle(80, centre, 60).points, pane=ffdm)
    assert [float(panel.measures.item(1, side).text()) for side in (1, 2)] == pytest.approx([16, 16], rel=0.025)
    app.keys("R")
    app.drag(centre - 150, centre + 150, pane=ffdm)
    assert np.corrcoef(*(grey for _, grey in panel.profiles.curves))[0, 1] > 0.8
    app.keys("Shift+C")
    pictures = []
    for _ in range(4):
        app.keys("Z")
        pictures.append(app.grab(view.viewer.panes[0]))
    assert len({picture.tobytes() for picture in pictures}) == 4
    assert np.median(pictures[-1][100:-100, 200:-200]) == pytest.approx(128, abs=10)
    app.keys("N")
    assert view.editor.pair.ffdm.header.path.stem == "simulated-02"
    app.drop(pairs / "pairs.csv")
    app.press("Study all pairs")
    compare.study.contents.setCurrentRow(1)
    app.qtbot.waitUntil(lambda: bool(compare.study.findChildren(pg.PlotWidget)))
    app.qtbot.wait(200)
    chart = compare.study.findChildren(pg.PlotWidget)[0]
    point = chart.getPlotItem().items[0].points()[1].pos()
    QTest.mouseClick(chart.viewport(), LEFT, pos=chart.mapFromScene(chart.getViewBox().mapViewToScene(point)))
    app.settle()
    assert compare.list.currentRow() == 1
    assert view.isVisible()


def test_a_failed_fit_is_never_shown_as_aligned_and_regions_are_paired_by_hand(launch, table):
    app = launch()
    app.keys("Ctrl+2")
    compare = app.window.go("Compare")
    app.drop(table.parent / "1.png", table.parent / "3.png")
    app.keys("Z", "B")
    view = compare.view
    assert view.quality.text()[:12] == "Not matching"
    assert [pane.shown.flags[0] for pane in view.viewer.panes] == ["Not aligned"] * 2
    for pane, rows in zip(view.viewer.panes, (0, 12)):
        app.drag((60, 350), (250, 520), pane=pane)
        assert compare.panel.textures.rowCount() == rows
    app.press("Landmarks")
    for pane in view.viewer.panes:
        app.click((80, 300), pane=pane)
        app.click((250, 560), pane=pane)
    app.press("Fit to landmarks")
    assert not view.editor.pair.fit.matched
    assert len(compare.pairs[0].landmarks[0]) == 2


def test_a_study_comes_from_the_archive_and_the_password_is_stored_nowhere(launch, pacs, home):
    app = launch()
    app.keys("Ctrl+K")
    dialog = app.dialog
    for field, text in (
        (dialog.login.url, pacs.url),
        (dialog.login.user, USER),
        (dialog.login.secret, "wrong"),
        (dialog.patient, "P"),
    ):
        field.setText(text)
    app.press("Search")
    assert "refused the login" in dialog.status.text()
    dialog.login.secret.setText(PASSWORD)
    app.press("Search")
    app.press("Open study")
    assert len(app.review.cases.listed) == 3
    assert app.state.case.date == "2024-01-01"
    assert app.state.images.prior.date == "2022-01-01"
    app.keys("F")
    app.drag(*circle(15, (80, 200), 20).points)
    assert "SEG" not in pacs.search("P")[0].modalities
    app.keys("Ctrl+Shift+K")
    app.press("Send")
    assert "stored 3 objects" in app.message
    assert "SEG" in pacs.search("P")[0].modalities
    app.window.close()
    assert [path.name for path in home.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []


def test_an_undone_removal_comes_back_into_view(app):
    app.keys("Ctrl+3")
    gallery = app.window.go("Library").gallery
    app.pick(gallery.view, 1)
    chosen = gallery.selected
    gallery.view.setFocus()
    app.keys("Del", "Ctrl+Z")
    assert gallery.selected == chosen
    assert gallery.view.viewport().rect().contains(gallery.view.visualRect(gallery.view.currentIndex()))
