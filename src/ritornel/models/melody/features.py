"""What the melody network is told about each candidate for the next note.

There are three kinds of evidence, each in several viewpoints: counts from the training melodies, echoes of the melody
so far, and the candidate's place among the notes already heard (intervals, scale and range).
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ritornel.core.contexts import EVIDENCE, EVIDENCE_ORDERS, START, corpus_evidence, count_contexts
from ritornel.core.viewpoints import VIEWPOINTS, Viewpoint, identity, viewpoint
from ritornel.data.melody import PITCHES
from ritornel.models.melody.echoes import ECHOES, echoes
from ritornel.models.melody.keys import DEGREE_FEATURES, KeyCounts, degree_features, in_common_key

Melody = Mapping[str, np.ndarray]  # a whole number per note, by attribute: pitch, rhythm, duration, beat

_WIDEST = 13  # semitones that the interval codes tell apart
_INTERVAL_CODES = 2 * _WIDEST + 2
_PROFILE = 12 + 13
_RELATIVE_COUNTED, _RELATIVE_ECHOED = ("pitch", "interval", "first"), ("pitch", "interval", "step")


class Counts(NamedTuple):
    automata: list[np.ndarray]  # one for each counted viewpoint
    in_key: KeyCounts | None


class Counted(NamedTuple):
    """The training melodies, ready to be counted."""

    viewed: list[list[np.ndarray]]  # by viewpoint
    in_key: list[np.ndarray] | None

    def counts(self, left_out: Collection[int] = ()) -> Counts:
        def kept(melodies: list[np.ndarray]) -> list[np.ndarray]:
            return [melody for index, melody in enumerate(melodies) if index not in left_out]

        automata = [count_contexts(kept(melodies)) for melodies in self.viewed]
        return Counts(automata, None if self.in_key is None else KeyCounts(kept(self.in_key)))


@dataclass(frozen=True)
class Features:
    """The inputs for predicting one attribute of a note."""

    target: str
    size: int  # the target's values are 0 to size - 1
    relative: bool  # whether they are numbers that have intervals
    others: Mapping[str, int]  # further attributes of the earlier notes, and their sizes
    reach: int  # 0 for no repeat head
    viewpoints: tuple[str, ...] = ()  # further ones, which are counted; links have too many symbols to be codes as well
    keyless: bool = False  # after the first note, nothing depends on how high the melody lies
    finds_key: bool = False  # it infers the key from the melody so far, as `keys` describes

    @property
    def counted(self) -> list[Viewpoint]:
        usual = [VIEWPOINTS[name] for name in _RELATIVE_COUNTED[self.keyless :]]
        return (usual if self.relative else [identity(self.size)]) + list(map(viewpoint, self.viewpoints))

    @property
    def echoed(self) -> list[Viewpoint]:
        return [VIEWPOINTS[name] for name in _RELATIVE_ECHOED] if self.relative else [identity(self.size)]

    @property
    def width(self) -> int:
        heads = len(self.echoed) + len(self.others) if self.reach else 0
        return self._counts_width + ECHOES * heads + self._profile_width

    @property
    def _counts_width(self) -> int:
        return EVIDENCE * (len(self.counted) + self.finds_key)

    @property
    def _profile_width(self) -> int:
        if not self.relative:
            return 2
        return _PROFILE + DEGREE_FEATURES if self.finds_key else _PROFILE

    @property
    def groups(self) -> dict[str, slice]:
        """The columns of each kind of evidence."""
        counts, rest = self._counts_width, self.width - self._profile_width
        stops = {"counts from the training melodies": counts, "echoes of the melody so far": rest}
        groups = {
            name: slice(start, stops[name])
            for name, start in zip(stops, (0, counts), strict=True)
            if start < stops[name]
        }
        return groups | ({"the scale and range so far": slice(rest, None)} if self.relative else {})

    @property
    def code_blocks(self) -> list[tuple[str, int]]:
        """What each code tells of, and how many values it has."""
        if self.relative:
            blocks = [("pitch-class", 12), *[("interval", _INTERVAL_CODES)] * 4]
        else:
            blocks = [(self.target, self.size + 1)] * 3
        blocks += [(name, size + 1) for name, size in self.others.items()]
        return blocks + [(name, VIEWPOINTS[name].size) for name in self.viewpoints if name in VIEWPOINTS]

    @property
    def code_sizes(self) -> list[int]:
        return [size for _, size in self.code_blocks]

    def count(self, melodies: list[Melody]) -> Counted:
        viewed = [
            [np.append(START, view.of(melody[self.target], melody)) for melody in melodies] for view in self.counted
        ]
        return Counted(viewed, in_common_key([melody["pitch"] for melody in melodies]) if self.finds_key else None)

    def describe(
        self, melody: Melody, candidates: np.ndarray, places: int, counts: Counts, centre: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Features (places, candidates, width) and codes, at the last places up to the one after `melody`.

        `centre` is the mean of the target in the training melodies.
        """
        values = melody[self.target]
        shape = places, len(candidates)
        parts = []
        for view, cells in zip(self.counted, counts.automata, strict=True):
            evidence = np.empty((*shape, EVIDENCE), np.float32)
            symbols = np.append(START, view.of(values, melody)).astype(np.int32)
            corpus_evidence(cells, symbols, view.next(values, melody, candidates, places), view.size, evidence)
            parts.append(_scaled(evidence))
        if counts.in_key:
            parts.append(_scaled(counts.in_key.evidence(values, candidates, places)))
        heads = [(view.of(values, {}), view) for view in self.echoed]
        heads += [(melody[name].astype(np.int32), identity(self.size)) for name in self.others]
        for context, view in heads if self.reach else ():
            parts.append(np.zeros((*shape, ECHOES), np.float32))
            echoes(
                context,
                view.of(values, {}),
                view.next(values, {}, candidates, places),
                view.size,
                self.reach,
                parts[-1],
            )

        heard = np.arange(len(values) + 1 - places, len(values) + 1)[:, None]  # how many notes precede each place
        columns = [np.log1p(heard.clip(max=200)) / 3, 1 / (1 + heard)]
        if self.relative:
            parts.append(_scale_profile(values, candidates, heard))
            columns += _register(values, candidates, heard, centre, self.keyless)
        if self.finds_key:
            parts.append(degree_features(values, candidates, heard[:, 0]))
        parts.append(_stack(columns, shape, np.float32))
        codes = self._own_codes(values, candidates, heard)
        codes += [_earlier(melody[name], heard, 1, size) for name, size in self.others.items()]
        codes += [VIEWPOINTS[n].next(values, melody, candidates, places) for n in self.viewpoints if n in VIEWPOINTS]
        offsets = np.cumsum([0, *self.code_sizes[:-1]], dtype=np.int32)
        return np.concatenate(parts, axis=-1), _stack(codes, shape, np.int32) + offsets

    def _own_codes(self, values: np.ndarray, candidates: np.ndarray, heard: np.ndarray) -> list[np.ndarray]:
        last, second_last = (_earlier(values, heard, lag, self.size) for lag in (1, 2))
        if not self.relative:
            return [candidates, last, second_last]
        intervals = (
            (candidates - last, 1),
            (candidates - second_last, 2),
            (last - second_last, 2),
            (candidates - _earlier(values, heard, heard, 0), 1),
        )
        codes = [
            np.where(heard >= need, size.clip(-_WIDEST, _WIDEST) + _WIDEST, _INTERVAL_CODES - 1)
            for size, need in intervals
        ]
        return [candidates % (1 if self.keyless else 12), *codes]


