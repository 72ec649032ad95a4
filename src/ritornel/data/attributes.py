"""An event's further cells as numbers, so that they travel with a sequence as a note's duration does.

A gap is NaN, a number is itself, a date is its seconds since 1970, and any other text is a digest beyond `TEXT`. So
equal cells are equal numbers whether or not a model has seen them, and reading needs no vocabulary.
"""

import hashlib
import math
import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

import numpy as np

from ritornel.data.tokenisers import compose

# The names of features. A column's begins with COLUMN, and so cannot be taken for a note's.
TIME, COLUMN, CASE = "@", "@", "@case:"
TEXT = 1e300
GAPS = ("", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none")  # as programs write a missing value

_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)(e[-+]?\d\d?)?")  # a longer one is a name, and would be rounded
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|[\d. ]+,(\d\d?|\d{4,}))")
_GROUPED = re.compile(r"[-+]?\d{1,3}([, ]\d{3})+(\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
_UNDER_A_THOUSAND = re.compile(r"[-+]?[1-9]\d{0,2}")
_CURRENCY = "[$¢-¥\u20a0-\u20c0＄￠￡￥￦]"
_DIGITS = r"[-+−]?\d(?:[\d., ]*\d)?"
_AMOUNT = re.compile(rf"(?P<sign>[-+−]?)(?:{_CURRENCY} ?(?P<after>{_DIGITS})|(?P<before>{_DIGITS}) ?{_CURRENCY})")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([ T,].*)?")


def loosely(name: str) -> str:
    return " ".join(compose(name).casefold().split())


def feature_name(column: str) -> str:
    return COLUMN + loosely(column)


def unknown(feature: str) -> np.floating:
    """What stands for a feature where it is not known. Its type is that of the feature's arrays."""
    return np.float64(np.nan) if feature.startswith(COLUMN) else np.float32(0)


def as_numbers(texts: Sequence[str], seconds: Callable[[list[int]], np.ndarray], currency: bool) -> np.ndarray:
    """Of one column's cells. `seconds` reads those at the given places as dates."""
    amounts = [_without_currency(text) for text in texts] if currency else texts
    swap = str.maketrans(",.", ".,") if any(map(_DECIMAL_COMMA.fullmatch, amounts)) else {}
    grouped = {text for text in amounts if currency and _GROUPED_BY_POINTS.fullmatch(text)}
    if swap or (any(text.count(".") > 1 for text in grouped) and _all_whole(amounts)):
        amounts = [text.replace(".", "") if text in grouped else text for text in amounts]
    numbers = np.array([_number(text, swap) for text in amounts], float)
    if dates := [place for place, text in enumerate(texts) if _DATE.fullmatch(text)]:
        numbers[dates] = seconds(dates)
    return numbers


def doubtful_thousand(texts: Sequence[str]) -> int | None:
    """The place of a cell such as 1.200 beside one such as 950, which would be 950.000 if those were decimals."""
    if not any("." in text for text in texts):
        return None
    amounts = [_without_currency(text) for text in texts]
    if not (_all_whole(amounts) and any(map(_UNDER_A_THOUSAND.fullmatch, amounts))):
        return None
    if any(text.count(".") > 1 for text in amounts):  # which settles it
        return None
    return next((place for place, text in enumerate(amounts) if "." in text and text.endswith("0")), None)


def _all_whole(amounts: Sequence[str]) -> bool:
    """Whether all may be whole numbers with points between their thousands."""
    known = (text for text in amounts if text.lower() not in (*GAPS, "0"))
    return all(_GROUPED_BY_POINTS.fullmatch(text) or _UNDER_A_THOUSAND.fullmatch(text) for text in known)


def _without_currency(text: str) -> str:
    amount = _AMOUNT.fullmatch(text)
    return amount["sign"] + (amount["after"] or amount["before"]) if amount else text


def _number(text: str, swap: dict[int, int]) -> float:
    plain = normalize("NFKC", text).lower().replace("−", "-").translate(swap if "," in text else {})
    if plain in GAPS:
        return math.nan
    if _NUMBER.fullmatch(plain) or _GROUPED.fullmatch(plain):
        return float(plain.replace(",", "").replace(" ", ""))
    spelled = plain if plain in ("true", "false") else text  # spreadsheets change their letter case
    digest = hashlib.blake2b(spelled.encode(errors="surrogatepass"), digest_size=6).digest()  # models store these
    return TEXT * (2 + int.from_bytes(digest) / 2**48)
