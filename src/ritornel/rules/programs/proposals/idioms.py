"""Common things to do to a text that take too many steps for enumeration."""

import re
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import permutations, product

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.proposals.patterns import SPELLINGS
from ritornel.rules.programs.proposals.pieces import TIE, UNUSUAL, Targets, priced, step

_IDIOM = 3.5  # its cost: more than a word, and less than all the words joined
_FEWEST_DIGITS = 9  # of a telephone number or a code; a date has eight
_LONGEST_START = 8  # letters that are kept of a word
_FILLERS = " ._-*0"
_JOINTS = " ", "_", "-", ".", ""
_ELLIPSES = "...", "…"


def idiom_pieces(inputs: Sequence[Found], targets: Targets) -> Iterator[Found]:
    """Only those that every target has, or the first letters of some word would always seem to fit."""
    found = list(_first_filled(inputs))
    for text in inputs:
        found += [*_regrouped(text, targets), *_recased(text), *_starts(text)]
        found += [*_padded(text, targets), *_shortened(text, targets)]
    for column, program in found:
        pairs = zip(column, targets.column, strict=True)
        if all(piece and piece in target for piece, target in pairs if target):
            yield column, program


def _regrouped(text: Found, targets: Targets) -> Iterator[Found]:
    """A telephone number's digits, where the inputs have them between different marks. They count from the end."""
    digits = step("join", 0, step("digits", 0, text), "")
    layouts = {re.sub("[0-9]+", "9", cell) for cell in text[0] if cell}
    if len(layouts) < 2 or any(re.search(r"[^\W\d]|:", layout) for layout in layouts):
        return
    if any(0 < len(own) < _FEWEST_DIGITS for own in digits[0]):
        return
    for row in targets.leads(text[0])[:1]:
        own = digits[0][row]
        parts: list[Found | str] = []
        start = 0
        for mark, run in re.findall("([^0-9]*)([0-9]+)", targets.column[row]):
            place = own.find(run, start)
            if place >= 0:
                start = place + len(run)
                parts += [mark, step("take", 0, step("take", 0, digits, place - len(own)), len(run))]
        if parts:
            yield priced(reduce(partial(step, "concat", 0), filter(None, parts[1:])), _IDIOM)  # type: ignore[arg-type]


def _recased(text: Found) -> Iterator[Found]:
    """Names in code, from camelCase or into it."""
    if any(re.search("[a-z][A-Z]", cell) for cell in text[0]):
        parted = step("part_words", 0, text)
        joined = [parted, *(step("join", TIE, step("words", 0, parted), joint) for joint in _JOINTS)]
        for name, spelling in product(joined, (*SPELLINGS, partial(step, "proper", UNUSUAL))):
            spelled = spelling(name)
            yield priced(spelled, _IDIOM + spelled[1].cost)
    pascal = step("join", 0, step("words", 0, step("proper", 0, text)), "")
    camel = step("concat", 0, step("lower", 0, step("take", 0, pascal, 1)), step("drop", 0, pascal, 1))
    if all(re.search("[a-z][A-Z]", name) for name in camel[0] if name):
        yield priced(camel, _IDIOM + 2 * UNUSUAL)


def _starts(text: Found) -> Iterator[Found]:
    """The first letters of the first or the last word, as in a login."""
    for place in 1, -1:
        word = step("item", 0, step("whole_words", 0, text), place)
        longest = max(len(cell or "") for cell in word[0])
        for size, spelling in product(range(2, min(longest, _LONGEST_START + 1)), SPELLINGS):
            start = spelling(step("take", 0, word, size))
            yield priced(start, _IDIOM + UNUSUAL + start[1].cost)


def _padded(text: Found, targets: Targets) -> Iterator[Found]:
    """Filled up to a width, on either side."""
    if len(set(map(len, text[0]))) < 2:
        return
    row = min(range(len(text[0])), key=lambda row: (not text[0][row], len(text[0][row])))
    cell = text[0][row]
    for filler, is_left in product(_FILLERS, (False, True)):
        run = f"{re.escape(filler)}{{2,}}"
        found = re.search(run + re.escape(cell) if is_left else re.escape(cell) + run, targets.column[row])
        if found:
            missing = step("subtract", 0, len(found[0]), step("length", 0, text))
            filling = step("repeat", 0, filler, missing)
            yield priced(step("concat", 0, *((filling, text) if is_left else (text, filling))), _IDIOM + UNUSUAL)


def _shortened(text: Found, targets: Targets) -> Iterator[Found]:
    """Cut off with an ellipsis, if it is too long."""
    for mark in _ELLIPSES:
        for size in {len(target) - len(mark) for target in targets.column if target.endswith(mark)}:
            cut = step("concat", 0, step("take", 0, text, size), mark)
            for longest in size, size + len(mark):
                is_long = step("greater", 0, step("length", 0, text), longest)
                yield priced(step("if", 0, is_long, cut, text), 2 * _IDIOM)


def _first_filled(inputs: Sequence[Found]) -> Iterator[Found]:
    """One input, or another where that is empty."""
    for first, second in permutations(inputs, 2):
        if "" in first[0] and any(first[0]):
            yield priced(step("if", 0, step("equal", 0, first, ""), second, first), _IDIOM + 2 * UNUSUAL)
