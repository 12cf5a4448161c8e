from dataclasses import replace

import numpy as np
import pytest

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import Pair, pairs_of, read_pairs, write_pairs
from mammoview.model.contour import Box
from tests import making


def test_two_folders_pair_by_name(tmp_path):
    for name in ("a/Case1_film.png", "a/case2.png", "b/case1-FFDM.png"):
        write_png(tmp_path / name, making.ramp())
    pair, alone = pairs_of(tmp_path / "a", tmp_path / "b")
    assert pair.film.name == "Case1_film.png"
    assert pair.ffdm.name == "case1-FFDM.png"
    assert "no partner" in alone.cause


def test_numbers_are_not_run_together_and_a_name_that_two_images_share_pairs_none(tmp_path):
    films = ("1_11", "11_1", "2_13", "L_CC", "twice", "twice-film")
    digitals = ("1-11", "11_1", "21_3", "LCC", "twice")
    for folder, names in (("film", films), ("ffdm", digitals)):
        for name in names:
            write_png(tmp_path / folder / f"{name}.png", making.ramp())
    found = pairs_of(tmp_path / "film", tmp_path / "ffdm")
    pairs = [(pair.film.stem, pair.ffdm.stem) for pair in found if isinstance(pair, Pair)]
    assert pairs == [("1_11", "1-11"), ("11_1", "11_1"), ("L_CC", "LCC")]
    assert sum(isinstance(one, Skipped) for one in found) == 5


def test_a_written_table_reads_back_with_its_regions_and_landmarks(tmp_path):
    landmarks = (np.array([(1.5, 2), (30, 40)]), np.array([(-5, 6), (70, 80.25)]))
    pair = Pair("", "=1", tmp_path / "a" / "f.png", tmp_path.parent / "d.png", subject="s", landmarks=landmarks)
    pair = replace(pair, box=Box(1, 2, 3, 4), film_box=Box(5, 6, 7, 8.125), film_outline=making.circle(9, (20, 20)))
    write_pairs(tmp_path / "pairs.csv", [pair])
    (read,) = read_pairs(tmp_path / "pairs.csv")
    assert replace(read, where="") == pair
    assert np.array_equal(read.landmarks, landmarks)


@pytest.mark.parametrize(
    "cells",
    [{"film_outline": "1 2 3"}, {"ffdm_outline": "1,5 2,5 3,5"}, {"film_landmarks": "1 2 3 4"}, {"film_box_x0": 3}],
)
def test_a_bad_region_costs_only_its_row_and_is_named(tmp_path, cells):
    files = {"film": "f.png", "ffdm": "d.png"}
    bad, good = read_pairs(making.write_rows(tmp_path / "pairs.csv", [files | cells, files]))
    assert next(iter(cells)) in bad.cause
    assert isinstance(good, Pair)
