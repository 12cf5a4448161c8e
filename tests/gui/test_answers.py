"""What the window says of a place: no mass, a suggestion, spicules by hand, and an older library."""

import sqlite3
import threading
from contextlib import closing

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from mammoview.imaging.polygons import distance_to
from mammoview.library import searching
from mammoview.store.library import Library
from tests import making
from tests.headless import stored_outlines
from tests.making import circle


def shown(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def test_normal_tissue_gets_no_finding_and_no_verdict_until_one_key_keeps_it(app, phantom):
    app.click(phantom.masses[0][0].centroid)
    app.click(making.clear_of_masses(phantom)[0])
    assert len(app.outlines) == 1
    assert app.lesion is None
    assert app.cards == []
    assert "No mass found here" in shown(app.review.panel)
    assert "Press Return" in shown(app.review.strip)

    outline = app.state.no_mass.contour
    app.keys("Return")
    assert app.lesion.contour == outline
    assert len(app.cards) == 15
    assert app.review.strip.headline.text() == "No mass found here"
    assert "Suggested" not in shown(app.review.panel)
    app.keys("2", "4", "A")
    assert "no mass was found in its outline" in app.message


def test_an_outline_that_was_not_kept_is_never_stored(app, phantom):
    app.click(making.clear_of_masses(phantom)[0])
    app.keys("Esc", "Return")
    assert app.state.no_mass is None
    assert stored_outlines() == []


def test_return_still_closes_a_polygon_and_leaves_the_filter(app, phantom):
    app.click(making.clear_of_masses(phantom)[0])
    app.keys("/")
    QTest.keyClicks(app.review.cases.filter, "Patient")
    app.keys("Return")
    assert app.outlines == []
    app.keys("G")
    for corner in ((40, 500), (100, 500), (100, 580)):
        app.click(corner)
    app.keys("Return")
    assert [lesion.origin for lesion in app.outlines] == ["drawn"]


def test_an_outline_drawn_round_normal_tissue_is_kept_but_gets_no_verdict(app, phantom):
    app.keys("F")
    app.drag(*circle(25, making.clear_of_masses(phantom)[0], 24).points)
    assert app.lesion.origin == "drawn"
    assert app.review.strip.headline.text() == "No mass found here"


def test_a_suggestion_is_only_a_label_once_accepted_and_never_replaces_the_readers_word(app, phantom):
    app.click(phantom.masses[1][0].centroid)
    assert "Suggested: irregular, spiculated" in shown(app.review.panel)
    assert app.lesion.labels.margin == ""
    app.keys("Ctrl+B")
    assert "Suggested" not in shown(app.review.panel)
    app.keys("Ctrl+B", "5", "Shift+L")
    assert app.lesion.labels.shape == "round"
    assert app.lesion.labels.margin == "spiculated"
    assert "Suggested" not in shown(app.review.panel)


def test_spicules_come_off_and_go_on_by_hand_and_the_size_stays(app, phantom):
    def measured(key):
        return app.session.answers.measurements.views[0].measures[key]

    app.click(centre := phantom.masses[1][0].centroid)
    app.wheel(6, at=app.panes[0].point(centre))
    dimension = measured("fd_ruler_1d")
    diameter = measured("diameter_mm")
    app.keys("Shift+S")
    assert measured("fd_ruler_1d") < dimension - 0.05

    tip = centre + np.array([0, 70])
    app.keys("Shift+D")
    app.drag(centre, (centre + tip) / 2, tip)
    assert distance_to(app.lesion.contour, tip) < 1
    assert abs(measured("diameter_mm") - diameter) < 0.3
    app.click(tip)
    assert distance_to(app.lesion.contour, tip) > 10


def test_an_older_library_is_updated_with_progress_and_can_be_stopped(launch, case, library, monkeypatch, qtbot):
    with closing(sqlite3.connect(library)) as database, database:
        database.execute("UPDATE vectors SET version = 1 WHERE number <= 40")
    may_go_on = threading.Event()
    fresh_features = searching._fresh_features
    monkeypatch.setattr(searching, "_fresh_features", lambda stale: may_go_on.wait(60) and fresh_features(stale))

    app = launch(case)
    app.session.library.choose(library)
    qtbot.waitUntil(lambda: "Updating the library for this version: 0 of 40" in shown(app.window.statusBar()))
    app.session.jobs.cancel()
    may_go_on.set()
    app.settle()
    assert app.session.library.snapshot is None
    assert len(Library(library).stale_ids()) == 24

    app.session.library.choose(library)
    app.settle()
    assert app.session.library.snapshot.references.has_pixels.all()
    assert app.session.jobs.running == []
