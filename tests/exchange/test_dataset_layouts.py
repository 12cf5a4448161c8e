"""Public sets as they are downloaded, renamed and converted."""

import json
import plistlib
import shutil

import numpy as np
import pytest
from PIL import Image

from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.sources import read_source
from mammoview.model.errors import FileError
from mammoview.review.worklist import View, scan
from tests.making import dicom, ramp, write_rows

FILM = "Mass-Test_P_00007_LEFT_CC"


def records(source):
    return {row.id: row for row in read_source(source) if isinstance(row, Record)}


def causes(source):
    return [row.cause for row in read_source(source) if isinstance(row, Skipped)]


def picture(path, rows, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (columns, rows), 90).save(path)


def describe_cbis(folder):
    folder.mkdir(exist_ok=True)
    row = {
        "patient_id": "P_00007",
        "abnormality id": 1,
        "pathology": "MALIGNANT",
        "image file path": f"{FILM}/1.2.1/1.3.1/000000.dcm",
        "cropped image file path": f"{FILM}_1/1.2.2/1.3.2/000000.dcm",
        "ROI mask file path": f"{FILM}_1/1.2.3/1.3.3/000000.dcm\n",
    }
    write_rows(folder / "mass_case_description_test_set.csv", [row])


def write_cbis(folder, film, crop, mask, tagged=False):
    rows, columns = np.mgrid[:400, :300]
    disc = (np.hypot(rows - 200, columns - 150) < 45).astype("u1") * 255
    for name, pixels in ((film, ramp(400, 300, 255)), (crop, ramp(230, 230, 255)), (mask, disc)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".dcm"):
            patient = FILM if name == film else f"{FILM}_1"
            dicom(folder / name, pixels, PatientID=patient if tagged else "")
        else:
            Image.fromarray(pixels).save(folder / name)


@pytest.mark.parametrize(
    ("film", "crop", "mask", "tagged"),
    [
        ("1.3.1/1-1.dcm", "1.3.2/1-1.dcm", "1.3.3/1-1.dcm", False),
        ("1.3.1/1-1.dcm", "1.3.3/1-2.dcm", "1.3.2/1-1.dcm", True),
        ("a/1.dcm", "b/1.dcm", "b/2.dcm", True),
        ("jpeg/1.3.1/1-211.jpg", "jpeg/1.3.3/2-7.jpg", "jpeg/1.3.3/1-5.jpg", False),
        (f"{FILM}_FULL.png", f"{FILM}_CROP_1.png", f"{FILM}_MASK_1.png", False),
    ],
)
def test_cbis_layouts_give_one_mass_and_one_view(tmp_path, film, crop, mask, tagged):
    describe_cbis(tmp_path / "csv")
    write_cbis(tmp_path, film, crop, mask, tagged)
    row = records(tmp_path)["P_00007_LEFT_CC_1"]
    assert row.image == tmp_path / film
    assert row.mask == tmp_path / mask
    (view,) = [item for item in scan([tmp_path]) if isinstance(item, View)]
    assert view.header.path == row.image
    assert view.header.patient == row.patient
    assert view.header.position == "L CC"


def test_the_jpeg_copy_is_found_from_its_table(tmp_path):
    describe_cbis(tmp_path / "csv")
    write_cbis(tmp_path, "jpeg/1.3.1/1.jpg", "jpeg/1.3.2/1.jpg", "jpeg/1.3.3/1.jpg")
    (row,) = records(tmp_path / "csv" / "mass_case_description_test_set.csv").values()
    assert row.spacing is None  # No film is 400 pixels long.


def test_the_downloaders_metadata_names_the_series(tmp_path):
    describe_cbis(tmp_path)
    write_cbis(tmp_path, "9.1/1.png", "9.2/1.png", "9.2/2.png")
    lines = ["Series UID,Subject ID,File Size", f"9.1,{FILM},27,84 MB", f"9.2,{FILM}_1,14,06 MB"]
    (tmp_path / "metadata.csv").write_text("\n".join(lines))
    assert records(tmp_path)["P_00007_LEFT_CC_1"].mask == tmp_path / "9.2" / "2.png"


@pytest.fixture
def ddsm(tmp_path):
    (tmp_path / "A-0001-1.ics").write_text("LEFT_CC LINES 801 PIXELS_PER_LINE 403 BITS_PER_PIXEL 12 RESOLUTION 50\n")
    square = "0 " * 100 + "2 " * 100 + "4 " * 100 + "6 " * 100
    (tmp_path / "A_0001_1.LEFT_CC.OVERLAY").write_text(
        f"ABNORMALITY 1\nLESION_TYPE MASS SHAPE ROUND MARGINS N/A\nBOUNDARY\n200 600 {square}#"
    )
    return tmp_path


def test_a_ddsm_film_at_half_size_keeps_its_mass_in_place_and_size(ddsm):
    picture(ddsm / "A_0001_1.LEFT_CC.LJPEG.png", 400, 201)
    picture(ddsm / "A_0001_1.LEFT_CC.mask.png", 801, 403)
    (row,) = records(ddsm).values()
    assert row.outline.box.centre == pytest.approx([125, 275], abs=1)
    assert row.outline.area * row.spacing.row_mm**2 == pytest.approx(25)


def test_a_ddsm_film_that_cannot_be_matched_to_its_size_is_refused(ddsm):
    picture(ddsm / "A_0001_1.LEFT_CC.png", 512, 512)
    assert "the film was 403x801" in causes(ddsm)[0]
    (ddsm / "A-0001-1.ics").unlink()
    assert "no .ics file" in causes(ddsm)[0]


