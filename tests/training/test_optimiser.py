import pytest
import torch

from ritornel.fitting.optimiser import EPSILON, SECOND_BETA, RowAdam
from ritornel.fitting.settings import LoopSettings


def sparse_rows(rows):
    return torch.sparse_coo_tensor([rows], torch.randn(len(rows), 5), (9, 5), check_invariants=True)


def optimised(backend, clipping):
    torch.manual_seed(0)
    parameters = [torch.randn(9, 5), torch.randn(3), torch.randn(()), torch.randn(2, 2)]
    optimiser = RowAdam(
        parameters, LoopSettings(backend=backend, clipping=clipping, clip=7 if clipping == "skip" else 1)
    )
    norms = []
    for step in range(6):
        first = [[sparse_rows([1, 1, step]), sparse_rows([7])], [torch.randn(3)], [torch.randn(())], []]
        second = [[sparse_rows([7, 2] * (1 + step))], [], [torch.randn(())], []]
        norms.append(optimiser.step([first, second], 0.1))
    return parameters, norms, optimiser.steps


@pytest.mark.parametrize("clipping", ["norm", "value", "skip", "none"])
def test_the_kernel_matches_its_reference(clipping):
    found = optimised("fused", clipping)
    torch.testing.assert_close(found, optimised("reference", clipping), atol=1e-5, rtol=1e-5)
    assert 0 < found[2] < 6 if clipping == "skip" else found[2] == 6


def test_dense_gradients_give_pytorchs_adamw():
    torch.manual_seed(0)
    ours = torch.randn(4, 3)
    theirs = ours.clone()
    optimiser = RowAdam([ours], LoopSettings(weight_decay=0.3, momentum=0.7))
    standard = torch.optim.AdamW([theirs], 0.05, (0.7, SECOND_BETA), EPSILON, 0.3)
    for _ in range(5):
        theirs.grad = torch.randn(4, 3)
        optimiser.step([[[theirs.grad]]], 0.05)
        torch.nn.utils.clip_grad_norm_([theirs], 1.0)
        standard.step()
    torch.testing.assert_close(ours, theirs)


def test_only_touched_rows_change_and_a_bad_gradient_changes_nothing():
    table = torch.ones(9, 5)
    optimiser = RowAdam([table], LoopSettings())
    optimiser.step([[[sparse_rows([2, 4])]]], 0.1)
    optimiser.step([[[sparse_rows([0]) * torch.nan]]], 0.1)
    assert (table != 1).any(1).nonzero()[:, 0].tolist() == [2, 4]


def test_wary_weights_move_little_on_faint_evidence():
    plain, wary = torch.zeros(2), torch.zeros(2)
    gradient = torch.tensor([1e-6, 1.0])
    RowAdam([plain, wary], LoopSettings(clipping="none"), wary=[wary]).step([[[gradient], [gradient]]], 0.1)
    assert plain.tolist() == pytest.approx([-0.1, -0.1], rel=0.02)
    assert wary.tolist() == pytest.approx([0, -0.1], abs=0.002)
