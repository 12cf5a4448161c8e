"""Files as other programs leave them, each of which could pass for something else."""

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

from mammoview.batch.rows import measure_record
from mammoview.exchange.lesion_table import read_lesion_table
from mammoview.exchange.other_tools.class_names import diagnosis_in
from mammoview.exchange.sources import read_source
from mammoview.imaging.files import read_image
from mammoview.review.exports import export_paths
from tests.headless import ring_row, small_image
from tests.making import dicom, write_rows

DISTANCE = np.hypot(*(np.indices((64, 64)) - np.array([20, 40])[:, None, None]))
DISC = DISTANCE < 8


def contour_of_mask(folder, name):
    (row,) = read_lesion_table(write_rows(folder / "t.csv", [{"id": "m", "image": "a.dcm", "mask": name}]))
    return measure_record(row).contour


@pytest.mark.parametrize("name", ["cancer_free", "cancer negative", "pre-malignant", "previously benign"])
def test_a_negated_or_past_class_is_no_diagnosis(name):
    assert diagnosis_in(name) == ""


def test_a_converters_millimetre_is_no_pixel_size(tmp_path):
    assert not read_image(dicom(tmp_path / "a.dcm", np.ones((900, 700), "u2"), PixelSpacing=[1, 1])).spacing.known


def test_logits_are_cut_at_zero(tmp_path):
    small_image(tmp_path / "a.dcm", 0)
    tifffile.imwrite(tmp_path / "m.tif", np.clip(7.99 - DISTANCE, -12, 12).astype("f4"))
    assert contour_of_mask(tmp_path, "m.tif").area == pytest.approx(DISC.sum(), rel=0.02)


def test_pascal_vocs_border_is_no_part_of_the_mass(tmp_path):
    small_image(tmp_path / "a.dcm", 0)
    picture = Image.fromarray(np.where(DISC, 1, 255 * (DISTANCE < 11)).astype("u1"))
    picture.putpalette([0, 0, 0, 128, 0, 0, *[9] * 759, 224, 224, 192])
    picture.save(tmp_path / "m.png")
    assert contour_of_mask(tmp_path, "m.png").area == pytest.approx(DISC.sum(), rel=0.02)


def test_a_bare_array_is_not_turned_by_its_images_orientation(tmp_path):
    small_image(tmp_path / "a.dcm", 0, ImageOrientationPatient=[0, -1, 0, -1, 0, 0], ImagerPixelSpacing=[0.5, 0.5])
    nibabel.save(nibabel.Nifti1Image(DISC.T.astype("u1"), np.eye(4)), tmp_path / "m.nii.gz")
    assert contour_of_mask(tmp_path, "m.nii.gz").centroid == pytest.approx((40, 20), abs=0.1)


def test_a_tracked_yolo_box_is_a_box(tmp_path):
    Image.fromarray(np.zeros((64, 64), "u1")).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.25 0.25 0.91 1\n")
    assert read_source(tmp_path / "a.txt")[0].box


def test_a_spot_view_named_so_joins_its_study(start, tmp_path):
    for seed, name in enumerate(("p1_LCC.png", "p1_LCC_spot.png")):
        Image.fromarray(np.full((400, 400), seed, "u1")).save(tmp_path / name)
    assert [len(case.views) for case in start().open(tmp_path).review.scanner.worklist.cases] == [2]


def test_a_seg_opens_on_its_image(start, tmp_path):
    small_image(tmp_path / "a.dcm", 0)
    export_paths(write_rows(tmp_path / "t.csv", [ring_row("m", "a.dcm")]), "seg", tmp_path / "out")
    assert len(start().open(*(tmp_path / "out").glob("*.dcm")).outlines) == 1
