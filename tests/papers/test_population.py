import numpy as np
import pytest

from ritornel.models.network.design import Design
from ritornel.papers.population import members
from ritornel.papers.population.members import Population, ReferencePopulation
from ritornel.papers.population.reference import Layout


def recording(monkeypatch, name):
    made, make = [], getattr(members, name)
    monkeypatch.setattr(members, name, lambda *arguments: made.append(make(*arguments)) or made[-1])
    return made


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("core", ["ffnn", "elman", "gru", "lstm"])
@pytest.mark.parametrize("relations", ["none", "rbp1n", "rbp1p", "rbp2", "rbp3"])
def test_the_kernel_trains_as_pytorch_does(core, relations, layers, monkeypatch):
    spaces, networks = recording(monkeypatch, "_workspace"), recording(monkeypatch, "WindowNetwork")
    rng = np.random.default_rng(0)
    layout = Layout(Design(core=core, relations=relations, window=3, hidden=7, layers=layers), 5)
    windows, targets = rng.integers(5, size=(13, 3)), rng.integers(5, size=13)
    fused, reference = (kind(layout, [0.01, 0.03], [0.0, 0.4], [1]) for kind in (Population, ReferencePopulation))
    start = fused.weights.copy()
    for population in (fused, reference):
        population.train(windows, targets, 1)
    # Adam hides a gradient's scale, so compare its first moment, a tenth of the gradient, as well as the weights.
    gradient = np.concatenate([parameter.grad.numpy().ravel() for parameter in networks[-1].parameters()])
    np.testing.assert_allclose(10 * spaces[-1].moments[0], gradient, rtol=1e-3, atol=1e-6)
    for population in (fused, reference):
        population.train(windows, targets, 3)
    assert np.abs(fused.weights - start).max() > 0.05
    np.testing.assert_allclose(fused.weights, reference.weights, atol=1e-3)
    unseen = rng.integers(5, size=(257, 3))
    np.testing.assert_allclose(fused.predict(unseen), reference.predict(unseen), atol=1e-4)


def test_ids_outside_the_design_never_reach_the_kernel():
    design = Design(core="gru", relations="rbp2", window=3, hidden=4, labels=["yes", "no"])
    population = Population(Layout(design, 5), [0.1], [0.1], [0])
    with pytest.raises(ValueError, match="a window must be"):
        population.predict(np.array([[0, 1, 5]]))
    with pytest.raises(ValueError, match="targets must"):
        population.train(np.zeros((1, 3), int), np.array([2]), 1)


@pytest.mark.parametrize("part", [{"core": "scrn"}, {"relations": "repeat"}, {"rhythm": True}])
def test_a_part_that_the_kernel_lacks_is_refused(part):
    with pytest.raises(ValueError, match="no other part"):
        Layout(Design(**{"core": "gru"} | part), 5)
