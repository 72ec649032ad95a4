"""Why an answer may be wrong. A row with any of these reasons is `unsure`."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from ritornel.options import Options
from ritornel.rules.programs.coincidence import may_be_a_coincidence
from ritornel.rules.programs.concatenation import in_turn
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program
from ritornel.rules.programs.primitives import READERS
from ritornel.rules.programs.shapes import Detail, Shapes, Trait

SET_ASIDE = "this example was set aside as a slip"
BLANK_INPUT = "the input is blank"
NO_ANSWER = "the program does not apply"
UNLIKE_INPUTS = "the input is unlike every example"
UNLIKE_TARGETS = "the answer is unlike every target"
RIVAL_GIVES = "another program fits the examples as well, and gives "
DISPUTED = RIVAL_GIVES + "something else"
COINCIDENCE = "the examples are too few or too alike to rule out a coincidence"

_INPUT_TRAITS: tuple[Trait, ...] = "start", "digits"  # inputs vary more than targets, in ways that do not matter
_JOINING = "input", "constant", "concat", "upper", "lower", "proper"
#: A checksum this short is shared by countless texts, so it does not give a row away.
_CHECKSUM_VALUES = 1 << 24


class Grounds(Options):
    """What a model remembers of its examples in order to doubt an answer. It quotes none of them.

    Attributes:
        inputs: The shapes of each input that the program reads, by its number.
        targets: Those of the targets.
        slips: A checksum of the inputs of each example that was set aside.
        copied: Words of the program's own that every example's input has too, so that they may be copies.
        coincidence: Whether the program may fit its examples by chance.
    """

    inputs: dict[str, Shapes] = {}  # noqa: RUF012 - pydantic copies it
    targets: Shapes | None = None
    slips: tuple[int, ...] = ()
    copied: tuple[str, ...] = ()
    coincidence: bool = False

    @classmethod
    def of(cls, program: Program, examples: Examples, by_shape: bool = True) -> Self:
        missed = examples.missed(program)
        slips = tuple(checksums(examples.only(missed).inputs))
        if not by_shape:
            return cls(slips=slips)
        fitted = examples.only([row for row in range(len(examples)) if row not in missed])
        # A program that reads dates or numbers does not depend on how many digits they have.
        finest: Detail = "layout" if any(part.operation in READERS for part in program.parts()) else "lengths"
        copies = {part.parameter for part in _outside_readers(program) if part.operation == "input"}
        return cls(
            inputs={
                str(number): Shapes.of(fitted.inputs[number], "lengths" if number in copies else finest, _INPUT_TRAITS)
                for number in inputs_read(program, examples)
            },
            targets=None if _only_joins(program) else Shapes.of(fitted.targets, finest),
            slips=slips,
            copied=_copied_words(program, fitted),
            coincidence=may_be_a_coincidence(program, fitted),
        )

    def reasons(self, inputs: Sequence[Column], answers: Column, disputed: Iterable[int]) -> list[str]:
        """For each row the weightiest reason to doubt its answer, or an empty text."""
        reasons = [COINCIDENCE if self.coincidence else ""] * len(answers)
        for reason, rows in self._doubts(inputs, answers, disputed):
            for row in rows:
                reasons[row] = reason
        return reasons

    def _doubts(
        self, inputs: Sequence[Column], answers: Column, disputed: Iterable[int]
    ) -> Iterator[tuple[str, Iterable[int]]]:
        """The weightiest last."""
        yield DISPUTED, disputed
        if self.targets:
            yield UNLIKE_TARGETS, self.targets.unfamiliar(answers)
        if self.copied:
            texts = enumerate(_texts(inputs))
            yield UNLIKE_INPUTS, [row for row, text in texts if not all(word in text for word in self.copied)]
        blank = []
        for number, shapes in self.inputs.items():
            column = inputs[int(number)]
            unfamiliar = shapes.unfamiliar(column)
            blank += [row for row in unfamiliar if not str(column[row] or "").strip()]
            yield UNLIKE_INPUTS, unfamiliar
        if None in answers:
            yield NO_ANSWER, [row for row, answer in enumerate(answers) if answer is None]
        yield BLANK_INPUT, blank
        if self.slips:
            yield SET_ASIDE, [row for row, checksum in enumerate(checksums(inputs)) if checksum in self.slips]


def _only_joins(program: Program) -> bool:
    """Then an answer's shape follows from those of the inputs, which are judged already."""
    return all(part.operation in _JOINING for part in program.parts())


def _outside_readers(program: Program) -> Iterator[Program]:
    if program.operation not in READERS:
        yield program
        for argument in program.arguments:
            yield from _outside_readers(argument)


def _texts(inputs: Sequence[Column]) -> Iterator[str]:
    """Each row's cells together, in small letters."""
    return (" ".join(map(str, cells)).lower() for cells in zip(*inputs, strict=True))


def _copied_words(program: Program, examples: Examples) -> tuple[str, ...]:
    fixed = [part.parameter for part in in_turn(program) if part.operation == "constant"]
    words = {word for text in fixed if isinstance(text, str) for word in re.findall(r"\w{2,}", text.lower())}
    return tuple(sorted(word for word in words if all(word in text for text in _texts(examples.inputs))))


def checksums(inputs: Sequence[Column]) -> Iterator[int]:
    return (zlib.crc32(ascii(cells).encode()) % _CHECKSUM_VALUES for cells in zip(*inputs, strict=True))


def inputs_read(program: Program, examples: Examples) -> list[int]:
    """A program that reads none is taken to read all, since its answer may not hold for another sort of row."""
    names = {part.parameter for part in program.parts() if part.operation == "input"}
    numbers = list(range(len(examples.inputs)))
    return [number for number in numbers if number in names] or numbers
