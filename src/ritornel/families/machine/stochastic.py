"""Probabilistic automata, by online EM from random starts with more states than are needed, and then mixed.

Small batches make the counts drift and a sparse prior takes what drifts to nothing, so spare states and arcs die.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.data.vocabulary import END
from ritornel.families.machine.automaton import Automaton
from ritornel.fitting.job import Job
from ritornel.kernels.arithmetic import flushing_denormals
from ritornel.kernels.automata import expect, maximise

_MOST_SYMBOLS = 64  # beyond which `promising` does not even try
_CELLS = 2_000_000  # in a member's table
_LONGEST = 250  # symbols in a piece
_BATCH = 1000  # symbols
_NO_FLOW = np.zeros((0, 0, 0), np.float32)


class _Pieces:
    """A corpus as `expect` reads it: `all` its pieces, and the `distinct` ones with their counts."""

    def __init__(self, corpus: Corpus) -> None:
        self.rows, self.width = np.minimum(corpus.ids, len(corpus.vocabulary)), len(corpus.vocabulary) + 1
        starts = np.union1d(corpus.offsets, np.flatnonzero(self.rows == END) + 1)
        long = np.flatnonzero(np.diff(starts) > _LONGEST)
        cuts = np.unique(np.concatenate([starts, *(np.arange(starts[i], starts[i + 1], _LONGEST) for i in long)]))
        self.all = np.column_stack([cuts[:-1], cuts[1:], np.ones_like(cuts[1:]), np.isin(cuts[:-1], starts)])
        keys = np.array([(self.rows[a:b].tobytes() + bytes([c])).hex() for a, b, _, c in self.all.tolist()], object)
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        self.distinct = self.all[first]
        self.distinct[:, 2] = counts


class _Member(NamedTuple):
    arcs: np.ndarray
    counts: np.ndarray
    bits: float  # of itself and the training data
    held_out: np.ndarray  # the log probability of each distinct piece


def _member(job: Job, training: _Pieces, validation: _Pieces, states: int, steps: int, number: int) -> _Member:
    rng, pieces = np.random.default_rng([job.seed, number]), training.all.copy()
    states = min(states, math.isqrt(_CELLS // training.width) + 1)
    counts = rng.exponential(size=(training.width, states, states)) * rng.exponential(size=(training.width, states, 1))
    counts *= np.bincount(training.rows, minlength=training.width)[:, None, None] / states**2 / 4
    counts, flow, table = counts.astype(np.float32), *np.zeros((2, *counts.shape), np.float32)
    pieces[:, 2] = batches = math.ceil(min(len(training.rows) / _BATCH, len(pieces)))
    order = rng.permutation(len(pieces))
    with flushing_denormals():
        maximise(counts, flow, table, 0.0, 0.0, 0.0, 0.0)
        for index, step in enumerate(np.geomspace(0.6, 0.02, steps)):
            if job.out_of_time() and (number or index > 50):
                break
            expect(table, training.rows, pieces[order[index % batches :: batches]], flow, 0.003, index)
            maximise(counts, flow, table, step, 0.5 * index / steps, 0.0, 0.03 * step * batches)
        for index in range(3):
            nats = expect(table, training.rows, training.distinct, flow, 1e-5, index) @ training.distinct[:, 2]
            maximise(counts, flow, table, 1.0, 0.5, 0.0, 0.01)
        held_out = expect(table, validation.rows, validation.distinct, _NO_FLOW, 1e-9, 0)
    counts = table * counts.sum((0, 2), keepdims=True)
    counts[END, :, 0], counts[END, :, 1:] = counts[END].sum(1), 0
    used = np.flatnonzero((counts.sum((0, 2)) > 0.5) | (np.arange(states) == 0))
    counts = counts[:, used][:, :, used]
    arcs = np.argwhere(counts > 0.05).astype(np.int32)
    counts = counts[*arcs.T]
    bits = np.log2(len(used) * np.sqrt(1 + counts)).sum() - nats / math.log(2)
    return _Member(arcs, counts, float(bits), held_out)


def _mixed(training: Corpus, members: list[_Member], weights: np.ndarray) -> Automaton:
    order = [index for index in np.argsort(-weights, kind="stable") if weights[index] > 0.01]
    starts = np.cumsum([0, *(members[index].arcs[:, 1:].max() + 1 for index in order)])
    start = np.zeros(starts[-1], np.float32)
    start[starts[:-1]] = weights[order] / weights[order].sum()
    arcs = np.vstack([members[index].arcs + np.array([0, at, at]) for index, at in zip(order, starts, strict=False)])
    counts = np.concatenate([members[index].counts for index in order])
    return Automaton(training.vocabulary, arcs.astype(np.int32), counts, start, members[order[0]].bits)


def fitted(job: Job, training: Corpus, validation: Corpus, effort: float = 1.0) -> Automaton:
    """`effort` is the share of the full search to make; at 0 there is one small member, in under a second."""
    own, held = _Pieces(training), _Pieces(validation)
    plans = [(32, 400)] + [(96, 4000)] * round(12 * effort)
    with ThreadPoolExecutor(job.threads) as pool:
        members = list(pool.map(lambda n: _member(job, own, held, *plans[n], n), range(len(plans))))
    scores, weights = np.array([member.held_out for member in members]).T, np.ones(len(members))
    for _ in range(200):
        weights = held.distinct[:, 2] @ softmax(scores + np.log(weights), axis=1) + 1e-9
    return _mixed(training, members, weights / weights.sum())


def promising(job: Job, training: Corpus, validation: Corpus) -> bool:
    """Whether the full effort may pay: a small automaton, fitted in a moment, comes near an n-gram."""
    if job.structure.melodic or training.labels or len(training.vocabulary) > _MOST_SYMBOLS:
        return False
    ngram = (
        Structure("ppm").family.module("fit").fit(replace(job, training=training, settings={}, init=None, report={}))
    )
    return fitted(job, training, validation, 0).bits(validation) < 1.03 * ngram.bits(validation)
