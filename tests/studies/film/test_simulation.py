import json

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree

from tests.making import read_rows, write_rows


def test_a_simulation_that_failed_can_be_run_again(table, tmp_path, command):
    arguments = "simulate", table.parent / "1.png", "-o", tmp_path / "pairs", "--pairs", 1
    status, _, _ = command(*arguments)
    assert status == 1
    status, _, _ = command(*arguments, "--spacing", 0.25)
    assert status == 0


def test_a_warped_pair_is_stored_with_its_truth_and_compare_finds_it(tmp_path, command):
    command("simulate", "-o", tmp_path, "--pairs", 1, "--warp", 8)
    (row,) = read_rows(tmp_path / "pairs.csv")
    truth = np.loadtxt(tmp_path / row["truth"], delimiter=",", skiprows=1)
    table = write_rows(tmp_path / "bare.csv", [{"film": row["film"], "ffdm": row["ffdm"]}])
    status, _, _ = command("compare", table, "-o", tmp_path / "out")
    assert status == 0

    (pair,) = json.loads((tmp_path / "out" / "summary.json").read_text())["pairs"]
    grid = np.array(pair["grid"])
    errors = LinearNDInterpolator(truth[:, :2], truth[:, 2:])(grid[:, :2]) - grid[:, 2:]
    assert np.nanmean(np.hypot(*errors.T)) * 0.1 < 0.1
    assert pair["warp_mm"] > 2
    gaps, _ = KDTree(grid[:, 2:]).query(grid[:, 2:], k=2)
    assert gaps.max() * 0.1 <= 10
