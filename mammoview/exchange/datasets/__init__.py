"""Public data sets in the layout that their publishers use. Each module recognises a folder and lists its masses."""

from mammoview.exchange.datasets import bcdr, cbis, ddsm, inbreast, mias

SETS = (cbis, mias, inbreast, bcdr, ddsm)
NAMES = "CBIS-DDSM, MIAS, INbreast, BCDR or DDSM"
