"""Landmarks as annotations, and the other view's band and offer."""

from dataclasses import replace

import numpy as np
import pytest

from mammoview.model.edits import Edit
from mammoview.model.marks import Landmark
from mammoview.review import location, other_view
from mammoview.review.location import location_of
from mammoview.review.other_view import OtherView
from mammoview.review.visibility import Mode
from mammoview.store.record_fields import check_edit
from tests.headless import Hold
from tests.two_views import mass_in, save_study


@pytest.fixture
def study(tmp_path):
    return save_study(tmp_path / "study")


@pytest.fixture
def ann(start, study):
    program = start("Ann").open(study).with_answers()
    program.other = OtherView(program.review, program.answers)
    return program


def nipple(program):
    return program.review.locations.landmarks(program.image()).nipple


def move_nipple(program, to):
    program.review.locations.move(program.image(), Landmark.NIPPLE, to)
    program.settle()


def outline_mass(program, view="CC"):
    program.review.draw(program.image(view), mass_in(view))
    return program.review.selected


def test_the_location_comes_when_the_landmarks_do(start, study, monkeypatch):
    hold = Hold(monkeypatch, location, "find_landmarks")
    program = start("Ann")
    program.review.open([study])
    program.until(lambda: len(program.review.findings.images) == 2)
    outline = outline_mass(program)
    assert location_of(program.review, outline).brief == "L"

    told = []
    program.review.locations.changed.connect(lambda: told.append(location_of(program.review, outline)))
    hold.release()
    program.settle()
    assert told[-1].from_nipple_mm == pytest.approx(55, abs=5)
    assert told[-1].clock is None


def test_a_moved_nipple_is_measured_from_saved_undone_and_reset(ann, start, study):
    found = nipple(ann)
    outline = outline_mass(ann)
    x, y = outline.contour.centroid.tolist()
    move_nipple(ann, (1.0, 2.0))
    move_nipple(ann, (x + 100, y))
    assert location_of(ann.review, outline).from_nipple_mm == pytest.approx(30)
    assert nipple(start("Ann").open(study)) == (x + 100, y)

    ann.review.locations.reset(ann.image(), Landmark.NIPPLE)
    assert nipple(ann) == found
    for expected in ((x + 100, y), (1, 2), found):
        ann.review.undo()
        assert nipple(ann) == expected


def test_a_colleagues_nipple_is_merged_hidden_when_blind_and_gives_way_to_ones_own(ann, start, study, tmp_path):
    found = nipple(ann)
    bob = start("Bob", tmp_path / "bob.sqlite").open(study)
    move_nipple(bob, (300, 300))
    assert bob.send_to(ann, tmp_path / "bob.mvann").conflicts == 0
    assert nipple(ann) == (300, 300)
    ann.review.visibility.switch(Mode.BLIND, True)
    assert nipple(ann) == found
    ann.review.visibility.switch(Mode.BLIND, False)

    move_nipple(ann, (310, 310))
    move_nipple(bob, (320, 320))
    bob.send_to(ann, tmp_path / "again.mvann")
    assert nipple(ann) == (310, 310)
    ann.review.locations.reset(ann.image(), Landmark.NIPPLE)
    assert nipple(ann) == found


@pytest.mark.parametrize("points", [[[1, 2], [3, 4]], [[1]], [["1", 2]], [[1, float("nan")]], {}, "xy"])
def test_a_damaged_landmark_is_refused(points):
    with pytest.raises((TypeError, ValueError)):
        check_edit(Edit("landmark/1", "landmark", {"name": "nipple", "points": points}, "image", "Bob", 1.0))


def test_the_offer_is_taken_from_a_view_that_is_not_hung_as_one_step(ann):
    ann.review.images.hang_family("single")
    first = outline_mass(ann)
    ann.review.labelling.relabel(diagnosis="benign")
    ann.settle()
    [band] = ann.other.bands
    assert band.holds(mass_in("MLO").centroid)
    assert mass_in("MLO").contains(ann.other.offer.mark.contour.centroid)

    ann.other.link()
    assert [(one.finding, one.number, one.labels.diagnosis) for one in ann.outlines] == [
        (first.finding, 1, "benign")
    ] * 2
    assert len(ann.review.images.slots) == 2
    assert ann.settle().other.offer is None
    one, another = (location_of(ann.review, outline) for outline in ann.outlines)
    assert one == another
    assert one.clock

    linked = ann.outlines
    ann.review.undo()
    assert [(one.id, one.labels.diagnosis) for one in ann.outlines] == [(first.id, "benign")]
    ann.review.redo()
    assert ann.outlines == linked


def test_an_outline_in_the_band_is_linked_and_nothing_is_added(ann):
    outline_mass(ann, "MLO")
    outline_mass(ann)
    assert ann.settle().other.offer is None
    ann.other.link()
    assert len(ann.outlines) == 2
    assert len({one.finding for one in ann.outlines}) == 1


def test_an_outline_that_was_just_selected_is_linked_even_outside_the_band(ann):
    chosen = ann.draw(10, (30, 300), "MLO")
    outline_mass(ann)
    assert ann.settle().other.offer
    assert not ann.other.bands[0].holds(chosen.contour.centroid)
    ann.other.link()
    assert [one.id for one in ann.review.findings.other_views(ann.review.selected)] == [chosen.id]


def test_the_search_follows_the_answer_and_a_stale_one_is_dropped(ann, monkeypatch):
    hold = Hold(monkeypatch, other_view, "mark_at")
    outline_mass(ann)
    hold.wait(ann)
    assert ann.answers.matches
    ann.other.link()
    assert "still being searched" in ann.said[-1]
    ann.review.select(None)
    hold.release()
    assert ann.settle().other.offer is None
    assert ann.other.bands == []


def test_the_band_follows_the_nipple(ann):
    outline_mass(ann)
    before = ann.settle().other.bands[0].radius_mm
    move_nipple(ann, tuple(np.add(nipple(ann), (50, 0)).tolist()))
    assert ann.other.bands[0].radius_mm == pytest.approx(before + 15, abs=1)


def test_what_is_no_mass_gets_only_the_band(ann, monkeypatch):
    specks = replace(outline_mass(ann), kind="calcifications")
    monkeypatch.setattr(type(ann.review), "selected", specks)
    assert ann.settle().other.bands
    assert ann.other.offer is None
