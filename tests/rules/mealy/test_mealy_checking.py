"""A trace is checked against a Mealy machine."""

import pytest

from ritornel.rules.mealy.checking import first_break
from ritornel.rules.mealy.machine import Trace, Transition

LAMP = Transition(0, "press", "on", 1), Transition(1, "press", "off", 0), Transition(1, "look", "bright", 1)


@pytest.mark.parametrize(
    ("inputs", "outputs", "position", "reason"),
    [
        ("press look press", "on bright off", None, ""),
        ("press look press", "on dim on", 2, "In state 1, “look” gives “bright”, but output 2 is “dim”."),
        ("press look", "on", 2, "In state 1, “look” gives “bright”, but the outputs end after 1."),
        ("press", "on off", 2, "Each input gives one output, but the inputs end after 1."),
        ("press kick", "on off", 2, "Input 2 is “kick”, which no example has."),
        ("look press", "dark on", None, "Not checked from input 1 on: no example has “look” in state 0."),
    ],
)
def test_the_first_break_has_its_reason(inputs, outputs, position, reason):
    assert first_break(LAMP, Trace(tuple(inputs.split()), tuple(outputs.split())), ends=True) == (position, reason)


def test_an_unfinished_trace_may_wait_for_outputs():
    assert first_break(LAMP, Trace(("press", "look"), ("on",)), ends=False) == (None, "")
