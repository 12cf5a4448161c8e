"""Colours, fonts and icons."""

from functools import cache
from importlib import resources
from string import Template

from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

# Surfaces.
SUNKEN = "#0d0f12"
PANEL = "#16191e"
RAISED = "#23282f"
LINE = "#323841"

# Text and emphasis.
TEXT = "#d3d8df"
DIM = "#949daa"
FAINT = "#5d6672"
ACCENT = "#4cc2b4"
CHOSEN = "#1d3f40"
WARNING = "#f0c24b"

# Marks on an image.
SELECTED = "#ffd95a"
UNSELECTED = "#4cc2b4"
OTHER_READER = "#d98bd0"
CALIPER = "#8fd4ff"

# From Okabe and Ito's set, which stays apart in every kind of colour blindness.
BENIGN = "#56b4e9"
MALIGNANT = "#f08c3a"
NORMAL = "#b4b9c0"

_STYLE_SHEET_COLOURS = {
    "SUNKEN": SUNKEN,
    "PANEL": PANEL,
    "RAISED": RAISED,
    "LINE": LINE,
    "TEXT": TEXT,
    "DIM": DIM,
    "FAINT": FAINT,
    "ACCENT": ACCENT,
    "CHOSEN": CHOSEN,
    "WARNING": WARNING,
}


def diagnosis_colour(diagnosis: str) -> str:
    return {"benign": BENIGN, "malignant": MALIGNANT, "normal": NORMAL}.get(diagnosis, DIM)


@cache
def font(pixels: int, *, bold: bool = False) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def apply(app: QApplication) -> None:
    files = resources.files("mammoview.resources")
    style_sheet = Template((files / "theme.qss").read_text("utf-8"))
    app.setStyle("Fusion")
    app.setPalette(_palette())
    app.setFont(font(12))
    app.setStyleSheet(style_sheet.substitute(_STYLE_SHEET_COLOURS))
    app.setWindowIcon(QIcon(str(files / "icon.svg")))


def _palette() -> QPalette:
    roles = QPalette.ColorRole
    colours = {
        roles.WindowText: TEXT,
        roles.Text: TEXT,
        roles.ButtonText: TEXT,
        roles.HighlightedText: TEXT,
        roles.ToolTipText: TEXT,
        roles.Base: SUNKEN,
        roles.AlternateBase: PANEL,
        roles.Highlight: "#27605f",
        roles.Link: ACCENT,
        roles.Accent: ACCENT,
        roles.PlaceholderText: FAINT,
    }
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    for role, colour in colours.items():
        palette.setColor(role, QColor(colour))
    for role in (roles.WindowText, roles.Text, roles.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(FAINT))
    return palette
