"""Timing in Chromium, by the page's own clock. Both the current page and a released one can be timed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
from playwright.sync_api import Browser

from benchmarks.commands import CHECKOUT, environment, python_of
from tests.dashboard.driving import App, Server

# Each clock starts at the user's first event.
_START = """
let start
const began = performance.now(), elapsed = (end) => (end - (start ?? began)) / 1000
for (const kind of ["keydown", "click", "wheel", "input"])
  document.addEventListener(kind, () => (start ??= performance.now()), {capture: true, once: true})
"""
_UNTIL_REPAINT = """
const view = Bokeh.index.find_one(model("map")), source = model(argument), columns = {...source.data}
window.repaint = new Promise((resolve, reject) => {
  const check = () => {
    if (Object.keys(columns).every((name) => source.data[name] === columns[name])) return
    view.repainted.disconnect(check)
    requestAnimationFrame(() => resolve(elapsed(performance.now())))
  }
  view.repainted.connect(check)
  setTimeout(() => reject(new Error("The map was not repainted.")), 1_200_000)
})"""
# The page is current at the frame after the server's reply and work, or after the long tasks that follow.
_UNTIL_CURRENT = """
window.current = new Promise((resolve) => {
  let end, timer = setTimeout(() => resolve(NaN), 120_000)
  const extend = (time) => {
    end = Math.max(end ?? 0, time)
    clearTimeout(timer)
    timer = setTimeout(finish, 700)
  }
  const finish = () => {
    if (header.dataset.busy === "true") return
    for (const observer of [work, tasks]) observer.disconnect()
    resolve(elapsed(end))
  }
  const nextFrame = () => requestAnimationFrame(() => extend(performance.now()))
  const work = new MutationObserver(nextFrame)
  const tasks = new PerformanceObserver((list) => list.getEntries().forEach(({startTime, duration}) => {
    if (startTime < end + 250) extend(startTime + duration)
  }))
  work.observe(header, {attributeFilter: ["data-busy"]})
  tasks.observe({type: "longtask"})
  const [doc] = Bokeh.documents
  doc.apply_json_patch = (...reply) => {
    delete doc.apply_json_patch
    nextFrame()
    return doc.apply_json_patch(...reply)
  }
})"""
_MAPPED = """() => window.Bokeh?.documents[0]?.is_idle
  && new Set(Bokeh.documents[0].get_model_by_name("map-zones").data.colour).size > 1"""


@dataclass(frozen=True)
class Timing:
    """Seconds from an action: until the map is repainted, until every view is current, and of CPU."""

    repaint: float | None
    current: float
    cpu: float


@contextmanager
def opened(
    browser: Browser, *arguments: str | Path, checkout: Path = CHECKOUT
) -> Iterator[tuple[App, Server]]:
    """Serve the study that the `arguments` give, and wait for its first map."""
    with TemporaryDirectory() as home:
        with patch.dict(os.environ, environment(checkout)):
            server = Server(*arguments, home=Path(home), python=python_of(checkout))
        with server:
            app = App(browser, server.url)
            app.page.set_default_timeout(1_200_000)
            wait_for_map(app)
            yield app, server
            if app.errors:
                print(f"{len(app.errors)} console errors under {checkout}. The first: {app.errors[0]}")
            app.page.context.close()


def measure(app: App, server: Server, act: Callable[[], object], source: str | None = None) -> Timing:
    """Time an action. The CPU time is that of the server and of the page's main thread."""
    devtools = app.page.context.new_cdp_session(app.page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> float:
        metrics = {row["name"]: row["value"] for row in devtools.send("Performance.getMetrics")["metrics"]}
        return metrics["TaskDuration"] + server_cpu(server)

    before, repaint = cpu(), []
    current = until_current(app, lambda: repaint.append(until_repaint(app, act, source)) if source else act())
    spent = cpu() - before
    devtools.detach()
    return Timing(repaint[0] if source else None, current, spent)


def until_repaint(app: App, act: Callable[[], object], source: str = "map-zones") -> float:
    """Time from the key or click to the frame after the map is painted from the source's new data."""
    app.evaluate(_START + _UNTIL_REPAINT, source)
    act()
    return app.evaluate("return window.repaint")


def until_current(app: App, act: Callable[[], object]) -> float:
    """Time from the key or click until every visible view is current and drawn."""
    app.header.evaluate(f"(header) => {{ {_START} {_UNTIL_CURRENT} }}")
    act()
    seconds = app.evaluate("return window.current")
    app.settle()
    return seconds


def wait_for_map(app: App) -> None:
    app.page.wait_for_function(_MAPPED, polling=20)


def raise_k(app: App) -> None:
    app.page.locator(".n_clusters").get_by_role("slider").press("ArrowRight")


def step_k(app: App) -> float:
    """Time a move of K up by one, to a value that no tab has had."""
    seconds = until_repaint(app, lambda: raise_k(app))
    app.page.wait_for_timeout(1500)
    return seconds


def server_cpu(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def megabytes(server: Server) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 1e6
