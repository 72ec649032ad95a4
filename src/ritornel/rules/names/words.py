"""The automaton of a name, in sentences."""

from collections.abc import Collection, Iterable

from ritornel.core.law import Symbol, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.minimal import Arcs
from ritornel.rules.cases import listed


def any_of(verbs: Iterable[Symbol]) -> str:
    return listed(map(quoted, dict.fromkeys(verbs)), "or")


def leading_to(arcs: Arcs, state: int) -> str:
    """The verbs that take a name there from another state."""
    steps = ((source, verb) for source, own in enumerate(arcs) for verb, target in own.items() if target == state)
    return any_of(verb for source, verb in steps if source != state and verb != END)


def leading_from(arcs: Arcs, state: int) -> str:
    return any_of(verb for verb, target in arcs[state].items() if target != state and verb != END)


def sentence(arcs: Arcs, state: int, reentrant: Collection[str]) -> str:
    """What a name in this state may and must do."""
    verbs = [verb for verb in arcs[state] if verb != END]
    if state == 0:
        again = leading_to(arcs, 0)
        return f"A name begins with {any_of(verbs)}" + (f", and after {again} may begin again" if again else "")
    after = f"After {leading_to(arcs, state)}, a name"
    if not verbs:
        return f"{after} is not used again"
    if END in arcs[state]:
        return f"{after} may only get {any_of(verbs)}"
    staying = any_of(verb for verb in verbs if arcs[state][verb] == state)
    if staying:
        nesting = any_of(verb for verb in verbs if verb in reentrant)
        leaving = leading_from(arcs, state) + (f" once for each {nesting}" if nesting else "")
        return f"{after} may get {staying} any number of times, and must then get {leaving}"
    return f"{after} must get {leading_from(arcs, state)}"
