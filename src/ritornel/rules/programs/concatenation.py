"""A sequence as pieces and constants, one after another: a shortest path through all the targets at once."""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count, groupby
from operator import add, contains
from typing import NamedTuple

from ritornel.rules.programs import costs
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.language import Column, Found, Program, call, constant, mapped, spelling_cost
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.rows import Rows, members, rows_where
from ritornel.rules.programs.settings import SETTINGS

# The steps of effort that the parts of a path search take.
_PIECES_PER_STEP = 3
_STEPS_PER_NODE = 30
_STEPS_PER_PIECE = 5
_STEPS_PER_EDGE_AND_ROW = 3
#: In a single example, a letter that stands alone is likelier an initial than a constant, which costs so much more.
_LONE_INITIAL = 4


def concat(parts: Sequence[Program]) -> Program:
    return reduce(lambda first, second: call("concat", costs.CONCAT, first, second), parts)


def in_turn(program: Program) -> list[Program]:
    """The parts that `concat` put together."""
    if program.operation != "concat":
        return [program]
    return [part for argument in program.arguments for part in in_turn(argument)]


class _Path(NamedTuple):
    rank: float  # its cost, less what spelling out the same stretch would cost
    order: int  # of discovery, which breaks ties
    cost: float
    places: tuple[int, ...]  # how far it has come in each target
    steps: tuple[Value, ...]  # programs, and single items of constants

    @property
    def in_a_constant(self) -> bool:
        return bool(self.steps) and not isinstance(self.steps[-1], Program)

    @property
    def node(self) -> tuple[tuple[int, ...], bool]:
        """Paths to the same places differ in what comes next: a constant is cheaper to go on with than to open."""
        return self.places, self.in_a_constant


class _Edge(NamedTuple):
    cost: float
    places: tuple[int, ...]
    step: Value


class Pieces:
    """The programs whose value stands somewhere in a target, with the rows on which it does."""

    def __init__(self, candidates: list[Found], targets: Column, meter: Meter, effort: float) -> None:
        wholes = [_stretches(target) if isinstance(target, tuple) else target for target in targets]
        self._pieces = []
        for column, program in candidates:
            rows = rows_where(mapped(contains, [wholes, column]))
            if rows and program.operation != "constant":
                self._pieces.append((rows, column, program))
        self._meter = meter
        self._effort = effort
        self.work = 0.0

    def _spend(self, work: float) -> None:
        self.work += work
        self._meter.spend(work)

    def walk(
        self, targets: Column, rows: Rows, bound: float, backwards: bool = False
    ) -> tuple[list[Program], Column | None]:
        """The cheapest parts that make up these rows' targets, and None.

        Failing that, the parts that pay best from the start or, `backwards`, from the end, and what they leave.
        """
        usable = [(column, one) for inside, column, one in self._pieces if inside & rows == rows and one.cost < bound]
        self._spend(len(self._pieces) / _PIECES_PER_STEP)
        graph = _Graph(targets, rows, usable, backwards)
        path = self._best_path(graph, bound)
        return graph.parts(path), None if path.places == graph.goal else graph.remainder(path, len(targets))

    def _best_path(self, graph: "_Graph", bound: float) -> _Path:
        """Best-first search, in which a path ranks by what it saves over spelling the targets out."""
        rows = len(graph.texts)
        lead = graph.texts[0]
        cost_per_item = graph.constant_factor * spelling_cost(lead) / max(1, len(lead))
        allowance = min(self._effort / 2, SETTINGS.path_effort)
        most_work = self.work + allowance + SETTINGS.path_effort_per_character * len(lead) * rows**0.5
        order = count(1)
        best = _Path(0, 0, -costs.CONCAT, (0,) * rows, ())  # the first part needs no joint
        frontier = [best]
        cheapest = {best.node: best.cost}
        while frontier and self.work < most_work:
            path = heapq.heappop(frontier)
            if path.cost >= bound or path.cost > cheapest[path.node]:
                continue
            pieces = graph.pieces_at(path.places[0])
            edges = list(graph.edges(path, pieces))
            self._spend(_STEPS_PER_NODE + _STEPS_PER_PIECE * len(pieces) + _STEPS_PER_EDGE_AND_ROW * len(edges) * rows)
            for edge in edges:
                cost = path.cost + edge.cost
                node = edge.places, not isinstance(edge.step, Program)
                if cost >= min(bound, cheapest.get(node, math.inf)):
                    continue
                cheapest[node] = cost
                saved = cost_per_item * sum(edge.places)
                longer = _Path(cost - saved / rows, next(order), cost, edge.places, (*path.steps, edge.step))
                heapq.heappush(frontier, longer)
                if edge.places == graph.goal:
                    best = longer._replace(rank=-math.inf)
                    bound = cost
                else:  # what fits many targets is worth more than its length in one
                    best = min(best, longer._replace(rank=cost - saved / rows**0.5))
        return best


