"""Generated files for the build to work on."""

import itertools
import json
import shutil
from functools import cache
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import openpyxl
import tifffile

from mammoview.exchange.lesion_table import outline_text
from mammoview.exchange.outputs import write_png
from mammoview.exchange.tables import write_table
from mammoview.imaging.files import ImageFile
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import PlantedMass, make_view
from mammoview.phantoms.slides import PATTERNS, make_slide

_PATIENTS = 8
_MASSES_EACH = 4
_COLUMNS = ("id", "image", "patient", "diagnosis", "click_x", "click_y", "outline", "author")


@cache
def examples(scratch: Path) -> Path:
    folder = scratch / "examples"
    (folder / "images").mkdir(parents=True)
    rows = _lesions(folder)
    few = rows[: 2 * _MASSES_EACH]
    write_table(folder / "lesions.csv", _COLUMNS, rows)
    write_table(folder / "ann.csv", _COLUMNS, few)
    write_table(folder / "bob.csv", _COLUMNS, [[*row[:-1], "Bob"] for row in few])
    _write_workbook(folder / "ann.xlsx", few)
    _write_coco(folder / "coco.json")
    _write_masks(folder)
    _write_ratings(folder / "ratings.csv")
    _write_fields(folder / "fields")
    for name, patients in (("films", range(4)), ("digital", range(4, 8))):
        images = [(number, f"images/{number}.dcm") for number in patients]
        write_table(folder / f"{name}.csv", ("id", "image"), images)
    shutil.copy(Path(__file__).with_name("own_metric.py"), folder)
    shutil.copy(Path(__file__).parents[2] / "resources" / "likeness-0.onnx", folder / "model.onnx")
    return folder


def _lesions(folder: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    for number in range(_PATIENTS):
        rng = np.random.default_rng(number)
        masses = [PlantedMass.random(rng) for _ in range(_MASSES_EACH)]
        phantom = make_view(rng, Anatomy.random(rng), "L", "CC", masses, 0.2)
        image = f"images/{number}.dcm"
        patient = f"patient-{number}"
        phantom.save(folder / image, patient)
        for contour, labels in phantom.masses:
            x, y = contour.centroid.round()
            rows.append([len(rows), image, patient, labels.diagnosis, x, y, outline_text(contour), "Ann"])
    return rows


def _write_workbook(path: Path, rows: list[list[object]]) -> None:
    workbook = openpyxl.Workbook()
    for row in (_COLUMNS, *rows):
        workbook.active.append(row)
    workbook.save(path)


def _write_coco(path: Path) -> None:
    """A square, as run lengths."""
    header = ImageFile(path.parent / "images" / "0.dcm").header
    runs = [100 * header.rows + 500, *[60, header.rows - 60] * 59, 60]
    runs.append(header.rows * header.columns - sum(runs))
    mask = {"size": [header.rows, header.columns], "counts": runs}
    coco = {
        "images": [{"id": 1, "file_name": "images/0.dcm", "height": header.rows, "width": header.columns}],
        "categories": [{"id": 1, "name": "mass"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": mask}],
    }
    path.write_text(json.dumps(coco))


def _write_masks(folder: Path) -> None:
    header = ImageFile(folder / "images" / "0.dcm").header
    mask = np.zeros((header.rows, header.columns), np.uint8)
    mask[500:560, 100:160] = 1
    nrrd.write(str(folder / "mask.nrrd"), mask.T)
    nibabel.save(nibabel.Nifti1Image(mask.T, np.eye(4)), folder / "mask.nii.gz")
    tifffile.imwrite(folder / "mask.tif", mask, compression="lzw")
    rows = [(kind, "images/0.dcm", f"mask.{kind}") for kind in ("nrrd", "nii.gz", "tif")]
    write_table(folder / "masks.csv", ("id", "image", "mask"), rows)


def _write_ratings(path: Path) -> None:
    rng = np.random.default_rng(0)
    rows = []
    for reader, case, condition in itertools.product("ABCD", range(20), ("unaided", "aided")):
        is_cancer = case % 2
        rows.append((reader, case, condition, is_cancer, 30 * is_cancer + rng.integers(70)))
    write_table(path, ("reader", "case", "condition", "truth", "rating"), rows)


def _write_fields(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for disease, subtypes in PATTERNS.items():
        subtype, pattern = next(iter(subtypes.items()))
        for slide in "ABC":
            for number, picture in enumerate(make_slide(rng, pattern, 2)):
                write_png(folder / disease / subtype / slide / f"{number}.png", picture)
    write_png(folder.parent / "field.png", make_slide(rng, pattern, 1)[0])
