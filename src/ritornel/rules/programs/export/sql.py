"""A program as a macro for DuckDB."""

from collections.abc import Mapping, Sequence
from itertools import count, groupby
from typing import Any, NamedTuple

from ritornel.errors import InputError
from ritornel.rules.programs.cells import CellType
from ritornel.rules.programs.concatenation import in_turn
from ritornel.rules.programs.export import calendar_macros, macros
from ritornel.rules.programs.export.macros import PREFIX
from ritornel.rules.programs.export.names import identifiers
from ritornel.rules.programs.export.rewriting import rewritten
from ritornel.rules.programs.export.sql_terms import literal
from ritornel.rules.programs.language import Program, item_kind
from ritornel.rules.programs.primitives import LOOPS, PRIMITIVES
from ritornel.rules.programs.primitives.dates import DATE_FIELDS, pattern_parts
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.primitives.texts import shape_patterns
from ritornel.rules.programs.primitives.times import TIME_FIELDS
from ritornel.rules.programs.steps import in_steps

#: What each primitive gives. `same` is the kind of its first argument, `item` that of its items, and `list` a list of
#: it. Beside the kinds of the search there are `date` and `decimal`; a time is a number.
_GIVES = {
    "same": "take drop before after trim without shared others distinct reverse sort rotate replace repeat",
    "item": "item longest shortest flatten join",
    "list": "list split runs groups chunks range",
    "[t": "words whole_words letters capitals digits",
    "t": "upper lower capitalise proper translate squeeze strip_accents pad text numeral_in write_number punctuate "
    "with_currency bracket_negative with_sign ordinal ending_in beside strip_spaces part_words",
    "n": "length count position number sum product max min add subtract multiply divide remainder days_between "
    "months_between read_time add_minutes round_time time_between read_duration read_bare_time round_seconds "
    "read_offset as_whole workdays_between exponent scale",
    "b": "contains at_least",
    "date": "read_date read_month read_period read_weekday add_days add_months first_day last_day",
    "decimal": "read_number as_decimal plus minus times over magnitude round_number round_digits mantissa "
    "larger smaller",
}
_RESULTS = {operation: kind for kind, operations in _GIVES.items() for operation in operations.split()}
#: These have macros for lists only, so a text goes in as its characters.
_ON_CHARACTERS = "trim", "shared", "others", "distinct", "reverse", "sort", "repeat", "runs", "groups", "join"
_NUMERAL_ARGUMENTS = {"plus": (0, 1), "minus": (0, 1), "times": (0, 1), "over": (0, 1), "round_number": (2,)}
_NUMERAL_ARGUMENTS |= {"at_least": (1,)}
_SQL_TYPES: dict[CellType, str] = {
    "float": "DOUBLE",
    "decimal": "DECIMAL(38, 12)",
    "truth": "BOOLEAN",
    "date": "DATE",
    "day": "TIMESTAMP",
    "datetime": "TIMESTAMP",
    "time": "TIME",
}
_SYNTAX = {
    "equal": "({0} IS NOT DISTINCT FROM {1})",
    "greater": "({0} > {1})",
    "and": "CASE WHEN {0} THEN {1} ELSE {0} END",
    "not": "({0} IS NOT TRUE)",
}


class _Typed(NamedTuple):
    sql: str
    kind: str


