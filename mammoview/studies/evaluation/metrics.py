"""The metrics that an evaluation compares, and what its report says of them and of the library."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from mammoview.exchange.report import Input, Report
from mammoview.features import catalogue
from mammoview.model.errors import MammoviewError
from mammoview.retrieval.own_metric import Embedding, OnnxModel, OwnMetric, as_metric
from mammoview.retrieval.references import References

GivenMetric = OwnMetric | Embedding | Path | str


def own_metrics(given: GivenMetric | Sequence[GivenMetric]) -> list[OwnMetric]:
    """The built-in ones are always evaluated, so naming one adds nothing."""
    several = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    metrics = [metric for metric in map(as_metric, several) if isinstance(metric, OwnMetric)]
    names = [metric.name for metric in metrics]
    for name in names:
        if names.count(name) > 1:
            raise MammoviewError(f"two metrics are called {name}; name each, as in OwnMetric(function, 'first')")
    return metrics


def new_report(title: str, path: Path, references: References, k: int, metrics: Sequence[OwnMetric]) -> Report:
    synthetic = bool(references.synthetic.any())
    report = Report(title, summary={"k": k, "synthetic": synthetic, "credits": references.credits})
    if synthetic:
        report.warn("SYNTHETIC: these figures come from phantoms and say nothing about real masses.")
    report.inputs.append(Input(path.name, references.summary, _checksum(references)))
    report.settings |= {"k": k, "features": f"version {catalogue.VERSION}"}
    for metric in metrics:
        _describe(report, metric)
    if metrics:
        report.notes.append(
            "Your own metrics are taken as they come. If one was trained or chosen on these patients, its figures "
            "are too good; only its transformer is fitted inside the folds."
        )
    return report


def _describe(report: Report, metric: OwnMetric) -> None:
    function = metric.function
    setting = "a Python function"
    if isinstance(function, OnnxModel):
        report.inputs.append(Input(Path(function.path).name, f"the metric {metric.name}", function.checksum))
        setting = f"ONNX, side {function.side or 'as the model has it'}, field_mm {function.field_mm or 'by size'}"
        setting += f", mean {function.mean}, sd {function.sd}"
    if metric.transformer is not None:
        setting += ", then " + " ".join(repr(metric.transformer).split())
    report.settings[metric.key] = setting


def _checksum(references: References) -> str:
    """Of what the figures rest on. The file itself is slow to read whole, and changes with every undone edit."""
    digest = hashlib.sha256(references.features.tobytes())
    for name in ("id", "patient", "mass", "image", "diagnosis", "proof", "margin", "excluded"):
        digest.update(repr(getattr(references, name).tolist()).encode())
    return digest.hexdigest()
