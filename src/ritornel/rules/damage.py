"""Telling damaged cases from rare ones.

Damage is blind: it breaks every law now and then, each as often as a slip happens to touch it. A rare but rightful path
breaks a few would-be laws and leaves all the others whole. So slips are made on purpose, to see how fragile each
would-be law is, and the breaks in the data then tell how common each kind of slip is there. A case is taken for damaged
if it breaks a law that is broken no more often than those slips explain.

A real log has rare habits of every sort, and some of them look like slips. So a little damage is believed only where
the other cases are regular.
"""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import scipy  # which loads `special` only when it is used

from ritornel.core.corpus import Corpus
from ritornel.fitting.job import Job
from ritornel.rules.cases import MOST_DAMAGED, Cases, Line
from ritornel.rules.count.tables import overtakes, relations, typical_rows, with_ones

_CUTS = ("cut short", "lose the end")
_EDITS = ("drop", "insert", "repeat")
_LOST_AT_THE_END = 3  # events, at most
_MOST_CUT = 0.2  # of the cases. So many may be set aside beside the damaged ones, since a log has cases still open
_DAMAGED = 0.1  # at most this share of the cases is set aside, and two standard deviations for the luck of a sample
_MOST_SLIPS = 0.15  # of the cases, beside those that are cut short
_MOST_SWAPS = 0.1
_SWAPS_PER_MISCOUNT = 0.5  # at least: where slips lose and add events, they are taken to misplace some too
_CUTS_PER_SLIP = 10  # at least, before a case that looks cut is trusted to have no other slip
_SOUND = 0.01  # where a smaller share of the cases is suspect, neighbours that changed places are concurrent
_STRAYS = 0.001  # the share of the cases that may be given up to keep their activities out
# Rare options and rework also add events, so a law that such slips might have broken is this much likelier false.
_DOUBT = {"insert": 5, "repeat": 5}
_TRIALS = 1_000  # of each kind of slip
_TRIALS_PER_CASE = 3  # at most: a slip that is rarer than that explains no break
_RATES = np.array([0, 0.001, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2])  # the shares of damaged cases to compare
_MIXES = (0, 0.25, 0.5, 1)  # the shares of the cuts that fall anywhere, and not near the end
_UNCLOSED = 0.05  # of the events of an activity that closes a case may have others after them
_MARGIN = 1.5  # real slips are never quite like those that are tried
_SPARED = 1e-6  # the chance that real slips spare a law, as where a first event is never lost
_GAP = 0.25  # a law is broken at most this share as often as by chance
_GAP_OF_CUTS = 0.5  # or so for all that cuts break together, since a cut in a short case comes near to chance
_SIGNIFICANCE = 0.1  # at which a law is broken too often for slips
_SUSPECTS_PER_HABIT = 3  # damage is believed once it has this many cases for each that has a rare habit
_KEEPS_COMING = 3  # cases
_RARE = 0.005  # the share of the cases that have a rare habit
_FEWEST_WITH_HABITS = 6  # cases. Fewer may be damage that went unnoticed


def selections(corpus: Corpus, job: Job) -> Iterator[Cases]:
    """The cases that a law may have to allow: the undamaged ones; or else all, as labels may show."""
    cases = Cases.of(corpus, job.rule)
    if cases is None or (cases.are_spellings() and not job.reading.symbol):
        return
    kept = _normal(tuple(cases.activities), tuple(cases.lines), tuple(cases.weights.tolist()))
    yield _without_strays(replace(kept, unbound=cases.unbound, verbs=cases.verbs))
    if kept.total < cases.total:
        yield cases


@lru_cache(3)  # the finders of order and of counts are each shown the same three parts of the data
def _normal(activities: tuple[str, ...], lines: tuple[Line, ...], weights: tuple[int, ...]) -> Cases:
    cases = Cases(activities, lines, np.array(weights))
    kept = _Damage(cases).undamaged()
    suspects = cases.total - kept.total
    if _with_rare_habits(kept) >= max(suspects / _SUSPECTS_PER_HABIT, _FEWEST_WITH_HABITS):
        return replace(cases, has_rare_habits=True)
    return kept


def _with_rare_habits(cases: Cases) -> int:
    """How many cases have more of one activity than of another, where hardly any other case has.

    Rare orders do not count, since concurrent activities have plenty in the most regular process.
    """

    is_rare = cases.times(_outnumbers) <= _RARE * cases.total
    return int(cases.times(lambda block: _outnumbers(block)[:, is_rare].sum(1) > 0))


