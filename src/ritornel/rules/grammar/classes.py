"""Which symbols can stand for each other, and which uses of one bracket hold different things."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise

import numpy as np

from ritornel.rules.export.expressions import Name, Text
from ritornel.rules.grammar.nesting import Body, Bracket, Forest, Shapes
from ritornel.rules.grammar.tokens import SPACE, Item, Symbol

Classes = Sequence[Sequence[Symbol]]

_NEIGHBOUR_BITS = 4.0  # to say that one class may follow another
_SEPARATORS = ("", ",", ";")  # which stand between operands as operators do, but only in some brackets
_HARDLY = 0.1  # a mark is missing from one use of a bracket if it is so many times as common as in another
_SURELY_MISSING = 10  # examples in which a mark would have shown, for its absence to set a use of a bracket apart


def damped(times: int) -> float:
    """How much it counts that one example does something so many times. Real files repeat themselves."""
    return math.log2(1 + times)


def symbol_classes(bodies: Sequence[Body], shapes: Shapes, free_layout: bool) -> list[list[Symbol]]:
    """Joins two classes at a time, while that shortens the list of which may follow which, and the data under it."""
    uses = Counter[tuple[Hashable, Hashable, int]]()
    for body in bodies:
        symbols = [("start", body.key), *(item.symbol for item in body.items), ("end", body.key)]
        uses.update((first, second, body.example) for first, second in pairwise(symbols))
    members = [[own] for own in dict.fromkeys(own for use in uses for own in use[:2])]
    numbers = {own: number for number, (own,) in enumerate(members)}
    counts = np.zeros((len(members), len(members)))
    for (first, second, _), times in uses.items():
        counts[numbers[first], numbers[second]] += damped(times)

    while True:
        are_symbols = np.array(list(map(_are_symbols, members)))
        may_join = np.triu(np.outer(are_symbols, are_symbols), 1) & ~_unlike(members, shapes, free_layout)
        savings = np.where(may_join, _savings(counts), 0)
        kept, gone = np.unravel_index(savings.argmax(), savings.shape)
        if savings[kept, gone] <= 0:
            return [[own for own in group if isinstance(own, Symbol)] for group in members if _are_symbols(group)]
        members[kept] += members.pop(gone)
        counts[kept] += counts[gone]
        counts[:, kept] += counts[:, gone]
        counts = np.delete(np.delete(counts, gone, 0), gone, 1)


def _are_symbols(group: Sequence[Hashable]) -> bool:
    """The others are the starts and ends of bodies."""
    return isinstance(group[0], Symbol)


def is_operand(group: Sequence[Hashable]) -> bool:
    return any(isinstance(own, Name) for own in group)


def is_mark(symbol: Hashable) -> bool:
    return isinstance(symbol, Text) and not any(map(str.isalnum, symbol.text))


def is_keyword(symbol: Hashable) -> bool:
    return isinstance(symbol, Text) and not is_mark(symbol)


def is_separator(symbol: Hashable) -> bool:
    return isinstance(symbol, Text) and symbol.text.strip() in _SEPARATORS


def _unlike(members: Sequence[Sequence[Hashable]], shapes: Shapes, free_layout: bool) -> np.ndarray:
    """A mark never stands for an operand, nor in files for a keyword. Separators and a bracket's rules stay apart."""
    operands = np.array([is_operand(group) for group in members])
    marks = np.array([any(map(is_mark, group)) for group in members])
    separators = np.array([is_separator(group[0]) for group in members])
    apart = ~marks if free_layout else operands
    unlike = np.outer(apart, marks) | np.outer(marks, apart) | separators | separators[:, None]
    for shape in set(shapes.values()):
        holders = np.array(
            [any(shapes.get(own) == shape for own in group if isinstance(own, Name)) for group in members]
        )
        unlike |= np.outer(holders, holders)
    return unlike


def _savings(counts: np.ndarray) -> np.ndarray:
    """In bits, for each two classes, if after each class the allowed ones come in their overall proportions."""
    follows = (counts > 0).astype(float)
    visits = counts.sum(1)
    weights = counts.sum(0)
    masses = np.maximum(follows @ weights, 1)  # nothing follows an end
    joint_masses = masses[:, None] + masses - (follows * weights) @ follows.T
    # Each of the two now allows the other's followers, and whatever allowed one of them allows both.
    wider_after = visits[:, None] * np.log2(joint_masses / masses[:, None])
    wider_before = follows.T @ ((1 - follows) * visits[:, None] * np.log2(1 + weights / masses[:, None]))
    costs = wider_after + wider_before
    shared = follows @ follows.T + follows.T @ follows
    return _NEIGHBOUR_BITS * shared - costs - costs.T


def split_brackets(forest: Forest, classes: Classes, free_layout: bool) -> None:
    """Gives a bracket several rules if it holds other marks after some classes, as a call's has commas.

    In files, likewise if it holds other marks whenever it holds its own kind, as a group of blocks does.
    """
    class_of = {symbol: number for number, group in enumerate(classes) for symbol in group}
    uses: dict[Name, dict[Hashable, list[tuple[int, Item]]]] = defaultdict(lambda: defaultdict(list))
    for body in forest.bodies():
        before = None
        for item in body.items:
            if isinstance(item.symbol, Name) and isinstance(forest.shapes.get(item.symbol), Bracket):
                nests = free_layout and any(own.symbol == item.symbol for own in item.bodies[0])
                uses[item.symbol][before, nests].append((body.example, item))
            if item.symbol != SPACE:
                before = class_of[item.symbol]
    # Lists in files may well have one item or none by habit.
    marks = {own: class_of[own] for own in class_of if is_mark(own) and not (free_layout and own == Text(","))}
    for rule, by_context in uses.items():
        groups = _joined_unless_unlike(list(by_context.values()), marks)
        for group in sorted(groups, key=len, reverse=True)[1:]:
            own_rule = forest.new_rule(forest.shapes[rule])
            for _, item in group:
                item.symbol = own_rule


def _joined_unless_unlike(
    groups: list[list[tuple[int, Item]]], marks: dict[Symbol, int]
) -> list[list[tuple[int, Item]]]:
    def shares(group: list[tuple[int, Item]]) -> dict[int, float]:
        """Of its brackets, how many hold each class of marks."""
        held = ({marks[own.symbol] for own in item.bodies[0] if own.symbol in marks} for _, item in group)
        return {mark: times / len(group) for mark, times in Counter(mark for own in held for mark in own).items()}

    while len(groups) > 1:
        held = [shares(group) for group in groups]
        filled = [Counter(example for example, item in group if item.bodies[0]) for group in groups]
        sizes = [sum(map(damped, examples.values())) or 1 for examples in filled]
        missing = np.zeros((len(groups), len(groups)))
        for one, other in np.ndindex(missing.shape):
            share = max(
                (share for mark, share in held[one].items() if held[other].get(mark, 0) < _HARDLY * share), default=0
            )
            missing[one, other] = share * min(sizes[one], sizes[other])
        unlike = np.maximum(missing, missing.T)
        alike = [pair for pair in combinations(range(len(groups)), 2) if unlike[pair] < _SURELY_MISSING]
        if not alike:
            break
        kept, gone = min(alike, key=lambda pair: unlike[pair] / min(sizes[own] for own in pair))
        groups[kept] += groups.pop(gone)
    return groups
