import shutil
from dataclasses import replace

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.dashboard.driving import Server
from urbanzones import Study
from urbanzones_dashboard.map.outlines import outlines

MARKUP = '<img src=x onerror="window.ran=1"><b>$$x$$ @id {{7*7}} 港口'


def name_cluster(app, number, name):
    app.set(f"Name of cluster {number}", name)


def labelled(app, label):
    return np.array([value.split(", cluster")[0] == label for value in app.zone_values()])


def test_names_and_colours_can_be_undone_and_follow_a_new_k(app, town_study):
    before = app.zone_colours()
    name_cluster(app, 4, "harbour")
    name_cluster(app, 5, "harbour")
    assert np.array_equal(labelled(app, "harbour"), town_study.clusters >= 4)
    app.choose("Colour by", "Function")
    with app.changing():
        app.page.get_by_label("Colour of cluster 4").fill("#123456")
    assert np.array_equal(np.array(app.zone_colours()) == "#123456", town_study.clusters >= 4)

    app.choose("Colour by", "Function and cluster")
    for _ in range(3):
        with app.changing():
            app.page.keyboard.press("Control+z")
    assert app.zone_colours() == before
    with app.changing():
        app.click("Redo")
    expect(app.page.get_by_label("Name of cluster 4")).to_have_value("harbour")

    oracle = town_study.variant()
    oracle.name_cluster(4, "harbour")
    k = next(k for k in range(2, 16) if oracle.variant(n_clusters=k).cluster_table["review"].any())
    app.set("Clusters (K)", k)
    doubtful = int(oracle.variant(n_clusters=k).cluster_table["review"].sum())
    expect(app.page.locator(".card .review")).to_have_count(doubtful)
    with app.changing():
        app.click("Keep it")
    expect(app.page.locator(".card .review")).to_have_count(doubtful - 1)


def test_a_zone_explains_itself_and_zones_can_be_relabelled(app, town_study, server):
    zone = int(town_study.poi_counts.argmax())
    app.click_zone(town_study, zone)
    panel = app.page.get_by_label("Selected zones")
    expect(panel).to_contain_text(town_study.reason(zone))
    expect(app.page.locator(".shares")).to_contain_text(f"{town_study.result['share_commercial'][zone]:.0%}")
    app.set("Your own label", "market")
    assert np.flatnonzero(labelled(app, "market")).tolist() == [zone]

    x, y = outlines(town_study).shapes.total_bounds.reshape(2, 2).mean(axis=0)
    ring = shapely.Point(x, y).buffer(700, quad_segs=4)
    app.lasso(ring.exterior.coords)
    expect(panel.locator("h2")).to_contain_text("zones")
    app.set("Your own label", "old town")
    distances = outlines(town_study).shapes.representative_point().distance(shapely.Point(x, y))
    chosen = labelled(app, "old town")
    assert chosen[distances < 650].all()
    assert not chosen[distances > 750].any()
    assert np.array_equal(Study(server.home / "town.uzs").result["function"] == "old town", chosen)


def test_a_label_button_works_twice_and_its_label_can_be_removed(app, town_study):
    zones = np.flatnonzero(town_study.result["function"] == "residential")
    zones = zones[np.argsort(town_study.areas[zones])[-2:]]
    for zone in zones:
        app.click_zone(town_study, zone)
        with app.changing():
            app.click("industrial")
    assert labelled(app, "industrial")[zones].all()
    with app.changing():
        app.click("Remove my label")
    assert labelled(app, "industrial")[zones].tolist() == [True, False]
    app.page.keyboard.press("Escape")
    expect(app.page.locator(".card").first).to_be_visible()


def test_typing_in_a_card_survives_a_redraw(app):
    field = app.page.get_by_label("Name of cluster 1")
    app.page.get_by_label("Name of cluster 0").fill("harbour")
    field.press_sequentially("cam")  # Leaving the first field names its cluster, which redraws the cards.
    expect(app.page.locator(".card").first).to_contain_text("your name")
    app.settle()
    with app.changing():
        app.page.keyboard.type("pus\n")
    assert labelled(app, "campus").any()


def test_a_folded_legend_stays_folded_through_a_redraw(app):
    legend = app.page.get_by_label("Legend", exact=True)
    legend.locator("summary").click()
    name_cluster(app, 0, "harbour")
    expect(legend).to_contain_text("harbour")
    expect(legend.locator("ul")).to_be_hidden()


def test_assisted_labelling_takes_one_key_for_each_zone(app, town_study, server):
    app.open_tab("Label zones")
    heading, offered = app.page.get_by_label("Selected zones").locator("h2"), []
    for key in ("3", "s", "5", "3"):
        expect(heading).not_to_have_text(offered[-1] if offered else "")
        offered.append(heading.inner_text())
        app.page.keyboard.press(key)
    expect(app.page.get_by_label("Assisted labelling")).to_contain_text("3 labelled")
    app.settle()
    saved = Study(server.home / "town.uzs")
    taught = saved.examples.set_axis("Zone " + saved.zone_layer["zone_id"].astype(str)).dropna()
    assert taught.to_dict() == {offered[0]: "industrial", offered[2]: "green", offered[3]: "industrial"}
    assert not saved.prediction.probabilities.equals(town_study.prediction.probabilities)


