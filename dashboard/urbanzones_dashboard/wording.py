"""Messages as the page words them: a setting is named by its control, and not by its command-line option."""

from urbanzones.io.options import DATUMS
from urbanzones.messages import Column, Subject, Text, as_option, word
from urbanzones.settings import PARAMETERS, Parameters

READING_FIELDS = {"crs": "CRS", "datum": "Datum of the POIs", "encoding": "Text encoding"}
"""The labels of the data dialog's fields for the settings that say how files are read."""
MERGE_BOX = "Merge the POI files"
_COLUMN_FIELDS = {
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
_INPUTS = {
    "place": "its name",
    "merges": f"the box “{MERGE_BOX}”",
    "pois": "a POI file",
    "later_pois": "a later POI file",
    "activity": "an activity file",
    "prior": "a category prior",
    **{name: f"a {name} file" for name in ("roads", "zones", "boundary", "labels", "reference")},
}


def field(role: str) -> str:
    """The label of the data dialog's field that names the column for a role."""
    return _COLUMN_FIELDS.get(role, f"{role.replace('_', ' ').capitalize()} column")


def box(role: str) -> str:
    """The label of the data dialog's check box that says whether a file has a column for a role."""
    return f"Has a {role.replace('_', ' ')} column"


def on_page(text: Text) -> str:
    """Word a message for the page. The result is plain text, which still needs escaping."""
    return word(text, _as_control)


def _as_control(subject: Subject) -> str:
    if isinstance(subject, Column):
        if not subject.name:
            return f"the box “{box(subject.role)}”"
        return _in_field(None if subject == Column(subject.role) else subject.name, field(subject.role))
    name, value = subject.name, subject.value
    if name in READING_FIELDS:
        return _in_field(DATUMS.get(str(value), value), READING_FIELDS[name])
    if name in PARAMETERS:
        return f"“{Parameters.param[name].label}”" + ("" if value is None else f" set to {value}")
    return _INPUTS.get(name, as_option(subject))


def _in_field(value: object, label: str) -> str:
    return ("" if value is None else f"“{value}” in ") + f"the field “{label}”"
