"""Putting a learner through a course, and the measures of how it went."""

import copy
import dataclasses
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from ritornel.errors import InputError
from ritornel.files import AnyPath
from ritornel.school.curriculum import Progress
from ritornel.school.learners.base import Learner, OverBits
from ritornel.school.lessons import LessonChoices
from ritornel.school.teacher import Course, Teacher

#: Figures by name, as JSON would hold them. docs/school.md lists the names.
Measures = dict[str, Any]
#: Told the teacher, the symbol heard, the reward and the symbol said, after every tick.
Watcher = Callable[[Teacher, int, int, int], None]


def run(
    learner: Learner,
    lessons: LessonChoices = None,
    *,
    seed: int = 1,
    curriculum: str = "ordered",
    scramble: bool = False,
    fade: float | None = None,
    bits: bool = False,
    library: AnyPath | None = None,
    forgetting: bool = False,
    transfer: bool = False,
) -> Measures:
    """Teach `learner` and return the measures, as `ritornel school run --json` prints them.

    Args:
        learner: It learns in place.
        lessons: Names, families, `Lesson` classes or Python files, one or several; by default all the built-in ones.
        seed: Fixes the secrets, the questions and the scrambling.
        curriculum: "ordered" finishes each lesson in turn, "random" draws each question from any unfinished one, and
            "prerequisites" from those whose prerequisites are passed.
        scramble: Replace every word with nonsense, consistently.
        fade: The number of questions in a lesson that halves the chance of a correction; None corrects always.
        bits: Send a bit on each tick, not a byte.
        library: A folder of .txt and .md documents for the learner to query; by default invented ones.
        forgetting: Add a second pass over the lessons passed.
        transfer: Also give each lesson alone to a copy of the learner as it was at the start.
    """
    course = Course(lessons, curriculum, scramble, fade, bits, library)
    return measure(learner, course, seed, forgetting, transfer)


def measure(
    learner: Learner, course: Course, seed: int, forgetting: bool, transfer: bool, watcher: Watcher | None = None
) -> Measures:
    """`run`, for a course already made, and with someone looking on."""
    if not isinstance(learner, Learner):
        raise InputError(f"a learner is an instance of a subclass of ritornel.school.Learner, not {learner!r}")
    untaught = copy.deepcopy(learner) if transfer else None
    teacher = Teacher(course, seed)
    pupil = _fitted(learner, course)
    results = summarise(attend(pupil, teacher, watcher))
    rows = results["lessons"]
    kinds = [type(progress.lesson) for progress in teacher.progress]
    if forgetting:
        teacher.drop_unpassed()
        _add_columns(rows, "second", attend(pupil, teacher, watcher))
        results["forgotten"] = [row["name"] for row in rows if row["passed"] and not row["second_passed"]]
    if untaught is not None:
        alone = (Teacher(dataclasses.replace(course, lessons=kind), seed) for kind in kinds)
        _add_columns(rows, "fresh", [attend(_fitted(copy.deepcopy(untaught), course), one)[0] for one in alone])
        passed = [row for row in rows if row["passed"]]
        fresh = sum(row["fresh_examples"] for row in passed)
        results["transfer"] = sum(row["examples"] for row in passed) / fresh if fresh else None
    return results


def attend(
    learner: Learner, teacher: Teacher, watcher: Watcher | None = None, questions: int | None = None
) -> list[Progress]:
    """One pass over the teacher's course, or its first few `questions`."""
    ticks = teacher.ticks(questions)
    symbol, reward = next(ticks)
    while True:
        said = learner.step(symbol, reward)
        if not 0 <= said < 256:
            raise InputError(f"a learner's symbol is a number from 0 to 255, not {said}")
        if watcher:
            watcher(teacher, symbol, reward, said)
        if teacher.finished:
            return teacher.progress
        symbol, reward = ticks.send(said)


def summarise(course: Sequence[Progress]) -> Measures:
    """The totals of one pass, and a row for each lesson."""
    passed = [progress for progress in course if progress.passed]
    ticks = sum(progress.ticks for progress in course)
    return {
        "passed": len(passed),
        "families_passed": len({progress.lesson.family for progress in passed}),
        "median_mistakes": statistics.median(progress.mistakes for progress in passed) if passed else None,
        "ticks": ticks,
        "reward_per_tick": sum(progress.reward for progress in course) / max(ticks, 1),
        "lessons": [
            {
                "name": progress.lesson.name,
                "family": progress.lesson.family,
                "passed": progress.passed,
                "examples": progress.examples,
                "mistakes": progress.mistakes,
                "questions": progress.questions,
                "ticks": progress.ticks,
                "reward_per_tick": progress.reward / max(progress.ticks, 1),
            }
            for progress in course
        ],
    }


def _fitted(learner: Learner, course: Course) -> Learner:
    """The learner, behind an adapter if the course is in bits and it is not."""
    return OverBits(learner) if course.bits and not learner.takes_bits else learner


def _add_columns(rows: list[Measures], prefix: str, course: Sequence[Progress]) -> None:
    by_name = {progress.lesson.name: progress for progress in course}
    for row in rows:
        for key in ("passed", "examples", "mistakes"):
            row[f"{prefix}_{key}"] = getattr(by_name[row["name"]], key) if row["name"] in by_name else None
