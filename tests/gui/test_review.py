"""The main job: from a click to references, and the contour tools."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.imaging.files import read_image
from mammoview.imaging.masks import trace
from mammoview.imaging.polygons import overlap
from mammoview.library.importing import add_source
from mammoview.model.labels import Labels
from mammoview.review.sharing import save_annotations
from mammoview.store.library import Library
from mammoview.store.pseudonyms import reader_pseudonym
from tests import making
from tests.headless import stored_outlines
from tests.making import circle


def test_a_click_gives_contour_measures_and_references(app, phantom):
    truth = phantom.masses[0][0]
    app.click(truth.centroid)
    panel = app.review.panel
    strip = app.review.strip
    assert overlap(app.lesion.contour, truth) > 0.8
    assert app.lesion.origin == "automatic"
    assert panel.summary.size_text.text().endswith(" mm")
    assert panel.summary.dimension.value.text().startswith("Fractal dimension 1.")
    similarities = [card.similarity for card in app.cards]
    assert len(similarities) == 15
    assert similarities == sorted(similarities, reverse=True)
    assert strip.headline.text() == f"Like benign masses: {sum(card.word == 'benign' for card in app.cards)} of 15"
    assert "turned out to be cancer" in strip.explanation.text()
    assert "do not exclude cancer" in strip.notes.text()
    assert "SYNTHETIC" in strip.title.text()
    app.pick(strip.references, 0)
    query, reference = app.review.beside.viewer.panes
    app.wheel(3, reference)
    assert query.viewport.scale == pytest.approx(reference.viewport.scale) != query.home.scale
    assert app.review.beside.table.rowCount() > 8


def test_a_real_mass_against_the_real_library(data, launch, tmp_path):
    table = making.write_rows(tmp_path / "some.csv", making.rows_of(data / "cbis" / "lesions.csv")[:100])
    assert add_source(tmp_path / "cbis.mvlib", table).added == 100
    record = next(row for row in read_lesion_table(data / "mias" / "lesions.csv") if row.id == "mdb028")
    app = launch(record.image, library=tmp_path / "cbis.mvlib")
    app.click(record.click)
    assert overlap(app.lesion.contour, trace(read_image(record.mask).pixels > 0)) > 0.85
    assert app.review.panel.summary.size_text.text().endswith(" mm")  # MIAS is known by its names.
    assert [card.key[:2] for card in app.cards] == ["P_"] * 15


def test_every_way_to_draw_and_undo_and_the_work_is_there_on_reopening(app, launch, case, phantom):
    box = phantom.masses[0][0].box.grown(8)
    ring = circle(40, (120, 300), 24)
    app.keys("B")
    app.drag(box.low, box.high)
    app.keys("F")
    app.drag(*ring.points)
    app.keys("G")
    for corner in ((40, 500), (100, 500), (300, 400), (100, 580)):
        app.click(corner)
        if corner[0] == 300:
            app.keys("Backspace")
    app.keys("Return", "W")
    for point in phantom.masses[1][0].points[::60]:
        app.click(point)
    app.keys("Return")
    lesions = app.outlines
    assert [one.origin for one in lesions] == ["automatic", "drawn", "drawn", "drawn"]
    assert [one.contour.area for one in lesions[1:3]] == pytest.approx([ring.area, 2400])
    assert len(lesions[3].contour) > 40
    assert overlap(lesions[3].contour, phantom.masses[1][0]) > 0.75
    app.keys("Del", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    assert app.outlines == lesions[:3]
    assert launch(case.rename(case.with_name("moved"))).outlines == lesions[:3]


def test_corrections_change_the_measures_and_can_be_undone(app, phantom):
    app.click(centre := phantom.masses[0][0].centroid)
    app.wheel(6, at=app.panes[0].point(centre))
    first = app.lesion
    areas = []

    def outward(share, at=0.0):
        ring = app.lesion.contour.resampled(100)
        return centre + (ring[int(at * 100)] - centre) * share

    for key, stroke in (
        ("U", lambda: [outward(0.7), outward(1.2)]),
        ("X", lambda: [outward(1.3, 0.3)]),
        ("D", lambda: [outward(1, 0.5), outward(1.4, 0.55), outward(1, 0.6)]),
        ("V", lambda: [outward(1, 0.8), outward(1.3, 0.8)]),
    ):
        app.keys(key)
        app.drag(*stroke())
        areas.append(app.session.answers.measurements.views[0].measures["area_px"])
        assert areas[-1] == pytest.approx(app.lesion.contour.area)
    assert (np.diff([first.contour.area, *areas]) > 5).all()
    rough = app.lesion.contour.perimeter
    app.keys("S")
    assert app.lesion.origin == "corrected"
    assert app.lesion.contour.perimeter < rough
    app.keys(*["Ctrl+Z"] * 5)
    assert app.lesion == first


def test_the_wheel_and_keys_step_through_other_sizes(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    best = app.lesion.contour
    app.wheel(1, keys=Qt.KeyboardModifier.ShiftModifier)
    assert app.lesion.contour != best
    assert app.lesion.origin == "automatic"
    assert "Candidate 2" in app.message
    app.keys("[")
    assert app.lesion.contour == best


def test_labels_by_key_then_into_the_library_and_never_its_own_reference(app, phantom, library):
    app.click(phantom.masses[0][0].centroid)
    app.keys("2", "4", "5", "5", "6", "7", "8")
    QTest.keyClicks(app.review.panel.notes, "<b>see 1</b>")
    app.keys("Return", "A")
    assert app.lesion.labels == Labels("malignant", "biopsy", "oval", "circumscribed", "0", notes="<b>see 1</b>")
    entry = Library(library).entries([app.lesion.id])[app.lesion.id]
    assert entry.labels.diagnosis == "malignant"
    assert entry.labels.notes == ""
    assert app.lesion.id not in [card.key for card in app.cards]
    app.keys("A")
    assert "already" in app.message
    app.keys("1", "A")
    assert any("from malignant to benign" in label.text() for label in app.dialog.findChildren(QLabel))
    app.press("Update")
    assert Library(library).entries([entry.id])[entry.id].labels.diagnosis == "benign"
    assert {label.textFormat() for label in app.review.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_with_no_library_the_strip_says_how_and_adding_starts_one(launch, case, phantom, tmp_path):
    app = launch(case)
    app.click(phantom.masses[0][0].centroid)
    assert "none is open" in app.review.strip.notice.text()
    app.press("Add to library")
    app.give_file(tmp_path / "mine")
    assert len(Library(tmp_path / "mine.mvlib")) == 1
    assert "no other patient" in app.review.strip.notice.text()


def test_each_mishap_gets_a_message_and_nothing_is_lost(app, case, phantom, tmp_path, monkeypatch, home):
    app.click(phantom.masses[0][0].centroid)
    kept = app.outlines
    (tmp_path / "nothing").mkdir()
    (tmp_path / "text.mvlib").write_text("words " * 99)
    Library(tmp_path / "empty.mvlib", create=True)
    app.click((630, 10))
    assert "on air" in app.message
    app.keys("G")
    app.click((50, 400))
    app.click((90, 400))
    app.keys("Return", "C")
    assert "three points" in app.message
    app.drop(tmp_path / "nothing")
    assert "nothing: holds no" in app.message
    app.drop(tmp_path / "text.mvlib")
    assert "not a mammoview library" in app.message
    assert len(app.cards) == 15
    app.drop(tmp_path / "empty.mvlib")
    assert "library is empty" in app.review.strip.notice.text()
    monkeypatch.setattr("mammoview.review.outlining.segment", lambda *_: {}["Jane Doe"])
    app.click(phantom.masses[1][0].centroid)
    log = (home / "mammoview.log").read_text()
    assert "unexpected" in app.message
    assert "KeyError" in log
    assert "Jane" not in log + app.message
    (home / "mammoview.log").unlink()
    assert app.outlines == kept
    (tmp_path / "cut.dcm").write_bytes(case.read_bytes()[:50_000])
    app.drop(tmp_path / "cut.dcm")
    assert "cut.dcm" in app.message
    assert "cut off" in app.panes[0].shown.waiting
    assert stored_outlines() == kept


def test_search_options_feedback_and_the_nearest_of_each(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    strip = app.review.strip
    learned = [card.key for card in app.cards]
    app.press("Nearest of each")
    assert [pane.shown.title for pane in app.review.beside.viewer.panes] == ["Benign", "This mass", "Malignant"]
    app.pick(strip.references, 0)
    app.press("Not similar")
    assert learned[0] not in [card.key for card in app.cards]
    assert strip.headline.text() == "Undecided"
    app.session.answers.forget_feedback()
    app.choose(strip.options.measure, "paper")
    assert [card.key for card in app.cards] != learned
    strip.options.k.setValue(5)
    app.choose(strip.options.margin, "obscured")
    assert [card.caption.split(", ")[-1] for card in app.cards] == ["obscured"] * 5


def test_two_readers_blind_then_compared_and_one_approved(app, start, case, phantom, library, tmp_path):
    centre = phantom.masses[0][0].centroid
    colleague = start("second reader", tmp_path / "theirs.sqlite").open(case)
    colleague.review.draw(colleague.image(), circle(40, centre))
    colleague.review.labelling.relabel(diagnosis="benign", proof="biopsy")
    theirs = colleague.review.selected
    save_annotations(colleague.review.annotations.source(), None, tmp_path / "theirs.mvann")
    app.keys("Ctrl+B")
    app.drop(tmp_path / "theirs.mvann")
    app.keys("F")
    app.drag(*circle(20, centre, 90).points)
    assert app.outlines == [app.lesion]
    assert app.cards == []
    assert not app.review.panel.readers_fold.isVisible()
    app.keys("Ctrl+B")
    assert "second reader: Dice 0.40, Hausdorff distance 5.0 mm" in app.review.panel.readers.agreement.text()
    app.keys(".", "Shift+A", ".", "A")
    assert [entry.author for entry in Library(library).entries(Library(library).ids(image=theirs.image)).values()] == [
        reader_pseudonym("second reader")
    ]


def test_suggestions_and_calcification_marks(app, case, phantom):
    app.keys("Ctrl+F")
    (found,) = app.review.suggestions.found.values()
    assert all(any(mass.contains(one.click) for one in found) for mass, _ in phantom.masses)
    app.keys("K")
    marks = app.review.calcifications
    few = int(marks.count.text().split()[0])
    marks.slider.setValue(5)
    assert int(marks.count.text().split()[0]) > few
    marks.slider.setValue(99)
    app.click((100, 400))
    assert marks.count.text().split()[0] == "1"
    assert app.state.findings.marks(app.panes[0].image).added == (pytest.approx((100, 400)),)
    app.keys("Ctrl+Z")
    assert marks.count.text().split()[0] == "0"


def test_exports_from_the_window(app, phantom, tmp_path):
    app.click(phantom.masses[0][0].centroid)
    app.keys("Ctrl+E")
    app.press("Choose folder")
    app.give_file(tmp_path)
    (folder,) = tmp_path.glob("mammoview-table-*")
    assert [row.outline for row in read_lesion_table(folder / "lesions.csv")] == [app.lesion.contour]
    app.keys("Ctrl+P")
    app.give_file(tmp_path / "sheet.pdf")
    app.keys("Ctrl+Shift+S")
    app.press("Choose file")
    app.give_file(tmp_path / "mine.mvann")
    assert (tmp_path / "sheet.pdf").read_bytes()[:4] == b"%PDF"
    assert "1 lesion saved" in app.message


def test_work_that_cannot_be_stored_is_announced_and_offered_a_way_out(launch, case, phantom, home, tmp_path):
    (home / "annotations.sqlite").mkdir(parents=True)
    app = launch(case)
    app.dialog.accept()  # It says that earlier annotations cannot be read.
    app.click(phantom.masses[0][0].centroid)
    assert "Not saved" in app.message
    assert not app.window.close()
    lesion = app.lesion
    app.press("Save to a file")
    app.give_file(tmp_path / "rescued.mvann")
    assert not app.window.isVisible()
    assert lesion.id in (tmp_path / "rescued.mvann").read_text()


def test_linked_views_cannot_disagree_on_the_diagnosis(launch, tmp_path):
    for seed, view in enumerate(("CC", "MLO"), 1):
        making.phantom(seed, "L", view).save(tmp_path / f"{view}.dcm", "P")
    app = launch(tmp_path / "CC.dcm", tmp_path / "MLO.dcm")
    for pane, keys in zip(app.panes, (("2", "4"), ("1", "9"))):
        seed = 2 if pane.image.header.view == "MLO" else 1
        app.keys("Esc")  # Or the click would take the offer, and link them at once.
        app.click(making.phantom(seed, "L", pane.image.header.view).masses[0][0].centroid, pane=pane)
        app.keys(*keys)
    assert "different diagnoses" in app.message
    assert app.lesion.mass == ""
    app.keys("Ctrl+Z", "9")
    labels = {(one.labels.diagnosis, one.labels.proof, one.mass) for one in app.outlines}
    assert labels == {("malignant", "biopsy", app.lesion.mass)}
    assert app.lesion.mass


def test_hiding_identity_takes_a_file_name_out_of_messages(launch, case):
    cut = case.with_name("JONES.dcm")
    cut.write_bytes(case.read_bytes()[:50_000])
    app = launch(cut)
    assert "JONES" in app.message
    app.keys("J")
    assert app.message == ""
    assert "JONES" not in app.panes[0].shown.waiting
