import copy

import numpy as np
import pytest
import torch

import ritornel
from ritornel.core.batches import make_batch
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.network.design import Design
from ritornel.models.network.module import Network
from ritornel.models.network.training import fused_layer
from ritornel.models.network.training.fused_updater import FusedUpdater, suits
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.updater import Updater, spreading

KNOWN = 70


def ragged_batch(vocabulary, rows, rng):
    sequences = [rng.integers(1, KNOWN + 1, rng.integers(1, 12)) for _ in range(rows)]
    if not vocabulary.closed:
        # An end in every window, because padding is an input too for autograd, and would be all that touches its row.
        sequences[0] = np.array([3, KNOWN + 1, KNOWN + 2, 0, KNOWN + 1, 5, 0, 4, 0, 7, 0])
    batch = make_batch(sorted(sequences, key=len, reverse=True), vocabulary)
    batch.weights[0] *= 0.5
    batch.weights[-1, 0] = 0
    return batch


def drop_alike(monkeypatch):
    """Both kinds of updater drop the same columns, in every row of every mask."""

    def factors(rate, columns):
        return (np.random.default_rng(int(100 * rate)).random(columns) >= rate).astype("f") / np.float32(1 - rate)

    def noise(rng, rate, rows, columns):
        return np.tile(factors(rate * (rng is not None), columns), (rows, 1))

    def dropped(values, rate, shape, gain=1.0):
        return gain * values * torch.from_numpy(factors(rate, shape[-1]))

    monkeypatch.setattr(fused_layer, "noise", noise)
    for module in "nn.dropout", "nn.cores.lstm", "models.network.module":
        monkeypatch.setattr(f"ritornel.{module}.dropped", dropped)


def test_its_masks_drop_at_the_rate_and_keep_the_mean():
    mask = fused_layer.noise(np.random.default_rng(0), 0.4, 500, 100)
    assert ((mask == 0).mean(), mask.mean()) == pytest.approx((0.4, 1), abs=0.02)


@pytest.mark.parametrize(
    ("core", "shape", "factorised", "closed", "rows", "shards"),
    [
        ("scrn", {"hidden": 37, "context": 18}, True, False, 150, 2),
        ("scrn", {"hidden": 5, "context": 3, "activation": "sigmoid"}, False, True, 3, 1),
        ("elman", {"hidden": 65, "activation": "relu"}, True, True, 1, 2),
        ("elman", {"hidden": 16, "relations": "repeat", "reach": 5}, False, False, 70, 3),
        ("lstm", {"hidden": 26, "relations": "repeat", "weight_dropout": 0.3}, True, False, 150, 2),
        ("lstm", {"hidden": 7, "relations": "repeat", "word_dropout": 0.05}, True, True, 4, 3),
        ("lstm", {"hidden": 3}, False, True, 9, 1),
    ],
)
def test_it_makes_the_updates_that_autograd_makes(core, shape, factorised, closed, rows, shards, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr("ritornel.fitting.optimiser._LARGE", 1000)
    vocabulary = Vocabulary([str(number) for number in range(KNOWN)], closed=closed, end=not closed)
    settings = Settings(bptt=4, batch=64)
    classes = [0, *([2] * 45 + [3, 4] * 12 + [5]), 1] if factorised else None
    reference = Network(vocabulary, Design(core=core, row_classes=classes, dropout=0.2, input_dropout=0.1, **shape))
    assert suits(reference.design)
    batch = ragged_batch(vocabulary, rows, np.random.default_rng(0))
    drop_alike(monkeypatch)
    results = []
    for kind, network in (FusedUpdater, copy.deepcopy(reference)), (Updater, reference):
        with spreading(shards, 10**6) as threads:
            updater = kind(network, {}, settings, threads)
            bits = updater.bits([batch])
            updates = list(updater.learn(batch, lambda: 1e-5, np.random.default_rng(1)))
        # Adam's first moments are sums of the gradients, and show an error of scale that its steps would hide.
        results.append([np.array(bits), np.array(updates)[:, 1], *updater.optimiser.means.values()])
    for fused, expected in zip(*results, strict=True):
        assert abs(fused - expected).max() <= 1e-3 * abs(expected).max()


@pytest.mark.parametrize(
    "change",
    [
        {"layers": 2},
        {"learn_alpha": True},
        {"embedding": 8},
        {"direct": 0.001},
        {"backend": "reference"},
        {"rhythm": True},
        {"relations": "rbp2"},
    ],
)
def test_it_leaves_other_networks_to_autograd(change):
    assert not suits(Design(core="scrn", **change))


def test_a_fused_run_learns_and_repeats_exactly():
    lines = [list("abcd" * 3)] * 60
    first, second = (ritornel.train(lines, model="scrn", hidden=8, epochs=9, backend="fused", threads=2) for _ in "12")
    assert first.evaluate(lines)["bits_per_symbol"] < 1
    assert first.score(lines[:1]).equals(second.score(lines[:1]))
