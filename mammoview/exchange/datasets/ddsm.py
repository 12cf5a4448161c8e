"""DDSM: chain-coded outlines in .OVERLAY files, and each film's resolution in its case's .ics file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Record, Skipped, attempt
from mammoview.imaging.files import IMAGE_SUFFIXES
from mammoview.imaging.header import position_in_name
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

# (x, y) for codes 0 to 7: up, then clockwise.
_STEPS = np.array([(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
PATHOLOGY = {
    "MALIGNANT": ("malignant", "biopsy"),
    "BENIGN": ("benign", "biopsy"),
    "BENIGN_WITHOUT_CALLBACK": ("benign", "follow-up"),
}


def recognises(files: list[Path]) -> bool:
    return any(file.suffix.upper() == ".OVERLAY" for file in files)


def records(files: list[Path]) -> Iterator[Record | Skipped]:
    # Converters write A_1459_1.LEFT_CC.png or A_1459_1.LEFT_CC.LJPEG.png.
    images = {".".join(file.name.split(".")[:2]): file for file in files if file.suffix.lower() in IMAGE_SUFFIXES}
    sheets = {file.stem.replace("-", "_"): file for file in files if file.suffix.lower() == ".ics"}
    for overlay in (file for file in files if file.suffix.upper() == ".OVERLAY"):
        sheet = sheets.get(overlay.name.split(".")[0])
        _, *abnormalities = re.split(r"(?m)^ABNORMALITY\b", overlay.read_text("latin-1"))
        for number, text in enumerate(abnormalities, 1):
            where = f"{overlay}, abnormality {number}"
            yield attempt(where, _record, where, overlay.stem, number, text, sheet, images.get(overlay.stem))


def _record(where: str, name: str, number: int, text: str, sheet: Path | None, image: Path | None) -> Record | Skipped:
    mass = re.search(r"LESION_TYPE MASS\s+SHAPE (\S+)\s+MARGINS (\S+)", text)
    if not mass:
        return Skipped(where, "is not a mass", fault=False)
    chain = re.search(r"BOUNDARY\s+(\d+)\s+(\d+)((?:\s+[0-7])+)\s*#", text)
    if not chain:
        raise MammoviewError("its BOUNDARY is missing or cut off")
    case, _, film = name.partition(".")
    side, view = position_in_name(name)
    pixel_mm = _pixel_mm(sheet, film) if sheet else 0
    start = int(chain[1]), int(chain[2])
    steps = _STEPS[np.array(chain[3].split(), int)]
    facts = dict(re.findall(r"(PATHOLOGY|ASSESSMENT) (\S+)", text))
    shape, margin = (word.replace("N/A", "") for word in mass.groups())
    diagnosis, proof = PATHOLOGY.get(facts.get("PATHOLOGY", ""), ("", ""))
    return Record(
        where,
        f"{name}_{number}",
        image=image,
        outline=Contour(np.cumsum(steps, axis=0) + start),
        spacing=Spacing(pixel_mm, pixel_mm, "DDSM") if pixel_mm else None,
        patient=case,
        mass=f"{case}_{side}_{number}",
        side=side,
        view=view,
        labels=Labels(diagnosis, proof, shape=shape, margin=margin, birads=facts.get("ASSESSMENT", "")),
        author="DDSM",
        origin="drawn",
        modality="film",
        remark="" if image else "no PNG, TIFF or DICOM of its film is in the folder, so only the shape was added",
    )


def _pixel_mm(sheet: Path, film: str) -> float:
    """0 if the sheet does not give it."""
    microns = re.search(rf"{re.escape(film)} .*RESOLUTION (\d+\.?\d*)", sheet.read_text("latin-1"))
    return float(microns[1]) / 1000 if microns else 0
