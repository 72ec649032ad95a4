"""Random business processes, whose cases can be played and judged exactly.

A process is a tree. Its leaves are activities, of which some stand in two places; its nodes are sequences, exclusive
and inclusive choices, parallel branches, optional parts and loops. Two choices may be tied, so that an early one
settles a later one.
"""

import random
from functools import cache
from itertools import product
from typing import NamedTuple


class Node(NamedTuple):
    operator: str
    left: "Tree"
    right: "Tree"
    bias: float = 0.5  # the chance of the left branch, or of another round of a loop
    tie: int | None = None  # choices with the same number go the same way


Tree = Node | str  # the empty string is the empty process
_OPERATORS = {"then": 46, "xor": 22, "and": 18, "or": 4, "optional": 5, "loop": 5}
_BIASES = (0.5, 0.5, 0.5, 0.3, 0.1)
_TIES = 2


def planted(rng: random.Random, size: int, duplicates: float) -> Tree:
    """Of `size` leaves. That share of them repeat an earlier activity."""
    activities: list[str] = []

    def grown(leaves: int, operators: dict[str, int]) -> Tree:
        if leaves == 1:
            is_duplicate = activities and rng.random() < duplicates
            activities.append(rng.choice(activities) if is_duplicate else f"task{len(activities)}")
            return activities[-1]
        [operator] = rng.choices(list(operators), list(operators.values()))
        if operator == "optional":
            return Node("xor", "", grown(leaves, {"then": 1, "and": 1}), rng.choice(_BIASES))
        cut = leaves - 1 if operator == "loop" else rng.randrange(1, leaves)
        tie = rng.choice([*range(_TIES), None, None, None]) if operator == "xor" else None
        bias = 0.3 if operator == "loop" else rng.choice(_BIASES)
        return Node(operator, grown(cut, _OPERATORS), grown(leaves - cut, _OPERATORS), bias, tie)

    return grown(size, {"then": 1})


def played(tree: Tree, rng: random.Random) -> list[str]:
    def events(tree: Tree) -> list[str]:
        if isinstance(tree, str):
            return [tree] if tree else []
        operator, left, right, bias, _ = tree
        if operator == "or":
            operator = rng.choice(["xor", "xor", "and"])
        if operator == "xor":
            return events(left if rng.random() < bias else right)
        if operator == "loop":
            return events(left) + (events(right) + events(tree) if rng.random() < bias else [])
        first, second = events(left), events(right)
        if operator == "then":
            return first + second
        line = []
        while first and second:  # each branch is as likely to move, as in a Petri net
            line.append(rng.choice([first, second]).pop(0))
        return line + first + second

    return events(_settled(tree, tuple(rng.random() < 0.5 for _ in range(_TIES))))


def fits(tree: Tree, line: list[str]) -> bool:
    """By Antimirov's partial derivatives."""
    rests = {_settled(tree, ways) for ways in product([False, True], repeat=_TIES)}
    for activity in line:
        rests = {after for rest in rests for after in _after(rest, activity)}
    return any(map(_may_end, rests))


@cache
def _settled(tree: Tree, ways: tuple[bool, ...]) -> Tree:
    if isinstance(tree, str):
        return tree
    if tree.tie is not None:
        return _settled(tree.left if ways[tree.tie] else tree.right, ways)
    return tree._replace(left=_settled(tree.left, ways), right=_settled(tree.right, ways))


def _may_end(tree: Tree) -> bool:
    if isinstance(tree, str):
        return not tree
    if tree.operator in ("xor", "or"):
        return _may_end(tree.left) or _may_end(tree.right)
    return _may_end(tree.left) and (tree.operator == "loop" or _may_end(tree.right))


@cache
def _after(tree: Tree, activity: str) -> list[Tree]:
    """What may be left of it."""
    if isinstance(tree, str):
        return [""] if tree == activity else []
    operator, left, right, *_ = tree
    if operator == "loop":
        return _after(Node("then", left, Node("xor", "", Node("then", right, tree))), activity)
    rests: list[Tree] = []
    if operator in ("xor", "or"):
        rests += _after(left, activity) + _after(right, activity)
    if operator in ("and", "or"):
        rests += [Node("and", rest, right) for rest in _after(left, activity)]
        rests += [Node("and", left, rest) for rest in _after(right, activity)]
    if operator == "then":
        rests += [Node("then", rest, right) if rest else right for rest in _after(left, activity)]
        rests += _after(right, activity) if _may_end(left) else []
    return rests
