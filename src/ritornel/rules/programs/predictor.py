"""A program as a model: with its rivals, the skills that it was given, and what it made of its examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, NoReturn, Self

from pydantic import Field

from ritornel.core.explanation import Clause, Explanation
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.reading import Row
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.options import Options
from ritornel.rules.mealy.programs import machine_in, mealy_explanation
from ritornel.rules.programs.cells import KINDS, TYPE_NAMES, CellType, as_cells, values
from ritornel.rules.programs.doubts import DISPUTED, RIVAL_GIVES, Grounds
from ritornel.rules.programs.language import MOST_STEPS, Column, Program, TooLongError, branches, shared_parts
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.preferences import blank_for_blank
from ritornel.rules.programs.primitives import PRIMITIVES
from ritornel.rules.programs.rewriting.programs import remarks, rule_sentences, unknown_words
from ritornel.rules.programs.rivals import MOST_RIVALS, Panel, difference
from ritornel.rules.programs.steps import in_steps
from ritornel.rules.programs.storage import restore
from ritornel.rules.programs.wording import describe, shortly

MOST_SKILLS = 200
_RIVALS_SHOWN = 3
_MOST_BRIEF_LINES = 8
_COINCIDENCE = "The examples are too few or too alike to rule out a coincidence, so every row is unsure."
_LONGEST_ALTERNATIVE = 120  # characters; a longer one cannot be taken in at a glance
_ELIDED = "..."  # stands for a part that a rival has too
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
        number_format: That of the target's cells, if they were a workbook's.
        keeps_noise: Whether a float is read with all its digits, as it was before version 3.
        needs: The inputs of which one must hold something, or else the answer is empty whatever the program gives.
    """

    columns: list[str]
    kinds: Kinds = Field(min_length=2)
    cell_type: CellType
    programs: list[Any] = Field(min_length=1, max_length=1 + MOST_RIVALS)
    skills: list[tuple[Kinds, Any]] = Field(max_length=MOST_SKILLS)
    fired: list[int]
    set_aside: list[str]
    grounds: Grounds = Field(default_factory=Grounds)
    number_format: str | None = None
    keeps_noise: bool = False
    needs: tuple[int, ...] = ()


class Answers(NamedTuple):
    """For some rows: the inputs, what the program gives, that as cells, and why each is unsure, if it is.

    `reasons` are the few sentences of `doubts`, and `explained` the same with what is particular to the row.
    """

    inputs: list[Column]
    values: Column
    cells: list[Any]
    reasons: list[str]
    explained: list[str]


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
        shaped = {*stored.grounds.inputs_named(), *map(str, stored.needs)} <= set(map(str, inputs))
        if len(stored.columns) != len(stored.kinds) or len(stored.fired) != rules or not shaped:
            raise ValueError("its program does not fit its columns")
        self._answering = blank_for_blank(best, stored.needs) if stored.needs else best
        self._panel = Panel(self._answering, self.programs)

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
        inputs = [
            values(rows, column, kind, self.stored.keeps_noise) for column, kind in zip(columns, takes, strict=True)
        ]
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
            others = as_cells(list(disputed.values()), gives, self.stored.cell_type)  # as cells, 10.0 is 10
            disputed = {row: disputed[row] for row, held in zip(disputed, others, strict=True) if held != cells[row]}
        reasons = self.stored.grounds.reasons(inputs, found, disputed)
        explained = list(reasons)
        for number, other in disputed.items():
            if reasons[number] == DISPUTED:
                explained[number] = RIVAL_GIVES + shortly(other)
        for number, word in unknown_words(self.programs[0], inputs, found).items():
            explained[number] = f"no example has the word {shortly(word)}"
        return Answers(inputs, found, cells, reasons, explained)

    def in_brief(self) -> list[str]:
        """The lines in which `train` says what it found."""
        explanation = self.explain()
        steps = [line for line in explanation.summary if line.startswith("  ")]
        lines = [*steps, *(f"  {rule.words}" for rule in explanation.rules)]
        if len(lines) > _MOST_BRIEF_LINES:
            lines[_MOST_BRIEF_LINES:] = [f"  and {len(lines) - _MOST_BRIEF_LINES} more; `explain` shows all"]
        doubt = [_COINCIDENCE] if self.stored.grounds.coincidence else []
        return [explanation.summary[0], *lines, *doubt]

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
        holds = TYPE_NAMES[stored.cell_type] if stored.kinds[-1] == "t" else KINDS[stored.kinds[-1]]
        summary = [
            f"A program that makes {target} ({holds}) from {', '.join(names.values())}, "
            f"learned from {sum(stored.fired):,} example(s)."
        ]
        if stored.grounds.coincidence:
            summary.append(_COINCIDENCE)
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
        # Only an export needs these, and they are slow to import.
        from ritornel.rules.programs.export.python import as_python
        from ritornel.rules.programs.export.sql import as_sql

        stored = self.stored
        if suffix == ".py":
            return as_python(self._answering, stored.columns, stored.kinds, stored.cell_type)
        if suffix == ".sql":
            return as_sql(self._answering, stored.columns, stored.kinds, stored.cell_type)
        raise InputError(f"a program cannot be written as {suffix}; write .py or .sql")


def _alternatives(programs: Sequence[Program], names: Mapping[Any, str]) -> list[str]:
    """What the first rivals have in place of a part of the program."""
    program, *rivals = shared_parts(programs)
    sentences = []
    for rival in rivals[:_RIVALS_SHOWN]:
        own, other = difference(program, rival, within=PRIMITIVES)
        # What both have below their top is left out, unless it is a single term.
        common = {part for part in set(own.parts()) & set(other.parts()) if part.arguments}
        before, after = (describe(_elided(part, common), {**names, _ELIDED: _ELIDED}) for part in (own, other))
        if after != _ELIDED and max(len(before), len(after)) <= _LONGEST_ALTERNATIVE:
            sentences.append(f"The examples allow this: {before}; but also this: {after}")
    return list(dict.fromkeys(sentences))


def _elided(part: Program, common: set[Program]) -> Program:
    if part in common:
        return Program("input", (), _ELIDED)
    return replace(part, arguments=tuple(_elided(argument, common) for argument in part.arguments))


def _migrated(config: Config) -> Mapping[str, Any]:
    """Files before version 3 say only whether the targets were whole `numbers`."""
    current = dict(config)
    if "numbers" in current:
        current["cell_type"] = "whole" if current.pop("numbers") else "text"
        current["keeps_noise"] = True
    return current
