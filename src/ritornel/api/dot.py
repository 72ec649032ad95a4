"""An automaton in AALpy's dialect of DOT: one statement a line, and one symbol an arrow."""

import logging
import re
from collections.abc import Iterator, Mapping

from ritornel.core.explanation import Explanation
from ritornel.data.vocabulary import END_SYMBOL

# AALpy's names for the types of automaton.
_DFA = "dfa"
_MOORE = "moore"
_MEALY = "mealy"
_STOCHASTIC_MEALY = "smm"

# The characters that AALpy's parser would trip over or change, as patterns.
_UNREADABLE = (
    r'["\\\n\r]',  # it takes a label as it stands, without escapes
    r"&(?=#?\w+;)",  # this would be taken for a character reference
    r"^\{(?=.*\}$)",  # it strips braces
    r"^0(?=[0-9]+$)",  # it reads 007 as 7
    r"_(?=_start0)",  # it knows the start's lines by this name
)
# The marks at which it splits the lines of each type.
_SEPARATORS = {_DFA: (), _MOORE: ("(?<=-)>",), _MEALY: (), _STOCHASTIC_MEALY: (":",)}
_MOST_NAMED = 5  # symbols in a warning


def automaton(machine: Explanation) -> str:
    """The whole of a machine without memories."""
    kind = _kind(machine)
    spelling = _spelling(machine, kind)
    lines = [f"// For AALpy, automaton_type='{kind}'"]
    if kind == _DFA and machine.accepted is not None:
        # AALpy reads even a comment, if it has the word “label” or an arrow.
        accepted = _spelled(machine.accepted, _MOORE).replace("label", "&#108;abel")
        lines.append(f"// It accepts the class {accepted}")
    lines.append("digraph model {")
    if kind == _STOCHASTIC_MEALY:
        lines += _stochastic(machine, spelling)
    elif kind == _MEALY:
        lines += _mealy(machine, spelling)
    else:
        lines += _deterministic(machine, spelling, kind)
    lines += ['__start0 [shape=none, label=""];', '__start0 -> s0 [label=""];', "}"]
    return "\n".join(lines) + "\n"


def _kind(machine: Explanation) -> str:
    if machine.kind == _MEALY:
        return _MEALY
    if len(set(machine.labels)) > 2:
        return _MOORE
    if any(arrow.probability for arrow in machine.arrows):
        return _STOCHASTIC_MEALY
    return _DFA


def _spelling(machine: Explanation, kind: str) -> dict[str, str]:
    """How each of the user's texts is written. They are warned of those that change."""
    texts = [symbol for arrow in machine.arrows for symbol in arrow.symbols]
    if kind == _MOORE:
        texts += machine.labels
    elif kind == _MEALY:
        texts += [arrow.note for arrow in machine.arrows]
    spelling = {text: _spelled(text, kind) for text in texts}
    changes = [f"{text!r} as {spelled}" for text, spelled in spelling.items() if spelled != text]
    if changes:
        listed = ", ".join(changes[:_MOST_NAMED])
        logging.getLogger("ritornel").warning(f"AALpy cannot read every symbol; the file has {listed}")
    return spelling


def _spelled(text: str, kind: str) -> str:
    """With character references, which Graphviz shows as the characters themselves."""
    has_foreign_digits = text.isdigit() and not text.isascii()  # AALpy would take it for a number
    awkward = "^." if has_foreign_digits else "|".join(_UNREADABLE + _SEPARATORS[kind])
    return re.sub(awkward, lambda match: f"&#{ord(match[0])};", text, flags=re.DOTALL)


def _deterministic(machine: Explanation, spelling: Mapping[str, str], kind: str) -> Iterator[str]:
    """AALpy wants every symbol in every state, so those that break the rule lead to a sink, which is never left."""
    targets = {(arrow.source, symbol): arrow.target for arrow in machine.arrows for symbol in arrow.symbols}
    symbols = list(dict.fromkeys(symbol for _, symbol in targets))
    sink = len(machine.states)
    is_complete = len(targets) == len(machine.states) * len(symbols)
    for state in range(sink if is_complete else sink + 1):
        if kind == _MOORE:
            yield f's{state} [label="s{state}|{spelling[machine.labels[state]]}", shape=circle];'
        else:
            shape = "doublecircle" if _accepts(machine, state) else "circle"
            yield f's{state} [label="s{state}", shape={shape}];'
        for symbol in symbols:
            yield f's{state} -> s{targets.get((state, symbol), sink)} [label="{spelling[symbol]}"];'


def _accepts(machine: Explanation, state: int) -> bool:
    """In a classifier the sink has a label too, which may be that of the final states."""
    if machine.labels:
        return any(machine.labels[state] == machine.labels[final] for final in machine.final)
    return state in machine.final


def _mealy(machine: Explanation, spelling: Mapping[str, str]) -> Iterator[str]:
    """An arrow's note is its output, which AALpy takes to begin at the first slash."""
    for state in range(len(machine.states)):
        yield f's{state} [label="s{state}"];'
    for arrow in machine.arrows:
        for symbol in arrow.symbols:
            label = f"{spelling[symbol].replace('/', '&#47;')}/{spelling[arrow.note]}"
            yield f's{arrow.source} -> s{arrow.target} [label="{label}"];'


def _stochastic(machine: Explanation, spelling: Mapping[str, str]) -> Iterator[str]:
    """A Mealy machine whose one input, `next`, asks for a symbol. After the end it starts again."""
    end_probabilities = [1.0] * len(machine.states)
    for arrow in machine.arrows:
        probability = arrow.probability or 0
        end_probabilities[arrow.source] -= probability
        for symbol in arrow.symbols:
            share = probability / len(arrow.symbols)
            yield f's{arrow.source} -> s{arrow.target} [label="next/{spelling[symbol]}:{share:.9g}"];'
    for state, probability in enumerate(end_probabilities):
        yield f's{state} [label="s{state}"];'
        yield f's{state} -> s0 [label="next/{END_SYMBOL}:{max(0, probability):.9g}"];'
