"""The peers' side. It runs in their own environment, and prints seconds as JSON."""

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


def decode(path: str) -> dict[str, float]:
    import pydicom
    from pydicom.pixels import apply_voi_lut, get_decoder, pixel_array

    def displayable(plugin: str) -> None:
        dataset = pydicom.dcmread(path)
        apply_voi_lut(pixel_array(dataset, decoding_plugin=plugin), dataset)

    plugins = get_decoder(pydicom.dcmread(path).file_meta.TransferSyntaxUID).available_plugins
    return {plugin: seconds(partial(displayable, plugin), 3) for plugin in plugins}


def napari(path: str, frames: str = "") -> dict[str, float]:
    import napari
    from OpenGL import GL
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer()
    layer = viewer.add_image(np.load(path), contrast_limits=(0, 4095), interpolation2d="linear")
    canvas = viewer.window._qt_viewer.canvas.native

    def draw() -> None:
        QApplication.processEvents()
        canvas.makeCurrent()
        GL.glFinish()

    viewer.screenshot(flash=False)
    times = {"shown": time.time()}
    if frames:
        viewer.window.resize(2100, 1450)
        canvas.setFixedSize(1600, 1200)
        for _ in range(10):
            time.sleep(0.05)
            draw()
        viewer.reset_view()
        steps, home = iter(range(10_000)), viewer.camera.zoom
        for name, change in (
            ("window", lambda n: setattr(layer, "contrast_limits", (n, 4095 - n))),
            ("zoom", lambda n: setattr(viewer.camera, "zoom", home * 1.06 ** (n % 40))),
            ("pan", lambda n: setattr(viewer.camera, "center", (0, 2600 + 5 * n, 4000 - 5 * n))),
        ):
            viewer.camera.zoom = 2 * home
            times[name] = seconds(lambda change=change: (change(next(steps)), canvas.update(), draw()), 40)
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
