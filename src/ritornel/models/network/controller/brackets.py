"""Stacks that follow the data's own brackets. Gradients seldom find that discipline from one answer a sequence."""

from typing import NamedTuple

import numpy as np

from ritornel.core.brackets import bracket_pairs
from ritornel.data.vocabulary import END
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.controller.problems import Problems

WIRED_UNITS = 3  # one for each action
_PUSH, _POP, _NO_OP = range(WIRED_UNITS)
_COMMONEST = 64  # symbols among which pairs are sought, since the search is quadratic
_SATURATED = 4  # a wired unit's drive, at which its tanh is as good as 1 or -1
_CERTAIN = 6  # a wired unit's weight on its action, which leaves the others no real probability


class Brackets(NamedTuple):
    opening: list[int]
    closing: list[int]

    def wire(self, network: MemoryNetwork) -> None:
        """Make every stack push at an opening symbol, pop at a closing one, and rest at any other."""
        actions = np.full(network.rows, _NO_OP)
        actions[self.opening] = _PUSH
        actions[self.closing] = _POP
        chosen = actions[:, None] == np.arange(WIRED_UNITS)
        network.embedding[:, :WIRED_UNITS] = np.where(chosen, _SATURATED, -_SATURATED)
        network.weights.read[:WIRED_UNITS] = 0
        network.weights.recurrent[:WIRED_UNITS] = 0
        stacks = network.controller.memories
        unit_of_action = np.eye(WIRED_UNITS, network.controller.hidden)
        network.weights.control[: WIRED_UNITS * stacks] = _CERTAIN * unit_of_action.repeat(stacks, axis=0)

    def make_recursive(self, network: MemoryNetwork) -> None:
        """Let what precedes an opening symbol reach the later steps only by way of the stacks.

        Some units only make what is pushed, and the others forget at an opening symbol. A controller that remembers
        there keeps a few levels in its own state, which is enough in training and fails on deeper nesting.
        """
        controller, weights = network.controller, network.weights
        pushing = slice(WIRED_UNITS, WIRED_UNITS + controller.width * controller.memories)
        forgetting = slice(pushing.stop, None)
        by_symbol = weights.recurrent.reshape(controller.hidden, controller.transitions, controller.hidden)
        by_symbol[:, :, pushing] = 0
        weights.read[pushing] = 0
        by_symbol[forgetting, self.opening] = 0
        weights.control[WIRED_UNITS * controller.memories :, forgetting] = 0


def brackets_of(problems: Problems) -> Brackets | None:
    """The brackets among the commonest known symbols, if there are any."""
    by_count = np.argsort(-np.bincount(problems.inputs), kind="stable").tolist()
    known = [symbol for symbol in by_count if END < symbol < len(problems.vocabulary)]
    offsets = np.append(0, np.sort(problems.starts + problems.lengths))
    pairs = bracket_pairs(problems.inputs, offsets, known[:_COMMONEST])
    if not pairs:
        return None
    return Brackets([opening for opening, _ in pairs], [closing for _, closing in pairs])
