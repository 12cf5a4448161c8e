"""How often the reader test rejects at 5 % when the aid does nothing: python -m benchmarks.reader_null [STUDIES]

The ratings are simulated, by Roe and Metz's model.
"""

import sys
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array
from mammoview.stats.mrmc import compare_conditions

SEPARATION = 1.5
"""Between the truths, in both conditions. It gives an AUC of about 0.85."""


@dataclass(frozen=True)
class Design:
    name: str
    case_variance: float
    """Also that of condition by case. The variances that involve the case add up to 1."""
    reader_variance: float
    """Also that of condition by reader."""
    readers: int = 5
    cases_of_each_truth: int = 50
    unfinished: float = 0.0
    """The share of cases that the slowest reader has not rated. The quickest has rated all."""
    copies: int = 1
    """Lesions of each patient. They are rated alike, which is the worst case."""


DESIGNS = (
    Design("High case correlation, alike readers", 0.3, 0.0055),
    Design("Low case correlation, alike readers", 0.1, 0.0055),
    Design("High case correlation, unlike readers", 0.3, 0.03),
    Design("Low case correlation, unlike readers", 0.1, 0.03),
    Design("10 readers, 100 + 100 cases", 0.3, 0.03, readers=10, cases_of_each_truth=100),
    Design("3 readers, 25 + 25 cases", 0.3, 0.03, readers=3, cases_of_each_truth=25),
    Design("3 readers, 100 + 100 cases", 0.3, 0.03, readers=3, cases_of_each_truth=100),
    Design("2 readers", 0.3, 0.03, readers=2),
    Design("Up to 60 % of a reader's cases unfinished", 0.3, 0.03, unfinished=0.6),
    Design("Two lesions a patient", 0.3, 0.0055, copies=2),
)


def null_study(design: Design, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The truth, the ratings and the patients."""
    readers = design.readers
    cases = 2 * design.cases_of_each_truth
    truth = np.arange(cases) % 2

    def effect(variance: float, *shape: int) -> Array:
        return np.sqrt(variance) * rng.standard_normal(shape)

    reader_by_case = 0.2
    ratings = SEPARATION * truth + effect(1 - 2 * design.case_variance - reader_by_case, 2, readers, cases)
    ratings += effect(design.case_variance, 1, 1, cases) + effect(design.case_variance, 2, 1, cases)
    ratings += effect(reader_by_case, 1, readers, cases)
    ratings += effect(design.reader_variance, 1, readers, 2)[..., truth]
    ratings += effect(design.reader_variance, 2, readers, 2)[..., truth]
    ratings[:, rng.random((readers, cases)) < np.linspace(0, design.unfinished, readers)[:, None]] = np.nan

    patients = np.repeat(np.arange(cases), design.copies)
    return truth[patients] == 1, ratings[..., patients], patients


def rejected_share(design: Design, studies: int, seed: int = 0) -> float:
    rng = np.random.default_rng(seed)
    return float(np.mean([compare_conditions(*null_study(design, rng)).difference.p < 0.05 for _ in range(studies)]))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
    for number, one in enumerate(DESIGNS):
        print(f"| {one.name} | {100 * rejected_share(one, count, number):.1f} % |", flush=True)
