"""Every public layer is an ordinary PyTorch module: inside a user's own, in float64, and under `torch.compile`."""

import copy

import pytest
import torch
from torch import nn

import ritornel.nn
from ritornel.nn import ERBP, ClassSoftmax, DRn, DRp, FullSoftmax, RepeatHead

SIZE, STEPS = 4, 2
ARGUMENTS = {"StackRNN": {"stacks": 2}, "SCRN": {"context_size": 2}}


class UsersModel(nn.Module):
    """An embedding of the user's own, and then the named layer."""

    def __init__(self, name):
        super().__init__()
        self.name, self.embedding = name, nn.Embedding(6, SIZE)
        others = {
            "DRn": lambda: DRn(STEPS),
            "DRp": lambda: DRp(STEPS),
            "ERBP": lambda: ERBP(STEPS, SIZE),
            "FullSoftmax": lambda: FullSoftmax(SIZE, 6),
            "ClassSoftmax": lambda: ClassSoftmax(SIZE, [0, 1, 1, 2, 2, 2]),
            "RepeatHead": lambda: RepeatHead(SIZE, 5, 6, reach=3, longest=1),
        }
        core = getattr(ritornel.nn, name)
        self.layer = others[name]() if name in others else core(SIZE, 3, batch_first=True, **ARGUMENTS.get(name, {}))
        self.softmax = FullSoftmax(SIZE, 6) if name == "RepeatHead" else None

    def forward(self, history):
        ids = history[:, -STEPS:]
        values = self.embedding(ids)
        if self.name == "RepeatHead":
            base = self.softmax(values)
            return self.layer(values, history, self.layer.matches(history), base).mix(base.log_prob(ids), ids)
        output = self.layer(values)
        if self.name.endswith("Softmax"):
            return output.log_prob(ids)
        return output[0] if isinstance(output, tuple) else output


def results(model):
    output = model(torch.tensor([[-1, 1, 2, 3, 1, 2], [4, 5, 4, 5, 4, 5]]))
    return [output, *torch.autograd.grad(output.square().sum(), list(model.parameters()))]


@pytest.fixture(params=ritornel.nn.__all__)
def model(request):
    torch.manual_seed(0)
    return UsersModel(request.param)


def test_a_copy_in_float64_gives_the_same_outputs_and_gradients(model):
    expected = [tensor.double() for tensor in results(model)]
    torch.testing.assert_close(results(copy.deepcopy(model).double()), expected, atol=1e-4, rtol=1e-4)


def test_the_state_dict_holds_all_of_it(model):
    twin = UsersModel(model.name)
    twin.load_state_dict(model.state_dict())
    torch.testing.assert_close(results(twin), results(model), atol=0, rtol=0)


# PyTorch hides this warning of its own where a graph breaks, but cannot once warnings are errors.
@pytest.mark.filterwarnings("ignore:The .grad attribute of a Tensor")
@pytest.mark.filterwarnings("ignore:Dynamo detected a call to a `functools.lru_cache`")  # ours are pure functions
def test_compiling_changes_no_output_or_gradient(model):
    torch.compiler.reset()  # or the later layers would exceed the limit on recompiling, and run uncompiled
    torch.testing.assert_close(results(torch.compile(model, backend="eager")), results(model), atol=1e-4, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:`torch.jit.trace")
def test_a_trace_follows_its_input(model):
    """ONNX's tracing exporter records the same graph."""
    traced = torch.jit.trace(model, torch.tensor([[-1, 1, 2, 3, 1, 2], [4, 5, 4, 5, 4, 5]]), check_trace=False)
    fresh = torch.tensor([[3, 3, 3, 3, 3, 3], [-1, -1, 2, 5, 1, 4]])
    torch.testing.assert_close(traced(fresh), model(fresh), atol=1e-4, rtol=1e-4)
