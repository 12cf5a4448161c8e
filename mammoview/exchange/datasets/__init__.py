"""Public data sets in the layout that their publishers use. Each module recognises a folder and lists its masses."""

from pathlib import Path

from mammoview.exchange.datasets import bcdr, cbis, cdd, ddsm, inbreast, mias

SETS = (cbis, mias, inbreast, bcdr, ddsm, cdd)
NAMES = "CBIS-DDSM, MIAS, INbreast, BCDR, DDSM or CDD-CESM"


def is_a_sets_table(path: Path) -> bool:
    """Whether this one file lists a set's lesions, and so may be given in the place of its folder."""
    return any(module.recognises([path]) for module in (cbis, bcdr, cdd))
