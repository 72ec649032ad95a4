"""The cheapest way to write some answers as one concatenation of fixed text and expressions from a bank."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, groupby

from ritornel.school.learners.fast.bank import Bank
from ritornel.school.learners.fast.examples import tokenise
from ritornel.school.learners.fast.programs import Program, Scene, literal

_PIECE = 1.5  # bits for using an expression at all
_LONGEST_SEPARATOR = 8
_DEAREST = 22.0  # bits of expressions, beyond which only fixed text is added
_MOST_STATES = 150
_MOST_AT_ONE_PLACE = 30


def concatenation(bank: Bank, cases: Sequence[tuple[Scene, str]]) -> Program | None:
    """A program that gives each scene its answer: a shortest path through the answers, all read together."""
    cases = sorted(cases, key=lambda case: -len(case[1]))
    answers = [answer for _, answer in cases]
    lead, goal, known = answers[0], tuple(map(len, answers)), cases[0][0].pieces
    if lead not in known:
        known[lead] = _pieces(bank, *cases[0])
    letter = 1.5 if len(cases) == 1 else 0.5  # fixed text is likelier once it has been seen twice
    order = count()
    frontier: list[tuple[float, int, tuple[int, ...], tuple[Program | str, ...]]] = [(0.0, 0, (0,) * len(cases), ())]
    cheapest: dict[tuple[int, ...], float] = {}

    def reach(cost: float, places: tuple[int, ...], path: tuple[Program | str, ...], step: Program | str) -> None:
        if cost < cheapest.get(places, math.inf):
            cheapest[places] = cost
            heapq.heappush(frontier, (cost, next(order), places, (*path, step)))

    while frontier and len(cheapest) < len(lead) + _MOST_STATES:
        cost, _, places, path = heapq.heappop(frontier)
        if places == goal:
            return _assemble(path)
        if cost > cheapest.get(places, 0.0):
            continue
        character = lead[places[0] : places[0] + 1]
        if character and all(answer.startswith(character, at) for answer, at in zip(answers, places, strict=True)):
            starts_word = not path or not isinstance(path[-1], str) or not path[-1].isalnum()
            price = (letter + 2.5 * starts_word) if character.isalnum() else 0.3
            reach(cost + price, tuple(at + 1 for at in places), path, character)
        if sum(step.cost for step in path if isinstance(step, Program)) > _DEAREST:
            continue
        for piece in known[lead].get(places[0], ()):
            ends: list[int] = []
            for scene, answer in cases:
                text, at = piece.value(scene), places[len(ends)]
                if text is None or not answer.startswith(text, at):
                    break
                ends.append(at + len(text))
            else:
                reach(cost + _PIECE + piece.cost, tuple(ends), path, piece)
    return None


def _assemble(path: tuple[Program | str, ...]) -> Program:
    parts: list[Program] = []
    for is_text, group in groupby(path, key=lambda step: isinstance(step, str)):
        steps = list(group)
        parts += [literal("".join(map(str, steps)))] if is_text else [s for s in steps if isinstance(s, Program)]
    return Program("concatenated", _PIECE * sum(part.operation != "text" for part in parts), *parts)


def _pieces(bank: Bank, scene: Scene, answer: str) -> dict[int, list[Program]]:
    """For each place in `answer`, the cheapest expressions whose value stands there."""
    by_text: dict[str, list[Program]] = defaultdict(list)
    for program in (*bank.texts, *_joins(bank, scene, answer), *_repeats(bank, scene, answer)):
        text = program.value(scene)
        if text and text in answer:
            by_text[text].append(program)
    pieces: dict[int, list[Program]] = defaultdict(list)
    for text, programs in by_text.items():
        cheapest = heapq.nsmallest(_MOST_AT_ONE_PLACE, programs, key=lambda program: program.cost)
        place = answer.find(text)
        while place >= 0:
            pieces[place] += cheapest
            place = answer.find(text, place + 1)
    return pieces


def _joins(bank: Bank, scene: Scene, answer: str) -> Iterator[Program]:
    """Lists joined by whatever stands between their first two items in `answer`."""
    for program in bank.lists:
        items = program.value(scene)
        if not items or items[0] not in answer or items[-1] not in answer:
            continue
        separators = {"": None, " ": None}
        if len(items) > 1:
            for start in (answer.find(items[0]) + len(items[0]), answer.rfind(items[0]) + len(items[0])):
                end = answer.find(items[1], start)
                if start < end <= start + _LONGEST_SEPARATOR:
                    separators[answer[start:end]] = None
        for separator in separators:
            if separator.join(items) in answer:
                yield Program("joined", 0.5 + sum(map(str.isalnum, separator)), program, parameter=separator)


def _repeats(bank: Bank, scene: Scene, answer: str) -> Iterator[Program]:
    """Fixed text said as often as a number in the question says, or once less (the last lacks its separator)."""
    for number in bank.numbers:
        digits = number.value(scene)
        if not (digits and digits.isdecimal() and len(digits) <= 2):
            continue
        for fewer in (0, 1):
            times = int(digits) - fewer
            if times < 2:
                continue
            units = {
                answer[start : start + size]: None
                for start in tokenise(answer).starts[:12]
                for size in range(1, (len(answer) - start) // times + 1)
                if answer.startswith(answer[start : start + size] * times, start)
            }
            yield from (Program("times", 3, literal(unit), number, parameter=fewer) for unit in units)
