"""The base class of the tabs, and their layouts and small controls."""

from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn
import param

from urbanzones_dashboard.markup import STATIC, Markup
from urbanzones_dashboard.state.store import Store
from urbanzones_dashboard.view import View
from urbanzones_dashboard.widgets import INLINE

STYLESHEET = (STATIC / "tabs.css").read_text(encoding="utf-8")
_FLEXIBLE = {"flex": "1 1 0", "min-width": "0", "min-height": "0"}
FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0, "styles": _FLEXIBLE}
"""The arguments that make a component take the space that its siblings leave."""


class Tab(View):
    """A view that fills the drawer below the map."""

    styles: ClassVar = View.styles | _FLEXIBLE | {"height": "100%"}


def row(*parts: Any) -> pn.Row:
    """Parts side by side, filling the remaining height."""
    return pn.Row(*parts, **FILL)


def column(
    *parts: Any, grow: float = 1, padded: bool = True, ruled: bool = False, scrolling: bool = False
) -> pn.Column:
    """Parts above each other, in `grow` shares of their row's width. `ruled` draws a line on the left."""
    styles = _FLEXIBLE | {"flex": f"{grow} 1 0"}
    styles |= {"padding": "7px 12px", "gap": "5px"} if padded else {}
    styles |= {"border-left": "1px solid #dfe3e8"} if ruled else {}
    styles |= {"overflow": "auto", "scrollbar-width": "thin"} if scrolling else {}
    return pn.Column(*parts, **FILL | {"styles": styles})


def toolbar(*parts: Any) -> pn.Row:
    """A line of controls."""
    return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles={"flex": "none", "gap": "8px"})


def markup(template: str, **actions: Callable[..., Any]) -> Markup:
    """A template of `templates/tabs`, as high as its contents."""
    style = {"stylesheets": [STYLESHEET], "styles": {"min-width": "0", "flex-shrink": "0"}, "align": "center"}
    return Markup(f"tabs/{template}.html", actions, **style)


def caption(**context: Any) -> Markup:
    """A line of text, with any of a `title`, a `name`, a `hint` on the right and a `note` that wraps."""
    pane = markup("caption")
    pane.show(**context)
    return pane


def switch(parameter: param.Parameter, **params: Any) -> pn.widgets.RadioButtonGroup:
    """A row of buttons that sets a selector."""
    return pn.widgets.RadioButtonGroup.from_param(parameter, **INLINE | params)


def map_toggle(store: Store, colouring: str, label: str) -> pn.widgets.Toggle:
    """A button that switches the map to a colouring and back."""
    toggle = pn.widgets.Toggle(label=label, value=store.colouring == colouring, **INLINE)

    def toggled(event: param.parameterized.Event) -> None:
        if event.new != (store.colouring == colouring):
            store.colouring = colouring if event.new else "shaded"

    toggle.param.watch(toggled, "value")
    store.param.watch(lambda event: toggle.param.update(value=event.new == colouring), "colouring")
    return toggle
