import json

from mammoview.retrieval.indexes import SSTree
from mammoview.store.fields import read_labels
from mammoview.store.library import Library
from mammoview.studies.slides.library import add_slides
from tests.making import write_rows


def test_add_query_and_override(folders, tmp_path, command):
    library = tmp_path / "s.mvlib"
    out = tmp_path / "a.json"
    own_slide = folders / "synthetic glandular" / "solid" / "B"
    for _ in range(2):  # The second time adds nothing.
        status, _, _ = command("slides", "add", library, folders)
        assert status == 0

    _, output, _ = command("slides", "query", library, own_slide, "-o", out)
    answer = json.loads(out.read_text())
    ranked = [(slide["subtype"], slide["slide"]) for slide in answer["slides"]]
    assert "synthetic glandular, confidence" in output
    assert answer["confidence"]["synthetic glandular"] > 0.8
    assert answer["slides"][0]["subtype"] == "solid"
    assert ("solid", "B") not in ranked
    assert len(ranked) == 5

    command("slides", "query", library, own_slide, "-o", out, "--disease", "synthetic lymphoid")
    assert {slide["subtype"] for slide in json.loads(out.read_text())["slides"]} == {"small cell", "large cell"}


def test_the_query_command_gives_the_same_answer_by_the_ss_tree(folders, tmp_path, command, monkeypatch):
    library = tmp_path / "s.mvlib"
    slide = folders / "synthetic glandular" / "solid" / "B"
    command("slides", "add", library, folders)
    tree_queries = []
    nearest = SSTree.nearest

    def counted(tree, query, k):
        tree_queries.append(query)
        return nearest(tree, query, k)

    def answer(*options):
        status, _, _ = command("slides", "query", library, slide, "-o", tmp_path / "answer.json", *options)
        assert status == 0
        return json.loads((tmp_path / "answer.json").read_text())

    monkeypatch.setattr(SSTree, "nearest", counted)
    by_default = answer()
    assert answer("--index", "brute-force") == by_default
    assert tree_queries == []
    assert answer("--index", "ss-tree") == by_default
    assert len(tree_queries) == 3  # One for each field of the slide.


def test_adding_again_never_takes_a_label_away_and_relabels_only_when_asked(folders, tmp_path):
    library = tmp_path / "s.mvlib"
    image = next(folders.rglob("*.png"))

    def labels_after(take_incoming=False, **labels):
        additions = add_slides(
            library, write_rows(tmp_path / "f.csv", [{"image": image, **labels}]), take_incoming=take_incoming
        )
        return read_labels(Library(library))[0][2:6], len(additions.flagged)

    labels_after(disease="benign", subtype="A")
    assert labels_after(disease="benign", slide="s1", patient="p1") == (("s1", "p1", "benign", "A"), 0)
    assert labels_after(disease="breast") == (("s1", "p1", "benign", "A"), 1)
    assert labels_after(disease="breast", take_incoming=True) == (("s1", "p1", "breast", "A"), 0)
