"""An automaton in words, and its steps along one sequence. Of a mixture, the member with the most weight is shown."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ritornel.core.events import NOTHING
from ritornel.core.explanation import Arrow, Clause, Explanation
from ritornel.core.law import counted, either, quoted
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, UNKNOWN_SYMBOL, Vocabulary


class Automaton(Protocol):
    """What is read of the predictor, which describes each of these."""

    kind: str
    vocabulary: Vocabulary
    arcs: np.ndarray
    counts: np.ndarray
    start: np.ndarray
    labels: Sequence[str]
    endings: np.ndarray
    uncovered: list[str]
    states: int
    probabilities: np.ndarray


def explanation(automaton: Automaton) -> Explanation:
    arcs, counts = _shown_arcs(automaton)
    is_deterministic = len(np.unique(arcs[:, :2], axis=0)) == len(arcs)
    arrows = _arrows(automaton, arcs, counts, is_deterministic)
    rules = [Clause(_arrow_words(arrow), arrow.fired) for arrow in arrows]

    sort = "deterministic" if is_deterministic else "probabilistic"
    summary = [f"A {sort} automaton with {counted(automaton.states, 'state')}."]
    members = np.count_nonzero(automaton.start)
    if members > 1:
        summary.append(f"It has {automaton.start[0]:.0%} of the weight in a mixture of {members} automata.")

    labels = [automaton.labels[ending.argmax()] for ending in automaton.endings]
    if labels:
        summary.append(f"A sequence gets the label of its last state; after a symbol with no rule, “{labels[-1]}”.")
        states = [f"gives “{label}”" for label in labels[:-1]]
        final = [state for state, label in enumerate(labels[:-1]) if label == automaton.labels[-1]]
    else:
        states = [_state_words(automaton, state) for state in range(automaton.states)]
        final = np.unique(arcs[arcs[:, 0] == END, 1]).tolist()
    return Explanation(automaton.kind, summary, rules, states, final, arrows, automaton.uncovered, labels=labels)


def trace(automaton: Automaton, rows: np.ndarray, beliefs: np.ndarray, inputs: list[str]) -> Trace:
    """`beliefs` [time, states] are those after each of `rows`. Outside, it is in no state."""
    shown = explanation(automaton)
    names = _row_names(automaton)
    states = np.where(beliefs.any(1), beliefs.argmax(1), NOTHING)
    rule_numbers = {
        (arrow.source, symbol, arrow.target): number
        for number, arrow in enumerate(shown.arrows)
        for symbol in arrow.symbols
    }
    steps = zip([NOTHING, *states[:-1]], (names[row] for row in rows), states, strict=True)
    rules = np.array([rule_numbers.get(step, NOTHING) for step in steps])

    arcs, _ = _shown_arcs(automaton)
    has_arc = np.zeros((len(names), automaton.states), bool)
    has_arc[arcs[:, 0], arcs[:, 1]] = True
    next_rows = np.append(rows[1:], END)
    broken = ~((beliefs > 0) & has_arc[next_rows]).any(1)
    if automaton.labels:
        broken[-1] = states[-1] not in shown.final
    elif not automaton.vocabulary.end:
        broken[-1] = False
    return Trace(inputs, states=states, rules=rules, broken=broken)


def _shown_arcs(automaton: Automaton) -> tuple[np.ndarray, np.ndarray]:
    """With their counts."""
    is_shown = automaton.arcs[:, 1] < automaton.states
    return automaton.arcs[is_shown], automaton.counts[is_shown]


def _row_names(automaton: Automaton) -> list[str]:
    return [*automaton.vocabulary.symbols, UNKNOWN_SYMBOL]


def _arrows(automaton: Automaton, arcs: np.ndarray, counts: np.ndarray, is_deterministic: bool) -> Sequence[Arrow]:
    """One for each pair of states, with its commonest symbol first."""
    names = _row_names(automaton)
    symbol_counts: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for index in np.argsort(-counts, kind="stable"):
        row, source, target = arcs[index].tolist()
        if row != END:
            symbol_counts[source, target][names[row]] = float(counts[index])

    visits = np.bincount(arcs[:, 1], counts, automaton.states)
    arrows = []
    for (source, target), own in sorted(symbol_counts.items()):
        fired = sum(own.values())
        probability = None if is_deterministic else float(fired / visits[source])
        arrows.append(Arrow(source, target, list(own), round(fired), probability=probability))
    return arrows


def _arrow_words(arrow: Arrow) -> str:
    symbols = either(map(quoted, arrow.symbols))
    return f"In state {arrow.source}, {symbols} leads to state {arrow.target}{_percentage(arrow.probability)}."


def _state_words(automaton: Automaton, state: int) -> str:
    names = _row_names(automaton)
    probabilities = automaton.probabilities[state]
    rows = np.unique(automaton.arcs[automaton.arcs[:, 1] == state, 0])
    options = []
    for row in sorted(rows, key=lambda row: -probabilities[row]):
        symbol = quoted(END if row == END else names[row])
        options.append(symbol + _percentage(probabilities[row]))
    return f"expects {either(options)}"


def _percentage(probability: float | None) -> str:
    if probability is None:
        return ""
    return " (under 1%)" if probability < 0.01 else f" ({probability:.0%})"
