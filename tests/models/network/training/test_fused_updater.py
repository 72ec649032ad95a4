import subprocess
import sys

import numpy as np
import pytest
import torch

import ritornel
from ritornel.core.batches import make_batch
from ritornel.data.attributes import COLUMN, TIME
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.checkpoint import copies
from ritornel.jit.compile import interpreted
from ritornel.models.network import CORES, core_arguments, core_settings
from ritornel.models.network.attributes import Clock, Column
from ritornel.models.network.design import Design, Shape
from ritornel.models.network.module import Network
from ritornel.models.network.training import fused_inputs, fused_layer
from ritornel.models.network.training.fused_updater import FusedUpdater, suits
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.start import random_weights
from ritornel.models.network.training.updater import Updater
from ritornel.models.network.training.updating import spreading

SIZE = COLUMN + "size"
LOG = {
    "columns": [Column(name=SIZE, values=[1, 2], scale=[0, 2, 4])],
    "clock": Clock(waits=[1, 5], remaining=[2, 9, 30], wait_scale=[0, 3, 9], age_scale=[0, 10, 50]),
}
KNOWN = 70


def ragged_batch(vocabulary, rows, rng):
    sequences = [rng.integers(1, KNOWN + 1, rng.integers(1, 12)) for _ in range(rows)]
    if not vocabulary.closed:
        # An end in every window, because padding is an input too for autograd, and would be all that touches its row.
        sequences[0] = np.array([3, KNOWN + 1, KNOWN + 2, 0, KNOWN + 1, 5, 0, 4, 0, 7, 0])
    sequences.sort(key=len, reverse=True)
    features = [
        {SIZE: rng.choice([1, 2, 3], len(own)), TIME: rng.uniform(0, 9, len(own)).cumsum()} for own in sequences
    ]
    batch = make_batch(sequences, vocabulary, features)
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

    for module in fused_inputs, fused_layer:
        monkeypatch.setattr(module, "noise", noise)
    for module in "nn.dropout", "nn.cores.lstm", "models.network.module":
        monkeypatch.setattr(f"ritornel.{module}.dropped", dropped)


def test_its_masks_drop_at_the_rate_and_keep_the_mean():
    mask = fused_inputs.noise(np.random.default_rng(0), 0.4, 500, 100)
    assert ((mask == 0).mean(), mask.mean()) == pytest.approx((0.4, 1), abs=0.02)


