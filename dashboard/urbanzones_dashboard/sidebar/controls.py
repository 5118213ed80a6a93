"""The left column's controls, made from the declarations of the study's parameters."""

from functools import partial
from typing import Any, ClassVar

import panel as pn
import param
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.messages import Message
from urbanzones.methods import METHODS, get_method
from urbanzones.settings import ABOUT_THE_DATA, CLASSING, EXPORT_SETTINGS, PARAMETERS, PRESETS, Parameters
from urbanzones.views.values import value_name
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.sidebar.classes import ClassControls, ClassesDialog
from urbanzones_dashboard.sidebar.name_lists import LeaveOut, RoadClasses
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.view import View
from urbanzones_dashboard.widgets import FULL, STYLE, WIDE, button, pass_on_at_once
from urbanzones_dashboard.wording import on_page, tr, translate_parameters

MAIN = ("n_clusters", "distance_threshold", "n_topics", "network_distance")
FOLDED = [
    name
    for name in PARAMETERS
    if name not in ("method", "leave_out", "road_classes", *MAIN, *CLASSING, *EXPORT_SETTINGS)
]
DECLARED: Any = Parameters.param
LISTS = [name for name in PARAMETERS if isinstance(DECLARED[name], param.List)]
PRESET_TITLES = {"spatial-lda-paper": Message("Spatial LDA"), "road-glove-paper": Message("Road GloVe")}

Form = param.parameterized_class(
    "Form",
    {name: param.String("", label=DECLARED[name].label, doc=DECLARED[name].doc) for name in LISTS},
    Parameters,
)
"""The parameters as the controls hold them. A list is text, with commas between its items."""

# A slider and its box are linked in the browser. Through the server, the late answer to a drag would
# overwrite what the user has typed since.
SLIDER_TO_BOX = "target.value = source.value"
BOX_TO_SLIDER = """
const [box, slider] = [source, target]
if (box.value != null && box.value != slider.value) {
  slider.setv({start: Math.min(slider.start, box.value), end: Math.max(slider.end, box.value)})
  slider.setv({value: box.value, value_throttled: box.value})
}"""


class Slider(pn.widgets.FloatSlider):
    """A slider whose release `jslink` can follow. Panel's own hides `value_throttled` from links."""

    _rename: ClassVar[Any] = {**pn.widgets.FloatSlider._rename, "value_throttled": "value_throttled"}

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        writable = {name: value for name, value in params.items() if name != "value_throttled"}
        return super()._process_param_change(writable)


