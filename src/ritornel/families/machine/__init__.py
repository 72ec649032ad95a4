"""Models that can be read: machines of rules with stacks and queues, and automata."""

from ritornel.core.family import Family

FAMILY = Family(
    __name__,
    {"machine": "predictor:Machine", "automaton": "automaton:Automaton"},
    models=("machine",),
    labels=True,
    proposes=True,
    entrants=[{"model": "machine"}],
)
