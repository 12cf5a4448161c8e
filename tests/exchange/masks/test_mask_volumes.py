"""NRRD, NIfTI and Slicer's segmentations, with SimpleITK as the other program."""

import gzip
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid

from mammoview.batch.rows import contour_of, image_of
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.masks.placement import placement_of
from mammoview.exchange.masks.slicer import is_slicer_segmentation, slicer_records
from mammoview.exchange.masks.volumes import write_volume
from mammoview.exchange.outputs import write_png
from mammoview.imaging.masks import fill
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing
from tests.making import dicom, item, ramp

SHAPE = (48, 64)
MASS = np.zeros(SHAPE, bool)
MASS[5:20, 8:30] = True
MASS[20:26, 8:14] = True
OTHER = np.zeros(SHAPE, bool)
OTHER[30:40, 45:55] = True
CORE = np.zeros(SHAPE, bool)
CORE[8:14, 12:20] = True
NOTHING = np.zeros(SHAPE, bool)


def picture(folder):
    write_png(folder / "scan.png", ramp())
    return folder / "scan.png"


def flat(folder, **tags):
    return dicom(folder / "scan.dcm", ramp(), **{"ImagerPixelSpacing": [0.1, 0.2]} | tags)


def placed(folder):
    return flat(folder, ImageOrientationPatient=[0, -1, 0, 0.6, 0, -0.8], ImagePositionPatient=[5, -7, 9])


def with_two_spacings(folder):
    return flat(folder, PixelSpacing=[0.07, 0.07])


def film(folder):
    return flat(folder, SOPClassUID=uid.SecondaryCaptureImageStorage, NominalScannedPixelSpacing=[0.05, 0.06])


def tomosynthesis(folder):
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[0, 1, 0, 1, 0, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[0.1, 0.2], SliceThickness=1)],
    )
    return dicom(
        folder / "scan.dcm",
        np.stack([ramp()] * 5),
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[
            item(PlanePositionSequence=[item(ImagePositionPatient=[3, 4, 10 - 2 * frame])]) for frame in range(5)
        ],
    )


DICOMS = [flat, placed, with_two_spacings, film, tomosynthesis]


def drawn_on(image, labels):
    """A label map on the image's grid, on slice 1 if it is a volume."""
    source = sitk.ReadImage(image)
    voxels = np.zeros(source.GetSize()[::-1], np.uint8)
    if voxels.ndim == 3 and len(voxels) > 1:
        voxels[1] = labels
    else:
        voxels[:] = labels
    mask = sitk.GetImageFromArray(voxels)
    mask.CopyInformation(source)
    return mask


def marked(mask, image=None, **fields):
    record = Record("", "", image=image, mask=mask, **fields)
    return fill(contour_of(record, image_of(record) if image else None), SHAPE)


@pytest.mark.parametrize("name", ["m.nrrd", "m.nii", "m.nii.gz"])
@pytest.mark.parametrize("make", [picture, *DICOMS])
def test_a_mask_lies_on_its_image_however_it_is_turned_or_cropped(tmp_path, make, name):
    image = make(tmp_path)
    frame = int(make is tomosynthesis)
    mask = drawn_on(image, MASS)
    axes = mask.GetDimension()
    variants = [
        mask,
        sitk.Flip(mask, [True, False, False][:axes]),
        sitk.Flip(mask, [True] * axes),
        sitk.PermuteAxes(mask, [1, 0, 2][:axes]),
        mask[6:40, 3:30],
        sitk.Flip(mask[6:40, 3:30], [False, True, False][:axes]),
    ]
    if axes == 3:
        variants += [sitk.PermuteAxes(mask, [2, 0, 1]), mask[6:40, 3:30, frame : frame + 2]]
    for number, variant in enumerate(variants):
        path = tmp_path / f"{number}{name}"
        sitk.WriteImage(variant, path, useCompression=bool(number % 2))
        assert np.array_equal(marked(path, image, frame=frame), MASS), number


