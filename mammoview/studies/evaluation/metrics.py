"""The metrics that an evaluation compares, and what its report says of them and of the library."""

from collections.abc import Sequence
from pathlib import Path

from mammoview.exchange.report import Input, Report
from mammoview.features import catalogue, training_patients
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
    report.inputs.append(Input(path.name, references.summary, references.checksum))
    report.settings |= {"k": k, "features": f"version {catalogue.VERSION}"}
    for metric in metrics:
        _describe(report, metric)
    if training_patients.fold_by_id(set(references.patient)) is not None:
        report.notes.append(
            "The learned metric's networks were trained on CBIS-DDSM. Each of those patients is read only by the "
            "network that was trained without her, but the design was chosen on the same set."
        )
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
