"""From rows of `place`, `day`, `second` and `value` to one record for each place, day and hour."""

import numpy as np
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.io.activity.times import HOUR
from urbanzones.messages import Column, Text


def slots(records: pd.DataFrame, time: str) -> pd.Index:
    """Encode each record's place, day and time as one integer."""
    day = records["day"].array
    visit = records["place"].to_numpy(np.int64) * (len(day.categories) + 1) + day.codes
    return pd.Index(visit * 2**17 + records[time].to_numpy())


def all_distinct(keys: pd.Index) -> bool:
    return bool(np.diff(np.sort(keys)).all())


def without_repeats(records: pd.DataFrame, name: Text) -> pd.DataFrame:
    """Drop repeated readings, and refuse two different readings for one place and time."""
    if all_distinct(slots(records, "second")):
        return records
    records = records.drop_duplicates()
    twice = records[slots(records, "second").duplicated()]
    # Once a year the clocks go back, and one hour of the night comes twice.
    n_days = records["day"].nunique()
    at_night = (
        twice["second"].between(HOUR, 4 * HOUR - 1).all() and twice["day"].nunique() <= 1 + n_days // 365
    )
    if len(twice) and not (at_night and twice["day"].iloc[0][0].isdigit()):
        day, hour = twice["day"].iloc[0], twice["second"].iloc[0] // HOUR
        raise InputError(
            "{file}: some readings repeat a place and time with another value ({day}, {hour}:00). "
            "Sum or average them, or name the column that tells their days apart with {column}.",
            file=name,
            day=day,
            hour=hour,
            column=Column("day"),
        )
    return records


def by_hour(records: pd.DataFrame, how: str) -> pd.DataFrame:
    hourly = records.assign(hour=(records["second"] // HOUR).astype(np.int8)).drop(columns="second")
    return one_per_hour(hourly, how)


def one_per_hour(records: pd.DataFrame, how: str) -> pd.DataFrame:
    if not all_distinct(keys := slots(records, "hour")):
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys.to_numpy()[order], prepend=-1))
        sums = np.add.reduceat(records["value"].to_numpy()[order], starts)
        sizes = np.diff(starts, append=len(order)) if how == "mean" else 1
        records = records.iloc[order[starts]].assign(value=sums / sizes)
    day = records["day"].cat.remove_unused_categories()
    return (
        records.assign(day=day)
        .astype({"place": np.int32})[["place", "day", "hour", "value"]]
        .reset_index(drop=True)
    )
