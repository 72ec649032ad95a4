"""The part of the report in which sequences are followed through a machine."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ritornel.api import diagram
from ritornel.api.model import Model
from ritornel.core.explanation import Explanation
from ritornel.data.reading import Record
from ritornel.data.vocabulary import END_SYMBOL
from ritornel.report.plots import label

_FIRST, _BROKEN, _STEPS, _HELD = 2, 3, 60, 12


class Step(NamedTuple):
    position: int
    symbol: str
    link: diagram.Link  # -1 stands for no state
    broke: bool
    facts: dict[str, str]


class Walks(NamedTuple):
    svg: str
    steps: list[tuple[Record, list[Step]]]
    classes: list[str]  # those of the picture that a step lights up


def walks(model: Model, machine: Explanation, records: Sequence[Record]) -> Walks:
    """The first sequences, and the next few that break the rule."""
    chosen: list[tuple[Record, list[Step]]] = []
    for record in {id(record): record for record in records}.values():
        steps = list(_steps(model, machine, record)) if len(chosen) < _FIRST + _BROKEN else []
        if len(chosen) < _FIRST + _BROKEN * any(step.broke for step in steps):
            chosen.append((record, steps))
    links = [step.link for _, steps in chosen for step in steps]
    svg = inline_svg(diagram.state_diagram(machine, links))
    return Walks(svg, chosen, sorted({name for a, b in links for name in (f"s{a}-{b}", f"s{b}")}))


def inline_svg(graph: str) -> str:
    svg = diagram.drawn(graph, "svg").decode()
    return re.sub(r' xmlns(:xlink)?="[^"]*"|<title>.*?</title>', "", svg[svg.index("<svg") :])


def _steps(model: Model, machine: Explanation, record: Record) -> Iterator[Step]:
    """Of a long sequence, those around the place where it first breaks the rule."""
    trace = model.trace(record.symbols)
    assert trace.states is not None and trace.broken is not None
    states, broke = trace.states.tolist(), [False, *trace.broken.tolist()][: len(trace.inputs) + record.ends]
    broke[-1] &= not (machine.labels and record.ends)  # any state may be the last, and gives its label
    first = max(0, broke.index(True) - _STEPS // 2) if any(broke[_STEPS:]) and not any(broke[:_STEPS]) else 0

    def facts_at(position: int) -> dict[str, str]:
        facts = {
            "state": f"{states[position]}: {machine.states[states[position]]}" if states[position] >= 0 else "none"
        }
        for name, held in zip(machine.memories, trace.held[position] if trace.held else (), strict=False):
            facts[name] = " ".join([*map(label, held[:_HELD]), *"…" * (len(held) > _HELD)]) or "(empty)"
        return facts

    for position in range(first, min(first + _STEPS, len(broke))):
        after = min(position, len(states) - 1)  # the end changes nothing
        facts, moved = facts_at(after), 0 < position == after
        if broke[position]:  # what it met says why
            facts = {f"{name} before": words for name, words in facts_at(position - 1).items()}
        elif moved and trace.rules is not None and (rule := trace.rules[after]) >= 0:
            facts = {f"rule {rule + 1}": machine.rules[rule].words} | facts
        symbol = trace.inputs[position] if position == after else END_SYMBOL
        yield Step(position, label(symbol), (states[after - 1] if moved else -1, states[after]), broke[position], facts)
