"""Languages in which what follows a marker is a function of what precedes it. Each makes a line of a given size."""

import itertools
import math
import random
from collections import Counter

import numpy as np


def digits(number, base=10, lowest_first=False, zeros=0, width=1):
    text = "0" * zeros + np.base_repr(abs(number), base).lower().zfill(width)
    return ["-"] * (number < 0) + list(text[::-1] if lowest_first else text)


def arithmetic(function, marks, base=10, lowest_first=False, padded=False):
    def line(rng, size):
        def written(number):
            return digits(number, base, lowest_first, rng.choice([0, 0, 1, 3]) if padded else 0)

        operands = [rng.randrange(1, base ** rng.randint(1, size) + 1) for _ in marks]
        question = [symbol for own, mark in zip(operands, marks, strict=True) for symbol in [*written(own), *mark]]
        return question + written(function(*operands))

    return line


def of_a_list(function, alphabet, marker="#"):
    def line(rng, size):
        items = rng.choices(alphabet, k=rng.randint(1, 2 * size))
        return [*items, marker, *function(items)]

    return line


def expression(operators, modulus=None, left_to_right=False, brackets=False, largest=9, joint=None):
    def tokens(rng, size):
        terms = [[str(rng.randint(0, largest))]]
        for _ in range(rng.randint(0, size)):
            inner = brackets and rng.random() < 0.3
            term = ["(", *tokens(rng, min(size, 4) // 2), ")"] if inner else [str(rng.randint(0, largest))]
            terms.append([rng.choice(operators), *term])
        return [token for term in terms for token in term]

    def line(rng, size):
        question = tokens(rng, size)
        text = " ".join(question)
        if left_to_right:
            text = "(" * (len(question) // 2 + 1) + "".join(own + ")" * own.isdigit() for own in question)
        value = eval(text) % modulus if modulus else eval(text)
        words = [*question, "=", str(value)]
        return words if joint is None else list(joint.join(words))

    return line


def sorted_numbers(rng, size):
    numbers = [rng.randrange(300) for _ in range(rng.randint(1, size))]
    return list(f"{numbers} -> {sorted(numbers)}")


def words_added(rng, size):
    first, second = rng.randrange(10**size), rng.randrange(10**size)
    return [str(first), "plus", str(second), "is", str(first + second)]


def bytes_added(rng, _):
    first, second = rng.randrange(256), rng.randrange(256)
    return [
        *digits(first, 2, width=8),
        "+",
        *digits(second, 2, width=8),
        "=",
        *digits((first + second) % 256, 2, width=8),
    ]


def exclusive_or(rng, size):
    width = rng.randint(1, 2 * size)
    first, second = rng.getrandbits(width), rng.getrandbits(width)
    return [
        *digits(first, 2, width=width),
        "^",
        *digits(second, 2, width=width),
        "=",
        *digits(first ^ second, 2, width=width),
    ]


def to_decimal(rng, size):
    number = rng.getrandbits(rng.randint(1, 3 * size))
    return [*digits(number, 2), ">", *digits(number)]


def selected(rng, size):
    items = rng.choices("abcdef", k=rng.randint(1, 2 * size))
    place = rng.randint(1, len(items))
    return [*items, "@", *digits(place), "=", items[place - 1]]


def joined(rng, size):
    first, second = (rng.choices("abc", k=rng.randint(0, size)) for _ in range(2))
    return [*first, "&", *second, "=", *second, *first[::-1]]


def unary_product(rng, size):
    first, second = rng.randint(1, size), rng.randint(1, 6)
    return list("i" * first + "*" + "i" * second + "=" + "i" * first * second)


LANGUAGES = {
    "decimal sum": arithmetic(lambda x, y: x + y, "+="),
    "sum with spaces": arithmetic(lambda x, y: x + y, [" + ", " = "]),
    "signed difference": arithmetic(lambda x, y: x - y, "-="),
    "ternary product, lowest first": arithmetic(lambda x, y: x * y, "*=", 3, lowest_first=True, padded=True),
    "hexadecimal quotient": arithmetic(lambda x, y: x // y, "/=", 16, padded=True),
    "sum modulo 97": arithmetic(lambda x, y: (x + y) % 97, "+="),
    "three operands": arithmetic(lambda x, y, z: x * y + z, ",,>", 8),
    "linear": arithmetic(lambda x, y: 3 * x + 2 * y + 1, "&:"),
    "successor": arithmetic(lambda x: x + 1, ">", 2),
    "square": arithmetic(lambda x: x * x, ">", 5, lowest_first=True),
    "root": arithmetic(math.isqrt, ">", 4, padded=True),
    "greatest common divisor": arithmetic(math.gcd, ",="),
    "mean": arithmetic(lambda x, y: (x + y) // 2, ",=", 2, lowest_first=True),
    "triangular number": arithmetic(lambda x: x * (x + 1) // 2, ">"),
    "greatest of three": arithmetic(max, ",;=", 4),
    "logarithm": arithmetic(int.bit_length, ">", 3),
    "comparison": arithmetic(lambda x, y: int(x < y), "<="),
    "numbers as words": words_added,
    "bytes": bytes_added,
    "exclusive or": exclusive_or,
    "binary to decimal": to_decimal,
    "expression": expression("+-*", joint=""),
    "expression with spaces and brackets": expression("+-*", brackets=True, largest=30, joint=" "),
    "expression modulo 7": expression("+-*", 7, largest=6),
    "left to right modulo 11": expression("+*", 11, left_to_right=True, largest=10),
    "copy": of_a_list(list, "abc"),
    "reversal": of_a_list(lambda items: items[::-1], ["do", "re", "mi", "fa", "so", "la"]),
    "sorted letters": of_a_list(sorted, "abcdefg"),
    "descending digits": of_a_list(lambda items: sorted(items, reverse=True), "0123"),
    "without repeats": of_a_list(dict.fromkeys, "abcdefgh"),
    "rotation": of_a_list(lambda items: items[1:] + items[:1], "ab"),
    "every other item": of_a_list(lambda items: items[1::2], "abc"),
    "unzipped": of_a_list(lambda items: items[1::2] + items[::2], "ab"),
    "odd places first": of_a_list(lambda items: items[::2] + items[1::2], "01"),
    "each twice": of_a_list(lambda items: [own for own in items for _ in range(2)], "abc"),
    "complement": of_a_list(lambda items: ["TGCA"["ACGT".index(own)] for own in reversed(items)], "ACGT"),
    "code": of_a_list(lambda items: "".join({"a": "0", "b": "10", "c": "11"}[own] for own in items), "abc"),
    "running parity": of_a_list(lambda items: [str(own % 2) for own in itertools.accumulate(map(int, items))], "01"),
    "even digits": of_a_list(lambda items: [own for own in items if int(own) % 2 == 0], "0123456789"),
    "count": of_a_list(lambda items: digits(items.count("a")), "abc"),
    "ones in binary": of_a_list(lambda items: digits(items.count("1"), 2), "01"),
    "check digit": of_a_list(lambda items: digits(sum(map(int, items)) % 10), "0123456789", "-"),
    "commonest": of_a_list(lambda items: [Counter(items).most_common(1)[0][0]], "abc"),
    "sorted numbers": sorted_numbers,
    "selected": selected,
    "joined": joined,
    "unary product": unary_product,
}
BINARY_SUM = arithmetic(lambda x, y: x + y, "+=", 2, lowest_first=True, padded=True)


def edited(line, alphabet, rng):
    """With a symbol put in, left out or replaced."""
    line = list(line)
    place = rng.randrange(len(line))
    line[place : place + rng.randint(0, 1)] = rng.choices(alphabet, k=rng.randint(0, 1))
    return line


def is_a_binary_sum(line):
    first, _, rest = "".join(line).partition("+")
    numbers = [first, *rest.split("=")]
    if len(numbers) != 3 or not all(own.isdigit() for own in numbers):
        return False
    x, y, total = (int(own[::-1], 2) for own in numbers)
    return x + y == total


def lines_of(make, count=200, size=6, damaged=0, seed=0):
    rng = random.Random(seed)
    lines = [make(rng, size) for _ in range(count)]
    alphabet = sorted(set(itertools.chain(*lines)))
    return [edited(line, alphabet, rng) for line in lines[:damaged]] + lines[damaged:]
