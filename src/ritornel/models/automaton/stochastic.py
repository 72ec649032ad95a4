"""Probabilistic automata: many are fitted by online EM, each with more states than it needs, and the best are mixed.

Small batches make the counts drift, and a sparse prior takes what drifts to nothing, so spare states and arcs die.
Counts are [rows, source, target]. State 0 comes before the start, and leads to the states in which a piece may begin.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.jit.arithmetic import flushing_denormals
from ritornel.models.automaton.kernels import expect, maximise
from ritornel.models.automaton.merging import merged, too_varied
from ritornel.models.automaton.predictor import Automaton

_MOST_SYMBOLS = 64  # beyond which it is not even tried
_CELLS = 500_000  # in a table
_LONGEST, _BATCH = 250, 1000  # symbols in a piece, and in a batch
_START = 1  # the row by which a sequence leaves state 0. The rest of one that was cut leaves by the last row
_STEPS = 3500
_SKETCH_STEPS = 300
_NEAR = 1.1  # times the bits of another model
_NEARLY = 100  # nats


class _Style(NamedTuple):
    states: int
    heat: float  # the size of a step, until it cools. Dense sources need little, and sparse ones gain by much
    discount: float
    tying: float


_SKETCH = _Style(32, 0.05, 1, 2)
_STYLES = [
    _Style(96, 0.05, 2, 2),
    _Style(128, 0.02, 1, 1),
    _Style(128, 0.08, 2, 0.5),
    _Style(96, 0.025, 1, 8),
    _Style(64, 0.06, 2, 15),
    _Style(48, 0.08, 3, 2),
]


class _Member(NamedTuple):
    style: _Style
    counts: np.ndarray
    nats: float  # of the training data
    freedom: float  # its effective number of parameters

    def cost(self) -> float:
        """Akaike's criterion, a little stricter. It tells members apart where held-out data is too noisy to."""
        return self.nats + 1.5 * self.freedom


