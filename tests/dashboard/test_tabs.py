"""Each tab in Chromium, against the study that the server shows."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from urbanzones.models.embeddings.vectors import nearest
from urbanzones.views import chart_tables
from urbanzones.views.choices import Choices
from urbanzones.views.colourings import colour_zones
from urbanzones_dashboard.map.outlines import outlines


def until(app, condition):
    """Wait for the answer to a click that starts no work."""
    for _ in range(300):
        if condition():
            return app.settle()
        app.page.wait_for_timeout(100)
    pytest.fail("The page did not follow.")


def outlined(app, study, name="map"):
    """The rows of the zones that a map marks as selected."""
    return np.searchsorted(outlines(study).paths.starts, app.column(f"{name}-outlined", "start")).tolist()


def shows(app, study, colouring, **choices):
    expected = colour_zones(study, colouring, Choices(**choices)).colours.tolist()
    return until(app, lambda: app.zone_colours() == expected)


def cell(app, row, column):
    return app.page.locator(f'.heat td[title="{row} / {column}"]').filter(visible=True)


def drag(app, *points):
    app.page.mouse.move(*points[0])
    app.page.mouse.down()
    for point in points[1:]:
        app.page.mouse.move(*point, steps=4)
    app.page.mouse.up()


def test_topics(app, town_study):
    app.open_tab("Topics")
    expect(app.page.locator(".topics button")).to_have_count(town_study.n_topics)
    assert np.allclose(app.column("trace-points", "y"), town_study.topics.trace)

    second = int(np.argsort(-town_study.topics.prevalence)[1])
    app.page.locator(".topics button").nth(1).click()
    shows(app, town_study, "topic", topic=second)
    for relevance in (1, 0):
        app.page.get_by_label("Relevance").fill(str(relevance))
        words = town_study.topics.top_words(second, relevance=relevance)
        expect(app.page.locator(".word .number")).to_have_text([f"{p:.1%}" for p in words["probability"]])

    app.set("Topics", 5)
    expect(app.page.locator(".topics button")).to_have_count(5)
    before = app.column("trace-points", "y")
    app.set("Distance threshold (m)", 100)
    assert app.column("trace-points", "y") != before


def test_topic_bars_appear_while_the_sampler_runs(app):
    app.open_tab("Topics")
    app.page.get_by_role("button", name="More settings").click()
    app.enter("Sweeps", 100_000)
    expect(app.page.get_by_text("Early result, sweep")).to_be_visible()
    expect(app.page.locator(".word")).to_have_count(10)
    app.click("Cancel")


def test_embedding_of_categories(app, town_study):
    app.open_tab("Embedding")
    points = chart_tables.category_points(town_study)
    assert app.column("cloud-points", "title") == points["category"].tolist()
    assert len(app.column("cloud-names", "text")) > 5

    category = points["category"][2]
    app.enter("Find a category", category.upper())
    near = nearest(town_study.embedding, category)
    expect(app.page.locator(".nearest .clip")).to_have_text(near.index.tolist())
    until(app, lambda: outlined(app, town_study))
    holding = set(town_study.zone_of[town_study.categories == category])
    assert set(outlined(app, town_study)) <= holding
    app.enter("Find a category", "<b>nothing")
    expect(app.page.get_by_text("Nothing is called “<b>nothing”.")).to_be_visible()

    app.click("Categories in 3-D")
    until(app, lambda: any(app.column("cloud-points", "z0")))
    before, (x, y) = app.column("cloud-points", "x"), app.pixel(0, 0, "cloud")
    drag(app, (x, y), (x + 90, y + 20))
    until(app, lambda: not np.allclose(app.column("cloud-points", "x"), before))
    assert app.evaluate("return model('cloud-points').selected.indices.length") == 0


def test_a_lasso_of_zones_reaches_the_map_and_back(app, town_study):
    app.open_tab("Embedding")
    app.click("Zones")
    until(app, lambda: app.column("cloud-points", "title")[0].startswith("Zone"))
    rows = np.flatnonzero(town_study.identified)
    x, y = (np.array(app.column("cloud-points", axis)) for axis in "xy")
    ordered = np.sort(x)
    widest = np.diff(ordered[5:-5]).argmax() + 5
    west, east = x.min() - 0.05 * np.ptp(x), ordered[widest : widest + 2].mean()
    south, north = y.min() - 0.05 * np.ptp(y), y.max() + 0.05 * np.ptp(y)
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    drag(app, *(app.pixel(*corner, "cloud") for corner in ring))
    until(app, lambda: outlined(app, town_study) == rows[x < east].tolist())

    app.click_zone(town_study, rows[7])
    until(app, lambda: app.evaluate("return [...model('cloud-points').selected.indices]") == [7])


def test_clusters(app, town_study):
    app.open_tab("Clusters")
    curves = town_study.k_curves.set_index("k")
    assert np.allclose(app.column("silhouette-points", "y")[:-1], curves["silhouette"])

    with app.changing():
        app.page.mouse.click(*app.pixel(4.2, curves["sse"][4], "sse"))
    study = town_study.variant(n_clusters=4)
    shows(app, study, "shaded")
    expect(app.page.locator('.heat [scope="col"]')).to_have_count(4)
    top = study.indicators.loc[study.indicators["ef"].idxmax()]
    peak = cell(app, top["group"], f"{top['cluster']} · {study.cluster_table['label'][top['cluster']]}")
    expect(peak).to_have_text(f"{top['ef']:.2f}")
    app.click("Category ratio (CR)")
    expect(peak).to_have_text(f"{top['cr']:.0%}")

    peak.click()
    until(app, lambda: len(app.column("map-faded", "start")) == (study.clusters != top["cluster"]).sum())


def test_accuracy(app, town_study):
    app.open_tab("Accuracy")
    evaluation = town_study.evaluation
    expect(app.page.locator(".scores b").nth(1)).to_have_text(
        f"{evaluation.scores.overall['value']['kappa']:.2f}"
    )
    expect(app.page.locator(".halves")).to_contain_text(evaluation.description)

    wrong = (
        pd.DataFrame({"true": evaluation.truth, "given": evaluation.predicted})
        .dropna()
        .query("true != given")
    )
    true, given = wrong.value_counts().index[0]
    rows = wrong.index[(wrong["true"] == true) & (wrong["given"] == given)].tolist()
    assert cell(app, true, given).inner_text().split()[0] == str(len(rows))
    cell(app, true, given).click()
    until(app, lambda: outlined(app, town_study) == rows)
    app.click("Map the errors")
    shows(app, town_study, "error")


def test_activity(app, town_study):
    app.open_tab("Activity")

    def line(day, name):
        points = pd.DataFrame({part: app.column(f"{day}-points", part) for part in ("name", "y")})
        return points["y"][points["name"] == name].to_numpy()

    homes = (town_study.result["function"] == "residential").to_numpy()
    totals = {day: values[homes].sum(axis=0) for day, values in town_study.zone_activity.items()}
    for day, total in totals.items():
        assert np.allclose(line(day, "residential"), total / town_study.areas[homes].sum() * 1e6)
    app.click("Absolute")
    until(app, lambda: np.allclose(line("weekend", "residential"), totals["weekend"]))

    app.page.get_by_label("Hour on the map").fill("3")
    shows(app, town_study, "activity", hour=3)
    app.page.mouse.click(*app.pixel(20, totals["weekend"][20] / 2, "weekend"))
    shows(app, town_study, "activity", day="weekend", hour=20)

    app.click_zone(town_study, 9)
    until(app, lambda: len(line("workday", "selected zones")))
    assert np.allclose(line("workday", "selected zones"), town_study.zone_activity["workday"][9])
    app.click("By cluster")
    expect(app.page.locator(".key-row button")).to_have_count(town_study.n_clusters + 1)


def test_two_maps_move_and_select_together(app, town_study):
    app.open_tab("Compare")
    app.choose("Right method", "counts")
    other = town_study.variant(method="counts")
    until(app, lambda: app.zone_values("right") == other.result["function"].tolist())
    assert app.zone_values("left") == town_study.result["function"].tolist()

    west, south, east, north = app.extent("left")
    x, y = app.pixel((west + east) / 2, (south + north) / 2, "left")
    drag(app, (x + 40, y), (x + 100, y))
    assert app.extent("right") == app.extent("left") != [west, south, east, north]

    differing = np.flatnonzero(other.result["function"] != town_study.result["function"]).tolist()
    app.click(f"{len(differing)} zones differ")
    until(app, lambda: all(outlined(app, town_study, name) == differing for name in ("map", "left", "right")))


def test_the_comparison_table_and_the_sweep(app, town_study):
    app.open_tab("Compare")
    app.click("Sweep")
    until(app, lambda: app.evaluate("return model('sweep-points')?.data.x.length"))
    values, scores = (app.column("sweep-points", axis) for axis in "xy")
    _, content = app.download(app.page.get_by_role("button", name="Download", exact=True))
    table = pd.read_csv(io.BytesIO(zipfile.ZipFile(io.BytesIO(content)).read("sweep.csv")))
    assert table["value"].tolist() == values
    assert np.allclose(table["kappa"], scores)
    with app.changing():
        app.page.mouse.click(*app.pixel(values[1], scores[1], "sweep"))
    shows(app, town_study.variant(n_clusters=int(values[1])), "shaded")

    app.click("All methods")
    _, content = app.download(app.page.get_by_role("button", name="Download tables and figures"))
    table = pd.read_csv(io.BytesIO(zipfile.ZipFile(io.BytesIO(content)).read("comparison.csv")))
    shown = app.page.locator(".methods td b").all_inner_texts()
    assert table["method"].nunique() == 8
    assert sorted(shown) == sorted(f"{kappa:.2f}" for kappa in table["kappa"])
