"""Marks are the symbols that nearly every line has equally often, and in the same order. They cut it into fields."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from ritornel.rules.spelled_lines import Line

Marks = tuple[str, ...]  # in the order in which they come. The last is the marker, which the answer follows
Fields = list[Line]  # one before each mark, and then the answer

Item = TypeVar("Item", bound=Hashable)

_MOST = 0.75  # of the lines. A tenth may be damaged, and a small sample may have more than its share
_MOST_MARKERS = 2  # that are tried
_MOST_MARKS = 24
_SLIPS = 2  # answers that may contradict another, however few questions recur
FEWEST_QUESTIONS = 8  # that differ; some program fits any fewer


def usual(items: Sequence[Item]) -> Item | None:
    """That which most of them are, if any is."""
    commonest = Counter(items).most_common(1)
    return commonest[0][0] if commonest and are_most(commonest[0][1], len(items)) else None


def are_most(some: int, among: int) -> bool:
    return some >= _MOST * among


def cut(line: Line, marks: Marks) -> Fields | None:
    """None unless the question has just these marks."""
    fields = []
    start = 0
    for mark in marks:
        try:
            end = line.index(mark, start)
        except ValueError:
            return None
        fields.append(line[start:end])
        start = end + 1
    if any(mark in field for field in fields for mark in marks):
        return None
    return [*fields, line[start:]]


def cut_all(lines: Iterable[Line], marks: Marks) -> list[Fields]:
    return [fields for fields in (cut(line, marks) for line in lines) if fields]


def layouts(lines: Sequence[Line]) -> Iterator[Marks]:
    """The likeliest first. A question is cut at all its marks, or is kept whole, as a list of three numbers is."""
    tried = 0
    for marker, times in _markers(lines):
        whole = (marker,) * times
        rows = cut_all(lines, whole)
        if not _may_be_a_function(rows):
            continue
        questions = [line[: len(line) - len(fields[-1])] for line in lines if (fields := cut(line, whole))]
        steady = _steady_symbols(questions)
        marks = usual([tuple(s for s in question if isinstance(s, str) and s in steady) for question in questions])
        if marks and marks != whole and len(marks) <= _MOST_MARKS and cut_all(lines, marks):
            yield marks
        yield whole
        tried += 1
        if tried == _MOST_MARKERS:
            return


def _steady_symbols(lines: Sequence[Line]) -> dict[str, int]:
    """Those that most lines have equally often, and how often."""
    lines_with = Counter(pair for line in lines for pair in Counter(line).items())
    return {s: times for (s, times), count in lines_with.items() if isinstance(s, str) and are_most(count, len(lines))}


def _markers(lines: Sequence[Line]) -> list[tuple[str, int]]:
    """With how often each comes. Those that come once are likelier, and of those the last."""
    steady = _steady_symbols(lines)
    places = defaultdict(list)
    for line in lines:
        last_places = {symbol: place for place, symbol in enumerate(line, -len(line)) if symbol in steady}
        for symbol, place in last_places.items():
            places[symbol].append(place)
    markers = [(symbol, times) for symbol, times in steady.items() if times <= _MOST_MARKS]
    return sorted(markers, key=lambda pair: (pair[1] > 1, -sum(places[pair[0]]) / len(places[pair[0]])))


def _may_be_a_function(rows: Sequence[Fields]) -> bool:
    """Whether questions and answers vary, and a question that recurs mostly gets the same answer."""
    answers_to: dict[tuple[Line, ...], Counter[Line]] = defaultdict(Counter)
    for *question, answer in rows:
        answers_to[tuple(question)][tuple(symbol for symbol in answer if symbol != "0")] += 1  # which may be padding
    repeats = len(rows) - len(answers_to)
    contradictions = sum(answers.total() - max(answers.values()) for answers in answers_to.values())
    is_constant = usual([fields[-1] for fields in rows]) is not None
    return len(answers_to) >= FEWEST_QUESTIONS and contradictions <= _SLIPS + repeats / 2 and not is_constant
