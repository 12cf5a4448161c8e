import json
import subprocess

import numpy as np
import pydicom
import pytest
import SimpleITK
import tifffile
from PIL import ExifTags, Image
from pydicom import uid

from mammoview.batch.rows import measure_record
from mammoview.batch.tables import segment_table
from mammoview.exchange.lesion_table import outline_text, read_lesion_table
from mammoview.imaging.files import read_image
from mammoview.imaging.masks import fill
from mammoview.imaging.polygons import overlap
from mammoview.library.importing import add_source
from mammoview.review.exports import FORMATS, export_paths
from mammoview.review.sharing import read_edits
from mammoview.store.library import Library
from tests.headless import ring_row, small_image
from tests.making import circle, dicom, item, needs, read_rows, write_rows

SECRET = "Zqjxk"
SECRET_UID = "1.2.826.99887766"
SECRET_DATE = "19570321"


@pytest.fixture
def planted(phantom, tmp_path):
    """A table of lesions on an image that is identifying in every way that a file can be."""
    table = item(LUTDescriptor=[4096, 0, 16], LUTExplanation=SECRET)
    table.add_new("LUTData", "OW", (np.arange(4096) * 16).astype("<u2").tobytes())
    texts = (
        "PatientName",
        "PatientID",
        "AccessionNumber",
        "InstitutionName",
        "ImageComments",
        "StudyID",
        "ViewPosition",
    )
    tags = dict.fromkeys(
        (*texts, "ReferringPhysicianName", "WindowCenterWidthExplanation", "Manufacturer"), SECRET.upper()
    )
    tags |= {
        name: f"{SECRET_UID}.{n}" for n, name in enumerate(("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"))
    }
    tags |= {
        "PatientBirthDate": SECRET_DATE,
        "StudyDate": SECRET_DATE,
        "OtherPatientIDsSequence": [item(PatientID=SECRET)],
    }
    tags |= {
        "ImagerPixelSpacing": [0.25, 0.25],
        "ImageLaterality": "L",
        "PatientOrientation": ["A", "R"],
        "VOILUTSequence": [table],
    }
    path = dicom(
        tmp_path / SECRET / f"{SECRET}.dcm",
        4095 - phantom.pixels,
        photometric="MONOCHROME1",
        WindowCenter=2000,
        WindowWidth=3000,
        **tags,
    )
    dataset = pydicom.dcmread(path)
    dataset.private_block(0x0029, "ACME", create=True).add_new(1, "LO", SECRET)
    dataset.save_as(path)
    rows = [
        {
            "id": f"m{n}",
            "image": path.name,
            "outline": outline_text(contour),
            "diagnosis": labels.diagnosis,
            "margin": labels.margin,
        }
        | {"notes": f"Ask {SECRET}", "origin": ("drawn", "automatic")[n]}
        for n, (contour, labels) in enumerate(phantom.masses)
    ]
    return write_rows(path.parent / "t.csv", rows)


def leaks(path):
    content = path.name.encode() + path.read_bytes()
    if path.suffix == ".pdf":
        content += subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout
    return [word for word in (SECRET, SECRET_UID, SECRET_DATE) if word.lower().encode() in content.lower()]


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=needs("pdftotext") if kind == "pdf" else ()) for kind in FORMATS]
)
def test_no_export_identifies_the_patient_unless_asked(planted, library, tmp_path, kind):
    assert export_paths([planted], kind, tmp_path / "out", library).skipped == []
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {path.name: leaks(path) for path in files} == {path.name: [] for path in files} != {}
    export_paths([planted], kind, tmp_path / "named", anonymous=False)
    assert any(leaks(path) for path in (tmp_path / "named").rglob("*.*")) == (kind != "features")


def test_a_library_holds_no_identity_and_no_label_burnt_into_the_air(planted, phantom, tmp_path):
    dataset = pydicom.dcmread(planted.parent / f"{SECRET}.dcm")
    labelled = phantom.pixels.copy()
    labelled[10:60, 480:620] = 4000
    dataset.PixelData = (4095 - labelled).tobytes()
    dataset.save_as(dataset.filename)
    add_source(tmp_path / "a.mvlib", planted)
    entry = next(iter(Library(tmp_path / "a.mvlib")))
    assert leaks(tmp_path / "a.mvlib") == []
    assert entry.patient[:2] == "h-"
    assert not entry.tissue().breast.overview[:22, 145:].any()


