"""Rewriting an extract in the form that osmium needs: sorted, with positive ids, and positions on nodes.

Overpass may write nodes after ways, or positions inside ways (`out geom`) or as a centre (`out center`).
JOSM gives new objects negative ids, and keeps deleted ones.
"""

import io
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from urbanzones.io.formats.archives import Unpacker
from urbanzones.progress import checkpoint

IRREGULAR = re.compile(rb"""<nd [^>]*lat=|<center | id=["']-| action=["']delete""")
FIRST_NEW_ID = 2**50  # far above OpenStreetMap's ids


def is_xml(path: Path) -> bool:
    return path.suffix.lower() != ".pbf"


def rewritten(path: Path, folder: Path) -> Path:
    """Write a regular copy of an extract into `folder`."""
    import osmium

    if not is_xml(path):
        as_xml = osmium.io.File(str(folder / "plain.osm"), "osm,locations_on_ways=true")
        with osmium.SimpleWriter(as_xml) as writer:
            osmium.apply(str(path), writer)
        path = folder / "plain.osm"
    objects, content = osmium.MergeInputReader(), b"".join(Unpacker().blocks(path))
    if IRREGULAR.search(content):
        with osmium.SimpleWriter(unsorted := folder / "unsorted.osm.pbf") as writer:
            for item in _regular_objects(content):
                writer.add(item)
        objects.add_file(str(unsorted))
    else:
        objects.add_buffer(content, "osm")
    with osmium.SimpleWriter(ordered := folder / "ordered.osm.pbf") as writer:
        objects.apply(writer)
    return ordered


def _regular_objects(content: bytes) -> Iterator[Any]:
    """Convert XML to osmium's objects. An object with tags has the higher version, and wins a merge."""
    from osmium.osm.mutable import Node, Relation, Way

    new_ids = count(FIRST_NEW_ID)

    def way(parent: Element, **fields: Any) -> Iterator[Any]:
        refs = []
        for point in parent.iterfind("nd"):
            refs.append(next(new_ids) if "lat" in point.attrib else _positive(point.get("ref", "0")))
            if "lat" in point.attrib:
                yield Node(id=refs[-1], location=_location(point))
        if refs:
            yield Way(nodes=refs, **fields)

    for _, element in iterparse(io.BytesIO(content)):
        if element.tag not in ("node", "way", "relation"):
            continue
        checkpoint()
        tags = {tag.attrib["k"]: tag.attrib["v"] for tag in element.iterfind("tag")}
        osm_id = _positive(element.attrib["id"])
        fields: dict[str, Any] = {"id": osm_id, "tags": tags, "version": 2 if tags else 1}
        centre = element.find("center")
        if element.get("action") == "delete":
            pass
        elif element.tag == "node":
            yield Node(location=_location(element) if "lat" in element.attrib else None, **fields)
        elif centre is not None and "highway" not in tags:
            yield Node(id=next(new_ids), location=_location(centre), tags=tags)
        elif element.tag == "way":
            yield from way(element, **fields) if element.find("nd") is not None else [Way(**fields)]
        else:
            members = []
            for member in element.iterfind("member"):
                ref = next(new_ids) if len(member) else _positive(member.attrib["ref"])
                members.append((member.attrib["type"][0], ref, member.get("role", "")))
                yield from way(member, id=ref)
            yield Relation(members=members, **fields)
        element.clear()


def _positive(ref: str) -> int:
    """Map positive ids to even numbers, and negative ids to odd ones."""
    return 2 * abs(int(ref)) + (int(ref) < 0)


def _location(element: Element) -> tuple[float, float]:
    return float(element.attrib["lon"]), float(element.attrib["lat"])
