"""Words that name operations: the target is an input, put through what one or two other inputs command, in turn."""

from collections.abc import Iterator
from itertools import compress, permutations, product

from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, Run, call, constant

_DEAREST, _TRIES = 5, 250  # the cost of what a word may mean, and the programs that are tried in listing those
_FEWEST_ROWS, _MOST_WORDS = 5, 8
_SUBJECT, _WORD = (Program("input", (), number, 1) for number in range(2))
_SMALL = [("n", Program("constant", (), number, 1)) for number in (1, -1, 2)]

Meanings = dict[str, Program]
_Row = tuple[tuple[str, ...], list[tuple[Program, ...]]]  # its commands, and the operations that would give its target


def commanded(bank: Bank, kind: str, targets: Column) -> Iterator[Program]:
    """A word means the same in every input, so pairs of commands that no example shows are carried out too."""
    wanted = [target is not None for target in targets]
    inputs = [(own, leaf) for own, leaf in bank.leaves if leaf.operation == "input" and isinstance(leaf.parameter, int)]
    columns, given = {leaf: list(compress(bank.run(leaf), wanted)) for _, leaf in inputs}, [*compress(targets, wanted)]
    most = min(_MOST_WORDS, len(given) - 2) * (len(given) >= _FEWEST_ROWS)
    commands = [leaf for own, leaf in inputs if own == "t" and 1 < len(set(columns[leaf])) <= most]
    for subject in (leaf for own, leaf in inputs if commands and own == kind and leaf not in commands):
        alone = Bank(_on(columns[subject]), [(kind, _SUBJECT), *_SMALL], bank.skills, bank.meter)
        once = {one: column for column, one in alone.cheapest(kind, _TRIES * alone.weight) if one.cost <= _DEAREST}
        results: dict[tuple[Program, ...], Column] = {(one,): column for one, column in once.items()}
        for first, second in product(once, repeat=2) if len(commands) > 1 else ():
            bank.meter.spend(alone.weight)
            results[first, second] = _on(once[first])(second)
        cheapest = sorted(results, key=lambda steps: sum(step.cost for step in steps))
        fitting = [[steps for steps in cheapest if results[steps][row] == target] for row, target in enumerate(given)]
        for order in (*permutations(commands, 1), *permutations(commands, 2)):
            rows = zip(zip(*map(columns.__getitem__, order), strict=True), fitting, strict=True)
            if meanings := _agreed(sorted(rows, key=lambda row: len(row[1])), {}, bank.meter):
                yield _obeying(meanings, subject, order)


def _on(column: Column) -> Run:
    return Run(lambda _: column, len(column))


def _agreed(rows: list[_Row], known: Meanings, meter: Meter) -> Meanings:
    """Meanings under which each row's words are one of its fitting lists of operations; or none."""
    if not rows:
        return known
    (words, fitting), *rest = rows
    meter.spend(len(fitting))
    for steps in (steps for steps in fitting if len(steps) == len(words)):
        more = dict(known)
        agree = all(more.setdefault(word, step) is step for word, step in zip(words, steps, strict=True))
        if agree and (found := _agreed(rest, more, meter)):
            return found
    return {}


def _obeying(meanings: Meanings, subject: Program, order: tuple[Program, ...]) -> Program:
    *others, (_, body) = meanings.items()
    for word, operation in others[::-1]:
        body = Program("if", (Program("equal", (_WORD, constant(word))), operation, body))
    cost = sum(2 + operation.cost for operation in meanings.values())  # as a table's, whose keys are in the examples
    for command in order:
        subject, cost = call("skill", cost, subject, command, parameter=body), 1
    return subject