@pytest.mark.parametrize("source", ["planted", "table"])
def test_an_exported_table_imports_again_unchanged(request, tmp_path, source):
    source = request.getfixturevalue(source)
    add_source(tmp_path / "a.mvlib", source)
    export_paths([source], "table", tmp_path / "out")
    add_source(tmp_path / "b.mvlib", tmp_path / "out")
    first, second = (Library(tmp_path / name).references() for name in ("a.mvlib", "b.mvlib"))
    assert second.features == pytest.approx(first.features)
    for column in ("id", "patient", "mass", "image", "side", "view", "diagnosis", "margin", "origin"):
        assert getattr(second, column).tolist() == getattr(first, column).tolist(), column
    row = next(read_lesion_table(tmp_path / "out" / "lesions.csv"))
    assert np.array_equal(read_image(row.mask).pixels > 0, fill(row.outline, read_image(row.image).pixels.shape))
    assert np.array_equal(read_image(row.image).render(), read_image(next(read_lesion_table(source)).image).render())


def test_coco_and_sr_measure_from_the_pixels_corner(planted, phantom, tmp_path):
    truth = phantom.masses[0][0]
    export_paths([planted], "coco", tmp_path / "coco")
    export_paths([planted], "sr", tmp_path / "sr")
    annotation = json.loads((tmp_path / "coco" / "annotations.json").read_text())["annotations"][0]
    report = pydicom.dcmread(next((tmp_path / "sr").glob("*.dcm")))
    outline = np.reshape(
        next(element.value for element in report.iterall() if element.keyword == "GraphicData"), (-1, 2)
    )
    for points in (np.reshape(annotation["segmentation"], (-1, 2)), outline[:-1]):
        assert points == pytest.approx(truth.points + 0.5, abs=0.01)
    assert outline[0].tolist() == outline[-1].tolist()
    area = next(element.value for element in report.iterall() if element.keyword == "NumericValue")
    assert float(area) == pytest.approx(truth.area / 16, rel=0.001)
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"


def volume_table(tmp_path, phantom):
    slices = np.stack([phantom.pixels[300:500, :200] + n for n in range(4)])
    dicom(
        tmp_path / "v.dcm",
        slices,
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        StudyInstanceUID="1.2",
        SeriesInstanceUID="1.3",
    )
    return write_rows(
        tmp_path / "v.csv", [{"id": "v", "image": "v.dcm", "frame": 3, "outline": outline_text(circle(30, (90, 90)))}]
    )


@pytest.fixture(params=["planted", "table", "volume"])
def source(request, tmp_path, phantom):
    return volume_table(tmp_path, phantom) if request.param == "volume" else request.getfixturevalue(request.param)


def test_a_seg_is_known_again_by_the_library_and_by_the_reader(source, tmp_path):
    export_paths(str(source), "seg", tmp_path / "out")
    add_source(tmp_path / "a.mvlib", source)
    before = {entry.id: (entry.patient, entry.mass, entry.image) for entry in Library(tmp_path / "a.mvlib")}
    assert add_source(tmp_path / "a.mvlib", tmp_path / "out").added == 0
    for entry in Library(tmp_path / "a.mvlib"):
        patient, mass, _ = before[entry.id]
        assert entry.patient == (patient or entry.patient)
        assert entry.mass == mass
    edits, skipped = read_edits(sorted((tmp_path / "out").glob("*.dcm")), [])
    assert sorted(edit.image for edit in edits if edit.field == "contour") == sorted(
        (image for *_, image in before.values())
    )
    assert skipped == []


def test_a_real_id_put_back_on_an_exported_image_stays_out_of_a_library(table, tmp_path):
    export_paths(table, "seg", tmp_path / "out")
    for path in (tmp_path / "out" / "images").iterdir():
        image = pydicom.dcmread(path)
        image.PatientID = "HOSPITAL-4711"
        image.save_as(path)
    assert add_source(tmp_path / "a.mvlib", tmp_path / "out").added == 6
    assert b"HOSPITAL-4711" not in (tmp_path / "a.mvlib").read_bytes()


def test_a_seg_refers_to_its_image_and_imports_again(source, tmp_path):
    export_paths([source], "seg", tmp_path / "out")
    assert not any("FrameOfReferenceUID" in pydicom.dcmread(path) for path in (tmp_path / "out").glob("*.dcm"))
    add_source(tmp_path / "a.mvlib", source)
    add_source(tmp_path / "b.mvlib", tmp_path / "out")
    before, after = (
        sorted(Library(tmp_path / name), key=lambda e: (e.image, e.labels.diagnosis)) for name in ("a.mvlib", "b.mvlib")
    )
    for old, new in zip(before, after, strict=True):
        assert new.image == old.image
        assert new.frame == old.frame
        assert new.labels == old.labels
        assert overlap(old.contour, new.contour) > 0.98


