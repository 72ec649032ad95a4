"""Key and register without absolute pitch.

Counts of pitches say more than counts of intervals, because they know the degree of the scale. To keep that in any
key, the training melodies are moved into one common key. A new melody is then read at each height at which it might
lie in that key, weighted by how well its notes so far fit there. All of this goes by the melody's intervals alone.
"""

from collections.abc import Sequence

import numpy as np

from ritornel.core.attributes import IN_KEYS, OF_KEYS
from ritornel.core.contexts import EVIDENCE, START, corpus_evidence, count_contexts
from ritornel.core.logarithms import log_softmax
from ritornel.data.melody import PITCHES

DEGREE_FEATURES = 25  # a candidate's chance of being each degree of major and of minor, and its probability by that

_SHIFTS = np.arange(-36, 37)  # semitones by which a training melody may be moved
_ROUNDS = 4  # of moving each melody to fit the others, after which few still move
_FINAL_WEIGHT = 0.1  # of the last note against the whole melody; it tells apart keys that share most of their notes
_PSEUDOCOUNT = 0.2  # for each pitch
_BACKOFF = 20  # notes' worth of the pitches' frequencies in each row of bigrams
_TRUST = 0.6  # the power on a melody's likelihood in a key, since its notes are not independent evidence
_NEGLIGIBLE = 0.01  # the probability under which a height is not looked up
_REGISTER_WIDTH = 3.0  # semitones; enough to blur the scale, so that a first note is judged by its register alone
_DEGREE_GAIN = 1.5  # these three bring the features to about unit size
_LOG_GAIN = 0.5
_USUAL_LOG = -2.5


def in_common_key(melodies: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each is moved to where its pitches are likeliest among those of all: hard EM, which assumes no scale."""
    shares = np.array([np.bincount(melody, minlength=PITCHES) / len(melody) for melody in melodies])
    finals = np.array([melody[-1] for melody in melodies])
    moved = _in_range(np.arange(PITCHES)[:, None] + _SHIFTS)
    placed = list(melodies)
    for _ in range(_ROUNDS):
        of_notes = np.log(_frequencies(placed))[moved]
        of_finals = np.log(_frequencies([melody[-1:] for melody in placed]))[moved]
        fits = shares @ of_notes + _FINAL_WEIGHT * of_finals[finals]
        placed = [_in_range(melody + shift) for melody, shift in zip(melodies, _SHIFTS[fits.argmax(1)], strict=True)]
    return placed


class KeyCounts:
    """The counts of melodies that are in a common key."""

    def __init__(self, melodies: Sequence[np.ndarray]) -> None:
        self._cells = count_contexts([np.append(START, melody) for melody in melodies])
        bigrams = np.tile(_BACKOFF * _frequencies(melodies), (PITCHES + 1, 1))
        for melody in melodies:
            np.add.at(bigrams, (_preceding(melody), melody), 1)
        self._log_bigrams = np.log(bigrams / bigrams.sum(1, keepdims=True))
        pitches = np.concatenate(melodies) if melodies else np.array([PITCHES // 2])
        self._first_pitches = np.arange(pitches.min(), pitches.max() + 1)  # where a melody might begin in that key

    def evidence(self, pitches: np.ndarray, candidates: np.ndarray, places: int) -> np.ndarray:
        """As `corpus_evidence` gives it, averaged over the heights of the melody. Before the first note it is 0."""
        total = np.zeros((places, len(candidates), EVIDENCE), np.float32)
        if not len(pitches):
            return total
        shifts = self._first_pitches - pitches[0]
        readings = _in_range(pitches + shifts[:, None])
        weights = self._posterior(readings)[:, -places:]
        for height in np.flatnonzero(weights.any(1)):
            live = np.flatnonzero(weights[height])[-1] + 1  # places; most heights are ruled out after a few notes
            symbols = np.append(START, readings[height, : len(pitches) - places + live]).astype(np.int32)
            choices = np.tile(_in_range(candidates + shifts[height]).astype(np.int32), (live, 1))
            evidence = np.empty_like(total[:live])
            corpus_evidence(self._cells, symbols, choices, PITCHES, evidence)
            total[:live] += weights[height, :live, None, None] * evidence
        return total

    def _posterior(self, readings: np.ndarray) -> np.ndarray:
        """[heights, 1 + notes]: the probability of each reading, after each number of notes."""
        likelihoods = _TRUST * self._log_bigrams[_preceding(readings), readings].cumsum(1)
        weights = np.exp(likelihoods - likelihoods.max(0))
        weights[weights < _NEGLIGIBLE * weights.sum(0).clip(max=1 / _NEGLIGIBLE)] = 0
        weights /= weights.sum(0)
        return np.pad(weights, ((0, 0), (1, 0))).astype(np.float32)


def degree_features(pitches: np.ndarray, candidates: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """[places, candidates, DEGREE_FEATURES], by Temperley's key profiles, after `heard` [places] notes."""
    likelihoods = np.pad(IN_KEYS[pitches % 12].cumsum(0), ((1, 0), (0, 0)))[heard]
    of_keys = np.exp(log_softmax(_TRUST * likelihoods + OF_KEYS))
    tonics = (candidates[:, None] - np.arange(12)) % 12  # the keys in which a candidate has each degree
    degrees = of_keys[:, np.hstack([tonics, tonics + 12])]
    expected = np.log(of_keys @ np.exp(IN_KEYS).T)[:, candidates % 12]
    return np.dstack([_DEGREE_GAIN * degrees, _LOG_GAIN * (expected - _USUAL_LOG)]).astype(np.float32)


def opening_logits(melodies: Sequence[np.ndarray], candidates: np.ndarray) -> np.ndarray:
    """For a first note: a kernel density of the melodies' own. Student's t, with 3 degrees, spares other octaves."""
    distances = (candidates[:, None] - np.arange(PITCHES)) / _REGISTER_WIDTH
    firsts = np.bincount([melody[0] for melody in melodies], minlength=PITCHES)
    return np.log((1 + distances**2 / 3) ** -2 @ firsts)


def _frequencies(melodies: Sequence[np.ndarray]) -> np.ndarray:
    counts = np.bincount(np.concatenate([np.empty(0, np.int64), *melodies]), minlength=PITCHES) + _PSEUDOCOUNT
    return counts / counts.sum()


def _preceding(pitches: np.ndarray) -> np.ndarray:
    """The pitch before each along the last axis; PITCHES before the first."""
    return np.insert(pitches[..., :-1], 0, PITCHES, axis=-1)


def _in_range(pitches: np.ndarray) -> np.ndarray:
    return pitches.clip(0, PITCHES - 1)
