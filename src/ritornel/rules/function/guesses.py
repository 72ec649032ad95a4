"""Programs that are worth a try on a question's operands, and that enumeration would take long to reach."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations, permutations

import numpy as np

from ritornel.rules.function.layout import are_most
from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Column, Program, call, constant, loop_input
from ritornel.rules.programs.leaves import Leaf

MOST_OPERANDS = 4  # among more, one would often seem related by chance, and deduction would not get far

_STEP_COST = 3
_OF_TWO_NUMBERS = "gcd", "lcm", "distance", "larger", "smaller", "bits_and", "bits_or", "bits_xor"
_DEALS = (1, 2), (2, 1), (1, 2, 3)  # the orders in which piles are picked up, after a list was dealt into them

_LEAST_USES = 5  # of an entry of a table, on average
_LARGEST_SOLVED = 10**9  # number, so that floats hold a sum exactly
_SPARE_ROWS = 3  # beyond the unknowns, which must fit too
_MOST_SOLVED = 6  # groups of rows; damage spoils only some


def ready_made(inputs: Sequence[Leaf]) -> Iterator[Leaf]:
    """Steps that enumeration builds on. They would slow it down if it tried them on everything."""
    numbers = [program for kind, program in inputs if kind == "n"][:MOST_OPERANDS]
    for number in numbers:
        yield "n", call("root", _STEP_COST, number)
        yield "n", call("power", _STEP_COST, constant(2, cost=1), number)
    for pair in combinations(numbers, 2):
        yield from (("n", call(name, _STEP_COST, *pair)) for name in _OF_TWO_NUMBERS)
    for pair in permutations(numbers, 2):
        yield "n", call("power", _STEP_COST, *pair)

    lists = [(kind, program) for kind, program in inputs[:MOST_OPERANDS] if kind != "n"]
    for (kind, first), (other_kind, second) in combinations(lists, 2):
        if kind == other_kind:
            yield kind, call("weave", _STEP_COST, first, second)
    for kind, items in lists:
        yield from ((kind, _pile(items, 2, place)) for place in (1, 2))


def _pile(items: Program, piles: int, place: int) -> Program:
    return call("every", _STEP_COST, items, constant(piles, cost=0), constant(place, cost=0))


def read_off(inputs: Sequence[Leaf], columns: Sequence[Column], kind: str, targets: Column) -> Iterator[Program]:
    """Whole programs that the `targets`, of this kind, suggest. Each input has its column."""
    numbers = {program: column for (own, program), column in zip(inputs, columns, strict=True) if own == "n"}
    if kind == "n" and 0 < len(numbers) <= MOST_OPERANDS:
        yield from _weighted_sums(list(numbers), list(numbers.values()), targets)
    for (own, items), column in zip(inputs, columns, strict=True):
        aligned = [pair for pair in zip(column, targets, strict=True) if own == kind != "n" and _are_as_long(*pair)]
        if not are_most(len(aligned), len(targets)):
            continue
        for places in _DEALS:
            yield reduce(partial(call, "concat", costs.CONCAT), (_pile(items, len(places), own) for own in places))
        yield from _substitution(items, aligned)
        yield from _substitution(call("reverse", costs.WRAPPER, items), [(one[::-1], other) for one, other in aligned])


def _are_as_long(items: tuple[object, ...], target: tuple[object, ...] | None) -> bool:
    return target is not None and len(items) == len(target)


def _substitution(items: Program, aligned: Sequence[tuple[Column, Column]]) -> Iterator[Program]:
    """Each item is replaced by that which most often stands in its place, as in a cipher or a strand's complement."""
    opposite = defaultdict[object, Counter[object]](Counter)
    for question, answer in aligned:
        for item, replacement in zip(question, answer, strict=True):
            opposite[item][replacement] += 1
    table = {item: counts.most_common(1)[0][0] for item, counts in opposite.items()}
    agreeing = sum(opposite[item][replacement] for item, replacement in table.items())
    is_usual = are_most(agreeing, sum(counts.total() for counts in opposite.values()))
    if is_usual and agreeing >= _LEAST_USES * len(table) and len(set(table.values())) > 1:
        body = call("lookup", costs.LOOKUP, loop_input(1, "item"), Program("table", (), table, len(table)))
        yield call("each", costs.LOOP, items, body, parameter=1)


def _weighted_sums(numbers: Sequence[Program], columns: Sequence[Column], targets: Column) -> Iterator[Program]:
    """Whole multiples of the operands and a constant, by least squares on a few rows at a time."""
    rows = [row for row in zip(*columns, targets, strict=True) if None not in row]
    rows = [row for row in rows if max(map(abs, row)) <= _LARGEST_SOLVED]
    size = len(numbers) + 1 + _SPARE_ROWS
    for start in range(0, len(rows) - size + 1, size)[:_MOST_SOLVED]:
        group = np.array(rows[start : start + size], float)
        terms = np.column_stack([group[:, :-1], np.ones(size)])
        weights = np.linalg.lstsq(terms, group[:, -1])[0].round()
        if weights[:-1].any() and np.array_equal(terms @ weights, group[:, -1]):
            *factors, offset = map(int, weights)
            parts = [_times(factor, number) for factor, number in zip(factors, numbers, strict=True) if factor]
            yield reduce(partial(call, "add", costs.CONCAT), [*parts, constant(offset)] if offset else parts)
            return


def _times(factor: int, number: Program) -> Program:
    return number if factor == 1 else call("multiply", costs.CONCAT, constant(factor), number)
