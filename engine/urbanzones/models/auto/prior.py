"""The land use that each POI category suggests, before any label is seen.

The tables are in priors/: `kinds.csv` describes about sixty kinds of place, and the other files assign each
provider's categories to those kinds. All of them are model-labelled.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.functions import FUNCTIONS
from urbanzones.messages import Setting

FOLDER = Path(__file__).parent / "priors"
VOCABULARIES = ("keywords", "foursquare", "overture", "baidu", "amap", "osm")  # a later file wins
SHARES = list(FUNCTIONS)
VALUES = [*SHARES, "ground_m2", "weight"]

# These were set by hand.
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
    "unknown". Unknown categories have no weight. `extra` is the user's own table: `category`, then either a
    `function` or a share for each function, and optionally `ground_m2`.
    """
    categories = pois["category"].cat.categories
    codes = pois["category"].cat.codes.to_numpy()
    groups = pois["group"].groupby(codes).first().reindex(range(len(categories))).astype("str").fillna("")
    found = [_recognise(str(name), group) for name, group in zip(categories, groups, strict=True)]
    prior = pd.DataFrame(found, index=categories, columns=["kind", "source"], dtype="str")
    prior = prior.join(kinds(), on="kind")
    if extra is not None:
        own = _user_rows(extra).reindex([_normalised(str(name)) for name in categories]).set_axis(categories)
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
    return kinds()[SHARES].reindex([_by_last_word(_normalised(name))], fill_value=0.0).to_numpy()[0]


@cache
def kinds() -> pd.DataFrame:
    """The kinds of place, with shares that sum to one."""
    table = pd.read_csv(FOLDER / "kinds.csv", comment="#", index_col="kind").astype(float)
    table[SHARES] = table[SHARES].div(table[SHARES].sum(axis=1), axis=0)
    return table


@cache
def _terms() -> Mapping[str, str]:
    """The kind of every listed category, code and keyword."""
    files = [pd.read_csv(FOLDER / f"{name}.csv", comment="#", dtype=str) for name in VOCABULARIES]
    rows = pd.concat(files).itertuples(index=False)
    return {term: kind for kind, terms in rows for term in terms.split()}


def _user_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Validate a user's prior, and index it by normalised category names."""
    table = table.rename(columns=lambda column: _normalised(str(column)))
    if "category" not in table or not {"function", *SHARES} & set(table):
        raise InputError(
            "The prior file needs a `category` column, and either `function` or columns of shares "
            "named {functions}. It has {columns}.",
            functions=FUNCTIONS,
            columns=tuple(table.columns),
            about=Setting("prior"),
        )
    table = table.dropna(subset="category")
    if "function" in table:
        shares = pd.get_dummies(table["function"].astype("str").str.strip().str.lower(), dtype=float)
    else:
        shares = table.filter(SHARES).fillna(0).apply(pd.to_numeric, errors="coerce")
    shares = shares.reindex(columns=SHARES, fill_value=0.0)
    ground = table.reindex(columns=["ground_m2"])["ground_m2"]
    size = pd.to_numeric(ground, errors="coerce")
    valid = shares.ge(0).all(axis=1) & shares.sum(axis=1).between(0, np.inf, "neither")
    valid &= ground.isna() | size.between(1, 1e8)
    if not valid.all():
        raise InputError(
            "In the prior file, the row of '{category}' cannot be read. Give it one of {functions}, "
            "or shares from 0 up; `ground_m2` lies between 1 and 1e8.",
            category=table["category"][~valid].iloc[0],
            functions=FUNCTIONS,
            about=Setting("prior"),
        )
    prior = shares.div(shares.sum(axis=1), axis=0).assign(ground_m2=size.astype(float), weight=1.0)
    prior.index = pd.Index([_normalised(str(category)) for category in table["category"]], name="category")
    return prior[~prior.index.duplicated(keep="last")]


def _normalised(name: str) -> str:
    """Lower case, with underscores between words. An AMap code gets back a lost leading zero."""
    name = re.sub(r"[^\w=]+", "_", name.lower().replace("&", " and ")).strip("_")
    return name.zfill(6) if re.fullmatch(r"\d{5}", name) else name


def _recognise(category: str, group: str) -> tuple[str | None, str]:
    """Return a category's kind, and whether it was found from the category or only from its group."""
    parts = [
        _normalised(part) for part in category.split(";")
    ]  # "shop=a;b" lists values; "group;name" nests.
    category, group, terms = parts[0 if "=" in category else -1], _normalised(group), _terms()
    if category.isdecimal():
        prefixes = (category, category[:4], category[:2]) if len(category) == 6 else ()
        kind = next((terms[code] for code in prefixes if code in terms), None)
    else:
        key, _, value = category.rpartition("=")
        tag = terms.get(f"{key or group}={value}")
        kind = tag or terms.get(f"{key}=*") or _by_last_word(value)
    if kind:
        return kind, "category"
    kind = terms.get(f"{group}=*") or _by_last_word("_".join([group, *parts[:-1]]))
    return (kind, "group") if kind else (None, "unknown")


def _by_last_word(name: str) -> str | None:
    """The kind of the longest known phrase that ends latest. Each Chinese character counts as a word."""
    terms = _terms()
    words = list(re.finditer(r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+", name))[-12:]
    for last in reversed(range(len(words))):
        for first in words[: last + 1]:
            phrase = name[first.start() : words[last].end()]
            if kind := terms.get(phrase) or terms.get(phrase.removesuffix("s")):
                return kind
    return None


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