@pytest.mark.parametrize("make", [picture, placed, tomosynthesis])
def test_a_bare_array_is_taken_in_the_order_of_its_pixels(tmp_path, make):
    image = make(tmp_path)
    voxels = sitk.GetArrayFromImage(drawn_on(image, MASS))
    nibabel.save(nibabel.Nifti1Image(voxels.T, np.eye(4)), tmp_path / "a.nii.gz")
    nibabel.save(nibabel.Nifti2Image(voxels.T.astype(float), None, dtype=np.int16), tmp_path / "b.nii")
    sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / "c.nrrd")
    for encoding in ("ascii", "bzip2"):
        nrrd.write(str(tmp_path / f"{encoding}.nrrd"), voxels.astype(">i2"), {"encoding": encoding}, index_order="C")
    for name in ("a.nii.gz", "b.nii", "c.nrrd", "ascii.nrrd", "bzip2.nrrd"):
        assert np.array_equal(marked(tmp_path / name, image, frame=int(make is tomosynthesis)), MASS), name


def test_a_mask_of_another_grid_is_refused(tmp_path):
    image = flat(tmp_path)
    mask = drawn_on(image, MASS)
    oblique = sitk.Image(mask)
    oblique.SetDirection([0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1])
    for number, variant in enumerate([sitk.Shrink(mask, [2, 2, 1]), mask[:40, :30], oblique]):
        sitk.WriteImage(variant, tmp_path / f"{number}.nrrd")
        with pytest.raises(FileError, match=r"but its image is|oblique"):
            marked(tmp_path / f"{number}.nrrd", image)


def test_an_empty_frame_is_refused_with_those_that_are_marked(tmp_path):
    image = tomosynthesis(tmp_path)
    sitk.WriteImage(drawn_on(image, MASS), tmp_path / "m.nrrd")
    with pytest.raises(FileError, match=r"empty on frame 3.*frames 1 to 1"):
        marked(tmp_path / "m.nrrd", image, frame=3)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("sizes: 7000 7000 2000\nencoding: gzip", "limits for a mask"),
        ("sizes: 64 48 900\nencoding: gzip", "cut off"),
        ("sizes: 64 48 1\nencoding: raw\ndata file: other.raw", "in another file"),
    ],
)
def test_a_header_that_claims_too_much_is_refused(tmp_path, fields, cause):
    header = f"NRRD0004\ntype: uint8\ndimension: 3\n{fields}\n\n"
    (tmp_path / "m.nrrd").write_bytes(header.encode() + gzip.compress(bytes(10_000)))
    with pytest.raises(FileError, match=cause):
        marked(tmp_path / "m.nrrd")


def assert_on_one_grid(mask, image):
    assert mask.GetSize() == image.GetSize()
    assert mask.GetOrigin() == pytest.approx(image.GetOrigin(), abs=1e-6)
    assert mask.GetSpacing() == pytest.approx(image.GetSpacing(), abs=1e-6)
    assert mask.GetDirection() == pytest.approx(image.GetDirection(), abs=1e-6)
    # As pyradiomics does. It raises if the two differ.
    statistics = sitk.LabelStatisticsImageFilter()
    statistics.Execute(image, mask)
    assert statistics.GetMean(1) == pytest.approx(ramp()[MASS].mean())


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz"])
def test_a_written_mask_lies_on_the_written_image(tmp_path, suffix):
    write_volume(tmp_path / f"image{suffix}", np.stack([ramp()] * 3), 3, Spacing(0.1, 0.2))
    write_volume(tmp_path / f"mask{suffix}", [NOTHING, NOTHING, MASS], 3, Spacing(0.1, 0.2))
    image = sitk.ReadImage(tmp_path / f"image{suffix}")
    assert image.GetSpacing() == pytest.approx((0.2, 0.1, 1))
    assert np.array_equal(sitk.GetArrayFromImage(image)[2], ramp())
    assert_on_one_grid(sitk.ReadImage(tmp_path / f"mask{suffix}"), image)
    assert np.array_equal(marked(tmp_path / f"mask{suffix}", frame=2), MASS)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz"])
@pytest.mark.parametrize("make", DICOMS)
def test_a_written_mask_lies_on_the_original_dicom(tmp_path, make, suffix):
    image = make(tmp_path)
    path = tmp_path / f"mask{suffix}"
    voxels = sitk.GetArrayFromImage(drawn_on(image, MASS)) > 0
    write_volume(path, voxels, len(voxels), Spacing(0.3, 0.3), placement_of(image))
    assert_on_one_grid(sitk.ReadImage(path), sitk.ReadImage(image))
    assert np.array_equal(marked(path, image, frame=int(make is tomosynthesis)), MASS)


