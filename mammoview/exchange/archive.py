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

from mammoview.exchange.outputs import replacing
from mammoview.imaging.formats.dicom_tags import text, values
from mammoview.model.errors import MammoviewError

MOST_STUDIES, MOST_INSTANCES, MOST_PRIORS = 1000, 5000, 2
_FIELDS = [
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "IssuerOfPatientID",
    "StudyDate",
    "StudyDescription",
    "ModalitiesInStudy",
]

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
            "PatientName": name and f"*{name.strip('*')}*",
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
        found = self.search(study.patient) if study.patient else []
        return [other for other in found if other.person == study.person and "" < other.date < study.date][:MOST_PRIORS]

    def fetch(self, studies: Sequence[Study], folder: Path, progress: Callable[[int, int], None]) -> list[Path]:
        """Each study's images, into a folder of its own. A file appears whole or not at all, and is fetched only
        once.
        """
        wanted = []
        with self._client() as client:
            for study in studies:
                search = partial(client.search_for_instances, study.uid, fields=["SeriesInstanceUID", "SOPClassUID"])
                images = [
                    one
                    for one in _paged(search, "SOPInstanceUID", MOST_INSTANCES)
                    if _may_be_image(text(one, "SOPClassUID"))
                ]
                wanted += [(study.uid, text(one, "SeriesInstanceUID"), text(one, "SOPInstanceUID")) for one in images]
            for done, uids in enumerate(wanted):
                progress(done, len(wanted))
                path = folder / _name(uids[0]) / f"{_name(uids[2])}.dcm"
                if not path.exists():
                    instance = client.retrieve_instance(*uids, media_types=(("application/dicom", "*"),))
                    with replacing(path) as draft:
                        instance.save_as(draft)
        if not wanted:
            raise MammoviewError("the archive has no images in that study")
        return [folder / _name(uid) for uid in dict.fromkeys(uids[0] for uids in wanted)]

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
            session.verify, session.max_redirects = self.authority or True, 0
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
        kinds = requests.exceptions
        if isinstance(error, kinds.HTTPError) and error.response is not None:
            status = error.response.status_code
            known = {
                401: "refused the login",
                403: "does not allow this for that login",
                404: "has nothing at that address",
            }
            return f"the archive {known.get(status, 'answered with an error')} (HTTP {status})"
        for kind, cause in (
            (
                kinds.SSLError,
                "the archive's certificate cannot be verified; if the hospital has its own authority, give its file",
            ),
            (kinds.Timeout, f"the archive did not answer within {self.timeout:g} seconds"),
            (kinds.TooManyRedirects, "the archive redirects elsewhere; give the address that it redirects to"),
            (
                (kinds.ChunkedEncodingError, kinds.ContentDecodingError),
                "the transfer broke off; try again, and it goes on from there",
            ),
            (kinds.ConnectionError, "the archive cannot be reached, or the connection broke or timed out; try again"),
        ):
            if isinstance(error, kind):
                return cause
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
    person = tuple(text(found, keyword) for keyword in _FIELDS[:4])
    name, modalities = person[1].replace("^", " ").strip(), tuple(values(found, "ModalitiesInStudy"))
    return Study(
        text(found, "StudyInstanceUID"),
        person[0],
        name,
        text(found, "StudyDate"),
        text(found, "StudyDescription"),
        modalities,
        person,
    )


def _may_be_image(sop_class: str) -> bool:
    return not sop_class or UID(sop_class).is_private or "Image" in UID(sop_class).name


def _name(uid: str) -> str:
    """Never the server's own text, which could hold a path."""
    return hashlib.sha256(uid.encode()).hexdigest()[:20]


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
