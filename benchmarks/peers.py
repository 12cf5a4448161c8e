"""The peers' side. It runs in their own environment, and prints seconds as JSON."""

import itertools
import json
import logging
import os
import sys
import time
from functools import partial
from typing import Any

import numpy as np
from scoring import seconds

_SAM = "facebook/sam2.1-hiera-tiny"


def _use_decoder_threads() -> None:
    """OpenJPEG decodes on one thread unless this asks for more. Lossless JPEG has only one, on either side."""
    os.environ["OPJ_NUM_THREADS"] = "ALL_CPUS"


def decode(path: str) -> dict[str, object]:
    """With pydicom's quickest plug-in for this file: to the stored pixels, and on through the file's window."""
    import pydicom
    from pydicom.pixels import apply_voi_lut, get_decoder, pixel_array

    def pixels(plugin: str) -> None:
        pixel_array(path, decoding_plugin=plugin)

    def displayable(plugin: str) -> None:
        dataset = pydicom.dcmread(path)
        apply_voi_lut(pixel_array(dataset, decoding_plugin=plugin), dataset)

    _use_decoder_threads()
    plugins = get_decoder(pydicom.dcmread(path).file_meta.TransferSyntaxUID).available_plugins
    times = {plugin: seconds(partial(pixels, plugin), 3) for plugin in plugins}
    best = min(times, key=times.get)
    return {"plugin": best, "pixels": times[best], "displayable": seconds(partial(displayable, best), 3)}


def napari(path: str, plugin: str, scales: str, frames: str = "") -> dict[str, float]:
    """Opens a DICOM file through pydicom. `scales` is "multiscale" or "single".

    The smaller scales are views of every second pixel, which cost nothing to make. The contrast limits are given, so
    that napari need not search for them. Its window opens at its own size, which is smaller than mammoview's.
    """
    import napari
    from OpenGL import GL
    from pydicom.pixels import pixel_array
    from qtpy.QtCore import QEventLoop
    from qtpy.QtWidgets import QApplication

    _use_decoder_threads()
    pixels = pixel_array(path, decoding_plugin=plugin)
    is_multiscale = scales == "multiscale"
    data = [pixels[::step, ::step] for step in (1, 2, 4, 8)] if is_multiscale else pixels
    viewer, layer = napari.imshow(data, multiscale=is_multiscale, contrast_limits=(0, 4095), interpolation2d="linear")
    canvas = viewer.window._qt_viewer.canvas.native

    first_frame = QEventLoop()
    canvas.frameSwapped.connect(first_frame.quit)
    canvas.update()
    first_frame.exec()
    times = {"shown": time.time()}
    if not frames:
        return times

    def draw() -> None:
        QApplication.processEvents()
        canvas.makeCurrent()
        GL.glFinish()

    viewer.window.resize(2100, 1450)
    canvas.setFixedSize(1600, 1200)
    for _ in range(10):
        time.sleep(0.05)
        draw()
    viewer.reset_view()
    home = viewer.camera.zoom
    rows, columns = pixels.shape
    steps = itertools.cycle(range(40))

    def frame(gesture: str) -> None:
        step = next(steps)
        if gesture == "window":
            layer.contrast_limits = (step, 4095 - step)
        elif gesture == "zoom":
            viewer.camera.zoom = home * 1.06**step
        else:
            viewer.camera.center = (0, rows / 2 + 5 * step, columns / 2 - 5 * step)
        canvas.update()
        draw()

    for gesture in ("window", "zoom", "pan"):
        viewer.camera.zoom = 2 * home
        times[gesture] = seconds(partial(frame, gesture), 40)
    return times


def radiomics(path: str) -> dict[str, float]:
    import SimpleITK
    from radiomics import featureextractor, setVerbosity

    setVerbosity(logging.CRITICAL)
    image, mask = (SimpleITK.GetImageFromArray(plane[None]) for plane in np.load(path).astype(np.int32))
    extractor = featureextractor.RadiomicsFeatureExtractor(force2D=True, additionalInfo=False)
    extractor.disableAllFeatures()
    for family in ("shape2D", "firstorder", "glcm"):
        extractor.enableFeatureClassByName(family)
    return {"all": seconds(lambda: extractor.execute(image, mask), 9)}


def mahotas(path: str) -> dict[str, float]:
    import mahotas

    grey = np.load(path)
    return {"all": seconds(lambda: mahotas.features.haralick(grey, distance=16), 21)}


def sam(listing: str) -> dict[str, object]:
    """SAM 2.1 tiny, as its model card sets it up, on PyTorch's own threads: one a core.

    `listing` is JSON: the path of a picture, and the x and y of a click in it, for each click. Loading the model,
    reading a picture and one click to warm up are not timed. A time ends with the best mask, at the picture's size.
    """
    import torch
    from PIL import Image
    from transformers import Sam2Model, Sam2Processor

    model = Sam2Model.from_pretrained(_SAM)
    processor = Sam2Processor.from_pretrained(_SAM)

    def best_mask(outputs: Any, sizes: torch.Tensor) -> torch.Tensor:
        best = int(outputs.iou_scores.argmax())
        return processor.post_process_masks(outputs.pred_masks[:, :, best : best + 1], sizes)[0]

    @torch.inference_mode()
    def click(path: str, x: float, y: float) -> tuple[float, float]:
        picture = Image.open(path).convert("RGB")
        prompt = {"input_points": [[[[x, y]]]], "input_labels": [[[1]]], "return_tensors": "pt"}
        started = time.perf_counter()
        inputs = processor(images=picture, **prompt)
        sizes = inputs["original_sizes"]
        outputs = model(**inputs)
        best_mask(outputs, sizes)
        encoded = time.perf_counter()
        inputs = processor(original_sizes=sizes, **prompt)
        best_mask(model(**inputs, image_embeddings=outputs.image_embeddings), sizes)
        return encoded - started, time.perf_counter() - encoded

    clicks = json.loads(listing)
    click(*clicks[0])
    first, further = zip(*(click(*one) for one in clicks))
    return {"first": first, "further": further, "threads": torch.get_num_threads()}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
    os._exit(0)
