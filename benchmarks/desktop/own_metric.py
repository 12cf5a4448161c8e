"""A user's metric, which the build runs. Being inside the build, it also tries what the source imports."""

from pathlib import Path

from mammoview.retrieval.lesion_crop import LesionCrop

# The statements are written by `commands.own_metrics`. One that the build cannot run ends the command with its name.
for statement in Path("imports.txt").read_text("utf-8").splitlines():
    exec(statement, {})


def density(crop: LesionCrop) -> list[float]:
    inside = crop.values[crop.mask]
    return [inside.mean(), inside.std()]