def test_two_tabs_keep_both_their_work(app, visit, server):
    other = visit(server.url)
    name_cluster(app, 0, "harbour")
    name_cluster(other, 1, "campus")
    expect(other.page.get_by_role("alert")).to_contain_text("another tab")
    for tab, own, foreign in ((app, "harbour", "campus"), (other, "campus", "harbour")):
        tab.reload()
        assert labelled(tab, own).any()
        assert not labelled(tab, foreign).any()


def test_a_failed_save_is_shown_and_can_be_tried_again(app, server):
    path = server.home / "town.uzs"
    whole = path.read_bytes()
    path.unlink()
    path.mkdir()
    try:
        name_cluster(app, 0, "harbour")
        expect(app.page.get_by_role("alert")).to_contain_text("not saved")
    finally:
        path.rmdir()
    path.write_bytes(whole)
    app.click("Try again")
    expect(app.header).to_contain_text("All changes saved")
    assert Study(path).cluster_table["name"][0] == "harbour"


def test_work_survives_a_killed_server_and_a_fresh_start(visit, tmp_path):
    arguments = "dataset2-share0.6", "--method", "counts"
    with Server(*arguments, home=tmp_path) as first:
        app = visit(first.url)
        name_cluster(app, 0, "harbour")
        app.set("Clusters (K)", 3)
        work = app.zone_values()
        assert app.reload().zone_values() == work
        first.kill()
        expect(app.page.get_by_text("connection to urbanzones is lost")).to_be_visible()
        app.errors[:] = [error for error in app.errors if "websocket" not in error.lower()]
    with Server(*arguments, home=tmp_path) as second:
        app = visit(second.url)
        assert app.zone_values() == work
        app.open_study(0)
        assert not labelled(app.reload(), "harbour").any()
        app.open_study(2)
        assert app.zone_values() == work
        app.page.goto("about:blank")


@pytest.fixture
def marked_up(town, town_study, server):
    """The town with markup in every text that a user can supply, kept under an id."""
    pois = town.pois.assign(
        name=MARKUP,
        **{
            role: town.pois[role].cat.rename_categories(lambda name: MARKUP + name)
            for role in ("category", "group")
        },
    )
    zones = town_study.zone_layer.assign(zone_id=lambda zones: MARKUP + zones["zone_id"].astype(str))
    city = replace(town, name=MARKUP, credit=MARKUP, notes=(MARKUP,), pois=pois, zones=zones)
    study = Study(city, method="counts")
    (server.home / "studies").mkdir(exist_ok=True)
    path = study.save(server.home / "studies" / "marked")
    yield study
    shutil.move(path, server.home)


def test_users_text_stays_text(marked_up, server, visit):
    app = visit(f"{server.url}/?study=marked")
    name_cluster(app, 0, MARKUP)
    for part in (".legend", ".credit", ".notes", ".data", ".card"):
        expect(app.page.locator(part).first).to_contain_text(MARKUP)
    zone = int(np.where(marked_up.clusters == 0, marked_up.areas, 0).argmax())
    app.click_zone(marked_up, zone)
    expect(app.page.locator(".bk-Tooltip", has_text=f"Zone {MARKUP}")).to_contain_text(f"{MARKUP}, cluster 0")
    expect(app.page.get_by_label("Selected zones")).to_contain_text(f"Zone {MARKUP}")
    expect(app.page.locator("table.panel-df").last).to_contain_text(MARKUP)
    app.choose("POIs", "By category")
    app.click("Zoom to")
    app.page.wait_for_function("Bokeh.documents[0].get_model_by_name('poi-points').data.x.length")
    x, y = (np.array(app.column("poi-points", axis)) for axis in "xy")
    centre = np.reshape(app.extent(), (2, 2)).mean(axis=0)  # The legends cover the corners.
    middle = np.hypot(x - centre[0], y - centre[1]).argmin()
    app.hover(x[middle], y[middle])
    expect(app.page.locator(".bk-Tooltip", has_text=f" · {MARKUP}")).to_be_visible()
    app.open_tab("Label zones")
    expect(app.page.get_by_role("button", name=MARKUP, exact=True)).to_be_visible()
    expect(app.page.locator("img")).to_have_count(0)
    assert app.evaluate("return window.ran") is None


@pytest.mark.parametrize("opener", ["Export", "Open or add data…"])
def test_keys_do_nothing_behind_a_dialog(app, town_study, opener):
    app.click_zone(town_study, 20)
    version = app.settle().header.get_attribute("data-version")
    app.click(opener)
    expect(dialog := app.page.get_by_role("dialog")).to_be_visible()
    app.page.keyboard.press("3")
    app.page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    assert app.settle().header.get_attribute("data-version") == version
    with app.changing():  # Escape closed the dialog alone, so the zone is still selected.
        app.page.keyboard.press("3")
