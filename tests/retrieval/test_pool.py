"""A library answering its own patients, each held out."""

from dataclasses import replace

import numpy as np
import pytest

from mammoview.features.catalogue import COLUMN
from mammoview.retrieval import votes
from mammoview.retrieval.search import Search
from mammoview.stats.roc import auc
from mammoview.studies.evaluation.trust import held_out_reliability
from tests.making import references


def held_out_answers(library):
    return Search(library).pool().answer_held_out(np.flatnonzero(library.voters), votes.K)


def test_shuffled_labels_give_chance_and_no_decision():
    """The two views of a mass still share features and label, so any leak between them would show."""
    shuffled = [references(500, seed, signal=0) for seed in range(4)]
    areas = [auc(held_out.truth, held_out.score) for held_out in map(held_out_answers, shuffled)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)

    search = Search(shuffled[0])
    others = references(200, seed=1)
    assert not any(search.answer([others.query(row)]).decided for row in range(40))


def test_a_references_margin_label_places_it_but_a_querys_is_never_read():
    margins = np.array(["SPICULATED", "CIRCUMSCRIBED"] * 250, object)
    pool = Search(references(500, margin=margins)).pool()
    relabelled = Search(references(500, margin=["OBSCURED", *margins[1:]])).pool()
    moved = (pool.space().points != relabelled.space().points).any(axis=1)
    assert np.flatnonzero(moved).tolist() == [0]

    first_row = np.array([0])
    before = pool.answer_held_out(first_row, votes.K)
    after = relabelled.answer_held_out(first_row, votes.K)
    assert (before.distances == after.distances).all()


def test_a_label_that_only_goes_with_the_scanner_teaches_nothing():
    library = references(600, signal=0)
    goes_with_label = np.random.default_rng(0).random(300).repeat(2) < 0.92
    film = np.where(goes_with_label, library.malignant, ~library.malignant)
    library.features[:, COLUMN["texture_core_fine"]] += 4 * film
    modality = np.where(film, "film", "digital").astype(object)
    held_out = held_out_answers(replace(library, modality=modality))
    assert auc(held_out.truth, held_out.score) < 0.65


def test_decided_answers_are_right_as_often_as_promised():
    pool = Search(references(1200, signal=1.0)).pool()
    held_out = pool.answer_held_out(np.arange(1200), votes.K)
    _, decided = held_out_reliability(pool, held_out)
    assert 0.1 < decided.mean() < 0.9
    assert held_out.right[decided].mean() > 0.76
    assert held_out.right[decided].mean() > held_out.right[~decided].mean() + 0.08


@pytest.mark.parametrize("metric", ["learned", "paper"])
@pytest.mark.parametrize("count", [12, 200])
def test_held_out_answers_in_blocks_are_those_of_single_searches(metric, count, monkeypatch):
    monkeypatch.setattr("mammoview.retrieval.pool._BLOCK_DISTANCES", 1000)
    library = references(count)
    pool = Search(library).pool("malignancy", metric)
    held_out = pool.answer_held_out(np.arange(count), votes.K)
    for row in range(count):
        own = library.own_rows(library.query(row))
        folds = pool.folds_of(own)
        space = pool.space(folds)
        features = library.features[[row]]
        allowed = pool.voters & ~np.isin(np.arange(count), own)
        found, distances = pool.find(space, space.metric(features), allowed, votes.K)
        assert set(held_out.neighbours[row]) - {-1} == set(found)
        assert held_out.score[row] == pytest.approx(pool.score(features, found, distances, folds), abs=1e-4)
        assert held_out.positive_share[row] == pytest.approx(pool.positive[found].mean())
