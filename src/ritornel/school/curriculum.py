"""The pass rule, and the orders in which lessons are given."""

import random
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ritornel.school.lesson import Lesson

IN_A_ROW = 10
IN_A_ROW_YES_NO = 20
ALLOWANCE = 50
#: A lesson whose facts are still unshown after this many questions for each (feedback can fade) has failed.
_QUESTIONS_PER_FACT = 20


@dataclass
class Progress:
    """One learner's way through one lesson.

    It has passed at the end of a long enough run of right answers, once every fact has been shown. It has failed
    when `ALLOWANCE` questions have gone by since the last fact was shown.
    """

    lesson: Lesson
    questions: int = 0
    mistakes: int = 0
    streak: int = 0
    ticks: int = 0
    reward: int = 0
    passed: bool = False
    failed: bool = False
    _shown: set[Hashable] = field(default_factory=set)
    _informed_at: int = 0

    @property
    def examples(self) -> int:
        """The questions that came before the passing run; all of them, if there was none."""
        return self.questions - self.streak if self.passed else self.questions

    @property
    def finished(self) -> bool:
        return self.passed or self.failed

    def record(self, right: bool, shown: Hashable) -> None:
        """Count an answer; `shown` is the fact that the learner has just been shown or has got right, if any."""
        lesson = self.lesson
        self.questions += 1
        self.mistakes += not right
        self.reward += 1 if right else -1
        self.streak = self.streak + 1 if right else 0
        if len(self._shown) < lesson.facts:
            self._informed_at = self.questions
            if shown is not None:
                self._shown.add(shown)
        if len(self._shown) < lesson.facts:
            self.failed = self.questions >= ALLOWANCE + _QUESTIONS_PER_FACT * lesson.facts
        else:
            self.passed = self.streak >= (IN_A_ROW_YES_NO if lesson.yes_no else IN_A_ROW)
            self.failed = not self.passed and self.questions >= self._informed_at + lesson.trials + ALLOWANCE


#: Yields the lesson from which the next question comes, until none is left.
Curriculum = Callable[[Sequence[Progress], random.Random], Iterator[Progress]]


def _in_order(course: Sequence[Progress], _: random.Random) -> Iterator[Progress]:
    for progress in course:
        while not progress.finished:
            yield progress


def _at_random(course: Sequence[Progress], rng: random.Random) -> Iterator[Progress]:
    while unfinished := [progress for progress in course if not progress.finished]:
        yield rng.choice(unfinished)


def _by_prerequisites(course: Sequence[Progress], rng: random.Random) -> Iterator[Progress]:
    """A prerequisite that is not on the course holds nothing back; one that has failed keeps its followers shut."""
    while True:
        owed = {progress.lesson.name for progress in course if not progress.passed}
        opened = [each for each in course if not each.finished and owed.isdisjoint(each.lesson.requires)]
        if not opened:
            return
        yield rng.choice(opened)


CURRICULA: dict[str, Curriculum] = {"ordered": _in_order, "random": _at_random, "prerequisites": _by_prerequisites}
