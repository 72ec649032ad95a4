"""The controller and its soft memories in plain PyTorch: the reference for their kernels. See `memories.controller`."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from ritornel.memories import memory
from ritornel.memories.controller import Controller, Weights


def resized(cells: Tensor, rows: int) -> Tensor:
    """Cut, or extended with empty cells."""
    return pad(cells, (0, 0, 0, rows - cells.shape[-2]))


def write(kind: type[memory.Memory], cells: Tensor, actions: Tensor, value: Tensor, reach: int) -> Tensor:
    """The mean of the actions' results, weighted by `actions` [batch, memories, actions].

    `value` is [batch, memories, channels]. The result holds `reach` distances, and drops what lies beyond.
    A queue adds the value to cell i as far as that is the first free one: occupied[i - 1] - occupied[i]. That is
    the exact mean of a real queue whose actions are drawn independently with these probabilities.
    """
    sources = torch.from_numpy(memory.sources(kind, reach)[: actions.shape[2]]).to(cells.device)
    held = pad(resized(cells, memory.rows(kind, reach + 1)), (0, 0, 0, 1))
    moved = (actions[..., None, None] * torch.cat([held, value[:, :, None]], 2)[:, :, sources]).sum(2)  # WRITTEN is -1
    if not kind.appends:
        return moved
    occupied = resized(cells, reach)[..., -1]
    first_free = pad(occupied, (1, -1), value=1.0) - occupied
    return moved + (actions[..., :1] * first_free)[..., None] * value[:, :, None]


def reference(
    controller: Controller,
    weights: Weights[Tensor],
    drive: Tensor,
    hidden: Tensor,
    cells: Tensor,
    reaches: list[int],
    symbols: Tensor | None = None,
    rows: Tensor | None = None,
    sharpness: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Every step's hidden state [time, batch, hidden] and head cell [time, batch, memories, channels]; the last cells.

    `drive` is [time, batch, hidden]; `reaches[t]` is the state's reach after step t; `symbols` [time, batch] are
    the channels of a symbol memory's inputs, and `rows` [time, batch] choose among several transitions.
    """
    kind, action_count, channels = controller.kind, len(controller.actions), cells.shape[3]
    states, fronts = [], []
    for t, reach in enumerate(reaches):
        near = cells[:, :, : memory.rows(kind, controller.depth)]
        if symbols is None:
            reading = near[..., : controller.width] - 1
        else:
            identity = one_hot(symbols[t], channels - 1).to(cells.dtype)[:, None]
            reading = 2 * torch.stack([(near[..., :-1] * identity[:, None]).sum(-1), near[..., -1]], dim=-1) - 1
        total = drive[t] + reading.permute(0, 2, 3, 1).flatten(1) @ weights.read.T
        if rows is not None:
            hidden = (one_hot(rows[t], controller.transitions)[:, :, None] * hidden[:, None]).flatten(1)
        hidden = torch.tanh(total + hidden @ weights.recurrent.T if controller.transitions else total)
        logits = (hidden @ weights.control.T).unflatten(1, (controller.controls, -1)).transpose(1, 2)
        actions = (sharpness * logits[..., :action_count]).softmax(-1)
        value = 1 + logits[..., action_count:].sigmoid() if symbols is None else identity.expand(-1, cells.shape[1], -1)
        if value.shape[2] < channels:
            value = pad(value, (0, 1), value=1.0)  # occupancy
        cells = write(kind, cells, actions, value, reach)
        states.append(hidden)
        fronts.append(cells[:, :, 0])
    return torch.stack(states), torch.stack(fronts), cells
