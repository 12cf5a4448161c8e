"""The command `agreement`: its figures, what it matches, and its consensus."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from mammoview.exchange.outputs import write_png
from mammoview.imaging.masks import dice, fill
from mammoview.library.importing import add_source
from mammoview.review.sharing import save_annotations
from mammoview.store.library import Library
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows

ANN = "bbbbmmmbmb"
BOB = "bbmbmmbbmb"


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def agree(command, out):
    def run(*arguments):
        status, _, errors = command("agreement", *arguments, "-o", out)
        assert (status, errors) == (0, "")
        return json.loads((out / "summary.json").read_text())

    return run


@pytest.fixture
def exported(command, tmp_path_factory):
    def export(*arguments):
        folder = tmp_path_factory.mktemp("export")
        status, _, errors = command("export", *arguments, "-o", folder)
        assert (status, errors) == (0, "")
        return folder, read_rows(folder / "lesions.csv")

    return export


def two_readers(images, **bobs):
    """Both outline one mass, and only Ann a second."""
    rows = [
        ring_row("a1", "A-CC.dcm", 8, author="ann", diagnosis="benign"),
        ring_row("b1", "A-CC.dcm", **{"radius": 10, "author": "bob", "diagnosis": "benign", **bobs}),
        ring_row("a2", "A-CC.dcm", 5, (48, 48), author="ann", diagnosis="malignant"),
    ]
    return write_rows(images / "t.csv", rows)


def test_dice_and_distance_of_known_contours_and_a_miss_that_is_counted(agree, images):
    summary = agree(two_readers(images))
    assert summary["dice"] == pytest.approx(2 * 64 / 164)
    assert summary["dice_with_missed"] == pytest.approx(64 / 164)
    assert summary["hausdorff_mm"] == pytest.approx(1.0)
    assert summary["missed_by"] == {"ann": 0, "bob": 1}
    assert summary["intervals"]["dice"] is None


def test_kappa_of_one_category_is_said_to_be_undefined(agree, images, out):
    summary = agree(two_readers(images))
    assert summary["kappa"] == {"diagnosis": None}
    assert "benign" in summary["kappa_undefined"]["diagnosis"]
    assert read_rows(out / "tables" / "labels.csv")[0]["Kappa"] == "undefined"


@pytest.mark.parametrize("layout", ["two tables", "one table, same ids", "one table, by lesion", "by patient"])
def test_tables_of_labels_alone(agree, tmp_path, layout):
    tables = {}
    for author, words in (("ann", ANN), ("bob", BOB)):
        for number, word in enumerate(words):
            row = {"id": number, "author": author, "diagnosis": word}
            if layout in ("one table, by lesion", "by patient"):
                row |= {"id": f"{author}{number}", "patient" if layout == "by patient" else "lesion": f"m{number}"}
            tables.setdefault(author if layout == "two tables" else "all", []).append(row)
    summary = agree(*(write_rows(tmp_path / f"{name}.csv", rows) for name, rows in tables.items()))
    assert summary["kappa"]["diagnosis"] == pytest.approx(cohen_kappa_score(list(ANN), list(BOB)))
    assert summary["dice"] is None
    low, high = summary["intervals"]["kappa"]["diagnosis"]
    assert low < summary["kappa"]["diagnosis"] <= high


@pytest.mark.parametrize("folder", ["images", "not there"])
def test_a_second_table_may_only_repeat_the_ids_and_labels_need_no_image(agree, images, tmp_path, folder):
    names = ["A-CC", "A-MLO", "B-CC", "B-MLO"]
    ann = [{"id": n, "image": f"{folder}/{n}.dcm", "author": "ann", "diagnosis": w} for n, w in zip(names, "bbmm")]
    bob = [{"id": name, "author": "bob", "diagnosis": word} for name, word in zip(names, "bmmm")]
    summary = agree(write_rows(tmp_path / "ann.csv", ann), write_rows(tmp_path / "bob.csv", bob))
    assert summary["kappa"]["diagnosis"] == pytest.approx(0.5)


def test_categories_are_weighted_by_their_order(agree, tmp_path):
    scale = ["2", "3", "4A", "4B", "4C", "5"]
    first = [0, 1, 2, 3, 4, 5, 5, 0]
    second = [1, 1, 3, 3, 5, 4, 5, 0]
    rows = [
        {"id": number, "author": author, "birads": scale[step]}
        for author, steps in (("ann", first), ("bob", second))
        for number, step in enumerate(steps)
    ]
    summary = agree(write_rows(tmp_path / "t.csv", rows))
    assert summary["kappa"]["birads"] == pytest.approx(cohen_kappa_score(first, second, weights="linear"))
    assert summary["kappa_unweighted"]["birads"] == pytest.approx(cohen_kappa_score(first, second))


def test_repeating_each_patients_lesion_does_not_narrow_the_interval(agree, tmp_path):
    def interval(views):
        rows = [
            {"id": f"{number}{view}", "author": author, "patient": number, "view": view, "diagnosis": word}
            for author, words in (("ann", ANN), ("bob", BOB))
            for number, word in enumerate(words)
            for view in views
        ]
        return agree(write_rows(tmp_path / "t.csv", rows))["intervals"]["kappa"]["diagnosis"]

    assert interval(["CC", "MLO", "ML"]) == pytest.approx(interval(["CC"]))


def test_masks_are_matched_by_overlap_where_readers_numbered_them_otherwise(agree, images):
    shapes = {"ann": [(8, (18, 18)), (6, (46, 46))], "bob": [(7, (47, 45)), (9, (19, 18))]}
    masks = {author: [fill(circle(*ring), (64, 64)) for ring in rings] for author, rings in shapes.items()}
    for author, both in masks.items():
        for number, mask in enumerate(both):
            write_png(images / f"{author}{number}.png", mask.astype("u1") * 255)
        rows = [{"id": key, "image": "A-CC.dcm", "mask": f"{author}{key}.png", "author": author} for key in (0, 1)]
        write_rows(images / f"{author}.csv", rows)
    expected = np.mean([dice(one, other) for one, other in zip(masks["ann"], masks["bob"][::-1])])
    assert agree(images / "ann.csv", images / "bob.csv")["dice"] == pytest.approx(expected, abs=0.01)


def test_a_shared_name_counts_even_if_the_contours_do_not_meet(agree, images):
    rows = [
        ring_row("a", "A-CC.dcm", author="ann", lesion="m"),
        ring_row("b", "A-CC.dcm", 5, (50, 50), author="bob", lesion="m"),
    ]
    assert agree(write_rows(images / "t.csv", rows))["dice"] == 0


def test_one_large_contour_matches_only_one_of_two_small_ones(agree, images):
    rows = [
        ring_row("a", "A-CC.dcm", 16, (30, 30), author="ann"),
        ring_row("b", "A-CC.dcm", 7, (22, 30), author="bob"),
        ring_row("c", "A-CC.dcm", 6, (38, 30), author="bob"),
    ]
    summary = agree(write_rows(images / "t.csv", rows))
    assert summary["dice"] == pytest.approx(2 * 49 / (49 + 256))
    assert summary["missed_by"] == {"ann": 1, "bob": 0}


def test_a_miss_needs_a_sign_that_the_reader_read_the_image(agree, images):
    rows = [
        *read_rows(two_readers(images))[:2],
        ring_row("a2", "A-MLO.dcm", author="ann"),
        ring_row("a3", "B-CC.dcm", author="ann"),
        {"id": "b3", "image": "B-CC.dcm", "author": "bob"},
    ]
    table = write_rows(images / "t.csv", rows)
    assert [agree(table)[key] for key in ("missed", "read_once")] == [1, 1]
    assert [agree(table, "--all-read")[key] for key in ("missed", "read_once")] == [2, 0]


def test_another_spelling_is_no_other_reader(agree, images, exported):
    rows = [
        *read_rows(two_readers(images)),
        ring_row("a3", "B-CC.dcm", author="ANN."),
        ring_row("b3", "B-CC.dcm", 9, author="bob"),
    ]
    table = write_rows(images / "t.csv", rows)
    assert agree(table, "--settle", "majority")["readers"] == ["ann", "bob"]
    assert [row["author"] for row in exported(table, "--keep-identity")[1]] == ["ann", "consensus", "consensus"]


def test_a_row_without_an_author_is_no_reader(command, images, out):
    status, _, errors = command("agreement", two_readers(images, author=""), "-o", out)
    assert status == 1
    assert "need an author" in errors


def test_a_bad_row_is_listed_and_the_report_says_so(command, images, out):
    rows = [*read_rows(two_readers(images)), ring_row("b2", "A-CC.dcm", 5, (48, 48), author="bob", diagnosis="odd")]
    status, _, errors = command("agreement", write_rows(images / "t.csv", rows), "-o", out)
    assert status == 1
    assert "odd" in errors
    assert any("1 bad row" in note for note in json.loads((out / "summary.json").read_text())["notes"])


def test_three_readers_get_fleiss_kappa_and_a_majority(agree, tmp_path, out):
    words = {"ann": "bbmm", "bob": "bmmm", "cat": "bbbm"}
    rows = [{"id": key, "author": name, "diagnosis": word} for name in words for key, word in enumerate(words[name])]
    summary = agree(write_rows(tmp_path / "t.csv", rows), "--settle", "majority")
    assert summary["kappa"]["diagnosis"] == pytest.approx(1 / 3)
    settled = {row["rows"]: row["diagnosis"][0] for row in read_rows(out / "consensus.csv")}
    assert settled == {"0": "b", "1": "b", "2": "m", "3": "m"}


def test_annotation_files_count_neither_a_copy_nor_an_older_state(agree, start, images, tmp_path, exported):
    ann = start("ann", tmp_path / "ann.sqlite").open(images)
    bob = start("bob", tmp_path / "bob.sqlite").open(images)
    ann.draw(6, diagnosis="benign")
    ann.draw(5, view="MLO")
    bob.draw(10, diagnosis="benign")
    ann.send_to(bob, tmp_path / "ann.mvann")
    bob.review.select(next(one.id for one in bob.outlines if one.image == bob.image("MLO").identity))
    bob.review.labelling.relabel(diagnosis="benign")
    ann.review.select(ann.outlines[0].id)
    ann.review.correct("Redraw", circle(8, (20, 20), 12))
    files = [tmp_path / f"{name}.mvann" for name in ("ann", "bob")]
    for program, file in zip((ann, bob), files):
        save_annotations(program.review.annotations.source(), None, file)

    assert agree(*files)["hausdorff_mm"] is None
    summary = agree(*files, "--images", images, "--settle", "majority")
    assert summary["dice"] == pytest.approx(2 * 64 / 164)
    assert summary["hausdorff_mm"] == pytest.approx(1.0)
    assert summary["missed_by"] == {"ann": 0, "bob": 1}
    assert [row["author"] for row in exported(images)[1]] == ["consensus"]


def test_a_tie_is_only_settled_by_a_reader_who_is_named(command, agree, images, out, exported):
    table = two_readers(images, diagnosis="malignant")
    _, said, _ = command("agreement", table, "-o", out, "--settle", "staple")
    assert "tied on Diagnosis" in said
    assert "as many readers marked it as did not" in said
    assert len(exported(table)[1]) == 3

    before = agree(table)
    after = agree(table, "--settle", "majority", "--reader", "bob")
    assert after["settled"] == 2
    assert [after[key] for key in ("readers", "dice")] == [before[key] for key in ("readers", "dice")]
    (row,) = exported(table)[1]
    assert [row[name] for name in ("id", "author", "diagnosis")] == ["a1", "consensus", "malignant"]
    assert len(exported(table, "--as-written")[1]) == 3


def test_an_exported_consensus_is_no_reader_and_stays_settled(agree, images, exported, tmp_path, monkeypatch):
    table = two_readers(images)
    before = agree(table, "--settle", "majority")
    folder, rows = exported(table, "--every-reader")
    assert len(rows) == 4
    assert len(exported(folder / "lesions.csv")[1]) == 2

    monkeypatch.setenv("MAMMOVIEW_HOME", str(tmp_path / "elsewhere"))
    after = agree(folder)
    assert len(after["readers"]) == 2
    assert after["dice"] == pytest.approx(before["dice"])
    assert after["settled"] == 1


def test_table_commands_and_libraries_follow_the_consensus_in_and_out(agree, command, images, tmp_path):
    table = two_readers(images, diagnosis="malignant")
    library = tmp_path / "l.mvlib"

    def voting():
        assert not add_source(library, table).conflicts
        return {
            one.id: (one.labels.diagnosis, round(one.contour.area / 3)) for one in Library(library) if not one.excluded
        }

    as_read = voting()
    agree(table, "--settle", "reader", "--reader", "bob")
    assert voting() == {"a1": ("malignant", 100)}
    command("features", table, "-o", tmp_path / "f.csv")
    assert [float(row["area_px"]) for row in read_rows(tmp_path / "f.csv")] == [pytest.approx(300)]

    two_readers(images, diagnosis="malignant", radius=11)
    assert agree(table)["settled"] == 1
    assert voting() == {"a1": as_read["a1"]}


def test_one_readers_table_and_a_table_of_pathology_take_the_consensus_alone(agree, images, exported, tmp_path):
    ann, bob, _ = read_rows(two_readers(images, margin="obscured"))
    tables = [write_rows(images / f"{row['author']}.csv", [row]) for row in (ann, bob)]
    agree(*tables, "--settle", "majority")
    proven = write_rows(images / "p.csv", [ring_row("p", "A-CC.dcm", 7, diagnosis="malignant", proof="biopsy")])
    for table, diagnosis in ((tables[0], "benign"), (proven, "malignant")):
        add_source(table.with_suffix(".mvlib"), table)
        (entry,) = Library(table.with_suffix(".mvlib"))
        assert entry.contour.area == pytest.approx(3 * 81, rel=0.02)
        assert (entry.labels.diagnosis, entry.labels.margin) == (diagnosis, "obscured")
        assert [row["diagnosis"] for row in exported(table)[1]] == [diagnosis]


def test_the_manuals_commands_lead_to_the_consensus(command, images, monkeypatch):
    ann, bob, _ = read_rows(two_readers(images, diagnosis="malignant"))
    for row in (ann, bob):
        write_rows(images / f"{row['author']}.csv", [row])
    manual = (Path(__file__).parents[2] / "docs" / "agreement.md").read_text("utf-8")
    monkeypatch.chdir(images)
    for line in manual.splitlines():
        if line.startswith("mammoview "):
            assert command(*shlex.split(line)[1:])[0] == 0
    assert [(row["author"], row["diagnosis"]) for row in read_rows(images / "consensus" / "lesions.csv")] == [
        ("consensus", "benign")
    ]


def test_the_report_names_no_patient_and_no_image_file(agree, images, out):
    rows = [row | {"patient": "Jane-Doe"} for row in read_rows(two_readers(images))]
    agree(write_rows(images / "t.csv", rows), "--settle", "majority")
    for file in (path for path in out.rglob("*") if path.suffix in (".csv", ".json", ".html")):
        assert "Jane-Doe" not in file.read_text()
        assert "A-CC" not in file.read_text()
