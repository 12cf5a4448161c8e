"""A PACS, through DICOMweb. Certificates are always verified, and a password or token lives only in memory."""

import ipaddress
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from requests import exceptions

from mammoview.exchange.archive.base import MOST_INSTANCES, MOST_STUDIES, Archive, Progress, Receipt, Tick
from mammoview.exchange.archive.download import Download
from mammoview.exchange.archive.studies import STUDY_FIELDS, Instance, Search, Study
from mammoview.imaging.formats.dicom_tags import number, text, values
from mammoview.model.errors import MammoviewError

_HTTP_CAUSES = {401: "refused the login", 403: "does not allow this for that login", 404: "has nothing at that address"}
_BAD_REQUEST = (400, 413, 422)
_CONFLICT = 409
_SMALLER_PAGES = (200, 100, 25)
_ANY_SYNTAX = (("application/dicom", "*"),)
# Some builds of Orthanc, Debian's among them, do not decode a query. These characters need no escape in one.
_NEEDLESS_ESCAPE = re.compile("%(2A|2F|3F|3A|40|28|29|27)", re.IGNORECASE)
_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9._~*/?:@()'-]+")

# The client logs addresses, and a search's address holds the patient's name.
logging.getLogger("dicomweb_client").setLevel(logging.CRITICAL + 1)


@dataclass(frozen=True)
class WebArchive(Archive):
    url: str
    user: str = ""
    secret: str = field(default="", repr=False)
    """The user's password or, with no user, a bearer token."""
    authority: str = ""
    """A file of certificates to trust, for a hospital's own."""
    timeout: float = 20.0

    def __post_init__(self) -> None:
        with suppress(ValueError):
            parts = urlsplit(self.url)
            if parts.username or parts.password or parts.query:
                raise MammoviewError("give the address alone; a user name, password or token goes in its own field")
            if parts.scheme == "http" and self.secret and not _is_local(parts.hostname or ""):
                raise MammoviewError("a password would travel unencrypted over http; use the archive's https address")
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return
        raise MammoviewError("the archive's address must look like https://host/dicom-web")

    def check(self) -> None:
        with self._client() as client:
            for found in client.search_for_studies(limit=1):
                Dataset.from_json(found)

    def _studies(self, search: Search) -> list[Study]:
        with self._client() as client:
            studies = []
            for pattern in search.name_patterns():
                studies += _find_studies(client, search, search.patient, pattern)
            if not studies and _NEEDS_ESCAPE.search(search.patient):
                studies = _find_studies(client, search, _NEEDS_ESCAPE.sub("*", search.patient), "")
            if not studies and search.words:
                # Microsoft's service has no wildcards, and finds a part of a name only so. Others may refuse this.
                with suppress(exceptions.HTTPError):
                    studies = _find_studies(client, search, search.patient, " ".join(search.words), fuzzy=True)
        return studies

    def _instances(self, study: Study, tick: Tick) -> list[Instance]:
        tick()
        with self._client() as client:
            search = partial(client.search_for_instances, study.uid, fields=["SeriesInstanceUID", "SOPClassUID"])
            found = _paged(search, "SOPInstanceUID", MOST_INSTANCES + 1)
        keywords = ("SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID", "Modality")
        return [Instance(*(text(one, keyword) for keyword in keywords)) for one in found]

    def _retrieve(self, download: Download, tick: Tick) -> None:
        with self._client() as client:
            for image in download.missing():
                tick()
                dataset = client.retrieve_instance(download.study.uid, image.series, image.uid, _ANY_SYNTAX)
                download.keep(dataset, dataset.save_as)

    def _send(self, objects: Sequence[Dataset], progress: Progress) -> list[Receipt]:
        progress(0, len(objects))
        with self._client() as client:
            try:
                reply = client.store_instances(list(objects))
            except exceptions.HTTPError as error:
                if error.response is None or error.response.status_code != _CONFLICT:
                    raise
                reply = Dataset()
                with suppress(ValueError):  # It has the causes, if it is JSON.
                    reply = Dataset.from_json(error.response.json())
        return [_receipt(reply, one.SOPInstanceUID) for one in objects]

    @contextmanager
    def _client(self) -> Iterator[DICOMwebClient]:
        """Failures are reworded, since the libraries' own messages quote the address."""
        if self.authority and not Path(self.authority).exists():
            raise MammoviewError("the file of certificates to trust is not there")
        with _Session() as session:
            session.verify = self.authority or True
            session.max_redirects = 0
            if self.user:
                session.auth = self.user.encode(), self.secret.encode()  # type: ignore[assignment]
            elif self.secret:
                session.headers["Authorization"] = f"Bearer {self.secret}"
            client = DICOMwebClient(self.url.rstrip("/"), session, timeout=self.timeout, permissive_uid=True)
            client.set_http_retry_params(retry=False)
            try:
                yield client
            except MammoviewError:
                raise
            except Exception as error:
                raise MammoviewError(self._cause(error)) from None

    def _cause(self, error: Exception) -> str:
        if isinstance(error, exceptions.HTTPError) and error.response is not None:
            status = error.response.status_code
            return f"the archive {_HTTP_CAUSES.get(status, 'answered with an error')} (HTTP {status})"
        if isinstance(error, exceptions.SSLError):
            return "the archive's certificate cannot be verified; if the hospital has its own authority, give its file"
        if isinstance(error, exceptions.Timeout):
            return f"the archive did not answer within {self.timeout:g} seconds"
        if isinstance(error, exceptions.TooManyRedirects):
            return "the archive redirects elsewhere; give the address that it redirects to"
        if isinstance(error, exceptions.ChunkedEncodingError | exceptions.ContentDecodingError):
            return "the transfer broke off"
        if isinstance(error, exceptions.ConnectionError):  # Last, since some of the errors above are also of this kind.
            return "the archive cannot be reached, or the connection broke or timed out; try again"
        return "the archive's reply is not DICOMweb, or is incomplete"