def test_a_mias_film_at_half_size_keeps_its_circle_in_place(tmp_path):
    picture(tmp_path / "mdb001.png", 512, 512)
    picture(tmp_path / "mdb001_mask.png", 512, 512)
    (tmp_path / "Info.txt").write_text("mdb001 G CIRC B 600 224 40\n")
    row = records(tmp_path)["mdb001"]
    assert row.image.name == "mdb001.png"
    assert row.box.centre == pytest.approx([300, 399.5], abs=0.5)
    assert row.spacing.row_mm == 0.4


def test_inbreast_at_a_quarter_size_and_with_a_table_that_cannot_be_read(tmp_path):
    picture(tmp_path / "10000001_0123456789abcdef_MG_L_ML_ANON.png", 832, 640)
    mass = {"Name": "Mass", "Type": 15, "Point_px": ["(1000, 1000)", "(1200, 1000)", "(1200, 1200)", "(1000, 1200)"]}
    (tmp_path / "10000001.xml").write_bytes(plistlib.dumps({"Images": [{"ROIs": [mass]}]}))
    (tmp_path / "INbreast.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    fault, row = read_source(tmp_path)
    assert fault.fault
    assert "INbreast.xls" in fault.where
    assert row.outline.box.centre == pytest.approx([275, 275], abs=0.5)
    assert row.spacing.row_mm == pytest.approx(0.28)
    assert "no BI-RADS" in row.remark


def test_the_published_inbreast_workbook_gives_the_categories(data, tmp_path):
    without_table = shutil.ignore_patterns("*.csv")
    shutil.copytree(data / "inbreast", tmp_path / "images", ignore=without_table, copy_function=shutil.copyfile)
    (tmp_path / "images").chmod(0o755)
    shutil.copyfile(data / "formats" / "INbreast.xls", tmp_path / "INbreast.xls")
    assert {key: row.labels.birads for key, row in records(tmp_path).items()} == {"20587902_1": "3", "22580192_1": "3"}


@pytest.fixture
def cdd(tmp_path):
    circle = {"name": "circle", "cx": 300, "cy": 500, "r": 40}
    ellipse = {"name": "ellipse", "cx": 100, "cy": 200, "rx": 30, "ry": 10}
    drawn = {
        "P1_L_DM_CC": [{"name": "polygon", "all_points_x": [260, 340, 300], "all_points_y": [460, 460, 540]}],
        "P1_L_CM_CC": [circle],
        "P2_R_DM_CC": [circle, ellipse],
        "P3_R_DM_CC": [circle, ellipse],
        "P4_R_DM_CC": [circle],
    }
    regions = []
    for name, shapes in drawn.items():
        file = tmp_path / "images" / f"{name}.jpg"
        picture(file, 800, 500)
        known = {"#filename": file.name, "file_size": file.stat().st_size}
        regions += [known | {"region_shape_attributes": json.dumps(shape)} for shape in shapes]
    write_rows(tmp_path / "Radiology_hand_drawn_segmentations_v2.csv", regions)
    columns = ("Image_name", "BIRADS", "Single/Multiple", "Mass shape", "Mass margin", "Findings")
    masses = [
        ("P1_L_DM_CC", 5, "Single", "Irregular", "Speculated", "High density mass"),
        ("P2_R_DM_CC", "4$2", "Single", "Oval", "Obscured", "Mass$Benign macrocalcification"),
        ("P3_R_DM_CC", 5, "Multiple", "Round", "Indistinct", "Two masses"),
    ]
    result = {"Pathology Classification/ Follow up": "Malignant"}
    write_rows(tmp_path / "Radiology-manual-annotations.csv", [dict(zip(columns, mass)) | result for mass in masses])
    return tmp_path


def test_cdd_gives_only_what_is_surely_a_mass_on_a_low_energy_image(cdd):
    found = records(cdd)
    diagnoses = {key: row.labels.diagnosis for key, row in found.items()}
    assert diagnoses == {"P1_L_DM_CC_1": "malignant", "P3_R_DM_CC_1": "", "P3_R_DM_CC_2": ""}
    assert found["P1_L_DM_CC_1"].labels.margin == "spiculated"
    assert found["P1_L_DM_CC_1"].outline.area == pytest.approx(80 * 80 / 2)
    assert found["P3_R_DM_CC_2"].box.size == pytest.approx([60, 20])
    subtracted, doubtful, _, no_mass = causes(cdd)
    assert "subtracted" in subtracted
    assert "which regions" in doubtful
    assert "no mass" in no_mass


def test_cdd_refuses_a_shrunken_image_and_regions_without_the_workbook(cdd):
    picture(cdd / "images" / "P1_L_DM_CC.jpg", 400, 250)
    assert "is smaller than" in causes(cdd)[0]
    (cdd / "Radiology-manual-annotations.csv").unlink()
    with pytest.raises(FileError, match="which regions are masses"):
        read_source(cdd)


def test_bcdr_saved_by_a_spreadsheet_with_its_image_converted_at_half_size(tmp_path):
    picture(tmp_path / "img_1234_4_LO.png", 584, 360)
    row = {
        "patient_id": "1,234",
        "segmentation_id": "7.0",
        "image_view": "4.0",
        "image_filename": "img_1234_4_LO.tif",
        "lw_x_points": "100 200 200 100",
        "lw_y_points": "300 300 400 400",
        "mammography_nodule": "1.0",
    }
    write_rows(tmp_path / "bcdr_f03_outlines.csv", [row])
    record = records(tmp_path)["bcdr_f03_7"]
    assert record.view == "MLO"
    assert record.outline.box.centre == pytest.approx([75, 175], abs=0.5)
    (view,) = [item for item in scan([tmp_path]) if isinstance(item, View)]
    assert view.header.patient == record.patient == "1234"
    assert view.header.issuer == record.issuer
