"""Taking the images that a classic archive sends in answer to C-GET or C-MOVE."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO

import pydicom
from pydicom import uid
from pynetdicom import build_context, evt
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from mammoview.exchange.archive.connection import Connection
from mammoview.exchange.archive.download import Download
from mammoview.exchange.archive.studies import Instance
from mammoview.model.errors import FileError, MammoviewError

_STORED = 0x0000
_NOT_AUTHORISED = 0x0124
_OUT_OF_RESOURCES = 0xA700
# Lossy ones are last, so that an archive that may choose does not compress an image with loss for the journey.
# Deflate is left out: its header cannot be checked without inflating all of it.
_SYNTAXES = (
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL),
    *(uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless, uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit),
)
_MOST_CLASSES = 8  # An association has room for 128 pairs of class and syntax.
_MAMMOGRAPHY = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.ComputedRadiographyImageStorage,
)
_OTHER_CLASSES = {
    "US": (uid.UltrasoundImageStorage, uid.UltrasoundMultiFrameImageStorage, uid.SecondaryCaptureImageStorage),
    "MR": (uid.MRImageStorage, uid.EnhancedMRImageStorage, uid.SecondaryCaptureImageStorage),
    "CT": (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.SecondaryCaptureImageStorage),
    "DX": (uid.DigitalXRayImageStorageForPresentation, uid.DigitalXRayImageStorageForProcessing),
}


def classes_of(images: Sequence[Instance]) -> list[str]:
    """Those of a series or, where the archive does not name them, the likely ones."""
    named = [image.sop_class for image in images if image.sop_class]
    likely = () if len(named) == len(images) else _OTHER_CLASSES.get(images[0].modality, _MAMMOGRAPHY)
    return list(dict.fromkeys([*named, *likely]))[:_MOST_CLASSES]


def storage_contexts(classes: Sequence[str]) -> list[PresentationContext]:
    """For C-GET. A context settles on one syntax, so each needs its own for images to come as they are stored."""
    return [build_context(sop_class, syntax) for sop_class in classes for syntax in _SYNTAXES]


class Receiver:
    """Refuses whatever is not of the study."""

    def __init__(self, download: Download, connection: Connection) -> None:
        self.failure: FileError | None = None
        """Why an image could not be written."""
        self._download = download
        self._connection = connection
        connection.handlers.append((evt.EVT_C_STORE, self._take))

    @contextmanager
    def listening(self, address: str, port: int, classes: Sequence[str]) -> Iterator[None]:
        """For C-MOVE, in which the archive calls back."""
        entity = self._connection.entity
        entity.require_called_aet = True
        contexts = [build_context(sop_class, list(_SYNTAXES)) for sop_class in classes]
        contexts.append(build_context(Verification))  # Some archives try the line first.
        handlers = [*self._connection.handlers, (evt.EVT_REQUESTED, _follow_the_sender)]
        try:
            server = entity.start_server((address, port), block=False, evt_handlers=handlers, contexts=contexts)
        except OSError as error:
            raise MammoviewError(f"your own port {port} cannot be opened ({error.strerror})") from None
        assert server
        try:
            yield
        finally:
            server.shutdown()

    def _take(self, event: evt.Event) -> int:
        encoded = event.encoded_dataset()
        header = pydicom.dcmread(BytesIO(encoded), stop_before_pixels=True)
        if not self._download.is_of_the_study(header):
            return _NOT_AUTHORISED
        try:
            self._download.keep(header, lambda path: path.write_bytes(encoded))
        except FileError as error:
            self.failure = error
            return _OUT_OF_RESOURCES
        return _STORED


def _follow_the_sender(event: evt.Event) -> None:
    """A sender names first the syntax that it has the image in, and may be unable to convert it."""
    offered: dict[str, list[uid.UID]] = {}
    for context in event.assoc.requestor.requested_contexts:
        offered.setdefault(str(context.abstract_syntax), []).extend(context.transfer_syntax)
    for context in event.assoc.acceptor.supported_contexts:
        known = [syntax for syntax in offered.get(str(context.abstract_syntax), ()) if syntax in _SYNTAXES]
        if known:
            context.transfer_syntax = list(dict.fromkeys(known))
