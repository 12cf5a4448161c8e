"""Presentation states, judged by dicom3tools and drawn by DCMTK."""

import subprocess

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid

from mammoview.exchange.dicom.presentation import make_presentation_state
from mammoview.imaging.files import ImageFile
from mammoview.imaging.viewport import Orientation
from mammoview.model.findings import Outline
from mammoview.model.marks import Ruler
from mammoview.review.image_copies import dicom_source
from mammoview.review.marked_images import MarkedImage
from tests.making import circle, dicom, item, needs, ramp

PIXELS = ramp(96, 128)
WINDOW = {"WindowCenter": 1500, "WindowWidth": 2000}
CURVE = np.rint(np.sqrt(np.linspace(0, 1, 4096)) * 4095).astype("<u2").tobytes()


def table():
    lut = item()
    lut.add_new("LUTDescriptor", "US", [4096, 0, 12])
    lut.add_new("LUTData", "OW", CURVE)
    return [lut]


def state_of(folder, pixels=PIXELS, frame=0, **tags):
    identity = {name: uid.generate_uid() for name in ("StudyInstanceUID", "SeriesInstanceUID")}
    usual = {"PatientID": "P", "ImageLaterality": "L", "ViewPosition": "CC", "PatientOrientation": ["A", "R"]}
    file = ImageFile(dicom(folder / "image.dcm", pixels, **(identity | usual | {"PixelSpacing": [0.5, 0.5]} | tags)))
    image = file.read(file.middle_frame)
    outline = Outline("a", "a", image.identity, circle(20, (60, 40)), frame=frame, number=1)
    marked = MarkedImage(file, image, [outline])
    lesions = [(outline, marked.measured(outline).measures)]
    rulers = [Ruler("r", frame, (10, 10), (40, 50), "me")]
    state = make_presentation_state(dicom_source(marked), file, image, lesions, rulers)
    state.save_as(folder / "state.dcm", enforce_file_format=True)
    return pydicom.dcmread(folder / "state.dcm"), image


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_outlines_are_closed_from_the_pixels_corner_and_captioned(tmp_path):
    state, _ = state_of(tmp_path, **WINDOW)
    outline, ruler = state.GraphicAnnotationSequence
    (line,) = outline.GraphicObjectSequence
    points = np.reshape(line.GraphicData, (-1, 2))
    assert line.GraphicType == "POLYLINE"
    assert np.array_equal(points[0], points[-1])
    assert points[:-1].mean(axis=0) == pytest.approx((60.5, 40.5), abs=0.05)
    assert outline.TextObjectSequence[0].UnformattedTextValue == "Mass 1, 20.0 x 20.0 mm (research)"
    assert ruler.GraphicObjectSequence[0].GraphicData == [10.5, 10.5, 40.5, 50.5]
    assert ruler.TextObjectSequence[0].UnformattedTextValue == "25.0 mm"
    assert state.SoftcopyVOILUTSequence[0].WindowCenter == 1500


def test_a_finding_in_a_volume_is_shown_on_its_slice_only(tmp_path):
    volume = np.stack([PIXELS] * 4)
    state, _ = state_of(tmp_path, volume, frame=3, SOPClassUID=uid.BreastTomosynthesisImageStorage, **WINDOW)
    for annotation in state.GraphicAnnotationSequence:
        assert annotation.ReferencedImageSequence[0].ReferencedFrameNumber == 4


@needs("dciodvfy")
@needs("dcmpschk")
@pytest.mark.parametrize(
    "tags",
    [
        WINDOW,
        {},
        {**WINDOW, "photometric": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        {**WINDOW, "photometric": "MONOCHROME1", "VOILUTFunction": "SIGMOID"},
        {**WINDOW, "RescaleSlope": 2, "RescaleIntercept": -1000},
        {**WINDOW, "ModalityLUTSequence": table()},
        {"VOILUTSequence": table(), "PatientName": "Müller^Zoë", "SpecificCharacterSet": "ISO_IR 100"},
        {"pixels": PIXELS.astype(np.int16) - 2048, "WindowCenter": 0, "WindowWidth": 900, "VOILUTFunction": "SIGMOID"},
        {"pixels": PIXELS * 16, "bits": 16, "PresentationIntentType": "FOR PROCESSING", "PixelSpacing": None},
        {**WINDOW, "PatientOrientation": ["P", "R"]},
        {**WINDOW, "PatientOrientation": ["A", "L"]},
        {**WINDOW, "PatientOrientation": ["R", "A"]},
        {**WINDOW, "PatientOrientation": ["L", "A"]},
    ],
)
def test_it_is_valid_and_another_program_draws_the_image_as_it_looks_here(tmp_path, tags):
    _, image = state_of(tmp_path, **tags)
    state = tmp_path / "state.dcm"
    assert [line for line in output_of("dciodvfy", state).splitlines() if line.startswith("Error")] == []
    assert "Test passed" in output_of("dcmpschk", state)

    assert output_of("dcmp2pgm", "-p", state, tmp_path / "image.dcm", tmp_path / "drawn.pgm") == ""
    drawn = cv2.imread(str(tmp_path / "drawn.pgm"), cv2.IMREAD_UNCHANGED)
    hung = Orientation.hung(image.header, "left")
    shown = image.render().T if hung.transposed else image.render()
    shown = shown[:: -1 if hung.flip_y else 1, :: -1 if hung.flip_x else 1]
    assert np.abs(drawn.astype(int) - shown).max() <= 2
