"""The search for the shortest program that fits some examples, with ever more effort, and for its rivals."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice

from ritornel.errors import InputError
from ritornel.rules.programs.deduction import deduce
from ritornel.rules.programs.enumeration import Bank, Leaf, Meter, Skill, SpentError, constants, uncollected
from ritornel.rules.programs.language import Column, Program, Run, TooLongError, constant, spelling_cost

_FIRST_EFFORT, _GROWTH, _PATIENCE = 8000, 3, 2  # rounds of search go on for so many after the last gain
_SAMPLE = 12  # examples that the search starts with; it adds those that its programs get wrong
_EXCEPTION = 14  # the cost of setting an example aside
_FEWEST_TO_DOUBT = 5  # examples, of which one may be wrong; and one more for every ten
_SLACK, _SHARE = 10, 0.5  # a program may cost so much, and this share of what spelling out the targets would
MOST_RIVALS = 8


class NoProgramError(InputError):
    """Nothing fits the examples."""


@dataclass(frozen=True)
class Examples:
    """Columns of inputs and of targets. `kinds` has that of each input, and then that of the targets."""

    inputs: Sequence[Column]
    targets: Column
    kinds: Sequence[str]

    def missed(self, program: Program) -> list[int]:
        found = outputs([program], self.inputs)[0]
        return [row for row, target in enumerate(self.targets) if found[row] != target]

    def bank(self, rows: list[int], skills: tuple[Skill, ...], meter: Meter) -> Bank:
        columns = [[column[row] for row in rows] for column in (*self.inputs, self.targets)]
        leaves = [(kind, Program("input", (), number, 1)) for number, kind in enumerate(self.kinds[:-1])]
        leaves += constants(list(zip(self.kinds, columns, strict=True)))
        leaves += self._edits(rows)
        return Bank(Run(columns.__getitem__, len(rows)), leaves, skills, meter)

    def _edits(self, rows: list[int]) -> Iterator[Leaf]:
        """Each text with the words replaced that most often give way to others in the targets."""
        for number, column in enumerate(self.inputs):
            edits = Counter[tuple[str, str]]()
            for row in rows if self.kinds[number] == self.kinds[-1] == "t" else ():
                old, new = (re.findall(r"\w+|\W", text) for text in (column[row], self.targets[row]))
                changes = SequenceMatcher(None, old, new).get_opcodes()
                edits.update(("".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in changes if tag == "replace")
            text = Program("input", (), number)
            for cost, (edit, times) in enumerate(edits.most_common(4), 4):
                if times > 1:
                    yield "t", (text := Program("replace", (text, *map(constant, edit)), None, cost))


def outputs(programs: Sequence[Program], inputs: Sequence[Column], start: int = 0) -> list[Column]:
    """Each program's column. Raises TooLongError, with the row, if a single one takes too many steps."""
    rows = len(inputs[0])
    if rows <= 2000:
        try:
            return list(map(Run(inputs.__getitem__, rows), programs))
        except TooLongError:
            if rows == 1:
                raise TooLongError(start) from None
    halves = (outputs(programs, [c[a:b] for c in inputs], start + a) for a, b in ((0, rows // 2), (rows // 2, rows)))
    return [(*first, *second) for first, second in zip(*halves, strict=True)]


@uncollected()
def shortest(examples: Examples, skills: tuple[Skill, ...], meter: Meter) -> Program | None:
    """The program that costs least together with the examples that it misses, if it is shorter than the targets."""
    count, distinct = len(examples.targets), dict.fromkeys(examples.targets)
    evidence = sum(2 + spelling_cost(target) for target in distinct) + count * math.log2(len(distinct))
    allowed = (count >= _FEWEST_TO_DOUBT) + count // 10
    rows = sorted({step * count // _SAMPLE for step in range(_SAMPLE)})
    best, least, idle = None, _SLACK + _SHARE * evidence, 0
    if len(distinct) == 1 < count:
        least = max(least, constant(examples.targets[0]).cost + 1)
    bank, effort = examples.bank(rows, skills, meter), float(_FIRST_EFFORT)
    with suppress(SpentError, TooLongError):
        while least > bank.level + 1 and (idle <= _PATIENCE or not best or least > _SLACK + _SHARE * evidence / 2):
            idle, unseen = idle + 1, list[int]()
            for left_out in (None, 0, 1, 2)[: 4 if allowed and effort < 30 * _FIRST_EFFORT else 1]:
                targets = tuple(examples.targets[row] if n % 3 != left_out else None for n, row in enumerate(rows))
                bound = least - _EXCEPTION * (left_out is not None)
                if found := deduce(bank, examples.kinds[-1], targets, effort, bound):
                    missed = examples.missed(found)
                    meter.spent += 10 * count
                    unseen = unseen or [row for row in missed if row not in rows]
                    if len(missed) <= allowed and found.cost + _EXCEPTION * len(missed) < least:
                        best, least, idle = found, found.cost + _EXCEPTION * len(missed), 0
            meter.spend(0)
            if unseen and len(rows) < 5 * _SAMPLE:
                rows += unseen[:: len(unseen) // 3 + 1]
                bank = examples.bank(rows, skills, meter)
            else:
                effort *= _GROWTH
    return best


def rivals(program: Program, examples: Examples) -> list[Program]:
    """Programs as short, which fit the same examples but differ on inputs that are spliced together from them."""
    probes = []
    for column in examples.inputs:
        cells = list(zip(column[:_SAMPLE], [*column[1:_SAMPLE], column[0]], strict=True))
        splices = (
            (a + b, a[: len(a) // 2], b[len(b) // 2 :], a[1:] + b[:2], a[::-1], b + a[-3:] * 2) for a, b in cells
        )
        probes.append([probe for group in splices for probe in group])
    missed, found = examples.missed(program), {}
    for other in islice(_variants(program), 200):
        with suppress(TooLongError):
            if (behaviour := tuple(outputs([other], probes)[0])) not in found and examples.missed(other) == missed:
                found[behaviour] = other
        if len(found) > MOST_RIVALS:
            break
    return [other for other in found.values() if other is not program]


def _variants(program: Program) -> Iterator[Program]:
    """The program, and each that comes of swapping one part for a twin."""
    yield from (program, *program.twins)
    for place, argument in enumerate(program.arguments):
        for other in islice(_variants(argument), 1, None):
            yield replace(program, arguments=(*program.arguments[:place], other, *program.arguments[place + 1 :]))
