"""The DuckDB macros of dates, and of times as seconds."""

import re

from ritornel.rules.programs.export.sql_terms import groups_of, let, literal, sql_pattern
from ritornel.rules.programs.primitives import dates, times


def _order(fixed: str | None) -> str:
    if fixed == dates.YEAR_FIRST:
        return "CASE ordered WHEN 'ydm' THEN ordered ELSE 'ymd' END"
    return literal(fixed) if fixed else "ordered"


def _read_date() -> str:
    readings = [
        let("g", groups_of("clean", layout), f"rt_date_of([g.g1, g.g2, g.g3], {_order(order)})")
        for layout, order in dates.DATE_LAYOUTS
    ]
    readings.append("rt_date_by_fields(clean)")
    clean = f"regexp_replace(lower(t), {sql_pattern(dates.CLOCK)}, ' ', 'g')"
    return let("clean", clean, "coalesce(\n    " + ",\n    ".join(readings) + ")")


def _field(pattern: re.Pattern[str], text: str = "t") -> str:
    """The first group of the first match, or NULL."""
    return f"nullif(regexp_extract({text}, {sql_pattern(pattern)}, 1), '')"


def _number(pattern: re.Pattern[str], text: str = "t") -> str:
    return f"try_cast({_field(pattern, text)} AS BIGINT)"


def _date_by_fields() -> str:
    fields = {
        "yy": _number(dates.YEAR_FIELD),
        "mm": f"rt_month_number({_field(dates.MONTH_FIELD)})",
        "named": f"list_position({list(dates.WEEKDAY_NUMBERS)}, {_field(dates.WEEKDAY_FIELD)})",
        "nth": _number(dates.SHORT_FIELD),
        "counted": groups_of("t", dates.YEAR_AND_DAY),
        "weekly": groups_of("t", dates.WEEK_FIELD),
        "adjacent": groups_of("t", dates.MONTH_AND_DAY),
    }
    cases = f"""CASE
    WHEN f.counted.g1 <> '' THEN rt_day_of_year(f.counted.g1::INTEGER, (f.counted.g2 || f.counted.g3)::INTEGER)
    WHEN f.weekly.g1 <> '' THEN rt_day_of_week(f.yy, f.weekly.g1::INTEGER,
      coalesce(f.named, try_cast(f.weekly.g2 AS INTEGER), 1))
    WHEN f.adjacent.g1 <> '' THEN try(make_date(f.yy, rt_month_number(f.adjacent.g1), f.adjacent.g2::INTEGER))
    WHEN f.named > 0 AND f.nth <= {dates.MOST_WEEKDAYS} THEN
      try(make_date(f.yy, f.mm, (f.named - isodow(make_date(f.yy, f.mm, 1)) + 7) % 7 + 7 * f.nth - 6))
    ELSE try(make_date(f.yy, f.mm, f.nth)) END"""
    return let("f", "{" + ",\n    ".join(f"{name}: {value}" for name, value in fields.items()) + "}", cases)


def _read_period() -> str:
    quarter = _number(dates.QUARTER_FIELD, "lower(t)")
    month = f"coalesce(3 * {quarter} - 2, "
    month += f"rt_month_number({_field(dates.MONTH_FIELD, 'lower(t)')}))"
    partial = (
        f"CASE WHEN g.g1 || g.g4 <> '' AND {quarter} IS NULL\n"
        "    THEN try(make_date((g.g1 || g.g4)::INTEGER, (g.g2 || g.g3)::INTEGER, 1))\n"
        f"    ELSE make_date({_number(dates.YEAR_FIELD)}, {month}, 1) END"
    )
    whole = "rt_first_day(rt_read_date(t, ordered), 'month')"
    return f"coalesce({whole}, {let('g', groups_of('lower(t)', dates.YEAR_AND_MONTH), partial)})"


