"""What a network is told at each position. No gradient comes back here, so training and scoring share it.

Beside the symbol, the core gets clues. With the repeat head they are how far back the symbol last occurred, how far
back the line began, and the longest match; in a classifier, the first of those; with `rhythm`, the note's timing.
`attributes` says how a log's columns and times are read.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ritornel.core.attributes import timing
from ritornel.core.events import NOTHING, Events
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.memories.network import MemoryNetwork
from ritornel.memories.rounded import RoundedState, empty_state
from ritornel.models.network.attributes import Attributes
from ritornel.models.network.design import EXACT_LAGS, LAG_KINDS, Design
from ritornel.nn.kernels import repeat

Matcher = Callable[[np.ndarray], Sequence[np.ndarray]]  # as `RepeatHead.matches`


class Seen(NamedTuple):
    """All but the history begin with the shape of the positions: [batch, time], or any choice among those."""

    history: np.ndarray  # flat, int32: each row's earlier ids, then its inputs, with NOTHING around them
    ends: np.ndarray  # the place in `history` of each position's input
    novel_count: np.ndarray
    clues: np.ndarray  # [..., clues], rows of their table
    lengths: np.ndarray  # [..., reach], of the repeat head's matches
    controller: np.ndarray  # [..., units], the state of the memory's controller
    tops: np.ndarray  # [..., gates], the id at each symbol memory's head
    values: np.ndarray  # [..., attributes], rows of their table
    numbers: np.ndarray  # [..., width], float32

    @property
    def ids(self) -> np.ndarray:
        return self.history[self.ends].astype(np.int64)

    def windows(self, length: int) -> np.ndarray:
        """[..., length], the ids that end with each position's input."""
        return self.history[self.ends[..., None] + np.arange(1 - length, 1)].astype(np.int64)

    def at(self, *index: np.ndarray) -> "Seen":
        return Seen(self.history, *(values[index] for values in self[1:]))

    def flat(self) -> "Seen":
        return Seen(self.history, *(values.reshape(self.ends.size, *values.shape[2:]) for values in self[1:]))


class Earlier(NamedTuple):
    history: np.ndarray  # [batch, length]
    latest: tuple[dict[int, int], ...] = ()  # for a classifier: when each id last occurred, and under NOTHING the time
    memory: RoundedState | None = None
    attributes: np.ndarray | None = None


class Inputs:
    def __init__(self, vocabulary: Vocabulary, design: Design, memory: Arrays, matcher: Matcher | None = None) -> None:
        self._design, self._matcher, self.memory = design, matcher, None
        self.attributes = Attributes(design.columns, design.clock)
        self._offsets = np.cumsum([0, *design.clue_sizes])[:-1]
        self._matched = (design.reach + design.longest_match) * design.repeats
        self._length = max(
            self._matched, (design.window - 1) * design.compares, design.direct_order * bool(design.direct)
        )
        if design.memory:
            self.memory = MemoryNetwork(design.memory, len(vocabulary) + 1)
            for name, values in memory.items():
                self.memory.parts[name][:] = values

    def initial_state(self, batch: int) -> Earlier:
        memory = empty_state(self.memory.controller, batch) if self.memory else None
        history, past = np.full((batch, self._length), NOTHING, np.int32), self.attributes.initial_state(batch)
        return Earlier(history, ({},) * batch * bool(self._design.labels), memory, past if past.size else None)

    def read(self, events: Events, state: Earlier) -> tuple[Seen, Earlier]:
        design, (batch, time), (_, latest, memory, past) = self._design, events.ids.shape, state
        history = np.hstack([state.history, np.where(events.mask, events.ids, NOTHING)], dtype=np.int32)
        ends = np.arange(history.size).reshape(history.shape)[:, self._length :]
        lengths = controller = tops = values = numbers = np.empty((batch, time, 0), np.int64)
        clues: list[np.ndarray] = []
        if design.repeats:
            lengths, *clues = self._matches(np.ascontiguousarray(history[:, self._length - self._matched :]), time)
        elif design.relations == "repeat":
            lags, latest = _lags(events, latest)
            clues = [lags]
        if design.rhythm:
            clues += timing(events.attributes, (batch, time)).values()
        if past is not None:
            values, numbers, past = self.attributes.read(events, past)
        if self.memory:
            steps, memory = self.memory.run(events.ids.T, memory)
            controller = np.ascontiguousarray(steps.hidden.transpose(2, 0, 1))
            tops = steps.contents[:, : design.gates, :, 0].transpose(2, 0, 1).astype(np.int64)
        rows = np.dstack(clues) + self._offsets if clues else np.empty((batch, time, 0), np.int64)
        seen = Seen(history.ravel(), ends, events.novel_count, rows, lengths, controller, tops, values, numbers)
        return seen, Earlier(history[:, time:], latest, memory, past)

    def _matches(self, history: np.ndarray, time: int) -> list[np.ndarray]:
        reach, places = self._design.reach, np.arange(history.shape[1])
        if self._matcher:
            lengths, best, distance = self._matcher(history)
        else:
            lengths = np.zeros((len(history), time, reach), np.uint8)
            best, distance = np.zeros((2, len(history), time), int)
            repeat.match(history, self._design.longest_match, lengths, best, distance)
        position = (places - np.maximum.accumulate(places * (history == END), axis=1))[:, -time:]
        span_of_lag = repeat.lag_spans(reach)[1]
        return [lengths, span_of_lag[distance] + 1, span_of_lag[np.minimum(position, reach)] + 1, best]


def _lags(events: Events, latest: tuple[dict[int, int], ...]) -> tuple[np.ndarray, tuple[dict[int, int], ...]]:
    """How far back each id last occurred, or 0. Lags beyond 32 are told apart by octave only.

    Up to 32 positions, these say exactly which symbols are equal, as DRp does, with one number a position.
    """
    lags, latest = np.zeros(events.ids.shape, np.int64), tuple(map(dict, latest))
    for row, (ids, length, when) in enumerate(zip(events.ids, events.mask.sum(1).tolist(), latest, strict=True)):
        found = []
        for now, index in enumerate(ids[:length].tolist(), when.get(NOTHING, 0)):
            found.append(now - when.get(index, now))
            when[index] = now
        lags[row, :length], when[NOTHING] = found, when.get(NOTHING, 0) + length
    octaves = np.ceil(np.log2(lags.clip(min=EXACT_LAGS) / EXACT_LAGS)).astype(np.int64)
    return (lags.clip(max=EXACT_LAGS) + octaves).clip(max=LAG_KINDS - 1), latest
