import json
import re
import subprocess
import time
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests

from mammoview.exchange.archive.web import WebArchive
from mammoview.imaging.files import files_under, read_image
from mammoview.model.errors import MammoviewError
from mammoview.review.archive import fetch_study, fetched_folder, send_results
from mammoview.review.worklist import scan
from tests.exchange.archive.holdings import image
from tests.making import item, needs
from tests.servers import PASSWORD, USER, serving

LOGIN = USER.encode(), PASSWORD.encode()


def forwarded(pacs, request, path):
    return requests.get(
        pacs.url.removesuffix("/dicom-web") + path, headers={"Accept": request.headers["Accept"]}, auth=LOGIN
    )


def test_search_follows_pages_and_takes_an_empty_reply(pacs):
    def two_at_a_time(request):
        request.send(
            forwarded(
                pacs, request, re.sub(r"limit=\d+", "limit=2", request.path).replace("ModalitiesInStudy=MG", "")
            ).content
        )

    with serving(two_at_a_time) as url:
        assert len(WebArchive(url).search()) == len(pacs.search()) == 9
    assert [study.date for study in pacs.search("P")] == ["20240101", "20220101", "20200101"]
    assert len(pacs.search(dates="20210101-20221231")) == 7
    assert pacs.search("nobody") == []


def test_a_study_opens_with_its_priors_and_its_results_go_back(pacs, start):
    folders = fetch_study(pacs, pacs.search("P")[1]).folders
    views = list(scan(folders))
    assert [(view.header.patient, view.header.date) for view in views] == [("P", "20220101")] * 2 + [
        ("P", "20200101")
    ] * 2
    program = start().open(folders[0])
    review = program.review
    with pytest.raises(MammoviewError, match="no lesions"):
        send_results(pacs, review.case, review.annotations.source(), review.reader, ["seg"])
    program.draw(15, (80, 200))
    assert send_results(pacs, review.case, review.annotations.source(), review.reader, ["seg", "sr"]).count == 2
    assert set(pacs.search("P")[1].modalities) == {"MG", "SEG", "SR"}
    assert len(list(scan(fetch_study(pacs, pacs.search("P")[1], priors=False).folders))) == 2


def test_a_refused_login_says_so_without_the_secret(pacs):
    with pytest.raises(MammoviewError, match="refused the login") as caught:
        replace(pacs, secret="wrong-secret").search("P")
    assert "secret" not in f"{caught.value} {caught.value.__cause__} {pacs}"


def test_a_dropped_transfer_leaves_no_partial_file_and_resumes(pacs):
    transfers = []

    def relay(request):
        reply = forwarded(pacs, request, request.path)
        if "multipart" in reply.headers["Content-Type"]:
            transfers.append(request.path)
        cut = len(transfers) == 2 and request.path == transfers[-1]
        request.send(
            reply.content[: len(reply.content) // 2] if cut else reply.content,
            length=len(reply.content),
            **{"Content-Type": reply.headers["Content-Type"]},
        )

    with serving(relay) as url:
        study = WebArchive(url).search("P1")[0]
        with pytest.raises(MammoviewError, match="broke off"):
            fetch_study(WebArchive(url), study)
        assert [read_image(path).header.patient for path in fetched_folder().rglob("*.dcm")] == ["P1"]
        assert list(files_under(fetched_folder())) == []
        assert len(list(scan(fetch_study(WebArchive(url), study).folders))) == 2
        assert len(transfers) == 3


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        (lambda request: time.sleep(1), "did not answer within 0.2"),
        (lambda request: request.send(b"<html>"), "not DICOMweb"),
        (lambda request: request.send(b"", 302, Location="/elsewhere"), "redirects"),
        (lambda request: request.send(b"", 503), "HTTP 503"),
    ],
)
def test_a_bad_server_gives_a_plain_message(reply, word):
    with serving(reply) as url, pytest.raises(MammoviewError, match=word):
        WebArchive(url, timeout=0.2).search()


def test_no_content_and_a_server_that_ignores_paging():
    with serving(lambda request: request.send(b"", 204)) as url:
        assert WebArchive(url).search() == []
    with serving(
        lambda request: request.send(json.dumps([{"0020000D": {"vr": "UI", "Value": ["1.2"]}}]).encode())
    ) as url:
        assert [study.uid for study in WebArchive(url).search()] == ["1.2"]


@needs("openssl")
def test_certificates_are_verified(tmp_path):
    pem = tmp_path / "own.pem"
    name = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *name, "-keyout", pem, "-out", pem],
        check=True,
        capture_output=True,
    )
    with (
        serving(lambda request: request.send(b"[]"), pem) as url,
        pytest.raises(MammoviewError, match="certificate cannot be verified"),
    ):
        WebArchive(url).search()
        assert WebArchive(url, authority=str(pem)).search() == []


