"""The built-in lessons, in the order in which they are taught, and the ways in which a user chooses lessons."""

import os
import runpy
import traceback
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ritornel.errors import InputError, unknown_name
from ritornel.files import AnyPath, check_input
from ritornel.school.lesson import Lesson
from ritornel.school.lessons import counting, lookups, mappings, mini, navigation, objects, speech, strings

LessonChoice = AnyPath | type[Lesson]
LessonChoices = LessonChoice | Iterable[LessonChoice] | None


def _defined_in(namespace: Mapping[str, object]) -> list[type[Lesson]]:
    """A module's own lessons, in order. A name with a leading underscore marks a base class."""
    return [
        value
        for name, value in namespace.items()
        if isinstance(value, type)
        and issubclass(value, Lesson)
        and value.__module__ == namespace["__name__"]
        and value.ask is not Lesson.ask
        and not name.startswith("_")
    ]


LESSONS: dict[str, type[Lesson]] = {
    lesson.name: lesson
    for module in (speech, mappings, strings, counting, objects, navigation, lookups, mini)
    for lesson in _defined_in(vars(module))
}


def choose_lessons(choices: LessonChoices) -> list[type[Lesson]]:
    """The lessons named by `choices`: names, families, "all", classes or Python files. Each comes once."""
    if choices is None:
        choices = "all"
    if isinstance(choices, str | os.PathLike | type | Lesson):
        choices = [choices]
    chosen: dict[str, type[Lesson]] = {}
    for choice in choices:
        for lesson in _look_up(choice):
            if chosen.setdefault(lesson.name, lesson) is not lesson:
                raise InputError(f"two lessons are called {lesson.name!r}; give one of them another name")
    if not chosen:
        raise InputError("no lessons were chosen")
    return list(chosen.values())


def _look_up(choice: LessonChoice) -> list[type[Lesson]]:
    if isinstance(choice, type) and issubclass(choice, Lesson) and choice.ask is not Lesson.ask:
        return [choice]
    if not isinstance(choice, str | os.PathLike):
        raise InputError(f"a lesson is a name, a file or a subclass of Lesson with an ask method, not {choice!r}")
    name = os.fspath(choice)
    if name.endswith(".py"):
        return _from_file(name)
    found = [lesson for lesson in LESSONS.values() if name in (lesson.name, lesson.family, "all")]
    if not found:
        raise unknown_name("lesson or family", name, {lesson.family: 0 for lesson in LESSONS.values()} | LESSONS)
    return found


def _from_file(path: str) -> list[type[Lesson]]:
    if not Path(path).is_file():
        raise InputError("no such file", path)
    check_input(path)
    with blaming([path]):
        lessons = _defined_in(runpy.run_path(path))
    if not lessons:
        raise InputError("defines no subclass of ritornel.school.Lesson with an ask method", path)
    return lessons


@contextmanager
def blaming(paths: Container[str]) -> Iterator[None]:
    """A failure inside one of a user's lesson files is a mistake in the input, and gets its line."""
    try:
        yield
    except SyntaxError as error:
        raise InputError(error.msg, error.filename, error.lineno) from None
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        if not frames or isinstance(error, InputError):
            raise
        raise InputError(f"{type(error).__name__}: {error}", frames[-1].filename, frames[-1].lineno) from None
