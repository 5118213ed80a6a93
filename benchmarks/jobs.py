"""Time whole jobs beside an earlier release: `python -m benchmarks.jobs --baseline PATH [--quick] [JOB...]`.

Each checkout is installed into an environment of its own. They take turns so that they meet the same load.
Each figure is a median. It exits with status 1 if a job misses its target.
"""

import argparse
import os
import shutil
import subprocess
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from benchmarks.commands import CHECKOUT, PAPER_SCALE, Cost, environment, measure, python_of, write_cities

_SAVE = "import sys, urbanzones as u; u.Study(pois=sys.argv[1], roads=sys.argv[2]).save(sys.argv[3])"
_ZIP = """
import sys, time, urbanzones
from urbanzones.export.bundle import zip_bytes
study = urbanzones.Study(sys.argv[1])
study.result
start = time.perf_counter()
zip_bytes(study)
print(time.perf_counter() - start)
"""


class Figure(NamedTuple):
    """A measure of the current checkout and of the baseline, and the ratio that it must reach."""

    title: str
    values: Sequence[float]
    must: float | None = None


@dataclass(frozen=True)
class Bench:
    folder: Path
    checkouts: list[Path]
    cities: dict[str, dict[str, Path]]
    repeats: int

    def options(self, city: str) -> list[Any]:
        return [word for role, path in self.cities[city].items() for word in (f"--{role}", path)]

    def in_turns(self, job: Callable[[Path], Sequence[float]]) -> list[list[float]]:
        """For each measure that `job` takes of a checkout, its median under each checkout."""
        runs = [[job(checkout) for checkout in self.checkouts] for _ in range(self.repeats)]
        return [[median(run[side][n] for run in runs) for side in (0, 1)] for n in range(len(runs[0][0]))]

    def run(self, title: str, options: list[Any], must: float, *, cold: bool = False) -> list[Figure]:
        def job(checkout: Path) -> Cost:
            kernels = Path(mkdtemp(dir=self.folder)) if cold else None
            return measure("run", *options, "--out", "out", checkout=checkout, kernels=kernels)

        seconds, peak, cpu = self.in_turns(job)
        return [
            Figure(f"{title} (s)", seconds, must),
            Figure(f"{title} (s of CPU)", cpu),
            Figure(f"{title} (MB)", [size / 1e6 for size in peak]),
        ]

    def saved(self, checkout: Path) -> Path:
        """A study at paper scale, as this checkout saves it."""
        if not (file := checkout / "city.uzs").exists():
            _python(
                checkout, _SAVE, self.cities[PAPER_SCALE]["pois"], self.cities[PAPER_SCALE]["roads"], file
            )
        return file


def _python(checkout: Path, script: str, *arguments: Path) -> bytes:
    command = [python_of(checkout), "-c", script, *arguments]
    return subprocess.check_output(command, cwd=checkout, env=os.environ | environment(checkout))


def _installed(checkout: Path, place: Path) -> Path:
    """Install a checkout into a new environment in `place`, with no extras, at its tested versions."""
    venv.create(place / ".venv", with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "."]
    subprocess.run([python_of(place), *install], cwd=checkout, check=True)
    return place


def town(bench: Bench) -> Iterator[Figure]:
    yield from bench.run("`run` on a small town", bench.options(next(iter(bench.cities))), 2)


def xian(bench: Bench) -> Iterator[Figure]:
    yield from bench.run("`run` on Xi'an", bench.options("Xi'an"), 2)


def first(bench: Bench) -> Iterator[Figure]:
    yield from bench.run("The first run of Xi'an after installing", bench.options("Xi'an"), 2, cold=True)[:2]


def wuhan(bench: Bench) -> Iterator[Figure]:
    pois = bench.cities["Xi'an"]["pois"].parents[1] / "wuhan/pois.parquet"
    *times, memory = bench.run("`run` on Wuhan", ["--pois", pois], 3)
    yield from (*times, memory._replace(must=2.5))


def _write_grid(pois: Path, count: int) -> Path:
    """About `count` squares over the POIs."""
    import geopandas as gpd
    import shapely

    from urbanzones.space.zones.grids import square_cells

    points = gpd.read_parquet(pois)
    points = points.to_crs(points.estimate_utm_crs())
    ground = shapely.box(*points.total_bounds)
    cells = square_cells(ground, (ground.area / count) ** 0.5).set_crs(points.crs).reset_index(drop=True)
    gpd.GeoDataFrame({"zone_id": cells.index}, geometry=cells).to_parquet(
        file := pois.with_stem(f"grid-{count}")
    )
    return file


