"""A city by name: its boundary from Nominatim, and an extract of it from Overpass.

osmnx looks up the name. Its Overpass client is not used, because that retries without end, sleeps where it
cannot be cancelled, replaces `socket.getaddrinfo` for the whole process, and takes a reply that the server
cut short for a whole one.
"""

import hashlib
import os
import re
import threading
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import geopandas as gpd

from urbanzones.city import City
from urbanzones.errors import InputError
from urbanzones.folders import downloads_folder
from urbanzones.io.downloads import fetching
from urbanzones.io.georeference.crs import WGS84, metric_crs
from urbanzones.io.osm.extract import read_extract
from urbanzones.io.osm.tags import FUNCTION_OF, NOT_POIS, POI_KEYS, WATER, pairs
from urbanzones.limits import check_limit
from urbanzones.progress import step

NOMINATIM = "https://nominatim.openstreetmap.org"
OVERPASS = "https://overpass-api.de/api"
MAX_AREA_KM2 = 40_000
"""Of the box around the boundary."""
SMALLEST_AREA_M2 = 250_000
RADIUS = 3_000
"""Metres around a place that has no boundary."""
MARGIN = 500
QUERY_SECONDS = 180
INSTEAD = "Or give an OSM extract (.osm.pbf) as the source; {} names a mirror."

# Nominatim allows one request a second, which osmnx waits for, and osmnx's settings belong to the process.
_one_at_a_time = threading.Lock()


def download_place(name: str) -> City:
    """The POIs, roads, water and land use within a named place. Both replies are kept for next time."""
    if not (name := " ".join(name.split())):
        raise InputError("The place has no name. Give one such as --place Aachen.")
    title, boundary, note = _find(name)
    extract = _extract(title, boundary)
    city = read_extract(extract, boundary=boundary)
    day = date.fromtimestamp(extract.stat().st_mtime)
    fetched = f"Downloaded on {day}. For newer data, delete {extract.name} from the downloads folder."
    return replace(city, name=title, notes=(note, fetched, *city.notes))


def overpass_query(west: float, south: float, east: float, north: float) -> str:
    """Everything in a box that `read_extract` has a use for, with the nodes and ways that it is made of."""
    wanted = [f'nwr["{key}"]["{key}"!~"^({"|".join(NOT_POIS.get(key, ("no",)))})$"];' for key in POI_KEYS]
    areas = [*FUNCTION_OF, *pairs(WATER)]
    for key in dict.fromkeys(key for key, _ in areas if key not in POI_KEYS):
        wanted.append(f'wr["{key}"~"^({"|".join(value for other, value in areas if other == key)})$"];')
    return (
        f"[out:xml][timeout:{QUERY_SECONDS}][bbox:{south:.4f},{west:.4f},{north:.4f},{east:.4f}];"
        f'({"".join(wanted)}way["highway"];way["natural"="coastline"];);(._;>;);out body;'
    )


def _geocode(name: str, url: str) -> gpd.GeoDataFrame:
    """The best match. A notebook's own osmnx settings are put back afterwards."""
    import osmnx

    def vet(reply: Any, **_: Any) -> None:
        """Runs before osmnx sees the reply, so that it neither retries for ever nor caches an empty one."""
        reply.raise_for_status()
        if reply.text.strip() == "[]":
            raise InputError(
                f"OpenStreetMap knows no place called {name!r}. Check the spelling, or add the country."
            )

    settings = {
        "nominatim_url": url,
        "use_cache": True,
        "cache_folder": downloads_folder() / "places",
        "http_user_agent": fetching.USER_AGENT,
        "http_referer": fetching.USER_AGENT,
        "requests_timeout": (fetching.CONNECT_SECONDS, fetching.READ_SECONDS),
        "requests_kwargs": {"hooks": {"response": vet}},
    }
    with _one_at_a_time:
        before = {key: getattr(osmnx.settings, key) for key in settings}
        vars(osmnx.settings).update(settings)
        try:
            # Left to itself, osmnx would take the first polygon among 50 matches, whatever it is.
            return osmnx.geocode_to_gdf(name, which_result=1)
        finally:
            vars(osmnx.settings).update(before)


def _find(name: str) -> tuple[str, gpd.GeoSeries, str]:
    """The place's short name and boundary, and a sentence that says what was found."""
    url = os.environ.get("URBANZONES_NOMINATIM_URL") or NOMINATIM
    remedy = INSTEAD.format("URBANZONES_NOMINATIM_URL")
    try:
        with step(f"Looking up {name}"):
            found = fetching.patiently(lambda: _geocode(name, url), url, remedy)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The search for {name!r} got an unreadable reply. Try again. {remedy}") from error

    full_name = str(found.iloc[0].get("display_name", name))
    title, shape = full_name.partition(",")[0], found.geometry.to_crs(metric_crs(found)).make_valid()
    note = f"Found {full_name}."
    if shape.area.iloc[0] < SMALLEST_AREA_M2:
        shape = shape.centroid.buffer(RADIUS)
        note += (
            f" It has no boundary of a town's size, so the study area is the {RADIUS // 1000} km around it."
        )
    check_limit(
        shape.envelope.area.iloc[0] / 1e6,
        MAX_AREA_KM2,
        f"{title}: km² to download",
        "Name a city or one of its districts, or give an OSM extract with --boundary.",
    )
    return title, shape, note


def _extract(title: str, boundary: gpd.GeoSeries) -> Path:
    query = overpass_query(*boundary.buffer(MARGIN).to_crs(WGS84).total_bounds)
    host = (os.environ.get("URBANZONES_OVERPASS_URL") or OVERPASS).rstrip("/").removesuffix("/interpreter")
    remedy = INSTEAD.format("URBANZONES_OVERPASS_URL")

    def check(reply: Path) -> None:
        """Overpass answers 200 even when it gives up midway, and then ends with a remark."""
        with reply.open("rb") as file:
            head = file.read(4096)
            file.seek(max(0, reply.stat().st_size - 4096))
            tail = file.read().decode(errors="replace")
        if remark := re.search(r"(?s)<remark>(.*?)</remark>", tail):
            raise InputError(
                f"Overpass gave up on {title} ({' '.join(remark[1].split())[:120]}). "
                f"Try again later, or name a smaller place. {remedy}"
            )
        if not tail.rstrip().endswith("</osm>"):
            raise InputError(f"The download of {title} is incomplete. Try again. {remedy}")
        if b"<node" not in head:
            raise InputError(f"Overpass has no data for {title}. Name a larger place. {remedy}")

    stem = re.sub(r"\W+", "_", title.lower())[:40]
    return fetching.download(
        f"{host}/interpreter?{urlencode({'data': query})}",
        f"{stem}.{hashlib.sha256(query.encode()).hexdigest()[:12]}.osm",
        title=f"Downloading {title} from OpenStreetMap",
        remedy=remedy,
        check=check,
        patience=QUERY_SECONDS,
    )
