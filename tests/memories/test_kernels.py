import numpy as np
import pytest
import torch

from ritornel.memories import MEMORIES
from ritornel.memories.controller import Controller, Weights
from ritornel.memories.memory import rows
from ritornel.memories.rounded import empty_state, run_rounded
from ritornel.memories.rounded_kernels import TABLE
from ritornel.memories.soft import SoftPass, plan
from ritornel.nn.memory import reference

BATCH, SYMBOLS = 5, 4
CONTROLLERS = [
    *(Controller(name, 7, 3, transitions=1) for name in MEMORIES),
    Controller("stack", 7, 2, depth=3, width=2, noop=False),
    Controller("queue", 7, 2, depth=1, width=3),
    Controller("list", 7, 2, depth=3, width=2),
    Controller("tape", 7, 2, transitions=SYMBOLS),
    Controller("stack", 7, 0, transitions=1),
]


def lanes_last(cells):
    """[..., batch, memories, *rest] as the kernels have it."""
    return np.ascontiguousarray(cells.detach().permute(2, 3, 1, 0).flatten(2).float())


def batch_last(values):
    return np.ascontiguousarray(values.detach().transpose(1, 2).float())


def random_problem(controller, steps):
    torch.manual_seed(steps)
    weights = Weights(*(0.5 * torch.randn(shape, dtype=torch.float64) for shape in controller.shapes))
    hidden = torch.randn(steps + 1, BATCH, controller.hidden, dtype=torch.float64)
    symbols = torch.randint(SYMBOLS, (steps, BATCH))
    shape = BATCH, controller.memories, rows(controller.kind, controller.depth), controller.channels(SYMBOLS)
    return weights, hidden, symbols, torch.rand(shape, dtype=torch.float64)


def as_arrays(weights):
    return Weights(*(weight.detach().float().numpy() for weight in weights))


def roles(controller, symbols):
    """The inputs as a symbol memory's contents, and as the choice of a transition."""
    return symbols if controller.symbolic else None, symbols if controller.transitions > 1 else None


@pytest.mark.parametrize("controller", CONTROLLERS, ids=lambda each: f"{each.memory}-{each.memories}x{each.width}")
@pytest.mark.parametrize(("steps", "limit", "keep_state"), [(1, None, True), (7, 5, True), (8, None, False)])
def test_kernel_matches_reference_on_outputs_state_and_every_gradient(controller, steps, limit, keep_state):
    weights, hidden, symbols, cells = random_problem(controller, steps)
    for leaf in (*weights, hidden, cells):
        leaf.requires_grad_()
    # The reference keeps every cell, so this also shows that the cells which the plan drops are never read.
    reaches = plan(controller, steps, controller.depth, limit).reaches
    inputs = roles(controller, symbols)
    states, fronts, final = reference(controller, weights, hidden[1:], hidden[0], cells, reaches, *inputs, 1.5)
    d_states, d_fronts, d_final = map(torch.randn_like, (states, fronts, final))
    ((states * d_states).sum() + (fronts * d_fronts).sum() + keep_state * (final * d_final).sum()).backward()

    def close(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=3e-4)

    arrays, ids = as_arrays(weights), symbols.int().numpy()
    growth = plan(controller, steps, controller.depth, limit, keep_state)
    soft = SoftPass(
        controller, arrays, growth, batch_last(hidden), lanes_last(cells), *roles(controller, ids), sharpness=1.5
    )
    close(soft.hidden[1:], batch_last(states))
    close(soft.fronts, lanes_last(fronts.permute(1, 2, 0, 3)))
    if keep_state:
        close(soft.final, lanes_last(final))
    d_hidden = batch_last(torch.cat([torch.zeros_like(hidden[:1]), d_states]))
    d_heads = lanes_last(d_fronts.permute(1, 2, 0, 3))
    gradients, d_cells = soft.backward(d_hidden, d_heads, lanes_last(d_final) if keep_state else None)
    close(d_hidden, batch_last(hidden.grad))
    close(d_cells, lanes_last(cells.grad))
    for actual, weight in zip(gradients, weights, strict=True):
        if weight.numel():
            close(actual, weight.grad)


@pytest.mark.parametrize("controller", CONTROLLERS, ids=lambda each: f"{each.memory}-{each.memories}x{each.width}")
@pytest.mark.parametrize("chunk", [1, 7, 21])
def test_rounded_kernel_matches_an_infinitely_sharp_reference_in_any_chunks(controller, chunk):
    steps = 21
    weights, hidden, symbols, cells = random_problem(controller, steps)
    reaches = plan(controller, steps, controller.depth).reaches
    inputs = roles(controller, symbols)
    states, fronts, _ = reference(controller, weights, hidden[1:], 0 * hidden[0], 0 * cells, reaches, *inputs, 1e12)
    arrays, ids = as_arrays(weights), symbols.int().numpy()
    state, traces = empty_state(controller, BATCH), []
    for start in range(0, steps, chunk):
        for _branch in range(2):  # the first run must leave the state as it was
            drive, part = batch_last(hidden[start : start + chunk + 1]), ids[start:][:chunk]
            trace, after = run_rounded(controller, arrays, drive, state, part, part)
        state, traces = after, [*traces, trace]
    np.testing.assert_allclose(np.concatenate([each.hidden for each in traces]), batch_last(states), atol=2e-3)
    held = fronts[..., :-1] @ torch.arange(1.0, SYMBOLS + 1).double() if controller.symbolic else fronts[..., 0]
    np.testing.assert_allclose(
        np.concatenate([each.contents[..., 0] for each in traces]), batch_last(held - 1), atol=2e-3
    )


@pytest.mark.parametrize("name", ["stack", "list", "tape", "grid", "symbol-stack"])
@pytest.mark.parametrize("chunk", [1, 30])
def test_the_general_table_does_what_a_structure_of_its_own_does(name, chunk, monkeypatch):
    own = Controller(name, 7, 3, transitions=1)
    monkeypatch.setitem(MEMORIES, f"{name}-table", type("Table", (own.kind,), {"structure": TABLE}))
    weights, hidden, symbols, _ = random_problem(own, 30)

    def steps(controller):
        state, found = empty_state(controller, BATCH), []
        for start in range(0, 30, chunk):
            drive, ids = batch_last(hidden[start : start + chunk + 1]), symbols[start:][:chunk].int().numpy()
            trace, state = run_rounded(controller, as_arrays(weights), drive, state, ids, ids, reach=4)
            found.append(trace)
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]

    expected = steps(own)
    assert len(np.unique(expected[1])) > 2 and (expected[2][..., 3] >= 0).any()
    np.testing.assert_equal(steps(Controller(f"{name}-table", 7, 3, transitions=1)), expected)
