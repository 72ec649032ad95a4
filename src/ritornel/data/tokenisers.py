"""Cutting a line of text into symbols."""

import functools
import re
import unicodedata
from collections.abc import Callable

from ritornel.errors import InputError, unknown_name

Tokeniser = Callable[[str], list[str]]

CALLS = "calls"
_CALL_OR_WORD = re.compile(r"(?:([^\s(\[]+)[.:|])?([\w-]++)[(\[]([^][()]*+)[])][,;]?|(\S+)")
_JOINED = re.compile(r"([^:=@#]+)[:=@#]+(.+)|(\D+)[-_./]([^\W\d_]*\d+)|([^\W\d_]*\d+)[-_./](\D+)")


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, and would cut Hindi or Thai words at every vowel sign.
    marks = "".join(chr(code) for code in range(0x300, 0x1F000) if unicodedata.category(chr(code))[0] == "M")
    letters = rf"[\w{marks}\u200c\u200d]+"
    return re.compile(rf"{letters}(?:(?:['’-]|(?<=\d)[.,](?=\d)){letters})*|\S")


def _words(text: str) -> list[str]:
    return _word_pattern().findall(text)


def _calls(text: str) -> list[str]:
    """`write(3, 80)`, `f1.close()`, `open:a.txt` and `lock_L12` are cut into their parts, in the order written."""
    symbols: list[str] = []
    for owner, verb, arguments, word in _CALL_OR_WORD.findall(text):
        joined = _JOINED.fullmatch(word.rstrip(",;"))
        if joined:
            symbols += joined.groups()
        elif word or owner or arguments.strip():
            symbols += [owner, verb, *arguments.replace(",", " ").split(), word]
        else:
            symbols.append(f"{verb}()")  # so that the next call is not taken for its name
    return list(filter(None, symbols))


def _pitches(text: str) -> list[str]:
    symbols = text.replace(",", " ").split()
    for symbol in symbols:
        if not re.fullmatch(r"[0-9]{1,3}(\.0*)?", symbol) or float(symbol) > 127:
            raise InputError(f"{symbol[:40]!r} is not a MIDI pitch (a whole number from 0 to 127)")
    return [str(int(float(symbol))) for symbol in symbols]


TOKENISERS: dict[str, Tokeniser] = {
    "whitespace": str.split,
    "words": _words,
    "chars": list,
    CALLS: _calls,
    "pitch": _pitches,
}


@functools.cache
def tokeniser(name: str, lowercase: bool = False) -> Tokeniser:
    """The tokeniser that `--tokens` names. Composed and decomposed accents give the same symbols."""
    if name.startswith("regex:"):
        written = name.removeprefix("regex:")
        tells_case = any(map(str.isupper, re.sub(r"\\u\w{4}|\\x\w\w|\\.|\(\?P", "", written)))  # as [A-Z][a-z]* does
        try:
            pattern = re.compile(written, re.IGNORECASE if lowercase and not tells_case else 0)
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"--tokens {name[:200]} is not a regular expression: {error}") from None
        return lambda text: [match[0] for match in pattern.finditer(compose(text)) if match[0]]
    if name not in TOKENISERS:
        raise unknown_name("--tokens", name, [*TOKENISERS, "regex:PATTERN"])
    cut = TOKENISERS[name]
    return lambda text: cut(text if text.isascii() else compose(text))


def compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)
