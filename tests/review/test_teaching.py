import pytest

from mammoview.model.errors import MammoviewError
from mammoview.review.rating_steps import Ratings, Score
from mammoview.review.visibility import Mode


def test_the_score_counts_finished_lesions_whose_truth_is_known():
    readings = [(Ratings(50, 90), "malignant")] * 5 + [(Ratings(50, 10), "benign")] * 4
    readings += [(Ratings(20, has_aid=False), "normal"), (Ratings(20), "benign"), (Ratings(20, 20), "")]
    told = "Right so far: 1 of 10 unaided, 10 of 10 with the references. AUC 0.60, then 1.00."
    assert Score.of(readings).sentence == told


def test_without_a_library_one_rating_reveals_and_each_reader_has_her_own(start, table):
    review = start().open(table).review
    review.visibility.switch(Mode.TEACHING, True)
    outline = review.selected
    review.teaching.rate(outline, 10, has_library=False)
    assert review.visibility.shows_diagnoses(outline)
    with pytest.raises(MammoviewError, match="locked"):
        review.teaching.rate(outline, 90, has_library=False)
    assert len(review.teaching.score) == 1

    review.set_reader("another")
    assert not review.visibility.shows_diagnoses(outline)
    assert len(review.teaching.score) == 0
