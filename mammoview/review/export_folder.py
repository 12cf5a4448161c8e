"""The folder of an export. Its files get their places only once all are written, so a part never looks whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mammoview.exchange.outputs import make_folder
from mammoview.model.errors import FileError, blaming

_UNFINISHED = "unfinished-export"


def make_export_folder(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise FileError(folder, "is not empty; choose a new folder, so that nothing is overwritten or sent by mistake")
    make_folder(folder)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Where to write meanwhile. A stop or a failure leaves nothing, and a crash leaves only that subfolder."""
    is_new = not folder.exists()
    make_export_folder(folder)
    draft = folder / _UNFINISHED
    try:
        make_folder(draft)
        yield draft
        with blaming(folder, "cannot be written"):
            # The lists come last, after the folders of files that they name.
            for path in sorted(draft.iterdir(), key=Path.is_file):
                path.rename(folder / path.name)
            draft.rmdir()
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
