"""Programs that fit the examples as well as the chosen one does. Where one of them disagrees, a row is unsure."""

import random
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program, TooLongError, outputs, shared_parts
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.settings import SETTINGS

MOST_RIVALS = 12
_MOST_VARIANTS = 200
_RENUMBERINGS = 150  # probes with other numbers, over all the examples
_CHANGED_PARTS = 12  # of each example
_NUMBER = re.compile(r"[0-9]+")


def with_rivals(program: Program, examples: Examples, unfilled: Sequence[Column]) -> list[Program]:
    """The best program, and then those that fit the same examples but differ from it, and each other, on other inputs.

    The rows that are yet to be filled in help twice: a rival that differs on them is sure to be kept, and a variant
    takes the lead if it applies to more of them.
    """
    missed = examples.missed(program)
    probes = [
        [*rest, *_probes(column[: SETTINGS.sample])] for rest, column in zip(unfilled, examples.inputs, strict=True)
    ]
    by_behaviour: dict[Column, Program] = {}
    for variant in islice(_variants(program), _MOST_VARIANTS):
        with suppress(TooLongError):
            behaviour = tuple(outputs([variant], probes)[0])
            if behaviour not in by_behaviour and examples.missed(variant) == missed:
                by_behaviour[behaviour] = variant
    if not by_behaviour:
        return [program]
    real = len(unfilled[0])
    best = min(by_behaviour, key=lambda behaviour: behaviour[:real].count(None))
    others = [behaviour for behaviour in by_behaviour if _disputed(best, behaviour)]
    others.sort(key=lambda behaviour: not _disputed(best[:real], behaviour[:real]))
    return [by_behaviour[behaviour] for behaviour in (best, *others[:MOST_RIVALS])]


def _disputed(own: Column, other: Column) -> list[int]:
    """The rows for which the other has an answer, and a different one."""
    if own == other:
        return []
    return [row for row, value in enumerate(other) if value is not None and value != own[row]]


def _probes(cells: Column) -> Column:
    """Inputs that are like these: spliced together from them, with a part changed, or with other numbers."""
    probes = []
    for cell, other in zip(cells, [*cells[1:], cells[0]], strict=True):
        probes += [cell + other, cell[: len(cell) // 2], other[len(other) // 2 :]]
        probes += [cell[1:] + other[:2], cell[::-1], other + cell[-3:] * 2]
        probes += _with_a_part_changed(cell) if isinstance(cell, str) else []
    rng = random.Random(0)
    return probes + [_renumbered(cells[turn % len(cells)], rng) for turn in range(_RENUMBERINGS)]


def _with_a_part_changed(cell: str) -> list[str]:
    """With one word or mark left out, or said twice. A mark that is said twice has a word between."""
    tokens = re.findall(r"\w+|\W", cell)
    changed = [cell.upper(), cell.lower()]
    for place in range(0, len(tokens), len(tokens) // _CHANGED_PARTS + 1):
        before = "".join(tokens[:place])
        after = "".join(tokens[place + 1 :])
        changed += [before + after, f"{before}{tokens[place]}x{tokens[place]}{after}"]
    return changed


def _renumbered(cell: Value, rng: random.Random) -> Value:
    """Small numbers, round ones and halves are where formats and roundings differ."""

    def another(number: re.Match[str]) -> str:
        width = len(number[0])
        edges = ["0" * width, "5".ljust(width, "0"), "30", "12", "23", "59", str(rng.randint(1, 9)).zfill(width)]
        anything = str(rng.randrange(10**width)).zfill(width)
        resized = rng.choice([str(rng.randint(1, 9)), number[0] + str(rng.randrange(1000))])
        return rng.choice([number[0], number[0], number[0], anything, rng.choice(edges), rng.choice(edges), resized])

    if not isinstance(cell, str):
        return tuple(rng.choices(cell, k=rng.randint(0, len(cell) + 2))) if cell else cell
    sign = rng.choice(["", "", "", "-"])
    return sign + _NUMBER.sub(another, cell)


def _variants(program: Program) -> Iterator[Program]:
    """The program, and each that comes of swapping one part for a twin."""
    yield program
    yield from program.twins
    for twin in program.twins:
        yield from twin.twins
    for place, argument in enumerate(program.arguments):
        for other in islice(_variants(argument), 1, None):
            yield replace(program, arguments=(*program.arguments[:place], other, *program.arguments[place + 1 :]))


class Panel:
    """Runs a program beside its rivals, computing once whatever they share."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self._program, *rivals = shared_parts(programs)
        # Two concatenations that differ in one piece give the same just where those pieces do.
        self._differences = [part for rival in rivals for part in difference(self._program, rival, ["concat"])]

    def run(self, inputs: Sequence[Column]) -> tuple[Column, set[int]]:
        """The program's answers, and the rows on which a rival gives another."""
        answers, *parts = outputs([self._program, *self._differences], inputs)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return answers, {row for own, other in pairs for row in _disputed(own, other)}


def difference(program: Program, rival: Program, within: Container[str]) -> tuple[Program, Program]:
    """The smallest part in which two programs with `shared_parts` differ, looking only `within` these operations."""
    if program.operation == rival.operation and program.operation in within:
        differing = [pair for pair in zip(program.arguments, rival.arguments, strict=True) if pair[0] is not pair[1]]
        if len(differing) == 1 and differing[0][0].arguments:
            return difference(*differing[0], within)
    return program, rival
