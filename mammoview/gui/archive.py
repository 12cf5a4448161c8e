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
        self.url = QLineEdit(session.setting("archive/url"), placeholderText="https://pacs.example/dicom-web")
        self.user = QLineEdit(session.setting("archive/user"), placeholderText="Empty for a token, or no login")
        self.secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Never stored")
        self.secret.setText(session.secrets.get(self.url.text(), ""))
        self.url.textEdited.connect(lambda url: self.secret.setText(session.secrets.get(url, "")))
        self.authority = QLineEdit(
            session.setting("archive/authority"), placeholderText="Only if the hospital signs its own certificates"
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
        self._session, self._show, self._closed = session, show, False
        self.login, self.studies = Login(session), list[Study]()
        self._archive: Archive | None = None
        self.patient, self.name = QLineEdit(placeholderText="Patient id"), QLineEdit(placeholderText="Name")
        self.dates = QLineEdit(placeholderText="20240101-20241231")
        self.table, self.status = Table(), label("Search for mammography studies.", "dim", wrap=True)
        self.priors = having(QCheckBox("With its two latest priors"), checked=True)
        self.go, self.fetch = button("Search", self.search, role="main"), button("Open study", self._fetch, role="main")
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
        self.finished.connect(lambda: setattr(self, "_closed", True))

    def search(self) -> None:
        try:
            archive = self.login.archive()
        except MammoviewError as error:
            self._found(None, error)
            return
        wanted = self.patient.text().strip(), self.name.text().strip(), self.dates.text().strip()

        def work(_: object) -> list[Study] | MammoviewError:
            try:
                return archive.search(*wanted)
            except MammoviewError as error:
                return error

        self.status.setText("Searching…")
        self.go.setEnabled(False)
        self._session.jobs.start("Searching the archive", work, partial(self._found, archive))

    def _found(self, archive: Archive | None, found: list[Study] | MammoviewError) -> None:
        if self._closed:
            return
        self._archive, self.studies, hidden = (
            archive,
            found if isinstance(found, list) else [],
            self._session.commands.on("hide_identity"),
        )
        rows = [
            (*(("hidden",) * 3 if hidden else (s.patient, s.name, s.date)), s.description, " ".join(s.modalities))
            for s in self.studies
        ]
        self.table.fill(("Patient id", "Name", "Date", "Description", "Modalities"), rows)
        self.go.setEnabled(True)
        count = (
            f"The first {MOST_STUDIES:,} studies; narrow the search."
            if len(rows) == MOST_STUDIES
            else f"{len(rows) or 'No'} studies found."
        )
        self.status.setText(count if isinstance(found, list) else self._session.describe(found))
        self.table.selectRow(0)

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


def ask_to_send(session: Session, case: Case | None) -> None:
    if not case:
        session.tell("Open the case whose results you want to send.")
        return
    login, kinds = (
        Login(session),
        {
            "seg": having(QCheckBox("Contours (SEG)"), checked=True),
            "sr": having(QCheckBox("Measures (SR)"), checked=True),
        },
    )

    def send() -> None:
        try:
            desk = session.desk.snapshot()
            desk.only_author = desk.author
            work = partial(
                send_results,
                login.archive(),
                list(case.views),
                desk,
                [kind for kind, box in kinds.items() if box.isChecked()],
            )
            session.jobs.start("Sending", work, lambda count: session.tell(f"The archive has stored {count} objects."))
        except MammoviewError as error:
            session.report(error)

    text = (
        "This sends your own contours and labels for the open case, with the patient's identity, to the archive "
        "below. They are research results."
    )
    dialogs.ask(
        session.window, "Send to PACS", text, "Send", send, {**login.fields, "Send": row(*kinds.values())}
    ).setMinimumWidth(560)
