"""A machine whose symbols themselves say when to push and pop, built by counting and then simplified.

Most rules with a memory are of this kind, which is called input-driven or visibly pushdown. Building one takes about a
hundred descriptions' lengths where annealing takes some hundred thousand, so it needs no compiler.

An *event* is a symbol of the syntax, or a name together with the syntax that came last before it.
"""

from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.jit.compile import interpreted
from ritornel.rules.machine.annealing import (
    ACTIONS,
    ANY,
    CLASSES,
    COUNT,
    MOST_STATES,
    NAME,
    NAMES,
    POP,
    PUSH,
    QUEUES,
    STATE,
    TARGET,
    Sample,
    bits_of,
    machine_of,
)
from ritornel.rules.machine.annealing.cost import data_bits
from ritornel.rules.machine.annealing.layout import MEMORIES, NO_ACTION, workspace
from ritornel.rules.machine.annealing.running import run
from ritornel.rules.machine.canonical import canonical
from ritornel.rules.machine.sampler import Sampler
from ritornel.rules.machine.search import Found
from ritornel.rules.machine.tuning import TUNING

_FIRST_SYNTAX = NAME + 1  # the class of the commonest symbol
_FEWEST_NAMES = 4  # fewer are likelier to be syntax too
_BALANCED = 0.75  # the share of the lines in which the pushes must match the pops; the others may be damaged
_LEAST_GAIN = 0.1  # bits. Two unlike states can be made one at no cost, but are then harder to read
_USES_TRIED = 10  # for each memory, those of the fewest events first
_ACTION_OF_SIGN = {1: PUSH, -1: POP, 0: NO_ACTION}


class _Draft(NamedTuple):
    """A machine without memory whose state is the last event, and how it could use one."""

    machine: np.ndarray
    uses: list[list[int]]  # each has an action for each of its rules


def constructed(corpus: Corpus, seed: int) -> tuple[Found, np.ndarray] | None:
    """The machine and the classes of the vocabulary's rows; or None, if no events balance."""
    sampler = Sampler(corpus, None, np.random.default_rng(seed))
    drafts = _drafts(sampler.draw(TUNING.restart_strings, TUNING.judge_symbols))
    draft = next((draft for draft in drafts if draft.uses), None)
    if draft is None:
        return None
    sample = sampler.draw(TUNING.restart_strings, TUNING.restart_symbols)
    builder = _Builder(sample, sampler.price(sample))
    machine = builder.simplified(builder.with_memories(draft))
    return builder.found(canonical(machine, sampler.classes, sample)), sampler.classes


def _drafts(sample: Sample) -> Iterator[_Draft]:
    """One for each number of the commonest symbols that may be the syntax, from the least."""
    classes = len(sample.masses)
    for first_name in range(_FIRST_SYNTAX + 1, classes + 1):
        if 0 < classes - first_name < _FEWEST_NAMES:
            continue
        own_classes = np.where(sample.classes >= first_name, NAME, sample.classes)
        places = np.arange(len(own_classes))
        last_syntax = np.append(END, own_classes)[np.maximum.accumulate(np.where(own_classes == NAME, 0, places + 1))]
        events, event_at = np.unique(np.stack([last_syntax, own_classes == NAME]), axis=1, return_inverse=True)
        if events.shape[1] > MOST_STATES:
            return
        rules, rule_events = _rules_of_events(event_at, own_classes)
        machine = machine_of(rules)
        machine[0, NAMES] = (1 << classes) - (1 << first_name)
        signs = _balances(event_at, sample, is_name=events[1] > 0)
        yield _Draft(machine, [[_ACTION_OF_SIGN[own[event]] for event in rule_events] for own in signs])


def _rules_of_events(event_at: np.ndarray, classes: np.ndarray) -> tuple[list[list[int]], list[int]]:
    """The rules that make each event the state, and the event of each. Event 0 is the end, and so the start too."""
    states = np.where(classes == NAME, np.append(0, event_at[:-1]), ANY)
    steps = np.unique(np.stack([event_at, states, classes])[:, classes != END], axis=1).T.tolist()
    rules = [[state, 1 << own, ANY, ANY, event, NO_ACTION, NO_ACTION] for event, state, own in steps]
    return rules, [event for event, _, _ in steps]


