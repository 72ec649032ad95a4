"""Well-known factors. A few rounded examples give only a factor's first digits, and these have the rest."""

from collections.abc import Iterator, Sequence

from ritornel.rules.programs.language import Found, Program
from ritornel.rules.programs.proposals.pieces import CHANGE, READING, step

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
