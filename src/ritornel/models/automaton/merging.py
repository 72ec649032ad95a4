"""Deterministic automata by state merging: from labels as EDSM does, or from frequencies as ALERGIA does.

The merged automaton is then edited, an arc or a state at a time, for as long as its description gets shorter.
It is worked on as `targets` [states, symbols], where state 1 is the start and 0 is outside.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.models.automaton.merging_kernels import merge, redirect, walk
from ritornel.models.automaton.predictor import Automaton

_MOST_STATES, _MOST_SYMBOLS = 1000, 128
_SYMBOLS_LOOKED_AT = 200_000
_MANY_PAIRS = 300
_UNSETTLED = 0.05  # the share of the pairs that occur once
_CELLS = 24_000_000  # in the prefix tree, which has the first part of a larger corpus
_PRIOR = 0.3  # of the Dirichlet code for a state's outcomes
_NOTHING, _CHOICE = -1, -2  # in place of an outcome
_CHOICE_WEIGHT = 1 / 16  # enough to decide between automata that fit the labels, and too little to overrule them
# An attempt has a prior, which is tiny for labels without errors; a window; and its steps for each symbol.
_ON_SYMBOLS, _ON_LABELS = (_PRIOR, 1, 1000), [(0.1, 1, 600), (1e-9, 1, 600), (0.1, 8, 1200), (1e-9, 32, 6000)]


@dataclass(frozen=True)
class _Sample:
    """Sequences end to end, each with its end, and what is predicted at each place: the symbol, or at the end a label.

    Labels alone seldom rule out a looser language. So a sequence whose label is not that of the `outside` also pays
    for a `_CHOICE` among the arcs at each step.
    """

    rows: np.ndarray
    outcomes: np.ndarray
    symbols: int
    width: int  # how many outcomes there are
    outside: int | None = None

    @cached_property
    def starts(self) -> np.ndarray:
        """Where the sequence of each place begins."""
        ends = np.flatnonzero(self.rows == END)
        return np.repeat(np.append(0, ends[:-1] + 1), np.diff(ends, prepend=-1))

    def symbols_at(self, places: np.ndarray) -> "_Sample":
        return _Sample(self.rows[places], self.rows[places], self.symbols, self.symbols)

    def counts(self, path: np.ndarray, states: int) -> np.ndarray:
        """[states, outcomes + 2]."""
        counts = np.zeros((states, self.width + 2), np.int32)
        np.add.at(counts.reshape(-1), path * (self.width + 2) + self.outcomes % (self.width + 2), np.int32(1))
        return counts

    def bits(self, targets: np.ndarray, choices: bool = True) -> float:
        counts, prior = self.counts(walk(targets, self.rows, False), len(targets)), _PRIOR * self.width
        own = counts[:, :_CHOICE]
        nats = (gammaln(own.sum(1) + prior) - gammaln(prior)).sum() - (gammaln(own + _PRIOR) - gammaln(_PRIOR)).sum()
        bits = nats / math.log(2) + np.count_nonzero(targets) * _arc_bits(targets)
        return float(bits + choices * counts[:, _CHOICE] @ _choice_bits(targets))

    def plain_bits(self, pairs: bool) -> float:
        """With one state; or with one for each last symbol, whose arcs are free."""
        targets = np.ones((1 + self.symbols, self.symbols), np.int32) + np.arange(self.symbols, dtype=np.int32) * pairs
        return self.bits(targets, choices=False) - targets.size * _arc_bits(targets)


def too_varied(corpus: Corpus) -> bool:
    """Whether it has very many pairs of neighbours, and more keep coming, as in natural text."""
    if len(corpus.vocabulary) > _MOST_SYMBOLS:
        return True
    ids = corpus.ids[:_SYMBOLS_LOOKED_AT].astype(np.int64)
    counts = np.unique(ids[:-1] * (ids.max(initial=0) + 1) + ids[1:], return_counts=True)[1]
    return len(counts) > _MANY_PAIRS and np.mean(counts == 1) > _UNSETTLED


def merged(training: Corpus) -> Automaton | None:
    """The deterministic automaton with the shortest description, or None if the data shows none. Nothing is random."""
    labels, corpus = sorted(set(training.labels or ())), training.with_ends()
    rows, symbols = np.minimum(corpus.ids, len(corpus.vocabulary)), int(corpus.ids.max(initial=0)) + 1
    symbols = min(symbols, len(corpus.vocabulary) + 1)
    kept = np.flatnonzero(rows[: _CELLS // (symbols + (len(labels) or symbols))] == END).max(initial=-1) + 1
    if symbols > _MOST_SYMBOLS or not kept or rows[-1] != END:
        return None
    whole = _Sample(rows, np.where((rows != END) | corpus.vocabulary.end, rows, _NOTHING), symbols, symbols)
    if labels:
        own = np.repeat(corpus.label_numbers(labels).astype(np.int32), corpus.lengths)
        parts = [whole.symbols_at(own == label) for label in range(len(labels))]
        outside = int(np.argmax([part.plain_bits(True) / len(part.rows) for part in parts]))  # the least orderly
        outcomes = np.where(rows == END, own, np.where(own == outside, _NOTHING, _CHOICE)).astype(np.int32)
        whole = _Sample(rows, outcomes, symbols, len(labels), outside)
    sample = replace(whole, rows=rows[:kept], outcomes=whole.outcomes[:kept])
    attempts = [(sample.symbols_at(own[:kept] != outside) if labels else sample, _ON_SYMBOLS)]
    attempts += [(sample, settings) for settings in _ON_LABELS if labels]
    found, plain, most = list[np.ndarray](), sample.plain_bits(not labels), _MOST_STATES
    for part, settings in attempts:
        targets = _attempt(part, most, *settings)
        if targets is not None and sample.bits(targets, choices=False) < 1.2 * plain + 200:
            found.append(targets := _edited(sample, targets))
            if sample.bits(targets, choices=False) < plain / 2:
                most = min(most, 4 * len(targets) + 16)
    best = min(found, key=sample.bits, default=None)
    if best is None or sample.bits(best, choices=False) > plain + (-1 if labels else 200):
        return None
    return _counted(whole, best, corpus, labels)


def _counted(sample: _Sample, targets: np.ndarray, corpus: Corpus, labels: list[str]) -> Automaton:
    path, uses = walk(targets, sample.rows, False), np.zeros(targets.shape, np.float32)
    np.add.at(uses, (path, sample.rows), np.float32(1))
    uses[:, END] *= corpus.vocabulary.end
    sources, rows = np.nonzero((uses * ((targets > 0) | (np.arange(sample.symbols) == END)))[1:])
    arcs = np.stack([rows, sources, (targets[sources + 1, rows] - 1).clip(0)], 1).astype(np.int32)
    endings = np.zeros(0, np.float32)
    if labels:
        endings = np.roll(sample.counts(path, len(targets))[:, :_CHOICE], -1, 0).astype(np.float32)
        given = endings[path[corpus.offsets[1:] - 1] - 1].argmax(1)
        wrong = np.flatnonzero(given != corpus.label_numbers(labels)).tolist()
        notes = {owner: f"the rules give it the label “{labels[given[owner]]}”" for owner in wrong}
    else:
        lost = np.flatnonzero((path > 0) & (targets[path, sample.rows] == 0) & (sample.rows != END))
        owners = np.searchsorted(corpus.offsets, lost, "right") - 1
        notes = {o: f"symbol {p - corpus.offsets[o] + 1:,} has no rule" for o, p in zip(owners, lost, strict=True)}
    uncovered = [f"{corpus.place(owner)}: {note}" for owner, note in notes.items()]
    start, bits = np.eye(1, len(targets) - 1, dtype=np.float32)[0], sample.bits(targets, choices=False)
    return Automaton(corpus.vocabulary, arcs, uses[sources + 1, rows], start, bits, labels, endings, uncovered)


def _attempt(sample: _Sample, most: int, prior: float, window: int, work: int) -> np.ndarray | None:
    tree, states = np.zeros((len(sample.rows) + 2, sample.symbols), np.int32), np.zeros(most, np.int32)
    path = walk(tree, sample.rows, True)
    counts, priors = sample.counts(path, path.max(initial=1) + 1), np.array([[prior], [prior * sample.width]])
    counts = np.column_stack([counts[:, :_CHOICE], counts.sum(1, dtype=np.int32)])
    gammas = gammaln(np.arange(len(path) + 1) + priors) - gammaln(priors)
    size = merge(tree, counts, gammas, states, window, work * (len(path) + 10_000) // (4 + sample.symbols))
    return _among(tree, states[:size]) if size else None


def _among(targets: np.ndarray, states: np.ndarray) -> np.ndarray:
    numbers = np.zeros(len(targets), np.int32)
    numbers[states] = np.arange(1, len(states) + 1)
    return numbers[targets[[0, *states]]]


def _arc_bits(targets: np.ndarray) -> float:
    return math.log2(len(targets)) + 1


def _choice_bits(targets: np.ndarray) -> np.ndarray:
    return _CHOICE_WEIGHT * np.log2(np.append(targets.shape[1] - 1, np.count_nonzero(targets[1:], axis=1)).clip(1))


def _edited(sample: _Sample, targets: np.ndarray) -> np.ndarray:
    """Each round tries to redirect every arc, or to replace every state by another, with the predictions held fixed."""
    bits, failures = sample.bits(targets), 0
    for turn in range(16):
        trial, path, whole_states = targets.copy(), walk(targets, sample.rows, False), turn % 2 == 1
        counts = sample.counts(path, len(trial))[:, :_CHOICE].astype(float)
        counts[0] += counts[(counts.argmax(1) == sample.outside) | (sample.outside is None)].sum(0)
        costs = -np.log2((counts + _PRIOR) / (counts + _PRIOR).sum(1, keepdims=True))
        keys = path if whole_states else path * sample.symbols + sample.rows
        order = np.argsort(keys.astype(np.min_scalar_type(trial.size)), kind="stable")
        costs = np.column_stack([costs, _choice_bits(trial), np.zeros(len(trial))])
        for places in sorted(np.split(order, np.flatnonzero(np.diff(keys[order])) + 1), key=len):
            key, rewards = keys[places[0]], np.zeros(len(trial))
            if whole_states and key > 1:
                cells, old = np.flatnonzero(trial == key), key
                rewards += np.count_nonzero(trial[key]) * _arc_bits(trial)
                rewards += np.count_nonzero(counts[key]) * math.log2(2 + counts[key].sum()) / 2
            elif not whole_states and key >= sample.symbols and key % sample.symbols != END:
                cells, old = np.array([key], np.int64), trial.flat[key]
                rewards -= _arc_bits(trial) * (old == 0)
            else:
                continue
            rewards[0] += len(cells) * _arc_bits(trial)
            rewards[old], starts = -np.inf, sample.starts[places]
            if len(cells):
                redirect(
                    trial, costs, sample.rows, sample.outcomes, starts[np.diff(starts, prepend=-1) > 0], cells, rewards
                )
        used = np.zeros(trial.shape, bool)
        used[walk(trial, sample.rows, False), sample.rows] = True
        trial = _among(trial * used, np.flatnonzero(used[1:].any(1)) + 1)
        if (shorter := sample.bits(trial)) < bits:
            targets, bits, failures = trial, shorter, 0
        elif (failures := failures + 1) == 2:
            break
    return targets
