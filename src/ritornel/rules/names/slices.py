"""The events of each name in each line, and what they show before a life is learned from them."""

from typing import NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.names.events import NamedEvents

_FEWEST_SLICES = 5  # that show something of a verb or of a name
_OPENERS = 8  # the verbs that most often begin a slice, each of which is tried
_COMMON = 0.05  # the share of the lines that have a standing name, at least
_HARDLY_EVER = 0.2  # a share of a name's slices
_OFTEN = 0.4
_USUAL_ENDING = 0.08  # of the slices that begin with a verb
_FEWEST_NESTED = 3  # slices
_BALANCED = 0.7  # of those in which a name begins inside itself. The others are damaged


class Slices(NamedTuple):
    events: NamedEvents  # slice by slice
    owners: np.ndarray  # the slice of each event
    firsts: np.ndarray  # the first event of each slice
    lasts: np.ndarray

    @classmethod
    def of(cls, events: NamedEvents) -> Self:
        events = events.only(np.lexsort((events.names, events.lines)))
        is_first = np.append(True, (events.lines[1:] != events.lines[:-1]) | (events.names[1:] != events.names[:-1]))
        firsts = np.flatnonzero(is_first)
        return cls(events, np.cumsum(is_first) - 1, firsts, np.append(firsts[1:], len(is_first)) - 1)

    def corpus(self, verbs: Vocabulary) -> Corpus:
        """A sequence of verbs for each slice."""
        stops = self.lasts + 1
        offsets = np.append(0, stops + np.arange(1, len(stops) + 1))
        return Corpus(verbs, np.insert(self.events.verbs, stops, END).astype(np.int32), offsets)

    def openers(self) -> list[int]:
        counts = np.bincount(self.events.verbs[self.firsts])
        commonest = np.argsort(-counts, kind="stable")[:_OPENERS]
        return commonest[counts[commonest] >= _FEWEST_SLICES].tolist()

    def closers(self, opener: int) -> np.ndarray:
        """For each verb, whether it often ends a slice that `opener` begins."""
        verbs = self.events.verbs
        counts = np.bincount(verbs[self.lasts[verbs[self.firsts] == opener]], minlength=verbs.max() + 1)
        counts[opener] = 0
        return counts > _USUAL_ENDING * counts.sum()


def standing_names(slices: Slices) -> np.ndarray:
    """Common names that have no life: they are open from the start, as the standard streams are, or mean a failure."""
    verbs = slices.events.verbs
    names, owners, counts = np.unique(slices.events.names[slices.firsts], return_inverse=True, return_counts=True)
    first, last = verbs[slices.firsts], verbs[slices.lasts]

    def share(flags: np.ndarray) -> np.ndarray:
        return np.bincount(owners, flags) / counts

    is_standing = np.zeros(len(names), bool)
    for opener in slices.openers():
        closes = slices.closers(opener)
        is_whole = (first == opener) & closes[last]
        if is_whole.sum() < _FEWEST_SLICES:
            continue
        in_a_life = is_whole[slices.owners]
        goes_on = in_a_life & ~closes[np.roll(verbs, 1)] & (verbs != opener)
        is_inner = 2 * np.bincount(verbs, goes_on) > np.bincount(verbs, in_a_life)
        is_standing |= (share(first == opener) < _HARDLY_EVER) & (share(is_inner[first]) > _OFTEN)
        is_standing |= share((first == opener) & (last == opener)) > 1 - _HARDLY_EVER
    lines = slices.events.lines[-1] + 1
    return names[is_standing & (counts >= max(_FEWEST_SLICES, _COMMON * lines))]


def nested_events(slices: Slices, opener: int) -> np.ndarray:
    """If a name may begin again inside itself, as a re-entrant lock does: which events begin or end an inner life."""
    verbs = slices.events.verbs
    steps = (verbs == opener).astype(int) - slices.closers(opener)[verbs]
    running = np.cumsum(steps)
    depths = running - (running - steps)[slices.firsts][slices.owners]
    is_deep = np.maximum.reduceat(depths, slices.firsts) > 1
    is_balanced = (np.minimum.reduceat(depths, slices.firsts) >= 0) & (depths[slices.lasts] == 0)
    if (is_deep & is_balanced).sum() < max(_FEWEST_NESTED, _BALANCED * is_deep.sum()):
        return np.zeros(len(verbs), bool)
    return ((steps > 0) & (depths > 1)) | ((steps < 0) & (depths > 0))