def _read_duration() -> str:
    counts = {seconds: f"{seconds} * {_number(pattern, 'lower(t)')}" for seconds, pattern in times.UNITS.items()}
    every_count = ", ".join(counts.values())
    cases = f"""CASE
    WHEN g.g1 <> '' THEN coalesce({counts[times.DAY]}, 0) + ('0' || g.g3)::BIGINT
      + (60 * g.g1::BIGINT + g.g2::BIGINT) * CASE WHEN g.g3 <> '' OR unit = 'hours' THEN 60 ELSE 1 END
    WHEN NOT regexp_matches(t, {sql_pattern(times.FRACTION)}) THEN list_sum([{every_count}])::BIGINT END"""
    return let("g", groups_of("t", times.STOPWATCH), cases)


def _read_offset() -> str:
    named = f"{list(times.ZONES.values())}[list_position({list(times.ZONES)}, {_field(times.ZONE, 'lower(t)')})]"
    numbered = "(g.g1 || '1')::INTEGER * (60 * g.g2::INTEGER + ('0' || g.g3)::INTEGER)"
    return let("g", groups_of("lower(t)", times.OFFSET), f"CASE WHEN g.g1 <> '' THEN {numbered}\n    ELSE {named} END")


MACROS = {
    # Dates
    "month_number(t)": f"coalesce(list_position({list(dates.MONTH_NUMBERS)}, t), try_cast(t AS INTEGER))",
    "year_number(t)": f"try_cast(t AS INTEGER) + CASE WHEN len(t) > 2 THEN 0 "
    f"WHEN try_cast(t AS INTEGER) < {dates.CENTURY_PIVOT} THEN 2000 ELSE 1900 END",
    "dated(day)": "CASE WHEN year(day) BETWEEN 1 AND 9999 THEN day::DATE END",
    "date_in_order(three, ordered)": "rt_dated(try(make_date(rt_year_number(three[instr(ordered, 'y')]), "
    "rt_month_number(three[instr(ordered, 'm')]), try_cast(three[instr(ordered, 'd')] AS INTEGER))))",
    "date_of(three, ordered)": "coalesce(rt_date_in_order(three, ordered[:3]), rt_date_in_order(three, ordered[-3:]))",
    "day_of_year(yy, nth)": "CASE WHEN nth BETWEEN 1 AND dayofyear(make_date(yy, 12, 31)) "
    "THEN make_date(yy, 1, 1) + (nth - 1) END",
    "day_of_week(yy, nth, named)": "CASE WHEN nth BETWEEN 1 AND weekofyear(make_date(yy, 12, 28)) "
    "THEN date_trunc('week', make_date(yy, 1, 4))::DATE + (7 * nth + named - 8)::INTEGER END",
    "date_by_fields(t)": _date_by_fields(),
    "read_date(t, ordered)": _read_date(),
    "read_weekday(t)": f"make_date(2001, 1, "
    f"list_position({list(dates.WEEKDAY_NUMBERS)}, {_field(dates.WEEKDAY_FIELD, 'lower(t)')}))",
    "read_period(t, ordered)": _read_period(),
    "read_month(t)": let(
        "g", groups_of("lower(t)", dates.MONTH_ALONE), "rt_date_of(['2000', g.g1 || g.g2, '1'], 'ymd')"
    ),
    "ordinal(n)": "n || CASE WHEN rt_remainder(n, 100) BETWEEN 11 AND 13 THEN 'th' "
    "ELSE coalesce(['st', 'nd', 'rd'][rt_remainder(n, 10)::INTEGER], 'th') END",
    "add_days(day, n)": "rt_dated(try(day + n::INTEGER))",
    "add_months(day, n)": "rt_dated(day + to_months(n::INTEGER))",
    "first_day(day, period)": "rt_dated(date_trunc(period, day))",
    "last_day(day, period)": "rt_dated(date_trunc(period, day) + ('1 ' || period)::INTERVAL - INTERVAL 1 DAY)",
    "days_between(a, b)": "b - a",
    "workdays_before(day)": let("n", "day - DATE '0001-01-01'", "n // 7 * 5 + least(n % 7, 5)"),
    "workdays_between(a, b)": "CASE WHEN a <= b THEN rt_workdays_before(b + 1) - rt_workdays_before(a) END",
    "months_between(a, b)": "date_diff('month', a, b) - (day(b) < day(a))::INTEGER",
    # Times, as seconds
    "clock(hh, mm, ss, half)": "CASE WHEN hh <= CASE WHEN half = '' THEN 23 ELSE 12 END AND mm < 60 AND ss < 60 THEN "
    "CASE half WHEN '' THEN hh WHEN 'a' THEN hh % 12 ELSE hh % 12 + 12 END * 3600 + mm * 60 + ss END",
    "read_time(t)": let(
        "g",
        groups_of("lower(t)", times.TIME),
        "rt_clock(try_cast(g.g1 || g.g5 AS INTEGER), ('0' || g.g2 || g.g6)::INTEGER, ('0' || g.g3)::INTEGER, "
        "g.g4 || g.g7)",
    ),
    "read_bare_time(t)": let(
        "g",
        groups_of("lower(t)", times.BARE_TIME),
        "rt_clock(try_cast(g.g1 AS INTEGER), ('0' || g.g2)::INTEGER, ('0' || g.g3)::INTEGER, '')",
    ),
    "read_duration(t, unit)": _read_duration(),
    "read_offset(t)": _read_offset(),
    "timestamp(ss)": "TIMESTAMP '2000-01-01' + to_seconds((ss % 86400)::BIGINT)",
    "counted(ss, unit, width)": "CASE WHEN ss >= 0 THEN rt_zeros((ss // unit)::VARCHAR, width) || (ss // unit) END",
    "add_minutes(ss, n)": "ss + 60 * n",
    "round_seconds(ss, way, n)": "n * rt_divide(ss + CASE way WHEN 'down' THEN 0 WHEN 'off' THEN n // 2 "
    "ELSE n - 1 END, n)",
    "round_time(ss, way, n)": "rt_round_seconds(ss, way, 60 * n)",
    "time_between(a, b)": "rt_remainder(b - a, 86400)",
}

