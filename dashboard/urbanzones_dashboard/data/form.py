"""The data dialog's form: the role of each file, how it is read, the present layers, or another city."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable, Viewer
from panel.widgets import Checkbox, FloatInput, IntInput, LiteralInput, Select, TextInput, Widget

from urbanzones.io.options import DATUMS
from urbanzones.io.pois.inspection import ROLES as POI_COLUMNS
from urbanzones.io.study_file import is_study_file
from urbanzones.messages import Column, Message, Setting, Text
from urbanzones.settings import PARAMETERS, Parameters
from urbanzones.study.sources import NAMES
from urbanzones_dashboard.data.request import CITY_ROLES, Request
from urbanzones_dashboard.data.uploads import ROLES, Trial
from urbanzones_dashboard.dialogs import WIDE
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.widgets import pass_on_at_once
from urbanzones_dashboard.wording import box, field, on_page, reading_field, tr, translate_parameters

ENCODINGS = ("utf-8", "gb18030", "big5", "shift_jis", "euc_kr", "cp1250", "cp1251", "cp1252", "utf-16")
FIELD: dict[str, Any] = WIDE | {"css_classes": ["field"], "margin": (3, 0)}
AUTOMATIC = Message("Find it")
TARGETS = {False: Message("Open a new study"), True: Message("Replace those of this study")}
WIDGETS: dict[type, type[Widget]] = {
    param.Selector: Select,
    param.Integer: IntInput,
    param.Number: FloatInput,
}
HEADINGS = (
    Message("What each file holds"),
    Message("How the data is read"),
    Message("Layers of this study"),
    Message("Or another city"),
)
SHORT_ROLES = ROLES | {"later_pois": Message("Later POIs"), "covariates": Message("Covariates")}


def _optional(choices: Iterable[str | None], nothing: Message = AUTOMATIC) -> dict[str, Any]:
    return {on_page(nothing): ""} | {choice: choice for choice in choices if choice}


class Form(Viewer):
    """Shows the fields that apply to a trial, and keeps what the visitor chooses in them.

    `role` is the role that the dialog was opened for, or "" for any.
    """

    request: Any = param.ClassSelector(class_=Request)
    title = param.String(label="Title of the study")  # It is not in `request`, since it needs no reading.

    def __init__(self, role: str) -> None:
        super().__init__(request=Request(role=role, replaces=role in CITY_ROLES))
        translate_parameters(self)
        self._fields: dict[tuple[type, str], Widget] = {}
        self._title = TextInput.from_param(self.param.title, max_length=80, **FIELD)
        pass_on_at_once(self._title)  # Otherwise a click on Open overtakes the title.
        self._why = Markup("text.html")
        self._headings = [
            pn.pane.HTML(f"<h3>{escape(on_page(heading))}</h3>", **WIDE) for heading in HEADINGS
        ]
        self._column = pn.Column(**WIDE)

    def __panel__(self) -> Viewable:
        return self._column

    def display(self, trial: Trial, layers: Mapping[str, Text]) -> None:
        """Show what the readers found. `layers` are the names of the present study's layers, by role."""
        present = [] if trial.is_new else [self._layer(role, name, trial) for role, name in layers.items()]
        sections: list[Sequence[Viewable]] = [
            self._files(trial),
            self._reading(trial),
            present,
            self._city(trial),
        ]
        shown = zip(self._headings, sections, strict=True)
        self._column.objects = [part for heading, fields in shown if fields for part in (heading, *fields)]

    def _files(self, trial: Trial) -> list[Viewable]:
        def choose(name: str, role: str) -> None:
            self._choose("roles", {**self.request.roles, name: role})

        options = {on_page(title): role for role, title in ROLES.items()}
        fields: list[Viewable] = [
            self._field(
                Select, f"role {name}", partial(choose, name), label=name, options=options, value=role
            )
            for name, role in trial.roles.items()
        ]
        if any(role in CITY_ROLES and not is_study_file(name) for name, role in trial.roles.items()):
            targets = {on_page(title): replaces for replaces, title in TARGETS.items()}
            fields.append(self._plain(Select, "replaces", label=tr("With these POIs"), options=targets))
        if self.request.merges or Setting("merges") in trial.about:
            fields.append(self._plain(Checkbox, "merges", label=reading_field("merges")))
        if trial.is_new:
            self._title.placeholder = on_page(trial.study.shown_name) if trial.study else ""
            fields += [self._title] if trial.roles else []
        return fields

    def _reading(self, trial: Trial) -> list[Viewable]:
        found = trial.preview.inspection if trial.preview else {}
        fields: list[Viewable] = [*self._parameters(trial)]
        if trial.has_datum:
            datum = trial.settings.get("datum", self.request.datum) or ""
            automatic = (
                Message("Found: {name}", name=DATUMS[found["datum"]]) if found and not datum else AUTOMATIC
            )
            options = {on_page(automatic): ""} | {title: name for name, title in DATUMS.items()}
            label = reading_field("datum")
            why = found and Message("Why: {reason}", reason=found["reasons"]["datum"])
            self._why.show(text=why, kind="hint")
            fields += [self._plain(Select, "datum", label=label, options=options, value=datum), self._why]
        if not trial.roles:
            return fields
        listed = POI_COLUMNS if trial.columns else ()
        given = [Column(role) if name else Column(role, "") for role, name in self.request.columns.items()]
        asked = [
            each
            for each in (*trial.about, *given)
            if isinstance(each, Column) and each.role not in (*listed, *trial.headers)
        ]
        return [
            *fields,
            *(self._column_list(role, headers, {}) for role, headers in trial.headers.items()),
            *dict.fromkeys(map(self._other_column, asked)),
            *(self._column_list(role, trial.columns, found) for role in listed),
            self._plain(TextInput, "crs", label=reading_field("crs"), placeholder=tr("Such as EPSG:32649")),
            self._plain(Select, "encoding", label=reading_field("encoding"), options=_optional(ENCODINGS)),
        ]

    def _parameters(self, trial: Trial) -> Iterator[Widget]:
        """A field for each parameter that a refusal is about, such as the cell size."""

        def choose(name: str, value: object) -> None:
            self._choose("parameters", {**self.request.parameters, name: value})

        asked = [each.name for each in trial.about if trial.problem and isinstance(each, Setting)]
        for name, value in {**trial.settings, **self.request.parameters}.items():
            if name in PARAMETERS and name in (*asked, *self.request.parameters):
                parameter = Parameters.param[name]
                kind = WIDGETS.get(type(parameter), LiteralInput)
                options = {"options": parameter.objects} if kind is Select else {}
                yield self._field(
                    kind,
                    name,
                    partial(choose, name),
                    label=on_page(Message(parameter.label or name)),
                    value=value,
                    **options,
                )

    def _layer(self, role: str, name: Text, trial: Trial) -> Widget:
        """A list that keeps or removes a layer of the present study, or says that a file replaces it."""

        def choose(remove: bool) -> None:
            self._choose("removed", self.request.removed - {role} | ({role} if remove else set()))

        replaced = role in trial.roles.values() or (role == "pois" and "source" in trial.roles.values())
        options = {tr("Replace"): False} if replaced else {tr("Keep"): False, tr("Remove"): True}
        params = {"options": options, "value": role in self.request.removed and not replaced}
        label = tr("{role}: {file}", role=SHORT_ROLES[role], file=name)
        return self._field(Select, f"layer {role}", choose, label=label, disabled=replaced, **params)

    def _city(self, trial: Trial) -> list[Viewable]:
        def choose(name: str, value: str) -> None:
            self.request = replace(self.request, **{"place": "", "sample": "", name: value})

        if trial.roles and not (self.request.place or self.request.sample):
            return []
        place = {"label": tr("City, from OpenStreetMap"), "placeholder": tr("Aachen, then Enter")}
        sample = {"label": tr("Sample"), "options": _optional(NAMES, Message("Choose…"))}
        return [
            self._field(TextInput, "place", partial(choose, "place"), value=self.request.place, **place),
            self._field(Select, "sample", partial(choose, "sample"), value=self.request.sample, **sample),
            *([self._title] if trial.is_new and not trial.roles else []),
        ]

    def _column_list(self, role: str, columns: Iterable[str], found: Mapping[str, Any]) -> Widget:
        chosen = self.request.columns.get(role)
        automatic = AUTOMATIC
        if found and chosen is None:
            automatic = Message("Found: {name}", name=found["columns"][role] or Message("none"))
        options = _optional([*columns, chosen], automatic) | {tr("No such column"): False}
        return self._column_field(Select, role, label=field(role), options=options)

    def _other_column(self, column: Column) -> Widget:
        """A field for the name of a column or a layer, or a box that says whether there is such a column."""
        role = column.role
        if column.name:
            return self._column_field(TextInput, role, label=field(role), placeholder=tr("Name, then Enter"))
        return self._column_field(Checkbox, role, label=box(role), value=self.request.columns.get(role) != "")

    def _column_field(self, kind: type[Widget], role: str, **params: Any) -> Widget:
        def choose(value: str | bool) -> None:
            others = {key: name for key, name in self.request.columns.items() if key != role}
            self._choose("columns", others if value in ("", True) else others | {role: value or ""})

        return self._field(kind, f"column {role}", choose, **params)

    def _plain(self, kind: type[Widget], name: str, **params: Any) -> Widget:
        """The widget for one attribute of the request."""
        params.setdefault("value", getattr(self.request, name))
        return self._field(kind, name, partial(self._choose, name), **params)

    def _choose(self, name: str, value: object) -> None:
        self.request = replace(self.request, **{name: value})

    def _field(self, kind: type[Widget], key: str, choose: Callable[[Any], None], **params: Any) -> Widget:
        """Make or update a widget. It is reused, so that it keeps the focus."""

        def changed(event: param.parameterized.Event) -> None:
            if not self._updating:
                choose(event.new.strip() if kind is TextInput else event.new)

        if (widget := self._fields.get((kind, key))) is None:
            widget = self._fields[kind, key] = kind(**FIELD, **params)
            widget.param.watch(changed, "value")
            pass_on_at_once(widget)
        self._updating = True
        widget.param.update(**params)
        self._updating = False
        return widget
