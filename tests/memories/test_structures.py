"""With hard actions each memory is its textbook structure. The rounded kernel is tied to these in test_kernels."""

from collections import deque

import numpy as np
import pytest
import torch

from ritornel.memories import MEMORIES
from ritornel.memories.memory import places
from ritornel.nn.memory import write
from ritornel.registry import look_up

MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}


def stack():
    items = []
    while True:
        action, value = yield {(i, 0): item for i, item in enumerate(reversed(items))}
        if action == "push":
            items.append(value)
        elif action == "pop" and items:
            items.pop()


def queue():
    items = deque()
    while True:
        action, value = yield {(i, 0): item for i, item in enumerate(items)}
        if action == "enqueue":
            items.append(value)
        elif action == "dequeue" and items:
            items.popleft()


def linked_list():
    items, head = [0] * 200, 100
    while True:
        action, value = yield {(i - head, 0): item for i, item in enumerate(items) if item}
        if action == "insert":
            items.insert(head + 1, value)
        head += {"insert": 1, "right": 1, "left": -1, "no-op": 0}[action]


def surface():
    cells, x, y = {}, 0, 0
    while True:
        action, value = yield {(i - x, j - y): item for (i, j), item in cells.items()}
        for part in action.split(", "):
            if part == "write":
                cells[x, y] = value
            x, y = np.add((x, y), MOVES.get(part, 0)).tolist()


TEXTBOOK = {"stack": stack, "queue": queue, "list": linked_list, "tape": surface, "grid": surface}


@pytest.mark.parametrize("name", TEXTBOOK)
@pytest.mark.parametrize("seed", range(3))
def test_hard_actions_give_the_textbook_structure(name, seed):
    kind, textbook, cells = look_up(MEMORIES, name, "memory"), TEXTBOOK[name](), torch.zeros(1, 1, 1, 2)
    next(textbook)
    for step, index in enumerate(np.random.default_rng(seed).integers(len(kind.actions), size=30), 1):
        chosen = torch.eye(len(kind.actions))[index][None, None]
        cells = write(kind, cells, chosen, torch.tensor([[[step, 1.0]]]), step + 1)
        held = {place: v for place, v in zip(places(kind, step + 1), cells[0, 0, :, 0].tolist(), strict=True) if v}
        assert held == textbook.send((kind.actions[index].name, step))
