"""Programs that fit the examples as well as the chosen one does. Where one of them disagrees, a row is unsure."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program, TooLongError, outputs
from ritornel.rules.programs.settings import SETTINGS

MOST_RIVALS = 8
_MOST_VARIANTS = 200


def rivals(program: Program, examples: Examples) -> list[Program]:
    """Programs as short, which fit the same examples but differ on inputs that are spliced together from them."""
    probes = [_spliced(column[: SETTINGS.sample]) for column in examples.inputs]
    missed = examples.missed(program)
    by_behaviour: dict[Column, Program] = {}
    for variant in islice(_variants(program), _MOST_VARIANTS):
        with suppress(TooLongError):
            behaviour = tuple(outputs([variant], probes)[0])
            if behaviour not in by_behaviour and examples.missed(variant) == missed:
                by_behaviour[behaviour] = variant
        if len(by_behaviour) > MOST_RIVALS:
            break
    return [rival for rival in by_behaviour.values() if rival is not program]


def _spliced(cells: Column) -> Column:
    probes = []
    for cell, other in zip(cells, [*cells[1:], cells[0]], strict=True):
        probes += [cell + other, cell[: len(cell) // 2], other[len(other) // 2 :]]
        probes += [cell[1:] + other[:2], cell[::-1], other + cell[-3:] * 2]
    return probes


def _variants(program: Program) -> Iterator[Program]:
    """The program, and each that comes of swapping one part for a twin."""
    yield program
    yield from program.twins
    for place, argument in enumerate(program.arguments):
        for other in islice(_variants(argument), 1, None):
            yield replace(program, arguments=(*program.arguments[:place], other, *program.arguments[place + 1 :]))
