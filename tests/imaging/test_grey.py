"""The grey pipeline, with DCMTK as the oracle."""

import subprocess

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid

from mammoview.imaging.files import ImageFile, read_image
from mammoview.imaging.grey import Voi
from tests.making import dicom, item, needs, ramp

WINDOW = {"WindowCenter": 1800, "WindowWidth": 1500}


def lut(entries, first, vr="US", bits=16):
    table = item()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries), first, bits])
    table.add_new("LUTData", vr, entries.tolist() if vr == "US" else entries.astype("<u2").tobytes())
    return [table]


CURVE = (np.linspace(0, 1, 2000) ** 2 * 65535).astype(int)
CASES = {
    "linear": (WINDOW, ["+Wi", "1"]),
    "sigmoid": (WINDOW | {"VOILUTFunction": "SIGMOID"}, ["+Wi", "1"]),
    "rescale, then window": ({"RescaleSlope": 2, "RescaleIntercept": -1000, **WINDOW}, ["+Wi", "1"]),
    "negative slope": ({"RescaleSlope": -1, "RescaleIntercept": 4000, **WINDOW}, ["+Wi", "1"]),
    "modality table, then window": (
        {"ModalityLUTSequence": lut(CURVE, 900), "WindowCenter": 20000, "WindowWidth": 30000},
        ["+Wi", "1"],
    ),
    "table as US": ({"VOILUTSequence": lut(CURVE, 700)}, ["+Wl", "1"]),
    "table as OW": ({"VOILUTSequence": lut(CURVE, 700, "OW")}, ["+Wl", "1"]),
    "table and window are not chained": ({"VOILUTSequence": lut(CURVE, 700), **WINDOW}, ["+Wi", "1"]),
    "monochrome1": ({"photometric": "MONOCHROME1", **WINDOW}, ["+Wi", "1"]),
    "monochrome1 and inverse": (
        {"photometric": "MONOCHROME1", "PresentationLUTShape": "INVERSE", **WINDOW},
        ["+Wi", "1"],
    ),
    "monochrome1 after a table": ({"photometric": "MONOCHROME1", "VOILUTSequence": lut(CURVE, 700)}, ["+Wl", "1"]),
}


def dcmtk(path, out, options):
    subprocess.run(["dcmj2pnm", *options, "-O", "+on", path, out], check=True, capture_output=True)
    return cv2.imread(str(out), cv2.IMREAD_GRAYSCALE).astype(int)


@needs("dcmj2pnm")
@pytest.mark.parametrize("case", CASES)
def test_rendering_agrees_with_dcmtk(tmp_path, case):
    tags, options = CASES[case]
    path = dicom(tmp_path / "a.dcm", ramp(), **tags)
    assert np.abs(read_image(path).render() - dcmtk(path, tmp_path / "a.png", options)).max() <= 1


@needs("dcmj2pnm")
@pytest.mark.parametrize(
    ("name", "voi", "options"),
    [
        ("calibration_bar", 0, ["+Wi", "1"]),
        ("film_jpeg_12bit", 0, ["+Wi", "1"]),
        ("voi_lut_8bit", 0, ["+Wl", "1"]),
        ("ge_voi_lut_jpeg_lossless", 1, ["+Wi", "2"]),
        ("ge_voi_lut_jpeg_lossless", 5, ["+Wl", "3"]),
        ("monochrome1_sigmoid_bare_header", 0, ["+Wi", "1"]),
        ("cr_zero_spacing", 0, ["+Wi", "1"]),
        ("modality_lut_signed", None, ["+Ww", "30000", "40000"]),
    ],
)
def test_real_files_agree_with_dcmtk(data, tmp_path, name, voi, options):
    path = data / "dicom" / f"{name}.dcm"
    image = read_image(path)
    dataset = pydicom.dcmread(path)
    if "2000" in dataset.file_meta.TransferSyntaxUID.name:
        dataset.decompress(generate_instance_uid=False)
        path = tmp_path / "plain.dcm"
        dataset.save_as(path)
    window = image.windows[voi] if voi is not None else Voi("", 30000, 40000, "LINEAR")
    tissue = image.grey.to_levels(image.pixels) > 0
    assert np.abs(image.render(window) - dcmtk(path, tmp_path / "a.png", options))[tissue].max() <= 1


def test_linear_exact_follows_the_standard(tmp_path):
    path = dicom(
        tmp_path / "a.dcm",
        np.array([[98, 99, 100, 101, 102]], "u2"),
        WindowCenter=100,
        WindowWidth=4,
        VOILUTFunction="LINEAR_EXACT",
    )
    assert read_image(path).render().tolist() == [[0, 64, 128, 191, 255]]


