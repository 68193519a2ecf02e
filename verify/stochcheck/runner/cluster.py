"""Blocks of runs on a dask.distributed cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from stochcheck.errors import StochcheckError


class DaskCluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def size(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def map(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        """Each task carries its whole input, so the scheduler can simply run it again if a worker dies."""
        futures = [self._client.submit(function, job, pure=False) for job in jobs]
        try:
            return list(self._client.gather(futures))
        finally:
            self._client.cancel(futures)


@contextmanager
def connected(address: str | None) -> Iterator[DaskCluster | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise StochcheckError("--scheduler needs dask.distributed. Install stochcheck with its dask extra") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StochcheckError(f"cannot reach a dask scheduler at {address}: {error}") from None
    with client:
        yield DaskCluster(client)
