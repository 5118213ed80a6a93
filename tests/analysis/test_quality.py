import json
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from urbanzones import Study
from urbanzones.analysis.quality import quality


def test_quality_equals_plain_refits(town):
    study = Study(town, method="spatial-lda", iterations=30, n_topics=6)
    found, known = quality(study), study.identified
    assert found.silhouette == pytest.approx(silhouette_score(study.features[known], study.clusters[known]))
    assert found.coherence == pytest.approx(np.nanmean(study.topics.coherence))
    votes = np.array([study.variant(seed=seed).functions[known] for seed in range(5)]).T
    assert found.stability[known].tolist() == [max(Counter(zone).values()) / 5 for zone in votes]
    assert found.stability[~known].isna().all()
    assert 0.4 < found.cluster_stability.mean() < 1


def test_a_method_without_topics_has_no_coherence(town):
    summary = json.loads(
        json.dumps(quality(Study(town, method="counts", n_clusters=1)).to_dict(), allow_nan=False)
    )
    assert summary == {"silhouette": None, "coherence": None, "stability": 1, "cluster_stability": 1}


def test_functions_that_depend_on_no_seed_have_no_stability(full):
    summary = quality(full).to_dict()
    assert summary["stability"] is None
    assert 0 < summary["cluster_stability"] < 1
