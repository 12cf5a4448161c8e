"""A Dask cluster as the executor of a batch. Its workers need mammoview, and the images at the same paths."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from mammoview.model.errors import MammoviewError

_PATIENCE = 15


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor, and how many tasks it can run at once."""
    try:
        import distributed
    except ImportError as error:
        raise MammoviewError('--scheduler needs Dask: pip install ".[cluster]" in the project\'s folder') from error
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MammoviewError(f"no Dask scheduler answers at {address}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            raise MammoviewError(f"the Dask scheduler at {address} has no workers") from error
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except distributed.KilledWorker as error:
            raise MammoviewError("a row killed several Dask workers, perhaps for lack of memory") from error
