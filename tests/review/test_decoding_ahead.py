"""What is decoded ahead, and in which order, when cases have previews."""

from functools import partial
from itertools import pairwise

import imagecodecs
import numpy as np
import pytest
from pydicom import uid

from mammoview.imaging.files import ImageFile
from mammoview.imaging.formats import jpeg2000
from mammoview.review.images import ImageCache
from mammoview.review.reporting.reporter import Reporter
from mammoview.review.worklist import View
from tests.headless import Hold
from tests.making import dicom

POSITIONS = [("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO")]


@pytest.fixture(autouse=True)
def small_images_have_previews(monkeypatch):
    monkeypatch.setattr(jpeg2000, "_WORTH_REDUCING", 0)


def jpeg_2000(path, seed, **tags):
    pixels = np.random.default_rng(seed).integers(1000, 3000, (256, 256)).astype("u2")
    stream = imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True, bitspersample=12)
    return dicom(path, pixels, streams=[stream], syntax=uid.JPEG2000Lossless, **tags)


@pytest.fixture
def program(start, tmp_path):
    """On the first of five four-view cases."""
    for number, patient in enumerate("ABCDE"):
        for seed, (side, view) in enumerate(POSITIONS, 4 * number):
            tags = {"PatientID": patient, "StudyInstanceUID": f"1.2.{number}", "ViewPosition": view}
            jpeg_2000(tmp_path / "images" / f"{patient}{seed}.dcm", seed, ImageLaterality=side, **tags)
    program = start().open(tmp_path / "images")
    cases = program.review.scanner.worklist.cases
    program.review.case_after = dict(pairwise(cases)).get
    return program


def arrive_at_c(program, monkeypatch):
    """As far as it gets while the first full decode is held."""
    hold = Hold(monkeypatch, ImageFile, "read")
    program.review.open_case(program.case("C"))
    hold.wait(program)
    program.until(lambda: not program.review.images._ahead.busy)
    return hold


def ask_for_d(program):
    """As the list does, so behind any keys that are waiting."""
    program.review.waiting_keys.then_leave(partial(program.review.open_case, program.case("D")))


def test_the_next_case_shows_at_once_although_this_one_is_not_decoded(program, monkeypatch):
    hold = arrive_at_c(program, monkeypatch)
    program.review.open_case(program.case("D"))
    images = program.review.images
    pictures = [pane.image for pane in images.panes]
    on_screen = images.on_screen
    measurable = dict(program.review.findings.images)
    hold.release()

    assert [picture.header.patient for picture in pictures] == ["D"] * 4
    assert all(picture.is_preview for picture in pictures)
    assert on_screen == []
    assert measurable == {}
    program.settle()
    assert [image.header.patient for image in images.on_screen] == ["D"] * 4
    assert [one.image.pixels.shape for one in program.review.findings.images.values()] == [(256, 256)] * 4


def test_going_on_drops_the_full_decodes_that_have_not_begun(program, monkeypatch):
    hold = arrive_at_c(program, monkeypatch)
    program.review.open_case(program.case("D"))
    hold.release()
    program.settle()
    decoded = [view for view in program.case("C").views if program.review.cache.ready(view, 0)]
    assert len(decoded) == 1
    assert all(program.review.cache.ready(view, 0) for view in program.case("E").views)


def test_the_pane_under_the_cursor_is_decoded_next(program, monkeypatch):
    hold = arrive_at_c(program, monkeypatch)
    order = []
    program.review.images.pane_changed.connect(lambda index: order.append(index))
    program.review.images.active = 3
    hold.release()
    program.settle()
    assert order == [0, 3, 1, 2]


def test_a_file_that_fails_behind_its_preview_is_reported_and_the_others_go_on(program, monkeypatch):
    hold = arrive_at_c(program, monkeypatch)
    program.review.images.slots[1].view.header.path.unlink()
    hold.release()
    program.settle()
    assert [bool(pane.error) for pane in program.review.images.panes] == [False, True, False, False]
    assert len(program.review.images.on_screen) == 3
    assert len(program.said) == 1


