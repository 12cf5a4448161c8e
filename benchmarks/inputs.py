"""What the benchmarks run on: the real files where MAMMOVIEW_DATA has them, and otherwise generated ones."""

import itertools
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate

from benchmarks.scoring import data_folder
from mammoview.exchange.lesion_table import BOX_COLUMNS, Record, outline_text, read_lesion_table
from mammoview.exchange.outputs import write_png
from mammoview.exchange.tables import read_table, write_table
from mammoview.library.importing import add_source
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.phantoms.breast import HEIGHT_MM, WIDTH_MM, Anatomy
from mammoview.phantoms.cases import POSITIONS, Phantom, PlantedMass, make_view
from mammoview.phantoms.variation import resampled
from mammoview.review.demo import make_demo
from mammoview.store.entry import Entry
from mammoview.store.library import Library

_REAL = {
    "jpeg-7": "ge_voi_lut_jpeg_lossless.dcm",
    "j2k-6": "four_view/68070693.dcm",
    "j2k-26": "monochrome1_sigmoid_bare_header.dcm",
}
_ENCODERS: dict[str, tuple[str, Callable[..., bytes]]] = {
    "jpeg": (uid.JPEGLosslessSV1, lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12)),
    "j2k": (
        uid.JPEG2000Lossless,
        lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True, bitspersample=12),
    ),
}


@cache
def phantom(megapixels: float, seed: int = 50) -> Phantom:
    rng, pixel_mm = np.random.default_rng(seed), round((HEIGHT_MM * WIDTH_MM / megapixels / 1e6) ** 0.5, 4)
    made = make_view(
        rng, Anatomy(130, 98, 0.5), "L", "CC", [PlantedMass.random(rng) for _ in range(6)], max(pixel_mm, 0.07)
    )
    finer, scale = resampled(made.image(), pixel_mm)
    masses = [(contour.scaled(scale), labels) for contour, labels in made.masses]
    return replace(made, pixels=np.maximum(finer.pixels, 1) - 1, pixel_mm=pixel_mm, masses=masses)


@cache
def image_file(scratch: Path, name: str, *, real: bool = True) -> Path:
    """`name` is a codec and megapixels."""
    if real and name in _REAL and (data := data_folder()):
        return data / "dicom" / _REAL[name]
    codec, megapixels = name.split("-")
    one, path = phantom(float(megapixels)), scratch / f"{name}.dcm"
    one.save(path, "")
    dataset = pydicom.dcmread(path)
    del dataset.StudyInstanceUID, dataset.ImageLaterality, dataset.ViewPosition, dataset.PatientOrientation
    dataset.file_meta.TransferSyntaxUID, encode = _ENCODERS[codec]
    dataset.add_new("PixelData", "OB", encapsulate([bytes(encode(one.pixels))]))
    dataset.save_as(path)
    return path


@cache
def linked_cases(scratch: Path, name: str, count: int) -> Path:
    """Four-view cases that are all one file under other names."""
    folder = scratch / f"cases-{name}-{count}"
    folder.mkdir()
    for number in range(count):
        for side, view in POSITIONS:
            (folder / f"case{number}_{side}{view}.dcm").symlink_to(image_file(scratch, name, real=False))
    return folder


