"""Icons from the Material Design font that QtAwesome ships. Importing that package would add a sixth to the launch."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap

from mammoview.gui import theme

_SIDES = (18, 36)


def icon(name: str) -> QIcon:
    (family, glyphs), made = _font(), QIcon()
    font = QFont(family)
    for side in _SIDES:
        font.setPixelSize(side)
        for mode, colour in ((QIcon.Mode.Normal, theme.TEXT), (QIcon.Mode.Disabled, theme.FAINT)):
            picture = QPixmap(side, side)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setFont(font)
                painter.setPen(QColor(colour))
                painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(glyphs[name], 16)))
            made.addPixmap(picture, mode)
    return made


@cache
def _font() -> tuple[str, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package and package.origin
    fonts = Path(package.origin).with_name("fonts")
    (face,), (names,) = (fonts.glob(f"materialdesignicons6-webfont*.{suffix}") for suffix in ("ttf", "json"))
    loaded = QFontDatabase.addApplicationFont(str(face))
    return QFontDatabase.applicationFontFamilies(loaded)[0], json.loads(names.read_bytes())
