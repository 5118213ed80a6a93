"""Reading dates and times in many spellings as local days and clock times."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from urbanzones.errors import InputError
from urbanzones.io.activity.days import named_kind
from urbanzones.io.columns import source_name, text, words

HOUR, DAY = 3600, 86_400
# An optional date, then a clock time or the start of a range of them, then an optional offset from UTC.
MOMENT = (
    r"(?i)^(?:(?P<date>.*?[^\d:.]|.*?\. ))??(?P<half>上午|下午|晚上|凌晨)? ?(?P<hour>\d\d?)"
    r"(?:(?::|[时点時])(?P<minute>\d\d?)?(?:[:分](?P<second>\d\d?)?(?:[.,]\d+)?秒?)?| ?(?P<bare>[ap])\.?m\.?)"
    r" ?(?:(?P<meridiem>[ap])\.?m\.?)?"
    r"(?P<rest> ?[-–~至] ?\d\d?[:时点]\d*| ?(?:Z|UTC|[A-Z]{2,3}T)? ?(?:[-+]\d[\d:]*)?)$"
)
UTC = r"(?i) ?(Z|UTC|GMT|(UTC|GMT)? ?[-+]00?:?(00)?)"
# Each pair rewrites a less common spelling into one that `MOMENT` matches.
REWRITES = (
    (r"^(.*) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$", r"\1 \3 \2"),
    (r"^(?i:h|hr|hour|t)?[ _]?(\d\d?)(?:\.0+)?(?: ?[-–~至] ?\d\d?)? ?(?:h|时|点)?$", r"\1:00"),
    (r"^(\d\d?)([0-5]\d)$", r"\1:\2"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[T _]?(\d\d):?(\d\d)?:?(\d\d)?(Z?)$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^(\d{4}-\d\d?-\d\d?)[-_ ](\d\d?)(?:[-_](\d\d))?(?:[-_](\d\d))?$", r"\1 \2:\3:\4"),
    (r"^(.* \d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3"),
    (r"^(\d+[-/.]\d+[-/.]\d+[ T]\d\d?)(?:\.(\d\d))?$", r"\1:\2"),
)
DEFAULT_DATES = (datetime(2001, 1, 1), datetime(2002, 3, 2))
EXCEL_EPOCH = -25_569  # 30 December 1899, in days since 1970


@dataclass(frozen=True)
class Moments:
    day: pd.Categorical
    """An ISO date or a kind of day, missing where the cell names none."""
    second: np.ndarray
    """Seconds since midnight, or -1 where the cell holds no clock time."""


def read_moments(cells: pd.Series, time_zone: Callable[[], str]) -> Moments:
    """Read a column of dates, times or both. Only times in UTC are converted, to `time_zone()`."""
    codes, distinct = pd.factorize(cells)
    values = pd.Series(distinct, name=cells.name)
    values.attrs = cells.attrs
    if pd.api.types.is_datetime64_any_dtype(values):
        utc = np.full(len(values), str(values.dt.tz).upper() in ("UTC", "ETC/UTC", "UTC+00:00"))
        days, seconds = np.divmod(values.dt.tz_localize(None).dt.as_unit("s").astype("int64").to_numpy(), DAY)
        days, kinds = days.astype(float), pd.Series(index=values.index, dtype="str")
    else:
        days, seconds, utc, kinds = _read_spellings(text(values))
    utc = (utc | bool({"utc", "gmt"} & set(words(cells.name)))) & (seconds >= 0) & np.isfinite(days)
    if utc.any():
        stamps = pd.to_datetime((days * DAY + seconds)[utc], unit="s", utc=True)
        local = stamps.tz_convert(time_zone()).tz_localize(None).as_unit("s").astype("int64")
        days[utc], seconds[utc] = np.divmod(local.to_numpy(), DAY)
    days += seconds >= DAY  # 24:00 begins the next day
    seconds = np.where(seconds >= DAY, seconds - DAY, seconds)

    day_codes, numbers = pd.factorize(days)
    dates = pd.array(numbers.astype("int64").astype("datetime64[D]").astype(str), "str")
    day = pd.Categorical(kinds.fillna(pd.Series(dates.take(day_codes, allow_fill=True))))
    return Moments(day.take(codes, allow_fill=True), np.append(seconds, -1).astype(np.int32)[codes])


def _read_spellings(cells: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray, pd.Series]:
    """Parse text into days since 1970, seconds since midnight, a UTC flag, and kinds of day."""
    filled = cells.dropna()
    for pattern, scale, start in (
        (r"1\d{9}(\.\d+)?", 1, 0),
        (r"1\d{12}(\.\d+)?", 1e-3, 0),
        (r"[3-6]\d{4}(\.\d+)?", DAY, EXCEL_EPOCH),
    ):
        if len(filled) and all(some.str.fullmatch(pattern).all() for some in (filled.head(20), filled)):
            days, seconds = np.divmod((cells.astype(float).to_numpy() * scale).round(1), DAY)
            seconds = np.nan_to_num(seconds, nan=-1).astype(int)
            return days + start, seconds, np.full(len(cells), not start), cells.where(cells.isna())

    parts = _split(cells)
    if (odd := parts["hour"].isna() & cells.notna()).any():
        tidy = cells[odd].str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)
        for pattern, replacement in REWRITES:
            tidy = tidy.str.replace(pattern, replacement, regex=True)
        parts.loc[odd] = _split(tidy).assign(
            date=lambda found: found["date"].mask(found["hour"].isna(), tidy)
        )

    hour, minute, second = (
        parts[unit].replace("", "0").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        for unit in ("hour", "minute", "second")
    )
    half = (parts["half"] + parts["bare"] + parts["meridiem"]).str.lower()
    hour = np.where(
        (half.str.len() > 0) & (hour <= 12), hour % 12 + 12 * half.isin(["p", "下午", "晚上"]), hour
    )
    if (wrong := (hour > 24) | (minute > 59) | (second > 60)).any():
        raise _unreadable(cells, cells[wrong].iloc[0])
    seconds = np.nan_to_num(HOUR * hour + 60 * minute + second, nan=-1).astype(int)

    codes, dates = pd.factorize(parts["date"].str.rstrip("T ,_-").replace("", None))
    days, kinds = _read_dates(list(dates), cells)
    utc = parts["rest"].str.fullmatch(UTC).to_numpy()
    return np.append(days, np.nan)[codes], seconds, utc, pd.Series(kinds.take(codes, allow_fill=True))


def _split(cells: pd.Series) -> pd.DataFrame:
    found = pc.extract_regex(pa.array(cells), MOMENT)
    columns = {
        field.name: pd.array(part, "str") for field, part in zip(found.type, found.flatten(), strict=True)
    }
    return pd.DataFrame(columns, index=cells.index)


def _read_dates(
    spellings: list[str], cells: pd.Series
) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
    """Days since 1970, and kinds of day. The order of day and month is chosen for the whole column."""
    if len(spellings) > 40_000:
        raise _unreadable(cells, spellings[0])
    days, kinds = np.full((2, len(spellings)), np.nan), []
    for i, spelling in enumerate(spellings):
        days[:, i] = _date(spelling, day_first=True), _date(spelling, day_first=False)
        kinds.append(named_kind(spelling) if np.isnan(days[:, i]).all() else None)
        if np.isnan(days[:, i]).all() and kinds[-1] is None:
            raise _unreadable(cells, spelling)
    dated = ~np.isnan(days).all(axis=0)
    fits = ~np.isnan(days[:, dated]).any(axis=1)
    differ = np.flatnonzero(dated & (days[0] != days[1]))
    if len(differ) and fits[0] == fits[1]:
        raise InputError(
            "{file}: in column '{column}', '{cell}' and the other dates do not settle whether the day or "
            "the month comes first. Write them as YYYY-MM-DD.",
            file=source_name(cells),
            column=cells.name,
            cell=spellings[differ[0]],
        )
    return days[0 if fits[0] else 1], pd.array(kinds, "str")


def _date(spelling: str, *, day_first: bool) -> float:
    """Parse a date as days since 1970. The result is NaN if the text is not a complete date."""
    spelling = re.sub(r"\(?([周週]|星期).\)?|[日号]", "", re.sub("[年月]", "-", spelling)).strip(" .")
    if numeric := re.search(r"(?<!\d)(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)$", spelling):
        first, mark, second, year = numeric.groups()
        day, month = (first, second) if day_first or mark == "." else (second, first)
        spelling = f"{year if len(year) == 4 else '20' + year}-{month}-{day}"
    try:
        if ordered := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)", spelling):
            dates = {datetime(*map(int, ordered.groups()))}  # type: ignore[arg-type]
        else:  # a part that the spelling lacks would come from the default, and the two would differ
            dates = {parser.parse(spelling, default=default, ignoretz=True) for default in DEFAULT_DATES}
    except (ValueError, OverflowError):
        return np.nan
    days = (dates.pop() - datetime(1970, 1, 1)) / timedelta(days=1)
    return days if days.is_integer() and not dates else np.nan


def _unreadable(cells: pd.Series, cell: str) -> InputError:
    return InputError(
        "{file}: '{cell}' in column '{column}' is no date, time or kind of day. "
        "Write it like 2024-03-31 08:00, 8, or workday.",
        file=source_name(cells),
        cell=cell[:40],
        column=cells.name,
    )
