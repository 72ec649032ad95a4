"""A back-off n-gram model as four flat arrays: 16 bytes an n-gram, and 8 at the highest order."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornel.core.mapped import check_unchanged
from ritornel.models.ngram import table_kernels as kernels

# ARPA's stand-in for a probability of zero, log10 = -99, in nats.
NEVER = -99 * float(np.log(10))
Listed = tuple[np.ndarray, np.ndarray, np.ndarray]  # n-grams [k, n], their log-probabilities and back-off weights


class NgramTable(NamedTuple):
    """A trie, whose nodes are numbered order by order, and within an order by parent and then by symbol.

    The unigram of row r is node r. Row 0 is the end symbol where it is predicted and the start symbol where it is a
    context. The last row is the unknown symbol. Logarithms are natural.
    """

    symbol: np.ndarray  # [nodes] int32, the last symbol of each n-gram
    first_child: np.ndarray  # [contexts + 1] int32; contexts are the nodes below the highest order
    log_prob: np.ndarray  # [nodes] float32
    backoff: np.ndarray  # [contexts] float32

    @property
    def rows(self) -> int:
        return int(self.first_child[0])

    def plain(self) -> kernels.Table:
        """For a kernel."""
        check_unchanged(self.symbol)
        return self.symbol, self.first_child, self.log_prob, self.backoff

    def bounds(self) -> list[int]:
        """The first node of each order, and then the number of nodes."""
        check_unchanged(self.symbol)
        bounds = [0, self.rows]
        while bounds[-2] < bounds[-1] <= len(self.backoff):
            bounds.append(int(self.first_child[bounds[-1]]))
        return bounds

    def start(self, batch: int) -> np.ndarray:
        """The contexts [batch, depth] at the start of a sequence."""
        contexts = np.full((batch, max(1, len(self.bounds()) - 2)), -1, np.int32)
        contexts[:, 0] = 0 if len(self.backoff) else -1
        return contexts

    def check(self) -> None:
        """Raise ValueError unless the kernels can follow every index, and every score is finite."""
        nodes, contexts = len(self.symbol), len(self.backoff)
        types = [np.int32] * 2 + [np.float32] * 2
        shapes = [(nodes,), (contexts + 1,), (nodes,), (contexts,)]
        with np.errstate(all="ignore"):
            if not (
                [(values.dtype, values.shape) for values in self] == list(zip(types, shapes, strict=True))
                and self.rows > 0
                and contexts < nodes
                and self.bounds()[-2:] == [contexts, nodes]
                and (self.first_child[1:] >= self.first_child[:-1]).all()
                and self.symbol.view(np.uint32).max() < self.rows
                and np.isfinite(self.log_prob @ self.log_prob + self.backoff @ self.backoff)  # one pass, and no copy
            ):
                raise ValueError("the n-gram table is inconsistent")

    def orders(self) -> Iterator[tuple[slice, np.ndarray]]:
        """For each order: its nodes, and the parent of each as an index into the order below."""
        bounds = self.bounds()
        yield slice(0, self.rows), np.zeros(self.rows, np.int64)
        for below, (start, stop) in zip(bounds, pairwise(bounds[1:]), strict=False):
            yield slice(start, stop), _parents(self.first_child[below : start + 1])


class Order(NamedTuple):
    """The n-grams of one order, sorted by parent and symbol. `backoff` may be empty, from some order on."""

    symbol: np.ndarray
    first_child: np.ndarray  # of each node of the order below and of their end, from 0
    log_prob: np.ndarray
    backoff: np.ndarray


def _parents(first_child: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(first_child) - 1), np.diff(first_child))


def _joined(parts: list[np.ndarray], size: int) -> np.ndarray:
    whole, at = np.zeros(size, parts[0].dtype), 0
    while parts:
        whole[at : (at := at + len(parts[0]))] = parts[0]
        del parts[0]
    return whole


def assemble(orders: list[Order]) -> NgramTable:
    """Join the orders into a table. The list is emptied as they are copied, so that they are never held twice."""
    symbols, firsts, log_probs, backoffs = map(list, zip(*(own for own in orders if len(own.symbol)), strict=True))
    orders.clear()
    *_, contexts, nodes = bounds = np.cumsum([0, *map(len, symbols)]).tolist()
    firsts = [*(first[:-1] for first in firsts[1:]), np.array([nodes], np.int32)]
    backoffs[-1] = np.zeros(0, np.float32)
    table = NgramTable(*map(_joined, (symbols, firsts, log_probs, backoffs), (nodes, contexts + 1, nodes, contexts)))
    for start, stop in pairwise(bounds[:-1]):
        table.first_child[start:stop] += stop
    return table


def _nodes(orders: list[Order], grams: np.ndarray) -> np.ndarray:
    """The index of each of `grams` [k, n] within its order, or -1."""
    nodes = grams[0]
    for order, wanted in zip(orders[1:], grams[1:], strict=False):
        nodes = kernels.children(order.symbol, order.first_child, nodes, wanted) if len(order.symbol) else nodes | -1
    return nodes


def _backed_off(orders: list[Order], grams: np.ndarray) -> np.ndarray:
    """The log-probability of the last symbol of each of `grams` [k, n]."""
    scores = orders[0].log_prob[grams[-1]]
    for k in range(1, len(grams)):
        contexts, nodes = _nodes(orders, grams[-k - 1 : -1]), _nodes(orders, grams[-k - 1 :])
        scores[contexts >= 0] += orders[k - 1].backoff[contexts[contexts >= 0]]
        scores[nodes >= 0] = orders[k].log_prob[nodes[nodes >= 0]]
    return scores


def enter(orders: list[Order], k: int, lists: Iterable[Listed]) -> np.ndarray:
    """Add k-grams in any order, for k > 1; of repeated ones, the last. Returns the new indices of the earlier k-grams.

    A prefix that is missing, as in pruned files, is entered too, with what backing off would give it.
    """
    rows, nothing = np.int64(len(orders[0].symbol)), np.zeros(0, np.float32)
    old = orders.pop() if len(orders) == k else Order(np.zeros(0, np.int32), np.zeros(1, np.int32), nothing, nothing)
    parts, orphans = [(_parents(old.first_child) * rows + old.symbol, old.log_prob, old.backoff)], []
    for grams, log_prob, backoff in lists:
        parents = _nodes(orders, grams[:-1])
        parts.append((parents * rows + grams[-1], log_prob, backoff))
        orphans.append(grams.compress(parents < 0, axis=1))
    keys, log_prob, backoff = map(np.concatenate, zip(*parts, strict=True))
    del parts
    if (grams := np.hstack(orphans)).size:
        lost, scores = keys < 0, _backed_off(orders, grams[:-1])
        moved = enter(orders, k - 1, [(grams[:-1], scores, np.zeros_like(scores))])
        keys[~lost] = moved[keys[~lost] // rows] * rows + keys[~lost] % rows
        keys[lost] = _nodes(orders, grams[:-1]) * rows + grams[-1]
    old_keys, chosen = keys[: len(old.symbol)].copy(), np.argsort(keys)
    keys.sort()
    if (keys[1:] == keys[:-1]).any():
        keys, firsts = np.unique(keys, return_index=True)
        chosen = np.maximum.reduceat(chosen, firsts)
    log_prob, backoff = log_prob[chosen], backoff[chosen]
    del chosen
    first_child = np.bincount(keys // rows + 1, minlength=len(orders[-1].symbol) + 1).astype(np.int32)
    orders.append(Order((keys % rows).astype(np.int32), first_child.cumsum(dtype=np.int32), log_prob, backoff))
    return np.searchsorted(keys, old_keys)