class _Session(requests.Session):
    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        """requests lets an environment variable override the session's own authority."""
        return super().merge_environment_settings(url, proxies, stream, verify or self.verify, cert)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        address, mark, query = str(request.url).partition("?")
        request.url = address + mark + _NEEDLESS_ESCAPE.sub(lambda escape: unquote(escape[0]), query)
        if request.method == "POST":
            request.headers["Accept"] = "application/dicom+json"
        response = super().send(request, **options)
        if request.method == "POST":  # The client passes over a reply whose type has a parameter, such as a charset.
            response.headers["Content-Type"] = response.headers.get("Content-Type", "").split(";")[0].strip().lower()
        return response


def _find_studies(
    client: DICOMwebClient, search: Search, patient: str, name: str, *, fuzzy: bool = False
) -> list[Study]:
    wanted = {"PatientID": patient, "PatientName": name, "StudyDate": search.dates, "ModalitiesInStudy": "MG"}
    find = partial(
        client.search_for_studies,
        fuzzymatching=fuzzy or None,
        fields=list(STUDY_FIELDS),
        search_filters={key: value for key, value in wanted.items() if value},
    )
    return [Study.of(found) for found in _paged(find, "StudyInstanceUID", MOST_STUDIES)]


def _paged(search: Callable[..., list[dict[str, Any]]], key: str, most: int) -> list[Dataset]:
    """Until a page brings nothing new: a server may cap its pages, and some ignore the offset.

    Everything is asked for at once, since Orthanc 1.10 loses the later pages of a search by modality. A server that
    refuses so large a page is asked for smaller ones.
    """
    page_sizes = [most, *_SMALLER_PAGES]
    found: dict[str, Dataset] = {}
    offset = 0
    while len(found) < most:
        try:
            page = [Dataset.from_json(item) for item in search(limit=page_sizes[0], offset=offset)]
        except exceptions.HTTPError as error:
            page_sizes.pop(0)
            if page_sizes and error.response is not None and error.response.status_code in _BAD_REQUEST:
                continue
            raise
        new = {text(item, key): item for item in page if text(item, key) not in found}
        if not new:
            break
        found |= new
        offset += len(page)
    return list(found.values())[:most]


def _receipt(reply: Dataset, uid: str) -> Receipt:
    """The HTTP status proves nothing: a login page also comes with 200."""
    for item in values(reply, "FailedSOPSequence"):
        if text(item, "ReferencedSOPInstanceUID") == uid:
            return Receipt.refused(int(number(item, "FailureReason", 0x0110)))
    for item in values(reply, "ReferencedSOPSequence"):
        if text(item, "ReferencedSOPInstanceUID") == uid:
            warning = int(number(item, "WarningReason", 0))
            return Receipt.warned(warning) if warning else Receipt(True)
    return Receipt(False, "missing from the archive's reply")


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