def many_files(scratch: Path, count: int) -> Path:
    folder = scratch / "many"
    folder.mkdir()
    phantom(0.02).save(scratch / "small.dcm", "P0000000")
    template = (scratch / "small.dcm").read_bytes()
    for number in range(count):
        (folder / f"{number}.dcm").write_bytes(template.replace(b"P0000000", b"P%07d" % (number // 4)))
    return folder


@cache
def lesion_table(scratch: Path, count: int, *, outlines: bool = False) -> Path:
    """Masses on 7 MP images, six to an image."""
    rows = []
    for number in range(count):
        seed = 50 + number // 6 % 2
        one, path = phantom(7, seed), scratch / f"lesions-{seed}.png"
        if not path.exists():
            write_png(path, one.pixels)
        contour, labels = one.masses[number % 6]
        box = contour.box.grown(20 + number % 17)
        rows.append(
            [
                number,
                path.name,
                one.pixel_mm,
                one.pixel_mm,
                seed,
                labels.diagnosis,
                *vars(box).values(),
                outline_text(type(contour)(contour.resampled(64).round(1))) * outlines,
            ]
        )
    columns = ("id", "image", "row_mm", "column_mm", "patient", "diagnosis", *BOX_COLUMNS, "outline")
    write_table(
        path := scratch / f"lesions-{count}-{outlines}.csv",
        columns,
        sorted(rows, key=lambda row: row[1]) if outlines else rows,
    )
    return path


@cache
def own_images(scratch: Path, count: int) -> Path:
    """A table of boxes, each on a 7 MP lossless JPEG of a patient of its own. No two images have the same pixels."""
    folder = scratch / f"own-images-{count}"
    folder.mkdir()
    rng = np.random.default_rng(0)
    rows = []
    for number in range(count):
        one = phantom(7, 50 + number % 2)
        path = folder / f"{number}.dcm"
        shifted = np.roll(one.pixels, number // 2, axis=0)
        replace(one, pixels=shifted).save(path, f"P{number:07}")
        _compress(path, "jpeg", [shifted])
        contour, labels = one.masses[rng.integers(len(one.masses))]
        box = Contour(contour.points + (0, number // 2)).box.grown(20)
        rows.append([number, path.name, labels.diagnosis, *vars(box).values()])
    write_table(folder / "lesions.csv", ("id", "image", "diagnosis", *BOX_COLUMNS), rows)
    return folder / "lesions.csv"


@cache
def cohort_table(scratch: Path, count: int) -> Path:
    """The rows of `own_images`, of which every other pair is called film."""
    source = own_images(scratch, count)
    rows = [row.cells for row in read_table(source, ["id"])]
    for number, row in enumerate(rows):
        row["modality"] = "film" if number // 2 % 2 else "digital"
    write_table(source.with_name("cohorts.csv"), list(rows[0]), [list(row.values()) for row in rows])
    return source.with_name("cohorts.csv")


@cache
def readers_table(scratch: Path, images: int) -> Path:
    """Three readers' outlines, a little apart, of one mass on each of `own_images`."""
    source = own_images(scratch, images)
    rng = np.random.default_rng(0)
    rows = []
    for number in range(images):
        contour, labels = phantom(7, 50 + number % 2).masses[number % 6]
        for reader in "ABC":
            drawn = Contour(contour.points + rng.normal((0, number // 2), 12))
            diagnosis = labels.diagnosis if rng.random() < 0.8 else rng.choice(["benign", "malignant"])
            rows.append([f"{number}{reader}", f"{number}.dcm", reader, diagnosis, outline_text(drawn)])
    write_table(source.with_name("readers.csv"), ("id", "image", "author", "diagnosis", "outline"), rows)
    return source.with_name("readers.csv")


@cache
def ratings_table(scratch: Path, cases: int) -> Path:
    """Eight readers' ratings of each case, with and without aid."""
    rng = np.random.default_rng(0)
    rows = []
    for reader, case, condition in itertools.product("ABCDEFGH", range(cases), ("unaided", "aided")):
        truth, usual_rating = ("malignant", 62) if case % 2 else ("benign", 38)
        rows.append([reader, case, condition, truth, int(np.clip(rng.normal(usual_rating, 20), 0, 100))])
    write_table(scratch / f"ratings-{cases}.csv", ("reader", "case", "condition", "truth", "rating"), rows)
    return scratch / f"ratings-{cases}.csv"


@cache
def volume_table(scratch: Path, slices: int) -> Path:
    """Two outlines on a lossless JPEG volume, whose slices of 5 MP are the size of a tomosynthesis's."""
    one = phantom(5)
    path = scratch / f"volume-{slices}.dcm"
    one.save(path, "P0000000")
    _compress(path, "jpeg", (np.roll(one.pixels, frame, axis=0) for frame in range(slices)))
    rows = [
        [number, path.name, number * slices // 3, outline_text(contour)]
        for number, (contour, _) in enumerate(one.masses[:2], 1)
    ]
    write_table(path.with_suffix(".csv"), ("id", "image", "frame", "outline"), rows)
    return path.with_suffix(".csv")


@cache
def full_outlines(scratch: Path, count: int) -> Path:
    """Outlines of 2,000 points, six to an image. The images are small, so that the table is what takes memory."""
    one = phantom(0.2)
    folder = scratch / f"full-outlines-{count}"
    outlines = [outline_text(Contour(contour.resampled(2000))) for contour, _ in one.masses]

    def row(number: int) -> list[object]:
        image, mass = divmod(number, len(outlines))
        if not mass:
            pixels = one.pixels.copy()
            pixels[0, 0] = image  # Or they would all be taken for one image.
            write_png(folder / f"{image}.png", pixels)
        diagnosis = one.masses[mass][1].diagnosis
        return [number, f"{image}.png", one.pixel_mm, one.pixel_mm, image, diagnosis, outlines[mass]]

    columns = ("id", "image", "row_mm", "column_mm", "patient", "diagnosis", "outline")
    write_table(folder / "lesions.csv", columns, map(row, range(count)))
    return folder / "lesions.csv"


def _compress(path: Path, codec: str, slices: Iterable[Array]) -> None:
    """Put those pixels in the place of a DICOM file's own."""
    dataset = pydicom.dcmread(path)
    dataset.file_meta.TransferSyntaxUID, encode = _ENCODERS[codec]
    frames = [bytes(encode(pixels)) for pixels in slices]
    if len(frames) > 1:
        dataset.NumberOfFrames = len(frames)
    dataset.add_new("PixelData", "OB", encapsulate(frames))
    dataset.save_as(path)


@cache
def library(scratch: Path) -> Path:
    if data := data_folder():
        add_source(scratch / "usual.mvlib", data / "cbis" / "lesions.csv")
        return scratch / "usual.mvlib"
    return Path(shutil.copy(make_demo()[1], scratch / "usual.mvlib"))


@cache
def large_library(scratch: Path, count: int) -> Path:
    """The usual library's rows over and over, as other patients and with noise added. Only the first keep pixels."""
    rng, entries, store = (
        np.random.default_rng(0),
        list(Library(library(scratch))),
        Library(scratch / f"{count}.mvlib", create=True),
    )
    spread = np.nanstd([entry.features for entry in entries], axis=0)

    def copy(number: int) -> Entry:
        entry, turn = entries[number % len(entries)], number // len(entries)
        features = entry.features * np.exp(0.02 * rng.standard_normal(len(spread)))
        features[6:] += 0.3 * spread[6:] * rng.standard_normal(len(spread) - 6)
        names = {name: f"{getattr(entry, name)}-{turn}" for name in ("id", "patient", "mass", "image")}
        small = (
            {"crop": None, "preview": b"", "contour": type(entry.contour)(entry.contour.resampled(16))}
            if number >= 12_000
            else {}
        )
        return replace(entry, features=features, **names, **small)

    store.put(map(copy, range(count)))
    return store.path


def clicks(scratch: Path, *, digital: bool) -> list[tuple[str, float, float]]:
    """Images with a point in a mass."""
    if (data := data_folder()) and not digital:
        rows = [row for row in read_lesion_table(data / "mias" / "lesions.csv") if isinstance(row, Record)]
        return [(str(row.image), *row.click) for row in rows[::3] if row.click]
    return [(str(image_file(scratch, "jpeg-13")), *contour.centroid.tolist()) for contour, _ in phantom(13.0).masses]
