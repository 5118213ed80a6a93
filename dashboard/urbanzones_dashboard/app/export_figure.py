"""The export dialog's options for figures, and the preview of the chosen figure."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable
from PIL import Image

from urbanzones.export.bundle import figure_bytes
from urbanzones.export.catalogue import FIGURES
from urbanzones.export.figures.rendering import needs_caption
from urbanzones.language import LANGUAGES, language_name
from urbanzones.settings import EXPORT_SETTINGS, ExportSettings
from urbanzones.views.extents import as_degrees, as_extent, district_names, padded
from urbanzones.views.values import value_name
from urbanzones_dashboard.dialogs import CSS, WIDE
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View
from urbanzones_dashboard.wording import on_page, tr, translate_parameters

PREVIEW_DPI = {"one-column": 240, "two-columns": 190, "a4": 170, "a3": 85}
"""Each gives about twice the pixels that the preview has room for, so that it is sharp on any screen."""
PIXELS_PER_MM = 4.4
"""A preview is no larger than this, which is about its printed size on a laptop."""
WEB_MERCATOR = 3857


class ExportOptions(View):
    """The study's `ExportSettings`. A change goes through the store, so it is saved and can be undone."""

    dims = shows_errors = False
    follows = ("zones", "viewport")

    def build(self) -> Viewable:
        self.form = form = ExportSettings(**self._values())
        translate_parameters(form)
        form.param.dpi.allow_None = form.param.font_size.allow_None = True  # An emptied box gives None.
        form.param.watch(self._submit, list(EXPORT_SETTINGS))
        look: dict[str, Any] = WIDE | {"description": None}
        widths = {on_page(value_name("figure_width", each)): each for each in form.param.figure_width.objects}
        languages = {tr("As on the screen"): "", **{language_name(code): code for code in LANGUAGES}}
        # Panel shows no label for the value None, so this menu is not made by `from_param`.
        self._language = pn.widgets.Select(
            label=form.param.language.label, options=languages, value=form.language or "", **look
        )
        self._language.param.watch(lambda event: form.param.update(language=event.new or None), "value")
        self._extent = pn.widgets.Select(label=form.param.extent.label, options={"": form.extent}, **look)
        self._extent.param.watch(lambda event: form.param.update(extent=event.new), "value")
        return pn.Column(
            pn.widgets.Select.from_param(form.param.figure_width, options=widths, **look),
            pn.widgets.FloatInput.from_param(form.param.font_size, **look),
            pn.widgets.IntInput.from_param(form.param.dpi, **look),
            self._language,
            self._extent,
            *(
                pn.widgets.Checkbox.from_param(form.param[name], css_classes=[name], **WIDE)
                for name in ("graticule", "figure_title", "figure_footer")
            ),
            sizing_mode="stretch_width",
            styles={"gap": "7px"},
        )

    def prepare(self, snapshot: Snapshot) -> tuple[str, list[str]]:
        """The extent of the selected zones, and the districts."""
        study, rows = snapshot.study, list(snapshot.zones)
        if snapshot.cluster is not None and not rows:
            rows = (study.clusters == snapshot.cluster).nonzero()[0].tolist()
        bounds = padded(study.zone_layer.iloc[rows].total_bounds, 0.1) if rows else None
        return as_extent(bounds, study.city.crs) if bounds else "", district_names(study)

    def draw(self, prepared: tuple[str, list[str]]) -> None:
        """A view or a selection is kept as its place on the ground, so it is offered as such."""
        (selection, districts), chosen = prepared, self.store.study.extent
        extents = {tr("Whole city"): ""}
        if self.store.viewport:
            (west, east), (south, north), *_ = self.store.viewport
            extents[tr("Present view")] = as_extent((west, south, east, north), WEB_MERCATOR)
        extents |= {tr("Selected zones"): selection} if selection else {}
        extents |= {name: name for name in districts if name not in extents}
        if chosen not in extents.values():
            extents[tr("Area chosen earlier") if as_degrees(chosen) else chosen] = chosen
        self._extent.param.update(options=extents, value=chosen)
        self._language.value = self.store.study.language or ""
        self.form.param.update(**self._values())

    def _values(self) -> dict[str, Any]:
        return {name: getattr(self.store.study, name) for name in EXPORT_SETTINGS}

    def _submit(self, *events: param.parameterized.Event) -> None:
        self.store.change(**{e.name: e.new for e in events if e.new is not None or e.name == "language"})
        self.form.param.update(**self._values())


class FigurePreview(View):
    """The chosen figure as it would be downloaded, at a lower resolution."""

    follows = ("topic", "relevance", "function", "day", "hour", "activity_by", "activity_scale", "zones")

    figure: Any = param.Selector(objects=list(FIGURES), label="Figures")

    def build(self) -> Viewable:
        self._picture = Markup("figure_preview.html", stylesheets=[CSS], css_classes=["figure-preview"])
        return self._picture

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study, name = snapshot.study, snapshot.options["figure"]
        dpi = PREVIEW_DPI[study.figure_width]
        png = figure_bytes(study.variant(dpi=dpi), name, "png", snapshot.choices)
        width, height = (pixels / dpi for pixels in Image.open(BytesIO(png)).size)
        return {
            "picture": b64encode(png).decode(),
            "title": FIGURES[name].title,
            "shown": round(25.4 * width * PIXELS_PER_MM),
            "width": 25.4 * width,
            "height": 25.4 * height,
            "across": round(width * study.dpi, -1),
            "down": round(height * study.dpi, -1),
            "captioned": needs_caption(study),
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._picture.show(**prepared)
