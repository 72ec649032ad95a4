"""The predictor of `--memory`: a memory network, always run with rounded actions."""

import math
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor

from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.memory_network import MemoryNetwork
from ritornel.models.prediction import DensePrediction, Events, Outcomes
from ritornel.models.predictor import Predictor, load_checked
from ritornel.nn.memories.controller import Controller
from ritornel.nn.memories.rounded import RoundedState, empty_state


class MemoryPredictor(Predictor):
    kind = "memory"

    def __init__(self, vocabulary: Vocabulary, network: MemoryNetwork) -> None:
        super().__init__(vocabulary)
        self.controller = network.controller
        for name, values in network.parts.items():
            self.register_buffer(name, torch.tensor(values))
        self.network = network

    def config(self) -> dict[str, Any]:
        return asdict(self.controller)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        controller, rows = TypeAdapter(Controller).validate_python(config), len(vocabulary) + 1
        # Checked before anything is allocated: the sizes come from a file.
        if max(controller.depth, controller.width) > 1024 or MemoryNetwork.shapes(controller, rows) != {
            name: tuple(tensor.shape) for name, tensor in tensors.items()
        }:
            raise ValueError("its weights do not fit its settings")
        network = MemoryNetwork(controller, rows)
        for name, part in network.parts.items():
            part[:] = tensors[name].numpy()
        return load_checked(lambda: cls(vocabulary, network), tensors)

    def initial_state(self, batch: int) -> RoundedState:
        return empty_state(self.controller, batch)

    def forward(self, events: Events, state: RoundedState) -> tuple[DensePrediction, RoundedState]:
        network, outcomes, known = self.network, Outcomes(self.vocabulary, events), len(self.vocabulary)
        trace, state = network.run(events.ids.numpy().T, state)
        # Double precision, or a sequence's score would depend on how a matrix product was blocked.
        logits = network.logits(trace.hidden.astype(np.float64))
        rows = torch.from_numpy(logits[:, : network.rows]).permute(2, 0, 1)
        rows[..., [END] * (not self.vocabulary.end) + [known] * self.vocabulary.closed] = -math.inf
        log_probs = outcomes.spread(rows.log_softmax(-1))
        if network.gates:
            fronts = torch.from_numpy(trace.fronts).long().permute(2, 0, 1)
            held = outcomes.possible(fronts).permute(1, 2, 0).numpy()
            gates = torch.from_numpy(network.gate_weights(logits, held)).permute(2, 0, 1)
            copied = torch.zeros_like(log_probs).scatter_add_(-1, outcomes.columns(fronts), gates)
            log_probs = torch.logaddexp(log_probs + (-gates.sum(-1, keepdim=True)).log1p(), copied.log())
        return DensePrediction(outcomes, log_probs.float()), state
