"""Opening the window from the command line."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from mammoview.model.errors import FileError


def open_window(paths: Sequence[Path], library: Path | None, *, demo: bool = False) -> None:
    for path in (*paths, *filter(None, [library])):
        if not path.exists():
            raise FileError(path, "there is no such file, folder or command")
    gc.disable()  # Importing makes little garbage, and the window collects by a timer of its own.
    prepare_for_qt(paths)
    from mammoview.gui.app import run

    sys.exit(run(paths, library, demo=demo))


def prepare_for_qt(paths: Sequence[Path]) -> None:
    """What is better done before Qt is imported."""
    # Making the window takes one core for about as long as a large image takes to decode on another.
    if paths and paths[0].is_file():
        from mammoview.imaging.kept_files import decode_early

        decode_early(paths[0].absolute())

    # PySide6 reads the source of each module that is imported after it. These bring most of those that need no Qt.
    import mammoview.library.background_fetch
    import mammoview.review.answers  # noqa: F401
