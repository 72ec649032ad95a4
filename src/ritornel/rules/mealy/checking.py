"""Checking traces against a Mealy machine: whether each output is the one that it gives, and if not, which is first."""

from collections.abc import Iterable, Iterator

from ritornel.data.reading import Reading, Record
from ritornel.data.tables import find_column, input_columns
from ritornel.errors import InputError
from ritornel.rules.check import Verdict
from ritornel.rules.mealy.machine import Machine, Trace, items_of, paths
from ritornel.rules.mealy.programs import input_number, machine_in
from ritornel.rules.programs.cells import values
from ritornel.rules.programs.predictor import ProgramModel


class TraceChecker:
    """As `Checker`, for the rows of a table. With `ends`, every input must have had its output."""

    def __init__(self, model: object, reading: Reading, ends: bool) -> None:
        assert isinstance(model, ProgramModel)
        self._machine = machine_in(model.programs[0])
        self._number = input_number(model.programs[0])
        self._kinds = model.stored.kinds
        self._reading = reading
        self._ends = ends

    def verdicts(self, records: Iterable[Record]) -> Iterator[Verdict]:
        for record in records:
            if not record.cells or record.symbols:
                raise InputError("a Mealy machine checks a table with a row for each trace", record.source)
            row = record.cells[0]
            columns = input_columns(row, self._reading)
            if len(columns) != len(self._kinds) - 1:
                raise InputError(f"--input names {len(columns)} column(s), and the model reads {len(self._kinds) - 1}")
            target = find_column(self._reading.target or "", row, row.source)
            (inputs,) = values([row], columns[self._number], self._kinds[self._number])
            (outputs,) = values([row], target, self._kinds[-1])
            broke_at, reason = first_break(self._machine, Trace(items_of(inputs), items_of(outputs)), self._ends)
            yield Verdict(record, broke_at, reason, row.source, row.line)


def first_break(machine: Machine, trace: Trace, ends: bool) -> tuple[int | None, str]:
    """Its position from 1, and why. A known input in a state where no example had it only ends the test."""
    inputs, outputs = trace
    (taken,) = paths(machine, [inputs])
    for position, (state, item, output, _) in enumerate(taken, 1):
        demand = f"In state {state}, “{item}” gives “{output}”"
        if position > len(outputs):
            return (position, f"{demand}, but the outputs end after {len(outputs):,}.") if ends else (None, "")
        if outputs[position - 1] != output:
            return position, f"{demand}, but output {position:,} is “{outputs[position - 1]}”."

    position = len(taken) + 1
    if len(taken) < len(inputs):
        item = inputs[len(taken)]
        if all(transition.input != item for transition in machine):
            return position, f"Input {position:,} is “{item}”, which no example has."
        state = taken[-1].target if taken else 0
        return None, f"Not checked from input {position:,} on: no example has “{item}” in state {state}."
    if len(outputs) > len(inputs):
        return position, f"Each input gives one output, but the inputs end after {len(inputs):,}."
    return None, ""
