"""The bar across the top: what is running, whether the work is saved, and the page's commands."""

from collections.abc import Callable

from panel.viewable import Viewable, Viewer

from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state import recent_studies
from urbanzones_dashboard.state.store import Store

MOST_RECENT = 12


class Header(Viewer):
    def __init__(self, store: Store, *, export: Callable[[], None]) -> None:
        super().__init__()
        self.store, keeper = store, store.keeper
        self._recent: dict[str, str] = {}
        actions = {
            "undo": store.undo,
            "redo": store.redo,
            "cancel": store.cancel,
            "dismiss": self._dismiss,
            "export": export,
            "save": keeper.save,
            "list": self._list,
            "open": keeper.open_kept,
            "afresh": keeper.start_afresh,
        }
        self._markup = Markup("header.html", actions, styles={"z-index": "60"})
        store.param.watch(self._draw, ["progressed", "version", "notice"])
        keeper.param.watch(self._draw, ["state", "path", "offer"])
        self._draw()

    def __panel__(self) -> Viewable:
        return self._markup

    def _dismiss(self) -> None:
        self.store.notice, self.store.keeper.offer = "", None

    def _list(self) -> None:
        self._recent = {
            path.stem: recent_studies.describe(path) for path in recent_studies.kept_files()[:MOST_RECENT]
        }
        self._draw()

    def _draw(self, *events: object) -> None:
        running = [runner for runner in self.store.runners if runner.busy]
        step = next((runner.step for runner in running if runner.step), None)
        offer = (path := self.store.keeper.offer) and path.exists() and recent_studies.describe(path)
        self._markup.show(store=self.store, busy=bool(running), step=step, recent=self._recent, offer=offer)
