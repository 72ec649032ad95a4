"""From an automaton's counts to its probabilities, with a share for what training never showed."""

from typing import NamedTuple

import numpy as np

from ritornel.data.vocabulary import END, Vocabulary

UNSEEN_COUNT = 0.3  # what every state keeps for what it never saw

# Counts from EM are not whole numbers, so these bounds lie between them.
_RARE_COUNT = 3.5  # a symbol with a smaller count shows how a novel one behaves
_ONCE = (0.5, 1.5)
_BACKGROUND_PRIOR = 0.5  # is added to each symbol's total


class Graph(NamedTuple):
    """The arcs, as the kernel `follow` takes them."""

    bounds: np.ndarray
    arcs: np.ndarray
    shares: np.ndarray
    stray: np.ndarray


def smoothed(
    vocabulary: Vocabulary, arcs: np.ndarray, counts: np.ndarray, states: int, classifies: bool
) -> tuple[np.ndarray, Graph]:
    """The probability of each row in each state, as [states, rows], and the arcs along which belief moves."""
    novel_row = len(vocabulary)
    counts = counts.astype(float)
    if not (vocabulary.closed or classifies):
        arcs, counts = _with_novel_arcs(arcs, counts, novel_row)
    rows, sources, _ = arcs.T
    seen = np.zeros((novel_row + 1, states))
    np.add.at(seen, (rows, sources), counts)

    # As Good and Turing have it, a state should expect as much that is new as it saw just once.
    singletons = np.count_nonzero((seen > _ONCE[0]) & (seen < _ONCE[1]), axis=0)
    probabilities = seen + np.outer(_background(vocabulary, seen.sum(1)), UNSEEN_COUNT + singletons)
    probabilities /= probabilities.sum(0)

    share_of_source = probabilities[rows, sources] / seen[rows, sources] * counts
    share_of_strayed = 1 / seen.sum(1)[rows] * counts
    stray = np.zeros_like(seen) if classifies else np.where(seen == 0, probabilities, 0)
    order = np.argsort(rows, kind="stable")
    graph = Graph(
        bounds=np.searchsorted(rows[order], np.arange(novel_row + 2)),
        arcs=arcs[order, 1:].astype(np.uint32, "C"),
        shares=np.column_stack([share_of_source, share_of_strayed])[order].astype(np.float32),
        stray=stray.astype(np.float32),
    )
    return probabilities.T.astype(np.float32), graph


def _with_novel_arcs(arcs: np.ndarray, counts: np.ndarray, novel_row: int) -> tuple[np.ndarray, np.ndarray]:
    """Novel symbols go where the rarest went, at about the Good-Turing rate."""
    rows = arcs[:, 0]
    totals = np.bincount(rows, counts, novel_row + 1)[rows]
    is_rare = (totals < _RARE_COUNT) & (rows != END)
    novel_arcs = arcs[is_rare]
    novel_arcs[:, 0] = novel_row
    novel_counts = counts[is_rare] / (1 + totals[is_rare] ** 2)
    return np.vstack([arcs, novel_arcs]), np.append(counts, novel_counts)


def _background(vocabulary: Vocabulary, totals: np.ndarray) -> np.ndarray:
    """The probability of each row, whatever the state."""
    weights = totals + _BACKGROUND_PRIOR
    if not vocabulary.end:
        weights[END] = 0
    if vocabulary.closed:
        weights[-1] = 0
    return weights / weights.sum()
