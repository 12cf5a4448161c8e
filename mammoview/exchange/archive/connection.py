"""One association with a classic archive, which can be stopped at any moment and ends if the archive falls silent."""

import logging
import socket
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

from pynetdicom import AE, Association, evt
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.presentation import PresentationContext

from mammoview.exchange.archive.base import Tick
from mammoview.model.errors import MammoviewError

T = TypeVar("T")
BROKE_OFF = "the archive broke off the connection"
_TICK_SECONDS = 0.1
_LONGEST_PDU = 128 * 1024  # The most that DCMTK sends.
_REJECTIONS = {
    (1, 3): "does not know your own AE title; its administrator must register it",
    (1, 7): "does not answer to that AE title, or does not know your own",
    (3, 1): "is busy; try again later",
    (3, 2): "has too many connections; try again later",
}
"""By source and reason, as in PS3.8 9.3.4."""

# pynetdicom logs requests and answers, which name patients.
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL + 1)


class Connection:
    """pynetdicom's own timeouts run for a whole message, which would cut off a large volume on a slow line, and its
    calls cannot be interrupted. So they are made on a second thread, while the first watches the traffic.
    """

    def __init__(self, own_title: str, timeout: float) -> None:
        self.entity = AE(own_title)
        self.entity.maximum_pdu_size = _LONGEST_PDU
        self.entity.connection_timeout = timeout
        self.entity.acse_timeout = timeout + 1
        self.entity.dimse_timeout = None
        self.entity.network_timeout = None
        self.timeout = timeout
        """The seconds of silence that end it."""
        self.handlers: list[Any] = [
            (evt.EVT_CONN_OPEN, self._opened),
            (evt.EVT_CONN_CLOSE, self._closed),
            (evt.EVT_DATA_RECV, self._heard),
            (evt.EVT_DATA_SENT, self._heard),
            (evt.EVT_PDU_RECV, self._note_rejection),
        ]
        """For every association of this entity, those that the archive opens too."""
        self._associations: list[Association] = []
        self._last_traffic = time.monotonic()
        self._is_closed = False
        self._rejection = ""

    def associate(
        self, host: str, port: int, title: str, contexts: Sequence[PresentationContext], roles: Sequence[Any] = ()
    ) -> Association:
        """If the archive takes none of the contexts, the association is returned unestablished."""
        try:
            association = self.entity.associate(
                host, port, list(contexts), title, _LONGEST_PDU, list(roles), evt_handlers=self.handlers
            )
        except (OSError, UnicodeError):
            raise MammoviewError("the archive's host name cannot be found") from None
        if association.is_established or association.rejected_contexts:
            return association
        if self._rejection:
            raise MammoviewError(f"the archive {self._rejection}")
        if not self._associations:
            raise MammoviewError("the archive cannot be reached; check its host and port")
        raise MammoviewError("the archive closed the connection; check that the port is its DICOM port")

    def run(self, work: Callable[[], T], tick: Tick) -> T:
        """Whatever way `work` ends, no connection is left open."""
        with futures.ThreadPoolExecutor(1, "mammoview-archive") as pool:
            future = pool.submit(work)
            try:
                tick()
                while not futures.wait([future], _TICK_SECONDS).done:
                    tick()
                    if self._is_closed:
                        self.cut()
                    elif time.monotonic() - self._last_traffic > self.timeout:
                        raise MammoviewError(f"the archive did not answer within {self.timeout:g} seconds")
                return future.result()
            finally:
                self.cut()
                while not futures.wait([future], _TICK_SECONDS).done:  # It may have begun another call meanwhile.
                    self.cut()

    def cut(self) -> None:
        """Closing the sockets wakes pynetdicom even in the middle of a message, where an abort would wait."""
        for association in list(self._associations):
            transport = association.dul.socket
            open_socket = transport.socket if transport else None
            if open_socket:
                with suppress(OSError):
                    open_socket.shutdown(socket.SHUT_RDWR)
            # A call that waits for an answer takes this to mean that none will come. pynetdicom posts it only once.
            association.dimse.msg_queue.put((None, None))

    def _opened(self, event: evt.Event) -> None:
        self._associations.append(event.assoc)

    def _closed(self, event: evt.Event) -> None:
        if event.assoc.is_requestor:
            self._is_closed = True

    def _note_rejection(self, event: evt.Event) -> None:
        """pynetdicom loses it if the archive has hung up before the calling thread next runs."""
        if isinstance(event.pdu, A_ASSOCIATE_RJ):
            reason: Any = (event.pdu.source, event.pdu.reason_diagnostic)
            self._rejection = _REJECTIONS.get(reason, "refused; check both AE titles")

    def _heard(self, _event: evt.Event) -> None:
        self._last_traffic = time.monotonic()
