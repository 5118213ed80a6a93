"""The task behind one point of a sweep, and the running of many: here, or on Dask."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Self

from urbanzones.analysis import trials, workers
from urbanzones.analysis.quality import coherence
from urbanzones.errors import InputError
from urbanzones.io.study_file import SUFFIX
from urbanzones.messages import Message, Setting
from urbanzones.parallel import thread_count
from urbanzones.progress import checkpoint, step
from urbanzones.study import Study

WORTH_WORKERS = 40
"""Seconds of work left from which local workers are started: a few times what their start takes."""

_LOST = Message("The Dask scheduler was lost. Run the sweep again to resume it.", severity="error")

# The paper's method that each parameter belongs to.
PAPER_METHODS = {
    "distance_threshold": "spatial-lda",
    "network_distance": "road-glove",
    "n_clusters": "road-glove",
    "n_topics": "spatial-lda",
}


@dataclass(frozen=True)
class Task:
    """One point of a sweep."""

    parameter: str
    value: float
    seed: int
    method: str


def run_task(study: Study, task: Task) -> trials.Row:
    """Score a detached study at one value. If the method ignores the parameter, the paper's is used."""
    study = study.variant(method=task.method, seed=task.seed, **{task.parameter: task.value})
    if task.parameter == "distance_threshold":
        study.threshold_candidates = []
    if task.parameter not in ("n_clusters", *study.recipe.parameters):
        study.method = PAPER_METHODS[task.parameter]
    row = trials.clustering(study) | {
        "method": study.method,
        "task": "cluster",
        "trained_on": "nothing",
        "coherence": coherence(study),
    }
    if task.parameter != "n_clusters" and trials.can_classify(study):
        row |= trials.classifying(study) | {"task": "classify", "trained_on": study.train_on}
    return row


def _attempt(study: Study, task: Task) -> trials.Row:
    try:
        return run_task(study, task)
    except Exception as error:
        return trials.failed(error)


class PackedStudy:
    """A study as the bytes of its file, for workers that cannot see the client's. Each opens it once."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    @classmethod
    def of(cls, study: Study) -> Self:
        with TemporaryDirectory() as folder:
            return cls(study.save(Path(folder, "city")).read_bytes())

    @cached_property
    def study(self) -> Study:
        with TemporaryDirectory() as folder:
            path = Path(folder, f"city{SUFFIX}")
            path.write_bytes(self.content)
            return Study(path)

    def run(self, task: Task) -> trials.Row:
        return _attempt(self.study, task)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.content,)


Report = Callable[[trials.Row], None]


class Runner(ExitStack):
    """Runs tasks, and hands each one's row to its `report` as soon as it has one.

    `scheduler` is None to run them here, a Dask scheduler's address, "local" for workers on this machine, or
    "auto" to start here and move to local workers once the first tasks show that the job is long.
    """

    def __init__(self, scheduler: str | None) -> None:
        super().__init__()
        if scheduler not in (None, "auto") and not workers.dask_is_installed():
            raise InputError(
                "{scheduler} needs Dask. Install it with: pip install 'urbanzones[dask]'",
                scheduler=Setting("scheduler"),
            )
        self.scheduler = scheduler
        self._client: Any = None
        self._running: dict[Any, Report] = {}
        self._durations: list[float] = []

    def run(self, study: Study, tasks: Sequence[tuple[Task, Report]], later: int) -> None:
        """Run or submit one city's tasks. `later` more are expected after these."""
        packed = None
        for done, (task, report) in enumerate(tasks):
            if self._client is None and self._needs_workers(len(tasks) - done + later):
                local = self.scheduler in ("auto", "local")
                client = workers.local_client() if local else workers.remote_client(str(self.scheduler))
                self._client = self.enter_context(client)
            if self._client is None:
                start = time.perf_counter()
                report(_attempt(study, task))
                self._durations.append(time.perf_counter() - start)
                continue
            packed = packed or self._send(study)
            self._running[self._client.submit(PackedStudy.run, packed, task, pure=False)] = report
        self._collect()

    def finish(self) -> None:
        """Wait for the tasks on workers. Dask reruns those of a worker that dies."""
        while self._running:
            try:
                idle = not self._client.nthreads()
            except (OSError, RuntimeError, AttributeError) as error:
                raise InputError(_LOST) from error
            with step(Message("Waiting for a Dask worker to join")) if idle else nullcontext():
                checkpoint()
                time.sleep(0.3)
            self._collect()

    def _needs_workers(self, tasks_left: int) -> bool:
        if self.scheduler != "auto":
            return self.scheduler is not None
        if len(self._durations) < 2 or min(tasks_left, thread_count()) < 2:
            return False
        pace = fmean(self._durations[1:])  # the first task also imports and compiles
        return pace * tasks_left > WORTH_WORKERS and workers.dask_is_installed()

    def _send(self, study: Study) -> Any:
        """Send the city as a task's result. Unlike scattered data, that survives the death of a worker."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(PackedStudy, PackedStudy.of(study).content, pure=False)

    def _collect(self) -> None:
        for future in [future for future in self._running if future.done()]:
            if future.cancelled():
                raise InputError(_LOST)
            try:
                row = future.result(timeout=1)
            except TimeoutError:
                continue  # its worker died before handing it over, so it runs again
            except Exception as error:
                row = trials.failed(error)
            self._running.pop(future)(row)
