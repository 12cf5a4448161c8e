"""Getting the pretrained encoder, and what a library keeps of it. The model is a made-up one."""

import json
import shutil
from pathlib import Path

import pytest

import mammoview
from mammoview.batch.progress import Cancelled
from mammoview.exchange.public import model_hub
from mammoview.features import field_encoders
from mammoview.features.vision_transformer import VisionTransformer
from mammoview.store.fields import read_pictures, read_vectors
from mammoview.store.library import Library
from mammoview.studies.slides.encoders import encoder_named, pretrained_encoder
from tests import tiny_encoder


@pytest.fixture
def content(monkeypatch):
    return tiny_encoder.pin(monkeypatch)


@pytest.fixture
def encodings(monkeypatch):
    pictures = []
    vector = VisionTransformer.vector

    def counted(network, rgb):
        pictures.append(rgb)
        return vector(network, rgb)

    monkeypatch.setattr(VisionTransformer, "vector", counted)
    return pictures


def install(content, folder):
    (folder / "model.safetensors").write_bytes(content)
    mammoview.get_slide_encoder(folder)


def test_only_the_command_fetches_and_it_sends_nothing(content, folders, tmp_path, command, monkeypatch):
    requests = []
    monkeypatch.setenv("HF_TOKEN", "made-up")
    with tiny_encoder.hub(content, requests) as hub:
        monkeypatch.setattr(model_hub, "HUB", hub)
        add = ("slides", "add", tmp_path / "s.mvlib", folders / "synthetic glandular" / "solid")
        assert command(*add)[0] == 0
        assert "get-encoder" in command(*add, "--encoder", "dinov2-small")[2]
        assert requests == []
        for _ in range(2):
            status, output, _ = command("slides", "get-encoder")
            assert status == 0

    ((path, headers),) = requests
    assert path == f"/facebook/dinov2-small/resolve/{field_encoders.PRETRAINED.revision}/model.safetensors"
    assert set(headers) == {"Host", "User-Agent", "Accept-Encoding", "Connection"}
    assert "Apache License 2.0" in output
    assert hub.removeprefix("http://") in output
    assert encoder_named().name == "dinov2-small"


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_is_not_used_and_goes_on(content, ranges):
    requests = []
    with tiny_encoder.hub(content, requests, break_at=100_000, ranges=ranges) as hub:
        with pytest.raises(mammoview.MammoviewError, match="broke off"):
            mammoview.get_slide_encoder(mirror=hub)
        assert encoder_named().name == "built-in"
        weights = mammoview.get_slide_encoder(mirror=hub)
    assert requests[1][1]["Range"] == "bytes=100000-"
    assert weights.read_bytes() == content
    assert list(weights.parent.iterdir()) == [weights]


def test_a_download_can_be_stopped(content):
    def stop(done, total):
        if done:
            raise Cancelled

    with tiny_encoder.hub(content, []) as hub, pytest.raises(Cancelled):
        mammoview.get_slide_encoder(mirror=hub, progress=stop)
    assert encoder_named().name == "built-in"


def test_another_file_is_refused_from_a_host_and_from_a_folder(content, tmp_path):
    for wrong in (b"<html>Log in</html>", content[:-1] + b"?", content * 3):
        with tiny_encoder.hub(wrong, []) as hub, pytest.raises(mammoview.MammoviewError, match="checksum differs"):
            mammoview.get_slide_encoder(mirror=hub)
        with pytest.raises(mammoview.MammoviewError, match="checksum differs"):
            install(wrong, tmp_path)
        assert list(pretrained_encoder().weights.parent.iterdir()) == []


def test_damaged_weights_are_reported_and_can_be_got_again(content, tmp_path):
    install(content, tmp_path)
    pretrained_encoder().weights.write_bytes(content[:-1])
    with pytest.raises(mammoview.MammoviewError, match="is damaged"):
        encoder_named()
    install(content, tmp_path)
    assert encoder_named().name == "dinov2-small"


def test_vectors_are_kept_by_model_and_version(content, folders, tmp_path, command, encodings, monkeypatch):
    library = tmp_path / "s.mvlib"
    source = folders / "synthetic glandular"

    def encoder_of_an_answer(*options):
        command("slides", "query", library, source / "solid" / "A" / "0.png", "-o", tmp_path / "a.json", *options)
        return json.loads((tmp_path / "a.json").read_text())["encoder"]

    command("slides", "add", library, source)
    install(content, tmp_path)
    assert encoder_of_an_answer() == "dinov2-small"
    assert len(encodings) == 18 + 1
    command("slides", "add", library, source)
    assert encoder_of_an_answer("--encoder", "built-in") == "built-in"
    assert encoder_of_an_answer() == "dinov2-small"
    assert len(encodings) == 18 + 2

    install(tiny_encoder.pin(monkeypatch, seed=1), tmp_path)
    assert read_vectors(Library(library), encoder_named()) == {}
    report, _ = mammoview.evaluate_slides(library)
    assert len(read_vectors(Library(library), encoder_named())) == 18
    assert report.inputs[1].sha256 == field_encoders.PRETRAINED.sha256


def test_a_released_library_answers_with_either_encoder(content, tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[2] / "released" / "0.1.0" / "library.mvlib", tmp_path))
    before = path.read_bytes()
    library = mammoview.open_slides(path)
    (picture,) = read_pictures(Library(path), library.search.library.id).values()
    assert len(library.query(picture[::-1]).slides) == 1
    assert path.read_bytes() == before

    install(content, tmp_path)
    assert mammoview.open_slides(path).query(picture[::-1]).encoder == "dinov2-small"
    assert len(Library(path)) == 2
