"""An identity is planted wherever a user's files can hold one, and looked for in all that is written by default."""

import random
import shutil
import sqlite3
import string
import subprocess
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid

from mammoview.exchange.lesion_table import outline_text
from mammoview.gui.log import log_failure, log_path
from mammoview.imaging.files import read_image
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.model.errors import FileError
from mammoview.review.exports import FORMATS, export_paths
from mammoview.store.library import Library
from mammoview.store.pseudonyms import identifies
from tests import making
from tests.headless import ring_row, small_image
from tests.making import circle, dicom, item, needs, read_rows, write_rows

KINDS = [kind for kind in FORMATS if kind != "pdf" or shutil.which("pdftotext")]


@dataclass
class Planted:
    table: object
    secrets: list
    label: np.ndarray
    tissue: np.ndarray
    pixels: np.ndarray
    reader: str


def plant(seed, folder):
    rng = random.Random(seed)
    surname, forename, reader = ("".join(rng.choices(string.ascii_lowercase, k=7)).title() for _ in range(3))
    number, accession, other_id = (str(rng.randrange(10**7, 10**8)) for _ in range(3))
    born = f"19{rng.randrange(30, 70)}0{rng.randrange(1, 9)}1{rng.randrange(9)}"

    phantom = making.phantom(1 + seed % 2)
    pixels = phantom.pixels.copy()
    tissue = pixels > 0.1 * pixels.max()
    clear_air = cv2.dilate(tissue.view("u1"), np.ones((41, 41))) == 0
    label = tissue
    while not (label.any() and clear_air[label].all()):
        at = (rng.randrange(pixels.shape[1] - 100), rng.randrange(20, pixels.shape[0]))
        label = cv2.putText(np.zeros(pixels.shape, "u1"), surname, at, 0, rng.uniform(0.6, 1.2), 255, 2) > 127
    pixels[label] = rng.randrange(1500, 4096)

    tags = {"PatientID": f"MRN-{number}", "PatientName": f"{surname}^{forename}", "AccessionNumber": accession}
    tags |= {"PatientBirthDate": born, "OtherPatientIDsSequence": [item(PatientID=other_id)], "ImageComments": surname}
    dicom(folder / surname / f"{forename} {number}.dcm", pixels, PixelSpacing=[0.25, 0.25], **tags)
    cv2.imwrite(str(folder / surname / f"{surname}.png"), pixels + 1)

    def spelled():
        secret = rng.choice([surname, forename, number, accession, other_id, f"mrn{number}"])
        return rng.choice(["{}", "{}_L", "case {}", "2-{}"]).format(rng.choice([secret, secret.upper()]))

    patient = rng.choice([f"MRN-{number}", number, f"{forename} {surname}"])
    rows = []
    for index, image in enumerate((f"{forename} {number}.dcm", f"{surname}.png")):
        row = {"id": f"{spelled()}.{index}", "image": image, "outline": outline_text(phantom.masses[0][0])}
        row |= {name: spelled() for name in ("lesion", "set", "notes", "margin")}
        rows.append(row | {"patient": patient, "author": f"Dr {reader}", "row_mm": 0.25, "column_mm": 0.25})
    secrets = [surname, forename, reader, number, accession, other_id, born]
    return Planted(write_rows(folder / surname / f"{surname}.csv", rows), secrets, label, tissue, pixels, reader)


def found_in(path, secrets):
    content = path.name.encode() + path.read_bytes()
    if path.suffix == ".pdf":
        content += subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout
    return [secret for secret in secrets if secret.lower().encode() in content.lower()]


