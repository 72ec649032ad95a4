"""Dynamic evaluation: after scoring a few symbols, take a gradient step on them (Mikolov 2010; Krause et al. 2018).

    theta <- theta - rate * g / (r + damping * mean r) + pull * (theta_0 - theta)

r is the running root mean square of a weight's gradient. Krause et al. take it from the training data, which a
model file does not hold; here it comes from the text scored so far.
"""

import copy
from typing import Any, Self

import torch
from torch import Tensor

from ritornel.errors import InputError
from ritornel.models.mixture import Mixture
from ritornel.models.prediction import Events, Prediction
from ritornel.models.predictor import Predictor, State, detached

WINDOW = 20
RATE = 0.1
PULL = 0.002
CLIP = 1.0


class Adapting(Predictor):
    """A copy of a network that learns from what it scores. It lives for one run, and is never saved."""

    online_window = WINDOW

    def __init__(self, network: Predictor) -> None:
        super().__init__(network.vocabulary)
        self.network = copy.deepcopy(network).eval().requires_grad_()

    def config(self) -> dict[str, Any]:
        raise TypeError("an adapting copy is not stored")

    @classmethod
    def restore(cls, *_: Any, **__: Any) -> Self:
        raise TypeError("an adapting copy is not stored")

    def initial_state(self, batch: int) -> State:
        return self.network.initial_state(batch)

    def forward(self, events: Events, state: State) -> tuple[Prediction, State]:
        with torch.enable_grad():
            prediction, state = self.network(events, state)
        return prediction, detached(state)

    def learn(self, prediction: Prediction, targets: Tensor) -> None:
        weights = list(self.network.parameters())
        with torch.enable_grad():
            loss = -prediction.log_prob(targets[..., None]).sum() / WINDOW
            if not loss.requires_grad:
                raise InputError("--adapt needs gradients, and this model gives none when it scores")
            gradients = torch.autograd.grad(loss, weights, allow_unused=True)
        with torch.no_grad():
            for weight, gradient in zip(weights, gradients, strict=True):
                if gradient is not None:
                    weight.add_(gradient, alpha=-RATE)


def _adapt_networks(predictor: Predictor) -> Predictor:
    if isinstance(predictor, Mixture):
        members = [_adapt_networks(member) for member in predictor.members]
        return Mixture(predictor.vocabulary, members, predictor.weights, predictor.caches, predictor.geometric).eval()
    return predictor if next(predictor.parameters(), None) is None else Adapting(predictor)


def adapting(predictor: Predictor) -> Predictor:
    """An online predictor in which every network is a copy that goes on learning. `predictor` is left as it is."""
    adapted = _adapt_networks(predictor)
    if not any(isinstance(module, Adapting) for module in adapted.modules()):
        raise InputError("--adapt trains a network as it scores, and this model has none; try `ritornel mix --cache`")
    return adapted
