"""A PACS, through classic DICOM networking: C-ECHO, C-FIND, C-GET or C-MOVE, and C-STORE."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from pydicom import Dataset, uid
from pynetdicom import Association, build_context, build_role
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from mammoview.exchange.archive.base import MOST_INSTANCES, MOST_STUDIES, Archive, Progress, Receipt, Tick
from mammoview.exchange.archive.connection import BROKE_OFF, Connection
from mammoview.exchange.archive.download import Download
from mammoview.exchange.archive.receiving import Receiver, classes_of, storage_contexts
from mammoview.exchange.archive.studies import STUDY_FIELDS, Instance, Search, Study
from mammoview.imaging.formats.dicom_tags import assign, text
from mammoview.model.errors import MammoviewError

T = TypeVar("T")
OWN_TITLE = "MAMMOVIEW"
OWN_PORT = 11112

_ECHO = "1.2.840.10008.1.1"
# The study root model, which every archive has.
_FIND = "1.2.840.10008.5.1.4.1.2.2.1"
_MOVE = "1.2.840.10008.5.1.4.1.2.2.2"
_GET = "1.2.840.10008.5.1.4.1.2.2.3"
_UNCOMPRESSED: list[str] = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
_NO_STATUS = f"{BROKE_OFF}, as some do when your own AE title may not ask this"
_UNKNOWN_DESTINATION = 0xA801
_MOST_AFTER_CANCEL = 10_000
_RETRIEVAL_PATIENCE = 6
"""Times the timeout: an old study may have to come from slow storage first."""


class _NotOfferedError(MammoviewError):
    """The archive does not have that service."""


class _RefusedError(MammoviewError):
    """The archive answered a retrieval, but did not send all of it."""


@dataclass(frozen=True)
class ClassicArchive(Archive):
    host: str
    port: int
    title: str
    """The archive's AE title."""
    own_title: str = OWN_TITLE
    own_port: int = OWN_PORT
    """Where the archive sends a study in a C-MOVE. It must know this port by `own_title`."""
    timeout: float = 20.0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]+|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,}", self.host):
            raise MammoviewError("give the archive's host name or IP address alone, such as pacs.example")
        if not (0 < self.port < 65536 and 0 < self.own_port < 65536):
            raise MammoviewError("a port is a number from 1 to 65535")
        for title in (self.title, self.own_title):
            if not re.fullmatch(r"[ -~]{1,16}", title) or "\\" in title or title.isspace():
                raise MammoviewError("an AE title has 1 to 16 plain letters, digits or signs, and no backslash")

    def check(self) -> None:
        status = self._ask(_ECHO, "C-ECHO", lambda association: association.send_c_echo())
        if code := _code_of(status):
            raise MammoviewError(f"the archive refused the echo (status {code:04X})")

    def _studies(self, search: Search) -> list[Study]:
        return self._ask(_FIND, "searches (C-FIND)", partial(_find_studies, search))

    def _instances(self, study: Study, tick: Tick) -> list[Instance]:
        return self._ask(_FIND, "searches (C-FIND)", partial(_find_instances, study), tick)

    def _retrieve(self, download: Download, tick: Tick) -> None:
        """An archive that offers C-GET may still fail at it, often for a compressed image. C-MOVE is then tried."""
        try:
            self._retrieve_each_series(download, tick, self._get)
        except _NotOfferedError:
            self._retrieve_each_series(download, tick, self._move)
        except _RefusedError as refusal:
            try:
                self._retrieve_each_series(download, tick, self._move)
            except _NotOfferedError:
                raise refusal from None

    def _retrieve_each_series(
        self, download: Download, tick: Tick, retrieve: Callable[[Connection, Receiver, Dataset, list[str]], Dataset]
    ) -> None:
        for series in dict.fromkeys(image.series for image in download.missing()):
            images = [image for image in download.missing() if image.series == series]
            if not images:  # Some archives send the whole study at once.
                continue
            request = _request("SERIES", {"StudyInstanceUID": download.study.uid, "SeriesInstanceUID": series})
            connection = Connection(self.own_title, self.timeout)
            receiver = Receiver(download, connection)
            status = connection.run(partial(retrieve, connection, receiver, request, classes_of(images)), tick)
            if receiver.failure:
                raise receiver.failure
            # The images are counted, since an archive may report success and still leave some out.
            if any(image.series == series for image in download.missing()):
                raise _RefusedError(self._why_missing(status, moved=retrieve == self._move))

    def _get(self, connection: Connection, receiver: Receiver, request: Dataset, classes: list[str]) -> Dataset:
        contexts = [build_context(_GET, _UNCOMPRESSED), *storage_contexts(classes)]
        roles = [build_role(sop_class, scp_role=True) for sop_class in classes]
        association = self._associate(connection, contexts, roles)
        _require(association, _GET, "C-GET")
        connection.timeout *= _RETRIEVAL_PATIENCE
        status = _final_status(association.send_c_get(request, _GET))
        association.release()
        return status

    def _move(self, connection: Connection, receiver: Receiver, request: Dataset, classes: list[str]) -> Dataset:
        association = self._associate(connection, [build_context(_MOVE, _UNCOMPRESSED)])
        _require(association, _MOVE, "retrieval (C-GET or C-MOVE)")
        connection.timeout *= _RETRIEVAL_PATIENCE
        # Only on the address by which this machine reaches the archive.
        with receiver.listening(association.requestor.address, self.own_port, classes):
            try:
                status = _final_status(association.send_c_move(request, self.own_title, _MOVE))
                association.release()
            finally:
                connection.cut()  # The listener would wait for a sender that stays connected.
        return status

    def _why_missing(self, status: Dataset, *, moved: bool) -> str:
        if "Status" not in status:
            return _NO_STATUS
        code = status.Status
        if code == _UNKNOWN_DESTINATION:
            return (
                f"the archive does not know where {self.own_title} is; its administrator must register that AE title "
                f"with this machine's address and port {self.own_port}"
            )
        cause = "the archive did not send the others"
        if code:
            cause += f" (status {code:04X})"
        if moved:
            cause += f"; check that it knows {self.own_title} at port {self.own_port}, and that no firewall is between"
        return cause

    def _send(self, objects: Sequence[Dataset], progress: Progress) -> list[Receipt]:
        connection = Connection(self.own_title, self.timeout)
        receipts: list[Receipt] = []

        def send() -> None:
            association = self._associate(connection, _contexts_to_send(objects))
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            for one in objects:
                if one.SOPClassUID in accepted:
                    receipts.append(_store(association, one))
                else:
                    receipts.append(Receipt(False, "the archive does not take this kind of object"))
            association.release()

        try:
            connection.run(send, lambda: progress(len(receipts), len(objects)))
        except MammoviewError as error:
            if not receipts:
                raise MammoviewError(f"nothing was confirmed as stored: {error}") from None
            receipts += [Receipt(False, str(error))] * (len(objects) - len(receipts))
        return receipts

    def _ask(self, service: str, name: str, ask: Callable[[Association], T], tick: Tick = lambda: None) -> T:
        connection = Connection(self.own_title, self.timeout)

        def work() -> T:
            association = self._associate(connection, [build_context(service, _UNCOMPRESSED)])
            _require(association, service, name)
            answer = ask(association)
            association.release()
            return answer

        return connection.run(work, tick)

    def _associate(
        self, connection: Connection, contexts: Sequence[PresentationContext], roles: Sequence[Any] = ()
    ) -> Association:
        return connection.associate(self.host, self.port, self.title, contexts, roles)


