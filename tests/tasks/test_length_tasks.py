"""Every generator against a solver that sees only the text, and shares no code with it."""

import re

import numpy as np
import pytest

from ritornel.errors import InputError
from ritornel.tasks.table import TASKS, find_task, parse_sizes
from ritornel.tasks.task import END, START, LengthTask


def value(text):
    return eval(text) % 5


def operands(text):
    return (sum(int(bit) << i for i, bit in enumerate(part)) for part in re.split(r"[+*]", text))


def low_first(number):
    return str(number % 2) + (low_first(number // 2) if number > 1 else "")


def manipulated(text):
    text = text.replace("push", "")
    while (shorter := re.sub(r"[01]pop|^pop", "", text, count=1)) != text:
        text = shorter
    return text[::-1] + "."


def root(text):
    found = 0
    for bit in reversed(range(len(text))):
        if (found | 1 << bit) ** 2 <= int(text, 2):
            found |= 1 << bit
    return format(found, "b").zfill(-(-len(text) // 2))


def unknown(text):
    (digit,) = (x for x in "01234" if value(text[:-2].replace("x", x)) == int(text[-1]))
    return digit


ANSWERS = {
    "even-pairs": lambda s: int(s[0] != s[-1]),
    "parity-check": lambda s: sum(map(int, s)) & 1,
    "cycle-navigation": lambda s: sum(int(c) - 1 for c in s) % 5,
    "modular-arithmetic-simple": value,
    "modular-arithmetic": value,
    "solve-equation": unknown,
    "stack-manipulation": manipulated,
    "reverse-string": lambda s: "".join(reversed(s)),
    "duplicate-string": lambda s: s * 2,
    "missing-duplicate": lambda s: (w := s.removesuffix("pad"))[(w.index("?") + len(w) // 2) % len(w)],
    "odds-first": lambda s: "".join(s[i] for i in sorted(range(len(s)), key=lambda i: 1 - i % 2)),
    "binary-addition": lambda s: low_first(sum(operands(s))) + ".",
    "binary-multiplication": lambda s: low_first(np.prod(np.array(list(operands(s)), object))) + ".",
    "compute-sqrt": root,
    "bucket-sort": lambda s: "".join(c * s.count(c) for c in "01234"),
}
# From what precedes the first scored symbol to all the rest.
CONTINUATIONS = {
    "anbn": lambda s: "b" * (s.count("a") - 1),
    "anbncn": lambda s: "b" * (s.count("a") - 1) + "c" * s.count("a"),
    "anbncndn": lambda s: "b" * (s.count("a") - 1) + "c" * s.count("a") + "d" * s.count("a"),
    "anb2n": lambda s: "b" * (2 * s.count("a") - 1),
    "anbmcnm": lambda s: "c" * (len(re.fullmatch("(a+b+)c", "".join(s))[1]) - 1),
    "memorisation": lambda s: s[-2::-1],
    "reversal": lambda s: s[-2::-1],
    "copying": lambda s: s[:-1],
    "addition": lambda s: low_first(sum(int(part, 2) for part in "".join(s[:-1]).split("+"))),
}
NESTED = ("dyck-2", "dyck-7", "nested-tags")


def examples(name, **options):
    task, rng = find_task(name), np.random.default_rng(0)
    return [(n, task.sample(rng, n, **options)) for n in [*range(task.smallest, 14), 41, 100] * 4]


def test_every_task_has_a_solver():
    assert {name for name, task in TASKS.items() if isinstance(task, LengthTask)} <= {*ANSWERS, *CONTINUATIONS, *NESTED}
    assert len(ANSWERS) == 15


@pytest.mark.parametrize("name", ANSWERS)
def test_chomsky_answers_come_over_blanks(name):
    for n, (inputs, targets, scored) in ((n, vars(example).values()) for n, example in examples(name)):
        asked = inputs.index("_")
        assert asked == n - (name == "modular-arithmetic-simple" and n % 2 == 0)
        assert set(inputs[asked:]) == {"_"}
        assert set(targets[:asked]) == {None}
        answer = "".join(target for target, counts in zip(targets, scored, strict=True) if counts)
        assert answer == str(ANSWERS[name]("".join(inputs[:asked])))


@pytest.mark.parametrize("name", CONTINUATIONS)
def test_scored_symbols_follow_from_what_precedes_them(name):
    for _, example in examples(name):
        first = example.scored.index(True)
        assert example.inputs[0] == START
        assert all(example.scored[first:])
        assert example.targets[first:] == [*example.inputs[first + 1 :], END]
        assert example.targets[first:-1] == list(CONTINUATIONS[name](example.inputs[1 : first + 1]))


@pytest.mark.parametrize("name", NESTED)
def test_nestings_cancel_and_their_closers_are_scored(name):
    pair = r"< (\S+) </ \1 " if name == "nested-tags" else r"\((\d*) \)\1 |\[ \] "
    for n, example in examples(name):
        text, cancelled = " ".join(example.inputs[1:]) + " ", 0
        while text and cancelled < n:
            text, cancelled = re.sub(pair, "", text, count=1), cancelled + 1
        assert (text, cancelled, sum(example.scored)) == ("", n, n)
        for before, target, scored in zip(example.inputs, example.targets, example.scored, strict=True):
            assert scored == (before == "</" if name == "nested-tags" else target[0] in ")]")


@pytest.mark.parametrize("name", ["reversal", "copying", "nested-tags"])
def test_held_out_names_never_occur_in_training(name):
    seen, unseen = ({s for _, each in examples(name, held_out=flag) for s in each.inputs} for flag in (False, True))
    assert seen & unseen <= {START, "#", "<", "</"}


@pytest.mark.parametrize("text", ["", "1", "9-3", "4-", "x", "5-999999"])
def test_bad_lengths(text):
    with pytest.raises(InputError, match="--lengths"):
        parse_sizes(text, TASKS["anbmcnm"])
