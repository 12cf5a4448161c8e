"""Decoding, launching, drawing, and going from case to case. Files are in the system's cache, for both sides."""

import compileall
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import imagecodecs
import pydicom
from pydicom import uid
from pydicom.encaps import get_frame

from benchmarks import inputs
from benchmarks.asking import PEERS, PROBES, ask, stall
from benchmarks.scoring import Figure, against, data_folder, seconds
from mammoview.imaging.files import ImageFile, read_image
from mammoview.model.errors import FileError
from mammoview.phantoms.cases import POSITIONS

_LAUNCH = [sys.executable, "-m", "benchmarks.launch_probe"]
_NAPARI_SCALES = ("multiscale", "single")
_LAUNCHES = 5
_DECODES = 7
_CASES_ON_END = 50
_CASES_TO_JUMP_TO = 8
_SECONDS_A_CASE = 0.5


def decoding(scratch: Path) -> Iterator[Figure]:
    """Both sides decode lossless JPEG on one core, and JPEG 2000 with OpenJPEG on all.

    So for JPEG 2000 the target is the codec's own time, and none is set against the peer.
    """
    for name, title in (
        ("jpeg-7", "Lossless JPEG, 7 MP"),
        ("j2k-6", "JPEG 2000, 6 MP"),
        ("j2k-26", "JPEG 2000, 26 MP"),
    ):
        yield from _decodes(inputs.image_file(scratch, name), title, is_jpeg2000=name.startswith("j2k"))

    (scratch / "absurd.pgm").write_bytes(b"P5 900000 900000 255 ")

    def refuse() -> None:
        with suppress(FileError):
            read_image(scratch / "absurd.pgm")

    yield Figure("Refusing an absurd header", 1000 * seconds(refuse), "ms", at_most=50)


def _decodes(path: Path, title: str, *, is_jpeg2000: bool) -> Iterator[Figure]:
    stream = get_frame(pydicom.dcmread(path).PixelData, 0, number_of_frames=1)
    threads = os.cpu_count() if is_jpeg2000 else 1
    codec = partial(imagecodecs.jpeg2k_decode, numthreads=threads) if is_jpeg2000 else imagecodecs.jpeg8_decode
    ours = _in_turns(
        codec=lambda: codec(stream),
        pixels=lambda: read_image(path),
        displayable=lambda: read_image(path).render(),
        pane=lambda: _for_a_pane(path),
    )

    def beyond_codec(name: str, time: float, at_most: float | None) -> Figure:
        note = f"{1000 * time:.0f} ms, codec {1000 * ours['codec']:.0f} ms, threads: {threads}"
        return Figure(name, 100 * (time / ours["codec"] - 1), "%", at_most=at_most, note=note)

    yield beyond_codec(f"{title}: file to pixels, beyond the codec", ours["pixels"], 15 if is_jpeg2000 else None)
    yield beyond_codec("  with the pyramid, outline and hash that a pane needs", ours["pane"], None)

    theirs = _peers_decode(path)
    peer = f"pydicom+{theirs['plugin']}"
    yield against("  file to pixels", ours["pixels"], theirs["pixels"], peer, None)
    yield against("  file to displayable", ours["displayable"], theirs["displayable"], peer, None if is_jpeg2000 else 3)
    if is_jpeg2000:
        preview = seconds(lambda: ImageFile(path).read_reduced().render())
        yield Figure("  a preview, a quarter as wide (the peer has none)", 1000 * preview, "ms")


def _for_a_pane(path: Path) -> object:
    """What the window works out before it shows a full image, with nothing kept from an earlier time."""
    image = read_image(path)
    return image.windows, image.breast_box, image.identity, image.identity_in_part


def _in_turns(**works: Callable[[], object]) -> dict[str, float]:
    """The median of each. They take turns, so that a slow spell of the machine falls on all alike."""
    times = defaultdict(list)
    for _ in range(_DECODES):
        for name, work in works.items():
            times[name].append(seconds(work, 1))
    return {name: median(taken) for name, taken in times.items()}


@cache
def _peers_decode(path: Path) -> dict[str, Any]:
    return ask(PEERS, "decode", path)


