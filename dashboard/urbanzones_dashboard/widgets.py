"""Panel's widgets in the page's style."""

from typing import Any, ClassVar

import panel as pn

from urbanzones_dashboard.markup import STATIC

STYLE: dict[str, Any] = {"stylesheets": [(STATIC / "widgets.css").read_text(encoding="utf-8")]}
"""The arguments that give a widget the page's look. The CSS class "unlabelled" hides its label."""
INLINE: dict[str, Any] = STYLE | {"css_classes": ["inline"], "margin": 0, "align": "center"}
"""The same look with the label to the left of the widget, for a toolbar. A width includes the label."""


class LiveSlider(pn.widgets.FloatSlider):
    """A slider that Panel does not hold back for 50 ms: the views drop stale work by themselves."""

    _priority_changes: ClassVar[list[str]] = ["value", "value_throttled"]
