"""Whole phantom views with masses in them, and their DICOM files."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid

from mammoview.imaging.files import pixel_hash
from mammoview.imaging.formats.dicom_tags import assign
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import PHANTOM_MAKER, Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.labels import MARGINS, Labels
from mammoview.model.spacing import Spacing
from mammoview.phantoms.breast import Anatomy, Projection, project
from mammoview.phantoms.mass import make_mass

POSITIONS = (("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO"))
_ORIENTATIONS = {("R", "CC"): ["P", "L"], ("L", "CC"): ["A", "R"], ("R", "MLO"): ["P", "F"], ("L", "MLO"): ["A", "F"]}
# Invented, so that the margin predicts the diagnosis well but not perfectly.
_MALIGNANT_SHARE = {
    "circumscribed": 0.03,
    "obscured": 0.12,
    "microlobulated": 0.5,
    "indistinct": 0.88,
    "spiculated": 0.97,
}


@dataclass(frozen=True)
class PlantedMass:
    """A mass that can be drawn in more than one view."""

    diameter_mm: float
    margin: str
    diagnosis: str
    from_nipple_mm: float
    grown: float = 1.0
    """Under 1 for a prior: the same mass in the same place, at that share of its size."""

    @classmethod
    def random(cls, rng: np.random.Generator, margin: str = "") -> "PlantedMass":
        margin = margin or str(rng.choice(MARGINS, p=[0.34, 0.14, 0.12, 0.16, 0.24]))
        diagnosis = "malignant" if rng.random() < _MALIGNANT_SHARE[margin] else "benign"
        diameter_mm = float(np.clip(rng.lognormal(2.7, 0.28), 8, 30))
        return cls(diameter_mm, margin, diagnosis, from_nipple_mm=rng.uniform(35, 95))


@dataclass(frozen=True, eq=False)
class Phantom:
    pixels: Array
    pixel_mm: float
    side: str
    view: str
    masses: list[tuple[Contour, Labels]]

    def image(self) -> Mammogram:
        """The phantom as if it had been read from a file."""
        spacing = Spacing(self.pixel_mm, self.pixel_mm, "the phantom's own")
        rows, columns = self.pixels.shape
        header = Header(
            Path("phantom"), rows, columns, spacing, side=self.side, view=self.view, modality="digital", synthetic=True
        )
        codes = np.arange(1 << 16, dtype=float)
        grey = Grey.of(codes, padding=codes == 0)
        return Mammogram(header, frame=0, pixels=self.pixels, grey=grey, identify=lambda: pixel_hash(self.pixels))

    def save(self, path: Path, patient: str, date: str = "20240115") -> None:
        """Write it as a digital mammogram that says it is synthetic."""
        dataset = Dataset()
        assign(
            dataset,
            {
                "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
                "SOPInstanceUID": uid.generate_uid(entropy_srcs=[patient, date, self.side, self.view]),
                "StudyInstanceUID": uid.generate_uid(entropy_srcs=[patient, date]),
                "SeriesInstanceUID": uid.generate_uid(entropy_srcs=[patient, date, "series"]),
                "Modality": "MG",
                "Manufacturer": PHANTOM_MAKER,
                "PresentationIntentType": "FOR PRESENTATION",
                "PatientID": patient,
                "StudyDate": date,
                "ImageLaterality": self.side,
                "ViewPosition": self.view,
                "PatientOrientation": _ORIENTATIONS[self.side, self.view],
                "ImagerPixelSpacing": [self.pixel_mm] * 2,
                "WindowCenter": 2000,
                "WindowWidth": 3800,
            },
        )
        dataset.set_pixel_data(self.pixels, "MONOCHROME2", 12, generate_instance_uid=False)
        dataset.add_new("PixelPaddingValue", "US", 0)
        dataset.save_as(path, enforce_file_format=True)


def make_view(
    rng: np.random.Generator,
    anatomy: Anatomy,
    side: str,
    view: str,
    findings: Sequence[PlantedMass] = (),
    pixel_mm: float = 0.15,
) -> Phantom:
    projection = project(rng, anatomy, view, pixel_mm)
    masses: list[tuple[Contour, Labels]] = []
    for finding in findings:
        same_draws = deepcopy(rng)
        mass = make_mass(rng, finding.diameter_mm / pixel_mm, finding.margin)
        x, y = _place(rng, projection, finding, [contour for contour, _ in masses])
        if finding.grown != 1:
            mass = make_mass(same_draws, finding.grown * finding.diameter_mm / pixel_mm, finding.margin)
        contour = mass.insert(projection.tissue, x, y, rng.uniform(0.28, 0.38), displaces=0.4)
        masses.append((contour, Labels(finding.diagnosis, shape=mass.shape, margin=mass.margin)))
    pixels = projection.exposed(rng)
    if side == "R":
        pixels = np.ascontiguousarray(pixels[:, ::-1])
        last_column = pixels.shape[1] - 1
        masses = [(Contour(contour.points * (-1, 1) + (last_column, 0)), labels) for contour, labels in masses]
    return Phantom(pixels, pixel_mm, side, view, masses)


def _place(
    rng: np.random.Generator, projection: Projection, finding: PlantedMass, taken: list[Contour]
) -> tuple[int, int]:
    """Well inside the breast, clear of other masses, and as near as may be to its distance from the nipple."""
    pixel_mm = projection.pixel_mm
    rows, columns = projection.tissue.shape
    edge = round((finding.diameter_mm + 4) / pixel_mm)
    spots = rng.integers((edge, 2 * edge), (columns, rows - edge), (400, 2))
    cost = np.abs(np.hypot(*(spots - projection.nipple).T) * pixel_mm - finding.from_nipple_mm)
    cost += 40 * projection.tissue[spots[:, 1], spots[:, 0]]
    cost += 100 * np.maximum(finding.diameter_mm / 2 + 9 - projection.depth_mm[spots[:, 1], spots[:, 0]], 0)
    for other in taken:
        gap = (np.hypot(*(spots - other.centroid).T) - other.box.size.max() / 2) * pixel_mm - finding.diameter_mm / 2
        cost += 20 * np.maximum(9 - gap, 0)
    x, y = spots[np.argmin(cost)]
    return int(x), int(y)
