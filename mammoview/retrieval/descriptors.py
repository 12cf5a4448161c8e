"""The BI-RADS shape and margin that the likeness networks would give a mass."""

import numpy as np

from mammoview.features.catalogue import MARGIN_CHANCES, SHAPE_CHANCES, columns_of
from mammoview.model.arrays import Array
from mammoview.model.labels import MARGINS, SHAPES, Labels

_ROUND_FROM = 0.95


def suggested_labels(features: Array) -> Labels:
    """From the stored features of its views, (view, feature). Empty for a shape with no image."""
    shapes = dict(zip(SHAPES, features[:, columns_of(SHAPE_CHANCES)].mean(axis=0)))
    margins = dict(zip(MARGINS, features[:, columns_of(MARGIN_CHANCES)].mean(axis=0)))
    if np.isnan(shapes["oval"]):
        return Labels()
    shapes["oval"] += shapes.pop("lobulated")  # BI-RADS has counted gentle lobes as oval since its fifth edition.
    shape = max(shapes, key=shapes.__getitem__)
    across, longest = features[:, columns_of(["perpendicular_mm", "diameter_mm"])].T
    if shape == "oval" and (across > _ROUND_FROM * longest).all():  # Round is rare, so the networks never dare it.
        shape = "round"
    return Labels(shape=shape, margin=max(margins, key=margins.__getitem__))
