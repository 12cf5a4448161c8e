"""The main window: menus, the four workspaces, and what is opened into them."""

import importlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QStackedWidget, QTabBar, QWidget

from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.gui import help as help_pages
from mammoview.gui.commands import switches
from mammoview.gui.library.importing import LibraryFiles
from mammoview.gui.preferences import Preferences
from mammoview.gui.review.workspace import Review
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, having, label
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.gui.workspace import Workspace
from mammoview.review.sharing import write_lesions

WORKSPACES = ("Review", "Compare", "Library", "Evaluate")
_MOST_RECENT = 10


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("mammoview")
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.libraries = LibraryFiles(session)
        self.slides: QWidget | None = None
        self._stack, self._workspaces = QStackedWidget(), dict[str, Workspace]()
        self._abandon = False
        self.setCentralWidget(self._stack)
        self._recent = QMenu("Open recent", self)
        self._recent.aboutToShow.connect(self._list_recent)
        session.commands.fill(self.menuBar())["File"].insertMenu(session.commands["archive"], self._recent)
        self._tabs = having(QTabBar(), focusPolicy=Qt.FocusPolicy.NoFocus, drawBase=False)
        for name in WORKSPACES:
            self._tabs.setTabToolTip(self._tabs.addTab(name), session.commands[f"go.{name}"].toolTip())
        self._tabs.currentChanged.connect(lambda index: self.go(WORKSPACES[index]))
        self.menuBar().setNativeMenuBar(False)
        self.menuBar().setCornerWidget(self._tabs)
        self._library = label(role="small")
        for part in (
            JobBar(session.jobs),
            self._library,
            label("   For research and teaching. Not a medical device. ", "small"),
        ):
            self.statusBar().addPermanentWidget(part)
        self.statusBar().setSizeGripEnabled(False)
        self.banner = Banner(self)
        session.message.connect(self.banner.say)
        session.commands["hide_identity"].toggled.connect(self.banner.hide)
        session.library_changed.connect(self._show_library)
        session.reference_wanted.connect(self._show_reference)
        self.review = Review(session)
        self._adopt("Review", self.review)
        self.review.intake.started.connect(self._opened)
        self.review.left_case.connect(self.banner.hide_unless_trouble)
        self.go("Review")
        self.resize(self.screen().availableSize())
        if isinstance(geometry := session.settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        else:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self._show_library()

    def start(self, paths: Sequence[Path], library: Path | None) -> None:
        """With no paths, it returns to what was last open."""
        self.session.open_library(library) if library else self.session.open_usual_library()
        last = [path for path in next(iter(self.recent), []) if path.exists()]
        if paths or last:
            self.open(paths or last)

    def open(self, paths: Sequence[Path]) -> None:
        images = [path for path in paths if path.suffix.lower() != ".mvlib"]
        for library in (path for path in paths if path not in images):
            self.session.open_library(library)
        if images:
            self.go("Review")
            if not self.review.dropped(images):
                self.review.intake.open(images)

    def open_demo(self) -> None:
        def make(progress: Progress) -> tuple[Path, Path]:
            from mammoview.review.demo import make_demo

            return make_demo(Batch(progress=progress))

        def show(made: tuple[Path, Path]) -> None:
            self.session.demo_library = made[1]
            self.open([made[0]])
            self.session.tell("These cases and their library are synthetic. Click a mass.")

        self.session.tell("Generating the demo's cases and library. This takes a few seconds, and only the first time.")
        self.session.jobs.start("Making the demo", make, show)

    def go(self, name: str) -> Workspace:
        if name not in self._workspaces:
            self._adopt(name, workspace_class(name)(self.session))
        for other in self._workspaces.values():
            other.leave()
        workspace = self._workspaces[name]
        self._stack.setCurrentWidget(workspace)
        self._tabs.setCurrentIndex(WORKSPACES.index(name))
        self.session.commands.route(self._handlers | workspace.handlers)
        return workspace

    @property
    def recent(self) -> list[list[Path]]:
        return [[Path(name) for name in names] for names in json.loads(self.session.setting("recent", "[]"))]

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not self._workspaces[WORKSPACES[self._tabs.currentIndex()]].dropped(paths):
            self.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        desk, settings = self.session.desk, self.session.settings
        self.review.leave()
        if not desk.save() and desk.unsaved and not self._abandon:
            event.ignore()
            self._offer_rescue()
            return
        settings.setValue("geometry", self.saveGeometry())
        for part in self._stack.findChildren(QSplitter):
            if part.objectName() and sum(part.sizes()):
                settings.setValue(f"layout/{part.objectName()}", part.saveState())
        if self.slides:
            self.slides.close()
        self.session.close()

    @property
    def _handlers(self) -> dict[str, Callable[[], object]]:
        session = self.session
        return {
            **self.libraries.handlers,
            **switches("hide_identity"),
            **{f"go.{name}": partial(self.go, name) for name in WORKSPACES},
            "open": partial(dialogs.choose_files, self, "Open", dialogs.IMAGES, self.open),
            "open_folder": partial(dialogs.choose_folder, self, "Open folder", lambda folder: self.open([folder])),
            "archive": self._open_archive,
            "send": self._send,
            "demo": self.open_demo,
            "slides": self._open_slides,
            "preferences": lambda: Preferences(session).open(),
            "full_screen": lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
            "shortcuts": partial(help_pages.show_shortcuts, session),
            "about": partial(help_pages.show_about, session),
            "quit": self.close,
        }

    def _adopt(self, name: str, workspace: Workspace) -> None:
        self._workspaces[name] = workspace
        self._stack.addWidget(workspace)
        for part in workspace.findChildren(QSplitter):
            if isinstance(state := self.session.settings.value(f"layout/{part.objectName()}"), QByteArray):
                part.restoreState(state)

    def _opened(self) -> None:
        paths = self.review.intake.paths
        if not (self.session.demo_library and self.session.demo_library.parent in paths[0].parents):
            recent = [paths, *(others for others in self.recent if others != paths)][:_MOST_RECENT]
            self.session.settings.setValue("recent", json.dumps([list(map(str, group)) for group in recent]))

    def _list_recent(self) -> None:
        self._recent.clear()
        for number, paths in enumerate(self.recent, 1):
            name = f"Item {number}" if self.session.commands.on("hide_identity") else str(paths[0]).replace("&", "&&")
            self._recent.addAction(name + f" and {len(paths) - 1} more" * (len(paths) > 1), partial(self.open, paths))
        self._recent.addSeparator()
        self._recent.addAction("Forget these", partial(self.session.settings.remove, "recent"))

    def _show_library(self) -> None:
        shelf = self.session.shelf
        self._library.setText(
            f"Library: {shelf.library.path.name[:40]}, {len(shelf.search.library):,} lesions" if shelf else "No library"
        )

    def _show_reference(self, key: str) -> None:
        self.go("Library").reveal(key)

    def _open_slides(self) -> None:
        from mammoview.gui.slides.window import SlidesWindow

        self.slides = self.slides or SlidesWindow(self.session)
        self.slides.show()
        self.slides.raise_()

    def _open_archive(self) -> None:
        from mammoview.gui.archive import ArchiveDialog

        ArchiveDialog(self.session, self.open).open()

    def _send(self) -> None:
        from mammoview.gui.archive import ask_to_send

        ask_to_send(self.session, self.review.reading.case)

    def _offer_rescue(self) -> None:
        def abandon() -> None:
            self._abandon = True
            self.close()

        def rescue(path: Path) -> None:
            write_lesions(None, self.session.desk, path, notes=True)
            abandon()

        desk = self.session.desk
        text = (
            f"{len(desk.unsaved)} lesions are not saved: {desk.problem}. Save them to a file elsewhere, and merge it "
            "back later."
        )
        choose = partial(dialogs.choose_new_file, self, "Save annotations", "unsaved.mvann", rescue)
        dialogs.ask(self, "Unsaved work", text, "Save to a file…", choose, {"": button("Quit and lose them", abandon)})


def workspace_class(name: str) -> type[Workspace]:
    """Imported on first use, to keep the launch short."""
    return getattr(importlib.import_module(f"mammoview.gui.{name.lower()}.workspace"), name)
