from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from mammoview.studies.readers.plan import Plan
from mammoview.studies.readers.session_file import SessionFile
from tests.reader_study import small_study


def words(widget):
    return " ".join(one.text() for one in widget.findChildren(QLabel) if one.isVisible())


def test_a_study_is_planned_read_and_analysed_in_the_window(launch, table, library, tmp_path):
    app = launch(library=library)
    app.keys("Ctrl+6")
    window = app.window.reader_studies
    app.press("New study", window)
    dialog = app.dialog
    dialog.table.setText(str(table))
    dialog.folder.setText(str(tmp_path / "study"))
    dialog.readers.setText("Ann, ann")
    app.press("Make the study", dialog)
    assert "Two readers are named ann" in window.banner.text
    dialog.readers.setText("Ann, Bo")
    app.press("Make the study", dialog)
    window.study_page.readers.selectRow(0)
    app.press("Read as", window)

    page = window.case_page
    file = SessionFile(tmp_path / "study" / "handout" / "Ann.mvread")
    app.keys("Return", "Up", "Return", "7", ".", "5", "Return", "Esc", "1", "5", "0", "Return", window=window)
    assert file.ratings() == []
    assert page.wall.cards == []
    assert "malignant" not in words(window)

    app.click(page.viewer.panes[0].focus.centre, pane=page.viewer.panes[0])
    app.keys("Backspace", "Backspace", "0", "Return", "Return", window=window)
    assert [one.rating for one in file.ratings()] == [10]
    assert {card.word for card in page.wall.cards[1:]} <= {"benign", "malignant"}
    assert page.wall.isVisible()
    assert max(len(card.pictures) for card in page.wall.cards) == page.cards.across

    scale = page.verdict.rating.scale
    QTest.mouseClick(scale, Qt.MouseButton.LeftButton, pos=QPoint(round(scale.x_of(80)), 10))
    app.press("Lock", window)
    assert [one.rating for one in file.ratings()] == [10, 80]
    assert not page.wall.isVisible()

    app.press("Stop for now", window)
    app.press("Go on as Ann", window)
    assert page.progress.text() == "Ann: case 2 of 4, unaided"
    app.keys(*["7", "Return"] * 6, window=window)
    assert "Every case is rated" in words(window)

    app.drop(tmp_path / "study", on=window)
    app.press("Analyse", window)
    assert window.report_view.report.summary["readers"] == 1
    app.session.commands["blind"].trigger()
    assert window.page is window.study_page


def test_a_plan_for_teaching_reveals_and_keeps_the_score(launch, table, demo, tmp_path):
    study = small_study(tmp_path, table, demo, teaching=True)
    plan = Plan.read(study)
    truth = next(case.truth for case in plan.cases if case.number == plan.orders["Bo"][0])
    wrong, right = ("9", "99") if truth == "malignant" else ("99", "9")
    app = launch(study / "handout" / "Bo.mvread")
    window = app.window.reader_studies
    app.keys(*wrong, "Return", window=window)
    assert "It is" not in words(window)
    app.keys(*right, "Return", window=window)
    assert window.case_page.verdict.headline.text() == f"It is {truth}"
    app.keys("Return", window=window)
    assert "case 2 of 4" in words(window)

    again = launch(study / "handout" / "Bo.mvread").window.reader_studies
    assert again.reading.page.score == "Right so far: 0 of 1 unaided, 1 of 1 with the references."


def test_reviews_teaching_mode_takes_the_same_steps_and_keeps_its_score(launch, table, library):
    app = launch(table, library=library)
    app.keys("Ctrl+T")
    panel = app.review.panel
    diagnosis = panel.labels.boxes["diagnosis"]
    assert app.cards == []
    assert panel.summary.headline.text() == "Your call?"

    app.keys("8", "I", "Return")  # As if to type a note.
    assert app.cards == []
    assert not app.session.commands.on("invert")

    app.keys("Esc")
    app.drag((100, 300), (120, 320), button=Qt.MouseButton.RightButton)
    app.review.viewer.setFocus()
    app.keys("8", "0", "Return")
    assert {card.word for card in app.cards} <= {"benign", "malignant"}
    assert app.cards
    assert diagnosis.currentText() == ""
    assert app.review.strip.cards.query_card().caption == ""
    assert "labelled" not in words(panel)

    app.keys("2", "0", "Return")
    told = "You said 80, then 20 with the references. Right so far: 0 of 1 unaided, 1 of 1 with"
    assert panel.summary.headline.text() == "It is labelled benign"
    assert told in words(panel)
    assert diagnosis.currentText() == "benign"
    app.session.review.annotations.finish()
    app.session.settings.sync()

    again = launch(table, library=library)
    assert told in words(again.review.panel)
    again.press("Start again")
    again.press("Forget them")
    assert again.review.panel.summary.headline.text() == "Your call?"
