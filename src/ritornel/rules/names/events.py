"""Reading a corpus as events, each a verb with a name: the next symbol, or the cell of a column."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.attributes import CASE, COLUMN, TIME
from ritornel.data.vocabulary import END
from ritornel.rules.cases import MOST_DAMAGED

MOST_VERBS = 64
_SEEDS = 8  # the commonest symbols, each of which is tried as a verb
_GROWING = (0.25, 0.3, 0.3, 0.5)  # in each round, the share of a symbol's neighbours that gives it its role
_SCREENED = 30_000  # symbols
_FEWEST_NAMES = 2
_NAMED = 0.9  # of a verb's events have a cell in the column


class NamedEvents(NamedTuple):
    lines: np.ndarray
    verbs: np.ndarray  # ids
    names: np.ndarray  # numbers that are equal for equal names
    others: np.ndarray  # the ids of the symbols that take no name
    column: str | None


def readings(corpus: Corpus) -> Iterator[NamedEvents]:
    """Each way in which it might hold names."""
    lines = np.repeat(np.arange(len(corpus)), corpus.lengths)
    for column, cells in corpus.features.items():
        if column.startswith(COLUMN) and column != TIME and not column.startswith(CASE):
            yield from _in_column(corpus, lines, column, cells)
    if _roles(corpus.ids[:_SCREENED], lines[:_SCREENED]) is not None:
        yield from _after_verbs(corpus, lines)


def _in_column(corpus: Corpus, lines: np.ndarray, column: str, cells: np.ndarray) -> Iterator[NamedEvents]:
    ids = corpus.ids
    counts = np.bincount(ids)
    is_verb = np.bincount(ids, ~np.isnan(cells)) > _NAMED * counts
    if 2 <= is_verb.sum() <= MOST_VERBS and len(counts) <= len(corpus.vocabulary):
        has_gap = np.bincount(lines, is_verb[ids] & np.isnan(cells)) > 0
        kept = is_verb[ids] & ~has_gap[lines]
        others = np.setdiff1d(np.flatnonzero((counts > 0) & ~is_verb), [END])
        yield NamedEvents(lines[kept], ids[kept], np.unique(cells[kept], return_inverse=True)[1], others, column)


def _after_verbs(corpus: Corpus, lines: np.ndarray) -> Iterator[NamedEvents]:
    ids = corpus.ids
    roles = _roles(ids, lines)
    if roles is None:
        return
    is_sound = ~_malformed(ids, lines, roles)[lines]
    places = np.flatnonzero(roles.verbs[ids] & is_sound)
    counts = np.bincount(ids[is_sound], minlength=len(roles.verbs))
    others = np.setdiff1d(np.flatnonzero((counts > 0) & ~roles.verbs & ~roles.names), [END])
    if len(others) <= MOST_VERBS and np.append(ids[places], others).max() < len(corpus.vocabulary):
        yield NamedEvents(lines[places], ids[places], ids[places + 1], others, None)


class _Roles(NamedTuple):
    """For each id, whether it has the role."""

    verbs: np.ndarray
    names: np.ndarray


def _roles(ids: np.ndarray, lines: np.ndarray) -> _Roles | None:
    """Files and locks may have verbs and names of their own, so the roles that grow from each seed are joined."""
    counts = np.bincount(ids)
    is_first_use = np.zeros(len(ids), bool)
    is_first_use[np.unique(lines * len(counts) + ids, return_index=True)[1]] = True
    found = _Roles(np.zeros(len(counts), bool), np.zeros(len(counts), bool))
    for seed in 1 + np.argsort(-counts[1:], kind="stable")[:_SEEDS]:
        if found.verbs[seed] or found.names[seed]:
            continue
        grown = _grown(ids, is_first_use, seed)
        joined = _Roles(found.verbs | grown.verbs, found.names | grown.names)
        fits = 2 <= grown.verbs.sum() <= MOST_VERBS and grown.names.sum() >= _FEWEST_NAMES
        if fits and not (joined.verbs & joined.names).any() and _malformed(ids, lines, joined).mean() <= MOST_DAMAGED:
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
        verbs = (np.bincount(ids, names[np.roll(ids, -1)]) > share * counts) & ~names
        verbs[END] = False
    # Damage may have taken a rare name's first verb.
    names |= np.bincount(ids, verbs[np.roll(ids, 1)]) >= 0.5 * counts.clip(1)
    names[END] = False
    return _Roles(verbs & ~names, names)


def _malformed(ids: np.ndarray, lines: np.ndarray, roles: _Roles) -> np.ndarray:
    """For each line, whether it has a verb without a name, or a name without a verb."""
    return np.bincount(lines, roles.verbs[np.roll(ids, 1)] != roles.names[ids]) > 0
