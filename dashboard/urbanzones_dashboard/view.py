"""What every view shares: it computes off the event loop, and says so when what it shows is not current."""

import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar

import panel as pn
import param
from panel.viewable import Viewable, Viewer

from urbanzones import Study
from urbanzones.errors import MissingInputError
from urbanzones_dashboard.markup import OVERLAY, Markup
from urbanzones_dashboard.state.runner import log, message
from urbanzones_dashboard.state.store import Snapshot, Store

PATIENCE = 0.5
"""The longest, in seconds, that a view waits for the map."""


class Inline(Viewer):
    """A viewer that fills whatever holds it, and so needs a height of its own in a notebook."""

    notebook_height: ClassVar[int] = 520

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        styles = {"overflow": "auto", "background": "white"}
        box = pn.Column(self, height=self.notebook_height, sizing_mode="stretch_width", styles=styles)
        return box._repr_mimebundle_(include, exclude)


class View(Inline):
    """Override `build`, `prepare` and `draw`. A change to the study, to a store parameter in `follows`, or
    to a parameter of the subclass runs the last two again. Given a `Study`, a view stands alone."""

    title: ClassVar[str] = ""
    follows: ClassVar[tuple[str, ...]] = ()
    highlights: ClassVar[tuple[str, ...]] = ()
    """The store parameters that call for `highlight` alone."""
    styles: ClassVar[dict[str, str]] = {"position": "relative"}
    quiet: ClassVar[bool] = False
    """Whether it stays bright while it works, as a control must."""
    silent: ClassVar[bool] = False
    """Whether it leaves failures for the map to explain."""
    head_start: ClassVar[float] = 0.1
    """The seconds that this view leaves to the map after a change to the study. The map's own are 0."""

    active = param.Boolean(True, doc="A view that is hidden computes nothing.")

    def __init__(self, store: Store | Study, **params: Any) -> None:
        super().__init__(**params)
        self.store = store if isinstance(store, Store) else Store(store)
        self.seen: Snapshot | None = None
        """What was last drawn."""
        self._runner = self.store.runner()
        self._options = [name for name in self.param if name not in View.param]
        self._outdated = True
        self._asked_at = -1
        actions = {"add": self.store.ask_for_data, "resume": lambda: self.store.param.trigger("resumed")}
        self._status = Markup("status.html", actions, styles=OVERLAY)

    def build(self) -> Viewable:
        """The view's panes and widgets. It is called once."""
        raise NotImplementedError

    def prepare(self, snapshot: Snapshot) -> Any:
        """Everything slow. It runs on a thread, so it must leave the store and the panes alone."""
        raise NotImplementedError

    def draw(self, prepared: Any) -> None:
        """Update the panes that `build` made."""
        raise NotImplementedError

    def draw_partial(self, partial: Any) -> None:
        """Show an early result of a running step, if it is of use here."""

    def highlight(self) -> None:
        """Show the selection on what is drawn."""

    @property
    def selectable(self) -> bool:
        """Whether the zones that are drawn are still the study's."""
        return self.seen is not None and self.seen.zoning == self.store.zoning

    def select(self, zones: Iterable[int]) -> None:
        """Select rows of the zones that are drawn, unless others are taking their place."""
        if self.selectable:
            self.store.select(zones=zones)

    def edit(self, action: Callable[[Study], None]) -> None:
        """Make an edit on the zones and clusters that are drawn, even if newer ones are on their way."""
        if self.seen:
            self.store.edit(self.seen.study, action)

    def refresh(self, *events: object) -> None:
        """Prepare and draw anew, or do so once the view is shown."""
        self._outdated = True
        if not self.active:
            self._runner.cancel()
            return
        self._say("working")
        changed = self._asked_at != self.store.version
        if changed:
            self._runner.cancel()  # A new selection alone lets a fit run on, as its result is still needed.
        if self.store.ready:
            self._asked_at, self._outdated = self.store.version, False
            snapshot = self.store.snapshot(**{name: getattr(self, name) for name in self._options})
            self._runner.run(
                lambda: self._in_turn(snapshot),
                lambda prepared: self._show(snapshot, prepared),
                self._fail,
                delay=self.head_start if changed else 0,
            )

    def __panel__(self) -> Viewable:
        return self._frame

    @cached_property
    def _frame(self) -> Viewable:
        frame = pn.Column(self.build(), self._status, styles=self.styles)
        watch = self.store.param.watch
        watch(self.refresh, ["version", "ready", *self.follows])
        watch(self._highlight, list(self.highlights))
        watch(self._early, "partial")
        watch(self._cancelled, "cancelled")
        watch(self._catch_up, "resumed")
        self.param.watch(self.refresh, self._options)
        self.param.watch(self._toggled, "active")
        self.refresh()
        return frame

    def _in_turn(self, snapshot: Snapshot) -> Any:
        if not self.head_start:
            with self.store.foreground:
                return self.prepare(snapshot)
        if self.store.foreground.locked() and self.store.foreground.acquire(timeout=PATIENCE):
            self.store.foreground.release()
            time.sleep(self.head_start)
        return self.prepare(snapshot)

    def _show(self, snapshot: Snapshot, prepared: Any) -> None:
        self.seen = snapshot
        try:
            self.draw(prepared)
            self.highlight()
        except Exception as error:
            log.exception("A view could not be drawn")
            self._fail(error)
        else:
            self._say("current")

    def _fail(self, error: BaseException) -> None:
        role = error.role if isinstance(error, MissingInputError) else None
        self._say("failed", text=message(error), role=role)

    def _say(self, state: str, **context: Any) -> None:
        self._status.show(state=state, view=self, **context)

    def _highlight(self, *events: object) -> None:
        if self.seen and self.active and self._asked_at == self.store.version and not self._runner.busy:
            self.highlight()

    def _early(self, event: param.parameterized.Event) -> None:
        if self._runner.busy:
            self.draw_partial(event.new)

    def _cancelled(self, event: object) -> None:
        if self._runner.busy or not self.store.ready:
            self._outdated = True
            self._say("cancelled")

    def _catch_up(self, event: object = None) -> None:
        if self._outdated:
            self.refresh()

    def _toggled(self, event: object) -> None:
        if self._outdated or self._runner.busy:
            self.refresh()
        else:
            self._highlight()


class Layer(View):
    """A view that draws on a map. It lies over the map, and leaves its being busy for the map to show."""

    styles: ClassVar[dict[str, str]] = OVERLAY
    quiet = silent = True
