"""A PACS, through DICOMweb. Certificates are always verified, and a password or token lives only in memory."""

import hashlib
import ipaddress
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from pydicom.uid import UID
from requests import exceptions

from mammoview.exchange.outputs import replacing
from mammoview.imaging.formats.dicom_tags import text, values
from mammoview.model.errors import MammoviewError

MOST_STUDIES = 1000
MOST_INSTANCES = 5000
MOST_PRIORS = 2
_PERSON_FIELDS = ("PatientID", "PatientName", "PatientBirthDate", "IssuerOfPatientID")
_FIELDS = [*_PERSON_FIELDS, "StudyDate", "StudyDescription", "ModalitiesInStudy"]
_HTTP_CAUSES = {401: "refused the login", 403: "does not allow this for that login", 404: "has nothing at that address"}

# The client logs addresses, and a search's address holds the patient's name.
logging.getLogger("dicomweb_client").setLevel(logging.CRITICAL + 1)


@dataclass(frozen=True)
class Study:
    uid: str
    patient: str
    name: str
    date: str
    description: str = ""
    modalities: tuple[str, ...] = ()
    person: tuple[str, ...] = ()
    """All that names the patient. A prior must agree in every part."""


@dataclass(frozen=True)
class _Instance:
    """Where an image is in the archive, by UIDs."""

    study: str
    series: str
    uid: str


@dataclass(frozen=True)
class Archive:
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

    def search(self, patient: str = "", name: str = "", dates: str = "") -> list[Study]:
        """Mammography studies, newest first, up to 1,000. `dates` is YYYYMMDD or a range of two."""
        wanted = {
            "PatientID": patient,
            "PatientName": f"*{name.strip('*')}*" if name else "",
            "StudyDate": dates,
            "ModalitiesInStudy": "MG",
        }
        with self._client() as client:
            search = partial(
                client.search_for_studies,
                fields=_FIELDS,
                search_filters={key: value for key, value in wanted.items() if value},
            )
            studies = [_study(found) for found in _paged(search, "StudyInstanceUID", MOST_STUDIES)]
        return sorted(studies, key=lambda study: study.date, reverse=True)

    def priors(self, study: Study) -> list[Study]:
        if not study.patient:
            return []
        same_person = [other for other in self.search(study.patient) if other.person == study.person]
        earlier = [other for other in same_person if other.date and other.date < study.date]
        return earlier[:MOST_PRIORS]

    def fetch(self, studies: Sequence[Study], folder: Path, progress: Callable[[int, int], None]) -> list[Path]:
        """Each study's images, into a folder of its own.

        A file appears whole or not at all, and is fetched only once.
        """
        with self._client() as client:
            wanted = [image for study in studies for image in _images_in(client, study)]
            for done, image in enumerate(wanted):
                progress(done, len(wanted))
                path = folder / _file_name(image.study) / f"{_file_name(image.uid)}.dcm"
                if not path.exists():
                    any_syntax = (("application/dicom", "*"),)
                    dataset = client.retrieve_instance(image.study, image.series, image.uid, media_types=any_syntax)
                    with replacing(path) as draft:
                        dataset.save_as(draft)
        if not wanted:
            raise MammoviewError("the archive has no images in that study")
        fetched = dict.fromkeys(image.study for image in wanted)
        return [folder / _file_name(uid) for uid in fetched]

    def store(self, objects: Sequence[Dataset]) -> None:
        with self._client() as client:
            reply = client.store_instances(list(objects))
        if failed := values(reply, "FailedSOPSequence"):
            raise MammoviewError(f"the archive refused {len(failed)} of {len(objects)} objects")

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
            return "the transfer broke off; try again, and it goes on from there"
        if isinstance(error, exceptions.ConnectionError):  # Last, since some of the errors above are also of this kind.
            return "the archive cannot be reached, or the connection broke or timed out; try again"
        return "the archive's reply is not DICOMweb, or is incomplete"


class _Session(requests.Session):
    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        """requests lets an environment variable override the session's own authority."""
        return super().merge_environment_settings(url, proxies, stream, verify or self.verify, cert)


def _paged(search: Callable[..., list[dict[str, Any]]], key: str, most: int) -> list[Dataset]:
    """Until a page brings nothing new: a server may cap its pages, and some ignore the offset.

    Each request asks for everything, since Orthanc 1.10 loses the later pages of a search by modality.
    """
    found: dict[str, Dataset] = {}
    offset = 0
    while len(found) < most:
        page = [Dataset.from_json(item) for item in search(limit=most, offset=offset)]
        new = {text(item, key): item for item in page if text(item, key) not in found}
        if not new:
            break
        found |= new
        offset += len(page)
    return list(found.values())[:most]


def _study(found: Dataset) -> Study:
    return Study(
        uid=text(found, "StudyInstanceUID"),
        patient=text(found, "PatientID"),
        name=text(found, "PatientName").replace("^", " ").strip(),
        date=text(found, "StudyDate"),
        description=text(found, "StudyDescription"),
        modalities=tuple(values(found, "ModalitiesInStudy")),
        person=tuple(text(found, keyword) for keyword in _PERSON_FIELDS),
    )


def _images_in(client: DICOMwebClient, study: Study) -> list[_Instance]:
    search = partial(client.search_for_instances, study.uid, fields=["SeriesInstanceUID", "SOPClassUID"])
    return [
        _Instance(study.uid, text(found, "SeriesInstanceUID"), text(found, "SOPInstanceUID"))
        for found in _paged(search, "SOPInstanceUID", MOST_INSTANCES)
        if _may_be_image(text(found, "SOPClassUID"))
    ]


def _may_be_image(sop_class: str) -> bool:
    return not sop_class or UID(sop_class).is_private or "Image" in UID(sop_class).name


def _file_name(uid: str) -> str:
    """Never the server's own text, which could hold a path."""
    return hashlib.sha256(uid.encode()).hexdigest()[:20]


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
