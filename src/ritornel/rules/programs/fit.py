"""From a table's rows to the shortest program that fits them."""

import json
import logging
import time
from collections import Counter
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from ritornel.core.family import Structure
from ritornel.data.tables import cell, find_column, input_columns
from ritornel.errors import InputError
from ritornel.fitting.job import FINISHED, TIME_LIMIT, Job
from ritornel.options import Options
from ritornel.rules.programs.cells import answered, kind_of, values
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import constant, outputs
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.predictor import MOST_SKILLS, ProgramModel, Stored, cases
from ritornel.rules.programs.rewriting.programs import rewriting_programs, rule_uses
from ritornel.rules.programs.rivals import rivals
from ritornel.rules.programs.search import NoProgramError, shortest
from ritornel.rules.programs.storage import store

_LONGEST_EXAMPLE, _MOST_INPUTS = 2000, 20  # characters or items in a cell; columns
_EFFORT_BESIDE_RULES = 0.1  # once rewriting rules fit, only a short program can beat them, and that is found soon
_log = logging.getLogger("ritornel")


class Settings(Options):
    effort: float = Field(18, gt=0, le=1000)  # the most steps of search, in millions; a core does two to four a second
    blanks: Literal["auto", "examples", "skip"] = "auto"  # whether a row with an empty target is an example


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Settings:
    if job.init is not None and not isinstance(job.init, ProgramModel):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which has no program to build on")
    return Settings.parse(job.settings)


def fit(job: Job) -> ProgramModel:
    settings, first = settle(job), job.training.pairs[0]
    columns = [*input_columns(first, job.reading), find_column(job.reading.target or "", first, first.source)]
    if len(set(columns)) < len(columns) or len(columns) > _MOST_INPUTS + 1:
        raise InputError(f"--input takes up to {_MOST_INPUTS} different columns, and --target another")
    rows = answered(job.training.pairs, columns[-1], settings.blanks)
    kinds = [kind_of(rows, column) for column in columns]
    *inputs, targets = (values(rows, *pair) for pair in zip(columns, kinds, strict=True))
    for row, *cells in zip(rows, *inputs, targets, strict=True):
        if max(map(len, cells)) > _LONGEST_EXAMPLE:
            raise InputError(
                f"an example's cell is over {_LONGEST_EXAMPLE:,} characters or items long", row.source, row.line
            )
    examples, skills = Examples(inputs, targets, kinds), _skills(job.init) if isinstance(job.init, ProgramModel) else []
    earlier = job.init.programs if isinstance(job.init, ProgramModel) else []
    rewritings = rewriting_programs(inputs, targets, kinds, earlier, job.deadline)
    meter = Meter(settings.effort * 1e6 * (_EFFORT_BESIDE_RULES if rewritings else 1), job.deadline)
    program = shortest(examples, tuple(skills), meter)
    if rewritings and (program is None or rewritings[0].cost < program.cost):
        program, *others = rewritings
    else:
        others = rivals(program, examples) if program else []
    late = time.monotonic() > job.deadline
    if program is None:
        remedy = "allow more time" if late else "check them for slips, add simpler ones, or raise --set effort"
        raise NoProgramError(f"no program was found that fits these {len(rows):,} examples; {remedy}", first.source)
    *tests, found = outputs([test or constant(True) for test, _ in cases(program)] + [program], inputs)
    set_aside, fired = [], Counter[int]()
    for row, target, given, *passed in zip(rows, targets, found, *tests, strict=True):
        if given == target:
            fired[list(map(bool, passed)).index(True)] += 1
        else:
            wanted, said = (json.dumps(value, ensure_ascii=False) for value in (target, given))
            said = "nothing" if given is None else said
            set_aside.append(f"{row.source}:{row.line}: the target is {wanted}, and the program gives {said}")
    for line in set_aside[:10]:
        _log.warning(f"{line}; this example is set aside")
    job.report |= {"settings": settings.model_dump(), "stopped": TIME_LIMIT if late else FINISHED}
    job.report |= {"examples": len(rows), "set_aside": len(set_aside), "search_steps": round(meter.spent)}
    stored = {
        "columns": columns,
        "kinds": kinds,
        "numbers": all(type(cell(row, columns[-1])) is int for row in rows),
        "programs": [store(one) for one in (program, *others)],
        "skills": [([*skill.takes, skill.gives], store(skill.program)) for skill in skills],
        "fired": rule_uses(program, inputs) or [fired[case] for case in range(len(tests))],
        "set_aside": set_aside,
    }
    return ProgramModel(Stored.parse(stored))


def _skills(model: ProgramModel) -> list[Skill]:
    *takes, gives = model.stored.kinds
    skills = [*model.skills, Skill(model.programs[0], tuple(takes), gives)]
    return list({str([skill.takes, store(skill.program)]): skill for skill in skills}.values())[-MOST_SKILLS:]
