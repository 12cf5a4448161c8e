"""A biopsy stays with the diagnosis that it proved, and with its vote, whatever is added or merged."""

import shutil

import pytest

from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.review.exports import export_paths
from mammoview.review.library_export import export_library
from mammoview.store.library import Library
from tests import making
from tests.headless import ring_row, small_cases
from tests.making import read_rows, write_rows

CANCER = {"diagnosis": "malignant", "proof": "biopsy"}
BENIGN = {"diagnosis": "benign"}


@pytest.fixture
def table(tmp_path):
    """One row on one image, by that author."""
    images = small_cases(tmp_path / "images")

    def write(author="", radius=8, **cells):
        name = author or "plain"
        return write_rows(images / f"{name}.csv", [ring_row(name, "A-CC.dcm", radius, author=author) | cells])

    return write


@pytest.fixture
def writer(tmp_path):
    return LibraryWriter(Library(tmp_path / "l.mvlib", create=True), "curator")


@pytest.fixture
def settled(command, tmp_path_factory):
    """The export of those tables, once they are settled as the first one's reader has it."""

    def export(*tables, **options):
        out = tmp_path_factory.mktemp("settled")
        assert command("agreement", *tables, "-o", out, "--settle", "reader", "--reader", tables[0].stem)[0] == 0
        export_paths(tables, "table", out / "export", **options)
        return out / "export"

    return export


def in_use(writer):
    return [(one.labels.diagnosis, one.labels.proof) for one in writer.library if not one.excluded]


def test_relabelling_does_not_keep_the_biopsy(table, writer):
    add_source(writer, table(**CANCER))
    writer.relabel(["plain"], diagnosis="benign")
    assert in_use(writer) == [("benign", "")]
    writer.undo()
    assert in_use(writer) == [("malignant", "biopsy")]


@pytest.mark.parametrize(("take_incoming", "expected"), [(False, ("malignant", "biopsy")), (True, ("benign", ""))])
def test_a_diagnosis_with_no_proof_replaces_a_proven_one_only_when_asked(table, writer, take_incoming, expected):
    add_source(writer, table(**CANCER))
    conflict = add_source(writer, table(**BENIGN)).conflicts[0]
    assert in_use(writer) == [("malignant", "biopsy")]
    writer.settle([conflict], take_incoming=take_incoming)
    assert in_use(writer) == [expected]


def test_a_row_may_correct_its_own_proven_diagnosis(table, writer):
    add_source(writer, table(**CANCER))
    assert not add_source(writer, table(diagnosis="benign", proof="follow-up")).conflicts
    assert in_use(writer) == [("benign", "follow-up")]


def test_a_biopsy_that_comes_in_does_not_prove_the_curators_other_diagnosis(table, writer, tmp_path):
    add_source(writer, table(diagnosis="malignant"))
    copy = LibraryWriter(Library(shutil.copy(writer.library.path, tmp_path / "copy.mvlib")), "other")
    writer.relabel(["plain"], diagnosis="benign")
    copy.relabel(["plain"], proof="biopsy")
    assert add_source(writer, table(**CANCER)).conflicts
    assert writer.merge(copy.library).conflicts
    assert copy.merge(writer.library).conflicts
    assert in_use(writer) == [("benign", "")]
    assert in_use(copy) == [("malignant", "biopsy")]


@pytest.mark.parametrize("pathology_first", [True, False])
def test_a_consensus_of_opinions_takes_no_vote_from_pathology(table, writer, settled, pathology_first):
    sources = [table(radius=10, **CANCER), settled(table("Ann", **BENIGN), table("Bob", 9, **BENIGN))]
    for source in 2 * (sources if pathology_first else sources[::-1]):
        add_source(writer, source, as_written=True)
    assert in_use(writer) == [("malignant", "biopsy")]


def test_pathology_gives_the_consensus_its_diagnosis(table, command, tmp_path):
    tables = [table("Ann", **BENIGN), table("Bob", 9, **BENIGN), table(**CANCER)]
    command("agreement", *tables, "-o", tmp_path / "out", "--settle", "majority")
    (row,) = read_rows(tmp_path / "out" / "consensus.csv")
    assert {name: row[name] for name in CANCER} == CANCER


