"""A Mealy machine as plain data, and how it runs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

Item = str | int
Items = tuple[Item, ...]


class Transition(NamedTuple):
    """State 0 is the start."""

    source: int
    input: Item
    output: Item
    target: int


Machine = tuple[Transition, ...]


class Trace(NamedTuple):
    """An example: some inputs, and the output that followed each."""

    inputs: Items
    outputs: Items


def items_of(cell: str | Sequence[Item]) -> Items:
    """A text is divided at its spaces."""
    return tuple(cell.split() if isinstance(cell, str) else cell)


def state_count(machine: Machine) -> int:
    return 1 + max(max(transition.source, transition.target) for transition in machine)


def paths(machine: Machine, sequences: Iterable[Items]) -> Iterator[list[Transition]]:
    """For each sequence of inputs, the transitions that are taken, up to the first input that has none."""
    by_source_and_input = _indexed(machine)
    for inputs in sequences:
        taken = []
        state = 0
        for item in inputs:
            transition = by_source_and_input.get((state, item))
            if transition is None:
                break
            taken.append(transition)
            state = transition.target
        yield taken


def transduce(cell: str | Sequence[Item], machine: Machine) -> Items | None:
    """The primitive of the language of programs. It does not apply if a transition is unknown."""
    inputs = items_of(cell)
    (taken,) = paths(machine, [inputs])
    return tuple(transition.output for transition in taken) if len(taken) == len(inputs) else None


def wrong_outputs(machine: Machine, traces: Sequence[Trace]) -> int:
    """Nothing is known after a missing transition, so nothing is wrong there."""
    taken = paths(machine, (trace.inputs for trace in traces))
    return sum(
        transition.output != output
        for trace, path in zip(traces, taken, strict=True)
        for transition, output in zip(path, trace.outputs, strict=False)
    )


@lru_cache(maxsize=4)
def _indexed(machine: Machine) -> dict[tuple[int, Item], Transition]:
    """A stored machine has plain tuples."""
    transitions = map(Transition._make, machine)
    return {(transition.source, transition.input): transition for transition in transitions}
