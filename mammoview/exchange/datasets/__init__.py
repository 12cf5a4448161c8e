"""Public data sets in the layout that their publishers use. Each module recognises a folder and lists its masses."""

from mammoview.exchange.datasets import bcdr, cbis, cdd, ddsm, inbreast, mias

SETS = (cbis, mias, inbreast, bcdr, ddsm, cdd)
NAMES = "CBIS-DDSM, MIAS, INbreast, BCDR, DDSM or CDD-CESM"
