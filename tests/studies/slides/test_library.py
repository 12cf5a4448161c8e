import json

import numpy as np

from mammoview.features.histology import field_vector
from mammoview.phantoms.slides import PATTERNS, make_slide
from mammoview.retrieval.indexes import SSTree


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


def test_features_withstand_a_paler_stain_and_another_lamp():
    rng = np.random.default_rng(0)
    patterns = PATTERNS["synthetic glandular"].values()
    fields = [picture for pattern in patterns for picture in make_slide(rng, pattern, 3)]
    vectors = np.array([field_vector(picture) for picture in fields])
    paler = 244 * (fields[0] / 255) ** 0.65
    restained = field_vector((paler * (1, 0.92, 0.85)).astype("u1"))
    distances = np.abs((vectors - restained) / vectors.std(axis=0)).mean(axis=1)
    assert distances.argmin() == 0
