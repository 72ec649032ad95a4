"""The examples that a program must fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ritornel.rules.programs import costs
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, Run, outputs, spelling_cost
from ritornel.rules.programs.leaves import constants, edits
from ritornel.rules.programs.operators import Skill


@dataclass(frozen=True)
class Examples:
    """Columns of inputs and of targets. `kinds` has that of each input, and then that of the targets."""

    inputs: Sequence[Column]
    targets: Column
    kinds: Sequence[str]

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def evidence(self) -> float:
        """The cost of spelling out each distinct target, and of saying which one each row has."""
        distinct = dict.fromkeys(self.targets)
        spelled = sum(costs.CONCAT + costs.CONSTANT + spelling_cost(target) for target in distinct)
        return spelled + len(self) * math.log2(len(distinct))

    def only(self, rows: Sequence[int]) -> "Examples":
        inputs = [[column[row] for row in rows] for column in self.inputs]
        return Examples(inputs, [self.targets[row] for row in rows], self.kinds)

    def missed(self, program: Program) -> list[int]:
        """The rows that it gets wrong."""
        (found,) = outputs([program], self.inputs)
        return [row for row, target in enumerate(self.targets) if found[row] != target]

    def bank(self, rows: list[int], skills: tuple[Skill, ...], meter: Meter) -> Bank:
        """An empty bank over some of the rows."""
        columns = [[column[row] for row in rows] for column in (*self.inputs, self.targets)]
        inputs = [(kind, Program("input", (), number, costs.INPUT)) for number, kind in enumerate(self.kinds[:-1])]
        leaves = inputs + constants(list(zip(self.kinds, columns, strict=True)))
        for kind, leaf in inputs:
            if kind == self.kinds[-1] == "t":
                leaves += edits(Program("input", (), leaf.parameter), columns[leaf.parameter], columns[-1])
        return Bank(Run(columns.__getitem__, len(rows)), leaves, skills, meter)
