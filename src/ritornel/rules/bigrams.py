"""The plainest predictor under a law of traces: what followed each activity, where the law allowed it.

An activity that is seldom allowed, but then always taken, deserves more weight than its count. So the weights are those
of Luce's choice model, fitted by Hunter's (2004) iteration with a gamma prior (Caron and Doucet 2012).
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Expected, Law, Symbol
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.chance import positions
from ritornel.rules.evidence import some_lines
from ritornel.rules.statistics import log_gamma

_SAMPLE = 10_000  # symbols, on which it is seen what a law allows
_ROUNDS = 20  # of the iteration
_PRIOR_CHOICES = np.geomspace(0.25, 256, 6)  # that an activity's weight in all states may be worth in a single one
_LEAST_RATE = 1e-9
_ANYTHING = Expected(frozenset(), all_but=True)


class _Offers(NamedTuple):
    """The different choices that a sample had. An outcome is numbered as the state to which it leads."""

    states: np.ndarray
    allowed: np.ndarray  # [offer, outcome]
    times: np.ndarray


def bigrams(corpus: Corpus, activities: Sequence[str], law: Law) -> Automaton:
    """Its states are the start, each of the `activities`, and any other symbol."""
    vocabulary = corpus.vocabulary
    states = len(activities) + 2
    state_after = np.full(len(vocabulary) + 1, states - 1)
    state_after[END] = 0
    state_after[vocabulary.look_up(activities)] = np.arange(1, states - 1)
    rows = corpus.ids.clip(max=len(vocabulary))
    counts = np.bincount(_sources(corpus, state_after) * states + state_after[rows], minlength=states**2)
    counts = counts.reshape(states, states)

    sample = some_lines(corpus, _SAMPLE)
    weights = _weights(counts, _offers(sample, _sources(sample, state_after), [END, *activities], law))

    # Other symbols, such as names, share the last outcome by their frequencies.
    times = np.bincount(rows, minlength=len(state_after))
    shares = times / np.bincount(state_after, times, states).clip(min=1)[state_after]
    occurs = counts[:, state_after] > 0
    occurs |= state_after < states - 1
    sources, rows = np.nonzero(occurs & (times > 0))
    arcs = np.stack([rows, sources, state_after[rows]], axis=1).astype(np.int32)
    arc_weights = weights[sources, state_after[rows]] * shares[rows]
    return Automaton(vocabulary, arcs, arc_weights.astype(np.float32), np.eye(1, states, dtype=np.float32)[0], law.bits)


def _sources(corpus: Corpus, state_after: np.ndarray) -> np.ndarray:
    """The state before each symbol."""
    targets = state_after[corpus.ids.clip(max=len(state_after) - 1)]
    return np.where(positions(corpus.ids, corpus.offsets) == 0, 0, np.roll(targets, 1))


def _offers(sample: Corpus, sources: np.ndarray, named: Sequence[Symbol], law: Law) -> _Offers:
    rule = Rule([law])
    expected = []
    for index in range(len(sample)):
        trail = [places for places, _ in rule.follow(rule.start(), rule.sequence(sample, index))]
        before = [rule.start(), *trail][: len(trail)]
        expected += [_ANYTHING if places is None else law.expected(places[0]) for places in before]
    offers = Counter(zip(sources.tolist(), expected, strict=True))
    columns = {symbol: column for column, symbol in enumerate(named)}
    allowed = np.array([own.mask(columns) for _, own in offers])
    allowed[:, -1] = [own.all_but or not own.symbols <= columns.keys() for _, own in offers]
    return _Offers(np.array([state for state, _ in offers]), allowed, np.array(list(offers.values())))


def _weights(counts: np.ndarray, offers: _Offers) -> np.ndarray:
    """[state, outcome], on the scale of counts. Each state leans on the weights that all states have together."""
    pooled = counts.sum(0, keepdims=True)
    usual, _ = _fitted(pooled, offers._replace(states=np.zeros_like(offers.states)), pooled / pooled.sum(), 1)
    rates, _ = max((_fitted(counts, offers, usual, worth) for worth in _PRIOR_CHOICES), key=lambda own: own[1])
    return rates * (counts.sum(1, keepdims=True) + 1)


def _fitted(counts: np.ndarray, offers: _Offers, prior: np.ndarray, worth: float) -> tuple[np.ndarray, float]:
    """The rates, and the log of the evidence for a `prior` that is `worth` so many choices, up to a constant."""
    visits = counts.sum(1, keepdims=True)
    sampled = np.bincount(offers.states, offers.times, len(counts))[:, None]
    shape = worth * prior.clip(min=_LEAST_RATE)
    rates = (counts + shape) / (visits + worth)
    for _ in range(_ROUNDS):
        totals = (rates[offers.states] * offers.allowed).sum(1).clip(min=_LEAST_RATE)
        offered = np.ones_like(rates)  # once for all, since the sample may lack what the corpus has
        np.add.at(offered, offers.states, offers.allowed * (offers.times / totals)[:, None])
        exposures = offered * visits / (sampled + 1)
        rates = (counts + shape) / (exposures + worth)
    gains = log_gamma(counts + shape) - log_gamma(shape) + shape * np.log(worth)
    return rates, float((gains - (counts + shape) * np.log(exposures + worth)).sum())