def _outnumbers(cases: Cases) -> np.ndarray:
    """[lines, one activity, another]."""
    return cases.counts[:, :, None] > cases.counts[:, None, :]


class _Damage:
    """How common each kind of slip is in some cases. Most arrays here have a number for each would-be law."""

    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._laws = laws = _WouldBeLaws(cases)
        self._broken = cases.times(laws.broken_by)
        rng = random.Random(0)
        trials = min(_TRIALS, _TRIALS_PER_CASE * cases.total)
        lines = rng.choices(cases.lines, cases.weights.tolist(), k=trials)
        sample = Cases(cases.activities, lines, np.ones(trials, int))
        shares = _fragility(_finished(sample), laws, _CUTS, rng) | _fragility(sample, laws, (*_EDITS, "swap"), rng)
        self._fragility = {slip: cases.total * share for slip, share in shares.items()}
        self._by_chance = cases.total / trials * _by_chance(sample, rng).times(laws.broken_by)
        self._cut_short, self._by_cuts = self._likeliest_cuts()
        rates = np.array([self._likeliest_rate(slip, self._broken) for slip in _EDITS])
        rates *= _MOST_SLIPS / max(rates.sum(), _MOST_SLIPS)  # each was credited with the others' breaks too
        self._slips = float(rates.sum())
        self._by_edits = rates @ [self._fragility[slip] for slip in _EDITS]

    def undamaged(self) -> Cases:
        cases = self._cases
        by_slips = self._by_edits + self._by_cuts * self._spared_by_closed_cases()
        # A ban can be widened to let one odd case pass, but an equality would be lost. So one slip is allowed for.
        one_slip = np.mean(list(self._fragility.values()), axis=0) / cases.total
        one_slip[self._laws.of_counts :] = 0
        kept = _with_other_orders(cases, self._without_suspects(cases, self._broken, np.maximum(by_slips, one_slip)))
        unfinished = self._only_cut(cases.without(kept), by_slips)
        kept = self._unswapped(kept, miscounted=cases.total - kept.total - unfinished.total)
        kept = _with_rare_paths(cases, kept)
        return replace(kept, slips=self._slips, cut_short=self._cut_short, unfinished=unfinished.lines)

    def _likeliest_rate(self, slip: str, broken: np.ndarray) -> float:
        means = np.outer(_RATES, self._fragility[slip])
        return float(_RATES[_log_likelihoods(broken, means, self._cases.total, _DOUBT.get(slip, 1)).argmax()])

    def _likeliest_cuts(self) -> tuple[float, np.ndarray]:
        """The share of the cases that are cut short, and how often that breaks each law. Both kinds may occur."""
        anywhere, near_the_end = (self._fragility[cut] for cut in _CUTS)
        rates = np.repeat(_RATES, len(_MIXES))
        means = np.array([rate * (mix * anywhere + (1 - mix) * near_the_end) for rate in _RATES for mix in _MIXES])
        best = int(_log_likelihoods(self._broken, means, self._cases.total).argmax())
        of_cuts = (self._broken > 0) & _explains(means[best], self._broken)
        if self._broken[of_cuts].sum() >= _GAP_OF_CUTS * self._by_chance[of_cuts].sum():
            best = 0  # short lines of random events look cut too
        return float(rates[best]), means[best]

    def _spared_by_closed_cases(self) -> np.ndarray | bool:
        """No cut explains a break in a case that came to its close. It has skipped an optional step."""
        closed = _closed(self._cases)
        if not (self._cut_short and closed.lines):
            return True
        return _explains(self._by_edits + _UNCLOSED * self._by_cuts, closed.times(self._laws.broken_by))

    def _true_laws(self, broken: np.ndarray, by_slips: np.ndarray) -> np.ndarray:
        """Those that are broken, but only by slips."""
        far_from_chance = broken <= np.maximum(_GAP * self._by_chance, 2 * _MARGIN * self._by_cuts)
        is_rare = (broken > 0) & (broken <= MOST_DAMAGED * self._cases.total)
        return is_rare & far_from_chance & _explains(by_slips, broken)

    def _without_suspects(self, some: Cases, broken: np.ndarray, by_slips: np.ndarray) -> Cases:
        is_law = self._true_laws(broken, by_slips)
        if not is_law.any():
            return some
        blame = by_slips[is_law] / broken[is_law]
        suspicion = np.concatenate([self._laws.broken_by(block)[:, is_law] @ blame for block in some.blocks])
        worst_first = np.argsort(-suspicion, kind="stable")
        total = self._cases.total
        most_removed = (_DAMAGED + self._cut_short) * total + 2 * math.sqrt(_DAMAGED * (1 - _DAMAGED) * total)
        removed = total - some.total + np.cumsum(some.weights[worst_first])
        suspicion[worst_first[removed > most_removed]] = 0
        return some.only(suspicion == 0)

    def _only_cut(self, suspects: Cases, by_slips: np.ndarray) -> Cases:
        """Those that are sound as far as they go."""
        if not suspects.lines or self._cut_short <= _CUTS_PER_SLIP * self._slips:
            return suspects.only(np.zeros(len(suspects.lines), bool))
        of_edits = self._true_laws(self._broken, by_slips) & (self._by_cuts == 0)
        has_a_slip = np.concatenate([self._laws.broken_by(block)[:, of_edits].any(1) for block in suspects.blocks])
        return suspects.only(~has_a_slip)

    def _unswapped(self, kept: Cases, miscounted: int) -> Cases:
        """Swaps touch few laws, so their rate shows only once the other slips are gone."""
        total = self._cases.total
        broken = kept.times(self._laws.broken_by) if kept.total < total else self._broken
        rate = min(max(self._likeliest_rate("swap", broken), _SWAPS_PER_MISCOUNT * miscounted / total), _MOST_SWAPS)
        unswapped = self._without_suspects(kept, broken, rate * self._fragility["swap"])
        miscounted_or_swapped = miscounted + kept.total - unswapped.total
        return unswapped if miscounted_or_swapped >= _SOUND * total else kept


