"""Finding the image that an annotation file names, although it was written on another machine or has been moved."""

import base64
import hashlib
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mammoview.exchange.other_tools.shapes import Picture
from mammoview.exchange.outputs import replacing
from mammoview.imaging.files import IMAGE_SUFFIXES, files_under
from mammoview.model.errors import MammoviewError
from mammoview.store.home import home

EMBEDDED_FOLDER = "embedded images"
_ANNOTATION_FOLDER = re.compile(r"(annotations?|annots?|anns?|labels?|jsons?|xmls?)([-_ ].*)?", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"(.*[-_ ])?(masks?|gt|ground[-_ ]?truth|segmentation\w*|overlays?)", re.IGNORECASE)
_IMAGE_FOLDERS = ("images", "imgs", "img", "JPEGImages")


@dataclass(frozen=True)
class Found:
    path: Path
    remark: str = ""


class PictureFinder:
    """Lists each folder once, however many annotation files ask."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, picture: Picture, file: Path, namesakes: Collection[str]) -> Found:
        """`namesakes` are all the paths in `file` that end in this picture's file name."""
        stated = stated_path(picture.name)
        folder = file.absolute().parent
        places = [folder / stated, folder / "images" / stated]
        if len(namesakes) == 1:
            places.append(folder / stated.name)
        for place in places:
            # Asking Windows about a path on another share would log in to a server that the file chose.
            is_on_another_share = place.drive.startswith("\\") and place.drive != folder.drive
            if not is_on_another_share and place.is_file():
                return Found(Path(os.path.normpath(place)))
        if picture.embedded:
            return Found(_unpacked(picture.embedded, stated), "its image is missing, so the embedded copy was used")
        return self._search(stated, file.absolute(), needs_its_folder=len(namesakes) > 1)

    def _search(self, stated: PurePosixPath, file: Path, *, needs_its_folder: bool) -> Found:
        alike = [path for root in _roots(file.parent) for path in self._listing(root).get(_stem(stated.name), [])]
        if needs_its_folder:  # Or one patient's LCC.png would stand in for another's.
            alike = [path for path in alike if path.parent.name.lower() == stated.parent.name.lower()]
        if not alike:
            raise MammoviewError(f"its image {stated.name} is not beside it, nor in a folder of images there")

        def likeness(path: Path) -> tuple[int, bool, bool]:
            is_its_subset = file.stem.endswith(path.parent.name)  # As instances_train.json is for train/.
            return _shared_folders(path, stated), path.name.lower() == stated.name.lower(), is_its_subset

        most = max(map(likeness, alike))
        best, *others = [path for path in alike if likeness(path) == most]
        if others:
            raise MammoviewError(f"its image {stated.name} may be {best} or {others[0]}")
        is_other_format = _is_image_name(stated.name) and best.name.lower() != stated.name.lower()
        return Found(
            best, f"its {stated.suffix} image is missing, so the {best.suffix} was used" if is_other_format else ""
        )

    def _listing(self, root: Path) -> dict[str, list[Path]]:
        if root not in self._listings:
            listing: dict[str, list[Path]] = {}
            for path in files_under(root):
                is_mask = any(map(_MASK_FOLDER.fullmatch, path.relative_to(root).parts[:-1]))
                if _is_image_name(path.name) and not is_mask:
                    listing.setdefault(_stem(path.name), []).append(path)
            self._listings[root] = listing
        return self._listings[root]


def stated_path(name: str) -> PurePosixPath:
    if "://" in name:  # Only the path is used: nothing is fetched.
        name = unquote(name.partition("://")[2].partition("?")[0])
    return PurePosixPath(name.replace("\\", "/"))


def _roots(folder: Path) -> list[Path]:
    """Not simply the folder above, which may hold other patients' images of the same name."""
    if _ANNOTATION_FOLDER.fullmatch(folder.name):
        return [folder.parent]
    beside = [folder.parent / name for name in _IMAGE_FOLDERS if name != folder.name]
    return [folder, *(root for root in beside if root.is_dir())]


def _is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def _stem(name: str) -> str:
    """Some tools leave the suffix out, and a UID has points of its own."""
    return (name.rpartition(".")[0] if _is_image_name(name) else name).lower()


def _shared_folders(path: Path, stated: PurePosixPath) -> int:
    count = 0
    for ours, theirs in zip(reversed(path.parent.parts), reversed(stated.parent.parts)):
        if ours.lower() != theirs.lower():
            break
        count += 1
    return count


def _unpacked(embedded: str, stated: PurePosixPath) -> Path:
    """Kept in the data folder, under its own name, which may tell its side and view."""
    content = base64.b64decode(embedded)
    name = re.sub(r"[^\w .-]", "_", stated.name).strip(". ")[-100:] or "image.png"
    path = home() / EMBEDDED_FOLDER / hashlib.sha256(content).hexdigest()[:24] / name
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(content)
    return path
