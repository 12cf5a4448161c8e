from dataclasses import replace

import numpy as np

from mammoview.library import checks
from mammoview.library.entries import remeasured
from mammoview.library.searching import open_search
from mammoview.model.contour import Contour
from mammoview.store.library import Library


def test_duplicates_and_atypical_cases_are_listed(library):
    store = Library(library)
    entries = list(store)
    search = open_search(store)
    answers = search.pool().calibration(15).held_out
    typical = entries[answers.rows[np.where(answers.truth, 1, answers.score).argmin()]]
    assert checks.duplicates(store, search) == {}

    twin = remeasured(replace(entries[0], id="twin"), Contour(entries[0].contour.points + 2))
    store.put([twin, replace(typical, labels=replace(typical.labels, diagnosis="malignant"))])
    assert set(checks.duplicates(store, open_search(store))) == {"twin", entries[0].id}
    assert checks.atypical(open_search(store))[typical.id] == "looks benign"