def as_sql(program: Program, columns: Sequence[str], kinds: Sequence[str], cell_type: CellType = "text") -> str:
    """`columns` and `kinds` are those of the inputs, and then of the target."""
    names = identifiers(columns[:-1], ())
    # No word of SQL and no variable of a macro ends as these do.
    parameters = [f"{name}_cell" for name in names]
    steps, result = in_steps(program, names)
    translator = _Translator()
    known: dict[Any, _Typed] = {}
    selected = []
    for number, (name, parameter) in enumerate(zip(names, parameters, strict=True)):
        known[number] = _Typed(f"{name}_", kinds[number])
        selected.append(f"{_cleaned(parameter, kinds[number])} AS {name}_")
    tables = [f"step0 AS (SELECT {', '.join(selected)})"]
    for number, (name, step) in enumerate(steps.items()):
        sql, kind = translator.translate(step, known)
        tables.append(f"step{number + 1} AS (SELECT *, {sql} AS {name}_ FROM step{number})")
        known[name] = _Typed(f"{name}_", kind)
    query = "  WITH\n    " + ",\n    ".join(tables)
    answer = translator.translate(result, known).sql
    if kinds[-1] == "t" and cell_type != "text":
        answer = (
            f"try_cast({answer} AS {_SQL_TYPES[cell_type]})" if cell_type != "whole" else _call("whole_number", answer)
        )
    query += f"\n  SELECT {answer}\n  FROM step{len(steps)}"
    heading = (
        f"-- Written by Ritornel, for DuckDB. `fill_in`, at the end, makes {columns[-1]!r}, or else NULL.\n"
        f"-- Its arguments are {', '.join(map(repr, columns[:-1]))}. Numbers and dates are read as their text:\n"
        f"--   SELECT *, fill_in({', '.join(names)}) FROM read_csv('table.csv', all_varchar = true);"
    )
    macro = f"CREATE OR REPLACE MACRO fill_in({', '.join(parameters)}) AS (\n{query}\n);"
    return "\n\n".join([heading, *macros.definitions(query), macro]) + "\n"


def _cleaned(cell: str, kind: str) -> str:
    if kind == "t":
        return f"{PREFIX}text_of({cell})"
    if kind == "[t":
        return f"list_transform(coalesce({cell}, [])::VARCHAR[], lambda one: {PREFIX}text_of(one))"
    return f"coalesce({cell}, [])::HUGEINT[]"


def _call(macro: str, *arguments: str) -> str:
    return f"{PREFIX}{macro}({', '.join(arguments)})"


def _constant(value: Value) -> _Typed:
    if isinstance(value, str):
        return _Typed(literal(value), "t")
    if isinstance(value, bool):
        return _Typed(str(value).lower(), "b")
    if isinstance(value, int):
        return _Typed(f"({value})" if value < 0 else str(value), "n")
    if value is None:
        return _Typed("NULL", "t")
    items = list(map(_constant, value))
    return _Typed(f"[{', '.join(item.sql for item in items)}]", f"[{items[0].kind if items else ''}")


def _table(table: Mapping[Value, Value]) -> _Typed:
    """Its kind is that of its values."""
    keys = _constant(tuple(table))
    values = _constant(tuple(table.values()))
    return _Typed(f"MAP({keys.sql}, {values.sql})", item_kind(values.kind))


def _widest(parts: Sequence[_Typed]) -> str:
    """The kind of things that are alike, of which some may be empty lists."""
    return max((part.kind for part in parts), key=len)


