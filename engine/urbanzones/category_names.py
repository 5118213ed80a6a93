"""POI categories and road classes as readers see them."""

import re

from urbanzones.language import LANGUAGES, current_language, translate, use_language
from urbanzones.messages import Message, Text, by_language, joined

_OSM_TAG = re.compile(r"(?:^|(?<=, ))([a-z_]+)=(\w+)")
_GROUPS = {
    "amenity": Message("amenity"),
    "building": Message("building"),
    "craft": Message("craft"),
    "healthcare": Message("healthcare"),
    "leisure": Message("leisure"),
    "office": Message("office"),
    "shop": Message("shop"),
    "tourism": Message("tourism"),
    "housing": Message("housing"),
    "food and drink": Message("food and drink"),
    "groceries": Message("groceries"),
    "shopping": Message("shopping"),
    "daily services": Message("daily services"),
    "offices": Message("offices"),
    "hotels and nightlife": Message("hotels and nightlife"),
    "manufacturing": Message("manufacturing"),
    "trade and vehicles": Message("trade and vehicles"),
    "education": Message("education"),
    "health": Message("health"),
    "government and culture": Message("government and culture"),
    "parks and sport": Message("parks and sport"),
    "transport": Message("transport"),
}
"""The groups of an OpenStreetMap extract, and then those of the simulated city."""
ROAD_NAMES = {
    "motorway": Message("motorway"),
    "trunk": Message("trunk"),
    "primary": Message("primary"),
    "secondary": Message("secondary"),
    "tertiary": Message("tertiary"),
    "unclassified": Message("unclassified"),
    "residential": Message("residential street"),
    "living_street": Message("living street"),
    "service": Message("service road"),
    "pedestrian": Message("pedestrian street"),
    "track": Message("farm track"),
    "cycleway": Message("cycleway"),
    "footway": Message("footway"),
    "path": Message("path"),
    "steps": Message("steps"),
}
"""OpenStreetMap's common road classes, from the largest down."""


def plain(categories: object) -> str:
    """Make the OSM tags in a list readable: "amenity=fast_food" is "fast food", and "shop=yes" is "shop".

    The common tags are in the catalogues, and come in the current language. Other text stays as it is.
    """

    def name(tag: re.Match[str]) -> str:
        return translate(tag[1 if tag[2] == "yes" else 2].replace("_", " "), current_language())

    return _OSM_TAG.sub(name, str(categories))


def category_name(category: str) -> Message:
    """The `plain` name in every language, for a cached result, which readers of all languages share."""
    names = {}
    for language in LANGUAGES:
        with use_language(language):
            names[language] = plain(category)
    return by_language(**names)


def listed(categories: object) -> str:
    """A list of categories in `plain` words, each name once, with the language's own commas."""
    return str(joined(dict.fromkeys(plain(categories).split(", "))))


def with_key(category: object) -> str:
    """A `plain` name that tells tags with the same value apart: "building=school" is "school (building)"."""
    if not (tag := _OSM_TAG.fullmatch(str(category))) or tag[2] == "yes":
        return plain(category)
    return str(Message("{name} ({key})", name=plain(category), key=group_name(tag[1])))


def group_name(group: str) -> Text:
    """A POI group's name. Those that urbanzones gives come in the reader's language."""
    return _GROUPS.get(group, group)


def road_name(road_class: str) -> Text:
    """A road class's name. One that is not OpenStreetMap's is shown as it is."""
    return ROAD_NAMES.get(road_class, road_class)
