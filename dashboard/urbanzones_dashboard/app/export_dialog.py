"""The export sheet: every figure, table and layer in each format, the report, and everything at once."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from panel.viewable import Viewable, Viewer

from urbanzones import Study
from urbanzones.export import bundle
from urbanzones.export.catalogue import FIGURE_FORMATS, FIGURES, LAYER_FORMATS, TABLE_FORMATS, TABLES
from urbanzones.io.study_file import SUFFIX
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.runner import Runner, message
from urbanzones_dashboard.state.store import Store

FORMAT_NAMES = {"tex": "LaTeX", "gpkg": "GeoPackage", "geojson": "GeoJSON", "parquet": "GeoParquet"}


class ExportPanel(Viewer):
    """A file shows the study as it is at the click. Several can be on their way at once."""

    def __init__(self, store: Store, close: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.store, self._problem = store, ""
        self._runners: dict[str, Runner] = {}
        self._markup = Markup("exports.html", {"get": self._get, "close": close}, width=980, sizing_mode=None)
        store.param.watch(self._draw, ["progressed", "colouring"])
        self._draw()

    def __panel__(self) -> Viewable:
        return self._markup

    def _get(self, item: str) -> None:
        kind, name, format = item.split("/")
        study, choices = self.store.study.variant(), self.store.choices
        make = {
            "figure": lambda: bundle.figure_bytes(study, name, format, choices),
            "table": lambda: bundle.table_bytes(study, name, format, choices),
            "layer": lambda: bundle.layer_bytes(study, format),
            "report": lambda: bundle.report_bytes(study, choices),
            "zip": lambda: bundle.zip_bytes(study, choices),
            "study": lambda: _study_bytes(study),
        }[kind]

        def file() -> tuple[str, bytes]:
            return "-".join([*re.findall(r"\w+", study.city.name[:40]), f"{name}.{format}"]), make()

        def failed(error: BaseException) -> None:
            self._problem = message(error)

        self._problem = ""
        if item not in self._runners:
            self._runners[item] = self.store.runner()
        if not self._runners[item].busy:
            self._runners[item].run(file, lambda made: self._markup.download(*made), failed)

    def _draw(self, *events: object) -> None:
        self._markup.show(
            figures=FIGURES,
            tables=TABLES,
            formats={"figure": FIGURE_FORMATS, "table": TABLE_FORMATS, "layer": LAYER_FORMATS},
            format_names=FORMAT_NAMES,
            shown_map=f"map-{self.store.colouring}",
            study_format=SUFFIX.removeprefix("."),
            running=[item for item, runner in self._runners.items() if runner.busy],
            problem=self._problem,
        )


def _study_bytes(study: Study) -> bytes:
    with TemporaryDirectory() as folder:
        return study.save(Path(folder) / "study").read_bytes()
