"""Scoring on plain arrays, and the packed forward pass of training, against the PyTorch module that defines them."""

import numpy as np
import pytest
import torch
from helpers import random_network

from ritornel.core.attributes import TIMING_SOURCES
from ritornel.core.batches import make_batch, renumber
from ritornel.core.events import Events
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.memories.controller import Controller
from ritornel.models.network import module
from ritornel.models.network import vote_kernels as votes
from ritornel.models.network.design import NO_CORE, Design
from ritornel.models.network.inputs import Inputs
from ritornel.models.network.reference import Reference

OPEN, CLOSED = Vocabulary(list("abcdefg"), remembered=3), Vocabulary(list("abcdefg"), closed=True)
CLASSES = [0, 2, 3, 2, 4, 3, 2, 3, 1]
STACK, SYMBOLS = Controller("stack", 5, 2), Controller("symbol-stack", 5, 2, transitions=1)
REPEAT = {"relations": "repeat", "reach": 6, "longest_match": 3}
DESIGNS = {
    "default": {"core": "lstm", **REPEAT},
    "deep": {"core": "lstm", "layers": 2, "embedding": 4, "row_classes": CLASSES},
    "classes": {"core": "gru", "layers": 2, "row_classes": CLASSES, **REPEAT},
    "scrn": {"core": "scrn", "layers": 2, "context": 3, "learn_alpha": True, "activation": "sigmoid"},
    "rhythm": {"core": "elman", "activation": "relu", "rhythm": True, **REPEAT},
    "stack": {"core": "elman", "memory": STACK},
    "symbols and repeat": {"core": "gru", "memory": SYMBOLS, "row_classes": CLASSES, **REPEAT},
    "symbols alone": {"core": NO_CORE, "memory": SYMBOLS},
}


def random_batch(vocabulary):
    rng, symbols = np.random.default_rng(0), len(vocabulary) + 5 * (not vocabulary.closed)
    rows = [renumber(np.append(rng.integers(1, symbols, size), END), vocabulary) for size in (29, 17, 17, 4, 0)]
    return make_batch(
        rows, vocabulary, [{name: rng.uniform(1, 4, len(row)) for name in TIMING_SOURCES} for row in rows]
    )


def plain_forward(predictor, batch, lengths=None):
    """The module, and what it makes of the whole batch at once, with no kernel but the memory's."""
    vocabulary, design = predictor.vocabulary, predictor.design.model_copy(update={"backend": "reference"})
    memory = {n.removeprefix("memory."): a for n, a in predictor.arrays().items() if n.startswith("memory.")}
    own = {name: array for name, array in predictor.arrays().items() if not name.startswith("memory.")}
    network = Reference(vocabulary, design, own, learning=True).network
    inputs = Inputs(vocabulary, design, memory, lambda h: [m.numpy() for m in network.repeat.matches(torch.tensor(h))])
    seen, _ = inputs.read(Events.of(batch), inputs.initial_state(len(batch.inputs)))
    return network, network(seen, (None,) * len(network.cores), lengths)[0]


def by_position(encoded, values, batch):
    table = np.full((*batch.mask.shape, *values.shape[1:]), np.nan)
    table[encoded.rows, encoded.steps] = values.detach()
    return table[batch.mask]


@pytest.mark.parametrize("vocabulary", [OPEN, CLOSED], ids=["open", "closed"])
@pytest.mark.parametrize("name", DESIGNS)
def test_arrays_give_the_features_and_losses_of_the_module(name, vocabulary):
    predictor, batch = random_network(vocabulary, Design(hidden=9, **DESIGNS[name]), 0.3), random_batch(vocabulary)
    assert predictor.reference is None
    network, encoded = plain_forward(predictor, batch)
    expected = -by_position(encoded, network.losses(encoded, batch.targets[encoded.rows, encoded.steps]), batch)

    def joined(figures):
        return np.concatenate([figures(*pair) for pair in predictor.run(batch, window=7)], 1)[batch.mask]

    def from_the_whole(part, prediction):
        return np.take_along_axis(prediction.distribution(), prediction.outcomes.columns(part.targets[..., None]), -1)

    np.testing.assert_allclose(joined(lambda _, p: p.hidden), by_position(encoded, encoded.features, batch), atol=1e-4)
    np.testing.assert_allclose(joined(lambda part, p: p.log_prob(part.targets[..., None]))[:, 0], expected, atol=2e-4)
    np.testing.assert_allclose(joined(from_the_whole)[:, 0], expected, atol=2e-4)


@pytest.mark.parametrize(
    "parts", [{"core": "gru", "relations": "repeat"}, {"core": "lstm", "memory": SYMBOLS}, DESIGNS["symbols alone"]]
)
def test_arrays_give_the_labels_of_the_module(parts):
    predictor, batch = random_network(OPEN, Design(hidden=9, labels=list("xyz"), **parts)), random_batch(OPEN)
    network, encoded = plain_forward(predictor, batch, lengths := batch.mask.sum(1))
    lasts = np.flatnonzero(encoded.steps == lengths[encoded.rows] - 1)
    logits, _ = network.label_logits(encoded, torch.full((len(lengths), encoded.features.shape[1]), -np.inf), lasts)
    found = np.empty((len(lengths), 3))
    for part, prediction in predictor.run(batch, window=7):
        found[part.mask[:, 0]] = prediction.labels()[part.mask[:, 0]]
    np.testing.assert_allclose(found[encoded.rows[lasts]], logits.log_softmax(-1).detach(), atol=1e-4)


@pytest.mark.parametrize("name", ["default", "scrn", "symbols and repeat"])
@pytest.mark.parametrize("call", [0, 1000, 10**9], ids=["every cut", "few cuts", "no cut"])
def test_leaving_out_the_padding_changes_no_loss_or_gradient(name, call, monkeypatch):
    monkeypatch.setattr(module, "_CALL", call)
    predictor, batch = random_network(OPEN, Design(hidden=9, **DESIGNS[name]), 0.3), random_batch(OPEN)

    def figures(lengths):
        network, encoded = plain_forward(predictor, batch, lengths)
        real = batch.mask[encoded.rows, encoded.steps]
        assert real.all() == (lengths is not None)
        losses = network.losses(encoded, batch.targets[encoded.rows, encoded.steps])
        gradients = torch.autograd.grad(losses[real].sum(), list(network.parameters()))
        return by_position(encoded, losses, batch), [gradient.to_dense() for gradient in gradients]

    torch.testing.assert_close(figures(batch.mask.sum(1)), figures(None), atol=1e-4, rtol=1e-4)


def test_votes_are_added_and_the_whole_is_normalised():
    rng = np.random.default_rng(0)
    chances, columns = rng.dirichlet(np.ones(5), 20), rng.integers(5, size=(20, 7))
    chances[:, 0], weights = 0, rng.random((20, 7), np.float32) * (rng.random((20, 7)) < 0.6)
    with np.errstate(divide="ignore"):
        votes.add(log_probs := np.log(chances, dtype=np.float32), columns, weights)
    np.add.at(chances, (np.arange(20)[:, None], columns), weights)
    np.testing.assert_allclose(np.exp(log_probs), chances / (1 + weights.sum(1, keepdims=True)), rtol=1e-5)
