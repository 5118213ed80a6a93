from dataclasses import replace

import pytest

from urbanzones import Study
from urbanzones.export.catalogue import FIGURES
from urbanzones.views.captions import credit


@pytest.mark.parametrize(
    ("method", "figure", "model"),
    [
        ("counts", "map-function", "Category shares, K"),
        ("auto", "topic-words", "Spatial LDA, 6 topics"),
        ("road-glove", "map-topic", "Spatial LDA, 6 topics"),
        ("lda", "topic-trace", ": LDA, 6 topics"),
        ("lda", "category-embedding", "Road-network GloVe"),
        ("word2vec", "category-embedding-3d", "Word2Vec"),
        ("lda", "zone-embedding", ": LDA, K"),
        ("lda", "transitions", "earlier functions by LDA, changes found by Auto"),
        ("lda", "map-change", "earlier functions by LDA, changes found by Auto"),
        ("lda", "map-reference", "Made with urbanzones."),
    ],
)
def test_a_caption_names_the_model_that_made_the_figure(full, method, figure, model):
    assert model in str(FIGURES[figure].made(full.variant(method=method)))


def test_openstreetmap_is_credited_for_its_layers_alone(town, tmp_path):
    extract = replace(town, simulated=False, credit="© OSM")
    assert str(credit(Study(extract))) == "Data: © OSM."
    mixed = Study(extract, pois=town.pois)
    assert str(credit(mixed)) == "Data: user-supplied (POIs); © OSM (other layers)."
    assert credit(Study(mixed.save(tmp_path / "mixed"))) == credit(mixed)
    assert str(credit(mixed.variant(credit="AMap"))) == "Data: AMap (POIs); © OSM (other layers)."
    assert str(credit(Study(pois=town.pois))) == "Data: user-supplied layers."