def check_export(folder, planted):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert found_in(path, planted.secrets) == [], path
        if path.parent.name == "images" and path.suffix in (".dcm", ".png"):
            pixels = read_image(path).pixels
            assert np.ptp(pixels[planted.label]) == 0
            assert pixels[planted.label].max() < np.median(pixels[planted.tissue]) / 4


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_identity_is_in_no_export_library_or_log(tmp_path, seed):
    planted = plant(seed, tmp_path)
    for kind in KINDS:
        assert export_paths(planted.table, kind, tmp_path / kind).skipped == []
        check_export(tmp_path / kind, planted)
    export_paths(tmp_path / "table" / "lesions.csv", "seg", tmp_path / "again")
    check_export(tmp_path / "again", planted)

    writer = LibraryWriter(Library(tmp_path / "l.mvlib", create=True), planted.reader)
    assert add_source(writer, planted.table).added == 2
    assert add_source(writer, tmp_path / "table").added == 0
    first, second = writer.library
    writer.relabel([first.id], diagnosis="benign")
    writer.remove([second.id])
    assert found_in(writer.library.path, planted.secrets) == []
    assert first.patient == second.patient

    try:
        read_image(planted.table)
    except FileError as error:
        log_failure(error)
    assert found_in(log_path(), planted.secrets) == []


def test_a_blanked_copy_keeps_every_pixel_of_tissue_and_is_known_as_its_source(tmp_path):
    planted = plant(0, tmp_path)
    export_paths(planted.table, "table", tmp_path / "out")
    for before, after in zip(read_rows(planted.table), read_rows(tmp_path / "out" / "lesions.csv"), strict=True):
        source = read_image(planted.table.parent / before["image"])
        copy = read_image(tmp_path / "out" / after["image"])
        assert copy.identity == source.identity
        assert np.array_equal(copy.pixels[planted.tissue], source.pixels[planted.tissue])


def test_a_copy_whose_pixels_were_changed_is_another_image(tmp_path):
    source = read_image(small_image(tmp_path / "a.dcm", 0))
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")]), "table", tmp_path / "out")
    (path,) = (tmp_path / "out" / "images").iterdir()
    copy = pydicom.dcmread(path)
    copy.PixelData = copy.pixel_array[::-1].tobytes()
    copy.save_as(path)
    assert read_image(path).identity != source.identity


def test_a_label_beside_a_lesion_at_the_skin_is_not_in_its_crop(tmp_path):
    pixels = making.phantom(1).pixels.copy()
    skin = np.flatnonzero(pixels[450] > 0.05 * pixels.max()).max()
    pixels[440:460, skin + 14 : skin + 18] = 4095
    dicom(tmp_path / "a.dcm", pixels, PixelSpacing=[0.25, 0.25])
    add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm", 15, (skin - 25, 450))]))
    assert next(iter(Library(tmp_path / "l.mvlib"))).tissue().pyramid.pixels.max() < 4000


@pytest.mark.parametrize("kind", FORMATS)
def test_declared_burnt_in_text_stops_every_deidentified_export_and_a_library(tmp_path, kind):
    small_image(tmp_path / "a.dcm", 0, BurnedInAnnotation="YES")
    table = write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")])
    for report in (export_paths(table, kind, tmp_path / "out"), add_source(tmp_path / "l.mvlib", table)):
        assert "identifying text" in report.skipped[0].cause
    assert not (tmp_path / "out" / "images").exists()
    with closing(sqlite3.connect(tmp_path / "l.mvlib")) as database:
        assert database.execute("SELECT count(*) FROM lesions").fetchone() == (0,)


def test_the_key_leads_back_and_is_kept_apart(tmp_path, home):
    planted = plant(1, tmp_path)
    key = export_paths(planted.table, "table", tmp_path / "out").key
    assert home in key.parents
    real_names = {row["exported"]: row["original"] for row in read_rows(key)}
    exported = read_rows(tmp_path / "out" / "lesions.csv")
    assert [real_names[row["id"]] for row in exported] == [row["id"] for row in read_rows(planted.table)]


def test_with_identity_images_keep_their_names_and_every_byte(tmp_path):
    sources = [small_image(tmp_path / folder / "left.dcm", seed, folder) for seed, folder in enumerate("AB")]
    table = write_rows(tmp_path / "t.csv", [ring_row(folder, f"{folder}/left.dcm") for folder in "AB"])
    assert export_paths(table, "table", tmp_path / "out", anonymous=False).key is None
    copies = [tmp_path / "out" / "images" / name for name in ("left.dcm", "left~2.dcm")]
    assert [copy.read_bytes() for copy in copies] == [source.read_bytes() for source in sources]


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize("kind", ["seg", "sr"])
def test_tags_that_break_the_rules_are_exported_with_identity(tmp_path, kind):
    odd = {"PatientSex": "U", "PatientBirthDate": "00000000", "StudyTime": "10:15:00", "IssuerOfPatientID": "H1"}
    small_image(tmp_path / "a.dcm", 0, SeriesInstanceUID="1.3", **odd)
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")]), kind, tmp_path / "out", anonymous=False)
    result = pydicom.dcmread(tmp_path / "out" / f"a-{kind}.dcm")
    assert result.StudyTime == "101500"
    assert result.IssuerOfPatientID == "H1"
    assert "PatientIdentityRemoved" not in result


