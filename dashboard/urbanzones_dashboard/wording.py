"""Messages as the page words them: in the tab's language, and with a setting named by its control.

A page keeps one language for life, since the switch loads it anew. So a view words its text when it builds
or draws, and only text that is made on import must stay a `Message`.
"""

from typing import Any
from weakref import WeakKeyDictionary

import panel as pn
import param
from bokeh.document import Document

from urbanzones import language
from urbanzones.io.options import DATUMS
from urbanzones.messages import Column, Message, Subject, Text, as_option, word
from urbanzones.settings import PARAMETERS, Parameters
from urbanzones.views.values import value_name

PAGE_LANGUAGES: WeakKeyDictionary[Document, str] = WeakKeyDictionary()
"""The language of each browser tab that is served."""
language.follow(lambda: PAGE_LANGUAGES.get(page) if (page := pn.state.curdoc) else None)

_READING_FIELDS = {
    "crs": Message("CRS"),
    "datum": Message("Datum of the POIs"),
    "encoding": Message("Text encoding"),
    "merges": Message("Merge the POI files"),
}
_COLUMN_FIELDS = {
    "category": Message("Category"),
    "name": Message("Name"),
    "group": Message("Coarse group"),
    "lon": Message("Longitude or x"),
    "lat": Message("Latitude or y"),
    "location": Message("Both in one column"),
    "latlon": Message("Both, latitude first"),
    "id": Message("POI id"),
    "layer": Message("Layer"),
    "road_class": Message("Road class column"),
    "zone_id": Message("Zone id column"),
    "label": Message("Label column"),
    "time": Message("Time column"),
    "hour": Message("Hour column"),
    "day": Message("Day column"),
    "value": Message("Value column"),
    "place": Message("Place column"),
    "floors": Message("Column of floors"),
    "height": Message("Column of heights"),
    "areas": Message("Column of the areas' categories"),
    "district": Message("Column of district names"),
    "plan": Message("Column of planned classes"),
}
_INPUTS = {
    "place": Message("the city's name"),
    "merges": Message("the box “{label}”", label=_READING_FIELDS["merges"]),
    "pois": Message("a POI file"),
    "later_pois": Message("a later POI file"),
    "activity": Message("an activity file"),
    "prior": Message("a category prior"),
    "roads": Message("a roads file"),
    "zones": Message("a zones file"),
    "boundary": Message("a boundary file"),
    "labels": Message("a labels file"),
    "reference": Message("a reference file"),
    "buildings": Message("a buildings file"),
    "areas": Message("a file of areas of interest"),
    "covariates": Message("a covariates file"),
    "districts": Message("a districts file"),
    "plan": Message("a plan file"),
    "model": Message("a model file"),
}


def on_page(text: Text) -> str:
    """Word a message for the page. The result is plain text, which still needs escaping."""
    return word(text, _as_control)


def tr(key: str, /, **values: Any) -> str:
    """Make a `Message` and word it for the page at once, as for a widget's label."""
    return on_page(Message(key, **values))


def translate_parameters(owner: param.Parameterized) -> None:
    """Translate the labels and docs of this one object's parameters, which `from_param` gives to widgets."""
    if (code := language.current_language()) != language.ENGLISH:
        for name in owner.param:
            declared: Any = owner.param[name]
            declared.label = language.translate(declared.label, code)
            declared.doc = declared.doc and language.translate(declared.doc, code)


def reading_field(name: str) -> str:
    """The label of the data dialog's control for a setting that says how files are read."""
    return on_page(_READING_FIELDS[name])


def field(role: str) -> str:
    """The label of the data dialog's field that names the column for a role."""
    return on_page(_COLUMN_FIELDS.get(role) or Message("Column for {role}", role=role.replace("_", " ")))


def box(role: str) -> str:
    """The label of the data dialog's check box that says whether a file has a column for a role."""
    return tr("Has a value column") if role == "value" else tr("Has a {role} column", role=role)


def _as_control(subject: Subject) -> Text:
    if isinstance(subject, Column):
        if not subject.name:
            return Message("the box “{label}”", label=box(subject.role))
        return _in_field(None if subject == Column(subject.role) else subject.name, field(subject.role))
    name, value = subject.name, subject.value
    if name in _INPUTS:
        return _INPUTS[name]
    if name in _READING_FIELDS:
        return _in_field(DATUMS.get(str(value), value), reading_field(name))
    if name not in PARAMETERS:
        return as_option(subject)
    label = Message(Parameters.param[name].label or name)
    if value is None:
        return Message("“{label}”", label=label)
    return Message("“{label}” set to {value}", label=label, value=value_name(name, str(value)))


def _in_field(value: object, label: str) -> Message:
    if value is None:
        return Message("the field “{label}”", label=label)
    return Message("“{value}” in the field “{label}”", value=value, label=label)
