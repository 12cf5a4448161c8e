"""Where a pixel's size and an image's view come from."""

import numpy as np
import pytest
import tifffile
from pydicom import uid

from mammoview.imaging.files import ImageFile
from mammoview.imaging.header import position_in_name
from mammoview.imaging.viewport import Orientation
from mammoview.review.hanging import hangings
from tests.making import dicom, item, ramp
from tests.review.test_cases_and_hangings import worklist_of

IMAGER = {"ImagerPixelSpacing": [0.09, 0.09]}
DISTANCES = {"DistanceSourceToDetector": 600, "DistanceSourceToPatient": 400}


def modified(code):
    return {"ViewCodeSequence": [item(CodeValue="399162004", ViewModifierCodeSequence=[item(CodeValue=code)])]}


MAGNIFIED = modified("399163009")


@pytest.mark.parametrize(
    ("tags", "size"),
    [
        (IMAGER | {"PixelSpacing": [0.05, 0.05]}, 0.05),
        (IMAGER | {"PixelSpacing": [0.01, 0.01]}, 0.09),
        (IMAGER | {"PixelSpacing": [0.09, 0.09]} | DISTANCES, 0.06),
        (IMAGER | DISTANCES | {"EstimatedRadiographicMagnificationFactor": 1.8}, 0.05),
        (IMAGER | DISTANCES | {"DistanceSourceToPatient": 20}, 0.09),
        (IMAGER | MAGNIFIED | DISTANCES, 0.06),
        (IMAGER | MAGNIFIED, None),
        (IMAGER | MAGNIFIED | {"PixelSpacing": [0.09, 0.09]}, None),
    ],
)
def test_magnification_is_taken_out_once(tmp_path, tags, size):
    spacing = ImageFile(dicom(tmp_path / "a.dcm", ramp(), **tags)).header.spacing
    assert spacing.known == bool(size)
    if size:
        assert spacing.row_mm == pytest.approx(size)


def test_an_aspect_ratio_gives_the_shape_of_a_pixel_of_unknown_size(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", ramp(), resolution=(2, 1), resolutionunit="NONE")
    for path in (tmp_path / "a.tif", dicom(tmp_path / "a.dcm", ramp(), PixelAspectRatio=[2, 1])):
        spacing = ImageFile(path).header.spacing
        assert not spacing.known
        assert spacing.row_mm == 2 * spacing.column_mm


@pytest.mark.parametrize(
    ("shape", "options", "size"),
    [
        ((900, 700), {"resolution": (300, 300)}, None),
        ((2835, 2126), {"resolution": (300, 300)}, 25.4 / 300),
        ((2835, 2126), {"resolution": (300, 300), "software": "GIMP"}, None),
        ((90, 70), {"resolution": (10, 10), "imagej": True, "metadata": {"unit": "mm"}}, 0.1),
        ((90, 70), {"resolution": (0.02, 0.02), "imagej": True, "metadata": {"unit": "micron"}}, 0.05),
        ((90, 70), {"resolution": (10, 10), "imagej": True, "metadata": {"unit": "pixel"}}, None),
        ((90, 70), {"ome": True, "metadata": {"PhysicalSizeX": 70, "PhysicalSizeY": 70}}, 0.07),
    ],
)
def test_a_tiff_has_a_size_if_it_is_calibrated_or_fits_a_film(tmp_path, shape, options, size):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros(shape, "u1"), **options)
    spacing = ImageFile(tmp_path / "a.tif").header.spacing
    assert spacing.known == bool(size)
    if size:
        assert spacing.row_mm == pytest.approx(size)


