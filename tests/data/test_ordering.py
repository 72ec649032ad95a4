from datetime import datetime

import pytest

from ritornel.data.ordering import sort_keys
from ritornel.data.reading import Reading
from ritornel.errors import InputError

MOMENTS = [
    datetime(*parts)
    for parts in [(2023, 12, 25, 8), (2024, 1, 2, 9), (2024, 1, 2, 13), (2024, 1, 13), (2024, 5, 1), (2024, 10, 1)]
]


def rising(values, **options):
    keys = list(sort_keys(values, list(range(1, len(values) + 1)), "a.csv", **options))
    return keys == sorted(set(keys))


@pytest.mark.parametrize(
    "layout",
    [
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d. %m. %Y %H:%M",
        "%d / %m / %Y %H:%M",
        "%H:%M %d/%m/%Y",
        "%A %d/%m/%Y %H:%M",
        "%Y/%m/%d %H:%M",
        "%Y%m%dT%H%M%SZ",
        "%d-%b-%y %H:%M",
        "%B %d, %Y at %I:%M:%S\u202f%p",
        "%d/%b/%Y:%H:%M:%S -0700",
        "%a %b %d %H:%M:%S EST %Y",
        "%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)",
    ],
)
def test_dates_sort_in_any_layout(layout):
    assert rising([moment.strftime(layout) for moment in MOMENTS])


@pytest.mark.parametrize(
    "values",
    [
        ["−3", "0,125", "1,500", "２", "1700000000000000001", "1700000000000000002"],
        ["2024-05-06 12:00 GMT+3", "2024-05-06 10:00 UTC", "2024-05-06 07:00 GMT-3:30", "2024-05-06 10:45Z"],
        ["2024-11-03 01:50 EDT-0400", "2024-11-03 01:05 -0500 EST"],
        ["23:59:8,75", "23:59:8,8", "23:59:10"],
        ["2024-05-06 01:02:03,000000001", "2024-05-06 01:02:03,000000002"],
        ["1/13/2024", "1/13/2024 12:30 a.m.", "1/13/2024 12:10:05 PM"],
        ["Mar  9 23:00:00", "Apr 10 01:00:00"],
        ["Dec 2023", "Feb 2024"],
        ["01/02/2024", "03/04/2024"],
    ],
    ids=str,
)
def test_values_that_can_only_lie_in_one_order(values):
    assert rising(values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["950", "1,200"], "line 2: .*thousands"),
        (["17/06/30", "17/07/01"], "day from month or year.*--date-format"),
        (["02/03/2024", "03/02/2024"], "day from month or year.*--date-format"),
        (["13/01/2024", "01/14/2024"], "line 2: .*the rows above have another.*--date-format"),
        (["13/01/2024", "2024-01-14"], "line 2: .*the rows above have another"),
        (["9:00 AM", "1:00"], "line 2: .*--date-format"),
        (["Mon 10:00", "Tue 09:00"], "--date-format"),
        (["171231 2359", "180101 0000"], "--date-format"),
        (["2024-11-03 01:50 EDT", "2024-11-03 01:05 EST"], "line 1: .*--time-zone"),
        (["2024-05-06T10:00Z", "2024-05-06T11:00"], "line 2: .*--time-zone"),
    ],
    ids=str,
)
def test_an_order_in_doubt_is_not_guessed(values, message):
    with pytest.raises(InputError, match=message):
        rising(values)


def test_the_options_settle_it():
    assert rising(["17/06/30", "17/07/01"], date_format="%y/%m/%d")
    night = ["2024-11-03 00:30", "2024-11-03 05:00Z", "2024-11-03 01:50 EDT", "2024-11-03 01:05 EST"]
    assert rising(night, time_zone="America/New_York")
    with pytest.raises(InputError, match=r"line 5: .* no single moment"):
        rising([*night, "2024-11-03 01:30"], time_zone="America/New_York")
    with pytest.raises(InputError, match="did you mean 'America/New_York'"):
        Reading.parse({"time_zone": "America/NewYork"})
