"""Blue-fringe state merging (Lang, Pearlmutter and Price 1998) on the prefix tree of some traces.

RPNI refuses a merge at the first outputs that differ. Here a few outputs may be wrong, so a merge is refused only if
more of them differ, or differ in the same way, than that explains. Of the merges that are left, the one with the most
evidence is made.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ritornel.rules.mealy.machine import Item, Machine, Trace, Transition
from ritornel.rules.statistics import binomial_tail

_SIGNIFICANCE = 1e-4  # of each test; a merge takes many
_LEEWAY = 1.5  # wrong outputs may be so much commoner than was measured, or than if they were spread evenly
_CHECKS_FROM = 8  # conflicts, at which a trial is first tested for having too many

# Where the traces leave a target open, these weights decide. An arc elsewhere with the same input and output counts 1.
_OTHER_OUTPUT_HABIT = 0.1
_LOOP_HABIT = 0.3
_NEW_HABIT = 0.05


@dataclass(eq=False, slots=True)
class Arc:
    outputs: dict[Item, int] = field(default_factory=dict)
    target: "Node" = field(default_factory=dict)
    uses: int = 0
    usual: Item = ""  # the commonest output

    def add(self, output: Item, times: int) -> None:
        count = self.outputs[output] = self.outputs.get(output, 0) + times
        self.uses += times
        if count > self.outputs.get(self.usual, 0):
            self.usual = output


Node = dict[Item, Arc]  # by input


def prefix_tree(traces: Sequence[Trace], root: Node) -> Node:
    """`root` may lead to states already. A trace passes through those as far as it can, and then grows a branch."""
    for trace in traces:
        node = root
        for item, output in zip(*trace, strict=True):
            arc = node.get(item)
            if arc is None:
                arc = node[item] = Arc()
            arc.add(output, 1)
            node = arc.target
    return root


def _reachable(kept: Machine) -> list[Node]:
    """The states that these transitions reach from the start, which comes first."""
    nodes: dict[int, Node] = {0: {}}
    states = [0]
    for state in states:  # which grows
        for source, item, _, target in kept:
            if source == state:
                if target not in nodes:
                    nodes[target] = {}
                    states.append(target)
                nodes[state][item] = Arc(target=nodes[target])
    return list(nodes.values())


def disagreement(tree: Node) -> tuple[int, int]:
    """Of the outputs that repeat an experiment: how many are not the usual one, and how many there are."""
    unusual = 0
    repeats = 0
    for arc in _shared_arcs(tree):
        unusual += arc.uses - arc.outputs[arc.usual]
        repeats += arc.uses - 1
    return unusual, repeats


def _shared_arcs(tree: Node) -> Iterator[Arc]:
    waiting = [tree]
    while waiting:
        for arc in waiting.pop().values():
            if arc.uses > 1:
                yield arc
                waiting.append(arc.target)


class Merging:
    """Red nodes are the states that are kept, and blue arcs lead from them to the rest of the tree."""

    def __init__(self, traces: Sequence[Trace], noise: float, kept: Machine = ()) -> None:
        """`noise` is the share of the outputs that may be wrong. The `kept` transitions are settled already."""
        self.red = _reachable(kept)
        prefix_tree(traces, self.red[0])
        self.work = sum(len(trace.inputs) for trace in traces)  # in arcs that have been passed or compared
        self._noise = noise
        self._numbers = {id(node): number for number, node in enumerate(self.red)}
        frequencies = Counter(output for trace in traces for output in trace.outputs)
        self._other_outputs = max(len(frequencies) - 1, 1)
        self._surprisals = {output: math.log(frequencies.total() / count) for output, count in frequencies.items()}

    def step(self) -> bool:
        """Settles the most used blue arc. False if there is none."""
        blue = [
            (node, item, arc) for node in self.red for item, arc in node.items() if id(arc.target) not in self._numbers
        ]
        self.work += len(blue) + len(self.red)
        if not blue:
            return False
        source, item, arc = max(blue, key=lambda own: own[2].uses)
        habits = self._habits(source, item, arc.usual)
        subtree = arc.target
        best = None
        best_evidence = -math.inf
        for state in self.red:
            arc.target = state
            evidence = self._evidence(state, subtree) + math.log(habits[id(state)] + _NEW_HABIT)
            if evidence > best_evidence:
                best = state
                best_evidence = evidence
        if best is None:
            arc.target = subtree
            self._numbers[id(subtree)] = len(self.red)
            self.red.append(subtree)
        else:
            arc.target = best
            _fold(best, subtree)
        return True

    def _habits(self, source: Node, item: Item, output: Item) -> dict[int, float]:
        """For each state, how well it goes with where this input leads elsewhere, above all with this output."""
        habits = defaultdict[int, float](float)
        habits[id(source)] = _LOOP_HABIT
        for node in self.red:
            arc = node.get(item)
            if arc is not None:
                target = source if arc.target is node else arc.target
                habits[id(target)] += 1 if arc.usual == output else _OTHER_OUTPUT_HABIT
        return habits

    def wrong_outputs(self) -> int:
        return sum(arc.uses - arc.outputs.get(arc.usual, 0) for node in self.red for arc in node.values())

    def machine(self) -> Machine:
        return tuple(
            Transition(source, item, arc.usual, self._numbers[id(arc.target)])
            for source, node in enumerate(self.red)
            for item, arc in node.items()
            if arc.uses
        )

    def _evidence(self, state: Node, subtree: Node) -> float:
        """How surprising the agreements would be by chance, less the conflicts by noise; minus infinity if refused."""
        arrivals = defaultdict[Arc, Arc](Arc)
        evidence = 0.0
        compared = 0
        conflicts = 0
        next_check = _CHECKS_FROM if self._noise else 1
        pairs = [(state, subtree)]
        for kept, gone in pairs:  # which grows
            for item, arc in gone.items():
                own = kept.get(item)
                if own is None or not own.uses:
                    continue
                self.work += 1
                pairs.append((own.target, arc.target))
                compared += 1
                if own.usual == arc.usual:
                    evidence += self._surprisals[own.usual]
                else:
                    conflicts += 1
                arrived = arrivals[own]
                for output, times in arc.outputs.items():
                    arrived.add(output, times)
            if conflicts >= next_check:
                next_check *= 2
                if self._are_too_many(conflicts, compared):
                    return -math.inf
        if not conflicts:
            return evidence
        if self._are_too_many(conflicts, compared) or any(self._differ(*pair) for pair in arrivals.items()):
            return -math.inf
        return evidence + conflicts * math.log(self._noise / self._other_outputs)

    def _are_too_many(self, conflicts: int, compared: int) -> bool:
        """Either of two outputs may be the wrong one."""
        return binomial_tail(conflicts, compared, 2 * _LEEWAY * self._noise) < _SIGNIFICANCE

    def _differ(self, arc: Arc, arrived: Arc) -> bool:
        """Whether the less used has some unusual output more often than the other, and noise, explain."""
        less, more = (arc, arrived) if arc.uses < arrived.uses else (arrived, arc)
        for output, times in less.outputs.items():
            if output != more.usual:
                rate = more.outputs.get(output, 0) / more.uses + self._noise / self._other_outputs
                if binomial_tail(times, less.uses, _LEEWAY * rate) < _SIGNIFICANCE:
                    return True
        return False


def _fold(state: Node, subtree: Node) -> None:
    pairs = [(state, subtree)]
    for kept, gone in pairs:  # which grows
        for item, arc in gone.items():
            if item in kept:
                for output, times in arc.outputs.items():
                    kept[item].add(output, times)
                pairs.append((kept[item].target, arc.target))
            else:
                kept[item] = arc
