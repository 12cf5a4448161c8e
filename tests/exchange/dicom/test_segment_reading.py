"""DICOM SEG as other programs write it."""

import highdicom
import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.sr.coding import Code

from mammoview.exchange.lesion_table import Record
from mammoview.exchange.sources import read_source
from mammoview.imaging.masks import fill
from tests.making import dicom

SHAPE = (101, 83)  # Frames of bits do not end on a byte.
ABNORMAL = Code("49755003", "SCT", "Morphologically abnormal structure")
ANATOMY = Code("91723000", "SCT", "Anatomical Structure")
TISSUE = Code("85756007", "SCT", "Tissue")
MASS = Code("4147007", "SCT", "Mass")


def square(top, left, side):
    mask = np.zeros(SHAPE, bool)
    mask[top : top + side, left : left + side] = True
    return mask


def segmentation(folder, segments, kind="BINARY"):
    """Each segment is its label, category, type and mask."""
    blank = ("PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID", "AccessionNumber")
    tags = dict.fromkeys(blank, "") | {"StudyInstanceUID": "2.25.1", "SeriesInstanceUID": "2.25.2"}
    image = dicom(folder / "i.dcm", np.ones(SHAPE, np.uint16), PatientID="A", PatientName="A^B", **tags)
    descriptions = [
        highdicom.seg.SegmentDescription(number, label, category, code, "MANUAL")
        for number, (label, category, code, _) in enumerate(segments, 1)
    ]
    masks = np.dstack([segment[-1] for segment in segments])[None].astype(np.uint8)
    made = highdicom.seg.Segmentation(
        [pydicom.dcmread(image)], masks, kind, descriptions, "2.25.3", 1, "2.25.4", 1, "other", "other", "1", "1"
    )
    made.save_as(folder / "seg.dcm")
    return folder / "seg.dcm"


def deflate(path, **tags):
    dataset = pydicom.dcmread(path)
    dataset.update(tags)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path)
    return path


@pytest.mark.parametrize("is_deflated", [False, True])
@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_masses_are_read_and_other_segments_are_skipped(tmp_path, kind, is_deflated):
    segments = [
        ("Breast", ANATOMY, Code("76752008", "SCT", "Breast"), square(0, 0, 30)),
        ("Segment 2", ANATOMY, Code("113197003", "SCT", "Rib"), square(0, 40, 9)),
        ("Nipple", TISSUE, TISSUE, square(0, 60, 9)),
        ("Segment 4", ABNORMAL, MASS, square(40, 11, 20)),
        ("malignant", TISSUE, TISSUE, square(70, 50, 15)),
    ]
    path = segmentation(tmp_path, segments, kind)
    *skipped, first, second = read_source(deflate(path) if is_deflated else path)
    assert [row.cause for row in skipped] == [f"'{name}' is not a mass" for name in ("Breast", "Rib", "Nipple")]
    assert not any(row.fault for row in skipped)
    assert np.array_equal(fill(first.outline, SHAPE), square(40, 11, 20))
    assert np.array_equal(fill(second.outline, SHAPE), square(70, 50, 15))
    assert second.labels.diagnosis == "malignant"


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_a_compressed_label_map_is_read(tmp_path, syntax):
    path = segmentation(tmp_path, [("mass", ABNORMAL, MASS, square(5, 9, 10))], "LABELMAP")
    dataset = pydicom.dcmread(path)
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    else:
        dataset.PixelData = encapsulate([bytes(imagecodecs.jpegls_encode(dataset.pixel_array))])
        dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)
    (row,) = read_source(path)
    assert np.array_equal(fill(row.outline, SHAPE), square(5, 9, 10))


def test_both_parts_of_a_segment_are_kept_and_reported(tmp_path):
    rows = read_source(segmentation(tmp_path, [("mass", ABNORMAL, MASS, square(5, 5, 10) | square(40, 40, 20))]))
    assert [fill(row.outline, SHAPE).sum() for row in rows] == [400, 100]
    assert all("of 2 separate parts" in row.remark for row in rows)
    assert rows[0].id != rows[1].id


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"Rows": 8000, "Columns": 8000, "NumberOfFrames": 2000}, "expand to more than"),
        ({"Rows": 14000, "Columns": 14000}, "at most 64 megapixels"),
        ({"PixelData": 129 << 20}, "at most 128 MB"),
    ],
)
def test_a_small_file_that_expands_is_refused(tmp_path, tags, cause):
    path = segmentation(tmp_path, [("mass", ABNORMAL, MASS, square(5, 5, 10))])
    assert isinstance(read_source(path)[0], Record)
    if "PixelData" in tags:
        tags = {"PixelData": bytes(tags["PixelData"])}
    (row,) = read_source(deflate(path, **tags))
    assert cause in row.cause
