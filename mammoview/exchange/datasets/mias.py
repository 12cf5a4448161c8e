"""MIAS: Info.txt and the films. It gives a circle round each mass, which becomes a box to outline from."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mammoview.exchange.lesion_table import NOT_DOWNLOADED, Record, Skipped, attempt
from mammoview.imaging.files import IMAGE_SUFFIXES, ImageFile
from mammoview.model.contour import Box
from mammoview.model.errors import blaming
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

_LINE = re.compile(r"(mdb\d{3})\w*\s+[FGD]\s+([A-Z]+)(?:\s+([BM]))?(?:\s+(\d+)\s+(\d+)\s+(\d+))?")
_MARGINS = {"CIRC": "CIRCUMSCRIBED", "SPIC": "SPICULATED", "MISC": "ILL_DEFINED"}
_OTHERS = {"CALC": "calcifications", "ARCH": "an architectural distortion", "ASYM": "an asymmetry"}


def recognises(files: list[Path]) -> bool:
    has_info = any(file.name.lower() == "info.txt" for file in files)
    return has_info and any(file.name.startswith("mdb") for file in files)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    films = {
        file.name[:6]: file
        for file in files
        if file.suffix.lower() in IMAGE_SUFFIXES and "mask" not in file.parent.name.lower()
    }
    info = next(file for file in files if file.name.lower() == "info.txt")
    with blaming(info, "cannot be read"):
        lines = info.read_text("latin-1").splitlines()
    seen: Counter[str] = Counter()
    for number, line in enumerate(lines, 1):
        if match := _LINE.match(line.strip()):
            where = f"{info}, row {number}"
            name = match[1]
            seen[name] += 1
            if name in films:
                yield attempt(where, _record, where, match, films[name], seen[name])
            else:
                yield Skipped(where, NOT_DOWNLOADED.format(name), fault=False)


def _record(where: str, match: re.Match[str], film: Path, ordinal: int) -> Record | Skipped:
    name, kind, severity, *circle = match.groups()
    has_circle = circle[0] is not None
    if kind != "NORM" and kind not in _MARGINS:
        return Skipped(where, f"{name} shows {_OTHERS.get(kind, kind)}, not a mass", fault=False)
    if kind != "NORM" and not has_circle:
        return Skipped(where, f"the set gives no position for the mass in {name}", fault=False)
    rows = ImageFile(film).header.rows
    number = int(name[3:])
    pixel_mm = 0.2 if rows <= 1024 else 0.05
    box = None
    if has_circle:
        x, y, radius = map(int, circle)
        box = Box(x, rows - 1 - y, x, rows - 1 - y).grown(radius)  # The set counts y from the bottom.
    first_of_pair = number if number % 2 else number - 1  # A woman's two films are an odd number and the next.
    return Record(
        where,
        name if ordinal == 1 else f"{name}_{ordinal}",
        image=film,
        box=box,
        spacing=Spacing(pixel_mm, pixel_mm, "MIAS"),
        patient=f"mias{first_of_pair}",
        view="MLO",
        labels=Labels({"B": "benign", "M": "malignant"}.get(severity, "normal"), margin=_MARGINS.get(kind, "")),
        modality="film",
    )
