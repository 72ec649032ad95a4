"""A person at the keyboard, as the learner or as the teacher. The clock stops while they type."""

import contextlib
import sys
from pathlib import Path

from rich.console import Console

from ritornel.files import check_writable
from ritornel.school.learners.base import TurnTaker
from ritornel.school.learners.fast.learner import FastLearner
from ritornel.school.lesson import Lesson, Question
from ritornel.school.measures import Measures, attend, summarise
from ritornel.school.teacher import Course, Teacher
from ritornel.school.view import Screen
from ritornel.school.world import World

_RIGHT = "+"
_LONGEST_REPLY = 500  # bytes


class _Person(TurnTaker):
    """Sees the screen on standard error and types lines. Raises EOFError on leaving."""

    def __init__(self) -> None:
        super().__init__()
        self.screen = Screen(names=False)
        self._console = Console(stderr=True, markup=False, highlight=False)

    def show(self) -> None:
        self._console.clear()
        self._console.print(self.screen)

    def ask(self, hint: str, prompt: str) -> str:
        self.show()
        self._console.print(hint, style="dim")
        try:
            line = self._console.input(prompt)
        except KeyboardInterrupt:
            raise EOFError from None
        finally:
            if not sys.stdin.isatty():
                self._console.print()
        return line.encode(errors="replace").decode().strip()

    def answer(self, heard: str) -> str:
        return self.ask("Type your reply exactly; Enter alone stays silent; Ctrl-D leaves.", "you say> ")

    def judged(self, comment: str, right: bool) -> None:
        """The screen shows both."""


def play(course: Course, seed: int) -> Measures:
    """The person takes the course. Returns the measures of as much as they did."""
    person, teacher = _Person(), Teacher(course, seed)
    with contextlib.suppress(EOFError):
        attend(person, teacher, person.screen)
    person.show()
    return summarise([progress for progress in teacher.progress if progress.questions])


def teach(path: Path, library: Path | None) -> int:
    """The person teaches the fast learner in `path`, which is saved after each answer. Returns how many it gave."""
    learner = FastLearner.load(path) if path.exists() else FastLearner()
    check_writable(path)
    person = _Person()
    world = World({(0, -2): "bell", (2, 0): "drum", (-1, 1): "wall"}, wanted=frozenset({"bell", "drum"}))

    class Typed(Lesson):
        fresh = False

        def ask(self) -> Question:
            prompt = ""
            while not prompt:
                prompt = person.ask("Ask the learner something; Ctrl-D leaves. It is saved as it learns.", "you ask> ")
            # Nobody sees this answer, but its length sets how long the teacher listens.
            return Question(prompt, "?" * (_LONGEST_REPLY // 2), accepts=self.judge, world=world)

        def judge(self, reply: str) -> bool:
            hint = f"Type {_RIGHT} if that was right; otherwise correct it, in any words that hold the right answer."
            self.verdict = person.ask(hint, "you judge> " if reply else "(no reply) you judge> ")
            return self.verdict == _RIGHT

        def correct(self, answer: str, reply: str) -> str:
            return self.verdict

    teacher, answers = Teacher(Course(Typed, library=library), seed=1), 0
    with contextlib.suppress(EOFError):
        while True:
            attend(learner, teacher, person.screen, questions=1)
            learner.save(path)
            answers += 1
    return answers
