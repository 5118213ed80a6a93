"""The default: each zone's function from the POIs and roads on its ground, corrected by any labels."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import softmax

from urbanzones.cache import cached
from urbanzones.evaluation.activity import rhythm
from urbanzones.methods import road_glove, spatial_lda
from urbanzones.methods.base import Method
from urbanzones.methods.interface import MethodInputs
from urbanzones.models.auto import reasons
from urbanzones.models.auto.evidence import (
    FITTED,
    Constants,
    GroundUse,
    Survey,
    as_prediction,
    ground_use,
    road_effects,
    survey_ground,
)
from urbanzones.models.auto.learner import Learner
from urbanzones.models.auto.prior import SHARES, category_prior, knows_vocabulary
from urbanzones.models.auto.sample_points import sample_ground
from urbanzones.models.auto.surroundings import ROAD_KINDS, nearest
from urbanzones.models.auto.zone_features import NEXT_DOOR, common_categories, describe_zones, join_blocks
from urbanzones.models.embeddings.vectors import zone_means
from urbanzones.models.naming import RHYTHMS, rhythm_logits
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.progress import step

CLUSTER_WEIGHTS = {"functions": 1.0, "topics": 2.5, "kinds": 0.4}


@dataclass(frozen=True, eq=False)
class Reading:
    """What one set of POIs says of the zones."""

    survey: Survey
    use: GroundUse
    known: bool


def read_pois(
    study: MethodInputs,
    pois: gpd.GeoDataFrame,
    zone_of: np.ndarray,
    *,
    roads: gpd.GeoDataFrame | None,
    constants: Constants = FITTED,
) -> Reading:
    """Weigh a snapshot of the POIs on the study's zones."""
    prior = category_prior(pois, extra=study.prior_table)
    known = knows_vocabulary(prior)
    if not known:
        prior = prior.assign(weight=1.0)  # With labels, the ground that each category holds still tells.
    elif (prior["source"] == "unknown").any():
        prior = category_prior(pois, road_glove.vectors(study), extra=study.prior_table)
    with step("Weighing the POIs on the ground"):
        ground = sample_ground(study.zone_layer)
        survey = survey_ground(ground, prior, pois, zone_of=zone_of, identified=study.identified, roads=roads)
        return Reading(survey, ground_use(survey, constants), known)


@cached(keep=2)
def reading(study: MethodInputs, constants: Constants) -> Reading:
    return read_pois(study, study.city.pois, study.zone_of, roads=study.city.roads, constants=constants)


@cached(keep=4)
def _rhythm(study: MethodInputs) -> np.ndarray | None:
    if not study.zone_activity:
        return None
    return rhythm(study.zone_activity)[RHYTHMS.index].fillna(0).clip(-1, 1).to_numpy()


def prior_probabilities(read: Reading, pulse: np.ndarray | None = None) -> np.ndarray:
    """Zones × functions, from POIs, roads, and the shape of the day where there is activity."""
    nudge = 0 if pulse is None else rhythm_logits(pulse)
    return softmax(read.use.logits + nudge, axis=1)


@cached(keep=4)
def untrained(study: MethodInputs, constants: Constants = FITTED) -> Prediction | None:
    read = reading(study, constants)
    if not read.known:
        return None
    probabilities = pd.DataFrame(prior_probabilities(read, _rhythm(study)), columns=SHARES)
    return as_prediction(probabilities, constants, notes=_prior_notes(read))


def _prior_notes(read: Reading) -> tuple[str, ...]:
    guessed = read.survey.prior["source"].isin(["embedding", "unknown"]).to_numpy()
    if (share := read.survey.counts.sum(axis=0)[guessed].sum() / read.survey.counts.sum()) < 0.05:
        return ()
    return (
        f"The prior does not know {guessed.sum():,} categories, which hold {share:.0%} of the POIs. "
        "They take after the categories that they occur with; --prior can describe them.",
    )


