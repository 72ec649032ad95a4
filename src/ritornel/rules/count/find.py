"""The finder of count laws: set the damaged cases aside, and say what all the others keep and chance would not."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.fitting.job import Job
from ritornel.rules.cases import Cases, bits_saved, from_valid_cases, price_of
from ritornel.rules.count.law import CountLaw
from ritornel.rules.count.sentences import Equality, Lead, Sentence, Times
from ritornel.rules.count.tables import counts_before, overtakes, relations, with_ones
from ritornel.rules.damage import selections
from ritornel.rules.finding import Finding

_TERM_BITS = 4  # for a sentence's form or a factor, beside the choice of the activity
_FEWEST_WITNESSES = 4  # cases that have an activity, before an equality may rest on it
_SMALL_BOUND = 4  # a higher count that is not the usual one is only where the sample happened to stop
_SURELY_SEEN = 10  # cases. What chance would have shown so often, it misses once in 20,000 times
_LEAST_COVERED = 0.1  # of the events. A law about fewer, such as the brackets in prose, is no rule of the data


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - counting has no use for a start
    return from_valid_cases(job, lambda corpus: (_found_in(cases, corpus) for cases in selections(corpus, job)))


def _found_in(cases: Cases, corpus: Corpus) -> Finding | None:
    equalities = list(_equalities(cases))
    times = list(_times(cases, equalities))
    sentences: list[Sentence] = [*equalities, *times, *_leads(cases)]
    sentences = [own for own in sentences if not cases.are_left_to_names(own.activities)]
    named = {activity for sentence in sentences for activity in sentence.activities}
    events = cases.weights @ cases.counts
    if events[[activity in named for activity in cases.activities]].sum() < _LEAST_COVERED * events.sum():
        return None
    bits = price_of([_bits(len(sentence.activities), cases) for sentence in sentences], corpus)
    return cases.finding(CountLaw(cases.occurring(), sentences, bits, ignores_others=bool(cases.verbs)))


def _bits(terms: int, cases: Cases) -> float:
    return terms * (math.log2(len(cases.activities)) + _TERM_BITS)


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log2(shares))


def _equalities(cases: Cases) -> Iterator[Equality]:
    counts = cases.counts
    witnessed = np.flatnonzero(cases.weights @ (counts > 0) >= _FEWEST_WITNESSES)
    table = with_ones(counts[:, witnessed])
    entropies = np.array([_entropy(np.bincount(column, cases.weights)) for column in table.T])
    _, places, activities = cases.events
    mean_places = np.bincount(activities, places)[witnessed] / counts.sum(0)[witnessed]
    for factors in relations(table):
        terms = np.flatnonzero(factors[:-1])
        if len(terms) < 2:
            continue
        # It saves saying one of the counts. Between counts that never vary it saves nothing, but reads well.
        saved = cases.total * min(filter(None, entropies[terms]), default=math.inf)
        if saved > _bits(len(terms), cases):
            terms = terms[np.argsort(mean_places[terms], kind="stable")]  # a sentence names the earlier activity first
            sign = -np.sign(factors[-1]) or np.sign(factors[terms[0]])
            named = {cases.activities[witnessed[term]]: int(sign * factors[term]) for term in terms}
            yield Equality(named, abs(int(factors[-1])))


def _times(cases: Cases, equalities: Sequence[Equality]) -> Iterator[Times]:
    """Of two activities that an equality ties together, only the first is spoken of."""
    spoken_of: set[str] = set()
    for activity, own in zip(cases.activities, cases.counts.T, strict=True):
        ties = (set(equality.factors) for equality in equalities if len(equality.factors) == 2)
        if any(activity in tie and tie & spoken_of for tie in ties):
            spoken_of.add(activity)
            continue
        sentence = _times_of(activity, np.bincount(own, cases.weights))
        if sentence:
            spoken_of.add(activity)
            yield sentence


def _times_of(activity: str, cases_with: np.ndarray) -> Times | None:
    """`cases_with[n]` cases have it n times."""
    most = len(cases_with) - 1
    if not most:
        return None
    usual = 1 + int(cases_with[1:].argmax())
    is_spike = cases_with[usual] > cases_with[1:].sum() / 2 and cases_with[usual] >= 2 * _SURELY_SEEN
    goes_on = cases_with[most] / cases_with[most - 1 :].sum()  # the chance of one more, as it was a step earlier
    bounded = (most <= _SMALL_BOUND or (is_spike and usual == most)) and cases_with[most] * goes_on >= _SURELY_SEEN
    if is_spike:  # that no case stops short of the fewest is a gap, and not bad luck
        fewest = 1 + int(np.flatnonzero(cases_with[1:])[0])
        allowed = [0] * bool(cases_with[0]) + list(range(fewest, most + 1))
    else:
        allowed = list(range(0 if cases_with[0] or cases_with[1] < _SURELY_SEEN else 1, most + 1))
    if not bounded:
        while len(allowed) > 1 and allowed[-2] == allowed[-1] - 1:
            allowed.pop()
    return None if allowed == [0] else Times(activity, allowed, bool(bounded))


def _leads(cases: Cases) -> Iterator[Lead]:
    """For each activity that recurs, the leaders that most often hold it back.

    That it waits for a leader's first occurrence, or stops after its own last, is a matter of order and earns nothing.
    """
    recurs = cases.weights @ (cases.counts > 1) >= _SURELY_SEEN
    holds = (cases.times(overtakes) == 0) & recurs
    if not holds.any():
        return
    owners, _, activities = cases.events
    before = counts_before(cases)
    weights = cases.weights[owners]
    for follower in np.flatnonzero(holds.any(0)).tolist():
        leaders = np.flatnonzero(holds[:, follower])
        own = before[:, follower]
        is_free = (own > 0) & (own < cases.counts[owners, follower])
        occurrences = weights[is_free & (activities == follower)].sum()
        is_level = before[:, leaders] == own[:, None]
        while True:
            savings = bits_saved(occurrences, weights[is_free].sum(), weights[is_free] @ is_level[is_free])
            if savings.max() <= _bits(2, cases):
                break
            yield Lead(cases.activities[leaders[savings.argmax()]], cases.activities[follower])
            is_free &= ~is_level[:, savings.argmax()]
