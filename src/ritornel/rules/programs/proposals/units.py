"""Well-known units. A few rounded examples give only a factor's first digits, and these have the rest."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product

from ritornel.rules.programs.language import Found, Program
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.proposals.numerals import Numerals
from ritornel.rules.programs.proposals.pieces import CHANGE, READING, UNUSUAL, Targets, priced, step

_CONVERSION = 4  # its cost: less than that of a factor of two digits which is read off the targets
#: Each is exact, by definition.
_FACTORS = {
    "centimetres in an inch": "2.54",
    "millimetres in an inch": "25.4",
    "metres in a foot": "0.3048",
    "centimetres in a foot": "30.48",
    "metres in a yard": "0.9144",
    "kilometres in a mile": "1.609344",
    "metres in a mile": "1609.344",
    "kilometres in a nautical mile": "1.852",
    "kilograms in a pound": "0.45359237",
    "grams in a pound": "453.59237",
    "grams in an ounce": "28.349523125",
    "litres in a US gallon": "3.785411784",
    "litres in an imperial gallon": "4.54609",
    "square metres in a square foot": "0.09290304",
    "hectares in an acre": "0.40468564224",
    "kilojoules in a kilocalorie": "4.184",
    "bytes in a kibibyte": "1024",
    "bytes in a mebibyte": "1048576",
    "bytes in a gibibyte": "1073741824",
}
#: What a letter or a word after a number multiplies it by.
_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_MULTIPLIERS |= {"thousand": 10**3, "million": 10**6, "billion": 10**9}
#: What follows a number of each scale.
_SUFFIXES = (
    ("", "K", "M", "B", "T"),
    ("", "k", "M", "B", "T"),
    ("", "k", "M", "G", "T"),
    ("", "k", "m", "bn", "tn"),
    ("", " thousand", " million", " billion", " trillion"),
    (" B", " KB", " MB", " GB", " TB"),
    (" B", " kB", " MB", " GB", " TB"),
    ("B", "KB", "MB", "GB", "TB"),
    (" B", " KiB", " MiB", " GiB", " TiB"),
)
_NUMBER = "[0-9]+(?:[.][0-9]+)?"
#: Quantities that are written in several units, with how many of each make the one before.
_COMPOUNDS = {
    re.compile(f"[0-9]+ ?(?:'|′|ft|feet) ?{_NUMBER}[^0-9]*"): (12,),
    re.compile(f"[0-9]+ ?lbs? ?{_NUMBER}[^0-9]*"): (16,),
    re.compile(f"[0-9]+ ?(?:st|stone) ?{_NUMBER}[^0-9]*"): (14,),
    re.compile(f"[0-9]+ ?(?:y|yrs?|years?),? ?{_NUMBER}[^0-9]*"): (12,),
    re.compile(f"[0-9]+° ?{_NUMBER}[^0-9]*|[0-9]+:[0-9]+[.][0-9]+"): (60,),
    re.compile(f"[0-9]+° ?[0-9]+['′] ?{_NUMBER}[^0-9]*"): (60, 60),
}
_MIXED_FRACTION = re.compile("[0-9]+[ -][0-9]+/[0-9]+[^0-9]*")
_BASES = 12, 16, 14, 7, 24, 100  # of smaller units in a larger one


def conversions(number: Found) -> Iterator[Found]:
    for factor in _FACTORS.values():
        yield step("times", _CONVERSION, number, factor)
        yield step("over", _CONVERSION, number, factor)
    yield step("plus", _CONVERSION, step("times", 0, number, "1.8"), "32")  # Celsius to Fahrenheit
    yield step("over", _CONVERSION, step("minus", 0, number, "32"), "1.8")


def multiplied(texts: Sequence[Found]) -> Iterator[Found]:
    """Such as 1.2k and 3 million."""
    for text in texts:
        suffix = step("lower", -text[1].cost, step("join", 0, step("letters", 0, text), ""))
        if len(set(suffix[0])) > 1 and set(suffix[0]) <= _MULTIPLIERS.keys():
            factor = step("as_decimal", 0, step("lookup", 0, suffix, Program("table", (), _MULTIPLIERS)))
            yield step("times", CHANGE, step("read_number", READING, text, "."), factor)


def abbreviated(number: Found, targets: Targets) -> Iterator[tuple[Found, Found]]:
    """As in 6.7M and 455 KB: the number in the largest unit that it reaches, and that unit's suffix."""
    for base in 1000, 1024:
        scale = step("scale", 0, number, base)
        for suffixes in _SUFFIXES if len(set(scale[0]) - {None}) > 1 else ():
            suffix = priced(_by_scale(scale, suffixes), UNUSUAL)
            if targets.have(suffix[0]):
                unit = _by_scale(scale, [str(base**power) for power in range(len(suffixes))])
                yield priced(step("over", 0, number, unit), number[1].cost + CHANGE), suffix


def _by_scale(scale: Found, values: Sequence[Value]) -> Found:
    return step("lookup", 0, scale, Program("table", (), dict(enumerate(values))))


def compound(texts: Sequence[Found]) -> Iterator[Found]:
    """Such as 5'11" and 45°16'1", in their smallest unit and in their largest; and such as 19 1/2."""
    for text in texts:
        cells = [cell for cell in text[0] if cell]
        if cells and all(map(_MIXED_FRACTION.fullmatch, cells)):
            whole, numerator, denominator = _numbers_of(text, 3)
            parts = step("plus", 0, step("times", 0, whole, denominator), numerator)
            yield priced(step("over", 0, parts, denominator), READING + CHANGE)
        for pattern, bases in _COMPOUNDS.items():
            if cells and all(map(pattern.fullmatch, cells)):
                total, *lesser = _numbers_of(text, len(bases) + 1)
                for base, count in zip(bases, lesser, strict=True):
                    total = step("plus", 0, step("times", 0, total, str(base)), count)
                yield priced(total, READING + CHANGE)
                yield priced(step("over", 0, total, str(math.prod(bases))), READING + CHANGE)


def _numbers_of(text: Found, count: int) -> list[Found]:
    """Its first numbers. Only the last of them may have decimals."""
    rests = (step("beside", 0, text, "from", place, "digits") for place in range(1, count + 1))
    return [step("read_number", 0, rest, ".") for rest in rests]


def in_mixed_units(number: Found, numerals: Numerals, targets: Targets) -> Iterator[Found]:
    """Such as 5'11" of 71."""
    for base in _BASES:
        larger = step("round_number", 0, step("over", CHANGE, number, str(base)), "toward zero", "1")
        rest = step("minus", 0, number, step("times", 0, larger, str(base)))
        for first, last in product(numerals.pieces(larger)[:1], numerals.pieces(rest)):
            yield from targets.ranges(first, last)
