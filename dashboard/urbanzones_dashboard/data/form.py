"""The data dialog's form: the role of each file, corrections to how it is read, or another city."""

from collections.abc import Iterable
from html import escape
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable, Viewer

from urbanzones.io.options import DATUMS
from urbanzones.io.pois.inspection import ROLES as POI_COLUMNS
from urbanzones.messages import Column
from urbanzones.study.sources import NAMES
from urbanzones_dashboard.data.uploads import ROLES, Request, Trial
from urbanzones_dashboard.dialogs import WIDE
from urbanzones_dashboard.wording import READING_FIELDS, field

ENCODINGS = ("utf-8", "gb18030", "big5", "cp1252")
FIELD: dict[str, Any] = WIDE | {"css_classes": ["field"], "margin": (3, 0)}
AUTOMATIC = "Find it"


def _optional(choices: Iterable[str | None], nothing: str = AUTOMATIC) -> dict[str, Any]:
    return {nothing: ""} | {choice: choice for choice in choices if choice}


class Form(Viewer):
    """What the visitor has chosen. The readers work out whatever is left empty."""

    title = param.String(label="Title of the study")
    datum: Any = param.Selector(objects=["", *DATUMS], label=READING_FIELDS["datum"])
    crs = param.String(label=READING_FIELDS["crs"])
    encoding: Any = param.Selector(objects=_optional(ENCODINGS), label=READING_FIELDS["encoding"])
    place = param.String(label="City, from OpenStreetMap")
    sample: Any = param.Selector(objects=_optional(NAMES, "Choose…"), label="Sample")
    roles: Any = param.Dict({}, doc="File name → role, where the visitor has chosen one.")
    columns: Any = param.Dict({}, doc='Role → column, where the visitor has chosen one. "" means no column.')

    def __init__(self) -> None:
        super().__init__()
        text, select = pn.widgets.TextInput.from_param, pn.widgets.Select.from_param
        self._title = text(self.param.title, max_length=80, **FIELD)
        self._datum = select(self.param.datum, **FIELD)
        self._why = pn.pane.HTML(disable_math=True, **WIDE)
        self._role_fields, self._column_fields = pn.Column(**WIDE), pn.Column(**WIDE)
        self._fields: dict[tuple[str, str, type], pn.widgets.Widget] = {}
        self._files = pn.Column(
            pn.pane.HTML("<h3>What each file holds</h3>", **WIDE),
            self._role_fields,
            pn.pane.HTML("<h3>How they are read</h3>", **WIDE),
            self._title,
            self._datum,
            self._why,
            self._column_fields,
            text(self.param.crs, placeholder="If not stated: EPSG:32649", **FIELD),
            select(self.param.encoding, **FIELD),
            visible=False,
        )
        self._city = pn.Column(
            pn.pane.HTML("<h3>Or another city</h3>", **WIDE),
            text(self.param.place, placeholder="Aachen, then Enter", **FIELD),
            select(self.param.sample, **FIELD),
        )

    def __panel__(self) -> Viewable:
        return pn.Column(self._files, self._city)

    @param.depends("place", watch=True)
    def _drop_sample(self) -> None:
        self.sample = "" if self.place else self.sample

    @param.depends("sample", watch=True)
    def _drop_place(self) -> None:
        self.place = "" if self.sample else self.place

    def request(self) -> Request:
        """What to read, apart from the files."""
        reading = {
            "datum": self.datum,
            "crs": self.crs.strip(),
            "encoding": self.encoding,
            "columns": self.columns,
        }
        given = {name: value for name, value in reading.items() if value}
        return Request({}, given, self.place.strip() or None, self.sample or None, self.title.strip())

    def display(self, trial: Trial) -> None:
        """Show what the readers found, and a field for each column that a refusal asks for."""
        found = trial.inspection
        self._files.visible = bool(trial.roles)
        self._city.visible = bool(not trial.roles or self.place or self.sample)
        self._title.placeholder = trial.study.city.name if trial.study else ""
        automatic = f"Found: {DATUMS[found['datum']]}" if found and not self.datum else AUTOMATIC
        self._datum.options = {automatic: ""} | {title: name for name, title in DATUMS.items()}
        self._why.object = f"<small>Why: {escape(found['reasons']['datum'])}</small>" if found else ""
        options = {title: role for role, title in ROLES.items()}
        self._role_fields.objects = [
            self._field("roles", name, name, options=options, value=role)
            for name, role in trial.roles.items()
        ]
        listed = POI_COLUMNS if trial.columns else ()
        asked = [subject.role for subject in trial.about if isinstance(subject, Column)]
        typed = [role for role in dict.fromkeys([*self.columns, *asked]) if role not in listed]
        self._column_fields.objects = [
            *(self._column_list(role, trial) for role in listed),
            *(self._field("columns", role, field(role), placeholder="Name, then Enter") for role in typed),
        ]

    def _column_list(self, role: str, trial: Trial) -> pn.widgets.Widget:
        known = trial.inspection and role not in self.columns
        automatic = f"Found: {trial.inspection['columns'][role] or 'none'}" if known else AUTOMATIC
        options = _optional([*trial.columns, self.columns.get(role)], automatic) | {"No such column": False}
        return self._field("columns", role, field(role), options=options)

    def _field(self, parameter: str, key: str, label: str, **params: Any) -> pn.widgets.Widget:
        """The widget for one entry of `roles` or `columns`. It is reused, so that it keeps the focus."""

        def choose(*events: param.parameterized.Event) -> None:
            event = events[-1]
            if not self._updating:
                chosen = {name: value for name, value in getattr(self, parameter).items() if name != key}
                # Enter in an empty text field says that there is no such column.
                automatic = event.name == "value" and event.new == ""
                entry = {} if automatic else {key: event.obj.value or ""}
                setattr(self, parameter, chosen | entry)

        kind = pn.widgets.Select if "options" in params else pn.widgets.TextInput
        if (widget := self._fields.get((parameter, key, kind))) is None:
            widget = self._fields[parameter, key, kind] = kind(label=label, **FIELD, **params)
            widget.param.watch(choose, [name for name in ("value", "enter_pressed") if name in widget.param])
        self._updating = True
        widget.param.update(**params)
        self._updating = False
        return widget
