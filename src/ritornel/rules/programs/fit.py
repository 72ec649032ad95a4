"""From a table's rows to the shortest program that fits them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Literal

from pydantic import Field

from ritornel import clock, progress
from ritornel.core.family import Structure
from ritornel.data import layout
from ritornel.data.reading import Row
from ritornel.data.tables import cell, find_column, input_columns
from ritornel.errors import InputError
from ritornel.fitting.job import FINISHED, TIME_LIMIT, Job
from ritornel.options import Options
from ritornel.rules.mealy.programs import machine_in, mealy_headline, mealy_programs, transition_uses
from ritornel.rules.programs.cells import (
    NUMERIC,
    answered,
    as_cells,
    cell_type,
    is_blank,
    kind_of,
    target_values,
    values,
)
from ritornel.rules.programs.coincidence import may_be_a_coincidence
from ritornel.rules.programs.doubts import Grounds, inputs_read
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program, branches, outputs
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.predictor import MOST_SKILLS, ProgramModel, Stored
from ritornel.rules.programs.preferences import in_either_order
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.refusal import refusal
from ritornel.rules.programs.rewriting.grammar import phrase_of
from ritornel.rules.programs.rewriting.programs import grammar_in, rewriting_programs, rule_uses
from ritornel.rules.programs.rivals import with_rivals
from ritornel.rules.programs.search import shortest
from ritornel.rules.programs.shapes import Shapes
from ritornel.rules.programs.storage import store
from ritornel.rules.programs.wording import quoted

_LONGEST_EXAMPLE = 2000  # characters or items in a cell
_MOST_INPUTS = 20
_MOST_UNFILLED = 200  # rows on which rivals are compared
_MOST_WARNINGS = 10
_MOST_ITEMS_QUOTED = 5  # of a longer target, only the first item that differs is quoted
#: By the kind of the target. Longer searches still find rules for lists, but for texts hardly any but coincidences.
_DEFAULT_EFFORT = {"t": 7, "[t": 18, "[n": 18}
_EFFORT_BESIDE_RULES = 0.25  # once rules or a machine fit, only a short program can beat them, and that is found soon
_log = logging.getLogger("ritornel")


class Settings(Options):
    effort: float | None = Field(None, gt=0, le=1000)  # the most steps of search, in millions: 7, or 18 for lists
    blanks: Literal["auto", "examples", "skip"] = "auto"  # whether a row with an empty target is an example


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Settings:
    if job.init is not None and not isinstance(job.init, ProgramModel):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which has no program to build on")
    return Settings.parse(job.settings)


@progress.stage("looking for a program")
def fit(job: Job) -> ProgramModel:
    settings = settle(job)
    table = job.training.pairs
    columns = _columns(job)
    rows = answered(table, columns[-1], settings.blanks)
    learner = _Learner(job, settings, columns, rows)
    filled = answered(rows, columns[-1], "skip")
    if settings.blanks == "auto" and len(filled) < len(rows):
        rows, programs = learner.with_or_without_blanks(rows, filled)
    else:
        programs = learner.programs(rows)
    late = clock.now() > job.deadline
    examples = learner.examples(rows)
    if not programs:
        raise refusal(examples, rows, late)
    set_aside = _set_aside(programs[0], examples, rows)
    job.report |= {
        "settings": settings.model_dump() | {"effort": learner.effort},
        "stopped": TIME_LIMIT if late else FINISHED,
        "examples": len(rows),
        "set_aside": len(set_aside),
        "search_steps": round(learner.steps),
    }
    if machine_in(programs[0]):
        job.report["rule"] = mealy_headline(programs[0], examples.inputs, examples.targets, job.deadline)
    # Rewriting rules and machines are meant for phrases that are longer than any example.
    by_shape = not (grammar_in(programs[0]) or machine_in(programs[0]))
    stored = {
        "columns": columns,
        "kinds": learner.kinds,
        "cell_type": learner.cell_type,
        "programs": list(map(store, programs)),
        "skills": [([*skill.takes, skill.gives], store(skill.program)) for skill in learner.skills],
        "fired": _fired(programs[0], examples),
        "set_aside": set_aside,
        "grounds": Grounds.of(programs[0], examples, by_shape, numeric=learner.cell_type in NUMERIC),
        "number_format": layout.current().number_format(columns[-1]),
        "needs": _needs(programs[0], examples),
    }
    model = ProgramModel(Stored.parse(stored))
    for line in model.in_brief():
        _log.info(line)
    if len(rows) < len(table):
        _log.info(f"{len(table) - len(rows):,} row(s) have nothing in {columns[-1]!r}; `apply` fills them in.")
    return model


def _columns(job: Job) -> list[str]:
    """The inputs and then the target, as the table spells them."""
    first = job.training.pairs[0]
    columns = [*input_columns(first, job.reading), find_column(job.reading.target or "", first, first.source)]
    if len(set(columns)) < len(columns) or len(columns) > _MOST_INPUTS + 1:
        raise InputError(f"--input takes up to {_MOST_INPUTS} different columns, and --target another")
    return columns


class _Learner:
    """Searches some of a table's rows for a program."""

    def __init__(self, job: Job, settings: Settings, columns: list[str], rows: Sequence[Row]) -> None:
        self._job = job
        self._columns = columns
        self._earlier = job.init if isinstance(job.init, ProgramModel) else None
        self.kinds = [kind_of(rows, column) for column in columns]
        self.cell_type = cell_type(rows, columns[-1])
        self.skills = _skills(self._earlier) if self._earlier else []
        self.effort = settings.effort or _DEFAULT_EFFORT[self.kinds[-1]]
        self.steps = 0.0

    def examples(self, rows: Sequence[Row]) -> Examples:
        inputs = self._inputs(rows)
        targets = target_values(rows, self._columns[-1], self.kinds[-1], self.cell_type)
        for row, *cells in zip(rows, *inputs, targets, strict=True):
            if max(map(len, cells)) > _LONGEST_EXAMPLE:
                cause = f"an example's cell is over {_LONGEST_EXAMPLE:,} characters or items long"
                raise InputError(cause, row.source, row.line)
        return Examples(inputs, targets, self.kinds)

    def _inputs(self, rows: Sequence[Row]) -> list[Column]:
        return [values(rows, column, kind) for column, kind in zip(self._columns[:-1], self.kinds, strict=False)]

    def _unfilled(self) -> list[Column]:
        """The inputs of some rows that are yet to be filled in, from all over the table."""
        rows = [row for row in self._job.training.pairs if is_blank(cell(row, self._columns[-1]))]
        return self._inputs(rows[:: len(rows) // _MOST_UNFILLED + 1])

    def programs(self, rows: Sequence[Row]) -> list[Program]:
        """The best and then its rivals; or none."""
        examples = self.examples(rows)
        earlier = self._earlier.programs if self._earlier else []
        deadline = self._job.deadline
        rules = mealy_programs(examples.inputs, examples.targets, self.kinds, deadline)
        rules = rules or rewriting_programs(examples.inputs, examples.targets, self.kinds, earlier, deadline)
        share = _EFFORT_BESIDE_RULES if rules else 1
        meter = Meter(self.effort * 1e6 * share, self._job.deadline)
        program = shortest(examples, tuple(self.skills), meter)
        self.steps += meter.spent
        if program is None or (rules and rules[0].cost < program.cost):
            return rules
        programs = with_rivals(program, examples, self._unfilled(), self._as_cells)
        return in_either_order(programs, examples)

    def _as_cells(self, answers: Column) -> Column:
        return as_cells(answers, "t", self.cell_type) if self.kinds[-1] == "t" else answers

    def with_or_without_blanks(self, rows: list[Row], filled: list[Row]) -> tuple[list[Row], list[Program]]:
        """The examples and their programs. Blanks among the filled rows may be examples of giving nothing.

        They are taken so only if their inputs are of another sort or the other targets are all one mark, and if a
        rule then fits them all. Without that care, some condition would be found to pick out almost any few rows.
        """
        known = self.examples(filled)
        blank = self._inputs([row for row in rows if is_blank(cell(row, self._columns[-1]))])
        unfamiliar = {
            row for own, new in zip(known.inputs, blank, strict=True) for row in Shapes.of(own).unfamiliar(new)
        }
        if len(unfamiliar) == len(blank[0]) or len(set(known.targets)) == 1 < len(known):
            examples = self.examples(rows)
            programs = self.programs(rows)
            if programs and not examples.missed(programs[0]) and not may_be_a_coincidence(programs[0], examples):
                return rows, programs
        return filled, self.programs(filled)


def _set_aside(program: Program, examples: Examples, rows: Sequence[Row]) -> list[str]:
    """Warns of each example that the program misses. A model may be passed on, so it keeps only where they stand."""
    (answers,) = outputs([program], examples.inputs)
    missed = examples.missed(program)
    for number in missed[:_MOST_WARNINGS]:
        mismatch = _mismatch(examples.targets[number], answers[number])
        _log.warning(f"{rows[number].source}:{rows[number].line}: {mismatch}; this example is set aside")
    return [f"{PurePath(rows[number].source).name}:{rows[number].line}" for number in missed]


def _mismatch(target: Value, answer: Value) -> str:
    if answer is None:
        return f"the target is {quoted(target)}, and the program gives nothing"
    wanted, given = phrase_of(target), phrase_of(answer)
    if len(wanted) == len(given) > _MOST_ITEMS_QUOTED:
        for place, (one, other) in enumerate(zip(wanted, given, strict=True), 1):
            if one != other:
                return f"item {place} of the target is {quoted(one)}, and the program gives {quoted(other)}"
    return f"the target is {quoted(target)}, and the program gives {quoted(answer)}"


def _needs(program: Program, examples: Examples) -> list[int]:
    """The inputs that it reads, if it would make something of an empty row though no example asks for that."""
    if set(examples.kinds) != {"t"}:
        return []
    read = inputs_read(program, examples)
    shown = any(not any(cells) for cells in zip(*(examples.inputs[number] for number in read), strict=True))
    ((answer,),) = outputs([program], [[""] for _ in examples.inputs])
    return read if answer and not shown else []


def _fired(program: Program, examples: Examples) -> list[int]:
    """The uses of its rules or transitions; or for each of its branches, the examples that it gets right."""
    uses = rule_uses(program, examples.inputs) or transition_uses(program, examples.inputs)
    if uses:
        return uses
    tests = [test for test, _ in branches(program) if test]
    answers, *passed = outputs([program, *tests], examples.inputs)
    counts = Counter[int]()
    for row, target in enumerate(examples.targets):
        if answers[row] == target:
            counts[next((branch for branch, column in enumerate(passed) if column[row]), len(tests))] += 1
    return [counts[branch] for branch in range(len(tests) + 1)]


def _skills(model: ProgramModel) -> list[Skill]:
    """Its program and those that it was given in turn, each once."""
    *takes, gives = model.stored.kinds
    skills = [*model.skills, Skill(model.programs[0], tuple(takes), gives)]
    distinct = {str([skill.takes, store(skill.program)]): skill for skill in skills}
    return list(distinct.values())[-MOST_SKILLS:]
