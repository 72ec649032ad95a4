"""Programs that fit the examples as well as the chosen one does. Where one of them disagrees, a row is unsure."""

import random
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice

from ritornel.rules.programs.coincidence import accidents
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program, TooLongError, outputs, shared_parts
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.settings import SETTINGS

MOST_RIVALS = 12
_MOST_VARIANTS = 200
_RENUMBERINGS = 150  # probes with other numbers, over all the examples
_CHANGED_PARTS = 12  # of each example
_TRIMMINGS = frozenset({"take", "drop", "before", "after", "trim", "without", "replace", "others", "distinct", "keep"})
_NUMBER = re.compile(r"[0-9]+")
_CLOCK = re.compile("[0-9]{1,2}:[0-9]{2}")
_TELLING_TIMES = "00:05", "11:59", "23:59"  # at which clocks differ, and a rounding or a shift changes the day


def with_rivals(
    program: Program, examples: Examples, unfilled: Sequence[Column], as_cells: Callable[[Column], Column] = tuple
) -> list[Program]:
    """The best program, and then those that fit the same examples but differ from it, and each other, on other inputs.

    The rows that are yet to be filled in help twice: a rival that differs on them is sure to be kept, and a variant
    takes the lead if it applies to more of them. Answers are compared `as_cells` of the target's type.
    """
    missed = examples.missed(program)
    invented = [_probes(column[: SETTINGS.sample]) for column in examples.inputs]
    rows = max(map(len, invented))
    probes = [[*rest, *islice(cycle(own), rows)] for rest, own in zip(unfilled, invented, strict=True)]

    def behaviours(variants: Iterable[Program], is_fit: Callable[[list[int]], bool]) -> dict[Column, Program]:
        found: dict[Column, Program] = {}
        for variant in islice(variants, _MOST_VARIANTS):
            with suppress(TooLongError):
                if is_fit(examples.missed(variant)):
                    found.setdefault(tuple(as_cells(outputs([variant], probes)[0])), variant)
        return found

    fitting = behaviours(_credible(_variants(program), program, examples), missed.__eq__)
    if not fitting:
        return [program]
    real = len(unfilled[0])
    best = min(fitting, key=lambda behaviour: behaviour[:real].count(None))
    # A condition or a step that only one example needs may be no more than an excuse for a slip.
    simpler = _with_a_step_less(fitting[best], _TRIMMINGS if len(examples) >= SETTINGS.fewest_to_doubt else ())
    candidates = behaviours(simpler, lambda rows: len(rows) <= len(missed) + 1) | fitting
    others = [behaviour for behaviour in candidates if _disputed(best, behaviour)]
    return [candidates[behaviour] for behaviour in (best, *_widest(best, others, real))]


def _credible(variants: Iterable[Program], program: Program, examples: Examples) -> Iterable[Program]:
    """Nobody means the variants that lean on more accidents than the program does."""
    if examples.kinds[-1] != "t":
        return variants
    own = accidents(program)
    return (variant for variant in variants if accidents(variant) <= own)


def _widest(best: Column, others: list[Column], real: int) -> list[Column]:
    """Those that between them dispute the most rows, of which the first are `real` and count for more."""
    disputes = {other: set(_disputed(best, other)) for other in others}
    chosen: list[Column] = []
    covered: set[int] = set()

    def gain(other: Column) -> tuple[int, int]:
        new = disputes[other] - covered
        return sum(row < real for row in new), len(new)

    while disputes and len(chosen) < MOST_RIVALS:
        chosen.append(max(disputes, key=gain))
        covered |= disputes.pop(chosen[-1])
    return chosen


def _with_a_step_less(program: Program, steps: Container[str]) -> Iterator[Program]:
    """Without one condition, or one of these `steps`."""
    if program.operation == "if":
        yield from program.arguments[1:]
    elif program.operation in steps:
        yield program.arguments[0]
    for place, argument in enumerate(program.arguments):
        for other in _with_a_step_less(argument, steps):
            yield _with_argument(program, place, other)


def _with_argument(program: Program, place: int, argument: Program) -> Program:
    return replace(program, arguments=(*program.arguments[:place], argument, *program.arguments[place + 1 :]))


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
    # These come first, so that they stand beside those of the same example in every column.
    return [_renumbered(cells[turn % len(cells)], rng) for turn in range(_RENUMBERINGS)] + probes


def _with_a_part_changed(cell: str) -> list[str]:
    """With one word or mark left out, or said twice. A mark that is said twice has a word between."""
    tokens = re.findall(r"\w+|\W", cell)
    changed = [cell.upper(), cell.lower(), *(_CLOCK.sub(time, cell) for time in _TELLING_TIMES)]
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
            yield _with_argument(program, place, other)


class Panel:
    """Runs a program beside its rivals, computing once whatever they share."""

    def __init__(self, answering: Program, programs: Sequence[Program]) -> None:
        """`answering` is the first of the `programs`, or has it as a part."""
        self._program, best, *rivals = shared_parts([answering, *programs])
        self._rivals = rivals
        # Two concatenations that differ in one piece give the same just where those pieces do.
        self._differences = [part for rival in rivals for part in difference(best, rival, ["concat"])]

    def run(self, inputs: Sequence[Column]) -> tuple[Column, dict[int, Value]]:
        """The program's answers; and for the rows on which a rival gives another, that one."""
        answers, *parts = outputs([self._program, *self._differences], inputs)
        disputes: dict[int, Value] = {}
        for rival, own, other in zip(self._rivals, parts[::2], parts[1::2], strict=True):
            rows = [row for row in _disputed(own, other) if row not in disputes]
            if rows:
                (whole,) = outputs([rival], [[column[row] for row in rows] for column in inputs])
                disputes |= {row: value for row, value in zip(rows, whole, strict=True) if value is not None}
        return answers, disputes


def difference(program: Program, rival: Program, within: Container[str]) -> tuple[Program, Program]:
    """The smallest part in which two programs with `shared_parts` differ, looking only `within` these operations."""
    if program.operation == rival.operation and program.operation in within:
        differing = [pair for pair in zip(program.arguments, rival.arguments, strict=True) if pair[0] is not pair[1]]
        if len(differing) == 1 and differing[0][0].arguments:
            return difference(*differing[0], within)
    return program, rival
