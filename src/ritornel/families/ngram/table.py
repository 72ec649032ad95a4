"""A back-off n-gram model as five flat arrays: 20 bytes an n-gram, and 12 at the highest order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ritornel.kernels import ngram as kernels

# ARPA's stand-in for a probability of zero, log10 = -99, in nats.
NEVER = -99 * float(np.log(10))


class NgramTable(NamedTuple):
    """A trie with suffix links, so that a whole context is one integer: its node.

    Nodes are numbered order by order, and within an order by parent and then by symbol. The unigram of row r is
    node r. Row 0 is the end symbol where it is predicted and the start symbol where it is a context, so every
    sequence starts at node 0. The last row is the unknown symbol. Logarithms are natural.
    """

    symbol: np.ndarray  # [nodes] int32, the last symbol of each n-gram
    first_child: np.ndarray  # [contexts + 1] int32; contexts are the nodes below the highest order
    suffix: np.ndarray  # [nodes] int32, the longest proper suffix that is a node; -1 for unigrams
    log_prob: np.ndarray  # [nodes] float32
    backoff: np.ndarray  # [contexts] float32

    @property
    def rows(self) -> int:
        return int(self.first_child[0])

    def bounds(self) -> list[int]:
        """The first node of each order, and then the number of nodes."""
        bounds = [0, self.rows]
        while bounds[-1] < len(self.symbol):
            bounds.append(int(self.first_child[bounds[-1]]))
        return bounds

    def check(self) -> None:
        """Raise ValueError unless the kernels can follow every index, and every chain of suffixes ends."""
        nodes, contexts = len(self.symbol), len(self.backoff)
        types = [np.int32] * 3 + [np.float32] * 2
        shapes = [(nodes,), (contexts + 1,), (nodes,), (nodes,), (contexts,)]
        if not (
            [(values.dtype, values.shape) for values in self] == list(zip(types, shapes, strict=True))
            and 0 < self.rows <= nodes == self.first_child[-1]
            and (np.diff(self.first_child) >= 0).all()
            and (self.first_child > np.arange(contexts + 1, dtype=np.int32)).all()
            and 0 <= self.symbol.min() <= self.symbol.max() < self.rows
            and (self.suffix < np.arange(nodes, dtype=np.int32)).all()
            and np.isfinite(self.log_prob).all()
            and np.isfinite(self.backoff).all()
        ):
            raise ValueError("the n-gram table is inconsistent")

    def orders(self) -> Iterator[tuple[slice, np.ndarray]]:
        """For each order: its nodes, and the parent of each as an index into the order below."""
        bounds = self.bounds()
        yield slice(0, self.rows), np.zeros(self.rows, np.int64)
        for below, (start, stop) in zip(bounds, pairwise(bounds[1:]), strict=False):
            yield slice(start, stop), np.repeat(np.arange(start - below), np.diff(self.first_child[below : start + 1]))


class Order(NamedTuple):
    """The n-grams of one order, sorted by parent and symbol. `parent` indexes the order below."""

    parent: np.ndarray
    symbol: np.ndarray
    log_prob: np.ndarray
    backoff: np.ndarray


def assemble(orders: Sequence[Order], suffixes: Sequence[np.ndarray] | None = None) -> NgramTable:
    """Join orders into a table. `suffixes` index the order below; without them they are looked up.

    A log-probability of NaN marks an n-gram that is there only as the context of longer ones. It gets what backing
    off would give it.
    """
    orders = [order for order in orders if len(order.symbol)]
    bounds = np.cumsum([0, *(len(order.symbol) for order in orders)])
    children = np.zeros(bounds[-2] + 1, np.int32)
    children[0] = bounds[1]
    for k, order in enumerate(orders[1:]):
        children[1 + bounds[k] : 1 + bounds[k + 1]] = np.bincount(order.parent, minlength=len(orders[k].symbol))
    table = NgramTable(
        symbol=np.concatenate([order.symbol for order in orders], dtype=np.int32),
        first_child=np.cumsum(children, dtype=np.int32, out=children),
        suffix=np.full(bounds[-1], -1, np.int32),
        log_prob=np.concatenate([order.log_prob for order in orders], dtype=np.float32),
        backoff=np.concatenate([np.zeros(0), *(order.backoff for order in orders[:-1])], dtype=np.float32),
    )
    for k, order in enumerate(orders[1:], 1):
        nodes = slice(bounds[k], bounds[k + 1])
        if suffixes is not None:
            table.suffix[nodes] = suffixes[k] + bounds[k - 1]
            continue
        parents = order.parent + bounds[k - 1]
        shorter = table.suffix[parents].astype(np.int64)
        table.suffix[nodes], lower = kernels.look_up(*table, shorter, order.symbol.astype(np.int64))
        table.log_prob[nodes] = np.where(np.isnan(order.log_prob), table.backoff[parents] + lower, order.log_prob)
    return table


def from_lists(rows: int, lists: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> NgramTable:
    """A table from (n-grams [n, k], log-probabilities [n], back-off weights [n]) for k = 1, 2, ..., in any order.

    Prefixes and suffixes may be missing, as they are in pruned files.
    """
    orders = []
    nodes = [grams[:, 0].astype(np.int64) for grams, _, _ in lists]
    keys = np.arange(rows)
    for k, (_, log_prob, backoff) in enumerate(lists):
        if k:
            prefixes = [nodes[j] * rows + lists[j][0][:, k] for j in range(k, len(lists))]
            keys, inverse = np.unique(np.concatenate(prefixes), return_inverse=True)
            nodes[k:] = np.split(inverse, np.cumsum([len(part) for part in prefixes[:-1]], dtype=np.int64))
        unlisted = np.full(len(keys), np.nan if k else NEVER, np.float32)
        order = Order(keys // rows, keys % rows, unlisted, np.zeros(len(keys), np.float32))
        order.log_prob[nodes[k]] = log_prob
        order.backoff[nodes[k]] = backoff
        orders.append(order)
    return assemble(orders)
