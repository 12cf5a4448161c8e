"""Both protocols against Orthanc, and the classic one against DCMTK's servers."""

import time
from dataclasses import replace

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from pynetdicom.acse import ACSE

from mammoview.exchange.archive.classic import ClassicArchive
from mammoview.exchange.archive.web import WebArchive
from mammoview.imaging.files import files_under
from mammoview.model.errors import MammoviewError
from mammoview.review.archive import fetch_study, send_results
from tests import making, servers
from tests.exchange.archive.holdings import image


def as_jpeg2000(dataset):
    dataset.PixelData = encapsulate([imagecodecs.jpeg2k_encode(dataset.pixel_array, codecformat="j2k")])
    dataset["PixelData"].VR = "OB"
    dataset["PixelData"].is_undefined_length = True
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    return dataset


CURRENT = [image(), image(number=1, syntax=uid.RLELossless), as_jpeg2000(image(number=2)), image(series=1, frames=3)]
OTHERS = [
    image(name="DOE^JANE^^^", date="20220101"),
    image(name="Doe^Jane", date="20200101"),
    image(date="20230101", Modality="CT", SOPClassUID=uid.CTImageStorage),
    image("A 7+1", "Müller^Zoë"),
]


def stored_in(folder):
    datasets = [pydicom.dcmread(path) for path in files_under(folder)]
    return {one.SOPInstanceUID: one for one in datasets}


@pytest.fixture(scope="module")
def orthanc(tmp_path_factory):
    """By protocol. Orthanc refuses C-GET to the title MOVER."""
    port = servers.free_port()
    own_port = servers.free_port()
    viewer = {"AET": "MAMMOVIEW", "Host": "127.0.0.1", "Port": own_port}
    with servers.orthanc(
        tmp_path_factory.mktemp("orthanc"),
        DicomServerEnabled=True,
        DicomPort=port,
        DicomAet="PACS",
        DicomCheckCalledAet=True,
        DicomCheckModalityHost=True,
        DicomAlwaysAllowStore=False,
        DicomModalities={"viewer": viewer, "mover": {**viewer, "AET": "MOVER", "AllowGet": False}},
    ) as url:
        classic = ClassicArchive("127.0.0.1", port, "PACS", own_port=own_port)
        classic.store(CURRENT + OTHERS)
        web = WebArchive(url, servers.USER, servers.PASSWORD)
        yield {"web": web, "get": classic, "move": replace(classic, own_title="MOVER")}


@pytest.mark.parametrize("way", ["web", "get"])
def test_a_patient_is_found_as_people_type_her(orthanc, way):
    archive = orthanc[way]
    archive.check()
    assert [study.date for study in archive.search("123/45")] == ["20240101", "20220101", "20200101"]
    for name in ("doe", "DOE JANE", "Jane Doe", "Doe, J", "DOE^JANE"):
        assert len(archive.search(name=name)) == 3, name
    assert [study.name for study in archive.search("A 7+1")] == ["Müller Zoë"]
    assert [study.patient for study in archive.search(name="müller zoë")] == ["A 7+1"]
    assert len(archive.search("123*", dates="20210101-")) == 2
    assert archive.search("123") == []


@pytest.mark.parametrize("way", ["web", "get", "move"])
def test_compressed_images_and_tomosynthesis_arrive_as_stored_with_the_priors(orthanc, way):
    archive = orthanc[way]
    fetched = fetch_study(archive, archive.search("123/45")[0])
    assert fetched.gaps == []
    assert [next(iter(stored_in(folder).values())).StudyDate[:4] for folder in fetched.folders] == [
        "2024",
        "2022",
        "2020",
    ]
    arrived = stored_in(fetched.folders[0])
    assert len(arrived) == len(CURRENT)
    for sent in CURRENT:
        assert arrived[sent.SOPInstanceUID].PixelData == sent.PixelData
    assert not servers.is_listening(orthanc["get"].own_port)


def test_wrong_titles_are_refused_in_words(orthanc):
    with pytest.raises(MammoviewError, match="AE title"):
        replace(orthanc["get"], title="OTHER").check()
    with pytest.raises(MammoviewError, match="AE title"):
        replace(orthanc["get"], own_title="STRANGER").search("123/45")


def test_a_refusal_is_told_even_if_the_archive_has_hung_up_before_it_is_read(orthanc, monkeypatch):
    send_request = ACSE.send_request

    def send_and_be_slow(acse):
        send_request(acse)
        time.sleep(0.3)

    monkeypatch.setattr(ACSE, "send_request", send_and_be_slow)
    with pytest.raises(MammoviewError, match="AE title"):
        replace(orthanc["get"], title="OTHER").check()


@pytest.mark.parametrize("options", [[], ["--disable-get"]])
def test_dcmtks_archive_which_minds_case_and_knows_few_keys(tmp_path, options):
    own_port = servers.free_port()
    held = [CURRENT[0], CURRENT[3], *OTHERS]
    with servers.dcmqrscp(tmp_path, own_port, *options) as port:
        archive = ClassicArchive("127.0.0.1", port, "PACS", own_port=own_port)
        archive.check()
        assert archive.store(held) == []
        studies = archive.search(name="jane doe")
        assert [study.date for study in studies] == ["20240101", "20220101", "20200101"]
        fetched = fetch_study(archive, studies[0])
    assert [len(stored_in(folder)) for folder in fetched.folders] == [2, 1, 1]
    assert np.array_equal(stored_in(fetched.folders[0])[held[1].SOPInstanceUID].pixel_array, held[1].pixel_array)


def test_an_image_that_dcmtks_archive_cannot_decompress_comes_as_it_is(tmp_path):
    own_port = servers.free_port()
    with servers.dcmqrscp(tmp_path, own_port, "--prefer-j2k-lossless", "--propose-j2k-lossless") as port:
        archive = ClassicArchive("127.0.0.1", port, "PACS", own_port=own_port)
        archive.store([CURRENT[0], CURRENT[2]])
        arrived = stored_in(fetch_study(archive, archive.search()[0]).folders[0])
    assert arrived[CURRENT[2].SOPInstanceUID].PixelData == CURRENT[2].PixelData


def test_results_reach_storescp_under_the_patients_id_and_issuer(tmp_path, start):
    making.phantom(1, pixel_mm=0.5).save(tmp_path / "image.dcm", "P")
    original = pydicom.dcmread(tmp_path / "image.dcm")
    original.IssuerOfPatientID = "North"
    original.save_as(tmp_path / "image.dcm")
    program = start().open(tmp_path / "image.dcm")
    program.draw(15, (80, 200))
    review = program.review
    received = tmp_path / "received"
    received.mkdir()
    port = servers.free_port()
    with servers.running(["storescp", "-od", received, str(port)], port):
        archive = ClassicArchive("127.0.0.1", port, "ANY")
        sent = send_results(archive, review.case, review.annotations.source(), review.reader, ["pr", "seg", "sr"])
        with pytest.raises(MammoviewError, match="does not offer searches"):
            archive.search()
    assert sent.count == 3
    results = stored_in(received).values()
    assert {one.Modality for one in results} == {"PR", "SEG", "SR"}
    for one in results:
        assert one.PatientID == "P"
        assert one.IssuerOfPatientID == "North"
        assert one.StudyInstanceUID == original.StudyInstanceUID
