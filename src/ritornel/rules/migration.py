"""Before version 3 of the model file, a machine or an automaton was its own rule. This reads it as a rule and counts.

The arrays stay as they are, and so do the scores.
"""

from typing import Any

import numpy as np

from ritornel.core.law import Symbol
from ritornel.core.predictor import Arrays, Config, within
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.labelled import accepting
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.finding import conventionally_valid
from ritornel.rules.machine.law import MachineLaw
from ritornel.rules.machine.transitions import Transitions
from ritornel.rules.predictor import UNRESTRICTED

Stored = dict[str, Any]  # a predictor's `kind` and `config`

_BITS_A_RULE = 10  # about; those files do not say


def upgraded(stored: Stored, vocabulary: Vocabulary, arrays: Arrays) -> Stored:
    kind, config = stored["kind"], stored["config"]
    if kind == "machine":
        return stored | _machine(config, vocabulary, arrays)
    if kind == "automaton":
        return stored | _automaton(stored, vocabulary, arrays)
    if kind == "mixture":
        return stored | _mixture(config, vocabulary, arrays)
    return stored


def _ruled(rule: Config, predictor: Stored, leak: float = UNRESTRICTED) -> Stored:
    inner = {"kind": predictor["kind"], "config": predictor["config"]}
    return {"kind": "ruled", "config": {"rule": rule, "predictor": inner, "leak": leak}}


def _machine(config: Config, vocabulary: Vocabulary, arrays: Arrays) -> Stored:
    transitions = Transitions(arrays["classes"], arrays["rules"], arrays["queues"], arrays["views"])
    law = MachineLaw(vocabulary, transitions, arrays["allowed"], _BITS_A_RULE * len(arrays["rules"]), arrays["steps"])
    if not config["labels"]:
        return _ruled(Rule([law], exceptions=config["uncovered"]).config(), {"kind": "machine", "config": {}})
    kept, broken = arrays["verdicts"] + 0.5
    valid_label = config["labels"][int(np.argmax(kept / (kept + broken)))][0]
    rule = Rule([law], valid_label, exceptions=config["uncovered"])
    return {"kind": "rule-classifier", "config": {"rule": rule.config(), "labels": config["labels"]}}


def _automaton(stored: Stored, vocabulary: Vocabulary, arrays: Arrays) -> Stored:
    """A probabilistic one, and one with more than two labels, has no rule."""
    automaton = Automaton.restore(vocabulary, stored["config"], arrays)
    labels = automaton.labels
    if not automaton.is_deterministic or len(labels) > 2:
        return {}
    valid_label = (conventionally_valid(labels, None) or labels[-1]) if labels else None
    law = AutomatonLaw(vocabulary, accepting(automaton, valid_label)) if valid_label else _support(automaton)
    if not law.arcs:
        return {}
    return _ruled(Rule([law], valid_label, exceptions=automaton.uncovered).config(), stored)


def _support(automaton: Automaton) -> AutomatonLaw:
    vocabulary = automaton.vocabulary
    symbols: list[Symbol] = [END, *vocabulary.symbols[1:]]
    arcs: list[dict[Symbol, int]] = [{} if vocabulary.end else {END: 0} for _ in range(automaton.states)]
    uses = {}
    for (row, source, target), count in zip(automaton.arcs.tolist(), automaton.counts.tolist(), strict=True):
        if row < len(symbols):
            arcs[source][symbols[row]] = 0 if row == END else target
            uses[source, symbols[row]] = round(count)
    return AutomatonLaw(vocabulary, arcs, uses)


def _mixture(config: Config, vocabulary: Vocabulary, arrays: Arrays) -> Stored:
    """A guided one mixed a machine with another model that was confined to what the machine allowed."""
    members = []
    for index, member in enumerate(config["members"]):
        own = Vocabulary(**vocabulary.describe() | {"symbols": member.get("symbols", vocabulary.symbols[1:])})
        members.append(upgraded(member, own, within(f"members.{index}.", arrays)))
    mixture = {"kind": "mixture", "config": config | {"members": members}}
    if not config.get("guided"):
        return mixture
    rule = members[0]["config"]["rule"]
    members[1] |= _ruled(rule, members[1], leak=0)
    return _ruled(rule, mixture)
