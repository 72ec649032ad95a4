"""What a model has learned, in a form that can be printed, drawn and stored as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Clause:
    """One of the numbered rules of a machine, an automaton or a program.

    Attributes:
        words: What it does, with the user's own symbols.
        fired: How often it applied in training.
    """

    words: str
    fired: int


@dataclass(frozen=True)
class Arrow:
    """One step between the states of a machine, which starts in state 0.

    Attributes:
        source: The state that it leaves.
        target: The state that it reaches.
        symbols: All the known symbols that take it, as the user spells them.
        fired: How often it was taken in training.
        note: Its tests and its effects on the memories, in a few words.
        called: What a diagram says in place of the symbols, such as `a name`.
        probability: In a probabilistic automaton, that of taking it from its source, with any of its symbols.
    """

    source: int
    target: int
    symbols: Sequence[str]
    fired: int
    note: str = ""
    called: str = ""
    probability: float | None = None


@dataclass(frozen=True)
class Flow:
    """One activity of a process directly after another.

    Attributes:
        source: The earlier activity, or None for the start.
        target: The later activity, or None for the end.
        fired: How often that happened in training.
        incidental: The two are concurrent, and come in either order.
    """

    source: str | None
    target: str | None
    fired: int
    incidental: bool = False


@dataclass(frozen=True)
class Explanation:
    """What a model has learned.

    Attributes:
        kind: The kind of model.
        summary: What it has, a sentence each.
        rules: Its rules, in the order in which they are tried.
        states: For each state of a machine, what it expects or decides there.
        final: The states in which a sequence may end or, for a classifier, gets the last of its labels.
        arrows: All the steps between the states. A symbol that has none from a state breaks the rule there.
        uncovered: The training sequences that the rules do not cover: where each stands, and how it departs.
        memories: The names of a machine's memories, such as `stack` or `queue 2`.
        members: Those of the models that it is made of.
        labels: In an automaton that classifies, that of each state, and then that of a sequence that finds no arrow.
        accepted: In a classifier with two labels, that of the sequences which end in a `final` state.
        further_rules: Those that say less than `rules`. They hold too, but only JSON lists them.
        flows: In a process, which activity directly followed which.
    """

    kind: str
    summary: Sequence[str]
    rules: Sequence[Clause] = ()
    states: Sequence[str] = ()
    final: Sequence[int] = ()
    arrows: Sequence[Arrow] = ()
    uncovered: Sequence[str] = ()
    memories: Sequence[str] = ()
    members: Sequence["Explanation"] = ()
    labels: Sequence[str] = ()
    accepted: str | None = None
    further_rules: Sequence[Clause] = ()
    flows: Sequence[Flow] = ()
