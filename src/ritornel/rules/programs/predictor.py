"""A program as a model: with its rivals, the skills that it was given, and what it made of its examples."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, NoReturn, Self

from pydantic import Field

from ritornel.core.explanation import Clause, Explanation
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.reading import Row
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.options import Options
from ritornel.rules.mealy.programs import machine_in, mealy_explanation
from ritornel.rules.programs.cells import KINDS, CellType, as_cells, values
from ritornel.rules.programs.doubts import Grounds
from ritornel.rules.programs.export.python import as_python
from ritornel.rules.programs.export.sql import as_sql
from ritornel.rules.programs.language import MOST_STEPS, Column, Program, TooLongError, branches, shared_parts
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.primitives import PRIMITIVES
from ritornel.rules.programs.rewriting.programs import remarks, rule_sentences
from ritornel.rules.programs.rivals import MOST_RIVALS, Panel, difference
from ritornel.rules.programs.steps import in_steps
from ritornel.rules.programs.storage import restore
from ritornel.rules.programs.wording import describe

MOST_SKILLS = 200
_RIVALS_SHOWN = 3
Kinds = list[Literal["t", "[n", "[t"]]  # of each input, and then of the result


class Stored(Options):
    """What the model file holds.

    Attributes:
        columns: The inputs, and then the target.
        kinds: In the same order.
        cell_type: That of the target's cells, which the program writes as text.
        programs: The shortest, and then its rivals.
        skills: The earlier programs that the search was given.
        fired: For each of the program's branches, the examples that it got right.
        set_aside: Where each example stands that it did not.
        grounds: For doubting an answer.
    """

    columns: list[str]
    kinds: Kinds = Field(min_length=2)
    cell_type: CellType
    programs: list[Any] = Field(min_length=1, max_length=1 + MOST_RIVALS)
    skills: list[tuple[Kinds, Any]] = Field(max_length=MOST_SKILLS)
    fired: list[int]
    set_aside: list[str]
    grounds: Grounds = Field(default_factory=Grounds)


class Answers(NamedTuple):
    """For some rows: the inputs, what the program gives, that as cells, and why each is unsure, if it is."""

    inputs: list[Column]
    values: Column
    cells: list[Any]
    reasons: list[str]


class ProgramModel(Storable):
    kind = "program"

    def __init__(self, stored: Stored) -> None:
        super().__init__(Vocabulary([]))
        self.stored = stored
        inputs = range(len(stored.kinds) - 1)
        self.programs = [restore(program, inputs) for program in stored.programs]
        self.skills = [
            Skill(restore(program, range(len(kinds) - 1)), tuple(kinds[:-1]), kinds[-1])
            for kinds, program in stored.skills
        ]
        best = self.programs[0]
        rules = len(rule_sentences(best) or machine_in(best) or list(branches(best)))
        shaped = stored.grounds.inputs.keys() <= set(map(str, inputs))
        if len(stored.columns) != len(stored.kinds) or len(stored.fired) != rules or not shaped:
            raise ValueError("its program does not fit its columns")
        self._panel = Panel(self.programs)

    def initial_state(self, *_: object, **__: object) -> NoReturn:
        raise InputError("this model is a program, and gives no probabilities; use apply, evaluate or explain")

    __call__ = initial_state

    def config(self) -> Config:
        return self.stored.model_dump()

    def arrays(self) -> Arrays:
        return {}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:  # noqa: ARG003
        return cls(Stored.parse(_migrated(config)))

    def apply(self, rows: Sequence[Row], columns: Sequence[str]) -> Answers:
        *takes, gives = self.stored.kinds
        if len(columns) != len(takes):
            raise InputError(f"--input names {len(columns)} column(s), and the program reads {len(takes)}")
        inputs = [values(rows, column, kind) for column, kind in zip(columns, takes, strict=True)]
        try:
            found, disputed = self._panel.run(inputs)
        except TooLongError as error:
            row = rows[error.args[0]]
            raise InputError(f"the program takes over {MOST_STEPS:,} steps on this row", row.source, row.line) from None
        wanted = str if gives == "t" else tuple
        found = [value if type(value) is wanted else None for value in found]
        cells = as_cells(found, gives, self.stored.cell_type)
        if self.stored.cell_type != "text":  # an answer that is not of the target's type is none
            found = [None if value and held is None else value for value, held in zip(found, cells, strict=True)]
        return Answers(inputs, found, cells, self.stored.grounds.reasons(inputs, found, disputed))

    def explain(self) -> Explanation:
        stored = self.stored
        program = self.programs[0]
        target = f"`{stored.columns[-1]}`"
        machine = machine_in(program)
        if machine:
            return mealy_explanation(machine, stored.fired, target, stored.set_aside)
        sentences = rule_sentences(program)
        if sentences:
            summary = [f"Rules that rewrite the words of an input into {target}.", *remarks(self.programs)]
            return Explanation(
                self.kind, summary, list(map(Clause, sentences, stored.fired)), uncovered=stored.set_aside
            )
        names: dict[Any, str] = dict(enumerate(f"`{column}`" for column in stored.columns[:-1]))
        summary = [
            f"A program that makes {target} ({KINDS[stored.kinds[-1]]}) from {', '.join(names.values())}, "
            f"learned from {sum(stored.fired):,} example(s)."
        ]
        if stored.grounds.coincidence:
            summary.append("They are too few to rule out a coincidence, so every row is unsure.")
        summary += _alternatives(self.programs, names)
        steps, result = in_steps(program)
        names |= {name: name for name in steps}
        if steps:
            summary += ["", "Steps:", *(f"  {name} = {describe(step, names)}" for name, step in steps.items())]
        rules: list[Clause] = []
        for (test, then), fired in zip(branches(result), stored.fired, strict=True):
            opening = f"if {describe(test, names)}: " if test else "otherwise: " if rules else ""
            rules.append(Clause(opening + describe(then, names), fired))
        return Explanation(self.kind, summary, rules, uncovered=stored.set_aside)

    def exported(self, suffix: str) -> str:
        stored = self.stored
        if suffix == ".py":
            return as_python(self.programs[0], stored.columns, stored.kinds, stored.cell_type)
        if suffix == ".sql":
            return as_sql(self.programs[0], stored.columns, stored.kinds)
        raise InputError(f"a program cannot be written as {suffix}; write .py or .sql")


def _alternatives(programs: Sequence[Program], names: Mapping[Any, str]) -> list[str]:
    """What the first rivals have in place of a part of the program."""
    program, *rivals = shared_parts(programs)
    sentences = []
    for rival in rivals[:_RIVALS_SHOWN]:
        own, other = difference(program, rival, within=PRIMITIVES)
        sentences.append(
            f"In place of {describe(own, names, nested=True)}, this would fit too: {describe(other, names)}"
        )
    return sentences


def _migrated(config: Config) -> Mapping[str, Any]:
    """Files before version 3 say only whether the targets were whole `numbers`."""
    current = dict(config)
    if "numbers" in current:
        current["cell_type"] = "whole" if current.pop("numbers") else "text"
    return current
