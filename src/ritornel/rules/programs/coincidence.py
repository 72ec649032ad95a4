"""Whether a program may fit its examples by chance."""

from collections.abc import Iterator

from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Program, branches
from ritornel.rules.programs.primitives import READERS
from ritornel.rules.programs.settings import SETTINGS

#: A program is trusted if it costs at most so much, and this share of spelling out the targets.
_TRUSTED_COST = 6
_TRUSTED_SHARE = 0.4
#: One with conditions may cost so much beside its constants, and so much more for each example.
_TRUSTED_LOGIC = 12
_LOGIC_PER_EXAMPLE = 2
_ACCIDENTS = {"repeat", "remainder", "position", "sort", "rotate", "shared", "others", "distinct", "groups", "runs"}
_AT_A_PLACE = "item", "take", "drop", "chunks"
_AT_A_MARK = "split", "before", "after", "without", "trim", "replace", "count"
_EXAMPLES_PER_CONDITION = 5


def _fits_anything(part: Program) -> bool:
    """A table, a list of values, or a number that a text merely happens to give, can be made to fit a few examples."""
    if part.operation == "contains":
        return part.arguments[0].operation == "constant"
    if part.operation == "lookup":  # a table of the search's own has no cost
        return part.arguments[1].cost > 0
    if part.operation in _AT_A_PLACE:  # that is the length of some other word, or one of the text's own digits
        return any(_is_borrowed(inner, part.arguments[0]) for inner in part.arguments[1].parts())
    if part.operation in _AT_A_MARK:  # that is whichever character stands somewhere
        return any(map(_is_a_character, part.arguments[1].parts()))
    if part.operation == "equal":  # of two stray characters
        return all(map(_is_a_character, part.arguments))
    return part.operation in _ACCIDENTS


def _is_borrowed(count: Program, whole: Program) -> bool:
    """A text's own length is not, as in taking half of it; nor is a column of numbers."""
    if count.operation == "length":
        return count.arguments[0] is not whole
    return count.operation == "number" and count.arguments[0].operation != "input"


def _is_a_character(part: Program) -> bool:
    return (
        part.operation == "item"
        and part.arguments[0].operation == "input"
        and isinstance(part.arguments[0].parameter, int)
    )


def _reads_a_character(part: Program) -> bool:
    """The first digit of a month or a number is all of it only while the examples are small."""
    return part.operation in (*READERS, "number") and any(map(_is_a_character, part.parts()))


def accidents(program: Program) -> int:
    """How many of its parts are likelier to fit a few texts by chance than to be meant."""
    return sum(_fits_anything(part) or _reads_a_character(part) for part in _other_than_padding(program))


def _other_than_padding(program: Program) -> Iterator[Program]:
    if program.operation == "repeat" and program.arguments[1].operation == "subtract":
        return
    yield program
    for argument in program.arguments:
        yield from _other_than_padding(argument)


def _logic_cost(program: Program) -> float:
    """Its cost without that of its constants and tables."""
    return program.cost - sum(part.cost for part in program.parts() if part.operation in ("constant", "table"))


def may_be_a_coincidence(program: Program, examples: Examples) -> bool:
    """Among very many programs, a long one can be found for almost any few examples."""
    if len(set(zip(*examples.inputs, strict=True))) < 2:
        return True
    if program.operation == "constant":  # as the first rows of any sorted table would suggest
        return True
    few_texts = len(examples) < SETTINGS.fewest_for_table and examples.kinds[-1] == "t"
    if few_texts and accidents(program):
        return True
    # Conditions inside a program can patch up one item after another.
    inner_conditions = sum(part.operation == "if" for _, then in branches(program) for part in then.parts())
    if inner_conditions > (0 if few_texts else 1) and len(examples) < _EXAMPLES_PER_CONDITION * inner_conditions:
        return True
    # The branches for lists are so alike that a row bears out little more than the test, however long its target is.
    branches_on_lists = program.operation == "if" and examples.kinds[-1] != "t"
    if branches_on_lists and _logic_cost(program) > _TRUSTED_LOGIC + _LOGIC_PER_EXAMPLE * len(examples):
        return True
    return program.cost > _TRUSTED_COST + _TRUSTED_SHARE * examples.evidence
