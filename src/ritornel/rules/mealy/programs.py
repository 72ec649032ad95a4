"""A Mealy machine as a program, so that it is stored, applied and built on like any other."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from ritornel.core.explanation import Arrow, Clause, Explanation
from ritornel.core.law import counted
from ritornel.rules.mealy.learning import learn
from ritornel.rules.mealy.machine import Items, Machine, Trace, Transition, items_of, paths, state_count, transduce
from ritornel.rules.mealy.rivals import rivals
from ritornel.rules.programs.language import Column, Program, call, constant

_FEWEST_TRACES = 20  # that differ; some machine fits any few
_UNEVEN_SHARE = 0.05  # of the rows, whose two lists may differ in length by a slip
_BITS_PER_COST = 2
_HELD_ONE_IN = 10  # rows


def mealy_programs(
    inputs: Sequence[Column], targets: Column, kinds: Sequence[str], deadline: float = math.inf
) -> list[Program]:
    """A machine that gives an item of the target for each item of one of the inputs, and then its rivals; or none."""
    for number, column in enumerate(inputs):
        traces = _traces(column, targets)
        if len(set(traces)) < _FEWEST_TRACES or len(traces) < (1 - _UNEVEN_SHARE) * len(targets):
            continue
        learned = learn(traces, deadline)
        if learned is None or state_count(learned.machine) == 1:  # a single state is a table, which the search has
            continue
        machines = [learned.machine, *rivals(learned.machine, traces)]
        return [_program_of(machine, number, kinds[-1], learned.bits) for machine in machines]
    return []


def _traces(column: Column, targets: Column) -> list[Trace]:
    """The rows that have an output for each input."""
    rows = map(Trace, map(items_of, column), map(items_of, targets))
    return [trace for trace in rows if len(trace.inputs) == len(trace.outputs)]


def transducing(machine: Machine, items: Program, bits: float) -> Program:
    return call("transduce", bits / _BITS_PER_COST, items, Program("constant", (), tuple(map(tuple, machine))))


def _program_of(machine: Machine, column: int, target_kind: str, bits: float) -> Program:
    items = transducing(machine, Program("input", (), column), bits)
    return Program("join", (items, constant(" ")), cost=items.cost) if target_kind == "t" else items


def _transducing_step(program: Program) -> Program | None:
    step = program.arguments[0] if program.operation == "join" else program
    is_plain = [part.operation for part in step.arguments] == ["input", "constant"]
    return step if step.operation == "transduce" and is_plain else None


def input_number(program: Program) -> int:
    """Of the column that its machine reads."""
    step = _transducing_step(program)
    assert step is not None
    return step.arguments[0].parameter


def mealy_headline(program: Program, inputs: Sequence[Column], targets: Column, deadline: float = math.inf) -> str:
    """How far its machine can be trusted. For that, one is learned again without some of the rows."""
    traces = _traces(inputs[input_number(program)], targets)
    held = traces[::_HELD_ONE_IN]
    learned = learn([trace for index, trace in enumerate(traces) if index % _HELD_ONE_IN], deadline)
    if learned is None:
        return "The machine is doubtful: without a tenth of the rows, none was found."
    wrong = sum(transduce(trace.inputs, learned.machine) != trace.outputs for trace in held)
    tested = counted(len(held), "held-out row")
    if wrong:
        return f"The machine is approximate: it failed on {wrong:,} of {tested} ({100 * wrong / len(held):.3g}%)."
    return f"The machine is exact on {tested}."


def machine_in(program: Program) -> Machine:
    """Empty unless the program does nothing but run one. Raises ValueError if it is damaged."""
    step = _transducing_step(program)
    if step is None:
        return ()
    rows = step.arguments[1].parameter
    if not isinstance(rows, tuple) or not all(isinstance(row, tuple) and len(row) == 4 for row in rows):
        raise ValueError("its Mealy machine is no list of transitions")
    machine = tuple(map(Transition._make, rows))
    if not all(state in range(len(machine) + 1) for own in machine for state in (own.source, own.target)):
        raise ValueError("a state of its Mealy machine is out of range")
    return machine


def transition_uses(program: Program, inputs: Sequence[Column]) -> list[int]:
    """How often each transition is taken in these rows; empty unless the program is a machine."""
    step = _transducing_step(program)
    if step is None:
        return []
    machine = machine_in(program)
    sequences = map(items_of, inputs[step.arguments[0].parameter])
    uses = Counter(chain.from_iterable(paths(machine, sequences)))
    return [uses[transition] for transition in machine]


def mealy_explanation(machine: Machine, uses: Sequence[int], target: str, uncovered: Sequence[str]) -> Explanation:
    """An arrow's note is its output."""
    states = state_count(machine)
    summary = [f"A Mealy machine with {counted(states, 'state')}, which gives an item of {target} for each input."]
    unknown = states * len({transition.input for transition in machine}) - len(machine)
    if unknown:
        summary.append(f"No example shows {unknown:,} of its transitions; a row that needs one is left empty.")
    rules = []
    arrows = []
    for (source, item, output, after), fired in zip(machine, uses, strict=True):
        move = "stays there" if after == source else f"leads to state {after}"
        rules.append(Clause(f"In state {source}, “{item}” gives “{output}” and {move}.", fired))
        arrows.append(Arrow(source, after, [str(item)], fired, note=str(output)))
    ways = _shortest_ways(machine)
    words = [f"reached by {', '.join(f'“{item}”' for item in ways.get(state, ()))}" for state in range(1, states)]
    return Explanation("mealy", summary, rules, ["the start", *words], arrows=arrows, uncovered=uncovered)


def _shortest_ways(machine: Machine) -> dict[int, Items]:
    """For each state, the inputs that lead to it from the start."""
    ways: dict[int, Items] = {0: ()}
    states = [0]
    for state in states:  # which grows
        for transition in machine:
            if transition.source == state and transition.target not in ways:
                ways[transition.target] = (*ways[state], transition.input)
                states.append(transition.target)
    return ways
