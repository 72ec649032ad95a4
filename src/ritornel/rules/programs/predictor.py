"""A program as a model: with its rivals, the skills that it was given, and what it made of its examples."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NoReturn, Self

from pydantic import Field

from ritornel.core.explanation import Explanation, Rule
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.reading import Row
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.options import Options
from ritornel.rules.programs.cells import KINDS, values
from ritornel.rules.programs.language import MOST_STEPS, Program, TooLongError, outputs
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.rewriting.programs import remarks, rule_sentences
from ritornel.rules.programs.rivals import MOST_RIVALS
from ritornel.rules.programs.storage import restore
from ritornel.rules.programs.wording import describe

MOST_SKILLS = 200
Kinds = list[Literal["t", "[n", "[t"]]  # of each input, and then of the result


class Stored(Options):
    columns: list[str]  # in the order of `kinds`
    kinds: Kinds = Field(min_length=2)
    numbers: bool  # the targets were whole numbers, which the program writes as text
    programs: list[Any] = Field(min_length=1, max_length=1 + MOST_RIVALS)  # the shortest, and then its rivals
    skills: list[tuple[Kinds, Any]] = Field(max_length=MOST_SKILLS)
    fired: list[int]  # for each of its cases
    set_aside: list[str]


def cases(program: Program) -> Iterator[tuple[Program | None, Program]]:
    """The tests that it tries in turn, each with what it then gives. The last has none."""
    while program.operation == "if":
        test, then, program = program.arguments
        yield test, then
    yield None, program


class ProgramModel(Storable):
    kind = "program"

    def __init__(self, stored: Stored) -> None:
        super().__init__(Vocabulary([]))
        self.stored = stored
        self.programs = [restore(program, range(len(stored.kinds) - 1)) for program in stored.programs]
        self.skills = [Skill(restore(p, range(len(k) - 1)), tuple(k[:-1]), k[-1]) for k, p in stored.skills]
        rules = rule_sentences(self.programs[0]) or list(cases(self.programs[0]))
        if len(stored.columns) != len(stored.kinds) or len(stored.fired) != len(rules):
            raise ValueError("its program does not fit its columns")

    def initial_state(self, *_: object, **__: object) -> NoReturn:
        raise InputError("this model is a program, and gives no probabilities; use apply, evaluate or explain")

    __call__ = initial_state

    def config(self) -> Config:
        return self.stored.model_dump()

    def arrays(self) -> Arrays:
        return {}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:  # noqa: ARG003
        return cls(Stored.parse(config))

    def apply(self, rows: Sequence[Row], columns: Sequence[str]) -> tuple[list[Value], list[bool]]:
        """What it gives for each row, or None; and whether that is nothing, or not what one of its rivals gives."""
        *takes, gives = self.stored.kinds
        if len(columns) != len(takes):
            raise InputError(f"--input names {len(columns)} column(s), and the program reads {len(takes)}")
        try:
            own, *others = outputs(self.programs, [values(rows, *pair) for pair in zip(columns, takes, strict=True)])
        except TooLongError as error:
            row = rows[error.args[0]]
            raise InputError(f"the program takes over {MOST_STEPS:,} steps on this row", row.source, row.line) from None
        found = [value if type(value) is (str if gives == "t" else tuple) else None for value in own]
        disputed = {row for other in others if other != own for row, v in enumerate(other) if v not in (None, own[row])}
        return found, [value is None or row in disputed for row, value in enumerate(found)]

    def explain(self) -> Explanation:
        stored, (program, *rivals) = self.stored, self.programs
        names = dict(enumerate(f"`{column}`" for column in stored.columns[:-1]))
        if sentences := rule_sentences(program):
            summary = [
                f"Rules that rewrite the words of an input into `{stored.columns[-1]}`.",
                *remarks(self.programs),
            ]
            return Explanation(self.kind, summary, list(map(Rule, sentences, stored.fired)), uncovered=stored.set_aside)
        rules: list[Rule] = []
        for (test, then), fired in zip(cases(program), stored.fired, strict=True):
            opening = f"if {describe(test, names)}: " if test else "otherwise: " * bool(rules)
            rules.append(Rule(opening + describe(then, names), fired))
        examples = f"from {', '.join(names.values())}, learned from {sum(stored.fired):,} example(s)"
        summary = [f"A program that makes `{stored.columns[-1]}` ({KINDS[stored.kinds[-1]]}) {examples}."]
        summary += [f"This would fit them as well: {describe(rival, names)}" for rival in rivals[:3]]
        return Explanation(self.kind, summary, rules, uncovered=stored.set_aside)
