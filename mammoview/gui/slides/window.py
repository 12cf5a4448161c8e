"""Slides: drop in fields, and see the disease and the most similar slides. Everything works by mouse alone."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QBoxLayout, QPushButton, QStackedWidget, QWidget

from mammoview.batch.background import Job
from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.features.field_encoders import BUILT_IN
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.slides.encoder_offer import EncoderOffer
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, choice, column, empty_state, label, panel, picture, row
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.model.arrays import Array
from mammoview.retrieval.answer import as_sentence_start
from mammoview.retrieval.tiers import RankedSlide
from mammoview.retrieval.two_tier import SlideAnswer
from mammoview.store.fields import Field, read_pictures
from mammoview.store.library import Library
from mammoview.studies.slides.demo import demo_slides
from mammoview.studies.slides.encoders import get_slide_encoder, has_pretrained_encoder, pretrained_encoder
from mammoview.studies.slides.library import FieldAdditions, SlideLibrary, add_slides, open_slides
from mammoview.studies.slides.reading import read_fields

_PICTURES = "Pictures (*.png *.jpg *.jpeg *.tif *.tiff *.bmp);;All files (*)"
_INDEX_NAMES = {"brute-force": "Brute force", "ss-tree": "SS-tree"}
_INDEX_TIP = "How similar fields are found. Both give the same answer; brute force is usually faster"
_ENCODER_TIP = "What describes the fields. The pretrained network is a download, and you are asked first"
_CAUTION = "This is not a diagnosis. Slides are ranked by relevance, and the bar is how alike their best fields are."


class _Found(NamedTuple):
    answer: SlideAnswer
    pictures: dict[str, Array]
    """Of the ranked slides' best fields, by id."""


