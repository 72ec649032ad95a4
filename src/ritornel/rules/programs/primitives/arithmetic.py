"""Primitives on whole numbers and truths."""

import functools

from ritornel.rules.programs.primitives.limits import LARGEST, MOST_TIMES, Value, within


def multiply(first: int, second: int) -> int:
    within(abs(first) * abs(second), LARGEST)
    return first * second


def product(numbers: tuple[int, ...]) -> int:
    return functools.reduce(multiply, numbers, 1)


def power(base: int, exponent: int) -> int | None:
    within((abs(base).bit_length() - 1) * exponent, LARGEST.bit_length())
    return base**exponent if exponent >= 0 else None


def distance(first: int, second: int) -> int:
    return abs(first - second)


def remainder(number: int, divisor: int) -> int:
    return divmod(number, divisor)[1]  # % would format a text


def numbers_between(first: int, last: int) -> tuple[int, ...]:
    within(last + 1 - first, MOST_TIMES)
    return tuple(range(first, last + 1))


def both(first: Value, second: Value) -> Value:
    return first and second


def choose(test: Value, yes: Value, no: Value) -> Value:
    return yes if test else no


def either(first: Value, second: Value) -> Value:
    return second if first is None else first


def lookup(key: Value, table: dict[Value, Value]) -> Value:
    return table.get(key)
