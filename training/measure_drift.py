"""Write resources/drift.npy: how one mass's margin features vary with what should not matter. See docs/training.md.

The default score is penalised for leaning on directions that vary. No label is read.
"""

import argparse
from pathlib import Path

import numpy as np

from mammoview.detection.segment import segment
from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.model.contour import Box
from mammoview.phantoms.variation import resampled, retoned, sharpened
from mammoview.retrieval.learning import IMAGE_KEYS
from mammoview.retrieval.measured import measure_on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a lesion table of CBIS-DDSM masses, with a box in every row")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    changes = []
    for record in list(read_lesion_table(options.table, labels=False))[::2]:
        assert isinstance(record, Record)
        assert record.box
        image = record.open().read()
        box = record.box
        before = measure_on(image, segment(image.tissue, box)).measures.values
        other = retoned(image, gamma=rng.lognormal(0, 0.45))
        other = sharpened(
            other, gain=rng.uniform(-0.5, 1.2), sigma_mm=rng.uniform(0.3, 0.8), evening=rng.uniform(0, 0.6)
        )
        other, scale = resampled(other, rng.uniform(0.15, 0.3))
        corners = (np.array([box.low, box.high]) + rng.normal(0, 0.05, (2, 2)) * box.size + 0.5) * scale - 0.5
        after = measure_on(other, segment(other.tissue, Box.around(corners))).measures.values
        changes.append([after.get(key, np.nan) - before.get(key, np.nan) for key in IMAGE_KEYS])
    change = np.nan_to_num(changes)
    np.save(options.out, (change.T @ change / len(change)).astype(np.float32))


if __name__ == "__main__":
    main()
