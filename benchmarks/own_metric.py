"""A metric such as a user would write."""

from mammoview.retrieval.lesion_crop import LesionCrop


def density_and_shape(crop: LesionCrop) -> list[float]:
    inside = crop.values[crop.mask]
    return [inside.mean(), inside.std(), crop.measures["compactness"]]
