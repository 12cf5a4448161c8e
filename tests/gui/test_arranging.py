import json

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from mammoview.exchange.outputs import write_png
from mammoview.gui.widgets.card_grid import strip_grid
from mammoview.review.study_patterns import by_pattern
from mammoview.review.worklist import read_worklist
from mammoview.store.pseudonyms import patient_in_library
from tests.gui.driver import LEFT, PLAIN
from tests.headless import small_cases
from tests.making import circle


def bare(path, seed):
    """A left breast."""
    y, x = np.indices((260, 210))
    noise = np.random.default_rng(seed).integers(100, 160, x.shape)
    write_png(path, (noise * (np.hypot(x, y - 130) < 110)).astype("u1"))


def two_patients(folder):
    for seed, name in enumerate(("a/1", "a/2", "b/1", "b/2")):
        bare(folder / f"{name}.png", seed)
    return folder


def sizes(app):
    return [len(case.views) for case in app.state.scanner.worklist.cases]


def test_folders_are_grouped_at_a_press_and_follow_the_bytes(launch, tmp_path, command):
    folder = two_patients(tmp_path / "in")
    app = launch(folder)
    app.press("Make each folder")
    assert sizes(app) == [2, 2]
    patients = [patient_in_library(pane.ready.header) for pane in app.panes]
    assert patients[0] == patients[1] != ""

    (folder / "a/2.png").rename(folder / "moved.png")
    bare(folder / "a/2.png", 9)
    studies = json.loads(command("worklist", folder, "--json")[1])
    names = [[image["file"].removeprefix(f"{folder}/") for image in study["images"]] for study in studies]
    assert names == [["moved.png", "a/1.png"], ["a/2.png"], ["b/1.png", "b/2.png"]]


def test_a_split_unlinks_a_mass_and_undo_links_it_again(launch, tmp_path):
    app = launch(two_patients(tmp_path / "in"))
    app.press("Make each folder")
    for pane in app.panes:
        app.state.draw(pane.ready, circle(12, (40, 130), 24))
    app.keys("9", "2", "Ctrl+Shift+U")
    assert sizes(app) == [1, 1, 2]
    (alone,) = app.outlines
    app.state.open_case(app.state.scanner.worklist.cases[0])
    app.settle()
    assert app.outlines[0].finding != alone.finding
    assert app.outlines[0].labels.diagnosis == alone.labels.diagnosis == "malignant"
    app.keys("Ctrl+Z")
    assert sizes(app) == [2, 2]
    assert len({outline.finding for outline in app.outlines}) == 1


