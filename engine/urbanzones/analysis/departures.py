"""Plan against reality: the zones whose function the plan does not allow."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.category_names import category_name, plain
from urbanzones.messages import Message, counted, sentences
from urbanzones.methods import auto
from urbanzones.models.auto.ground.evidence import FITTED
from urbanzones.models.auto.ground.fine_uses import category_uses
from urbanzones.models.auto.vocabulary import SHARES
from urbanzones.study import Study
from urbanzones.study.planning import plan
from urbanzones.uses import USES

UNPLANNED = "no clear plan"
SIDES = ["found", "planned"]

# These were set by hand, after reading the lists for Xi'an, Baltimore and four simulated cities.
TOLERATED = 0.15  # a class is allowed in a zone if the plan allows it on this share of the zone
LEAST_CONFIDENCE = 0.9  # the probability that the zone's function is one that the plan does not allow
LEAST_UNOPPOSED = 0.5  # the same where no POI shows the planned use
LEAST_GROUND = 0.05  # the share of the zone that its own POIs of the found use must stand for
FEWEST_POIS = 3  # a point may be misplaced or misfiled; one area that was drawn counts as this many
FEWEST_UNKNOWN_POIS = 5  # where only the labels know the categories
LEAST_TELLING = 0.5  # the share of one function around a POI, below which it shows no use at all
MOST_GROUND = 20_000  # the most m² that a point stands for: it does not say how large a campus is
NAMED_CATEGORIES = 3


@cached(keep=4)
def departures(study: Study) -> gpd.GeoDataFrame:
    """List the zones that depart from the study's `plan`.

    A zone departs if one planned class covers most of it, the plan does not allow the class that was found,
    and the zone's own POIs bear that class out. A label of the user's needs no POIs.

    Parameters
    ----------
    study : Study

    Returns
    -------
    GeoDataFrame
        A row for each such zone, indexed by its row in `result`: `zone_id`, the `planned` and the `found`
        class with their codes, the plan's own `plan_label`, `confidence`, `area_m2`, the user's `decision`
        and the `evidence` as a message. They are ranked by confidence times area.
    """
    plan.need_comparable(study)
    zones = _conflicts(study)
    pois = _telling_pois(study, zones)
    opposed = zones.index.isin(pois["zone"][pois["side"] == "planned"]) | (
        not auto.model(study, FITTED).known
    )
    likely = zones["confidence"] >= np.where(opposed, LEAST_CONFIDENCE, LEAST_UNOPPOSED)
    credible = _borne_out(study, zones, pois) & likely
    zones = zones[credible | zones["by_user"] | (zones["decision"] == "accepted")]
    by_zone = dict(list(pois[pois["zone"].isin(zones.index)].groupby("zone")))
    evidence = [_evidence(zone, by_zone.get(zone.Index, pois[:0])) for zone in zones.itertuples()]
    table = zones.drop(columns="by_user").assign(evidence=pd.Series(evidence, zones.index, dtype=object))
    table.insert(2, "planned_code", table["planned"].map(lambda names: _codes(study, names)))
    table.insert(4, "found_code", table["found"].map(study.class_code))
    order = np.lexsort((table["zone_id"].astype(str), -table["confidence"] * table["area_m2"]))
    return gpd.GeoDataFrame(table, geometry=study.zone_layer.geometry[table.index]).iloc[order]


def doubtful_zones(study: Study) -> pd.Index:
    """The rows of the zones whose class the plan does not allow, but on too little evidence to be listed."""
    return _conflicts(study).index.difference(departures(study).index)


def plan_matrix(study: Study) -> pd.DataFrame:
    """Add up the zones' area by planned and found class.

    Parameters
    ----------
    study : Study

    Returns
    -------
    DataFrame
        Planned × found, in km². Each zone counts whole, so the cells add up to the zones' area. The row
        "no clear plan" has the zones that the plan barely covers or splits.
    """
    plan.need_comparable(study)
    planned, found = planned_classes(study), study.mapped["function"]
    table = pd.crosstab(planned, found, study.zone_areas / 1e6, aggfunc="sum").fillna(0)

    def order(name: str) -> tuple[object, ...]:
        return name == UNPLANNED, *map(study.class_scheme.place, name.split(plan.EITHER))

    table = table.loc[sorted(table.index, key=order), sorted(table.columns, key=order)]
    return table.rename_axis(index="planned", columns="found")


def planned_classes(study: Study) -> pd.Series:
    """Each zone's planned class, or else `UNPLANNED`."""
    return plan.planned(study).fillna(UNPLANNED)


def _codes(study: Study, planned: str) -> str:
    return plan.EITHER.join(map(study.class_code, planned.split(plan.EITHER)))


