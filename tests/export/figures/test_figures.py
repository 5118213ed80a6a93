import io
import itertools
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import geopandas as gpd
import matplotlib as mpl
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.text import Text
from PIL import Image
from pyproj import CRS, Proj

from urbanzones.city import City
from urbanzones.export.bundle import figure_bytes
from urbanzones.export.catalogue import FIGURES
from urbanzones.export.figures import maps
from urbanzones.export.figures.fonts import add_fallback_fonts
from urbanzones.export.figures.style import new_figure, styled, to_bytes
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.colourings import Colouring


def drawn(draw, data):
    """A figure that has been laid out, and the texts that it drew."""
    texts, plain = [], Text.draw

    def spy(text, renderer):
        if text.get_visible() and text.get_text() and text not in texts:
            texts.append(text)
        plain(text, renderer)

    with styled(), pytest.MonkeyPatch.context() as patch:
        figure = new_figure("A title", footnote="A footnote")
        resolve_name(f"urbanzones.export.figures.{draw}")(figure, data)
        add_fallback_fonts(figure)
        patch.setattr(Text, "draw", spy)
        figure.draw_without_rendering()
    return figure, texts


def chart(study, name):
    return drawn(FIGURES[name].draw, FIGURES[name].data(study, USUAL))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_is_cut_off_or_touches_another(awkward, name):
    figure, texts = chart(awkward, name)
    with styled():
        boxes = {text: text.get_window_extent().padded(-1) for text in texts}
    assert len(texts) > 3
    assert [t for t, box in boxes.items() if not all(figure.bbox.contains(*c) for c in box.corners())] == []
    upright = [text for text in texts if text.get_rotation() % 90 == 0]
    assert [(a, b) for a, b in itertools.combinations(upright, 2) if boxes[a].overlaps(boxes[b])] == []


def test_a_map_has_its_legend_north_arrow_and_tag(awkward):
    texts = {text.get_text() for text in chart(awkward, "map-function")[1]}
    assert {"=1+1", r"$a_\b$ 50%", "居住用地", "N", "SIMULATED", "main road"} <= texts


def test_the_scale_bar_is_true(full):
    figure, texts = chart(full, "map-function")
    ground, side = figure.axes
    label = next(text for text in texts if text.get_text().endswith((" m", " km")))
    length, unit = label.get_text().split()
    pixels = side.transData.transform([(0, 0), (label.get_position()[0], 0)])
    (start, _), (end, _) = ground.transData.inverted().transform(pixels)
    assert end - start == pytest.approx(float(length) * {"m": 1, "km": 1000}[unit])
    across, up = np.diff(ground.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up)


def test_the_arrow_points_to_true_north():
    projection = Proj(3067)
    north = maps._north(CRS(3067), np.array(projection(20, 66)))
    assert 90 - np.angle(north, deg=True) == pytest.approx(
        -projection.get_factors(20, 66).meridian_convergence, abs=0.01
    )


def test_a_hole_shows_the_zone_inside_it(town):
    x, y = town.pois.total_bounds[:2]
    core = shapely.box(x + 400, y + 400, x + 600, y + 600)
    ring = shapely.Polygon(shapely.box(x, y, x + 1000, y + 1000).exterior, [core.exterior])
    zones = gpd.GeoDataFrame(geometry=[core, ring], crs=town.crs)
    colouring = Colouring("Two", np.array(["#ff0000", "#0000ff"]), np.array(["a", "b"]))
    figure, _ = drawn("maps:zone_map", (City("Ring", town.pois, town.boundary), zones, colouring))
    picture = Image.open(io.BytesIO(to_bytes(figure, "png", dpi=100))).convert("RGB")
    places = figure.axes[0].transData.transform([(x + 500, y + 500), (x + 200, y + 200)])
    seen = [to_hex(np.array(picture.getpixel((left, picture.height - up))) / 255) for left, up in places]
    assert seen == ["#ff0000", "#0000ff"]


def test_formats(full):
    picture = Image.open(io.BytesIO(figure_bytes(full, "k-curves", "png")))
    assert picture.width == 2160
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert b"Simulated data" in figure_bytes(full, "k-curves", "svg")
    assert b"/CIDFontType2" in figure_bytes(full, "k-curves", "pdf")


def test_threads_draw_the_same_bytes_and_leave_matplotlibs_settings_alone(full):
    with mpl.rc_context({"font.size": 30, "text.usetex": True}), ThreadPoolExecutor(3) as pool:
        together = set(pool.map(lambda _: figure_bytes(full, "k-curves", "svg"), range(3)))
        assert mpl.rcParams["font.size"] == 30
    assert together == {figure_bytes(full, "k-curves", "svg")}


def test_a_clusters_name_is_in_the_printed_legend_beside_its_function(full):
    study = full.variant()
    study.name_cluster(0, "Old town")
    for name in ("map-function", "map-shaded"):
        assert {"Old town", "residential"} <= {text.get_text() for text in chart(study, name)[1]}


def test_the_topic_bars_include_a_picked_topic_that_is_not_among_the_largest(full):
    study, entry = full.variant(n_topics=24, iterations=10), FIGURES["topic-words"]
    order = np.argsort(-study.topics.prevalence, kind="stable")
    _, texts = drawn(entry.draw, entry.data(study, Choices(topic=order[-1])))
    headings = [text.get_text().split()[1] for text in texts if text.get_text().startswith("Topic ")]
    assert headings == [str(topic) for topic in (*order[:19], order[-1])]
