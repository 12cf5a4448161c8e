"""Writing the open library's lesions out."""

import time
from functools import partial
from pathlib import Path

from mammoview.batch.background import Job
from mammoview.batch.outcome import Outcome
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import choice
from mammoview.review.exports import FORMATS
from mammoview.review.library_export import export_library

_ABOUT = (
    "Every lesion that is not excluded is written on its own crop, since a library keeps no whole images. "
    "labels.csv has the labels. Ids and patients are written as the library has them."
)


def ask_to_export(session: Session) -> None:
    snapshot = session.library.snapshot
    if not snapshot:
        session.tell("Open the library to export first.")
        return
    kind = choice(FORMATS, lambda: None)

    def choose_folder() -> None:
        start = partial(_export, session, snapshot.library.path, kind.currentData())
        dialogs.choose_folder(session.window, "Export into a new folder inside", start)

    dialogs.ask(session.window, "Export library", _ABOUT, "Choose folder…", choose_folder, {"Format": kind})


def _export(session: Session, library: Path, kind: str, parent: Path) -> None:
    folder = parent / f"{library.stem}-{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    work = partial(export_library, library, kind, folder)
    job = Job("Exporting the library", is_lost_if_stopped=True)
    session.jobs.start(job, work, partial(_report, session, folder))


def _report(session: Session, folder: Path, outcome: Outcome) -> None:
    text = f"The library is exported to {folder}. Lesions: {outcome.done:,}."
    if outcome.flagged:
        text += f" Needing a look: {len(outcome.flagged):,}."
    if outcome.skipped:
        text += f" Left out: {len(outcome.skipped):,}."
    # Blind reading may have begun meanwhile, and an id can give a diagnosis away.
    details = [*outcome.flagged, *outcome.skipped] if session.visibility.shows_library_contents else []
    if outcome.flagged or any(row.fault for row in outcome.skipped):
        session.warn(text, details)
    else:
        session.tell(text, details)
