"""Quitting while work cannot be stored."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from mammoview.exchange.annotation_file import write_annotations
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button


def offer_rescue(session: Session, quit_anyway: Callable[[], None]) -> None:
    annotations = session.review.annotations
    edits = annotations.source().unsaved_edits
    title = "Unsaved work"
    if not edits:
        text = f"Your latest done flags, pixel sizes or landmarks are not saved: {annotations.problem}."
        dialogs.ask(session.window, title, text, "Quit and lose them", quit_anyway)
        return

    def rescue(path: Path) -> None:
        with session.messages.reporting():
            write_annotations(path, annotations.source().unsaved_edits)
            quit_anyway()

    text = (
        f"Your latest contours, labels, rulers or marks are not saved: {annotations.problem}. Save them to a file "
        "elsewhere, and merge it back later. The file holds no done flags or pixel sizes."
    )
    choose = partial(dialogs.choose_new_file, session.window, "Save annotations", "unsaved.mvann", rescue)
    dialogs.ask(session.window, title, text, "Save to a file…", choose, {"": button("Quit and lose them", quit_anyway)})
