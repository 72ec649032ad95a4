"""Where text and a vocabulary spell the same thing differently: letter case, apostrophes and sentence marks."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

_STRAIGHT = str.maketrans("‘’ʼ", "'''")
MARKS = "<s>", "</s>", "<S>", "</S>"
_AT_THE_ENDS = re.compile(r"^[^\S\n]*<s>(?!\S)|(?<!\S)</s>[^\S\n]*$", re.IGNORECASE | re.MULTILINE)
# Longer than a word: Chinese and hiragana, or else Thai, Lao, Tibetan, Burmese and Khmer.
_CLAUSE = re.compile("[\u3041-\u309f\u3400-\u9fff]{5}|[\u0e00-\u109f\u1780-\u17ff]{16}")
PUNCTUATION = ".!?…।؟,،;:¿¡\"'“”„‘’«»()"
_ANY_PUNCTUATION = re.compile(f"[{re.escape(PUNCTUATION)}]")


def has_punctuation(text: str) -> bool:
    return bool(_ANY_PUNCTUATION.search(text))


def are_bare_words(symbols: Collection[str]) -> bool:
    """Whether these are words, and show nothing of how their text would treat punctuation."""
    return any(len(symbol) > 1 for symbol in symbols) and not any(map(has_punctuation, symbols))


def without_marks(text: str) -> str:
    """Other toolkits' text may have `<s>` and `</s>` round each line, which a model adds by itself."""
    return _AT_THE_ENDS.sub("", text) if "s>" in text or "S>" in text else text


def without_end_marks(symbols: list[str]) -> list[str]:
    """`without_marks`, for a line that is cut into symbols."""
    if symbols and symbols[0].lower() == "<s>":
        symbols = symbols[1:]
    if symbols and symbols[-1].lower() == "</s>":
        symbols = symbols[:-1]
    return symbols


def _folded(symbols: list[str], lowercase: bool, straight: bool) -> list[str]:
    symbols = [symbol.lower() for symbol in symbols] if lowercase else symbols
    return [symbol if symbol.isascii() else symbol.translate(_STRAIGHT) for symbol in symbols] if straight else symbols


@dataclass(frozen=True)
class Spelling:
    """Text meets a model's `known` symbols, however they were folded in training. Before training there are none."""

    known: dict[str, int] = field(default_factory=dict, repr=False, compare=False)
    _unfolded: dict[tuple[bool, bool], dict[str, str]] = field(default_factory=dict, repr=False, compare=False)

    def bare(self, text: str) -> str:
        """The text without its sentence marks, unless the model has learned those as symbols."""
        if ">" not in text or not self.known or not self.known.keys().isdisjoint(MARKS):
            return text
        return without_marks(text)

    def detached(self, symbols: list[str], lowercase: bool) -> list[str]:
        """`symbols`, with each mark of punctuation that clings to a known word as a symbol of its own."""
        parted = []
        for symbol in symbols:
            word = symbol.strip(PUNCTUATION)
            if word and word != symbol and self.fold([word], lowercase, False)[0] in self.known:
                before, _, after = symbol.partition(word)
                parted += [*before, word, *after]
            else:
                parted.append(symbol)
        return parted

    def unfolded(self, lowercase: bool, straight: bool) -> dict[str, str]:
        """The known symbols whose folded form is not known, under that form. Of several, the commonest."""
        if (lowercase, straight) not in self._unfolded:
            symbols = list(self.known)[::-1] if lowercase or straight else []
            pairs = zip(_folded(symbols, lowercase, straight), symbols, strict=True)
            self._unfolded[lowercase, straight] = {form: symbol for form, symbol in pairs if form not in self.known}
        return self._unfolded[lowercase, straight]

    def fold(self, symbols: list[str], lowercase: bool, straight: bool) -> list[str]:
        """`symbols` in lower case and with straight apostrophes, if so asked, or else as the model knows them."""
        if not (lowercase or straight):
            return symbols
        symbols = _folded(symbols, lowercase, False)
        forms, unfolded = _folded(symbols, False, straight), self.unfolded(lowercase, straight)
        if not unfolded and forms == symbols:
            return symbols
        return [
            own if own in self.known else unfolded.get(form, form) for own, form in zip(symbols, forms, strict=True)
        ]


def is_unspaced_script(symbols: Collection[str]) -> bool:
    """Whether a third of the text of these distinct symbols is whole clauses, of a script without spaces."""
    in_clauses = sum(len(symbol) for symbol in symbols if not symbol.isascii() and _CLAUSE.search(symbol))
    return 3 * in_clauses > sum(map(len, symbols))
