"""Reporting in the window: the keys, the panel, the list, and what goes out."""

import subprocess

import pydicom
import pytest
from pydicom.sr._concepts_dict import concepts
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mammoview.exchange.archive.web import WebArchive
from mammoview.gui.archive_login import Login
from mammoview.gui.review.report_pdf import report_pdf
from mammoview.model.labels import CATEGORIES
from mammoview.review.deidentifying import Deidentifier
from mammoview.review.reporting.figures import NO_FIGURES
from mammoview.review.reporting.sending import report_objects
from mammoview.review.reporting.study_report import deidentified
from tests import servers
from tests.gui.driver import LEFT
from tests.headless import small_image
from tests.making import circle, needs


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "cases"
    folder.mkdir()
    name = {"SpecificCharacterSet": "ISO_IR 192", "PatientName": "Иванова^Zoë", "SeriesInstanceUID": "1.2.3"}
    small_image(folder / "0.dcm", 0, "ID7001", **name)
    small_image(folder / "1.dcm", 1, "ID7001", ImageLaterality="R", **name)
    small_image(folder / "2.dcm", 2, "ID7002")
    small_image(folder / "3.dcm", 3, "ID7003")
    return folder


def draw(app, **labels):
    app.state.draw(app.panes[-1].ready, circle(8, (30, 30), 24))
    app.state.labelling.relabel(**labels)
    app.settle()


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def items_of(item):
    for child in item.get("ContentSequence", ()):
        yield child
        yield from items_of(child)


def test_two_keys_report_a_normal_study_and_a_copy_is_of_the_study_that_it_names(launch, folder, monkeypatch):
    monkeypatch.setattr("mammoview.review.reporting.reporter._DOUBLE_PRESS_SECONDS", 600)
    app = launch(folder)
    cases = app.review.cases
    app.keys("Alt+2", "F9", "F9", "Ctrl+Shift+R", settle=False)
    app.settle()
    assert not app.session.commands["report.finish"].autoRepeat()
    assert app.state.case.title == "ID7002"
    assert cases.words(app.state.case).state == ""
    assert cases.words(cases.listed[0]).categories == "R 1 · L 1"
    assert cases.progress.text() == "1 of 3 done"
    assert app.message == "Copied the final report of ID7001 of 2024-01-01."
    assert "Patient: Иванова Zoë, id ID7001" in QApplication.clipboard().text()

    app.keys("Alt+4", "J", "Ctrl+Shift+R")
    assert app.message == "Copied the DRAFT, de-identified report of Case 2."
    text = QApplication.clipboard().text()
    assert "Extremely dense (d)" in text
    assert "ID700" not in text
    assert "2024" not in text


def test_the_panel_says_what_is_missing_and_sets_it_by_mouse(launch, folder):
    app = launch(folder)
    panel = app.review.reporting.panel
    draw(app, shape="oval")
    app.keys("F9")
    assert panel.isVisible()
    assert "The breast composition is not set." in panel.problems.text()
    assert "Finding 1 has no category of yours." in panel.problems.text()
    left = panel.breasts["L"]
    app.choose(panel.composition, "c")
    app.choose(left.findings[0].category, "0")
    left.recommendation.setFocus()
    left.recommendation.selectAll()
    QTest.keyClicks(left.recommendation, "Any 1 view, now")
    app.keys("Return")
    assert app.review.viewer.hasFocus()
    app.press("Finish")
    assert app.review.reporter.just_finished.assessment.breasts[1].recommendation == "Any 1 view, now"
    assert not panel.isVisible()


def test_the_list_sorts_filters_and_selects_several(launch, folder):
    app = launch(folder)
    cases = app.review.cases
    app.keys("N", "N")
    draw(app, birads="5")
    app.choose(cases.order, "category")
    assert [case.title for case in cases.listed] == ["ID7003", "ID7001", "ID7002"]
    last_row = cases.view.visualRect(cases.view.model().index(2, 0)).center()
    QTest.mouseClick(cases.view.viewport(), LEFT, Qt.KeyboardModifier.ControlModifier, last_row)
    assert [case.title for case in cases.selected_cases] == ["ID7003", "ID7002"]
    assert app.state.case.title == "ID7003"
    app.pick(cases.view, 2)
    assert cases.selected_cases == [app.state.case]
    assert app.state.case.title == "ID7002"
    app.choose(cases.state, "positive")
    assert [cases.words(case).findings for case in cases.listed] == ["1 mass"]
    app.keys("Ctrl+T")
    assert cases.listed == []


