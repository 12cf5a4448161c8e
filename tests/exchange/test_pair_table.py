from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.outputs import write_png
from mammoview.exchange.pair_table import Pair, pairs_of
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
