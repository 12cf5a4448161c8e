"""Warped pairs, regions paired by hand, and cohorts, in the real window."""

import cv2
import numpy as np
import pytest

from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import read_pairs
from mammoview.studies.film.pair import Side
from tests import making
from tests.making import circle, write_rows


def pair_table(folder, *pairs):
    rows = [{"film": film, "ffdm": ffdm, "film_mm": 0.25, "ffdm_mm": 0.25} for film, ffdm in pairs]
    return write_rows(folder / "pairs.csv", rows)


def opened(launch, table):
    app = launch()
    compare = app.window.go("Compare")
    app.drop(table)
    return app, compare


def test_each_image_of_a_warped_pair_is_outlined_by_itself_and_trust_is_shown(launch, tmp_path):
    phantom = making.phantom(4)
    y, x = np.indices(phantom.pixels.shape, "f4")
    write_png(tmp_path / "ffdm.png", phantom.pixels)
    write_png(tmp_path / "film.png", cv2.remap(phantom.pixels, x + 16 * np.sin(y / 80), y, cv2.INTER_CUBIC))
    app, compare = opened(launch, pair_table(tmp_path, ("film.png", "ffdm.png")))
    editor = compare.view.editor
    film, ffdm = compare.view.viewer.panes
    assert "with a warp" in compare.view.quality.text()

    plain = app.grab(ffdm)
    app.keys("Shift+Z")
    assert compare.view.trust_map.isVisible()
    assert app.grab(ffdm).tobytes() != plain.tobytes()

    centre = phantom.masses[0][0].centroid
    app.keys("C")
    app.click(centre, pane=ffdm)
    on_film = editor.regions.drawings.contour(Side.FILM)
    assert on_film.centroid == pytest.approx(centre - (16 * np.sin(centre[1] / 80), 0), abs=3)
    assert editor.contour(Side.FILM).centroid == pytest.approx(centre, abs=3)
    assert editor.contour(Side.FILM).area != pytest.approx(editor.contour(Side.FFDM).area, rel=1e-4)
    assert compare.panel.measures.rowCount() > 10

    # An undo that overtakes a click takes back that click, and not the one before.
    editor.prompt(ffdm.image, tuple(phantom.masses[1][0].centroid))
    editor.take_back(redo=False)
    app.settle()
    assert editor.regions.drawings.contour(Side.FILM) == on_film

    app.keys("Ctrl+Z", "F")
    app.drag(*circle(30, centre, 40).points, pane=film)
    assert editor.contour(Side.FFDM) is None
    assert compare.panel.measures.rowCount() == 0


def test_boxes_paired_by_hand_reach_the_study_and_the_table_after_a_restart(launch, table, tmp_path):
    images = table.parent
    pairs = pair_table(tmp_path, (images / "1.png", images / "1.png"), (images / "3.png", images / "1.png"))
    app, compare = opened(launch, pairs)
    app.keys("N", "B")
    for pane in compare.view.viewer.panes:
        app.drag((60, 350), (220, 510), pane=pane)
    app.window.close()

    app, compare = opened(launch, pairs)
    app.press("Study all pairs")
    assert [pair["region"] for pair in compare.study.report.summary["pairs"]] == ["automatic", "by hand"]
    app.press("Back to the pairs")
    app.press("Save as a table")
    app.give_file(tmp_path / "saved.csv")
    first, second = read_pairs(tmp_path / "saved.csv")
    assert first.box is None
    assert second.box.low == pytest.approx((60, 350), abs=2)
    assert second.film_box.size == pytest.approx((160, 160), abs=3)


def test_two_cohorts_are_studied_from_a_table(launch, table, tmp_path):
    rows = [
        {"id": name, "image": table.parent / name, "modality": modality, "row_mm": 0.25, "column_mm": 0.25}
        for name, modality in (("1.png", "film"), ("3.png", "digital"))
    ]
    app = launch()
    compare = app.window.go("Compare")
    app.press("Two cohorts")
    app.press("One table")
    app.give_file(write_rows(tmp_path / "cohorts.csv", rows))
    assert compare.study.isVisible()
    assert compare.study.report.summary["cohorts"]["film"]["subjects"] == 1
    app.press("Back to the pairs")
    assert not compare.view.isVisible()