#: The fields of a pattern, as formats for `strftime` or else as expressions.
DATE_FORMATS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "m": "%-m", "dddd": "%A", "ddd": "%a"}
DATE_FORMATS |= {"dd": "%d", "d": "%-d", "ww": "%V", "gggg": "%G", "jjj": "%j", "j": "%-j", "u": "%u"}
DATE_EXPRESSIONS = {
    "dth": "rt_ordinal(day({}))",
    "Qq": "'Q' || quarter({})",
    "qth": "rt_ordinal(quarter({}))",
    "q": "quarter({})::VARCHAR",
    "mmmmm": "left(strftime({}, '%b'), 1)",
    "U": "((dayofyear({0}) + 6 + dayofweek(date_trunc('year', {0}))) // 7)::VARCHAR",
    "Hb": "'H' || ((month({}) + 5) // 6)",
    "DD": "left(strftime({}, '%a'), 2)",
    "W": "((day({}) + 6) // 7)::VARCHAR",
    "w": "weekofyear({})::VARCHAR",
}
TIME_FORMATS = {
    "HH": "%H",
    "H": "%-H",
    "hh": "%I",
    "h": "%-I",
    "mm": "%M",
    "m": "%-M",
    "ss": "%S",
    "s": "%-S",
    "AM": "%p",
}
TIME_EXPRESSIONS = {
    "A.M.": "left(strftime(rt_timestamp({}), '%p'), 1) || '.M.'",
    "A/P": "left(strftime(rt_timestamp({}), '%p'), 1)",
    "[d]": "rt_counted({}, 86400, 1)",
    "[hh]": "rt_counted({}, 3600, 2)",
    "[h]": "rt_counted({}, 3600, 1)",
    "[mm]": "rt_counted({}, 60, 2)",
    "[m]": "rt_counted({}, 60, 1)",
}
