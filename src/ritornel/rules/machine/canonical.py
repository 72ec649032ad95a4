"""One spelling for machines that do the same: states, memories and rules in the order in which strings meet them."""

import numpy as np

from ritornel.data.vocabulary import END
from ritornel.rules.machine.annealing import (
    ACTIONS,
    ANY,
    CLASSES,
    COUNT,
    MOST_STATES,
    NAME,
    NAMES,
    QUEUES,
    STATE,
    TARGET,
    TESTS,
    Sample,
)
from ritornel.rules.machine.transitions import START, Transitions

_STATE, _FIRST_TOP, _SECOND_TOP, _FIRED = range(4)  # the columns of `Transitions.follow`


def transitions_of(machine: np.ndarray, classes: np.ndarray, views: np.ndarray) -> Transitions:
    """From the annealer's array. `classes` are those of the vocabulary's rows, before the header makes some names."""
    header = machine[0]
    is_name = (header[NAMES] >> classes) & 1
    return Transitions(np.where(is_name, NAME, classes), machine[1 : 1 + header[COUNT]], header[QUEUES:NAMES], views)


def canonical(machine: np.ndarray, classes: np.ndarray, sample: Sample) -> np.ndarray:
    machine = machine.copy()
    transitions = transitions_of(machine.copy(), classes, np.zeros(MOST_STATES, np.int64))
    rules = machine[1 : 1 + machine[0, COUNT]]
    strings = zip(np.split(sample.ids, sample.offsets[1:-1]), sample.weights, strict=True)
    longest_first = sorted((ids for ids, weight in strings if weight > 0), key=len)[::-1]
    steps = np.concatenate([transitions.follow(ids, START)[0] for ids in longest_first])
    next_classes = transitions.classes_of(np.concatenate([np.append(ids, END) for ids in longest_first]))

    _name_the_states_of_tests(rules, steps)
    numbers = _renumber_states(rules, steps)
    if len(transitions.memories) == 2 and (steps[:, _SECOND_TOP] >= 0).argmax() < (steps[:, _FIRST_TOP] >= 0).argmax():
        _swap_memories(machine)
    states_met, classes_met = np.unique(np.stack([numbers[steps[:, _STATE]], next_classes]), axis=1)
    _sort_rules(rules, steps, states_met, classes_met)
    names = np.flatnonzero(transitions.classes[:-1] == NAME)
    if len(names) == 1:
        _make_syntax(machine, classes[names[0]])
    return machine


def _name_the_states_of_tests(rules: np.ndarray, steps: np.ndarray) -> None:
    """A test that passes in one state alone may only stand for that state. Once that is said, a polish can drop it."""
    for index, rule in enumerate(rules):
        states = set(steps[:-1, _STATE][steps[1:, _FIRED] == index])
        if len(states) == 1 and (rule[TESTS:TARGET] != ANY).any():
            rule[STATE] = states.pop()


def _renumber_states(rules: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Gives each state's new number."""
    in_order = list(dict.fromkeys([*steps[:, _STATE], *range(MOST_STATES)]))
    numbers = np.append(np.argsort(in_order), ANY)  # ANY is -1, and so finds itself in the last place
    rules[:, [STATE, TARGET]] = numbers[rules[:, [STATE, TARGET]]]
    return numbers


def _swap_memories(machine: np.ndarray) -> None:
    machine[0, [QUEUES, QUEUES + 1]] = machine[0, [QUEUES + 1, QUEUES]]
    for column in TESTS, ACTIONS:
        machine[1:, [column, column + 1]] = machine[1:, [column + 1, column]]


def _sort_rules(rules: np.ndarray, steps: np.ndarray, states: np.ndarray, classes: np.ndarray) -> None:
    """By their first firing. The first rule that fits fires, so two change places only if nothing met fits both."""
    first_firings = [np.append(steps[:, _FIRED] == index, True).argmax() for index in range(len(rules))]
    for _ in range(len(rules)):
        for upper in range(len(rules) - 1):
            lower = upper + 1
            both_fit = _fits(rules[upper], states, classes) & _fits(rules[lower], states, classes)
            if first_firings[upper] > first_firings[lower] and not both_fit.any():
                rules[[upper, lower]] = rules[[lower, upper]]
                first_firings[upper], first_firings[lower] = first_firings[lower], first_firings[upper]


def _fits(rule: np.ndarray, states: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return ((rule[STATE] == ANY) | (rule[STATE] == states)) & ((rule[CLASSES] >> classes) & 1 > 0)


def _make_syntax(machine: np.ndarray, own_class: int) -> None:
    """A lone name is no name: it gets its own class back, and the rules for names fire on that too."""
    machine[0, NAMES] = 0
    on_names = (machine[1:, CLASSES] >> NAME) & 1
    machine[1:, CLASSES] = (machine[1:, CLASSES] & ~(1 << own_class)) | (on_names << own_class)
