"""The buttons, keys and field with which the user labels zones."""

from collections.abc import Callable
from functools import partial

import panel as pn
import param
from panel.viewable import Viewable, Viewer

from urbanzones import Study
from urbanzones.functions import UNIDENTIFIED
from urbanzones.study import classes
from urbanzones.views.text import with_breaks
from urbanzones_dashboard.shortcuts import Shortcuts
from urbanzones_dashboard.widgets import WIDE, pass_on_at_once
from urbanzones_dashboard.wording import on_page, tr

Offered = dict[str, tuple[str, str]]
"""The value and the colour of each class to offer, by its title."""


def offered(study: Study) -> Offered:
    """The study's classes. One that has gone out of use may stay, so that later ones keep their keys."""
    found: Offered = {}
    for value, colour in classes.colours(study, set(study.colours), with_gaps=True).items():
        if value != UNIDENTIFIED:
            title = on_page(study.class_title(value))
            found[value if title in found else title] = value, colour
    return found


class LabelField(pn.widgets.TextInput):
    """A field that reports its text once. Panel's own sets it again when Enter is released, so a field that
    was emptied in between would give the same label to the next zone."""

    def _process_event(self, event: object) -> None:
        pass


class LabelPicker(Viewer):
    """A button and a number key for each class, and a field for a new one, with an `extra` button beside it.

    Each of them calls `pick` with the label.
    """

    def __init__(self, pick: Callable[[str], None], extra: pn.widgets.Button) -> None:
        super().__init__()
        self._pick = pick
        self._buttons = pn.widgets.CheckButtonGroup(css_classes=["labels"], **WIDE | {"margin": (0, 14)})
        field = LabelField(label=tr("Your own label"), max_length=200, css_classes=["unlabelled"], **WIDE)
        field.placeholder, extra.margin = field.label, (4, 14, 4, -9)
        for widget in (self._buttons, field):
            pass_on_at_once(widget)  # A label must not fall behind the click that selects the next zone.
            widget.param.watch(self._chosen, "value")
        keys = Shortcuts({str(index + 1): partial(self._pressed, index) for index in range(9)})
        self._column = pn.Column(self._buttons, pn.Row(field, extra), keys, sizing_mode="stretch_width")

    def __panel__(self) -> Viewable:
        return self._column

    def offer(self, choices: Offered) -> None:
        """Offer these classes, each with a dot of its colour."""
        dots = (
            f".bk-btn:nth-child({n})::after {{ background: {colour}; }}"
            for n, (_, colour) in enumerate(choices.values(), 1)
        )
        options = {with_breaks(title): value for title, (value, _) in choices.items()}
        self._buttons.param.update(options=options, stylesheets=[*WIDE["stylesheets"], "".join(dots)])

    def _pressed(self, index: int) -> None:
        if index < len(self._buttons.options):
            self._pick(self._buttons.values[index])

    def _chosen(self, event: param.parameterized.Event) -> None:
        """Take the label from the buttons or the field, and reset that widget for the next zone."""
        if event.new:
            clicked = event.obj is self._buttons
            event.obj.value = [] if clicked else ""
            self._pick(event.new[-1] if clicked else event.new)
