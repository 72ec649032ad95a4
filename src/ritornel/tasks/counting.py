"""The tasks of Joulin and Mikolov (2015), and Dyck languages. Each sequence starts afresh and has an end.

anbn          a a b b                the second b and the end are scored
memorisation  a b b # b b a          everything after #
addition      1 0 1 + 1 = 0 1 1      the sum, least significant bit first; only it is trained on
dyck-2        ( [ ] ) ( )            which closing bracket, wherever one comes
"""

from functools import partial

import numpy as np

from ritornel.tasks.task import Example, LengthTask, continuation

_BRACKETS = ("()", "[]", "{}", "<>")


def draw(rng: np.random.Generator, alphabet: str, count: int) -> list[str]:
    return [alphabet[index] for index in rng.integers(len(alphabet), size=count).tolist()]


def _runs(multiples: tuple[int, ...], rng: np.random.Generator, n: int) -> Example:  # noqa: ARG001
    text = "".join(letter * multiple * n for letter, multiple in zip("abcd", multiples, strict=False))
    return continuation(text, n + 1)


def _sum_of_runs(rng: np.random.Generator, n: int) -> Example:
    second = int(rng.integers(1, n))
    return continuation("a" * (n - second) + "b" * second + "c" * n, n + 1)


def _memorisation(rng: np.random.Generator, n: int) -> Example:
    word = draw(rng, "ab", n)
    return continuation([*word, "#", *reversed(word)], n + 1)


def _addition(rng: np.random.Generator, n: int) -> Example:
    split = int(rng.integers(n + 1))
    left, right = ("".join(["1", *draw(rng, "01", size - 1)]) if size else "0" for size in (split, n - split))
    question = f"{left}+{right}="
    whole = continuation(question + f"{int(left, 2) + int(right, 2):b}"[::-1], len(question))
    return Example(whole.inputs, [None] * len(question) + whole.targets[len(question) :], whole.scored)


def nesting(rng: np.random.Generator, pairs: int, kinds: int) -> list[tuple[bool, int]]:
    """A balanced sequence of (opens, kind). Each draws its own urge to open, so depths range from 1 to `pairs`."""
    urges = (rng.random(2 * pairs) < rng.uniform(0.3, 1.0)).tolist()
    waiting = rng.integers(kinds, size=pairs).tolist()
    unclosed: list[int] = []
    events = []
    for urge in urges:
        if waiting and (urge or not unclosed):
            unclosed.append(waiting.pop())
            events.append((True, unclosed[-1]))
        else:
            events.append((False, unclosed.pop()))
    return events


def _dyck(brackets: list[tuple[str, ...]], rng: np.random.Generator, n: int) -> Example:
    events = nesting(rng, n, len(brackets))
    whole = continuation([brackets[kind][not opens] for opens, kind in events], 0)
    return Example(whole.inputs, whole.targets, [not opens for opens, _ in events] + [False])


def dyck_task(kinds: int) -> LengthTask:
    brackets = [tuple(_BRACKETS[k]) if kinds <= len(_BRACKETS) else (f"({k}", f"){k}") for k in range(kinds)]
    summary = f"n nested pairs of {kinds} kinds of bracket; choose the closing one (any dyck-K works)"
    closing = tuple(pair[1] for pair in brackets)
    return LengthTask(f"dyck-{kinds}", summary, partial(_dyck, brackets), 1 / kinds, choices=closing)


COUNTING_TASKS = (
    LengthTask("anbn", "a^n b^n", partial(_runs, (1, 1)), 1 / 3),
    LengthTask("anbncn", "a^n b^n c^n", partial(_runs, (1, 1, 1)), 1 / 4),
    LengthTask("anbncndn", "a^n b^n c^n d^n", partial(_runs, (1, 1, 1, 1)), 1 / 5),
    LengthTask("anb2n", "a^n b^2n", partial(_runs, (1, 2)), 1 / 3),
    LengthTask("anbmcnm", "a^i b^j c^n, where i + j = n", _sum_of_runs, 1 / 4, smallest=2),
)
MEMORISATION = LengthTask("memorisation", "n symbols out of two, #, and the same reversed", _memorisation, 1 / 3)
ADDITION = LengthTask("addition", "two binary numbers of n digits in all, and their sum", _addition, 1 / 3, hard=True)
