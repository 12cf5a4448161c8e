"""A reference's context, beside the query and in the Library workspace."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from mammoview.gui.help import show_about
from mammoview.gui.library.workspace import LibraryWorkspace
from mammoview.model.datasets import CMMD
from mammoview.store.library import Library


@pytest.fixture
def app(launch, table, library):
    """Each reference is a CMMD mass with two views."""
    entries = []
    for number, entry in enumerate(list(Library(library))[:8]):
        labels = replace(entry.labels, birads="4B", proof="biopsy")
        entry = replace(entry, labels=labels, dataset="CMMD", density="c", side="L", mass=str(number))
        entries += [replace(entry, id=f"{number}-{view}", view=view, image=f"{number}{view}") for view in ("CC", "MLO")]
    path = library.with_name("paired.mvlib")
    Library(path, create=True).put(entries)
    return launch(table, library=path)


def texts_in(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def test_a_reference_opens_with_its_context_and_its_other_view_swaps_in(app):
    assert "Density: heterogeneously dense (c)\nSource: CMMD (CC BY 4.0)" in app.cards[0].tip
    app.pick(app.review.strip.references, 0)
    beside = app.review.beside
    context = beside.context
    assert {"heterogeneously dense (c)", "4B", "biopsy", "CMMD (CC BY 4.0)"} <= set(texts_in(context))
    assert context.whole_breast.width() > 180
    assert beside.height() <= app.window.height()

    found = context.context.view.entry
    context.other_view.click()
    app.settle()
    assert context.context.view.entry.mass == found.mass
    assert context.context.view.entry.view != found.view
    assert beside.viewer.panes[1].shown.title.endswith("other view")
    app.press("Not similar", beside)
    assert app.session.answers.options.feedback == {found.id: False}


def test_hidden_identity_holds_in_both_views(app):
    app.session.mode_handlers["hide_identity"]()
    app.settle()
    app.pick(app.review.strip.references, 0)
    beside = app.review.beside
    for _ in ("as found", "swapped"):
        shown = " ".join([*texts_in(beside), *(pane.shown.title for pane in beside.viewer.panes)]).lower()
        assert "cmmd" in shown
        assert not any(word in shown for word in ("-cc", "-mlo"))
        beside.context.other_view.click()
        app.settle()


def test_the_library_and_the_about_box_credit_the_set(app):
    app.session.reference_wanted.emit("0-CC")
    app.settle()
    workspace = app.window.findChild(LibraryWorkspace)
    assert CMMD.credit in workspace.gallery.credits.text()
    assert "CMMD (CC BY 4.0)" in texts_in(workspace.context)
    workspace.context.other_view.click()
    app.settle()
    assert workspace.gallery.selected == ["0-MLO"]
    show_about(app.session)
    assert CMMD.credit in " ".join(texts_in(app.dialog))
