"""Colours, fonts and icons."""

from functools import cache
from importlib import resources
from string import Template

from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

SUNKEN, PANEL, RAISED, LINE = "#0d0f12", "#16191e", "#23282f", "#323841"
TEXT, DIM, FAINT = "#d3d8df", "#949daa", "#5d6672"
ACCENT, CHOSEN, WARNING = "#4cc2b4", "#1d3f40", "#f0c24b"
SELECTED, UNSELECTED, OTHER_READER, CALIPER = "#ffd95a", "#4cc2b4", "#d98bd0", "#8fd4ff"
# From Okabe and Ito's set, which stays apart in every kind of colour blindness.
BENIGN, MALIGNANT, NORMAL = "#56b4e9", "#f08c3a", "#b4b9c0"


def diagnosis_colour(diagnosis: str) -> str:
    return {"benign": BENIGN, "malignant": MALIGNANT, "normal": NORMAL}.get(diagnosis, DIM)


@cache
def font(pixels: int, *, bold: bool = False) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def apply(app: QApplication) -> None:
    files, role = resources.files("mammoview.resources"), QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    for colour, roles in (
        (TEXT, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)),
        (SUNKEN, (role.Base,)),
        (PANEL, (role.AlternateBase,)),
        ("#27605f", (role.Highlight,)),
        (ACCENT, (role.Link, role.Accent)),
        (FAINT, (role.PlaceholderText,)),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(FAINT))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setFont(font(12))
    app.setStyleSheet(Template((files / "theme.qss").read_text("utf-8")).substitute(globals()))
    app.setWindowIcon(QIcon(str(files / "icon.svg")))