class _Trainer:
    """Holds a corpus as `expect` reads it: all its `pieces`, and the `distinct` ones with their counts."""

    def __init__(self, job: Job, corpus: Corpus) -> None:
        self.job, self.width = job, len(corpus.vocabulary) + 1
        self.rows = rows = np.minimum(corpus.ids, self.width - 1)
        starts = np.union1d(corpus.offsets, np.flatnonzero(rows == END) + 1)
        long = np.flatnonzero(np.diff(starts) > _LONGEST)
        cuts = np.unique(np.concatenate([starts, *(np.arange(starts[i], starts[i + 1], _LONGEST) for i in long)]))
        entries = np.where(np.isin(cuts[:-1], starts), _START, self.width - 1)
        self.pieces = np.column_stack([cuts[:-1], cuts[1:], np.ones_like(entries), entries])
        keys = np.array([rows[a:b].tobytes() + bytes([c == _START]) for a, b, _, c in self.pieces.tolist()], object)
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        self.distinct = self.pieces[first]
        self.distinct[:, 2], self.batches = counts, math.ceil(min(len(rows) / _BATCH, len(entries)))

    def member(self, origin: _Style | _Member, rng: np.random.Generator, steps: int) -> _Member:
        """A new one of a style, or an old one trained further."""
        if isinstance(origin, _Member):
            style, counts, first = origin.style, origin.counts, origin.style.heat
        else:
            cells = min(_CELLS, len(self.rows))
            style, first, states = origin, 0.6, min(origin.states, math.isqrt(cells // self.width) + 4)
            counts = rng.exponential(size=(self.width, states, states)) * rng.exponential(size=(self.width, states, 1))
            counts *= np.bincount(self.rows, minlength=self.width)[:, None, None] / states**2 / 4
        times, pieces = np.linspace(0, 1, steps), rng.permutation(self.pieces) * [1, 1, self.batches, 1]
        sizes = np.exp(np.interp(times, [0, 0.7, 1], np.log([first, style.heat, min(style.heat, 0.7 / self.batches)])))
        discounts = np.interp(times, [0, 0.7, 0.9], [0, style.discount, 0.5])
        slights = np.interp(times, [0.7, 1], [3e-3, 5e-4])
        counts, (flow, table) = counts.astype(np.float32, "C"), np.zeros((2, *counts.shape), np.float32)
        with flushing_denormals():
            maximise(counts, flow, table, 0.0, 0.0, 0.0, 0.01)
            for index, size in enumerate(sizes):
                if index > 50 and self.job.out_of_time():
                    break
                batch = pieces[index % self.batches :: self.batches].copy()
                expect(table, self.rows, batch, flow, slights[index], index)
                maximise(counts, flow, table, size, discounts[index], float(style.tying), 0.06 * size * self.batches)
            for index in range(1 if self.job.out_of_time() else int(np.clip(300 * steps // len(self.rows), 2, 8))):
                nats = -expect(table, self.rows, self.distinct, flow, 3e-5, index) @ self.distinct[:, 2]
                maximise(counts, flow, table, 1.0, 0.5, float(style.tying), 0.01)
        freedom = (counts / (table * (style.tying / table.sum(2, keepdims=True)) + counts + 0.5)).sum()
        used = np.flatnonzero((visits := counts.sum((0, 2))) > 0.5)
        return _Member(style, (table * visits[:, None])[:, used][:, :, used], nats, float(freedom))


def _mixed(training: Corpus, members: list[_Member]) -> Automaton:
    """`members` come best first."""
    weights = softmax([-member.cost() / (0.5 * members[0].freedom + 1) for member in members])
    arcs, counts, starts = [], [], list[float]()
    for member, weight in zip(members, weights[weights > weights[0] / 10], strict=False):
        own, visits = member.counts.copy(), member.counts.sum((0, 2))
        own[:, 0] = own[_START, 0] / visits @ own  # state 0 becomes the start, and does what the first states would
        arcs.append(np.argwhere(own > 0.05) + np.array([0, 1, 1]) * len(starts))
        counts.append(own[own > 0.05])
        starts += [weight] + [0] * (len(visits) - 1)
    bits = members[0].freedom * math.log2(len(members[0].counts[0]) ** 2 + 4) + members[0].nats / math.log(2)
    start = (np.array(starts) / sum(starts)).astype(np.float32)
    return Automaton(training.vocabulary, np.vstack(arcs, dtype=np.int32), np.concatenate(counts), start, float(bits))


def fitted(job: Job, training: Corpus, effort: float = 1.0) -> Automaton:
    """The mixture; or the deterministic automaton, which is easier to read, if that is nearly as good.

    Every style is tried, then the best styles again for longer, and then the best members go on. `effort` is the share
    of that which is done.
    """
    trainer, rng, members = _Trainer(job, training), np.random.default_rng([job.seed, 1]), list[_Member]()
    steps = min(_STEPS, 200 + 25 * trainer.batches)
    if certain := merged(training):
        counts = np.zeros((trainer.width, certain.states + 1, certain.states + 1))
        rows, sources, targets = certain.arcs.T
        counts[rows, sources + 1, (targets + 1) * (rows != END)], counts[_START, 0, 1] = certain.counts, len(training)
        members.append(plain := trainer.member(_Member(_Style(128, 0.08, 2, 0), counts, 0, 0), rng, 0))
    with ThreadPoolExecutor(job.threads) as pool:
        for turn in range(3):
            again = [member.style for member in members[:2]] * 2
            wanted: Sequence[_Style | _Member] = (_STYLES, again, members[:4])[turn]
            origins = wanted[: max(int(effort * len(wanted)), turn == 0)]
            train = partial(trainer.member, steps=2 * steps if turn else steps)
            members = sorted([*members, *pool.map(train, origins, rng.spawn(len(origins)))], key=_Member.cost)
            if job.out_of_time():
                job.report["stopped"] = TIME_LIMIT
                break
    return certain if certain and plain.cost() < members[0].cost() + _NEARLY else _mixed(training, members)


def suits(corpus: Corpus) -> bool:
    return len(corpus.vocabulary) <= _MOST_SYMBOLS and not too_varied(corpus)


def comes_near(job: Job, held: Corpus, bits: float) -> bool:
    """Whether `fitted` may pay: a small automaton or a deterministic one, each quickly found, comes near `bits`."""
    member = _Trainer(job, job.training).member(_SKETCH, np.random.default_rng(job.seed), _SKETCH_STEPS)
    if _mixed(job.training, [member]).bits(held) < _NEAR * bits:
        return True
    deterministic = merged(job.training)
    return deterministic is not None and deterministic.bits(held) < _NEAR * bits
