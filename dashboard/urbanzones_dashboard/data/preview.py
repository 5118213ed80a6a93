"""What the data dialog shows of a study before it is opened or changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import DataRange1d

from urbanzones import Study
from urbanzones.io.formats.notes import rows_left_out
from urbanzones.io.pois.reading import PoiRows
from urbanzones.messages import Message, Text
from urbanzones.study import ids, inputs, truth, zones
from urbanzones.views.colours import numbered
from urbanzones_dashboard.map.outlines import outlines, poi_positions
from urbanzones_dashboard.map.zone_map import LAND

MOST_POINTS = 8_000
"""How many POIs are drawn at most. It is a round number, not a measured one."""


@dataclass(frozen=True)
class Preview:
    map: hv.Overlay
    inspection: Mapping[str, Any]  # How the POIs were read.
    matches: Mapping[str, tuple[int, int]]  # For each table of zone ids: how many name a zone, of how many.
    warnings: list[Text]
    routine_notes: list[Text]


def preview(study: Study) -> Preview:
    """Place every layer on the zones. This raises the refusal of a layer that does not fit."""
    _ = study.identified, study.given_labels, study.reference_labels, study.zone_activity, study.later_layer
    notes = dict.fromkeys(_notes(study))
    warnings: list[Text] = [note for note in notes if isinstance(note, Message) and note.severity != "info"]
    matches = {
        role: found for role in ids.ROLES if role in study.layer_names and (found := study.matched_ids(role))
    }
    routine = [note for note in notes if note not in warnings]
    return Preview(_map(study), study.city.inspection or {}, matches, warnings, routine)


def datum_applies(study: Study) -> bool:
    """Whether the study has points from a table or a database. Those of an extract have a known datum."""
    if study.layer_names.keys() & {"pois", "later_pois", "activity"}:
        return True
    source = inputs.layer(study, "source")
    return source is not None and isinstance(source.value, dict)


def _notes(study: Study) -> Iterator[Text]:
    """The notes of every layer. Unlike `Study.messages`, they need no model to be fitted."""
    if (pois := inputs.layer(study, "pois")) and len(pois.files) > 1:
        yield Message("{files} are merged into one table of POIs.", severity="warning", files=pois.name)
    yield from study.city.notes
    for part in (inputs, zones, truth):
        yield from part.notes(study)
    if (later := inputs.layer(study, "later_pois")) and isinstance(rows := later.value, PoiRows):
        yield from (*rows.remarks, *rows_left_out(rows.name, rows.rows_read, rows.dropped))


def _map(study: Study) -> hv.Overlay:
    """The zones, the main roads and a sample of the POIs, on which a wrong datum or column shows at once."""
    shapes, every = outlines(study), slice(None, None, len(study.xy) // MOST_POINTS + 1)
    groups = study.city.pois["group"].cat.codes.to_numpy()[every]
    colours = np.array([numbered(group) for group in range(groups.max() + 1)])[groups]
    borders, roads = (hv.Curve((line.x, line.y)) for line in (shapes.paths, shapes.backdrop.main_roads))
    pois = hv.Points((*poi_positions(study)[every].T, colours), vdims="colour")
    layers = [
        borders.opts(color="#b9bcc2", line_width=0.6),
        roads.opts(color="#80858f", line_width=1),
        pois.opts(color="colour", size=3, line_color=None, alpha=0.85),
    ]
    # Bokeh keeps the two scales equal only on ranges that it fits by itself.
    ranges = {"plot.x_range": DataRange1d(), "plot.y_range": DataRange1d(), "plot.match_aspect": True}
    return hv.Overlay(layers).opts(
        backend_opts=ranges | {"plot.name": "preview"},
        responsive=True,
        xaxis=None,
        yaxis=None,
        toolbar=None,
        bgcolor=LAND,
        border=0,
    )
