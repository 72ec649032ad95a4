"""Next-symbol networks with the RBP paper's comparison units: RBP1n, RBP1p, RBP2, RBP3 and ERBP."""

import math
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor, nn

from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.neural import NeuralPrediction
from ritornel.models.prediction import DensePrediction, Events, Outcomes, Prediction
from ritornel.models.predictor import Predictor, load_checked
from ritornel.models.relation_encoder import EncoderState, RelationEncoder, Shape
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax
from ritornel.nn.relations import late_fusion, repetitions


class LateFusion(Prediction):
    """RBP3. Only `loss`, which scoring never calls, is given the targets."""

    def __init__(self, network: Prediction, windows: Tensor, estimate: Tensor, weights: Tensor) -> None:
        super().__init__(network.outcomes)
        self.network, self.windows, self.estimate, self.weights = network, windows, estimate, weights

    def log_prob(self, candidates: Tensor) -> Tensor:
        return self._estimated.log_prob(candidates)

    def distribution(self) -> Tensor:
        return self._estimated.distribution()

    def loss(self, targets: Tensor, forced: bool) -> Tensor:
        """[batch, time]: the mixture's log loss, on the true DRp-out if `forced`, plus the estimate's squared error."""
        truth = repetitions(self.windows, targets)
        mixture = self._mixed(truth if forced else self.estimate.detach())
        return (self.estimate - truth).square().mean(-1) - mixture.log_prob(targets[..., None])[..., 0]

    @cached_property
    def _estimated(self) -> DensePrediction:
        return self._mixed(self.estimate)

    def _mixed(self, repeats: Tensor) -> DensePrediction:
        outcomes = self.outcomes
        columns = outcomes.columns(self.windows).masked_fill(~outcomes.possible(self.windows), -1)
        possible = outcomes.possible(outcomes.ids())
        mixed = late_fusion(self.network.distribution().exp(), columns, repeats, self.weights, possible)
        return DensePrediction(outcomes, mixed.masked_fill(~possible, 1).log().masked_fill(~possible, -math.inf))


class RbpPredictor(Predictor):
    """`classes` gives the class of each of the V + 1 rows; without it the softmax is a full one."""

    kind = "rbp"

    def __init__(
        self, vocabulary: Vocabulary, core: str, relations: str, shape: Shape, classes: list[int] | None = None
    ) -> None:
        super().__init__(vocabulary)
        self.core_name, self.relations, self.shape, self.classes = core, relations, shape, classes
        known = len(vocabulary)
        if classes is not None and len(classes) != known + 1:
            raise ValueError("there must be a class for each row")
        self.encoder = RelationEncoder(known, core, relations, shape)
        width = self.encoder.output_size
        excluded = [END] * (not vocabulary.end) + [known] * vocabulary.closed
        self.softmax = (
            FullSoftmax(width, known + 1, excluded=excluded)
            if classes is None
            else ClassSoftmax(width, classes, excluded=excluded, sparse=True)
        )
        self.novelty = None if vocabulary.closed else nn.Linear(width, 1)
        if relations == "rbp3":
            into, out = nn.Linear(self.encoder.drp.pairs, shape.hidden), nn.Linear(shape.hidden, shape.window)
            self.estimator = nn.Sequential(into, nn.ReLU(), out, nn.Tanh())
            self.mixture = nn.Parameter(torch.tensor([0.5, 0.5]))

    def config(self) -> dict[str, Any]:
        shape = self.shape.model_dump(include=set(Shape.model_fields))
        return {"core": self.core_name, "relations": self.relations, "shape": shape, "classes": self.classes}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        arguments: dict[str, Any] = config | {"shape": Shape.parse(config["shape"])}
        return load_checked(lambda: cls(vocabulary, **arguments), tensors)

    def initial_state(self, batch: int) -> EncoderState:
        return self.encoder.initial_state(batch)

    def forward(self, events: Events, state: EncoderState) -> tuple[Prediction, EncoderState]:
        (features, windows), state = self.encoder(events.ids, state)
        new_logit = 0.0 if self.novelty is None else self.novelty(features)[..., 0]
        network = NeuralPrediction(Outcomes(self.vocabulary, events), features, self.softmax(features), new_logit, None)
        if self.relations != "rbp3":
            return network, state
        return LateFusion(network, windows, self.estimator(self.encoder.drp(windows)), self.mixture), state
