"""The whole page."""

import warnings
from functools import cached_property

import panel as pn
from panel.viewable import Viewable, Viewer

from urbanzones import Study
from urbanzones_dashboard.app.header import Header
from urbanzones_dashboard.app.layout import RULE, SCROLLING, Dialog, Drawer, Side
from urbanzones_dashboard.map.map_view import MapView
from urbanzones_dashboard.sidebar.controls import Controls
from urbanzones_dashboard.sidebar.overview import DataSummary, ResultSummary
from urbanzones_dashboard.state.store import Store
from urbanzones_dashboard.tabs import TABS
from urbanzones_dashboard.view import Inline

# Without `inline`, a notebook would fetch these scripts from a CDN.
pn.extension("filedropper", "modal", "tabulator", inline=True)
# The browser echoes the stylesheets of a pane that Panel updates, and Bokeh would warn of each.
warnings.filterwarnings("ignore", "reference already known")

FONT = '-apple-system, "Segoe UI", Arial, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif'
PAGE = {"position": "relative", "background": "white", "overflow": "hidden", "--bokeh-base-font": FONT}


class Dashboard(Inline):
    """One visitor's page. In a notebook it follows the study, and labels go into the study itself.

    A `private` page has one user, so the latest work that was saved is theirs.
    """

    notebook_height = 820

    def __init__(self, study: Study, *, private: bool = False) -> None:
        super().__init__()
        self.store = store = Store(study, private=private)
        self._data = Dialog(self._data_panel)
        self._exports = Dialog(self._export_panel)
        store.param.watch(lambda event: self._data.reveal(event.new is not None), "wanted")

    def __panel__(self) -> Viewable:
        return self._page

    def _data_panel(self) -> Viewer:
        from urbanzones_dashboard.data.dialog import DataPanel

        return DataPanel(self.store)

    def _export_panel(self) -> Viewer:
        from urbanzones_dashboard.app.export_dialog import ExportPanel

        return ExportPanel(self.store, close=lambda: self._exports.reveal(False))

    @cached_property
    def _page(self) -> Viewable:
        store = self.store
        centre = pn.Column(
            MapView(store), Drawer(store, TABS), sizing_mode="stretch_both", styles={"min-width": "0"}
        )
        left = pn.Column(
            DataSummary(store), Controls(store), ResultSummary(store),
            width=272, sizing_mode="stretch_height", styles=SCROLLING | {"border-right": RULE},
        )  # fmt: skip
        body = pn.Row(left, centre, Side(store), sizing_mode="stretch_both", styles={"min-height": "0"})
        header = Header(store, export=lambda: self._exports.reveal(True))
        return pn.Column(header, body, self._data, self._exports, styles=PAGE, sizing_mode="stretch_both")
