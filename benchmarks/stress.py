"""Quick random actions on the dashboard in Chromium: `python -m benchmarks.stress [N] [--seed S]`.

It exits with status 1 if the page stays busy beside an idle server, logs an error in the console, or makes
the server print a traceback. Races show sooner while other programs keep the processors busy.
"""

import argparse
import random
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Locator, sync_playwright
from playwright.sync_api import TimeoutError as BrowserTimeout

from tests.dashboard.driving import App, Server, launch
from urbanzones import Study, simulate_city
from urbanzones_dashboard.tabs import TABS

LONGEST_BURST = 12
"""The most actions between two checks. Any action can free a stuck page, so bursts are short."""
STUCK_SECONDS = 15
IDLE_CPU_SECONDS = 0.1
"""A server that uses less than this in `STUCK_SECONDS` is idle. Both were chosen by judgement."""
PARAMETERS = {"Clusters (K)": range(2, 10), "Topics": range(3, 7), "Distance threshold (m)": (300, 500)}
_IS_IDLE = "header => header.matches('[data-busy=false]:not([data-saving=saving])')"


class User:
    """Acts at random, and never waits for the page to finish."""

    def __init__(self, app: App, seed: int) -> None:
        self.page, self.random = app.page, random.Random(seed)
        self.actions = self.parameter, self.tab, self.colouring, self.click, self.label, self.undo

    def parameter(self) -> None:
        label = self.random.choice(list(PARAMETERS))
        field = self.page.get_by_label(label, exact=True).first
        field.fill(str(self.random.choice(PARAMETERS[label])))
        field.press("Enter")

    def tab(self) -> None:
        title = self.random.choice([*TABS, "Cluster cards", "Label zones"])
        self._click(self.page.locator(".bk-tab", has_text=title).last, 0.5, 0.5)

    def colouring(self) -> None:
        field = self.page.get_by_label("Colour by").first
        field.select_option(index=self.random.randrange(field.locator("option").count()))
        field.blur()

    def click(self) -> None:
        self._click(self.page.locator(".bk-Canvas").first, *(self.random.uniform(0.3, 0.7) for _ in "xy"))

    def label(self) -> None:
        self.page.keyboard.press(self.random.choice("12345"))

    def undo(self) -> None:
        self.page.keyboard.press(self.random.choice(["Control+z", "Control+z", "Control+y"]))

    def _click(self, target: Locator, across: float, down: float) -> None:
        if box := target.bounding_box():
            self.page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
        if self.page.get_by_role("dialog").count():  # The click met an offer to add a missing layer.
            self.page.keyboard.press("Escape")


def is_stuck(app: App, server: Server) -> bool:
    """Wait until the page is idle, or else until the server has been idle for long."""
    process, header = psutil.Process(server.process.pid), app.header.element_handle()
    while True:
        before = sum(process.cpu_times()[:2])
        try:
            app.page.wait_for_function(_IS_IDLE, arg=header, timeout=1000 * STUCK_SECONDS)
        except BrowserTimeout:
            if sum(process.cpu_times()[:2]) - before < IDLE_CPU_SECONDS:
                return not header.evaluate(_IS_IDLE)
        else:
            return False


def stress(app: App, server: Server, count: int, seed: int) -> int:
    """Make `count` actions, print each problem with the actions before it, and return their number."""
    user, made, logged, found, start = User(app, seed), Counter[str](), 0, 0, time.monotonic()
    while made.total() < count:
        length = min(user.random.randint(1, LONGEST_BURST), count - made.total())
        burst = user.random.choices(user.actions, k=length)
        for action in burst:
            action()
        made.update(names := [action.__name__ for action in burst])
        problems = ["The page stays busy beside an idle server."] if is_stuck(app, server) else []
        problems += dict.fromkeys(app.errors)
        log = server.log[logged:]
        logged += len(log)
        problems += [log] if "Traceback" in log else []
        found += len(problems)
        print(f"{made.total()} actions, {time.monotonic() - start:.0f} s: {' '.join(names)}", flush=True)
        for problem in problems:
            print(f"PROBLEM: {problem}", flush=True)
        if problems:  # A broken page would report one fault again at every action.
            app.reload().errors.clear()
    print(f"{found} problems in {count} actions: {dict(made)}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=2000, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    study = Study(simulate_city(n_pois=1500, seed=1), n_topics=4, iterations=20, dimensions=8)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder)
        with Server(study.save(home / "city"), home=home) as server:
            app = App(launch(playwright), server.url, size=(1366, 768)).settle()
            sys.exit(1 if stress(app, server, options.count, options.seed) else 0)


if __name__ == "__main__":
    main()