class _WouldBeLaws:
    """What the counts of the typical cases keep to, and all that could be said of the order of two activities."""

    def __init__(self, cases: Cases) -> None:
        counts = cases.counts
        typical = typical_rows(with_ones(counts), cases.weights)
        factors = np.array(relations(typical), int).reshape(-1, typical.shape[1])
        self._factors = factors[(factors[:, :-1] != 0) @ typical[:, :-1].any(0)]  # a rare activity is no damage
        self._usual: dict[int, int] = {}  # the count that an activity mostly has, where it occurs
        for activity, own in enumerate(counts.T):
            cases_with = np.bincount(own, cases.weights)[1:]
            if cases_with.max(initial=0) > cases_with.sum() / 2:
                self._usual[activity] = 1 + int(cases_with.argmax())
        recurring = cases.weights @ (counts > 1)
        self._leaders, self._followers = np.nonzero(cases.times(overtakes) < MOST_DAMAGED * recurring)
        self.of_counts = self._counts_broken_by(cases.blocks[0]).shape[1]  # so many laws come first

    def broken_by(self, block: Cases) -> np.ndarray:
        """[lines, laws]."""
        return np.hstack([self._counts_broken_by(block), *self._pairs_broken_by(block)])

    def _counts_broken_by(self, block: Cases) -> np.ndarray:
        own = block.counts[:, list(self._usual)]
        usual = list(self._usual.values())
        unequal = with_ones(block.counts) @ self._factors.T != 0
        broken = [unequal, own > usual, (own > 0) & (own < usual), block.counts == 0]
        if len(self._leaders):
            broken.append(overtakes(block)[:, self._leaders, self._followers])
        return np.hstack(broken)

    def _pairs_broken_by(self, block: Cases) -> list[np.ndarray]:
        owners, places, activities = block.events
        first = np.full(block.counts.shape, len(places), np.int32)
        last = np.full_like(first, -1)
        np.minimum.at(first, (owners, activities), places.astype(np.int32))
        np.maximum.at(last, (owners, activities), places.astype(np.int32))
        comes_after = last[:, :, None] > first[:, None, :]
        comes_without = first[:, :, None] < first[:, None, :]
        is_not_followed = last[:, :, None] > last[:, None, :]
        comes_last = last == block.counts.sum(1, keepdims=True) - 1
        tables = comes_after, comes_without, is_not_followed, comes_last, _outnumbers(block)
        return [table.reshape(len(first), -1) for table in tables]


def _explains(by_slips: np.ndarray, broken: np.ndarray) -> np.ndarray:
    """Whether each law might be broken so often by slips alone."""
    return (broken == 0) | (scipy.special.pdtrc((broken - 1).clip(0), _MARGIN * by_slips) > _SIGNIFICANCE)


