"""The finder of order laws: set the damaged cases aside, and search the others for bans."""

import math
from collections.abc import Iterator

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import KINDS, Symbol
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.cases import Cases, from_valid_cases, price_of, say_if_too_many_activities
from ritornel.rules.damage import selections
from ritornel.rules.finding import Finding
from ritornel.rules.order.bans import Ban
from ritornel.rules.order.boundaries import Boundaries
from ritornel.rules.order.law import OrderLaw
from ritornel.rules.order.search import PAIR_PRICE
from ritornel.rules.order.trust import trusted_bans

_ENOUGH_CASES = 1_000  # beyond them, copies of a case are thinned out, since they would only slow the search
_LEAST_SAVED = 0.03  # bits an event. Bans that save less are accidents of spelling or grammar, and no process
# What marks a business process.
_PROCESS_SAVES = 0.5  # bits an event
_MANY_ACTIVITIES = 8
_MILESTONES = 3  # activities that nearly all cases have just once
_NEARLY_ALL = 0.9
# What marks a concurrent one, whose automaton would need a state for every set of activities that may be done.
_STEADY = 0.7  # the share of an activity's cases in which it has its usual count
_STEADY_EVENTS = 0.6  # the share of the events that such activities make
_SWAPPED = 0.03  # of the neighbours


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - the search has no use for a start
    say_if_too_many_activities(job)

    def findings(corpus: Corpus) -> Iterator[Finding | None]:
        return (_found_in(cases, corpus, is_a_log=bool(job.reading.symbol)) for cases in selections(corpus, job))

    return from_valid_cases(job, findings)


def _found_in(cases: Cases, corpus: Corpus, is_a_log: bool) -> Finding | None:
    share = min(_ENOUGH_CASES / cases.total, 1)
    copies = np.repeat(np.arange(len(cases.lines)), np.ceil(cases.weights * share).astype(int))
    lines = [cases.lines[index] for index in copies.tolist()]
    activities = cases.activities
    imposers: list[str | None] = [*activities, None]
    found = trusted_bans(cases, lines)
    found = [ban for ban in found if not cases.are_left_to_names(imposers[own] for own in ban.symbols)]
    saved = sum(ban.worth - ban.price for ban in found if not ban.directly) / max(sum(map(len, lines)), 1)
    if saved <= _LEAST_SAVED:
        return None
    boundaries = Boundaries.of(cases)
    found = [ban for ban in found if not boundaries.imply(ban, len(activities))]
    symbols: list[Symbol] = [*activities, END]
    bans = []
    for ban in found:
        until = tuple(activities[lifter] for lifter in ban.until)
        bans.append(Ban(imposers[ban.after], symbols[ban.banned], until, ban.anywhere, ban.worth, ban.directly))
    naming = math.log2(len(symbols))
    prices = [naming + ban.price for ban in found] + [(naming + PAIR_PRICE) * len(own) for own in boundaries if own]
    firsts, lasts = ([activities[number] for number in sorted(own)] for own in boundaries)
    law = OrderLaw(cases.occurring(), bans, price_of(prices, corpus), bool(cases.verbs), firsts, lasts)
    return cases.finding(law)._replace(companions=_companions(cases, saved, is_a_log))


def _companions(cases: Cases, saved: float, is_a_log: bool) -> tuple[str, ...]:
    """In a log, a machine would use its stack to remember the last activity, or take rare habits for damage."""
    if cases.verbs or not (is_a_log or saved > _PROCESS_SAVES):
        return tuple(KINDS)
    is_a_process = saved > _PROCESS_SAVES and len(cases.occurring()) >= _MANY_ACTIVITIES
    if is_a_process and _is_concurrent(cases):
        return "order", "count"
    milestones = np.count_nonzero(cases.weights @ (cases.counts == 1) >= _NEARLY_ALL * cases.total)
    if is_a_log or cases.has_rare_habits or (is_a_process and milestones >= _MILESTONES):
        return tuple(kind for kind in KINDS if kind != "machine")
    return tuple(KINDS)


def _is_concurrent(cases: Cases) -> bool:
    """Whether most activities each happen a set number of times, and neighbours often change places."""
    counts = cases.counts
    steady = 0
    for own in counts.T:
        cases_with = np.bincount(own, cases.weights)[1:]
        if cases_with.max(initial=0) >= _STEADY * cases_with.sum():
            steady += cases.weights @ own
    if steady < _STEADY_EVENTS * (cases.weights @ counts).sum():
        return False
    return cases.swapped >= _SWAPPED
