"""When no program fits: which example, or which part of a target, stood in the way."""

from collections.abc import Sequence

from ritornel.data.reading import Row
from ritornel.errors import InputError
from ritornel.rules.programs.deduction import Goal
from ritornel.rules.programs.effort import Meter, NoProgramError
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.search import first_sample
from ritornel.rules.programs.settings import SETTINGS
from ritornel.rules.programs.wording import shortly


def refusal(examples: Examples, rows: Sequence[Row], late: bool) -> InputError:
    opening = f"no program was found that fits these {len(rows):,} examples"
    if late:
        return NoProgramError(f"{opening}; allow more time", rows[0].source)
    first_with: dict[Value, int] = {}
    for number, inputs in enumerate(zip(*examples.inputs, strict=True)):
        first = first_with.setdefault(inputs, number)
        if examples.targets[first] != examples.targets[number]:
            cause = f"this row has the same input as line {rows[first].line}, and another target"
            return NoProgramError(f"{opening}: {cause}", rows[number].source, rows[number].line)
    number, part = _unmade(examples)
    target = examples.targets[number]
    what = f"the target {shortly(target)}" if part == target else f"the {shortly(part)} in the target {shortly(target)}"
    remedy = "check the examples for slips, show each case twice, or raise --set effort"
    return NoProgramError(f"{opening}: it could not make {what}; {remedy}", rows[number].source, rows[number].line)


def _unmade(examples: Examples) -> tuple[int, Value]:
    """The row with most left of its target once the start and the end that all share are made, and what is left."""
    sample = first_sample(len(examples))
    targets = tuple(examples.targets[row] for row in sample)
    goal = Goal(examples.bank(sample, (), Meter()), examples.kinds[-1], targets, SETTINGS.first_effort)
    _, rest = goal.pieces.walk(targets, goal.rows, goal.bound)
    _, middle = goal.pieces.walk(rest or targets, goal.rows, goal.bound, backwards=True)
    return max(zip(sample, middle or targets, strict=True), key=lambda pair: len(pair[1]))
