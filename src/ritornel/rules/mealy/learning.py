"""The Mealy machine with the shortest description of some traces, together with the outputs that it gets wrong.

State merging has to make its first choices while it knows little of the states. So parts of its machine are undone and
merged again, with all the rest known, for as long as that shortens the description. Its rival is a coarse
machine with registers.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from ritornel import clock
from ritornel.rules.mealy.machine import Machine, Trace, Transition, paths, state_count, wrong_outputs
from ritornel.rules.mealy.merging import Merging, disagreement, prefix_tree
from ritornel.rules.mealy.registers import other_outputs, with_a_register
from ritornel.rules.statistics import binomial_tail

_MOST_STATES = 100
_LEAST_USES = 3  # of a transition on average, or the machine would only be a copy of the traces
_MOST_WRONG = 0.1  # of the outputs
_SIGNIFICANCE = 0.001  # at which equal inputs are taken to get different outputs more often than that
_NOISES = (0, 0.005, 0.03)  # are tried first, since few traces may repeat no experiment
_MOST_WORK = 4_000_000  # arcs passed or compared; a few seconds
_SECOND_WORK = 1_000_000
_MOST_REGISTERS = 3
_LEAST_SAVING = 0.01  # bits
_PATIENCE = 60  # attempts that may fail in a row
_NOISE_SHARES = (0.5, 1, 1.5)  # of the wrong outputs that an attempt puts down to noise, and not to missing states
# Even where no output is known to be wrong, most attempts allow for some: one misplaced transition would otherwise
# make a new state of all that follows it.
_LEAST_NOISE = 0.003
_EXACT_SHARE = 0.4  # of the attempts there, which allow for none
_MOST_NEW_STATES = 10  # in one attempt
# Where noise would have made so many repeated experiments disagree and none does, wrong outputs show missing states.
_SURELY_SHOWN = 2
_PRICE_WITHOUT_NOISE = 2  # times their bits

# What an attempt may undo.
_MOST_STATES_UNDONE = 3
_MOST_SUSPECTS = 12
_SUSPECT_STEPS = 4  # before a wrong output
_SUSPECT_PRIOR = 5  # uses that are added, so that a single one makes no suspect
_KEPT_SHARES = (0.5, 0.95)  # of the transitions, where they are undone at random


@dataclass(frozen=True)
class Learned:
    machine: Machine
    traces: Sequence[Trace]
    wrong: int  # outputs
    description_bits: float
    bits: float  # with those of the wrong outputs

    @cached_property
    def _paths(self) -> list[list[Transition]]:
        return list(paths(self.machine, (trace.inputs for trace in self.traces)))

    @cached_property
    def uses(self) -> Counter[Transition]:
        return Counter(chain.from_iterable(self._paths))

    @cached_property
    def before_wrong(self) -> Counter[Transition]:
        """How often each transition was among the last few before a wrong output."""
        counts = Counter[Transition]()
        for trace, taken in zip(self.traces, self._paths, strict=True):
            for position, output in enumerate(trace.outputs):
                if taken[position].output != output:
                    counts.update(taken[max(position - _SUSPECT_STEPS, 0) : position])
        return counts


def learn(traces: Sequence[Trace], deadline: float = math.inf) -> Learned | None:
    """None if no machine fits that is small beside the traces."""
    unusual, repeats = disagreement(prefix_tree(traces, {}))
    items = Counter(item for trace in traces for item in trace.inputs)
    most_states = min(_MOST_STATES, items.total() // max(_LEAST_USES * len(items), 1))
    if most_states < 2 or binomial_tail(unusual, repeats, _MOST_WRONG) < _SIGNIFICANCE:
        return None
    search = _Search(traces, deadline, 0 if unusual else repeats)
    attempts = {noise: search.merged(noise, (), most_states) for noise in _NOISES if noise or not unusual}
    first = _shortest(attempts.values())
    if first is None:
        return None
    best = _improved(first, search, most_states, may_be_exact=not unusual)
    coarse = _shortest(own for noise, own in attempts.items() if noise)
    if best.wrong and coarse is not None and other_outputs(coarse.machine, traces):
        search.renew()
        coarse = _improved(coarse, search, most_states=0, may_be_exact=False)
        best = min(best, search.with_registers(coarse), key=lambda own: own.bits)
    return best if best.wrong <= _MOST_WRONG * best.uses.total() else None


def _shortest(attempts: Iterable[Learned | None]) -> Learned | None:
    return min(filter(None, attempts), key=lambda own: own.bits, default=None)


def _improved(best: Learned, search: "_Search", most_states: int, may_be_exact: bool) -> Learned:
    """It gains states only up to `most_states`."""
    rng = random.Random(0)
    failures = 0
    while failures < _PATIENCE and not search.is_spent:
        noise = max(best.wrong / best.uses.total(), _LEAST_NOISE) * rng.choice(_NOISE_SHARES)
        if may_be_exact and rng.random() < _EXACT_SHARE:
            noise = 0
        states = state_count(best.machine)
        allowed = max(states, min(states + _MOST_NEW_STATES, most_states))
        proposal = search.merged(noise, _partly_undone(best, rng), allowed)
        failures += 1
        if proposal is not None and proposal.bits < best.bits - _LEAST_SAVING:
            best = proposal
            failures = 0
    return best


def _partly_undone(learned: Learned, rng: random.Random) -> Machine:
    """Without the rarer transitions; those into a few states; some that come before wrong outputs; or any."""
    machine = learned.machine
    uses = learned.uses
    way = rng.choice(["rare", "states", "suspects", "any"])
    if way == "rare":
        bound = uses[rng.choice(machine)]
        return tuple(own for own in machine if uses[own] > bound)
    if way == "states":
        states = rng.choices(range(state_count(machine)), k=rng.randint(1, _MOST_STATES_UNDONE))
        return tuple(own for own in machine if own.target not in states)
    if way == "suspects" and learned.wrong:
        ranked = sorted(
            machine, key=lambda own: learned.before_wrong[own] / (uses[own] + _SUSPECT_PRIOR) * rng.random()
        )
        return tuple(ranked[: -rng.randint(1, _MOST_SUSPECTS)])
    share = rng.uniform(*_KEPT_SHARES)
    return tuple(own for own in machine if rng.random() < share)


class _Search:
    def __init__(self, traces: Sequence[Trace], deadline: float, agreeing_repeats: int) -> None:
        self._agreeing_repeats = agreeing_repeats
        self._traces = traces
        self._deadline = deadline
        self._work = 0
        self._steps = sum(len(trace.inputs) for trace in traces)
        self._outputs = len({output for trace in traces for output in trace.outputs})

    @property
    def is_spent(self) -> bool:
        return self._work > _MOST_WORK or clock.now() > self._deadline

    def renew(self) -> None:
        """For a second search, which is a shorter one."""
        self._work = min(self._work, _MOST_WORK - _SECOND_WORK)

    def merged(self, noise: float, kept: Machine, most_states: int) -> Learned | None:
        merging = Merging(self._traces, noise, kept)
        finished = False
        while not finished and len(merging.red) <= most_states:
            finished = not merging.step()
        self._work += merging.work
        if not finished:
            return None
        machine = merging.machine()
        return self._learned(machine, merging.wrong_outputs(), self._description_bits(machine))

    def with_registers(self, best: Learned) -> Learned:
        """As many as shorten the description."""
        for _ in range(_MOST_REGISTERS):
            proposal = _shortest(
                self._learned(machine, wrong_outputs(machine, self._traces), best.description_bits + bits)
                for machine, bits in with_a_register(best.machine, self._traces, self._deadline)
                if state_count(machine) <= _MOST_STATES
            )
            if proposal is None or proposal.bits >= best.bits:
                break
            best = proposal
        return best

    def _learned(self, machine: Machine, wrong: int, description_bits: float) -> Learned:
        wrong_bits = math.log2(math.comb(self._steps, wrong)) + wrong * math.log2(max(self._outputs - 1, 1))
        if self._agreeing_repeats * wrong >= _SURELY_SHOWN * self._steps:
            wrong_bits *= _PRICE_WITHOUT_NOISE
        return Learned(machine, self._traces, wrong, description_bits, description_bits + wrong_bits)

    def _description_bits(self, machine: Machine) -> float:
        """An input tends to get the same output in many states, and then to lead to the same state, or to stay."""
        outputs = ((own.input, own.output) for own in machine)
        targets = (((own.input, own.output), None if own.target == own.source else own.target) for own in machine)
        return _code_bits(outputs, self._outputs) + _code_bits(targets, state_count(machine) + 1)


def _code_bits(pairs: Iterable[tuple[Hashable, Hashable]], values: int) -> float:
    """Of each pair's value given its context, in a Dirichlet code."""
    counts = defaultdict[Hashable, Counter[Hashable]](Counter)
    bits = 0.0
    for context, value in pairs:
        seen = counts[context]
        bits -= math.log2((seen[value] + 1 / values) / (seen.total() + 1))
        seen[value] += 1
    return bits