def test_the_dialog_sets_positions_and_a_hanging_and_preset_stay(launch, tmp_path):
    app = launch(two_patients(tmp_path / "in"))
    app.keys("Ctrl+U")
    dialog = app.dialog
    app.press("are one study", dialog)
    dialog.sheet.setCurrentRow(0)
    app.keys("R", "C", window=dialog)
    dialog.accept()
    assert app.panes[0].ready.header.position == "R CC"
    assert app.panes[0].viewport.orientation.flip_x
    strip = app.review.arranging.strip
    strip.setCurrentRow(1)
    data = strip.model().mimeData([strip.currentIndex()])
    how = (Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    QApplication.sendEvent(app.panes[0], QDragEnterEvent(QPointF(9, 9), *how))
    QApplication.sendEvent(app.panes[0], QDropEvent(QPointF(9, 9), *how))
    app.settle()
    assert app.panes[0].voi.name == "Automatic"
    app.keys("H")

    again = launch(tmp_path / "in")
    assert [pane.ready.header.path.name for pane in again.panes] == ["2.png", "1.png"]
    assert again.panes[0].voi.name == "As stored"
    again.keys("Home", "N")
    assert again.panes[0].voi.name == "Automatic"


def test_study_folders_become_priors_and_reset_takes_all_back(launch, tmp_path):
    for seed, name in enumerate(("2021/1", "2021/2", "2023/1", "2023/2")):
        bare(tmp_path / "in" / "anna" / f"{name}.png", seed)
    app = launch(tmp_path / "in")
    arranger = app.review.arranging.arranger
    arranger.sort(by_pattern("{patient}/{study}/*", arranger.worklist.views))
    app.settle()
    earlier, later = arranger.worklist.cases
    assert arranger.worklist.prior(later) is earlier
    assert later.header.patient == earlier.header.patient
    arranger.set_prior(earlier, later)
    app.settle()
    assert arranger.worklist.prior(earlier) is later
    assert arranger.worklist.prior(later) is None
    arranger.reset(arranger.worklist.views)
    app.settle()
    assert sizes(app) == [1, 1, 1, 1]


def test_two_patients_are_never_grouped(launch, tmp_path):
    (tmp_path / "in").mkdir()
    app = launch(small_cases(tmp_path / "in"))
    app.review.arranging.arranger.group(app.state.scanner.worklist.views)
    app.settle()
    assert sizes(app) == [2, 2]
    assert "different patients" in app.message


def test_inbreast_names_need_no_gesture(tmp_path):
    for number in range(410):
        position = ("R_CC", "L_CC", "R_ML", "L_ML")[number % 4 if number < 360 else number % 2 * 2]
        patient = number // 4 if number < 360 else number // 2
        write_png(tmp_path / f"{20000000 + number}_{patient:016x}_MG_{position}_ANON.png", np.zeros((201, 8), "u1"))
    assert len(read_worklist([tmp_path], {}).cases) == 115


def test_selected_cases_are_grouped_by_key_and_the_filter_stays(launch, tmp_path):
    app = launch(two_patients(tmp_path / "in"))
    cases = app.review.cases
    cases.filter.setText("1.png")
    cases.view.selectAll()
    app.keys("Ctrl+J")
    assert sizes(app) == [2, 1, 1]
    assert cases.filter.text() == "1.png"
    assert len(cases.listed) == 1


def test_the_menu_sets_side_and_view_and_flips(launch, tmp_path):
    bare(tmp_path / "1.png", 1)
    app = launch(tmp_path / "1.png")
    for text in ("&Right", "ML&O", "&Flip"):
        app.keys("Shift+V")
        menu = QApplication.activePopupWidget()
        next(action for action in menu.actions() if action.text().startswith(text)).trigger()
        menu.close()
        app.settle()
    assert app.panes[0].ready.header.position == "R MLO"
    assert app.panes[0].viewport.orientation.flip_y


def test_the_dialog_fills_its_room_and_an_inferred_side_keeps_its_mark(launch, tmp_path):
    app = launch(two_patients(tmp_path / "in"))
    app.press("Make each folder")
    app.keys("Ctrl+U")
    sheet = app.dialog.sheet
    assert all("L?" in sheet.item(row).text() for row in range(4))
    assert sheet.iconSize().width() > 200
    assert not sheet.verticalScrollBar().maximum()


def test_her_own_mass_is_no_reference_when_her_other_image_is_opened_alone(launch, tmp_path, command):
    folder = two_patients(tmp_path / "in")
    library = tmp_path / "own.mvlib"
    app = launch(folder)
    app.session.library.choose(library, create=True)
    app.settle()
    app.state.draw(app.panes[0].ready, circle(12, (40, 130), 24))
    app.keys("2")
    app.state.labelling.relabel(proof="biopsy")
    app.session.commands["library.add"].trigger()
    app.settle()
    added = app.lesion.id

    def references_of_the_other_image():
        app.state.open([folder / "a/2.png"])
        app.settle()
        app.state.draw(app.panes[0].ready, circle(12, (40, 130), 24))
        app.settle()
        return [card.key for card in app.cards]

    assert added in references_of_the_other_image()
    app.state.open([folder])
    app.settle()
    app.press("Make each folder")
    assert added not in references_of_the_other_image()

    app.state.annotations.finish()
    command("export", folder / "a/2.png", "--format", "table", "-o", tmp_path / "table")
    command("query", library, tmp_path / "table" / "lesions.csv", "-o", tmp_path / "answers.jsonl")
    assert added not in (tmp_path / "answers.jsonl").read_text()


def test_a_wide_strip_shows_four_references_of_a_linked_mass():
    for width, height in ((1310, 260), (1540, 340), (1900, 360), (2500, 450)):
        grid = strip_grid(width, height, 2)
        assert (grid.columns - 1) * grid.rows >= 4


def test_the_palette_leaves_the_gallerys_query_free(launch, library, tmp_path):
    app = launch(two_patients(tmp_path / "in"), library=library)
    app.state.draw(app.panes[0].ready, circle(12, (40, 130), 24))
    app.keys("F8", ",")
    assert app.review.describe.isVisible()
    assert app.review.describe.x() > app.review.width() / 2 or app.review.describe.y() > app.review.height() / 2


def test_the_panel_asks_for_the_view_of_the_findings_own_image(launch, tmp_path):
    app = launch(two_patients(tmp_path / "in"))
    app.press("Make each folder")
    image = app.panes[1].ready
    app.state.draw(image, circle(8, (20, 20), 12))
    app.settle()
    app.review.viewer.activate(app.panes[0])
    app.press("Side or view unknown")
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if action.text() == "ML&O").trigger()
    menu.close()
    app.settle()
    assert [view.header.path for view in app.state.case.views if view.header.view == "MLO"] == [image.header.path]
