"""A machine in words, with the user's own symbols."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ritornel.core.events import NOTHING
from ritornel.core.explanation import Arrow, Explanation, Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.machine.annealing import ACTIONS, ANY, DIFFERENT, EMPTY, NAME, PUSH, SAME, TARGET, TESTS, VIEWS
from ritornel.rules.machine.census import OUTCOMES
from ritornel.rules.machine.wiring import CONTEXTS, COPY, Wiring

_TESTS = {
    EMPTY: "{memory} is empty",
    SAME: "it equals {top}",
    DIFFERENT: "it differs from {top}",
    SAME | DIFFERENT: "{memory} is not empty",
    EMPTY | DIFFERENT: "it is not {top}",
    EMPTY | SAME: "it equals {top} or there is none",
}


def _either(options: Iterable[str]) -> str:
    *others, last = list(options) or ["nothing"]
    return f"{', '.join(others)} or {last}" if others else last


def _both(facts: list[str]) -> str:
    endings = {fact.partition(" is ")[2] for fact in facts}
    alike = (
        {"empty": "both are empty", "not empty": "neither is empty"}.get(endings.pop()) if len(endings) == 1 else None
    )
    return alike if alike and len(facts) > 1 else " and ".join(facts)


class Wording:
    def __init__(self, vocabulary: Vocabulary, wiring: Wiring, allowed: np.ndarray) -> None:
        self.vocabulary, self.wiring = vocabulary, wiring
        kinds = {memory: "queue" if wiring.queues[memory] else "stack" for memory in wiring.memories}
        alike = len(set(kinds.values())) < len(kinds)
        self.memories = {memory: f"{kind} {memory + 1}" if alike else f"the {kind}" for memory, kind in kinds.items()}
        self.options: dict[int, list[int]] = defaultdict(list)
        for cell in allowed.tolist():
            self.options[cell // OUTCOMES].append(cell % OUTCOMES)

    def _members(self, own: int) -> list[str]:
        return [self.vocabulary.symbols[index] for index in np.flatnonzero(self.wiring.classes[:-1] == own)]

    def _called(self, own: int) -> str:
        name = "a name" if self.memories else "any other symbol"
        return "the end" if own == END else name if own == NAME else f"“{self._members(own)[0]}”"

    def _top(self, memory: int) -> str:
        return f"the {'front' if self.wiring.queues[memory] else 'top'} of {self.memories[memory]}"

    def expected(self, context: int) -> str:
        options, copied = self.options[context], VIEWS[self.wiring.views[context // np.prod(CONTEXTS[1:])], 2] - 1
        if NAME in options and (COPY in options or copied < 0):
            options = [own for own in options if own != COPY]
        said = [self._top(copied) if own == COPY else self._called(own) for own in options]
        return _either(sorted(said, key=lambda words: (not words.startswith("“"), words)))

    def departure(self, position: int, symbol: int, context: int) -> str:
        found = f"“{self.vocabulary.symbols[symbol]}”" if symbol < len(self.vocabulary) else "a name"
        what = f"symbol {position + 1:,} is {found}" if symbol != END else f"it ends after {position:,} symbol(s)"
        return f"{what}, where the rule expects {self.expected(context)}"

    def _state(self, state: int) -> str:
        cases = defaultdict(list)
        for context in sorted(self.options):
            own, *shown = map(int, np.unravel_index(context, CONTEXTS))
            facts = [
                f"{self.memories[memory]} is {'not ' * value}empty"
                if level == 1 or not value
                else f"{self._top(memory)} is {self._called(value - 1)}"
                for memory, (value, level) in enumerate(zip(shown, VIEWS[self.wiring.views[own]], strict=False))
                if level
            ]
            if own == state and self.options[context]:
                cases[self.expected(context)].append(_both(facts))
        if len(cases) < 2:
            return f"expects {_either(cases)}"
        return "expects " + "; ".join(f"{then} if {', or if '.join(facts)}" for then, facts in cases.items())

    def _parts(self, rule: np.ndarray) -> tuple[list[str], list[str]]:
        """Its tests of the memories, and its actions on them."""
        tests, actions = [], []
        for memory, name in self.memories.items():
            if rule[TESTS + memory] in _TESTS:
                tests.append(_TESTS[rule[TESTS + memory]].format(memory=name, top=self._top(memory)))
            if action := rule[ACTIONS + memory]:
                verbs = ("add it to", "take one from") if self.wiring.queues[memory] else ("push it on", "pop")
                actions.append(f"{verbs[int(action != PUSH)]} {name}")
        return tests, actions

    def _rule(self, index: int, steps: np.ndarray) -> Rule:
        """It is told by the states and symbols that fired it, which its own tests may leave to an earlier rule."""
        rule, others, steps = self.wiring.rules[index], steps[steps[:, 1] != index], steps[steps[:, 1] == index]
        (tests, actions), classes = self._parts(rule), sorted(set(steps[:, 2].tolist()))
        states, elsewhere = sorted(set(steps[:, 0].tolist())), others[np.isin(others[:, 2], classes), 0]
        where = "On" if np.isin(elsewhere, states).all() else f"In state {_either(map(str, states))}, on"
        actions += [] if rule[TARGET] == ANY else [f"go to state {rule[TARGET]}"]
        condition = f", if {' and '.join(tests)}" if tests else ""
        words = f"{where} {_either(map(self._called, classes))}{condition}: {', '.join(actions) or 'do nothing'}."
        return Rule(words, int(steps[:, 3].sum()))

    def _arrows(self, steps: np.ndarray) -> list[Arrow]:
        arrows = []
        for state, index in Counter(map(tuple, steps[:, :2].tolist())):
            own = steps[(steps[:, 0] == state) & (steps[:, 1] == index)]
            rule = self.wiring.rules[index] if index != NOTHING else np.array([ANY] * ACTIONS + [0, 0])
            tests, actions = self._parts(rule)
            note = ", ".join([f"if {test}" for test in tests] + actions)
            note = note.replace("the ", "").replace("push it on", "push")
            symbols = [symbol for each in own[:, 2] for symbol in self._members(each)]
            called = _either(self._called(each).strip("“”") for each in own[:, 2]) if NAME in own[:, 2] else ""
            target = state if rule[TARGET] == ANY else int(rule[TARGET])
            arrows.append(Arrow(state, target, symbols, int(own[:, 3].sum()), note, called))
        return arrows

    def explanation(self, steps: np.ndarray, verdicts: Sequence[str]) -> Explanation:
        """`steps` are those of `Counts`. `verdicts` are a classifier's labels, for keeping and breaking the rule."""
        states = range(int(self.wiring.rules[:, TARGET].max(initial=0)) + 1)
        kinds = Counter("queue" if self.wiring.queues[memory] else "stack" for memory in self.memories)
        parts = [f"a {kind}" if count == 1 else f"two {kind}s" for kind, count in kinds.items()]
        held = f"{', ' if len(parts) > 1 else ' and '}{' and '.join(parts)}" * bool(parts)
        summary = [f"A machine with {len(states)} state{'s' * (len(states) > 1)}{held}."]
        if names := self._members(NAME):
            shown = ", ".join(f"“{name}”" for name in names[:5]) + f", {len(names) - 5:,} more" * (len(names) > 5)
            summary.append(f"It treats {'as names, all ' * bool(self.memories)}alike: {shown} and any novel symbol.")
        if verdicts:
            summary.append(
                "A sequence is “{}” if it has only what the states expect, and “{}” if not.".format(*verdicts)
            )
        ends = {
            int(np.unravel_index(context, CONTEXTS)[0]) for context, options in self.options.items() if END in options
        }
        rules = [self._rule(index, steps) for index in range(len(self.wiring.rules))]
        memories = [name.removeprefix("the ") for name in self.memories.values()]
        said = [self._state(state) for state in states]
        return Explanation("machine", summary, rules, said, sorted(ends), self._arrows(steps), memories=memories)
