import gc
import weakref

import numpy as np
import panel as pn
import pytest
import shapely
from bokeh.document import Document
from playwright.sync_api import expect
from pyproj import Geod, Transformer

from tests.dashboard.map_driving import lasso
from urbanzones.category_names import plain
from urbanzones.space.cooccurrence import neighbours
from urbanzones.views.choices import Choices
from urbanzones.views.colourings import COLOURINGS, colour_zones
from urbanzones_dashboard import MapView
from urbanzones_dashboard.map.outlines import outlines, poi_positions
from urbanzones_dashboard.map.poi_layer import POI_STYLES, _in_view
from urbanzones_dashboard.map.zone_map import ZoneMap


def colours_of(study, *arguments, **changes):
    return colour_zones(study.variant(**changes), *arguments).colours.tolist()


def test_each_main_control_repaints_the_first_map_and_keeps_the_zoom(app, town_study):
    assert app.zone_colours() == colours_of(town_study)
    expect(app.page.get_by_label("Legend", exact=True)).to_contain_text("residential")
    app.choose("POIs", "Hidden")
    app.zoom(2)
    extent, changes = app.extent(), {}
    app.evaluate("window.geometry = model('map-geometry').data.x")
    for label, name, value in [
        ("Clusters (K)", "n_clusters", 9),
        ("Distance threshold (m)", "distance_threshold", 1500),
        ("Topics", "n_topics", 8),
    ]:
        before, picture = app.zone_colours(), app.picture()
        app.set(label, value)
        changes[name] = value
        assert app.zone_colours() == colours_of(town_study, **changes) != before
        assert app.picture() != picture
    assert app.extent() == extent
    assert app.evaluate("return window.geometry === model('map-geometry').data.x")


def test_the_method_says_which_controls_it_ignores(app, town_study):
    app.set("Method", "Road-network GloVe")
    ignored = app.page.locator(".control.unused span:first-child")
    expect(ignored).to_have_text(["Distance threshold (m)", "Topics"])
    before = app.zone_colours()
    app.set("Network distance (m)", 400)
    assert app.zone_colours() == colours_of(town_study, method="road-glove", network_distance=400) != before
    app.click("More settings")
    with app.changing():
        app.click("Road GloVe")
    expect(app.page.get_by_label("Clusters (K)")).to_have_value("5")
    app.set("Zones", "square")
    assert len(app.zone_colours()) == town_study.variant(zone_kind="square").n_zones


def test_every_colouring(app, town_study):
    for name in ("function", "cluster", "confidence", "share", "mix", "reference", "error", "activity"):
        app.choose("Colour by", str(COLOURINGS[name].title))
        assert app.zone_colours() == colours_of(town_study, name), name
    app.page.locator(".inline", has_text="Hour:").get_by_role("slider").press("ArrowLeft")
    expect(app.page.get_by_label("Legend", exact=True)).to_contain_text("11:00")
    app.choose("Day", "Weekend")
    assert app.zone_colours() == colours_of(town_study, "activity", Choices(hour=11, day="weekend"))
    app.choose("Colour by", "A function's share")
    app.choose("Share of", "green")
    assert app.zone_colours() == colours_of(town_study, "share", Choices(function="green"))
    app.choose("Colour by", "Topic strength")
    app.choose("Topic", "2")
    expect(app.page.get_by_label("Legend", exact=True)).to_contain_text("topic 2")
    app.choose("Colour by", "Change")
    app.click("Add later POIs")
    expect(app.page.locator("input[type=file]")).to_be_attached()


def test_pixels_stay_square_and_the_scale_bar_is_true(app):
    def check():
        west, south, east, north = app.extent()
        width, height = app.evaluate("return [model('map').inner_width, model('map').inner_height]")
        assert (east - west) / width == pytest.approx((north - south) / height)
        to_degrees = Transformer.from_crs(3857, 4326, always_xy=True).transform
        metres = Geod(ellps="WGS84").line_length(*to_degrees([west, east], [(south + north) / 2] * 2))
        assert app.evaluate("return model('ground').end") == pytest.approx(metres, rel=0.005)
        return (east - west) / width

    whole = check()
    app.zoom(3)
    zoomed = check()
    assert zoomed < whole
    app.page.set_viewport_size({"width": 1920, "height": 800})
    app.settle()
    assert check() == pytest.approx(zoomed)


