import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from urbanzones import InputError, Study
from urbanzones.errors import Cancelled
from urbanzones.functions import FUNCTIONS
from urbanzones.methods import METHODS
from urbanzones.progress import Monitor


def steps_of(work):
    titles = set()
    with Monitor(lambda step: titles.add(step.title)):
        work()
    return titles


def label_table(study, rows=slice(None)):
    table = pd.DataFrame({"zone_id": study.zone_layer["zone_id"], "label": study.reference_labels})
    return table[rows].dropna()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("train_on", ["nothing", "reference"])
def test_every_method_gives_a_whole_table(study, method, train_on):
    study.param.update(method=method, train_on=train_on)
    result = study.result
    sparse = result["pois"] < (0 if method == "auto" else 3)
    assert result["zone_id"].equals(study.zone_layer["zone_id"])
    assert ((result["function"] == "unidentified") == sparse).all()
    assert ((result["cluster"] == -1) == sparse).all()
    assert set(study.mapped["function"][~sparse]) <= set(FUNCTIONS)
    assert result["confidence"].between(0, 1 + 1e-9).all()
    np.testing.assert_allclose(result.filter(like="share_")[~sparse].sum(axis=1), 1, atol=1e-5)
    assert study.reason(int(np.argmax(~sparse)))


def test_poi_counts_equal_a_spatial_join(study):
    joined = study.city.pois.sjoin(study.zone_layer, predicate="within")["zone_id"].value_counts()
    expected = study.zone_layer["zone_id"].map(joined).fillna(0)
    assert study.result["pois"].tolist() == expected.tolist()


def test_a_new_k_reruns_nothing_upstream_and_going_back_is_a_look_up(study):
    features, clusters = study.features, study.clusters
    study.param.update(n_clusters=7, n_topics=9)
    assert study.features is features
    assert study.clusters.max() == 6
    study.n_clusters = 5
    assert study.clusters is clusters
    network = study.network
    study.network_distance = 300
    assert study.features is not features
    assert study.network is network


@pytest.mark.parametrize("change", [{"n_clusters": 8}, {"n_topics": 6}, {"distance_threshold": 100}])
def test_each_main_control_moves_the_default_methods_clusters(study, change):
    study.method = "auto"
    assert (study.variant(**change).clusters != study.clusters).any()


def test_changing_the_result_leaves_the_study_alone(study):
    result = study.result
    result["function"] = "x"
    assert "x" not in set(study.result["function"])


def test_k_above_the_number_of_zones_gives_fewer_clusters_and_says_so(study):
    study.n_clusters = 5000
    assert len(study.cluster_table) <= study.identified.sum()
    assert any("K is 5000" in note for note in study.notes)


def test_raw_frames_without_roads_get_a_grid(town):
    study = Study(pois=town.pois.to_crs(4326), method="road-glove")
    assert study.result["function"].nunique() > 2
    assert any("straight-line" in note for note in study.notes)


def test_an_unknown_vocabulary_leaves_clusters_unnamed(town):
    codes = town.pois.assign(category="q" + town.pois["category"].cat.codes.astype(str), group="q")
    study = Study(pois=codes, roads=town.roads, iterations=30, n_clusters=3)
    assert set(study.result["function"]) - {"unidentified"} == {"cluster 0", "cluster 1", "cluster 2"}
    assert any("Please name them" in note for note in study.notes)


def test_scores_are_those_of_zones_that_did_not_train(study):
    half = np.arange(study.n_zones) % 2 == 0
    study.param.update(method="counts", labels=label_table(study, half), reference=label_table(study, ~half))
    tested = ~half & study.reference_labels.notna()
    expected = cohen_kappa_score(study.reference_labels[tested], study.result["function"][tested])
    assert study.evaluation.scores.n == tested.sum()
    assert study.metrics["scores"]["kappa"] == pytest.approx(expected)


def test_labels_are_kept_on_the_map_yet_never_score_themselves(study):
    noise = np.random.default_rng(0).choice(["甲", "乙", "丙"], study.n_zones)
    study.param.update(method="counts", labels=study.zone_layer[["zone_id"]].assign(label=noise))
    assert (study.result["function"] == noise)[study.identified].all()
    assert abs(study.metrics["scores"]["kappa"]) < 0.25