def zones(bench: Bench) -> Iterator[Figure]:
    with ProcessPoolExecutor(1) as worker:
        grids = worker.map(partial(_write_grid, bench.cities[PAPER_SCALE]["pois"]), (5_000, 50_000))
        few, many = ([*bench.options(PAPER_SCALE), "--zones", grid] for grid in grids)
    seconds, cpu, memory = bench.run("`run` with 50,000 zones", many, 5)
    yield from (seconds._replace(must=None), cpu._replace(must=5), memory)
    linear = 10 * measure("run", *few, "--out", "out", checkout=bench.checkouts[0]).cpu
    yield Figure("The same, beside ten of our runs with 5,000 zones (s of CPU)", [cpu.values[0], linear], 1)


def everything(bench: Bench) -> Iterator[Figure]:
    def job(checkout: Path) -> list[float]:
        return [float(_python(checkout, _ZIP, bench.saved(checkout)))]

    yield Figure("Everything as a zip, at paper scale (s)", bench.in_turns(job)[0], 3)


def page(bench: Bench) -> Iterator[Figure]:
    """This comes last, because its imports would count towards the peak memory of later commands."""
    from playwright.sync_api import sync_playwright

    from benchmarks.speed._stopwatch import opened, until_current
    from tests.dashboard.driving import launch

    def first_map(checkout: Path) -> list[float]:
        options, start = bench.options("Xi'an"), time.perf_counter()
        with opened(browser, *options, checkout=checkout):
            return [time.perf_counter() - start]

    def session(checkout: Path) -> list[float]:
        file = Path(shutil.copy(bench.saved(checkout), mkdtemp(dir=bench.folder)))
        start = time.perf_counter()
        with opened(browser, file, checkout=checkout) as (app, _):
            reopening = time.perf_counter() - start
            app.settle(2000)
            changes = ("Distance threshold (m)", 800), ("Topics", 30)
            return [reopening, *(until_current(app, partial(app.enter, *change)) for change in changes)]

    with sync_playwright() as playwright:
        browser = launch(playwright)
        for checkout in bench.checkouts:  # Datashader's and the page's kernels are compiled here.
            with opened(browser, checkout=checkout):
                pass
        yield Figure("The first map of Xi'an, from the command (s)", bench.in_turns(first_map)[0], 2)
        reopening, threshold, topics = bench.in_turns(session)
        yield Figure("Reopening a study at paper scale, to its map (s)", reopening, 3)
        yield Figure("A new distance threshold, until every view is current (s)", threshold, 2)
        yield Figure("A new topic count, until every view is current (s)", topics, 2)


def main() -> int:
    jobs = {job.__name__: job for job in (town, xian, first, wuhan, zones, everything, page)}
    parser = argparse.ArgumentParser(description="Time whole jobs beside another checkout.")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"By default all: {', '.join(jobs)}.")
    parser.add_argument("--baseline", type=Path, required=True, metavar="PATH", help="The other checkout.")
    parser.add_argument("--quick", action="store_true", help="Run each job once instead of three times.")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(jobs):
        parser.error(f"There is no job {', '.join(sorted(unknown))}.")
    missed = False
    with TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as worker:
            cities = worker.submit(write_cities, folder, 4111, False).result()
        if "Xi'an" not in cities:
            parser.error("The real cities are needed, in the folder `shared` beside the checkout.")
        checkouts = [
            _installed(CHECKOUT, folder / "current"),
            _installed(options.baseline, folder / "baseline"),
        ]
        bench = Bench(folder, checkouts, cities, 1 if options.quick else 3)
        for checkout in checkouts:  # This compiles the kernels.
            measure("run", *bench.options(next(iter(cities))), "--out", "out", checkout=checkout)
        print("| Job | Current | Baseline | Ratio | Target |\n|---|--:|--:|--:|--:|")
        for job in (job for name, job in jobs.items() if name in (options.jobs or jobs)):
            for title, (new, old), must in job(bench):
                missed |= (short := must is not None and old / new < must)
                target = "" if must is None else f"{must:g}×" + " **missed**" * short
                print(f"| {title} | {new:,.1f} | {old:,.1f} | {old / new:.1f}× | {target} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
