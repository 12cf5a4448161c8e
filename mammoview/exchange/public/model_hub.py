"""Getting one pinned file of weights, from the Hugging Face hub or from a folder.

The hub's own client would bring eight more packages for this one request, and sends a stored login unless told not to.
"""

import hashlib
import http.client
import shutil
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from urllib.error import HTTPError, URLError

from mammoview.exchange.outputs import make_folder, replacing
from mammoview.exchange.public.hosts import USER_AGENT, Hosts, UnreachableError, host_of
from mammoview.features.field_encoders import HubModel
from mammoview.model.errors import FileError, MammoviewError, blaming

HUB = "https://huggingface.co"
_PATIENCE_SECONDS = 20
_BLOCK_BYTES = 1 << 18


def address_of(model: HubModel, mirror: str = "") -> str:
    """A mirror takes the place of the hub, and has the same paths."""
    hub = Hosts.of(mirror).tables if mirror else HUB
    return f"{hub}/{model.repository}/resolve/{model.revision}/{model.file}"


def is_whole(model: HubModel, path: Path) -> bool:
    if not path.is_file() or path.stat().st_size != model.size:
        return False
    with blaming(path, "cannot be read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == model.sha256


def copy_weights(model: HubModel, source: Path, target: Path) -> None:
    """`source` is the file, or the folder that holds it."""
    if source.is_dir():
        source = source / model.file
    if not source.is_file():
        raise FileError(source, f"there is no such file; it is the {model.file} of {model.repository}")
    if not is_whole(model, source):
        raise FileError(source, f"is not the {model.file} of {model.repository}: its checksum differs")
    with replacing(target) as draft:
        shutil.copyfile(source, draft)


def download_weights(model: HubModel, target: Path, mirror: str, progress: Callable[[int, int], None]) -> None:
    """`target` appears only once its checksum is right. What arrived before a break is kept for the next try."""
    address = address_of(model, mirror)
    partial = target.with_name(f".{target.name}.download")
    make_folder(target.parent)
    with blaming(partial, "cannot be written"):
        partial.touch()
    if partial.stat().st_size < model.size:
        _continue_download(address, partial, model.size, progress)
    if not is_whole(model, partial):
        partial.unlink()
        raise MammoviewError(f"{address} is not the published file: its checksum differs; the network may want a login")
    with blaming(target, "cannot be written"):
        partial.replace(target)


def _continue_download(address: str, partial: Path, size: int, progress: Callable[[int, int], None]) -> None:
    have = partial.stat().st_size
    progress(have, size)
    with _open(address, have) as reply:
        if reply.status != HTTPStatus.PARTIAL_CONTENT:  # The host starts from the beginning.
            have = 0
        while have <= size and (block := _read_block(address, reply)):
            with blaming(partial, "cannot be written"), partial.open("ab" if have else "wb") as file:
                have += file.write(block)
            progress(min(have, size), size)


def _open(address: str, start: int) -> http.client.HTTPResponse:
    # A new opener reads the proxy settings as they are now, and sends no login.
    request = urllib.request.Request(address, headers={"User-Agent": USER_AGENT})
    if start:
        request.add_header("Range", f"bytes={start}-")
    try:
        return urllib.request.build_opener().open(request, timeout=_PATIENCE_SECONDS)
    except HTTPError as error:
        error.close()
        raise MammoviewError(f"{address} cannot be fetched: it answers {error.code} {error.reason}") from error
    except (OSError, http.client.HTTPException) as error:
        reason = error.reason if isinstance(error, URLError) else error
        cause = getattr(reason, "strerror", None) or reason
        advice = "check the network and any proxy setting"
        raise UnreachableError(f"{host_of(address)} cannot be reached ({cause}); {advice}") from error


def _read_block(address: str, reply: http.client.HTTPResponse) -> bytes:
    """Empty at the end of the file."""
    broke_off = UnreachableError(f"the connection to {host_of(address)} broke off; get it again to go on from there")
    try:
        block = reply.read1(_BLOCK_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise broke_off from error
    if not block and reply.length:  # A read of a given size does not complain of a reply that is cut off.
        raise broke_off
    return block
