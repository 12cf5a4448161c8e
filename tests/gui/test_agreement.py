"""The Agreement window, by its keys."""

import pytest
from PySide6.QtWidgets import QComboBox, QDialog, QLabel

from mammoview.batch.background import Job
from mammoview.studies.agreement.settling import Choice, Rule
from tests.headless import ring_row, small_cases
from tests.making import write_rows


@pytest.fixture
def app(launch, tmp_path):
    rows = [
        ring_row("a1", "A-CC.dcm", 8, author="ann", diagnosis="benign", patient="Jane"),
        ring_row("b1", "A-CC.dcm", 10, author="bob", diagnosis="malignant"),
        ring_row("a2", "B-CC.dcm", 8, author="ann"),
        ring_row("b2", "B-CC.dcm", 9, author="bob"),
    ]
    app = launch(write_rows(small_cases(tmp_path / "images") / "t.csv", rows))
    app.keys("Ctrl+7")
    yield app
    app.window.agreement.close()


def states(window):
    return [finding.state for finding in window.queue.findings]


def switch(app, mode):
    app.session.commands[mode].trigger()
    app.settle()


def all_text(window):
    items = [window.list.item(row).text() for row in range(window.list.count())]
    return " ".join([*items, *(label.text() for label in window.findChildren(QLabel) if label.isVisible())])


def test_a_project_is_settled_by_keys(app):
    window = app.window.agreement
    assert [len(pane.lines) for pane in window.finding.panes.values()] == [1, 1]
    assert window.finding.result.picture.greys.any()
    app.keys("M", "Return", window=window)
    assert "tied" in window.finding.advice.text()
    assert states(window) == ["open", "open"]

    app.keys("Right", window=window)
    assert window.finding.boxes["diagnosis"].currentText() == "benign"
    app.keys("Right", "Return", "2", "Return", window=window)
    assert states(window) == ["majority", "bob's"]
    assert window.queue.findings[0].consensus.labels.diagnosis == "malignant"
    assert app.outlines[-1].author == "consensus"

    app.keys("Ctrl+Z", "A", window=window)
    dialog = window.findChild(QDialog)
    app.choose(dialog.findChildren(QComboBox)[0], "staple")
    dialog.accept()
    app.settle()
    assert states(window) == ["majority", "STAPLE"]


def test_a_row_of_the_report_opens_its_finding(app):
    window = app.window.agreement
    app.keys("R", window=window)
    assert window.pages.currentWidget() is window.report
    assert window.report.report.summary["readers"] == ["ann", "bob"]
    window.report.picked.emit(window.queue.findings[1].key)
    assert window.queue.selected is window.queue.findings[1]
    assert window.finding.isVisible()


def test_it_hides_what_the_modes_hide(app):
    window = app.window.agreement
    assert "Jane" in all_text(window)
    switch(app, "hide_identity")
    assert "Jane" not in all_text(window)
    switch(app, "blind")
    assert "bob" not in all_text(window)
    app.keys("2", "Return", window=window)
    switch(app, "blind")
    assert states(window) == ["open", "open"]


def test_the_queue_takes_a_proof_and_review_shows_the_consensus(app):
    window = app.window.agreement
    app.keys("2", "Down", "Right", "Return", "P", "V", window=window)
    assert app.session.review.selected.is_consensus
    assert app.session.review.selected.labels.proof == "biopsy"


def test_quitting_while_all_are_being_settled_asks_first(app):
    app.window.agreement.queue.settle_all(Choice(Rule.READER, "bob"))
    assert not app.window.close()
    app.window.findChild(QDialog).reject()
    app.settle()
    assert states(app.window.agreement) == ["bob's", "bob's"]


def test_quitting_during_an_export_asks_first(app):
    job = Job("Exporting", is_lost_if_stopped=True)
    app.session.jobs.show(job)
    assert not app.window.close()
    app.window.findChild(QDialog).reject()
    assert not job.is_stopping
    app.session.jobs.hide(job)
