"""The "checked" flag. It vouches for one contour with its labels, and lapses when somebody else changes either."""

import time
from collections.abc import Sequence
from dataclasses import replace

from mammoview.store.entry import LIBRARY_LABELS, Entry
from mammoview.store.library import Library
from mammoview.store.pseudonyms import reader_pseudonym


def checked(entry: Entry, author: str) -> Entry:
    return replace(entry, checked=True, checked_by=reader_pseudonym(author), checked_at=time.time())


def unchecked(entry: Entry) -> Entry:
    return replace(entry, checked=False, checked_by="", checked_at=0.0)


def is_checked_by(entry: Entry, author: str) -> bool:
    return entry.checked and entry.checked_by == reader_pseudonym(author)


def vouches_for(seen: Entry, entry: Entry) -> bool:
    """Whether `seen` is checked, and has the very contour and labels of `entry`."""
    same_labels = all(getattr(seen.labels, name) == getattr(entry.labels, name) for name in LIBRARY_LABELS)
    return seen.checked and same_labels and seen.contour == entry.contour


def next_unchecked(library: Library, order: Sequence[str], after: str = "") -> str:
    """The first of `order` that follows `after` and is unchecked, going round at the end. Empty if there is none."""
    start = order.index(after) + 1 if after in order else 0
    waiting = set(library.ids()) - library.checked_ids()
    return next((key for key in (*order[start:], *order[:start]) if key in waiting), "")


def progress_words(checked_count: int, total: int) -> str:
    return f"{checked_count:,} of {total:,} checked"
