"""What a trained network's memories do over one example."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import one_hot

from ritornel.data.vocabulary import Vocabulary
from ritornel.models.memory_network import MemoryNetwork
from ritornel.nn.memories.memory import Place
from ritornel.tasks.task import Example
from ritornel.training.memories.problems import of_examples


class Replay(NamedTuple):
    memory: str
    inputs: list[str]
    action_names: list[str]
    actions: np.ndarray  # [time, memories]
    places: tuple[Place, ...]
    contents: np.ndarray  # [time, memories, places] after each step: a cell's first number, or -1 if it is empty
    spellings: dict[int, str]  # of the ids in a symbol memory
    busiest: list[int]  # the memories, those first whose changes move the controller most


def replay(network: MemoryNetwork, vocabulary: Vocabulary, example: Example) -> Replay:
    controller, kind = network.controller, network.controller.kind
    ids = of_examples([example], [0], vocabulary).batch(np.array([0])).inputs
    trace, _ = network.run(ids)
    actions, reach = trace.actions[:, :, 0], len(ids) + 1
    cells, contents = torch.zeros(1, controller.memories, 1, 2), []
    for chosen, written in zip(torch.tensor(actions).long(), torch.tensor(trace.written[:, :, 0]), strict=True):
        value = torch.stack([written + 1, torch.ones_like(written)], dim=-1)
        cells = kind.write(cells, one_hot(chosen, len(controller.actions))[None].float(), value[None], reach)
        contents.append(cells[0, :, :, 0].numpy() - 1)
    heard = np.linalg.norm(network.weights.read.reshape(-1, controller.memories), axis=0)
    influence = heard * trace.fronts[:, :, 0].std(0) * (actions != actions[0]).any(0)
    return Replay(
        controller.memory,
        example.inputs,
        [action.name for action in controller.actions],
        actions,
        kind.places(reach),
        np.stack(contents),
        dict(zip(ids[:, 0].tolist(), example.inputs, strict=True)) if controller.symbolic else {},
        np.argsort(-influence, kind="stable").tolist(),
    )
