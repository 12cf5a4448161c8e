"""Classic archives that misbehave, played by pynetdicom."""

import socket
import threading
import time
from contextlib import contextmanager

import pydicom
import pytest
from pydicom import uid
from pynetdicom import AE, evt, sop_class

from mammoview.batch.progress import Cancelled
from mammoview.exchange.archive.classic import ClassicArchive
from mammoview.imaging.files import files_under
from mammoview.model.errors import MammoviewError
from mammoview.review.archive import fetch_study, fetched_folder
from tests.exchange.archive.holdings import image
from tests.making import item
from tests.servers import free_port, is_listening

IMAGES = [image(number=number) for number in range(3)]
STRANGER = image("other", "ROE^ANN")
MAMMOGRAM = IMAGES[0].SOPClassUID
PENDING = 0xFF00
both_ways = pytest.mark.parametrize("way", ["get", "move"])


@contextmanager
def pretending(way="get", sends=lambda: IMAGES, listed=IMAGES, knows_us=True, timeout=20.0, **handlers):
    """An archive that lists `listed`, and answers a retrieval with what `sends` gives."""
    own_port = free_port()

    def find(event):
        for one in listed if event.identifier.QueryRetrieveLevel == "IMAGE" else listed[:1]:
            keywords = [element.keyword for element in event.identifier if element.keyword in one]
            yield PENDING, item(**{keyword: one[keyword].value for keyword in keywords})

    def get(event):
        yield 9
        for one in sends():
            yield PENDING, one

    def move(event):
        yield ("127.0.0.1", own_port) if knows_us else (None, None)
        yield from get(event)

    entity = AE("PACS")
    entity.add_supported_context(sop_class.StudyRootQueryRetrieveInformationModelFind)
    entity.add_supported_context(getattr(sop_class, f"StudyRootQueryRetrieveInformationModel{way.title()}"))
    entity.add_supported_context(MAMMOGRAM, scu_role=True, scp_role=True)
    entity.add_requested_context(MAMMOGRAM)
    handlers = {"find": find, "get": get, "move": move, **handlers}
    bound = [(getattr(evt, f"EVT_C_{name.upper()}"), handler) for name, handler in handlers.items()]
    server = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=bound)
    try:
        yield ClassicArchive("127.0.0.1", server.server_address[1], "PACS", own_port=own_port, timeout=timeout)
        assert not is_listening(own_port)
    finally:
        entity.shutdown()


def fetch(archive, progress=lambda done, total: None):
    return fetch_study(archive, archive.search()[0], progress, priors=False)


@both_ways
def test_only_the_study_that_was_asked_for_is_taken(way):
    disguised = image("other", "ROE^ANN", SOPInstanceUID=IMAGES[0].SOPInstanceUID)
    with pretending(way, lambda: [STRANGER, *IMAGES, disguised]) as archive:
        fetch(archive)
    assert [pydicom.dcmread(path).PatientID for path in fetched_folder().rglob("*.dcm")] == ["123/45"] * 3


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_the_archives_text_never_names_a_file(home):
    odd = [image(SOPInstanceUID="../../odd", StudyInstanceUID="../up")]
    with pretending("get", lambda: odd, odd) as archive:
        fetch(archive)
    (path,) = home.parent.rglob("*.dcm")
    assert path.parent.parent == fetched_folder()
    assert path.stem.isalnum()


@both_ways
def test_a_part_of_a_study_is_not_opened_and_is_completed_later(way):
    with pretending(way, lambda: IMAGES[:2]) as archive, pytest.raises(MammoviewError, match="2 of the study's 3"):
        fetch(archive)
    assert list(files_under(fetched_folder())) == []
    with pretending(way, lambda: IMAGES[2:]) as archive:
        assert len(list(files_under(fetch(archive).folders[0]))) == 3


def test_the_listener_is_open_only_in_a_move_and_only_towards_the_archive(monkeypatch):
    addresses = []
    start_server = AE.start_server

    def recording(entity, address, **options):
        if entity.ae_title == "MAMMOVIEW":
            addresses.append(address)
        return start_server(entity, address, **options)

    monkeypatch.setattr(AE, "start_server", recording)
    with pretending("get", lambda: IMAGES[:1]) as archive, pytest.raises(MammoviewError):
        fetch(archive)
    assert addresses == []
    with pretending("move") as archive:
        fetch(archive)
    assert addresses == [("127.0.0.1", archive.own_port)]


