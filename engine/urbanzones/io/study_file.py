"""The study file: a zip of a JSON manifest and Parquet tables. Opening one runs no code."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow.parquet as pq

from urbanzones.city import Activity, City
from urbanzones.edits import Edits, Mark
from urbanzones.errors import InputError
from urbanzones.io.atomic import replacing
from urbanzones.limits import MAX_UNPACKED_BYTES, check_limit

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
    zoning_notes: tuple[str, ...]


def is_study_file(source: object) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() == SUFFIX


def pack_city(
    city: City, *, reference_is_given: bool, zoning_notes: tuple[str, ...], **more: pd.DataFrame | None
) -> dict[str, bytes]:
    """The members that hold the data. They seldom change, so a caller can keep them between saves."""
    tables = {name: getattr(city, name) for name in _CITY_LAYERS} | more
    tables["boundary"] = gpd.GeoDataFrame(geometry=[city.boundary], crs=city.crs)
    if city.activity:
        tables |= {"activity_places": city.activity.places, "activity_records": city.activity.records}
    tables = {name: table for name, table in tables.items() if table is not None}
    facts = {
        "tables": list(tables),
        "name": city.name,
        "credit": city.credit,
        "simulated": city.simulated,
        "notes": list(map(str, city.notes)),
        "zoning_notes": list(map(str, zoning_notes)),
        "activity_notes": list(map(str, city.activity.notes)) if city.activity else (),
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
    """The token that every save changes."""
    with _opened(path) as (manifest, _):
        return manifest["revision"]


def read_work(path: Path) -> tuple[dict[str, Any], Edits, str]:
    """The parameters, edits and revision, without the cost of reading the data."""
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
                tuple(facts["activity_notes"]),
            )
        city = City(
            name=facts["name"],
            pois=tables["pois"],
            boundary=tables["boundary"].geometry.iloc[0],
            activity=activity,
            credit=facts["credit"],
            simulated=facts["simulated"],
            notes=tuple(facts["notes"]),
            **{name: tables.get(name) for name in _CITY_LAYERS[1:]},
        )
        return SavedStudy(
            path,
            city,
            tables["zone_layer"],
            *_work(manifest, archive),
            later_pois=tables.get("later_pois"),
            prior=tables.get("prior"),
            zoning_notes=tuple(facts["zoning_notes"]),
            reference_is_given=facts["reference_is_given"],
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """The manifest and the archive. Whatever goes wrong while they are read becomes a refusal."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(
                unpacked, MAX_UNPACKED_BYTES, f"{path.name}: unpacked bytes", "Open another copy of it."
            )
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path.name} was saved by a newer urbanzones (file version {manifest['version']}; "
                    f"this one reads up to {VERSION}). Upgrade urbanzones to open it."
                )
            yield manifest, archive
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    except Exception as error:  # zipfile, json and pyarrow each report damage in several ways.
        cause = str(error).partition("\n")[0][:100]
        raise InputError(
            f"{path.name} is damaged, or is no study file ({cause}). Open another copy of it."
        ) from error


def _work(manifest: dict[str, Any], archive: zipfile.ZipFile) -> tuple[dict[str, Any], Edits, str]:
    ground = {}
    if manifest["marks"]:
        ground = dict(list(_unpack(archive.read("marks.parquet")).groupby("mark").geometry))
    marks = (Mark(mark["kind"], mark["label"], ground[row]) for row, mark in enumerate(manifest["marks"]))
    edits = Edits(tuple(marks), tuple((label, colour) for label, colour in manifest["colours"]))
    return dict(manifest["parameters"]), edits, manifest["revision"]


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
