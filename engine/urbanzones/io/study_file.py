"""The study file: a zip of a JSON manifest and Parquet tables. Opening one runs no code."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from urbanzones.city import Activity, City
from urbanzones.edits import Edits, Mark
from urbanzones.errors import InputError
from urbanzones.io.atomic import replacing
from urbanzones.limits import MAX_UNPACKED_BYTES, check_limit
from urbanzones.messages import Column, Message, Setting, Text

SUFFIX = ".uzs"
VERSION = 1
MANIFEST = "study.json"
_CITY_LAYERS = ("pois", "roads", "water", "zones", "labels", "reference")


@dataclass(frozen=True, eq=False)
class SavedStudy:
    path: Path
    city: City
    zone_layer: gpd.GeoDataFrame
    """The zones as they were cut, so that the study reproduces under later releases."""
    parameters: dict[str, Any]
    edits: Edits
    revision: str
    later_pois: gpd.GeoDataFrame | None
    prior: pd.DataFrame | None
    reference_is_given: bool
    zoning_notes: tuple[Text, ...]


def is_study_file(source: object) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() == SUFFIX


def pack_city(
    city: City, *, reference_is_given: bool, zoning_notes: tuple[Text, ...], **more: pd.DataFrame | None
) -> dict[str, bytes]:
    """Encode the city as members of the zip. They seldom change, so a caller can keep them between saves."""
    tables = {name: getattr(city, name) for name in _CITY_LAYERS} | more
    tables["boundary"] = gpd.GeoDataFrame(geometry=[city.boundary], crs=city.crs)
    if city.activity:
        tables |= {"activity_places": city.activity.places, "activity_records": city.activity.records}
    tables = {name: table for name, table in tables.items() if table is not None}
    activity_notes = city.activity.notes if city.activity else ()
    notes = {"notes": city.notes, "zoning_notes": zoning_notes, "activity_notes": activity_notes}
    facts = {
        "tables": list(tables),
        "name": city.name,
        "credit": city.credit,
        "simulated": city.simulated,
        **{kind: list(map(str, texts)) for kind, texts in notes.items()},
        "messages": {kind: _to_json(texts) for kind, texts in notes.items()},
        "reference_is_given": reference_is_given,
        "activity_events": bool(city.activity and city.activity.events),
    }
    members = {f"{name}.parquet": _pack(table) for name, table in tables.items()}
    return members | {"city.json": json.dumps(facts, ensure_ascii=False).encode()}


def write_study(
    path: Path, data: Mapping[str, bytes], *, parameters: Mapping[str, Any], edits: Edits, revision: str
) -> None:
    """Replace the file in one step: a crash or a full disk leaves the earlier one whole."""
    manifest = {
        "version": VERSION,
        "revision": revision,
        "parameters": parameters,
        "colours": edits.colours,
        "marks": [{"kind": mark.kind, "label": mark.label} for mark in edits.marks],
    }
    members = {MANIFEST: json.dumps(manifest, ensure_ascii=False, indent=1, default=_plain).encode(), **data}
    if edits.marks:
        crs = edits.marks[-1].ground.crs
        ground = pd.concat([mark.ground.to_crs(crs) for mark in edits.marks], keys=range(len(edits.marks)))
        rows = gpd.GeoDataFrame({"mark": ground.index.get_level_values(0)}, geometry=ground.array)
        members["marks.parquet"] = _pack(rows)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def read_revision(path: Path) -> str:
    """Read the token that changes with every save."""
    with _opened(path) as (manifest, _):
        return manifest["revision"]


def read_work(path: Path) -> tuple[dict[str, Any], Edits, str]:
    """Read only the parameters, edits and revision, which is much faster than reading the data."""
    with _opened(path) as (manifest, archive):
        return _work(manifest, archive)


def read_study(path: Path) -> SavedStudy:
    with _opened(path) as (manifest, archive):
        facts = json.loads(archive.read("city.json"))
        tables = {name: _unpack(archive.read(f"{name}.parquet")) for name in facts["tables"]}
        activity = None
        if "activity_records" in tables:
            activity = Activity(
                tables["activity_places"],
                tables["activity_records"],
                facts["activity_events"],
                _notes(facts, "activity_notes"),
            )
        city = City(
            name=facts["name"],
            pois=tables["pois"],
            boundary=tables["boundary"].geometry.iloc[0],
            activity=activity,
            credit=facts["credit"],
            simulated=facts["simulated"],
            notes=_notes(facts, "notes"),
            **{name: tables.get(name) for name in _CITY_LAYERS[1:]},
        )
        return SavedStudy(
            path,
            city,
            tables["zone_layer"],
            *_work(manifest, archive),
            later_pois=tables.get("later_pois"),
            prior=tables.get("prior"),
            zoning_notes=_notes(facts, "zoning_notes"),
            reference_is_given=facts["reference_is_given"],
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """Open the archive and its manifest. Any failure while they are read becomes an `InputError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            what = Message("{file}: unpacked bytes", file=path.name)
            check_limit(unpacked, MAX_UNPACKED_BYTES, what, Message("Open another copy of it."))
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise InputError(
                    "{file} was saved by a newer urbanzones (file version {version}; "
                    "this one reads up to {known}). Upgrade urbanzones to open it.",
                    file=path.name,
                    version=manifest["version"],
                    known=VERSION,
                )
            yield manifest, archive
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(
            "{path} cannot be opened: {cause}. Check the path.", path=str(path), cause=error.strerror
        ) from error
    except Exception as error:  # zipfile, json and pyarrow each report damage in several ways.
        cause = str(error).partition("\n")[0][:100]
        raise InputError(
            "{file} is damaged, or is not a study file ({cause}). Open another copy of it.",
            file=path.name,
            cause=cause,
        ) from error


def _work(manifest: dict[str, Any], archive: zipfile.ZipFile) -> tuple[dict[str, Any], Edits, str]:
    ground = {}
    if manifest["marks"]:
        ground = dict(list(_unpack(archive.read("marks.parquet")).groupby("mark").geometry))
    marks = (Mark(mark["kind"], mark["label"], ground[row]) for row, mark in enumerate(manifest["marks"]))
    edits = Edits(tuple(marks), tuple((label, colour) for label, colour in manifest["colours"]))
    return dict(manifest["parameters"]), edits, manifest["revision"]


def _to_json(value: Any) -> Any:
    """Convert a message, or one of its values, to JSON data."""
    if isinstance(value, Message):
        values = {name: _to_json(part) for name, part in value.values.items()}
        implied = Message(value.key, **value.values).about == value.about
        about = None if implied else _to_json(value.about[0])
        return {"key": value.key, "values": values, "severity": value.severity, "about": about}
    if isinstance(value, Setting | Column):
        return {name: _to_json(part) for name, part in vars(value).items()}
    if isinstance(value, tuple | list):
        return [_to_json(part) for part in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | None) else str(value)


def _from_json(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_from_json, data))
    if not isinstance(data, dict):
        return data
    if "key" not in data:
        return Column(**data) if "role" in data else Setting(**data)
    if re.search(r"\{[^}]*\d{3}", data["key"]):
        raise ValueError("A field of this width would fill the memory.")
    values = {name: _from_json(part) for name, part in data["values"].items()}
    return Message(data["key"], severity=data["severity"], about=_from_json(data["about"]), **values)


def _notes(facts: dict[str, Any], kind: str) -> tuple[Text, ...]:
    """Return the notes as messages. If their data is absent or damaged, return them as they were worded."""
    with suppress(LookupError, TypeError, ValueError):
        messages = _from_json(facts["messages"][kind])
        if len([str(message) for message in messages]) == len(facts[kind]):
            return messages
    return tuple(facts[kind])


def _plain(number: Any) -> Any:
    """A NumPy number as a Python one."""
    return number.item()


def _pack(table: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.to_parquet(buffer, compression="zstd")
    return buffer.getvalue()


def _unpack(content: bytes) -> pd.DataFrame:
    spatial = b"geo" in (pq.read_schema(io.BytesIO(content)).metadata or {})
    return (gpd if spatial else pd).read_parquet(io.BytesIO(content))
