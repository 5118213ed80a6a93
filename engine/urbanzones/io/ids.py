"""Matching ids between tables that spell them differently."""

import numpy as np
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.io.columns import text
from urbanzones.messages import Text

ID_NAMES = (
    "zone_id", "parcel_id", "taz_id", "taz", "block_id",
    "地块编号", "地块id", "地块号", "分区编号", "单元编号", "区块id", "区块编号", "街区id", "街区编号",
)  # fmt: skip
LOOSE_ID_NAMES = ("id", "geoid", "编号")
"""These names count as a zone's id only if no column has one of `ID_NAMES`."""
ZONE_NAMES = (*ID_NAMES, "zone", "parcel", "地块")
"""The names of the zone column in a table of labels or activity."""
RESULT_COLUMNS = r"zone_id|function|cluster|confidence|share_.*|mix|pois|origin"
"""A pattern for the columns of a study's exported zones."""


def plain_ids(ids: pd.Series) -> pd.Series:
    """Convert ids to trimmed text, so that 7, 7.0 and "7.0" all become "7"."""
    return text(ids).str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)


def refuse_rounded(ids: pd.Series, name: Text) -> None:
    """Refuse long ids that a spreadsheet has cut down to 6.10102E+11."""
    if len(cut := ids[text(ids).str.fullmatch(r"\d([.,]\d{1,5})?E\+\d\d")]):
        raise InputError(
            "{file}: a spreadsheet has rounded ids such as {id}, and their last digits are lost. "
            "Bring them in again as a column of text.",
            file=name,
            id=cut.iloc[0],
        )


def match_ids(ids: pd.Series, known: pd.Series) -> np.ndarray:
    """Return each id's first row in `known`, or -1.

    Spreadsheets lose leading zeros, so zeros and case are ignored unless two known ids differ only by them.
    """
    codes, distinct = pd.factorize(ids)
    wanted, names = plain_ids(pd.Series(distinct)), plain_ids(known.reset_index(drop=True))
    names = names.dropna().drop_duplicates()
    rows = np.full(len(wanted) + 1, -1)
    for keys, sought in ((_loose(names).drop_duplicates(keep=False), _loose(wanted)), (names, wanted)):
        found = pd.Index(keys).get_indexer(sought)
        rows[:-1][found >= 0] = keys.index[found[found >= 0]]
    return rows[codes]


def _loose(ids: pd.Series) -> pd.Series:
    return ids.str.casefold().str.replace(r"^0+(\d+)$", r"\1", regex=True)
