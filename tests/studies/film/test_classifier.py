from dataclasses import replace

import numpy as np

from mammoview.exchange.pair_table import read_pairs
from mammoview.features.texture import Cooccurrence
from mammoview.studies.film.classifier import folds_of, samples_of
from mammoview.studies.film.measuring import measure_pair


def test_both_images_are_asked_about_the_same_places_and_a_subject_is_held_out_whole(simulated):
    result = measure_pair(read_pairs(simulated / "pairs.csv")[0], Cooccurrence())
    film, ffdm = result.false_specks
    assert film.shape == ffdm.shape == result.specks[0].shape
    assert np.corrcoef(film[:, 1], ffdm[:, 1])[0, 1] > 0.6
    assert len(set(folds_of(samples_of([result])[0]))) == 5

    samples, _ = samples_of([result, replace(result, subject="another"), result])
    assert len(set(zip(samples.subjects, folds_of(samples)))) == 2