def drawing(scratch: Path) -> Iterator[Figure]:
    """napari is timed with `multiscale` and without, and each figure is set against the quicker."""
    path = inputs.image_file(scratch, "j2k-26")
    napari = [*PEERS, "napari", str(path), _peers_decode(path)["plugin"]]
    yield from _launches(path, napari)

    ours = ask(PROBES, "frames", path)
    theirs = {scales: ask(napari, scales, "frames") for scales in _NAPARI_SCALES}
    for gesture in ("window", "pan", "zoom"):
        time, scales = min((times[gesture], scales) for scales, times in theirs.items())
        yield against(f"A frame of {gesture}, 26 MP in 1600x1200", ours[gesture], time, f"napari ({scales})", 3)
    for tool, title in (("brush", "Brushing"), ("select", "Dragging")):
        yield Figure(f"{title} a contour of 2,000 points, a frame", 1000 * ours[tool], "ms", at_most=33)
    yield Figure("The demo's first run", ask(PROBES, "command", "demo")["shown"], "s", at_most=15)


def _launches(path: Path, napari: list[str]) -> Iterator[Figure]:
    """From starting the process. The two programs take turns."""
    compileall.compile_dir("mammoview", quiet=1)  # As installing does, and has done for napari.
    first = []
    full = []
    theirs = defaultdict(list)
    for _ in range(_LAUNCHES):
        ours = ask(_LAUNCH, path)
        first.append(ours["shown"])
        full.append(ours["shown"] + ours["more_until_full"])
        for scales in _NAPARI_SCALES:
            theirs[scales].append(ask(napari, scales)["shown"])

    time, scales = min((median(times), scales) for scales, times in theirs.items())
    peer = f"napari ({scales}) after a full decode"
    yield against("Launch to first picture, which may be a preview, 26 MP", median(first), time, peer, 3)
    yield against("Launch to the full image, 26 MP", median(full), time, peer, 2)


def reading(scratch: Path) -> Iterator[Figure]:
    for name, title in (("j2k-6", "JPEG 2000, 6 MP"), ("jpeg-7", "lossless JPEG, 7 MP")):
        folder = _four_view_cases(scratch, name, 1 + _CASES_ON_END + _CASES_TO_JUMP_TO)
        result = ask(PROBES, "skimming", folder, _CASES_ON_END, _SECONDS_A_CASE)
        pictures = result["pictures"]
        note = f"the worst of {len(pictures)}; {result['previews']} of {4 * len(pictures)} were previews"
        yield Figure(
            f"Four pictures at two cases a second, {title}", 1000 * max(pictures), "ms", at_most=100, note=note
        )
        yield Figure("  the median", 1000 * median(pictures), "ms")
        yield Figure("  from the last step to the first full image", 1000 * result["first_full"], "ms")
        yield Figure("  to all four", 1000 * result["all_full"], "ms")
        yield Figure("  four pictures of a case that was not decoded ahead", 1000 * median(result["jumps"]), "ms")
        yield stall("reading", result)

    memory = ask(PROBES, "reading", inputs.linked_cases(scratch, "jpeg-7", 201), 200, 0)["memory"]
    note = f"{memory[49]:.0f} MB after 50"
    yield Figure("Peak memory over 200 four-view cases", memory[-1], "MB", at_most=1500, note=note)


def _four_view_cases(scratch: Path, name: str, count: int) -> Path:
    """One study over and over, as other patients. Each view is a file of its own, so none is decoded for another."""
    folder = scratch / f"studies-{name}"
    folder.mkdir()
    views = _four_views(scratch, name)
    for number in range(count):
        study = uid.generate_uid()
        for index, dataset in enumerate(views):
            dataset.PatientID = f"P{number}"
            dataset.StudyInstanceUID = study
            dataset.SOPInstanceUID = uid.generate_uid()
            dataset.save_as(folder / f"{number}-{index}.dcm")
    return folder


def _four_views(scratch: Path, name: str) -> list[pydicom.Dataset]:
    """The real JPEG 2000 study, or else one image in all four positions."""
    if name == "j2k-6" and (data := data_folder()):
        return [pydicom.dcmread(path) for path in sorted((data / "dicom" / "four_view").iterdir())]
    views = []
    for side, view in POSITIONS:
        dataset = pydicom.dcmread(inputs.image_file(scratch, name))
        dataset.pop("ViewCodeSequence", None)
        dataset.ImageLaterality = side
        dataset.ViewPosition = view
        views.append(dataset)
    return views


GROUPS = (decoding, drawing, reading)
