"""Opening, starting, filling and merging libraries, from any workspace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, choice, having, row
from mammoview.library.importing import Additions, add_source
from mammoview.store.library import Library


class LibraryFiles:
    def __init__(self, session: Session) -> None:
        self._session, self._window = session, session.window

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        session, window = self._session, self._window
        return {
            "library.open": partial(
                dialogs.choose_file, window, "Open library", dialogs.LIBRARIES, session.open_library
            ),
            "library.new": partial(self._ask_new, None),
            "library.import": self._ask_import,
            "library.merge": partial(
                dialogs.choose_file, window, "Merge into the open library", dialogs.LIBRARIES, self.merge
            ),
        }

    def start_import(self, source: Path, prompt: str = "", normal: int = 0) -> None:
        """Into the open library or, if there is none or it is the demo's, a new one."""
        session, curator, report = self._session, self._session.curator, Additions()
        if not curator or curator.library.path == session.demo_library:
            self._ask_new(partial(self.start_import, source, prompt, normal))
            return

        def work(progress: Progress) -> Additions:
            return add_source(
                curator.library.path, source, prompt, method, Batch(progress=progress), report, normal=normal
            )

        def ended() -> None:
            curator.history.record("Import", report.replaced)
            session.tell(f"Import stopped: {report}. Import the same source again to go on.")
            session.reload_library()

        method = session.method
        session.jobs.start("Importing", work, partial(self._report, "Imported"), ended)

    def merge(self, other: Path) -> None:
        if curator := self._session.curator:
            work = lambda progress: curator.merge(Library(other), progress)  # noqa: E731
            self._session.jobs.start("Merging", work, partial(self._report, "Merged"), self._session.reload_library)
        else:
            self._session.tell("Open the library to merge into first.")

    def _ask_new(self, then: Callable[[], object] | None) -> None:
        start = partial(self._session.open_library, create=True, then=then)
        dialogs.choose_new_file(self._window, "Where to keep the library", "library.mvlib", start, replaces=False)

    def _ask_import(self) -> None:
        source = QLineEdit(placeholderText="A data set's folder, or a lesion table")
        prompts = {
            "": "The first that a row has",
            "mask": "Masks",
            "box": "Boxes, outlined automatically",
            "click": "Clicks, outlined automatically",
        }
        prompt, normal = (
            choice(prompts, lambda: None),
            having(QSpinBox(), maximum=20, suffix=" an image", specialValueText="None"),
        )
        normal.setToolTip("False marks of the mass finder, added as normal tissue, for the question of mass or tissue")

        def chosen(path: Path) -> None:
            source.setText(str(path))

        def start() -> None:
            if source.text().strip():
                self.start_import(Path(source.text().strip()).expanduser(), prompt.currentData(), normal.value())
            else:
                self._session.tell("Nothing was imported: choose a folder or a table.")

        browse = (
            button("Folder…", lambda: dialogs.choose_folder(dialog, "The data set's folder", chosen)),
            button("Table…", lambda: dialogs.choose_file(dialog, "The lesion table", dialogs.TABLES, chosen)),
        )
        text = (
            "CBIS-DDSM, MIAS, INbreast, BCDR and DDSM are read as their publishers lay them out. An import that was "
            "stopped goes on where it left off."
        )
        dialog = dialogs.ask(
            self._window,
            "Import cases",
            text,
            "Import",
            start,
            {"Source": row((source, 1), *browse), "Contours": prompt, "Normal tissue": normal},
        )
        dialog.setMinimumWidth(560)

    def _report(self, verb: str, report: Additions) -> None:
        say = self._session.warn if any(row.fault for row in report.skipped) else self._session.tell
        say(f"{verb}: {report}.", [*report.details(), *(f"skipped {row}" for row in report.skipped)])