@pytest.mark.parametrize(
    ("url", "word"),
    [("https://me:pw@pacs.example/", "own field"), ("http://pacs.example/", "unencrypted"), ("pacs", "must look like")],
)
def test_an_address_that_would_expose_the_secret_is_refused_before_any_request(url, word):
    with pytest.raises(MammoviewError, match=word):
        WebArchive(url, "me", "pw")


def listing(**sequences):
    return item(**sequences).to_json().encode()


SENT = [image(), image(number=1)]
FIRST, SECOND = (item(ReferencedSOPInstanceUID=one.SOPInstanceUID) for one in SENT)
FAILED = item(ReferencedSOPInstanceUID=SENT[1].SOPInstanceUID, FailureReason=0xA700)
JSON = "application/dicom+json; charset=utf-8"


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (202, listing(ReferencedSOPSequence=[FIRST], FailedSOPSequence=[FAILED]), JSON, "1 of 2.*out of space"),
        (409, listing(FailedSOPSequence=[FAILED]), JSON, "0 of 2.*out of space"),
        (200, listing(ReferencedSOPSequence=[FIRST, FIRST]), JSON, "1 of 2"),
        (202, b"", JSON, "0 of 2"),
        (200, b"<html>Please log in</html>", "text/html", "0 of 2"),
    ],
)
def test_a_store_fails_unless_every_object_is_confirmed(status, body, kind, words):
    with (
        serving(lambda request: request.send(body, status, **{"Content-Type": kind})) as url,
        pytest.raises(MammoviewError, match=words),
    ):
        WebArchive(url).store(SENT)


def test_a_store_is_confirmed_in_json_or_xml():
    items = "".join(
        f'<Item number="{number}"><DicomAttribute tag="00081155" vr="UI" keyword="ReferencedSOPInstanceUID">'
        f'<Value number="1">{one.SOPInstanceUID}</Value></DicomAttribute></Item>'
        for number, one in enumerate(SENT, 1)
    )
    xml = (
        '<NativeDicomModel xmlns="http://dicom.nema.org/PS3.19/models/NativeDICOM">'
        f'<DicomAttribute tag="00081199" vr="SQ" keyword="ReferencedSOPSequence">{items}</DicomAttribute>'
        "</NativeDicomModel>"
    )
    replies = {JSON: listing(ReferencedSOPSequence=[FIRST, SECOND]), "application/dicom+xml": xml.encode()}
    for kind, body in replies.items():
        with serving(lambda request, kind=kind, body=body: request.send(body, **{"Content-Type": kind})) as url:
            assert WebArchive(url).store(SENT) == []


def test_a_server_with_small_pages_and_no_wildcards():
    studies = [item(StudyInstanceUID=f"1.{number}", PatientName="Doe^Jane").to_json_dict() for number in range(450)]

    def strict(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        first = int(query["offset"])
        if int(query["limit"]) > 200:
            request.send(b"", 400)
        elif "PatientName" in query and query.get("fuzzymatching") != "true":
            request.send(b"", 204)
        else:
            request.send(json.dumps(studies[first : first + int(query["limit"])]).encode())

    with serving(strict) as url:
        assert len(WebArchive(url).search()) == 450
        assert len(WebArchive(url).search(name="doe")) == 450


def test_a_prior_that_fails_is_named_and_the_study_opens(pacs):
    current, prior, _ = pacs.search("P")

    def relay(request):
        if prior.uid in request.path:
            request.send(b"", 503)
        else:
            reply = forwarded(pacs, request, request.path)
            request.send(reply.content, **{"Content-Type": reply.headers["Content-Type"]})

    with serving(relay) as url:
        fetched = fetch_study(WebArchive(url), current)
    assert {view.header.date for view in scan(fetched.folders)} == {"20240101", "20200101"}
    (gap,) = fetched.gaps
    assert re.match("The latest prior, of 2022-01-01, is missing.*503", gap.sentence(dated=True))
    assert "2022" not in gap.sentence(dated=False)


def test_a_study_that_lists_fewer_objects_than_it_counts_says_so(pacs):
    (gap,) = fetch_study(pacs, replace(pacs.search("P1")[0], instance_count=3)).gaps
    assert "may lack images" in gap.trouble


def test_a_list_that_was_cut_short_before_the_match_is_not_taken_for_no_match():
    others = [item(StudyInstanceUID=f"1.{number}", PatientName="Roe^Ann").to_json_dict() for number in range(1000)]
    reply = json.dumps(others).encode()
    with serving(lambda request: request.send(reply)) as url, pytest.raises(MammoviewError, match="narrow"):
        WebArchive(url).search(name="DOE")
