"""A consensus on its way through Review, exports and libraries, while the project goes on."""

import signal

import pytest

import mammoview
from mammoview.batch.progress import Cancelled
from mammoview.library.importing import add_source
from mammoview.library.writer import LibraryWriter
from mammoview.review.export_formats import TableWriter
from mammoview.review.exports import export_paths
from mammoview.store.library import Library
from mammoview.studies.agreement.settling import Choice, Rule
from tests.headless import ring_row, small_cases
from tests.making import circle, read_rows, write_rows
from tests.review.test_approvals import select
from tests.studies.test_disagreements import consensus_in, queue_of, settle, states


@pytest.fixture
def images(tmp_path):
    return small_cases(tmp_path / "images")


@pytest.fixture
def reader(start, images, tmp_path):
    """Outlines two benign masses, and sends them to whoever settles."""

    def read(name, radius, lead):
        program = start(name, tmp_path / f"{name}.sqlite").open(images)
        program.draw(radius, diagnosis="benign")
        program.draw(radius - 2, (46, 46), diagnosis="benign")
        return program.send_to(lead, tmp_path / f"{name}.mvann")

    return read


@pytest.fixture
def lead(start, images, reader):
    lead = start().open(images)
    reader("Ann", 8, lead)
    reader("Bob", 9, lead)
    queue_of(lead)
    return settle_all(lead)


@pytest.fixture
def export(images, tmp_path_factory):
    def write(source=images, kind="table", **options):
        folder = tmp_path_factory.mktemp("export")
        return folder, export_paths(source, kind, folder, **options)

    return write


@pytest.fixture
def writer(tmp_path):
    return LibraryWriter(Library(tmp_path / "l.mvlib", create=True), "curator")


def settle_all(lead):
    lead.settle().queue.settle_all(Choice(Rule.MAJORITY))
    return lead.settle()


def in_use(writer):
    entries = sorted((one for one in writer.library if not one.excluded), key=lambda one: one.contour.box.x0)
    return [(one.labels.diagnosis, one.labels.proof) for one in entries]


def ids_by_place(writer):
    return [one.id for one in sorted(writer.library, key=lambda one: one.contour.box.x0)]


def test_a_further_reader_undoes_no_curation(lead, reader, export, writer):
    add_source(writer, export()[0])
    assert in_use(writer) == [("benign", "opinion")] * 2
    first, second = ids_by_place(writer)
    writer.relabel([first], diagnosis="malignant", proof="biopsy")
    writer.check([first])
    writer.remove([second])

    assert reader("Cy", 10, lead).reopened == 2
    add_source(writer, export()[0])
    assert in_use(writer) == [("malignant", "biopsy")]

    settle_all(lead)
    folder, _ = export()
    for _ in range(2):
        report = add_source(writer, folder)
        assert [(one.kept.id, one.field) for one in report.conflicts] == [(first, "diagnosis"), (first, "proof")]
        assert in_use(writer) == [("malignant", "biopsy")]
        assert report.added == 0

    add_source(writer, folder, take_incoming=True)
    assert in_use(writer) == [("benign", "opinion")] * 2


def test_a_curators_biopsy_does_not_pass_to_a_new_diagnosis(lead, export, writer):
    add_source(writer, export()[0])
    writer.relabel(writer.library.ids(), proof="biopsy")
    select(lead, "consensus").labelling.relabel(diagnosis="malignant")
    lead.settle()
    assert "diagnosis" in [one.field for one in add_source(writer, export()[0]).conflicts]
    assert in_use(writer) == [("benign", "biopsy")] * 2


