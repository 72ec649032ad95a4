"""Textbook formal languages, from labelled strings with near misses. See results/regular.md.

python benchmarks/textbook.py [--strings 4000] [--flipped 0.05] [--seeds 1] [--only LANGUAGE...]

Half of the strings are valid. Of the others, half are random, and half are valid strings after a few edits. Training
strings have up to about 40 symbols, and test strings up to about 400. The rule that `train` chooses is measured.
"""

import argparse
import math
import operator
import random
import re
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.law import KINDS
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule
from ritornel.rules.evidence import mistakes

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Language(NamedTuple):
    """Each character is a symbol."""

    alphabet: str
    draw: Callable[[random.Random, int], str]  # a valid string of about this length
    has: Callable[[str], object]


def word(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(alphabet, k=length))


def arithmetic(function: Callable[..., int], marks: str, base: int, lowest_first: bool, padded: bool) -> Language:
    digits = "0123456789"[:base]
    step = -1 if lowest_first else 1
    number = f"([{digits}]+)"

    def draw(rng: random.Random, length: int) -> str:
        values = [rng.randrange(base ** rng.randint(1, 1 + length // (len(marks) + 1))) for _ in marks]
        fields = [np.base_repr(value, base) for value in (*values, function(*values))]
        fields = [("0" * padded * int(rng.expovariate(0.4)) + own)[::step] for own in fields]
        return "".join(map(operator.add, fields, [*marks, ""]))

    def has(text: str) -> bool:
        found = re.fullmatch(number + "".join(re.escape(mark) + number for mark in marks), text)
        fields = [own[::step] for own in found.groups()] if found else []
        if not fields or (not padded and any(re.match("0.", own) for own in fields)):
            return False
        *values, answer = (int(own, base) for own in fields)
        return function(*values) == answer

    return Language(digits + marks, draw, has)


def answered(alphabet: str, form: str, ask: Callable[[random.Random, int], str], answer: Callable) -> Language:
    """A question of this `form`, then `=`, then its answer."""

    def has(text: str) -> bool:
        question, marker, rest = text.partition("=")
        return bool(marker and re.fullmatch(form, question)) and "".join(answer(question)) == rest

    return Language(alphabet + "=", lambda rng, n: (own := ask(rng, n)) + "=" + "".join(answer(own)), has)


def of_a_list(alphabet: str, answer: Callable, more: str = "") -> Language:
    return answered(alphabet + more, f"[{alphabet}]*", lambda rng, n: word(rng, alphabet, n // 2), answer)


def modular(modulus: int, operators: str, left_to_right: bool) -> Language:
    digits = "0123456789"[:modulus]

    def ask(rng: random.Random, length: int) -> str:
        return "".join(rng.choice(operators if place % 2 else digits) for place in range(length | 1))

    def answer(question: str) -> str:
        value = int(question[0])
        for sign, digit in zip(question[1::2], question[2::2], strict=True):
            value = OPERATORS[sign](value, int(digit))
        return str((value if left_to_right else eval(question)) % modulus)

    return answered(digits + operators, f"[{digits}]([{re.escape(operators)}][{digits}])*", ask, answer)


def halves(alphabet: str, second: Callable[[str], str], middle: bool = False) -> Language:
    def draw(rng: random.Random, length: int) -> str:
        first = word(rng, alphabet, length // 2)
        return first + word(rng, alphabet, length % 2 * middle) + second(first)

    def has(text: str) -> bool:
        return second(text[: len(text) // 2]) == text[(len(text) + middle) // 2 :]

    return Language(alphabet, draw, has)


def sifted(alphabet: str, has: Callable[[str], object]) -> Language:
    """For a language that many random strings are in."""

    def draw(rng: random.Random, length: int) -> str:
        while not has(text := word(rng, alphabet, length)):
            length += rng.random() < 0.05
        return text

    return Language(alphabet, draw, has)


def queue_operations(rng: random.Random, length: int) -> str:
    """A letter joins the queue, and `-` removes its oldest item, if it has one."""
    return word(rng, "aabb-", length * 2 // 3)


def queue_after(operations: str) -> str:
    queue = ""
    for own in operations:
        queue = queue[1:] if own == "-" else queue + own
    return queue


def three_runs(text: str) -> bool:
    return text == "".join(own * (len(text) // 3) for own in "abc")


LANGUAGES = {
    "binary sum": arithmetic(operator.add, "+=", 2, lowest_first=False, padded=False),
    "binary product": arithmetic(operator.mul, "*=", 2, lowest_first=True, padded=True),
    "decimal product": arithmetic(operator.mul, "*=", 10, lowest_first=False, padded=False),
    "ternary distance": arithmetic(lambda x, y: abs(x - y), "~=", 3, lowest_first=True, padded=False),
    "binary root": arithmetic(math.isqrt, "=", 2, lowest_first=True, padded=True),
    "decimal root": arithmetic(math.isqrt, "=", 10, lowest_first=False, padded=True),
    "binary half": arithmetic(lambda x: x // 2, "=", 2, lowest_first=False, padded=True),
    "modulo 5, from the left": modular(5, "+-*", left_to_right=True),
    "modulo 7, usual order": modular(7, "+*", left_to_right=False),
    "modulo 3, sums": modular(3, "+-", left_to_right=True),
    "sorted digits": of_a_list("1234", sorted),
    "sorted letters, descending": of_a_list("abcdef", lambda own: sorted(own, reverse=True)),
    "copy": of_a_list("abc", str),
    "reversal": of_a_list("abc", reversed),
    "unzipped": of_a_list("01", lambda own: own[::2] + own[1::2]),
    "twice": of_a_list("01", lambda own: own * 2),
    "halves swapped": of_a_list("ab", lambda own: own[len(own) // 2 :] + own[: len(own) // 2]),
    "without runs": of_a_list("abc", lambda own: re.sub(r"(.)\1+", r"\1", own)),
    "length in binary": of_a_list("ab", lambda own: f"{len(own):b}", "01"),
    "queue": answered("ab-", "[ab-]*", queue_operations, queue_after),
    "even palindromes": halves("ab", lambda own: own[::-1]),
    "palindromes": halves("abcde", lambda own: own[::-1], middle=True),
    "squares": halves("012", str),
    "hairpins": halves("ACGT", lambda own: own[::-1].translate(COMPLEMENT)),
    "a^n b^n c^n": Language("abc", lambda _, n: "".join(own * (n // 3) for own in "abc"), three_runs),
    "as many a as b": sifted("abc", lambda own: own.count("a") == own.count("b")),
    "(ab)*": Language("ab", lambda _, n: "ab" * (n // 2), re.compile("(ab)*").fullmatch),
    "begins with a": sifted("ab", re.compile("a").match),
    "fourth from the end": sifted("ab", re.compile("a...$").search),
    "multiple of 7": sifted("01", lambda own: int("0" + own, 2) % 7 == 0),
}


def near_miss(language: Language, rng: random.Random, length: int) -> str:
    symbols = list(language.draw(rng, length))
    for _ in range(1 + int(rng.expovariate(0.7))):
        place = rng.randint(0, len(symbols))
        removed, added = rng.choice([(0, 1), (1, 0), (1, 1)])
        symbols[place : place + removed] = word(rng, language.alphabet, added)
    return "".join(symbols)


def sample(language: Language, count: int, longest: int, rng: random.Random, flipped: float = 0) -> Corpus:
    vocabulary = Vocabulary(list(language.alphabet), False, True)
    rows = []
    labels = []
    while len(rows) < count:
        length = rng.randint(0, longest)
        is_valid = len(rows) % 2 == 0
        if is_valid:
            text = language.draw(rng, length)
        else:
            text = near_miss(language, rng, length) if rng.random() < 0.5 else word(rng, language.alphabet, length)
        if bool(language.has(text)) == is_valid:
            rows.append([*map(vocabulary.ids.get, text), END])
            labels.append(str(int(is_valid != (rng.random() < flipped))))
    return Corpus(vocabulary, np.concatenate(rows, dtype=np.int32), np.cumsum([0, *map(len, rows)]), labels=labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strings", type=int, default=4_000)
    parser.add_argument("--flipped", type=float, default=0, help="the share of the training labels that are wrong")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--only", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="of law that are sought")
    given = parser.parse_args()
    for name in given.only:
        for seed in given.seeds:
            rng = random.Random(seed)
            training = sample(LANGUAGES[name], given.strings, 40, rng, given.flipped)
            started = time.process_time()
            rule = find_rule(Job(Structure(labelled=True), {}, training, seed=seed), kinds=given.kinds)
            seconds = time.process_time() - started
            right = 1 - mistakes(rule, sample(LANGUAGES[name], 400, 400, rng)).mean() if rule.laws else 0.5
            kinds = " and ".join(law.kind for law in rule.laws) or "no rule"
            print(f"{name:28} seed {seed} {right:8.2%} {seconds:5.1f} s  {kinds}, {len(rule.exceptions)} exceptions")


if __name__ == "__main__":
    main()
