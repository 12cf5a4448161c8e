"""The forward pass, against values from Hugging Face's `Dinov2Model` and its image processor (transformers 5.17)."""

import pytest

from mammoview.features.vision_transformer import VisionTransformer
from mammoview.studies.slides.encoders import pretrained_encoder
from tests import tiny_encoder

USERS_OWN = pretrained_encoder()
"""Looked up before the tests are given a data folder of their own."""


def test_a_tiny_model_gives_the_reference_values():
    network = VisionTransformer(tiny_encoder.weights(), tiny_encoder.HEADS)
    expected = [0.21426, 0.72344, -0.85532, 0.51891, -0.17021, -0.00648, 0.81701, -0.12939]
    assert network.vector(tiny_encoder.picture()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not USERS_OWN.weights.exists(), reason="run `mammoview slides get-encoder` first")
def test_the_published_weights_give_the_reference_values():
    vector = USERS_OWN.vector(tiny_encoder.picture())
    assert vector.shape == (384,)
    assert vector[:6] == pytest.approx([-1.2617, 2.2731, -0.9640, -1.1844, 0.8892, 0.1130], abs=1e-3)
