"""A program that does not apply to some rows, and another for those: mixed formats, and defaults for missing values."""

from collections.abc import Iterator
from itertools import islice
from operator import eq

from ritornel.rules.programs import costs
from ritornel.rules.programs.language import Found, Program, call
from ritornel.rules.programs.rows import Rows, members, rows_where
from ritornel.rules.programs.specification import Specification

_MOST_DIVISIONS = 4  # of the rows, that are tried
_DEAREST_PIECE = 4.5  # some dearer one can be found that fails on just any rows
_SHARE = 0.5  # of the effort, for the second program


def fallbacks(goal: Specification) -> Iterator[Program]:
    if len(goal.given) < 2:
        return
    for rows, pieces in islice(_divisions(goal).items(), _MOST_DIVISIONS):
        rest = goal.rows & ~rows
        first = _only_for(goal, rows, pieces)
        if first is None:
            continue
        cost = costs.FALLBACK + (costs.LONE_FALLBACK if min(rows.bit_count(), rest.bit_count()) == 1 else 0)
        left = set(members(rest))
        targets = tuple(target if row in left else None for row, target in enumerate(goal.targets))
        second = goal.part(goal.kind, targets, cost + first.cost, _SHARE)
        if second:
            yield call("either", cost, first, second)


def _divisions(goal: Specification) -> dict[Rows, list[Found]]:
    """The pieces that stand in the target wherever they apply, by those rows. The cheapest come first."""
    found: dict[Rows, list[Found]] = {}
    for column, piece in goal.candidates:
        if None not in column or piece.cost > _DEAREST_PIECE:
            continue
        pairs = [(value, target) for value, target in zip(column, goal.targets, strict=True) if target is not None]
        if all(value is None or (value and value in target) for value, target in pairs):
            rows = rows_where(column) & goal.rows
            if rows != goal.rows and 2 * rows.bit_count() >= len(goal.given):
                found.setdefault(rows, []).append((column, piece))
    return found


def _only_for(goal: Specification, rows: Rows, pieces: list[Found]) -> Program | None:
    """The cheapest program that is right on these rows, and gives nothing on the others."""
    whole = next((piece for column, piece in pieces if rows_where(map(eq, column, goal.targets)) & rows == rows), None)
    if whole:
        return whole
    joined = goal.straight(rows)
    if joined and rows_where(value is not None for value in goal.bank.run(joined)) & goal.rows == rows:
        return joined
    return None
