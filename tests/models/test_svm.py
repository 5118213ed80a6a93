import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from urbanzones import parallel
from urbanzones.errors import InputError
from urbanzones.evaluation.scores import calibration_error
from urbanzones.models.smo import solve
from urbanzones.models.svm import COSTS, GAMMAS, grid_search, scaled, svm_classifier


def predict(features, labels, **options):
    candidates = features if isinstance(features, dict) else {"features": features}
    centres = np.random.default_rng(0).random((len(labels), 2))
    return svm_classifier(candidates, centres=centres, seed=0, **options)(pd.Series(labels, dtype="str"))


def first_half(codes):
    return [str(code) if row < len(codes) / 2 else None for row, code in enumerate(codes)]


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 30), st.sampled_from(COSTS))
def test_solver_decides_like_libsvm(seed, positives, negatives, cost):
    signs = np.repeat([1, -1], [positives, negatives])
    rows = np.random.default_rng(seed).normal(signs[:, None] / 2, size=(len(signs), 3))
    gram = rbf_kernel(rows, gamma=0.5)
    weights, intercept = solve(gram.astype(np.float32), cost * signs)
    theirs = SVC(C=cost, gamma=0.5).fit(rows, -signs).decision_function(rows)
    assert gram @ weights + intercept == pytest.approx(-theirs, abs=5e-3)


@pytest.mark.parametrize(
    ("sizes", "balanced"), [([60, 30], True), ([60, 30, 12, 1], True), ([50, 25, 15], False)]
)
def test_search_scores_and_chooses_like_grid_search_cv(sizes, balanced):
    rows, codes = make_blobs(sizes, n_features=5, cluster_std=7, random_state=1)
    rows, folds = scaled(rows), np.arange(len(codes)) % 3
    theirs = GridSearchCV(
        SVC(class_weight="balanced" if balanced else None),
        {"C": COSTS, "gamma": GAMMAS},
        scoring=make_scorer(cohen_kappa_score),
        cv=PredefinedSplit(folds),
    ).fit(rows, codes)
    ours = grid_search(rows, codes, folds, balanced=balanced)
    assert {"C": ours.cost, "gamma": ours.gamma} == theirs.best_params_
    assert ours.kappas.ravel() == pytest.approx(theirs.cv_results_["mean_test_score"], abs=1e-9)


def test_predicts_like_svc_at_the_chosen_setting(monkeypatch):
    monkeypatch.setattr("urbanzones.models.svm.COSTS", np.array([4.0]))
    monkeypatch.setattr("urbanzones.models.svm.GAMMAS", np.array([0.1]))
    rows, codes = make_blobs([300, 200, 60, 40], n_features=4, cluster_std=5, random_state=0)
    theirs = SVC(C=4, gamma=0.1, class_weight="balanced").fit(scaled(rows)[:300], codes[:300])
    wins_all = theirs.decision_function(scaled(rows)).max(axis=1) > 2.5
    assert wins_all.mean() > 0.9
    assert (predict(rows, first_half(codes)).classes == theirs.predict(scaled(rows)).astype(str))[
        wins_all
    ].all()


def test_a_sample_of_many_labels_keeps_the_rarest_class(monkeypatch):
    monkeypatch.setattr("urbanzones.models.svm.TRAINED_ZONES", 30)
    rows, codes = make_blobs([200, 100, 1], centers=20 * np.eye(3), random_state=0)
    prediction = predict(rows, codes.astype(str))
    assert (prediction.classes == codes.astype(str)).all()
    assert "a sample of 30 of the 301" in str(prediction.notes[1])


def test_learns_a_curved_boundary_in_any_unit_and_picks_the_informative_features():
    rows, codes = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    noise = np.random.default_rng(0).random((200, 2))
    prediction = predict({"noise": noise, "rings": 1e-4 * rows + 7}, first_half(codes))
    assert (prediction.classes == codes.astype(str)).all()
    assert "rings" in str(prediction.notes[0])


@pytest.mark.parametrize("classes", [2, 5])
def test_confidence_matches_held_out_accuracy(classes):
    rows, codes = make_blobs(1200, centers=2 * np.eye(classes), random_state=0)
    prediction = predict(rows, first_half(codes))
    assert prediction.probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    correct = prediction.classes == codes.astype(str)
    assert calibration_error(prediction.confidence[600:], correct[600:]) < 0.08


def test_balanced_weights_find_more_of_a_rare_class():
    rows, codes = make_blobs([760, 40], centers=[[0], [1.5]], random_state=0)
    found = [
        predict(rows, first_half(codes), balanced=balanced).classes[codes == 1] == "1"
        for balanced in (True, False)
    ]
    assert found[0].mean() > max(0.5, found[1].mean())


@pytest.mark.parametrize("positives", range(11, 19))
def test_a_small_cost_never_gives_every_zone_to_one_class(monkeypatch, positives):
    monkeypatch.setattr("urbanzones.models.svm.COSTS", COSTS[-1:])
    rows, codes = make_blobs([positives, 37], centers=[[0], [20]], random_state=0)
    assert (predict(rows, codes.astype(str)).classes == codes.astype(str)).all()


def test_two_labels_in_all_give_the_nearer_one_without_certainty():
    prediction = predict(np.array([[0.0], [1], [9], [10]]), ["a", None, None, "b"])
    assert prediction.classes.tolist() == ["a", "a", "b", "b"]
    assert prediction.confidence.max() < 0.8
    assert "Only one zone is labelled a, b" in str(prediction.notes[1])


def test_a_single_class_is_given_to_every_zone_with_a_warning():
    prediction = predict(np.eye(3), ["a", "a", None])
    assert prediction.classes.tolist() == ["a"] * 3
    assert "second class" in str(prediction.notes[0])


def test_constant_features_give_equal_probabilities():
    assert predict(np.ones((30, 3)), list("abc") * 10).confidence.max() < 0.45


@pytest.mark.parametrize(("labels", "cause"), [([None] * 3, "has a label"), (range(150), "150 classes")])
def test_labels_that_cannot_be_learned_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        predict(np.eye(len(labels)), labels)


def test_thread_count_changes_nothing(monkeypatch):
    rows, codes = make_blobs(150, cluster_std=4, random_state=0)
    runs = []
    for threads in (1, 4):
        monkeypatch.setattr(parallel, "thread_count", lambda threads=threads: threads)
        runs.append(predict(rows, first_half(codes)).probabilities)
    assert runs[0].equals(runs[1])


def test_ten_thousand_labels_need_little_memory():
    rows, codes = make_blobs(10_000, centers=8 * np.eye(3), random_state=0)
    tracemalloc.start()
    prediction = predict(rows, codes.astype(str))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 450e6  # all distances at once would take 800 MB
    assert (prediction.classes == codes.astype(str)).mean() > 0.99
