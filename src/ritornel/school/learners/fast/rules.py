"""A rule that has earned a reward, and what other rules can reuse of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ritornel.rules.programs.concatenation import concat, in_turn
from ritornel.rules.programs.language import Program, call
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.wording import describe
from ritornel.school.learners.fast.examples import Example, shared_ends, tokenise
from ritornel.school.learners.fast.scenes import input_names, values, variable
from ritornel.school.learners.fast.templates import Template

#: A rule that has been right this often in a row is kept for good, even when it later fails.
_ESTABLISHED = 5
_KEPT_EXAMPLES = 40  # that another rule must get right, to replace this one
_SMALLEST_SKILL_TABLE = 3  # entries; a smaller table would fit anything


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
        if not self.template.fits(example.heard):
            return None
        (output,) = values(self.program, self.template, [example])
        return output if isinstance(output, str) else None

    def credit(self, example: Example) -> None:
        self.streak += 1
        self.established |= self.streak >= _ESTABLISHED
        self.earned = [*self.earned[-_KEPT_EXAMPLES:], example]

    def replaces(self, other: "Rule") -> bool:
        """Whether this does all that `other` was rewarded for.

        An established rule outlives one that is learned by rote or is much vaguer: those fail sooner.
        """
        vaguer = self.template.is_much_vaguer_than(other.template)
        if other.established and (vaguer or (self.is_table and not other.is_table)):
            return False
        return all(self.answer(example) == example.said for example in other.earned)

    @cached_property
    def skills(self) -> list[Skill]:
        """The rule as functions of one text, without the fixed words round its answers; a table also backwards."""
        return self._table_skills() if self.is_table else self._routine_skills()

    def _table_skills(self) -> list[Skill]:
        key, entries = self.program.arguments
        table = entries.parameter
        has_one_text_as_key = key.operation != "concat" and all(isinstance(entry, str) for entry in table)
        if len(table) < _SMALLEST_SKILL_TABLE or not has_one_text_as_key:
            return []
        forwards = dict(zip(table, _trim(list(table.values())), strict=True))
        backwards = {answer: entry for entry, answer in forwards.items()}
        directions = [forwards, backwards] if len(backwards) == len(forwards) else [forwards]
        return [Skill(looked_up(variable(0), direction), ("t",), "t", cost=1) for direction in directions]

    def _routine_skills(self) -> list[Skill]:
        parts = in_turn(self.program)
        varying = [place for place, part in enumerate(parts) if part.operation != "constant"] or [0]
        body = concat(parts[varying[0] : varying[-1] + 1])
        inputs = {part.parameter for part in body.parts() if part.operation == "input"}
        outer_inputs = [name for name in inputs if not isinstance(name, tuple)]  # the others are those of loops
        if len(outer_inputs) != 1 or not isinstance(outer_inputs[0], int) or not body.arguments:
            return []
        # The body reads its variable by number, so the skill's one argument is given in every place up to that.
        arguments = (variable(0),) * (outer_inputs[0] + 1)
        return [Skill(Program("skill", arguments, body), ("t",), "t")]

    def __str__(self) -> str:
        return f"{self.template}  ->  {describe(self.program, input_names(self.template))}"


def looked_up(key: Program, table: dict[Any, str]) -> Program:
    return call("lookup", 2, key, Program("table", (), table))


def _trim(texts: list[str]) -> list[str]:
    """The texts without the tokens that all of them start or end with."""
    tokenised = [tokenise(text) for text in texts]
    head, tail = shared_ends([tokens.items for tokens in tokenised])
    if any(head + tail >= len(tokens.items) for tokens in tokenised):
        return texts
    return [text[tokens.starts[head] : tokens.ends[-1 - tail]] for text, tokens in zip(texts, tokenised, strict=True)]
