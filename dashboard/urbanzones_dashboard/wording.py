"""Messages as the page words them: a setting is named by its control, and not by its command-line option."""

from urbanzones.messages import Column, Subject, Text, word
from urbanzones.settings import PARAMETERS, Parameters

_FIELDS = {
    "category": "Category",
    "name": "Name",
    "group": "Coarse group",
    "lon": "Longitude or x",
    "lat": "Latitude or y",
    "location": "Both in one column",
    "latlon": "Both, latitude first",
    "id": "POI id",
    "layer": "Layer",
}
_CONTROLS = {
    "crs": "the field “CRS”",
    "datum": "“Datum of the POIs”",
    "encoding": "the field “Text encoding”",
    "place": "its name",
    "boundary": "boundary file",
    "pois": "a POI file",
    "later_pois": "a later POI file",
    **{name: f"“{Parameters.param[name].label}”" for name in PARAMETERS},
}


def field(role: str) -> str:
    """The title of the data panel's field that names the column for a role."""
    return _FIELDS.get(role, f"{role.replace('_', ' ').capitalize()} column")


def on_page(text: Text) -> str:
    """Word a message for the page. The result is plain text, which still needs escaping."""
    return word(text, _as_control)


def _as_control(subject: Subject) -> str:
    if isinstance(subject, Column):
        return f"the field “{field(subject.role)}”"
    control = _CONTROLS.get(subject.name, f"a {subject.name} file")
    return control if subject.value is None else f"{control} set to {subject.value}"
