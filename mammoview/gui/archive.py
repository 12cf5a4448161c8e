"""Searching a PACS, opening a study from it, and sending results back. Nothing is sent until the user says so."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QCheckBox, QLineEdit

from mammoview.batch.background import Job
from mammoview.batch.progress import Cancelled, Progress
from mammoview.exchange.archive.base import MOST_STUDIES, Archive
from mammoview.exchange.archive.studies import Study
from mammoview.gui.archive_login import Login
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, having, label, row
from mammoview.gui.widgets.table import Table
from mammoview.model.errors import MammoviewError
from mammoview.model.wording import counted
from mammoview.review.archive import Fetched, Sent, fetch_study, forget_fetched, send_results
from mammoview.review.worklist import Case

T = TypeVar("T")


class ArchiveDialog(dialogs.Dialog):
    def __init__(self, session: Session, show: Callable[[Sequence[Path]], object]) -> None:
        super().__init__(session.window, "Open from PACS")
        self._session = session
        self._show = show
        self._searching = session.queue(self)
        self._archive: Archive | None = None
        self.login = Login(session)
        self.studies: list[Study] = []
        self.patient = QLineEdit(placeholderText="Patient id")
        self.name = QLineEdit(placeholderText="Name")
        self.dates = QLineEdit(placeholderText="20240101-20241231")
        self.table = Table()
        self.status = label("Search for mammography studies.", "dim", wrap=True)
        self.priors = having(QCheckBox("With its two latest priors"), checked=True)
        self.go = button("Search", self.search, role="main")
        self.fetch = button("Open study", self._fetch, role="main")
        self.go.setDefault(True)
        self.fetch.setEnabled(False)
        self.table.itemSelectionChanged.connect(lambda: self.fetch.setEnabled(self.table.currentRow() >= 0))
        self.table.cellDoubleClicked.connect(self._fetch)
        forget = button(
            "Delete downloads", self._forget, "Remove every fetched image from this machine; your annotations stay"
        )
        check = button("Test connection", self._check, "Ask the archive only whether it answers")
        last = row(check, forget, None, self.priors, self.fetch, button("Close", self.reject))
        self.setLayout(
            column(
                self.login,
                row(self.patient, self.name, self.dates, self.go),
                self.table,
                self.status,
                last,
                margin=12,
            )
        )
        self.resize(760, 560)

    def search(self) -> None:
        try:
            archive = self.login.archive()
        except MammoviewError as error:
            self._failed(error)
            return
        wanted = [field.text().strip() for field in (self.patient, self.name, self.dates)]
        self.status.setText("Searching…")
        self.go.setEnabled(False)
        self._searching.supersede(partial(archive.search, *wanted), partial(self._found, archive), self._failed)

    def _check(self) -> None:
        try:
            archive = self.login.archive()
        except MammoviewError as error:
            self._failed(error)
            return
        self.status.setText("Calling the archive…")
        self.go.setEnabled(True)  # A search under way is dropped.
        self._searching.supersede(archive.check, lambda _: self.status.setText("The archive answers."), self._failed)

    def _found(self, archive: Archive, studies: list[Study]) -> None:
        self._archive = archive
        self._list(studies)
        if len(studies) == MOST_STUDIES:
            self.status.setText(f"The first {MOST_STUDIES:,} studies; narrow the search.")
        else:
            self.status.setText(f"{len(studies) or 'No'} studies found.")

    def _failed(self, error: BaseException) -> None:
        self._list([])
        self.status.setText(self._session.describe(error))

    def _list(self, studies: list[Study]) -> None:
        self.studies = studies
        rows = []
        for study in studies:
            identity = (study.patient, study.name, study.date)
            if not self._session.visibility.shows_identity:
                identity = ("hidden", "hidden", "hidden")
            rows.append((*identity, study.description, " ".join(study.modalities)))
        self.table.fill(("Patient id", "Name", "Date", "Description", "Modalities"), rows)
        self.table.selectRow(0)
        self.go.setEnabled(True)

    def _fetch(self) -> None:
        if self._archive and self.studies:
            work = partial(
                fetch_study, self._archive, self.studies[self.table.currentRow()], priors=self.priors.isChecked()
            )
            stopped = "fetching was stopped, so the study was not opened; open it again to go on from there"
            opened = partial(_open, self._session, self._show)
            self._session.jobs.start("Fetching", _saying_if_stopped(work, stopped), opened)
            self.accept()

    def _forget(self) -> None:
        session = self._session
        done = "The downloaded images are deleted."
        session.jobs.start("Deleting downloads", lambda _: forget_fetched(), lambda _: session.tell(done))


def _open(session: Session, show: Callable[[Sequence[Path]], object], fetched: Fetched) -> None:
    show(fetched.folders)
    if fetched.gaps:
        dated = session.visibility.shows_identity
        session.messages.alert(" ".join(gap.sentence(dated=dated) for gap in fetched.gaps))


def _saying_if_stopped(work: Callable[[Progress], T], message: str) -> Callable[[Progress], T]:
    """Other jobs stop in silence, but a transfer that was stopped has done a part."""

    def run(progress: Progress) -> T:
        try:
            return work(progress)
        except Cancelled:
            raise MammoviewError(message) from None

    return run


def _tell_sent(session: Session, subject: str, sent: Sent) -> None:
    text = f"The archive has stored {counted(sent.count, 'object')}"
    if subject:
        text += f" with {subject}"
    if sent.warnings:
        session.warn(f"{text}, with warnings on {'; '.join(sent.warnings)}.")
    else:
        session.tell(f"{text}.")


def ask_to_send(session: Session) -> None:
    review = session.review
    if not review.case:
        session.tell("Open the case whose results you want to send.")
        return
    case = Case(review.case.key, list(review.case.views))
    kinds = {
        "pr": having(QCheckBox("Overlay for PACS viewers (PR)"), checked=True),
        "seg": having(QCheckBox("Contours (SEG)"), checked=True),
        "sr": having(QCheckBox("Measures (SR)"), checked=True),
    }

    def sender(archive: Archive) -> Callable[[Progress], Sent]:
        wanted = [kind for kind, box in kinds.items() if box.isChecked()]
        return partial(send_results, archive, case, review.annotations.source(), review.reader, wanted)

    text = (
        "This sends your own contours and labels for the open case, with the patient's identity, to the archive "
        "below. They are research results."
    )
    ask_to_store(session, "Send to PACS", text, list(kinds.values()), sender)


def ask_to_store(
    session: Session,
    title: str,
    text: str,
    options: Sequence[QCheckBox],
    sender: Callable[[Archive], Callable[[Progress], Sent]],
    subject: str = "",
) -> None:
    """Once the user agrees, `sender` reads the options and gives the work for another thread."""
    login = Login(session)

    def send() -> None:
        with session.messages.reporting():
            stopped = "sending was stopped; the archive may have stored some of the objects"
            work = _saying_if_stopped(sender(login.archive()), stopped)
            session.jobs.start(Job("Sending", is_lost_if_stopped=True), work, partial(_tell_sent, session, subject))

    fields = {"": column(login, row(*options, None), spacing=12)}
    dialogs.ask(session.window, title, text, "Send", send, fields).setMinimumWidth(640)