class _Translator:
    def __init__(self) -> None:
        self._loops = count(1)

    def translate(self, part: Program, known: Mapping[Any, _Typed]) -> _Typed:
        operation = part.operation
        if operation == "input":
            return known[part.parameter]
        if operation == "constant":
            return _constant(part.parameter)
        if operation == "table":
            return _table(part.parameter)
        if operation in LOOPS:
            return self._loop(part, known)
        if operation == "rewrite" and part.arguments[1].operation == "constant":
            phrase, kind = self.translate(part.arguments[0], known)
            words = _call("phrase", phrase) if kind == "t" else phrase
            return _Typed(rewritten(words, part.arguments[1].parameter), "[t")
        given = [self.translate(one, known) for one in (in_turn(part) if operation == "concat" else part.arguments)]
        if operation == "skill":
            return self.translate(part.parameter, dict(enumerate(given)))
        if operation == "concat":
            return _Typed("(" + " || ".join(one.sql for one in given) + ")", _widest(given))
        if operation == "if":
            return _Typed("CASE WHEN {} THEN {} ELSE {} END".format(*(one.sql for one in given)), _widest(given[1:]))
        if operation == "either":
            return _Typed(f"coalesce({given[0].sql}, {given[1].sql})", _widest(given))
        if operation in ("shaped", "laid_out") and part.arguments[1].operation == "constant":
            any_length, exact = shape_patterns(part.arguments[1].parameter, macros.LETTER)
            patterns = any_length, exact if operation == "shaped" else any_length
            return _Typed(_call("matches", given[0].sql, *map(literal, patterns)), "[t")
        if operation in _SYNTAX:
            return _Typed(_SYNTAX[operation].format(*(one.sql for one in given)), "b")
        if operation == "lookup":
            return _Typed(_call("lookup", given[0].sql, given[1].sql), given[1].kind)
        if operation in ("write_date", "write_time") and part.arguments[1].operation == "constant":
            return _Typed(_written(given[0].sql, part.arguments[1].parameter, operation == "write_date"), "t")
        if operation not in _RESULTS:
            words = PRIMITIVES[operation].words.format("...", "...", "...")
            raise InputError(f'SQL cannot say this part of the program exactly: "{words}"; write .py instead')
        return _primitive(operation, given)

    def _loop(self, part: Program, known: Mapping[Any, _Typed]) -> _Typed:
        sequence, kind = self.translate(part.arguments[0], known)
        number = next(self._loops)
        item = f"item{number}"
        place = f"place{number}"
        inputs = {
            "item": _Typed(item, item_kind(kind)),
            "place": _Typed(place, "n"),
            "earlier": _Typed(_call("take", sequence, f"{place} - 1"), kind),
            "later": _Typed(_call("drop", sequence, place), kind),
            "around": _Typed(_call("slice", sequence, f"{place} - 2", f"{place} + 1"), kind),
        }
        body = self.translate(part.arguments[1], {**known, **{(part.parameter, n): own for n, own in inputs.items()}})
        items = _call("characters", sequence) if kind == "t" else sequence
        opening = f"({items}, lambda {item}, {place}:"
        if part.operation == "each":
            return _Typed(_call("whole", f"list_transform{opening} {body.sql})"), f"[{body.kind}")
        if part.operation == "keep":
            result = f"list_filter{opening} {body.sql})"
        else:
            keyed = f"list_transform{opening} {{rank: {body.sql}, nth: {place}, own: {item}}})"
            result = _call("in_order", keyed)
        return _Typed(_call("glued", result) if kind == "t" else result, kind)


def _primitive(operation: str, given: Sequence[_Typed]) -> _Typed:
    first = given[0].kind
    gives = {"same": first, "item": item_kind(first), "list": f"[{first}"}.get(_RESULTS[operation], _RESULTS[operation])
    arguments = [one.sql for one in given]
    for place in _NUMERAL_ARGUMENTS.get(operation, ()):
        if given[place].kind == "t":
            arguments[place] = _call("decimal", arguments[place])
    if first == "t" and operation in _ON_CHARACTERS:
        for place in (0, 1) if operation in ("shared", "others") else (0,):
            arguments[place] = _call("characters", arguments[place])
        result = _call(operation, *arguments)
        if gives == "[t":
            return _Typed(f"list_transform({result}, lambda bunch: {_call('glued', 'bunch')})", gives)
        return _Typed(result if operation == "join" else _call("glued", result), gives)
    if first == "t" and macros.has_macro(f"{operation}_text"):
        operation += "_text"
    variant = {("sort", "[t"): "sort_texts", ("join", "[[n"): "join_lists"}.get((operation, first), operation)
    return _Typed(_call(variant, *arguments), gives)


def _written(value: str, pattern: str, of_date: bool) -> str:
    """`strftime` for each stretch of the pattern that it can write."""
    formats = calendar_macros.DATE_FORMATS if of_date else calendar_macros.TIME_FORMATS
    expressions = calendar_macros.DATE_EXPRESSIONS if of_date else calendar_macros.TIME_EXPRESSIONS
    fields = tuple(DATE_FIELDS if of_date else TIME_FIELDS)
    moment = value if of_date else _call("timestamp", value)
    pieces = []
    for computed, parts in groupby(filter(None, pattern_parts(pattern, fields)), expressions.__contains__):
        stretch = list(parts)
        if computed:
            pieces += [expressions[field].format(value) for field in stretch]
        else:
            spelled = "".join(formats.get(part, part.replace("%", "%%")) for part in stretch)
            pieces.append(f"strftime({moment}, {literal(spelled)})")
    return "(" + " || ".join(pieces) + ")"