@needs("dciodvfy")
@pytest.mark.parametrize("kind", ["seg", "sr"])
@pytest.mark.parametrize("anonymous", [True, False])
def test_dciodvfy_finds_no_error(source, tmp_path, kind, anonymous):
    assert export_paths([source], kind, tmp_path / "out", anonymous=anonymous).done
    for path in (tmp_path / "out").glob("*.dcm"):
        lines = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr.splitlines()
        assert [line for line in lines if line.startswith("Error")] == []
        assert {"seg": "Segmentation", "sr": "ComprehensiveSR"}[kind] in lines


@needs("dciodvfy")
@pytest.mark.parametrize("kind", ["seg", "sr"])
def test_real_files_export_without_an_error(data, tmp_path, kind):
    names = (
        "ge_voi_lut_jpeg_lossless",
        "tomosynthesis_noise_pixels",
        "modality_lut_signed",
        "cbis_crop_no_spacing",
        "four_view/68070693",
    )
    rows = [
        {"id": n, "image": data / "dicom" / f"{name}.dcm", "outline": outline_text(circle(20, (60, 60)))}
        for n, name in enumerate(names)
    ]
    assert export_paths([write_rows(tmp_path / "t.csv", rows)], kind, tmp_path / "out").done == 5
    for path in (tmp_path / "out").glob("*.dcm"):
        assert "Error" not in subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
    copies = {image.identity: image for image in map(read_image, (tmp_path / "out" / "images").iterdir())}
    assert all(
        np.array_equal(copies[image.identity].render(), image.render())
        for image in (read_image(row["image"]) for row in rows)
    )


def test_the_pdf_is_one_page_and_the_command_will_not_write_among_other_files(table, library, tmp_path, command):
    source = write_rows(
        table.parent.parent / "one.csv",
        [row | {"image": table.parent / row["image"], "mask": ""} for row in read_rows(table)[:1]],
    )
    assert command("export", source, "--format", "pdf", "--library", library, "-o", tmp_path / "out")[0] == 0
    assert b"/Count 1" in next((tmp_path / "out").iterdir()).read_bytes()
    assert "is not empty" in command("export", source, "-o", tmp_path / "out")[2]


def test_two_images_with_one_uid_keep_their_own_segments(tmp_path):
    for seed, patient in enumerate("AB"):
        small_image(tmp_path / f"{patient}.dcm", seed, patient, SOPInstanceUID="1.2.3.4")
    table = write_rows(tmp_path / "t.csv", [ring_row(patient, f"{patient}.dcm") for patient in "AB"])
    images = {patient: read_image(tmp_path / f"{patient}.dcm").identity for patient in "AB"}
    export_paths(table, "seg", tmp_path / "out")
    add_source(tmp_path / "hashed.mvlib", tmp_path / "out")
    assert {entry.id: entry.image for entry in Library(tmp_path / "hashed.mvlib")} == images

    export_paths(table, "seg", tmp_path / "named", anonymous=False)
    for patient in "AB":
        (tmp_path / f"{patient}.dcm").rename(tmp_path / "named" / f"{patient}.dcm")
    add_source(tmp_path / "named.mvlib", tmp_path / "named")
    assert {entry.id: entry.image for entry in Library(tmp_path / "named.mvlib")} == images


def test_a_magnification_view_and_its_set_outlast_an_export(tmp_path):
    view = item(CodeValue="399162004", ViewModifierCodeSequence=[item(CodeValue="399163009")])
    small_image(tmp_path / "a.dcm", 0, ViewCodeSequence=[view])
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm", set="train")]), "table", tmp_path / "out")
    (row,) = read_lesion_table(tmp_path / "out" / "lesions.csv")
    assert row.collection == "train"
    assert row.open().header.kind == "magnification"


@needs("dciodvfy")
def test_a_ruler_is_a_length_in_the_report(start, tmp_path):
    program = start().open(small_image(tmp_path / "a.dcm", 0, SeriesInstanceUID="1.3"))
    program.review.case_editor.add_ruler(program.image(), (0, 0), (30, 40))
    program.close()
    export_paths(tmp_path / "a.dcm", "sr", tmp_path / "out")
    (path,) = (tmp_path / "out").glob("*.dcm")
    assert [float(one.value) for one in pydicom.dcmread(path).iterall() if one.keyword == "NumericValue"] == [25]
    assert "Error" not in subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr


