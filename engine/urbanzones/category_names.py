"""POI categories as readers see them."""

import re

_OSM_TAG = re.compile(r"(?:^|(?<=, ))([a-z_]+)=(\w+)")


def plain(categories: object) -> str:
    """Make the OSM tags in a list readable: "amenity=fast_food" is "fast food", and "shop=yes" is "shop"."""
    return _OSM_TAG.sub(lambda tag: tag[1 if tag[2] == "yes" else 2].replace("_", " "), str(categories))
