"""Programs that are worth a try on a question's operands, and that enumeration would take long to reach."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, chain, combinations, pairwise, permutations

import numpy as np

from ritornel.rules.function.layout import are_most
from ritornel.rules.mealy.learning import learn
from ritornel.rules.mealy.machine import Trace, state_count
from ritornel.rules.mealy.programs import transducing
from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Column, Program, call, constant, loop_input
from ritornel.rules.programs.leaves import Leaf

MOST_OPERANDS = 4  # among more, one would often seem related by chance, and deduction would not get far

_STEP_COST = 3
_OF_TWO_NUMBERS = "gcd", "lcm", "distance", "larger", "smaller", "bits_and", "bits_or", "bits_xor"
_OF_MANY_NUMBERS = "gcd", "larger", "smaller", "bits_xor"
_DEALS = (1, 2), (2, 1), (1, 2, 3)  # the orders in which piles are picked up, after a list was dealt into them

_LEAST_USES = 5  # of an entry of a table, on average
_MOST_SUBSTITUTED = 40  # different items, if they are not replaced one for one
_MOST_STATES = 12  # of a Mealy machine that a sentence can still show
_LARGEST_SOLVED = 10**9  # number, so that floats hold a sum exactly
_SPARE_ROWS = 3  # beyond the unknowns, which must fit too
_MOST_SOLVED = 6  # groups of rows; damage spoils only some


def ready_made(inputs: Sequence[Leaf]) -> Iterator[Leaf]:
    """Steps that enumeration builds on. They would slow it down if it tried them on everything."""
    numbers = [program for kind, program in inputs if kind == "n"][:MOST_OPERANDS]
    for number in numbers:
        yield "n", call("root", _STEP_COST, number)
        yield "n", call("bit_length", _STEP_COST, number)
        yield "n", call("power", _STEP_COST, constant(2, cost=1), number)
    for pair in combinations(numbers, 2):
        yield from (("n", call(name, _STEP_COST, *pair)) for name in _OF_TWO_NUMBERS)
    if len(numbers) > 2:
        yield from (("n", reduce(partial(call, name, _STEP_COST), numbers)) for name in _OF_MANY_NUMBERS)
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
        if own != kind or kind == "n":
            continue
        if _aligned(column, targets):
            for places in _DEALS:
                yield reduce(partial(call, "concat", costs.CONCAT), (_pile(items, len(places), own) for own in places))
        yield from _substitution(items, column, targets)
        yield from _substitution(call("reverse", costs.WRAPPER, items), [own[::-1] for own in column], targets)


def transductions(
    inputs: Sequence[Leaf], columns: Sequence[Column], targets: Column, deadline: float
) -> Iterator[Program]:
    """Mealy machines that give an item of the answer for each item of a list, as a running sum modulo 3 does."""
    for (kind, items), column in zip(inputs, columns, strict=True):
        aligned = _aligned(column, targets) if kind == "[t" else []
        traces = [Trace(tuple(given), tuple(answer)) for given, answer in aligned]
        learned = learn(traces, deadline) if traces else None
        if learned is not None and state_count(learned.machine) <= _MOST_STATES:
            yield transducing(learned.machine, items, learned.bits)


def _aligned(column: Column, targets: Column) -> list[tuple[Column, Column]]:
    """The lists that are as long as their targets, with those; or none unless most are."""
    pairs = zip(column, targets, strict=True)
    aligned = [(items, target) for items, target in pairs if target is not None and len(items) == len(target)]
    return aligned if are_most(len(aligned), len(targets)) else []


def _widths(column: Column, targets: Column) -> dict[object, int]:
    """For each item, how many stand for it in the targets, by least squares."""
    items = list(dict.fromkeys(chain(*column)))
    if _aligned(column, targets):
        return dict.fromkeys(items, 1)
    rows = [(own, target) for own, target in zip(column, targets, strict=True) if target is not None]
    if not rows or not 0 < len(items) <= _MOST_SUBSTITUTED:
        return {}
    counts = np.array([[own.count(item) for item in items] for own, _ in rows])
    widths = np.linalg.lstsq(counts, np.array([len(target) for _, target in rows]))[0].round().clip(min=0)
    return dict(zip(items, map(int, widths), strict=True))


def _substitution(items: Program, column: Column, targets: Column) -> Iterator[Program]:
    """Each item is replaced by what most often stands in its place, as in a cipher, a code or a strand's complement."""
    widths = _widths(column, targets)
    opposite = defaultdict[object, Counter[Column]](Counter)
    for question, answer in zip(column, targets, strict=True) if widths else ():
        cuts = list(accumulate(map(widths.__getitem__, question), initial=0))
        if answer is not None and cuts[-1] == len(answer):
            for item, (start, end) in zip(question, pairwise(cuts), strict=True):
                opposite[item][answer[start:end]] += 1
    table = {item: counts.most_common(1)[0][0] for item, counts in opposite.items()}
    agreeing = sum(opposite[item][replacement] for item, replacement in table.items())
    is_usual = are_most(agreeing, sum(counts.total() for counts in opposite.values()))
    if not (is_usual and agreeing >= _LEAST_USES * len(table) and len(set(table.values())) > 1):
        return
    if all(set(own) <= {item} for item, own in table.items()) and len(set(widths.values()) - {0}) == 1:
        return  # items are only repeated or dropped, which the search says of novel ones too
    is_one_for_one = all(len(replacement) == 1 for replacement in table.values())
    entries = {item: replacement[0] for item, replacement in table.items()} if is_one_for_one else table
    cost = sum(map(len, table.values()))
    body = call("lookup", costs.LOOKUP, loop_input(1, "item"), Program("table", (), entries, cost))
    each = call("each", costs.LOOP, items, body, parameter=1)
    yield each if is_one_for_one else call("flatten", costs.WRAPPER, each)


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
