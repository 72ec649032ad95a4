import copy

import numpy as np
import pytest
import torch

import ritornel
from ritornel.core.batches import make_batch
from ritornel.data.vocabulary import Vocabulary
from ritornel.families.network.design import Design, Shape
from ritornel.families.network.module import Network
from ritornel.families.network.training.fused_updater import FusedUpdater, suits
from ritornel.families.network.training.plan import windows
from ritornel.families.network.training.settings import Settings
from ritornel.families.network.training.updater import Updater, spreading
from ritornel.nn.dropout import locked_dropout, noise_from

KNOWN = 70


def network_of(vocabulary, core, settings, classes=None):
    return Network(
        vocabulary, Design(core=core, row_classes=classes, **settings.model_dump(include=set(Shape.model_fields)))
    )


def ragged_batch(vocabulary, rows, rng):
    sequences = [rng.integers(1, KNOWN + 1, rng.integers(1, 12)) for _ in range(rows)]
    if not vocabulary.closed:
        # An end in every window, because padding is an input too for autograd, and would be all that touches its row.
        sequences[0] = np.array([3, KNOWN + 1, KNOWN + 2, 0, KNOWN + 1, 5, 0, 4, 0, 7, 0])
    batch = make_batch(sorted(sequences, key=len, reverse=True), vocabulary)
    batch.weights[0] *= 0.5
    batch.weights[-1, 0] = 0
    return batch


def drop_alike(network, batch, bptt, shards, monkeypatch):
    """Give the fused updater the masks that autograd's threads will draw, for the rows that each window still has."""
    monkeypatch.setattr("ritornel.families.network.module._CALL", 10**9)  # or each stretch would draw its own
    design, width, upcoming = network.design, network.design.core_size, windows(batch, bptt)
    _, *seeds = np.random.default_rng(1).integers(1 << 62, size=min(shards, len(batch.inputs)) + 1).tolist()
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def masks(self, rows, rng):
        drawn, alive = torch.ones(2, 1, rows, width), next(upcoming).mask[:, 0].sum()
        for shard, generator in enumerate(generators):
            with noise_from(generator):
                inputs, outputs = drawn[:, :, shard : alive : len(generators)]
                inputs.copy_(locked_dropout(inputs, design.input_dropout, design.gain))
                outputs.copy_(locked_dropout(outputs, design.dropout))
        return np.ascontiguousarray(drawn[:, 0].numpy()[:, self._blocks(batch)[0]])

    monkeypatch.setattr(FusedUpdater, "_masks", masks)


def test_its_masks_drop_at_the_rates_and_keep_the_mean():
    settings = Settings(hidden=100, dropout=0.4, input_dropout=0.1)
    network = network_of(Vocabulary(["a"]), "elman", settings)
    masks = FusedUpdater(network, {}, settings)._masks(500, np.random.default_rng(0))
    assert (masks == 0).mean(axis=(1, 2)) == pytest.approx([0.1, 0.4], abs=0.01)
    assert masks.mean(axis=(1, 2)) == pytest.approx([network.design.gain, 1], rel=0.02)


@pytest.mark.parametrize(
    ("core", "shape", "factorised", "closed", "rows", "shards"),
    [
        ("scrn", {"hidden": 37, "context": 18}, True, False, 150, 2),
        ("scrn", {"hidden": 5, "context": 3, "activation": "sigmoid"}, False, True, 3, 1),
        ("elman", {"hidden": 65, "activation": "relu"}, True, True, 1, 2),
        ("elman", {"hidden": 16}, False, False, 70, 3),
    ],
)
def test_it_makes_the_updates_that_autograd_makes(core, shape, factorised, closed, rows, shards, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr("ritornel.fitting.optimiser._LARGE", 1000)
    vocabulary = Vocabulary([str(number) for number in range(KNOWN)], closed=closed, end=not closed)
    settings = Settings(**shape, dropout=0.2, input_dropout=0.1, bptt=4, batch=64)
    classes = [0, *([2] * 45 + [3, 4] * 12 + [5]), 1] if factorised else None
    reference = network_of(vocabulary, core, settings, classes)
    assert suits(reference)
    batch = ragged_batch(vocabulary, rows, np.random.default_rng(0))
    drop_alike(reference, batch, settings.bptt, shards, monkeypatch)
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
    ],
)
def test_it_leaves_other_networks_to_autograd(change):
    assert not suits(network_of(Vocabulary(["a"]), "scrn", Settings(hidden=4, **change)))


def test_a_fused_run_learns_and_repeats_exactly():
    lines = [list("abcd" * 3)] * 60
    first, second = (ritornel.train(lines, model="scrn", hidden=8, epochs=9, backend="fused", threads=2) for _ in "12")
    assert first.evaluate(lines)["bits_per_symbol"] < 1
    assert first.score(lines[:1]).equals(second.score(lines[:1]))
