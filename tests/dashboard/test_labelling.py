import shutil
from dataclasses import replace

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.dashboard.driving import Server
from tests.dashboard.map_driving import click_at, lasso
from urbanzones import Study
from urbanzones.functions import FUNCTIONS
from urbanzones_dashboard.map.outlines import outlines

MARKUP = '<img src=x onerror="window.ran=1"><b>$$x$$ @id {{7*7}} 港口'


def name_cluster(app, number, name):
    app.set(f"Name of cluster {number}", name)


def labelled(app, label):
    """Whether the map gives each zone this function."""
    return np.array([value.split(", cluster")[0].split(" · ")[0] == label for value in app.zone_values()])


def named(app, name):
    """Whether the map gives each zone this sub-type."""
    return np.array([f" · {name}, cluster" in value for value in app.zone_values()])


def test_names_and_colours_can_be_undone_and_follow_a_new_k(app, town_study):
    before = app.zone_colours()
    name_cluster(app, 3, "harbour")
    name_cluster(app, 5, "harbour")
    assert np.array_equal(named(app, "harbour"), np.isin(town_study.clusters, [3, 5]))
    with app.changing():
        app.page.get_by_label("Colour of cluster 3").fill("#123456")
    coloured = np.array(app.zone_colours()) == "#123456"
    assert set(town_study.clusters[coloured]) == {3, 5}

    for _ in range(3):
        with app.changing():
            app.page.keyboard.press("Control+z")
    assert app.zone_colours() == before
    with app.changing():
        app.click("Redo")
    expect(app.page.get_by_label("Name of cluster 3")).to_have_value("harbour")

    oracle = town_study.variant()
    oracle.name_cluster(3, "harbour")
    k = next(k for k in range(2, 16) if oracle.variant(n_clusters=k).cluster_table["review"].any())
    app.set("Clusters (K)", k)
    doubtful = int(oracle.variant(n_clusters=k).cluster_table["review"].sum())
    expect(app.page.locator(".card .review")).to_have_count(doubtful)
    with app.changing():
        app.click("Keep it")
    expect(app.page.locator(".card .review")).to_have_count(doubtful - 1)


def test_a_name_is_a_subtype_until_it_is_applied(app, town_study):
    name_cluster(app, 2, "Old town")
    members, card = town_study.clusters == 2, app.page.get_by_label("Cluster 2", exact=True)
    for function in FUNCTIONS:
        assert np.array_equal(labelled(app, function), town_study.functions == function)
    typical = members & (town_study.functions == town_study.cluster_cards["suggested"][2])
    (colour,) = set(np.array(app.zone_colours())[typical])
    assert colour not in np.array(app.zone_colours())[~members]
    entry = app.page.locator(".legend .subtype")
    expect(entry).to_have_text(f"Old town {typical.sum()}")
    for sample in (entry.locator("i"), card.locator(".badge")):
        expect(sample).to_have_css("background-color", f"rgb{tuple(bytes.fromhex(colour[1:]))}")

    app.click_zone(town_study, int((town_study.zone_areas * typical).argmax()))
    expect(app.page.get_by_label("Selected zones")).to_contain_text("Sub-type: Old town")
    expect(app.page.locator(".verdict b")).to_have_text(town_study.cluster_cards["suggested"][2])
    app.click("Clear")
    with app.changing():
        app.click(f"Apply to all {members.sum()}")
    assert np.array_equal(labelled(app, "Old town"), members)
    expect(app.page.locator(".subtype, .apply")).to_have_count(0)


def test_warnings_lie_above_the_map_and_routine_notes_are_folded(app):
    warnings, notes = app.page.get_by_label("Warnings"), app.page.get_by_label("Notes", exact=True)
    expect(warnings).to_have_count(0)
    expect(notes.locator("ul")).to_be_hidden()
    notes.locator("summary").click()
    name_cluster(app, 5, "harbour")
    app.set("Clusters (K)", 1)
    expect(warnings.get_by_text("No present cluster matches your names harbour")).to_be_in_viewport(ratio=1)
    expect(notes.locator("ul")).to_be_visible()
    expect(notes).not_to_contain_text("harbour")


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
    lasso(app, ring)
    expect(panel.locator("h2")).to_contain_text("zones")
    app.set("Your own label", "old town")
    distances = outlines(town_study).shapes.representative_point().distance(shapely.Point(x, y))
    chosen = labelled(app, "old town")
    assert chosen[distances < 650].all()
    assert not chosen[distances > 750].any()
    assert np.array_equal(Study(server.home / "town.uzs").result["function"] == "old town", chosen)


def test_a_label_button_works_twice_and_its_label_can_be_removed(app, town_study):
    zones = np.flatnonzero(town_study.result["function"] == "residential")
    zones = zones[np.argsort(town_study.zone_areas[zones])[-2:]]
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