def test_every_window_and_table_is_offered_by_name(tmp_path):
    tables = lut(CURVE, 700)
    tables[0].LUTExplanation = "SOFT"
    tags = {"WindowCenter": [1, 2], "WindowWidth": [9, 9], "WindowCenterWidthExplanation": ["NORMAL", "HARD"]}
    image = read_image(dicom(tmp_path / "a.dcm", ramp(), VOILUTSequence=tables, **tags))
    assert [voi.name for voi in image.windows][:4] == ["NORMAL", "HARD", "SOFT (table)", "Whole breast"]


def test_dragging_a_table_keeps_its_curve(tmp_path):
    image = read_image(dicom(tmp_path / "a.dcm", ramp(), VOILUTSequence=lut(CURVE, 700)))
    dragged = image.grey.dragged(image.windows[0], np.log(2), 0.1)
    assert dragged.width == pytest.approx(2 * 1999)
    assert dragged(np.array([dragged.centre]))[0] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_padding_stays_black_and_out_of_windows_and_measures(tmp_path, photometric):
    pixels = np.full((200, 200), 4000, "u2")
    pixels[:, 150:] = 3990
    pixels[:, :100] = np.random.default_rng(0).integers(1000, 1200, (200, 100))
    path = tmp_path / "a.dcm"
    dataset = pydicom.dcmread(dicom(path, pixels, photometric=photometric, PixelSpacing=[0.4, 0.4]))
    dataset.add_new("PixelPaddingValue", "US", 4000)
    dataset.add_new("PixelPaddingRangeLimit", "US", 3980)
    dataset.save_as(path)
    image = read_image(path)
    for negative in (False, True):
        assert not image.grey.screen_table(image.windows[0], negative)[image.grey.to_levels(pixels)[:, 100:]].any()
    assert 1000 < image.windows[0].centre < 1200
    assert not image.tissue.region(image.tissue.bounds, 0.4).valid[:, 101:].any()


def test_for_processing_is_shown_and_analysed_as_log_with_dense_tissue_bright(tmp_path):
    exposure = np.array([[100, 400, 1600]], "u2")
    tags = {"PresentationIntentType": "FOR PROCESSING", "PixelIntensityRelationship": "LIN"}
    image = read_image(dicom(tmp_path / "a.dcm", exposure, photometric="MONOCHROME1", **tags))
    dense, middle, thin = image.grey.to_levels(image.pixels)[0].astype(int)
    assert image.header.for_processing
    assert dense > middle > thin
    assert dense - middle == pytest.approx(middle - thin, abs=2)


def test_empty_voi_elements_are_absent(tmp_path):
    image = read_image(dicom(tmp_path / "a.dcm", ramp(), WindowCenter=None, WindowWidth=None, VOILUTSequence=[]))
    assert image.grey.vois == ()
    assert np.ptp(image.render()) > 250


def test_tomosynthesis_takes_window_and_spacing_from_functional_groups(tmp_path):
    windows = [item(FrameVOILUTSequence=[item(WindowCenter=centre, WindowWidth=100)]) for centre in (500, 900, 1300)]
    shared = [item(PixelMeasuresSequence=[item(PixelSpacing=[0.1, 0.12])])]
    volume = np.stack([ramp() // 3 + n for n in range(3)])
    tags = {"PerFrameFunctionalGroupsSequence": windows, "SharedFunctionalGroupsSequence": shared}
    file = ImageFile(dicom(tmp_path / "a.dcm", volume, SOPClassUID=uid.BreastTomosynthesisImageStorage, **tags))
    assert file.header.kind == "tomosynthesis"
    assert file.header.spacing.row_mm == 0.1
    assert file.header.spacing.column_mm == 0.12
    assert [file.read(n).windows[0].centre for n in range(3)] == [500, 900, 1300]
    assert np.array_equal(file.read(2).pixels, volume[2])
    assert file.read(0).identity == ImageFile(file.path).read(2).identity


def test_analysis_is_the_same_for_either_polarity_any_gain_and_any_window(tmp_path, phantom):
    def seen(name, pixels, **tags):
        image = read_image(dicom(tmp_path / name, pixels, bits=16, PixelSpacing=[0.25, 0.25], **tags))
        return image.tissue.region(phantom.masses[0][0].box, 0.25).values

    other = seen("b.dcm", 60000 - 9 * phantom.pixels, photometric="MONOCHROME1", **WINDOW)
    assert other == pytest.approx(seen("a.dcm", phantom.pixels), abs=0.003)
