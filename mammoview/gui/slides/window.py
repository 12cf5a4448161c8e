"""Slides: drop in fields, and see the disease and the most similar slides. Everything works by mouse alone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mammoview.batch.outcome import Outcome
from mammoview.batch.running import Batch
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, choice, column, empty_state, label, panel, picture, row
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.model.arrays import Array
from mammoview.retrieval.two_tier import SlideAnswer, SlideSearch
from mammoview.store.fields import Field, read_pictures
from mammoview.store.library import Library
from mammoview.studies.slides.library import add_fields, demo_slides, open_slides, read_fields

_PICTURES = "Pictures (*.png *.jpg *.jpeg *.tif *.tiff *.bmp);;All files (*)"


class SlidesWindow(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, Qt.WindowType.Window)
        self.setWindowTitle("Slides")
        self.setAcceptDrops(True)
        self._session = session
        self._lane, self._searching = session.lane(owner=self), session.lane(owner=self)
        self.library: tuple[Path, SlideSearch] | None = None
        self.fields: list[Field] = []
        self.answer: SlideAnswer | None = None
        self._pictures: dict[str, Array] = {}

        self.summary, self.headline, self.detail = (
            label(role="dim", wrap=True),
            label(role="title", wrap=True),
            label(role="small", wrap=True),
        )
        self.disease = choice((), self.search, "Override tier 1: search this disease instead")
        self.query, self.results = CardList(graded=False), CardList(124, across=3)
        self.query.setFixedHeight(150)
        self.query.clicked.connect(lambda index: self._enlarge([self.fields[index.row()].picture]))
        self.results.clicked.connect(self._enlarge_slide)
        files = (
            button(
                "Open library…",
                partial(dialogs.choose_file, self, "Open a library of fields", dialogs.LIBRARIES, self.open_library),
            ),
            button(
                "Add from folders…",
                partial(dialogs.choose_folder, self, "Folders named disease/subtype/slide", self.add),
            ),
            button(
                "Add from a table…",
                partial(dialogs.choose_file, self, "A table with image and disease", dialogs.TABLES, self.add),
            ),
            button("Demo", self.open_demo, "Generated slides"),
        )
        pick = partial(dialogs.choose_files, self, "Fields of one slide", _PICTURES, self.take)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            empty_state(
                "Find similar slides",
                "Open or build a library, or try the demo. Then drop one or more fields of a slide on this window.",
                button("Add fields…", pick),
            )
        )
        fields = row(label("Your fields", "heading"), None, button("Add fields…", pick), button("Clear", self.clear))
        verdict = row((self.headline, 1), label("Search in", "dim"), self.disease)
        self._pages.addWidget(panel(column(fields, self.query, verdict, self.detail, (self.results, 1))))
        self.setLayout(
            column(
                row((self.summary, 1), *files),
                (self._pages, 1),
                JobBar(session.jobs),
                margin=10,
            )
        )
        self.resize(1200, min(690, self.screen().availableSize().height() - 60))
        self.banner = Banner(self)
        session.message.connect(lambda *message: self.banner.say(*message) if self.isVisible() else None)
        self._show(None)
        if remembered := session.setting("slides"):
            self.open_library(Path(remembered))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self.take([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def open_library(self, path: Path) -> None:
        def work() -> SlideSearch:
            search = open_slides(path)
            search.prepare()
            return search

        self._lane.add(work, partial(self._opened, path))

    def open_demo(self) -> None:
        def show(made: tuple[Path, Path]) -> None:
            self.clear()
            self.open_library(made[0])
            self.take([made[1]])

        self._session.jobs.start("Generating slides", demo_slides, show)

    def add(self, source: Path) -> None:
        def start(path: Path) -> None:
            def done(outcome: Outcome) -> None:
                self._session.tell(f"{outcome.done} fields added, {len(outcome.skipped)} skipped.", outcome.skipped)
                self.open_library(path)

            self._session.jobs.start(
                "Adding fields", lambda progress: add_fields(path, source, Batch(progress=progress)), done
            )

        if self.library and not self.library[1].library.synthetic.any():
            start(self.library[0])
        else:
            dialogs.choose_new_file(self, "Where to keep the library", "slides.mvlib", start, replaces=False)

    def take(self, paths: Sequence[Path]) -> None:
        def taken(fields: list[Field]) -> None:
            self.fields = list({one.id: one for one in (*self.fields, *fields)}.values())
            self.search()

        self._lane.add(partial(read_fields, paths), taken)

    def clear(self) -> None:
        self.fields = []
        self.disease.setCurrentIndex(0)
        self.search()

    def search(self) -> None:
        self.query.show_cards(
            [Card(one.id, [_square(one.picture)], f"Field {number}") for number, one in enumerate(self.fields, 1)]
        )
        self._searching.drop()
        self._show(None)
        if self.library and self.fields:
            (path, search), fields, disease = self.library, self.fields, self.disease.currentData() or ""

            def work() -> tuple[SlideAnswer, dict[str, Array]]:
                answer = search.answer([one.features for one in fields], [one.image for one in fields], disease=disease)
                return answer, read_pictures(Library(path), (key for slide in answer.slides for key in slide.fields))

            self._searching.add(work, self._show, lambda error: self.headline.setText(self._session.describe(error)))

    def _opened(self, path: Path, search: SlideSearch) -> None:
        self.library = path, search
        if not search.library.synthetic.any():
            self._session.settings.setValue("slides", str(path.absolute()))
        self.disease.clear()
        self.disease.addItem("the predicted disease", "")
        for name in search.diseases:
            self.disease.addItem(name, name)
        self.search()

    def _show(self, found: tuple[SlideAnswer, dict[str, Array]] | None) -> None:
        self.answer, self._pictures = found or (None, {})
        answer, fields = self.answer, self.library and self.library[1].library
        synthetic = "SYNTHETIC " * bool(fields and fields.synthetic.any())
        self.summary.setText(
            f"{self.library[0].name}: {len(fields):,} {synthetic}fields on {len(set(fields.case)):,} slides"
            if self.library and fields
            else "No library is open"
        )
        self._pages.setCurrentIndex(int(bool(self.fields)))
        self.disease.setEnabled(bool(self.library))
        waiting = "Searching…" if self.library else "Open or build a library to search"
        self.headline.setText(answer.headline[:1].upper() + answer.headline[1:] if answer else waiting)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in answer.confidence.items()) if answer else ""
        self.detail.setText(
            shares
            and (
                f"{shares}. Tier 1 can only choose among the library's diseases; this is not a diagnosis. Slides are "
                "ranked by relevance, and the bar is how alike their best fields are."
            )
        )
        slides = enumerate(answer.slides, 1) if answer else ()
        self.results.show_cards(
            [
                Card(
                    one.slide,
                    [_square(self._pictures[key]) for key in one.fields],
                    f"{rank}. {one.subtype or 'no subtype'}",
                    theme.ACCENT,
                    f"slide {one.slide}, relevance {one.relevance:.3f}",
                    one.similarity,
                    synthetic.strip().lower(),
                    "Click to enlarge, beside your first field",
                )
                for rank, one in slides
            ]
        )

    def _enlarge_slide(self, index: QModelIndex) -> None:
        if self.answer:
            self._enlarge([self.fields[0].picture, self._pictures[self.answer.slides[index.row()].fields[0]]])

    def _enlarge(self, pictures: Sequence[Array]) -> None:
        dialog, cards = dialogs.Dialog(self, "Fields"), CardList(graded=False)
        cards.show_cards(
            [Card("", [_square(one)], name) for one, name in zip(pictures, ("Your field", "The slide's best match"))]
        )
        dialog.setLayout(column(cards, row(None, button("Close", dialog.accept)), margin=8))
        dialog.resize(470 * len(pictures) + 24, 560)
        dialog.open()


def _square(rgb: Array) -> Picture:
    """The middle of a field, so that it is not squeezed."""
    side = min(rgb.shape[:2])
    top, left = (rgb.shape[0] - side) // 2, (rgb.shape[1] - side) // 2
    return Picture(picture(rgb[top : top + side, left : left + side]))
