"""What the tabs are built from."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import panel as pn
from panel.viewable import Viewable, Viewer

from urbanzones.views.colours import ink_on
from urbanzones.views.heat_maps import HeatMap
from urbanzones.views.linked_zones import Cells
from urbanzones_dashboard.markup import STATIC, Markup
from urbanzones_dashboard.view import View

_STYLES = (STATIC / "tabs.css").read_text(encoding="utf-8")
_SHRINKING = {"min-width": "0", "min-height": "0"}


class Tab(View):
    """It fills the drawer below the map. Its own height counts only where it stands alone."""

    styles: ClassVar = View.styles | _SHRINKING | {"flex": "1 1 0", "height": "380px"}


def strip(template: str, **actions: Callable[..., Any]) -> Markup:
    """Markup as high as its contents."""
    return Markup(f"tabs/{template}.html", actions, stylesheets=[_STYLES], styles={"flex": "none"})


def sheet(template: str, grow: float = 1, **actions: Callable[..., Any]) -> Markup:
    """Markup that takes `grow` shares of its row's width, and scrolls inside them."""
    styles = _SHRINKING | {"flex": f"{grow} 1 0", "position": "relative"}
    return Markup(
        f"tabs/{template}.html", actions, stylesheets=[_STYLES], sizing_mode="stretch_both", styles=styles
    )


def row(*parts: Viewable | Viewer) -> pn.Row:
    return pn.Row(*parts, sizing_mode="stretch_both", margin=0, styles=_SHRINKING | {"flex": "1 1 0"})


def column(*parts: Viewable | Viewer, grow: float = 1) -> pn.Column:
    styles = _SHRINKING | {"flex": f"{grow} 1 0"}
    return pn.Column(*parts, sizing_mode="stretch_both", margin=0, styles=styles)


def heat_context(heat: HeatMap) -> dict[str, Any]:
    """What the `heat_table` macro needs."""
    return {"heat": heat, "ink_on": ink_on}


class CellPicker:
    """Links the cells of a table of zone counts, such as the confusion matrix, to the selected zones."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._zones: dict[str, Sequence[int]] = {}

    def load(self, heat: HeatMap, cells: Cells) -> None:
        names = heat.values.index, heat.values.columns
        self._zones = {
            f"{down},{across}": tuple(cells.get((names[0][down], names[1][across]), ()))
            for down, across in np.ndindex(heat.values.shape)
        }

    @property
    def picked(self) -> str | None:
        return next(
            (cell for cell, rows in self._zones.items() if rows and rows == self._view.store.zones), None
        )

    def pick(self, cell: str) -> None:
        """Select a cell's zones, or clear them on a second click."""
        self._view.select(() if cell == self.picked else self._zones.get(cell, ()))
