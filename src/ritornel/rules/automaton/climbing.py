"""Hill climbing on small automata, towards the shortest description of the automaton and the data together.

A language is all or nothing, so a step towards the right automaton seldom shortens the strict description. It does
make the states tell more about the data. So the search grows an automaton under a lenient objective, which counts
that, and then prunes it under the strict one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ritornel.fitting.job import Job
from ritornel.rules.automaton.moves import Tables, counters, detectors, flags, rewirings, splits
from ritornel.rules.automaton.tables import stacked

_BATCH = 64  # tables that are run at once; with more, their states no longer fit the processor's cache
LEAST_SAVING = 0.01  # bits
_GROWING_SHARE = 0.5  # of the budget that is left, so that some is there for pruning

Move = Callable[[np.ndarray, np.ndarray], Tables]


@dataclass
class Budget:
    """Counted in steps of an automaton, so that the result does not depend on the computer's speed."""

    job: Job
    steps: float

    @property
    def is_spent(self) -> bool:
        return self.steps <= 0 or self.job.out_of_time()

    @contextmanager
    def share(self, fraction: float) -> Iterator["Budget"]:
        """A part of what is left. What it does not spend comes back."""
        part = Budget(self.job, fraction * self.steps)
        self.steps -= part.steps
        yield part
        self.steps += part.steps


class View(NamedTuple):
    """A table as the moves see it."""

    table: np.ndarray  # with a column for each group of symbols
    groups: np.ndarray  # that of each symbol
    is_open: np.ndarray  # the arcs that are worth changing


class Objective(ABC):
    @abstractmethod
    def bits(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For each of a stack of tables."""

    @abstractmethod
    def work(self, tables: np.ndarray) -> int:
        """The steps that `bits` takes."""

    @abstractmethod
    def view(self, table: np.ndarray) -> View: ...

    @abstractmethod
    def trimmed(self, table: np.ndarray) -> np.ndarray:
        """Without the states that do not count."""

    def screen(self, table: np.ndarray) -> "Objective | None":  # noqa: ARG002
        """A cheaper estimate for the neighbours of `table`, by which most of them can be ruled out."""
        return None

    def bits_of(self, table: np.ndarray) -> float:
        return float(self.bits(table[None], np.arange(table.shape[1]))[0])


def grown(table: np.ndarray, lenient: Objective, budget: Budget) -> np.ndarray:
    with budget.share(_GROWING_SHARE) as own:
        return _climbed(table, lenient, [(rewirings, splits, flags, counters, detectors)], own)


def pruned(table: np.ndarray, strict: Objective, budget: Budget) -> np.ndarray:
    return _climbed(table, strict, [(rewirings,), (splits,)], budget)


def _climbed(table: np.ndarray, objective: Objective, tiers: Sequence[Sequence[Move]], budget: Budget) -> np.ndarray:
    """Steepest descent. A tier of moves is tried only where those before it have failed."""
    bits = objective.bits_of(table)
    tier = 0
    while tier < len(tiers) and not budget.is_spent:
        neighbour, neighbour_bits = _best_neighbour(table, objective, tiers[tier], budget)
        if neighbour_bits < bits - LEAST_SAVING:
            table = objective.trimmed(neighbour)
            bits = min(neighbour_bits, objective.bits_of(table))
            tier = 0
        else:
            tier += 1
    return table


def _best_neighbour(
    table: np.ndarray, objective: Objective, moves: Sequence[Move], budget: Budget
) -> tuple[np.ndarray, float]:
    view = objective.view(table)
    neighbours = (neighbour for move in moves for neighbour in move(view.table, view.is_open))
    screen = objective.screen(table)
    if screen is not None:
        neighbours = (own for _, own in _ranked(neighbours, view, screen, budget)[:_BATCH])
    ranked = _ranked(neighbours, view, objective, budget)
    if not ranked:
        return table, np.inf
    bits, best = ranked[0]
    return best[:, view.groups], bits


def _ranked(
    tables: Iterator[np.ndarray], view: View, objective: Objective, budget: Budget
) -> list[tuple[float, np.ndarray]]:
    """With their bits, the best first; as many as the budget pays for."""
    scored: list[tuple[float, np.ndarray]] = []
    unseen = _distinct(tables, view.table)
    while not budget.is_spent:
        batch = list(islice(unseen, _BATCH))
        if not batch:
            break
        stack = stacked(batch)
        scored += zip(objective.bits(stack, view.groups).tolist(), batch, strict=True)
        budget.steps -= objective.work(stack)
    return sorted(scored, key=lambda pair: pair[0])


def _distinct(tables: Tables, present: np.ndarray) -> Tables:
    seen = {present.tobytes()}
    for table in tables:
        key = table.tobytes()
        if key not in seen:
            seen.add(key)
            yield table
