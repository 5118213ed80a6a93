from types import SimpleNamespace

import numpy as np
import panel as pn
from playwright.sync_api import expect

from urbanzones.schemes import built_in
from urbanzones.schemes.files import AUTOMATIC, scheme_table
from urbanzones.simulation.overlays import plant_departures
from urbanzones.views.colourings import colour_zones
from urbanzones_dashboard.sidebar.classes import ClassControls, MatchEditor
from urbanzones_dashboard.sidebar.label_picker import offered
from urbanzones_dashboard.state.store import Store


def test_a_scheme_mixed_zones_and_the_match_from_the_page(app, town_study, tmp_path):
    app.page.set_viewport_size({"width": 1366, "height": 768})
    app.set("Classes", "Fine uses")
    app.set("Mixed below", "50%")
    expected = colour_zones(town_study.variant(scheme="uses", mixed=0.5))
    assert app.zone_values() == expected.values.tolist()
    starts = np.array(app.column("map-zones", "start"))
    for colour in set(expected.stripes) - {""}:
        assert app.column(f"map-striped-{colour}", "start") == starts[expected.stripes == colour].tolist()
    assert app.page.get_by_label("Legend", exact=True).evaluate("box => box.scrollHeight <= box.clientHeight")

    app.enter("Classes", "Your own scheme…")
    table = scheme_table(built_in("gb50137")).replace({"name": {"Warehouse": "<b>Sheds</b>"}})
    table[1:].to_csv(tmp_path / "short.csv")
    table.to_csv(tmp_path / "own.csv")
    field = app.page.locator("input[type=file]").first
    field.set_input_files(tmp_path / "short.csv")
    expect(app.page.get_by_text("short.csv is no whole scheme")).to_be_visible()
    with app.changing():
        field.set_input_files(tmp_path / "own.csv")

    row = app.page.locator(".tabulator-row", has_text="industrial").first
    row.locator("[tabulator-field=class]").click()
    with app.changing():
        app.page.locator(".tabulator-edit-list-item", has_text="W <b>Sheds</b>").click()
    expect(row.locator("[tabulator-field=matched_by]")).to_have_text("you")
    with app.changing():
        app.click("Undo")
    expect(row.locator("[tabulator-field=matched_by]")).to_have_text("its name")


def test_the_controls_follow_an_undo_a_reload_and_a_new_layer(app, town_study, tmp_path):
    share = app.page.get_by_label("Mixed below").locator("option:checked")
    app.set("Mixed below", "40%")
    app.set("Mixed below", "60%")
    with app.changing():
        app.click("Undo")
    expect(share).to_have_text("40%")
    app.reload()
    expect(share).to_have_text("40%")

    match = app.page.get_by_role("button", name="Match labels to classes…")
    expect(match).to_be_hidden()
    plant_departures(town_study.city)[0].to_parquet(tmp_path / "plan.parquet")
    app.click_zone(town_study, 5)
    app.click("Open or add data…")
    app.page.locator("input.filepond--browser").set_input_files(tmp_path / "plan.parquet")
    with app.changing():
        app.click("Add to this study")
    expect(match).to_be_visible()


def test_a_class_that_goes_out_of_use_moves_no_later_key(town_study):
    study = town_study.variant()
    ids = study.zone_layer["zone_id"]
    study.relabel(ids[:1], "first")
    study.relabel(ids[1:2], "second")
    both = list(offered(study))
    study.relabel(ids[:1], "")
    assert list(offered(study)) == both
    study.relabel(ids[1:2], "")
    assert list(offered(study)) == both[:-2]


def test_a_plans_code_is_shown_with_its_description_and_matched_by_itself(town_study):
    plan = town_study.zone_layer[["geometry"]][:2].assign(
        code=["101", "501"], name=["居住用地", "行政办公用地"]
    )
    editor = MatchEditor(town_study.variant(plan=plan))
    (table,) = pn.panel(editor).select(pn.widgets.Tabulator)
    row = table.value["label"].tolist().index("501 行政办公用地")
    editor._matched(SimpleNamespace(row=row, value="green"))
    assert list(editor.store.study.crosswalk) == ["501"]


def test_the_controls_follow_a_scheme_and_a_mixed_share_that_change_at_once(town_study):
    store = Store(town_study.variant(method="counts"))
    controls = ClassControls(store, lambda: None)
    controls.__panel__()
    store.change(scheme="gb50137", mixed=0.35)
    assert (controls.scheme, controls.mixed, len(store.done)) == ("gb50137", 0.35, 1)
    store.undo()
    assert (controls.scheme, controls.mixed, store.study.mixed, store.done) == (AUTOMATIC, 0, None, [])
