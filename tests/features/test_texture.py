"""Co-occurrence features, with mahotas and scikit-image as the oracles."""

import itertools

import mahotas
import numpy as np
import pytest
from skimage.feature import graycomatrix

from mammoview.features import texture


@pytest.mark.parametrize(("angle", "distance"), list(itertools.product(texture.DIRECTIONS, (1, 16))))
def test_cooccurrence_agrees_with_mahotas(phantom, angle, distance):
    setting = texture.Cooccurrence(distance, angle, 64)
    grey = setting.quantised(texture.normalised(phantom.pixels[350:520, 100:290].astype("f4"))[0])
    ours = texture.texture_features(setting.matrix(grey))
    direction = {0: 0, 135: 1, 90: 2, 45: 3}[angle]
    theirs = mahotas.features.haralick(grey, distance=distance, use_x_minus_y_variance=True)[direction]
    order = {
        "ENER": 0,
        "COR": 2,
        "INVD": 4,
        "SMAV": 5,
        "SMVR": 6,
        "SMEN": 7,
        "ENTR": 8,
        "DFVR": 9,
        "DFEN": 10,
        "ICO1": 11,
        "ICO2": 12,
    }
    assert {key: ours[key] for key in order} == pytest.approx({key: theirs[index] for key, index in order.items()})
    assert ours["DFAV"] ** 2 + ours["DFVR"] == pytest.approx(theirs[1])


def test_the_matrix_agrees_with_scikit_image_and_a_plane_is_removed_exactly():
    grey = np.random.default_rng(0).integers(0, 256, (60, 70)).astype("u1")
    theirs = graycomatrix(grey, [16], [0], symmetric=True, normed=True)[..., 0, 0]
    assert texture.Cooccurrence().matrix(grey) == pytest.approx(theirs)
    y, x = np.indices((90, 120), "f4")
    assert texture.background(0.3 * x - 0.2 * y) == pytest.approx(0.3 * x - 0.2 * y, abs=1e-3)
