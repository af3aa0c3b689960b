"""A Dask cluster."""

import logging
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from operator import getitem
from typing import Any

from ctxaudit.errors import UsageError
from ctxaudit.readers.workers.interface import Kept, Work, Workers, perform

CONNECT_SECONDS = 10


class _Cluster(Workers):
    """Keeps things as futures. If their worker dies, Dask makes them again."""

    def __init__(self, client: Any) -> None:
        self._client, self.count = client, sum(client.nthreads().values())

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        task = BytesIO()
        pickler = _TaskPickler(task)
        pickler.dump((work, *arguments))
        whole = self._client.submit(_performed, task.getvalue(), *pickler.futures, pure=False)
        return whole, self._client.submit(getitem, whole, 0)

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        whole, head = task
        result, count = pickle.loads(head.result())
        return result, [self._client.submit(getitem, whole, 1 + n) for n in range(count)]


class _TaskPickler(pickle.Pickler):
    """Dask takes apart the arguments that it can see into, so it is shown only the futures."""

    def __init__(self, file: BytesIO) -> None:
        from distributed import Future

        super().__init__(file)
        self._kind, self.futures = Future, list[Kept]()

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, self._kind):
            return None
        self.futures.append(value)
        return len(self.futures) - 1


def _performed(task: bytes, *kept: bytes) -> list[bytes]:
    class TaskUnpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> bytes:
            return kept[number]

    result, more = perform(*TaskUnpickler(BytesIO(task)).load())
    return [pickle.dumps((result, len(more)), pickle.HIGHEST_PROTOCOL), *more]


@contextmanager
def on_cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install the `cluster` extra.") from None

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UsageError(f"No Dask scheduler answers at {address}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise UsageError(f"The Dask scheduler at {address} has no workers.") from None
        yield _Cluster(client)