def _require(association: Association, service: str, name: str) -> None:
    if all(context.abstract_syntax != service for context in association.accepted_contexts):
        association.release()
        raise _NotOfferedError(f"the archive does not offer {name} to your AE title")
    if not association.is_established:
        raise MammoviewError(BROKE_OFF)


def _code_of(status: Dataset) -> int:
    """pynetdicom gives an empty status when no answer came."""
    if "Status" not in status:
        raise MammoviewError(_NO_STATUS)
    return int(status.Status)


def _final_status(responses: Iterable[tuple[Dataset, Dataset | None]]) -> Dataset:
    last = Dataset()
    for status, _ in responses:
        last = status
    return last


def _request(level: str, keys: Mapping[str, str | None]) -> Dataset:
    request = Dataset()
    if not all(value.isascii() for value in keys.values() if value):
        request.SpecificCharacterSet = "ISO_IR 192"
    request.QueryRetrieveLevel = level
    assign(request, keys)
    return request


def _find(association: Association, level: str, keys: Mapping[str, str | None], most: int) -> list[Dataset]:
    """A key of None is only asked for. A search that fails part of the way raises, so that no list is short unseen."""
    if not association.is_established:
        raise MammoviewError(BROKE_OFF)
    found: list[Dataset] = []
    for count, (status, match) in enumerate(association.send_c_find(_request(level, keys), _FIND)):
        code = _code_of(status)
        if code_to_category(code) != "Pending":
            if code and len(found) < most:
                raise MammoviewError(f"the archive refused the search, or stopped it (status {code:04X})")
        elif match is None:
            raise MammoviewError("the archive's answer to the search cannot be read")
        elif len(found) < most:
            found.append(match)
            if len(found) == most:
                association.send_c_cancel(1, query_model=_FIND)
        elif count > most + _MOST_AFTER_CANCEL:
            raise MammoviewError("the archive does not stop answering; narrow the search")
    return found