@pytest.mark.parametrize(
    ("core", "shape", "softmax", "closed", "rows", "shards"),
    [
        ("scrn", {"hidden": 37, "context": 18}, "classes", False, 150, 2),
        ("scrn", {"hidden": 5, "context": 3, "activation": "sigmoid"}, "full", True, 3, 1),
        ("scrn", {"hidden": 5, "context": 3}, "interpreted", True, 9, 1),
        ("elman", {"hidden": 65, "activation": "relu"}, "classes", True, 1, 2),
        ("elman", {"hidden": 6, "activation": "relu", "rhythm": True}, "interpreted", True, 5, 1),
        ("elman", {"hidden": 16, "relations": "repeat", "reach": 5}, "full", False, 70, 3),
        ("lstm", {"hidden": 26, "relations": "repeat", "weight_dropout": 0.3}, "classes", False, 600, 2),
        ("lstm", {"hidden": 7, "relations": "repeat", "word_dropout": 0.05}, "classes", True, 4, 3),
        ("lstm", {"hidden": 3}, "full", True, 9, 1),
        ("lstm", {"hidden": 9, "relations": "repeat", "reach": 5, "weight_dropout": 0.3}, "interpreted", False, 20, 2),
        ("lstm", {"hidden": 9, "relations": "repeat", **LOG}, "interpreted", False, 20, 1),
        ("lstm", {"hidden": 20, "relations": "repeat", **LOG}, "classes", False, 60, 2),
    ],
)
def test_it_makes_the_updates_that_autograd_makes(core, shape, softmax, closed, rows, shards, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr("ritornel.fitting.optimiser._LARGE", 1000)
    vocabulary = Vocabulary([str(number) for number in range(KNOWN)], closed=closed, end=not closed)
    settings = Settings(bptt=4, batch=64)
    classes = [0, *([2] * 45 + [3, 4] * 12 + [5]), 1] if softmax == "classes" else None
    reference = Network(vocabulary, Design(core=core, row_classes=classes, dropout=0.2, input_dropout=0.1, **shape))
    assert suits(reference.design)
    batch = ragged_batch(vocabulary, rows, np.random.default_rng(0))
    drop_alike(monkeypatch)

    def results(updater):
        bits = updater.bits([batch])
        updates = list(updater.learn(batch, lambda: 1e-6, np.random.default_rng(1)))
        # Adam's first moments are sums of the gradients, and show an error of scale that its steps would hide.
        return {"bits": np.array(bits), "losses": np.array(updates)[:, 1], **updater.optimiser.means}

    with interpreted(softmax == "interpreted"), spreading(shards, 10**6) as threads:
        fused = results(FusedUpdater(vocabulary, reference.design, copies(reference.state_dict()), settings, threads))
    with spreading(shards, 10**6) as threads:
        expected = results(Updater(reference, {}, settings, threads))
    assert fused.keys() == expected.keys()
    for name, values in expected.items():
        assert abs(fused[name] - values).max() <= 1e-3 * abs(values).max(), name


@pytest.mark.parametrize(
    "shape",
    [
        {"core": "lstm", "relations": "repeat", "row_classes": [0, *[2, 3] * 35, 1], **LOG},
        {"core": "scrn", "alpha": 0.8},
        {"core": "elman", "diagonal": 0.5},
    ],
)
def test_it_starts_as_the_module_does(shape):
    torch.manual_seed(0)
    vocabulary, design = Vocabulary([str(number) for number in range(KNOWN)]), Design(**shape)
    found = random_weights(vocabulary, design, np.random.default_rng(0))
    module = Network(vocabulary, design)
    assert found.keys() == module.state_dict().keys()
    for name, expected in copies(module.state_dict()).items():
        error = 5 * max(expected.std(), 0.02 * (expected.size < 20)) / expected.size**0.5 + 1e-6
        error += 0.2 * (expected.shape == (1,))
        assert (found[name].mean(), found[name].std()) == pytest.approx(
            (expected.mean(), expected.std()), abs=float(error)
        )
    # The first release's checkpoints number the weights of each part.
    trained = list(dict(module.named_parameters()))
    for part in "cores", "softmax", "novelty", "repeat":
        assert [n for n in found if n.startswith(part) and n in trained] == [n for n in trained if n.startswith(part)]


@pytest.mark.parametrize("core", list(CORES))
def test_the_listed_settings_are_the_arguments_of_the_core(core):
    assert core_settings(core) & Shape.model_fields.keys() == core_arguments(core) & Shape.model_fields.keys()


def test_a_small_job_needs_neither_pytorch_nor_the_compiler():
    program = """
import sys, ritornel
model = ritornel.train([list("abcd" * 3)] * 40, model="lstm", relations="repeat", hidden=8, epochs=9, threads=2)
assert model.info()["valid_bits"] < 2
assert not {"torch", "ritornel.jit.compiler"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "change",
    [
        {"layers": 2},
        {"learn_alpha": True},
        {"embedding": 8},
        {"direct": 0.001},
        {"relations": "rbp2"},
    ],
)
def test_it_leaves_other_networks_to_autograd(change):
    assert not suits(Design(core="scrn", **change))


def test_a_fused_run_learns_and_repeats_exactly():
    lines = [list("abcd" * 3)] * 60
    first, second = (ritornel.train(lines, model="scrn", hidden=8, epochs=20, backend="fused", threads=2) for _ in "12")
    assert first.evaluate(lines)["bits_per_symbol"] < 1
    assert first.score(lines[:1]).equals(second.score(lines[:1]))
