"""A log's rows under `--sort-by` and `--time`: none that were in order are put out of it."""

import numpy as np
import pandas as pd
import pytest

from ritornel import InputError
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources

HOUR, DAY = 3600, 86400


def case(times, **options):
    frame = pd.DataFrame({"case": 1, "act": list("abcdef"[: len(times)]), "at": times})
    (record,) = Sources(frame).read(Reading().updated({"sequence": "case", "symbol": "act", **options}))
    return record


def order(times, **options):
    return "".join(case(times, sort_by="at", **options).symbols)


def waits(times, **options):
    return np.diff(case(times, time="at", **options).features["@"]).tolist()


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["22:00", "23:30", "01:30"], [1.5 * HOUR, 2 * HOUR]),
        (["02:30", "01:30", "23:30", "22:00", "21:00"], [HOUR, 1.5 * HOUR, 2 * HOUR, HOUR]),
        (["30 Dec", "31 Dec", "2 Jan"], [DAY, 2 * DAY]),
        (["28 Feb", "1 Mar"], [DAY]),
        (["28 Feb", "1 Mar", "29 Feb"], [DAY, DAY]),
        (["2024-05-01 10:24:00", "2024-05-01 24:00:00"], [13.6 * HOUR]),
    ],
    ids=str,
)
def test_waits(times, expected):
    assert waits(times) == expected


@pytest.mark.parametrize(
    ("times", "remedy", "layout", "settled"),
    [
        (["17:00", "09:00", "10:00"], "next day", "%H:%M", "bca"),
        (["30112023", "1122023", "5012024"], "number or a date", "none", "bca"),
        (["30112023", "01122023", "05012024"], "number or a date", "%d%m%Y", "abc"),
        (["07:00", "22:00", "13:00"], "next day", "%H:%M", "acb"),
        (["10:30", "09:00", "09:15"], "next day", "%H:%M", "bca"),
        (["02:50", "02:35"], "next day", "%H:%M", "ba"),
        (["Feb 3", "Dec 4", "Jul 5"], "next year", "%b %d", "acb"),
        (["May 3", "Apr 4"], "next year", "%b %d", "ba"),
        (["Oct 27 02:50", "Oct 27 02:10"], "next year", "%b %d %H:%M", "ba"),
        (["Oct 2 11:50", "Oct 2 02:10"], "12-hour", "%b %d %H:%M", "ba"),
        (["2023-05-02 09:00", "2023-05-02 05:00", "2023-05-03 08:00"], "12-hour", "%Y-%m-%d %H:%M", "bac"),
        (["13/5/2023 2:00", "13/5/2023 12:30", "13/5/2023 10:00"], "12-hour", "%d/%m/%Y %H:%M", "acb"),
        (["980", "1.050"], "thousands or decimals", "none", "ba"),
        (["2350", "0010"], "'%H%M'", "%H%M", "ab"),
        (["30.11", "01.12"], "'%d.%m'", "%d.%m", "ab"),
        (["40.9", "40.10", "40.11"], "1.10 follows 1.9", "none", "bca"),
        (["40.10", "40.2", "40.9", "40.3"], "1.10 follows 1.9", "none", "abdc"),
    ],
    ids=str,
)
def test_two_readings_are_refused_until_the_layout_settles_it(times, remedy, layout, settled):
    with pytest.raises(InputError, match=remedy):
        order(times)
    assert order(times, date_format=layout) == settled


def test_plain_numbers_and_near_times_still_sort():
    assert order(["3.5", "0.25", "1.75"]) == order(["09:20", "09:00", "09:15"]) == order([3.5, 1.1, 1.25]) == "bca"


def test_ties_are_read_from_the_bottom_only_if_the_newest_row_is_first():
    assert order([9, 5, 5, 2]) == "dcba"
    assert order([5, 5, 9, 2]) == "dabc"


