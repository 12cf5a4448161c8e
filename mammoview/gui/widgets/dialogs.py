"""Questions. None of them blocks: each calls back with its answer."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLayout, QPlainTextEdit, QWidget

from mammoview.gui.widgets.basic import button, column, label, row

LIBRARIES = "Libraries (*.mvlib *.sqlite *.db);;All files (*)"
_TABLES = "*.csv *.xlsx *.xls *.tsv"
_OTHER_TOOLS = "*.json *.xml *.txt *.yaml *.yml *.names"
TABLES = f"Tables ({_TABLES});;All files (*)"
LESIONS = f"Tables and annotations ({_TABLES} {_OTHER_TOOLS} *.dcm *.nrrd);;All files (*)"
IMAGES = (
    "All files (*);;Images (*.dcm *.tif *.tiff *.png *.pgm *.jpg *.jpeg *.bmp);;"
    f"Lesion tables ({_TABLES});;Other tools' annotations ({_OTHER_TOOLS} *.csv *.nrrd)"
)
Fields = Mapping[str, QWidget | QLayout]


class Dialog(QDialog):
    """Deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def buttons(self, accept: str, safe_answer: str = "") -> QDialogButtonBox:
        """A `safe_answer` stands in the place of Cancel, and is what Return gives."""
        box = QDialogButtonBox()
        no = box.addButton(safe_answer or "Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        yes = box.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
        yes.setAutoDefault(not safe_answer)
        (no if safe_answer else yes).setDefault(True)
        box.accepted.connect(self.accept)
        box.rejected.connect(self.reject)
        return box


def form(fields: Fields) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields.items():
        layout.addRow(label(name.strip(), "dim"), field)
    return layout


def ask(
    parent: QWidget,
    title: str,
    text: str,
    accept: str,
    then: Callable[[], object],
    fields: Fields | None = None,
    *,
    safe_answer: str = "",
) -> Dialog:
    dialog = Dialog(parent, title)
    dialog.setMinimumWidth(440)
    buttons = dialog.buttons(accept, safe_answer)
    dialog.setLayout(column(label(text, wrap=True), form(fields or {}), buttons, margin=16, spacing=12))
    dialog.accepted.connect(then)
    dialog.open()
    return dialog


def alert(parent: QWidget, text: str) -> None:
    """Stays until it is closed, and lets the work go on. The same words are shown only once at a time."""
    if any(other.isVisible() and other.property("alert") == text for other in parent.findChildren(Dialog)):
        return
    dialog = Dialog(parent, "mammoview")
    dialog.setProperty("alert", text)
    dialog.setMinimumWidth(520)
    dialog.setLayout(column(label(text, wrap=True), row(None, button("Close", dialog.accept)), margin=16, spacing=12))
    dialog.show()


def interrupt(parent: QWidget, text: str) -> None:
    """Takes whatever is typed, until Return or Escape."""
    dialog = Dialog(parent, "mammoview")
    close = button("Close", dialog.accept)
    close.setDefault(True)
    close.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Or a space would press it.
    dialog.setLayout(column(label(text), row(None, close), margin=16, spacing=12))
    dialog.open()


def show_lines(parent: QWidget, title: str, lines: Sequence[str]) -> None:
    dialog = Dialog(parent, title)
    text = QPlainTextEdit(readOnly=True)
    text.setPlainText("\n".join(lines))
    dialog.setLayout(column(text, row(None, button("Close", dialog.accept)), margin=12))
    dialog.resize(820, 420)
    dialog.open()


def choose_files(parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]) -> None:
    _choose(parent, title, kinds, QFileDialog.FileMode.ExistingFiles, then).open()


def choose_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    _choose(parent, title, kinds, QFileDialog.FileMode.ExistingFile, lambda paths: then(paths[0])).open()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _choose(parent, title, "", QFileDialog.FileMode.Directory, lambda paths: then(paths[0]))
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def choose_new_file(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object], *, replaces: bool = True
) -> None:
    """Without `replaces`, a file that exists will be used as it is, so there is nothing to confirm."""
    suffix = Path(name).suffix
    kinds = f"*{suffix}" if suffix else ""
    dialog = _choose(parent, title, kinds, QFileDialog.FileMode.AnyFile, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    dialog.open()


def _choose(
    parent: QWidget, title: str, kinds: str, mode: QFileDialog.FileMode, then: Callable[[list[Path]], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, parent.window().property("folder") or "", kinds)
    dialog.setFileMode(mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: parent.window().setProperty("folder", str(Path(dialog.selectedFiles()[0]).parent)))
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    return dialog