@pytest.mark.parametrize("kind", ["nrrd", "nifti"])
def test_itk_lays_an_exported_mask_on_its_image_and_on_the_original(tmp_path, kind):
    small_image(tmp_path / "a.dcm", 0, sized=False, PixelSpacing=[0.5, 0.25], ImagerPixelSpacing=[0.5, 0.25])
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm", 6, (40, 20))]), kind, tmp_path / "out")
    (row,) = read_rows(tmp_path / "out" / "lesions.csv")
    original = SimpleITK.ReadImage(tmp_path / "a.dcm")
    image, mask = (SimpleITK.ReadImage(tmp_path / "out" / row[column]) for column in ("Image", "Mask"))
    shape = SimpleITK.LabelShapeStatisticsImageFilter()
    shape.Execute(mask)
    for under in (image, original):
        assert under.GetSize() == mask.GetSize()
        assert under.TransformPhysicalPointToContinuousIndex(shape.GetCentroid(1)) == pytest.approx(
            (40, 20, 0), abs=0.1
        )
    assert np.array_equal(SimpleITK.GetArrayFromImage(image), SimpleITK.GetArrayFromImage(original))


def test_a_coco_export_imports_again(planted, tmp_path):
    add_source(tmp_path / "a.mvlib", planted)
    export_paths(planted, "coco", tmp_path / "out")
    add_source(tmp_path / "b.mvlib", tmp_path / "out" / "annotations.json")
    for before, after in zip(Library(tmp_path / "a.mvlib"), Library(tmp_path / "b.mvlib"), strict=True):
        for name in ("id", "image", "patient", "labels", "side"):
            assert getattr(after, name) == getattr(before, name), name
        assert after.spacing.row_mm == before.spacing.row_mm
        assert overlap(after.contour, before.contour) > 0.999


def palette_picture(path, pixels):
    picture = Image.fromarray((255 - pixels // 16).astype("u1")).convert("P")
    picture.putpalette([255 - index for index in range(256) for _ in range(3)])
    picture.save(path, "PNG")


def palette_dicom(path, pixels):
    dataset = pydicom.dcmread(dicom(path, (255 - pixels // 16).astype("u1")))
    dataset.PhotometricInterpretation = "PALETTE COLOR"
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(
            f"{colour}PaletteColorLookupTableData", "OW", (np.arange(256, dtype="<u2")[::-1] * 257).tobytes()
        )
    dataset.compress(uid.RLELossless)
    dataset.save_as(path)


ODD_FILES = {
    "a negative picture": lambda path, pixels: Image.fromarray(4095 - pixels).save(path, "PNG"),
    "a negative DICOM file": lambda path, pixels: dicom(path, 4095 - pixels),
    "floats": lambda path, pixels: tifffile.imwrite(path, pixels / np.float32(4095)),
    "a picture with a palette": palette_picture,
    "DICOM with a palette": palette_dicom,
}


@pytest.mark.parametrize("name", ODD_FILES)
def test_an_odd_file_is_measured_alike_after_an_export(phantom, tmp_path, name):
    ODD_FILES[name](tmp_path / "image", phantom.pixels)
    row = {
        "id": "m",
        "image": "image",
        "outline": outline_text(phantom.masses[0][0]),
        "row_mm": 0.25,
        "column_mm": 0.25,
    }
    table = write_rows(tmp_path / "t.csv", [row])
    export_paths(table, "table", tmp_path / "out")
    before, after = (
        measure_record(next(read_lesion_table(path))) for path in (table, tmp_path / "out" / "lesions.csv")
    )
    assert after.image.identity == before.image.identity
    assert before.measures["contrast"] > 0.05
    assert after.measures["contrast"] == pytest.approx(before.measures["contrast"], rel=0.02)


def test_a_mask_written_for_a_turned_picture_is_read_back_in_its_place(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.fromarray(np.full((64, 64), 99, "u1")).save(tmp_path / "a.jpg", exif=exif)
    segment_table(write_rows(tmp_path / "t.csv", [ring_row("m", "a.jpg")]), tmp_path / "masks")
    (row,) = read_lesion_table(write_rows(tmp_path / "u.csv", [{"id": "m", "image": "a.jpg", "mask": "masks/m.png"}]))
    assert measure_record(row).contour.centroid == pytest.approx((20, 20), abs=0.2)
