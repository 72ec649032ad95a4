"""Models that can be read: machines of rules with stacks and queues, and automata."""

from ritornel.core.family import Family

FAMILY = Family(
    __name__,
    {
        "machine": "ritornel.rules.machine.predictor:Machine",
        "automaton": "ritornel.models.automaton.predictor:Automaton",
    },
    models=("machine",),
    labels=True,
    proposes=True,
    entrants=[{"model": "machine"}],
)
