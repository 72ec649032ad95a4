"""The finder of laws for each name: slice the lines by name, and see what life the slices have in common."""

import math

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.cases import from_valid_cases
from ritornel.rules.evidence import evidence_in
from ritornel.rules.finding import Finding
from ritornel.rules.names.events import FEWEST_NAMES, NamedEvents, readings
from ritornel.rules.names.law import names_law
from ritornel.rules.names.life import life, usual_steps
from ritornel.rules.names.slices import Slices, nested_events, standing_names
from ritornel.rules.names.syntax import Syntax

_MOST_STATES = 8  # a larger automaton has learned the habits of some names, and not the law of all
# Once the names of each line are shuffled, unusual steps must be this many times as common, and so many more a slice.
_CHANCE_FACTOR = 3
_CHANCE_SHARE = 0.04
_ENOUGH_CHOICES = 5_000
_IN_TURN = 0.93  # if this share of the events take the latest name, or the earliest, the names do not interleave freely
_OFTEN_IN_TURN = 0.1  # of the events. Where names overlap less often, their turns are an accident


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - slicing has no use for a start
    return from_valid_cases(job, lambda corpus: [_first_finding(corpus)])


def _first_finding(corpus: Corpus) -> Finding | None:
    """Of several columns that hold names, the first."""
    findings = (_found_in(events, corpus.vocabulary) for events in readings(corpus) if len(events.verbs))
    return next(filter(None, findings), None)


def _found_in(events: NamedEvents, vocabulary: Vocabulary) -> Finding | None:
    ids, numbers = np.unique(events.verbs, return_inverse=True)
    verbs = Vocabulary([vocabulary.symbols[verb] for verb in ids])
    events = events._replace(verbs=numbers + 1)
    standing = standing_names(Slices.of(events))
    events = events.only(~np.isin(events.names, standing))
    if len(np.unique(events.names)) < FEWEST_NAMES:
        return None

    slices, reentrant = _outermost(Slices.of(events))
    lives = slices.corpus(verbs)
    follows = _follows(lives)
    is_usual = usual_steps(follows)
    saved = _bits_in_names(events, slices, verbs, is_usual)
    if not saved:
        return None
    begins = is_usual[END]
    ends = is_usual[:, END] & ~begins
    in_turn = 0 if events.column else _share_in_turn(events, begins, ends)
    if in_turn and (begins | ends)[1:].all():
        return None  # a stack or a queue says more
    arcs = life(follows, verbs, reentrant)
    if not 1 < len(arcs) <= _MOST_STATES:
        return None

    symbols = vocabulary.symbols
    syntax = Syntax(
        others=[symbols[other] for other in events.others],
        column=events.column,
        name_first=events.name_first,
        standing=standing.tolist() if events.column else [symbols[name] for name in standing if name < len(symbols)],
        arguments={symbols[verb]: count for verb, count in events.arguments.items() if verb in ids},
    )
    each = AutomatonLaw(verbs, arcs).tallied(lives)
    law = names_law(each, syntax, [verbs.symbols[verb] for verb in reentrant])
    # An automaton would take the names for activities. Names that come in turn may also nest, as a machine can say.
    companions = ("names", "order", "count", *(["machine"] if in_turn >= _OFTEN_IN_TURN else []))
    # The symbols alone do not show what a verb's cell tells of it.
    in_cells = max(saved, evidence_in(lives).bits([Finding(each)])) if events.column else 0
    return Finding(law, companions=companions, bits_in_cells=in_cells)


def _outermost(slices: Slices) -> tuple[Slices, list[int]]:
    """Without the lives that a name has inside its own; and the verbs that begin those."""
    reentrant = []
    for opener in slices.openers():
        is_nested = nested_events(slices, opener)
        if is_nested.any():
            reentrant.append(opener)
            slices = Slices.of(slices.events.only(~is_nested))
    return slices, reentrant


def _follows(slices: Corpus) -> np.ndarray:
    width = len(slices.vocabulary)
    return np.bincount(np.roll(slices.ids, 1) * width + slices.ids, minlength=width**2).reshape(width, width)


def _bits_in_names(events: NamedEvents, slices: Slices, verbs: Vocabulary, is_usual: np.ndarray) -> float:
    """The evidence that verbs wait for others of the same name, and not merely for others in the same line; or 0.

    Shuffled names put steps out of place where lives begin and end. Chance avoids n of those once in e ** n times.
    """
    begins, ends = is_usual[END].copy(), is_usual[:, END].copy()
    begins[END] = ends[END] = True
    only_begins = begins & ~ends & ~is_usual[~ends].any(0)
    only_ends = ends & ~begins & ~is_usual[:, ~begins].any(1)
    only_begins[END] = only_ends[END] = True
    is_out_of_place = np.outer(only_ends, ~begins) | np.outer(~ends, only_begins)

    def out_of_place(own: Slices) -> int:
        return int(_follows(own.corpus(verbs))[is_out_of_place].sum())

    within_lines = np.lexsort((np.random.default_rng(0).random(len(events.lines)), events.lines))
    shuffled = Slices.of(events._replace(names=events.names[within_lines]))
    by_chance = out_of_place(shuffled) * len(slices.firsts) / len(shuffled.firsts)
    beyond_damage = by_chance - _CHANCE_FACTOR * out_of_place(slices)
    return beyond_damage * math.log2(math.e) if beyond_damage > _CHANCE_SHARE * len(slices.firsts) else 0


def _share_in_turn(events: NamedEvents, begins: np.ndarray, ends: np.ndarray) -> float:
    """If, of several names that have begun, verbs nearly always take the latest, or the earliest: how often they do."""
    seen = choices = latest = earliest = 0
    begun: list[int] = []  # a name may begin again inside itself, as nested blocks do
    previous_line = -1
    for line, verb, name in zip(events.lines.tolist(), events.verbs.tolist(), events.names.tolist(), strict=True):
        seen += 1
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
    return choices / seen if max(latest, earliest) >= _IN_TURN * choices else 0
