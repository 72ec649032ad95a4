"""Why an answer may be wrong. A row with any of these reasons is `unsure`."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from ritornel.options import Options
from ritornel.rules.programs.coincidence import may_be_a_coincidence
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.excerpts import Excerpt
from ritornel.rules.programs.impossible import Moment, impossible, moments_at_risk
from ritornel.rules.programs.language import Column, Program
from ritornel.rules.programs.primitives import READERS
from ritornel.rules.programs.shapes import Detail, Shapes, Trait

SET_ASIDE = "this example was set aside as a slip"
BLANK_INPUT = "the input is blank"
NO_ANSWER = "the program does not apply"
UNLIKE_INPUTS = "the input is unlike every example"
UNLIKE_TARGETS = "the answer is unlike every target"
IMPOSSIBLE = "the answer is no possible date or time"
CUTS_A_WORD = "the answer is cut out of a word, and no target is"
OTHER_NEIGHBOUR = "the answer leaves out a word that no example does"
UNVARIED = "an input differs that is the same in every example"
RIVAL_GIVES = "another program fits the examples as well, and gives "
DISPUTED = RIVAL_GIVES + "something else"
COINCIDENCE = "the examples are too few or too alike to rule out a coincidence"

_INPUT_TRAITS: tuple[Trait, ...] = "start", "digits"  # inputs vary more than targets, in ways that do not matter
_JOINING = "input", "constant", "concat", "upper", "lower", "proper"
_TWO_WORDS = re.compile(r"[^\W\d_] [^\W\d_]")
#: A checksum this short is shared by countless texts, so it does not give a row away.
_CHECKSUM_VALUES = 1 << 24


class Grounds(Options):
    """What a model remembers of its examples in order to doubt an answer. It quotes none of them.

    Attributes:
        inputs: The shapes of each input that the program reads, by its number.
        targets: Those of the targets.
        slips: A checksum of the inputs of each example that was set aside.
        copied: Words of the program's own that every example's input has too, so that they may be copies.
        unvaried: A checksum of each input that is the same in every example, and may decide the program's constants.
        moments: What every target has, and the program may get wrong by treating it as a text or as numbers.
        excerpt: How the targets are cut out of an input, if they are.
        coincidence: Whether the program may fit its examples by chance.
    """

    inputs: dict[str, Shapes] = {}  # noqa: RUF012 - pydantic copies it
    targets: Shapes | None = None
    slips: tuple[int, ...] = ()
    copied: tuple[str, ...] = ()
    unvaried: dict[str, int] = {}  # noqa: RUF012
    moments: tuple[Moment, ...] = ()
    excerpt: Excerpt | None = None
    coincidence: bool = False

    @classmethod
    def of(cls, program: Program, examples: Examples, by_shape: bool = True, numeric: bool = False) -> Self:
        """`numeric` says that the target's cells are numbers, and not texts."""
        missed = examples.missed(program)
        slips = tuple(checksums(examples.only(missed).inputs))
        if not by_shape:
            return cls(slips=slips)
        fitted = examples.only([row for row in range(len(examples)) if row not in missed])
        operations = {part.operation for part in program.parts()}
        # A program that reads dates or numbers does not depend on how many digits they have.
        finest: Detail = "layout" if operations & READERS else "lengths"
        shapes = {
            str(number): _input_shapes(program, number, fitted.inputs[number], finest)
            for number in inputs_read(program, examples)
        }
        if numeric or "write_number" in operations:
            finest = "numerals"
        return cls(
            inputs=shapes,
            targets=None if _only_joins(program) else Shapes.of(fitted.targets, finest),
            slips=slips,
            copied=_copied_words(program, fitted),
            unvaried=_unvaried(program, fitted),
            moments=moments_at_risk(program, fitted.targets),
            excerpt=Excerpt.of(inputs_read(program, examples), fitted),
            coincidence=may_be_a_coincidence(program, fitted),
        )

    def inputs_named(self) -> set[str]:
        return {*self.inputs, *self.unvaried, *([str(self.excerpt.input)] if self.excerpt else [])}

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
        if self.excerpt:
            yield OTHER_NEIGHBOUR, self.excerpt.beside_other_words(inputs[self.excerpt.input], answers)
            yield CUTS_A_WORD, self.excerpt.in_a_word(inputs[self.excerpt.input], answers)
        for word in self.copied:
            copy = _as_a_start(word)
            yield UNLIKE_INPUTS, [row for row, text in enumerate(_texts(inputs)) if not copy.search(text)]
        for number, known in self.unvaried.items():
            yield UNVARIED, [row for row, own in enumerate(checksums([inputs[int(number)]])) if own != known]
        blank = []
        for number, shapes in self.inputs.items():
            column = inputs[int(number)]
            unfamiliar = shapes.unfamiliar(column)
            blank += [row for row in unfamiliar if not str(column[row] or "").strip()]
            yield UNLIKE_INPUTS, unfamiliar
        for moment in self.moments:
            yield IMPOSSIBLE, impossible(moment, answers)
        if None in answers:
            yield NO_ANSWER, [row for row, answer in enumerate(answers) if answer is None]
        yield BLANK_INPUT, blank
        if self.slips:
            yield SET_ASIDE, [row for row, checksum in enumerate(checksums(inputs)) if checksum in self.slips]