def test_dates_in_digits_are_not_taken_for_seconds():
    with pytest.raises(InputError, match="a date or a number of seconds"):
        waits([20231231, 20240102])
    assert waits([20231231, 20240102], date_format="%Y%m%d") == [2 * DAY]


def test_serial_days_need_their_unit():
    with pytest.raises(InputError, match="--time-unit days"):
        waits([45000, 45002])
    assert waits([45000, 45002.5], time_unit="days") == [2.5 * DAY]
    assert waits([45000, 45002.5], time_unit="seconds") == [2.5]


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (["2024-03-10 01:00", "2024-03-10 04:00"], {}),
        (["March 10, 2024 1:00 AM", "March 10, 2024 4:00 AM"], {}),
        (["10/03/2024 01", "10/03/2024 04"], {"date_format": "%d/%m/%Y %H"}),
        ([45361 + 1 / 24, 45361 + 4 / 24], {"time_unit": "days"}),
    ],
)
def test_the_zone_takes_effect_in_any_layout(times, options):
    assert waits(times, time_zone="America/Chicago", **options) == [2 * HOUR]


def test_a_case_goes_on_through_the_hour_that_is_repeated():
    night = [f"2024-11-03 {clock}" for clock in ("00:45", "01:45", "01:15", "02:15")]
    assert waits(night, time_zone="America/Chicago") == [HOUR, HOUR / 2, HOUR]


@pytest.mark.parametrize(
    ("hour", "zone"), [("2023-10-29 02", "Europe/Paris"), ("2023-11-05 01", "America/Denver"), ("2023-04-02 02", "NZ")]
)
def test_an_hour_that_some_clocks_repeat_needs_its_zone(hour, zone):
    times = [f"{hour}:{minute}" for minute in (30, 50, 10)]
    for reader in order, waits:
        with pytest.raises(InputError, match=r"line 3: .*--time-zone"):
            reader(times)
    assert order(times, time_zone=zone) == "abc"
    assert order(times, time_zone="UTC") == "cab"


@pytest.mark.parametrize(
    "clocks", [("02:50", "02:10", "02:30"), ("12:00", "09:00", "10:00"), ("15:00", "01:00", "11:00")], ids=str
)
def test_a_shuffled_day_is_sorted(clocks):
    assert order([f"2023-06-14 {clock}" for clock in clocks]) == "bca"


def test_a_shuffled_log_of_every_hour_and_day_is_sorted():
    rng = np.random.default_rng(0)
    minutes = rng.permutation(3 * 24 * 60)
    times = pd.Timestamp("2023-10-28") + pd.to_timedelta(minutes, "min")
    frame = pd.DataFrame({"case": minutes // 5, "act": minutes % 5, "at": times.astype(str)})
    records = Sources(frame).read(Reading().updated({"sequence": "case", "symbol": "act", "sort_by": "at"}))
    assert {"".join(record.symbols) for record in records} == {"01234"}


def test_a_date_and_a_clock_in_two_columns_are_one_time():
    frame = pd.DataFrame({"case": 1, "act": ["a", "b"], "day": "2023-10-29", "clock": ["02:50", "02:10"]})
    reading = Reading().updated({"sequence": "case", "symbol": "act", "sort_by": "day,clock"})
    with pytest.raises(InputError, match="--time-zone"):
        list(Sources(frame).read(reading))
    assert next(Sources(frame).read(reading.updated({"time_zone": "Europe/Paris"}))).symbols == ["a", "b"]


def test_a_twelve_hour_layout_does_not_say_which_half_of_the_day():
    with pytest.raises(InputError, match="AM or PM"):
        order(["2023-05-02 11:00", "2023-05-02 08:00"], date_format="%Y-%m-%d %I:%M")


def test_the_offset_may_follow_the_year():
    assert waits(["Sun Dec 31 23:00:00 2023 +0100", "Sun Dec 31 15:00:00 2023 -0800"]) == [HOUR]
