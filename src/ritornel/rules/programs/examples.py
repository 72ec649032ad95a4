"""The examples that a program must fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from ritornel.rules.programs import costs
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, Run, outputs, spelling_cost
from ritornel.rules.programs.leaves import constants, edits, text_leaves
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.primitives.limits import Value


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

    def distinct(self) -> "Examples":
        rows = zip(*self.inputs, self.targets, strict=True)
        return self.only(list({cells: row for row, cells in enumerate(rows)}.values()))

    def missed(self, program: Program) -> list[int]:
        """The rows that it gets wrong."""
        (found,) = outputs([program], self.inputs)
        return [row for row, target in enumerate(self.targets) if found[row] != target]

    def slips_cost(self, program: Program, missed: Sequence[int]) -> float:
        """Of setting aside these rows, which it gets wrong."""
        if self.kinds[-1] != "t" or not missed:
            return costs.EXCEPTION * len(missed)
        slips = self.only(missed)
        (answers,) = outputs([program], slips.inputs)
        return sum(map(_slip_cost, answers, slips.targets))

    def _word_of_one_row(self, token: Value) -> bool:
        """Such a word only seems to recur, since the target copies it from the input."""
        if not isinstance(token, str) or not token.isalnum():
            return False
        rows = zip(*self.inputs, self.targets, strict=True)
        return sum(any(token in cell for cell in cells) for cells in rows) < 2

    def bank(self, rows: list[int], skills: tuple[Skill, ...], meter: Meter) -> Bank:
        """An empty bank over some of the rows."""
        sample = self.only(rows)
        inputs = [(kind, Program("input", (), number, costs.INPUT)) for number, kind in enumerate(self.kinds[:-1])]
        texts = [(tuple(sample.inputs[leaf.parameter]), leaf) for kind, leaf in inputs if kind == "t"]
        recurring = constants(list(zip(self.kinds, [*sample.inputs, sample.targets], strict=True)))
        leaves = inputs + [(kind, leaf) for kind, leaf in recurring if not sample._word_of_one_row(leaf.parameter)]
        for column, text in texts:
            leaves += text_leaves(text)
            if self.kinds[-1] == "t":
                leaves += edits(text, column, sample.targets)
        run = Run(sample.inputs.__getitem__, len(rows))
        if self.kinds[-1] != "t" or not texts:
            return Bank(run, leaves, skills, meter)
        from ritornel.rules.programs.proposals import proposals  # with Babel, too slow to import for `apply`

        return Bank(run, leaves, skills, meter, proposals(texts, sample.targets), costs.UNLIKELY_FOR_TEXTS)


def _slip_cost(answer: Value, target: str) -> float:
    if not isinstance(answer, str):
        return costs.EXCEPTION
    alike = sum(block.size for block in SequenceMatcher(None, answer, target).get_matching_blocks())
    edits = max(len(answer), len(target)) - alike
    if edits > alike:
        return costs.EXCEPTION
    return min(costs.EXCEPTION, costs.TYPO + costs.TYPO_PER_CHARACTER * edits)
