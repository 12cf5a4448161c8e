"""Opening the window from the command line."""

import sys
from collections.abc import Sequence
from pathlib import Path

from mammoview.model.errors import FileError


def open_window(paths: Sequence[Path], library: Path | None, *, demo: bool = False) -> None:
    for path in (*paths, *filter(None, [library])):
        if not path.exists():
            raise FileError(path, "there is no such file, folder or command")
    from mammoview.gui.app import run

    sys.exit(run(paths, library, demo=demo))
