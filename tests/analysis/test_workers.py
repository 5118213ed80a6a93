import asyncio
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster, Security, rpc
from distributed.comm.core import FatalCommClosedError

from urbanzones import Study
from urbanzones.analysis import tasks, workers
from urbanzones.analysis.sweep import sweep
from urbanzones.errors import InputError
from urbanzones.progress import Monitor

RANGES = {"n_clusters": [3], "n_topics": [4], "network_distance": [200]}
QUICK = {"iterations": 30, "dimensions": 8}


def bare_scheduler():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=quiet)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback and two worker processes, which work in a folder of their own."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with bare_scheduler() as local, ExitStack() as stack:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--no-nanny"]
        options = [
            "--nthreads",
            "1",
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
            "--no-dashboard",
        ]
        processes = {}
        for name in ("first", "second"):
            processes[name] = stack.enter_context(
                subprocess.Popen([*command, *options, "--name", name], cwd=elsewhere)
            )
            stack.callback(processes[name].kill)
        with Client(local.scheduler_address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes


def test_results_equal_the_serial_run_although_a_worker_is_killed(town, cluster, tmp_path, monkeypatch):
    client, processes = cluster
    monkeypatch.chdir(tmp_path)
    Study(town, **QUICK).save("town.uzs")
    sources, killed_at = ["town.uzs", "missing.osm.pbf", Study(town, zone_kind="square", **QUICK)], []

    def kill_a_busy_worker(step):
        busy = [address for address, keys in client.processing().items() if keys]
        if step.title == "Sweeping" and any(tmp_path.glob("tasks/*.json")) and busy and not killed_at:
            processes[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
            killed_at.append(step.done / step.total)

    with Monitor(kill_a_busy_worker):
        spread = sweep(
            sources, RANGES, seeds=[0, 1], folder=tmp_path / "tasks", scheduler=client.scheduler.address
        )
    assert 0 < killed_at[0] < 1
    assert len(client.nthreads()) == 1
    assert spread["kappa"].count() == len(list(tmp_path.glob("tasks/*.json"))) == 12
    pd.testing.assert_frame_equal(spread, sweep(sources, RANGES, seeds=[0, 1]), check_exact=True)


def test_a_long_job_moves_to_local_workers_that_listen_on_loopback_only(town, monkeypatch):
    start, listening = workers.local_client, []

    def ports():
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {c.laddr for process in family for c in process.net_connections() if c.status == "LISTEN"}

    @contextmanager
    def watched():
        before = ports()
        with start() as client:
            listening.extend(ports() - before)
            yield client

    for module in (tasks, workers):
        monkeypatch.setattr(module, "thread_count", lambda: 2)
    monkeypatch.setattr(workers, "local_client", watched)
    study, ks = Study(town, method="counts"), {"n_clusters": range(2, 8)}
    short = sweep(study, ks, scheduler="auto")
    assert not listening
    monkeypatch.setattr(tasks, "WORTH_WORKERS", 0)
    pd.testing.assert_frame_equal(sweep(study, ks, scheduler="auto"), short, check_exact=True)
    assert [address.ip for address in listening] == ["127.0.0.1"] * 5  # the scheduler, and two per worker


def test_local_workers_answer_only_the_holder_of_their_certificate(monkeypatch):
    async def identity(address, security):
        async with rpc(address, connection_args=security.get_connection_args("client"), timeout=2) as server:
            return await server.identity()

    monkeypatch.setattr(workers, "thread_count", lambda: 1)
    with workers.local_client() as client:
        (nanny,) = client.cluster.workers.values()
        for address in (client.scheduler.address, nanny.address, nanny.worker_address):
            assert asyncio.run(identity(address, client.security))["id"]
            with pytest.raises(OSError):
                asyncio.run(identity(address.replace("tls:", "tcp:"), Security()))
            with pytest.raises((OSError, FatalCommClosedError)):
                asyncio.run(identity(address, Security.temporary()))


def test_waiting_for_workers_is_announced_and_a_lost_scheduler_ends_it(town, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT", 3)
    with bare_scheduler() as local:
        closing = Monitor(lambda step: local.close() if "worker to join" in step.title else None)
        with closing, pytest.raises(InputError, match="scheduler was lost"):
            sweep(Study(town), RANGES, scheduler=local.scheduler_address)


def test_a_scheduler_that_does_not_answer_is_named(town, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT", 0.3)
    with socket.socket() as closed, pytest.raises(InputError, match="No Dask scheduler answers at"):
        closed.bind(("127.0.0.1", 0))
        sweep(Study(town), RANGES, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_scheduler_without_dask_names_the_extra(town, monkeypatch):
    monkeypatch.setattr(workers, "dask_is_installed", lambda: False)
    with pytest.raises(InputError, match=r"urbanzones\[dask\]"):
        sweep(Study(town), RANGES, scheduler="local")
