"""Hanging, sizes, slices and the worklist, in the real window."""

import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from mammoview.exchange.outputs import write_png
from mammoview.gui.actions import ACTIONS
from mammoview.gui.viewer import overlays
from mammoview.imaging.formats.dicom import Dicom
from tests import making
from tests.gui.driver import MIDDLE, RIGHT
from tests.making import circle, dicom


@pytest.fixture
def reader(launch, demo, library):
    return launch(demo[0], library=library)


def titles(app):
    return [f"{pane.shown.title}*" if "PRIOR" in pane.shown.flags else pane.shown.title for pane in app.panes]


def corners(app, pane):
    details = app.session.commands.on("corner_text")
    top, bottom = overlays.corner_lines(pane, "", details=details, identity=app.session.visibility.shows_identity)
    return " | ".join(line[0] for line in (*top, *bottom))


def test_keys_step_through_the_hangings_with_chest_walls_meeting(reader):
    assert titles(reader) == ["R CC", "L CC", "R MLO", "L MLO"]
    right, left = (reader.grab(pane) for pane in reader.panes[:2])
    assert min(right[len(right) // 2, -3], left[len(left) // 2, 2]) > 20
    assert len({pane.viewport.scale for pane in reader.panes}) == 1
    seen = []
    for key in ("Right", "F4", "F5", "F5", "F6", "F7", "F2"):
        reader.keys(key)
        seen.append(" ".join(titles(reader)))
    assert seen == [
        "R CC L CC",
        "R MLO L MLO",
        "R CC R MLO",
        "L CC L MLO",
        "L CC L CC*",
        "L CC",
        "R CC L CC R MLO L MLO",
    ]


def test_zoom_pan_and_window_are_linked_and_mirrored(reader):
    reader.keys("F3")
    right, left = reader.panes
    at = QPointF(300, 200)
    under = right.to_stored(at)
    reader.wheel(4, at=at)
    assert right.to_stored(at) == pytest.approx(under, abs=2)
    assert left.viewport.scale == pytest.approx(right.viewport.scale)
    before = [pane.to_widget((0, 0)) for pane in reader.panes]
    reader.drag(at, at + QPointF(30, 20), button=MIDDLE)
    assert [pane.to_widget((0, 0)) - old for pane, old in zip(reader.panes, before)] == [
        pytest.approx(step, abs=1) for step in ((30, 20), (-30, 20))
    ]
    brightness = reader.grab(left).mean()
    reader.drag(at, at + QPointF(0, -60), button=RIGHT)
    assert reader.grab(left).mean() > brightness + 10
    reader.keys("L")
    QTest.keyPress(reader.review.viewer, Qt.Key.Key_Space)
    still = left.viewport
    moved = right.viewport
    reader.drag(at, at + QPointF(40, 0))
    assert left.viewport == still
    assert right.viewport != moved
    assert reader.lesion is None


def test_true_size_and_quadrants_that_cover_the_breast(reader):
    reader.keys("F3")
    reader.session.settings.setValue("screen_mm", reader.window.screen().size().width() / 4)
    reader.keys("T")
    assert [pane.viewport.scale for pane in reader.panes] == pytest.approx([4, 4])
    unseen = [(np.argwhere(pane.image.breast.mask)[:, ::-1] + 0.5) * 0.8 / 0.15 - 0.5 for pane in reader.panes]
    reader.keys("Q")
    while reader.panes[0].viewport.scale == pytest.approx(1 / 0.15):
        for number, pane in enumerate(reader.panes):
            x, y = pane.to_widget(unseen[number]).T
            unseen[number] = unseen[number][(x < 0) | (y < 0) | (x > pane.width()) | (y > pane.height())]
        reader.keys("Q")
    assert [len(points) for points in unseen] == [0, 0]


def test_one_to_one_puts_a_stored_pixel_on_a_device_pixel(launch, tmp_path):
    pixels = np.random.default_rng(0).integers(60, 250, (1500, 2400)).astype("u1")
    write_png(tmp_path / "noise.png", pixels)
    app = launch(tmp_path / "noise.png")
    app.keys("O")
    shown = app.grab()
    pane = app.panes[0]
    y, x = np.array(shown.shape) // 2
    left, top = pane.viewport.to_stored(np.array([x, y]) + 0.5).round().astype(int)
    assert pane.devicePixelRatioF() == float(os.environ.get("QT_SCALE_FACTOR", 1))
    assert np.array_equal(shown[y : y + 50, x : x + 50], pixels[top : top + 50, left : left + 50])


def test_one_to_one_also_at_double_scaling():
    test = f"{__file__}::test_one_to_one_puts_a_stored_pixel_on_a_device_pixel"
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test],
        env=os.environ | {"QT_SCALE_FACTOR": "2"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in run.stdout, run.stdout


def test_display_aids_change_the_picture_and_never_the_measures(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    plain = app.grab()
    measures = app.session.answers.measurements.views[0].measures.values
    for key in ("I", "E", "H"):
        app.keys(key)
        changed = app.grab()
        assert np.abs(changed.astype(int) - plain).mean() > 1
        assert changed[5, 5] == 0
        assert app.session.answers.measurer(app.lesion)().measures.values == measures
        app.keys("Home" if key == "H" else key)
    app.keys("M")
    middle = QPointF(app.panes[0].rect().center())
    app.mouse("MouseButtonPress", app.panes[0], middle, Qt.MouseButton.LeftButton, Qt.MouseButton.LeftButton)
    assert 0.1 < (app.grab() != plain).mean() < 0.3


def test_the_ruler_reads_millimetres_on_oblong_pixels_and_pixels_until_told(launch, tmp_path, phantom):
    app = launch(dicom(tmp_path / "a.dcm", phantom.pixels, ImagerPixelSpacing=[0.2, 0.1]))
    app.keys("R")
    app.drag((50, 300), (350, 500))
    (ends,) = app.review.editor.rulers(app.panes[0].image)
    assert overlays.length_text(app.panes[0], ends) == "50.0 mm"
    for name in ("b", "c"):
        write_png(tmp_path / "plain" / f"{name}.png", phantom.pixels + ord(name))
    app.drop(tmp_path / "plain")
    app.keys("T")
    assert "unknown" in corners(app, app.panes[0])
    assert "needs the pixel size" in app.message
    app.keys("Ctrl+Shift+P")
    QTest.keyClicks(app.dialog.focusWidget(), "0.25\r")
    app.keys("N")
    assert "0.25 mm: given by the user" in corners(app, app.panes[0])


def test_corner_text_identity_and_what_must_always_be_said(launch, tmp_path, phantom):
    tags = {"PatientName": "Doe^Jane", "PatientID": "ID7", "StudyDate": "20240102", "LossyImageCompression": "01"}
    app = launch(dicom(tmp_path / "a.dcm", phantom.pixels + 1, PresentationIntentType="FOR PROCESSING", **tags))
    case = app.state.case
    pane = app.panes[0]
    assert "Doe Jane | ID7 | 2024-01-02" in corners(app, pane)
    app.keys("J")
    assert not any(word in corners(app, pane) + str(app.review.cases.words(case)) for word in ("Jane", "ID7", "2024"))
    app.keys("J", "Shift+T")
    assert "ID7" not in corners(app, pane)
    assert "Lossy" in corners(app, pane)
    assert "For processing" in corners(app, pane)


def test_linked_views_are_one_query_and_a_prior_gives_the_change(reader):
    reader.keys("F5", "F")
    for pane in reader.panes:
        reader.drag(*circle(60, (700, 700), 60).points, pane=pane)
    reader.keys("9", "2")
    assert [len(card.pictures) for card in reader.cards] == [2] * 15
    assert [one.labels.diagnosis for one in reader.outlines] == ["malignant"] * 2
    reader.keys("F6")
    reader.drag(*circle(40, (700, 700), 60).points, pane=reader.panes[0])
    reader.keys("Ctrl+9")
    assert reader.review.panel.summary.change.text() == "+6.0 mm since the prior (12.0 to 18.0 mm)"


def test_slices_are_decoded_as_needed_and_a_lesion_stays_on_its_own(launch, tmp_path, phantom, monkeypatch):
    volume = np.stack([phantom.pixels[::2, ::2] + n for n in range(40)])
    decoded = set()
    read = Dicom.read
    monkeypatch.setattr(Dicom, "read", lambda self, frame: decoded.add(frame) or read(self, frame))
    app = launch(dicom(tmp_path / "v.dcm", volume, PixelSpacing=[0.5, 0.5]))
    assert app.panes[0].image.frame == 20
    assert len(decoded) < 10
    app.wheel(3)
    zoomed = app.panes[0].viewport
    app.wheel(5, keys=Qt.KeyboardModifier.ControlModifier)
    app.click(phantom.masses[0][0].centroid / 2)
    assert app.lesion.frame == 25
    assert app.panes[0].viewport == zoomed
    assert "Slice 26 of 40" in corners(app, app.panes[0])
    app.keys("Up")
    assert app.panes[0].image.frame == 26
    assert app.review.editor.contours(app.panes[0].image) == []
    app.keys(".")
    assert app.panes[0].image.frame == 25


def test_jpeg_2000_shows_a_marked_preview_that_cannot_be_measured(launch, tmp_path, monkeypatch):
    one = making.phantom(4, pixel_mm=0.15)
    release = threading.Event()
    read = Dicom.read
    stream = imagecodecs.jpeg2k_encode(one.pixels, codecformat="j2k", reversible=True, bitspersample=12)
    path = dicom(tmp_path / "a.dcm", one.pixels, streams=[stream], syntax=uid.JPEG2000Lossless)
    app = launch()
    monkeypatch.setattr(Dicom, "read", lambda self, frame: release.wait(20) and read(self, frame))
    app.window.open([path])
    app.qtbot.waitUntil(lambda: bool(app.panes and app.panes[0].image), timeout=20_000)
    preview = app.grab()
    selections = []
    monkeypatch.setattr(app.window.session.review, "select", selections.append)
    app.click(one.masses[0][0].centroid, settle=False)
    assert selections == [None]  # Or the next keys would change a finding in another pane.
    assert "Reduced preview" in corners(app, app.panes[0])
    assert "preview" in app.message
    release.set()
    app.settle()
    assert "preview" not in corners(app, app.panes[0])
    assert app.lesion is None
    assert np.abs(app.grab().astype(int) - preview).mean() < 3


@pytest.mark.parametrize("presses", [1, 2])
def test_quitting_waits_for_a_key_that_came_before_the_image(launch, case, monkeypatch, presses):
    release = threading.Event()
    read = Dicom.read
    app = launch()
    monkeypatch.setattr(Dicom, "read", lambda self, frame: release.wait(20) and read(self, frame))
    app.window.open([case])
    app.qtbot.waitUntil(lambda: bool(app.state.case), timeout=20_000)
    app.review.reporter.set_composition("b")
    for _ in range(presses):
        assert not app.window.close()
    release.set()
    app.qtbot.waitUntil(lambda: not app.window.isVisible(), timeout=20_000)
    assert launch(case).review.reporter.assessment.composition == "b"


def test_the_worklist_loads_ahead_filters_flags_and_resumes(launch, tmp_path):
    folder = tmp_path / "cases"
    one = making.phantom(1, pixel_mm=0.5)
    folder.mkdir()
    for number in range(12):
        replace(one, pixels=one.pixels + number).save(folder / f"{number}.dcm", f"patient{number}")
    app = launch(folder)
    cases = app.review.cases
    app.review.cases.step(1)
    assert app.panes[0].ready.header.patient == "patient1"
    app.keys("Y", "Y")
    app.qtbot.waitUntil(lambda: cases.thumbnail(cases.listed[0]) is not None, timeout=20_000)
    app.choose(cases.state, "to do")
    app.keys("/")
    QTest.keyClicks(cases.filter, "PATIENT1")
    assert [case.title for case in cases.listed] == ["patient10", "patient11"]
    assert cases.progress.text() == "2 of 12 done"
    app.pick(cases.view, 0)
    cases.parent().setSizes([260, 700, 300])
    width = cases.width()
    app.window.close()
    again = launch()
    assert again.panes[0].image.header.patient == "patient10"
    assert again.review.cases.progress.text() == "2 of 12 done"
    assert [case.title for case in again.review.cases.listed] == [f"patient{number}" for number in range(12)]
    assert again.session.settings.recent == [[folder]]
    assert again.review.cases.width() == pytest.approx(width, abs=30)


def test_the_demos_library_never_serves_a_real_image(launch, demo, home, table):
    shutil.copytree(demo[0].parent, home / "demo" / "1" / "review")
    app = launch()
    app.press("Open the demo")
    assert len(app.session.library.snapshot.references) > 200
    assert "SYNTHETIC" in corners(app, app.panes[0])
    app.drop(table.parent / "1.png")
    assert app.session.library.snapshot is None
    assert launch().session.library.snapshot is None


def test_every_action_has_its_own_key_and_something_that_handles_it(app):
    shortcuts = [app.session.commands.key_of(key) for key in ACTIONS]
    assert "" not in shortcuts
    assert len(set(shortcuts)) == len(ACTIONS)
    handled = set()
    for name in ("Compare", "Library", "Evaluate", "Review"):
        app.window.go(name)
        handled |= {key for key in ACTIONS if app.session.commands[key].isEnabled()}
        assert app.window.minimumSizeHint().width() <= 1280
        assert app.window.minimumSizeHint().height() <= 640
    assert set(ACTIONS) - handled == set()


def test_a_key_can_be_rebound_and_is_remembered(app, launch):
    app.keys("Ctrl+,")
    dialog = app.dialog
    dialog.table.selectRow(list(ACTIONS).index("invert"))
    QTest.keyClick(dialog.editor, Qt.Key.Key_N)
    app.qtbot.waitUntil(lambda: "now has no key" in dialog.notice.text())
    dialog.author.setText("Reader Two")
    app.press("Save")
    app.keys("N", "F1")
    assert app.panes[0].negative
    assert app.dialog.findChild(type(dialog.table)).rowCount() > len(ACTIONS)
    again = launch().session
    assert again.commands.key_of("invert") == "N"
    assert again.commands.key_of("next") == ""
    assert again.review.reader == "Reader Two"
