import numpy as np
import pytest

from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.reliability import Calibration, HeldOutAnswers


def calibration(share_malignant, separation=1.5, count=4000):
    """Perfectly calibrated scores of two Gaussian classes."""
    rng = np.random.default_rng(0)
    truth = rng.random(count) < share_malignant
    evidence = rng.standard_normal(count) + separation * (truth - 0.5)
    score = 1 / (1 + np.exp(-separation * evidence) * (1 - share_malignant) / share_malignant)
    rows = np.arange(count)
    held_out = HeldOutAnswers(
        rows=rows,
        mass=rows,
        fold=rows % 10,
        truth=truth,
        score=score,
        positive_share=score,
        neighbours=rows[:, None],
        distances=np.ones((count, 1)),
    )
    return Calibration(held_out, by_paper=False)


def test_a_score_against_most_of_its_references_is_doubted():
    assert calibration(0.5).doubt(0.95, positive_share=0.4, best_distance=1) is Doubt.REFERENCES_DISAGREE
    assert calibration(0.5).doubt(0.95, positive_share=0.6, best_distance=1) is None


def test_calling_a_mass_benign_needs_more_evidence():
    benign_to, malignant_from = calibration(0.5).thresholds
    assert 1 - benign_to > malignant_from + 0.05
    assert calibration(0.5).doubt(1 - malignant_from, positive_share=0, best_distance=1) is Doubt.NOT_BENIGN_ENOUGH


@pytest.mark.parametrize("share_malignant", [0.08, 0.3, 0.7, 0.92])
def test_a_lopsided_library_does_not_call_everything_its_commoner_class(share_malignant):
    calibrated = calibration(share_malignant)
    benign_to, malignant_from = calibrated.thresholds
    truth = calibrated.held_out.truth
    score = calibrated.held_out.score
    assert (score[truth] <= benign_to).mean() <= 0.061
    assert (score[~truth] >= malignant_from).mean() <= 0.13