@pytest.mark.parametrize("kind", ["seg", "sr"])
def test_a_deidentified_result_holds_no_date_or_time(tmp_path, kind):
    small_image(tmp_path / "a.dcm", 0)
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")]), kind, tmp_path / "out")
    result = pydicom.dcmread(next((tmp_path / "out").glob("*.dcm")))
    times = {str(element.value) for element in result.iterall() if element.VR in ("DA", "DT", "TM") and element.value}
    assert times == {"19000101", "000000"}


@needs("dciodvfy")
@pytest.mark.parametrize(("frames", "kind"), [(1, "u2"), (3, "u2"), (3, "u1")])
def test_an_exported_image_is_valid_dicom(tmp_path, frames, kind):
    pixels = np.random.default_rng(0).integers(50, 200, (frames, 64, 64)).astype(kind).squeeze()
    tags = {"SOPClassUID": uid.BreastTomosynthesisImageStorage} if frames > 1 else {}
    dicom(tmp_path / "a.dcm", pixels, PixelSpacing=[0.5, 0.5], WindowCenter=100, WindowWidth=200, **tags)
    table = write_rows(
        tmp_path / "t.csv", [{"id": "m", "image": "a.dcm", "outline": outline_text(circle(9, (30, 30)))}]
    )
    export_paths(table, "table", tmp_path / "out")
    (path,) = (tmp_path / "out" / "images").iterdir()
    lines = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr.splitlines()
    assert [line for line in lines if line.startswith("Error")] == []


@pytest.mark.parametrize(
    ("text", "is_telling"),
    [
        ("doe_L", True),
        ("JaneDoe", True),
        ("JANEDOE", True),
        ("4711234", True),
        ("mrn 0004711234", True),
        ("does", False),
        ("1", False),
    ],
)
def test_which_texts_give_a_patient_away(text, is_telling):
    assert identifies(text, ["MRN-0004711234", "Jane", "Doe", "1"]) == is_telling


@pytest.mark.parametrize("cell", ["Vandermolen", "ottersby left", "Grunwaldt", "Gruenwaeldt 2", "QZ 12/03/1957"])
def test_other_spellings_of_a_name_or_a_birth_date_are_hashed(tmp_path, cell):
    tags = {"PatientName": "Ottersby-Vandermolen^Grünwäldt", "PatientBirthDate": "19570312"}
    small_image(tmp_path / "a.dcm", 0, SpecificCharacterSet="ISO_IR 192", **tags)
    add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm", lesion=cell)]))
    assert next(iter(Library(tmp_path / "l.mvlib"))).mass.startswith("h-")


def test_a_shortened_id_is_the_same_patient_as_her_tag(tmp_path):
    for seed in range(2):
        small_image(tmp_path / f"{seed}.dcm", seed, "M0077123")
    rows = [ring_row("a", "0.dcm"), ring_row("b", "1.dcm", patient="77123")]
    add_source(tmp_path / "l.mvlib", write_rows(tmp_path / "t.csv", rows))
    assert len({entry.patient for entry in Library(tmp_path / "l.mvlib")}) == 1


def test_an_image_that_cannot_be_blanked_is_named_and_not_said_to_be_free_of_text(tmp_path):
    small_image(tmp_path / "a.dcm", 0)
    outcome = export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")]), "table", tmp_path / "out")
    assert "nothing was blanked" in outcome.flagged[0].cause
    assert "BurnedInAnnotation" not in pydicom.dcmread(next((tmp_path / "out" / "images").iterdir()))
