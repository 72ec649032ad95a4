"""Top-down deduction: each strategy guesses the outermost form of a program, and sets goals for its parts."""

from collections.abc import Iterator
from contextlib import suppress

from ritornel.rules.programs import conditions, fallbacks, inverses, loops
from ritornel.rules.programs.effort import SpentError
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, add_twin
from ritornel.rules.programs.settings import SETTINGS
from ritornel.rules.programs.specification import Specification

_MOST_TWINS = 8  # of the best program, beside the latest


def deduce(bank: Bank, kind: str, targets: Column, effort: float, bound: float) -> Program | None:
    """For a text, a plain search goes first: it is so much quicker that it can look further, and it sets a bound."""
    plain = None
    if kind == "t":
        plain = Goal(bank, kind, targets, SETTINGS.plain_effort * effort, bound, plain=True).solve()
    goal = Goal(bank, kind, targets, effort, bound)
    if plain:
        goal.consider(plain)
    return goal.solve()


class Goal(Specification):
    """A branch-and-bound search for one specification: each program that is found lowers the bound for the rest."""

    best: Program | None = None

    def solve(self, peel: bool = True, whole: bool = True) -> Program | None:
        """`peel` lets it explain the ends of a sequence apart from its middle. A part is not the `whole`."""
        self.branching = True
        with suppress(SpentError):  # what has been found by then still counts
            straight = self.straight(self.rows)
            if straight:
                self.consider(straight)
            for strategy in self._strategies(peel and self.is_sequence, whole):
                if self.given and self.bound > self.bank.level + 1:  # or enumeration has tried all that is cheaper
                    for program in strategy:
                        self.consider(program)
        return self.best

    def _strategies(self, peel: bool, whole: bool) -> Iterator[Iterator[Program]]:
        if self.plain and whole:
            yield conditions.cases(self)
            yield fallbacks.fallbacks(self)
        if peel and self.kind == "t":  # a text often has fixed words round it
            yield inverses.middles(self)
        if self.plain:
            yield inverses.tables(self)
        else:
            yield inverses.undone(self)
            yield inverses.tables(self)
            if self.is_sequence:
                yield loops.maps(self)
                yield loops.selections(self)
            yield conditions.conditions(self)
        if peel and self.kind != "t":  # and a list seldom has fixed items
            yield inverses.middles(self)

    def consider(self, program: Program) -> None:
        """Keep it as the best so far or, if it is nearly as cheap, as a twin of that."""
        if program.cost < self.bound:
            if self.best:
                add_twin(program, self.best, SETTINGS.wide_twin_margin)
            self.best = program
            self.bound = program.cost
        elif self.best and program.cost <= self.bound + 1 and program is not self.best:
            self.best.twins = (*self.best.twins[:_MOST_TWINS], program)

    def part(
        self, kind: str, targets: Column, spent: float, share: float, bank: Bank | None = None, peel: bool = True
    ) -> Program | None:
        bank = bank or self.bank
        effort = self.effort * share
        bound = self.bound - spent
        if effort < SETTINGS.fewest_tries * bank.weight or bound <= 1:
            return None
        return Goal(bank, kind, targets, effort, bound, self.plain).solve(peel, whole=False)