@pytest.mark.parametrize("kind", ["table", "coco", "seg"])
def test_an_ended_consensus_stops_voting_and_comes_back_when_settled(lead, reader, export, writer, kind):
    add_source(writer, export(kind=kind)[0])
    agreed = ids_by_place(writer)
    reader("Cy", 10, lead)
    report = add_source(writer, export(kind=kind)[0])
    assert all("consensus has ended" in report.updated[key][0] for key in agreed)
    assert [one.author == "consensus" for one in writer.library if not one.excluded] == [False, False]

    settle_all(lead)
    add_source(writer, export(kind=kind)[0])
    assert {one.id for one in writer.library if not one.excluded} == set(agreed)

    settle(lead, Rule.NO_FINDING)
    report = add_source(writer, export(kind=kind)[0])
    assert len(in_use(writer)) == 1
    assert any("consensus has ended" in line for line in report.details())


def test_an_approved_contour_takes_no_vote_from_a_curated_one_unasked(images, writer):
    add_source(writer, write_rows(images / "a.csv", [ring_row("a", "A-CC.dcm", 8, author="Ann", diagnosis="benign")]))
    writer.relabel(["a"], diagnosis="malignant", proof="biopsy")
    table = write_rows(images / "b.csv", [ring_row("b", "A-CC.dcm", 9, author="Bob", diagnosis="benign", approved="y")])
    for _ in range(2):
        (conflict,) = add_source(writer, table).conflicts
        assert in_use(writer) == [("malignant", "biopsy")]
    writer.settle([conflict], take_incoming=True)
    assert not add_source(writer, table).conflicts
    assert in_use(writer) == [("benign", "")]


def test_settling_a_table_keeps_its_curated_row(images, writer, command, tmp_path):
    rows = [ring_row(name, "A-CC.dcm", size, author=name, diagnosis="benign") for name, size in (("b", 9), ("a", 8))]
    table = write_rows(images / "t.csv", rows)
    add_source(writer, table)
    writer.relabel(["b"], diagnosis="malignant", proof="biopsy")
    command("agreement", table, "-o", tmp_path / "out", "--settle", "majority")
    assert add_source(writer, table).conflicts
    assert in_use(writer) == [("malignant", "biopsy")]


def test_review_opens_on_the_consensus_and_its_proof_is_exported_and_kept(lead, reader, export):
    lead.go("B").go("A")
    assert lead.review.selected.is_consensus
    lead.review.labelling.step_label("proof")
    other = next(one for one in consensus_in(lead) if one.id != lead.review.selected.id)
    lead.review.select(other.stands_for[0])
    lead.review.labelling.relabel(proof="follow-up")
    assert lead.review.selected.id == other.id
    assert not any(one.copy_of for one in lead.settle().outlines)

    reader("Cy", 10, lead)
    settle_all(lead)
    assert sorted(row["proof"] for row in read_rows(export()[0] / "lesions.csv")) == ["biopsy", "follow-up"]


def test_a_consensus_gets_its_readers_biopsy_back_with_that_diagnosis(start, images, command, tmp_path):
    proofs = {"Ann": "biopsy", "Bob": ""}
    rows = [ring_row(name, "A-CC.dcm", 8, author=name, diagnosis="malignant", proof=proofs[name]) for name in proofs]
    table = write_rows(images / "t.csv", rows)
    command("agreement", table, "-o", tmp_path / "out", "--settle", "majority")
    review = select(start().open(table), "consensus")
    review.labelling.relabel(diagnosis="benign")
    assert review.selected.labels.proof == "opinion"
    review.labelling.relabel(diagnosis="malignant")
    assert review.selected.labels.proof == "biopsy"


def test_a_consensus_that_is_redrawn_in_review_is_what_leaves(lead):
    select(lead, "consensus").correct("Redraw", circle(5, lead.review.selected.contour.centroid, 12))
    assert lead.review.selected.is_consensus
    assert lead.review.selected.contour.area == pytest.approx(75)
    assert "redrawn" in states(lead)


