"""The simulated Datasets 1 to 3 of the spatial LDA paper (ISPRS Int. J. Geo-Inf. 13(7):220, section 3.1).

Each is 400 zones of 1 km with 100 POIs from two known topics, in two patches. Zones of different classes
are shuffled over the area, so that a zone's position does not reveal its class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.city import City

LIFE, CULTURE = "Daily Life Service", "Science/Culture and Education Service"

# Table 1 of the paper.
TOPICS: dict[str, dict[str, float]] = {
    LIFE: {"Travel Agency": 0.3, "Ticket Office": 0.2, "Post Office": 0.1, "Logistics Service": 0.1}
    | dict.fromkeys(
        ["Telecom Office", "Lottery Store", "Job Center", "Repair Store", "Photo Finishing", "Laundry"], 0.05
    ),
    CULTURE: {"School": 0.5, "Museum": 0.1}
    | dict.fromkeys(["Exhibition Hall", "Art Gallery", "Library", "Training Institution"], 0.05)
    | dict.fromkeys(["Planetarium", "Archives Hall", "Cultural Palace", "Research Institution"], 0.05),
}
CLUSTERED_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
TOPIC_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9)
FIRST_COUNTS = (10, 20, 30, 40, 50)

_SIDE, _ZONE_WIDTH, _POIS = 20, 1000.0, 100
_N_ZONES = _SIDE**2
_CRS, _ORIGIN = "EPSG:32631", (490_000.0, 100_000.0)  # Open sea, so that no basemap suggests a real place.


@dataclass(frozen=True)
class _Layout:
    """A class of zone. The first patch holds `share` of the first topic, and the second patch the rest."""

    label: str
    share: float = 1.0
    first_count: int = 50
    centres: tuple[tuple[float, float], ...] = ((0.25, 0.75), (0.75, 0.25))
    width: float = 0.4

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Positions in the unit square, and whether each POI is of the first topic."""
        counts = np.array([self.first_count, _POIS - self.first_count])
        positions = np.repeat(self.centres, counts, axis=0) + self.width * (rng.random((_POIS, 2)) - 0.5)
        of_first = np.round(counts * [self.share, 1 - self.share])
        return positions, np.concatenate([np.arange(n) < m for n, m in zip(counts, of_first, strict=True)])


def dataset1(p: float, seed: int = 0) -> City:
    """A share `p` of the zones have each topic in its own patch; in the rest both fill the whole zone."""
    clustered = round(p * _N_ZONES)
    mixed = _Layout("mixed", centres=((0.5, 0.5), (0.5, 0.5)), width=1.0)
    return _city(f"Dataset 1, p = {p}", {_Layout("clustered"): clustered, mixed: _N_ZONES - clustered}, seed)


def dataset2(share: float, seed: int = 0) -> City:
    """Half of the zones have pure patches; in the others a patch has only `share` of its own topic."""
    layouts = [_Layout("pure"), _Layout("blended", share=share)]
    return _city(f"Dataset 2, share {share}", dict.fromkeys(layouts, _N_ZONES // 2), seed)


def dataset3(seed: int = 0) -> City:
    """Pure patches, the first with 10 to 50 of the zone's 100 POIs."""
    layouts = [_Layout(first_count_label(count), first_count=count) for count in FIRST_COUNTS]
    return _city("Dataset 3", dict.fromkeys(layouts, _N_ZONES // len(layouts)), seed)


def first_count_label(count: int) -> str:
    """The class of Dataset 3 whose first patch has `count` POIs."""
    return f"{count} to {_POIS - count}"


DATASETS: dict[str, Callable[[int], City]] = {
    **{f"dataset1-p{p}": partial(dataset1, p) for p in CLUSTERED_SHARES},
    **{f"dataset2-share{share}": partial(dataset2, share) for share in TOPIC_SHARES},
    "dataset3": dataset3,
}


def _city(name: str, zones_by_layout: dict[_Layout, int], seed: int) -> City:
    rng = np.random.default_rng(seed)
    ordered = [layout for layout, count in zones_by_layout.items() for _ in range(count)]
    layouts = [ordered[i] for i in rng.permutation(_N_ZONES)]
    corners = _ORIGIN + _ZONE_WIDTH * np.column_stack(np.divmod(np.arange(_N_ZONES), _SIDE)[::-1])
    positions, of_first = map(np.concatenate, zip(*(layout.draw(rng) for layout in layouts), strict=True))
    first, second = (rng.choice(list(t), len(positions), p=list(t.values())) for t in TOPICS.values())
    pois = gpd.GeoDataFrame(
        {
            "category": pd.Categorical(np.where(of_first, first, second)),
            "group": pd.Categorical(np.where(of_first, LIFE, CULTURE)),
        },
        geometry=shapely.points(corners.repeat(_POIS, axis=0) + _ZONE_WIDTH * positions),
        crs=_CRS,
    )
    squares = shapely.box(*corners.T, *(corners + _ZONE_WIDTH).T)
    zones = gpd.GeoDataFrame({"zone_id": np.arange(_N_ZONES)}, geometry=squares, crs=_CRS)
    return City(
        name=f"{name} (simulated)",
        pois=pois,
        boundary=shapely.box(*zones.total_bounds),
        zones=zones,
        reference=pd.DataFrame({"zone_id": zones["zone_id"], "label": [layout.label for layout in layouts]}),
        simulated=True,
    )
