"""Seeded random use of the whole window."""

import os
import random

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtWidgets import QApplication, QDialog

from mammoview.gui.actions import ACTIONS
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.widgets.cards import CardList
from mammoview.phantoms.cases import POSITIONS
from tests import making
from tests.gui.driver import LEFT, MIDDLE, PLAIN, RIGHT
from tests.headless import stored_outlines

STEPS = int(os.environ.get("MAMMOVIEW_MONKEY_STEPS", 1200))
SEED = int(os.environ.get("MAMMOVIEW_MONKEY_SEED", 0))
# These leave the window, or take seconds each.
LEFT_OUT = {
    "quit",
    "demo",
    "slides",
    "reader_studies",
    "agreement",
    "full_screen",
    "go.Evaluate",
    "open",
    "open_folder",
    "library.open",
    "library.merge",
}


def cases(folder):
    folder.mkdir()
    for number, (patient, date) in enumerate((("A", "20240101"), ("A", "20220101"), ("B", "20240101"))):
        for side, view in POSITIONS:
            one = making.phantom(number, side, view, 0.4)
            one.save(folder / f"{number}{side}{view}.dcm", patient, date)
    making.dicom(folder / "volume.dcm", np.stack([one.pixels + n for n in range(5)]))
    (folder / "cut.dcm").write_bytes((folder / "volume.dcm").read_bytes()[:9000])
    return folder


def test_random_actions_raise_nothing_and_what_is_stored_is_what_is_shown(launch, library, tmp_path):
    app = launch((folder := cases(tmp_path / "cases")), library=library)
    rng = random.Random(SEED)
    app.window.go("Compare").open([folder / "0LCC.dcm", folder / "0LCC.dcm"])
    keys = [key for key in ACTIONS if key not in LEFT_OUT] + ["go.Review"] * 12 + ["undo", "redo", "tool.click"] * 3
    most_shown = 0

    def act():
        dialogs = [dialog for dialog in app.window.findChildren(QDialog) if dialog.isVisible()]
        scope = dialogs[-1] if dialogs else app.window
        luck = rng.random()
        panes = [pane for pane in scope.findChildren(Pane) if pane.isVisible()]
        lists = [view for view in scope.findChildren(CardList) if view.isVisible() and view.cards.rowCount()]
        if dialogs and (not panes or luck < 0.3):
            dialogs[-1].reject()
        elif luck < 0.5 and not dialogs:
            app.session.commands[rng.choice(keys)].trigger()
        elif lists and luck > 0.96:
            app.pick(view := rng.choice(lists), rng.randrange(min(view.cards.rowCount(), 4)))
        elif panes:
            pane = rng.choice(panes)
            points = [QPointF(rng.gauss(0.5, 0.22) * pane.width(), rng.gauss(0.5, 0.22) * pane.height())]
            for _ in range(rng.choice((0, 0, 1, 6))):
                points.append(points[-1] + QPointF(rng.gauss(0, 25), rng.gauss(0, 25)))
            if luck > 0.9:
                app.wheel(
                    rng.choice((-3, -1, 1, 2)),
                    pane,
                    rng.choice((PLAIN, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier)),
                    points[0],
                )
            else:
                app.drag(*points, pane=pane, button=rng.choice((LEFT,) * 8 + (RIGHT, MIDDLE)), settle=False)
                if rng.random() < 0.15:
                    app.mouse("MouseButtonDblClick", pane, points[-1], LEFT, LEFT)

    for step in range(1, STEPS + 1):
        act()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if step % 50 == 0:
            app.settle()
            stored = {outline.id: outline for outline in stored_outlines()}
            for image in app.review.viewer.ready_images:
                shown = {one.key: one.contour for one in app.review.editor.contours(image)}
                on_it = [one for one in stored.values() if (one.image, one.frame) == (image.identity, image.frame)]
                assert shown == {one.id: one.contour for one in on_it}
                most_shown = max(most_shown, len(shown))
            assert [stored[one.id].labels for one in app.outlines] == [one.labels for one in app.outlines]
    assert most_shown > 0
