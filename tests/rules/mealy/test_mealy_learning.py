"""Planted Mealy machines come back from random traces, even with some outputs wrong."""

import itertools
import random

import pytest

from ritornel.rules.mealy.learning import learn
from ritornel.rules.mealy.machine import Trace, Transition, state_count, transduce
from ritornel.rules.mealy.rivals import rivals

INPUTS, OUTPUTS = "abc", "wxyz"


def planted(rng, states):
    """The first input leads round a ring, so that every state is reached."""
    return tuple(
        Transition(state, item, rng.choice(OUTPUTS), (state + 1) % states if item == "a" else rng.randrange(states))
        for state in range(states)
        for item in INPUTS
    )


def trace(machine, rng, noise=0):
    inputs = tuple(rng.choices(INPUTS, k=rng.randint(4, 14)))
    return Trace(inputs, tuple(rng.choice(OUTPUTS) if rng.random() < noise else o for o in transduce(inputs, machine)))


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize("seed", range(3))
def test_a_planted_machine_comes_back(seed, noise):
    rng = random.Random(seed)
    machine = planted(rng, rng.randint(4, 7))
    learned = learn([trace(machine, rng, noise) for _ in range(150)])
    assert state_count(learned.machine) <= state_count(machine)
    assert all(
        transduce(own, learned.machine) == transduce(own, machine) for own in itertools.product(INPUTS, repeat=7)
    )


def test_a_rare_output_that_depends_on_the_distant_past_is_no_noise():
    """A dial with ten positions, at one of which a drawer shows whether something was put in and not taken out."""

    def outputs(inputs):
        position, is_full = 0, False
        for item in inputs:
            position = (position + {"up": 1, "down": -1}.get(item, 0)) % 10
            is_full = {"put": True, "take": False}.get(item, is_full)
            yield "full" if item == "look" and position == 3 and is_full else f"at {position}"

    rng = random.Random(0)
    lists = [tuple(rng.choices(["up", "up", "down", "put", "take", "look"], k=20)) for _ in range(350)]
    traces = [Trace(own, tuple(outputs(own))) for own in lists]
    learned = learn(traces[:150])
    assert (state_count(learned.machine), learned.wrong) == (20, 0)
    assert all(transduce(inputs, learned.machine) == given for inputs, given in traces)


def test_outputs_that_depend_on_what_comes_later_have_no_machine():
    rng = random.Random(0)
    lists = [tuple(rng.choices(INPUTS, k=8)) for _ in range(100)]
    assert learn([Trace(own, own[::-1]) for own in lists]) is None


def test_a_target_that_no_trace_shows_has_a_rival():
    machine = (Transition(0, "a", "x", 1), Transition(1, "a", "y", 0), Transition(1, "b", "z", 0))
    (rival,) = rivals(machine, [Trace(tuple("aaaa"), tuple("xyxy")), Trace(tuple("ab"), tuple("xz"))])
    assert rival == (*machine[:2], Transition(1, "b", "z", 1))
    assert transduce(["b"], machine) is None
