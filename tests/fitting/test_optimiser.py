import numpy as np
import pytest
import torch

from ritornel.fitting import optimiser_kernels as adam
from ritornel.fitting.optimiser import EPSILON, SECOND_BETA, RowAdam, pull
from ritornel.fitting.settings import LoopSettings


def optimised(kind, clipping):
    """`kind` makes arrays, for the kernels, or tensors, for the reference."""
    rng = np.random.default_rng(0)

    def normal(*shape):
        return kind(rng.standard_normal(shape, np.float32))

    def rows(numbers):
        terms = np.array(numbers), rng.standard_normal((len(numbers), 5), np.float32)
        # The reference takes no row twice in one term.
        return [terms] if kind is np.array else [(kind(n[None]), kind(v[None])) for n, v in zip(*terms, strict=True)]

    weights = {"table": normal(9, 5), "bias": normal(3), "scale": normal(), "idle": normal(2, 2)}
    optimiser = RowAdam(weights, LoopSettings(clipping=clipping, clip=7 if clipping == "skip" else 1))
    assert optimiser.fused == (kind is np.array)
    norms = []
    for step in range(6):
        first = {"table": rows([1, 1, step]) + rows([7]), "bias": [(None, normal(3))], "scale": [(None, normal())]}
        second = {"table": rows([7, 2] * (1 + step)), "scale": [(None, normal())]}
        norms.append(optimiser.step([first, second], 0.1))
        pull(weights, {name: normal(*weight.shape) for name, weight in weights.items()}, 0.25)
    return [torch.as_tensor(weight) for weight in weights.values()], norms, optimiser.steps


@pytest.mark.parametrize("clipping", ["norm", "value", "skip", "none"])
def test_the_kernel_matches_its_reference(clipping):
    found = optimised(np.array, clipping)
    torch.testing.assert_close(found, optimised(torch.tensor, clipping), atol=1e-5, rtol=1e-5)
    assert 0 < found[2] < 6 if clipping == "skip" else found[2] == 6


@pytest.mark.parametrize("second_beta", [SECOND_BETA, 0.99])
def test_dense_gradients_give_pytorchs_adamw(second_beta):
    torch.manual_seed(0)
    theirs = torch.randn(4, 3)
    ours = theirs.numpy().copy()
    optimiser = RowAdam({"w": ours}, LoopSettings(weight_decay=0.3, momentum=0.7), second_beta)
    standard = torch.optim.AdamW([theirs], 0.05, (0.7, second_beta), EPSILON, 0.3)
    for scale in 0.1, 5, 1, 1, 0.01:
        theirs.grad = scale * torch.randn(4, 3)
        optimiser.step([{"w": [(None, theirs.grad.numpy())]}], 0.05)
        torch.nn.utils.clip_grad_norm_([theirs], 1.0)
        standard.step()
    torch.testing.assert_close(torch.from_numpy(ours), theirs)


def test_only_touched_rows_change_and_a_bad_gradient_changes_nothing():
    table = np.ones((9, 5), np.float32)
    optimiser = RowAdam({"w": table}, LoopSettings())
    optimiser.step([{"w": [(np.array([2, 4]), np.ones((2, 5), np.float32))]}], 0.1)
    optimiser.step([{"w": [(np.array([0]), np.full((1, 5), np.nan, np.float32))]}], 0.1)
    assert np.flatnonzero((table != 1).any(1)).tolist() == [2, 4]


def test_wary_weights_move_little_on_faint_evidence():
    (plain, wary), terms = np.zeros((2, 2), np.float32), [(None, np.float32([1e-6, 1.0]))]
    optimiser = RowAdam({"plain": plain, "wary": wary}, LoopSettings(clipping="none"), epsilons={"wary": 0.25 / 1024})
    optimiser.step([{"plain": terms, "wary": terms}], 0.1)
    assert plain.tolist() == pytest.approx([-0.1, -0.1], rel=0.02)
    assert wary.tolist() == pytest.approx([0, -0.1], abs=0.002)


def test_adaptation_steps_by_the_root_mean_square_of_each_row():
    rng, squares, expected_squares = np.random.default_rng(0), np.zeros(6, np.float32), np.zeros(6)
    weights = rng.standard_normal((6, 19), np.float32)
    expected = weights.astype(float)
    for step, rows in enumerate(map(np.array, ([0, 3], [3, 1, 3], [5])), 1):
        gradients = step * rng.standard_normal((len(rows), 19), np.float32)
        adam.adapt(weights, squares, rows, gradients, step, 0.1, 0.5)
        np.add.at(expected_squares, rows, np.square(gradients).mean(1))
        np.subtract.at(expected, rows, 0.1 * gradients / (np.sqrt(expected_squares[rows, None] / step) + 0.5))
    np.testing.assert_allclose(weights, expected, atol=1e-6)