def test_corrections_do_not_raise_the_score(study):
    before = study.metrics["scores"]["kappa"]
    for label, rows in label_table(study).groupby("label"):
        study.relabel(rows["zone_id"], label)
    assert study.metrics["scores"]["kappa"] == before


def test_labels_for_unknown_zones_are_reported(study):
    study.labels = pd.concat([label_table(study), pd.DataFrame({"zone_id": [987654], "label": ["green"]})])
    assert any("987654" in note for note in study.notes)


def test_a_preset_sets_a_papers_parameters_and_keywords_win():
    study = Study(preset="spatial-lda-paper", iterations=7)
    assert (study.method, study.n_topics, study.split, study.iterations) == ("spatial-lda", 200, "random", 7)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"source": "helsinky"}, "Did you mean helsinki"),
        ({"roads": "roads.gpkg"}, "no POIs"),
        ({"min_pois": 10**6}, "No zone holds"),
    ],
)
def test_refusals_name_the_cause(values, words):
    with pytest.raises(InputError, match=words):
        _ = Study(**values).result


@pytest.mark.parametrize("method", METHODS)
def test_each_long_step_can_be_cancelled_and_then_run_to_the_same_result(town, method):
    def fresh():
        return Study(town, method=method, iterations=20)

    whole, study = fresh(), fresh()
    titles = steps_of(lambda: whole.result)
    stopped = set()

    def stop_each_once(step):
        if step.title not in stopped:
            stopped.add(step.title)
            monitor.cancel()

    for _ in range(len(titles) + 1):
        try:
            with Monitor(stop_each_once) as monitor:
                result = study.result
        except Cancelled:
            continue
    assert stopped == titles != set()
    pd.testing.assert_frame_equal(result, whole.result)


def test_a_reference_in_classes_of_its_own_is_scored_through_held_out_votes(study):
    kinds = np.where(study.functions.isin(["commercial", "industrial"]), "kind 1", "kind 0")
    study.reference = study.zone_layer[["zone_id"]].assign(label=kinds)
    assert "held out" in study.evaluation.description
    assert study.metrics["scores"]["kappa"] > 0.8


def test_tables_keyed_by_generated_ids_stay_on_their_ground_under_other_zones(study):
    table = label_table(study)
    hours = pd.DataFrame({"zone_id": [1, 987654], **{f"H{hour}": 10.0 for hour in range(24)}})
    study.param.update(labels=table, activity=hours)
    parcels = study.zone_layer.merge(table)
    first = study.zone_layer.geometry[0]
    assert study.given_labels.dropna().tolist() == table["label"].tolist()

    study.param.update(zone_kind="square", cell_size=100)
    inside = study.zone_layer.sjoin(parcels, predicate="within")
    assert len(inside) > 10
    assert study.given_labels[inside.index].tolist() == inside["label"].tolist()
    expected = 10 * study.zone_layer.intersection(first).area / first.area
    np.testing.assert_allclose(np.nan_to_num(study.zone_activity["all days"][:, 0]), expected, atol=1e-6)


def test_labels_that_fit_no_zone_are_refused(study):
    study.labels = pd.DataFrame({"zone_id": ["a", "b"], "label": ["green", "public"]})
    with pytest.raises(InputError, match="labels none of the zones"):
        _ = study.result


def test_activity_rows_that_are_left_out_are_reported(study):
    study.activity = pd.DataFrame(
        {"zone_id": [1, 1, 1, None], "hour": [8, 9, 10, 8], "value": [5, 6, None, 7]}
    )
    assert sum("kept 2 of 4 rows" in note for note in study.notes) == 1


def test_the_columns_of_the_users_zones_reach_the_exported_files(study, town, tmp_path):
    zones = study.zone_layer.assign(区县="雁塔", function="theirs")
    Study(pois=town.pois, zones=zones, method="counts").export(tmp_path, tables_only=True)
    for table in pd.read_csv(tmp_path / "zones.csv"), gpd.read_file(tmp_path / "zones.gpkg", layer="zones"):
        assert (set(table["区县"]), set(table["input_function"])) == ({"雁塔"}, {"theirs"})