@needs("pdftotext")
def test_a_pdf_has_the_names_and_key_images_or_is_free_of_names_and_dates(launch, folder, tmp_path):
    app = launch(folder)
    draw(app, birads="3")
    app.review.reporter.set_comment("<b>rang</b>\n" * 70)
    app.keys("Ctrl+Shift+J")
    app.give_file(tmp_path / "named.pdf")
    text = output_of("pdftotext", tmp_path / "named.pdf", "-")
    assert all(word in text for word in ("DRAFT", "Иванова Zoë", "<b>rang</b>", "L CC, close up", "Page 2 of"))
    app.keys("J", "Ctrl+Shift+J")
    app.give_file(tmp_path / "hidden.pdf")
    text = output_of("pdftotext", tmp_path / "hidden.pdf", "-") + output_of("pdfinfo", tmp_path / "hidden.pdf")
    assert "BI-RADS 3" in text
    assert not any(word in text for word in ("Иванова", "ID7001", "2024-", "rang", "Date:", "Error"))


@needs("dciodvfy")
def test_the_dicom_objects_are_valid_and_their_codes_are_the_standards(launch, folder, tmp_path):
    app = launch(folder)
    reporter = app.review.reporter
    app.keys("Alt+3")
    reporter.set_category("R", "1")
    meanings = {code: text for concept in concepts["SCT"].values() for code, (text, _) in concept.items()}
    for category in CATEGORIES:
        reporter.set_category("L", category)
        (document,) = report_objects(reporter.report, NO_FIGURES, None, structured=True)
        coded = [item.ConceptCodeSequence[0] for item in items_of(document) if item.ValueType == "CODE"]
        standard = [meanings[code.CodeValue] for code in coded if code.CodingSchemeDesignator == "SCT"]
        assert standard[0].startswith("Heterogeneously dense")
        assert category == "6" or f"(Category {category[0]})" in standard[-1]

    reporter.set_category("L", "4B")
    for report in (reporter.report, deidentified(reporter.report, Deidentifier([app.state.case]))):
        for one in report_objects(report, NO_FIGURES, report_pdf(report, NO_FIGURES), structured=True):
            one.save_as(tmp_path / "one.dcm", enforce_file_format=True)
            assert [line for line in output_of("dciodvfy", tmp_path / "one.dcm").splitlines() if "Error" in line] == []
            assert (b"ID7001" in (tmp_path / "one.dcm").read_bytes()) != report.is_deidentified


def test_a_finished_report_is_filed_in_its_study(launch, folder, tmp_path):
    with servers.orthanc(tmp_path) as url:
        archive = WebArchive(url, servers.USER, servers.PASSWORD)
        archive.store([pydicom.dcmread(folder / "0.dcm")])
        app = launch(folder)
        draw(app, birads="5")
        app.keys("Alt+1", "F9", "Shift+F12")
        login = app.dialog.findChild(Login)
        login.url.setText(url)
        login.user.setText(servers.USER)
        login.secret.setText(servers.PASSWORD)
        app.press("Send", app.dialog)
        assert app.message == "The archive has stored 2 objects with the final report of ID7001 of 2024-01-01."
        (study,) = archive.search("ID700*", "", "")
        assert sorted(study.modalities) == ["DOC", "MG", "SR"]


def test_a_study_that_the_gallery_has_covered_is_not_finished(launch, folder):
    app = launch(folder)
    app.keys("F8", "N", "Alt+2", "F9")
    assert app.state.case.title == "ID7002"
    assert app.review.reporter.assessment.status == "draft"
    app.keys("F9")
    assert app.state.case.title == "ID7003"
