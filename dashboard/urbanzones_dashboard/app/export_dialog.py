"""The export dialog: each figure, table and layer in each format, the report, and a zip of everything."""

import asyncio
import re
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable
from panel.widgets import FileDownload

from urbanzones import Study
from urbanzones.export import bundle
from urbanzones.export.catalogue import FIGURE_FORMATS, FIGURES, LAYER_FORMATS, TABLE_FORMATS, TABLES
from urbanzones.io.study_file import SUFFIX
from urbanzones_dashboard.dialogs import CSS, LOOK, WIDE, Dialog
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.runner import Runner, message
from urbanzones_dashboard.wording import on_page

FORMAT_NAMES = {"tex": "LaTeX", "gpkg": "GeoPackage", "geojson": "GeoJSON", "parquet": "GeoParquet"}
WHOLE_STUDY = [  # The kind of file, its format, the button's label, and a hint.
    ("report", "html", "Report", "One HTML page, with methods"),
    ("study", SUFFIX.removeprefix("."), "Study file", "Data, settings and labels"),
    ("everything", "zip", "Download everything", "A zip of all of these"),
]


class ExportDialog(Dialog):
    """A file shows the study as it is at the click. Several files can be made at the same time."""

    figure: Any = param.Selector(objects={on_page(item.title): key for key, item in FIGURES.items()})
    table: Any = param.Selector(objects={on_page(item.title): key for key, item in TABLES.items()})

    def build(self) -> Viewable:
        self._problem = Markup("text.html", stylesheets=[CSS])
        whole = [
            pn.Column(self._button(*button), pn.pane.HTML(f"<small>{hint}</small>", align="center", **LOOK))
            for *button, hint in WHOLE_STUDY
        ]
        as_list: dict[str, Any] = WIDE | {"size": 20, "css_classes": ["catalogue"]}
        grid = pn.GridBox(
            pn.Column(
                self._formats("The present map", "map", FIGURE_FORMATS),
                self._formats("Zones for a GIS", "layer", LAYER_FORMATS),
            ),
            pn.Row(*whole, align="end", styles={"gap": "8px"}),
            pn.widgets.Select.from_param(self.param.figure, label="Figures", **as_list),
            pn.widgets.Select.from_param(self.param.table, label="Tables", **as_list),
            self._formats("The chosen figure <small>(PNG at 300 dpi)</small>", "figure", FIGURE_FORMATS),
            self._formats("The chosen table", "table", TABLE_FORMATS),
            ncols=2,
            sizing_mode="stretch_width",
            styles={"column-gap": "28px", "grid-template-columns": "1fr 1fr"},
        )
        return pn.Column(pn.pane.HTML("<h2>Export</h2>", **LOOK), grid, self._problem)

    def _formats(self, title: str, kind: str, formats: Iterable[str]) -> pn.Row:
        buttons = [self._button(kind, name, FORMAT_NAMES.get(name, name.upper())) for name in formats]
        text = pn.pane.HTML(title, align="center", **WIDE)
        return pn.Row(text, *buttons, styles={"gap": "4px"}, margin=(6, 0, 0, 0))

    def _button(self, kind: str, format: str, label: str) -> FileDownload:
        button = FileDownload(label=label, css_classes=[f"export-{kind}"], **LOOK)
        button.callback = partial(self._download, button, self.store.runner(), kind, format)
        return button

    async def _download(self, button: FileDownload, runner: Runner, kind: str, format: str) -> BytesIO:
        """Make a file on a thread. After an error or Cancel, this task is cancelled and nothing is sent."""
        study = self.store.study.variant()
        name, make = self._file(study, kind, format)
        content: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._problem.show()
        button.loading = True
        watcher = self.store.param.watch(lambda event: runner.busy or content.cancel(), "progressed")
        runner.run(
            make, content.set_result, lambda error: self._problem.show(text=message(error), kind="problem")
        )
        try:
            file = BytesIO(await content)
        finally:
            self.store.param.unwatch(watcher)
            button.loading = False
        button.filename = "-".join([*re.findall(r"\w+", study.display_name[:40]), f"{name}.{format}"])
        return file

    def _file(self, study: Study, kind: str, format: str) -> tuple[str, Callable[[], bytes]]:
        """The name of a file, and the function that makes its content."""
        choices = self.store.choices
        figure = f"map-{self.store.colouring}" if kind == "map" else self.figure
        return {
            "figure": (figure, partial(bundle.figure_bytes, study, figure, format, choices)),
            "table": (self.table, partial(bundle.table_bytes, study, self.table, format, choices)),
            "layer": ("zones", partial(bundle.layer_bytes, study, format)),
            "report": (kind, partial(bundle.report_bytes, study, choices)),
            "study": (kind, partial(_study_bytes, study)),
            "everything": (kind, partial(bundle.zip_bytes, study, choices)),
        }["figure" if kind == "map" else kind]


def _study_bytes(study: Study) -> bytes:
    with TemporaryDirectory() as folder:
        return study.save(Path(folder) / "study").read_bytes()
