"""Stretches that a target copies from an input, found again by what stands on either side of them, as in Flash Fill.

Enumeration would reach these too, but in a long cell only after very many others.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.proposals.patterns import SPELLINGS
from ritornel.rules.programs.proposals.pieces import UNUSUAL, Targets, step

_TOKEN = re.compile(r"[^\W_]+|[\W_]")
_CUT = 1.8  # the cost of cutting at the first or the last occurrence of a mark: a little less than taking a word
_FURTHER = 0.25  # more for each further occurrence, and for each further token of the mark
_LONGEST_MARK = 3  # tokens
_MOST_STRETCHES = 8


def substring_pieces(text: Found, targets: Targets) -> Iterator[Found]:
    for row in targets.leads(text[0])[:1]:
        cell = text[0][row]
        for start, end in _copied(cell, targets.column[row]):
            for piece in *_as_word(text, row, cell[start:end]), *_cut_out(text, row, start, end):
                if piece[0][row] == cell[start:end]:
                    spelled = (spelling(piece) for spelling in SPELLINGS)
                    yield from [own for own in spelled if targets.have(own[0])][:1]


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
    cell = text[0][row]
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


def _cost(mark: str, occurrence: int) -> float:
    cost = _CUT + _FURTHER * (abs(occurrence) - 1)
    if mark.isspace():  # spaces stand inside fields too
        cost += UNUSUAL
    else:
        cost += _FURTHER * (len(_TOKEN.findall(mark.strip())) - 1)
    return cost + UNUSUAL if occurrence < -1 else cost