@cached(keep=2)
def _blocks(study: MethodInputs, constants: Constants) -> dict[str, np.ndarray]:
    read, categories = reading(study, constants), common_categories(study.categories)
    return describe_zones(study.zone_layer, read.survey, read.use, categories)


def features(study: MethodInputs) -> np.ndarray:
    """Functions part the clusters first, and topics and kinds of place divide them into sub-types."""
    blocks = {"topics": np.sqrt(spatial_lda.topics(study).zone_topics)}
    if (unlabelled := untrained(study)) is not None:
        blocks["functions"] = unlabelled.probabilities.to_numpy()
        blocks["kinds"] = _blocks(study, FITTED)["ground by kind"]
    return join_blocks(blocks, study.identified, CLUSTER_WEIGHTS).astype(float)


def make_learner(study: MethodInputs, blocks: dict[str, np.ndarray], prior: np.ndarray | None) -> Learner:
    """A learner on the study's zones, or on several snapshots of them, one below the other."""
    snapshots = len(blocks["form"]) // study.n_zones
    centres = study.centres[study.identified]
    apart = nearest(centres, centres, k=2)[0][:, 1]
    return Learner(
        join_blocks(blocks, np.tile(study.identified, snapshots)),
        np.tile(study.centres, (snapshots, 1)),
        spacing=2 * max(float(np.median(apart)), 1.0),
        prior=prior,
        whole_scheme=study.train_on == "reference" or study.label_layer is not None,
        seed=study.seed,
    )


@cached(keep=2)
def learner(study: MethodInputs, constants: Constants) -> Learner:
    read = reading(study, constants)
    blocks = _blocks(study, constants) | {
        "topics": np.sqrt(spatial_lda.topics(study).zone_topics),
        "embedding": zone_means(road_glove.vectors(study), study.categories, study.zone_of, study.n_zones),
    }
    if (pulse := _rhythm(study)) is not None:
        blocks["activity"] = pulse
    return make_learner(study, blocks, prior_probabilities(read, _rhythm(study)) if read.known else None)


def classifier(study: MethodInputs, constants: Constants = FITTED) -> Classifier:
    model, notes = learner(study, constants), getattr(untrained(study, constants), "notes", ())

    def classify(labels: pd.Series) -> Prediction:
        with step("Learning from the labels"):
            return as_prediction(model.probabilities(labels), constants, notes=notes)

    return classify


def reason(study: MethodInputs, zone: int) -> str:
    """The POIs, roads, neighbours and labels behind the model's function for a zone."""
    read, function = reading(study, FITTED), study.functions[zone]
    claims, counts = (table[[zone]].toarray()[0] for table in (read.use.claims, read.survey.counts))
    around = np.argsort(np.linalg.norm(study.centres - study.centres[zone], axis=1))[1 : NEXT_DOOR + 1]
    sentences = [
        reasons.shares_sentence(study.prediction.shares.iloc[zone], function),
        reasons.poi_sentence(claims, counts, read.survey.prior, function),
    ]
    if read.known and function in SHARES:
        roads = read.survey.roads[read.survey.ground.zone == zone].mean(axis=0)
        effects = road_effects()[:, SHARES.index(function)]
        sentences.append(reasons.road_sentence(pd.Series(roads, list(ROAD_KINDS)), effects))
    sentences.append(reasons.neighbour_sentence(study.functions[around[study.identified[around]]], function))
    if study.trained:
        examples = np.setdiff1d(np.flatnonzero(study.training_labels == function), zone)
        likest = examples[np.argsort(-learner(study, FITTED).kernel(examples, np.array([zone]))[0])[:2]]
        unlabelled = untrained(study)
        before = None if unlabelled is None else unlabelled.classes[zone]
        sentences.append(reasons.label_sentence(study.zone_layer["zone_id"][likest], function, before))
    return " ".join(filter(None, sentences))


METHOD = Method(
    "Auto", features, classifier=classifier, untrained=untrained, reason=reason, topics=spatial_lda.topics
)
