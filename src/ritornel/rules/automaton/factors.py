"""A language as small automata that are joined by “and” and “or”, searched for one at a time.

Two independent demands make an automaton with the product of their states, in which hill climbing would have to find
each demand once for every state of the other. Here each factor is fitted to just the lines whose label it decides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from ritornel.rules.automaton.climbing import LEAST_SAVING, Budget, grown, pruned
from ritornel.rules.automaton.demands import ListStyle, best_demand
from ritornel.rules.automaton.description import column_groups, shortest_bits
from ritornel.rules.automaton.label_objective import LabelObjective
from ritornel.rules.automaton.tables import SINK, START, Acceptor, single_state

_MOST_FACTORS = 7
_FEW_SYMBOLS = 5  # of which every subset is tried as a tier
_MOST_STATES = 300  # in the product
_PATIENCE = 13  # proposals that may fail in a row
# A demand that decides many lines may hide the true ones, so lists of only prohibitions or only permissions are tried.
_EXACT_LISTS = ListStyle(), ListStyle(decides=(False,)), ListStyle(decides=(True,))
_OTHER_LISTS = ListStyle(wrong_bits=6), ListStyle(most=1)  # for some wrong labels, and for much that is not plain
_DEMAND_WORK = 800  # steps for each symbol, that take as long as finding one demand
_PROPOSAL_SHARE = 0.4  # of the budget that is left
# To leave a local optimum, the mistaken lines are given this share of all the weight, but no more than so much each.
_MISTAKES_SHARE = 0.25
_MOST_WEIGHT = 8


class Factor(NamedTuple):
    acceptor: Acceptor
    joined_by: np.ufunc  # to all that come before it: np.logical_and, or np.logical_or
    bits: float | None = None  # of a plain demand, which is shorter to say than its table


Formula = Sequence[Factor]


def product(formula: Formula) -> Acceptor | None:
    """One automaton for the whole, unless it would be too large."""
    whole = formula[0].acceptor
    for (table, is_final), joined_by, _ in formula[1:]:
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
        whole = Acceptor(np.array(rows), joined_by(whole.is_final[firsts], is_final[seconds])).reduced()
    return whole


def description_bits(formula: Formula) -> float:
    return sum(factor.bits or shortest_bits(factor.acceptor.table) for factor in formula)


class FactorSearch:
    def __init__(self, objective: LabelObjective, budget: Budget) -> None:
        """`objective` is a strict one."""
        self._objective = objective
        self._budget = budget
        self._rng = np.random.default_rng(budget.job.seed)
        self._nothing = Acceptor(single_state(len(objective.corpus.vocabulary) - 1), np.zeros(START + 1, bool))

    def first(self, budget: Budget) -> Formula:
        return self._refitted([Factor(self._nothing, np.logical_and)], 0, budget)

    def corrected(self, best: Formula, is_settled: Callable[[Acceptor], bool]) -> Formula:
        """Until no line is mistaken, its automaton `is_settled` all the same, or nothing helps."""
        best_bits = self.bits(best)
        failures = 0
        for propose in self._proposals():
            whole = product(best)
            is_done = not self.mistakes(best).any() or (whole is not None and is_settled(whole))
            if is_done or self._budget.is_spent or failures == _PATIENCE:
                break
            with self._budget.share(_PROPOSAL_SHARE) as budget:
                proposal = self._without_idle_factors(propose(best, budget=budget))
            bits = self.bits(proposal)
            failures += 1
            if bits < best_bits - LEAST_SAVING:
                best = proposal
                best_bits = bits
                failures = 0
        return best

    def _of_plain_demands(self, rival: Formula, style: ListStyle, budget: Budget) -> Formula:
        """A decision list: each demand settles some of the lines that are left, and hill climbing takes the rest."""
        tiers = _tiers(rival)
        left = self._objective
        formula = [Factor(self._nothing, np.logical_and)]
        for _ in range(style.most):
            demand = None if budget.is_spent else best_demand(left.corpus, left.is_valid, tiers, style)
            budget.steps -= _DEMAND_WORK * len(left.corpus.ids)
            if demand is None:
                break
            decided = product([Factor(acceptor, np.logical_and) for acceptor in demand.acceptors])
            if decided is None:
                break
            if demand.decides:
                formula.insert(1, Factor(decided, np.logical_or, demand.bits))
            else:
                formula.insert(1, Factor(decided.complement(), np.logical_and, demand.bits))
            left = left.among(np.flatnonzero(~decided.accepts(left.lines)))
        return self._refitted(formula, 0, budget) if len(formula) > 1 else rival

    def tightened(self, formula: Formula) -> Formula:
        """Once the labels fit, plain demands may still be shorter. Beyond that, only rarity leads on.

        A step gains too little rarity unless the lines weigh more.
        """
        for style in _EXACT_LISTS:
            with self._budget.share(_PROPOSAL_SHARE) as budget:
                plain = self._without_idle_factors(self._of_plain_demands(formula, style, budget))
            formula = min(formula, plain, key=self.bits)
        weights = np.full(len(self._objective.corpus), _MOST_WEIGHT)
        for index in range(len(formula)):
            with self._budget.share(_PROPOSAL_SHARE) as budget:
                formula = min(formula, self._refitted(formula, index, budget, weights), key=self.bits)
        return formula

    def _proposals(self) -> Iterator[Callable[..., Formula]]:
        """Without end. An index stands for its remainder by the number of factors."""
        for style in *_EXACT_LISTS, *_OTHER_LISTS:
            yield partial(self._of_plain_demands, style=style)
        for index in count():
            yield partial(self._extended, joined_by=np.logical_and)
            yield partial(self._extended, joined_by=np.logical_or)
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
        for acceptor, joined_by, _ in formula:
            verdicts = joined_by(verdicts, acceptor.accepts(self._objective.lines))
        return verdicts

    def _extended(self, formula: Formula, joined_by: np.ufunc, budget: Budget) -> Formula:
        """With a new factor. The others may have been doing a part of its work, so they are then fitted again."""
        if len(formula) >= _MOST_FACTORS:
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
        everything = self._nothing.complement()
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


def _tiers(formula: Formula) -> list[np.ndarray]:
    """All the symbols; and subsets of those that the formula does not treat as it does most."""
    table = np.vstack([factor.acceptor.table for factor in formula])
    everything = np.arange(table.shape[1])
    groups = column_groups(table)
    telling = everything if len(everything) <= _FEW_SYMBOLS else np.flatnonzero(groups != np.bincount(groups).argmax())
    sizes = range(2, len(telling) + 1) if len(telling) <= _FEW_SYMBOLS else [len(telling)]
    subsets = {tuple(everything), *(subset for size in sizes for subset in combinations(telling, size))}
    return [np.isin(everything, subset) for subset in sorted(subsets)]


def _with(formula: Formula, index: int, acceptor: Acceptor) -> Formula:
    return [*formula[:index], Factor(acceptor, formula[index].joined_by), *formula[index + 1 :]]
