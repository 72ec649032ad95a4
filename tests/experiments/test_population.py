import numpy as np
import pytest

from ritornel.families.network.population.members import Population, ReferencePopulation
from ritornel.families.network.population.reference import Design


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("core", ["ffnn", "elman", "gru", "lstm"])
@pytest.mark.parametrize(
    ("relations", "forced"),
    [("none", True), ("rbp1n", True), ("rbp1p", True), ("rbp2", True), ("rbp3", True), ("rbp3", False)],
)
def test_the_kernel_trains_as_pytorch_does(core, relations, forced, layers):
    rng = np.random.default_rng(0)
    design = Design(core, relations, context=3, symbols=5, classes=5, hidden=7, layers=layers, forced=forced)
    windows, targets = rng.integers(5, size=(2, 13, 3)), rng.integers(5, size=(2, 13))
    fused, reference = (kind(design, [0.01, 0.03], [0.0, 0.4], [1]) for kind in (Population, ReferencePopulation))
    start = fused.weights.copy()
    for population in (fused, reference):
        population.train(windows, targets, 1)
    # Adam hides a gradient's scale, so compare its first moment, a tenth of the gradient, as well as the weights.
    for moments, (network, _) in zip(fused._moments, reference._members, strict=True):
        gradient = np.concatenate([parameter.grad.numpy().ravel() for parameter in network.parameters()])
        np.testing.assert_allclose(10 * moments[0], gradient, rtol=1e-3, atol=1e-6)
    for population in (fused, reference):
        population.train(windows, targets, 3)
    assert np.abs(fused.weights - start).max() > 0.05
    np.testing.assert_allclose(fused.weights, reference.weights, atol=1e-3)
    unseen = rng.integers(5, size=(257, 3))
    np.testing.assert_allclose(fused.predict(unseen), reference.predict(unseen), atol=1e-4)


def test_ids_outside_the_design_never_reach_the_kernel():
    population = Population(Design("gru", "rbp2", 3, 5, 2, 4, 1), [0.1], [0.1], [0])
    with pytest.raises(ValueError, match="a window must be"):
        population.predict(np.array([[0, 1, 5]]))
    with pytest.raises(ValueError, match="targets must"):
        population.train(np.zeros((1, 1, 3), int), np.array([[2]]), 1)
