import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.reader_null import DESIGNS, rejected_share
from mammoview.model.errors import MammoviewError
from mammoview.stats.mrmc import Comparison, compare_conditions
from tests.van_dyke import RATINGS, TRUTH


def test_van_dykes_study_gives_what_mrmcaov_prints():
    found = compare_conditions(TRUTH, RATINGS)
    printed = {"MS(T)": 0.004796171, "MS(T:R)": 0.0005510306, "Error": 0.0008022883}
    printed |= {"Cov1": 0.0003466137, "Cov2": 0.0003440748, "Cov3": 0.0002390284}
    assert found.components == pytest.approx(printed, rel=1e-6)
    assert found.difference.f == pytest.approx(4.456319, rel=1e-6)
    assert found.difference.degrees_of_freedom == pytest.approx(15.25967, rel=1e-6)
    assert found.difference.p == pytest.approx(0.05166569, rel=1e-6)
    assert found.difference.estimate == pytest.approx((0.04380032, -0.0003588544, 0.0879594986), rel=1e-6)
    assert found.mean(0).estimate == pytest.approx((0.8970370, 0.8252236, 0.9688505), rel=1e-6)
    assert found.mean(1).estimate == pytest.approx((0.9408374, 0.8941378, 0.9875369), rel=1e-6)


def test_the_quick_jackknife_equals_leaving_each_patient_out():
    rng = np.random.default_rng(1)
    truth = np.arange(24) % 2 == 0
    patients = rng.integers(10, size=24)
    ratings = rng.integers(6, size=(2, 2, 24)) + 1.0 * truth
    ratings[1, 0, :4] = np.nan

    def aucs(kept):
        own = kept & np.isfinite(ratings).all(axis=0)
        return [roc_auc_score(truth[own[j]], ratings[i, j, own[j]]) for i, j in np.ndindex(2, 2)]

    left_out = np.array([aucs(patients != one) for one in np.unique(patients)])
    found = compare_conditions(truth, ratings, patients)
    assert found.aucs.ravel() == pytest.approx(aucs(patients >= 0))
    assert found.covariances.reshape(4, 4) == pytest.approx(np.cov(left_out.T, bias=True) * (len(left_out) - 1))


def test_a_copy_of_each_lesion_in_the_same_patient_adds_no_evidence():
    twice = np.repeat(np.arange(len(TRUTH)), 2)
    assert compare_conditions(TRUTH[twice], RATINGS[..., twice], twice).difference.p == pytest.approx(0.05166569)


def test_one_reader_gets_a_normal_test_over_cases():
    found = compare_conditions(TRUTH, RATINGS[:, :1])
    (first, between), (_, second) = found.covariances.reshape(2, 2)
    z = (found.aucs[1, 0] - found.aucs[0, 0]) / math.sqrt(first + second - 2 * between)
    assert found.difference.p == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert compare_conditions(TRUTH, RATINGS).of_reader(0).difference.p == pytest.approx(found.difference.p)


def test_a_negative_covariance_leaves_a_paired_t_test_over_readers():
    aucs = np.array([[0.7, 0.8, 0.75], [0.78, 0.83, 0.85]])
    covariances = np.zeros((2, 3, 2, 3))
    covariances[0, :, 1] = 1e-3
    covariances[1, :, 0] = 1e-3
    assert Comparison(aucs, covariances).difference.p == pytest.approx(stats.ttest_rel(*aucs).pvalue)


def test_identical_readers_have_infinite_degrees_of_freedom():
    found = compare_conditions(TRUTH, RATINGS[:, [0, 0, 0]]).difference
    assert found.degrees_of_freedom == math.inf
    assert found.p == pytest.approx(compare_conditions(TRUTH, RATINGS[:, :1]).difference.p)


def test_no_variance_never_gives_a_small_p():
    assert compare_conditions(TRUTH, RATINGS[[0, 0]]).difference.p == 1
    from_chance_to_perfect = np.stack([np.zeros((3, len(TRUTH))), np.tile(TRUTH, (3, 1))])
    assert math.isnan(compare_conditions(TRUTH, from_chance_to_perfect).difference.p)


def test_one_cancer_is_refused():
    with pytest.raises(MammoviewError, match="each truth"):
        compare_conditions(TRUTH[:70], RATINGS[..., :70])


def test_null_studies_are_rejected_one_time_in_twenty():
    assert 0.03 < rejected_share(DESIGNS[2], 1000) < 0.07
