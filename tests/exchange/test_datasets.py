"""Public data sets, laid out as their publishers do."""

import shutil

import numpy as np
import pytest

from mammoview.exchange.lesion_table import Record
from mammoview.exchange.outputs import write_png
from mammoview.exchange.sources import read_source
from mammoview.imaging.masks import fill
from mammoview.imaging.polygons import overlap
from mammoview.library.importing import add_source
from mammoview.store.library import Library
from tests.making import dicom, read_rows, write_rows


def records(source):
    return {row.id: row for row in read_source(source) if isinstance(row, Record)}


def test_cbis_with_swapped_files_other_folders_and_shrunken_masks(phantom, tmp_path, command):
    truth, _ = phantom.masses[0]
    rows, columns = phantom.pixels.shape
    described = []
    for number, scale in enumerate(((1, 1), (0.87, 0.87), (0.87, 0.7), None), 1):
        name = f"Mass-Test_P_0000{number}_LEFT_CC"
        described.append(
            {
                "patient_id": f"P_0000{number}",
                "left or right breast": "LEFT",
                "image view": "CC",
                "abnormality id": 1,
                "mass shape": "OVAL",
                "mass margins": "N/A",
                "assessment": 3,
                "pathology": "BENIGN_WITHOUT_CALLBACK",
                "image file path": f"{name}/1.2/1.3/000000.dcm",
                "ROI mask file path": f"{name}_1/1.4/1.5/000001.dcm\n",
            }
        )
        if scale is None:  # Described, but not downloaded.
            continue
        film_folder = tmp_path / "CBIS-DDSM" / name / "10-04-2016-DDSM-1" / "1-full"
        dicom(film_folder / "1-1.dcm", phantom.pixels + number, PatientID=name)
        mask = fill(truth.scaled(np.array(scale)), (round(rows * scale[1]), round(columns * scale[0])))
        # The mask and the crop swap names from one mass to the next.
        mass_folder = tmp_path / "CBIS-DDSM" / f"{name}_1" / "10-04-2016-DDSM-2" / "1-ROI"
        dicom(mass_folder / f"00000{number % 2}.dcm", mask.astype("u1") * 255)
        dicom(mass_folder / f"00000{1 - number % 2}.dcm", phantom.pixels[300:500, :200])
    write_rows(tmp_path / "mass_case_description_test_set.csv", described)
    status, out, errors = command("library", "add", tmp_path / "a.mvlib", tmp_path, "--report", tmp_path / "r.csv")
    entries = list(Library(tmp_path / "a.mvlib"))
    assert [entry.id for entry in entries] == ["P_00001_LEFT_CC_1", "P_00002_LEFT_CC_1"]
    assert [entry.patient for entry in entries] == ["P_00001", "P_00002"]
    for entry in entries:
        assert entry.labels.proof == "follow-up"
        assert overlap(entry.contour, truth) > 0.97
    assert status == 1
    assert "0.87 of its image's size" in out
    assert "the mask is" in errors
    assert [row["outcome"] for row in read_rows(tmp_path / "r.csv")] == ["check", "check", "failed", "left out"]


def test_mias_counts_y_from_the_bottom_and_pairs_its_films(phantom, tmp_path):
    for name in ("mdb003", "mdb004", "mdb005"):
        write_png(tmp_path / f"{name}.png", phantom.pixels + int(name[-1]))
    (tmp_path / "Info.txt").write_text(
        "mdb003 G CIRC B 200 100 30\nmdb004 G NORM\nmdb005 F CALC M *NOTE 3*\nmdb006 F SPIC M 1 2 3\n"
    )
    found = records(tmp_path)
    assert found["mdb003"].box.centre.tolist() == [200, len(phantom.pixels) - 101]
    assert {key: row.patient for key, row in found.items()} == {"mdb003": "mias3", "mdb004": "mias3"}
    report = add_source(tmp_path / "a.mvlib", tmp_path, normal=1)
    assert "mdb004~normal1" in Library(tmp_path / "a.mvlib").ids()
    assert not any(row.fault for row in report.skipped)


def test_ddsm_chain_codes_run_clockwise_from_up(tmp_path):
    (tmp_path / "A-1-1.ics").write_text(
        "LEFT_CC LINES 50 PIXELS_PER_LINE 25 BITS_PER_PIXEL 12 RESOLUTION 43.5 OVERLAY\n"
    )
    mass = (
        "LESION_TYPE MASS SHAPE ROUND MARGINS N/A\nASSESSMENT 4\nPATHOLOGY MALIGNANT\nBOUNDARY\n10 20 0 0 2 2 2 4 4 "
        "6 6 6 #\nCORE\n1 1 0 2 4 6 #"
    )
    (tmp_path / "A_1_1.LEFT_CC.OVERLAY").write_text(
        f"TOTAL_ABNORMALITIES 2\nABNORMALITY 1\nLESION_TYPE CALCIFICATION\nABNORMALITY 2\n{mass}"
    )
    (row,) = records(tmp_path).values()
    assert vars(row.outline.box) == {"x0": 10, "y0": 18, "x1": 13, "y1": 20}
    assert row.spacing.row_mm == 0.0435
    assert row.labels.diagnosis == "malignant"


def test_the_published_mias_circles_hold_the_masks(data):
    circles = records(data / "mias")
    rows = records(data / "mias" / "lesions.csv")
    pairs = [
        (circles[key].box.grown(10), row.click) for key, row in rows.items() if key in circles and circles[key].box
    ]
    assert np.mean([box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1 for box, (x, y) in pairs]) > 0.9


def test_inbreast_gives_outlines_and_no_diagnosis(data, tmp_path):
    add_source(tmp_path / "a.mvlib", data / "inbreast")
    entries = Library(tmp_path / "a.mvlib").entries(["22580192_1", "20587902_1"]).values()
    assert len(entries) == 2
    for entry in entries:
        assert entry.labels.diagnosis == ""
        assert entry.labels.birads == "3"
        assert entry.modality == "digital"
    assert next(iter(entries)).contour.area * 0.07**2 == pytest.approx(152.9, rel=0.02)


def test_the_published_descriptions_are_read(data, tmp_path):
    bcdr = records(data / "formats" / "bcdr")
    ddsm = records(data / "formats" / "ddsm")
    assert bcdr["bcdr_d01_10"].labels.diagnosis == "malignant"
    assert bcdr["bcdr_d01_10"].view == "CC"
    assert bcdr["bcdr_f03_1"].modality == "film"
    assert len({row.mass for row in ddsm.values()}) == 1
    assert all(np.hypot(*(row.outline.points[0] - row.outline.points[-1])) < 12 for row in ddsm.values())
    shutil.copy(data / "formats" / "cbis" / "mass_case_description_test_set.csv", tmp_path)
    for folder in ("Mass-Test_P_00016_LEFT_CC", "Mass-Test_P_00016_LEFT_CC_1"):
        dicom(tmp_path / folder / "x" / "1.dcm", np.eye(20, dtype="u1"))
    assert [(row.id, row.labels.margin) for row in records(tmp_path).values()] == [("P_00016_LEFT_CC_1", "SPICULATED")]
