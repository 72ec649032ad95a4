"""The Metropolis loop of simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983)."""

# ruff: noqa: NPY002 - in a kernel, np.random is Numba's own generator, of which each thread has one

import math

import numpy as np

from ritornel.jit.compile import inline, kernel
from ritornel.rules.machine.annealing.cost import ERROR_BITS, data_bits, rule_bits, wrong_labels
from ritornel.rules.machine.annealing.layout import COUNT, Sample, Workspace, copy_row, workspace
from ritornel.rules.machine.annealing.proposals import propose
from ritornel.rules.machine.annealing.running import run


@inline
def _copy_machine(target: np.ndarray, source: np.ndarray) -> None:
    for row in range(source[0, COUNT] + 1):
        copy_row(target, row, source, row)


@kernel
def _metropolis(
    machines: np.ndarray, sample: Sample, space: Workspace, schedule: np.ndarray, price: float, fit: float, seed: int
) -> float:
    """The least cost met. `machines` are the best one, the current one and the proposal, which start alike."""
    np.random.seed(seed)
    best, current, proposal = machines[0], machines[1], machines[2]
    best_cost = current_cost = math.inf
    labelled = False
    for weight in sample.weights:
        if weight < 0:
            labelled = True

    for step in range(len(schedule)):
        _copy_machine(proposal, current)
        if step > 0:
            propose(proposal, space, len(sample.masses))
        found = run(proposal, sample, space)
        cost = price * rule_bits(proposal) + fit * data_bits(proposal, sample, space, found, price)

        # Metropolis acceptance: a proposal that is worse by d is taken with the chance exp(-d / temperature).
        # Drawn as a limit on the cost, it spares counting the wrong labels of a proposal that has already lost.
        temperature = schedule[step]
        limit = current_cost - temperature * math.log(1 - np.random.random())
        if labelled and cost < limit:
            cost += price * ERROR_BITS * wrong_labels(sample, space, found)
        if cost < limit:
            _copy_machine(current, proposal)
            current_cost = cost
            if cost < best_cost:
                _copy_machine(best, proposal)
                best_cost = cost
    return best_cost


def anneal(
    machine: np.ndarray, sample: Sample, schedule: np.ndarray, price: float, fit: float, seed: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The least cost found from `machine`, with its machine and its states' views.

    The cost is `price` times the bits of the rules and of the wrong labels, and `fit` times those of the positive
    strings. `schedule` has the temperature of each step, in bits; the first step changes nothing.
    """
    machines = np.stack([machine] * 3)
    space = workspace(sample)
    cost = _metropolis(machines, sample, space, schedule, float(price), float(fit), seed)
    best = machines[0]
    # The views in `space` are the last proposal's, so the best machine is scored once more.
    data_bits(best, sample, space, run(best, sample, space), float(price))
    return cost, best, space.views
