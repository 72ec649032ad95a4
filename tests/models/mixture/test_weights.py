import numpy as np
import pytest
from scipy.special import log_softmax

from ritornel.models.mixture.weights import fit_geometric, fit_linear


def draw(rng, distributions):
    return (distributions.cumsum(-1) < rng.random((len(distributions), 1))).sum(-1)


@pytest.mark.parametrize("absent", [0.0, 0.6])
def test_em_recovers_the_weights_even_if_a_part_is_often_absent(absent):
    rng = np.random.default_rng(0)
    parts, weights = rng.dirichlet(np.full(6, 0.2), (8000, 3)), np.array([0.5, 0.1, 0.4])
    presence = np.ones((8000, 3))
    presence[:, 2] = rng.random(8000) >= absent
    shares = presence * weights / (presence @ weights)[:, None]
    targets = draw(rng, np.einsum("nk,nkv->nv", shares, parts))
    assert fit_linear(parts[np.arange(8000), :, targets], presence) == pytest.approx(weights, abs=0.03)


def test_a_useless_part_keeps_a_positive_weight():
    weights = fit_linear(np.tile([0.5, 0.0], (10, 1)), np.ones((10, 2)))
    assert 0 < weights[1] < 1e-5


def test_geometric_exponents_are_recovered():
    rng = np.random.default_rng(0)
    parts = log_softmax(rng.normal(0, 2, (4000, 2, 6)), axis=-1)
    targets = draw(rng, np.exp(log_softmax(np.array([0.9, 0.3]) @ parts, axis=-1)))
    padded = np.pad(parts, [(0, 0), (0, 0), (0, 1)], constant_values=-np.inf).astype(np.float32)
    assert fit_geometric(padded, targets) == pytest.approx([0.9, 0.3], abs=0.05)
