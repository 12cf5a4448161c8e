import numpy as np

from mammoview.features.histology import field_vector
from mammoview.phantoms.slides import PATTERNS, make_slide


def test_features_withstand_a_paler_stain_and_another_lamp():
    rng = np.random.default_rng(0)
    patterns = PATTERNS["synthetic glandular"].values()
    fields = [picture for pattern in patterns for picture in make_slide(rng, pattern, 3)]
    vectors = np.array([field_vector(picture) for picture in fields])
    paler = 244 * (fields[0] / 255) ** 0.65
    restained = field_vector((paler * (1, 0.92, 0.85)).astype("u1"))
    distances = np.abs((vectors - restained) / vectors.std(axis=0)).mean(axis=1)
    assert distances.argmin() == 0
