"""Which of the values that a pattern misses are variety, to be learned after all, and which are scattered slips."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ritornel.rules.export.expressions import Expression
from ritornel.rules.export.positions import START, PositionAutomaton, Positions
from ritornel.rules.pattern.classes import kinds, marks_in
from ritornel.rules.pattern.rarity import are_varied, framed

_RECURRING = 3  # distinct values of one form
_RECURRING_SLIP = 20  # the same, where they look like the rest: a dropped digit is the commonest slip of all
# Among many slips some are alike by chance. So a form must have this share of the missed values, or of all values.
_SHARE_OF_MISSED = 0.2
_SHARE_OF_ALL = 0.01
_REPEATED_IN_A_TAIL = 2  # forms that came more than once
_FEW_LENGTHS = 3  # a column with no more is of codes or dates, which have formats and no tail
_MOST_SHOWN = 40  # values of one form, which are enough to fit it
_LONG_WORD = re.compile("[0aA]{4,}")


def variety(pattern: Expression, matched: Sequence[str], missed: Sequence[str]) -> list[str]:
    """Those of the `missed` whose form recurs, and the rest of a tail of several rare forms."""
    outlines = set(map(_outline, matched))
    forms = _forms(pattern, _without_fillers(matched, missed))
    enough = min(_SHARE_OF_MISSED * len(set(missed)), _SHARE_OF_ALL * (len(matched) + len(missed)))
    learned = []
    rare = []
    repeated = 0
    for texts in forms:
        unlike = [text for text in texts if _outline(text) not in outlines]
        if len(texts) >= enough and (len(unlike) >= _RECURRING or len(texts) >= _RECURRING_SLIP):
            learned += texts[:_MOST_SHOWN]
        else:
            rare += unlike
        if len(unlike) > max(1, enough / 2):  # half as many will do, since several forms must show it
            repeated += 1
    is_free = len(set(map(len, matched))) > _FEW_LENGTHS
    if rare and is_free and (repeated >= _REPEATED_IN_A_TAIL or are_varied(matched)):
        learned += _in_frame(matched, rare)[:_MOST_SHOWN]
    return learned


def _without_fillers(matched: Sequence[str], missed: Sequence[str]) -> list[str]:
    """Bare words such as NULL and unknown stand for no value, in a column that has no others."""
    has_words = any(map(str.isalpha, matched))
    return [text for text in missed if has_words or not text.isalpha()]


def _forms(pattern: Expression, missed: Sequence[str]) -> list[list[str]]:
    """The distinct texts, grouped by how they leave the pattern."""
    automaton = PositionAutomaton(pattern)
    forms = defaultdict(list)
    for text in dict.fromkeys(missed):
        forms[_departure(automaton, text)].append(text)
    return list(forms.values())


def _departure(automaton: PositionAutomaton, text: str) -> tuple[Positions, str]:
    """What the pattern expects where the text leaves it, and the kind of character that comes, if any does."""
    place = START
    for character in text:
        expected = frozenset(automaton.following(place))
        place = frozenset(position for position in expected if character in automaton.classes[position])
        if not place:
            return expected, kinds(character)
    return frozenset(automaton.following(place)), ""


def _outline(text: str) -> str:
    """The kinds of its characters. Of a long word, only which kinds it has."""
    return _LONG_WORD.sub(lambda word: f"<{''.join(sorted(set(word[0])))}>", kinds(text))


def _in_frame(matched: Sequence[str], rare: Sequence[str]) -> list[str]:
    """However varied addresses are, one without a dot or with a second `@` is a slip."""
    needed = {mark for mark in marks_in(matched) if all(mark in text for text in matched)}
    sound = set(framed([*matched, *rare]))
    return [text for text in rare if text in sound and needed <= set(text)]
