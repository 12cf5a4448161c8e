"""The main window: menus, the four workspaces, and what is opened into them."""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabBar, QWidget

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.gui import help as help_pages
from mammoview.gui.commands import Handlers
from mammoview.gui.library.fetching import ResumeBar
from mammoview.gui.library.importing import LibraryFiles
from mammoview.gui.preferences import Preferences
from mammoview.gui.quitting import Quitting
from mammoview.gui.rescue import offer_rescue
from mammoview.gui.review.samples import Samples
from mammoview.gui.review.workspace import ReviewWorkspace
from mammoview.gui.room.room import Room
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import having, label, restore_splitters, store_splitters
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.gui.workspace import Workspace
from mammoview.model.wording import counted
from mammoview.review.visibility import Mode

if TYPE_CHECKING:
    from mammoview.gui.readers.window import ReaderStudyWindow

WORKSPACES = ("Review", "Compare", "Library", "Evaluate")
_MODE_WORDS = {Mode.BLIND: "Blind reading", Mode.TEACHING: "Teaching mode", Mode.HIDDEN_IDENTITY: "Identity hidden"}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("mammoview")
        self.setAcceptDrops(True)
        session = Session(self)
        self.session = session
        self.setProperty("folder", session.settings.text("folder"))  # Where the file dialogs start.
        self.libraries = LibraryFiles(session)
        self.samples = Samples(session, self.open)
        self.slides: QWidget | None = None
        self.reader_studies: ReaderStudyWindow | None = None
        self.agreement: QWidget | None = None
        self._workspaces: dict[str, Workspace] = {}
        self._importing = session.queue(self)
        self._has_later_views = False
        self._awaited = ""
        """The workspace that is to be shown once it is built."""
        self._may_lose_work = False
        self._quitting = Quitting(session, self.close)
        self.restart_arguments: list[str] | None = None
        """Set when the program is to start again once it has closed."""
        self._stack = QStackedWidget()
        self._opening = label("Opening…", "dim", centred=True)
        self._stack.addWidget(self._opening)
        self.setCentralWidget(self._stack)
        self._make_menu_bar()
        self._make_status_bar()

        self.banner = Banner(self)
        session.message.connect(self.banner.say)
        session.alert.connect(partial(dialogs.alert, self))
        session.reference_wanted.connect(self._show_reference)
        session.library.changed.connect(self._show_status)
        session.library.grew.connect(self._show_status)
        session.visibility.changed.connect(self._follow_visibility)
        session.review.reader_changed.connect(self._show_status)
        session.review.annotations.problem_changed.connect(self._show_status)
        session.review.scanner.started.connect(self._remember_paths)
        session.review.case_left.connect(self.banner.hide_unless_trouble)

        self.review = ReviewWorkspace(session)
        self._adopt("Review", self.review)
        self.room = Room(session, self.review, self.restart)
        self.room.images_activated.connect(partial(self.go, "Review"))
        self.go("Review")
        self.room.restore()
        self._show_status()

    def start(self, paths: Sequence[Path], library: Path | None) -> None:
        """With no paths, it returns to what was last open."""
        session = self.session
        if library:
            session.library.choose(library)
        else:
            session.library.open_usual()
        last = [path for path in next(iter(session.settings.recent), []) if path.exists()]
        if paths or last:
            self.open(paths or last)

    def open(self, paths: Sequence[Path]) -> None:
        images = []
        for path in paths:
            if path.suffix.lower() == ".mvlib":
                self.session.library.choose(path)
            elif path.suffix.lower() == ".mvread":
                self._once_imported(partial(self._open_reader_session, path))
            else:
                images.append(path)
        if images:
            self.go("Review")
            if not self.review.dropped(images):
                self.session.review.open(images)

    def open_demo(self) -> None:
        def make(progress: Progress) -> tuple[Path, Path]:
            from mammoview.review.demo import make_demo

            return make_demo(Batch(progress=progress))

        def show(made: tuple[Path, Path]) -> None:
            cases, library = made
            self.session.library.demo = library
            self.open([cases])
            self.session.tell("The demo is synthetic. Click a mass, or get real references below.")

        self.session.tell("Generating the demo's cases and library. This takes a few seconds, and only the first time.")
        self.session.jobs.start("Making the demo", make, show)

    def open_reader_studies(self) -> "ReaderStudyWindow":
        from mammoview.gui.later_views import ReaderStudyWindow

        self.reader_studies = self.reader_studies or ReaderStudyWindow(self.session)
        self.reader_studies.show()
        self.reader_studies.raise_()
        return self.reader_studies

    def go(self, name: str) -> Workspace:
        self._awaited = ""
        workspace = self._workspace(name)
        self._stack.setCurrentWidget(workspace)
        self._tabs.setCurrentIndex(WORKSPACES.index(name))
        self.session.commands.route({**self._handlers, **workspace.handlers})
        return workspace

    def restart(self) -> None:
        """Close, and come back with what is open now. The worklist remembers its case."""
        paths = self.session.review.scanner.paths
        if self._is_demo(paths):
            self.restart_arguments = ["demo"]
        else:
            self.restart_arguments = ["view", *(str(path.absolute()) for path in paths if path.exists())]
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        workspace = self._stack.currentWidget()
        if not (isinstance(workspace, Workspace) and workspace.dropped(paths)):
            self.open(paths)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.review.refresh()  # The reader may be coming from a second instance.
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._quitting.asks_about_job():
            event.ignore()
            self.restart_arguments = None
            return
        if self._quitting.waits_for_keys():
            event.ignore()
            return
        for workspace in self._workspaces.values():
            workspace.finish()
        if not self.session.review.annotations.finish() and not self._may_lose_work:
            event.ignore()
            self.restart_arguments = None
            offer_rescue(self.session, self._close_anyway)
            return
        store_splitters(self._stack, self.session.settings)
        self.room.close()
        if self.slides:
            self.slides.close()
        if self.reader_studies:
            self.reader_studies.close()
        if self.agreement:
            self.agreement.close()
        self.hide()  # Work that is being stopped may need a moment to store what it has.
        self.session.settings.setValue("folder", self.property("folder"))
        self.session.close()

    @property
    def _handlers(self) -> Handlers:
        """The actions that work in every workspace."""
        session = self.session
        return {
            **self.libraries.handlers,
            **session.mode_handlers,
            **{f"go.{name}": partial(self._visit, name) for name in WORKSPACES},
            "open": partial(dialogs.choose_files, self, "Open", dialogs.IMAGES, self.open),
            "open_folder": partial(dialogs.choose_folder, self, "Open folder", lambda folder: self.open([folder])),
            "archive": self._open_archive,
            "send": self._send,
            "samples": self.samples.offer,
            "demo": self.open_demo,
            "slides": partial(self._once_imported, self._open_slides),
            "reader_studies": partial(self._once_imported, self.open_reader_studies),
            "agreement": partial(self._once_imported, self._open_agreement),
            "preferences": self._open_preferences,
            "monitors": self.room.choose,
            "full_screen": lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
            "shortcuts": partial(help_pages.show_shortcuts, session),
            "about": partial(help_pages.show_about, session),
            "quit": self.close,
        }

    def _make_menu_bar(self) -> None:
        commands = self.session.commands
        self._recent = QMenu("Open recent", self)
        self._recent.aboutToShow.connect(self._list_recent)
        menus = commands.fill(self.menuBar())
        menus["File"].insertMenu(commands["archive"], self._recent)

        self._tabs = having(QTabBar(), focusPolicy=Qt.FocusPolicy.NoFocus, drawBase=False)
        for name in WORKSPACES:
            self._tabs.setTabToolTip(self._tabs.addTab(name), commands[f"go.{name}"].toolTip())
        self._tabs.currentChanged.connect(lambda index: self._visit(WORKSPACES[index]))
        self.menuBar().setNativeMenuBar(False)
        self.menuBar().setCornerWidget(self._tabs)

    def _make_status_bar(self) -> None:
        self.warnings = label(role="warning")
        self.status = label(role="small")
        purpose = label("   For research and teaching. Not a medical device. ", "small")
        self.jobs = JobBar(self.session.jobs)
        self.resume_bar = ResumeBar(self.session)
        for part in (self.jobs, self.resume_bar, self.warnings, self.status, purpose):
            self.statusBar().addPermanentWidget(part)
        self.resume_bar.follow()
        self.statusBar().setSizeGripEnabled(False)

    def _once_imported(self, then: Callable[[], object]) -> None:
        """The later views are imported on a worker, and only when one is asked for: it would slow a click meanwhile."""

        def imported(_: object) -> None:
            self._has_later_views = True
            then()

        if self._has_later_views:
            then()
        else:
            self._importing.submit(_import_later_views, imported)

    def _visit(self, name: str) -> None:
        """A first visit takes three turns of the event loop: importing, building and showing."""
        if name in self._workspaces:
            self.go(name)
            return
        self._awaited = name
        with QSignalBlocker(self._tabs):
            self._tabs.setCurrentIndex(WORKSPACES.index(name))
        self._stack.setCurrentWidget(self._opening)
        self.session.commands.route(self._handlers)  # A key that is meant for it must not act on the one before.
        self._once_imported(partial(self._build, name))

    def _build(self, name: str) -> None:
        self._workspace(name)
        self.session.background.post(self._go_to_awaited)

    def _go_to_awaited(self) -> None:
        if self._awaited:
            self.go(self._awaited)

    def _workspace(self, name: str) -> Workspace:
        if name not in self._workspaces:
            from mammoview.gui import later_views

            self._adopt(name, later_views.WORKSPACES[name](self.session))
        return self._workspaces[name]

    def _adopt(self, name: str, workspace: Workspace) -> None:
        self._workspaces[name] = workspace
        self._stack.addWidget(workspace)
        restore_splitters(workspace, self.session.settings)

    def _remember_paths(self) -> None:
        paths = self.session.review.scanner.paths
        if not self._is_demo(paths):
            self.session.settings.add_recent(paths)

    def _is_demo(self, paths: Sequence[Path]) -> bool:
        demo = self.session.library.demo
        return bool(demo and paths and demo.parent in paths[0].parents)

    def _list_recent(self) -> None:
        self._recent.clear()
        for number, paths in enumerate(self.session.settings.recent, 1):
            name = str(paths[0]).replace("&", "&&") if self.session.visibility.shows_identity else f"Item {number}"
            if len(paths) > 1:
                name += f" and {len(paths) - 1} more"
            self._recent.addAction(name, partial(self.open, paths))
        self._recent.addSeparator()
        self._recent.addAction("Forget these", self._forget_recent)

    def _forget_recent(self) -> None:
        self.session.settings.remove("recent")
        self.setProperty("folder", "")

    def _follow_visibility(self) -> None:
        self.banner.hide()  # It may hold what is now to be hidden.
        self._show_status()

    def _show_status(self) -> None:
        """What lasts until it is put right or switched off, and whose work is being recorded."""
        session = self.session
        warnings = [words for mode, words in _MODE_WORDS.items() if session.visibility.is_on(mode)]
        if session.review.annotations.problem:
            warnings.insert(0, "Not saved")
        self.warnings.setText(" · ".join(warnings) + "   ")
        self.warnings.setVisible(bool(warnings))

        library = "No library"
        if snapshot := session.library.snapshot:
            library = f"Library: {snapshot.library.path.name[:40]}, {counted(len(snapshot.references), 'lesion')}"
            if session.library.is_growing:
                library += " so far"
        self.status.setText(f"Reader: {session.review.reader[:24]}   {library}")

    def _show_reference(self, key: str) -> None:
        self._once_imported(lambda: self.go("Library").reveal(key))

    def _open_reader_session(self, path: Path) -> None:
        self.open_reader_studies().open_session(path)

    def _open_preferences(self) -> None:
        preferences = Preferences(self.session)
        preferences.size_changed.connect(self.room.offer_restart)
        preferences.open()

    def _open_slides(self) -> None:
        from mammoview.gui.later_views import SlidesWindow

        self.slides = self.slides or SlidesWindow(self.session)
        self.slides.show()
        self.slides.raise_()

    def _open_agreement(self) -> None:
        from mammoview.gui.later_views import AgreementWindow

        self.agreement = self.agreement or AgreementWindow(self.session)
        self.agreement.show()
        self.agreement.raise_()
        self.agreement.activateWindow()

    def _open_archive(self) -> None:
        from mammoview.gui.archive import ArchiveDialog

        ArchiveDialog(self.session, self.open).open()

    def _send(self) -> None:
        from mammoview.gui.archive import ask_to_send

        ask_to_send(self.session)

    def _close_anyway(self) -> None:
        self._may_lose_work = True
        self.close()


def _import_later_views() -> None:
    importlib.import_module("mammoview.gui.later_views")
