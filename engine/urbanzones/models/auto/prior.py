"""The land use that each POI category suggests, before any label is seen.

The tables are in priors/: `kinds.csv` describes about sixty kinds of place, and the other files assign each
provider's categories to those kinds. All of them are model-labelled.
"""

import numpy as np
import pandas as pd

from urbanzones.models.auto.user_prior import match_rows, read_rows
from urbanzones.models.auto.vocabulary import SHARES, kind_of_name, kinds, normalised, recognise

VALUES = [*SHARES, "ground_m2", "weight"]

# These were chosen by judgement, and not fitted.
LEAST_KNOWN = 0.2  # if a smaller share of the POIs is recognised, the matches are treated as accidents
NEIGHBOURS = 5  # an unknown category takes the mean of this many known ones, the nearest in the embedding
LEARNED_WEIGHT = 0.5  # and gets this fraction of their weight
USUAL_GROUND_M2 = 1000.0  # the ground of a POI whose category is unknown


def category_prior(
    pois: pd.DataFrame, vectors: pd.DataFrame | None = None, *, extra: pd.DataFrame | None = None
) -> pd.DataFrame:
    """One row for each category of `pois`, in the order of their codes.

    The columns are a share for each built-in function, `ground_m2`, `weight`, `kind`, and `source`: "user"
    (from `extra`), "category", "group", "embedding" (from the nearest known categories in `vectors`) or
    "unknown". Unknown categories have no weight. `extra` is the user's own table: see `read_rows`.
    """
    categories = pois["category"].cat.categories
    codes = pois["category"].cat.codes.to_numpy()
    groups = pois["group"].groupby(codes).first().reindex(range(len(categories))).astype("str").fillna("")
    names = list(categories.astype("str"))
    found = recognise(names, list(groups))
    prior = pd.DataFrame(found, index=categories, columns=["kind", "source"], dtype="str")
    prior = prior.join(kinds(), on="kind")
    if extra is not None:
        rows = read_rows(extra)
        nearest = [keys[0] if keys else None for keys in match_rows(rows, names, list(groups))]
        own = rows[VALUES].reindex(nearest).set_axis(categories)
        prior.update(own)
        prior.loc[own["weight"].notna(), "source"] = "user"
    counts = np.bincount(codes, minlength=len(categories))
    if counts[prior["source"] != "unknown"].sum() < LEAST_KNOWN * counts.sum():
        accidents = prior["source"] != "user"
        prior.loc[accidents, ["kind", *VALUES]] = np.nan
        prior.loc[accidents, "source"] = "unknown"
    if vectors is not None:
        learned = _from_neighbours(prior, vectors)
        prior.update(learned)
        prior.loc[learned.index, "source"] = "embedding"
    blank = dict.fromkeys(SHARES, 1 / len(SHARES)) | {"ground_m2": USUAL_GROUND_M2, "weight": 0.0}
    return prior.fillna(blank)[[*VALUES, "kind", "source"]]


def knows_vocabulary(prior: pd.DataFrame) -> bool:
    """Whether any category says anything about function."""
    return bool((prior["weight"] > 0).any())


def shares_from_name(name: str) -> np.ndarray:
    """The share of each function that a name such as "工业用地" suggests; zeros if it suggests none."""
    return kinds()[SHARES].reindex([kind_of_name(normalised(name))], fill_value=0.0).to_numpy()[0]


def _from_neighbours(prior: pd.DataFrame, vectors: pd.DataFrame) -> pd.DataFrame:
    """For each unknown category that has a vector, average the prior of the nearest known categories."""
    centred = vectors - vectors.mean()
    unit = centred.div(np.linalg.norm(centred, axis=1), axis=0).reindex(prior.index).dropna()
    known_names = unit.index[prior.loc[unit.index, "weight"] > 0]
    unknown_names = unit.index[prior.loc[unit.index, "source"] == "unknown"]
    if known_names.empty or unknown_names.empty:
        return prior.iloc[:0][VALUES]
    similarity = unit.loc[unknown_names].to_numpy() @ unit.loc[known_names].to_numpy().T
    nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :NEIGHBOURS]
    weights = np.exp(5 * np.take_along_axis(similarity, nearest, axis=1))
    known = prior.loc[known_names, [*SHARES, "weight"]].to_numpy()[nearest]
    means = np.einsum("pn,pnv->pv", weights / weights.sum(axis=1, keepdims=True), known)
    learned = pd.DataFrame(means, index=unknown_names, columns=[*SHARES, "weight"])
    return learned.assign(weight=learned["weight"] * LEARNED_WEIGHT)
