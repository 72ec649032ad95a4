import copy

import numpy as np
import pytest
import torch

from ritornel.data.batches import make_batch
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.neural import NeuralPredictor
from ritornel.training.fused_learner import FusedLearner, suits
from ritornel.training.learner import Learner, log_loss, spreading
from ritornel.training.neural import Settings

KNOWN = 70


def ragged_batch(vocabulary, rows, rng):
    sequences = [rng.integers(1, KNOWN + 1, rng.integers(1, 12)) for _ in range(rows)]
    if not vocabulary.closed:
        # An end in every window, because padding is an input too for autograd, and would be all that touches its row.
        sequences[0] = np.array([3, KNOWN + 1, KNOWN + 2, 0, KNOWN + 1, 5, 0, 4, 0, 7, 0])
    batch = make_batch(sequences, vocabulary)
    batch.weights[0] *= 0.5
    batch.weights[-1, 0] = 0
    return batch


@pytest.mark.parametrize(
    ("core", "shape", "factorised", "closed", "rows", "shards"),
    [
        ("scrn", {"hidden": 37, "context": 18}, True, False, 150, 2),
        ("scrn", {"hidden": 5, "context": 3, "activation": "sigmoid"}, False, True, 3, 1),
        ("elman", {"hidden": 65, "activation": "relu"}, True, True, 1, 2),
        ("elman", {"hidden": 16}, False, False, 70, 3),
    ],
)
def test_it_makes_the_updates_that_autograd_makes(core, shape, factorised, closed, rows, shards):
    torch.manual_seed(0)
    vocabulary = Vocabulary([str(number) for number in range(KNOWN)], closed=closed, end=not closed)
    settings = Settings(**shape, dropout=0.2, input_dropout=0.1, bptt=4, batch=64)
    classes = [0, *([2] * 45 + [3, 4] * 12 + [5]), 1] if factorised else None
    reference = NeuralPredictor(vocabulary, core, "none", settings, classes)
    assert suits(reference)
    batch = ragged_batch(vocabulary, rows, np.random.default_rng(0))
    results = []
    for kind, predictor in (FusedLearner, copy.deepcopy(reference)), (Learner, reference):
        with spreading(shards, shards) as spread:
            learner = kind(predictor, settings, log_loss, shards, spread)
            bits = learner.bits([batch])
            updates = list(learner.updates(batch, lambda: 1e-5, np.random.default_rng(1)))
        # Adam's first moments are sums of the gradients, and show an error of scale that its steps would hide.
        results.append([torch.tensor(bits), torch.tensor(updates)[:, 1], *learner.optimiser.means])
    for fused, expected in zip(*results, strict=True):
        assert (fused - expected).abs().max() < 1e-3 * expected.abs().max()


@pytest.mark.parametrize(
    "change", [{"layers": 2}, {"learn_alpha": True}, {"embedding": 8}, {"direct": 0.001}, {"backend": "reference"}]
)
def test_it_leaves_other_networks_to_autograd(change):
    assert not suits(NeuralPredictor(Vocabulary(["a"]), "scrn", "none", Settings(hidden=4, **change)))
