"""How each kind of token is spelled, as an expression over characters."""

import re
import string
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ritornel.rules.export.expressions import NOTHING, Characters, Expression, Name, Text, choice, repeat, series
from ritornel.rules.grammar.enclosures import COMMENT, ESCAPE, STRING, TEXT, Enclosure
from ritornel.rules.grammar.syntax import LAST_COMMENT
from ritornel.rules.grammar.tokens import BLANKS

Contents = Sequence[tuple[int, str]]  # each with the number of its example

REFERENCE = "reference"

_DIGIT = Characters.of(string.digits)
_BEYOND_ASCII = Characters.within([(0x80, sys.maxunicode)])
_CONTROLS = Characters.within([(0, 0x1F)])
_LETTERS = Characters.of(string.ascii_letters + "_") | _BEYOND_ASCII
_REST_OF_LINE = repeat(~Characters.of("\n"))
_MANY_CHARACTERS = 6  # of one range, from which ranges are allowed
_MANY_MARKS = 4  # different ones in a kind of string, from which it may hold anything
_MANY_EXAMPLES = 10  # that must go without something common, for that to be a law
_MANY_NUMBERS = 20  # of one digit, likewise
_MANY_UNPADDED = 40  # of several digits, of which by chance one in ten would begin with 0
# Where a backslash escapes anything, it is taken to escape all that it customarily does: delimiters, control
# characters and codes. Each is too rare for a few dozen files to show.
_CUSTOMARY = ESCAPE + "/bfnrt"
_CUSTOMARY_CODE = r"\u0000"
# Without these, with any that is not customary, or where there is a choice of quotes, it may escape anything.
_PLAINEST_ESCAPES = r"\\[\\\"'nu]"
_CODE_LENGTHS = (8, 4, 2)  # hexadecimal digits after an escape's letter
_FEWEST_REFERENCES = 3
_MOST_REFERENCES = 12  # that are listed


def _class_of(characters: Collection[str]) -> Characters:
    """These, and all of their ranges, if they have much of one."""
    seen = Characters.of(characters)
    ranges = list(map(Characters.of, (string.ascii_lowercase, string.ascii_uppercase, string.digits)))
    if any(len(seen & whole) >= _MANY_CHARACTERS for whole in ranges):
        for whole in ranges:
            if seen & whole:
                seen |= whole
    return seen | _BEYOND_ASCII if seen & _BEYOND_ASCII else seen


def free_word(words: Collection[str], joiners: str) -> tuple[Characters, Characters]:
    """Its first character, and its later ones. People write files, and may call a thing anything."""
    return _LETTERS | Characters.of(word[0] for word in words), _LETTERS | _DIGIT | Characters.of(joiners)


def word_spelling(words: Collection[str], free_layout: bool, joiners: str) -> Expression:
    first = {word[0] for word in words}
    later = {character for word in words for character in word[1:]}
    if free_layout:
        initial, rest = free_word(words, joiners)
        return series(initial, repeat(rest))
    if not later:
        return _class_of(first)
    rest = _class_of(first | later)
    if rest & _DIGIT:
        rest |= _DIGIT
    initial = rest
    for kind in map(Characters.of, (string.ascii_lowercase, string.ascii_uppercase, string.digits, "_")):
        if not kind & Characters.of(first):
            initial -= kind
    return repeat(rest, 1) if initial == rest else series(initial, repeat(rest))


def number_spelling(numbers: Collection[str], free_layout: bool) -> Expression:
    """With the parts that were seen. In files, any number may have any of the usual ones."""

    def has(pattern: str) -> bool:
        return any(re.search(pattern, number) for number in numbers)

    digits = repeat(_DIGIT, 1)
    whole = digits
    several = [number for number in numbers if re.match("-?[0-9]{2}", number)]
    if not several and len(numbers) >= _MANY_NUMBERS and not free_layout:
        whole = _class_of({number.lstrip("-")[0] for number in numbers} - {"."} or "0")
    elif (free_layout or len(several) >= _MANY_UNPADDED) and not has("^-?0[0-9]"):
        whole = choice(Text("0"), series(_DIGIT - Characters.of("0"), repeat(_DIGIT)))
    fraction = series(Text("."), digits)
    body = series(whole, choice(NOTHING, fraction)) if free_layout or has(r"[0-9]\.") else whole
    if has(r"^-?\."):
        body = choice(body, fraction)
    sign = choice(NOTHING, Text("-")) if free_layout or has("^-") else NOTHING
    exponent = series(Characters.of("eE"), choice(NOTHING, Characters.of("+-")), digits)
    return series(sign, body, choice(NOTHING, exponent) if free_layout or has("[eE]") else NOTHING)


