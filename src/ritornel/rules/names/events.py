"""Reading a corpus as events, each a verb with a name: the next symbol, the one before, or the cell of a column."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.attributes import CASE, COLUMN, TIME, feature_name
from ritornel.data.vocabulary import END
from ritornel.data.xes_columns import STANDARD
from ritornel.rules.cases import MOST_ACTIVITIES, MOST_DAMAGED

_SEEDS = 8  # the commonest symbols, each of which is tried as a verb
_GROWING = (0.25, 0.3, 0.3, 0.5)  # in each round, the share of a symbol's neighbours that gives it its role
_SCREENED = 30_000  # symbols
FEWEST_NAMES = 2
_NAMED = 0.2  # of a verb's events have a cell in the column
_OFTEN_NAMELESS = 0.1  # the share of a verb's lines in which it lacks a name, as a failed call does; less is damage
_MOST_ARGUMENTS = 6
_ALWAYS = 0.9  # of a verb's events have its arguments
_FEWEST_VALUES = 5  # of an argument. Fewer are read as symbols without a name, which may come anywhere
_NO_NAMES = {TIME, *map(feature_name, STANDARD)}  # a log has these without being asked, and they never identify a thing


class NamedEvents(NamedTuple):
    lines: np.ndarray
    verbs: np.ndarray  # ids
    names: np.ndarray  # ids; or a column's cells
    others: np.ndarray  # the ids of the symbols that may come without a name
    column: str | None
    arguments: Mapping[int, int]  # how many further symbols follow the name, for the verbs that have any
    name_first: bool = False

    def only(self, kept: np.ndarray) -> Self:
        return self._replace(lines=self.lines[kept], verbs=self.verbs[kept], names=self.names[kept])


def readings(corpus: Corpus) -> Iterator[NamedEvents]:
    """Each way in which it might hold names."""
    lines = np.repeat(np.arange(len(corpus)), corpus.lengths)
    for column, cells in corpus.features.items():
        if column.startswith(COLUMN) and column not in _NO_NAMES and not column.startswith(CASE):
            yield from _in_column(corpus, lines, column, cells)
    yield from _after_verbs(corpus, lines)
    yield from _before_verbs(corpus, lines)


def _in_column(corpus: Corpus, lines: np.ndarray, column: str, cells: np.ndarray) -> Iterator[NamedEvents]:
    ids = corpus.ids
    counts = np.bincount(ids)
    is_named = ~np.isnan(cells)
    is_verb = np.bincount(ids, is_named) > _NAMED * counts
    if 2 <= is_verb.sum() <= MOST_ACTIVITIES and len(counts) <= len(corpus.vocabulary):
        needs_a_name = is_verb & ~_often(ids, lines, ~is_named)
        has_gap = np.bincount(lines, needs_a_name[ids] & ~is_named) > 0
        others = np.setdiff1d(np.flatnonzero((counts > 0) & ~needs_a_name), [END])
        yield NamedEvents(lines, ids, cells, others, column, {}).only(is_verb[ids] & is_named & ~has_gap[lines])


def _often(ids: np.ndarray, lines: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """For each id, whether many of the lines that have it have it with a flag."""
    size = ids.max() + 1
    pairs = lines * size + ids
    flagged, holders = (np.bincount(np.unique(own) % size, minlength=size) for own in (pairs[flags], pairs))
    return (flagged > _OFTEN_NAMELESS * holders) & (flagged > 2)


def _after_verbs(corpus: Corpus, lines: np.ndarray) -> Iterator[NamedEvents]:
    ids = corpus.ids
    if not any(_roles(ids[:_SCREENED], lines[:_SCREENED])):
        return
    for roles in _roles(ids, lines):
        parse = _Parse.of(ids, lines, roles)
        is_sound = ~parse.malformed[lines]
        places = np.flatnonzero(parse.is_named & is_sound)
        others = np.setdiff1d(ids[parse.stands_alone & is_sound], [END])
        if len(others) <= MOST_ACTIVITIES and np.append(ids[places], others).max() < len(corpus.vocabulary):
            yield NamedEvents(lines[places], ids[places], ids[places + 1], others, None, parse.arguments)


def _before_verbs(corpus: Corpus, lines: np.ndarray) -> Iterator[NamedEvents]:
    """Read backwards, such names follow their verbs."""
    places = np.arange(len(lines))
    mirrored = corpus.offsets[lines] + corpus.offsets[lines + 1] - 2 - places  # in each line, less its end
    backwards = replace(corpus, ids=corpus.ids[np.where(corpus.ids == END, places, mirrored)])
    for events in _after_verbs(backwards, lines):
        if not events.arguments:
            forwards = np.lexsort((-np.arange(len(events.lines)), events.lines))
            yield events.only(forwards)._replace(name_first=True)


class _Roles(NamedTuple):
    """For each id, whether it has the role."""

    verbs: np.ndarray
    names: np.ndarray


class _Parse(NamedTuple):
    is_named: np.ndarray  # for each place, whether it has a verb that a name follows
    stands_alone: np.ndarray  # and whether it has neither that, nor a name, nor an argument
    arguments: Mapping[int, int]
    malformed: np.ndarray  # for each line, whether it has a name without a verb, or lacks a name that is needed

    @classmethod
    def of(cls, ids: np.ndarray, lines: np.ndarray, roles: _Roles) -> Self:
        is_named = roles.verbs[ids] & roles.names[np.roll(ids, -1)]
        stands_alone = ~is_named & ~np.roll(is_named, 1)
        arguments = {}
        is_value = ~roles.verbs[ids] & (ids != END)
        for verb in np.flatnonzero(roles.verbs).tolist():
            slots = _argument_slots(ids, is_value, np.flatnonzero(is_named & (ids == verb)) + 1)
            if slots:
                arguments[verb] = len(slots)
                stands_alone[np.concatenate(slots)] = False
        needs_a_name = roles.verbs & ~_often(ids, lines, stands_alone)
        is_stray = stands_alone & (roles.names | needs_a_name)[ids]
        return cls(is_named, stands_alone, arguments, np.bincount(lines, is_stray) > 0)


def _argument_slots(ids: np.ndarray, is_value: np.ndarray, names: np.ndarray) -> list[np.ndarray]:
    """The places of one verb's first arguments, of its second ones, and so on, from the places of its names."""
    slots: list[np.ndarray] = []
    places = names
    while len(slots) < _MOST_ARGUMENTS:
        places = places[places + 1 < len(ids)] + 1
        places = places[is_value[places]]
        if len(places) <= _ALWAYS * len(names):
            break
        slots.append(places)
    while slots and len(np.unique(ids[slots[-1]])) < _FEWEST_VALUES:
        slots.pop()
    return slots