class SlidesWindow(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, Qt.WindowType.Window)
        self.setWindowTitle("Slides")
        self.setAcceptDrops(True)
        self._session = session
        self._reading = session.queue(self)
        self._searching = session.queue(self)
        self._opening = Job("")
        self._wanted: Path | None = None
        """The library that is open or being opened."""
        self.library: SlideLibrary | None = None
        self.fields: list[Field] = []
        self.answer: SlideAnswer | None = None
        self._pictures: dict[str, Array] = {}

        self.summary = label(role="dim", wrap=True)
        self.headline = label(role="title", wrap=True)
        self.detail = label(role="small", wrap=True)
        self.subtype = label(role="heading", wrap=True)
        self.disease = choice((), self.search, "Override tier 1: search this disease instead")
        self.index = choice(_INDEX_NAMES, self.search, _INDEX_TIP)
        pretrained = pretrained_encoder()
        encoders = {BUILT_IN.name: "Built-in measures", pretrained.name: f"Pretrained: {pretrained.model.title}"}
        self.encoder = choice(encoders, self._encoder_chosen, _ENCODER_TIP)
        wants_pretrained = session.settings.text("slide_encoder") != BUILT_IN.name
        self._show_encoder(pretrained.name if wants_pretrained and pretrained.weights.is_file() else BUILT_IN.name)
        self.query = CardList(graded=False)
        self.query.setFixedHeight(150)
        self.query.clicked.connect(self._enlarge_field)
        self.results = CardList(124, across=3)
        self.results.clicked.connect(self._enlarge_slide)

        self._empty_page = empty_state(
            "Find similar slides",
            "Drop one or more fields of a slide on this window. They are looked up in the library that is named above.",
            self._add_fields_button(),
        )
        self._answer_page = panel(self._answer_layout())
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty_page)
        self._pages.addWidget(self._answer_page)
        self.setLayout(column(self._library_bar(), (self._pages, 1), JobBar(session.jobs), margin=10))
        self.resize(1200, min(690, self.screen().availableSize().height() - 60))

        self.banner = Banner(self)
        session.message.connect(self._show_message)
        self._show_no_answer()
        if remembered := session.settings.text("slides"):
            self.open_library(Path(remembered))

    def _library_bar(self) -> QBoxLayout:
        choose_library = partial(
            dialogs.choose_file, self, "Open a library of fields", dialogs.LIBRARIES, self.open_library
        )
        choose_folder = partial(dialogs.choose_folder, self, "Folders named disease/subtype/slide", self.add)
        choose_table = partial(dialogs.choose_file, self, "A table with image and disease", dialogs.TABLES, self.add)
        return row(
            (self.summary, 1),
            label("Encoder", "dim"),
            self.encoder,
            button("Open library…", choose_library),
            button("Add from folders…", choose_folder),
            button("Add from a table…", choose_table),
            button("Demo", self.open_demo, "Generated slides"),
        )

    def _answer_layout(self) -> QBoxLayout:
        query_bar = row(label("Your fields", "heading"), None, self._add_fields_button(), button("Clear", self.clear))
        answer_bar = row((self.headline, 1), label("Search in", "dim"), self.disease, label("Index", "dim"), self.index)
        return column(query_bar, self.query, answer_bar, self.detail, self.subtype, (self.results, 1))

    def _add_fields_button(self) -> QPushButton:
        return button(
            "Add fields…", partial(dialogs.choose_files, self, "Fields of one slide", _PICTURES, self.add_to_query)
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_to_query([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def open_library(self, path: Path) -> None:
        """A job, since a library that lacks the encoder's vectors takes a while."""
        encoder = self.encoder.currentData()

        def work(progress: Progress) -> SlideLibrary:
            library = open_slides(path, encoder, Batch(progress=progress))
            library.search.prepare()
            return library

        def ended() -> None:
            if job is self._opening and self.library:  # If it has failed, the encoder in use is still the old one.
                self._show_encoder(self.library.encoder.name)
                self._wanted = self.library.path
            elif job is self._opening:
                self._show_no_answer()

        def done(library: SlideLibrary) -> None:
            if job is self._opening:
                self._opened(library)

        self._opening.cancel()
        self._wanted = path
        job = Job("Opening and encoding the slides")
        self._opening = job
        self._session.jobs.start(job, work, done, ended)
        if not self.library:
            self.search()

    def _opened(self, library: SlideLibrary) -> None:
        self.library = library
        self._wanted = library.path
        self._show_encoder(library.encoder.name)
        if not library.is_synthetic:
            self._session.settings.setValue("slides", str(library.path.absolute()))
        self.disease.clear()
        self.disease.addItem("the predicted disease", "")
        for name in library.search.diseases:
            self.disease.addItem(name, name)
        self.search()

    def _show_encoder(self, name: str) -> None:
        self.encoder.setCurrentIndex(self.encoder.findData(name))

    def _encoder_chosen(self) -> None:
        name = self.encoder.currentData()
        if name == BUILT_IN.name:
            self._use_encoder(name)
            return

        def checked(is_there: bool) -> None:
            if is_there:
                self._use_encoder(name)
            else:
                self._show_encoder(BUILT_IN.name)
                EncoderOffer(self, self._get_encoder).open()

        self._reading.submit(has_pretrained_encoder, checked)

    def _get_encoder(self, folder: Path | None, mirror: str) -> None:
        work = partial(get_slide_encoder, folder, mirror)
        self._session.jobs.start("Getting the encoder", work, lambda _: self._use_encoder(pretrained_encoder().name))

    def _use_encoder(self, name: str) -> None:
        self._session.settings.setValue("slide_encoder", name)
        self._show_encoder(name)
        if self.library and self.library.encoder.name != name:  # Its answers would pass for the new encoder's.
            self.library = None
        if self._wanted:
            self.open_library(self._wanted)

    def open_demo(self) -> None:
        def show(made: tuple[Path, Path]) -> None:
            library_path, query_folder = made
            self.clear()
            self.open_library(library_path)
            self.add_to_query([query_folder])

        self._session.jobs.start("Generating slides", demo_slides, show)

    def add(self, source: Path) -> None:
        """Add a table or folders of fields to the open library. Real fields never go into a synthetic one."""
        if self.library and not self.library.is_synthetic:
            self._add_to_library(source, self.library.path)
        else:
            chosen = partial(self._add_to_library, source)
            dialogs.choose_new_file(self, "Where to keep the library", "slides.mvlib", chosen, replaces=False)

    def _add_to_library(self, source: Path, library_path: Path) -> None:
        encoder = self.encoder.currentData()

        def work(progress: Progress) -> FieldAdditions:
            return add_slides(library_path, source, Batch(progress=progress), encoder)

        def done(additions: FieldAdditions) -> None:
            self._session.tell(f"{additions}.", [*additions.skipped, *additions.flagged])
            self.open_library(library_path)

        self._session.jobs.start("Adding fields", work, done)

    def add_to_query(self, paths: Sequence[Path]) -> None:
        def done(fields: list[Field]) -> None:
            by_id = {field.id: field for field in (*self.fields, *fields)}  # A field dropped twice counts once.
            self.fields = list(by_id.values())
            self.search()

        self._reading.submit(partial(read_fields, paths), done)

    def clear(self) -> None:
        self.fields = []
        self.disease.setCurrentIndex(0)
        self.search()

    def search(self) -> None:
        cards = [
            Card(field.id, [_square(field.picture)], f"Field {number}") for number, field in enumerate(self.fields, 1)
        ]
        self.query.show_cards(cards)
        self._searching.drop()
        self._show_no_answer()
        if self.library and self.fields:
            disease = self.disease.currentData() or ""
            work = partial(_find_slides, self.library, self.fields, disease, self.index.currentData())
            self._searching.submit(work, self._show_answer, self._show_failure)

    def _show_no_answer(self) -> None:
        self.answer = None
        self._pictures = {}
        self.summary.setText(self.library.summary if self.library else "No library is open")
        self._pages.setCurrentWidget(self._answer_page if self.fields else self._empty_page)
        self.disease.setEnabled(self.library is not None)
        self.index.setEnabled(self.library is not None)
        is_coming = self._opening in self._session.jobs.running or self.library is not None
        self.headline.setText("Searching…" if is_coming else "Open or build a library to search")
        self.detail.clear()
        self.subtype.hide()
        self.results.show_cards([])

    def _show_answer(self, found: _Found) -> None:
        self.answer = found.answer
        self._pictures = found.pictures
        self.headline.setText(as_sentence_start(found.answer.headline))
        self.detail.setText(_detail(found.answer))
        self.subtype.setText(as_sentence_start(found.answer.subtype_line))
        self.subtype.setVisible(bool(found.answer.subtype_line))
        self.results.show_cards([self._slide_card(rank, slide) for rank, slide in enumerate(found.answer.slides, 1)])

    def _slide_card(self, rank: int, slide: RankedSlide) -> Card:
        return Card(
            key=slide.slide,
            pictures=[_square(self._pictures[key]) for key in slide.fields],
            word=f"{rank}. {slide.subtype or 'no subtype'}",
            colour=theme.ACCENT,
            caption=f"slide {slide.slide}, relevance {slide.relevance:.3f}",
            similarity=slide.similarity,
            badge="synthetic" if self.library and self.library.is_synthetic else "",
            tip="Click to enlarge, beside your first field",
        )

    def _show_failure(self, error: BaseException) -> None:
        self.headline.setText(self._session.describe(error))

    def _show_message(self, text: str, trouble: bool, details: list[str]) -> None:
        if self.isVisible():
            self.banner.say(text, trouble, details)

    def _enlarge_field(self, clicked: QModelIndex) -> None:
        self._enlarge({"Your field": self.fields[clicked.row()].picture})

    def _enlarge_slide(self, clicked: QModelIndex) -> None:
        if self.answer:
            best_field = self.answer.slides[clicked.row()].fields[0]
            self._enlarge({"Your field": self.fields[0].picture, "The slide's best match": self._pictures[best_field]})

    def _enlarge(self, pictures: Mapping[str, Array]) -> None:
        """`pictures` are by their labels."""
        cards = CardList(graded=False)
        cards.show_cards([Card("", [_square(rgb)], name) for name, rgb in pictures.items()])
        dialog = dialogs.Dialog(self, "Fields")
        dialog.setLayout(column(cards, row(None, button("Close", dialog.accept)), margin=8))
        dialog.resize(470 * len(pictures) + 24, 560)
        dialog.open()


def _find_slides(library: SlideLibrary, fields: Sequence[Field], disease: str, index: str) -> _Found:
    """Runs on a worker thread."""
    answer = library.answer(fields, patient="", disease=disease, index=index)
    shown = [key for slide in answer.slides for key in slide.fields]
    return _Found(answer, read_pictures(Library(library.path), shown))


def _detail(answer: SlideAnswer) -> str:
    if not answer.decided:
        return f"The slides below are only the nearest among those of {answer.disease}. {_CAUTION}"
    confidences = ", ".join(f"{name} {share:.0%}" for name, share in answer.confidence.items())
    return f"{confidences}. {_CAUTION}"


def _square(rgb: Array) -> Picture:
    """The middle of a field, so that it is not squeezed."""
    side = min(rgb.shape[:2])
    top = (rgb.shape[0] - side) // 2
    left = (rgb.shape[1] - side) // 2
    return Picture(picture(rgb[top : top + side, left : left + side]))