class Controls(View):
    """The method, the main parameters, and the others in a fold. Those that the map ignores are marked.

    The widgets are bound to `form`, and not to the study. So each change passes through the store, which
    can refuse or undo it, and the widgets outlive a switch of study.
    """

    title = Message("Controls")
    dims = shows_errors = False

    def __init__(self, store: Store | Study, **params: Any) -> None:
        super().__init__(store, **params)
        self.dialog = ClassesDialog(self.store)
        """It must lie on the page itself, which it covers."""

    def build(self) -> Viewable:
        self.form = Form(**self._values())
        translate_parameters(self.form)
        self._fewest = pn.widgets.IntInput.from_param(self.form.param.min_pois, start=0, end=None, **WIDE)
        self.form.param.watch(self._submit, list(PARAMETERS))
        self.store.param.watch(self._follow_study, "version")
        for name in PARAMETERS:  # An emptied box gives None, which most parameters refuse.
            self.form.param[name].allow_None = True
        self._headings = {name: Markup("control.html") for name in MAIN}
        self.draw(set())
        names = {on_page(get_method(name).title): name for name in METHODS}
        method = pn.widgets.Select.from_param(self.form.param.method, options=names, description=None, **WIDE)
        heading = pn.pane.HTML(tr("More settings"), margin=0, css_classes=["link"], **STYLE)
        fold = pn.Card(header=heading, collapsed=True, css_classes=["fold"], **FULL)
        fold.param.watch(lambda event: None if fold.objects else self._fill(fold), "collapsed")
        classes = ClassControls(self.store, self.dialog.display)
        return pn.Column(method, classes, *map(self._slider, MAIN), fold, sizing_mode="stretch_width")

    def prepare(self, snapshot: Snapshot) -> set[str]:
        return snapshot.study.unused_parameters

    def draw(self, unused: set[str]) -> None:
        for name, heading in self._headings.items():
            heading.show(declared=DECLARED[name], unused=name in unused)
        for name in FOLDED:
            label = Message(DECLARED[name].label)
            self.form.param[name].label = on_page(
                Message("{label} (not used now)", label=label) if name in unused else label
            )
        self._fewest.placeholder = str(self.store.study.recipe.min_pois)

    def _slider(self, name: str) -> Viewable:
        """Make a box for any allowed value, and a slider over the usual range."""
        options = _options(name) | STYLE
        options |= {"width": 78, "margin": (4, 14, 0, 0), "css_classes": ["unlabelled"], "description": None}
        box = options.pop("type").from_param(self.form.param[name], **options)
        pass_on_at_once(box)
        start, end = DECLARED[name].softbounds
        slider = Slider(
            value=box.value, start=min(start, box.value), end=max(end, box.value), step=box.step,
            show_value=False, tooltips=False, css_classes=[name], **WIDE | {"margin": (0, 20, 6, 18)},
        )  # fmt: skip
        # K answers while it is dragged. The others start a fit, so they wait for the release.
        trigger = "value" if name == "n_clusters" else "value_throttled"
        slider.jslink(box, code={trigger: SLIDER_TO_BOX})
        box.jslink(slider, code={"value": BOX_TO_SLIDER})
        heading = pn.Row(self._headings[name], box, sizing_mode="stretch_width")
        return pn.Column(heading, slider, sizing_mode="stretch_width")

    def _fill(self, fold: pn.Card) -> None:
        """Make the folded widgets. That waits for the first opening, so that the page loads faster."""
        presets = {PRESET_TITLES[name]: values for name, values in PRESETS.items()}
        kept = ("title", *ABOUT_THE_DATA, *CLASSING, *EXPORT_SETTINGS)
        presets[Message("Defaults")] = {
            name: DECLARED[name].default for name in PARAMETERS if name not in kept
        }
        narrow = {"css_classes": ["narrow"], "margin": (0, 4, 0, 0)}
        buttons = [button(title, partial(self.store.change, **presets[title]), **narrow) for title in presets]
        widgets = {name: WIDE | _options(name) for name in FOLDED} | {"min_pois": self._fewest}
        fields = partial(pn.Param, self.form, widgets=widgets, show_name=False, **FULL)
        after_zones = FOLDED.index("min_pois")
        fold.objects = [
            pn.pane.HTML(tr("Use a paper's settings, or the defaults"), css_classes=["hint"], **WIDE),
            pn.Row(*buttons, margin=(0, 0, 4, 14)),
            LeaveOut(self.store),
            fields(parameters=FOLDED[:after_zones]),
            RoadClasses(self.store),
            fields(parameters=FOLDED[after_zones:]),
        ]

    def _values(self) -> dict[str, Any]:
        """Give the study's parameters as the form holds them."""
        values = {name: getattr(self.store.study, name) for name in PARAMETERS}
        return values | {name: ", ".join(map(str, values[name])) for name in LISTS}

    def _follow_study(self, event: object = None) -> None:
        self.form.param.update(**self._values())

    def _submit(self, *events: param.parameterized.Event) -> None:
        """Pass on what differs from the study. Whatever the study does not take is put back."""
        values = self._values()
        for event in events:
            if event.new != values[event.name] and (event.new is not None or DECLARED[event.name].allow_None):
                try:
                    self.store.change(**{event.name: _parse(event.name, event.new)})
                except ValueError:
                    label = Message(DECLARED[event.name].label)
                    self.store.notice = tr(
                        "{label} takes numbers. '{text}' is ignored.", label=label, text=event.new
                    )
        self._follow_study()


def _options(name: str) -> dict[str, Any]:
    """Give what a parameter's widget needs beyond its declaration. Panel would stop at the soft bounds."""
    if isinstance(DECLARED[name], param.Number):
        start, end = DECLARED[name].bounds
        box = pn.widgets.IntInput if isinstance(DECLARED[name], param.Integer) else pn.widgets.FloatInput
        return {"type": box, "start": start, "end": end}
    if isinstance(DECLARED[name], param.Selector):
        return {"options": {on_page(value_name(name, value)): value for value in DECLARED[name].objects}}
    return {"placeholder": tr("With commas between")} if name in LISTS else {}


def _parse(name: str, value: Any) -> Any:
    """Turn a value of the form into one of the study."""
    if name not in LISTS:
        return value
    items = [item.strip() for item in value.replace("，", ",").split(",") if item.strip()]
    return items if DECLARED[name].item_type is str else list(map(float, items))
