"""The demo with a mass selected, on simulated monitors: python -m benchmarks.screenshots FOLDER [ROOM...]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QApplication

from mammoview.gui.app import launch
from mammoview.gui.room import screens
from mammoview.gui.window import MainWindow
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.review.rooms import proposed_roles

Size = tuple[int, int]
_PORTRAIT = (2048, 2560)
ROOMS: dict[str, list[Size]] = {
    "1366x768": [(1366, 768)],
    "1920x1200": [(1920, 1200)],
    "4200x2800": [(4200, 2800)],
    "portrait": [_PORTRAIT],
    "two-portrait": [_PORTRAIT, _PORTRAIT],
    "two-landscape": [(1920, 1200), (1920, 1080)],
    "three": [(1920, 1200), _PORTRAIT, _PORTRAIT],
}
_BEZEL = 40


def simulated(sizes: Sequence[Size], folder: Path, *, system_percent: int = 100) -> dict[str, str]:
    """The environment in which Qt has these monitors, side by side."""
    monitors = []
    left = 0
    for number, (width, height) in enumerate(sizes, 1):
        place = {"name": f"Monitor-{number}", "x": left, "y": 0, "width": width, "height": height}
        monitors.append(place | {"logicalDpi": 96 * system_percent // 100, "logicalBaseDpi": 96, "dpr": 1})
        left += width
    (folder / "monitors.json").write_text(json.dumps({"windowFrameMargins": False, "screens": monitors}))
    return {**os.environ, "QT_QPA_PLATFORM": f"offscreen:configfile={folder / 'monitors.json'}"}


def settle(window: MainWindow) -> None:
    for _ in range(20):  # Some views are built over several turns of the event loop.
        time.sleep(0.02)
        QApplication.processEvents()
        while window.session.background.busy:
            time.sleep(0.01)
            QApplication.processEvents()


def whole_room() -> QImage:
    """Every window, on its monitor, in device pixels."""
    by_monitor = screens.screens_by_monitor()
    width = sum(monitor.width + _BEZEL for monitor in by_monitor) - _BEZEL
    picture = QImage(width, max(monitor.height for monitor in by_monitor), QImage.Format.Format_RGB32)
    picture.fill(QColor("#555"))
    windows = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
    with QPainter(picture) as painter:
        for number, (monitor, screen) in enumerate(by_monitor.items()):
            for window in sorted(windows, key=lambda one: -one.width() * one.height()):
                if window.screen() is screen:
                    grabbed = window.grab()
                    corner = (window.geometry().topLeft() - screen.geometry().topLeft()) * screen.devicePixelRatio()
                    area = QRect(corner, grabbed.size()).translated(monitor.left + number * _BEZEL, 0)
                    painter.drawPixmap(area, grabbed)
    return picture


def select_a_mass(window: MainWindow) -> None:
    """The brightest place of the first image, well inside the breast, is the demo's mass."""
    image = window.review.viewer.ready_images[0]
    blurred = cv2.GaussianBlur(image.breast.overview.astype(np.float32), (0, 0), 5)
    standing_out = (blurred - cv2.GaussianBlur(blurred, (0, 0), 15)) * (image.breast.depth_mm() > 20)
    x, y = np.array(cv2.minMaxLoc(standing_out)[3]) * OVERVIEW_MM / image.spacing.xy
    window.session.review.outline_at(image, (float(x), float(y)))


def _take(path: Path) -> None:
    _, window = launch()
    window.session.settings.set_roles(proposed_roles(screens.monitors()))
    window.open_demo()
    window.show()
    settle(window)
    window.session.commands["hang.cc"].trigger()
    settle(window)
    select_a_mass(window)
    settle(window)
    for banner in (window.banner, *(other.banner for other in window.room.image_windows)):
        banner.hide()
    whole_room().save(str(path))
    window.session.review.undo()  # The next room starts as this one did.
    window.close()


def main(folder: Path, names: Sequence[str]) -> None:
    """Qt reads its monitors once, so each room has a process of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or ROOMS:
            path = folder / f"{name}.png"
            environment = simulated(ROOMS[name], Path(scratch)) | {"MAMMOVIEW_HOME": scratch}
            subprocess.run(
                [sys.executable, "-m", "benchmarks.screenshots", "--take", path], env=environment, check=True
            )
            print(path)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--take":
        _take(Path(sys.argv[2]))
    else:
        main(Path(sys.argv[1]), sys.argv[2:])
