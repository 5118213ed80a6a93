"""The account of reading POIs: what was read, chosen and dropped, and why."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pyproj import CRS

from urbanzones.io.georeference.crs import WGS84, transform
from urbanzones.io.options import DATUMS

ROLES = ("category", "group", "lon", "lat", "location", "name", "id")


@dataclass(frozen=True)
class Inspection:
    source: str
    rows_read: int
    rows_kept: int
    dropped: dict[str, int]
    """Reason → count. With the rows kept, these add up to the rows read."""
    groups: int
    categories: int
    datum: str
    crs: str
    """The CRS of the file's own coordinates."""
    bounds: tuple[float, ...]
    """West, south, east and north, in WGS84."""
    columns: dict[str, str] = field(default_factory=dict)
    """Role → the column chosen for it."""
    available: tuple[str, ...] = ()
    """All the file's columns."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each choice was made, for "category", "position" and "datum"."""

    def to_dict(self) -> dict[str, Any]:
        """What `urbanzones inspect --json` prints."""
        chosen = {role: self.columns.get(role) for role in ROLES}
        return {
            **vars(self),
            "bounds": list(self.bounds),
            "columns": chosen,
            "available": list(self.available),
        }

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know even without asking, in sentences."""
        notes = []
        if self.dropped:
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in self.dropped.items())
            notes.append(f"{self.source}: kept {self.rows_kept:,} of {self.rows_read:,} rows ({reasons}).")
        why = self.reasons.get("datum", "")
        if self.datum != "wgs84" or why.startswith("assumed") or "though" in why:
            notes.append(f"{self.source}: read as {DATUMS[self.datum]} ({why}).")
        return tuple(notes)


def wgs84_bounds(xy: np.ndarray, crs: CRS) -> tuple[float, ...]:
    """West, south, east and north. Only the outermost points can set them, so only those are projected."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    rim = (high - low).max() / 10
    lonlat = transform(xy[((xy <= low + rim) | (xy >= high - rim)).any(axis=1)], crs, WGS84)
    return tuple(np.concatenate([lonlat.min(axis=0), lonlat.max(axis=0)]).round(7).tolist())
