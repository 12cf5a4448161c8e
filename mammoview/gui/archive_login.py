"""Where the archive is, for both of its dialogs."""

from PySide6.QtWidgets import QLineEdit, QWidget

from mammoview.exchange.archive.base import Archive
from mammoview.exchange.archive.classic import OWN_PORT, OWN_TITLE, ClassicArchive
from mammoview.exchange.archive.web import WebArchive
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import choice, label, row

_PROTOCOLS = {"web": "DICOMweb", "classic": "Classic DICOM (C-FIND, C-GET or C-MOVE, C-STORE)"}


class Login(QWidget):
    """Everything is remembered but the secret, which is only held until mammoview closes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._remembered: dict[str, QLineEdit] = {}
        self.protocol = choice(_PROTOCOLS, self._show_fields)
        self.protocol.setCurrentIndex(max(self.protocol.findData(session.settings.text("archive/protocol")), 0))

        self.url = self._field("url", "https://pacs.example/dicom-web")
        self.user = self._field("user", "Empty for a token, or no login")
        self.secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Never stored")
        self.secret.setText(session.secrets.get(self.url.text(), ""))
        self.url.textEdited.connect(lambda url: self.secret.setText(session.secrets.get(url, "")))
        self.authority = self._field("authority", "Only if the hospital signs its own certificates")

        self.host = self._field("host", "pacs.example")
        self.port = self._field("port", "104", default="104")
        self.title = self._field("title", "As its administrator gives it")
        self.own_title = self._field("own_title", OWN_TITLE, default=OWN_TITLE)
        self.own_port = self._field("own_port", str(OWN_PORT), default=str(OWN_PORT))
        self.own_port.setToolTip("Open only while a study is fetched from an archive that needs C-MOVE")

        self._rows: dict[str, dialogs.Fields] = {
            "web": {
                "Address": self.url,
                "User": self.user,
                "Password or token": self.secret,
                "Certificate file": self.authority,
            },
            "classic": {
                "Host": row((self.host, 4), label("Port", "dim"), (self.port, 1)),
                "Archive's AE title": self.title,
                "Own AE title": row((self.own_title, 4), label("Own port", "dim"), (self.own_port, 1)),
                " ": label("Classic DICOM is not encrypted: use it within the hospital's network.", "dim"),
            },
        }
        self._form = dialogs.form({"Protocol": self.protocol, **self._rows["web"], **self._rows["classic"]})
        self._form.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self._form)
        self._show_fields()

    def archive(self) -> Archive:
        archive: Archive
        if self.protocol.currentData() == "web":
            archive = WebArchive(_text(self.url), self.user.text(), self.secret.text(), _text(self.authority))
            self._session.secrets[archive.url] = archive.secret
            used = ["url", "user", "authority"]
        else:
            archive = ClassicArchive(
                _text(self.host), _port(self.port), _text(self.title), _text(self.own_title), _port(self.own_port)
            )
            used = ["host", "port", "title", "own_title", "own_port"]
        # Only what was just checked is stored: an unchecked address could hold a password.
        for name in used:
            self._session.settings.setValue(f"archive/{name}", _text(self._remembered[name]))
        self._session.settings.setValue("archive/protocol", self.protocol.currentData())
        return archive

    def _field(self, name: str, hint: str, default: str = "") -> QLineEdit:
        field = QLineEdit(self._session.settings.text(f"archive/{name}") or default, placeholderText=hint)
        self._remembered[name] = field
        return field

    def _show_fields(self) -> None:
        for protocol, fields in self._rows.items():
            for field in fields.values():
                self._form.setRowVisible(field, protocol == self.protocol.currentData())


def _text(field: QLineEdit) -> str:
    return field.text().strip()


def _port(field: QLineEdit) -> int:
    """0, which is no port, for what is not a number."""
    return int(_text(field)) if _text(field).isdecimal() else 0
