"""The annealer's cost and proposals, against references in plain Python."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

from ritornel.rules.machine.annealing import cost, layout, proposals, running
from ritornel.rules.machine.annealing.layout import ANY, POP, PUSH, machine_of
from ritornel.rules.machine.annealing.loop import anneal

END, A, B = 0, 2, 3  # each symbol is its own class
COUNTER = [(ANY, 1 << A, ANY, ANY, ANY, PUSH, 0), (ANY, 1 << B, ANY, ANY, 1, POP, 0)]
BALANCED = [[A] * n + [B] * n + [END] for n in range(1, 9)]


def sample_of(strings, weights):
    ids = np.concatenate(strings, dtype=np.int64)
    offsets = np.cumsum([0, *map(len, strings)])
    counts = np.arange(2000)
    log_gammas = gammaln([counts.clip(1), counts + cost.CONCENTRATION]) / math.log(2)
    return layout.Sample(ids, ids, np.ones(len(ids)), offsets, np.array(weights), np.full(4, 0.25), log_gammas)


def scored(machine, sample):
    space = layout.workspace(sample)
    found = running.run(machine, sample, space)
    return cost.data_bits(machine, sample, space, found, 1.0), cost.wrong_labels(sample, space, found)


def restaurant_bits(contexts_and_outcomes):
    """The Chinese restaurant process, one outcome at a time, over four equally likely outcomes."""
    seen, visits, bits = Counter(), Counter(), 0.0
    for context, outcome in contexts_and_outcomes:
        weight = seen[context, outcome] or cost.CONCENTRATION / 4
        bits -= math.log2(weight / (visits[context] + cost.CONCENTRATION))
        seen[context, outcome] += 1
        visits[context] += 1
    return bits


def test_a_machine_without_rules_codes_the_symbols_in_one_context():
    bits, _ = scored(machine_of([]), sample_of(BALANCED, [2] * 8))
    assert bits == pytest.approx(restaurant_bits((0, symbol) for string in BALANCED * 2 for symbol in string))


def test_a_state_looks_at_the_memory_where_that_pays():
    def steps(string):
        for place, symbol in enumerate(string):
            before = string[:place]
            yield ("closing", before.count(A) == before.count(B)) if B in before else "opening", symbol

    bits, _ = scored(machine_of(COUNTER), sample_of(BALANCED, [1] * 8))
    one_look = 1.0
    assert bits == pytest.approx(one_look + restaurant_bits(step for string in BALANCED for step in steps(string)))


def test_the_rules_cost_the_sum_of_their_parts():
    two_rules_with_a_class_and_an_action = 2 * (4 + 0.5 + 2 + 1.5)
    target, memory = 1.5, 9
    expected = two_rules_with_a_class_and_an_action + target + memory
    assert cost.rule_bits(machine_of(COUNTER)) == pytest.approx(expected, abs=0.05)


def test_wrong_labels_are_counted_with_their_weights():
    rejected = [[A, A, B, END], [A, B, B, END], [A, A, B, B, END]]
    sample = sample_of(BALANCED + rejected, [1] * 8 + [-1, -2, -4])
    assert scored(machine_of(COUNTER), sample)[1] == 4
    assert scored(machine_of([]), sample)[1] == 7


def test_proposals_keep_a_machine_well_formed():
    sample = sample_of(BALANCED, [1] * 8)
    machine, space, counts = machine_of([]), layout.workspace(sample), set()
    anneal(machine, sample, np.ones(1), 1, 1, seed=0)  # seeds the kernels' generator
    for _ in range(2000):
        running.run(machine, sample, space)
        proposals.propose(machine, space, len(sample.masses))
        rules = machine[1 : 1 + machine[0, layout.COUNT]]
        counts.add(int(machine[0, layout.COUNT]))
        assert np.isin(rules[:, [layout.STATE, layout.TARGET]], range(ANY, layout.MOST_STATES)).all()
        assert np.isin(rules[:, layout.ACTIONS :], range(layout.ACTION_KINDS)).all()
    assert min(counts) >= 0 and max(counts) == layout.MOST_RULES


def test_annealing_gives_its_best_machine_with_that_machines_cost():
    sample = sample_of(BALANCED, [3] * 8)
    least, machine, _ = anneal(machine_of([]), sample, np.geomspace(3, 0.5, 5000), 1, 1, seed=1)
    assert least == pytest.approx(cost.rule_bits(machine) + scored(machine, sample)[0])
    assert least < 0.6 * scored(machine_of([]), sample)[0]
