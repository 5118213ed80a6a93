"""Which of a study's POIs lie near each other: along the roads, and in groups inside each zone."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.city import coordinates
from urbanzones.errors import InputError, MissingInputError
from urbanzones.messages import Message, Setting, Text
from urbanzones.space.cooccurrence import count_pairs, straight_pairs, suggest_distance
from urbanzones.space.groups import Dendrograms
from urbanzones.space.network.graph import RoadNetwork
from urbanzones.space.network.snapping import Snapped, snap
from urbanzones.study import inputs, zones
from urbanzones.study.tracking import Settings


def categories(study: Settings) -> pd.Series:
    """Each POI's fine category."""
    return inputs.city(study).pois["category"]


@cached(keep=2)
def xy(study: Settings) -> np.ndarray:
    """Each POI's x and y."""
    return coordinates(inputs.city(study).pois)


@cached(keep=2)
def network(study: Settings) -> RoadNetwork:
    """The graph of the walkable roads."""
    if (roads := inputs.city(study).roads) is None:
        raise MissingInputError("This needs roads. Add them with {roads}.", roads=Setting("roads"))
    return RoadNetwork.from_roads(roads)


@cached(keep=2)
def snapped(study: Settings) -> Snapped:
    """Each POI's place on the road graph."""
    return snap(network(study), xy(study))


@cached(keep=2)
def suggested_distance(study: Settings) -> float:
    """The GloVe paper's rule for `network_distance`: the mean distance along roads to the nearest POI."""
    return suggest_distance(network(study), snapped(study))


@cached(keep=8)
def cooccurrence(study: Settings) -> pd.DataFrame:
    """Category × category pairs within `network_distance`: along the roads, or straight without any."""
    if inputs.city(study).roads is None:
        return straight_pairs(xy(study), categories(study), study.network_distance)
    return count_pairs(network(study), snapped(study), categories(study), study.network_distance)


@cached(keep=8)
def groups(study: Settings) -> np.ndarray:
    """Each POI's group of nearby POIs in its zone, cut at `distance_threshold`."""
    return _dendrograms(study).cut(study.distance_threshold)


@cached(keep=2)
def _dendrograms(study: Settings) -> Dendrograms:
    return Dendrograms(xy(study), zones.zone_of(study), linkage=study.linkage)


def notes(study: Settings) -> Iterator[Text]:
    """How distances are measured, and which roads and POIs take no part."""
    if inputs.city(study).roads is None:
        yield Message(
            "There are no roads, so POIs co-occur by straight-line distance.", about=Setting("roads")
        )
        return
    yield from network(study).notes
    if far := snapped(study).unsnapped:
        yield Message("POIs too far from any road to co-occur with others: {count:,}.", count=far)
    if study.method == "road-glove":
        with suppress(InputError):
            yield Message(
                "The paper's rule for the network distance (to the nearest POI) gives {metres:.0f} m.",
                about=Setting("network_distance"),
                metres=suggested_distance(study),
            )
