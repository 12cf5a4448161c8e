"""Whether the study of two cohorts holds its level: one real cohort, split in two at random."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.public import DATA
from benchmarks.scoring import Figure, run
from mammoview.exchange.lesion_table import Record
from mammoview.features.texture import Cooccurrence
from mammoview.stats.by_subject import subject_means
from mammoview.stats.unpaired import Difference, holm
from mammoview.studies.film.cohort_members import measure_member, read_cohort, subjects_of
from mammoview.studies.film.inputs import mass_keys

_SPLITS = 100


def cohorts(scratch: Path) -> Iterator[Figure]:
    rows = read_cohort(DATA / "digital" / "lesions.csv", "digital")
    members = [measure_member(row, Cooccurrence()) for row in rows if isinstance(row, Record)]
    subjects = np.array(subjects_of(members))
    keys = [*members[0].texture, *mass_keys([member.mass for member in members])]
    columns = np.array([[(member.texture | member.mass)[key] for member in members] for key in keys])
    values = np.column_stack([subject_means(column, subjects) for column in columns])

    rng = np.random.default_rng(0)
    splits = []
    for _ in range(_SPLITS):
        first, second = np.array_split(rng.permutation(values), 2)
        splits.append([Difference.of(one, other) for one, other in zip(first.T, second.T)])
    ps = np.array([[one.p for one in split] for split in splits])
    missed = [not one.hedges_g.low < 0 < one.hedges_g.high for split in splits for one in split]
    note = f"{len(keys)} features, {_SPLITS} splits of {len(values)} women"
    yield Figure("Null tests with p under 0.05", 100 * (ps < 0.05).mean(), "%", at_most=7, note=note)
    yield Figure("Null intervals of g that miss 0", 100 * np.mean(missed), "%", at_most=7)
    any_finding = np.mean([(holm(split) < 0.05).any() for split in ps])
    yield Figure("Null studies with any finding after Holm's correction", 100 * any_finding, "%", at_most=9)


if __name__ == "__main__":
    run({"cohorts": cohorts})
