"""Which OpenStreetMap tags make a POI, a road, water or a land use."""

from collections.abc import Iterable, Mapping

# In order of precedence: a school's building is a school.
POI_KEYS = ("amenity", "shop", "office", "tourism", "leisure", "craft", "healthcare", "building")

# Street furniture, and buildings whose type says nothing of their use.
NOT_POIS = {
    "amenity": (
        "bench", "bicycle_parking", "clock", "drinking_water", "grit_bin", "hunting_stand",
        "motorcycle_parking", "parking_entrance", "parking_space", "post_box", "recycling", "shelter",
        "telephone", "vending_machine", "waste_basket", "waste_disposal", "ashtray", "letter_box", "lounger",
        "ticket_validator",
    ),
    "tourism": ("information",),
    "leisure": ("garden", "picnic_table", "swimming_pool"),
    "building": ("carport", "garage", "garages", "roof", "service", "shed"),
}  # fmt: skip
IGNORED = {key: ("yes", "no", *NOT_POIS.get(key, ())) for key in POI_KEYS}

WATER = {
    "natural": ("water",),
    "waterway": ("riverbank", "dock"),
    "landuse": ("reservoir", "basin"),
}

LAND_USE: dict[str, dict[str, tuple[str, ...]]] = {
    "residential": {"landuse": ("residential",)},
    "commercial": {"landuse": ("commercial", "retail"), "amenity": ("marketplace",), "shop": ("mall",)},
    "industrial": {"landuse": ("industrial", "port", "depot", "quarry", "landfill")},
    "public": {
        "landuse": ("education", "institutional", "civic", "civic_admin", "governmental", "religious"),
        "amenity": ("school", "university", "college", "kindergarten", "hospital"),
    },
    "green": {
        "landuse": (
            "forest",
            "grass",
            "meadow",
            "recreation_ground",
            "village_green",
            "cemetery",
            "allotments",
        ),
        "leisure": ("park", "golf_course"),
        "natural": ("wood",),
    },
}
LAND_USE_KEYS = ("amenity", "shop", "leisure", "landuse", "natural")
FUNCTION_OF = {
    (key, value): function
    for function, tags in LAND_USE.items()
    for key, values in tags.items()
    for value in values
}

# The classes of `highway` that are not usable roads, and those closed to people on foot.
NOT_ROADS = ("proposed", "planned", "abandoned", "razed", "disused", "no", "raceway", "rest_area", "services")
NOT_WALKABLE = ("motorway", "motorway_link", "bus_guideway")


def pairs(tags: Mapping[str, Iterable[str]]) -> list[tuple[str, str]]:
    return [(key, value) for key, values in tags.items() for value in values]


def poi_category(tags: Mapping[str, str]) -> str | None:
    """A POI's category, such as "amenity=cafe". Of several values the first counts."""
    for key in POI_KEYS:
        value = tags.get(key, "").partition(";")[0].strip()
        if value and value not in IGNORED[key]:
            return f"{key}={value}"
    return None


def land_use(tags: Mapping[str, str]) -> str | None:
    """Return the built-in function of an area. A tag such as `amenity=school` outranks its `landuse`."""
    found = (FUNCTION_OF.get((key, tags.get(key, ""))) for key in LAND_USE_KEYS)
    return next(filter(None, found), None)