def _only_joins(program: Program) -> bool:
    """Then an answer's shape follows from those of the inputs, which are judged already."""
    return all(part.operation in _JOINING for part in program.parts())


def _input_shapes(program: Program, number: int, column: Column, finest: Detail) -> Shapes:
    """In the detail that matters for what the program does with this input."""
    if all(step.operation == "read_number" and step.arguments[1].parameter == "." for step in _uses(program, number)):
        finest = "numerals"
    if any(part.operation == "input" and part.parameter == number for part in _outside_readers(program)):
        finest = "lengths"
    is_prose = all(isinstance(cell, str) for cell in column) and any(map(_TWO_WORDS.search, column))
    if is_prose and program.operation == "concat" and _only_joins(program):
        return Shapes.of(column, "filled", ())
    shapes = Shapes.of(column, finest, (*_INPUT_TRAITS, "thousands"))
    # Examples that never part their thousands do not show whether the answer should.
    writes_numbers = any(part.operation == "write_number" for part in program.parts())
    is_open = writes_numbers and shapes.traits.get("thousands") == str(False)
    return shapes if is_open else Shapes.of(column, finest, _INPUT_TRAITS)


def _uses(program: Program, number: int) -> Iterator[Program]:
    """The steps that take this input."""
    for part in program.parts():
        if any(argument.operation == "input" and argument.parameter == number for argument in part.arguments):
            yield part


def _outside_readers(program: Program) -> Iterator[Program]:
    if program.operation not in READERS:
        yield program
        for argument in program.arguments:
            yield from _outside_readers(argument)


def _texts(inputs: Sequence[Column]) -> Iterator[str]:
    """Each row's cells together, in small letters."""
    return (" ".join(map(str, cells)).lower() for cells in zip(*inputs, strict=True))


def _own_words(program: Program) -> set[str]:
    """Those that it spells out in its answers, in small letters."""
    joined = [argument for part in program.parts() if part.operation == "concat" for argument in part.arguments]
    fixed = [part.parameter for part in [program, *joined] if part.operation == "constant"]
    return {word for text in fixed if isinstance(text, str) for word in re.findall(r"\w+", text.lower())}


def _as_a_start(word: str) -> re.Pattern[str]:
    """So that "sen" is found in "senate", and not in "jensen"."""
    return re.compile(rf"(?<![^\W\d_]){re.escape(word)}" if word.isalpha() else re.escape(word))


def _copied_words(program: Program, examples: Examples) -> tuple[str, ...]:
    words = (word for word in _own_words(program) if len(word) > 1)
    return tuple(sorted(word for word in words if all(map(_as_a_start(word).search, _texts(examples.inputs)))))


def _unvaried(program: Program, examples: Examples) -> dict[str, int]:
    """The user named each input for a reason, and examples that agree in one cannot show what it does."""
    read = inputs_read(program, examples)
    has_words = bool(_own_words(program))
    return {
        str(number): next(checksums([column]))
        for number, column in enumerate(examples.inputs)
        if len(set(column)) == 1 < len(examples) and (number not in read or has_words)
    }


def checksums(inputs: Sequence[Column]) -> Iterator[int]:
    return (zlib.crc32(ascii(cells).encode()) % _CHECKSUM_VALUES for cells in zip(*inputs, strict=True))


def inputs_read(program: Program, examples: Examples) -> list[int]:
    """A program that reads none is taken to read all, since its answer may not hold for another sort of row."""
    names = {part.parameter for part in program.parts() if part.operation == "input"}
    numbers = list(range(len(examples.inputs)))
    return [number for number in numbers if number in names] or numbers
