"""Dynamic evaluation: after scoring a few symbols, take a gradient step on them (Mikolov 2010; Krause et al. 2018).

    theta <- theta - rate * g / (r + damping) + pull * (theta_0 - theta)

r is the root mean square of the gradients of a weight's row, so the rows of rare symbols take the longest steps.
Krause et al. take it for each weight from the training data, which a model file does not hold; here it comes from the
text scored so far. The constants were chosen on the Penn Treebank's validation text.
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
RATE = 0.001
DAMPING = 0.0001
PULL = 0.01
_STEPS_A_PULL = 16  # a pull visits every weight, where a step visits a few rows


def _step(weight: Tensor, gradient: Tensor, squares: Tensor, steps: int) -> None:
    """`squares` holds each row's summed mean squares. A row that a sparse gradient names twice takes two steps."""
    values = gradient._values() if gradient.is_sparse else gradient
    values = values.reshape(len(values) if values.dim() else 1, weight.numel() // len(squares))
    mean_squares = torch.linalg.vector_norm(values, dim=1).square_().div_(values.shape[1])
    table = weight.view(len(squares), -1)
    if gradient.is_sparse:
        rows = gradient._indices()[0]
        scale = squares.index_add_(0, rows, mean_squares)[rows].div_(steps).sqrt_().add_(DAMPING)
        table.index_add_(0, rows, values * (-RATE / scale)[:, None])
    else:
        scale = squares.add_(mean_squares).div(steps).sqrt_().add_(DAMPING)
        table.addcmul_(values, (-RATE / scale)[:, None])


class Adapting(Predictor):
    """A copy of a network that learns from what it scores. It lives for one run, and is never saved."""

    online_window = WINDOW

    def __init__(self, network: Predictor) -> None:
        super().__init__(network.vocabulary)
        self.network = copy.deepcopy(network).eval().requires_grad_()
        self._weights = [weight for weight in self.network.parameters() if weight.numel()]
        self._trained = [weight.detach() for weight in network.parameters() if weight.numel()]
        self._squares = [weight.new_zeros(weight.shape[:1] or 1) for weight in self._trained]
        self._steps = 0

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
        with torch.enable_grad():
            loss = -prediction.log_prob(targets[..., None]).sum() / WINDOW
            if not loss.requires_grad:
                raise InputError("--adapt needs gradients, and this model gives none when it scores")
            gradients = torch.autograd.grad(loss, self._weights, allow_unused=True)
        self._steps += 1
        with torch.no_grad():
            for weight, gradient, squares in zip(self._weights, gradients, self._squares, strict=True):
                if gradient is not None:
                    _step(weight, gradient, squares, self._steps)
            if self._steps % _STEPS_A_PULL == 0:
                for weight, trained in zip(self._weights, self._trained, strict=True):
                    weight.lerp_(trained, PULL * _STEPS_A_PULL)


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
