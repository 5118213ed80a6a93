"""The tabs where an input is missing, where one is added, and where users' text looks like markup."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import Server
from tests.dashboard.test_tabs import cell, outlined, shows, until
from urbanzones import Study
from urbanzones.analysis.change import change
from urbanzones.simulation.change import plant_changes
from urbanzones_dashboard.state.store import Store
from urbanzones_dashboard.tabs import TABS

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def serve(tmp_path, visit):
    servers = []

    def start(study):
        servers.append(Server(study.save(tmp_path / "study"), home=tmp_path))
        return visit(servers[-1].url)

    yield start
    for server in servers:
        server.kill()
        assert "Traceback" not in server.log


def test_a_missing_input_says_what_to_add(town, serve):
    app = serve(Study(pois=town.pois, method="counts"))
    app.open_tab("Accuracy")
    app.click("Measure silhouette, coherence and stability")
    expect(app.page.locator(".scores")).to_contain_text("Stability")
    for title, role in {"Accuracy": "reference", "Change": "later POIs", "Activity": "activity"}.items():
        app.open_tab(title)
        expect(app.page.get_by_role("alert").get_by_role("button", name=f"Add {role}")).to_be_visible()
    app.page.get_by_role("alert").get_by_role("button", name="Add activity").click()
    expect(app.page.locator(".filepond--root")).to_be_visible()


def test_change(town, serve):
    study = Study(town, later_pois=plant_changes(town, seed=0)[0], iterations=30)
    changed = change(study).zones.query("changed").sort_values("confidence", ascending=False)
    app = serve(study)
    app.open_tab("Change")
    expect(app.page.locator(".changes button")).to_have_count(len(changed))

    before, after = changed.iloc[0][["before", "after"]]
    cell(app, before, after).click()
    alike = changed.index[(changed["before"] == before) & (changed["after"] == after)]
    until(app, lambda: outlined(app, study) == sorted(alike))
    app.click("Map the changes")
    shows(app, study, "change")
    extent = app.extent()
    app.page.locator(".changes button").last.click()
    until(app, lambda: outlined(app, study) == [changed.index[-1]] and app.extent() != extent)


def test_markup_in_categories_and_labels_stays_text(town, serve):
    names = {
        part: town.pois[part].cat.rename_categories(lambda name: MARKUP + name)
        for part in ("category", "group")
    }
    reference = town.reference.assign(label=MARKUP + town.reference["label"].astype(str))
    city = replace(town, pois=town.pois.assign(**names), reference=reference)
    app = serve(Study(city, method="counts", train_on="reference", iterations=20, n_topics=4))
    for title, part in {
        "Topics": ".words",
        "Clusters": ".heat",
        "Accuracy": ".halves",
        "Activity": ".key-row",
    }.items():
        app.open_tab(title)
        expect(app.page.locator(part).filter(visible=True)).to_contain_text(MARKUP)

    for title, plot in {"Activity": "workday", "Embedding": "cloud"}.items():
        app.open_tab(title)
        x, y = (app.column(f"{plot}-points", axis)[5] for axis in "xy")
        app.page.mouse.move(*app.pixel(x, y, plot), steps=3)
        expect(app.page.locator(".bk-tooltip-content").filter(visible=True)).to_contain_text(MARKUP)
        expect(app.page.locator("img[src=x]")).to_have_count(0)


@pytest.mark.parametrize("title", TABS)
def test_a_hidden_tab_computes_nothing_until_it_is_shown(town, title, monkeypatch):
    store, snapshots = Store(Study(town)), []
    monkeypatch.setattr(store, "snapshot", lambda **options: snapshots.append(options))
    monkeypatch.setattr("urbanzones_dashboard.state.runner.Runner.run", lambda *work, **options: None)
    tab = TABS[title](store, active=False)
    tab.__panel__()
    store.change(n_clusters=3)
    assert len(snapshots) == 0
    tab.active = True
    assert len(snapshots) == 1


@pytest.mark.parametrize("title", ["Topics", "Embedding", "Clusters", "Accuracy", "Compare"])
def test_a_hamlet_of_one_zone_draws(town, title, caplog):
    pois = town.pois[town.pois.distance(town.pois.geometry[0]) < 120]
    study = Study(
        pois=pois, zones=town.pois[:1].assign(zone_id=1, geometry=town.pois[:1].buffer(200)), iterations=10
    )
    view = TABS[title](study)
    view.__panel__().get_root()
    assert 'data-state="failed"' not in view._status.html
    assert "Traceback" not in caplog.text
