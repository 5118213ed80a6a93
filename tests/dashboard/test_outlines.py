import numpy as np
import pandas as pd
import shapely

from urbanzones_dashboard.map.outlines import outlines, paths, short_ids


def test_paths_keep_holes_and_parts():
    holed = shapely.box(0, 0, 9, 9) - shapely.box(2, 2, 4, 4)
    shapes = np.array([holed, shapely.box(20, 0, 21, 1) | shapely.box(30, 0, 33, 1), shapely.box(2, 2, 4, 4)])
    flat = paths(shapes)
    for shape, start, end in zip(shapes, flat.starts, flat.starts[1:], strict=False):
        xy = np.column_stack([flat.x, flat.y])[start:end]
        rings = [ring[:-1] for ring in np.split(xy, np.flatnonzero(np.isnan(xy[:, 0])) + 1)[:-1]]
        drawn = shapely.Polygon()
        for ring in rings:
            drawn ^= shapely.Polygon(ring)  # The browser fills by the even-odd rule.
        assert drawn.equals(shape)


def test_only_generated_ids_are_shortened():
    assert short_ids(pd.Series(["12-kqzxbdf", "12-north", "A-7", "007"])) == ["12", "12-north", "A-7", "007"]


def test_outlines_are_made_once_for_all_tabs_and_parameters(town_study):
    first = outlines(town_study.variant())
    assert outlines(town_study.variant(n_clusters=3, method="counts")) is first
    grid = outlines(town_study.variant(zone_kind="square"))
    assert grid is not first
    assert grid.backdrop is first.backdrop
