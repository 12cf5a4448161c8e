"""Asking before the pretrained encoder is downloaded: what it is, its size, its licence, and who is contacted."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, label, row
from mammoview.library.offer_wording import size_words, time_words
from mammoview.model.errors import MammoviewError
from mammoview.studies.slides.encoders import host_words, pretrained_encoder

_WIDTH = 620
_ABOUT = (
    "{title} is a network that was trained on photographs of all kinds. Slides can describe fields with it in place "
    "of its built-in measures. It runs on this computer, and each library is encoded once."
)


class EncoderOffer(dialogs.Dialog):
    """`get` is called with the folder to copy the weights from, or else with None and any mirror."""

    def __init__(self, parent: QWidget, get: Callable[[Path | None, str], object]) -> None:
        super().__init__(parent, "Get the pretrained encoder")
        self._get = get
        model = pretrained_encoder().model
        self.hosts = label(wrap=True)
        self.mirror = QLineEdit(placeholderText="Optional: https://… of a copy of the hub")
        self.mirror.textChanged.connect(self._show_hosts)
        self._show_hosts()

        form = dialogs.form(
            {
                "Model": label(f"{model.repository}, by {model.citation}"),
                "Size": label(f"{size_words(model.size)}, {time_words(model.size)}"),
                "Licence": label(model.licence),
                "Contacts": self.hosts,
                "Mirror": self.mirror,
            }
        )
        form.setVerticalSpacing(9)
        form.setHorizontalSpacing(14)
        from_folder = button("Use a folder…", self._choose_folder, f"One that holds {model.file}. Nobody is contacted")
        heading = label(self.windowTitle(), "title")
        about = label(_ABOUT.format(title=model.title), wrap=True)
        buttons = row(from_folder, None, self.buttons("Download"))
        self.setLayout(column(heading, about, form, None, buttons, margin=18, spacing=12))
        self.setMinimumWidth(_WIDTH)

    def sizeHint(self) -> QSize:
        return QSize(_WIDTH, self.heightForWidth(_WIDTH))

    def accept(self) -> None:
        if self._show_hosts():
            self._get(None, self.mirror.text().strip())
            super().accept()

    def _show_hosts(self) -> bool:
        """Returns whether there is a host to ask, rather than a mirror that is no address."""
        try:
            self.hosts.setText(host_words(self.mirror.text().strip()))
        except MammoviewError as error:
            self.hosts.setText(f"Nobody: {error}.")
            return False
        return True

    def _choose_folder(self) -> None:
        def chosen(folder: Path) -> None:
            self._get(folder, "")
            self.close()

        dialogs.choose_folder(self, "The folder that holds the encoder", chosen)
