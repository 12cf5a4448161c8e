import pytest

from mammoview.batch.running import Batch
from mammoview.studies.film.simulation import simulate_pairs


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A folder of three simulated pairs. Do not change it."""
    folder = tmp_path_factory.mktemp("pairs")
    simulate_pairs(folder, 3, batch=Batch(jobs=1))
    return folder
