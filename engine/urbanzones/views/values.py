"""The values of parameters, as readers see them."""

from urbanzones.category_names import road_name
from urbanzones.language import language_name
from urbanzones.messages import Message, Text
from urbanzones.methods import METHODS, get_method
from urbanzones.schemes import SCHEMES
from urbanzones.schemes.files import AUTOMATIC

_CHOICES = {
    "auto": Message("auto"),
    "parcels": Message("parcels"),
    "square": Message("square"),
    "h3": Message("h3"),
    "ward": Message("ward"),
    "single": Message("single"),
    "labels": Message("labels"),
    "reference": Message("reference"),
    "plan": Message("plan"),
    "nothing": Message("nothing"),
    "spatial": Message("spatial"),
    "random": Message("random"),
    "land-use": Message("land-use"),
    "zoning": Message("zoning"),
}
"""In English these are the command line's values."""
_WIDTHS = {
    "one-column": Message("One column (89 mm)"),
    "two-columns": Message("Two columns (183 mm)"),
    "a4": Message("A4, upright"),
    "a3": Message("A3, on its side"),
}


def value_name(parameter: str, value: str) -> Text:
    """The name of one of a parameter's choices. Any other value, such as a title, is returned as it is."""
    match parameter:
        case "method" if value in METHODS:
            return get_method(value).title
        case "scheme":
            return {AUTOMATIC: Message("Automatic"), **SCHEMES}.get(value, value)
        case "figure_width":
            return _WIDTHS.get(value, value)
        case "language":
            return language_name(value)
        case "road_classes":
            return road_name(value)
        case "zone_kind" | "linkage" | "train_on" | "split" | "plan_kind":
            return _CHOICES.get(value, value)
    return value
