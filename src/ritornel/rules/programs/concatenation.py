"""A sequence as pieces and constants, one after another: a shortest path through all the targets at once."""

import heapq
import math
from collections.abc import Sequence
from functools import reduce
from itertools import count, groupby
from operator import add, contains
from typing import NamedTuple

from ritornel.rules.programs.enumeration import Found, Meter, Rows, rows_where
from ritornel.rules.programs.language import Column, Program, call, constant, mapped, spelling_cost
from ritornel.rules.programs.primitives import Value

_LONGEST_PIECE, _MOST_ALIKE = 60, 150  # items of a list; pieces that are tried for one stretch of the longest target


class _Path(NamedTuple):
    rank: float  # its cost, less what spelling out the same stretch would cost
    order: int
    cost: float
    places: tuple[int, ...]
    steps: tuple[Value, ...]  # programs, and single items of constants


def concat(parts: Sequence[Program]) -> Program:
    return reduce(lambda first, second: call("concat", 1, first, second), parts)


def in_turn(program: Program) -> list[Program]:
    """The parts that `concat` put together."""
    return [part for one in program.arguments for part in in_turn(one)] if program.operation == "concat" else [program]


class Pieces:
    """The programs whose value stands somewhere in a target, with the rows on which it does."""

    def __init__(self, candidates: list[Found], targets: Column, meter: Meter, effort: float) -> None:
        wholes = [_stretches(target) if isinstance(target, tuple) else target for target in targets]
        found = [(rows_where(mapped(contains, [wholes, column])), column, one) for column, one in candidates]
        self._pieces = [piece for piece in found if piece[0] and piece[2].operation != "constant"]
        self._meter, self._effort, self.work = meter, effort, 0.0

    def _spend(self, work: float) -> None:
        self.work += work
        self._meter.spend(work)

    def walk(self, targets: Column, rows: Rows, bound: float, turn: int = 1) -> tuple[list[Program], Column | None]:
        """The cheapest parts that make up these rows' targets, read forwards or, if `turn` is -1, backwards.

        Failing that, the parts that pay best, and what they leave of each target.
        """
        chosen = sorted((row for row in range(len(targets)) if rows >> 8 * row & 1), key=lambda r: -len(targets[r]))
        texts = [targets[row][::turn] for row in chosen]
        usable: dict[Value, list[Found]] = {}
        for inside, column, program in self._pieces:
            if inside & rows == rows and program.cost < bound:
                usable.setdefault(column[chosen[0]][::turn], []).append((column, program))
        self._spend(len(self._pieces) / 3)
        lead, goal, order = texts[0], tuple(map(len, texts)), count(1)
        doubt = 1.5 if len(texts) == 1 else 1.0  # a constant is likelier once it has been seen twice
        rate, sizes = doubt * spelling_cost(lead) / max(1, len(lead)), sorted(set(map(len, usable)))
        best = _Path(0, 0, -1, (0,) * len(texts), ())
        frontier, cheapest = [best], {best.places: best.cost}
        most = self.work + min(self._effort / 2, 30_000) + 60 * len(lead) * len(texts) ** 0.5
        while frontier and self.work < most:
            path = heapq.heappop(frontier)
            if path.cost >= bound or path.cost > cheapest[path.places]:
                continue
            start, steps = path.places[0], []
            item = lead[start : start + 1]
            if item and all(text[at : at + 1] == item for text, at in zip(texts, path.places, strict=True)):
                opening = 2 * (not path.steps or isinstance(path.steps[-1], Program))
                steps.append((opening + doubt * spelling_cost(item), [at + 1 for at in path.places], item))
            stretches = (lead[start : start + size] for size in sizes if start + size <= len(lead))
            pieces = [piece for stretch in stretches for piece in usable.get(stretch, ())[:_MOST_ALIKE]]
            for column, program in pieces:
                ends = []
                for row, text, at in zip(chosen, texts, path.places, strict=True):
                    if text[at : (end := at + len(column[row]))] != column[row][::turn]:
                        break
                    ends.append(end)
                else:
                    steps.append((1 + program.cost, ends, program))
            self._spend(30 + 5 * len(pieces) + 3 * len(steps) * len(texts))
            for price, ends, step in steps:
                if (cost := path.cost + price) < min(bound, cheapest.get(places := tuple(ends), math.inf)):
                    rank, cheapest[places] = cost - rate * sum(ends) / len(texts), cost
                    heapq.heappush(frontier, new := _Path(rank, next(order), cost, places, (*path.steps, step)))
                    if places == goal:
                        best, bound = new._replace(rank=-math.inf), cost
                    else:  # what fits many targets is worth more than its length in one
                        best = min(best, new._replace(rank=cost - rate * sum(ends) / len(texts) ** 0.5))
        parts: list[Program] = []
        for is_piece, group in groupby(best.steps[::turn], key=lambda step: isinstance(step, Program)):
            run = list(group)
            parts += run if is_piece else [constant(reduce(add, run))]
        left = {row: text[at:][::turn] for row, text, at in zip(chosen, texts, best.places, strict=True)}
        return parts, None if best.places == goal else tuple(map(left.get, range(len(targets))))


def _stretches(items: tuple[Value, ...]) -> set[Value]:
    return {items[start : start + size] for start in range(len(items) + 1) for size in range(_LONGEST_PIECE)}