def test_a_late_preview_does_not_take_the_place_of_the_full_image(tmp_path, monkeypatch, start):
    view = View(ImageFile(jpeg_2000(tmp_path / "a.dcm", 0)).header)
    cache = ImageCache()
    hold = Hold(monkeypatch, ImageFile, "read_reduced")
    program = start()
    program.background.queue().submit(lambda: cache.preview(view, 0))
    hold.wait()
    full = cache.load(view, 0)
    hold.release()
    program.settle()
    assert cache.best(view, 0) is full


def test_a_preview_in_memory_is_never_given_as_the_image(tmp_path):
    view = View(ImageFile(jpeg_2000(tmp_path / "a.dcm", 0)).header)
    cache = ImageCache()
    assert cache.first_picture(view, 0).is_preview
    assert cache.ready(view, 0) is None
    assert cache.load(view, 0).pixels.shape == (256, 256)


def test_going_on_waits_for_a_key_that_came_while_previews_showed(program, monkeypatch):
    reporter = Reporter(program.review)
    hold = arrive_at_c(program, monkeypatch)
    reporter.set_composition("b")
    ask_for_d(program)
    hold.release()
    assert program.settle().review.case is program.case("D")
    assert reporter.assessment.composition == ""
    program.go("C")
    assert reporter.assessment.composition == "b"


def test_undo_takes_back_a_waiting_key_and_not_the_step_before(program, monkeypatch):
    reporter = Reporter(program.review)
    hold = arrive_at_c(program, monkeypatch)
    reporter.set_composition("b")
    reporter.set_composition("d")
    ask_for_d(program)
    program.review.undo()
    hold.release()
    assert program.settle().review.case is program.case("C")
    assert reporter.assessment.composition == "b"


def test_the_last_waiting_key_has_the_last_word(program, monkeypatch):
    reporter = Reporter(program.review)
    hold = arrive_at_c(program, monkeypatch)
    reporter.set_composition("a")
    reporter.set_composition("d")
    hold.release()
    program.settle()
    assert reporter.assessment.composition == "d"
    assert "(d)" in program.said[-1]


def test_a_key_after_going_on_is_not_given_to_the_patient_who_is_being_left(program, monkeypatch):
    reporter = Reporter(program.review)
    hold = arrive_at_c(program, monkeypatch)
    reporter.set_composition("a")
    ask_for_d(program)
    reporter.set_composition("d")
    refusal = program.said[-1]
    hold.release()
    program.settle().go("C")
    assert "not taken" in refusal
    assert reporter.assessment.composition == "a"


def test_a_file_that_is_written_again_after_it_was_decoded_ahead_is_read_again(program, tmp_path):
    program.go("B")
    tags = {"StudyInstanceUID": "1.2.2", "ViewPosition": "CC"}
    corrected = jpeg_2000(tmp_path / "images" / "C8.dcm", 99, PatientID="C", ImageLaterality="R", **tags)
    jpeg_2000(tmp_path / "images" / "C9.dcm", 98, PatientID="somebody else", ImageLaterality="L", **tags)
    panes = {pane.slot.view.header.path.name: pane for pane in program.go("C").review.images.panes}
    assert panes["C8.dcm"].image.identity == ImageFile(corrected).read().identity
    assert "has been replaced" in str(panes["C9.dcm"].error)


def test_two_volumes_each_come_to_the_slice_that_is_wanted(start, tmp_path):
    for side in "RL":
        slices = np.random.default_rng(ord(side)).integers(1000, 3000, (20, 64, 64)).astype("u2")
        tags = {"PatientID": "P", "StudyInstanceUID": "1.2.3", "ViewPosition": "CC", "ImageLaterality": side}
        dicom(tmp_path / "volumes" / f"{side}.dcm", slices, **tags)
    program = start().open(tmp_path / "volumes")
    images = program.review.images
    for pane, place in enumerate((0, 19)):
        images.active = pane
        images.scroll_to(place)
    program.settle()
    assert [pane.image.header.place_of(pane.image.frame) for pane in images.panes] == [0, 19]
