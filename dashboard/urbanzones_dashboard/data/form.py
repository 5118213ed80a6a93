"""The data dialog's form: the role of each file, corrections to how it is read, or another city."""

from collections.abc import Iterable
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable, Viewer
from panel.widgets import Checkbox, Select, TextInput, Widget

from urbanzones.io.options import DATUMS
from urbanzones.io.pois.inspection import ROLES as POI_COLUMNS
from urbanzones.messages import Column
from urbanzones.study.sources import NAMES
from urbanzones_dashboard.data.uploads import ROLES, Request, Trial
from urbanzones_dashboard.dialogs import WIDE
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.wording import READING_FIELDS, box, field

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
        text, select = TextInput.from_param, Select.from_param
        self._title = text(self.param.title, max_length=80, **FIELD)
        self._datum = select(self.param.datum, **FIELD)
        self._why = Markup("text.html")
        self._role_fields, self._column_fields = pn.Column(**WIDE), pn.Column(**WIDE)
        self._fields: dict[tuple[type, str, str], Widget] = {}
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
        self._why.show(text=found and f"Why: {found['reasons']['datum']}", kind="hint")
        options = {title: role for role, title in ROLES.items()}
        self._role_fields.objects = [
            self._field(Select, "roles", name, label=name, options=options, value=role)
            for name, role in trial.roles.items()
        ]
        listed = POI_COLUMNS if trial.columns else ()
        fields = [self._column_list(role, trial) for role in listed]
        given = [Column(role) if name else Column(role, "") for role, name in self.columns.items()]
        for asked in dict.fromkeys([*given, *trial.about]):
            if isinstance(asked, Column) and asked.role not in listed:
                fields.append(self._other_column(asked))
        self._column_fields.objects = list(dict.fromkeys(fields))

    def _column_list(self, role: str, trial: Trial) -> Widget:
        known = trial.inspection and role not in self.columns
        automatic = f"Found: {trial.inspection['columns'][role] or 'none'}" if known else AUTOMATIC
        options = _optional([*trial.columns, self.columns.get(role)], automatic) | {"No such column": False}
        return self._field(Select, "columns", role, label=field(role), options=options)

    def _other_column(self, column: Column) -> Widget:
        """A field for the name of a column in another file, or a box that says whether there is one."""
        role = column.role
        if column.name:
            return self._field(TextInput, "columns", role, label=field(role), placeholder="Name, then Enter")
        return self._field(Checkbox, "columns", role, label=box(role), value=self.columns.get(role) != "")

    def _field(self, kind: type[Widget], parameter: str, key: str, **params: Any) -> Widget:
        """The widget for one entry of `roles` or `columns`. It is reused, so that it keeps the focus."""

        def choose(event: param.parameterized.Event) -> None:
            if not self._updating:
                others = {name: value for name, value in getattr(self, parameter).items() if name != key}
                automatic = event.new in ("", True)
                setattr(self, parameter, others if automatic else others | {key: event.new or ""})

        if (widget := self._fields.get((kind, parameter, key))) is None:
            widget = self._fields[kind, parameter, key] = kind(**FIELD, **params)
            widget.param.watch(choose, "value")
        self._updating = True
        widget.param.update(**params)
        self._updating = False
        return widget
