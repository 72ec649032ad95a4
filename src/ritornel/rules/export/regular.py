"""A regular language in each notation, from an expression or from a deterministic automaton."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.rules.export.expressions import (
    NOTHING,
    START,
    Characters,
    Expression,
    Grammar,
    Name,
    Text,
    choice,
    repeat,
    series,
)
from ritornel.rules.export.gbnf import gbnf
from ritornel.rules.export.lark import lark
from ritornel.rules.export.positions import PositionAutomaton
from ritornel.rules.export.regex import regex

Arcs = Sequence[Mapping[Symbol, int]]  # of each state, from 0. A state is final if it has one for END
_Paths = dict[tuple[int, int], Expression]  # from one state to another

_ENTRY, _EXIT = -1, -2  # states that stand before the first and after the final ones
_LONGEST_REGEX = 20_000  # characters. That of an automaton can grow exponentially with its states


def exported_expression(expression: Expression, suffix: str) -> str:
    if suffix != ".regex":
        return _exported_grammar({START: expression}, suffix)
    if not PositionAutomaton(expression).is_linear():
        raise InputError("as .regex, this pattern could take very long to match; write .lark or .gbnf")
    return regex(expression)


def exported_automaton(arcs: Arcs, suffix: str) -> str:
    """Its symbols are characters. A text has one path through it, so its regex takes linear time."""
    paths = _paths(arcs)
    if suffix == ".regex":
        return regex(_without_states(paths, len(arcs)))
    options = defaultdict(list)
    for (source, target), characters in paths.items():
        options[source].append(NOTHING if target == _EXIT else series(characters, Name(f"state_{target}")))
    names = {source: START if source == _ENTRY else f"state_{source}" for source in options}
    return _exported_grammar({names[source]: choice(*own) for source, own in options.items()}, suffix)


def _exported_grammar(grammar: Grammar, suffix: str) -> str:
    writers = {".lark": lark, ".gbnf": gbnf}
    if suffix not in writers:
        raise InputError(f"a rule is written as .regex, .lark or .gbnf, and only a program as {suffix}")
    return writers[suffix](grammar)


def _paths(arcs: Arcs) -> _Paths:
    paths: _Paths = {(_ENTRY, 0): NOTHING}
    for source, own in enumerate(arcs):
        characters = defaultdict(list)
        for symbol, target in own.items():
            if isinstance(symbol, str):
                characters[target].append(symbol)
        for target, listed in characters.items():
            if any(len(symbol) != 1 for symbol in listed):
                raise InputError("only a rule of characters can be written for another program")
            paths[source, target] = Text(listed[0]) if len(listed) == 1 else Characters.of(listed)
        if END in own:
            paths[source, _EXIT] = NOTHING
    return paths


def _without_states(paths: _Paths, states: int) -> Expression:
    """State elimination (Brzozowski and McCluskey 1963). The state that the fewest paths pass goes first."""
    paths = dict(paths)
    left = list(range(states))

    def passing(state: int) -> list[tuple[int, int]]:
        sources = [source for source, target in paths if target == state != source]
        targets = [target for source, target in paths if source == state != target]
        return [(source, target) for source in sources for target in targets]

    while left:
        state = min(left, key=lambda own: len(passing(own)))
        left.remove(state)
        loop = repeat(paths.get((state, state), NOTHING))
        for ends in passing(state):
            through = series(paths[ends[0], state], loop, paths[state, ends[1]])
            paths[ends] = choice(paths[ends], through) if ends in paths else through
            if len(regex(paths[ends])) > _LONGEST_REGEX:
                raise InputError("as .regex, this automaton would be too long; write .lark or .gbnf")
        paths = {ends: path for ends, path in paths.items() if state not in ends}
    return paths[_ENTRY, _EXIT]