@pytest.mark.parametrize(
    ("tags", "label"),
    [
        (modified("399055006"), "Spot compression"),
        (modified("R-102D5"), "Implant displaced"),
        (modified("399197002"), "Rolled lateral"),
        (modified("399161006"), "Cleavage"),
        (modified("local"), "Modified view"),
        ({"ViewPosition": "CCID"}, "Implant displaced"),
        ({"PartialView": "YES"}, "Partial view"),
        ({"ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]}, "Generated 2-D"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "STEREO_MINUS"]}, "Stereotactic"),
        ({"ImageType": ["DERIVED", "PRIMARY", "POST_CONTRAST", "SUBTRACTION"]}, "Contrast subtracted"),
    ],
)
def test_a_modified_view_is_labelled_and_hangs_beside_the_routine_one(tmp_path, tags, label):
    view(tmp_path / "a", "R", "CC")
    view(tmp_path / "b", "L", "CC", AcquisitionTime="0900")
    view(tmp_path / "c", "L", "CC", AcquisitionTime="0905", **tags)
    header = ImageFile(tmp_path / "c").header
    assert header.modifiers == (label,)
    assert header.kind == label.lower()
    assert hung(tmp_path, "cc") == ["ab"]
    assert hung(tmp_path, "beside") == ["bc"]


def view(path, side, position, **tags):
    dicom(path, ramp(), PatientID="P", **{"ImageLaterality": side, "ViewPosition": position} | tags)


def hung(folder, family):
    steps = [step for step in hangings(worklist_of(folder).cases[0]) if step.family == family]
    return ["".join(slot.view.header.path.name for slot in step.slots) for step in steps]


def test_the_latest_repeat_hangs_and_the_earlier_one_says_so(tmp_path):
    view(tmp_path / "a", "R", "CC", AcquisitionTime="101500.5")
    view(tmp_path / "b", "R", "CC", AcquisitionTime="1015")
    view(tmp_path / "c", "L", "CC")
    assert hung(tmp_path, "cc") == ["ac"]
    (beside,) = (step for step in hangings(worklist_of(tmp_path).cases[0]) if step.family == "beside")
    assert [slot.flags for slot in beside.slots] == [("Repeated later",), ()]


def test_a_lateral_view_stands_in_only_for_a_missing_oblique_one(tmp_path):
    for name, side, position in zip("abcde", "RLRLL", ("CC", "CC", "ML", "MLO", "ML")):
        view(tmp_path / name, side, position)
    assert hung(tmp_path, "four") == ["abcd"]


def test_a_hash_names_no_view():
    for name in ("9be07cc41d2a", "cc1f0a7be3d94d10a6f35c8821d7be40", "0a1b2c3d-1cc0-4e5f-8a9b-0c1d2e3f4a5b"):
        assert position_in_name(name) == ("", "")
    assert position_in_name("9be07cc41d2a_L_MLO") == ("L", "MLO")
    assert position_in_name("100234CC") == ("", "CC")


def volume(path, depths):
    planes = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, depth])]) for depth in depths]
    shared = item(PlaneOrientationSequence=[item(ImageOrientationPatient=[0, -1, 0, 1, 0, 0])])
    groups = {"PerFrameFunctionalGroupsSequence": planes, "SharedFunctionalGroupsSequence": [shared]}
    tags = {"SOPClassUID": uid.BreastTomosynthesisImageStorage, "ImageLaterality": "R", "ViewPosition": "CC"}
    return dicom(path, np.stack([ramp() // (1 + depth) for depth in depths]), **groups, **tags)


def test_a_volume_hangs_by_its_plane(tmp_path):
    header = ImageFile(volume(tmp_path / "a.dcm", [2, 1, 0])).header
    assert header.orientation == ("A", "L")
    assert Orientation.hung(header, "") == Orientation(flip_x=True)
    assert header.frame_order == ()


def test_slices_scroll_by_position_and_keep_their_numbers(start, tmp_path):
    program = start().open(volume(tmp_path / "a.dcm", [2, 0, 4, 1, 3]))
    images = program.review.images
    images.scroll_to(0)
    frames = []
    for _ in range(6):
        frames.append(images.frame_of(images.slots[0].view))
        images.scroll_by(1)
    assert frames == [1, 3, 0, 4, 2, 2]
    assert np.array_equal(ImageFile(tmp_path / "a.dcm").read(0).pixels, ramp() // 3)