def enclosure_spellings(enclosed: Mapping[Enclosure, Contents], free_layout: bool) -> dict[str, Expression]:
    """By kind. Strings and free text have their escapes and references in common."""
    quoted = [text for own, contents in enclosed.items() if own.kind != COMMENT for _, text in contents]
    tag_openers = "".join(own.closer for own in enclosed if own.kind == TEXT)
    reference_mark, reference = _references(quoted) if tag_openers else ("", NOTHING)
    quotes = "".join(own.closer for own in enclosed if own.kind == STRING)
    seen = Characters.of({character for text in quoted for character in text})
    plain = ~(_CONTROLS | Characters.of(tag_openers)) | seen
    if tag_openers:
        plain |= Characters.of(BLANKS)
    elif not free_layout and len(seen & Characters.of(string.punctuation)) < _MANY_MARKS:
        plain = _class_of({character for text in quoted for character in text})
    plain -= Characters.of(reference_mark)
    specials: list[Expression] = [Name(REFERENCE)] if reference_mark else []

    spellings: dict[str, list[Expression]] = {REFERENCE: [reference]} if reference_mark else {}
    for enclosure, contents in enclosed.items():
        if enclosure.kind == COMMENT:
            spelling = _comment(enclosure, contents)
            if enclosure.closer == "\n":
                spellings.setdefault(LAST_COMMENT.name, []).append(series(Text(enclosure.opener), _REST_OF_LINE))
        elif enclosure.kind == TEXT:
            inner = plain - Characters.of(enclosure.closer)
            comments = [Name(COMMENT)] if any(own.kind == COMMENT for own in enclosed) else []
            first = choice(inner - Characters.of(BLANKS), *specials)
            spelling = series(first, repeat(choice(inner, *specials, *comments)))
        else:
            spelling = _string(enclosure, plain, specials, quoted, quotes)
        spellings.setdefault(enclosure.kind, []).append(spelling)
    return {kind: choice(*options) for kind, options in spellings.items()}


def _string(
    enclosure: Enclosure, plain: Characters, specials: list[Expression], quoted: Sequence[str], quotes: str
) -> Expression:
    """The `quotes` are those of all kinds of string."""
    quote = enclosure.closer[0]
    plain -= Characters.of(quote + ESCAPE if enclosure.escapes else quote)
    units = [plain] if plain else []
    unit = choice(*units, *specials, *([_escape(quoted, quotes)] if enclosure.escapes else []))
    fewer_quotes = repeat(Text(quote), 0, len(enclosure.closer) - 1)
    return series(Text(enclosure.opener), repeat(series(fewer_quotes, unit)), Text(enclosure.closer))


def _escape(quoted: Sequence[str], quotes: str) -> Expression:
    """A backslash and what may follow it: a character, or a letter and a code of a fixed length."""
    sequels: dict[str, list[str]] = {}
    for text in [*quoted, _CUSTOMARY_CODE]:
        for follower, sequel in re.findall(r"\\(.)(?=([0-9a-fA-F]*))", text, re.DOTALL):
            sequels.setdefault(follower, []).append(sequel)
    options: list[Expression] = []
    singles = {*_CUSTOMARY, *quotes}
    for follower, own in sorted(sequels.items()):
        length = next((length for length in _CODE_LENGTHS if length <= min(map(len, own))), 0)
        if length and follower.isalpha() and follower not in singles:
            options.append(series(Text(follower), repeat(Characters.of(string.hexdigits), length, length)))
        else:
            singles.add(follower)
    is_strict = len(quotes) == 1 and singles == {*_CUSTOMARY, quotes}
    if not (is_strict and re.search(_PLAINEST_ESCAPES, "".join(quoted))):
        return series(Text(ESCAPE), ~Characters(()))
    return series(Text(ESCAPE), choice(Characters.of(singles), *options))


def _references(quoted: Sequence[str]) -> tuple[str, Expression]:
    """A mark that only ever begins a word which one other mark ends, as in `&amp;`; and the spelling of these."""
    everything = "\0".join(quoted)
    for mark in string.punctuation:
        found = re.findall(rf"{re.escape(mark)}(#?[\w.-]+[^\w\s\0])?", everything)
        closers = {own[-1:] for own in found}
        if len(found) >= _FEWEST_REFERENCES and len(closers) == 1 and closers <= set(";"):
            usual = [Text(own[:-1]) for own, _ in Counter(found).most_common(_MOST_REFERENCES)]
            name = series(_LETTERS | Characters.of("#"), repeat(_LETTERS | _DIGIT | Characters.of(".-")))
            return mark, series(Text(mark), choice(*usual, name), Text(closers.pop()))
    return "", NOTHING


def _comment(enclosure: Enclosure, contents: Contents) -> Expression:
    """Its closer is a line break, or one mark once or twice and then another."""
    opener = Text(enclosure.opener)
    if enclosure.closer == "\n":
        return series(opener, _REST_OF_LINE, Text("\n"))
    run = enclosure.closer[:-1]
    mark = Text(run[0])
    units = [series(repeat(mark, 0, len(run) - 1), ~Characters.of(run))]
    holders = {example for example, _ in contents}
    is_kept_out = len(run) > 1 and len(holders) >= _MANY_EXAMPLES and not any(run in text for _, text in contents)
    if is_kept_out:
        return series(opener, repeat(units[0]), Text(enclosure.closer))
    units.append(series(Text(run), repeat(mark), ~Characters.of(enclosure.closer)))
    return series(opener, repeat(choice(*units)), repeat(mark), Text(enclosure.closer))