def _find_studies(search: Search, association: Association) -> list[Study]:
    keys: dict[str, str | None] = dict.fromkeys(("StudyInstanceUID", *STUDY_FIELDS))
    keys |= {"PatientID": search.patient, "StudyDate": search.dates, "ModalitiesInStudy": "MG"}
    studies = {}
    for pattern in search.name_patterns():
        for found in _find(association, "STUDY", keys | {"PatientName": pattern}, MOST_STUDIES):
            studies[text(found, "StudyInstanceUID")] = Study.of(found)
    for study in list(studies.values()):
        if study.uid and search.matches(study):
            studies[study.uid] = _with_modalities(association, study)
    return list(studies.values())


def _with_modalities(association: Association, study: Study) -> Study:
    """An archive need not know the modalities of a study, and a CT must not be taken for a prior."""
    if study.modalities:
        return study
    modalities = {text(series, "Modality") for series in _find_series(association, study)}
    return replace(study, modalities=tuple(sorted(modalities - {""})))


def _find_series(association: Association, study: Study) -> list[Dataset]:
    keys = {"StudyInstanceUID": study.uid, "SeriesInstanceUID": None, "Modality": None}
    return _find(association, "SERIES", keys, MOST_INSTANCES + 1)


def _find_instances(study: Study, association: Association) -> list[Instance]:
    """A series at a time, since an archive need not search across levels."""
    instances = {}
    for series in _find_series(association, study):
        series_uid = text(series, "SeriesInstanceUID")
        keys = {
            "StudyInstanceUID": study.uid,
            "SeriesInstanceUID": series_uid,
            "SOPInstanceUID": None,
            "SOPClassUID": None,
        }
        for found in _find(association, "IMAGE", keys, MOST_INSTANCES + 1):
            image_uid = text(found, "SOPInstanceUID")
            instances[image_uid] = Instance(series_uid, image_uid, text(found, "SOPClassUID"), text(series, "Modality"))
        if len(instances) > MOST_INSTANCES:
            break
    return list(instances.values())


def _contexts_to_send(objects: Sequence[Dataset]) -> list[PresentationContext]:
    contexts = []
    for sop_class, syntax in dict.fromkeys((one.SOPClassUID, one.file_meta.TransferSyntaxUID) for one in objects):
        contexts.append(build_context(sop_class, syntax if syntax.is_compressed else _UNCOMPRESSED))
    return contexts


def _store(association: Association, dataset: Dataset) -> Receipt:
    try:
        status = association.send_c_store(dataset)
    except RuntimeError:  # The association has ended.
        raise MammoviewError(BROKE_OFF) from None
    except ValueError:
        return Receipt(False, "the archive does not take its encoding")
    code = _code_of(status)
    if code == 0:
        return Receipt(True)
    if code_to_category(code) == "Warning":
        return Receipt.warned(code)
    return Receipt.refused(code)
