import numpy as np

from mammoview.exchange.pair_table import read_pairs
from mammoview.features.texture import Cooccurrence
from mammoview.studies.film.classifier import folds_of, samples_of
from mammoview.studies.film.measuring import measure_pair


def test_an_object_and_its_counterpart_share_a_fold(simulated):
    result = measure_pair(read_pairs(simulated / "pairs.csv")[0], Cooccurrence())
    film, ffdm = folds_of(samples_of([result], np.array(["one"]), ["key"]))
    true_marks = len(result.specks[0])  # They come before the false ones.
    assert film[:true_marks].tolist() == ffdm[:true_marks].tolist()
    assert film[true_marks:].tolist() == ffdm[true_marks:][result.nearest_false].tolist()
    assert len(set(film)) == 5
