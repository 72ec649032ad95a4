"""Outputs that a machine gets wrong because it forgets something, such as a message that a server retains.

To remember that, state merging must copy every state on the way, and learn each copy's transitions afresh. Here the
past of a trace is a line, labelled by whether the next output is the usual one. The small automaton that tells these
labels apart is a register, which runs beside the machine.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.automaton.climbing import Budget, grown, pruned
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.label_objective import LabelObjective
from ritornel.rules.automaton.minimal import minimised
from ritornel.rules.automaton.tables import START, Acceptor, sampled, single_state
from ritornel.rules.mealy.machine import Item, Machine, Trace, Transition, paths, state_count
from ritornel.rules.statistics import binomial_tail

# Chances that noise would repeat a wrong output so often at one transition: to begin a search, and to join it.
_SIGNIFICANCE = 1e-4
_JOINING_SIGNIFICANCE = 0.05
_MOST_SYMBOLS = 30_000  # in the pasts that are searched
_LONGEST_PAST = 300
_STEPS = 2e8  # of a search; under a second
_ATTEMPTS = 8
_ATTEMPT_SHARE = 0.3  # of the steps that are left
_WEIGHT = 2.5  # of a past, since a wrong output costs about so many times the bits of a wrong label
_BITS_PER_STATE = 3  # or a register that mends two outputs would double the machine that the user has to read
_USUAL, _OTHER = "usual", "other"


class Extended(NamedTuple):
    machine: Machine
    bits: float  # that its description has beyond the earlier machine's


def other_outputs(machine: Machine, traces: Sequence[Trace]) -> dict[Transition, Item]:
    """The wrong outputs that recur too often for noise, of the one input whose wrong outputs do so most surely."""
    uses = Counter[Transition]()
    wrong = defaultdict[Transition, Counter[Item]](Counter)
    for trace, path in zip(traces, paths(machine, (own.inputs for own in traces)), strict=True):
        uses.update(path)
        for transition, output in zip(path, trace.outputs, strict=True):
            if output != transition.output:
                wrong[transition][output] += 1
    if not wrong:
        return {}
    alternatives = len({output for trace in traces for output in trace.outputs}) - 1
    by_noise = sum(counts.total() for counts in wrong.values()) / uses.total() / alternatives
    chances = {own: binomial_tail(max(counts.values()), uses[own], by_noise) for own, counts in wrong.items()}
    surest = min(chances, key=chances.__getitem__)
    if chances[surest] > _SIGNIFICANCE:
        return {}
    joining = (own for own, chance in chances.items() if own.input == surest.input and chance < _JOINING_SIGNIFICANCE)
    return {own: wrong[own].most_common(1)[0][0] for own in joining}


def with_a_register(machine: Machine, traces: Sequence[Trace], deadline: float) -> Iterator[Extended]:
    """One that reads the inputs alone, and one that reads the machine's outputs too. Each trace has its path."""
    others = other_outputs(machine, traces)
    outputs = len({own.output for own in machine})
    for what_it_reads in attrgetter("input"), attrgetter("input", "output"):
        events = list(dict.fromkeys(map(what_it_reads, machine)))
        columns = {own: events.index(what_it_reads(own)) for own in machine}
        pasts = _pasts(machine, traces, columns, others)
        if pasts is not None:
            register = _register(pasts, Budget(Job(Structure(labelled=True), {}, pasts, deadline=deadline), _STEPS))
            bits = shortest_bits(register.table) + len(others) * math.log2(len(machine) * outputs)
            larger = _side_by_side(machine, register, columns, others)
            yield Extended(larger, bits + _BITS_PER_STATE * max(state_count(larger) - state_count(machine), 0))


def _register(pasts: Corpus, budget: Budget) -> Acceptor:
    """By hill climbing, each time under other random weights: in turn from a single state, and from the best so far."""
    strict = LabelObjective(pasts, np.array(pasts.labels) == _OTHER, np.full(len(pasts), _WEIGHT), strict=True)
    rng = np.random.default_rng(0)
    nothing = best = single_state(len(pasts.vocabulary) - 1)
    for attempt in range(_ATTEMPTS):
        lenient = replace(strict, weights=rng.exponential(_WEIGHT, len(pasts)), strict=False)
        with budget.share(_ATTEMPT_SHARE) as own:
            proposal = pruned(grown(best if attempt % 2 else nothing, lenient, own), strict, own)
        best = min(best, proposal, key=strict.bits_of)
    return strict.acceptor(best)


def _pasts(
    machine: Machine, traces: Sequence[Trace], columns: dict[Transition, int], others: dict[Transition, Item]
) -> Corpus | None:
    """A line for each use of a transition that has another output. None unless they have both labels."""
    lines = []
    labels = []
    for trace, path in zip(traces, paths(machine, (own.inputs[:_LONGEST_PAST] for own in traces)), strict=True):
        ids = [columns[transition] + 1 for transition in path]
        for position, (transition, output) in enumerate(zip(path, trace.outputs, strict=False)):
            if transition in others and output in (transition.output, others[transition]):
                lines.append([*ids[:position], END])
                labels.append(_USUAL if output == transition.output else _OTHER)
    if len(set(labels)) < 2:
        return None
    vocabulary = Vocabulary(list(map(str, sorted(set(columns.values())))), False, True)
    offsets = np.cumsum([0, *map(len, lines)])
    pasts = sampled(Corpus(vocabulary, np.concatenate(lines, dtype=np.int32), offsets, labels=labels), _MOST_SYMBOLS)
    return pasts if len(set(pasts.labels or ())) == 2 else None


def _side_by_side(
    machine: Machine, register: Acceptor, columns: dict[Transition, int], others: dict[Transition, Item]
) -> Machine:
    """The minimal machine that gives the `others` outputs where the register accepts."""
    leaving = defaultdict(list)
    for transition in machine:
        leaving[transition.source].append(transition)
    events = []  # `minimised` takes symbols, so each input and output is known by its place here, as a text
    pairs = [(0, START)]
    numbers = {pairs[0]: 0}
    arcs = []
    for state, value in pairs:  # which grows
        own: dict[Symbol, int] = {END: 0}
        for transition in leaving[state]:
            output = others.get(transition, transition.output) if register.is_final[value] else transition.output
            target = transition.target, int(register.table[value, columns[transition]])
            if target not in numbers:
                numbers[target] = len(pairs)
                pairs.append(target)
            if (transition.input, output) not in events:
                events.append((transition.input, output))
            own[str(events.index((transition.input, output)))] = numbers[target]
        arcs.append(own)
    return tuple(
        Transition(source, *events[int(symbol)], target)
        for source, own in enumerate(minimised(arcs))
        for symbol, target in own.items()
        if symbol != END
    )
