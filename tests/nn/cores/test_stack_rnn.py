import math

import pytest
import torch
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence
from torch.testing import assert_close

from ritornel.errors import InputError
from ritornel.nn.cores.stack_rnn import StackRNN


def build(**options):
    torch.manual_seed(0)
    return StackRNN(3, 5, 2, stacks=3, **options)


@pytest.mark.parametrize("options", [{}, {"memory": "queue", "width": 2, "capacity": 4, "recurrent": False}])
def test_backends_agree_across_a_carried_state(options):
    results = []
    for backend in "reference", "fused":
        core = build(backend=backend, **options)
        inputs = torch.randn(7, 2, 3, requires_grad=True)
        first, state = core(inputs[:3])
        second, (hidden, cells) = core(inputs[3:], state)
        (first.sum() + second.square().sum() + cells.square().sum()).backward()
        results.append([second, hidden, cells, inputs.grad, *(p.grad for p in core.parameters() if p.numel())])
    assert_close(*results, rtol=1e-3, atol=1e-4)


def test_a_packed_batch_gives_each_sequence_its_own_output_and_state():
    core = build()
    sequences = [torch.randn(length, 3) for length in (2, 5, 1)]
    packed, (hidden, cells) = core(pack_sequence(sequences, enforce_sorted=False))
    for row, sequence in enumerate(sequences):
        output, (own_hidden, own_cells) = core(sequence)
        assert_close(pad_packed_sequence(packed)[0][: len(sequence), row], output)
        assert_close(hidden[:, row], own_hidden)
        assert_close(cells[:, row, :, : own_cells.shape[2]], own_cells)


def test_capacity_grows_unless_bounded_and_infinite_sharpness_rounds():
    inputs = torch.randn(40, 2, 3)
    assert build(capacity=6)(inputs)[1][1].shape[3] == 6
    core = build()
    core.sharpness = math.inf
    cells = core(inputs)[1][1]
    assert cells.shape[3] > 40
    assert cells.any()
    assert ((cells == 0) | (cells > 1)).all()


def test_mistakes_are_named():
    with pytest.raises(InputError, match="sees only vectors"):
        build(memory="symbol-stack")
    with pytest.raises(ValueError, match="expected a state"):
        build()(torch.randn(4, 2, 3), build()(torch.randn(4, 3, 3))[1])
