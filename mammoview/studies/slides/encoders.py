"""Which encoder Slides uses, and getting the pretrained one when the user asks for it."""

from pathlib import Path

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.public import model_hub
from mammoview.exchange.public.hosts import host_of
from mammoview.features import field_encoders
from mammoview.features.field_encoders import BUILT_IN, FieldEncoder, PretrainedEncoder
from mammoview.library.offer_wording import NOTHING_IS_SENT, size_words
from mammoview.model.errors import MammoviewError
from mammoview.store.home import home


def pretrained_encoder() -> PretrainedEncoder:
    """Its weights may not be there yet."""
    model = field_encoders.PRETRAINED
    return PretrainedEncoder(model, home().absolute() / "models" / model.name / model.file)


def has_pretrained_encoder() -> bool:
    """Whether its weights are there, and whole."""
    encoder = pretrained_encoder()
    return model_hub.is_whole(encoder.model, encoder.weights)


def encoder_named(name: str = "") -> FieldEncoder:
    """By default the pretrained one if the user has got it, and else the built-in one. Nothing is fetched."""
    pretrained = pretrained_encoder()
    if name not in ("", BUILT_IN.name, pretrained.name):
        raise MammoviewError(f"there is no encoder {name!r}; use {BUILT_IN.name} or {pretrained.name}")
    if name == BUILT_IN.name:
        return BUILT_IN
    if pretrained.weights.is_file():
        pretrained.load()  # Damaged weights are one error now, rather than one for every field.
        return pretrained
    if name:
        raise MammoviewError(f"{name} is not on this machine; `mammoview slides get-encoder` downloads it")
    return BUILT_IN


def get_slide_encoder(source: Path | str | None = None, mirror: str = "", progress: Progress = silent) -> Path:
    """Download the pretrained encoder, or copy it from the folder `source`, unless it is there. Returns its file."""
    encoder = pretrained_encoder()
    if has_pretrained_encoder():
        return encoder.weights
    if source:
        model_hub.copy_weights(encoder.model, Path(source), encoder.weights)
    else:
        model_hub.download_weights(encoder.model, encoder.weights, mirror, progress)
    return encoder.weights


def host_words(mirror: str = "") -> str:
    host = host_of(model_hub.address_of(field_encoders.PRETRAINED, mirror))
    return f"{host}, and any file server that it points to. {NOTHING_IS_SENT}"


def offer_in_brief(mirror: str = "") -> str:
    model = field_encoders.PRETRAINED
    what = f"{model.title} ({model.citation}) is {size_words(model.size)}, under the {model.licence}"
    return f"{what}. It comes from {host_words(mirror)}"
