"""Opening, starting, filling, merging and exporting libraries, from any workspace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.gui.commands import Handlers
from mammoview.gui.library.fetching import offer_library, report_fetched
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, choice, having, row
from mammoview.gui.widgets.conflicts import ConflictRow, ConflictsDialog
from mammoview.gui.widgets.labels_form import TITLES
from mammoview.library.additions import Additions, LibraryConflict
from mammoview.library.background_fetch import FetchRequest
from mammoview.library.fields import wording
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.store.library import Library

_PROMPTS = {
    "": "The first that a row has",
    "mask": "Masks",
    "box": "Boxes, outlined automatically",
    "click": "Clicks, outlined automatically",
}
_ABOUT_IMPORTING = (
    "CBIS-DDSM, MIAS, INbreast, BCDR and DDSM are read as their publishers lay them out, and so are annotations from "
    "COCO, labelme, CVAT, VIA and YOLO. An import that was stopped goes on where it left off."
)
_ABOUT_CONFLICTS = (
    "The library and what came in each have their own value for these. The library's stays in use until you choose. "
    "Those that you leave are listed again when you repeat the merge or import."
)


class LibraryFiles:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._window = session.window
        self._library = session.library
        session.fetch.finished.connect(self._report_fetched)
        session.visibility.changed.connect(self._follow_visibility)
        self._follow_visibility()

    @property
    def handlers(self) -> Handlers:
        choose = partial(dialogs.choose_file, self._window, kinds=dialogs.LIBRARIES)
        return {
            "library.get": partial(offer_library, self._session),
            "library.open": partial(choose, "Open library", then=self._library.choose),
            "library.new": partial(self._ask_new, None),
            "library.import": self._ask_import,
            "library.merge": partial(choose, "Merge into the open library", then=self.merge),
            "library.export": self._ask_export,
        }

    def start_import(self, source: Path, prompt: str = "", normal: int = 0) -> None:
        """Into the open library or, if there is none or it is the demo's, a new one."""
        writer = self._library.writer
        if not writer or writer.library.path == self._library.demo:
            self._ask_new(partial(self.start_import, source, prompt, normal))
            return
        review = self._session.review
        method = review.method
        annotations = review.annotations.source()

        def work(writer: LibraryWriter, progress: Progress, report: Additions) -> None:
            annotations.store.write(annotations.unsaved_edits, annotations.unsaved_facts)  # They may correct its rows.
            add_source(writer, source, prompt, method, Batch(progress=progress), report, normal=normal)

        self._library.take_in("Importing", work, partial(self._report, "Imported", writer))

    def merge(self, other: Path) -> None:
        def work(writer: LibraryWriter, progress: Progress, report: Additions) -> None:
            writer.merge(Library(other), progress, report)

        if writer := self._library.writer:
            self._library.take_in("Merging", work, partial(self._report, "Merged", writer))
        else:
            self._session.tell("Open the library to merge into first.")

    def _ask_new(self, then: Callable[[], object] | None) -> None:
        start = partial(self._library.choose, create=True, then=then)
        dialogs.choose_new_file(self._window, "Where to keep the library", "library.mvlib", start, replaces=False)

    def _follow_visibility(self) -> None:
        """An export holds the library's diagnoses. A hidden action has no key either."""
        self._session.commands["library.export"].setVisible(self._session.visibility.shows_library_contents)

    def _ask_export(self) -> None:
        from mammoview.gui.library.exporting import ask_to_export

        ask_to_export(self._session)

    def _ask_import(self) -> None:
        source = QLineEdit(placeholderText="A data set's folder, a lesion table or an annotation file")
        prompt = choice(_PROMPTS, lambda: None)
        normal = having(QSpinBox(), maximum=20, suffix=" an image", specialValueText="None")
        normal.setToolTip("False marks of the mass finder, added as normal tissue, for the question of mass or tissue")

        def chosen(path: Path) -> None:
            source.setText(str(path))

        def start() -> None:
            if text := source.text().strip():
                self.start_import(Path(text).expanduser(), prompt.currentData(), normal.value())
            else:
                self._session.tell("Nothing was imported: choose a folder or a file.")

        folder = button("Folder…", lambda: dialogs.choose_folder(dialog, "The data set's folder", chosen))
        file = button("File…", lambda: dialogs.choose_file(dialog, "The table or annotations", dialogs.LESIONS, chosen))
        fields: dialogs.Fields = {
            "Source": row((source, 1), folder, file),
            "Contours": prompt,
            "Normal tissue": normal,
        }
        dialog = dialogs.ask(self._window, "Import cases", _ABOUT_IMPORTING, "Import", start, fields)
        dialog.setMinimumWidth(560)

    def _report(self, verb: str, writer: LibraryWriter, report: Additions) -> None:
        text = f"{verb}: {report}."
        if report.corrected:
            text += f" {report.corrected} rows have your corrections."
        shows_library = self._session.visibility.shows_library
        details = [*report.details(), *(f"skipped {row}" for row in report.skipped)] if shows_library else []
        if report.conflicts or any(row.fault for row in report.skipped):
            self._session.warn(text, details)
        else:
            self._session.tell(text, details)
        if report.conflicts and shows_library:
            rows = [self._conflict_row(conflict) for conflict in report.conflicts]
            ConflictsDialog(self._window, _ABOUT_CONFLICTS, rows, partial(self._settle, writer)).open()

    def _report_fetched(self, request: FetchRequest, report: Additions) -> None:
        report_fetched(self._session, request, report)

    def _conflict_row(self, conflict: LibraryConflict) -> ConflictRow:
        field = conflict.field
        lesion = conflict.kept.id if self._session.visibility.shows_identity else "hidden"
        title = TITLES.get(field, field.capitalize())
        return ConflictRow(conflict, lesion, title, wording(conflict.kept, field), wording(conflict.incoming, field))

    def _settle(self, writer: LibraryWriter, conflicts: list[LibraryConflict], take_other: bool) -> None:
        self._library.edit(lambda _: writer.settle(conflicts, take_incoming=take_other))
