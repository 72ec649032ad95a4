"""The automata's kernels against plain matrix algebra and recursion."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

from ritornel.models.automaton.kernels import expect, follow, maximise
from ritornel.models.automaton.merging_kernels import _fold, redirect, walk

ROWS, STATES = 4, 7
STRINGS = np.array([1, 2, 3, 0, 2, 2, 0, 0, 3, 1, 1, 2, 3, 0], np.int32)
PIECES = np.array([[0, 4, 2, 1], [4, 7, 1, 1], [7, 8, 1, 1], [9, 13, 3, 3]])


def random_table(seed=0):
    table = np.random.default_rng(seed).dirichlet(np.full(ROWS * STATES, 0.5), STATES).reshape(STATES, ROWS, STATES)
    return table.transpose(1, 0, 2).astype(np.float32, "C")


def likelihoods(table):
    paths = ([entry, *STRINGS[start:stop]] for start, stop, _, entry in PIECES)
    return np.log([np.linalg.multi_dot(table[path].astype(float))[0].sum() for path in paths])


def test_expected_counts_are_the_gradient_of_the_likelihood():
    table, flow = random_table(), np.zeros((ROWS, STATES, STATES), np.float32)
    np.testing.assert_allclose(expect(table, STRINGS, PIECES, flow, 0.0, 0), likelihoods(table), rtol=1e-5)
    nudges = 1e-7 * np.eye(table.size).reshape(-1, *table.shape)
    gradient = [(likelihoods(table + nudge) - likelihoods(table)) @ PIECES[:, 2] / 1e-7 for nudge in nudges]
    np.testing.assert_allclose(flow.ravel(), gradient, rtol=1e-3, atol=1e-4)


def test_rounded_beliefs_give_nearly_the_same_counts_on_average():
    table, (exact, rounded) = random_table(), np.zeros((2, ROWS, STATES, STATES), np.float32)
    expect(table, STRINGS, PIECES, exact, 0.0, 0)
    for seed in range(400):
        expect(table, STRINGS, PIECES, rounded, 0.05, seed)
    assert 0 < np.abs((rounded / 400 - exact) * table).sum() < 0.05 * (exact * table).sum()


def test_a_step_of_em():
    counts, flow, table = 50 * random_table(1), 900 * random_table(2), random_table(3)
    moved = 0.7 * counts + 0.3 * flow * table

    def cut(counts):
        return counts**2 / (counts + 0.5)

    def shares(counts, axis):
        return counts / counts.sum(axis, keepdims=True)

    pooled = 2 * shares(cut(moved.sum(0)) * (np.arange(STATES) > 0), 1) * (np.arange(STATES) > 0)[:, None]
    targets = shares(cut(moved) + pooled + (np.arange(STATES) > 0) * 0.1 / STATES, 2)
    wanted = shares(cut(moved.sum(2)) + 0.1 / ROWS, 0)
    maximise(counts, flow, table, 0.3, 0.5, 2.0, 0.1)
    np.testing.assert_allclose(counts, moved, rtol=1e-4)
    np.testing.assert_allclose(table[1:, :, 1:], (wanted[..., None] * targets)[1:, :, 1:], rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(table[0, :, 0], wanted[0], rtol=1e-4)
    assert not flow.any() and not table[1:, :, 0].any()


def test_beliefs_follow_the_arcs_and_what_strays():
    table, rng = random_table(), np.random.default_rng(0)
    landing, stray = random_table(1), rng.random((ROWS, STATES), np.float32)
    start, arcs = rng.dirichlet(np.ones(STATES)).astype(np.float32), np.argwhere(table > -1)[:, 1:].astype(np.uint32)
    graph = np.arange(ROWS + 1) * STATES**2, arcs, np.stack([table.ravel(), landing.ravel()], 1), stray
    belief, rows = start[::-1].copy(), np.append(STRINGS, [2, -1]).astype(np.int64)
    for row, found in zip(rows, follow(rows[None], belief[None], start, *graph)[0], strict=True):
        moved = belief @ table[row] + belief @ stray[row] * landing[row].sum(0)
        belief = moved / moved.sum() if row > 0 else start if row == 0 else belief
        np.testing.assert_allclose(found, belief, rtol=1e-4)


def test_a_fold_adds_up_like_futures_and_a_trial_is_undone():
    rng = np.random.default_rng(0)
    strings = [(*rng.integers(1, 3, rng.integers(1, 5)).tolist(), 0) for _ in range(60)]
    rows, tree = np.concatenate(strings, dtype=np.int32), np.zeros((400, 3), np.int32)
    counts, pairs = np.zeros((400, 4), np.int32), np.zeros((400, 2), np.int32)
    np.add.at(counts, (walk(tree, rows, True)[:, None], np.column_stack([rows, np.full_like(rows, 3)])), 1)
    gammas = gammaln(np.arange(400) + np.array([[1], [3]])) - gammaln([[1], [3]])

    def evidence(strings):
        """Of their tails after the first symbol, with a distribution for each prefix."""
        seen = Counter((own[1:cut], own[cut]) for own in strings for cut in range(1, len(own)))
        visits = Counter(prefix for prefix, _ in seen.elements())
        return sum(gammas[0, n] for n in seen.values()) - sum(gammas[1, n] for n in visits.values())

    gain = evidence(strings) - sum(evidence([own for own in strings if own[0] == first]) for first in (1, 2))
    pairs[0], before = tree[1, 1:], (tree.copy(), counts.copy())
    assert math.isfinite(gain) and _fold(tree, counts, gammas, pairs, True)[0] == pytest.approx(gain)
    assert np.array_equal(tree, before[0]) and np.array_equal(counts, before[1])
    _fold(tree, counts, gammas, pairs, False)
    assert counts[tree[1, 1], 3] == len(strings)


def test_an_arc_is_pointed_where_it_saves_most():
    rng = np.random.default_rng(1)
    targets, costs, rewards = rng.integers(1, 6, (6, ROWS), np.int32), rng.random((6, ROWS)), rng.random(6)
    rewards[targets[1, 2]], bits = 0, []
    for target in range(6):
        (trial := targets.copy())[1, 2] = target
        bits.append(costs[walk(trial, STRINGS, False), STRINGS].sum() - rewards[target])
    assert np.argmin(bits) != targets[1, 2]
    redirect(targets, costs, STRINGS, STRINGS, np.array([0, 4, 7, 8]), np.array([ROWS + 2]), rewards)
    assert targets[1, 2] == np.argmin(bits)