class _Graph:
    """Its nodes are a place in each target, and its edges are the pieces and items that all of them have there."""

    def __init__(self, targets: Column, rows: Rows, pieces: list[Found], backwards: bool) -> None:
        self._direction = -1 if backwards else 1
        self._rows = sorted(members(rows), key=lambda row: -len(targets[row]))  # the longest target leads
        self.texts = [targets[row][:: self._direction] for row in self._rows]
        self.goal = tuple(map(len, self.texts))
        self.constant_factor = SETTINGS.lone_constant if len(self.texts) == 1 else 1.0
        # Places in the text of a single example, where nothing else tells a constant from a coincidence.
        self._initials: set[int] = set()
        self._inside_words: set[int] = set()
        if len(targets) == 1:
            self.constant_factor = SETTINGS.only_constant
            if isinstance(targets[0], str):
                self._initials = {letter.start() for letter in re.finditer(r"\b\w\b", self.texts[0])}
                self._inside_words = {letter.start() for letter in re.finditer(r"\B[^\W\d]", self.texts[0])}
        self._by_lead: dict[Value, list[Found]] = {}
        for column, program in pieces:
            self._by_lead.setdefault(column[self._rows[0]][:: self._direction], []).append((column, program))
        self._sizes = sorted(set(map(len, self._by_lead)))

    def pieces_at(self, start: int) -> list[Found]:
        """Those that the leading target has at this place."""
        lead = self.texts[0]
        stretches = (lead[start : start + size] for size in self._sizes if start + size <= len(lead))
        return [piece for stretch in stretches for piece in self._by_lead.get(stretch, ())[: SETTINGS.most_alike]]

    def edges(self, path: _Path, pieces: list[Found]) -> Iterator[_Edge]:
        items = [text[place : place + 1] for text, place in zip(self.texts, path.places, strict=True)]
        if items[0] and items.count(items[0]) == len(items):
            opening = 0 if path.in_a_constant else costs.CONCAT + costs.CONSTANT
            cost = opening + self.constant_factor * spelling_cost(items[0])
            if path.places[0] in self._initials:
                cost += _LONE_INITIAL
            yield _Edge(cost, tuple(place + 1 for place in path.places), items[0])
        if path.in_a_constant and path.places[0] in self._inside_words:
            return  # a word that begins as a constant is one to its end
        for column, program in pieces:
            ends = []
            for row, text, place in zip(self._rows, self.texts, path.places, strict=True):
                end = place + len(column[row])
                if text[place:end] != column[row][:: self._direction]:
                    break
                ends.append(end)
            else:
                yield _Edge(costs.CONCAT + program.cost, tuple(ends), program)

    def parts(self, path: _Path) -> list[Program]:
        parts: list[Program] = []
        for is_piece, group in groupby(path.steps[:: self._direction], key=lambda step: isinstance(step, Program)):
            steps = list(group)
            parts += steps if is_piece else [constant(reduce(add, steps))]
        return parts

    def remainder(self, path: _Path, rows: int) -> Column:
        left: list[Value] = [None] * rows
        for row, text, place in zip(self._rows, self.texts, path.places, strict=True):
            left[row] = text[place:][:: self._direction]
        return tuple(left)


def _stretches(items: tuple[Value, ...]) -> set[Value]:
    return {items[start : start + size] for start in range(len(items) + 1) for size in range(SETTINGS.longest_piece)}
