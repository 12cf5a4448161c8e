import pickle
import tracemalloc

import numpy as np
import pytest

from mammoview.batch.resuming import first_format_recipe, recipe
from mammoview.exchange.lesion_table import outline_text, read_lesion_table
from mammoview.exchange.sources import read_source
from mammoview.exchange.tables import read_table, write_table
from mammoview.model.contour import Contour


def circle(radius):
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    return Contour((500 + radius * np.column_stack([np.cos(angles), np.sin(angles)])).round(2))


def test_long_outlines_are_not_held_and_come_back_exactly(tmp_path):
    table = tmp_path / "lesions.csv"
    write_table(table, ("id", "outline"), ([radius, outline_text(circle(radius))] for radius in range(100, 200)))
    written = list(read_lesion_table(table))
    read_source(table)  # So that its imports are not counted.

    tracemalloc.start()
    rows = read_source(table)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert held < sum(row.outline.points.nbytes for row in written) / 4
    assert [row.outline for row in rows] == [circle(radius) for radius in range(100, 200)]
    assert recipe(rows[0], "") == recipe(written[0], "")
    assert first_format_recipe(rows[0], "") == first_format_recipe(written[0], "")
    assert pickle.loads(pickle.dumps(rows[-1])).outline == circle(199)


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "cp1252", "utf_16"])
def test_a_letter_far_down_a_long_table_tells_its_encoding(tmp_path, encoding):
    lines = ["id,notes", *(f"{number},{'plain ' * 2000}" for number in range(100)), "last,Müller’s café"]
    (tmp_path / "long.csv").write_text("\n".join(lines), encoding)
    *_, last = read_table(tmp_path / "long.csv", ["id"])
    assert last.text("notes") == "Müller’s café"
