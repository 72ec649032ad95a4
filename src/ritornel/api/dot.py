"""An automaton in AALpy's dialect of DOT."""

import logging
import re
from collections.abc import Iterator

from ritornel.core.explanation import Explanation
from ritornel.data.vocabulary import END_SYMBOL

# What AALpy's parser would trip over or change. It takes a label as it stands, strips braces, reads 007 as 7, and finds
# the parts of some lines by their marks.
_UNREADABLE = r'["\\\n\r]|&(?=#?\w+;)|^\{(?=.*\}$)|^0(?=[0-9]+$)|_(?=_start0)'
_MARKS = {"dfa": "", "moore": "|(?<=-)>", "smm": "|:"}


def automaton(machine: Explanation) -> str:
    """A machine without memories, whole, in AALpy's dialect of DOT: one statement a line, and one symbol an arrow."""
    kind = "moore" if len({*machine.labels}) > 2 else "smm" if any(a.probability for a in machine.arrows) else "dfa"
    texts = [symbol for arrow in machine.arrows for symbol in arrow.symbols] + [*machine.labels] * (kind == "moore")
    spelled = {text: _spelled(text, kind) for text in dict.fromkeys(texts)}
    if changed := [f"{text!r} as {own}" for text, own in spelled.items() if own != text]:
        logging.getLogger("ritornel").warning(f"AALpy cannot read every symbol; the file has {', '.join(changed[:5])}")
    lines = _stochastic(machine, spelled) if kind == "smm" else _deterministic(machine, spelled, kind == "moore")
    start = ['__start0 [shape=none, label=""];', '__start0 -> s0 [label=""];']
    remarks = [f"// For AALpy, automaton_type='{kind}'"]
    if kind == "dfa" and machine.accepted is not None:
        accepted = _spelled(machine.accepted, "moore").replace("label", "&#108;abel")  # AALpy reads any line with it
        remarks.append(f"// It accepts the class {accepted}")
    return "\n".join([*remarks, "digraph model {", *lines, *start, "}\n"])


def _spelled(text: str, kind: str) -> str:
    """With character references, which Graphviz shows as the characters themselves."""
    awkward = "^." if text.isdigit() and not text.isascii() else _UNREADABLE + _MARKS[kind]
    return re.sub(awkward, lambda match: f"&#{ord(match[0])};", text, flags=re.DOTALL)


def _deterministic(machine: Explanation, spelled: dict[str, str], outputs: bool) -> Iterator[str]:
    """AALpy wants every symbol in every state, so those that break the rule lead to a state that is never left."""
    targets = {(arrow.source, symbol): arrow.target for arrow in machine.arrows for symbol in arrow.symbols}
    symbols, broken = dict.fromkeys(symbol for _, symbol in targets), len(machine.states)
    labels = machine.labels or [str(state in machine.final) for state in range(broken + 1)]
    for state in range(broken + (len(targets) < broken * len(symbols))):
        accepts = not outputs and labels[state] in {labels[final] for final in machine.final}
        output = f"|{spelled[labels[state]]}" if outputs else ""
        yield f's{state} [label="s{state}{output}", shape={"double" * accepts}circle];'
        for symbol in symbols:
            yield f's{state} -> s{targets.get((state, symbol), broken)} [label="{spelled[symbol]}"];'


def _stochastic(machine: Explanation, spelled: dict[str, str]) -> Iterator[str]:
    """A Mealy machine whose one input, `next`, asks for a symbol. After the end it starts again."""
    left = [1.0] * len(machine.states)
    for arrow in machine.arrows:
        left[arrow.source] -= (chance := arrow.probability or 0)
        for own in map(spelled.__getitem__, arrow.symbols):
            yield f's{arrow.source} -> s{arrow.target} [label="next/{own}:{chance / len(arrow.symbols):.9g}"];'
    for state, chance in enumerate(left):
        yield f's{state} [label="s{state}"];'
        yield f's{state} -> s0 [label="next/{END_SYMBOL}:{max(0, chance):.9g}"];'
