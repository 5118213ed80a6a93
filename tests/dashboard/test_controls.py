from dataclasses import replace

import numpy as np
import panel as pn
import pytest
from playwright.sync_api import expect

from urbanzones import Study
from urbanzones.language import use_language
from urbanzones.settings import PRESETS
from urbanzones_dashboard.sidebar.controls import Controls
from urbanzones_dashboard.sidebar.name_lists import RoadClasses


@pytest.fixture
def controls(town_study):
    view = Controls(town_study.variant(method="counts"))
    view.__panel__()
    return view


def test_the_form_follows_undo_and_a_switch_of_study(controls, town_study):
    form, store = controls.form, controls.store
    form.n_topics = 7
    assert store.study.n_topics == 7
    store.undo()
    assert (form.n_topics, store.done) == (20, [])
    store.open(
        town_study.variant(
            method="counts",
            n_topics=9,
            road_classes=["primary"],
            edits=store.study.edits.coloured("green", "#000000"),
        )
    )
    assert (form.n_topics, store.study.road_classes, store.done) == (9, ["primary"], [])


def test_a_preset_is_one_step_to_undo(controls):
    controls.store.change(**PRESETS["road-glove-paper"])
    assert (controls.form.method, controls.form.n_clusters, len(controls.store.done)) == ("road-glove", 5, 1)


def test_the_defaults_keep_what_describes_the_data(controls):
    facts = {
        "title": "Harbour plan",
        "credit": "Survey",
        "holidays": ["2024-05-01"],
        "workdays": ["2024-05-11"],
    }
    controls.store.change(n_clusters=3, **facts)
    (fold,) = pn.panel(controls).select(pn.Card)
    fold.collapsed = False
    (defaults,) = (button for button in fold.select(pn.widgets.Button) if button.label == "Defaults")
    defaults.clicks += 1
    study = controls.store.study
    assert (study.method, study.n_clusters) == ("auto", 6)
    assert {name: getattr(study, name) for name in facts} == facts


def test_a_list_is_typed_with_commas_and_other_text_is_refused(controls):
    form, store = controls.form, controls.store
    form.threshold_candidates = "500，750, "
    assert store.study.threshold_candidates == [500, 750]
    form.threshold_candidates = "500, many"
    assert "takes numbers" in store.notice
    assert (form.threshold_candidates, store.study.threshold_candidates) == ("500.0, 750.0", [500, 750])


def test_settings_that_the_method_ignores_are_marked(controls):
    assert controls.form.param.iterations.label == "Sweeps (not used now)"
    controls.store.change(method="spatial-lda")
    assert controls.form.param.iterations.label == "Sweeps"
    assert Study.param.iterations.label == "Sweeps"


def drag(app, name, fraction):
    """Move a slider's handle to a fraction of its track, and keep the mouse button down."""
    slider = app.page.locator(f".{name}")
    track = slider.locator(".noUi-base").bounding_box()
    slider.get_by_role("slider").hover()
    app.page.mouse.down()
    app.page.mouse.move(track["x"] + fraction * track["width"], track["y"], steps=4)


def test_k_answers_while_dragged_and_a_number_typed_after_it_wins(app, server):
    drag(app, "n_clusters", 0)
    expect(app.page.locator(".card")).to_have_count(2)
    app.page.mouse.up()
    drag(app, "n_clusters", 1)
    app.page.mouse.up()
    app.enter("Clusters (K)", 17)
    expect(app.page.locator(".card")).to_have_count(17)
    app.settle()
    expect(app.page.get_by_label("Clusters (K)")).to_have_value("17")
    assert Study(server.home / "town.uzs").n_clusters == 17


def test_other_sliders_wait_for_the_release_also_after_an_undo(app):
    box = app.page.get_by_label("Network distance (m)")
    for _ in range(2):
        version = app.header.get_attribute("data-version")
        drag(app, "network_distance", 0)
        assert app.settle().header.get_attribute("data-version") == version
        with app.changing():
            app.page.mouse.up()
        expect(box).to_have_value("25")
        with app.changing():
            app.click("Undo")
        expect(box).to_have_value("150")
        expect(app.page.locator(".network_distance").get_by_role("slider")).to_have_attribute(
            "aria-valuenow", "150.0"
        )


def test_an_emptied_box_gets_its_value_back(app):
    for label, value in (("Clusters (K)", "6"), ("Network distance (m)", "150")):
        app.enter(label, "")
        expect(app.page.get_by_label(label)).to_have_value(value)


def test_ctrl_z_after_choosing_a_method_undoes_the_method_alone(app):
    app.set("Clusters (K)", 4)
    method = app.page.get_by_label("Method", exact=True)
    method.focus()
    app.set("Method", "Category shares")
    with app.changing():
        app.page.keyboard.press("Control+z")
    expect(method.locator("option:checked")).to_have_text("Auto")
    expect(app.page.get_by_label("Clusters (K)")).to_have_value("4")


def test_road_classes_are_chosen_by_name_with_their_ramps_and_the_largest_first(town):
    classes = np.resize(["residential", "primary_link", "alley", "primary"], 8)
    view = RoadClasses(Study(replace(town, roads=town.roads[:8].assign(road_class=classes))))
    with use_language("zh"):
        (widget,) = pn.panel(view).select(pn.widgets.MultiChoice)
    assert widget.labels == ["主干路 (4)", "居住区道路 (2)", "alley (2)"]
    widget.value = ["primary"]
    assert view.store.study.road_classes == ["primary"]


def test_the_scores_lie_below_the_open_settings_and_not_over_them(app):
    app.page.get_by_text("More settings").click()
    last = app.page.get_by_label("Title", exact=True)
    expect(last).to_be_visible()
    assert app.page.locator(".figures").first.bounding_box()["y"] > last.bounding_box()["y"]
