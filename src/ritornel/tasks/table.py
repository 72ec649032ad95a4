"""Every task by name."""

import re

from ritornel.errors import InputError, unknown_name
from ritornel.tasks.chomsky import CHOMSKY_TASKS
from ritornel.tasks.counting import ADDITION, COUNTING_TASKS, MEMORISATION, dyck_task
from ritornel.tasks.open_vocabulary import OPEN_VOCABULARY_TASKS
from ritornel.tasks.patterns import PATTERN_TASKS, typed_pattern_task
from ritornel.tasks.task import LengthTask, Task

_LARGEST = 100_000

#: The built-in tasks, and any that a program adds under their own names.
TASKS: dict[str, Task] = {
    task.name: task
    for task in (
        *COUNTING_TASKS,
        MEMORISATION,
        ADDITION,
        dyck_task(2),
        *OPEN_VOCABULARY_TASKS,
        *CHOMSKY_TASKS,
        *PATTERN_TASKS,
    )
}


def find_task(name: str) -> Task:
    """The task with a name.

    Args:
        name: A key of `TASKS`, `dyck-K` for another K, or a pattern such as ABCA.
    """
    if name in TASKS:
        if TASKS[name].name != name:  # tables, pictures and stored results would go under the other name
            raise InputError(f"TASKS[{name!r}] is a task called {TASKS[name].name!r}; give the two the same name")
        return TASKS[name]
    if dyck := re.fullmatch(r"dyck-([0-9]{1,9})", name):
        if not 2 <= int(dyck[1]) <= 100:
            raise InputError("dyck-K asks which of K brackets closes, and takes K from 2 to 100")
        return dyck_task(int(dyck[1]))
    # Any word with a capital is a pattern too, but nobody means Dyck or ANBN as one.
    words = {word for known in TASKS if known.islower() for word in known.split("-")}
    is_word = name.lower() in words or re.fullmatch("[A-Z][a-z]{3,}", name)
    if is_word or (typed := typed_pattern_task(name)) is None:
        raise unknown_name("task", name, TASKS)
    return typed


def parse_sizes(text: str | None, task: Task) -> list[int] | None:
    """`1-60,1000` as a sorted list; None if no lengths are given."""
    if text is None:
        return None
    if not isinstance(task, LengthTask):
        raise InputError(f"{task.name} has one length; leave out --lengths")
    sizes: set[int] = set()
    for part in text.split(","):
        span = re.fullmatch(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*", part)
        if not span or not task.smallest <= int(span[1]) <= int(span[2] or span[1]) <= _LARGEST:
            raise InputError(f"--lengths takes sizes from {task.smallest} to {_LARGEST}, as in 5-60,1000, not {text!r}")
        sizes.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(sizes)