def test_a_label_given_twice_keeps_its_ground_under_new_zones_and_can_be_removed(app, town_study):
    zone, squares = int(town_study.zone_areas.argmax()), town_study.variant(zone_kind="square", cell_size=150)
    app.choose("POIs", "Hidden")
    app.click_zone(town_study, zone)
    for _ in range(2):
        app.set("Your own label", "market")
    app.click("More settings")
    app.set("Cell size (m)", 150)
    app.set("Zones", "square")
    cover = squares.zone_layer.intersection(town_study.zone_layer.geometry[zone]).area / squares.zone_areas
    assert np.array_equal(labelled(app, "market"), cover > 0.5)
    app.click_zone(squares, square := int(cover.argmax()))
    with app.changing():
        app.click("Remove my label")
    assert np.array_equal(labelled(app, "market"), (cover > 0.5) & (cover.index != square))


def test_a_key_labels_the_ground_that_was_clicked_or_nothing(app, town_study, server):
    first, second, third = np.argsort(-town_study.zone_areas * town_study.identified)[:3]
    app.choose("POIs", "Hidden")
    app.click("More settings")
    app.click_zone(town_study, first)
    app.settle(600)  # Bokeh takes two clicks within 300 ms as a double click.
    with app.changing():
        click_at(app, town_study, second)
        app.page.keyboard.press("3")
    assert Study(server.home / "town.uzs").corrections.dropna().to_dict() == {second: "industrial"}

    app.enter("Sweeps", 100_000)  # The refit outlasts the test.
    expect(app.page.locator(".veil.working").first).to_be_visible()
    click_at(app, town_study, third)
    start = outlines(town_study).paths.starts[third]
    app.page.wait_for_function(
        f"Bokeh.documents[0].get_model_by_name('map-outlined').data.start[0] == {start}"
    )
    app.enter("Zones", "square")
    app.page.wait_for_function("!Bokeh.documents[0].get_model_by_name('map-outlined').data.start.length")
    click_at(app, town_study, first)
    app.page.keyboard.press("4")
    app.set("Sweeps", 100)
    assert [mark.label for mark in Study(server.home / "town.uzs").edits.marks] == ["industrial"]


def test_typing_in_a_card_survives_a_redraw(app):
    field = app.page.get_by_label("Name of cluster 1")
    app.page.get_by_label("Name of cluster 0").fill("harbour")
    field.press_sequentially("cam")  # Leaving the first field names its cluster, which redraws the cards.
    expect(app.page.locator(".card").first).to_contain_text("your name")
    app.settle()
    with app.changing():
        app.page.keyboard.type("pus\n")
    assert named(app, "campus").any()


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


def test_an_undone_answer_is_asked_again_and_a_new_class_moves_no_key(app, server):
    def answer(label):
        field = app.page.locator(".assistant").get_by_label("Your own label")
        field.fill(label)
        with app.changing():
            field.press("Enter")

    app.open_tab("Label zones")
    heading, keys = (
        app.page.get_by_label("Selected zones").locator("h2"),
        app.page.locator(".labels button:visible"),
    )
    first = heading.inner_text()  # This waits for the first zone to be offered.
    answer("wharf")
    expect(heading).not_to_have_text(first)
    asked, dot = heading.inner_text(), "key => getComputedStyle(key, '::after').backgroundColor"
    colour = keys.nth(5).evaluate(dot)
    with app.changing():
        app.page.keyboard.press("3")
    expect(heading).not_to_have_text(asked)
    following = heading.inner_text()
    for key, zone in (("Control+z", asked), ("Control+y", following), ("Control+z", asked)):
        with app.changing():
            app.page.keyboard.press(key)
        expect(heading).to_have_text(zone)
    answer("airport")
    expect(keys).to_have_text([*FUNCTIONS, "wharf", "airport"])
    assert keys.nth(5).evaluate(dot) == colour
    saved = Study(server.home / "town.uzs")
    assert saved.examples.dropna().sort_values().tolist() == ["airport", "wharf"]
    assert f"Zone {saved.zone_layer['zone_id'][saved.examples == 'airport'].item()}" == asked


def test_two_tabs_keep_both_their_work(app, visit, server):
    other = visit(server.url)
    name_cluster(app, 0, "harbour")
    name_cluster(other, 1, "campus")
    expect(other.page.get_by_role("alert")).to_contain_text("another tab")
    for tab, own, foreign in ((app, "harbour", "campus"), (other, "campus", "harbour")):
        tab.reload()
        assert named(tab, own).any()
        assert not named(tab, foreign).any()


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
    city = replace(town, name=MARKUP, credit=MARKUP, simulated=False, notes=(MARKUP,), pois=pois, zones=zones)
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
    zone = int(np.where(marked_up.clusters == 0, marked_up.zone_areas, 0).argmax())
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


def test_keys_work_after_a_dialog_is_closed_faster_than_the_server_reports_it_open(app, town_study):
    app.click_zone(town_study, 20)
    app.click("Export")
    expect(dialog := app.page.get_by_role("dialog")).to_be_visible()
    modal = app.page.evaluate_handle(
        "[...Bokeh.documents[0].all_models].find(({type, open}) => type.endsWith('Modal') && open)"
    )
    app.page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    app.settle()
    modal.evaluate("modal => modal.setv({open: true}, {sync: false})")  # This is the server's late message.
    with app.changing():
        app.page.keyboard.press("3")
