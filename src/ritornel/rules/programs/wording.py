"""A program in words. `&` puts one thing after another, as in a spreadsheet."""

import json
from collections.abc import Mapping
from typing import Any

from ritornel.rules.programs.language import Program
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.rewriting.words import describe_rules

_MOST_ENTRIES = 12  # of a table
_LONGEST_QUOTE = 60  # characters or items
#: The fields of a date's pattern that a spreadsheet does not have.
_RARE_FIELDS = {
    "w": "the ISO week",
    "gggg": "the year of the ISO week",
    "W": "the week of the month",
    "U": "the week from Sunday",
    "mmmmm": "the month's initial",
    "DD": "the weekday in two letters",
    "b": "the half of the year",
    "q": "the quarter",
    "j": "the day of the year",
    "u": "the weekday from 1 to 7",
}

#: Plainer words for a primitive whose last argument is as given; "-" is for any other negative number.
_PHRASES = {
    ("item", "1"): "the first of {0}",
    ("before", "-"): "{0} before occurrence {2} from the end of {1}",
    ("after", "-"): "{0} after occurrence {2} from the end of {1}",
    ("item", "-1"): "the last of {0}",
    ("item", "-"): "item {1} from the end of {0}",
    ("take", "-"): "the last {1} of {0}",
    ("drop", "-"): "{0} without its last {1}",
    ("chunks", "-"): "{0} cut into lengths of {1} from the end",
    ("rotate", "-"): "{0} rotated right by {1}",
    ("before", "1"): "{0} before its first {1}",
    ("before", "-1"): "{0} before its last {1}",
    ("after", "1"): "{0} after its first {1}",
    ("after", "-1"): "{0} after its last {1}",
    ("add_days", "-"): "{0} - {1} days",
    ("add_months", "-"): "{0} - {1} months",
    ("add_minutes", "-"): "{0} - {1} minutes",
    ("plus", "-"): "{0} - {1}",
    ("read_number", "."): "the number in {0}",
    ("read_number", ","): "the number in {0}, with a decimal comma",
    ("numeral_in", "."): "the numeral in {0}",
    ("numeral_in", ","): "the numeral in {0}, with a decimal comma",
}
_ORDERS = {
    "mdy": "month before day",
    "dmy": "day before month",
    "ymd": "year first",
    "ydm": "year first and month last",
    "dmy or mdy": "day before month if in doubt",
}
_PHRASES |= {("read_date", order): "the date in {0}, " + words for order, words in _ORDERS.items()}
_PHRASES |= {("read_period", order): "the month and year in {0}, " + words for order, words in _ORDERS.items()}
_PHRASES |= {("read_date", "mdy or dmy"): "the date in {0}", ("read_period", "mdy or dmy"): "the month and year in {0}"}
#: The constants of these are numerals or words of the sentence, and have no quotation marks.
_UNQUOTED = {"plus", "minus", "times", "over", "round_number", "round_time", "round_seconds", "first_day", "last_day"}
_UNQUOTED |= {"read_date", "read_period", "read_duration", "read_number", "numeral_in", "at_least", "beside"}
_LOOP_INPUTS = {
    "item": "{}",
    "place": "the place of {}",
    "earlier": "what precedes {}",
    "later": "what follows {}",
    "around": "{} with its neighbours",
}


def describe(program: Program, names: Mapping[Any, str], nested: bool = False) -> str:
    """With the `names` of the inputs. A `nested` part has parentheses round it, unless it is a single term."""
    operation = program.operation
    if operation == "input":
        return names[program.parameter]
    if operation == "constant":
        return quoted(program.parameter)
    if operation == "table":
        return _table(program.parameter)
    if operation == "as_decimal":
        return describe(program.arguments[0], names, nested)
    if operation == "skill":
        return _skill(program, names, nested)
    words = _loop(program, names) if operation in LOOPS else _primitive(program, names)
    return f"({words})" if nested and operation != "list" else words


def quoted(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def shortly(value: Value) -> str:
    return quoted(value[:_LONGEST_QUOTE]) + ("..." if len(value) > _LONGEST_QUOTE else "")


def _table(table: dict[Value, Value]) -> str:
    entries = [f"{quoted(key)} -> {quoted(value)}" for key, value in table.items()]
    if len(entries) > _MOST_ENTRIES:
        entries[_MOST_ENTRIES:] = [f"and {len(entries) - _MOST_ENTRIES} more"]
    return "{" + ", ".join(entries) + "}"


def _skill(program: Program, names: Mapping[Any, str], nested: bool) -> str:
    body = program.parameter
    given = {number: describe(part, names, nested=True) for number, part in enumerate(program.arguments)}
    follows_a_skill = bool(program.arguments) and program.arguments[0].operation == "skill"
    if not follows_a_skill or body.operation != "if":
        return describe(body, given, nested)
    words = f"{given[0]}; and then {describe(body, given | {0: 'that'})}"  # or each branch would repeat the first skill
    return f"({words})" if nested else words


def _loop(program: Program, names: Mapping[Any, str]) -> str:
    sequence, body = program.arguments
    outer_loops = sum(isinstance(name, tuple) and name[1] == "item" for name in names)
    item = "item" + "'" * outer_loops
    inner = dict(names)
    for name, words in _LOOP_INPUTS.items():
        inner[program.parameter, name] = words.format(item)
    return LOOPS[program.operation].words.format(describe(sequence, names, nested=True), describe(body, inner), item)


def _primitive(program: Program, names: Mapping[Any, str]) -> str:
    operation = program.operation
    shown = []
    for part in program.arguments:
        chained = operation in ("concat", "if") and part.operation == operation
        if operation in _UNQUOTED and part.operation == "constant":
            shown.append(str(part.parameter))
        else:
            shown.append(describe(part, names, nested=not chained and operation != "list"))
    if operation == "beside" and shown[2].startswith("-"):
        return "{0} {1} run {place} from the end of the runs of {3}".format(*shown, place=shown[2][1:])
    if operation == "rewrite":
        shown[-1] = describe_rules(program.arguments[-1].parameter)
    plainer = _PHRASES.get((operation, shown[-1])) or _PHRASES.get((operation, shown[-1][:1]))
    if operation == "write_date":
        legend = [f"{field} is {meaning}" for field, meaning in _RARE_FIELDS.items() if field in shown[-1]]
        plainer = ", where ".join(["{0} written as {1}", " and ".join(legend)]) if legend else None
    if plainer:
        return plainer.format(*shown[:-1], shown[-1].removeprefix("-"))
    return PRIMITIVES[operation].words.format(*shown)
