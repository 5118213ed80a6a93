"""The parts of the page that show one thing at a time, and build it only when it is first asked for."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
from panel.viewable import Viewable, Viewer

from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.sidebar.assistant import Assistant
from urbanzones_dashboard.sidebar.cards import ClusterCards
from urbanzones_dashboard.sidebar.inspector import ZoneInspector
from urbanzones_dashboard.state.store import Store
from urbanzones_dashboard.view import View

RULE = "1px solid #dfe3e8"
SCROLLING = {"overflow": "hidden auto", "min-height": "0"}


class Deck(pn.Column):
    """Views of which some are shown. The others are hidden, and compute nothing."""

    def __init__(self, store: Store, **params: Any) -> None:
        super().__init__(**params)
        self._store = store
        self._views: dict[type[View], View] = {}

    def view(self, kind: type[View]) -> View:
        if kind not in self._views:
            self._views[kind] = kind(self._store)
            self.append(self._views[kind].__panel__())
        return self._views[kind]

    def deal(self, *shown: type[View]) -> None:
        for kind in shown:
            self.view(kind)
        for kind, view in self._views.items():
            view.active = view.__panel__().visible = kind in shown


class Drawer(Viewer):
    """The tabs below the map. A second click on the open one closes it."""

    def __init__(self, store: Store, tabs: Mapping[str, type[View]]) -> None:
        super().__init__()
        self._tabs, self._open, self._large = tabs, "", False
        self._strip = Markup("tabs.html", {"open": self.open, "resize": self._resize})
        self._deck = Deck(store)
        self._draw()

    def __panel__(self) -> Viewable:
        return pn.Column(self._strip, self._deck, styles={"flex": "none", "height": "auto"})

    def open(self, title: str) -> None:
        self._open = "" if title == self._open else title
        self._draw()

    def _resize(self) -> None:
        self._large = not self._large
        self._draw()

    def _draw(self) -> None:
        height = "calc(100vh - 390px)" if self._large else "42vh"
        self._deck.param.update(
            visible=bool(self._open), styles=SCROLLING | {"height": height, "flex": "none"}
        )
        self._deck.deal(*[self._tabs[self._open]] if self._open else [])
        self._strip.show(titles=list(self._tabs), open=self._open, large=self._large, drawer=True)


class Side(Viewer):
    """The right column: the cluster cards, what is selected on the map, or assisted labelling."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._labelling = store, False
        self._strip = Markup("tabs.html", {"open": self._open})
        self._top = Deck(store, sizing_mode="stretch_width")
        self._deck = Deck(store, sizing_mode="stretch_both", styles=SCROLLING)
        store.param.watch(self._draw, ["zones", "poi"])
        self._draw()

    def __panel__(self) -> Viewable:
        styles = {"border-left": RULE, "flex": "none", "width": "clamp(300px, 23vw, 400px)"}
        return pn.Column(self._strip, self._top, self._deck, styles=styles)

    def _open(self, title: str) -> None:
        was_labelling, self._labelling = self._labelling, title == Assistant.title
        self._store.select(zones=() if title == "Cluster cards" else self._store.zones)
        self._draw()
        if self._labelling:
            self._top.view(Assistant).refresh()
        elif was_labelling:
            self._store.param.trigger("sought")

    def _draw(self, *events: object) -> None:
        picked = bool(self._store.zones) or self._store.poi is not None
        shown = Assistant.title if self._labelling else "Selection" if picked else "Cluster cards"
        self._strip.show(titles=dict.fromkeys(["Cluster cards", Assistant.title, shown]), open=shown)
        self._top.deal(*[Assistant] if self._labelling else [])
        self._deck.deal(ZoneInspector if picked or self._labelling else ClusterCards)
        if picked:
            self._deck.view(ZoneInspector).param.update(labelling=self._labelling)


class Dialog(Viewer):
    """A sheet over the page."""

    def __init__(self, make: Callable[[], Viewer]) -> None:
        super().__init__()
        self._make = make
        self._body = pn.Column(styles=_SHEET)
        self._shade = pn.Column(self._body, visible=False, sizing_mode="stretch_both", styles=_SHADE)

    def __panel__(self) -> Viewable:
        return self._shade

    def reveal(self, shown: bool) -> None:
        if shown and not self._body.objects:
            self._body.append(self._make())
        self._shade.visible = shown


_SHADE = {
    "position": "absolute",
    "inset": "48px 0 0",
    "height": "auto",
    "z-index": "50",
    "background": "#22272e66",
}
_SHEET = {
    "overflow": "auto",
    "max-width": "98%",
    "max-height": "94%",
    "margin": "auto",
    "background": "white",
    "border-radius": "10px",
    "box-shadow": "0 12px 48px #0005",
}
