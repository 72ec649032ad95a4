"""Inverse semantics: guess a program's last operation, and deduce from the targets what its arguments must give."""

from collections.abc import Iterator
from itertools import compress, islice
from operator import add, sub

from ritornel.rules.programs import costs
from ritornel.rules.programs.concatenation import concat
from ritornel.rules.programs.language import Column, Program, call, constant, item_kind, mapped, spelling_cost
from ritornel.rules.programs.primitives import PRIMITIVES
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.primitives.sequences import split
from ritornel.rules.programs.settings import SETTINGS
from ritornel.rules.programs.specification import Specification

_FEWEST_OPERANDS = 20  # that are tried in undoing arithmetic, beside the cheapest third of all


def middles(goal: Specification) -> Iterator[Program]:
    """Whatever is found for the start and the end of the targets, and a search of its own for what lies between."""
    if len(goal.given) < 2:
        return
    head = _common_prefix(goal.given)
    tail = _common_prefix([target[len(head) :][::-1] for target in goal.given])[::-1]
    between = goal.of_each_target(lambda target: target[len(head) : len(target) - len(tail)])
    fixed_start = [constant(head)] if head else []
    fixed_end = [constant(tail)] if tail else []
    options = [(fixed_start, between, fixed_end, SETTINGS.fixed_ends_share)]
    start, rest = goal.pieces.walk(goal.targets, goal.rows, goal.bound)
    if rest:
        end, middle = goal.pieces.walk(rest, goal.rows, goal.bound, backwards=True)
        if middle and middle != between:
            options.append((start, middle, end, SETTINGS.computed_ends_share))
    for start, middle, end, share in options:
        if start or end:
            spent = sum(costs.CONCAT + part.cost for part in start + end)
            found = goal.part(goal.kind, middle, spent, share, peel=False)
            if found:
                yield concat([*start, found, *end])


def _common_prefix(sequences: list[Value]) -> Value:
    size = 0
    for items in zip(*sequences, strict=False):
        if len(set(items)) > 1:
            break
        size += 1
    return sequences[0][:size]


def undone(goal: Specification) -> Iterator[Program]:
    """Undo the making of a list or a numeral, a joining, or arithmetic."""
    if goal.kind.startswith("["):
        yield from _uniform_lists(goal)
    if goal.kind == "t":
        yield from _numerals(goal)
    if goal.is_sequence and len(goal.given) > 1:
        yield from _joinings(goal)
    if goal.kind == "n":
        yield from _arithmetic(goal)


def _uniform_lists(goal: Specification) -> Iterator[Program]:
    """Each target is one item, once or several times."""
    if any(len(set(target)) > 1 for target in goal.given):
        return
    items = tuple(target[0] if target else None for target in goal.targets)
    item = goal.part(item_kind(goal.kind), items, costs.WRAPPER, share=1)
    if not item:
        return
    once = call("list", costs.WRAPPER, item)
    if all(len(target) == 1 for target in goal.given):
        yield once
        return
    times = goal.part("n", goal.of_each_target(len), item.cost + 2 * costs.WRAPPER, share=1)
    if times:
        yield call("repeat", costs.WRAPPER, once, times)


def _numerals(goal: Specification) -> Iterator[Program]:
    numbers = goal.of_each_target(lambda text: int(text) if str(int(text)) == text else None)
    found = goal.part("n", numbers, costs.WRAPPER, share=1) if numbers else None
    if found:
        yield call("text", costs.WRAPPER, found)


def _joinings(goal: Specification) -> Iterator[Program]:
    for mark, share in zip(goal.separators, SETTINGS.separator_shares, strict=False):
        lists = goal.of_each_target(lambda whole, at: split(whole, at) if whole else (), [mark] * len(goal.targets))
        found = goal.part(f"[{goal.kind}", lists, costs.WRAPPER + costs.CONSTANT, share, peel=False)
        if found:
            yield call("join", 0, found, constant(mark))


def _exact_quotient(whole: int, divisor: int) -> int | None:
    return None if whole % divisor else whole // divisor


def _arithmetic(goal: Specification) -> Iterator[Program]:
    """For each cheap operand, look up the other that the targets would need."""
    known: dict[Column, Program] = {}
    for column, program in goal.bank.cheapest("n", goal.effort):
        known.setdefault(tuple(compress(column, goal.wanted)), program)
    for column, operand in islice(known.items(), len(known) // 3 + _FEWEST_OPERANDS):
        for name, inverse in ("add", sub), ("subtract", add), ("multiply", _exact_quotient):
            needed = mapped(inverse, [goal.given, column])
            if None in needed:
                continue
            other = constant(needed[0]) if len(set(needed)) == 1 else known.get(needed)
            if other:
                operands = (other, operand) if name == "subtract" else (operand, other)
                yield call(name, PRIMITIVES[name].uses[0].cost, *operands)


def tables(goal: Specification) -> Iterator[Program]:
    """A target for each value of a key, where the keys recur."""
    most = SETTINGS.table_size * len(goal.given)
    if not 1 < len(set(goal.given)) <= most:
        return
    for kind in "n", "t":
        for column, key in goal.bank.cheapest(kind, goal.effort * SETTINGS.table_share):
            keys = list(compress(column, goal.wanted))
            table = dict(zip(keys, goal.given, strict=True))
            if len(table) <= most and None not in table and list(map(table.get, keys)) == goal.given:
                cost = len(table) + spelling_cost(table.values())  # the keys are in the examples
                if len(goal.targets) < SETTINGS.fewest_for_table and key.operation != "input":
                    cost += costs.BRANCH + costs.LONE_BRANCH
                yield call("lookup", costs.LOOKUP, key, Program("table", (), table, cost))
