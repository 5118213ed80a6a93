"""Dask clients: on a scheduler of the user's, or on worker processes of this machine."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from urbanzones.errors import InputError
from urbanzones.messages import Message, Setting
from urbanzones.parallel import thread_count
from urbanzones.progress import step

CONNECT_TIMEOUT = 20
"""Seconds to wait for a scheduler's answer."""


def dask_is_installed() -> bool:
    """Whether the `dask` extra is there. Local workers need `cryptography` for their certificate."""
    return all(find_spec(name) for name in ("distributed", "cryptography"))


def _prepare_worker(dask_worker: Any) -> None:
    """Close the status pages, which Dask opens even without a dashboard, and leave Ctrl-C to the client."""
    dask_worker.http_server.stop()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def local_client() -> Iterator[Any]:
    """One spawned, single-threaded worker per core. They listen on loopback only, and serve no HTTP.

    Every connection needs a TLS certificate that is made for this cluster, so other accounts cannot get in.
    """
    import dask
    from distributed import Client, LocalCluster

    with (
        step(Message("Starting workers")),
        dask.config.set({"distributed.worker.multiprocessing-method": "spawn"}),
    ):
        cluster = LocalCluster(
            n_workers=thread_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            memory_limit=0,  # an equal share each, the default, could kill the worker with a large city
            env={"NUMBA_NUM_THREADS": "1"},
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.stop())
        client.run(_prepare_worker)
        yield client


@contextmanager
def remote_client(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address}. Start one with `dask scheduler` and give the address "
            "that it prints, or leave {scheduler} out.",
            address=address,
            scheduler=Setting("scheduler"),
        ) from error
    with client:
        yield client