def _roles(ids: np.ndarray, lines: np.ndarray) -> Iterator[_Roles]:
    """In `T1 lock L2` the thread looks like a verb, and the verb like its name. So those names are tried as verbs."""
    seeds = 1 + np.argsort(-np.bincount(ids)[1:], kind="stable")[:_SEEDS]
    likeliest = _joined(ids, lines, seeds)
    if likeliest is not None:
        yield likeliest
        yield from filter(None, [_joined(ids, lines, seeds[likeliest.names[seeds]])])


def _joined(ids: np.ndarray, lines: np.ndarray, seeds: np.ndarray) -> _Roles | None:
    """Files and locks may have verbs and names of their own, so the roles that grow from each seed are joined."""
    counts = np.bincount(ids)
    is_first_use = np.zeros(len(ids), bool)
    is_first_use[np.unique(lines * len(counts) + ids, return_index=True)[1]] = True
    found = _Roles(np.zeros(len(counts), bool), np.zeros(len(counts), bool))
    for seed in seeds:
        if found.verbs[seed] or found.names[seed]:
            continue
        grown = _grown(ids, is_first_use, seed)
        joined = _Roles(found.verbs | grown.verbs, found.names | grown.names)
        fits = 2 <= grown.verbs.sum() <= MOST_ACTIVITIES and grown.names.sum() >= FEWEST_NAMES
        fits &= not (joined.verbs & joined.names).any()
        if fits and _Parse.of(ids, lines, joined).malformed.mean() <= MOST_DAMAGED:
            found = joined
    return found if found.verbs.any() else None


def _grown(ids: np.ndarray, is_first_use: np.ndarray, seed: int) -> _Roles:
    """Names are what a line first mentions after a verb, and verbs are what names follow."""
    counts = np.bincount(ids)
    first_uses = np.bincount(ids, is_first_use)
    verbs = np.arange(len(counts)) == seed
    for share in _GROWING:
        names = (np.bincount(ids, is_first_use & verbs[np.roll(ids, 1)]) > share * first_uses) & ~verbs
        names[END] = False
        is_before_a_name = names[np.roll(ids, -1)]
        introductions = np.bincount(ids, is_before_a_name & np.roll(is_first_use, -1))
        opens = introductions > share * introductions.sum()  # even if it often fails, and then has no name
        verbs = ((np.bincount(ids, is_before_a_name) > share * counts) | opens) & ~names
        verbs[END] = False
    # Damage may have taken a rare name's first verb.
    names |= np.bincount(ids, verbs[np.roll(ids, 1)]) >= 0.5 * counts.clip(1)
    names[END] = False
    return _with_rare_kinds(ids, _Roles(verbs & ~names, names))


def _with_rare_kinds(ids: np.ndarray, roles: _Roles) -> _Roles:
    """A socket has verbs of its own, but is closed like a file. So its name shows, and then those verbs."""
    counts = np.bincount(ids)

    def share(flags: np.ndarray) -> np.ndarray:
        return np.bincount(ids, flags) / counts.clip(1)

    always_named = roles.verbs & (share(roles.names[np.roll(ids, -1)]) > _ALWAYS)
    names = roles.names | ((share(always_named[np.roll(ids, 1)]) > _GROWING[0]) & ~roles.verbs)
    names[END] = False
    verbs = roles.verbs | ((share(names[np.roll(ids, -1)]) > _ALWAYS) & ~names)
    verbs[END] = False
    return _Roles(verbs, names)
