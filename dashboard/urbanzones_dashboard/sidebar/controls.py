"""The left column's controls, made from the study's own declarations."""

from typing import Any

import panel as pn
import param
from panel.viewable import Viewable
from panel.widgets import Widget

from urbanzones.methods import METHODS, get_method
from urbanzones.settings import PARAMETERS, PRESETS, Parameters
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View
from urbanzones_dashboard.widgets import STYLE, LiveSlider

MAIN = ("n_clusters", "distance_threshold", "n_topics", "network_distance")
FOLDED = tuple(name for name in PARAMETERS if name not in ("method", *MAIN))
OFF_THE_MAP = ("split", "holidays", "workdays", "credit")
"""These decide scores, curves and captions, so that the map's ignoring them says nothing."""
PRESET_TITLES = {"spatial-lda-paper": "Spatial LDA", "road-glove-paper": "Road GloVe"}
WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (4, 14), **STYLE}


class Controls(View):
    """What it prepares is the set of parameters that the map's result has read."""

    title = "Controls"
    dims = shows_errors = False

    def build(self) -> Viewable:
        self._widgets: list[tuple[str, Widget]] = []
        self._showing = False
        self._ignored: set[str] = set()
        self._headings = {name: Markup("control.html") for name in MAIN}
        self._fold = Markup("fold.html", {"toggle": self._toggle, "preset": self._preset})
        self._more = pn.Column(sizing_mode="stretch_width", visible=False, margin=(0, 0, 8, 0))
        titles = {get_method(name).title: name for name in METHODS}
        method = pn.widgets.Select(label="Method", options=titles, **WIDE)
        column = [self._bound("method", method), *map(self._slider, MAIN), self._fold, self._more]
        self.store.param.watch(self._show_values, "version")
        self._show_values()
        self._show_labels()
        return pn.Column(*column, sizing_mode="stretch_width")

    def prepare(self, snapshot: Snapshot) -> set[str]:
        return snapshot.study.unused_parameters - set(OFF_THE_MAP)

    def draw(self, prepared: set[str]) -> None:
        self._ignored = prepared
        self._show_labels()

    def _slider(self, name: str) -> Viewable:
        declared = Parameters.param[name]
        start, end = declared.softbounds
        slider = LiveSlider(
            start=start, end=end, step=declared.step or 1, value=declared.default, show_value=False,
            tooltips=False, css_classes=[name, "unlabelled"], **WIDE | {"margin": (0, 20, 6, 18)},
        )  # fmt: skip
        box = _widget(declared, width=78, margin=(4, 14, 0, 0), css_classes=["unlabelled"], **STYLE)
        # K answers while it is dragged. The others start a fit, so they wait for the release.
        self._bound(name, slider, "value" if name == "n_clusters" else "value_throttled")
        heading = pn.Row(self._headings[name], self._bound(name, box), sizing_mode="stretch_width")
        return pn.Column(heading, slider, sizing_mode="stretch_width")

    def _bound(self, name: str, widget: Widget, trigger: str = "value") -> Widget:
        def changed(event: param.parameterized.Event) -> None:
            if self._showing:
                return
            try:
                self.store.change(**{name: _parsed(Parameters.param[name], event.new)})
            except (TypeError, ValueError):
                self.store.notice = f"{Parameters.param[name].label} takes numbers. {event.new!r} is ignored."
            self._show_values()

        widget.param.watch(changed, trigger, onlychanged=trigger == "value")
        self._widgets.append((name, widget))
        return widget

    def _show_values(self, event: object = None) -> None:
        self._showing = True
        try:
            for name, widget in self._widgets:
                value = getattr(self.store.study, name)
                if isinstance(widget, LiveSlider):
                    widget.param.update(start=min(widget.start, value), end=max(widget.end, value))
                widget.value = ", ".join(map(str, value)) if isinstance(value, list) else value
        finally:
            self._showing = False

    def _show_labels(self) -> None:
        for name, heading in self._headings.items():
            heading.show(declared=Parameters.param[name], ignored=name in self._ignored)
        for name, widget in self._widgets:
            if name in FOLDED:
                widget.label = f"{Parameters.param[name].label}{' (not used now)' * (name in self._ignored)}"
        self._fold.show(
            open=self._more.visible, presets={name: PRESET_TITLES.get(name, name) for name in PRESETS}
        )

    def _toggle(self) -> None:
        if not self._more.objects:
            self._more.objects = [
                self._bound(name, _widget(Parameters.param[name], helped=True, **WIDE)) for name in FOLDED
            ]
            self._show_values()
        self._more.visible = not self._more.visible
        self._show_labels()

    def _preset(self, name: str) -> None:
        usual = {setting: Parameters.param[setting].default for setting in PARAMETERS}
        self.store.change(**PRESETS.get(name, usual))


def _widget(declared: param.Parameter, *, helped: bool = False, **style: Any) -> Widget:
    if isinstance(declared, param.Boolean):
        return pn.widgets.Checkbox(label=declared.label, **style)
    style |= {"label": declared.label, "description": declared.doc if helped else None}
    if isinstance(declared, param.Selector):
        return pn.widgets.Select(options=list(declared.objects), **style)
    if isinstance(declared, param.List):
        return pn.widgets.TextInput(placeholder="With commas between", **style)
    if isinstance(declared, param.String):
        return pn.widgets.TextInput(**style)
    kind = pn.widgets.IntInput if isinstance(declared, param.Integer) else pn.widgets.FloatInput
    start, end = declared.bounds
    return kind(value=declared.default, start=start, end=end, step=declared.step or 1, **style)


def _parsed(declared: param.Parameter, value: Any) -> Any:
    if isinstance(declared, param.List):
        parts = [part.strip() for part in value.replace("，", ",").split(",") if part.strip()]
        return parts if declared.item_type is str else list(map(float, parts))
    if isinstance(declared, param.Number):
        return round(value) if isinstance(declared, param.Integer) or float(value).is_integer() else value
    return value
