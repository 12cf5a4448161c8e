from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from mammoview.features.catalogue import COLUMN, columns_of, keys_of
from mammoview.retrieval import votes
from mammoview.retrieval.answer import Options
from mammoview.retrieval.cases import rank_cases
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.indexes import BruteForce, SSTree
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.search import Search
from mammoview.stats.roc import auc
from mammoview.studies.evaluation.trust import held_out_reliability
from tests.making import joined, references

LIBRARY, OTHERS = references(500), references(200, seed=1)
SEARCH = Search(LIBRARY)


def answers(search, queries=OTHERS, count=40, **options):
    return [search.answer([queries.query(row)], Options(**options)) for row in range(count)]


def held_out(library):
    return Search(library).pool().trials(np.flatnonzero(library.voters), votes.K)


def test_the_papers_search_agrees_with_scikit_learn_and_votes_d1():
    columns = columns_of(keys_of("paper"))
    mean, sd = LIBRARY.features[:, columns].mean(axis=0), LIBRARY.features[:, columns].std(axis=0)
    library, query = (
        np.clip((rows.features[:, columns] - mean + 2 * sd) / (4 * sd), 0, 1) for rows in (LIBRARY, OTHERS)
    )
    distances, rows = (found[0] for found in NearestNeighbors(n_neighbors=15).fit(library).kneighbors(query[:1]))
    answer = answers(SEARCH, count=1, metric="paper")[0]
    assert [one.id for one in answer.neighbours] == LIBRARY.id[rows].tolist()
    assert answer.malignancy == pytest.approx(
        (LIBRARY.malignant[rows] / distances**2).sum() / (1 / distances**2).sum(), abs=1e-4
    )
    assert votes.share(votes.rank_weighted(np.ones(3)), np.array([True, False, False])) == 0.5


def test_learning_beats_the_plain_metric_on_other_patients():
    areas = {
        metric: auc(OTHERS.malignant, np.array([a.malignancy for a in answers(SEARCH, count=200, metric=metric)]))
        for metric in METRICS
    }
    assert areas["learned"] > max(0.8, areas["paper"] + 0.03)


def test_shuffled_labels_give_chance_and_no_decision():
    """The two views of a mass still share features and label, so any leak between them would show."""
    shuffled = [references(500, seed, signal=0) for seed in range(4)]
    assert np.mean([auc((trials := held_out(one)).truth, trials.score) for one in shuffled]) == pytest.approx(
        0.5, abs=0.05
    )
    assert not any(answer.decided for answer in answers(Search(shuffled[0])))


@pytest.mark.parametrize("metric", METRICS)
def test_normal_unlabelled_excluded_and_opinion_rows_change_no_score(metric):
    extras = [
        references(60, 2, diagnosis="normal"),
        references(60, 3, diagnosis=""),
        references(60, 4, proof="opinion"),
    ]
    extras.append(replace(references(60, 5), excluded=np.ones(60, bool)))
    larger = Search(joined(extras[0], LIBRARY, *extras[1:]))
    for queries in (OTHERS, LIBRARY):
        before, after = (answers(search, queries, 10, metric=metric) for search in (SEARCH, larger))
        assert [a.malignancy for a in after] == pytest.approx([a.malignancy for a in before], abs=1e-5)
        assert [a.decided for a in after] == [a.decided for a in before]


def test_a_patient_is_answered_as_if_the_library_had_never_held_their_labels():
    flipped = LIBRARY.diagnosis.copy()
    flipped[:2] = "benign" if LIBRARY.malignant[0] else "malignant"
    honest, other = (
        search.answer([LIBRARY.query(0)]) for search in (SEARCH, Search(replace(LIBRARY, diagnosis=flipped)))
    )
    assert honest.neighbours == other.neighbours
    assert honest.malignancy == other.malignancy
    assert not {one.id for one in honest.neighbours} & set(LIBRARY.id[:2])


def test_a_references_margin_label_places_it_but_a_querys_is_never_read():
    margins = np.array(["SPICULATED", "CIRCUMSCRIBED"] * 250, object)
    others = margins.copy()
    others[0] = "OBSCURED"
    pool, relabelled = (Search(replace(LIBRARY, margin=column)).pool() for column in (margins, others))
    assert (pool.space().points != relabelled.space().points).any(axis=1).nonzero()[0].tolist() == [0]
    assert (pool.trials(np.array([0]), votes.K).distances == relabelled.trials(np.array([0]), votes.K).distances).all()


def test_a_known_image_brings_its_patient_and_no_id_at_all_is_noted():
    by_image = SEARCH.answer([replace(LIBRARY.query(0), patients=())])
    assert (by_image.notes, {one.id for one in by_image.neighbours} & set(LIBRARY.id[:2])) == ((), set())
    assert "No patient id" in SEARCH.answer([replace(OTHERS.query(0), patients=())]).notes[0]


def test_a_label_that_only_goes_with_the_scanner_teaches_nothing():
    library = references(600, signal=0)
    film = np.where(np.random.default_rng(0).random(300).repeat(2) < 0.92, library.malignant, ~library.malignant)
    library.features[:, COLUMN["texture_core_fine"]] += 4 * film
    trials = held_out(replace(library, modality=np.where(film, "film", "digital").astype(object)))
    assert auc(trials.truth, trials.score) < 0.65


def test_decided_answers_are_right_as_often_as_promised():
    pool = Search(references(1200, signal=1.0)).pool()
    trials = pool.trials(np.arange(1200), votes.K)
    _, decided = held_out_reliability(pool, trials)
    assert 0.1 < decided.mean() < 0.9
    assert trials.right[decided].mean() > max(0.76, trials.right[~decided].mean() + 0.08)


