"""A rule that has earned a reward, and what other rules can reuse of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ritornel.rules.programs.concatenation import concat, in_turn
from ritornel.rules.programs.language import Program, call
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.wording import describe
from ritornel.school.learners.fast.examples import Example, shared_start, tokenise
from ritornel.school.learners.fast.scenes import input_names, values, variable
from ritornel.school.learners.fast.templates import Template

#: A rule that has been right this often in a row is kept for good, even when it later fails.
_ESTABLISHED = 5
_KEPT_EXAMPLES = 40


@dataclass(eq=False)
class Rule:
    """When a message fits `template`, say the value of `program`. `earned` are examples that it was rewarded for."""

    template: Template
    program: Program
    streak: int = 0
    established: bool = False
    earned: list[Example] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        return self.program.operation == "lookup" and self.program.arguments[1].operation == "table"

    def answer(self, example: Example) -> str | None:
        if self.template.match(example.heard) is None:
            return None
        return found if isinstance(found := values(self.program, self.template, [example])[0], str) else None

    def credit(self, example: Example) -> None:
        self.streak += 1
        self.established |= self.streak >= _ESTABLISHED
        self.earned = [*self.earned[-_KEPT_EXAMPLES:], example]

    def replaces(self, other: "Rule") -> bool:
        """Whether this does all that `other` was rewarded for.

        An established rule outlives one that is learned by rote or is much vaguer: those fail sooner.
        """
        vaguer = self.template.specificity < 0.6 * other.template.specificity
        if other.established and (vaguer or (self.is_table and not other.is_table)):
            return False
        return all(self.answer(example) == example.said for example in other.earned)

    @cached_property
    def skills(self) -> list[Skill]:
        """The rule as functions of one text, without the fixed words round its answers; a table also backwards."""
        if self.is_table:
            key, table = self.program.arguments[0], self.program.arguments[1].parameter
            if len(table) < 3 or not all(isinstance(entry, str) for entry in table) or key.operation == "concat":
                return []
            bare = dict(zip(table, _trim(list(table.values())), strict=True))
            inverse = {value: key for key, value in bare.items()}
            tables = [bare, inverse] if len(inverse) == len(bare) else [bare]
            return [Skill(looked_up(variable(0), table), ("t",), "t", 1) for table in tables]
        parts = in_turn(self.program)
        varying = [place for place, part in enumerate(parts) if part.operation != "constant"] or [0]
        body = concat(parts[varying[0] : varying[-1] + 1])
        read = {
            part.parameter for part in body.parts() if part.operation == "input" and type(part.parameter) is not tuple
        }
        if len(read) != 1 or not body.arguments or not isinstance(slot := read.pop(), int):
            return []
        return [Skill(Program("skill", (variable(0),) * (slot + 1), body), ("t",), "t")]

    def __str__(self) -> str:
        return f"{self.template}  ->  {describe(self.program, input_names(self.template))}"


def looked_up(key: Program, table: dict[Any, str]) -> Program:
    return call("lookup", 2, key, Program("table", (), table))


def _trim(texts: list[str]) -> list[str]:
    """The texts without the tokens that all of them start or end with."""
    tokens = [tokenise(text) for text in texts]
    head = shared_start([t.items for t in tokens])
    tail = shared_start([t.items[::-1] for t in tokens])
    if any(head + tail >= len(t.items) for t in tokens):
        return texts
    return [text[t.starts[head] : t.ends[~tail]] for text, t in zip(texts, tokens, strict=True)]
