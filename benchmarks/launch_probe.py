"""The real command, until its full image is on screen. It imports nothing sooner than the command would."""

import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mammoview.cli import window
from mammoview.cli.main import main

_prepare_for_qt = window.prepare_for_qt
_painted: list[float] = []
"""When each picture reached the screen."""


def _prepare_and_watch(paths: Sequence[Path]) -> None:
    """This is the command's last step before it imports Qt."""
    _prepare_for_qt(paths)
    from PySide6.QtCore import QTimer

    from mammoview.gui.viewer.pane import Pane

    paint = Pane.paintEvent

    def paint_and_note(pane: Pane, event: Any) -> None:
        paint(pane, event)
        if pane.image and pane.viewport:
            is_full = bool(pane.ready)
            QTimer.singleShot(0, lambda: _note(is_full=is_full))  # By then Qt has sent it to the screen.

    Pane.paintEvent = paint_and_note


def _note(*, is_full: bool) -> None:
    _painted.append(time.time())
    if is_full:
        print(json.dumps({"shown": _painted[0], "more_until_full": _painted[-1] - _painted[0]}), flush=True)
        os._exit(0)


if __name__ == "__main__":
    window.prepare_for_qt = _prepare_and_watch
    main(sys.argv[1:])
