"""A library's fits, kept in a hidden file beside it so that opening it need not make them again.

They are not in the library's own file: looking at a library must not write to it, which other programs would take for
an edit. The file can be deleted at any time.
"""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from mammoview.exchange.outputs import replacing
from mammoview.features import catalogue
from mammoview.model.errors import FileError
from mammoview.retrieval import fits
from mammoview.retrieval.references import References
from mammoview.retrieval.search import Search

FEWEST_VOTERS = 300
"""A smaller library is fitted in no time."""
_STAMP = "made from"


def take_kept_fits(library: Path, search: Search) -> None:
    """Unless there are none for the library as it is now. They are then fitted as they are needed."""
    # A damaged archive fails in many ways, and none of them may keep a sound library from opening.
    with suppress(Exception), np.load(_path_of(library)) as file:
        if file[_STAMP] == _stamp_of(search.library):
            fits.restore_fits(search, dict(file))
            search.has_kept_fits = True


def keep_fits(library: Path, search: Search) -> None:
    """In a folder that cannot be written to, they are only made."""
    if search.has_kept_fits or search.pool().voters.sum() < FEWEST_VOTERS:
        return
    arrays = fits.all_fits(search)
    with suppress(FileError), replacing(_path_of(library)) as draft:
        np.savez(draft, allow_pickle=False, **arrays, **{_STAMP: _stamp_of(search.library)})
        shutil.copymode(library, draft)
    search.has_kept_fits = True


def _path_of(library: Path) -> Path:
    return library.with_name(f".{library.name}.fits.npz")


def _stamp_of(references: References) -> str:
    return f"{fits.VERSION} {catalogue.VERSION} {references.checksum}"
