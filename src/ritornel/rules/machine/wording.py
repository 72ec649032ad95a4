"""A machine in words, with the user's own symbols."""

from collections import Counter, defaultdict

import numpy as np

from ritornel.core.events import NOTHING
from ritornel.core.explanation import Arrow, Clause, Explanation
from ritornel.core.law import Symbol, counted, either, quoted
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.machine.annealing import ACTIONS, ANY, DIFFERENT, EMPTY, NAME, PUSH, SAME, TARGET, TESTS, VIEWS
from ritornel.rules.machine.annealing.layout import COPIED, SEES_TOP
from ritornel.rules.machine.transitions import CONTEXTS, COPY, OUTCOMES, Transitions

_TESTS = {
    EMPTY: "{memory} is empty",
    SAME: "it equals {top}",
    DIFFERENT: "it differs from {top}",
    SAME | DIFFERENT: "{memory} is not empty",
    EMPTY | DIFFERENT: "it is not {top}",
    EMPTY | SAME: "it equals {top} or there is none",
}
_NAMES_SHOWN = 5
_STATE, _RULE, _CLASS, _COUNT = range(4)  # the columns of `uses`


class Wording:
    def __init__(self, vocabulary: Vocabulary, transitions: Transitions, allowed: np.ndarray, closed: bool) -> None:
        self._closed = closed
        self._vocabulary = vocabulary
        self._transitions = transitions
        self._kinds = {memory: "queue" if transitions.queues[memory] else "stack" for memory in transitions.memories}
        if len(set(self._kinds.values())) < len(self._kinds):
            self._memories = {memory: f"{kind} {memory + 1}" for memory, kind in self._kinds.items()}
        else:
            self._memories = {memory: f"the {kind}" for memory, kind in self._kinds.items()}
        self._outcomes: dict[int, list[int]] = {}  # those that each context allows
        for cell in allowed.tolist():
            self._outcomes.setdefault(cell // OUTCOMES, []).append(cell % OUTCOMES)

    def demand(self, context: int, top: Symbol | None) -> str:
        """What it expects in a context, with the top that a name must equal."""
        facts = self._facts(context)
        where = f", where {facts}," if facts else ""
        return f"In state {_state_of(context)}{where} the machine expects {self._expected(context, top)}"

    def explanation(self, uses: np.ndarray) -> Explanation:
        """`uses` are the law's. What a state expects is said with the first rule that leads to it."""
        rules = self._transitions.rules
        states = [self._state(state) for state in range(rules[:, TARGET].max(initial=0) + 1)]
        said = {0}
        sentences = []
        for index, target in enumerate(rules[:, TARGET].tolist()):
            words = self._rule(index, uses)
            if target != ANY and target not in said:
                words += f", which {states[target]}"
                said.add(target)
            sentences.append(Clause(f"{words}.", int(uses[uses[:, _RULE] == index, _COUNT].sum())))
        summary = [*self._summary(len(states)), f"It starts in state 0, which {states[0]}."]
        final = sorted({_state_of(context) for context, outcomes in self._outcomes.items() if END in outcomes})
        memories = [name.removeprefix("the ") for name in self._memories.values()]
        return Explanation("machine", summary, sentences, states, final, self._arrows(uses), memories=memories)

    def _summary(self, states: int) -> list[str]:
        kinds = Counter(self._kinds.values())
        *parts, last = [counted(states, "state"), *(f"a {k}" if n == 1 else f"two {k}s" for k, n in kinds.items())]
        summary = [f"A machine with {', '.join(parts)} and {last}." if parts else f"A machine with {last}."]
        names = self._members(NAME)
        if names:
            shown = [quoted(name) for name in names[:_NAMES_SHOWN]]
            if len(names) > _NAMES_SHOWN:
                shown.append(f"{len(names) - _NAMES_SHOWN:,} more")
            how = "as names, all alike" if self._memories else "alike"
            novel = ". Any novel symbol breaks the law" if self._closed else " and any novel symbol"
            summary.append(f"It treats {how}: {', '.join(shown)}{novel}.")
        return summary

    def _members(self, symbol_class: int) -> list[str]:
        indices = np.flatnonzero(self._transitions.classes[:-1] == symbol_class)
        return [self._vocabulary.symbols[index] for index in indices]

    def _called(self, symbol_class: int) -> str:
        if symbol_class == END:
            return "the end"
        if symbol_class == NAME:
            return "a name" if self._memories else "any other symbol"
        return quoted(self._members(symbol_class)[0])

    def _top(self, memory: int) -> str:
        return f"the {'front' if self._transitions.queues[memory] else 'top'} of {self._memories[memory]}"

    def _expected(self, context: int, top: Symbol | None = None) -> str:
        outcomes = self._outcomes.get(context, [])
        copied_memory = VIEWS[self._transitions.views[_state_of(context)], COPIED] - 1
        said = [self._called(outcome) for outcome in outcomes if outcome != COPY]
        if COPY in outcomes and NAME not in outcomes:
            said.append(self._top(copied_memory) if top is None else f"{quoted(top)} ({self._top(copied_memory)})")
        return either(sorted(said, key=lambda words: (not words.startswith("“"), words)))

    def _facts(self, context: int) -> str:
        """What the context says of the memories."""
        state, *shown = map(int, np.unravel_index(context, CONTEXTS))
        facts = {}
        for memory, name in self._memories.items():
            view = VIEWS[self._transitions.views[state], memory]
            if view == SEES_TOP and shown[memory]:
                facts[self._top(memory)] = self._called(shown[memory] - 1)
            elif view:
                facts[name] = "not empty" if shown[memory] else "empty"
        if list(facts.values()) == ["empty", "empty"]:
            return "both memories are empty"
        if list(facts.values()) == ["not empty", "not empty"]:
            return "neither memory is empty"
        return " and ".join(f"{subject} is {fact}" for subject, fact in facts.items())

    def _state(self, state: int) -> str:
        cases = defaultdict(list)
        for context in sorted(self._outcomes):
            if _state_of(context) == state:
                cases[self._expected(context)].append(self._facts(context))
        if len(cases) < 2:
            return f"expects {either(cases)}"
        return "expects " + "; ".join(f"{then} if {', or if '.join(facts)}" for then, facts in cases.items())

    def _tests_and_actions(self, rule: np.ndarray) -> tuple[list[str], list[str]]:
        tests = []
        actions = []
        for memory, name in self._memories.items():
            test = rule[TESTS + memory]
            action = rule[ACTIONS + memory]
            if test in _TESTS:
                tests.append(_TESTS[test].format(memory=name, top=self._top(memory)))
            if action and self._transitions.queues[memory]:
                actions.append(f"add it to {name}" if action == PUSH else f"take one from {name}")
            elif action:
                actions.append(f"push it on {name}" if action == PUSH else f"pop {name}")
        return tests, actions

    def _rule(self, index: int, uses: np.ndarray) -> str:
        """It is told by the states and symbols that fired it, which its own tests may leave to an earlier rule."""
        rule = self._transitions.rules[index]
        own = uses[uses[:, _RULE] == index]
        others = uses[uses[:, _RULE] != index]
        classes = np.unique(own[:, _CLASS]).tolist()
        states = np.unique(own[:, _STATE]).tolist()
        states_of_others = others[np.isin(others[:, _CLASS], classes), _STATE]
        where = "On" if np.isin(states_of_others, states).all() else f"In state {either(map(str, states))}, on"
        tests, actions = self._tests_and_actions(rule)
        if rule[TARGET] != ANY:
            actions.append(f"go to state {rule[TARGET]}")
        condition = f", if {' and '.join(tests)}" if tests else ""
        return f"{where} {either(map(self._called, classes))}{condition}: {', '.join(actions) or 'do nothing'}"

    def _arrows(self, uses: np.ndarray) -> list[Arrow]:
        arrows = []
        for state, index in dict.fromkeys(map(tuple, uses[:, [_STATE, _RULE]].tolist())):
            own = uses[(uses[:, _STATE] == state) & (uses[:, _RULE] == index)]
            classes = own[:, _CLASS].tolist()
            target = state
            note = ""
            if index != NOTHING:
                rule = self._transitions.rules[index]
                tests, actions = self._tests_and_actions(rule)
                note = ", ".join([f"if {test}" for test in tests] + actions)
                note = note.replace("the ", "").replace("push it on", "push")
                target = state if rule[TARGET] == ANY else int(rule[TARGET])
            symbols = [symbol for each in classes for symbol in self._members(each)]
            called = either(self._called(each).strip("“”") for each in classes) if NAME in classes else ""
            arrows.append(Arrow(state, target, symbols, int(own[:, _COUNT].sum()), note, called))
        return arrows


def _state_of(context: int) -> int:
    return context // (CONTEXTS[1] * CONTEXTS[2])
