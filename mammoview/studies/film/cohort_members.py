"""The images and lesions of two cohorts: reading their lists, telling whose each is, and measuring it."""

from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.batch.rows import contour_of, has_prompt, image_of
from mammoview.exchange.datasets import SETS
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.sources import is_lesion_table, read_source
from mammoview.exchange.tables import read_table
from mammoview.features.texture import Cooccurrence
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.displacement import Lattice
from mammoview.imaging.files import ImageFile, files_under
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.rough_fits import has_bright_air
from mammoview.imaging.viewport import Orientation
from mammoview.imaging.warped import positive
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, MammoviewError
from mammoview.model.labels import MASS
from mammoview.model.patients import Patient
from mammoview.retrieval.measured import measure_on
from mammoview.studies.film.inputs import checksum
from mammoview.studies.film.textures import Texture, usual_box

COHORTS = {"film": "Film", "digital": "FFDM"}
"""By their modality."""


@dataclass(frozen=True, eq=False)
class Member:
    """One row, measured."""

    record: Record
    patient: Patient | None
    image: str
    """Its identity."""
    checksum: str
    view: str
    pixel_mm: float | None
    simulated: bool
    breast_cm2: float
    region_cm2: float
    texture: dict[str, float]
    mass: dict[str, float] | None

    @property
    def cohort(self) -> str:
        return self.record.modality


def read_cohort(source: Path, modality: str = "") -> list[Record | Skipped]:
    """A lesion table, a public set or a folder of images. Without `modality`, each row must give its own."""
    if source.is_dir() and not modality:
        raise FileError(source, "is one folder; give the films' and then the digital images', or a table of both")
    is_plain_folder = source.is_dir() and not _lists_lesions(source)
    rows = _images_under(source) if is_plain_folder else read_source(source)
    if source.is_file() and is_lesion_table(source):
        # The table of pairs says "subject" for "patient". Passing over it would count each image as a woman.
        subjects = {row.line: row.value("subject") for row in read_table(source, ["id"]) if not row.overflow}
        rows = [
            replace(row, patient=row.patient or subjects.get(row.line, "")) if isinstance(row, Record) else row
            for row in rows
        ]
    return [_in_cohort(row, modality) if isinstance(row, Record) else row for row in rows]


def _lists_lesions(folder: Path) -> bool:
    files = list(files_under(folder))
    return folder / "lesions.csv" in files or any(public_set.recognises(files) for public_set in SETS)


def _images_under(folder: Path) -> list[Record | Skipped]:
    rows: list[Record | Skipped] = []
    for path in files_under(folder.absolute()):
        try:
            ImageFile(path)
        except FileError as error:
            rows.append(Skipped(str(path), error.cause, fault=False))
        else:
            rows.append(Record(str(path), str(path), image=path))
    if not any(isinstance(row, Record) for row in rows):
        raise FileError(folder, "holds no images")
    return rows


def _in_cohort(record: Record, modality: str) -> Record | Skipped:
    if not record.image:
        return Skipped(record.where, "image is empty")
    if not (modality or record.modality):
        return Skipped(record.where, "modality is empty; write film or digital")
    return replace(record, modality=modality or record.modality)


def measure_member(record: Record, setting: Cooccurrence) -> Member:
    image = image_of(record)
    header = image.header
    identity = image.identity
    if has_bright_air(image):
        image = positive(image)
    overview = Lattice.of_overview(image.tissue)
    box = usual_box(overview, image.breast.depth_mm() > 2, image.spacing)
    if not box:
        raise MammoviewError("no breast was found on the image")
    texture = Texture.of(image.tissue, box, setting, turn=_upright(image))
    mass = None
    if has_prompt(record) and record.kind == MASS:
        mass = measure_on(image, contour_of(record, image)).measures.values
    return Member(
        record,
        patient=Patient(header.patient, header.issuer) if header.patient else None,
        image=identity,
        checksum=checksum(header.path),
        view=header.view,
        pixel_mm=float(image.spacing.xy.mean()) if image.spacing.known else None,
        simulated=header.synthetic,
        breast_cm2=float(image.breast.mask.sum() * OVERVIEW_MM**2 / 100),
        region_cm2=texture.area_mm2 / 100,
        texture=texture.features,
        mass=mass,
    )


def _upright(image: Mammogram) -> Array:
    """From directions on the breast as it hangs, with its chest wall on the left, to those on the stored image."""
    to_stored = Orientation.hung(image.header, image.chest_wall).matrix.T
    is_right = (image.header.side or image.apparent_side) == "R"
    return to_stored * (-1, 1) if is_right else to_stored


def subjects_of(members: list[Member]) -> list[int]:
    """A number for each member. Those that share a patient or an image share it, in either cohort."""
    from scipy.cluster.hierarchy import DisjointSet

    same = DisjointSet(range(len(members)))
    first_with_image: dict[str, int] = {}
    first_of_patient: dict[str, dict[Patient, int]] = {}
    for index, member in enumerate(members):
        same.merge(index, first_with_image.setdefault(member.image, index))
        if patient := member.patient:
            namesakes = first_of_patient.setdefault(patient.id, {})
            namesakes.setdefault(patient, index)
            for other, first in namesakes.items():
                if patient.may_be(other):
                    same.merge(index, first)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(same[index], len(numbers) + 1) for index in range(len(members))]