def test_bars_are_absolute_and_an_outlier_has_no_good_match():
    usual, odd = OTHERS.query(0), replace(OTHERS.query(0), features=np.abs(OTHERS.features[0]) + 9)
    near, far = SEARCH.answer([usual]), SEARCH.answer([odd])
    assert far.doubt is Doubt.NO_MATCH
    assert far.reliability == 0
    assert far.headline == "Undecided"
    assert far.neighbours[0].similarity < near.neighbours[-1].similarity < near.neighbours[0].similarity < 1
    assert not any(letter.isdigit() for letter in far.sentence)


@pytest.mark.parametrize("kind", ["tomosynthesis", "magnification"])
def test_other_kinds_get_references_and_only_a_score_from_their_own_kind(kind):
    queries = references(40, 1, kind=kind)
    assert {(len(a.neighbours), a.decided) for a in answers(SEARCH, queries)} == {(15, False)}
    assert any(a.decided for a in answers(Search(joined(LIBRARY, references(60, 7, kind=kind))), queries))


def test_a_synthetic_library_never_scores_a_real_image():
    assert not any(a.decided for a in answers(Search(replace(LIBRARY, synthetic=np.ones(500, bool)))))


@pytest.mark.parametrize(
    ("count", "columns"), [(0, {}), (1, {}), (8, {}), (80, {"diagnosis": ""}), (80, {"diagnosis": "benign"})]
)
@pytest.mark.parametrize("metric", METRICS)
def test_small_and_unlabelled_libraries_show_what_they_have_and_do_not_decide(count, columns, metric):
    answer = answers(Search(references(count, **columns)), count=1, metric=metric)[0]
    assert (len(answer.neighbours), answer.decided, 0 <= answer.malignancy <= 1) == (min(count, 15), False, True)


def test_unknown_size_does_not_count():
    features = OTHERS.features[0].copy()
    features[columns_of(keys_of("size"))] = np.nan
    rescaled = LIBRARY.features.copy()
    rescaled[::2, columns_of(["area_mm2", "area_px"])] *= 9
    found = [
        Search(one).answer([replace(OTHERS.query(0), features=features)])
        for one in (LIBRARY, replace(LIBRARY, features=rescaled))
    ]
    assert found[0].neighbours == found[1].neighbours
    assert "size does not count" in found[0].notes[0]


def test_filters_and_feedback_steer_the_search_and_withhold_the_score():
    library = replace(LIBRARY, margin=np.array(["ILL_DEFINED-SPICULATED", "CIRCUMSCRIBED"] * 250, object))
    search, sizes = (
        Search(library),
        dict(zip(library.id, library.feature("diameter_mm") / OTHERS.feature("diameter_mm")[0])),
    )
    filtered = answers(search, count=1, margin="indistinct", size_within=1.25, k=5)[0]
    assert [(one.margin[:3], 0.8 <= sizes[one.id] <= 1.25) for one in filtered.neighbours] == [("ILL", True)] * 5
    plain = [one.id for one in answers(search, count=1)[0].neighbours]
    refined = answers(search, count=1, feedback={plain[0]: False, plain[-1]: True})[0]
    ids = [one.id for one in refined.neighbours]
    assert (plain[0] in ids, ids.index(plain[-1]) < 3, filtered.decided, refined.decided) == (False, True, False, False)


def test_joined_views_bring_whole_cases_a_better_score_and_any_disagreement():
    library, others = references(600, signal=0.9), references(400, 1, signal=0.9)
    search = Search(library)
    both = [search.answer([others.query(row), others.query(row + 1)]) for row in range(0, 400, 2)]
    alone = np.array([answer.view_scores for answer in both]).ravel()
    assert auc(others.malignant[::2], np.array([a.malignancy for a in both])) > auc(others.malignant, alone) + 0.01
    assert (len({one.case for one in both[0].neighbours}), {len(one.views) for one in both[0].neighbours}) == (15, {2})
    opposite = search.answer([others.query(int(alone.argmin())), others.query(int(alone.argmax()))])
    assert opposite.views_disagree
    assert not opposite.decided


def test_slide_relevance_by_hand():
    case_of, members = np.array(list("aabcc"), object), {"a": [0, 1], "b": [2], "c": [3, 4]}
    ranked = dict(rank_cases([np.array([0, 2]), np.array([1, 3])], case_of, members, np.array(list("xxyyy"), object)))
    assert ranked == pytest.approx(
        {"a": 0.5 * np.log(4) * 2 / 3, "b": 0.25 * np.log(2.5) / 3, "c": 0.125 * np.log(2.5) / 3}
    )


@given(
    st.integers(1, 4),
    st.integers(0, 150),
    st.integers(1, 20),
    st.integers(3, 9),
    st.integers(0, 99),
    st.sampled_from([1, 0.1]),
)
def test_the_ss_tree_is_exactly_brute_force_with_duplicates_and_ties(dimension, count, k, capacity, seed, unit):
    points = np.random.default_rng(seed).integers(0, 4, (count + 1, dimension)) * unit
    query, points = points[0].astype(float), points[1:]
    tree = SSTree(points[: count // 2], capacity)
    assert [tree.insert(point) for point in points[count // 2 :]] == list(range(count // 2, count))
    distances = np.linalg.norm(points - query, axis=1)
    expected = sorted(range(count), key=lambda row: (distances[row], row))[:k]
    for index in (tree, BruteForce(points)):
        rows, found = index.nearest(query, k)
        assert (rows.tolist(), found.tolist()) == (expected, distances[expected].tolist())