@cached(keep=2)
def _conflicts(study: Study) -> pd.DataFrame:
    """The zones with a clear plan that does not allow their class, however weak the evidence."""
    zones, found, planned = study.mapped, study.mapped["function"], plan.planned(study)
    probabilities = study.prediction_in_scheme(study.prediction).probabilities
    barred = pd.DataFrame(
        {
            name: bool(uses := study.uses_of(name)) & (plan.allowed_share(study, uses) < TOLERATED)
            for name in dict.fromkeys([*probabilities, *found.unique()])
        }
    )
    confidence = (probabilities * barred[probabilities.columns]).sum(axis=1).clip(zones["confidence"], 1)
    table = pd.DataFrame(
        {
            "zone_id": zones["zone_id"],
            "planned": planned,
            "found": found,
            "plan_label": plan.legend(study)["label"].array[plan.leading_rows(study)],
            "confidence": confidence,
            "area_m2": study.zone_areas,
            "decision": study.decisions,
            "by_user": zones["origin"].isin(["label", "correction"]),
        }
    )
    return table[planned.notna() & barred.to_numpy()[table.index, barred.columns.get_indexer(found)]]


def _places(study: Study, rows: pd.Index) -> pd.DataFrame:
    """The POIs and outlines in these zones: their `zone`, `name`, likeliest `use`, number (`pois`), the
    `ground` that they stand for, and for how many POIs they count as `proof`."""
    model = auto.model(study, FITTED)
    prior, outlines = model.survey.prior, model.use.evidence.outlines
    telling, shown = (table[SHARES].max(axis=1) >= LEAST_TELLING for table in (prior, outlines.rows))
    ground = (prior["ground_m2"] * prior["weight"]).clip(upper=MOST_GROUND) * telling
    counts, claims = model.survey.counts[rows].tocoo(), outlines.claims[rows].tocoo()
    points = pd.DataFrame(
        {
            "zone": rows[counts.row],
            "name": prior.index.map(plain)[counts.col],
            "use": np.take(USES, category_uses(prior).argmax(axis=1))[counts.col],
            "pois": counts.data.astype(int),
            "ground": counts.data * ground.to_numpy()[counts.col],
            "proof": counts.data,
        }
    )
    areas = pd.DataFrame(
        {
            "zone": rows[claims.row],
            "name": outlines.rows["name"].map(plain).to_numpy()[claims.col],
            "use": np.take(USES, category_uses(outlines.rows).argmax(axis=1))[claims.col],
            "pois": 1,
            "ground": claims.data * study.zone_areas[rows[claims.row]] * shown.to_numpy()[claims.col],
            "proof": FEWEST_POIS * (outlines.rows["origin"] == "drawn").to_numpy()[claims.col],
        }
    )
    # A POI that came as a polygon is among both, and counts once.
    both = [table.groupby(["zone", "name", "use"]).sum() for table in (points, areas)]
    places = pd.concat(both).groupby(level=[0, 1, 2]).max().query("ground > 0").reset_index()
    categories = {*prior.index, *outlines.rows.reindex(columns=["category"])["category"].dropna()}
    titles = {plain(category): category_name(category) for category in sorted(categories)}
    return places.assign(name=[titles.get(name, name) for name in places["name"]])


def _telling_pois(study: Study, zones: pd.DataFrame) -> pd.DataFrame:
    """The `_places`, each on the `side` of the found use, of the planned use, or of neither."""
    table = _places(study, zones.index)
    found = zones["found"].map({name: study.uses_of(name) for name in zones["found"].unique()})
    planned = zones["plan_label"].map(plan.legend(study).set_index("label")["uses"])
    sides = [list(map(tuple.__contains__, uses[table["zone"]], table["use"])) for uses in (found, planned)]
    return table.assign(side=np.select(np.array(sides, dtype=bool), SIDES, ""))


def _borne_out(study: Study, zones: pd.DataFrame, pois: pd.DataFrame) -> pd.Series:
    """Whether each zone's own POIs show the found use well enough, and better than the planned one."""
    if not auto.model(study, FITTED).known:
        return pd.Series(study.poi_counts[zones.index] >= FEWEST_UNKNOWN_POIS, zones.index)
    found, planned = (
        pois[pois["side"] == side]
        .groupby("zone")[["ground", "proof"]]
        .sum()
        .reindex(zones.index, fill_value=0)
        for side in SIDES
    )
    enough_ground = found["ground"] >= LEAST_GROUND * zones["area_m2"]
    return enough_ground & (found["proof"] >= planned["proof"].clip(lower=FEWEST_POIS))


def _evidence(zone: Any, pois: pd.DataFrame) -> Message:
    def named(side: str) -> tuple[int, tuple[Message, ...]]:
        own = pois[pois["side"] == side]
        most = own.nlargest(NAMED_CATEGORIES, "ground").itertuples()
        names = (Message("{name} ({count})", name=row.name, count=row.pois) for row in most)
        return int(own["pois"].sum()), tuple(names)

    (support, found), (against, planned) = map(named, SIDES)
    return sentences(
        [
            Message("You labelled this zone.") if zone.by_user else None,
            counted(
                "{count:,} POI shows the found use: {names}.",
                "{count:,} POIs show the found use, chiefly {names}.",
                support,
                names=found,
            )
            if support
            else None,
            counted(
                "{count:,} POI shows the planned use: {names}.",
                "{count:,} POIs show the planned use, chiefly {names}.",
                against,
                names=planned,
            )
            if against
            else Message("No POI shows the planned use."),
        ]
    )
