import json
import re
import subprocess
import time
from dataclasses import replace

import pytest
import requests

from mammoview.exchange.archive import Archive
from mammoview.imaging.files import read_image
from mammoview.model.errors import MammoviewError
from mammoview.review.archive import fetch_study, fetched_folder, send_results
from mammoview.review.worklist import scan
from tests.making import needs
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
        assert len(Archive(url).search()) == len(pacs.search()) == 9
    assert [study.date for study in pacs.search("P")] == ["20240101", "20220101", "20200101"]
    assert len(pacs.search(dates="20210101-20221231")) == 7
    assert pacs.search("nobody") == []


def test_a_study_opens_with_its_priors_and_its_results_go_back(pacs, start):
    folders = fetch_study(pacs, pacs.search("P")[1])
    views = list(scan(folders))
    assert [(view.header.patient, view.header.date) for view in views] == [("P", "20220101")] * 2 + [
        ("P", "20200101")
    ] * 2
    program = start().open(folders[0])
    review = program.review
    with pytest.raises(MammoviewError, match="no lesions"):
        send_results(pacs, review.case, review.annotations.source(), review.reader, ["seg"])
    program.draw(15, (80, 200))
    assert send_results(pacs, review.case, review.annotations.source(), review.reader, ["seg", "sr"]) == 2
    assert set(pacs.search("P")[1].modalities) == {"MG", "SEG", "SR"}
    assert len(list(scan(fetch_study(pacs, pacs.search("P")[1], priors=False)))) == 2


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
        study = Archive(url).search("P1")[0]
        with pytest.raises(MammoviewError, match="broke off"):
            fetch_study(Archive(url), study)
        assert [read_image(path).header.patient for path in fetched_folder().rglob("*.*")] == ["P1"]
        assert len(list(scan(fetch_study(Archive(url), study)))) == 2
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
        Archive(url, timeout=0.2).search()


def test_no_content_and_a_server_that_ignores_paging():
    with serving(lambda request: request.send(b"", 204)) as url:
        assert Archive(url).search() == []
    with serving(
        lambda request: request.send(json.dumps([{"0020000D": {"vr": "UI", "Value": ["1.2"]}}]).encode())
    ) as url:
        assert [study.uid for study in Archive(url).search()] == ["1.2"]


@needs("openssl")
def test_certificates_are_verified(tmp_path):
    pem = tmp_path / "own.pem"
    name = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *name, "-keyout", pem, "-out", pem],
        check=True,
        capture_output=True,
    )
    with serving(lambda request: request.send(b"[]"), pem) as url:
        with pytest.raises(MammoviewError, match="certificate cannot be verified"):
            Archive(url).search()
        assert Archive(url, authority=str(pem)).search() == []


@pytest.mark.parametrize(
    ("url", "word"),
    [("https://me:pw@pacs.example/", "own field"), ("http://pacs.example/", "unencrypted"), ("pacs", "must look like")],
)
def test_an_address_that_would_expose_the_secret_is_refused_before_any_request(url, word):
    with pytest.raises(MammoviewError, match=word):
        Archive(url, "me", "pw")
