from PySide6.QtWidgets import QLabel

from mammoview.store.library import Library
from tests.making import MODEL


def test_a_table_and_a_model_are_taken_and_dropped_again(launch, demo, table, tmp_path):
    Library(tmp_path / "few.mvlib", create=True).put(list(Library(demo[1]))[:24])
    app = launch(library=tmp_path / "few.mvlib")
    app.keys("Ctrl+4")
    view = app.window.go("Evaluate").view
    shown = [label.text() for label in view.findChildren(QLabel) if label.property("role") == "warning"]
    assert shown[0].startswith("This library cannot be used to score: it has 24 proven lesions")

    app.press("On a table")
    app.give_file(table)
    app.press("Own metric")
    app.give_file(MODEL)
    assert list(view.report.tables["malignancy_scores"])[4:8] == ["learned", "paper", "shape", "own:likeness-0"]
    assert len(view.report.tables["malignancy_scores"]["id"]) == 6

    app.press("lesions.csv")
    assert len(view.report.tables["malignancy_scores"]["id"]) == 24
    assert view.contents.item(view.contents.count() - 1).text() == "How this was made"
