"""A rule that has earned a reward, and what other rules can reuse of it."""

from dataclasses import dataclass, field

from ritornel.school.learners.fast.examples import Example, shared_start, tokenise
from ritornel.school.learners.fast.programs import Program, Scene, variable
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

    def answer(self, example: Example) -> str | None:
        spans = self.template.match(example.heard)
        return None if spans is None else self.program.value(Scene(example.heard, spans, example.mentions))

    def credit(self, example: Example) -> None:
        self.streak += 1
        self.established |= self.streak >= _ESTABLISHED
        self.earned = [*self.earned[-_KEPT_EXAMPLES:], example]

    def replaces(self, other: "Rule") -> bool:
        """Whether this does all that `other` was rewarded for.

        An established rule outlives one that is learned by rote or is much vaguer: those fail sooner.
        """
        vaguer = self.template.specificity < 0.6 * other.template.specificity
        if other.established and (vaguer or (self.program.is_table and not other.program.is_table)):
            return False
        return all(self.answer(example) == example.said for example in other.earned)

    def skills(self) -> list[Program]:
        """The rule as functions of one text, without the fixed words round its answers; a table also backwards."""
        if self.program.is_table:
            key, table = self.program.arguments[0], self.program.parameter
            if key.operation == "together" and len(key.arguments) == 1:
                key = key.arguments[0]
            if key.operation not in ("variable", "item") or len(table) < 3:
                return []
            bare = dict(zip(table, _trim(list(table.values())), strict=True))
            inverse = {value: key for key, value in bare.items()}
            tables = [bare, inverse] if len(inverse) == len(bare) else [bare]
            return [Program("looked_up", 0, variable(), parameter=table) for table in tables]
        parts = list(self.program.arguments)
        while parts and parts[-1].operation == "text":
            parts.pop()
        while parts and parts[0].operation == "text":
            parts.pop(0)
        body = Program("concatenated", 0, *parts)
        operations = [part.operation for part in body.parts()]
        slots = {part.parameter for part in body.parts() if part.operation == "variable"}
        if len(slots) != 1 or len(operations) < 3 or {"stretch", "heard", "mention"} & set(operations):
            return []
        return [_of_one_variable(body)]

    def __str__(self) -> str:
        return f"{self.template}  ->  {self.program}"


def _of_one_variable(program: Program) -> Program:
    if program.operation == "variable":
        return variable()
    return Program(program.operation, 0, *map(_of_one_variable, program.arguments), parameter=program.parameter)


def _trim(texts: list[str]) -> list[str]:
    """The texts without the tokens that all of them start or end with."""
    tokens = [tokenise(text) for text in texts]
    head = shared_start([t.items for t in tokens])
    tail = shared_start([t.items[::-1] for t in tokens])
    if any(head + tail >= len(t.items) for t in tokens):
        return texts
    return [text[t.starts[head] : t.ends[~tail]] for text, t in zip(texts, tokens, strict=True)]