def _closed(cases: Cases) -> Cases:
    """Those that end with an activity after which hardly any case goes on."""
    ends = np.array([line[-1] if line else 0 for line in cases.lines])
    closings = np.bincount(ends, cases.weights, len(cases.activities))
    return cases.only((closings >= (1 - _UNCLOSED) * (cases.weights @ cases.counts))[ends])


def _finished(sample: Cases) -> Cases:
    """The cases whose last activity is the last more often than cuts explain, if any is. No case is cut twice."""
    ends = np.array([line[-1] if line else 0 for line in sample.lines])
    holders = np.count_nonzero(sample.counts, axis=0)
    is_an_ending = np.bincount(ends, minlength=len(holders)) > _MOST_CUT / 2 * holders
    return sample.only(is_an_ending[ends]) if is_an_ending[ends].any() else sample


def _fragility(sample: Cases, laws: _WouldBeLaws, slips: Iterable[str], rng: random.Random) -> dict[str, np.ndarray]:
    """For each kind of slip and each law, the share of the lines that keep it, and would not after one such slip."""
    shares = dict.fromkeys(slips, np.zeros(1))
    for block in sample.blocks:
        is_kept = ~laws.broken_by(block)
        for slip in shares:
            slipped = replace(block, lines=[_slipped(line, slip, len(block.activities), rng) for line in block.lines])
            shares[slip] = shares[slip] + (laws.broken_by(slipped) & is_kept).sum(0, np.int16) / len(sample.lines)
    return shares


def _slipped(line: Line, slip: str, activities: int, rng: random.Random) -> Line:
    if slip == "insert" or not line:
        at = rng.randint(0, len(line))
        return (*line[:at], rng.randrange(activities), *line[at:])
    at = rng.randrange(len(line))
    if slip == "drop":
        return line[:at] + line[at + 1 :]
    if slip == "repeat":
        return line[: at + 1] + line[at:]
    if slip == "swap":
        return line[:at] + line[at : at + 2][::-1] + line[at + 2 :]
    if slip == "lose the end":
        return line[: max(1, len(line) - rng.randint(1, _LOST_AT_THE_END))]
    return line[: rng.randint(1, max(1, len(line) - 1))]


def _by_chance(sample: Cases, rng: random.Random) -> Cases:
    """Lines as long as these, whose activities are as common, but drawn independently."""
    events = [activity for line in sample.lines for activity in line]
    return Cases(sample.activities, [tuple(rng.choices(events, k=len(line))) for line in sample.lines], sample.weights)


def _log_likelihoods(broken: np.ndarray, means: np.ndarray, total: int, doubt: float = 1) -> np.ndarray:
    """For each row of how often slips would break the laws.

    A law is as likely true and broken by slips alone, as false and broken any number of times on a log scale.
    """
    is_fragile = means.any(0)
    times = broken[is_fragile]
    means = means[:, is_fragile]
    if_true = np.exp(scipy.special.xlogy(times, means) - means - scipy.special.gammaln(times + 1))
    if_false = np.where(times > 0, doubt / (np.maximum(times, 1) * np.log(2 * total)), 1 / total)
    if_false = if_false * np.maximum(scipy.special.pdtr(times, means / _MARGIN), _SPARED)  # slips break a false law too
    return np.log(if_true + if_false).sum(1)


def _with_other_orders(cases: Cases, kept: Cases) -> Cases:
    """A case with just the activities of a kept one has neither lost nor gained any."""
    contents = {tuple(sorted(line)) for line in kept.lines}
    return cases.only(np.array([tuple(sorted(line)) in contents for line in cases.lines]))


def _with_rare_paths(cases: Cases, kept: Cases) -> Cases:
    """An activity that no kept case has is a path if it keeps coming, or comes with another: a slip brings in one."""
    holds = cases.counts > 0
    kept_lines = set(kept.lines)
    is_kept = np.array([line in kept_lines for line in cases.lines])
    lost = (cases.weights @ holds) * ~holds[is_kept].any(0)
    return cases.only(is_kept | (holds[:, lost > 1].sum(1) > 1) | holds[:, lost >= _KEEPS_COMING].any(1))


def _without_strays(cases: Cases) -> Cases:
    """Nothing can be learned of an activity that hardly ever occurs, so it would be allowed anywhere.

    Where the rare activities are many they are the log's variety, and all stay.
    """
    holds = cases.counts > 0
    holders = cases.weights @ holds
    few = _STRAYS * cases.total
    has_a_stray = np.count_nonzero(holds[:, holders <= few], axis=1) > 0
    return cases.only(~has_a_stray) if cases.weights @ has_a_stray <= few else cases