# Probabilities, then match lengths, become logarithms of about unit size.
_EVIDENCE_SCALE, _EVIDENCE_GAIN, _EVIDENCE_SHIFT = (
    np.array([of_probability] * len(EVIDENCE_ORDERS) + [of_length] * 2, np.float32)
    for of_probability, of_length in ((1e4, 1), (0.3, 0.5), (-1.76, 0))
)


def _scaled(evidence: np.ndarray) -> np.ndarray:
    return np.log(evidence * _EVIDENCE_SCALE + 1) * _EVIDENCE_GAIN + _EVIDENCE_SHIFT


def _stack(columns: list[np.ndarray], shape: tuple[int, int], dtype: type) -> np.ndarray:
    stacked: np.ndarray = np.empty((*shape, len(columns)), dtype)
    for index, column in enumerate(columns):
        stacked[..., index] = column
    return stacked


def _earlier(values: np.ndarray, heard: np.ndarray, lag: int | np.ndarray, missing: int) -> np.ndarray:
    return np.append(values, missing)[np.where(heard >= lag, heard - lag, -1)]


def _scale_profile(pitches: np.ndarray, candidates: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """How common each pitch class has been, counted upwards from the candidate: its degree, without naming a key."""
    counts = np.zeros((len(pitches) + 1, 12), np.float32)
    counts[np.arange(1, len(counts)), pitches % 12] = 1
    profile = 1.5 * np.sqrt(counts.cumsum(0)[heard[:, 0]] / (heard + 1).astype(np.float32))
    return profile[:, (candidates[:, None] + np.arange(12)) % 12]


def _register(
    pitches: np.ndarray, candidates: np.ndarray, heard: np.ndarray, centre: float, keyless: bool
) -> list[np.ndarray]:
    """The candidate against the range so far, the melody's mean, the corpus's mean and the last note."""
    begun = heard > 0
    top, bottom, last, total = (
        _earlier(running, heard, 1, PITCHES // 2)
        for running in (np.maximum.accumulate(pitches), np.minimum.accumulate(pitches), pitches, pitches.cumsum())
    )
    columns = [(top - bottom).clip(max=36) / 12]
    for beyond in (candidates - top, bottom - candidates):
        columns += [beyond.clip(0, 12) * begun / 4, (-beyond).clip(0, 12) * begun / 8]
    mean = np.where(begun, total / heard.clip(min=1), centre)
    for distance in (candidates - mean, candidates - (mean if keyless else centre), (candidates - last) * begun):
        columns += [distance / 8, abs(distance) / 8]
    return columns
