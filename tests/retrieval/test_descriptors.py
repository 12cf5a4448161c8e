from dataclasses import replace

from mammoview.features.catalogue import COLUMN
from tests.retrieval.answered import SEARCH, SURE


def test_lobulated_is_suggested_as_oval_or_round():
    features = SURE.features.copy()
    for shape, chance in (("round", 0.1), ("oval", 0.2), ("lobulated", 0.3), ("irregular", 0.4)):
        features[COLUMN[f"network_{shape}"]] = chance
    for across, shape in ((0.7, "oval"), (0.97, "round")):
        features[COLUMN["perpendicular_mm"]] = across * features[COLUMN["diameter_mm"]]
        assert SEARCH.answer([replace(SURE, features=features)]).suggested.shape == shape