def _balances(event_at: np.ndarray, sample: Sample, is_name: np.ndarray) -> Iterator[list[int]]:
    """Ways to give each event 1, -1 or 0, so that the sum along most lines stays at or over zero, and ends there."""
    starts = sample.offsets[:-1]
    counts = np.add.reduceat(np.eye(len(is_name), dtype=int)[event_at], starts)
    shares = sample.weights / sample.weights.sum()
    choices = 3 ** (len(is_name) - 1)
    signs = np.zeros((choices, len(is_name)), int)
    signs[:, 1:] = np.indices([3] * (len(is_name) - 1)).reshape(-1, choices).T - 1
    signs = signs[(signs @ counts.T.astype(float) == 0) @ shares >= _BALANCED]
    tried = 0
    for own in signs[np.argsort(abs(signs).sum(1), kind="stable")]:
        depths = own[event_at].cumsum()
        depths -= np.repeat(np.append(0, depths)[starts], np.diff(sample.offsets))
        stays_over = np.minimum.reduceat(depths, starts) >= 0
        # States can count to one, but they cannot hold a name.
        needs_memory = depths.max() > 1 or (own.any() and is_name[own != 0].all())
        if needs_memory and stays_over @ shares >= _BALANCED and tried < _USES_TRIED:
            tried += 1
            yield own.tolist()


def _using(machine: np.ndarray, memory: int, actions: list[int], is_queue: bool) -> np.ndarray:
    changed = machine.copy()
    changed[1 : 1 + len(actions), ACTIONS + memory] = actions
    changed[0, QUEUES + memory] = is_queue
    return changed


class _Builder:
    def __init__(self, sample: Sample, price: float) -> None:
        self._sample = sample
        self._price = price
        self._space = workspace(sample)

    def cost(self, machine: np.ndarray) -> float:
        """As annealing has it."""
        with interpreted():
            situations = run(machine, self._sample, self._space)
            bits = data_bits(machine, self._sample, self._space, situations, self._price)
        return self._price * bits_of(machine) + bits

    def found(self, machine: np.ndarray) -> Found:
        return Found(self.cost(machine), machine, self._space.views.copy())

    def with_memories(self, draft: _Draft) -> np.ndarray:
        """Each memory in turn gets the use that saves most, if any does."""
        machine = draft.machine
        for memory in range(MEMORIES):
            uses = product(draft.uses, [False, True])
            machine = min([machine, *(_using(machine, memory, *use) for use in uses)], key=self.cost)
        return machine

    def simplified(self, machine: np.ndarray) -> np.ndarray:
        """Hill climbing: the first simpler machine that costs less is taken, until none does."""
        least = self.cost(machine)
        while True:
            costs = ((self.cost(simpler), simpler) for simpler in _simpler(machine))
            better = next((pair for pair in costs if pair[0] < least - _LEAST_GAIN), None)
            if better is None:
                return machine
            least, machine = better


def _simpler(machine: np.ndarray) -> Iterator[np.ndarray]:
    """With two states or two rules made one, without a rule, or without a part of one."""
    count = machine[0, COUNT]
    named = machine[1 : 1 + count, [STATE, TARGET]]
    for kept, gone in combinations(np.union1d(0, named[named != ANY]), 2):
        merged = machine.copy()
        merged[1 : 1 + count, [STATE, TARGET]] = np.where(named == gone, kept, named)
        yield merged
    for kept, gone in permutations(range(1, count + 1), 2):
        if (machine[kept, ACTIONS:] == machine[gone, ACTIONS:]).all():
            merged = machine.copy()
            merged[kept, CLASSES] |= machine[gone, CLASSES]
            yield _without_rule(merged, gone)
    for row in range(1, count + 1):
        yield _without_rule(machine, row)
        for field in TARGET, STATE, CLASSES:
            if machine[row, field] != ANY:
                looser = machine.copy()
                looser[row, field] = ANY
                yield looser


def _without_rule(machine: np.ndarray, row: int) -> np.ndarray:
    shorter = np.vstack([np.delete(machine, row, axis=0), machine[-1:]])
    shorter[0, COUNT] -= 1
    return shorter
