"""Images, contours and tables that tests make for themselves."""

import csv
import shutil
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from mammoview.exchange.outputs import write_png
from mammoview.features.catalogue import COLUMN, LIKENESS_KEYS, STORED_KEYS, columns_of
from mammoview.imaging.masks import fill
from mammoview.imaging.polygons import distance_to
from mammoview.model.contour import Contour
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import PlantedMass, make_view
from mammoview.retrieval.references import TEXT_COLUMNS, References

MODEL = Path(__file__).parents[1] / "resources" / "likeness-0.onnx"
"""An ONNX model that takes a picture and gives a vector."""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@cache
def phantom(seed, side="L", view="CC", pixel_mm=0.25):
    findings = [PlantedMass(16, "circumscribed", "benign", 55), PlantedMass(20, "spiculated", "malignant", 90)]
    return make_view(np.random.default_rng(seed + 10), Anatomy(118, 86, 0.15), side, view, findings, pixel_mm)


def clear_of_masses(one, count=4):
    """Points in a phantom's breast, well under its skin and well away from its masses."""
    points = np.random.default_rng(0).uniform((15, 60), (80, 160), (400, 2)) / one.pixel_mm
    clear = [at for at in points if all(distance_to(mass, at) * one.pixel_mm > 20 for mass, _ in one.masses)]
    return [tuple(at.round().tolist()) for at in clear[:count]]


def circle(radius, centre=(0, 0), count=360):
    return star(radius, 0, 1, centre, count)


def star(radius, depth, lobes, centre=(0, 0), count=720):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    reach = radius * (1 + depth * np.cos(lobes * angles))
    return Contour(np.column_stack([reach * np.cos(angles), reach * np.sin(angles)]) + centre)


def stars():
    """A Hypothesis strategy for lobed contours, some of which cross the edge of an 80 by 90 image."""
    centres = st.tuples(st.floats(10, 70), st.floats(10, 70))
    return st.builds(star, st.floats(6, 30), st.floats(0, 0.4), st.integers(2, 7), centres)


def ramp(rows=48, columns=64, top=4095):
    dtype = np.uint16 if top > 255 else np.uint8
    return np.linspace(0, top, rows * columns).reshape(rows, columns).round().astype(dtype)


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def dicom(path, pixels, *, bits=12, photometric="MONOCHROME2", streams=None, syntax=None, **tags):
    """`streams` are compressed frames to store in the place of `pixels`."""
    dataset = item(SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation, Modality="MG")
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(pixels, photometric, min(bits, 8 * pixels.itemsize))
    dataset.update(tags)
    if streams:
        dataset.PixelData = encapsulate([bytes(stream) for stream in streams])
        dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_rows(path, rows):
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rows_of(table):
    """With full paths, so that they can be written elsewhere."""
    return [
        row | {name: str(table.parent / row[name]) for name in ("image", "mask") if row[name]}
        for row in read_rows(table)
    ]


def lesion_table(folder):
    rows = []
    for seed, patient, view in ((1, "p1", "CC"), (2, "p1", "MLO"), (3, "p2", "CC")):
        one = phantom(seed, "L", view)
        write_png(folder / f"{seed}.png", one.pixels)
        for number, (contour, labels) in enumerate(one.masses):
            key = f"{patient}-{view}-{number}"
            write_png(folder / f"{key}-mask.png", fill(contour, one.pixels.shape))
            box = contour.box.grown(6)
            x, y = contour.centroid.round()
            row = {
                "id": key,
                "image": f"{seed}.png",
                "mask": f"{key}-mask.png",
                "row_mm": 0.25,
                "column_mm": 0.25,
                "patient": patient,
                "lesion": f"{patient}-{number}",
                "side": "L",
                "view": view,
                "click_x": int(x),
                "click_y": int(y),
                "diagnosis": labels.diagnosis,
                "margin": labels.margin,
            }
            rows.append(row | {f"box_{name}": round(value) for name, value in vars(box).items()})
    return write_rows(folder / "lesions.csv", rows)


def references(count, seed=0, *, signal=1.6, views=2, **columns):
    """Random features in which a few say whether a mass is malignant. A patient has one mass."""
    rng = np.random.default_rng(seed)
    mass = np.arange(count) // views
    malignant = (rng.random(count) < 0.5)[mass]
    of_the_mass = rng.standard_normal((count, len(STORED_KEYS)))[mass]
    of_the_view = rng.standard_normal((count, len(STORED_KEYS)))
    features = (0.7 * of_the_mass + 0.7 * of_the_view).astype("f4")
    for key in ("spicules_faint", "sharpness_fine", "fd_ruler_1d", "shape_factor", "network_malignant"):
        features[:, COLUMN[key]] += signal * malignant
    features[:, COLUMN["network_spiculated"]] += 3 * signal * malignant
    features[:, columns_of(LIKENESS_KEYS[2:])] *= 0.1
    features[:, COLUMN["room_mm"]] = 15
    for key, usual in (("area_mm2", 150), ("area_px", 2400), ("diameter_mm", 15)):
        features[:, COLUMN[key]] = usual * np.exp(0.3 * features[:, COLUMN["diameter_px"]])
    numbering = {"id": range(count), "image": range(count), "patient": mass, "mass": mass}
    texts = dict.fromkeys(TEXT_COLUMNS, [""] * count)
    for name, numbers in numbering.items():
        texts[name] = [f"{name}{seed}-{number}" for number in numbers]
    texts |= {"diagnosis": np.where(malignant, "malignant", "benign").tolist(), "kind": ["mammogram"] * count}
    texts |= {name: [value] * count if isinstance(value, str) else value for name, value in columns.items()}
    flags = {"synthetic": np.zeros(count, bool), "excluded": np.zeros(count, bool)}
    return References(features, **{name: np.array(values, object) for name, values in texts.items()}, **flags)


def joined(*parts):
    names = [field.name for field in fields(References)]
    return References(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})
