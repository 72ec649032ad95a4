"""Finding the stretches of a text that are not syntax: quoted strings, comments, and free text between tags.

Candidates come from the marks in the data and from their shapes: a quotation mark closes itself, and a comment closes
with the mirror image of its opening, or with the line. One is kept if the text outside it becomes more orderly.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ritornel.core.brackets import CLOSERS

STRING, COMMENT, TEXT = "string", "comment", "text"
ESCAPE = "\\"
QUOTES = "\"'`"

_MIRRORS = CLOSERS | {closer: opener for opener, closer in CLOSERS.items()}
_STAND_INS = {STRING: "s", COMMENT: "", TEXT: "t"}  # in an outline, where every word is `a`
_FAULT = 5  # an example with an unbalanced bracket counts as much as so many kinds of neighbours
_QUOTED = 4  # kinds of neighbours that a string may add, as it does where it holds just a word
_PROSE = 0.3  # the share of words that follow a word. English has 0.7, and attributes or selectors under 0.2
_PLAIN_GAIN = 25  # kinds of neighbours, from which a block is taken for a comment even if it is not prose
_ORNATE = 6  # marks in its two delimiters, likewise
_STRAY = 0.25  # of the examples that use a delimiter, the share that may be left with an odd one
_USES_OF_A_DIRECTIVE = 8  # on average
_MOST_BLOCKS = 40  # candidates


@dataclass(frozen=True)
class Enclosure:
    kind: str
    opener: str  # free text has neither delimiter in it, and lies between them
    closer: str
    escapes: bool = False

    @property
    def pattern(self) -> str:
        opener = re.escape(self.opener)
        closer = re.escape(self.closer)
        if self.kind == TEXT:
            ends_outer_tag = rf"[])}}]+\s*{opener}"
            return rf"(?<={opener})\s*+(?!{ends_outer_tag})[^{closer}]+"
        if self.closer == "\n":
            return rf"{opener}[^\n]*"
        if self.escapes:
            return rf"{opener}(?:(?!{closer})[^\\]|\\.)*+{closer}"
        return rf"{opener}.*?{closer}"

    def contents(self, match: str) -> str:
        if self.kind == TEXT:
            return match
        return match.removeprefix(self.opener).removesuffix(self.closer)


def in_order(enclosures: Sequence[Enclosure]) -> list[Enclosure]:
    """As a lexer must try them: free text first, and then the longer openers."""
    return sorted(enclosures, key=lambda own: (own.kind != TEXT, -len(own.opener)))


def find_enclosures(texts: Sequence[str]) -> list[Enclosure]:
    outlines = [_outline(text) for text in texts]
    blocks = [own for own in _blocks(outlines) if not _holds_directives(own, texts)]
    candidates = [*_strings(texts), *blocks, *_line_comments(outlines), *_free_text(outlines)]
    chosen: list[Enclosure] = []
    outside = outlines
    while True:
        disorder = _disorder(outside)
        remaining = "\0".join(outside)
        best = None
        best_gain = 0
        for candidate in candidates:
            if candidate.opener not in remaining or any(own.opener == candidate.opener for own in chosen):
                continue
            rest, held = _without(outlines, chosen, candidate)
            gain = disorder - _disorder(rest) + (_QUOTED if candidate.kind == STRING else 0)
            if gain > best_gain and _is_credible(candidate, gain, outside, rest, held):
                best = candidate, rest
                best_gain = gain
        if best is None:
            chosen += [own for own in candidates if own not in chosen and _is_between_tags(own, texts)]
            if any(_is_between_tags(own, texts) for own in chosen):  # within tags, a quotation mark has no other use
                quoted = [own for own in chosen if own.kind == STRING]
                unseen = [quote for quote in "\"'" if all(own.opener != quote for own in quoted)]
                chosen += [replace(own, opener=quote, closer=quote) for own in quoted[:1] for quote in unseen]
            return in_order([_with_whole_opener(own, texts) for own in chosen])
        chosen.append(best[0])
        outside = best[1]


def _is_between_tags(candidate: Enclosure, texts: Sequence[str]) -> bool:
    """Files that end with a closing tag may hold text, even if these have none."""
    closing_tag = re.compile(rf"\n.*{re.escape(candidate.closer)}/\w\S*{re.escape(candidate.opener)}\s*\Z")
    return candidate.kind == TEXT and 2 * sum(bool(closing_tag.search(text)) for text in texts) > len(texts)


def _outline(text: str) -> str:
    """With `a` for each word or number, and single spaces."""
    return re.sub(r"[ \t]+", " ", re.sub(r"\w+", "a", text))


def _strings(texts: Sequence[str]) -> Iterator[Enclosure]:
    for quote in QUOTES:
        signs_of_escapes = [ESCAPE + follower for follower in (quote, ESCAPE, "n", "u")]
        for delimiter in (quote, quote * 3):
            if any(sign in text for text in texts for sign in signs_of_escapes):
                yield Enclosure(STRING, delimiter, delimiter, escapes=True)
            yield Enclosure(STRING, delimiter, delimiter)


def _blocks(outlines: Sequence[str]) -> list[Enclosure]:
    """Such as `/*` to `*/`, or `<!--` to `-->`. The longer come first, and win a tie."""
    runs = re.compile(rf"(?=([^a\s{QUOTES}]{{2,4}}))")
    holders = Counter[Enclosure]()
    for outline in outlines:
        openers = {run[:length] for run in set(runs.findall(outline)) for length in (2, 3, 4)}
        for opener in sorted(openers):
            inner = _MIRRORS.get(opener[-1], opener[-1])
            outer = _MIRRORS.get(opener[0], opener[0])
            closes = any(mark in CLOSERS.values() for mark in opener)  # as `/>` does, which ends a tag
            if inner == outer or closes or set(opener) <= _MIRRORS.keys():
                continue
            for closer in (inner + outer, inner + inner + outer):
                if outline.count(opener) == outline.count(closer) and outline.find(opener) < outline.find(closer):
                    holders[Enclosure(COMMENT, opener, closer)] += 1
    commonest = [block for block, _ in holders.most_common(_MOST_BLOCKS)]
    return sorted(commonest, key=lambda block: -len(block.opener + block.closer))


def _holds_directives(block: Enclosure, texts: Sequence[str]) -> bool:
    """Whether in one-line examples a few keywords begin all that it holds, as in `{% if ... %}`."""
    if any("\n" in text for text in texts):
        return False
    first_word = re.compile(rf"{re.escape(block.opener)}\s*(\w+)")
    words = [word for text in texts for word in first_word.findall(text)]
    return len(words) > _USES_OF_A_DIRECTIVE * len(set(words))


def _line_comments(outlines: Sequence[str]) -> list[Enclosure]:
    """A mark, or the same mark twice, that begins lines."""
    beginnings = re.compile(r"^ ?(([^a\s])\2?).*\n", re.MULTILINE)
    holders = Counter(opener for outline in outlines for opener in sorted(dict(beginnings.findall(outline))))
    openers = [opener for opener, times in holders.items() if times > 1 and opener[0] not in [*QUOTES, *_MIRRORS]]
    return [Enclosure(COMMENT, opener, "\n") for opener in sorted(openers, key=len, reverse=True)]


def _free_text(outlines: Sequence[str]) -> Iterator[Enclosure]:
    """Markup begins with a tag, and has its text between one tag and the next. Tags seldom hold tags."""
    for opener, closer in CLOSERS.items():
        nested = re.compile(f"{re.escape(opener)}[^{re.escape(opener + closer)}]*(?={re.escape(opener)})")
        holding = sum(len(nested.findall(outline)) for outline in outlines)
        are_tags = holding <= _STRAY * sum(outline.count(opener) for outline in outlines)
        if are_tags and 2 * sum(outline.lstrip().startswith(opener) for outline in outlines) > len(outlines):
            yield Enclosure(TEXT, closer, opener)


def _without(outlines: Sequence[str], chosen: list[Enclosure], candidate: Enclosure) -> tuple[list[str], list[str]]:
    """Each outline less all the enclosures; and all that the candidate holds."""
    enclosures = in_order([*chosen, candidate])
    pattern = re.compile("|".join(f"({own.pattern})" for own in enclosures), re.DOTALL)
    held = []

    def stand_in(match: re.Match[str]) -> str:
        assert match.lastindex is not None
        enclosure = enclosures[match.lastindex - 1]
        if enclosure is candidate:
            held.append(match[0])
        return _STAND_INS[enclosure.kind]

    return [pattern.sub(stand_in, outline) for outline in outlines], held


def _disorder(outlines: Sequence[str]) -> int:
    neighbours = set[tuple[str, str]]()
    unbalanced = 0
    for outline in outlines:
        neighbours.update(pairwise("".join(outline.split())))
        unbalanced += sum(outline.count(opener) != outline.count(closer) for opener, closer in CLOSERS.items())
    return len(neighbours) + _FAULT * unbalanced


def _is_credible(candidate: Enclosure, gain: int, before: Sequence[str], after: Sequence[str], held: list[str]) -> bool:
    """Hiding any syntax would leave less disorder, so the delimiters must pair up and the contents be no syntax."""
    contents = "\0".join(held)
    is_prose = len(re.findall(r"a\s+(?=a)", contents)) > _PROSE * contents.count("a")
    if candidate.kind == TEXT or candidate.closer == "\n":
        return is_prose
    is_ornate = len(candidate.opener + candidate.closer) >= _ORNATE
    users = sum(candidate.opener in outline for outline in before)
    stray = sum(candidate.opener in outline or candidate.closer in outline for outline in after)
    if stray > _STRAY * users:
        return False
    if candidate.kind == STRING or is_prose:
        return True
    if any("\n" in outline for outline in before):
        return is_ornate or gain >= _PLAIN_GAIN
    return is_ornate and all(candidate.contents(own).strip() == "a" for own in held)  # lines have many such by chance


def _with_whole_opener(enclosure: Enclosure, texts: Sequence[str]) -> Enclosure:
    """An opener that ends in a bracket may always go on with a word and that bracket, as `<![` does with `CDATA[`."""
    if enclosure.kind != COMMENT or enclosure.opener[-1] not in CLOSERS:
        return enclosure
    longer = re.compile(rf"{re.escape(enclosure.opener)}\w+{re.escape(enclosure.opener[-1])}")
    openers = Counter(opener for text in texts for opener in longer.findall(text))
    return replace(enclosure, opener=openers.most_common(1)[0][0]) if openers else enclosure
