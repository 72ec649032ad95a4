"""A language as small automata that are joined by “and” and “or”, searched for one at a time.

Two independent demands make an automaton with the product of their states, in which hill climbing would have to find
each demand once for every state of the other. Here each factor is fitted to just the lines whose label it decides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ritornel.rules.automaton.climbing import LEAST_SAVING, Budget, grown, pruned
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.label_objective import LabelObjective
from ritornel.rules.automaton.tables import SINK, START, Acceptor, single_state

_MOST_FACTORS = 5
_MOST_STATES = 300  # in the product
_PATIENCE = 2  # rounds of all the proposals that may fail in a row
_PROPOSAL_SHARE = 0.4  # of the budget that is left
# To leave a local optimum, the mistaken lines are given this share of all the weight, but no more than so much each.
_MISTAKES_SHARE = 0.25
_MOST_WEIGHT = 8


class Factor(NamedTuple):
    acceptor: Acceptor
    joined_by: np.ufunc  # to all that come before it: np.logical_and, or np.logical_or


Formula = Sequence[Factor]


def product(formula: Formula) -> Acceptor | None:
    """One automaton for the whole, unless it would be too large."""
    whole = formula[0].acceptor
    for (table, is_final), joined_by in formula[1:]:
        pairs = [(SINK, SINK), (START, START)]
        numbers = {pair: number for number, pair in enumerate(pairs)}
        rows = []
        for first, second in pairs:  # which grows
            targets = list(zip(whole.table[first].tolist(), table[second].tolist(), strict=True))
            for pair in dict.fromkeys(targets):
                if pair not in numbers:
                    numbers[pair] = len(pairs)
                    pairs.append(pair)
            rows.append([numbers[pair] for pair in targets])
            if len(pairs) > _MOST_STATES:
                return None
        firsts, seconds = np.array(pairs).T
        whole = Acceptor(np.array(rows), joined_by(whole.is_final[firsts], is_final[seconds]))
    return whole


def description_bits(formula: Formula) -> float:
    return sum(shortest_bits(factor.acceptor.table) for factor in formula)


class FactorSearch:
    def __init__(self, objective: LabelObjective, budget: Budget) -> None:
        """`objective` is a strict one."""
        self._objective = objective
        self._budget = budget
        self._rng = np.random.default_rng(budget.job.seed)
        self._nothing = Acceptor(single_state(len(objective.corpus.vocabulary) - 1), np.zeros(START + 1, bool))

    def first(self, budget: Budget) -> Formula:
        return self._refitted([Factor(self._nothing, np.logical_and)], 0, budget)

    def improved(self, formula: Formula) -> Formula:
        """Until no line is mistaken, or nothing helps."""
        corrected = self._corrected(formula)
        return corrected if self.mistakes(corrected).any() else self._tightened(corrected)

    def _tightened(self, formula: Formula) -> Formula:
        """Once the labels fit, only rarity leads on, and a step gains too little of it unless the lines weigh more."""
        weights = np.full(len(self._objective.corpus), _MOST_WEIGHT)
        for index in range(len(formula)):
            with self._budget.share(_PROPOSAL_SHARE) as budget:
                formula = min(formula, self._refitted(formula, index, budget, weights), key=self.bits)
        return formula

    def _corrected(self, best: Formula) -> Formula:
        best_bits = self.bits(best)
        failed_rounds = 0
        while failed_rounds < _PATIENCE:
            failed_rounds += 1
            for propose in self._proposals(len(best)):
                if self._budget.is_spent or not self.mistakes(best).any():
                    return best
                with self._budget.share(_PROPOSAL_SHARE) as budget:
                    proposal = self._without_idle_factors(propose(best, budget=budget))
                bits = self.bits(proposal)
                if bits < best_bits - LEAST_SAVING:
                    best = proposal
                    best_bits = bits
                    failed_rounds = 0
        return best

    def _proposals(self, factors: int) -> Iterator[Callable[..., Formula]]:
        yield partial(self._extended, joined_by=np.logical_and)
        yield partial(self._extended, joined_by=np.logical_or)
        for index in range(factors):
            yield partial(self._shaken, index=index)
            yield partial(self._restarted, index=index)

    def bits(self, formula: Formula) -> float:
        whole = product(formula)
        if whole is None:
            return np.inf
        return description_bits(formula) + self._objective.bits_given(whole)

    def mistakes(self, formula: Formula) -> np.ndarray:
        return self._verdicts(formula) != self._objective.is_valid

    def _verdicts(self, formula: Formula) -> np.ndarray:
        verdicts = np.ones(len(self._objective.corpus), bool)
        for acceptor, joined_by in formula:
            verdicts = joined_by(verdicts, acceptor.accepts(self._objective.lines))
        return verdicts

    def _extended(self, formula: Formula, joined_by: np.ufunc, budget: Budget) -> Formula:
        """With a new factor. The others may have been doing a part of its work, so they are then fitted again."""
        if len(formula) == _MOST_FACTORS:
            return formula
        extended = self._restarted([*formula, Factor(self._nothing, joined_by)], len(formula), budget)
        if self.mistakes(extended).sum() >= self.mistakes(formula).sum():
            return formula
        for index in range(len(extended)):
            afresh = self._refitted(_with(extended, index, self._nothing), index, budget)
            extended = min(extended, self._refitted(extended, index, budget), afresh, key=self.bits)
        return extended

    def _shaken(self, formula: Formula, index: int, budget: Budget) -> Formula:
        mistakes = self.mistakes(formula)
        extra = min(_MISTAKES_SHARE / mistakes.mean(), _MOST_WEIGHT)
        return self._refitted(formula, index % len(formula), budget, weights=1 + extra * mistakes)

    def _restarted(self, formula: Formula, index: int, budget: Budget) -> Formula:
        """From a single state, with random weights as in the Bayesian bootstrap, so that it takes another way."""
        index %= len(formula)
        weights = self._rng.exponential(size=len(self._objective.corpus))
        return self._refitted(_with(formula, index, self._nothing), index, budget, weights)

    def _refitted(self, formula: Formula, index: int, budget: Budget, weights: np.ndarray | None = None) -> Formula:
        """With `weights`, the factor first grows as if the lines had those."""
        everything = self._nothing._replace(is_final=~self._nothing.is_final)
        if_accepted = self._verdicts(_with(formula, index, everything))
        if_rejected = self._verdicts(_with(formula, index, self._nothing))
        decided = np.flatnonzero(if_accepted != if_rejected)
        if not len(decided):
            return formula
        strict = self._objective.among(decided)
        lenient = replace(strict, strict=False)
        table = formula[index].acceptor.table
        if weights is not None:
            table = grown(table, replace(lenient, weights=weights[decided]), budget)
        table = pruned(grown(table, lenient, budget), strict, budget)
        return _with(formula, index, strict.acceptor(table))

    def _without_idle_factors(self, formula: Formula) -> Formula:
        for index in reversed(range(len(formula))):
            if len(formula) > 1:
                first, *others = [*formula[:index], *formula[index + 1 :]]
                formula = min(formula, [first._replace(joined_by=np.logical_and), *others], key=self.bits)
        return formula


def _with(formula: Formula, index: int, acceptor: Acceptor) -> Formula:
    return [*formula[:index], formula[index]._replace(acceptor=acceptor), *formula[index + 1 :]]