def test_a_move_says_what_must_be_set_up():
    with pretending("move", knows_us=False) as archive, pytest.raises(MammoviewError, match="must register"):
        fetch(archive)
    with (
        pretending("move") as archive,
        socket.create_server(("127.0.0.1", archive.own_port)),
        pytest.raises(MammoviewError, match=f"own port {archive.own_port} cannot be opened"),
    ):
        fetch(archive)


@both_ways
def test_a_transfer_can_be_stopped_while_the_archive_is_silent(way):
    may_go_on = threading.Event()

    def stalling():
        yield IMAGES[0]
        may_go_on.wait(30)
        yield from IMAGES[1:]

    def stop_after_one(done, total):
        if done:
            raise Cancelled

    with pretending(way, stalling) as archive, pytest.raises(Cancelled):
        fetch(archive, stop_after_one)
        may_go_on.set()
    assert len(list(fetched_folder().rglob("*.dcm"))) == 1
    assert list(files_under(fetched_folder())) == []


def test_silence_and_absence():
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(MammoviewError, match=r"within 0\.2 seconds"):
        ClassicArchive("127.0.0.1", mute.getsockname()[1], "PACS", timeout=0.2).check()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(MammoviewError, match="cannot be reached"):
            ClassicArchive("127.0.0.1", closed.getsockname()[1], "PACS").check()

    def slow(event):
        time.sleep(1)
        yield 0, None

    with pretending(find=slow, timeout=0.3) as archive, pytest.raises(MammoviewError, match="did not answer"):
        archive.search()


def test_a_search_that_fails_part_of_the_way_is_no_result():
    def failing(event):
        yield PENDING, item(StudyInstanceUID="1.2")
        yield 0xA700, None

    def aborting(event):
        yield PENDING, item(StudyInstanceUID="1.2")
        event.assoc.abort()

    with pretending(find=failing) as archive, pytest.raises(MammoviewError, match="A700"):
        archive.search()
    with pretending(find=aborting) as archive, pytest.raises(MammoviewError, match="broke off"):
        archive.search()


@pytest.mark.parametrize(
    ("status", "words"), [(0xA700, "out of space"), (0xC123, "cannot understand"), (0x0124, "not authorised")]
)
def test_every_status_of_a_store_is_checked(status, words):
    statuses = iter([0, status, 0])
    with (
        pretending(store=lambda event: next(statuses)) as archive,
        pytest.raises(MammoviewError, match=f"confirmed 2 of 3.*{words}"),
    ):
        archive.store(IMAGES)


def test_a_store_that_is_changed_not_taken_or_cut_off():
    with pretending(store=lambda event: 0xB000) as archive:
        assert archive.store(IMAGES[:1]) == ["1 object (the archive changed some of the values, status B000)"]
        report = image(Modality="SR", SOPClassUID=uid.ComprehensiveSRStorage)
        with pytest.raises(MammoviewError, match=r"1 of 2.*1 report \(the archive does not take"):
            archive.store([report, IMAGES[0]])
        with pytest.raises(MammoviewError, match=r"0 of 1.*does not take"):
            archive.store([report])
    with (
        pretending(store=lambda event: event.assoc.abort()) as archive,
        pytest.raises(MammoviewError, match=r"nothing was confirmed.*broke off"),
    ):
        archive.store(IMAGES)


@pytest.mark.parametrize(
    ("fields", "word"),
    [
        (("", 104, "PACS"), "host name"),
        (("127.0.0.1:104", 104, "PACS"), "host name"),
        (("127.0.0.1", 0, "PACS"), "port"),
        (("127.0.0.1", 104, ""), "AE title"),
        (("127.0.0.1", 104, "PACS", "X" * 17), "AE title"),
    ],
)
def test_bad_settings_are_refused_before_any_call(fields, word):
    with pytest.raises(MammoviewError, match=word):
        ClassicArchive(*fields)


def test_an_endless_search_is_cancelled_at_the_limit(monkeypatch):
    def endless(event):
        number = 0
        while not event.is_cancelled:
            number += 1
            time.sleep(0.002)
            yield PENDING, item(StudyInstanceUID=f"1.{number}", ModalitiesInStudy="MG")
        yield 0xFE00, None

    monkeypatch.setattr("mammoview.exchange.archive.classic.MOST_STUDIES", 20)
    with pretending(find=endless) as archive:
        assert len(archive.search()) == 20
