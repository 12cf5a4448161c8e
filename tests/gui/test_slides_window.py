"""The Slides window."""

from mammoview.retrieval.indexes import INDEXES, SSTree


def test_slides_work_by_mouse_alone(app):
    app.keys("Ctrl+5")
    slides = app.window.slides
    app.press("Demo", slides)
    first = slides.results.cards.card_at(0)
    assert slides.headline.text().startswith("Synthetic glandular, confidence")
    assert first.word == "1. tubular"
    assert len(first.pictures) == 3

    app.choose(slides.disease, "synthetic lymphoid")
    assert "as you chose" in slides.headline.text()
    assert any(word in slides.answer.slides[0].subtype for word in ("cell", "nod"))

    app.press("Clear", slides)
    app.drop(slides.library.path.parent / "query" / "field-1.png", on=slides)
    assert len(slides.fields) == 1
    assert slides.answer.disease == "synthetic glandular"


def test_the_ss_tree_can_be_chosen_and_gives_the_same_answer(launch, monkeypatch):
    tree_queries = []
    nearest = SSTree.nearest

    def counted(tree, query, k):
        tree_queries.append(query)
        return nearest(tree, query, k)

    monkeypatch.setattr(SSTree, "nearest", counted)
    app = launch()
    app.keys("Ctrl+5")
    slides = app.window.slides
    app.press("Demo", slides)
    by_default = slides.answer
    assert [slides.index.itemData(row) for row in range(slides.index.count())] == list(INDEXES)
    assert slides.index.toolTip()
    assert tree_queries == []

    app.choose(slides.index, "ss-tree")
    assert slides.answer == by_default
    assert len(tree_queries) == len(slides.fields) > 0
