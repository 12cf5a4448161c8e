"""Searching a PACS, opening a study from it, and sending results back. Nothing is sent until the user says so."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mammoview.exchange.archive import MOST_STUDIES, Archive, Study
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, having, label, row
from mammoview.gui.widgets.table import Table
from mammoview.model.errors import MammoviewError
from mammoview.review.archive import fetch_study, forget_fetched, send_results
from mammoview.review.worklist import Case


class Login:
    """The address, user and authority are remembered. The secret is only held until mammoview closes."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.url = QLineEdit(session.settings.text("archive/url"), placeholderText="https://pacs.example/dicom-web")
        self.user = QLineEdit(session.settings.text("archive/user"), placeholderText="Empty for a token, or no login")
        self.secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Never stored")
        self.secret.setText(session.secrets.get(self.url.text(), ""))
        self.url.textEdited.connect(lambda url: self.secret.setText(session.secrets.get(url, "")))
        self.authority = QLineEdit(
            session.settings.text("archive/authority"),
            placeholderText="Only if the hospital signs its own certificates",
        )
        self.fields: dict[str, QWidget] = {
            "Address": self.url,
            "User": self.user,
            "Password or token": self.secret,
            "Certificate file": self.authority,
        }

    def archive(self) -> Archive:
        archive = Archive(self.url.text().strip(), self.user.text(), self.secret.text(), self.authority.text().strip())
        for name in ("url", "user", "authority"):
            self._session.settings.setValue(f"archive/{name}", getattr(archive, name))
        self._session.secrets[archive.url] = archive.secret
        return archive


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
        last = row(forget, None, self.priors, self.fetch, button("Close", self.reject))
        self.setLayout(
            column(
                dialogs.form({**self.login.fields}),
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
            self._session.jobs.start("Fetching", work, self._show)
            self.accept()

    def _forget(self) -> None:
        self._session.jobs.start("Deleting downloads", lambda _: forget_fetched())
        self.status.setText("The downloaded images are deleted.")


def ask_to_send(session: Session) -> None:
    review = session.review
    if not review.case:
        session.tell("Open the case whose results you want to send.")
        return
    case = Case(review.case.key, list(review.case.views))
    login = Login(session)
    kinds = {
        "seg": having(QCheckBox("Contours (SEG)"), checked=True),
        "sr": having(QCheckBox("Measures (SR)"), checked=True),
    }

    def send() -> None:
        wanted = [kind for kind, box in kinds.items() if box.isChecked()]
        with session.messages.reporting():
            work = partial(send_results, login.archive(), case, review.annotations.source(), review.reader, wanted)
            session.jobs.start("Sending", work, lambda count: session.tell(f"The archive has stored {count} objects."))

    text = (
        "This sends your own contours and labels for the open case, with the patient's identity, to the archive "
        "below. They are research results."
    )
    dialogs.ask(
        session.window, "Send to PACS", text, "Send", send, {**login.fields, "Send": row(*kinds.values())}
    ).setMinimumWidth(560)
