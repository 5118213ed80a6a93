"""A street of 200 m blocks, each of which is one case."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from urbanzones import Study
from urbanzones.analysis.departures import UNPLANNED, departures, plan_matrix
from urbanzones.errors import MissingInputError
from urbanzones.export.report import report_html
from urbanzones.export.tables.readable import readable
from urbanzones.messages import word
from urbanzones.views import planning
from urbanzones.views.colourings import colour_zones

X, Y, SIDE, STEP, CRS = 400_000, 3_800_000, 200, 1000, "EPSG:32649"
WORKS, HOMES, SCHOOL = ("man_made=works", 30), ("building=apartments", 40), ("amenity=school", 20)
BLOCKS = {  # Each block's POIs, and the share of it that each class of the plan covers.
    "works on housing": (WORKS, {"R2": 1}),
    "homes on industry": (HOMES, {"M1": 0.5, "M2": 0.45}),
    "school on housing": (SCHOOL, {"R2": 1}),
    "as planned": (HOMES, {"R2": 1}),
    "mixed zoning": (HOMES, {"R2/B1": 1}),
    "barely covered": (WORKS, {"R2": 0.3}),
    "split": (WORKS, {"R2": 0.5, "B1": 0.5}),
    "partly allowed": (WORKS, {"R2": 0.75, "M1": 0.25}),
    "a kiosk in a park": (("shop=kiosk", 3), {"G1": 1}),
    "unknown class": (WORKS, {"zzz": 1}),
}
DEPARTING = {"works on housing", "homes on industry", "school on housing"}


@pytest.fixture(scope="module")
def plan():
    rows = []
    for number, (_, shares) in enumerate(BLOCKS.values()):
        edges = X + STEP * number + SIDE * np.cumsum([0, *shares.values()])
        rows += zip(shares, shapely.box(edges[:-1], Y, edges[1:], Y + SIDE), strict=True)
    return gpd.GeoDataFrame(rows, columns=["label", "geometry"], crs=CRS)


@pytest.fixture(scope="module")
def street(plan):
    rng, west, pois = np.random.default_rng(0), X + STEP * np.arange(len(BLOCKS)), []
    for x, ((category, count), _) in zip(west, BLOCKS.values(), strict=True):
        points = shapely.points(rng.uniform(5, SIDE - 5, (count, 2)) + np.array([x, Y]))
        pois += [(category.partition("=")[0], category, point) for point in points]
    return Study(
        pois=gpd.GeoDataFrame(pois, columns=["group", "category", "geometry"], crs=CRS),
        zones=gpd.GeoDataFrame(
            {"zone_id": list(BLOCKS)}, geometry=shapely.box(west, Y, west + SIDE, Y + SIDE), crs=CRS
        ),
        plan=plan,
        n_topics=3,
        iterations=10,
    )


def listed(study):
    return departures(study).set_index("zone_id")


@pytest.mark.parametrize("scheme", ["auto", "gb50137", "mnr2023", "euluc2"])
def test_only_clear_cases_depart_in_any_scheme(street, scheme):
    assert set(listed(street.variant(scheme=scheme)).index) == DEPARTING


def test_a_method_that_only_clusters_lists_nothing_doubtful(street):
    assert set(listed(street.variant(method="counts", mixed=0.6)).index) <= DEPARTING


def test_a_row_has_its_direction_and_its_evidence(street):
    table = listed(street.variant(scheme="gb50137"))
    row = table.loc["homes on industry"]
    assert row[["planned_code", "found_code", "plan_label"]].tolist() == ["M", "R", "M1"]
    assert "apartments (40)" in str(row["evidence"])
    assert (table["confidence"] * table["area_m2"]).is_monotonic_decreasing


def test_zoning_allows_a_school_among_homes(street, plan):
    zoning = plan.assign(label=plan["label"].str.replace(r"([RMB])(\d)", r"\1-\2", regex=True))
    for study in street.variant(plan=zoning), street.variant(plan_kind="zoning"):
        assert set(listed(study).index) == DEPARTING - {"school on housing"}


def test_the_users_own_match_and_labels_count(street):
    study = street.variant(crosswalk={"zzz": "residential"})
    study.relabel(["a kiosk in a park"], "industrial")
    study.relabel(["works on housing"], "residential")
    assert set(listed(study).index) == DEPARTING - {"works on housing"} | {
        "unknown class",
        "a kiosk in a park",
    }


def test_the_matrix_counts_every_zone_once(street):
    matrix, block = plan_matrix(street), SIDE**2 / 1e6
    assert matrix.sum(axis=None) == pytest.approx(len(BLOCKS) * block)
    assert matrix.loc[["residential", UNPLANNED], "industrial"].tolist() == pytest.approx(
        [2 * block, 3 * block]
    )


def test_a_plan_does_not_train_unless_asked(street):
    pd.testing.assert_frame_equal(street.result, street.variant(plan=None).result)
    trained = street.variant(train_on="plan")
    assert trained.trained and not street.trained
    assert set(trained.mapped["origin"]) == {"model"}


def test_decisions_are_saved_and_lie_on_the_ground(street, tmp_path):
    study = street.variant()
    study.decide(["works on housing", "homes on industry"], "dismissed")
    study.decide(["homes on industry"], "accepted")
    opened = Study(study.save(tmp_path / "street"))
    expected = {"works on housing": "dismissed", "homes on industry": "accepted", "school on housing": "open"}
    assert listed(opened)["decision"].to_dict() == expected
    assert colour_zones(opened, "departures").values[:2].tolist() == [
        "no clear departure",
        "industrial → residential",
    ]
    opened.zones = study.zone_layer.assign(zone_id=range(len(BLOCKS)), geometry=study.zone_layer.buffer(-4))
    assert listed(opened)["decision"].to_dict() == {0: "dismissed", 1: "accepted", 2: "open"}
    opened.decide([0], "open")
    assert listed(opened)["decision"][0] == "open"


def test_the_exports_hold_a_row_for_each_departure(street, plan, tmp_path):
    street.export(tmp_path, tables_only=True)
    assert set(pd.read_csv(tmp_path / "tables/departures.csv")["zone_id"]) == DEPARTING
    marked_up = street.variant(plan=plan.replace({"label": {"M1": "<i>industrial"}}))
    report = report_html(marked_up, {})
    assert "apartments (40)" in report and "&lt;i&gt;industrial" in report and "<i>" not in report


def test_a_city_that_follows_its_plan_has_an_empty_list(street, plan, tmp_path):
    study = street.variant(plan=plan[plan["label"] == "R2/B1"])
    study.export(tmp_path, tables_only=True)
    assert pd.read_csv(tmp_path / "tables/departures.csv").empty
    assert "0 departures" in report_html(study, {}) and len(colour_zones(study, "departures").swatches) == 2


def test_a_plan_with_no_known_class_says_so_and_the_run_goes_on(street, plan, tmp_path):
    study = street.variant(plan=plan.assign(label=[f"zq{number}x" for number in range(len(plan))]))
    with pytest.raises(MissingInputError, match=r"not known.*zq.*--crosswalk"):
        departures(study)
    study.export(tmp_path, tables_only=True)
    assert any("nothing is compared" in note for note in study.notes)


def test_an_area_with_no_name_is_evidence_in_the_readers_language(street):
    areas = street.zone_layer[:1].assign(category="landuse=industrial")[["category", "geometry"]]
    evidence = listed(street.variant(areas=areas)).loc["works on housing", "evidence"]
    assert "industrial (1)" in str(evidence)
    assert not re.search("[a-z]", word(evidence, language="zh"))


def test_a_choice_of_classes_is_named_and_not_only_coded(street, plan):
    study = street.variant(scheme="gb50137", plan=plan.replace({"label": {"M1": "M1/W1", "M2": "M1/W1"}}))
    labels = {word(swatch.label, language="zh") for swatch in colour_zones(study, "departures").swatches}
    assert {"工业或物流仓储 → 居住", "居住 → 公共服务"} <= labels
    assert str(planning.plan_classes(study)[2]["industry / storage"]) == "M/W Industry or Warehouse"
    table = report_html(study, {}).partition('<table class="departures">')[2].partition("</table>")[0]
    assert "Industry or Warehouse" in table and "class is M1/W1." in table
    assert "Probability" in table and "Confidence" not in table
    headers = {column.header for column in readable(departures(study), "departures", study).columns}
    assert headers & {"Probability", "Confidence"} == {"Probability"}
