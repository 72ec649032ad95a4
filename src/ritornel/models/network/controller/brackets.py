"""Stacks that follow the data's own brackets. Gradients seldom find that discipline from one answer a sequence."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from ritornel.data.vocabulary import END
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.problems import Problems

WIRED_UNITS = 3  # one for each of push, pop and NO-OP
_COMMONEST = 64  # symbols, among which pairs are sought
_SATURATED, _CERTAIN = 4, 6  # a wired unit's drive, and its weight on its action


class Brackets(NamedTuple):
    opening: list[int]
    closing: list[int]

    def wire(self, network: MemoryNetwork) -> None:
        """Make every stack push at an opening symbol, pop at a closing one, and rest at any other."""
        actions, stacks = np.full(network.rows, 2), network.controller.memories
        actions[self.opening], actions[self.closing] = 0, 1
        wired = np.eye(WIRED_UNITS, network.controller.hidden)
        network.embedding[:, :WIRED_UNITS] = _SATURATED * (2 * wired[actions, :WIRED_UNITS] - 1)
        network.weights.read[:WIRED_UNITS] = network.weights.recurrent[:WIRED_UNITS] = 0
        network.weights.control[: WIRED_UNITS * stacks] = _CERTAIN * wired.repeat(stacks, axis=0)

    def make_recursive(self, network: MemoryNetwork) -> None:
        """Let what precedes an opening symbol reach the later steps only by way of the stacks.

        Some units only make what is pushed, and the others forget at an opening symbol. A controller that remembers
        there keeps a few levels in its own state, which is enough in training and fails on deeper nesting.
        """
        controller, weights = network.controller, network.weights
        pushing = slice(WIRED_UNITS, WIRED_UNITS + controller.width * controller.memories)
        forgetting = slice(pushing.stop, None)
        by_symbol = weights.recurrent.reshape(controller.hidden, controller.transitions, controller.hidden)
        by_symbol[:, :, pushing] = weights.read[pushing] = 0
        by_symbol[forgetting, self.opening] = weights.control[WIRED_UNITS * controller.memories :, forgetting] = 0


def find_brackets(problems: Problems) -> Brackets | None:
    """The pairs of symbols that balance in every sequence, and nest in some. A symbol is in one pair at most."""
    inputs, found = problems.inputs, Brackets([], [])
    counts, ends = np.bincount(inputs), problems.starts + problems.lengths - 1
    known = [one for one in np.argsort(-counts, kind="stable").tolist() if END < one < len(problems.vocabulary)]
    for opening, closing in permutations(known[:_COMMONEST], 2):
        if counts[opening] == counts[closing] and {opening, closing}.isdisjoint(found.opening + found.closing):
            depths = np.cumsum((inputs == opening).astype(np.int8) - (inputs == closing))
            if depths.min() == 0 and depths.max() > 1 and not depths[ends].any():
                found.opening.append(opening)
                found.closing.append(closing)
    return found if found.opening else None
