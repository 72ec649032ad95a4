"""What went on inside a model over one sequence."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class MemoryTrace:
    """What a model's memories did at each position.

    Attributes:
        name: The kind of memory, as `--memory` takes it.
        action_names: The actions that it has.
        actions: [positions, memories], the index of the action that each memory took.
        places: The cells' offsets (x, y) from the head, nearest first. There are 1,024 at most.
        contents: [positions, memories, places] after each action: a cell's first number, from 0 to 1, or -1 if it is
            empty. A symbol memory holds ids.
        spellings: The symbol of each id in a symbol memory; empty for other memories.
        busiest: The memories' indices, those first whose changes move the controller most.
    """

    name: str
    action_names: list[str]
    actions: np.ndarray
    places: tuple[tuple[int, int], ...]
    contents: np.ndarray
    spellings: dict[int, str]
    busiest: list[int]


@dataclass(frozen=True)
class Trace:
    """A model's insides after each input of one sequence. A part that the model lacks is None.

    Attributes:
        inputs: The start mark `<s>`, and then the symbols. Position t has read `inputs[t]`, and predicts the next.
        hidden: [positions, units], what the network gives to its heads.
        votes: [positions, reach], the probability that the repeat head gives to copying the input so many positions
            back; column 0 is the position's own input.
        memory: The actions and contents of a network's memories.
        states: [positions], a machine's state; in a probabilistic automaton, the likeliest.
        rules: [positions], the index among `Model.explain`'s rules of the one that the input fired, or -1.
        held: For each position, the symbols in each of a machine's memories, the next to be taken first; 64 at most.
        broken: [positions], whether what comes next, a symbol or the end, breaks a machine's rule.
    """

    inputs: list[str]
    hidden: np.ndarray | None = None
    votes: np.ndarray | None = None
    memory: MemoryTrace | None = None
    states: np.ndarray | None = None
    rules: np.ndarray | None = None
    held: list[list[list[str]]] | None = None
    broken: np.ndarray | None = None