def segmentation(path: Path, image, layers, segments, crop=(slice(None), slice(None))):
    """As Slicer saves it. Segments are (name, layer, value), and `layers` are volumes or slices."""
    source = placement_of(image)
    voxels = np.stack([np.reshape(layer, (-1, *SHAPE))[:, crop[0], crop[1]] for layer in layers]).astype("u1")
    corner = source.affine @ (crop[1].start or 0, crop[0].start or 0, 0, 1)
    matrix = ";".join(map(str, (np.diag([-1, -1, 1, 1]) @ source.affine).ravel()))
    extent = f"0;{SHAPE[1] - 1};0;{SHAPE[0] - 1};0;{voxels.shape[1] - 1};"
    header = {
        "space": "left-posterior-superior",
        "space origin": corner[:3],
        "space directions": np.vstack([np.full(3, np.nan), source.affine[:3, :3].T]),
        "kinds": ["list", "domain", "domain", "domain"],
        "Segmentation_ConversionParameters": f"Reference image geometry|{matrix};{extent}|Geometry&",
    }
    for index, (name, layer, value) in enumerate(segments):
        fields = {"ID": f"S{index}", "Name": name, "Layer": layer, "LabelValue": value}
        header |= {f"Segment{index}_{key}": str(cell) for key, cell in fields.items()}
    nrrd.write(str(path), voxels.transpose(0, 3, 2, 1), header)
    return path


def lesions_in(path):
    return [row for row in slicer_records(path) if isinstance(row, Record)]


@pytest.mark.parametrize("make", [picture, placed])
@pytest.mark.parametrize("crop", [(slice(None), slice(None)), (slice(4, 42), slice(7, 60))])
def test_slicers_segments_are_lesions(tmp_path, make, crop):
    image = make(tmp_path)
    segments = [("Malignant mass", 0, 1), ("Doe", 0, 2), ("core", 1, 1), ("Breast", 2, 1), ("unused", 1, 2)]
    path = segmentation(tmp_path / "Segmentation.seg.nrrd", image, [MASS + 2 * OTHER, CORE, ~NOTHING], segments, crop)
    assert is_slicer_segmentation(path)
    assert not is_slicer_segmentation(image)

    first, second = lesions_in(path)
    assert first.image == image
    assert np.array_equal(fill(first.outline, SHAPE), MASS)
    assert np.array_equal(fill(second.outline, SHAPE), OTHER)
    assert first.labels.diagnosis == "malignant"
    assert "Doe" not in repr(second)
    assert [row.fault for row in slicer_records(path) if isinstance(row, Skipped)] == [False, False]

    assert np.array_equal(marked(path, image, label="doe"), OTHER)
    assert np.array_equal(marked(path, image, label="core"), CORE)
    with pytest.raises(FileError, match=r"'Malignant mass'.*'Doe'"):
        marked(path, image)


def test_a_segment_in_a_volume_is_taken_where_each_of_its_lesions_is_largest(tmp_path):
    image = tomosynthesis(tmp_path)
    volume = np.stack([NOTHING, CORE, MASS, CORE | OTHER, NOTHING])
    path = segmentation(tmp_path / "scan.seg.nrrd", image, [volume], [("Segment_1", 0, 1)])
    found = {row.frame: fill(row.outline, SHAPE) for row in lesions_in(path)}
    assert list(found) == [2, 3]
    assert np.array_equal(found[2], MASS)
    assert np.array_equal(found[3], OTHER)


def test_a_segmentation_finds_its_image_by_name_or_says_why_not(tmp_path):
    image = picture(tmp_path)
    write_png(tmp_path / "scan 2.png", ramp())
    write_png(tmp_path / "small.png", ramp(20, 20))

    def named(name):
        return segmentation(tmp_path / f"{name}.seg.nrrd", image, [MASS], [("a", 0, 1)])

    assert lesions_in(named("scan_segmentation"))[0].image == image
    assert lesions_in(named("scan 2"))[0].image.name == "scan 2.png"
    with pytest.raises(FileError, match="fits 2 images"):
        lesions_in(named("Segmentation"))
    with pytest.raises(FileError, match="fits no image"):
        lesions_in(named("small"))
