"""Why a zone got its function, in plain words."""

import numpy as np
import pandas as pd

from urbanzones.functions import FUNCTIONS
from urbanzones.models.naming import in_words

NOTABLE = 0.03
"""The share of a zone's evidence from which a category is named."""


def shares_sentence(shares: pd.Series, function: str) -> str:
    others = shares.drop(function).nlargest(2)
    rest = [f"{share:.0%} {name}" for name, share in others[others >= 0.15].items()]
    return f"About {in_words([f'{shares[function]:.0%} of its ground is {function}', *rest])}."


def poi_sentence(claims: np.ndarray, counts: np.ndarray, prior: pd.DataFrame, function: str) -> str:
    """The categories that speak for most of the zone's ground, and for `function` where that is built in."""
    support = claims * prior[function].to_numpy() if function in FUNCTIONS else claims
    ranked = np.argsort(-support, kind="stable")[:4]
    named = ranked[support[ranked] > NOTABLE * claims.sum()]
    listed = [f"{prior.index[code]} ({counts[code] or 'nearby'})" for code in named]
    sentence = (
        f"The POIs that count most are {in_words(listed)}." if listed else "Its POIs say little for this."
    )
    return sentence + (" Most of its ground lies far from any POI." if claims.sum() < 0.25 else "")


def road_sentence(nearness: pd.Series, effects: np.ndarray) -> str:
    """The kinds of road whose plenty, or lack, speaks for the function."""
    support = nearness * effects
    telling = support[support > 0.2].nlargest(2).index
    listed = [f"{'more' if nearness[kind] > 0 else 'fewer'} {kind}" for kind in telling]
    return f"It has {in_words(listed)} than is usual here, which fits." if listed else ""


def neighbour_sentence(neighbours: pd.Series, function: str) -> str:
    if not len(neighbours):
        return ""
    counts = neighbours.value_counts()
    if counts.iloc[0] <= len(neighbours) / 2:
        return "The zones around it are mixed."
    return f"The zones around it are mostly {counts.index[0]}{' too' if counts.index[0] == function else ''}."


def label_sentence(alike: pd.Series, function: str, unlabelled: str | None) -> str:
    """What the labels did. `alike` has the ids of the likest zones that are labelled `function`."""
    like = (
        f"labelled {'zones' if len(alike) > 1 else 'zone'} {in_words(alike.astype(str))}"
        if len(alike)
        else ""
    )
    if unlabelled in (None, function):
        return f"It resembles {like}." if like else ""
    because = f"it resembles {like}" if like else "the labels of other zones speak against that"
    return f"With no labels it would be {unlabelled}, but {because}."