def test_pois_are_a_picture_from_afar_and_points_from_near(app, town_study):
    app.choose("POIs", "By category")
    expect(app.page.get_by_label("Legend of POIs")).to_contain_text(town_study.city.pois["group"].mode()[0])
    assert app.evaluate("return model('poi-picture').data.image[0].some(pixel => pixel > 0)")
    assert app.column("poi-points", "x") == []

    zone = int(town_study.poi_counts.argmax())
    app.click_zone(town_study, zone)
    groups = len(set(town_study.groups[town_study.zone_of == zone]))
    expect(app.page.locator(".caption")).to_contain_text(f"{groups} POI group")
    assert app.evaluate("return Array.from(model('groups').data.xs[0]).filter(Number.isNaN).length") == groups

    app.click("Zoom to")
    app.page.wait_for_function("Bokeh.documents[0].get_model_by_name('poi-points').data.x.length")
    positions = poi_positions(town_study)
    assert (
        len(app.column("poi-points", "x")) == shapely.contains_xy(shapely.box(*app.extent()), positions).sum()
    )

    rows = np.flatnonzero(town_study.zone_of == zone)
    gaps = np.sort(np.linalg.norm(positions[rows, None] - positions, axis=2))[:, 1]
    poi = int(rows[gaps.argmax()])
    app.hover(*positions[poi])
    expect(
        app.page.locator(".bk-Tooltip", has_text=f"{plain(town_study.categories[poi])} · ")
    ).to_be_visible()
    app.page.mouse.click(*app.pixel(*positions[poi]))
    near = neighbours(town_study.network, town_study.snapped, poi, 150)[0]
    expect(app.page.locator(".caption")).to_contain_text(f"{len(near)} POI")
    assert app.column("neighbours", "x") == pytest.approx(positions[near, 0])


def test_shift_adds_to_the_selection_also_on_a_poi_and_layers_keep_the_zoom(app, town_study):
    def expect_selected(rows):
        outlined = "Bokeh.documents[0].get_model_by_name('map-outlined').data.start"
        app.page.wait_for_function(f"{outlined}.length === {len(rows)}")
        assert app.column("map-outlined", "start") == sorted(drawn.paths.starts[rows])
        app.settle(600)  # Bokeh takes two clicks within 300 ms as a double click.

    drawn, positions = outlines(town_study), poi_positions(town_study)
    middle = shapely.box(*app.extent()).centroid
    first, second, third = drawn.shapes[town_study.identified].distance(middle).nsmallest(3).index
    app.click_zone(town_study, first)
    app.zoom(4)
    app.page.wait_for_function("Bokeh.documents[0].get_model_by_name('poi-points').data.x.length")
    extent = app.extent()
    pois = shapely.points(positions[town_study.zone_of == second])
    poi = pois[shapely.distance(pois, drawn.shapes[second].boundary).argmax()]
    app.page.keyboard.down("Shift")
    for point, selected in [(poi, [first, second]), (drawn.shapes[first].representative_point(), [second])]:
        app.page.mouse.click(*app.pixel(point.x, point.y))
        expect_selected(selected)
    app.page.keyboard.up("Shift")
    lasso(app, drawn.shapes[third].representative_point().buffer(40, quad_segs=2), shift=True)
    expect_selected([second, third])
    app.choose("POIs", "By topic")
    assert app.extent() == extent


