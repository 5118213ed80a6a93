import geopandas as gpd
import pytest
import shapely
from shapely import box

from urbanzones.io.georeference.shapes import united

RING = [box(x, y, x + 1, y + 1) for x in range(3) for y in range(3) if (x, y) != (1, 1)]


@pytest.mark.parametrize(
    "shapes",
    [
        RING,
        [*RING, None],
        [*RING, RING[0]],
        [*RING, box(0.5, 0.5, 1.5, 1.5)],
        [box(0, 0, 4, 4), box(1, 1, 2, 2)],
        [box(0, 0, 2, 1), box(0, 1, 1, 2)],
        [box(0, 0, 1, 1), box(1, 1, 2, 2)],
        [*RING[:-1], box(5, 5, 6, 6)],
    ],
)
def test_the_union_is_the_plain_one_whether_or_not_the_polygons_fit_together(shapes):
    found = united(gpd.GeoSeries(shapes))
    assert found.is_valid
    assert found.equals(shapely.union_all(shapes))