def test_a_biopsy_on_one_view_settles_the_other_too(table, command, tmp_path):
    rows = [
        ring_row(f"{author}{view}", f"A-{view}.dcm", 8, author=author, lesion="L") | labels
        for author, view, labels in (
            ("Ann", "CC", CANCER),
            ("Bob", "CC", {"diagnosis": "malignant"}),
            ("Ann", "MLO", {"diagnosis": "malignant"}),
            ("Bob", "MLO", BENIGN),
        )
    ]
    source = write_rows(table().with_name("both.csv"), rows)
    command("agreement", source, "-o", tmp_path / "out", "--settle", "majority", "--reader", "Bob")
    settled = read_rows(tmp_path / "out" / "consensus.csv")
    assert [{name: row[name] for name in CANCER} for row in settled] == [CANCER, CANCER]


@pytest.mark.parametrize("by_export", [True, False])
def test_a_revision_that_ends_a_consensus_does_not_lose_its_biopsy(table, writer, command, tmp_path, by_export):
    tables = [table("Ann", **BENIGN), table("Bob", 9, **CANCER)]
    command("agreement", *tables, "-o", tmp_path / "out", "--settle", "majority")
    for radius in (8, 7):
        source = table("Ann", radius, **BENIGN)
        if by_export:
            source = tmp_path / f"export-{radius}"
            export_paths(tables, "table", source)
        report = add_source(writer, source)
        assert in_use(writer) == [("malignant", "biopsy")]
    assert report.conflicts


@pytest.mark.parametrize("every_reader", [True, False])
def test_no_finding_stops_a_readers_vote(table, writer, settled, every_reader):
    bobs = table("Bob", diagnosis="malignant")
    if not every_reader:
        add_source(writer, bobs)
    add_source(writer, settled(table("Ann", outline=""), bobs, every_reader=every_reader), as_written=True)
    assert len(writer.library) == 1
    assert in_use(writer) == []


def test_a_removed_consensus_does_not_come_back_through_a_readers_entry(table, writer, settled, tmp_path):
    tables = [table("Ann", **CANCER), table("Bob", 9, **CANCER)]
    export_paths(tables, "table", tmp_path / "before")
    add_source(writer, tmp_path / "before")
    add_source(writer, settled(*tables[::-1]))
    writer.remove([one.id for one in writer.library if not one.excluded])
    add_source(writer, settled(*tables, table("Cy", 10, **CANCER)))
    assert in_use(writer) == []


@pytest.mark.parametrize(("second", "radius"), [("Bob", 4), ("", 7)])
def test_a_mass_votes_once_however_one_table_has_drawn_it(table, writer, second, radius):
    rows = [ring_row("a", "A-CC.dcm", 8, author="Ann", **BENIGN), ring_row("b", "A-CC.dcm", radius, author=second)]
    add_source(writer, write_rows(table().with_name("both.csv"), [rows[0], rows[1] | CANCER]))
    assert in_use(writer) == [("malignant", "biopsy")]


def test_every_reader_keeps_each_readers_density(table, tmp_path):
    tables = [table("Ann", density="a"), table("Bob", 9, density="c")]
    export_paths(tables, "table", tmp_path / "out", every_reader=True)
    assert [row["density"] for row in read_rows(tmp_path / "out" / "lesions.csv")] == ["a", "c"]


def test_a_library_does_not_take_its_own_export_as_more_lesions(writer, tmp_path):
    phantom = making.phantom(1, pixel_mm=0.5)
    phantom.save(tmp_path / "a.dcm", "P")
    centre = max((contour.centroid for contour, _ in phantom.masses), key=max)
    row = {"id": "a", "image": "a.dcm", "click_x": centre[0], "click_y": centre[1]}
    add_source(writer, write_rows(tmp_path / "t.csv", [row]))
    export_library(writer.library.path, "table", tmp_path / "out")
    assert "exported from this library" in add_source(writer, tmp_path / "out").skipped[0].cause
    assert len(writer.library) == 1