def test_the_legend_covers_no_zone_and_the_bar_is_in_reach_on_small_screens(app, town_study):
    name = "Residential quarters with workshops along the old harbour"
    legend, (west, south, east, north) = app.page.locator(".legend"), outlines(town_study).shapes.total_bounds

    def legend_is_clear():
        box, (left, top) = legend.bounding_box(), app.pixel(west, north)
        right, bottom = app.pixel(east, south)
        return not shapely.box(left, top, right, bottom).intersects(
            shapely.box(box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"])
        )

    app.page.set_viewport_size({"width": 1024, "height": 768})
    app.settle(600)
    assert legend_is_clear()
    app.choose("Basemap", "Other tiles (XYZ)")
    for label in ("Colour by", "POIs", "Basemap", "Tile address", "Credit"):
        field = app.page.get_by_label(label, exact=True)
        expect(field).to_be_in_viewport(ratio=1)
        field.click(trial=True)
    app.page.set_viewport_size({"width": 1366, "height": 768})
    app.set("Name of cluster 0", name)
    assert legend_is_clear()
    assert legend.get_by_text(name).evaluate("text => text.scrollWidth <= text.clientWidth")


def test_the_city_is_centred_beside_or_below_the_legend_and_never_in_a_corner(app, town_study):
    west, south, east, north = outlines(town_study).shapes.total_bounds
    for width, height in ((1366, 768), (1200, 768), (1100, 1000), (1920, 900)):
        app.page.set_viewport_size({"width": width, "height": height})
        middle = np.reshape(app.settle(600).extent(), (2, 2)).mean(axis=0)
        offset = np.subtract(app.pixel((west + east) / 2, (south + north) / 2), app.pixel(*middle))
        assert np.abs(offset).min() < 2


def test_pointing_at_the_map_while_more_zones_arrive_raises_no_error(app, town_study):
    app.page.get_by_text("More settings").click()
    app.set("Cell size (m)", 150)
    point = outlines(town_study).shapes[100].representative_point()
    app.evaluate(
        """const [clientX, clientY] = argument, {events_el} = Bokeh.index.find_one(model("map")).canvas
        const pointer = {clientX, clientY, isPrimary: true, pointerType: "mouse"}
        const move = () => events_el.dispatchEvent(new PointerEvent("pointermove", pointer))
        const keepMoving = async () => { for (let tick = 0; tick < 200; tick++) await move() }
        model("map-zones").properties.data.change.connect(keepMoving)""",
        app.pixel(point.x, point.y),
    )
    app.set("Zones", "square")
    assert app.errors == []
    app.hover(point.x, point.y)
    expect(app.page.locator(".bk-tooltip-content")).to_contain_text("Zone")


@pytest.mark.parametrize("style", [style for style in POI_STYLES if style != "hidden"])
def test_a_view_of_ground_with_no_poi_shows_no_points(town_study, style):
    assert _in_view(town_study, style, ((0, 1), (0, 1), 800, 600), "en").points.empty


def displayed(view):
    document = Document()
    document.add_root(pn.panel(view).get_root(document))
    return document


def test_a_new_k_sends_colours_and_no_geometry_to_each_display(town_study):
    view = MapView(study := town_study.variant())
    bounds = outlines(study).shapes[0].bounds
    documents, sent = [displayed(view), displayed(view)], []
    view.map.viewport = *(bounds[axis::2] for axis in (0, 1)), 800, 600
    view.store.select(zones=[0])
    documents[0].on_change(sent.append)
    study.n_clusters = 9
    columns = [(event.model.name, sorted(event.cols)) for event in sent if event.kind == "ColumnDataChanged"]
    assert columns == [("map-zones", ["colour", "value"])]
    for document in documents:
        assert document.get_model_by_name("map-zones").data["colour"] == colours_of(study)


def test_a_map_that_has_left_the_page_is_freed(town_study):
    page = pn.Column(zone_map := ZoneMap())
    displayed(page)
    zone_map.show(outlines(town_study), colour_zones(town_study))
    page.clear()
    zone_map = weakref.ref(zone_map)
    gc.collect()
    assert zone_map() is None


def test_the_picture_covers_the_pixels_that_hold_pois(town_study):
    view = MapView(town_study.variant())
    document, (x, y) = displayed(view), poi_positions(town_study).T
    west, south, east, north = x.min() - 10, y.min() - 10, x.max() + 10, y.max() + 10
    view.map.viewport = (west, east), (south, north), 300, 200
    picture = document.get_model_by_name("poi-picture").data
    counts = np.histogram2d(y, x, (200, 300), [(south, north), (west, east)])[0]
    assert np.array_equal(picture["image"][0] >> 24 > 0, counts > 0)
    box = [picture[name][0] for name in ("x", "y", "dw", "dh")]
    assert box == pytest.approx([west, south, east - west, north - south], abs=0.1)


def test_a_card_shows_its_cluster_alone(app, town_study):
    app.page.get_by_label("Cluster 2", exact=True).locator(".badge").click()
    expect(app.page.locator(".card.selected")).to_contain_text(town_study.cluster_table["evidence"][2])
    starts = outlines(town_study).paths.starts[:-1]
    assert app.column("map-faded", "start") == starts[town_study.clusters != 2].tolist()
