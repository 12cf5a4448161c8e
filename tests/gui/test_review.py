"""The main job: from a click to references, and the contour tools."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.gui.review import findings
from mammoview.imaging.files import read_image
from mammoview.imaging.masks import trace
from mammoview.imaging.polygons import overlap
from mammoview.library.importing import add_source
from mammoview.review.desk import Desk
from mammoview.store.library import Library
from tests import making
from tests.making import circle


def test_a_click_gives_contour_measures_and_references(app, phantom):
    truth = phantom.masses[0][0]
    app.click(truth.centroid)
    panel, strip = app.review.panel, app.review.strip
    assert (overlap(app.lesion.contour, truth) > 0.8, app.lesion.origin) == (True, "automatic")
    assert panel.size_text.text().endswith(" mm")
    assert (len(panel.measures.rows["The retrieval paper's 14"].values), len(panel.measures.log_log.dots)) == (14, 7)
    similarities = [card.similarity for card in app.cards]
    assert (len(similarities), similarities == sorted(similarities, reverse=True)) == (15, True)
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
    table = making.write_rows(tmp_path / "some.csv", making.rows_of(data / "cbis" / "lesions.csv")[:200])
    assert add_source(tmp_path / "cbis.mvlib", table).added == 200
    record = next(row for row in read_lesion_table(data / "mias" / "lesions.csv") if row.id == "mdb028")
    app = launch(record.image, library=tmp_path / "cbis.mvlib")
    app.click(record.click)
    assert overlap(app.lesion.contour, trace(read_image(record.mask).pixels > 0)) > 0.85
    assert app.review.panel.size_text.text().endswith(" px")
    assert [card.key[:2] for card in app.cards] == ["P_"] * 15


def test_every_way_to_draw_and_undo_and_the_work_is_there_on_reopening(app, launch, case, phantom):
    box, ring = phantom.masses[0][0].box.grown(8), circle(40, (120, 300), 24)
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
    lesions = app.review.marking.lesions()
    assert [one.origin for one in lesions] == ["automatic", "drawn", "drawn", "drawn"]
    assert [one.contour.area for one in lesions[1:3]] == pytest.approx([ring.area, 2400])
    assert (len(lesions[3].contour) > 40, overlap(lesions[3].contour, phantom.masses[1][0]) > 0.75) == (True, True)
    app.keys("Del", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    assert app.review.marking.lesions() == lesions[:3]
    assert launch(case.rename(case.with_name("moved"))).review.marking.lesions() == lesions[:3]


def test_corrections_change_the_measures_and_can_be_undone(app, phantom):
    app.click(centre := phantom.masses[0][0].centroid)
    app.wheel(6, at=app.panes[0].point(centre))
    first, areas = app.lesion, []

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
        areas.append(app.review.findings.measurements.views[0].measures["area_px"])
        assert areas[-1] == pytest.approx(app.lesion.contour.area)
    assert (np.diff([first.contour.area, *areas]) > 5).all()
    rough = app.lesion.contour.perimeter
    app.keys("S")
    assert (app.lesion.origin, app.lesion.contour.perimeter < rough) == ("corrected", True)
    app.keys(*["Ctrl+Z"] * 5)
    assert app.lesion == first


def test_the_wheel_and_keys_step_through_other_sizes(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    best = app.lesion.contour
    app.wheel(1, keys=Qt.KeyboardModifier.ShiftModifier)
    assert (app.lesion.contour != best, app.lesion.origin, "Candidate 2" in app.message) == (True, "automatic", True)
    app.keys("[")
    assert app.lesion.contour == best


def test_labels_by_key_then_into_the_library_and_never_its_own_reference(app, phantom, library):
    app.click(phantom.masses[0][0].centroid)
    app.keys("2", "4", "5", "5", "6", "7", "8")
    QTest.keyClicks(app.review.panel.notes, "<b>see 1</b>")
    app.keys("Return", "A")
    assert tuple(vars(app.lesion.labels).values()) == (
        "malignant",
        "biopsy",
        "oval",
        "circumscribed",
        "0",
        "<b>see 1</b>",
    )
    entry = Library(library).entries([app.lesion.id])[app.lesion.id]
    assert (entry.labels.diagnosis, entry.labels.notes, app.lesion.id in [card.key for card in app.cards]) == (
        "malignant",
        "",
        False,
    )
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
    assert "import a public set" in app.review.strip.notice.text()
    app.press("Add to library")
    app.give_file(tmp_path / "mine")
    assert len(Library(tmp_path / "mine.mvlib")) == 1
    assert "another patient" in app.review.strip.notice.text()


def test_each_mishap_gets_a_message_and_nothing_is_lost(app, case, phantom, tmp_path, monkeypatch, home):
    app.click(phantom.masses[0][0].centroid)
    kept = app.review.marking.lesions()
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
    assert ("not a mammoview library" in app.message, len(app.cards)) == (True, 15)
    app.drop(tmp_path / "empty.mvlib")
    assert "library is empty" in app.review.strip.notice.text()
    monkeypatch.setattr("mammoview.gui.viewer.editor.candidates", lambda *_: {}["Jane Doe"])
    app.click(phantom.masses[1][0].centroid)
    log = (home / "mammoview.log").read_text()
    assert ("unexpected" in app.message, "KeyError" in log, "Jane" in log + app.message) == (True, True, False)
    (home / "mammoview.log").unlink()
    assert app.review.marking.lesions() == kept
    (tmp_path / "cut.dcm").write_bytes(case.read_bytes()[:50_000])
    app.drop(tmp_path / "cut.dcm")
    assert ("cut.dcm" in app.message, "cut off" in app.panes[0].shown.waiting, Desk().everything()) == (
        True,
        True,
        kept,
    )


def test_a_late_answer_never_appears_under_another_patient(launch, case, library, phantom, monkeypatch):
    making.phantom(2).save(case.with_name("other.dcm"), "Patient-2")
    app, started, release = (
        launch(case, case.with_name("other.dcm"), library=library),
        threading.Event(),
        threading.Event(),
    )
    search = findings.find_matches
    monkeypatch.setattr(
        findings, "find_matches", lambda *arguments: (started.set(), release.wait(20), search(*arguments))[2]
    )
    app.click(phantom.masses[0][0].centroid, settle=False)
    app.qtbot.waitUntil(started.is_set, timeout=20_000)
    app.review.step_case(1)
    release.set()
    app.qtbot.wait(400)
    assert (app.panes[0].image.header.patient, app.lesion, app.cards, len(Desk().everything())) == (
        "Patient-2",
        None,
        [],
        1,
    )


def test_search_options_feedback_and_the_nearest_of_each(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    strip, learned = app.review.strip, [card.key for card in app.cards]
    app.press("Nearest of each")
    assert [pane.shown.title for pane in app.review.beside.viewer.panes] == ["Benign", "This lesion", "Malignant"]
    app.pick(strip.references, 0)
    app.press("Not similar")
    assert (learned[0] in [card.key for card in app.cards], strip.headline.text()) == (False, "Undecided")
    app.review.findings.forget_feedback()
    app.choose(strip.options.measure, "paper")
    assert [card.key for card in app.cards] != learned
    strip.options.k.setValue(5)
    app.choose(strip.options.margin, "obscured")
    assert [card.caption for card in app.cards] == ["obscured"] * 5


def test_teaching_hides_diagnoses_until_the_reader_commits(launch, table, library):
    app = launch(table, library=library)
    app.keys("Ctrl+T")
    diagnosis = app.review.panel.labels.boxes["diagnosis"]
    assert ({card.word for card in app.cards}, diagnosis.currentText(), app.review.strip.headline.text()) == (
        {"?"},
        "",
        "Your call?",
    )
    assert not any(word in card.tip for card in app.cards for word in ("benign", "malignant"))
    app.press("Malignant")
    assert (
        "You said malignant. It is labelled benign" in app.review.strip.explanation.text(),
        diagnosis.currentText(),
    ) == (True, "benign")


def test_two_readers_blind_then_compared_and_one_approved(app, case, phantom, library, tmp_path):
    from mammoview.exchange.annotation_file import write_annotations
    from mammoview.model.labels import Labels
    from mammoview.model.lesion import Lesion

    centre = phantom.masses[0][0].centroid
    theirs = Lesion(read_image(case).identity, circle(40, centre), labels=Labels("benign"), author="second reader")
    write_annotations(tmp_path / "theirs.mvann", [theirs])
    app.keys("Ctrl+B")
    app.drop(tmp_path / "theirs.mvann")
    app.keys("F")
    app.drag(*circle(20, centre, 90).points)
    assert (app.review.marking.lesions(), app.cards, app.review.panel.tabs.isTabVisible(2)) == ([app.lesion], [], False)
    app.keys("Ctrl+B")
    assert "second reader: Dice 0.40, Hausdorff distance 5.0 mm" in app.review.panel.agreement.text()
    app.keys(".", "Shift+A", ".", "A")
    assert [entry.author for entry in Library(library).entries(Library(library).ids(image=theirs.image)).values()] == [
        "second reader"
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
    assert (marks.count.text().split()[0], Desk().marks(read_image(case).identity).added) == (
        "1",
        (pytest.approx((100, 400)),),
    )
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
    assert ((tmp_path / "sheet.pdf").read_bytes()[:4], "1 lesions saved" in app.message) == (b"%PDF", True)


def test_work_that_cannot_be_stored_is_announced_and_offered_a_way_out(launch, case, phantom, home, tmp_path):
    (home / "annotations.sqlite").mkdir(parents=True)
    app = launch(case)
    app.click(phantom.masses[0][0].centroid)
    assert ("Not saved" in app.message, app.window.close()) == (True, False)
    lesion = app.lesion
    app.press("Save to a file")
    app.give_file(tmp_path / "rescued.mvann")
    assert (app.window.isVisible(), lesion.id in (tmp_path / "rescued.mvann").read_text()) == (False, True)


def test_linked_views_cannot_disagree_on_the_diagnosis(launch, tmp_path):
    for seed, view in enumerate(("CC", "MLO"), 1):
        making.phantom(seed, "L", view).save(tmp_path / f"{view}.dcm", "P")
    app = launch(tmp_path / "CC.dcm", tmp_path / "MLO.dcm")
    for pane, keys in zip(app.panes, (("2", "4"), ("1", "9"))):
        seed = 1 + (pane.image.header.view == "MLO")
        app.click(making.phantom(seed, "L", pane.image.header.view).masses[0][0].centroid, pane=pane)
        app.keys(*keys)
    assert ("different diagnoses" in app.message, app.lesion.mass) == (True, "")
    app.keys("Ctrl+Z", "9")
    labels = {(one.labels.diagnosis, one.labels.proof, one.mass) for one in app.review.marking.lesions()}
    assert labels == {("malignant", "biopsy", app.lesion.mass)} and app.lesion.mass


def test_hiding_identity_takes_a_file_name_out_of_messages(launch, case):
    cut = case.with_name("JONES.dcm")
    cut.write_bytes(case.read_bytes()[:50_000])
    app = launch(cut)
    assert "JONES" in app.message
    app.keys("J")
    assert (app.message, "JONES" in app.panes[0].shown.waiting) == ("", False)
