"""What figures, tables and the report say is true of them, and in the reader's language."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from urbanzones import Study
from urbanzones.analysis.sweep import sweep, sweep_of
from urbanzones.export import bundle, side_by_side
from urbanzones.export.catalogue import TABLES
from urbanzones.export.figures.matrices import heat_map
from urbanzones.export.figures.page import Page
from urbanzones.export.figures.rendering import drawing_of
from urbanzones.export.report import report_html
from urbanzones.export.tables.readable import readable
from urbanzones.language import use_language
from urbanzones.settings import ExportSettings
from urbanzones.views import heat_maps, planning
from urbanzones.views.choices import USUAL

CAPTIONED = {"figure_footer": False, "dpi": 72}


@pytest.fixture(scope="module")
def mapped_by_volunteers(town):
    """A study whose categories and groups are those of an OpenStreetMap extract."""
    tags = np.resize(["amenity=school", "building=school", "leisure=park", "shop=bakery"], len(town.pois))
    pois = town.pois.assign(category=tags, group=[tag.partition("=")[0] for tag in tags])
    return Study(pois=pois, method="counts", n_topics=2, iterations=5)


def test_a_sweep_credits_each_citys_data(town, bare):
    extract = Study(replace(town, simulated=False, credit="© OSM"), method="counts")
    table = sweep([extract, bare.variant(credit="AMap")], {"n_clusters": [2]})
    table = pd.read_parquet(io.BytesIO(table.astype({"note": str}).to_parquet()))
    for language, credit in {"en": "Data: © OSM. Data: AMap.", "zh": "数据来源：AMap。"}.items():
        files = dict(bundle.sweep_files(table, ExportSettings(language=language, **CAPTIONED)))
        assert credit in files["sweep.txt"].decode()
    files = dict(bundle.sweep_files(sweep_of(bare, "n_clusters"), bare.variant(credit="AMap", **CAPTIONED)))
    assert "Data: AMap." in files["sweep.txt"].decode()


def test_a_map_says_how_many_zones_show_a_label(bare):
    study = bare.variant()
    assert "prediction" not in str(drawing_of(study, "map-function").footnote)
    study.relabel(study.zone_layer["zone_id"][:3], "green")
    assert "not a prediction: 3." in str(drawing_of(study, "map-function").footnote)


def test_the_panels_scoring_is_said_once(full):
    fitted = [full.variant(method="counts", min_pois=fewest) for fewest in (3, 20)]
    footnote = str(dict(side_by_side.drawings(full, fitted))["method-confusion"].footnote)
    missed = (fitted[1].evaluation.predicted == "unidentified").sum()
    assert footnote.count("against the simulated truth") == 1
    assert f"(b) Unidentified zones count as wrong: {missed}." in footnote


def test_a_plans_legend_names_every_class_beside_its_code(full):
    study = full.variant(scheme="gb50137")
    titles = {str(title) for title in planning.plan_classes(study)[2].values()}
    assert "R Residential" in titles
    assert [title for title in titles if " " not in title] == []


@pytest.mark.parametrize(
    "name", ["zones", "crosswalk", "clusters", "cr-ef", "indicators", "topic-words", "departures"]
)
def test_a_chinese_table_has_no_english_word(full, mapped_by_volunteers, name):
    study = full.variant(scheme="gb50137", mixed=0.4, reference=full.plan)
    study = study if name in ("zones", "crosswalk", "departures") else mapped_by_volunteers
    with use_language("zh"):
        table = pd.DataFrame(TABLES[name].data(study, USUAL))
        as_given = [
            "zone_id",
            "plan_label",
            "geometry",
            "colour",
            "legend",
            *["label"] * (name == "crosswalk"),
        ]
        columns = readable(table.drop(columns=as_given, errors="ignore"), name, study).columns
    cells = {str(cell) for column in columns for cell in [column.header, *column.cells.dropna()]}
    assert [cell for cell in cells if re.search("[a-z]{3}", cell)] == []


def test_heat_maps_name_groups_and_topics_in_chinese(mapped_by_volunteers):
    with use_language("zh"):
        groups = heat_maps.enrichment(mapped_by_volunteers).labels[0]
        topics = heat_maps.topics_by_function(mapped_by_volunteers).labels[0]
    assert "商店" in groups
    assert all(re.fullmatch(r"\d · \w+(、\w+)*", name) for name in topics)
    assert not re.search("[a-z]", "".join([*groups, *topics]))


def test_the_report_lists_parameters_in_words(bare):
    listed = report_html(bare, {}).partition('<ul class="parameters">')[2]
    assert "Fewest POIs · min_pois</span> not set" in listed
    assert not re.search(r"None|True|False|\{\}|\[\]", listed)


def test_a_chinese_report_names_each_choice_beside_the_value_to_type(bare):
    study = bare.variant(method="spatial-lda", scheme="gb50137", title="ward", iterations=5)
    with use_language("zh"):
        text, _, listed = report_html(study, {}).partition('<ul class="parameters">')
    assert "方法为空间 LDA" in text and "Ward 连接" in text
    for value in (
        "空间 LDA · spatial-lda",
        "空间交叉验证 · spatial",
        "GB 50137 · gb50137",
        "title</span> ward<",
    ):
        assert value in listed


def test_the_table_of_data_names_its_layers_alike(full):
    layers = readable(TABLES["data"].data(full, USUAL), "data", full).columns[0].cells
    assert {"roads", "reference"} <= set(layers)


def test_a_narrow_plan_matrix_heads_its_columns_with_codes_and_explains_each(full):
    study = full.variant(scheme="gb50137", figure_width="one-column")
    page, heat = Page(study), heat_maps.plan(study)
    heat_map(page, heat)
    texts = [text.get_text() for text in page.figure.texts]
    assert "R" in heat.codes.values() and set(heat.codes.values()) <= set(texts)
    assert all(name in " ".join(texts) for name in heat.labels[1])
