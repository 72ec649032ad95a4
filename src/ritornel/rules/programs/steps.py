"""A long program as named steps, for people to read: in words, in Python and in SQL."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from itertools import count

from ritornel.rules.programs.language import Program, branches, shared_parts
from ritornel.rules.programs.primitives import LOOPS

_DEEPEST = 2  # levels of parentheses in a step
_FLAT = "concat", "as_decimal"  # they add no level
#: What a step is called, by the operation that it ends with.
_NOUNS = {
    "date": "read_date read_month read_period read_weekday add_days add_months first_day last_day",
    "time": "read_time read_duration read_bare_time round_seconds add_minutes round_time time_between",
    "number": "read_number as_decimal plus minus times over magnitude round_number number length count position sum "
    "product max min add subtract multiply divide remainder days_between months_between as_whole read_offset "
    "workdays_between round_digits mantissa exponent scale",
    "text": "write_date write_time write_number punctuate with_currency bracket_negative numeral_in pad text upper "
    "lower capitalise proper squeeze strip_accents translate ordinal with_sign ending_in strip_spaces part_words",
    "parts": "words whole_words letters capitals digits split runs groups chunks list range each shaped laid_out",
    "test": "equal greater at_least contains and not",
}
_NOUN_OF = {operation: noun for noun, operations in _NOUNS.items() for operation in operations.split()}


def in_steps(program: Program, taken: Container[str] = ()) -> tuple[dict[str, Program], Program]:
    """The steps in order, and the result. They read earlier steps as inputs, by names that are not `taken`.

    A part becomes a step if it is used twice or lies deep, unless it reads the item of a loop round it.
    """
    (program,) = shared_parts([program])
    splitter = _Splitter(program, taken)
    *tested, (_, otherwise) = branches(program)
    cases = [(splitter.split(test), splitter.split(then)) for test, then in tested if test]
    result = splitter.split(otherwise)
    for test, then in reversed(cases):
        result = Program("if", (test, then, result))
    return splitter.steps, result


def unused_name(wanted: str, taken: Container[str]) -> str:
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}{number}"
    return name


class _Splitter:
    def __init__(self, program: Program, taken: Container[str]) -> None:
        self.steps: dict[str, Program] = {}
        self._taken = taken
        self._named: dict[Program, Program] = {}
        self._uses = Counter(argument for part in set(program.parts()) for argument in part.arguments)

    def __contains__(self, name: object) -> bool:
        return name in self.steps or name in self._taken

    def split(self, part: Program) -> Program:
        return replace(part, arguments=tuple(map(self._argument, part.arguments)))

    def _argument(self, part: Program) -> Program:
        if part in self._named:
            return self._named[part]
        shallow = self.split(part)
        worth_a_name = self._uses[part] > 1 or (_depth(shallow) >= _DEEPEST and part.operation != "concat")
        if not part.arguments or not worth_a_name or _loops_read(shallow):
            return shallow
        noun = _NOUN_OF.get(part.operation, "part")
        # The number sets a name apart from the words of a sentence.
        name = next(f"{noun}{number}" for number in count(1) if f"{noun}{number}" not in self)
        self.steps[name] = shallow
        self._named[part] = Program("input", (), name)
        return self._named[part]


def _depth(part: Program) -> int:
    if not part.arguments:
        return 0
    deepest = max(map(_depth, part.arguments))
    return deepest if part.operation in _FLAT else deepest + 1


def _loops_read(part: Program) -> set[int]:
    """The depths of the loops round it whose items it reads."""
    if part.operation == "input":
        return {part.parameter[0]} if isinstance(part.parameter, tuple) else set()
    depths = [_loops_read(argument) for argument in part.arguments]
    if part.operation in LOOPS:
        depths[1].discard(part.parameter)
    return set().union(*depths)
