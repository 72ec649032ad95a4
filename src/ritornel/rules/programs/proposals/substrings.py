"""Stretches that a target copies from an input, found again by their surroundings, shape or place, as in Flash Fill.

Enumeration would reach these too, but in a long cell only after very many others.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.primitives.texts import RUNS
from ritornel.rules.programs.proposals.patterns import SPELLINGS
from ritornel.rules.programs.proposals.pieces import TIE, UNUSUAL, Targets, step

_TOKEN = re.compile(r"[^\W_]+|[\W_]")
_ENTITY = re.compile("&#?[a-zA-Z0-9]+;")
_SEPARATOR = re.compile(r" ?(?:[,;|\t/\\]|\r?\n) ?| - ")
_FIELD = 2.3  # the cost of the second field: a little less than that of the second word
_BRACKETS = "()", "[]", "{}", '""', "“”"
_CUT = 1.8  # the cost of cutting at the first or the last occurrence of a mark: a little less than taking a word
_RUN = 2.4  # the same at a run of digits or letters: a little more than at a space
_WITH_MARKS = 1  # more, for what stops short of the run, and so takes in the marks beside it
_FURTHER = 0.25  # more for each further occurrence, and for each further token of the mark
_LONGEST_MARK = 3  # tokens
_MOST_STRETCHES = 8
_SHAPE = 2.9  # the cost of the first part that has a shape: more than one cut, and less than two
_LONGEST_SHAPE = 12  # runs and marks
_POSITION = 2.5  # the cost of counting characters from one end of a code of fixed length
_SHORTEST_COUNTED = 2  # characters; a single one is too often there by chance


def substring_pieces(text: Found, targets: Targets) -> Iterator[Found]:
    if any(_ENTITY.search(cell) for cell in text[0]):
        yield step("unescape", _CUT, text)
    for row in targets.leads(text[0])[:1]:
        cell = text[0][row]
        for start, end in _copied(cell, targets.column[row]):
            for piece in (
                *_as_word(text, row, cell[start:end]),
                *_as_field(text, row, start, end),
                *_in_brackets(text, row, start, end),
                *_by_shape(text, cell[start:end]),
                *_cut_out(text, row, start, end),
            ):
                if piece[0][row] == cell[start:end]:
                    spelled = (spelling(piece) for spelling in SPELLINGS)
                    yield from [own for own in spelled if targets.have(own[0])][:1]
        yield from (piece for piece in _by_position(text, row, targets.column[row]) if targets.have(piece[0]))


def _copied(cell: str, target: str) -> list[tuple[int, int]]:
    """Where the cell has the longest runs of the target's tokens, in any letter case, without marks at their ends."""
    tokens = list(_TOKEN.finditer(cell))
    own = [token[0].lower() for token in tokens]
    wanted = _TOKEN.findall(target.lower())
    spans = []
    for _ in range(_MOST_STRETCHES):
        first, place, size = SequenceMatcher(None, own, wanted, autojunk=False).find_longest_match()
        words = [token for token in tokens[first : first + size] if token[0].isalnum()]
        if words:
            spans += [(words[0].start(), words[-1].end()), (tokens[first].start(), tokens[first + size - 1].end())]
        wanted[place : place + size] = [""] * size
    return list(dict.fromkeys(spans))


def _as_word(text: Found, row: int, stretch: str) -> Iterator[Found]:
    """By its place among the words, from the nearer end."""
    words = step("whole_words", 1, text)
    own = words[0][row]
    for index in (index for index, word in enumerate(own) if word == stretch):
        place = min(index + 1, index - len(own), key=abs)
        yield step("item", 1 + UNUSUAL * (abs(place) - 1), words, place)


def _as_field(text: Found, row: int, start: int, end: int) -> Iterator[Found]:
    """By its place among the fields, if the same separator stands on both sides. A field may have several words."""
    cell = text[0][row]
    separator = _SEPARATOR.match(cell, end)
    if separator and cell.endswith(separator[0], 0, start):
        fields = step("split", 0, text, separator[0])
        for place in cell.count(separator[0], 0, start) + 1, -cell.count(separator[0], end) - 1:
            yield step("item", _FIELD + _FURTHER * (abs(place) - 2) + (TIE if place < 0 else 0), fields, place)


def _in_brackets(text: Found, row: int, start: int, end: int) -> Iterator[Found]:
    """Between a bracket and its partner, which cost as one mark."""
    cell = text[0][row]
    pair = cell[start - 1 : start] + cell[end : end + 1]
    if pair in _BRACKETS:
        for rest in _cuts("after", text, row, start, [pair[0]]):
            yield step("before", TIE, rest, pair[1], 1)


