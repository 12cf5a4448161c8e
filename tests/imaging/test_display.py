"""Orientation, sizes and shrinking; and how files become cases and hangings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pydicom import uid

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import write_png
from mammoview.imaging.files import ImageFile
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.viewport import Orientation, Viewport
from mammoview.model.spacing import Spacing
from mammoview.phantoms.cases import POSITIONS
from mammoview.review.hanging import hangings
from mammoview.review.images import Images
from mammoview.review.worklist import View, Worklist, scan
from tests.making import dicom, item, ramp

SPACING = Spacing(0.1, 0.1)


@pytest.mark.parametrize(
    ("position", "tag", "expected"),
    [
        ("R CC", "P L", ""),
        ("L CC", "A R", ""),
        ("R MLO", "P FL", ""),
        ("L MLO", "A F", ""),
        ("L MLO", "A RF", ""),
        ("R CC", "A L", "flip_x"),
        ("L CC", "A L", "flip_y"),
        ("R MLO", "A HR", "flip_x flip_y"),
        ("L CC", "R P", "transposed flip_x"),
    ],
)
def test_tags_turn_the_view_to_the_target_orientation(position, tag, expected):
    side, view = position.split()
    header = Header(Path(), 9, 9, SPACING, side=side, view=view, orientation=tuple(tag.split()))
    assert Orientation.hung(header, "") == Orientation(**dict.fromkeys(expected.split(), True))


def test_without_tags_the_breast_says_which_way_it_hangs(tmp_path, phantom):
    write_png(tmp_path / "scan.png", phantom.pixels[:, ::-1])
    image = Images().load(next(scan([tmp_path / "scan.png"])), 0)
    assert (image.header.side, image.header.inferred) == ("R", True)
    assert Orientation.hung(replace(image.header, side="L"), image.breast.chest_wall).flip_x
    assert np.array_equal(image.pixels, phantom.pixels[:, ::-1])


def test_a_bad_orientation_costs_a_note(tmp_path):
    header = ImageFile(dicom(tmp_path / "a.dcm", ramp(), PatientOrientation=["P", "A"], ImageLaterality="R")).header
    assert (header.orientation, header.notes) == ((), ("Patient Orientation is not usable",))


@pytest.mark.parametrize("orientation", [Orientation(), Orientation(flip_x=True), Orientation(True, False, True)])
def test_one_to_one_is_exact(orientation):
    pixels = np.random.default_rng(0).integers(0, 4000, (300, 400)).astype("u2")
    view = Viewport(101, 80, SPACING, orientation, 10, (200.3, 150.8))
    levels = view.levels(Pyramid(pixels, Grey.plain(pixels)))
    x, y = (
        view.to_stored(np.dstack(np.meshgrid(np.arange(101), np.arange(80))) + 0.5)
        .round()
        .astype(int)
        .transpose(2, 0, 1)
    )
    assert np.array_equal(levels, pixels[y, x] + 1)


@pytest.mark.parametrize("zoom", [0.93, 0.7, 0.51, 0.37, 0.26, 0.13])
def test_a_one_pixel_speck_neither_flickers_nor_vanishes(zoom):
    def seen(place, centre):
        pixels = np.zeros((400, 400), "u2")
        pixels[place] = 60000
        levels = Viewport(64, 64, SPACING, Orientation(), 10 * zoom, centre).levels(Pyramid(pixels, Grey.plain(pixels)))
        return np.maximum(levels.astype(float) - 1, 0)

    panned = [seen((200, 200), (200 + 0.37 * step, 200 - 0.53 * step)) for step in range(12)]
    assert np.ptp([levels.max() for levels in panned]) < 0.01 * panned[0].max()
    anywhere = [seen((200 + step, 190 + 2 * step), (200, 200)).sum() / zoom**2 for step in range(12)]
    assert anywhere == pytest.approx([60000] * 12, rel=0.2)


def test_pixels_that_are_not_square_are_drawn_to_scale():
    pixels = np.zeros((100, 200), "u2")
    pixels[25:75, 50:150] = 1000
    shown = (
        Viewport(200, 200, Spacing(0.2, 0.1), Orientation(), 8, (99.5, 49.5)).levels(
            Pyramid(pixels, Grey.plain(pixels))
        )
        > 500
    )
    assert (shown.any(axis=0).sum(), shown.any(axis=1).sum()) == (80, 80)


def worklist_of(*paths):
    worklist = Worklist()
    for found in scan(paths):
        worklist.skipped.append(found) if isinstance(found, Skipped) else worklist.add(found)
    return worklist


def study(folder, patient, date, **tags):
    for number, (side, view) in enumerate(POSITIONS[::-1]):
        position = {"ImageLaterality": side, "ViewPosition": view, "StudyInstanceUID": f"1.{date}", "StudyDate": date}
        dicom(folder / f"{patient}{date}{len(tags)}-{number}", ramp(), PatientID=patient, **position, **tags)


def test_hangings_step_through_the_case_and_its_prior(tmp_path):
    study(tmp_path, "A", "20240101")
    study(tmp_path, "A", "20200101")
    study(tmp_path, "A", "20220101")
    worklist = worklist_of(tmp_path)
    case = worklist.cases[2]
    steps = hangings(case, worklist.prior(case))
    assert [slot.view.header.position for slot in steps[0].slots] == ["R CC", "L CC", "R MLO", "L MLO"]
    assert [step.family for step in steps] == ["four", "cc", "mlo", "breast", "breast", *["prior"] * 4, *["single"] * 4]
    assert {slot.view.header.date for step in steps for slot in step.slots if slot.is_prior} == {"20220101"}
    assert worklist.prior(worklist.cases[0]) is None


def test_two_patients_never_hang_together(tmp_path):
    study(tmp_path, "A", "20240101")
    study(tmp_path, "B", "20240101")
    study(tmp_path, "A", "20240101", PatientName="Same^Id")
    study(tmp_path, "ANONYMOUS", "20230101")
    study(tmp_path, "ANONYMOUS", "20210101")
    worklist = worklist_of(tmp_path)
    assert [len(case.views) for case in worklist.cases] == [4] * 5
    assert not any(map(worklist.prior, worklist.cases))


def test_other_files_are_skipped_with_the_reason_and_a_dicomdir_opens_its_folder(tmp_path):
    dicom(tmp_path / "images" / "IM1", ramp())
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2")
    report.save_as(tmp_path / "report.dcm", implicit_vr=True, enforce_file_format=True)
    write_png(tmp_path / "thumb.png", ramp(top=255))
    (tmp_path / "notes.txt").write_text("hello")
    worklist = worklist_of(tmp_path / "DICOMDIR")
    causes = {Path(one.where).name: one.cause for one in worklist.skipped}
    assert len(worklist.cases) == 1
    assert ("Basic Text SR" in causes["report.dcm"], causes["thumb.png"], "not a DICOM" in causes["notes.txt"]) == (
        True,
        "a thumbnail",
        True,
    )


def test_decoded_images_stay_within_their_budget(tmp_path):
    images = Images()
    images.budget = 30_000
    views = [View(ImageFile(dicom(tmp_path / f"{n}.dcm", ramp() // (n + 1))).header) for n in range(8)]
    loaded = [images.load(view, 0) for view in views]
    assert [images.ready(view, 0) for view in views] == [None] * 5 + loaded[5:]
