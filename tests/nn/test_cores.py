import copy

import pytest
import torch
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from ritornel import InputError
from ritornel.models.network import CORES
from ritornel.nn import GRU, SCRN, Elman
from ritornel.registry import look_up

FUSED = [
    *((Elman, {"activation": activation}) for activation in ("sigmoid", "tanh", "relu")),
    (GRU, {}),
    (SCRN, {"context_size": 3}),
    (SCRN, {"context_size": 5, "learn_alpha": True, "delay_context": True, "activation": "sigmoid"}),
    (SCRN, {"context_size": 1, "context_to_hidden": False}),
]


def parts(state):
    return (state,) if isinstance(state, torch.Tensor) else state


def run_with_gradients(core, sequences, initial):
    sequences = [sequence.clone().requires_grad_() for sequence in sequences]
    initial = tuple(part.clone().requires_grad_() for part in initial)
    output, state = core(pack_sequence(sequences, enforce_sorted=False), initial)
    results = [output.data, *parts(state)]
    loss = sum((result * torch.arange(result.numel()).view_as(result).sin()).sum() for result in results)
    return [*results, *torch.autograd.grad(loss, [*sequences, *initial, *core.parameters()])]


@pytest.mark.parametrize("lengths", [[1], [4, 11, 1, 7, 7]])
@pytest.mark.parametrize(("layer", "options"), FUSED)
def test_kernels_match_their_references(layer, options, lengths):
    torch.manual_seed(0)
    reference, fused = (layer(5, 19, 2, backend=backend, **options) for backend in ("reference", "fused"))
    fused.load_state_dict(reference.state_dict())
    sequences = [torch.randn(length, 5) for length in lengths]
    initial = [torch.randn_like(part) for part in parts(reference(torch.zeros(1, len(lengths), 5))[1])]
    expected, found = (run_with_gradients(core, sequences, initial) for core in (reference, fused))
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-4)


def test_scrn_follows_its_equations():
    torch.manual_seed(0)
    core, inputs = SCRN(3, 4, context_size=2, activation="sigmoid"), torch.randn(6, 3)
    layer, hidden, context = core.layers[0], torch.zeros(4), torch.zeros(2)
    for step, output in zip(inputs, core(inputs)[0], strict=True):
        context = 0.05 * layer.context_input.weight @ step + 0.95 * context
        fed = layer.recurrence.weight @ hidden + layer.context_to_hidden.weight @ context
        hidden = torch.sigmoid(layer.input(step) + fed)
        torch.testing.assert_close(output, torch.cat([hidden, context]))
    assert "layers.0.alpha_logit" not in dict(core.named_parameters())


def test_gru_is_pytorchs_without_its_second_bias():
    torch.manual_seed(0)
    ours, theirs, inputs = GRU(3, 5), torch.nn.GRU(3, 5), torch.randn(7, 2, 3)
    layer = ours.layers[0]
    theirs.load_state_dict(
        {
            "weight_ih_l0": layer.input.weight,
            "bias_ih_l0": layer.input.bias,
            "weight_hh_l0": layer.weight,
            "bias_hh_l0": torch.zeros(15),
        }
    )
    torch.testing.assert_close(ours(inputs), theirs(inputs))


@pytest.mark.parametrize("name", [name for name in CORES if name != "auto"])
def test_cores_are_called_like_an_lstm(name):
    torch.manual_seed(0)
    core, inputs = look_up(CORES, name, "core")(3, 6, 2), torch.randn(9, 4, 3)
    whole, final = core(inputs)
    assert whole.shape == (9, 4, core.output_size)
    first, state = core(inputs[:2])
    rest, state = core(inputs[2:], state)
    torch.testing.assert_close((torch.cat([first, rest]), state), (whole, final))
    torch.testing.assert_close(core(inputs[:, 1])[0], whole[:, 1])

    packed, state = core(pack_sequence([inputs[:2, 0], inputs[:, 1]], enforce_sorted=False))
    torch.testing.assert_close(pad_packed_sequence(packed)[0][:2], whole[:2, :2])
    torch.testing.assert_close(parts(state)[0][:, 0], parts(core(inputs[:2])[1])[0][:, 0])

    torch.testing.assert_close(copy.deepcopy(core).double()(inputs.double())[0].float(), whole)
    core.batch_first = True
    torch.testing.assert_close(core(inputs.transpose(0, 1))[0], whole.transpose(0, 1))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from PyTorch's own imports
def test_a_core_compiles_into_one_graph():
    core, inputs = SCRN(3, 4, context_size=2), torch.randn(3, 2, 3)
    torch.testing.assert_close(torch.compile(core, backend="eager", fullgraph=True)(inputs), core(inputs))


def test_wrong_shapes_never_reach_a_kernel():
    with pytest.raises(ValueError, match="expected a state"):
        Elman(3, 4)(torch.zeros(5, 2, 3), torch.zeros(1, 1, 4))
    with pytest.raises(InputError, match="float32"):
        Elman(3, 4, backend="fused").double()(torch.zeros(5, 2, 3, dtype=torch.float64))
