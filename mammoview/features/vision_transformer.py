"""The forward pass of DINOv2 (Oquab and others 2023), from weights as Hugging Face's `Dinov2Model` names them."""

from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image

from mammoview.model.arrays import Array

# The publisher's preprocessing.
_SHORTEST_SIDE = 256
_CROP_SIDE = 224
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_SD = np.array([0.229, 0.224, 0.225], np.float32)
_NORM_EPSILON = 1e-6


class VisionTransformer:
    """Tokens are (token, channel), the class token first and then the patches by rows."""

    def __init__(self, weights: Mapping[str, Array], heads: int) -> None:
        self._weights = weights
        self._heads = heads
        self._layers = sum(name.endswith(".norm1.weight") for name in weights)
        self._patch_side = weights["embeddings.patch_embeddings.projection.weight"].shape[-1]
        self._positions = _resized_positions(weights["embeddings.position_embeddings"][0], self._patch_side)

    def vector(self, rgb: Array) -> Array:
        """The class token of an 8-bit RGB picture of any size."""
        tokens = self._embedded(_prepared(rgb))
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(self._normalised(tokens, f"{layer}.norm1"), f"{layer}.attention")
            tokens += attended * self._weights[f"{layer}.layer_scale1.lambda1"]
            hidden = _gelu(self._linear(self._normalised(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
            tokens += self._linear(hidden, f"{layer}.mlp.fc2") * self._weights[f"{layer}.layer_scale2.lambda1"]
        return self._normalised(tokens[0], "layernorm")

    def _embedded(self, picture: Array) -> Array:
        across = _CROP_SIDE // self._patch_side
        grid = picture.reshape(across, self._patch_side, across, self._patch_side, 3)
        patches = grid.transpose(0, 2, 4, 1, 3).reshape(across * across, -1)  # Each as (colour, y, x).
        patch_tokens = self._linear(patches, "embeddings.patch_embeddings.projection")
        return np.vstack([self._weights["embeddings.cls_token"][0], patch_tokens]) + self._positions

    def _attention(self, tokens: Array, name: str) -> Array:
        from scipy.special import softmax

        def by_head(part: str) -> Array:
            projected = self._linear(tokens, f"{name}.attention.{part}")
            return projected.reshape(len(tokens), self._heads, -1).transpose(1, 0, 2)

        queries = by_head("query")
        scores = queries @ by_head("key").transpose(0, 2, 1) * queries.shape[-1] ** -0.5
        mixed = softmax(scores, axis=-1) @ by_head("value")
        return self._linear(mixed.transpose(1, 0, 2).reshape(tokens.shape), f"{name}.output.dense")

    def _linear(self, tokens: Array, name: str) -> Array:
        weight = self._weights[f"{name}.weight"]
        return tokens @ weight.reshape(len(weight), -1).T + self._weights[f"{name}.bias"]

    def _normalised(self, tokens: Array, name: str) -> Array:
        centred = tokens - tokens.mean(axis=-1, keepdims=True)
        scaled = centred / np.sqrt(tokens.var(axis=-1, keepdims=True) + _NORM_EPSILON)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _prepared(rgb: Array) -> Array:
    """The middle of the picture, as (224, 224, 3) in SDs of ImageNet."""
    rows, columns = (_SHORTEST_SIDE * side // min(rgb.shape[:2]) for side in rgb.shape[:2])
    resized = np.asarray(Image.fromarray(rgb).resize((columns, rows), Image.Resampling.BICUBIC))
    top = (rows - _CROP_SIDE) // 2
    left = (columns - _CROP_SIDE) // 2
    middle = resized[top : top + _CROP_SIDE, left : left + _CROP_SIDE]
    return (middle.astype(np.float32) / 255 - _MEAN) / _SD


def _resized_positions(positions: Array, patch_side: int) -> Array:
    """They were learned on a finer grid of patches than the crop has."""
    learned_across = round((len(positions) - 1) ** 0.5)
    across = _CROP_SIDE // patch_side
    planes = np.ascontiguousarray(positions[1:].T).reshape(-1, learned_across, learned_across)
    resized = np.array([cv2.resize(plane, (across, across), interpolation=cv2.INTER_CUBIC) for plane in planes])
    return np.vstack([positions[:1], resized.reshape(len(planes), -1).T])


def _gelu(values: Array) -> Array:
    from scipy.special import erf

    return values * (1 + erf(values * 0.5**0.5)) / 2