def _by_shape(text: Found, stretch: str) -> Iterator[Found]:
    """As the first or last part that looks like it. Words alone have no shape to speak of."""
    exact = re.sub("[0-9]", "9", re.sub(r"[^\W\d_]+", _letters_shape, stretch))
    layout = re.sub(r"([9a])\1+", r"\1", exact.replace("A", "a"))
    if len(layout) > _LONGEST_SHAPE or stretch != stretch.strip(" ,;"):
        return
    options = [("laid_out", layout, 0.0)] if "9" in layout and len(layout) > 1 else []
    if "9" in exact or "AA" in exact:
        options.append(("shaped", exact, _FURTHER))
    for name, shape, cost in options:
        parts = step(name, _SHAPE + cost, text, shape)
        for place, further in (1, 0), (-1, TIE), (2, 2 * UNUSUAL):
            yield step("item", further, parts, place)


def _letters_shape(run: re.Match[str]) -> str:
    return "A" * len(run[0]) if re.fullmatch("[A-Z]+", run[0]) else "a"


def _by_position(text: Found, row: int, target: str) -> Iterator[Found]:
    """The target's words and numbers, where they are parts of a code that is as long in every row."""
    cell = text[0][row]
    if len({len(other) for other in text[0] if other}) > 1 or len(set(text[0])) < 2:
        return
    for word in dict.fromkeys(re.findall(r"[^\W_]+", target)[:_MOST_STRETCHES]):
        if len(word) < _SHORTEST_COUNTED or word in _TOKEN.findall(cell):
            continue
        for start in (place for place in range(len(cell)) if cell.startswith(word, place)):
            if start == 0:
                yield step("take", _POSITION, text, len(word))
            elif start + len(word) == len(cell):
                yield step("take", _POSITION, text, -len(word))
            else:
                yield step("take", _POSITION, step("drop", UNUSUAL, text, start), len(word))


def _cut_out(text: Found, row: int, start: int, end: int) -> Iterator[Found]:
    """Either end is cut first, and the other is counted from it."""
    cell = text[0][row]
    left = _TOKEN.findall(cell[:start])
    right = _TOKEN.findall(cell[end:])
    lefts = ["".join(left[-size:]) for size in range(1, min(len(left), _LONGEST_MARK) + 1)]
    rights = ["".join(right[:size]) for size in range(1, min(len(right), _LONGEST_MARK) + 1)]
    for rest in _cuts("after", text, row, start, lefts):
        yield from _cuts("before", rest, row, end - start, rights)
    for rest in _cuts("before", text, row, end, rights) if lefts and rights else ():
        yield from _cuts("after", rest, row, start, lefts)


def _cuts(side: str, text: Found, row: int, place: int, marks: list[str]) -> Iterator[Found]:
    """What lies on one `side` of a mark that touches this place in the row. With no marks, the text ends there."""
    if not marks:
        yield text
        return
    cell = text[0][row]
    yield from _at_runs(side, text, cell, place)
    for mark in marks:
        # A word is a landmark only if it recurs in every row, and a mark if most do.
        absent = [other for other in text[0] if other and mark not in other]
        recurs_in_all = not absent and len(text[0]) > 1
        if 2 * len(absent) > len(text[0]) or (re.search(r"\w", mark) and not recurs_in_all):
            break
        opening = place - len(mark) if side == "after" else place
        skipped = cell.count(mark, 0, opening)
        for occurrence in skipped + 1, skipped - cell.count(mark):
            if occurrence:
                yield step(side, _cost(mark, occurrence), text, mark, occurrence)


def _at_runs(side: str, text: Found, cell: str, place: int) -> Iterator[Found]:
    """The same, where a run of digits or of letters begins or ends there."""
    at_start, at_end = ("from", "after") if side == "after" else ("before", "through")
    for characters, pattern in RUNS.items():
        spans = [run.span() for run in pattern.finditer(cell)]
        for index, (start, end) in enumerate(spans):
            if place not in (start, end):
                continue
            way = at_start if place == start else at_end
            cost = _RUN if way in ("from", "through") else _RUN + _WITH_MARKS
            for occurrence in index + 1, index - len(spans):
                further = _FURTHER * (abs(occurrence) - 1) + (UNUSUAL if occurrence < -1 else 0)
                yield step("beside", cost + further, text, way, occurrence, characters)


def _cost(mark: str, occurrence: int) -> float:
    cost = _CUT + _FURTHER * (abs(occurrence) - 1)
    if mark.isspace():  # spaces stand inside fields too
        cost += UNUSUAL
    else:
        cost += _FURTHER * (len(_TOKEN.findall(mark.strip())) - 1)
    return cost + UNUSUAL if occurrence < -1 else cost
