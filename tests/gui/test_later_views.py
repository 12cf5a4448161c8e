"""What is built late, or kept, so that the window is not held up."""

from PySide6.QtCore import QObject

from mammoview.gui.widgets.turns import Turns
from tests.making import circle


def test_a_key_meant_for_a_workspace_that_is_opening_does_not_act_on_review(launch, case):
    app = launch(case)
    app.state.draw(app.panes[0].image, circle(30, (200, 200)))
    app.settle()
    commands = app.session.commands
    commands["go.Library"].trigger()
    commands["delete"].trigger()
    app.settle()
    assert len(app.outlines) == 1
    assert not app.review.isVisible()


def test_the_workspace_that_was_asked_for_last_is_shown(launch):
    app = launch()
    app.session.commands["go.Library"].trigger()
    app.session.commands["go.Review"].trigger()
    app.settle()
    assert app.review.isVisible()


def test_the_review_tab_leads_back_from_a_workspace_that_is_opening(launch):
    app = launch()
    app.session.commands["go.Library"].trigger()
    app.window._tabs.setCurrentIndex(0)
    app.settle()
    assert app.review.isVisible()


def test_a_thumbnail_outlasts_a_flag_but_not_a_new_contour(app):
    app.keys("Ctrl+3")
    gallery = app.window.go("Library").gallery
    key = gallery.listed[0]

    def picture():
        app.qtbot.waitUntil(lambda: bool(gallery.view.cards.card_at(0).pictures), timeout=20_000)
        return gallery.view.cards.card_at(0).pictures[0]

    first = picture()
    gallery.select(key)
    app.keys("Ctrl+Shift+Y")
    assert gallery.view.cards.card_at(0).ticked
    assert picture() is first

    centre = app.window.go("Library").entry.contour.centroid
    app.session.library.edit(lambda writer: writer.recontour(key, circle(20, centre), "drawn"))
    app.settle()
    assert picture() is not first


def test_steps_are_taken_in_order_unless_they_are_dropped(qtbot):
    owner = QObject()
    turns = Turns(owner)
    taken = []
    turns.add(lambda: taken.append("dropped"))
    turns.drop()
    turns.add(lambda: taken.append("first"))
    turns.add(lambda: taken.append("second"))
    assert taken == []
    qtbot.waitUntil(lambda: not turns.busy)
    assert taken == ["first", "second"]
