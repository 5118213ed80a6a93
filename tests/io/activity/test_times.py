import contextlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones import InputError
from urbanzones.io.activity.days import kind_of_day, named_day
from urbanzones.io.activity.times import read_moments


def read(*cells, name="time"):
    moments = read_moments(pd.Series(cells, name=name), lambda: "Asia/Shanghai")
    return [
        (None if pd.isna(day) else day, None if second < 0 else f"{second // 3600}:{second // 60 % 60:02}")
        for day, second in zip(moments.day, moments.second, strict=True)
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "2023-10-14 15:30:00", "2023-10-14T15:30", "2023-10-14T15:30:00.123", "2023/10/14 15:30",
        "14/10/2023 15:30", "10/14/2023 3:30 PM", "10/14/23 3:30:00 p.m.", "14.10.2023 15:30",
        "14.10.2023 15.30.00", "14. 10. 2023 15:30", "14-Oct-2023 15:30", "Oct 14, 2023, 3:30pm",
        "Sat, 14 Oct 2023 15:30:00 +0800", "Sat Oct 14 15:30:00 +0800 2023", "2023年10月14日 15时30分",
        "2023年10月14日15:30", "2023/10/14 下午3:30:00", "2023/10/14 星期六 15:30", "２０２３-10-14　15：30",
        "20231014153000", "202310141530", 202310141530, "20231014T153000", "2023-10-14T15:30:00+08:00",
        "2023-10-14T15:30:00-04:00", "2023-10-14T07:30:00Z", "2023-10-14 07:30:00+00:00",
        "2023-10-14 07:30 UTC", "2023-10-14 15:30 CST", 1697268600, "1697268600000", 45213.645833333,
        pd.Timestamp("2023-10-14 15:30"), pd.Timestamp("2023-10-14 07:30", tz="UTC"),
        pd.Timestamp("2023-10-14 15:30", tz="Europe/Helsinki"), "2023-10-14-15-30-00", "2023-10-14_15-30",
    ],
    ids=str,
)  # fmt: skip
def test_spellings_of_one_moment(cell):
    assert read(cell, None) == [("2023-10-14", "15:30"), (None, None)]


@pytest.mark.parametrize(
    "cell",
    [15, 15.0, "15", "15.0", "H15", "15h", "15时", "15点", "15:00", "3 PM", "1500", "15-16", "15:00-16:00"],
)
def test_spellings_of_an_hour(cell):
    assert read(cell) == [(None, "15:00")]


def test_midnight_and_noon():
    assert read("12:10 AM", "12:10 PM", "24") == [(None, "0:10"), (None, "12:10"), (None, "0:00")]
    assert read("2023-10-14 24:00") == [("2023-10-15", "0:00")]


def test_utc_can_move_the_date_and_a_header_can_name_it():
    assert read("2023-10-13 20:00", name="time_utc") == [("2023-10-14", "4:00")]


def test_one_clear_date_settles_the_order_for_the_column():
    assert read("01/02/2024", "13/02/2024")[0] == ("2024-02-01", None)
    assert read("01/02/2024", "02/13/2024")[0] == ("2024-01-02", None)
    assert read("01.02.2024")[0] == ("2024-02-01", None)


@pytest.mark.parametrize("cells", [("01/02/2024 8:00", "03/02/2024 8:00"), ("13/02/2024", "02/13/2024")])
def test_an_open_order_of_day_and_month_is_refused(cells):
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        read(*cells)


@pytest.mark.parametrize(
    "cell", ["soon", "25:00", "2023-02-30 08:00", "March 2023", "Oct 14 2023 15h30m", "37"]
)
def test_what_is_no_time_is_refused(cell):
    with pytest.raises(InputError, match="no date, time or kind of day"):
        read(cell)


@given(st.lists(st.text("0123456789:-/. TZ+apm年时", max_size=20), min_size=1, max_size=4))
def test_any_cells_give_moments_or_a_refusal(cells):
    with contextlib.suppress(InputError):
        assert len(read(*cells)) == len(cells)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("population_24H_workdays", "workday"), ("population_sat", "weekend"), ("Mon-Fri", "workday"),
        ("热力_工作日", "workday"), ("非工作日", "weekend"), ("周末", "weekend"), ("星期天", "weekend"),
        ("周三", "workday"), ("heat_20200606", "weekend"), ("2020年6月3日", "workday"),
        ("WeekEnd", "weekend"),
    ],
)  # fmt: skip
def test_days_in_names(name, kind):
    assert kind_of_day(named_day(name)) == kind


@pytest.mark.parametrize("name", ["satellite", "sunderland", "monthly", "grid_250m", "population_2020"])
def test_names_without_a_day(name):
    assert named_day(name) is None
