"""Where the examples leave it open, what people are likelier to want than the shortest program gives."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from ritornel.rules.programs.concatenation import concat, in_turn
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Program, call, constant, loop_input, outputs
from ritornel.rules.programs.settings import SETTINGS

_Change = Callable[[Program], Program]  # of one part
_DEAREST_PIECE = 5  # enough to read a number, round it and write it, or to cut at two marks
_CUTS = "before", "after"
_OTHER_ORDER = {"mdy": "dmy", "dmy": "mdy"}
_CLOSING_MARKS = frozenset(")]}>/\\.;%")


def gentler(program: Program, examples: Examples) -> Program:
    """With each of these changes that no example speaks against."""
    if program.operation == "constant":
        return _computed(program, examples)
    of_parts: list[_Change] = [_initials, _whole_words, _closed_once]
    of_parts += partial(_copied, examples), partial(_swapped, examples)
    changes: list[_Change] = [partial(_everywhere, one) for one in of_parts]
    for change in *changes, _trimmed, _spaced_once:
        changed = change(program)
        if changed is not program and examples.missed(changed) == examples.missed(program):
            program = changed
    return program


def in_either_order(programs: list[Program], examples: Examples) -> list[Program]:
    """If the examples do not show whether the day comes first, a date that has only one reading is read so."""
    best = programs[0]
    swapped = _everywhere(_with_order("{other}"), best)
    if swapped is best or examples.missed(swapped) != examples.missed(best):
        return programs
    lenient = [_everywhere(_with_order("{own} or {other}"), program) for program in programs]
    return [one for one in lenient if examples.missed(one) == examples.missed(best)] or programs


def blank_for_blank(program: Program, inputs: Iterable[int]) -> Program:
    """It gives an empty text where all these inputs are empty."""
    cells = concat([Program("input", (), number) for number in inputs])
    nothing = constant("", cost=0)
    return call("if", 0, call("equal", 0, cells, nothing), nothing, program)


def _everywhere(change: _Change, program: Program) -> Program:
    """The very same object, if no part changes."""
    arguments = tuple(_everywhere(change, argument) for argument in program.arguments)
    return change(program if arguments == program.arguments else replace(program, arguments=arguments))


def _computed(program: Program, examples: Examples) -> Program:
    """A constant, or its number, made from the input. The first rows of a sorted table may share a town or a decade."""
    if examples.kinds[-1] != "t" or examples.missed(program):
        return program
    text = program.parameter
    sample = examples.only(range(min(len(examples), SETTINGS.sample)))
    proposed = sample.bank(list(range(len(sample))), (), Meter()).proposed
    for wanted in text, *re.findall("[0-9]+", text)[:1]:
        pieces = [piece for column, piece in proposed if set(column) == {wanted} and piece.cost <= _DEAREST_PIECE]
        if pieces and wanted.strip("0"):
            before, _, after = text.partition(wanted)
            parts = [constant(before), min(pieces, key=lambda piece: piece.cost), constant(after)]
            computed = concat([part for part in parts if part.parameter != ""])
            if not examples.missed(computed):
                return replace(computed, twins=(program, *computed.twins))
    return program


def _copied(examples: Examples, part: Program) -> Program:
    """A constant's word, such as that of "Sen. ", made from a column that has just this word in every example."""
    if part.operation != "concat" or examples.kinds[-1] != "t":
        return part
    arguments = tuple(_from_a_column(one, examples) if one.operation == "constant" else one for one in part.arguments)
    return part if arguments == part.arguments else replace(part, arguments=arguments)


def _from_a_column(fixed: Program, examples: Examples) -> Program:
    for number, column in enumerate(examples.inputs):
        if len(set(column)) > 1 or not isinstance(column[0], str) or not column[0].isalnum():
            continue
        cell = Program("input", (), number)
        for spelled in cell, *(Program(case, (cell,)) for case in ("proper", "upper", "lower")):
            ((word, *_),) = outputs([spelled], examples.inputs)
            sides = re.split(rf"\b{re.escape(word)}\b", str(fixed.parameter))
            if len(sides) == 2:
                parts = [constant(sides[0]), spelled, constant(sides[1])]
                return replace(concat([one for one in parts if one.parameter != ""]), twins=(fixed,))
    return fixed


def _swapped(examples: Examples, part: Program) -> Program:
    """Two words that change places are a surname and all before it, and not a list that runs backwards."""
    if part.operation != "join" or part.arguments[0].operation != "reverse":
        return part
    backwards, mark = part.arguments
    (words,) = backwards.arguments
    if words.operation != "whole_words" or mark.parameter in ("", " ") or set(examples.kinds) != {"t"}:
        return part
    last, rest = (Program(side, (*words.arguments, constant(" "), constant(-1))) for side in ("after", "before"))
    return replace(concat([last, mark, rest]), cost=part.cost, twins=part.twins)


def _whole_words(part: Program) -> Program:
    """A word is likelier to keep its hyphens and apostrophes than to be cut at them."""
    if part.operation != "words":
        return part
    return replace(part, operation="whole_words", twins=(part, *part.twins))


def _initials(part: Program) -> Program:
    """Capitals are wanted for beginning a word, as the V of McVittie does not."""
    if part.operation != "capitals" or part.arguments[0].operation != "input":
        return part
    first_letter = Program("take", (loop_input(1, "item"), constant(1)))
    first_letters = Program("each", (Program("words", part.arguments), first_letter), 1)
    return replace(part, arguments=(Program("join", (first_letters, constant(""))),), twins=(part, *part.twins))


def _closed_once(part: Program) -> Program:
    """A closing mark is added to a cell so that it has one, and not so that it has two."""
    if part.operation != "concat":
        return part
    text, mark = part.arguments
    if text.operation != "input" or mark.operation != "constant" or mark.parameter not in _CLOSING_MARKS:
        return part
    return replace(part, operation="ending_in", twins=(part, *part.twins))


def _trimmed(program: Program) -> Program:
    """A field that is cut out at some mark is wanted without the spaces that stray round the mark."""
    if program.operation == "concat":
        arguments = tuple(map(_trimmed, program.arguments))
        return program if arguments == program.arguments else replace(program, arguments=arguments)
    if program.operation not in (*_CUTS, "beside", "item"):
        return program
    marks = [part.arguments[1].parameter for part in program.parts() if part.operation in (*_CUTS, "split")]
    if not marks or " " in marks or not all(isinstance(mark, str) for mark in marks):
        return program
    return Program("strip_spaces", (program,), cost=program.cost, twins=(program,))


def _spaced_once(program: Program) -> Program:
    """Where three or more cells are joined by spaces, an empty one should not leave two."""
    parts = in_turn(program)
    cells = sum(part.operation == "input" for part in parts)
    spaces = sum(part.operation == "constant" and part.parameter == " " for part in parts)
    if cells <= 2 or spaces < 2:
        return program
    return Program("squeeze", (program,), cost=program.cost)


def _with_order(template: str) -> _Change:
    def change(part: Program) -> Program:
        if part.operation not in ("read_date", "read_period"):
            return part
        text, order = part.arguments
        if order.parameter not in _OTHER_ORDER:
            return part
        changed = template.format(own=order.parameter, other=_OTHER_ORDER[order.parameter])
        return replace(part, arguments=(text, constant(changed, cost=0)))

    return change
