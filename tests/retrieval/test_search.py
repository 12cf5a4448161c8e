from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from mammoview.features.catalogue import columns_of, keys_of
from mammoview.retrieval.answer import Options
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.search import Search
from mammoview.stats.roc import auc
from tests.making import joined, references

LIBRARY = references(500)
OTHERS = references(200, seed=1)
SEARCH = Search(LIBRARY)


def answers(search, queries=OTHERS, count=40, **options):
    return [search.answer([queries.query(row)], Options(**options)) for row in range(count)]


def test_the_papers_search_agrees_with_scikit_learn_and_votes_d1():
    columns = columns_of(keys_of("paper"))
    mean = LIBRARY.features[:, columns].mean(axis=0)
    sd = LIBRARY.features[:, columns].std(axis=0)

    def scaled(features):
        return np.clip((features[:, columns] - mean + 2 * sd) / (4 * sd), 0, 1)

    oracle = NearestNeighbors(n_neighbors=15).fit(scaled(LIBRARY.features))
    distances, rows = oracle.kneighbors(scaled(OTHERS.features[:1]))
    d1 = np.average(LIBRARY.malignant[rows[0]], weights=1 / distances[0] ** 2)
    answer = SEARCH.answer([OTHERS.query(0)], Options(metric="paper"))
    assert [one.id for one in answer.neighbours] == LIBRARY.id[rows[0]].tolist()
    assert answer.malignancy == pytest.approx(d1, abs=1e-4)


def test_learning_beats_the_plain_metric_on_other_patients():
    areas = {}
    for metric in METRICS:
        scores = [answer.malignancy for answer in answers(SEARCH, count=200, metric=metric)]
        areas[metric] = auc(OTHERS.malignant, np.array(scores))
    assert areas["learned"] > 0.8
    assert areas["learned"] > areas["paper"] + 0.03


@pytest.mark.parametrize("metric", METRICS)
def test_normal_unlabelled_excluded_and_opinion_rows_change_no_score(metric):
    normal = references(60, 2, diagnosis="normal")
    unlabelled = references(60, 3, diagnosis="")
    opinion = references(60, 4, proof="opinion")
    excluded = replace(references(60, 5), excluded=np.ones(60, bool))
    larger = Search(joined(normal, LIBRARY, unlabelled, opinion, excluded))
    for queries in (OTHERS, LIBRARY):
        before = answers(SEARCH, queries, 10, metric=metric)
        after = answers(larger, queries, 10, metric=metric)
        assert [a.malignancy for a in after] == pytest.approx([a.malignancy for a in before], abs=1e-5)
        assert [a.decided for a in after] == [a.decided for a in before]


def test_a_patient_is_answered_as_if_the_library_had_never_held_their_labels():
    flipped = LIBRARY.diagnosis.copy()
    flipped[:2] = "benign" if LIBRARY.malignant[0] else "malignant"
    honest = SEARCH.answer([LIBRARY.query(0)])
    other = Search(replace(LIBRARY, diagnosis=flipped)).answer([LIBRARY.query(0)])
    assert honest.neighbours == other.neighbours
    assert honest.malignancy == other.malignancy
    assert not {one.id for one in honest.neighbours} & set(LIBRARY.id[:2])


def test_a_known_image_brings_its_patient_and_no_id_at_all_is_noted():
    by_image = SEARCH.answer([replace(LIBRARY.query(0), patients=())])
    assert by_image.notes == ()
    assert not {one.id for one in by_image.neighbours} & set(LIBRARY.id[:2])
    assert "No patient id" in SEARCH.answer([replace(OTHERS.query(0), patients=())]).notes[0]


def test_bars_are_absolute_and_an_outlier_has_no_good_match():
    usual = OTHERS.query(0)
    odd = replace(usual, features=np.abs(usual.features) + 9)
    near = SEARCH.answer([usual])
    far = SEARCH.answer([odd])
    assert far.doubt is Doubt.NO_MATCH
    assert far.reliability == 0
    assert far.headline == "Undecided"
    assert far.neighbours[0].similarity < near.neighbours[-1].similarity < near.neighbours[0].similarity < 1
    assert not any(letter.isdigit() for letter in far.sentence)


