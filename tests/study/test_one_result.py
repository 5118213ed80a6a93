"""The exported table, the scores, comparisons and sweeps all follow from one rule."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from urbanzones import InputError, Study
from urbanzones.analysis.compare import compare
from urbanzones.analysis.sweep import sweep
from urbanzones.evaluation.splits import make_folds


def labels_of(study, count):
    """The true labels of some zones, as a table of ids."""
    truth = study.reference_labels[study.identified].dropna().sample(count, random_state=0)
    return pd.DataFrame({"zone_id": study.zone_layer["zone_id"][truth.index], "label": truth})


def kappa(study):
    return study.evaluation.scores.overall.loc["kappa", "value"]


@pytest.mark.parametrize("count", [0, 8, 60])
def test_every_score_can_be_recomputed_from_the_result(study, count):
    study.labels = labels_of(study, count) if count else None
    scored = study.result.dropna(subset="held_out")
    assert scored["reference"].notna().all()
    assert len(scored) == study.evaluation.scores.n
    assert cohen_kappa_score(scored["reference"], scored["held_out"]) == pytest.approx(kappa(study))


@pytest.mark.parametrize("count", [8, 60])
def test_a_comparison_and_a_sweep_train_and_score_as_the_study_does(study, count):
    study.labels = labels_of(study, count)
    comparison = compare(study, ["road-glove"])
    swept = sweep(study, {"network_distance": [study.network_distance]})
    for row in comparison.table.iloc[0], swept.iloc[0]:
        assert (row["task"], row["zones"], row["kappa"]) == (
            "classify",
            study.evaluation.scores.n,
            kappa(study),
        )
    assert f"train on {count} labelled zones" in comparison.description


def test_a_comparison_says_when_it_trains_on_the_reference(study):
    assert "train on the reference's" in compare(study, ["counts"]).description


def test_a_copy_of_a_study_sweeps_the_same_method(town):
    study = Study(town, method="auto", iterations=20)
    methods = [sweep(each, {"n_clusters": [3]})["method"][0] for each in (study, study.variant())]
    assert methods == ["auto", "auto"]


def test_a_reference_in_other_words_scores_the_map_and_not_the_clusters(study):
    study.method = "auto"
    functions = study.result[study.identified]
    common = functions[functions["function"].isin(functions["function"].value_counts().index[:2])]
    study.reference = pd.DataFrame({"zone_id": common["zone_id"], "label": "zoned " + common["function"]})
    assert kappa(study) == 1


@pytest.mark.parametrize("split", ["spatial", "random"])
@pytest.mark.parametrize("given_as", ["examples", "labels"])
def test_the_pieces_of_one_label_are_held_out_together(study, split, given_as):
    answers = labels_of(study, 15)
    if given_as == "labels":
        study.labels = answers
    else:
        for zone_id, label in answers.itertuples(index=False):
            study.relabel([zone_id], label, teach=True)
    fine = study.variant(zone_kind="square", cell_size=100, min_pois=1)
    folds = make_folds(fine.training_labels, fine.centres, split=split, seed=0, units=fine.label_units)
    pieces = fine.zone_layer.assign(fold=folds)[fine.training_labels.notna()]
    overlaps = pieces.overlay(study.zone_layer.loc[answers.index].rename(columns={"zone_id": "answer"}))
    largest = overlaps.loc[overlaps.area.groupby(overlaps["zone_id"]).idxmax()]
    assert len(pieces) > 2 * len(answers)
    assert (largest.groupby("answer")["fold"].nunique() == 1).all()


@pytest.mark.parametrize("role", ["labels", "reference"])
def test_a_random_split_tests_the_same_two_fifths_however_many_zones_are_identified(study, role):
    labels = labels_of(study, 60).assign(label=lambda table: "zoned " + table["label"].str[::-1])
    study.param.update(split="random", method="counts", **{role: labels})
    strict = study.variant(min_pois=int(np.median(study.poi_counts[labels.index])))
    tested = study.evaluation.truth.notna()
    assert tested.sum() == 24
    assert strict.evaluation.truth.notna().equals(tested)
    missed = (tested & ~strict.identified).sum()
    assert (strict.evaluation.predicted == "unidentified").sum() == missed > 0
    assert set(compare(strict, ["counts"]).table["zones"]) == {24}


def test_the_ids_of_an_earlier_run_label_the_same_ground_or_nothing(town):
    earlier = Study(town, method="counts")
    labels = labels_of(earlier, 100)
    _, south, _, north = town.boundary.bounds
    smaller = town.boundary.intersection(town.boundary.envelope.buffer(-(north - south) / 6))
    later = Study(replace(town, boundary=smaller), labels=labels, method="counts")
    labelled = later.zone_layer.assign(label=later.given_labels).dropna()
    truth = earlier.zone_layer.assign(label=labels["label"]).dropna()
    pairs = truth.sjoin(labelled.set_geometry(labelled.representative_point()))
    assert len(pairs) == len(labelled) > 5
    assert (pairs["label_left"] == pairs["label_right"]).all()
    assert (pairs["zone_id_left"] != pairs["zone_id_right"]).any()
    assert f"{100 - len(labelled)} of 100" in " ".join(later.notes)
    with pytest.raises(InputError, match="labels none of the zones"):
        _ = Study(town, labels=labels, zone_kind="square").result


def test_a_zones_number_alone_stands_for_its_id(study):
    study.relabel([12], "mine")
    assert study.result.loc[study.result["function"] == "mine", "zone_id"].str.startswith("12-").tolist() == [
        True
    ]


def test_topic_numbers_do_not_depend_on_earlier_fits(town):
    travelled, fresh = Study(town, iterations=40, n_topics=5), Study(town, iterations=40, n_topics=9)
    _ = travelled.topics
    travelled.n_topics = 9
    pd.testing.assert_frame_equal(travelled.topics.topic_words, fresh.topics.topic_words)
