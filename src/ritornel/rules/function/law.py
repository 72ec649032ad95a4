"""The law that what follows a marker is a function of what precedes it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, either, quoted
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.evidence import broken_lines
from ritornel.rules.function.answer import Answer, following
from ritornel.rules.function.counts import counts_by_context
from ritornel.rules.function.layout import cut
from ritornel.rules.function.numerals import BLANK, PADDING, Spelling
from ritornel.rules.function.operands import Fixed, restored_operand, stored_operand
from ritornel.rules.function.shape import Context, Shape
from ritornel.rules.programs.language import Program, Run, TooLongError
from ritornel.rules.programs.storage import restore, store
from ritornel.rules.programs.wording import describe
from ritornel.rules.spelled_lines import Line

_MOST_SHOWN = 40  # symbols of an answer, in a reason
_NAMES = "xyz"  # of the operands, if there are no more

_Read = tuple["_Read", Symbol] | None  # the symbols so far, the last one first: a step copies none of them


class _Asking(NamedTuple):
    context: Context
    read: _Read


class _Answering(NamedTuple):
    spelling: Spelling  # empty if the question has no answer
    done: int
    fault: str = ""  # why it has none


@dataclass(frozen=True, eq=False)
class FunctionLaw(Law):
    """The program runs once for a line, at its marker. So a question without an answer breaks the law after that."""

    kind = "function"
    counts_keep_to_it = False

    shape: Shape
    program: Program  # whose inputs are the operands that are not fixed
    answer: Answer
    description_bits: float
    # What the data has shown of its questions.
    has_free_operands: bool = False  # nothing in them is left for another law to say, but perhaps their lengths
    has_random_operands: bool = False  # nor for a predictor to learn; and their lengths vary
    uses: int = 0  # the training lines that keep it

    @property
    def suffices(self) -> bool:
        return self.has_random_operands

    @property
    def has_memory(self) -> bool:
        return True

    @property
    def compares_names(self) -> bool:
        return any(operand.kind == "[t" and operand.alphabet is None for operand in self.shape.operands)

    @property
    def bits(self) -> float:
        return self.description_bits

    def start(self) -> _Asking:
        return _Asking(Context(), None)

    def step(self, place: _Asking | _Answering, symbol: Symbol) -> _Asking | _Answering | None:
        if isinstance(place, _Answering):
            done = following(place.spelling, place.done).get(symbol)
            if done is None:
                return None
            return self.start() if symbol == END else _Answering(place.spelling, done)
        context = self.shape.step(place.context, symbol)
        if context is None:
            return None
        read = place.read, symbol
        return _Asking(context, read) if context.field < len(self.shape.marks) else self._answering(_in_order(read))

    def takes(self, line: Line) -> bool:
        return self.after_all(self.start(), (*line, END)) is not None

    def _answering(self, question: Line) -> _Answering:
        fields = (cut(question, self.shape.marks) or [])[:-1]
        values = []
        widths = []
        for operand, field, name in zip(self.shape.operands, fields, self._names, strict=True):
            if isinstance(operand, Fixed):
                continue
            try:
                values.append([operand.value(field)])
            except ValueError as fault:
                return _Answering([], 0, f"{name} {fault}")
            widths.append(sum(map(self.answer.numerals.takes, field)) if self.answer.as_wide_as_operands else 0)
        try:
            (value,) = Run(values.__getitem__, rows=1)(self.program)
            return _Answering(self.answer.spelling(value, max(widths)), 0)
        except TooLongError:
            return _Answering([], 0, "it would take too long to work out")
        except ValueError:
            return _Answering([], 0, "it has no value here")

    def expected(self, place: _Asking | _Answering) -> Expected:
        if isinstance(place, _Answering):
            return Expected(frozenset(following(place.spelling, place.done)))
        return self.shape.expected(place.context)

    def demand(self, place: _Asking | _Answering, symbol: Symbol) -> str:  # noqa: ARG002
        if isinstance(place, _Asking):
            return f"A sequence is {self._layout_words}. Here that needs {self.shape.expected_words(place.context)}"
        opening = f"The answer after {quoted(self.shape.marks[-1])} is {self._function_words}"
        if place.fault:
            return f"{opening}. There is none, since {place.fault}, so nothing may follow"
        needed = either(map(quoted, following(place.spelling, place.done)))
        return f"{opening}, which is {_shown(place.spelling, self.answer)}. Here that needs {needed}"

    @cached_property
    def _names(self) -> list[str]:
        """Of each operand. A fixed one has none."""
        count = sum(not isinstance(operand, Fixed) for operand in self.shape.operands)
        names = iter(_NAMES if count <= len(_NAMES) else [f"x{number}" for number in range(1, count + 1)])
        return ["" if isinstance(operand, Fixed) else next(names) for operand in self.shape.operands]

    @cached_property
    def _function_words(self) -> str:
        return describe(self.program, dict(enumerate(filter(None, self._names))))

    @cached_property
    def _layout_words(self) -> str:
        parts = []
        marks: list[str] = []  # since the last operand
        for name, mark in zip(self._names, self.shape.marks, strict=True):
            if name:
                parts += [_in_one_piece(marks), name] if marks else [name]
                marks = []
            marks.append(mark)
        return f"{', '.join([*parts, _in_one_piece(marks)])} and the answer"

    def explain(self) -> Explanation:
        marker = quoted(self.shape.marks[-1])
        summary = [
            f"What follows {marker} is a function of what precedes it.",
            f"A sequence is {self._layout_words}.",
            *(f"{name} is {own.words}." for name, own in zip(self._names, self.shape.operands, strict=True) if name),
            f"The answer is written as {self.answer.words}.",
        ]
        return Explanation(self.kind, summary, [Clause(f"The answer is {self._function_words}.", self.uses)])

    def tallied(self, corpus: Corpus) -> Self:
        return replace(self, uses=int((~broken_lines(Rule([self]), corpus.with_ends())).sum()))

    def counts(self, corpus: Corpus) -> Storable:
        return counts_by_context(self.shape, corpus, self.bits)

    def config(self) -> dict[str, Any]:
        return {
            "marks": list(self.shape.marks),
            "operands": list(map(stored_operand, self.shape.operands)),
            "steps": [[*context, role] for context, role in self.shape.steps],
            "program": store(self.program),
            "answer": asdict(self.answer),
            "bits": self.bits,
            "has_free_operands": self.has_free_operands,
            "has_random_operands": self.has_random_operands,
            "uses": self.uses,
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        marks = tuple(config["marks"])
        operands = list(map(restored_operand, config["operands"]))
        steps = [(Context(int(field), last, bool(blank)), role) for field, last, blank, role in config["steps"]]
        inputs = sum(not isinstance(operand, Fixed) for operand in operands)
        steps_fit = all(
            context.field in range(len(marks)) and {type(context.last_role), type(role)} <= {str, int}
            for context, role in steps
        )
        if not (inputs and steps_fit and len(marks) == len(operands) and vocabulary.ids.keys() >= set(marks)):
            raise ValueError("the marks and operands of its function law do not fit each other")
        return cls(
            Shape(marks, operands, steps),
            restore(config["program"], range(inputs)),
            Answer.restore(config["answer"]),
            float(config["bits"]),
            bool(config["has_free_operands"]),
            bool(config["has_random_operands"]),
            int(config["uses"]),
        )


def _in_order(read: _Read) -> Line:
    symbols = []
    while read is not None:
        read, symbol = read
        symbols.append(symbol)
    return tuple(reversed(symbols))


def _in_one_piece(marks: Sequence[str]) -> str:
    return quoted(("" if all(len(mark) == 1 for mark in marks) else " ").join(marks))


def _shown(spelling: Sequence[Symbol | None], answer: Answer) -> str:
    symbols = [own if isinstance(own, str) else "…" for own in spelling[:-1] if own is not PADDING]
    if len(symbols) > _MOST_SHOWN:
        symbols[_MOST_SHOWN:] = ["…"]
    is_text = answer.numerals.base is not None or BLANK in symbols
    return quoted(("" if is_text else " ").join(symbols).strip()) if symbols else "empty"