@pytest.mark.parametrize("kind", ["tomosynthesis", "magnification"])
def test_other_kinds_get_references_and_only_a_score_from_their_own_kind(kind):
    queries = references(40, 1, kind=kind)
    for answer in answers(SEARCH, queries):
        assert len(answer.neighbours) == 15
        assert not answer.decided
    assert any(a.decided for a in answers(Search(joined(LIBRARY, references(60, 7, kind=kind))), queries))


def test_a_synthetic_library_never_scores_a_real_image():
    assert not any(a.decided for a in answers(Search(replace(LIBRARY, synthetic=np.ones(500, bool)))))


@pytest.mark.parametrize(
    ("count", "columns"), [(0, {}), (1, {}), (8, {}), (80, {"diagnosis": ""}), (80, {"diagnosis": "benign"})]
)
@pytest.mark.parametrize("metric", METRICS)
def test_small_and_unlabelled_libraries_show_what_they_have_and_do_not_decide(count, columns, metric):
    answer = answers(Search(references(count, **columns)), count=1, metric=metric)[0]
    assert len(answer.neighbours) == min(count, 15)
    assert not answer.decided
    assert 0 <= answer.malignancy <= 1


def test_unknown_size_does_not_count():
    features = OTHERS.features[0].copy()
    features[columns_of(keys_of("size"))] = np.nan
    query = replace(OTHERS.query(0), features=features)
    rescaled = LIBRARY.features.copy()
    rescaled[::2, columns_of(["area_mm2", "area_px"])] *= 9
    answer = SEARCH.answer([query])
    from_rescaled = Search(replace(LIBRARY, features=rescaled)).answer([query])
    assert answer.neighbours == from_rescaled.neighbours
    assert "size does not count" in answer.notes[0]


def test_filters_and_feedback_steer_the_search_and_withhold_the_score():
    library = replace(LIBRARY, margin=np.array(["ILL_DEFINED-SPICULATED", "CIRCUMSCRIBED"] * 250, object))
    search = Search(library)
    views = [OTHERS.query(0)]
    size_ratios = dict(zip(library.id, library.feature("diameter_mm") / OTHERS.feature("diameter_mm")[0]))

    filtered = search.answer(views, Options(margin="indistinct", size_within=1.25, k=5))
    assert len(filtered.neighbours) == 5
    for neighbour in filtered.neighbours:
        assert neighbour.margin.startswith("ILL")
        assert 0.8 <= size_ratios[neighbour.id] <= 1.25
    assert not filtered.decided

    nearest, *_, farthest = search.answer(views).neighbours
    refined = search.answer(views, Options(feedback={nearest.id: False, farthest.id: True}))
    ids = [neighbour.id for neighbour in refined.neighbours]
    assert nearest.id not in ids
    assert farthest.id in ids[:3]
    assert not refined.decided


def test_joined_views_bring_whole_masses_a_better_score_and_any_disagreement():
    search = Search(references(600, signal=0.9))
    others = references(400, 1, signal=0.9)
    both = [search.answer([others.query(row), others.query(row + 1)]) for row in range(0, 400, 2)]
    together = np.array([answer.malignancy for answer in both])
    alone = np.array([answer.view_scores for answer in both]).ravel()
    assert auc(others.malignant[::2], together) > auc(others.malignant, alone) + 0.01
    assert len({neighbour.mass for neighbour in both[0].neighbours}) == 15
    assert all(len(neighbour.views) == 2 for neighbour in both[0].neighbours)

    opposite = search.answer([others.query(int(alone.argmin())), others.query(int(alone.argmax()))])
    assert opposite.views_disagree
    assert not opposite.decided