def test_the_queue_gives_a_proof_which_does_not_pass_to_another_diagnosis(lead):
    key = lead.queue.selected.key
    for label, word, proof in (("proof", "biopsy", "biopsy"), ("diagnosis", "malignant", "opinion")):
        lead.queue.select(key)
        lead.queue.choose_word(label, word)
        lead.queue.settle()
        assert lead.settle().queue.selected.consensus.labels.proof == proof


def test_a_plain_table_still_votes_under_a_consensus(lead, images, writer):
    add_source(writer, write_rows(images / "p.csv", [ring_row("p", "A-CC.dcm", 8, diagnosis="benign")]))
    assert in_use(writer) == [("benign", "")]


@pytest.mark.parametrize(
    ("anns", "rule", "chosen"),
    [
        ({"diagnosis": "malignant"}, "reader", "ann"),
        ({"diagnosis": "malignant", "proof": "biopsy"}, "majority", "BOB"),
        ({"outline": ""}, "reader", "Ann"),
    ],
)
def test_no_rule_overrules_a_biopsy(images, command, tmp_path, anns, rule, chosen):
    rows = [
        ring_row("b", "A-CC.dcm", 9, author="Bob", diagnosis="benign", proof="biopsy"),
        ring_row("a", "A-CC.dcm", 8, author="Ann") | anns,
    ]
    table = write_rows(images / "t.csv", rows)
    status, said, _ = command("agreement", table, "-o", tmp_path / "out", "--settle", rule, "--reader", chosen)
    assert status == 0
    assert "check finding 1: is not settled: biopsy has shown it" in said
    assert "Settled 0 findings, and left 1 open" in said


def test_an_export_and_the_queue_tell_what_is_not_settled(lead, export):
    assert export(anonymous=False)[1].flagged == []
    lead.go("B").draw()
    lead.queue.reopen()
    lead.settle()
    unsettled, read_once = export(anonymous=False)[1].flagged
    assert "not settled, so it leaves as Ann and Bob read it" in unsettled.cause
    assert read_once.where == "1 finding"
    settle(lead, Rule.MAJORITY)
    assert "only one reader is known to have read 1 finding" in lead.said[-1]


def test_every_reader_keeps_who_found_nothing(start, images, tmp_path, export, command):
    lead = start().open(images)
    for name, views in (("Ann", ["CC", "MLO"]), ("Bob", ["MLO"])):
        program = start(name, tmp_path / f"{name}.sqlite").open(images)
        for view in views:
            program.draw(view=view)
        program.send_to(lead, tmp_path / f"{name}.mvann")
    table = export(every_reader=True)[0] / "lesions.csv"
    assert "Bob" not in table.read_text()
    for source in (table, export(table, every_reader=True)[0]):
        report, skipped = mammoview.measure_agreement(source, as_written=True)
        assert report.summary["missed"] == 1
        assert skipped == []

    assert add_source(tmp_path / "l.mvlib", table).skipped == []
    status, said, errors = command("features", table, "-o", tmp_path / "f.csv")
    assert (status, errors) == (0, "")
    assert "left out" not in said


def test_an_unfinished_export_does_not_look_finished(images, tmp_path):
    table = write_rows(images / "t.csv", [ring_row("a", "A-CC.dcm"), ring_row("b", "B-CC.dcm")])
    folder = tmp_path / "out"

    def stop_at_the_second(done, total):
        if done:
            assert [path.name for path in folder.iterdir()] == ["unfinished-export"]
            raise Cancelled

    with pytest.raises(Cancelled):
        export_paths(table, "table", folder, progress=stop_at_the_second, anonymous=False)
    assert not folder.exists()


def test_an_export_that_is_terminated_leaves_nothing(images, tmp_path, command, monkeypatch):
    table = write_rows(images / "t.csv", [ring_row("a", "A-CC.dcm")])
    monkeypatch.setattr(TableWriter, "finish", lambda self, rows: (list(rows), signal.raise_signal(signal.SIGTERM)))
    assert command("export", table, "-o", tmp_path / "out")[0] != 0
    assert not (tmp_path / "out").exists()
