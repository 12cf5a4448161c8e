"""Undecided answers and the pretrained encoder, in the Slides window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

import mammoview
from mammoview.exchange.outputs import write_png
from mammoview.exchange.public import model_hub
from tests import tiny_encoder


@pytest.fixture
def opened(launch, folders, tmp_path):
    mammoview.add_slides(tmp_path / "s.mvlib", folders)
    app = launch()
    app.keys("Ctrl+5")
    app.window.slides.open_library(tmp_path / "s.mvlib")
    write_png(tmp_path / "blank.png", np.full((208, 288, 3), 240, np.uint8))
    app.drop(tmp_path / "blank.png", on=app.window.slides)
    return app


def words_of(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def test_undecided_has_no_percentage_and_the_encoder_comes_only_after_consent(opened, monkeypatch):
    slides = opened.window.slides
    assert slides.headline.text() == "Undecided: it is unlike the library's slides"
    assert "%" not in words_of(slides)

    requests = []
    with tiny_encoder.hub(tiny_encoder.pin(monkeypatch), requests) as hub:
        monkeypatch.setattr(model_hub, "HUB", hub)
        opened.choose(slides.encoder, "dinov2-small")
        for fact in (hub.removeprefix("http://"), "MB", "Apache License 2.0"):
            assert fact in words_of(opened.dialog)
        opened.press("Cancel", opened.dialog)
        assert requests == []
        assert slides.encoder.currentData() == "built-in"

        opened.choose(slides.encoder, "dinov2-small")
        opened.press("Download", opened.dialog)
    assert len(requests) == 1
    assert slides.encoder.currentData() == "dinov2-small"
    assert slides.answer.encoder == "dinov2-small"

    opened.choose(slides.encoder, "built-in")
    assert slides.answer.encoder == "built-in"


def test_the_encoder_can_come_from_a_folder(opened, monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(tiny_encoder.pin(monkeypatch))
    opened.choose(opened.window.slides.encoder, "dinov2-small")
    opened.press("Use a folder", opened.dialog)
    opened.give_file(tmp_path)
    assert opened.window.slides.answer.encoder == "dinov2-small"
