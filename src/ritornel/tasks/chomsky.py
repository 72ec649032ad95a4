"""The 15 tasks of "Neural Networks and the Chomsky Hierarchy" (Delétang et al. 2023), as their released code has them.

The size is the input's length. The answer is given over blank inputs, with no feedback:

    reverse-string   inputs   0 1 1 _ _ _
                     targets        1 1 0

A task begins at the smallest length that holds a real problem, where the paper has placeholders.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from ritornel.tasks.counting import draw
from ritornel.tasks.task import Example, LengthTask, transduction

_DIGITS = "01234"
_END_MARK = "."
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def _of_string(alphabet: str, answer: Callable[[list[str]], object], rng: np.random.Generator, n: int) -> Example:
    string = draw(rng, alphabet, n)
    result = answer(string)
    return transduction(string, result if isinstance(result, list) else [str(result)])


def _simple_arithmetic(rng: np.random.Generator, n: int) -> Example:
    first, *digits = draw(rng, _DIGITS, (n + 1) // 2)
    question, total, term = [first], 0, int(first)
    for sign, digit in zip(draw(rng, "+-*", len(digits)), digits, strict=True):
        question += [sign, digit]
        total, term = (total, term * int(digit) % 5) if sign == "*" else (total + term, int(sign + digit))
    return transduction(question, [str((total + term) % 5)])


def _stack_manipulation(rng: np.random.Generator, n: int) -> Example:
    initial = draw(rng, "01", int(rng.integers(1, n)))
    actions = [("pop", "push0", "push1")[index] for index in rng.integers(3, size=n - len(initial)).tolist()]
    stack = list(initial)
    for action in actions:
        if action == "pop":
            del stack[-1:]
        else:
            stack.append(action[-1])
    return transduction(initial + actions, [*reversed(stack), _END_MARK], "0" * (n - len(stack)))


def _expression(rng: np.random.Generator, n: int, signs: str) -> tuple[str, int]:
    if n <= 4:
        digit = int(rng.integers(5))
        return ("{}", "-{}", "({})", "(-{})")[n - 1].format(digit), (digit if n % 2 else -digit) % 5
    split, sign = int(rng.integers(1, n - 3)), signs[rng.integers(len(signs))]
    (left, left_value), (right, right_value) = _expression(rng, split, signs), _expression(rng, n - 3 - split, signs)
    return f"({left}{sign}{right})", _OPERATIONS[sign](left_value, right_value) % 5


def _bracketed_arithmetic(rng: np.random.Generator, n: int) -> Example:
    text, value = _expression(rng, n, "+-*")
    return transduction(text, [str(value)])


def _solve_equation(rng: np.random.Generator, n: int) -> Example:
    text, value = _expression(rng, n - 2, "+-")
    place = int(rng.integers(len(text)))
    while not text[place].isdigit():
        place = (place + 1) % len(text)
    return transduction(f"{text[:place]}x{text[place + 1 :]}={value}", [text[place]])


def _missing_duplicate(rng: np.random.Generator, n: int) -> Example:
    twice = draw(rng, "01", n // 2) * 2
    place = int(rng.integers(len(twice)))
    return transduction([*twice[:place], "?", *twice[place + 1 :], *["pad"] * (n % 2)], [twice[place]])


def _nonzero_bits(rng: np.random.Generator, count: int) -> str:
    while "1" not in (bits := "".join(draw(rng, "01", count))):
        pass
    return bits


def _binary(sign: str, spare: int, rng: np.random.Generator, n: int) -> Example:
    split = int(rng.integers(1, n - 1))
    left, right = _nonzero_bits(rng, split), _nonzero_bits(rng, n - 1 - split)
    answer = f"{_OPERATIONS[sign](int(left[::-1], 2), int(right[::-1], 2)):b}"[::-1] + _END_MARK
    return transduction(left + sign + right, answer, "0" * (n + spare - len(answer)))


def _square_root(rng: np.random.Generator, n: int) -> Example:
    bits = _nonzero_bits(rng, n)
    return transduction(bits, f"{math.isqrt(int(bits, 2)):0{(n + 1) // 2}b}")


def _task(name: str, summary: str, generate: Callable[..., Example], answers: int, smallest: int = 1) -> LengthTask:
    return LengthTask(name, summary, generate, 1 / answers, memory=None, smallest=smallest, trained_up_to=40)


def _string_task(name: str, summary: str, alphabet: str, answer: Callable[..., object], answers: int) -> LengthTask:
    return _task(name, summary, partial(_of_string, alphabet, answer), answers)


CHOMSKY_TASKS = (
    _string_task(
        "even-pairs", "parity of the unequal neighbours", "01", lambda s: sum(a != b for a, b in pairwise(s)) % 2, 2
    ),
    _task("modular-arithmetic-simple", "digits with + - *, modulo 5", _simple_arithmetic, 5),
    _string_task("parity-check", "parity of the ones", "01", lambda s: s.count("1") % 2, 2),
    _string_task(
        "cycle-navigation", "the place on a cycle of 5", "012", lambda s: (s.count("2") - s.count("0")) % 5, 5
    ),
    _task("stack-manipulation", "a stack after pushes and pops", _stack_manipulation, 2, smallest=2),
    _string_task("reverse-string", "bits reversed", "01", lambda s: s[::-1], 2),
    _task("modular-arithmetic", "a bracketed expression, modulo 5", _bracketed_arithmetic, 5),
    _task("solve-equation", "the digit x in an equation, modulo 5", _solve_equation, 5, smallest=3),
    _string_task("duplicate-string", "bits, twice", "01", lambda s: s + s, 2),
    _task("missing-duplicate", "the masked bit of a doubled string", _missing_duplicate, 2, smallest=2),
    _string_task("odds-first", "every second bit, then the others", "01", lambda s: s[1::2] + s[::2], 2),
    _task("binary-addition", "a sum, least significant bit first", partial(_binary, "+", 1), 2, smallest=3),
    _task("binary-multiplication", "a product, likewise", partial(_binary, "*", 0), 2, smallest=3),
    _task("compute-sqrt", "the floor of a binary number's square root", _square_root, 2),
    _string_task("bucket-sort", "symbols out of five, sorted", _DIGITS, sorted, 5),
)
