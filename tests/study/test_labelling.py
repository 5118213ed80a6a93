import colorsys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from urbanzones import InputError
from urbanzones.space.label_transfer import carry_names, label_cover, leading


@given(st.lists(st.tuples(st.sampled_from(["a", "b", ""]), st.sets(st.integers(0, 7), min_size=1))))
def test_the_latest_mark_on_a_zone_wins(marks):
    latest = {row: label for label, rows in marks for row in rows}
    covers = [(label, pd.Series(1.0, index=sorted(rows))) for label, rows in marks]
    assert leading(label_cover(covers, 8), 0.5).fillna("").tolist() == [
        latest.get(row, "") for row in range(8)
    ]


def test_a_name_is_carried_surely_doubtfully_or_not_at_all():
    named = label_cover([("old town", pd.Series(1.0, index=[0, 1, 2, 3, 6]))], 12)
    cards = carry_names(named, np.array([0, 0, 1, 1, 1, -1, 2, 2, 2, 2, 2, 2]))
    assert cards["name"].fillna("").tolist() == ["old town", "old town", ""]
    assert cards["review"].tolist() == [False, True, False]


def test_names_follow_their_zones_and_come_back_whole(study):
    for number in range(5):
        study.name_cluster(number, f"name {number % 4}")
    named = study.result["function"]
    assert named[study.identified].tolist() == [f"name {n % 4}" for n in study.clusters[study.identified]]

    study.n_clusters = 8
    for number, name in study.cluster_table["name"].dropna().items():
        shares = named[study.clusters == number].value_counts()
        assert shares[name] == shares.max()
    study.n_clusters = 1
    assert any("No present cluster matches" in note for note in study.notes)
    study.n_clusters = 5
    assert study.result["function"].equals(named)
    assert not study.cluster_table["review"].any()


def test_an_empty_name_goes_back_to_the_suggestion(study):
    before = study.result["function"]
    study.name_cluster(0, "mine")
    study.name_cluster(0, "")
    assert study.result["function"].equals(before)


def test_corrections_stay_on_their_ground_under_new_zones(study):
    zone = study.zone_layer.loc[study.areas.argmax()]
    study.relabel([zone["zone_id"]], " Old  town ")
    study.param.update(zone_kind="square", cell_size=150)
    cells = study.result
    mostly_inside = cells.intersection(zone.geometry).area / cells.area > 0.5
    assert mostly_inside.any()
    assert ((cells["function"] == "Old town") == mostly_inside).all()


def test_only_examples_train_and_only_where_they_cannot_wreck_the_map(study):
    zone_ids = study.zone_layer["zone_id"][study.identified]
    study.relabel(zone_ids[:1], "Green")
    study.relabel(zone_ids[1:2], "public", teach=True)
    assert not study.trained
    study.method = "auto"
    assert study.training_labels.dropna().tolist() == ["public"]
    assert study.corrections.dropna().tolist() == ["green", "public"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda study: study.relabel(["nowhere"], "x"),
        lambda study: study.name_cluster(99, "x"),
        lambda study: study.name_cluster(0, "x" * 1000),
        lambda study: study.set_colour("green", "red; background: url(x)"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(study, edit):
    before = study.edits
    with pytest.raises(InputError):
        edit(study)
    assert study.edits is before


def test_new_names_keep_their_clusters_hue_and_differ_from_each_other(study):
    hue = colorsys.rgb_to_hls(*to_rgb(study.colours[study.cluster_table["label"][0]]))[0]
    for name in ("first", "second"):
        study.name_cluster(0, name)
        assert colorsys.rgb_to_hls(*to_rgb(study.colours[name]))[0] == pytest.approx(hue, abs=0.01)
        assert len(set(study.colours.values())) == len(study.colours)


def test_under_auto_a_card_suggests_what_most_of_its_zones_are(study):
    study.param.update(method="auto", n_clusters=9)
    for number, suggested in study.cluster_table["suggested"].items():
        counts = study.result["function"][study.clusters == number].value_counts()
        assert counts[suggested] == counts.max()
