"""The finder of laws for each name: slice the lines by name, and see what life the slices have in common."""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.cases import from_valid_cases
from ritornel.rules.finding import Finding
from ritornel.rules.names.events import NamedEvents, readings
from ritornel.rules.names.law import NamesLaw
from ritornel.rules.names.life import life, usual_steps

_MOST_STATES = 8  # a larger automaton has learned the habits of some names, and not the law of all
# Once the names of each line are shuffled, unusual steps must be this many times as common, and this share more.
_CHANCE_FACTOR = 3
_CHANCE_SHARE = 0.02
_ENOUGH_CHOICES = 5_000
_IN_TURN = 0.93  # if this share of the events take the latest name, or the earliest, the names do not interleave freely


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - slicing has no use for a start
    return from_valid_cases(job, lambda corpus: [_best_law(corpus)])


def _best_law(corpus: Corpus) -> NamesLaw | None:
    """Of several columns that hold names, the first."""
    laws = (_law_of(events, corpus.vocabulary) for events in readings(corpus) if len(events.verbs))
    return next(filter(None, laws), None)


def _law_of(events: NamedEvents, vocabulary: Vocabulary) -> NamesLaw | None:
    ids, numbers = np.unique(events.verbs, return_inverse=True)
    verbs = Vocabulary([vocabulary.symbols[verb] for verb in ids])
    events = events._replace(verbs=numbers + 1)
    slices = _slices(events, verbs)
    follows = _follows(slices)
    is_usual = usual_steps(follows)
    begins = is_usual[END]
    if not _names_matter(events, slices, begins, is_usual[:, END]):
        return None
    ends = is_usual[:, END] & ~begins
    interleaves = not _come_in_turn(events, begins, ends)
    if not (interleaves or events.column) and (begins | ends)[1:].all():
        return None  # a stack or a queue says more
    arcs = life(follows, verbs)
    if not 1 < len(arcs) <= _MOST_STATES:
        return None
    others = [vocabulary.symbols[other] for other in events.others]
    return NamesLaw(AutomatonLaw(verbs, arcs).tallied(slices), others, events.column, interleaves)


def _slices(events: NamedEvents, verbs: Vocabulary) -> Corpus:
    """A sequence for each name in each line."""
    keys = events.lines * (events.names.max() + 1) + events.names
    order = np.argsort(keys, kind="stable")
    stops = np.flatnonzero(np.diff(keys[order], append=-1)) + 1
    offsets = np.append(0, stops + np.arange(1, len(stops) + 1))
    return Corpus(verbs, np.insert(events.verbs[order], stops, END).astype(np.int32), offsets)


def _follows(slices: Corpus) -> np.ndarray:
    width = len(slices.vocabulary)
    return np.bincount(np.roll(slices.ids, 1) * width + slices.ids, minlength=width**2).reshape(width, width)


def _names_matter(events: NamedEvents, slices: Corpus, begins: np.ndarray, ends: np.ndarray) -> bool:
    """Whether verbs wait for others of the same name, and not merely for others in the same line."""

    def unusual_share(own: Corpus) -> float:
        follows = _follows(own)
        return float(follows[END, ~begins].sum() + follows[~ends, END].sum()) / (2 * len(own))

    within_lines = np.lexsort((np.random.default_rng(0).random(len(events.lines)), events.lines))
    shuffled = _slices(events._replace(names=events.names[within_lines]), slices.vocabulary)
    return unusual_share(shuffled) > _CHANCE_FACTOR * unusual_share(slices) + _CHANCE_SHARE


def _come_in_turn(events: NamedEvents, begins: np.ndarray, ends: np.ndarray) -> bool:
    """Whether, of several names that have begun, a verb nearly always takes the latest; or the earliest."""
    choices = latest = earliest = 0
    begun: list[int] = []  # a name may begin again inside itself, as nested blocks do
    previous_line = -1
    for line, verb, name in zip(events.lines.tolist(), events.verbs.tolist(), events.names.tolist(), strict=True):
        if line != previous_line:
            begun = []
            previous_line = line
        if begins[verb]:
            begun.append(name)
        elif name in begun:
            if len(begun) > 1:
                choices += 1
                latest += name == begun[-1]
                earliest += name == begun[0]
            if ends[verb]:
                del begun[-1 if name == begun[-1] else begun.index(name)]
        if choices == _ENOUGH_CHOICES:
            break
    return choices > 0 and max(latest, earliest) >= _IN_TURN * choices
