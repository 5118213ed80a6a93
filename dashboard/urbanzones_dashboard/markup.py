"""HTML from templates, in which users' text is always escaped."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import jinja2
import param
from panel.custom import JSComponent

from urbanzones.category_names import group_name, listed, plain
from urbanzones.messages import Message, counted, joined
from urbanzones.views.text import with_breaks
from urbanzones_dashboard.wording import on_page

STATIC = Path(__file__).with_name("static")
OVERLAY = {"position": "absolute", "inset": "0", "height": "auto", "z-index": "20", "pointer-events": "none"}
"""The styles of a `Markup` that lies over its siblings."""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("urbanzones_dashboard"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: on_page(value) if isinstance(value, Message) else value,
)
_TEMPLATES.globals |= {"_": Message, "counted": counted}
_TEMPLATES.filters |= {
    "joined": joined,
    "count": "{:,.0f}".format,
    "percent": "{:.0%}".format,
    "score": lambda value: "–" if math.isnan(value) else f"{value:.2f}",
    "plain": plain,
    "listed": listed,
    "group_name": group_name,
    "on_page": on_page,
    "with_breaks": with_breaks,
}


def render(template: str, /, **context: Any) -> str:
    """The HTML of a Jinja file in the `templates` folder, in the page's language."""
    return _TEMPLATES.get_template(template).render(context)


class Markup(JSComponent):
    """A pane that shows a template and escapes its values. Unlike `pn.pane.HTML`, it redraws without making
    Bokeh lay out the whole page again. Through a redraw, a field that has an `id` keeps its focus and
    text, and a `details` element that has one stays open or closed.

    Parameters
    ----------
    template : str
        The name of a Jinja file in the `templates` folder.
    actions : mapping of str to callable, optional
        A click on an element with `data-action="name"`, or a change of such a field, calls `actions[name]`
        with the element's `data-item`, if it has one, and then the field's value.
    """

    html = param.String()

    _esm = STATIC / "markup.js"
    _stylesheets: ClassVar[list[Any]] = [STATIC / "markup.css"]

    def __init__(self, template: str, actions: Mapping[str, Any] | None = None, **params: Any) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width"} | params)
        self._template = template
        self._actions = actions or {}

    def show(self, **context: Any) -> None:  # type: ignore[override]
        """Render the template with these values."""
        self.html = render(self._template, **context)

    def _handle_msg(self, data: dict[str, Any]) -> None:
        self._actions[data["action"]](*data["values"])
