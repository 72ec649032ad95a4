"""Updates and losses for any network, by PyTorch's autograd."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ritornel.core.batches import Batch
from ritornel.core.events import Events
from ritornel.core.predictor import Arrays
from ritornel.fitting import loop
from ritornel.fitting.optimiser import SECOND_BETA, Gradients, RowAdam
from ritornel.models.network.inputs import Earlier, Inputs
from ritornel.models.network.module import CoreStates, Network, each_tensor
from ritornel.models.network.training.plan import windows
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.updating import TIME_WEIGHT, VALIDATING_WINDOW, BaseUpdater, Threads
from ritornel.nn.backend import use_fused
from ritornel.nn.dropout import noise_from

# Adam takes a full step on the faintest evidence, so max-ent weights that are seen once or twice would learn their
# examples by heart. This epsilon, in units of one symbol's gradient, was chosen on the Penn Treebank's validation text.
_WARY_EPSILON = 0.25


class _State(NamedTuple):
    inputs: Earlier
    cores: CoreStates
    peak: Tensor | None = None


class Updater(BaseUpdater):
    """`memory` has the weights of the network's controller."""

    def __init__(
        self,
        network: Network,
        memory: Arrays,
        settings: Settings,
        threads: Threads | None = None,
        second_beta: float = SECOND_BETA,
    ) -> None:
        self.network = network
        design = network.design
        fused = use_fused(design.backend, next(network.parameters()))
        weights = {name: tensor.numpy() if fused else tensor for name, tensor in network.state_dict().items()}
        trained = {name: weights[name] for name, _ in network.named_parameters()}
        optimiser = RowAdam(trained, settings, second_beta, {"direct.table": _WARY_EPSILON / settings.batch})
        inputs = Inputs(network.vocabulary, design, memory, self._matches if design.backend == "reference" else None)
        super().__init__(design, weights, optimiser, inputs, settings, threads or Threads())

    def learn(self, batch: Batch, rate: Callable[[], float], rng: np.random.Generator) -> loop.Updates:
        self.network.train()
        shards = min(self.shards, len(batch.inputs))
        own, *seeds = rng.integers(1 << 62, size=shards + 1).tolist()
        # For cores whose noise is PyTorch's. Seeding every kind of device is slow, so only where needed.
        (torch.default_generator if next(self.network.parameters()).is_cpu else torch).manual_seed(own)
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        states = [self._initial_state(len(batch.inputs[shard::shards])) for shard in range(shards)]
        for window in windows(batch, self.settings.bptt):
            results = self.spread(partial(self._gradients, window, states, generators), shards)
            norm = self.optimiser.step([grads for _, grads in results], rate(), self.spread)
            loss = sum(loss for loss, _ in results) / max(float(window.weights.sum()), 1e-9)
            yield int(window.mask.sum()), loss if math.isfinite(norm) else math.nan

    def _total_loss(self, batches: Sequence[Batch]) -> float:
        self.network.eval()

        @torch.no_grad()
        def total(shard: int) -> float:
            nats = 0.0
            for part in (each.part(rows=slice(shard, None, self.shards)) for each in batches):
                state = self._initial_state(len(part.inputs))
                for window in (window for window in part.windows(VALIDATING_WINDOW) if window.mask.any()):
                    loss, state = self._loss(window, state)
                    nats += loss.item()
            return nats

        return sum(self.spread(total, self.shards))

    def _initial_state(self, rows: int) -> _State:
        return _State(self.inputs.initial_state(rows), (None,) * len(self.network.cores))

    def _matches(self, history: np.ndarray) -> list[np.ndarray]:
        return [part.cpu().numpy() for part in self.network.repeat.matches(self.network.tensor(history))]

    def _gradients(
        self, window: Batch, states: list[_State], generators: list[torch.Generator], shard: int
    ) -> tuple[float, Gradients]:
        part, erbp = window.part(rows=slice(shard, None, len(states))), self.network.erbp
        if not part.mask.any():
            return 0.0, {}
        with noise_from(generators[shard]), torch.enable_grad():
            total, states[shard] = self._loss(part, states[shard], self.settings.forced)
            penalty = 0.0 if erbp is None else self.settings.prior * float(part.weights.sum()) * erbp.penalty()
            return total.item(), self.network.gradients((total + penalty) * self.scale, self.optimiser.fused)

    def _loss(self, part: Batch, state: _State, forced: bool | None = None) -> tuple[Tensor, _State]:
        """The weighted sum over a window, and the state after it, cut off from the window's gradients."""
        network, lengths, peak = self.network, part.mask.sum(1), state.peak
        part = part.part(time=slice(lengths[0]))
        seen, earlier = self.inputs.read(Events.of(part), state.inputs)
        encoded, cores = network(seen, state.cores, lengths)
        targets, weights = (values[encoded.rows, encoded.steps] for values in (part.targets, part.weights))
        if network.design.labels:
            if peak is None:
                peak = encoded.features.new_full((len(lengths), encoded.features.shape[1]), -math.inf)
            logits, peak = network.label_logits(encoded, peak, lasts := np.flatnonzero(weights))
            losses = cross_entropy(logits, network.tensor(targets[lasts]), reduction="none")
            total = losses @ network.tensor(weights[lasts])
        else:
            losses = network.losses(encoded, targets, forced)
            if network.design.clock and part.seconds is not None:
                seconds = part.seconds[encoded.rows, encoded.steps]
                losses = losses + TIME_WEIGHT * network.time_losses(encoded.features, targets, seconds)
            total = losses @ network.tensor(weights)
        return total, _State(earlier, *each_tensor(Tensor.detach, (cores, peak)))
